//! What each recorded write did, in the order of time.
//!
//! Takes the intents with their kinds and selectors, and fills in their [`RecordedWrite`]s.

use super::creations::{Creations, answered_texts};
use super::{Act, Evidence, Intent, RecordedWrite, inputs, may_have_worked};
use crate::census::creation_time;
use crate::names::{self, Likeness};
use crate::plans::asked;
use crate::prelude::*;
use crate::schema::Kind;
use crate::selector;
use crate::store::KindId;
use crate::values::numbering::Numbering;
use crate::values::scalars;
use crate::values::text::is_random;
use crate::visit::verbs::Verb;
use crate::visit::{Operation, OperationId, Step, StepId, argument_leaves};

/// How many steps back a 404 is looked for, as a sign that an entity did not exist.
const RECENT_STEPS: usize = 50;
/// From how many entities the look of an identity is learned.
const IDENTITY_SAMPLES: usize = 20;
/// A new identity is one of this many first values of an answer.
const LEADING_VALUES: usize = 3;

type Writes = Map<OperationId, Intent>;

pub(super) fn assign(evidence: Evidence<'_>, creations: &Creations, writes: &mut Writes) {
    let deleting: Set<OperationId> = writes
        .keys()
        .copied()
        .filter(|&id| deletes(evidence, id, writes))
        .collect();
    let mut classifier = Classifier {
        evidence,
        deleted: Set::default(),
    };
    for (id, step) in evidence.visit.steps.iter().enumerate() {
        if !may_have_worked(step) {
            continue;
        }
        let Some(intent) = writes.get_mut(&step.operation) else {
            continue;
        };
        let inputs = inputs(&step.call.arguments, intent.each.as_ref());
        for (index, input) in inputs.into_iter().enumerate() {
            let acts = match creations.get(&(id, index)) {
                Some((kind, key)) if *kind == intent.kind => vec![Act::Create {
                    key: Some(key.clone()),
                }],
                _ => classifier.acts(id, intent, &input, deleting.contains(&step.operation)),
            };
            for act in acts {
                intent.recorded_writes.push(RecordedWrite {
                    step: id,
                    input: input.clone(),
                    act,
                });
            }
        }
    }
}

/// Whether an operation takes entities away. One whose entities are still read afterwards only marks them.
fn deletes(evidence: Evidence<'_>, id: OperationId, writes: &Writes) -> bool {
    let Evidence {
        visit,
        schema,
        census,
    } = evidence;
    let operation = &visit.operations[id];
    let intent = &writes[&id];
    if operation.verb != Verb::Delete || is_to_a_part(operation, intent, &schema.kinds[intent.kind])
    {
        return false;
    }
    for (step_id, step) in visit.successes_of(id) {
        for input in inputs(&step.call.arguments, intent.each.as_ref()) {
            let found = selector::find(&intent.selectors, intent.kind, &input, &census.store);
            let survives = |key: &Name| outlives(evidence, writes, intent.kind, key, step_id);
            if found.is_some_and(|found| found.keys.iter().any(survives)) {
                return false;
            }
        }
    }
    true
}

/// Whether an operation is to a part of its entity, as `DELETE /users/7/avatar` is.
fn is_to_a_part(operation: &Operation, intent: &Intent, kind: &Kind) -> bool {
    let is_of_kind = |noun: &String| kind.nouns.contains(noun);
    let names_kind_later = operation
        .nouns
        .iter()
        .position(is_of_kind)
        .is_some_and(|rank| rank > 0);
    let last_slot = operation.route().and_then(|route| route.last_slot());
    let mut first_terms = intent
        .selectors
        .iter()
        .filter_map(|selector| selector.terms.first());
    let ends_in_entity =
        last_slot.is_some_and(|slot| first_terms.any(|(argument, _)| argument.last() == &**slot));
    names_kind_later && !ends_in_entity
}

/// Whether an entity is shown after the step that deletes it, and not because it was made anew.
fn outlives(
    evidence: Evidence<'_>,
    writes: &Writes,
    kind: KindId,
    key: &Name,
    deletion: StepId,
) -> bool {
    let Evidence { visit, census, .. } = evidence;
    let next = census.of(kind, key).find(|observation| {
        observation.step > deletion
            && observation.place.is_some()
            && !visit.steps[observation.step].is_concurrent
    });
    let Some(next) = next else {
        return false;
    };
    let is_same_creation = creation_time(&next.fields).is_some_and(|created| {
        let entity = census.store.get(kind, key);
        entity.and_then(|entity| creation_time(&entity.fields)) == Some(created)
    });
    let may_recreate = |step: StepId| {
        let intent = writes.get(&visit.steps[step].operation);
        intent.is_some_and(|intent| intent.kind == kind)
            && matches!(visit.operation_of(step).verb, Verb::Create | Verb::Put)
    };
    is_same_creation || !(deletion + 1..=next.step).any(may_recreate)
}

/// Decides what calls did. It must be given them in the order of time.
struct Classifier<'c> {
    evidence: Evidence<'c>,
    /// The entities that were deleted so far, and not made again.
    deleted: Set<(KindId, Name)>,
}

