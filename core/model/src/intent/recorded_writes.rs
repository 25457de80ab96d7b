//! What each recorded write did, in the order of time.

use super::creations::{Creations, answered_texts};
use super::{Act, Evidence, Intent, RecordedWrite, inputs};
use crate::names::{self, Likeness};
use crate::prelude::*;
use crate::selector;
use crate::store::KindId;
use crate::values::numbering::Numbering;
use crate::values::text::is_random;
use crate::visit::verbs::Verb;
use crate::visit::{OperationId, StepId, argument_leaves};

pub(super) fn assign(
    evidence: Evidence<'_>,
    creations: &Creations,
    writes: &mut Map<OperationId, Intent>,
) {
    let visit = evidence.visit;
    let mut ledger = Ledger {
        evidence,
        deleted: Set::default(),
    };
    let worked = Vec::from_iter(
        visit
            .steps
            .iter()
            .enumerate()
            .filter(|(_, step)| step.response.status < 400 && !step.response.is_failure()),
    );
    let deleting: Set<OperationId> = writes
        .iter()
        .filter(|(id, intent)| deletes(evidence, **id, intent, writes))
        .map(|(id, _)| *id)
        .collect();
    for (id, step) in worked {
        let Some(intent) = writes.get_mut(&step.operation) else {
            continue;
        };
        for (index, input) in inputs(&step.call.arguments, intent.each.as_ref())
            .into_iter()
            .enumerate()
        {
            let acts = match creations
                .get(&(id, index))
                .filter(|(kind, _)| *kind == intent.kind)
            {
                Some((_, key)) => vec![Act::Create {
                    key: Some(key.clone()),
                }],
                None => ledger.acts(id, intent, &input, deleting.contains(&step.operation)),
            };
            intent
                .recorded_writes
                .extend(acts.into_iter().map(|act| RecordedWrite {
                    step: id,
                    input: input.clone(),
                    act,
                }));
        }
    }
}

/// Whether an operation takes entities away. One whose entities are still read afterwards only marks them.
fn deletes(
    evidence: Evidence<'_>,
    id: OperationId,
    intent: &Intent,
    writes: &Map<OperationId, Intent>,
) -> bool {
    let Evidence {
        visit,
        schema,
        census,
    } = evidence;
    let operation = &visit.operations[id];
    let kind = &schema.kinds[intent.kind];
    let is_of_a_part = operation
        .nouns
        .first()
        .is_some_and(|noun| !kind.nouns.contains(noun))
        && operation.nouns.iter().any(|noun| kind.nouns.contains(noun));
    let names_it_last = operation
        .route()
        .and_then(|route| route.last_slot())
        .is_some_and(|slot| {
            intent.selectors.iter().any(|way| {
                way.terms
                    .first()
                    .is_some_and(|(argument, _)| argument.last() == &**slot)
            })
        });
    if operation.verb != Verb::Delete || (is_of_a_part && !names_it_last) {
        return false;
    }
    let may_remake = |step: StepId| {
        writes
            .get(&visit.steps[step].operation)
            .is_some_and(|other| other.kind == intent.kind)
            && matches!(visit.operation_of(step).verb, Verb::Create | Verb::Put)
    };
    !visit.successes_of(id).any(|(step_id, step)| {
        let keys = inputs(&step.call.arguments, intent.each.as_ref())
            .into_iter()
            .filter_map(|input| {
                selector::find(&intent.selectors, intent.kind, &input, &census.store)
            });
        keys.flat_map(|found| found.keys).any(|key| {
            let next = census.of(intent.kind, &key).find(|observation| {
                observation.step > step_id
                    && observation.place.is_some()
                    && !visit.steps[observation.step].is_concurrent
            });
            let created = |fields: &Json| crate::census::creation_time(fields);
            next.is_some_and(|next| {
                let is_same_creation = created(&next.fields).is_some()
                    && census
                        .store
                        .get(intent.kind, &key)
                        .and_then(|entity| created(&entity.fields))
                        == created(&next.fields);
                is_same_creation || !(step_id + 1..=next.step).any(may_remake)
            })
        })
    })
}

struct Ledger<'l> {
    evidence: Evidence<'l>,
    deleted: Set<(KindId, Name)>,
}

