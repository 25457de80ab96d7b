//! Learns the template of each operation's answer where it succeeds, and checks it against the recordings.

use afterwire_api::conventions::Content;
use fastrand::Rng;

use super::lists::Contexts;
use super::{Behaviour, Plans, Sources};
use crate::prelude::*;
use crate::query::Row;
use crate::query::dialect::Role;
use crate::schema::shape::conflicts;
use crate::store::KindId;
use crate::template::context::Context;
use crate::template::learn::{Habits, Learner, Sample};
use crate::template::{Node, Rendered, Renderer, link, reply};
use crate::visit::OperationId;
use crate::visit::shaping::Variant;

/// From how many calls a template is learned.
const SAMPLES: usize = 60;

/// What an operation does that is no list.
pub(super) fn behaviour(sources: Sources<'_>, id: OperationId) -> (Behaviour, Contexts<'_>) {
    let Sources {
        visit,
        schema,
        census,
        intents,
        writes,
        simulation,
        ..
    } = sources;
    let worked = visit.steps_of(id).filter(|(_, step)| {
        (200..400).contains(&step.response.status)
            && !step.response.is_failure()
            && step.response.status != 304
    });
    let contexts = spread(worked.collect(), SAMPLES)
        .into_iter()
        .filter_map(|(step, _)| Some((step, sources.context(step)?)));
    if let Some(write) = writes.operations.get(&id) {
        let with_rows = contexts.map(|(step, context)| {
            (
                step,
                Context {
                    is_new: simulation.creations.contains(&step),
                    ..context.with_rows(
                        write.kind,
                        simulation.written.get(&step).cloned().unwrap_or_default(),
                    )
                },
            )
        });
        let mut contexts = Vec::from_iter(with_rows);
        if contexts.iter().any(|(_, context)| !context.rows.is_empty()) {
            contexts.retain(|(_, context)| !context.rows.is_empty());
        }
        return (Behaviour::Write, contexts);
    }
    let contexts = Vec::from_iter(contexts);
    // What is under one entity, as `/rooms/7/members` is, does not list all of a kind.
    let is_under_one = visit.operations[id]
        .route()
        .is_some_and(|route| route.slots().next().is_some() && route.tree_slot().is_none());
    if intents.reads.contains_key(&id)
        && !is_under_one
        && schema
            .subjects
            .get(&id)
            .is_none_or(|subject| schema.kinds[subject.kind].is_document())
        && !contexts.is_empty()
    {
        let samples = samples(sources, &contexts);
        let listed = (!samples.is_empty())
            .then(|| template(sources, id, None, &[], Habits::default(), &samples).listed_kind())
            .flatten();
        if let Some(kind) = listed {
            return (Behaviour::Names(kind), contexts);
        }
    }
    let contexts = contexts.into_iter();
    match (intents.reads.get(&id), schema.subjects.get(&id)) {
        (Some(selectors), Some(subject)) if !selectors.is_empty() => {
            let with_row = contexts.filter_map(|(step, context)| {
                let key = census.observations.subjects_at(step).next()?.key.clone();
                let entity = context.store.get(subject.kind, &key)?.clone();
                Some((
                    step,
                    context.with_rows(subject.kind, vec![Row { key, entity }]),
                ))
            });
            (
                Behaviour::Item {
                    kind: subject.kind,
                    selectors: selectors.clone(),
                },
                with_row.collect(),
            )
        }
        (None, _) if visit.operations[id].verb != crate::visit::verbs::Verb::Session => {
            (Behaviour::OtherWrite, contexts.collect())
        }
        _ => (Behaviour::OtherRead, contexts.collect()),
    }
}

pub(super) fn samples<'s>(sources: Sources<'_>, contexts: &Contexts<'s>) -> Vec<Sample<'s>> {
    let usable = contexts
        .iter()
        .filter(|(step, _)| sources.response(*step).body != Content::Unusable);
    usable
        .map(|(step, context)| {
            Sample::new(context.clone(), reply::to_value(sources.response(*step)))
        })
        .collect()
}

