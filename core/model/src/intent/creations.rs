//! Which call made which entity. One that no call made was there from the start, however late it is first seen.

use afterwire_api::conventions::{HEADER, PATH};

use super::{Evidence, inputs};
use crate::census::creation_time;
use crate::prelude::*;
use crate::selector::{self, Selector};
use crate::store::{KindId, UNSHOWN};
use crate::values::text::{is_random, tokens};
use crate::values::{is_distinctive, scalars};
use crate::visit::verbs::Verb;
use crate::visit::{OperationId, Step, StepId, argument_leaves};

/// A value that more late entities than this have says nothing of which one a call made.
const COMMON: usize = 40;

/// By step and by the index of the input: the entity that it made.
pub(super) type Creations = Map<(StepId, usize), (KindId, Name)>;

type Candidate = (KindId, Name);

pub(super) fn find(
    evidence: Evidence<'_>,
    lists: &Map<OperationId, Option<Path>>,
    reads: &Map<OperationId, Vec<Selector>>,
) -> Creations {
    let Evidence { visit, census, .. } = evidence;
    let may_create = |step: &Step| {
        matches!(
            visit.operations[step.operation].verb,
            Verb::Create | Verb::Put | Verb::Unknown
        )
    };
    let steps = visit.steps.iter().enumerate();
    let steps = Vec::from_iter(steps.filter(|(_, step)| {
        lists.contains_key(&step.operation)
            && step.response.status < 400
            && !step.response.is_failure()
            && may_create(step)
    }));
    let Some(&(first_write, _)) = steps.first() else {
        return Creations::default();
    };
    let by_value = index_late_entities(evidence, first_write);

    let mut claims = Vec::new();
    for (id, step) in steps
        .into_iter()
        .filter(|&(id, _)| !is_to_known_entity(evidence, id, reads))
    {
        let inputs = inputs(&step.call.arguments, lists[&step.operation].as_ref());
        let answered = answered_texts(step);
        for (index, input) in inputs.iter().enumerate() {
            let content = Path::new([PATH]).put(&Path::new([HEADER]).put(input, None), None);
            let sent: Set<Name> = scalars(&content)
                .into_iter()
                .filter(|value| is_distinctive(value))
                .filter_map(Json::to_key)
                .collect();
            let named: Set<Name> = argument_leaves(input)
                .into_iter()
                .filter_map(|(_, value)| value.to_key())
                .collect();
            let shown = census
                .observations
                .subjects_at(id)
                .nth(index)
                .map(|observation| (observation.kind, observation.key.clone()));
            let sharing = named
                .iter()
                .chain(&sent)
                .chain(&answered)
                .filter_map(|value| by_value.get(value))
                .filter(|all| all.len() <= COMMON)
                .flatten();
            let candidates: Set<Candidate> = shown.iter().chain(sharing).cloned().collect();

            let call = Call {
                evidence,
                id,
                step,
                input,
                sent,
                answered: &answered,
                shown,
            };
            claims.extend(
                candidates.into_iter().filter_map(|candidate| {
                    Some((call.score(&candidate)?, (id, index), candidate))
                }),
            );
        }
    }
    claims.sort_by_key(|(score, ..)| core::cmp::Reverse(*score));
    let mut creations = Creations::default();
    let mut claimed: Set<Candidate> = Set::default();
    for (_, input, candidate) in claims {
        if !creations.contains_key(&input) && claimed.insert(candidate.clone()) {
            creations.insert(input, candidate);
        }
    }
    creations
}

/// Whether a call is to the very address at which a read shows an entity that was seen before.
fn is_to_known_entity(
    Evidence {
        visit,
        schema,
        census,
    }: Evidence<'_>,
    id: StepId,
    reads: &Map<OperationId, Vec<Selector>>,
) -> bool {
    let Some(route) = visit.operation_of(id).route() else {
        return false;
    };
    let mut at_same_address = reads.iter().filter(|(read, selectors)| {
        !selectors.is_empty()
            && visit.operations[**read]
                .route()
                .is_some_and(|other| other.segments == route.segments)
    });
    // `POST /databases/shop` may make a document in it.
    visit.operation_of(id).verb == Verb::Put
        && at_same_address.any(|(read, selectors)| {
            let kind = schema.subjects[read].kind;
            let keys = selector::find(
                selectors,
                kind,
                &visit.steps[id].call.arguments,
                &census.store,
            )
            .unwrap_or_default()
            .keys;
            keys.iter()
                .any(|key| census.first_step(kind, key) < Some(id))
        })
}