impl Ledger<'_> {
    /// What a call did that made no entity which is first seen after it.
    fn acts(&mut self, step: StepId, intent: &Intent, input: &Json, deletes: bool) -> Vec<Act> {
        let Evidence {
            visit,
            schema,
            census,
        } = self.evidence;
        let verb = visit.operation_of(step).verb;
        let shown = census
            .observations
            .subjects_at(step)
            .next()
            .filter(|observation| observation.kind == intent.kind)
            .map(|observation| observation.key.clone());
        let mut keys = selector::find(&intent.selectors, intent.kind, input, &census.store)
            .unwrap_or_default()
            .keys;
        let is_known = !keys.is_empty();
        if !is_known {
            let outlined = intent
                .selectors
                .iter()
                .find(|way| way.applies(input))
                .and_then(|way| schema.kinds[intent.kind].key_of(&way.outline(input, &Json::Null)));
            keys.extend(outlined.or(shown.clone()));
        }
        let may_create =
            !deletes && (matches!(verb, Verb::Create | Verb::Put) || intent.selectors.is_empty());
        if keys.is_empty() {
            return Vec::from_iter(may_create.then(|| Act::Create {
                key: self.announced_key(step, intent.kind),
            }));
        }
        let is_single = keys.len() == 1 && intent.each.is_none();
        let mut acts = Vec::new();
        for key in keys {
            let entity = (intent.kind, key.clone());
            let has_creations = intent
                .recorded_writes
                .iter()
                .any(|recorded_write| matches!(recorded_write.act, Act::Create { .. }));
            let was_missed = || {
                visit.steps[..step].iter().rev().take(50).any(|earlier| {
                    earlier.response.status == 404
                        && earlier.call.path == visit.steps[step].call.path
                })
            };
            let is_new = !is_known
                && (verb == Verb::Create
                    || has_creations
                    || was_missed()
                    || visit.steps[step].response.status == 201);
            acts.push(if deletes {
                self.deleted.insert(entity);
                Act::Delete { key }
            } else if may_create && (self.deleted.swap_remove(&entity) || is_new) {
                Act::Create { key: Some(key) }
            } else {
                let renamed = shown
                    .clone()
                    .filter(|_| is_single)
                    .or_else(|| self.sent_key(step, intent, input, &key));
                let is_unseen =
                    |new_key: &Name| census.first_step(intent.kind, new_key) >= Some(step);
                Act::Update {
                    new_key: renamed.filter(is_unseen).unwrap_or(key.clone()),
                    key,
                }
            });
        }
        acts
    }

    /// The identity of a new entity that only the answer has, in its body or in `Location`.
    fn announced_key(&self, step: StepId, kind: KindId) -> Option<Name> {
        let Evidence {
            visit,
            schema,
            census,
        } = self.evidence;
        let definition = &schema.kinds[kind];
        let identity = definition
            .identity
            .as_ref()
            .filter(|_| definition.key_slots.is_empty())?;
        let known = Vec::from_iter(
            census
                .store
                .entities(kind)
                .values()
                .take(20)
                .filter_map(|entity| entity.get(identity)),
        );
        let numbering = Numbering::of(&known);
        let is_alike = |text: &Name| match &numbering {
            Some(numbering) => numbering
                .read(&text.clone().into())
                .is_some_and(|number| number > 0),
            None => {
                is_random(text)
                    && known
                        .iter()
                        .any(|known| known.as_str().map(str::len) == Some(text.len()))
            }
        };
        answered_texts(&visit.steps[step])
            .into_iter()
            .take(3)
            .find(|text| is_alike(text) && census.store.get(kind, text).is_none())
    }

    /// The new key that an update sends, as `{"new_name": …}` does.
    fn sent_key(
        &self,
        step: StepId,
        intent: &Intent,
        input: &Json,
        old_key: &Name,
    ) -> Option<Name> {
        let Evidence { schema, census, .. } = self.evidence;
        let kind = &schema.kinds[intent.kind];
        let (identity, old) = (
            kind.identity.as_ref()?,
            census.store.get(intent.kind, old_key)?,
        );
        let is_gone = census
            .of(intent.kind, old_key)
            .all(|observation| observation.step < step);
        let sent = argument_leaves(input).into_iter().filter(|(path, _)| {
            is_gone
                && names::likeness(path.last(), identity.last()) > Likeness::None
                && !names::is_identity(path.last())
        });
        sent.filter_map(|(_, value)| kind.key_of(&identity.put(&old.fields, Some(value.clone()))))
            .find(|key| key != old_key)
    }
}