pub(super) fn template(
    sources: Sources<'_>,
    id: OperationId,
    kind: Option<KindId>,
    subject_paths: &[Path],
    habits: Habits,
    samples: &[Sample<'_>],
) -> Node {
    let side_entities = sources
        .schema
        .side_entities
        .get(&id)
        .map_or(&[][..], Vec::as_slice);
    let learner = Learner {
        schema: sources.schema,
        operation: &sources.visit.operations[id],
        kind,
        subject_paths,
        side_entities,
        habits,
        omits_first_page: sources.omits_first_page,
    };
    learner.learn(&Path::default(), samples)
}

pub(super) fn learn(sources: Sources<'_>, plans: &mut Plans, contexts: &[Contexts<'_>]) {
    // The list that was paged through most shows how the others would be.
    let pages = |id: &OperationId| {
        contexts[*id]
            .iter()
            .filter(|(_, context)| {
                context
                    .page
                    .as_ref()
                    .is_some_and(|page| page.count < page.total())
            })
            .count()
    };
    let mut donors = Vec::from_iter((0..contexts.len()).filter(|id| {
        pages(id) > 0
            && matches!(&plans.all[*id].behaviour, Behaviour::List(list) if !list.is_tally)
    }));
    donors.sort_by_key(|id| core::cmp::Reverse(pages(id)));
    donors.truncate(8);

    for (id, own) in contexts.iter().enumerate() {
        let mut all = samples(sources, own);
        if all.is_empty() {
            continue;
        }
        let kind = kind_of(sources, &plans.all[id].behaviour, id);
        let paths = subject_paths(sources, id, &plans.all[id].behaviour, own);
        let mut habits = Habits::default();
        if let Behaviour::List(list) = &plans.all[id].behaviour {
            habits.states_total = list.states_total;
            habits.has_keyed_cursors = list
                .learned
                .dialect
                .roles
                .values()
                .any(|role| matches!(role, Role::After | Role::From));
            let lent = donors
                .iter()
                .take_while(|&&donor| donor != id)
                .find_map(|&donor| {
                    Some((donor, lend(sources, donor, &contexts[donor], paths, &all)?))
                });
            if let Some((donor, foreign)) = lent.filter(|_| list.has_seen != (true, true)) {
                all.extend(foreign);
                if let [Behaviour::List(list), Behaviour::List(donor)] = plans
                    .all
                    .get_disjoint_mut([id, donor])
                    .map(|plans| plans.map(|plan| &mut plan.behaviour))
                    .expect("they are two")
                {
                    list.has_seen = (
                        list.has_seen.0 || donor.has_seen.0,
                        list.has_seen.1 || donor.has_seen.1,
                    );
                }
            }
        }
        let template = template(sources, id, kind, paths, habits, &all);
        plans.all[id].blamed = check(sources, plans, id, &template, &all);
        plans.all[id].success = Some(template);
    }
}

fn kind_of(sources: Sources<'_>, behaviour: &Behaviour, id: OperationId) -> Option<KindId> {
    match behaviour {
        Behaviour::List(list) => Some(list.kind),
        Behaviour::Item { kind, .. } => Some(*kind),
        Behaviour::Write => Some(sources.writes.operations[&id].kind),
        Behaviour::Names(_) | Behaviour::OtherRead | Behaviour::OtherWrite => None,
    }
}

/// Where an operation's answers show the entities of its scenes. A delete's may only look like them, as a tombstone does.
fn subject_paths<'s>(
    sources: Sources<'s>,
    id: OperationId,
    behaviour: &Behaviour,
    contexts: &Contexts<'_>,
) -> &'s [Path] {
    let Some(subject) = sources
        .schema
        .subjects
        .get(&id)
        .filter(|subject| Some(subject.kind) == kind_of(sources, behaviour, id))
    else {
        return &[];
    };
    let deletes = sources
        .writes
        .operations
        .get(&id)
        .is_some_and(|write| write.deletes);
    let shows_rows = contexts.iter().all(|(step, context)| {
        let mut pairs = sources
            .census
            .observations
            .subjects_at(*step)
            .zip(context.rows.iter());
        let is_same = |shown: &Json, stored: &Json| {
            conflicts(shown, stored).is_empty()
                && shown.members().all(|(name, _)| stored.get(name).is_some())
        };
        pairs.all(|(observation, row)| {
            observation.key == row.key
                && (!deletes || is_same(&observation.fields, &row.entity.fields))
        })
    });
    let is_tally = matches!(behaviour, Behaviour::List(list) if list.is_tally);
    if shows_rows && !is_tally {
        &subject.paths
    } else {
        &[]
    }
}

