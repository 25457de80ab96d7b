//! Which call made which entity. One that no call made was there from the start, however late it is first seen.
//!
//! Each input of a write is scored against the entities that share a value with it. The best pairs are taken first, so
//! that an input makes at most one entity, and an entity is made at most once.

use core::cmp::Reverse;

use afterwire_api::conventions::{HEADER, PATH};

use super::{Evidence, Reads, inputs, may_have_worked, total_weight};
use crate::census::creation_time;
use crate::names::{self, CREATED};
use crate::prelude::*;
use crate::schema::Kind;
use crate::selector::{self, operands};
use crate::store::{Entity, KindId, UNSHOWN};
use crate::values::clock::Clock;
use crate::values::text::{is_random, tokens};
use crate::values::{is_distinctive, is_same_key, scalars};
use crate::visit::verbs::Verb;
use crate::visit::{Operation, OperationId, Step, StepId, argument_leaves};

/// A value that more entities than this have says nothing of which one a call made.
const MOST_HOLDERS: usize = 40;
/// How many values of an answer are tried as a new identity.
const MOST_ANSWERED: usize = 200;
/// An entity whose time of creation is this near to that of a call is fresh.
const FRESH_SECONDS: i64 = 2;
/// What each value adds to the score that the call sent and the entity has.
const MATCH_WEIGHT: usize = 2;

/// A step, and the index of one of its inputs.
type InputId = (StepId, usize);
/// A kind, and the key of one of its entities.
type EntityId = (KindId, Name);

/// The entity that each input made, if it made one.
pub(super) type Creations = Map<InputId, EntityId>;

/// That an input may have made an entity.
struct Claim {
    score: usize,
    input: InputId,
    entity: EntityId,
}

/// `writes` has each write with the argument that lists its entities, if it has one.
pub(super) fn find(
    evidence: Evidence<'_>,
    writes: &Map<OperationId, Option<Path>>,
    reads: &Reads,
) -> Creations {
    let visit = evidence.visit;
    let may_create = |step: &Step| {
        let verb = visit.operations[step.operation].verb;
        writes.contains_key(&step.operation)
            && may_have_worked(step)
            && matches!(verb, Verb::Create | Verb::Put | Verb::Unknown)
    };
    let Some(first_write) = visit.steps.iter().position(may_create) else {
        return Creations::default();
    };
    let by_value = index_late_entities(evidence, first_write);

    let mut claims = Vec::new();
    for (id, step) in visit.steps.iter().enumerate() {
        if !may_create(step) || is_put_to_known_entity(evidence, id, reads) {
            continue;
        }
        let inputs = inputs(&step.call.arguments, writes[&step.operation].as_ref());
        let answered = answered_texts(step);
        for (index, input) in inputs.iter().enumerate() {
            let shown = evidence.census.observations.subjects_at(id).nth(index);
            let call = Call {
                evidence,
                id,
                step,
                operation: visit.operation_of(id),
                arguments: argument_leaves(input),
                sent: sent_values(input),
                answered: &answered,
                shown: shown.map(|observation| (observation.kind, observation.key.clone())),
            };
            for entity in call.candidates(&by_value) {
                if let Some(score) = call.score(&entity) {
                    claims.push(Claim {
                        score,
                        input: (id, index),
                        entity,
                    });
                }
            }
        }
    }
    grant_best(claims)
}

/// Grants claims from the best down, each unless its input or its entity is taken.
fn grant_best(mut claims: Vec<Claim>) -> Creations {
    claims.sort_by_key(|claim| Reverse(claim.score));
    let mut creations = Creations::default();
    let mut created: Set<EntityId> = Set::default();
    for Claim { input, entity, .. } in claims {
        if !creations.contains_key(&input) && created.insert(entity.clone()) {
            creations.insert(input, entity);
        }
    }
    creations
}

/// Whether a call puts to the very address at which a read shows an entity that was seen before.
fn is_put_to_known_entity(evidence: Evidence<'_>, id: StepId, reads: &Reads) -> bool {
    let Evidence {
        visit,
        schema,
        census,
    } = evidence;
    let operation = visit.operation_of(id);
    // `POST /databases/shop` may make a document in it.
    if operation.verb != Verb::Put {
        return false;
    }
    let Some(route) = operation.route() else {
        return false;
    };
    let arguments = &visit.steps[id].call.arguments;
    reads.iter().any(|(read, selectors)| {
        let read_route = visit.operations[*read].route();
        let is_same_address = read_route.is_some_and(|other| other.segments == route.segments);
        if selectors.is_empty() || !is_same_address {
            return false;
        }
        let kind = schema.subjects[read].kind;
        let found = selector::find(selectors, kind, arguments, &census.store).unwrap_or_default();
        let was_seen_before = |key: &Name| census.first_step(kind, key) < Some(id);
        found.keys.iter().any(was_seen_before)
    })
}

