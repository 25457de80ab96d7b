//! Which kind a write is to, and how its calls name an entity that exists.
//!
//! Takes an operation, the creations and the reads. Gives a kind and its selectors, or nothing if no kind fits.

use afterwire_api::conventions::PATH;

use super::candidates::{Candidate, Search};
use super::creations::Creations;
use super::{Evidence, Reads, inputs};
use crate::field::Field;
use crate::names::{self, Likeness};
use crate::prelude::*;
use crate::schema::Schema;
use crate::selector::{self, Selector};
use crate::store::{KindId, scope_path};
use crate::values::text::is_random;
use crate::values::{is_distinctive, scalars};
use crate::visit::verbs::Verb;
use crate::visit::{Operation, OperationId, StepId, Visit, argument_leaves};

/// How many inputs the candidates are scored on.
const SAMPLES: usize = 24;

/// A kind, and the ways in which a write names an entity of it.
type Target = (KindId, Vec<Selector>);

pub(super) fn find(
    evidence: Evidence<'_>,
    id: OperationId,
    each: Option<&Path>,
    creations: &Creations,
    reads: &Reads,
) -> Option<Target> {
    let operation = &evidence.visit.operations[id];
    let recorded = RecordedInputs::collect(evidence.visit, id, each, creations);
    if let Some((kind, selectors)) = target_of_matching_read(evidence, operation, reads)
        && recorded.created_kind.is_none_or(|created| created == kind)
    {
        return Some((
            kind,
            with_identity(evidence, kind, selectors, &recorded.all),
        ));
    }
    // A `PUT` names its entity in the same way whether or not that exists.
    let inputs = if recorded.created_kind.is_some() && operation.verb == Verb::Put {
        recorded.all
    } else {
        recorded.not_creating
    };
    let search = Search {
        evidence,
        operation,
        id,
        reads,
        inputs: spread(inputs, SAMPLES),
    };
    match recorded.created_kind {
        Some(kind) => Some(target_of_creating_write(&search, kind)),
        None => target_of_other_write(&search),
    }
}

/// The inputs of an operation's successful calls, or of all its calls if none succeeded.
struct RecordedInputs {
    all: Vec<(StepId, Json)>,
    not_creating: Vec<(StepId, Json)>,
    /// The kind that most of the others created.
    created_kind: Option<KindId>,
}

impl RecordedInputs {
    fn collect(visit: &Visit, id: OperationId, each: Option<&Path>, creations: &Creations) -> Self {
        let mut all = Vec::new();
        let mut not_creating = Vec::new();
        let mut created_kinds = Vec::new();
        let has_succeeded = visit.successes_of(id).next().is_some();
        for (step_id, step) in visit.steps_of(id) {
            if has_succeeded && !step.is_success() {
                continue;
            }
            for (index, input) in inputs(&step.call.arguments, each).into_iter().enumerate() {
                match creations.get(&(step_id, index)) {
                    Some((kind, _)) => created_kinds.push(*kind),
                    None => not_creating.push((step_id, input.clone())),
                }
                all.push((step_id, input));
            }
        }
        Self {
            all,
            not_creating,
            created_kind: commonest(created_kinds),
        }
    }
}

/// The target of a write that was seen to create entities of `kind`.
fn target_of_creating_write(search: &Search<'_>, kind: KindId) -> Target {
    let definition = &search.evidence.schema.kinds[kind];
    let names_written_entity = |candidate: &Candidate| {
        let argument = candidate.argument.last_name();
        let field = candidate.field.last();
        // An argument may also name another entity of the same kind, as `parent_id` does.
        let is_about_itself = candidate.argument.first() == PATH
            || names::likeness(argument, field) == Likeness::Same
            || definition.is_called(argument);
        let is_by_identity =
            definition.identity.as_ref() == Some(&candidate.field) || names::is_identity(field);
        candidate.kind == kind
            && is_about_itself
            && (search.operation.verb != Verb::Create || is_by_identity)
    };
    let candidate = search.candidates().into_iter().find(names_written_entity);
    let selector = candidate.map(|candidate| search.selector(&candidate));
    (kind, Vec::from_iter(selector))
}

