//! The arguments by which a write may name an entity that exists.
//!
//! Takes a sample of the write's inputs. Gives pairs of an argument and a field of some kind, ranked by a score.

use core::cmp::Reverse;

use afterwire_api::conventions::PATH;

use super::{Evidence, Reads, total_weight};
use crate::field::Field;
use crate::names::{self, Likeness};
use crate::prelude::*;
use crate::selector::{self, Selector, addresses, operands};
use crate::store::{KindId, scope_path};
use crate::values::is_distinctive;
use crate::values::text::is_random;
use crate::visit::{COMPOUND_KEY, Operation, OperationId, StepId, argument_leaves};

/// The least score at which an argument is taken to name an entity.
const CONVINCING: usize = 6;
/// What the first parameter of a path adds to its score. Each later one adds one more.
const PATH_WEIGHT: usize = 4;

/// An argument that may name an entity of `kind`, by having the value of its `field`.
pub(super) struct Candidate {
    pub kind: KindId,
    pub argument: Path,
    pub field: Path,
    score: usize,
}

/// A search for the candidates of one write.
pub(super) struct Search<'s> {
    pub evidence: Evidence<'s>,
    pub operation: &'s Operation,
    pub id: OperationId,
    pub reads: &'s Reads,
    pub inputs: Vec<(StepId, Json)>,
}

