//! Learns how an operation fails: where an entity is missing, where it exists already, and where a call is turned down.
//!
//! The recorded calls go in. Out come the `missing`, `missed`, `conflict` and `rejections` of each plan.

use afterwire_api::conventions::{BODY, Content, Response};

use super::{Behaviour, Plans, Sources, missing, successes};
use crate::names::{Likeness, is_identity, likeness};
use crate::prelude::*;
use crate::query::filter::Filter;
use crate::schema::Kind;
use crate::selector::{self, Selector, addresses, operands};
use crate::store::{KindId, Store};
use crate::template::context::Context;
use crate::template::learn::{Habits, Sample};
use crate::template::{Node, reply};
use crate::visit::{Operation, OperationId, Step, StepId, argument_leaves};

/// How many rejections are kept of one operation.
const MOST_REJECTIONS: usize = 40;

/// A recorded call that failed for what it sent.
pub struct Rejection {
    pub arguments: Json,
    pub response: Response,
    /// The arguments that it lacks and every call that succeeded has.
    lacks: Vec<Path>,
    /// Its arguments that are empty or of a type which they have in no call that succeeded.
    odd: Vec<(Path, Json)>,
}

impl Rejection {
    /// Whether a call has the same fault, as far as that can be told.
    pub fn is_like(&self, arguments: &Json) -> bool {
        let lacks_the_same = !self.lacks.is_empty()
            && self
                .lacks
                .iter()
                .all(|argument| argument.get(arguments).is_none());
        let is_as_odd = |(argument, odd): &(Path, Json)| {
            argument.get(arguments).is_some_and(|value| {
                value.type_name() == odd.type_name() && value.is_blank() == odd.is_blank()
            })
        };
        lacks_the_same || self.odd.iter().any(is_as_odd)
    }
}

/// The entities that an operation is about.
#[derive(Clone, Copy)]
pub(super) struct Target<'t> {
    pub kind: KindId,
    /// The ways in which a call names one of them. A list has none.
    pub selectors: &'t [Selector],
}

/// The recorded failures of one operation, by their cause.
#[derive(Default)]
struct Failures<'s> {
    missing: Vec<Sample<'s>>,
    conflicts: Vec<Sample<'s>>,
    rejections: Vec<Rejection>,
}

pub(super) fn learn(sources: Sources<'_>, plans: &mut Plans) {
    for id in 0..plans.all.len() {
        let Failures {
            mut missing,
            conflicts,
            rejections,
        } = classify(sources, plans, id);
        keep_usual_status(&mut missing);
        plans.shows_deleted |= missing.iter().any(|sample| sample.context.was_deleted);
        let plan = &mut plans.all[id];
        plan.missing = template(sources, id, &missing).map(|node| (node, true));
        plan.missed = missing
            .iter()
            .map(|sample| sample.context.call.arguments.clone())
            .collect();
        plan.conflict = template(sources, id, &conflicts);
        plan.rejections = rejections;
    }
    missing::share(sources, plans);
}

fn template(sources: Sources<'_>, id: OperationId, samples: &[Sample<'_>]) -> Option<Node> {
    if samples.is_empty() {
        return None;
    }
    Some(successes::template(
        sources,
        id,
        None,
        &[],
        Habits::default(),
        samples,
    ))
}

pub(super) fn target<'t>(
    sources: Sources<'t>,
    plans: &'t Plans,
    id: OperationId,
) -> Option<Target<'t>> {
    match &plans.all[id].behaviour {
        Behaviour::Item { kind, selectors } => Some(Target {
            kind: *kind,
            selectors,
        }),
        Behaviour::Write => {
            let write = sources.writes.operations.get(&id)?;
            Some(Target {
                kind: write.kind,
                selectors: &write.selectors,
            })
        }
        Behaviour::List(list) => Some(Target {
            kind: list.kind,
            selectors: &[],
        }),
        Behaviour::Names(_) | Behaviour::OtherRead | Behaviour::OtherWrite => None,
    }
}

fn classify<'s>(sources: Sources<'s>, plans: &Plans, id: OperationId) -> Failures<'s> {
    let Sources { visit, schema, .. } = sources;
    let target = target(sources, plans, id);
    let mut failures = Failures::default();
    for (step_id, step) in visit.steps_of(id) {
        if is_unrelated_to_data(step.response.status) || step.response.body == Content::Unusable {
            continue;
        }
        let Some(mut context) = sources.context(step_id) else {
            continue;
        };
        let arguments = &step.call.arguments;
        if let Some(target) = target
            && is_miss(sources, plans, id, step_id, target, &context)
        {
            let Target { kind, selectors } = target;
            context.was_deleted = was_deleted(
                &schema.kinds[kind],
                kind,
                selectors,
                arguments,
                context.store,
            );
            context.asked = asked(selectors, &visit.operations[id], arguments);
            let sample = Sample::new(context, reply::to_value(&step.response));
            // A repeat would make the identity in its message look like a fixed text.
            if !failures
                .missing
                .iter()
                .any(|earlier| is_repeat(earlier, &sample))
            {
                failures.missing.push(sample);
            }
            continue;
        }
        if step.is_success() {
            continue;
        }
        if let Some(Target { kind, .. }) = target
            && creates(sources, id)
            && let Some(name) = taken_name(&schema.kinds[kind], kind, &context)
        {
            context.asked = Some(name);
            failures
                .conflicts
                .push(Sample::new(context, reply::to_value(&step.response)));
            continue;
        }
        let mut successes = visit.successes_of(id);
        let has_room = failures.rejections.len() < MOST_REJECTIONS;
        if has_room && successes.all(|(_, other)| other.call.arguments != *arguments) {
            failures
                .rejections
                .push(rejection(step, &plans.all[id].recorded));
        }
    }
    failures
}