/// The entities that were first seen at or after a step, by their identities and their distinctive values.
fn index_late_entities(evidence: Evidence<'_>, from: StepId) -> Map<Name, Vec<EntityId>> {
    let Evidence { schema, census, .. } = evidence;
    let mut by_value: Map<Name, Vec<EntityId>> = Map::default();
    for (kind, definition) in schema.kinds.iter().enumerate() {
        for (key, entity) in census.store.entities(kind) {
            if census.first_step(kind, key) < Some(from) {
                continue;
            }
            let mut values = distinctive_values(&entity.fields);
            values.extend(identity_of(definition, entity));
            for value in values {
                let holders = by_value.entry(value).or_default();
                // One too many is enough to show that a value is common.
                if holders.len() <= MOST_HOLDERS {
                    holders.push((kind, key.clone()));
                }
            }
        }
    }
    by_value
}

fn identity_of(kind: &Kind, entity: &Entity) -> Option<Name> {
    entity.get(kind.identity.as_ref()?)?.to_key()
}

fn distinctive_values(value: &Json) -> Set<Name> {
    scalars(value)
        .into_iter()
        .filter(|scalar| is_distinctive(scalar))
        .filter_map(Json::to_key)
        .collect()
}

/// The distinctive values of an input, but for those of its headers and its path.
fn sent_values(input: &Json) -> Set<Name> {
    let without_headers = Path::new([HEADER]).put(input, None);
    let content = Path::new([PATH]).put(&without_headers, None);
    distinctive_values(&content)
}

/// Where an entity has the values of the slots that it was found under.
fn scopes_path() -> Path {
    Path::new([UNSHOWN, "in"])
}

/// The values of an entity, but for those of the slots that it was found under.
fn stored_values(entity: &Entity) -> Set<Name> {
    let fields = scopes_path().put(&entity.fields, None);
    scalars(&fields)
        .into_iter()
        .filter_map(Json::to_key)
        .collect()
}

/// The values in an answer that may be a new identity: the end of its `Location`, and those of its body.
pub(super) fn answered_texts(step: &Step) -> Set<Name> {
    let location = step.response.header("location");
    let in_location = location.and_then(|url| tokens(url.trim_end_matches(".json")).next_back());
    let body = step.response.body.value().unwrap_or_default();
    let in_body = scalars(&body).into_iter().filter_map(Json::to_key);
    let texts = in_location.map(Name::from).into_iter().chain(in_body);
    texts.take(MOST_ANSWERED).collect()
}

/// One input of a call that may have made an entity.
struct Call<'c> {
    evidence: Evidence<'c>,
    id: StepId,
    step: &'c Step,
    operation: &'c Operation,
    /// The leaves of the input.
    arguments: Vec<(Path, &'c Json)>,
    /// See [`sent_values`].
    sent: Set<Name>,
    /// See [`answered_texts`].
    answered: &'c Set<Name>,
    /// The entity that the answer shows for this input.
    shown: Option<EntityId>,
}

