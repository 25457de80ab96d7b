//! Learns how an operation fails: where an entity is missing, where it exists already, and where a call is turned down.

use afterwire_api::conventions::{BODY, Content, Response};

use super::{Behaviour, Plans, Sources, successes};
use crate::prelude::*;
use crate::schema::Kind;
use crate::selector::{self, Selector, addresses, operands};
use crate::store::KindId;
use crate::template::context::Context;
use crate::template::learn::Sample;
use crate::template::{Node, reply};
use crate::visit::{OperationId, Step, argument_leaves};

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

pub(super) fn learn(sources: Sources<'_>, plans: &mut Plans) {
    for id in 0..plans.all.len() {
        learn_own(sources, plans, id);
    }
    let donors = Vec::from_iter((0..plans.all.len()).filter_map(|id| {
        Some((
            id,
            target(sources, plans, id)?.0,
            plans.all[id].missing.clone()?.0,
        ))
    }));
    for id in (0..plans.all.len())
        .filter(|&id| plans.all[id].missing.is_none())
        .collect::<Vec<_>>()
    {
        plans.all[id].missing = borrow_missing(sources, plans, id, &donors);
    }
}

/// The kind of an operation that names an entity, and the ways in which it does.
fn target<'t>(
    sources: Sources<'t>,
    plans: &'t Plans,
    id: OperationId,
) -> Option<(KindId, &'t [Selector])> {
    match &plans.all[id].behaviour {
        Behaviour::Item { kind, selectors } => Some((*kind, selectors)),
        Behaviour::Write => sources
            .writes
            .operations
            .get(&id)
            .map(|write| (write.kind, &write.selectors[..])),
        Behaviour::List(list) => Some((list.kind, &[])),
        Behaviour::Names(_) | Behaviour::OtherRead | Behaviour::OtherWrite => None,
    }
}

fn learn_own(sources: Sources<'_>, plans: &mut Plans, id: OperationId) {
    let Sources {
        visit,
        census,
        simulation,
        ..
    } = sources;
    let (mut missing, mut conflicts, mut rejections) = (Vec::new(), Vec::new(), Vec::new());
    let write = sources.writes.operations.get(&id);
    let is_about_sender = |step: &Step| matches!(step.response.status, 0..=199 | 300..=399 | 401 | 407 | 408 | 429 | 502..);
    for (step_id, step) in visit
        .steps_of(id)
        .filter(|(_, step)| !is_about_sender(step) && step.response.body != Content::Unusable)
    {
        let Some(context) = sources.context(step_id) else {
            continue;
        };
        let arguments = &step.call.arguments;
        let (kind, selectors) = target(sources, plans, id).unzip();
        let selectors = selectors.unwrap_or_default();
        let found = kind.and_then(|kind| selector::find(selectors, kind, arguments, context.store));
        let asked = asked(selectors, &visit.operations[id], arguments);
        let sample = Sample::new(
            Context {
                was_deleted: kind.is_some_and(|kind| {
                    was_deleted(
                        &sources.schema.kinds[kind],
                        kind,
                        selectors,
                        arguments,
                        context.store,
                    )
                }),
                asked,
                ..context.clone()
            },
            reply::to_value(&step.response),
        );
        let creates = write.is_some_and(|write| !write.create.is_empty());
        let shows_nothing = match write {
            Some(_) => {
                simulation.written.get(&step_id).is_none_or(Vec::is_empty)
                    && is_known_absent(sources, plans, id, &context)
            }
            None => {
                census.observations.subjects_at(step_id).next().is_none()
                    && kind.is_none_or(|kind| !sources.schema.kinds[kind].is_document())
            }
        };
        let is_absent = found.is_some_and(|found| found.keys.is_empty())
            && !(creates && step.response.status != 404);
        if (is_absent && (!step.is_success() || shows_nothing))
            || (step.response.status == 404 && selectors.is_empty() && kind.is_some())
        {
            // A repeat would make the identity in its message look like a fixed text.
            let is_repeat = missing.iter().any(|earlier: &Sample<'_>| {
                earlier.context.call.arguments == *arguments
                    && earlier.value == sample.value
                    && earlier.context.was_deleted == sample.context.was_deleted
            });
            if !is_repeat {
                missing.push(sample);
            }
        } else if step.is_success() {
            continue;
        } else if let Some(name) = kind
            .filter(|_| creates)
            .and_then(|kind| taken_name(&sources.schema.kinds[kind], kind, &context))
        {
            conflicts.push(Sample {
                context: Context {
                    asked: Some(name),
                    ..context
                },
                ..sample
            });
        } else if rejections.len() < MOST_REJECTIONS
            && visit
                .successes_of(id)
                .all(|(_, other)| other.call.arguments != *arguments)
        {
            rejections.push(rejection(step, &plans.all[id].recorded));
        }
    }
    // A malformed identity may get another error than one that is merely unknown.
    let status = |sample: &Sample<'_>| {
        sample
            .value
            .as_ref()
            .map(|value| reply::from_value(value).status)
    };
    let usual = missing
        .iter()
        .map(status)
        .find(|status| *status == Some(404))
        .or(commonest(missing.iter().map(status)));
    missing.retain(|sample| Some(status(sample)) == usual);

    let template = |samples: &[Sample<'_>]| {
        (!samples.is_empty())
            .then(|| successes::template(sources, id, None, &[], Default::default(), samples))
    };
    plans.shows_deleted |= missing.iter().any(|sample| sample.context.was_deleted);
    let plan = &mut plans.all[id];
    plan.missing = template(&missing).map(|node| (node, true));
    plan.missed = missing
        .iter()
        .map(|sample| sample.context.call.arguments.clone())
        .collect();
    plan.conflict = template(&conflicts);
    plan.rejections = rejections;
}