/// The entities that were first seen at or after a step, by their identities and their telling values.
fn index_late_entities(
    Evidence { schema, census, .. }: Evidence<'_>,
    from: StepId,
) -> Map<Name, Vec<Candidate>> {
    let mut by_value: Map<Name, Vec<Candidate>> = Map::default();
    for (kind, definition) in schema.kinds.iter().enumerate() {
        let late = census
            .store
            .entities(kind)
            .iter()
            .filter(|(key, _)| census.first_step(kind, key) >= Some(from));
        for (key, entity) in late {
            let identity = definition
                .identity
                .as_ref()
                .and_then(|identity| entity.get(identity));
            let telling = scalars(&entity.fields)
                .into_iter()
                .filter(|value| is_distinctive(value));
            for value in Set::from_iter(telling.chain(identity).filter_map(Json::to_key)) {
                let holders = by_value.entry(value).or_default();
                if holders.len() <= COMMON {
                    holders.push((kind, key.clone()));
                }
            }
        }
    }
    by_value
}

/// The values in an answer that may be a new identity: those of its body, and the end of its `Location`.
pub(super) fn answered_texts(step: &Step) -> Set<Name> {
    const MOST: usize = 200;
    let body = step.response.body.value().unwrap_or_default();
    let location = step
        .response
        .header("location")
        .and_then(|location| tokens(location.trim_end_matches(".json")).next_back());
    location
        .map(Name::from)
        .into_iter()
        .chain(scalars(&body).into_iter().filter_map(Json::to_key))
        .take(MOST)
        .collect()
}

/// One input of a call that may have made an entity.
struct Call<'c> {
    evidence: Evidence<'c>,
    id: StepId,
    step: &'c Step,
    input: &'c Json,
    sent: Set<Name>,
    answered: &'c Set<Name>,
    shown: Option<Candidate>,
}