impl Call<'_> {
    /// The entity that the answer shows, and those that share an uncommon value with the call or its answer.
    fn candidates(&self, by_value: &Map<Name, Vec<EntityId>>) -> Set<EntityId> {
        let arguments = self.arguments.iter();
        let argument_values: Set<Name> =
            arguments.filter_map(|(_, value)| value.to_key()).collect();
        let values = argument_values
            .iter()
            .chain(&self.sent)
            .chain(self.answered);
        let sharing = values
            .filter_map(|value| by_value.get(value))
            .filter(|holders| holders.len() <= MOST_HOLDERS)
            .flatten();
        self.shown.iter().chain(sharing).cloned().collect()
    }

    /// How well the candidate fits as what the call made. `None` if it does not.
    fn score(&self, candidate: &EntityId) -> Option<usize> {
        let Evidence { schema, census, .. } = self.evidence;
        let (kind, key) = candidate;
        let definition = &schema.kinds[*kind];
        let entity = census.store.get(*kind, key)?;
        let stored = stored_values(entity);
        let created = creation_time(&entity.fields).filter(|time| time.as_second() > 0);
        let is_older = created
            .is_some_and(|time| self.step.time.duration_since(time) > census.skew)
            && !self.sends_creation_time(&stored);
        if census.first_step(*kind, key)? < self.id || is_older || !definition.is_subject {
            return None;
        }
        let shared_scopes = self.shared_scope_count(entity)?;

        let identity = identity_of(definition, entity);
        let is_shown = self.shown.as_ref() == Some(candidate);
        let is_answered = identity
            .as_ref()
            .is_some_and(|identity| self.answered.contains(identity));
        let has_random_identity = is_answered && identity.as_deref().is_some_and(is_random);
        let is_announced = is_shown || has_random_identity;
        let shared_values = self.sent.intersection(&stored).count();
        if !is_announced && self.contradiction_count(entity) * 2 > shared_values {
            return None;
        }

        let is_addressed = identity
            .as_ref()
            .is_some_and(|identity| self.has_in_path(identity))
            || (definition.is_document() && shared_scopes == definition.key_slots.len());
        let matches = shared_values + usize::from(is_addressed);
        let noun = self.operation.nouns.first();
        let is_named_after_kind = noun.is_some_and(|noun| definition.nouns.contains(noun));
        let has_most_of_sent = matches >= 2 && matches * 2 > self.sent.len();
        let weak_signs =
            usize::from(is_answered) + usize::from(is_named_after_kind) + matches.min(1);
        if !is_announced && !has_most_of_sent && weak_signs < 2 {
            return None;
        }
        if definition.is_document() && (definition.key_slots.is_empty() || !is_named_after_kind) {
            return None;
        }

        let age = created.map(|time| time.duration_since(self.step.time));
        let is_fresh = age.is_some_and(|age| age.as_secs().abs() <= FRESH_SECONDS);
        if let Some(identity) = &identity
            && self.may_only_name(definition, entity, identity, is_fresh)
        {
            return None;
        }
        let weight = total_weight(&[
            (is_shown, 3),
            (is_answered, 1),
            (has_random_identity, 3),
            (is_named_after_kind, 4),
            (definition.is_read, 4),
            (is_fresh, 1),
        ]);
        Some(MATCH_WEIGHT * matches + weight)
    }

    /// How many of the slots that an entity was found under the call has too. `None` if it has another value for one.
    fn shared_scope_count(&self, entity: &Entity) -> Option<usize> {
        let scopes = scopes_path().get(&entity.fields);
        let mut count = 0;
        for (slot, stored) in scopes.into_iter().flat_map(Json::members) {
            let mut slot_values = self.operation.slot_values(&self.step.call);
            let Some((_, sent)) = slot_values.find(|(name, _)| *name == slot) else {
                continue;
            };
            if !stored.items().iter().any(|value| is_same_key(value, sent)) {
                return None;
            }
            count += 1;
        }
        Some(count)
    }

    /// How many arguments outside the path differ from the entity's member of the same name and type.
    fn contradiction_count(&self, entity: &Entity) -> usize {
        let is_contradicted = |(argument, sent): &&(Path, &Json)| {
            // `/body/item/title/text` is compared with `/title/text`, or else with `/text`.
            let mut endings = (0..argument.0.len()).map(|start| Path(argument.0[start..].to_vec()));
            let Some(stored) = endings.find_map(|ending| entity.get(&ending)) else {
                return false;
            };
            let is_comparable = stored.is_scalar() && stored.type_name() == sent.type_name();
            argument.first() != PATH && is_comparable && stored != *sent
        };
        self.arguments.iter().filter(is_contradicted).count()
    }

    /// Whether the path has an identity, and not by chance.
    fn has_in_path(&self, identity: &Name) -> bool {
        self.arguments.iter().any(|(argument, value)| {
            argument.first() == PATH
                && value.to_key().as_ref() == Some(identity)
                && is_distinctive(value)
        })
    }

    /// Whether the call chooses the time of creation, as an import does. The entity may then look older than it is.
    fn sends_creation_time(&self, stored: &Set<Name>) -> bool {
        let is_creation = |(argument, _): &(Path, &Json)| CREATED.are_in(argument.last());
        let is_time = |value: &Name| Clock::of(&Json::from(value.clone())).is_some();
        self.arguments.iter().any(is_creation) && self.sent.intersection(stored).any(is_time)
    }

    /// Whether the call names the entity as an update of it would, with no sign that it did not exist.
    fn may_only_name(&self, kind: &Kind, entity: &Entity, identity: &Name, is_fresh: bool) -> bool {
        let Some(argument) = self.argument_naming(kind, identity) else {
            return false;
        };
        let operation = self.operation;
        let last_slot = operation.route().and_then(|route| route.last_slot());
        if argument.first() == PATH && last_slot.is_none_or(|slot| **slot != *argument.last()) {
            // `POST /posts/1/comments` may well make comment 1.
            return kind.is_called(argument.last()) || identity.parse::<u64>().is_err();
        }
        if operation.verb == Verb::Create || self.step.response.status == 201 || is_fresh {
            return false;
        }
        let has_creation_time = creation_time(&entity.fields).is_some();
        let is_about_kind = operation
            .nouns
            .first()
            .is_none_or(|noun| kind.nouns.contains(noun));
        has_creation_time || operation.verb != Verb::Put || !is_about_kind
    }

    /// The first argument that may name an entity of `kind`, and has `identity` for its value.
    fn argument_naming(&self, kind: &Kind, identity: &Name) -> Option<&Path> {
        let is_identity = |operand: &Json| operand.to_key().as_ref() == Some(identity);
        let (argument, _) = self.arguments.iter().find(|(argument, value)| {
            let is_naming_slot = argument.first() == PATH
                && (kind.is_called(argument.last()) || self.shown.is_some());
            let may_name = is_naming_slot || names::is_address(argument.last_name());
            may_name && operands(value).iter().any(is_identity)
        })?;
        Some(argument)
    }
}
