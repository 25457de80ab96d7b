//! Which kind a write is to, and how its calls name an entity that exists.

use afterwire_api::conventions::PATH;

use super::creations::Creations;
use super::{Evidence, inputs};
use crate::field::Field;
use crate::names;
use crate::prelude::*;
use crate::selector::{self, Selector, addresses, operands};
use crate::store::{KindId, scope_path};
use crate::values::is_distinctive;
use crate::values::text::is_random;
use crate::visit::verbs::Verb;
use crate::visit::{Operation, OperationId, StepId, argument_leaves};

/// The least score at which an argument is taken to name an entity.
const CONVINCING: usize = 6;
const SAMPLES: usize = 24;

type Reads = Map<OperationId, Vec<Selector>>;

pub(super) fn find(
    evidence: Evidence<'_>,
    id: OperationId,
    each: Option<&Path>,
    creations: &Creations,
    reads: &Reads,
) -> Option<(KindId, Vec<Selector>)> {
    let Evidence { visit, schema, .. } = evidence;
    let operation = &visit.operations[id];
    let (mut born_kinds, mut others, mut all) = (Vec::new(), Vec::new(), Vec::new());
    let has_worked = visit.steps_of(id).any(|(_, step)| step.is_success());
    for (step_id, step) in visit
        .steps_of(id)
        .filter(|(_, step)| step.is_success() || !has_worked)
    {
        for (index, input) in inputs(&step.call.arguments, each).into_iter().enumerate() {
            match creations.get(&(step_id, index)) {
                Some((kind, _)) => born_kinds.push(*kind),
                None => others.push((step_id, input.clone())),
            }
            all.push((step_id, input));
        }
    }
    let born_kind = commonest(born_kinds);
    if let Some((kind, selectors)) = as_read(evidence, operation, reads)
        .filter(|(kind, _)| born_kind.is_none_or(|born| born == *kind))
    {
        return Some((kind, with_identity(evidence, kind, selectors, &all)));
    }
    let inputs = if born_kind.is_some() && operation.verb == Verb::Put {
        all
    } else {
        others
    };
    let search = Search {
        evidence,
        operation,
        id,
        reads,
        inputs: spread(inputs, SAMPLES),
    };
    if let Some(kind) = born_kind {
        // What a create sends may name another entity of its kind, as `parent_id` does.
        let is_own = |candidate: &Candidate| {
            candidate.kind == kind
                && (candidate.argument.first() == PATH
                    || names::likeness(candidate.argument.last_name(), candidate.field.last())
                        == names::Likeness::Same
                    || schema.kinds[kind].is_called(candidate.argument.last_name()))
        };
        let candidate = search.candidates().into_iter().find(|candidate| {
            is_own(candidate)
                && (operation.verb != Verb::Create
                    || schema.kinds[kind].identity.as_ref() == Some(&candidate.field)
                    || names::is_identity(candidate.field.last()))
        });
        return Some((
            kind,
            Vec::from_iter(candidate.map(|candidate| search.selector(&candidate))),
        ));
    }

    let candidates = search.candidates();
    // An argument that names the entity which the answer shows names no other.
    let shown = candidates.first().filter(|best| {
        schema
            .subjects
            .get(&id)
            .is_some_and(|subject| subject.kind == best.kind)
    });
    let is_taken = |candidate: &Candidate| {
        shown.is_some_and(|best| best.argument == candidate.argument && best.kind != candidate.kind)
    };
    let holder = candidates
        .iter()
        .find(|candidate| search.is_about_a_field(candidate.kind) && !is_taken(candidate));
    let namesake = operation.nouns.first().and_then(|noun| {
        let called = || {
            (0..schema.kinds.len()).filter(|&kind| {
                schema.kinds[kind].is_subject
                    && !schema.kinds[kind].is_document()
                    && schema.kinds[kind].nouns.contains(noun)
            })
        };
        called().min_by_key(|&kind| {
            (
                !schema.kinds[kind].is_read,
                schema.kinds[kind].nouns.first() != Some(noun),
            )
        })
    });
    if operation.verb == Verb::Create
        && holder.is_none()
        && let Some(kind) = namesake
    {
        let existing = candidates.iter().find(|candidate| {
            candidate.kind == kind
                && schema.kinds[kind].identity.as_ref() == Some(&candidate.field)
                && names::is_identity(candidate.argument.last_name())
                && names::noun(candidate.argument.last_name())
                    == names::noun(candidate.field.last())
        });
        return Some((
            kind,
            Vec::from_iter(existing.map(|candidate| search.selector(candidate))),
        ));
    }
    let best = candidates.first()?;
    // `DELETE /issues/1/labels/3` takes a label off an issue, if the label is still there.
    let is_link =
        operation.verb != Verb::Delete && operation.verb != Verb::Update || search.survives(best);
    let candidate = holder
        .filter(|holder| {
            is_link && (holder.argument.first() == PATH || best.argument.first() != PATH)
        })
        .unwrap_or(best);
    Some((candidate.kind, vec![search.selector(candidate)]))
}