/// The target of a write that was never seen to create an entity.
fn target_of_other_write(search: &Search<'_>) -> Option<Target> {
    let schema = search.evidence.schema;
    let verb = search.operation.verb;
    let candidates = search.candidates();
    let field_owner = field_owner(search, &candidates);
    if verb == Verb::Create
        && field_owner.is_none()
        && let Some(kind) = kind_named_by(schema, search.operation)
    {
        let identity = schema.kinds[kind].identity.as_ref();
        let by_identity = candidates.iter().find(|candidate| {
            let argument = candidate.argument.last_name();
            candidate.kind == kind
                && identity == Some(&candidate.field)
                && names::is_identity(argument)
                && names::noun(argument) == names::noun(candidate.field.last())
        });
        let selector = by_identity.map(|candidate| search.selector(candidate));
        return Some((kind, Vec::from_iter(selector)));
    }

    let Some(best) = candidates.first() else {
        return target_among_documents(search);
    };
    let best = inner_candidate(search, best, &candidates).unwrap_or(best);
    // `DELETE /issues/1/labels/3` takes a label off an issue, if the label is still there.
    let is_link = !matches!(verb, Verb::Delete | Verb::Update) || search.survives(best);
    let is_in_path = |candidate: &Candidate| candidate.argument.first() == PATH;
    // `updateBook(id: 7, shelf_id: 2)` is to the book, though a shelf has `books`.
    let updates_best =
        verb == Verb::Update && kind_named_by(schema, search.operation) == Some(best.kind);
    let chosen = match field_owner {
        Some(owner) if updates_best && !is_in_path(owner) => best,
        Some(owner) if is_link && (is_in_path(owner) || !is_in_path(best)) => owner,
        _ => best,
    };
    Some((chosen.kind, vec![search.selector(chosen)]))
}

/// What a write is named after, if that is under `outer`: the tasks, for `POST /projects/7/tasks/close {"ids": […]}`.
fn inner_candidate<'c>(
    search: &Search<'_>,
    outer: &Candidate,
    candidates: &'c [Candidate],
) -> Option<&'c Candidate> {
    let noun = search.operation.nouns.first()?;
    let scope = scope_path(outer.argument.last());
    candidates.iter().find(|candidate| {
        let kind = &search.evidence.schema.kinds[candidate.kind];
        outer.argument.first() == PATH
            && candidate.argument.first() != PATH
            && candidate.kind != outer.kind
            && kind.nouns.contains(noun)
            && kind.shape.has(&scope)
    })
}

/// A document that a write is named after, and that was seen to change: `role/add` adds to what `role/list` shows.
///
/// If there is one for each name, every call must have such a name.
fn target_among_documents(search: &Search<'_>) -> Option<Target> {
    let Evidence { schema, census, .. } = search.evidence;
    // The first may be a verb that is not known, as `grant` is in `user/grant`.
    let nouns = || search.operation.nouns.iter().take(2);
    let (_, first_input) = search.inputs.first()?;
    let mut targets = Vec::new();
    for (id, kind) in schema.kinds.iter().enumerate() {
        if !kind.is_document() || !nouns().any(|noun| kind.nouns.contains(noun)) {
            continue;
        }
        let names_one = |argument: &Path| {
            let mut keys = search
                .inputs
                .iter()
                .map(|(_, input)| argument.get(input)?.to_key());
            keys.all(|key| key.is_some_and(|key| census.store.get(id, &key).is_some()))
        };
        match &kind.key_slots[..] {
            [slot] => {
                let mut arguments = argument_leaves(first_input)
                    .into_iter()
                    .map(|(argument, _)| argument);
                let terms = arguments
                    .find(names_one)
                    .map(|argument| vec![(argument, Field::at(&scope_path(slot)))]);
                targets.extend(terms.map(|terms| (id, Selector { terms, fixed: None })));
            }
            [] if search.operation.verb != Verb::Delete && gains_what_is_sent(search, id) => {
                targets.push((
                    id,
                    Selector {
                        terms: Vec::new(),
                        fixed: Some(Name::default()),
                    },
                ));
            }
            _ => {}
        }
    }
    let (kind, selector) = targets
        .into_iter()
        .max_by_key(|(_, selector)| selector.terms.len())?;
    Some((kind, vec![selector]))
}