/// The value by which a call names its entity, or else the innermost one that says where it is.
pub fn asked(
    selectors: &[Selector],
    operation: &crate::visit::Operation,
    arguments: &Json,
) -> Option<Json> {
    let naming = selectors
        .iter()
        .filter_map(|selector| selector.terms.first())
        .map(|(argument, _)| argument);
    let value = naming
        .chain(operation.slots.iter().rev().map(|(_, argument)| argument))
        .find_map(|argument| argument.get(arguments))?;
    operands(value).into_iter().next()
}

/// Whether a call names an entity by an identity that was deleted.
pub fn was_deleted(
    definition: &Kind,
    kind: KindId,
    selectors: &[Selector],
    arguments: &Json,
    store: &crate::store::Store,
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
    was_deleted(
        &sources.schema.kinds[write.kind],
        write.kind,
        &write.selectors,
        &context.call.arguments,
        context.store,
    ) || plans.extents[write.kind].covers(&Default::default(), write.kind, context.store, &[])
}

/// The value that a call sends for the identity or a label of a new entity, if another has it.
fn taken_name(definition: &Kind, kind: KindId, context: &Context<'_>) -> Option<Json> {
    let fields = addresses(definition).into_iter().filter(|field| {
        definition.identity.as_ref() == Some(field) || !crate::names::is_identity(field.last())
    });
    let sent = argument_leaves(&context.call.arguments);
    fields.into_iter().find_map(|field| {
        let mut namesakes = sent.iter().filter(|(argument, _)| {
            crate::names::likeness(argument.last(), field.last()) > crate::names::Likeness::None
                || definition.is_called(argument.last())
        });
        namesakes
            .find(|(_, value)| !context.store.table(kind).find(&field, value).is_empty())
            .map(|(_, value)| (*value).clone())
    })
}

fn rejection(step: &Step, recorded: &Map<Path, Vec<Option<Json>>>) -> Rejection {
    let arguments = &step.call.arguments;
    let in_body = recorded
        .iter()
        .filter(|(argument, _)| argument.first() == BODY);
    let lacks = in_body
        .clone()
        .filter(|(argument, values)| !values.contains(&None) && argument.get(arguments).is_none());
    let odd = in_body.filter_map(|(argument, values)| {
        let value = argument.get(arguments)?;
        let is_usual = values.iter().flatten().any(|known| {
            known.type_name() == value.type_name() && (value.as_str() != Some("") || known == value)
        });
        (!is_usual).then(|| (argument.clone(), value.clone()))
    });
    Rejection {
        arguments: arguments.clone(),
        response: step.response.clone(),
        lacks: lacks.map(|(argument, _)| argument.clone()).collect(),
        odd: odd.collect(),
    }
}