/// Whether a status is about the connection, the sender or the server's health, or only sends the caller elsewhere.
fn is_unrelated_to_data(status: u16) -> bool {
    matches!(status, 0..=199 | 300..=399 | 401 | 407 | 408 | 429 | 502..)
}

fn creates(sources: Sources<'_>, id: OperationId) -> bool {
    let write = sources.writes.operations.get(&id);
    write.is_some_and(|write| !write.create.is_empty())
}

/// Whether a recorded call got the answer for an entity that does not exist. That may be a success, such as `null`.
fn is_miss(
    sources: Sources<'_>,
    plans: &Plans,
    id: OperationId,
    step_id: StepId,
    target: Target<'_>,
    context: &Context<'_>,
) -> bool {
    let Target { kind, selectors } = target;
    let step = &sources.visit.steps[step_id];
    let is_not_found = step.response.status == 404;
    if is_not_found && selectors.is_empty() {
        return true;
    }
    let found = selector::find(selectors, kind, &step.call.arguments, context.store);
    let is_absent = found.is_some_and(|found| found.keys.is_empty());
    // It is no fault of a create that its entity does not exist yet.
    if !is_absent || (creates(sources, id) && !is_not_found) {
        return false;
    }
    if !step.is_success() {
        return true;
    }
    if sources.writes.operations.contains_key(&id) {
        let written = sources.simulation.written.get(&step_id);
        written.is_none_or(Vec::is_empty) && is_known_absent(sources, plans, id, context)
    } else {
        let mut shown = sources.census.observations.subjects_at(step_id);
        shown.next().is_none() && !sources.schema.kinds[kind].is_document()
    }
}

fn is_repeat(earlier: &Sample<'_>, sample: &Sample<'_>) -> bool {
    earlier.context.call.arguments == sample.context.call.arguments
        && earlier.value == sample.value
        && earlier.context.was_deleted == sample.context.was_deleted
}

/// Keeps the 404s, or else the commonest status. A malformed identity may get another error than an unknown one.
fn keep_usual_status(missing: &mut Vec<Sample<'_>>) {
    let status = |sample: &Sample<'_>| Some(reply::from_value(sample.value.as_ref()?).status);
    let statuses = || missing.iter().map(status);
    let not_found = statuses().find(|status| *status == Some(404));
    let usual = not_found.or(commonest(statuses()));
    missing.retain(|sample| Some(status(sample)) == usual);
}

/// The value by which a call names its entity, or else the innermost one that says where it is.
pub fn asked(selectors: &[Selector], operation: &Operation, arguments: &Json) -> Option<Json> {
    let naming = selectors
        .iter()
        .filter_map(|selector| selector.terms.first())
        .map(|(argument, _)| argument);
    let slots = operation.slots.iter().rev().map(|(_, argument)| argument);
    let value = naming
        .chain(slots)
        .find_map(|argument| argument.get(arguments))?;
    operands(value).into_iter().next()
}

/// Whether a call names an entity by an identity that was deleted.
pub fn was_deleted(
    definition: &Kind,
    kind: KindId,
    selectors: &[Selector],
    arguments: &Json,
    store: &Store,
) -> bool {
    let mut keys = selectors
        .iter()
        .filter(|selector| selector.applies(arguments))
        .filter_map(|selector| definition.key_of(&selector.outline(arguments, &Json::Null)));
    keys.any(|key| store.is_gone(kind, &key))
}

/// Whether the entity that a write names is known not to exist, and not merely never seen.
fn is_known_absent(
    sources: Sources<'_>,
    plans: &Plans,
    id: OperationId,
    context: &Context<'_>,
) -> bool {
    let write = &sources.writes.operations[&id];
    let kind = write.kind;
    let definition = &sources.schema.kinds[kind];
    let arguments = &context.call.arguments;
    was_deleted(definition, kind, &write.selectors, arguments, context.store)
        || plans.extents[kind].covers(&Filter::default(), kind, context.store, &[])
}

/// The value that a call sends for the identity or a label of a new entity, if another has it.
fn taken_name(definition: &Kind, kind: KindId, context: &Context<'_>) -> Option<Json> {
    let sent = argument_leaves(&context.call.arguments);
    for field in addresses(definition) {
        let is_other_identity =
            definition.identity.as_ref() != Some(&field) && is_identity(field.last());
        if is_other_identity {
            continue;
        }
        for (argument, value) in &sent {
            let name = argument.last();
            let is_for_field =
                likeness(name, field.last()) > Likeness::None || definition.is_called(name);
            if is_for_field && !context.store.table(kind).find(&field, value).is_empty() {
                return Some((*value).clone());
            }
        }
    }
    None
}

/// A failed call, with how its body differs from those of the calls that succeeded.
fn rejection(step: &Step, recorded: &Map<Path, Vec<Option<Json>>>) -> Rejection {
    let arguments = &step.call.arguments;
    let mut lacks = Vec::new();
    let mut odd = Vec::new();
    for (argument, values) in recorded {
        if argument.first() != BODY {
            continue;
        }
        match argument.get(arguments) {
            None if !values.contains(&None) => lacks.push(argument.clone()),
            Some(value) if !is_usual(value, values) => odd.push((argument.clone(), value.clone())),
            None | Some(_) => {}
        }
    }
    Rejection {
        arguments: arguments.clone(),
        response: step.response.clone(),
        lacks,
        odd,
    }
}

/// Whether some recorded value is of the same type. An empty text is usual only if one was recorded.
fn is_usual(value: &Json, recorded: &[Option<Json>]) -> bool {
    let is_empty_text = value.as_str() == Some("");
    recorded
        .iter()
        .flatten()
        .any(|known| known.type_name() == value.type_name() && (!is_empty_text || known == value))
}