/// A write at the address of a read of one entity is to that entity. So is `session-set` to what `session-get` shows.
fn as_read(
    Evidence { visit, schema, .. }: Evidence<'_>,
    operation: &Operation,
    reads: &Reads,
) -> Option<(KindId, Vec<Selector>)> {
    reads
        .iter()
        .filter(|(_, selectors)| !selectors.is_empty())
        .find_map(|(read, selectors)| {
            let (other, kind) = (&visit.operations[*read], schema.subjects[read].kind);
            let terms = || selectors.iter().flat_map(|selector| &selector.terms);
            let is_same = match (operation.route(), other.route()) {
                (Some(route), Some(other))
                    if route.segments == other.segments && other.switch.is_empty() =>
                {
                    terms().all(|(argument, _)| {
                        argument.first() == PATH
                            || operation.slots.iter().any(|(_, own)| own == argument)
                    })
                }
                _ => {
                    let has_slots = terms().all(|(argument, _)| {
                        operation.slots.iter().any(|(_, own)| own == argument)
                    });
                    schema.kinds[kind].is_document()
                        && !operation.nouns.is_empty()
                        && operation.nouns == other.nouns
                        && has_slots
                        && operation.route().is_none()
                }
            };
            is_same.then(|| (kind, selectors.clone()))
        })
}

/// Adds the identity as a way to name an entity, if a write has one where reads have a name.
fn with_identity(
    evidence: Evidence<'_>,
    kind: KindId,
    mut selectors: Vec<Selector>,
    inputs: &[(StepId, Json)],
) -> Vec<Selector> {
    let identity = evidence.schema.kinds[kind].identity.as_ref();
    let first_term = selectors
        .first()
        .and_then(|selector| selector.terms.first());
    let Some((identity, (argument, _))) = identity.zip(first_term) else {
        return selectors;
    };
    let by_identity = [Selector {
        terms: vec![(argument.clone(), Field::at(identity))],
        fixed: None,
    }];
    let finds = |ways: &[Selector], input: &Json| {
        selector::find(ways, kind, input, &evidence.census.store)
            .is_some_and(|found| !found.keys.is_empty())
    };
    let is_drawn = |input: &Json| {
        argument
            .get(input)
            .and_then(Json::as_str)
            .is_some_and(is_random)
    };
    if inputs.iter().any(|(_, input)| {
        is_drawn(input) && finds(&by_identity, input) && !finds(&selectors, input)
    }) {
        selectors.splice(..0, by_identity);
    }
    selectors
}

/// An argument that may name an entity.
struct Candidate {
    kind: KindId,
    argument: Path,
    field: Path,
    score: usize,
}

struct Search<'s> {
    evidence: Evidence<'s>,
    operation: &'s Operation,
    id: OperationId,
    reads: &'s Reads,
    inputs: Vec<(StepId, Json)>,
}