/// Another operation's answer for a missing entity, and whether that is as good as the operation's own.
fn borrow_missing(
    sources: Sources<'_>,
    plans: &Plans,
    id: OperationId,
    donors: &[(OperationId, KindId, Node)],
) -> Option<(Node, bool)> {
    let (kind, selectors) = target(sources, plans, id)?;
    let Sources {
        visit,
        schema,
        writes,
        ..
    } = sources;
    let operation = &visit.operations[id];
    let is_write = |id: &OperationId| writes.operations.contains_key(id);
    let names_one = |id: &OperationId| {
        target(sources, plans, *id).is_some_and(|(_, selectors)| !selectors.is_empty())
    };
    // A route that answers `null` for a missing entity is rare, and says little of the routes of other kinds.
    let is_telling = |(_, donor_kind, template): &&(OperationId, KindId, Node)| {
        operation.route().is_none() || *donor_kind == kind || !template.is_success()
    };
    let (donor, donor_kind, template) =
        donors
            .iter()
            .rev()
            .filter(is_telling)
            .max_by_key(|(donor, donor_kind, _)| {
                // A read of a missing entity may succeed with null, where a write of one fails.
                let is_like = is_write(donor) == is_write(&id);
                (
                    is_like || operation.route().is_some(),
                    names_one(donor),
                    *donor_kind == kind,
                    is_like,
                )
            })?;
    let renamed = |template: &Node, from: KindId| {
        template.map_texts(&|text| rename(text, &schema.kinds[from], &schema.kinds[kind]))
    };
    let spelled = |(_, from, template): &(OperationId, KindId, Node)| {
        format!("{:?}", renamed(template, *from))
    };
    let agreeing = donors.iter().filter(|(other, other_kind, _)| {
        names_one(other) && (*donor_kind != kind || *other_kind == kind)
    });
    let by_the_same = target(sources, plans, *donor).is_some_and(|(_, own)| {
        own.first()
            .map(|way| way.terms.first().map(|(_, field)| field.last_name()))
            == selectors
                .first()
                .map(|way| way.terms.first().map(|(_, field)| field.last_name()))
    });
    let is_sure = operation.route().is_some()
        && !template.is_success()
        && !selectors.is_empty()
        && names_one(donor)
        && by_the_same
        && sole(agreeing.map(spelled)).is_some();
    let is_null = operation.protocol == afterwire_api::conventions::Protocol::GraphQl
        && !is_write(&id)
        && !is_write(donor)
        && !format!("{template:?}").contains("errors");
    Some((renamed(template, *donor_kind), is_sure || is_null))
}

/// A text about one kind, made to be about another: `No Book matches` becomes `No Author matches`.
fn rename(text: &str, from: &Kind, to: &Kind) -> String {
    let (Some(old), Some(new)) = (from.nouns.first(), to.nouns.first()) else {
        return text.to_owned();
    };
    let words = text
        .split_inclusive(|character: char| !character.is_alphabetic())
        .map(|piece| {
            let word = piece.trim_end_matches(|character: char| !character.is_alphabetic());
            let new = match word.to_lowercase() {
                lower if lower == *old => new.clone(),
                lower if lower == from.name.to_lowercase() => to.name.to_lowercase(),
                _ => return piece.to_owned(),
            };
            let capitals = if word.len() > 1 && !word.contains(char::is_lowercase) {
                new.len()
            } else {
                usize::from(word.starts_with(char::is_uppercase))
            };
            let (start, rest) = new.split_at_checked(capitals).unwrap_or(("", &new));
            format!("{}{rest}{}", start.to_uppercase(), &piece[word.len()..])
        });
    words.collect()
}