/// Whether the only document of a kind has a value that each call sends after the call, and not before.
fn gains_what_is_sent(search: &Search<'_>, kind: KindId) -> bool {
    let key = Name::default();
    search.inputs.iter().all(|(step, input)| {
        let mut observations = search.evidence.census.of(kind, &key);
        let before = observations.clone().rfind(|seen| seen.step < *step);
        let after = observations.find(|seen| seen.step > *step);
        before.zip(after).is_some_and(|(before, after)| {
            let mut sent = scalars(input)
                .into_iter()
                .filter(|value| is_distinctive(value));
            sent.any(|value| {
                scalars(&after.fields).contains(&value) && !scalars(&before.fields).contains(&value)
            })
        })
    })
}

/// The best candidate with a field that the operation is named after: the group, for `/groups/7/users`.
fn field_owner<'c>(search: &Search<'_>, candidates: &'c [Candidate]) -> Option<&'c Candidate> {
    let best = candidates.first()?;
    let subject = search.evidence.schema.subjects.get(&search.id);
    let is_best_shown = subject.is_some_and(|subject| subject.kind == best.kind);
    candidates.iter().find(|candidate| {
        // An argument that names the entity which the answer shows names no other.
        let is_taken =
            is_best_shown && best.argument == candidate.argument && best.kind != candidate.kind;
        search.is_about_a_field(candidate.kind) && !is_taken
    })
}

/// The kind that an operation's first noun names. One that is read is preferred, then one whose first noun that is.
fn kind_named_by(schema: &Schema, operation: &Operation) -> Option<KindId> {
    let noun = operation.nouns.first()?;
    let kinds = schema.kinds.iter().enumerate();
    let (id, _) = kinds
        .filter(|(_, kind)| kind.is_subject && !kind.is_document() && kind.nouns.contains(noun))
        .min_by_key(|(_, kind)| (!kind.is_read, kind.nouns.first() != Some(noun)))?;
    Some(id)
}

/// A write at the address of a read of one entity is to that entity. So is `session-set` to what `session-get` shows.
fn target_of_matching_read(
    evidence: Evidence<'_>,
    write: &Operation,
    reads: &Reads,
) -> Option<Target> {
    let Evidence { visit, schema, .. } = evidence;
    let is_slot = |argument: &Path| write.slots.iter().any(|(_, path)| path == argument);
    for (read_id, selectors) in reads {
        if selectors.is_empty() {
            continue;
        }
        let read = &visit.operations[*read_id];
        let kind = schema.subjects[read_id].kind;
        let terms = selectors.iter().flat_map(|selector| &selector.terms);
        let mut arguments = terms.map(|(argument, _)| argument);
        let is_match = match (write.route(), read.route()) {
            (Some(write_route), Some(read_route)) => {
                write_route.segments == read_route.segments
                    && read_route.switch.is_empty()
                    && arguments.all(|argument| argument.first() == PATH || is_slot(argument))
            }
            (Some(_), None) => false,
            (None, _) => {
                schema.kinds[kind].is_document()
                    && !write.nouns.is_empty()
                    && write.nouns == read.nouns
                    && arguments.all(is_slot)
            }
        };
        if is_match {
            return Some((kind, selectors.clone()));
        }
    }
    None
}

/// Adds the identity as a way to name an entity, if a write has one where reads have a name.
fn with_identity(
    evidence: Evidence<'_>,
    kind: KindId,
    mut selectors: Vec<Selector>,
    inputs: &[(StepId, Json)],
) -> Vec<Selector> {
    let identity = evidence.schema.kinds[kind].identity.as_ref();
    let first_term = selectors.first().and_then(|first| first.terms.first());
    let Some((identity, (argument, _))) = identity.zip(first_term) else {
        return selectors;
    };
    let by_identity = [Selector {
        terms: vec![(argument.clone(), Field::at(identity))],
        fixed: None,
    }];
    let finds = |selectors: &[Selector], input: &Json| {
        selector::find(selectors, kind, input, &evidence.census.store)
            .is_some_and(|found| !found.keys.is_empty())
    };
    let needs_identity = |input: &Json| {
        let text = argument.get(input).and_then(Json::as_str);
        text.is_some_and(is_random) && finds(&by_identity, input) && !finds(&selectors, input)
    };
    if inputs.iter().any(|(_, input)| needs_identity(input)) {
        selectors.splice(..0, by_identity);
    }
    selectors
}