impl Call<'_> {
    /// How well the candidate fits as what the call made. `None` if it does not.
    fn score(&self, candidate: &Candidate) -> Option<usize> {
        let Evidence {
            visit,
            schema,
            census,
        } = self.evidence;
        let (kind, key) = candidate;
        let (definition, entity) = (&schema.kinds[*kind], census.store.get(*kind, key)?);
        let operation = &visit.operations[self.step.operation];
        let created = creation_time(&entity.fields).filter(|time| time.as_second() > 0);
        let shown_fields = Path::new([UNSHOWN, "in"]).put(&entity.fields, None);
        let stored: Set<Name> = scalars(&shown_fields)
            .into_iter()
            .filter_map(Json::to_key)
            .collect();
        let is_old = created.is_some_and(|time| self.step.time.duration_since(time) > census.skew)
            && !self.sends_a_time(&stored);
        if census.first_step(*kind, key)? < self.id || is_old || !definition.is_subject {
            return None;
        }

        let identity = definition
            .identity
            .as_ref()
            .and_then(|identity| entity.get(identity)?.to_key());
        let is_shown = self.shown.as_ref() == Some(candidate);
        let is_answered = identity
            .as_ref()
            .is_some_and(|identity| self.answered.contains(identity));
        let is_namesake = operation
            .nouns
            .first()
            .is_some_and(|noun| definition.nouns.contains(noun));
        let matches = self.sent.intersection(&stored).count();
        let is_drawn = is_answered && identity.as_deref().is_some_and(is_random);
        let scopes = Path::new([UNSHOWN, "in"])
            .get(&entity.fields)
            .into_iter()
            .flat_map(Json::members);
        let in_scope = Vec::from_iter(scopes.filter_map(|(slot, stored)| {
            let (_, sent) = operation
                .slot_values(&self.step.call)
                .find(|(own, _)| *own == slot)?;
            Some(
                stored
                    .items()
                    .iter()
                    .any(|value| crate::values::is_same_key(value, sent)),
            )
        }));
        let is_addressed = argument_leaves(self.input).iter().any(|(path, value)| {
            path.first() == PATH
                && identity.is_some()
                && value.to_key() == identity
                && is_distinctive(value)
        }) || (definition.is_document()
            && in_scope.len() == definition.key_slots.len());
        if in_scope.contains(&false) {
            return None;
        }
        let is_contradicted = |(argument, sent): &(Path, &Json)| {
            let stored = entity
                .fields
                .get(argument.last())
                .filter(|stored| stored.is_scalar() && stored.type_name() == sent.type_name());
            argument.first() != PATH && stored.is_some_and(|stored| stored != *sent)
        };
        if !is_shown
            && !is_drawn
            && argument_leaves(self.input)
                .iter()
                .filter(|leaf| is_contradicted(leaf))
                .count()
                * 2
                > matches
        {
            return None;
        }
        let matches = matches + usize::from(is_addressed);
        let is_likely = is_shown
            || is_drawn
            || (matches >= 2 && matches * 2 > self.sent.len())
            || usize::from(is_answered) + usize::from(is_namesake) + matches.min(1) >= 2;
        if !is_likely
            || (definition.is_document() && (definition.key_slots.is_empty() || !is_namesake))
        {
            return None;
        }
        let is_fresh =
            created.is_some_and(|time| time.duration_since(self.step.time).as_secs().abs() <= 2);
        if self.may_only_name(candidate, identity.as_ref(), is_fresh) {
            return None;
        }
        let signs = [
            (is_shown, 3),
            (is_answered, 1),
            (is_drawn, 3),
            (is_namesake, 4),
            (definition.is_read, 4),
            (is_fresh, 1),
        ];
        Some(
            2 * matches
                + signs
                    .iter()
                    .filter(|(holds, _)| *holds)
                    .map(|(_, weight)| weight)
                    .sum::<usize>(),
        )
    }

    fn sends_a_time(&self, stored: &Set<Name>) -> bool {
        let is_time = |value: &&Name| {
            crate::values::clock::Clock::of(&Json::from((*value).clone())).is_some()
        };
        let is_creation = |(path, _): &(Path, &Json)| crate::names::CREATED.are_in(path.last());
        argument_leaves(self.input).iter().any(is_creation)
            && self.sent.intersection(stored).any(|value| is_time(&value))
    }

    /// Whether the call names the entity as an update of it would, with no sign that it did not exist.
    fn may_only_name(
        &self,
        (kind, key): &Candidate,
        identity: Option<&Name>,
        is_fresh: bool,
    ) -> bool {
        let Evidence {
            visit,
            schema,
            census,
        } = self.evidence;
        let operation = &visit.operations[self.step.operation];
        let names_it = |(path, value): &(Path, &Json)| {
            let may_name = path.first() == PATH
                && (schema.kinds[*kind].is_called(path.last()) || self.shown.is_some())
                || crate::names::is_address(path.last_name());
            may_name
                && identity.is_some()
                && crate::selector::operands(value)
                    .iter()
                    .any(|operand| operand.to_key().as_ref() == identity)
        };
        let Some((argument, _)) = argument_leaves(self.input).into_iter().find(names_it) else {
            return false;
        };
        let last_slot = operation.route().and_then(|route| route.last_slot());
        if argument.first() == PATH && last_slot.is_none_or(|slot| **slot != *argument.last()) {
            // `POST /posts/1/comments` may well make comment 1.
            return schema.kinds[*kind].is_called(argument.last())
                || identity.is_some_and(|identity| identity.parse::<u64>().is_err());
        }
        if operation.verb == Verb::Create || self.step.response.status == 201 || is_fresh {
            return false;
        }
        let has_clock = census
            .store
            .get(*kind, key)
            .and_then(|entity| creation_time(&entity.fields))
            .is_some();
        let is_about_kind = operation
            .nouns
            .first()
            .is_none_or(|noun| schema.kinds[*kind].nouns.contains(noun));
        has_clock || operation.verb != Verb::Put || !is_about_kind
    }
}