impl Search<'_> {
    /// The convincing ones, the best first.
    fn candidates(&self) -> Vec<Candidate> {
        let arguments: Set<Path> = self
            .inputs
            .iter()
            .flat_map(|(_, input)| argument_leaves(input))
            .map(|(path, _)| path)
            .collect();
        let mut candidates = Vec::new();
        for (kind, definition) in self
            .evidence
            .schema
            .kinds
            .iter()
            .enumerate()
            .filter(|(_, kind)| kind.is_subject && !kind.is_document())
        {
            for field in addresses(definition) {
                let scored = arguments
                    .iter()
                    .filter_map(|argument| Some((argument, self.score(kind, argument, &field)?)));
                candidates.extend(scored.map(|(argument, score)| Candidate {
                    kind,
                    argument: argument.clone(),
                    field: field.clone(),
                    score,
                }));
            }
        }
        candidates.retain(|candidate| candidate.score >= CONVINCING);
        candidates.sort_by_key(|candidate| core::cmp::Reverse(candidate.score));
        candidates
    }

    fn score(&self, kind: KindId, argument: &Path, field: &Path) -> Option<usize> {
        let Evidence { schema, census, .. } = self.evidence;
        let definition = &schema.kinds[kind];
        let values = Vec::from_iter(
            self.inputs
                .iter()
                .filter_map(|(_, input)| operands(argument.get(input)?).into_iter().next()),
        );
        let hits = values
            .iter()
            .filter(|value| !census.store.table(kind).find(field, value).is_empty())
            .count();
        let name = names::telling_step(argument);
        let is_identity = definition.identity.as_ref() == Some(field);
        let is_called = definition.is_called(name) || definition.is_called(argument.last_name());
        let noun_place = self
            .operation
            .nouns
            .iter()
            .position(|noun| definition.nouns.contains(noun));
        let is_as_read = self
            .read_terms(kind)
            .any(|(known, used)| known.last() == argument.last() && used.own_path() == *field);
        let is_plainly_meant = (is_as_read
            || (is_identity
                && names::noun(argument.last_name()) == names::noun(field.last())
                && (field.0.len() == 1
                    || argument.0.ends_with(&field.0)
                    || names::is_address(field.last()))))
            && (is_called || noun_place == Some(0));
        let is_in_path = argument.first() == PATH;
        let may_name = is_in_path
            || is_called
            || names::is_address(argument.last_name())
            || argument.last_name() == "body"
            || argument.last().parse::<usize>().is_ok()
            || is_identity;
        let is_other_reference = !is_in_path
            && !is_called
            && names::is_identity(argument.last_name())
            && names::words(argument.last_name()).len() > 1
            && !is_as_read
            && names::likeness(argument.last_name(), field.last()) != names::Likeness::Same;
        if !may_name
            || is_other_reference
            || values.len() * 2 < self.inputs.len()
            || (hits * 2 < values.len().max(1) && !is_plainly_meant)
        {
            return None;
        }
        // A field that refers to another kind does not name this one.
        if !is_identity
            && !is_as_read
            && (names::is_identity(field.last())
                && names::words(field.last()).len() > 1
                && !definition.is_called(field.last()))
        {
            return None;
        }
        let is_subject = definition.is_read
            && schema
                .subjects
                .get(&self.id)
                .is_some_and(|subject| subject.kind == kind);
        let slot_place = self
            .operation
            .slots
            .iter()
            .position(|(_, own)| own == argument)
            .filter(|_| is_in_path);
        let signs = [
            (is_called, 4),
            (noun_place == Some(0), 3),
            (noun_place.is_some(), 2),
            (is_subject, 4),
            (
                is_subject
                    && is_identity
                    && self.inputs.iter().all(|(step, input)| {
                        census.observations.subjects_at(*step).any(|observation| {
                            argument.get(input).and_then(Json::to_key).as_ref()
                                == Some(&observation.key)
                        })
                    }),
                10,
            ),
            (is_as_read, 3),
            (is_identity, 2),
            (
                names::likeness(argument.last_name(), field.last()) >= names::Likeness::SameNoun,
                1,
            ),
            (
                hits > 0
                    && values
                        .iter()
                        .any(|value| value.as_str().is_some_and(is_random)),
                4,
            ),
            (hits > 0 && values.iter().any(is_distinctive), 1),
            (definition.is_read, 1),
        ];
        Some(
            signs
                .iter()
                .filter(|(holds, _)| *holds)
                .map(|(_, weight)| weight)
                .sum::<usize>()
                + slot_place.map_or(0, |place| 4 + place),
        )
    }

    /// The terms by which reads name an entity of a kind.
    fn read_terms(&self, kind: KindId) -> impl Iterator<Item = &(Path, Field)> {
        let subjects = &self.evidence.schema.subjects;
        let own = self.reads.iter().filter(move |(read, _)| {
            subjects
                .get(*read)
                .is_some_and(|subject| subject.kind == kind)
        });
        own.flat_map(|(_, selectors)| selectors)
            .filter_map(|selector| selector.terms.first())
    }

    fn selector(&self, candidate: &Candidate) -> Selector {
        let kind = &self.evidence.schema.kinds[candidate.kind];
        let scopes = self.operation.slots.iter().filter(|(slot, argument)| {
            *argument != candidate.argument && kind.shape.has(&scope_path(slot))
        });
        let place = self
            .operation
            .slots
            .iter()
            .position(|(_, argument)| *argument == candidate.argument);
        let outer = scopes.filter(|(slot, argument)| {
            kind.key_slots.contains(slot)
                || (argument.first() == PATH
                    && self.operation.slots.iter().position(|(own, _)| own == slot) < place)
        });
        let scopes = outer.map(|(slot, argument)| (argument.clone(), Field::at(&scope_path(slot))));
        Selector {
            terms: [(candidate.argument.clone(), Field::at(&candidate.field))]
                .into_iter()
                .chain(scopes)
                .collect(),
            fixed: None,
        }
    }

    /// Whether the operation is named after a list or an object that entities of the kind have, as `/groups/7/users` is.
    fn is_about_a_field(&self, kind: KindId) -> bool {
        let definition = &self.evidence.schema.kinds[kind];
        let Some(noun) = self
            .operation
            .nouns
            .first()
            .filter(|noun| !definition.nouns.contains(noun))
        else {
            return false;
        };
        let is_container = |path: &Path| {
            definition
                .shape
                .at(path)
                .is_some_and(|shape| shape.is_list || !shape.members.is_empty())
        };
        let paths = definition
            .shape
            .leaves()
            .into_iter()
            .flat_map(|path| [path.parent(), path]);
        paths
            .filter(is_container)
            .any(|path| !path.is_root() && noun.ends_with(&names::noun(names::telling_step(&path))))
    }

    /// Whether each entity that it names is seen after the call.
    fn survives(&self, candidate: &Candidate) -> bool {
        let (census, selector) = (self.evidence.census, [self.selector(candidate)]);
        self.inputs.iter().all(|(step, input)| {
            let keys = selector::find(&selector, candidate.kind, input, &census.store)
                .unwrap_or_default()
                .keys;
            keys.iter().any(|key| {
                census
                    .of(candidate.kind, key)
                    .any(|observation| observation.step > *step)
            })
        })
    }
}