impl Classifier<'_> {
    /// What an input did that is not among the [`Creations`].
    fn acts(&mut self, step: StepId, intent: &Intent, input: &Json, deletes: bool) -> Vec<Act> {
        let Evidence { visit, census, .. } = self.evidence;
        let subject = census.observations.subjects_at(step).next();
        let shown_key = subject
            .filter(|observation| observation.kind == intent.kind)
            .map(|observation| observation.key.clone());
        let found = selector::find(&intent.selectors, intent.kind, input, &census.store);
        let mut keys = found.unwrap_or_default().keys;
        let is_known = !keys.is_empty();
        if !is_known {
            keys.extend(self.key_in_arguments(intent, input).or(shown_key.clone()));
        }
        let has_creating_verb = matches!(visit.operation_of(step).verb, Verb::Create | Verb::Put);
        let may_create = !deletes && (has_creating_verb || intent.selectors.is_empty());
        if keys.is_empty() && may_create {
            let key = self.announced_key(step, intent.kind);
            return vec![Act::Create { key }];
        }

        let is_single = keys.len() == 1 && intent.each.is_none();
        let is_new = !is_known
            && (self.suggests_creation(step, intent) || self.puts_new_name(step, intent, input));
        let mut acts = Vec::new();
        for key in keys {
            let entity = (intent.kind, key.clone());
            if deletes {
                self.deleted.insert(entity);
                acts.push(Act::Delete { key });
            } else if may_create && (self.deleted.swap_remove(&entity) || is_new) {
                acts.push(Act::Create { key: Some(key) });
            } else {
                let renamed = match &shown_key {
                    Some(shown_key) if is_single => Some(shown_key.clone()),
                    _ => self.sent_key(step, intent, input, &key),
                };
                let is_unseen =
                    |new_key: &Name| census.first_step(intent.kind, new_key) >= Some(step);
                let new_key = renamed.filter(is_unseen).unwrap_or(key.clone());
                acts.push(Act::Update { key, new_key });
            }
        }
        acts
    }

    /// The key that an input spells out, though no recorded entity has it.
    fn key_in_arguments(&self, intent: &Intent, input: &Json) -> Option<Name> {
        let selector = intent
            .selectors
            .iter()
            .find(|selector| selector.applies(input))?;
        self.evidence.schema.kinds[intent.kind].key_of(&selector.outline(input, &Json::Null))
    }

    /// Whether a call that names an unknown entity is likelier to have made it than to have changed it.
    fn suggests_creation(&self, id: StepId, intent: &Intent) -> bool {
        let visit = self.evidence.visit;
        let step = &visit.steps[id];
        let is_creation = |write: &RecordedWrite| matches!(write.act, Act::Create { .. });
        let mut recent = visit.steps[..id].iter().rev().take(RECENT_STEPS);
        visit.operation_of(id).verb == Verb::Create
            || step.response.status == 201
            || intent.recorded_writes.iter().any(is_creation)
            || recent.any(|earlier| {
                earlier.response.status == 404 && earlier.call.path == step.call.path
            })
    }

    /// Whether a call puts something under a name that no answer had. A caller who changes an entity has seen its name.
    fn puts_new_name(&self, id: StepId, intent: &Intent, input: &Json) -> bool {
        let visit = self.evidence.visit;
        let operation = visit.operation_of(id);
        let Some(name) = asked(&intent.selectors, operation, input) else {
            return false;
        };
        let is_chosen =
            name.as_str().is_some_and(|text| !is_random(text)) && name.to_integer().is_none();
        let recent = visit.steps[..id].iter().rev().take(RECENT_STEPS);
        let mut answers = recent.filter_map(Step::result);
        operation.verb == Verb::Put
            && is_chosen
            && !answers.any(|answer| scalars(answer).contains(&&name))
    }

    /// The identity of a new entity that only the answer has, in its body or in `Location`.
    fn announced_key(&self, step: StepId, kind: KindId) -> Option<Name> {
        let Evidence {
            visit,
            schema,
            census,
        } = self.evidence;
        let definition = &schema.kinds[kind];
        if !definition.key_slots.is_empty() {
            return None;
        }
        let identity = definition.identity.as_ref()?;
        let samples = census.store.entities(kind).values().take(IDENTITY_SAMPLES);
        let known: Vec<&Json> = samples.filter_map(|entity| entity.get(identity)).collect();
        let numbering = Numbering::of(&known);
        let looks_like_identity = |text: &Name| match &numbering {
            Some(numbering) => numbering
                .read(&text.clone().into())
                .is_some_and(|number| number > 0),
            None => {
                let mut known_texts = known.iter().filter_map(|value| value.as_str());
                is_random(text) && known_texts.any(|known| known.len() == text.len())
            }
        };
        answered_texts(&visit.steps[step])
            .into_iter()
            .take(LEADING_VALUES)
            .find(|text| looks_like_identity(text) && census.store.get(kind, text).is_none())
    }

    /// The new key that an update sends, as `{"new_name": …}` does. The old key must never be seen again.
    fn sent_key(
        &self,
        step: StepId,
        intent: &Intent,
        input: &Json,
        old_key: &Name,
    ) -> Option<Name> {
        let Evidence { schema, census, .. } = self.evidence;
        let kind = &schema.kinds[intent.kind];
        let identity = kind.identity.as_ref()?;
        let old = census.store.get(intent.kind, old_key)?;
        let mut observations = census.of(intent.kind, old_key);
        if observations.any(|observation| observation.step >= step) {
            return None;
        }
        let may_rename = |argument: &str| {
            names::likeness(argument, identity.last()) > Likeness::None
                && !names::is_identity(argument)
        };
        argument_leaves(input)
            .into_iter()
            .filter(|(argument, _)| may_rename(argument.last()))
            .filter_map(|(_, value)| kind.key_of(&identity.put(&old.fields, Some(value.clone()))))
            .find(|key| key != old_key)
    }
}