impl Search<'_> {
    /// The convincing candidates, the best first.
    pub fn candidates(&self) -> Vec<Candidate> {
        let leaves = self
            .inputs
            .iter()
            .flat_map(|(_, input)| argument_leaves(input));
        let arguments: Set<Path> = leaves.map(|(path, _)| path).collect();
        let mut candidates = Vec::new();
        for (kind, definition) in self.evidence.schema.kinds.iter().enumerate() {
            if !definition.is_subject || definition.is_document() {
                continue;
            }
            for field in addresses(definition) {
                for argument in &arguments {
                    if let Some(score) = self.score(kind, argument, &field)
                        && score >= CONVINCING
                    {
                        candidates.push(Candidate {
                            kind,
                            argument: argument.clone(),
                            field: field.clone(),
                            score,
                        });
                    }
                }
            }
        }
        candidates.sort_by_key(|candidate| Reverse(candidate.score));
        candidates
    }

    /// How much suggests that `argument` names an entity of `kind` by its `field`. `None` if it cannot.
    fn score(&self, kind: KindId, argument: &Path, field: &Path) -> Option<usize> {
        let Evidence { schema, census, .. } = self.evidence;
        let definition = &schema.kinds[kind];
        let argument_name = argument.last_name();
        let likeness = names::likeness(argument_name, field.last());
        let is_in_path = argument.first() == PATH;
        let is_identity = definition.identity.as_ref() == Some(field);
        let is_named_after_kind = definition.is_called(names::telling_step(argument))
            || definition.is_called(argument_name);
        let is_used_by_reads = self.reads_name_by(kind, argument, field);

        let may_name = is_in_path || is_named_after_kind || is_identity || may_be_address(argument);
        let argument_refers_elsewhere = is_qualified_identity(argument_name)
            && !is_in_path
            && !is_named_after_kind
            && likeness != Likeness::Same;
        let field_refers_elsewhere = is_qualified_identity(field.last())
            && !is_identity
            && !definition.is_called(field.last());
        let refers_elsewhere = argument_refers_elsewhere || field_refers_elsewhere;
        if !may_name || (refers_elsewhere && !is_used_by_reads) {
            return None;
        }

        let values = self.values_of(argument);
        if values.len() * 2 < self.inputs.len() {
            return None;
        }
        let table = census.store.table(kind);
        let is_hit = |value: &&Json| !table.find(field, value).is_empty();
        let hits = values.iter().filter(is_hit).count();
        let mut nouns = self.operation.nouns.iter();
        let noun_rank = nouns.position(|noun| definition.nouns.contains(noun));
        let is_first_noun = noun_rank == Some(0);
        // Names that leave no doubt make up for values that no recorded entity has.
        let names_field = is_used_by_reads || (is_identity && is_named_alike(argument, field));
        let names_kind = is_named_after_kind || is_first_noun;
        let mostly_misses = hits * 2 < values.len().max(1);
        if mostly_misses && !(names_field && names_kind) {
            return None;
        }

        let subject = schema.subjects.get(&self.id);
        let is_shown = definition.is_read && subject.is_some_and(|subject| subject.kind == kind);
        let is_key_of_shown = is_shown && is_identity && self.is_key_of_each_answer(argument);
        let has_random_value = values.iter().filter_map(Json::as_str).any(is_random);
        let weight = total_weight(&[
            (is_named_after_kind, 4),
            (is_first_noun, 3),
            (noun_rank.is_some(), 2),
            (is_shown, 4),
            (is_key_of_shown, 10),
            // Each part of such a key may also name an entity of another kind.
            (
                is_identity && field.last() == COMPOUND_KEY && argument.last() == COMPOUND_KEY,
                10,
            ),
            (is_used_by_reads, 3),
            (is_identity, 2),
            (likeness >= Likeness::SameNoun, 1),
            (hits > 0 && has_random_value, 4),
            (hits > 0 && values.iter().any(is_distinctive), 1),
            (definition.is_read, 1),
        ]);
        let path_weight = match self.slot_position(argument) {
            Some(position) if is_in_path => PATH_WEIGHT + position,
            _ => 0,
        };
        Some(weight + path_weight)
    }

    /// The first operand of an argument in each input that has one.
    fn values_of(&self, argument: &Path) -> Vec<Json> {
        self.inputs
            .iter()
            .filter_map(|(_, input)| operands(argument.get(input)?).into_iter().next())
            .collect()
    }

    /// Whether each call is answered with the entity whose key the argument has.
    fn is_key_of_each_answer(&self, argument: &Path) -> bool {
        self.inputs.iter().all(|(step, input)| {
            let key = argument.get(input).and_then(Json::to_key);
            let mut shown = self.evidence.census.observations.subjects_at(*step);
            shown.any(|observation| key.as_ref() == Some(&observation.key))
        })
    }

    /// Whether some read finds an entity of `kind` by `field`, with an argument of the same name.
    fn reads_name_by(&self, kind: KindId, argument: &Path, field: &Path) -> bool {
        let subjects = &self.evidence.schema.subjects;
        let shows_kind = |read: &OperationId| {
            subjects
                .get(read)
                .is_some_and(|subject| subject.kind == kind)
        };
        self.reads
            .iter()
            .filter(|(read, _)| shows_kind(read))
            .flat_map(|(_, selectors)| selectors)
            .filter_map(|selector| selector.terms.first())
            .any(|(read_argument, read_field)| {
                read_argument.last() == argument.last() && read_field.own_path() == *field
            })
    }

    fn slot_position(&self, argument: &Path) -> Option<usize> {
        let mut slots = self.operation.slots.iter();
        slots.position(|(_, path)| path == argument)
    }

    /// The candidate as a selector, with the slots that scope it: the post, in `/posts/7/comments/2`.
    pub fn selector(&self, candidate: &Candidate) -> Selector {
        let kind = &self.evidence.schema.kinds[candidate.kind];
        let slots = &self.operation.slots;
        let candidate_position = self.slot_position(&candidate.argument);
        let mut terms = vec![(candidate.argument.clone(), Field::at(&candidate.field))];
        for (slot, argument) in slots {
            let scope = scope_path(slot);
            if *argument == candidate.argument || !kind.shape.has(&scope) {
                continue;
            }
            let position = slots.iter().position(|(name, _)| name == slot);
            let is_earlier_in_path = argument.first() == PATH && position < candidate_position;
            if kind.key_slots.contains(slot) || is_earlier_in_path {
                terms.push((argument.clone(), Field::at(&scope)));
            }
        }
        Selector { terms, fixed: None }
    }

    /// Whether the operation is named after a list or an object that entities of the kind have, as `/groups/7/users` is.
    pub fn is_about_a_field(&self, kind: KindId) -> bool {
        let definition = &self.evidence.schema.kinds[kind];
        let Some(noun) = self.operation.nouns.first() else {
            return false;
        };
        if definition.nouns.contains(noun) {
            return false;
        }
        let is_container = |path: &Path| {
            let shape = definition.shape.at(path);
            shape.is_some_and(|shape| shape.is_list || !shape.members.is_empty())
        };
        let leaves = definition.shape.leaves().into_iter();
        leaves
            .flat_map(|path| [path.parent(), path])
            .filter(is_container)
            .any(|path| !path.is_root() && noun.ends_with(&names::noun(names::telling_step(&path))))
    }

    /// Whether each call names, by this candidate, an entity that is seen afterwards.
    pub fn survives(&self, candidate: &Candidate) -> bool {
        let census = self.evidence.census;
        let selectors = [self.selector(candidate)];
        self.inputs.iter().all(|(step, input)| {
            let found = selector::find(&selectors, candidate.kind, input, &census.store);
            found.unwrap_or_default().keys.iter().any(|key| {
                let mut observations = census.of(candidate.kind, key);
                observations.any(|observation| observation.step > *step)
            })
        })
    }
}

/// Whether an argument is called like an identity or a label, or has no name: the whole body, or a position in it.
fn may_be_address(argument: &Path) -> bool {
    names::is_address(argument.last_name())
        || argument.last_name() == "body"
        || argument.last().parse::<usize>().is_ok()
}

/// Whether a name says whose identity it holds, as `author_id` does and `id` does not.
fn is_qualified_identity(name: &str) -> bool {
    names::is_identity(name) && names::words(name).len() > 1
}

/// Whether an argument is named after a field. A nested field needs its whole path repeated, or a name such as `id`.
fn is_named_alike(argument: &Path, field: &Path) -> bool {
    let is_unambiguous =
        field.0.len() == 1 || argument.0.ends_with(&field.0) || names::is_address(field.last());
    is_unambiguous && names::noun(argument.last_name()) == names::noun(field.last())
}