/// The samples of another list, with its entities where this one has them. `None` if its answers have another form.
fn lend<'s>(
    sources: Sources<'_>,
    donor: OperationId,
    contexts: &Contexts<'s>,
    paths: &[Path],
    own: &[Sample<'_>],
) -> Option<Vec<Sample<'s>>> {
    let list_of = |path: &Path| {
        Path::new([reply::BODY]).join(&Vec::from_iter(
            path.0.iter().take_while(|step| &***step != EACH).cloned(),
        ))
    };
    let (from, to) = (
        list_of(sources.schema.subjects[&donor].paths.first()?),
        list_of(paths.first()?),
    );
    let mut foreign = samples(sources, contexts);
    for sample in &mut foreign {
        sample.is_foreign = true;
        sample.value = sample.value.as_ref().map(|value| {
            if from == to {
                value.clone()
            } else {
                to.put(&from.put(value, None), from.get(value).cloned())
            }
        });
    }
    let places = |samples: &[Sample<'_>]| -> Set<Path> {
        samples
            .iter()
            .filter_map(|sample| sample.value.as_ref())
            .flat_map(|value| {
                Vec::from_iter(
                    crate::values::leaves(value)
                        .into_iter()
                        .map(|(path, _)| path),
                )
            })
            .collect()
    };
    let lent = places(&foreign);
    (from.0.len() == to.0.len()
        && places(own)
            .iter()
            .all(|place| lent.iter().any(|other| other.overlaps(place))))
    .then_some(foreign)
}

/// The places at which a template gives something else than was recorded, without saying that it is a guess.
fn check(
    sources: Sources<'_>,
    plans: &Plans,
    id: OperationId,
    template: &Node,
    samples: &[Sample<'_>],
) -> Set<(Variant, Path)> {
    let operation = &sources.visit.operations[id];
    let mut blamed = Set::default();
    for sample in samples.iter().filter(|sample| !sample.is_foreign) {
        let mut renderer = Renderer {
            schema: sources.schema,
            operation,
            subject: sources.schema.subjects.get(&id),
            cursors: &plans.cursors,
            random: Rng::with_seed(0),
            rendered: Rendered::default(),
        };
        let made = renderer.render(template, &sample.context);
        let mut places = Vec::new();
        compare(
            sample.value.as_ref(),
            Some(&made),
            &Path::default(),
            &mut places,
        );
        let Rendered {
            doubts, made_up, ..
        } = &renderer.rendered;
        places.retain(|place| {
            !doubts
                .iter()
                .chain(made_up)
                .any(|excused| place.starts_with(excused))
        });
        let variant = if sample.context.call.selection.is_some() {
            Variant::default()
        } else {
            Variant::of(operation, sample.context.call)
        };
        let in_any_item = |place: Path| {
            Path(
                place
                    .0
                    .into_iter()
                    .map(|step| {
                        if step.parse::<u16>().is_ok() {
                            EACH.into()
                        } else {
                            step
                        }
                    })
                    .collect(),
            )
        };
        blamed.extend(
            places
                .into_iter()
                .map(|place| (variant.clone(), in_any_item(place))),
        );
    }
    blamed
}

fn compare(recorded: Option<&Json>, made: Option<&Json>, at: &Path, places: &mut Vec<Path>) {
    match (recorded, made) {
        _ if recorded == made => {}
        (Some(Json::Text(recorded)), Some(Json::Text(made)))
            if link::canonical(recorded) == link::canonical(made) => {}
        (Some(Json::Object(recorded)), Some(Json::Object(made))) => {
            for name in Set::from_iter(recorded.keys().chain(made.keys())) {
                compare(
                    recorded.get(name),
                    made.get(name),
                    &at.then(name.clone()),
                    places,
                );
            }
        }
        (Some(Json::List(recorded)), Some(Json::List(made))) if recorded.len() == made.len() => {
            for (index, (recorded, made)) in recorded.iter().zip(made.iter()).enumerate() {
                compare(
                    Some(recorded),
                    Some(made),
                    &at.then(index.to_string()),
                    places,
                );
            }
        }
        // A `Link` header without links is none.
        (None, Some(made)) if at.first() == reply::HEADERS && made.is_blank() => {}
        _ => places.push(at.clone()),
    }
}
