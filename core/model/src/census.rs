//! Every entity that the visit ever showed, with the earliest value of each of its fields.

use jiff::{SignedDuration, Timestamp};

use crate::names::{CREATED, Words};
use crate::prelude::*;
use crate::query::order::SORTING;
use crate::schema::{Kind, Observation, Observations, Schema};
use crate::store::{Entity, KindId, Store};
use crate::values::clock::{Clock, Format};
use crate::values::leaves;
use crate::values::numbering::Numbering;
use crate::visit::verbs::Verb;
use crate::visit::{StepId, Visit, argument_leaves};

pub struct Census<'c> {
    pub store: Store,
    pub observations: &'c Observations,
    /// For each kind: the indexes of the sightings of each key.
    seen: Vec<Map<&'c Name, Vec<usize>>>,
    /// The kinds whose entities are in the order in which they were made, by their identities or their clocks.
    pub dated: Set<KindId>,
    /// How far the application's clock may be from the recorder's.
    pub skew: SignedDuration,
}

impl<'c> Census<'c> {
    pub fn take(visit: &Visit, schema: &Schema, observations: &'c Observations) -> Self {
        let mut seen: Vec<Map<&Name, Vec<usize>>> = vec![Map::default(); schema.kinds.len()];
        for (index, observation) in observations.0.iter().enumerate() {
            seen[observation.kind]
                .entry(&observation.key)
                .or_default()
                .push(index);
        }
        let mut store = schema.empty_store();
        let mut dated = Set::default();
        for (kind, own) in seen.iter().enumerate() {
            let mut entities = Vec::new();
            for (&key, indexes) in own {
                let all = indexes.iter().map(|&index| &observations.0[index]);
                let alive = all.filter(|observation| {
                    observation.place.is_none()
                        || visit.operation_of(observation.step).verb != Verb::Delete
                });
                entities.extend(merged(schema, alive.rev()).map(|fields| (key, fields)));
            }
            if arrange_by_age(&mut entities, &schema.kinds[kind]) {
                dated.insert(kind);
            } else {
                arrange_as_listed(
                    &mut entities,
                    &unsorted_lists(visit, schema, observations, kind),
                );
            }
            entities
                .into_iter()
                .for_each(|(key, fields)| store.put(kind, key, Entity::new(fields)));
        }
        Self {
            store,
            observations,
            seen,
            dated,
            skew: skew(visit, observations),
        }
    }

    /// The sightings of an entity, in order.
    pub fn of(
        &self,
        kind: KindId,
        key: &Name,
    ) -> impl DoubleEndedIterator<Item = &'c Observation> + Clone + use<'_, 'c> {
        self.seen[kind]
            .get(key)
            .into_iter()
            .flatten()
            .map(|&index| &self.observations.0[index])
    }

    /// The labels in which no two entities of one kind and scope agree.
    pub fn unique_labels(&self, schema: &Schema) -> Set<(KindId, Path)> {
        let mut unique = Set::default();
        for (kind, definition) in schema.kinds.iter().enumerate() {
            for label in crate::selector::addresses(definition)
                .into_iter()
                .filter(|field| crate::names::LABEL.spell(field.last()))
            {
                let place = |entity: &Entity| {
                    Path::new([crate::store::UNSHOWN, "in"])
                        .get(&entity.fields)
                        .map(Json::serialize)
                };
                let values = Vec::from_iter(
                    self.store
                        .entities(kind)
                        .values()
                        .take(500)
                        .filter_map(|entity| Some((entity.get(&label)?.to_key()?, place(entity)))),
                );
                unique.extend(
                    (Set::from_iter(&values).len() == values.len()).then_some((kind, label)),
                );
            }
        }
        unique
    }

    pub fn first_step(&self, kind: KindId, key: &Name) -> Option<StepId> {
        self.of(kind, key)
            .next()
            .map(|observation| observation.step)
    }
}

/// What some sightings of one entity show together. A later one overrules an earlier.
pub fn merged<'s>(
    schema: &Schema,
    mut observations: impl Iterator<Item = &'s Observation>,
) -> Option<Json> {
    let first = observations.next()?.fields.clone();
    Some(observations.fold(first, |known, observation| {
        schema.views[observation.view]
            .shape
            .overlay(&known, &observation.fields)
    }))
}

/// When an entity says that it was made.
pub fn creation_time(fields: &Json) -> Option<Timestamp> {
    let is_creation =
        |path: &Path| CREATED.are_in(path.last()) && !Words(&["by"]).are_in(path.last());
    let clocks = leaves(fields)
        .into_iter()
        .filter(|(path, _)| path.0.len() <= 2 && is_creation(path));
    clocks
        .filter_map(|(_, value)| Clock::of(value))
        .find(|clock| clock.format != Format::Date)
        .map(|clock| clock.time)
}

/// A write that answers with the very time of its call shows that the two clocks agree. Otherwise they may be minutes apart.
fn skew(visit: &Visit, observations: &Observations) -> SignedDuration {
    let mut written = observations.0.iter().filter(|observation| {
        observation.place.is_some() && visit.operation_of(observation.step).verb != Verb::Read
    });
    let is_stamped = |observation: &Observation| {
        let mut clocks = leaves(&observation.fields)
            .into_iter()
            .filter_map(|(_, value)| Clock::of(value));
        clocks.any(|clock| {
            clock
                .time
                .duration_since(visit.steps[observation.step].time)
                .as_secs()
                == 0
        })
    };
    if written.any(is_stamped) {
        SignedDuration::from_secs(1)
    } else {
        SignedDuration::from_mins(10)
    }
}

/// Puts entities in the order in which they were made, if their identities or their clocks show that.
fn arrange_by_age(entities: &mut [(&Name, Json)], kind: &Kind) -> bool {
    let identities = Vec::from_iter(
        entities
            .iter()
            .filter_map(|(_, fields)| kind.identity.as_ref()?.get(fields)),
    );
    if let Some(numbering) = Numbering::of(&identities) {
        entities.sort_by_cached_key(|(_, fields)| {
            kind.identity
                .as_ref()
                .and_then(|identity| numbering.read(identity.get(fields)?))
        });
        return true;
    }
    let times: Option<Set<Timestamp>> = entities
        .iter()
        .map(|(_, fields)| creation_time(fields))
        .collect();
    // Many that were made within one second say nothing of their order.
    let are_dated = times.is_some_and(|times| times.len() * 4 >= entities.len() * 3);
    if are_dated {
        entities.sort_by_cached_key(|(_, fields)| creation_time(fields));
    }
    are_dated
}

/// Puts entities in an order that agrees with some lists, and with the clocks of those that have one.
fn arrange_as_listed(entities: &mut Vec<(&Name, Json)>, lists: &[Vec<&Name>]) {
    let listed: Set<&Name> = lists.iter().flatten().copied().collect();
    entities.sort_by_key(|(key, _)| listed.get_index_of(key).unwrap_or(usize::MAX));
    let places: Map<&Name, usize> = entities
        .iter()
        .enumerate()
        .map(|(place, (key, _))| (*key, place))
        .collect();
    let in_lists = lists
        .iter()
        .flat_map(|list| list.windows(2))
        .filter_map(|pair| Some((*places.get(pair[0])?, *places.get(pair[1])?)));
    let mut pairs = Vec::from_iter(in_lists);

    let times = Vec::from_iter(entities.iter().map(|(_, fields)| creation_time(fields)));
    let directions = lists.iter().flat_map(|list| {
        let known = Vec::from_iter(list.iter().filter_map(|key| times[*places.get(key)?]));
        Vec::from_iter(
            known
                .windows(2)
                .filter(|pair| pair[0] != pair[1])
                .map(|pair| pair[0] < pair[1]),
        )
    });
    if let Some(is_oldest_first) = sole(directions) {
        let mut by_time =
            Vec::from_iter((0..entities.len()).filter(|&place| times[place].is_some()));
        by_time.sort_by_key(|&place| times[place]);
        let steps = by_time
            .windows(2)
            .filter(|pair| times[pair[0]] != times[pair[1]]);
        pairs.extend(steps.map(|pair| {
            if is_oldest_first {
                (pair[0], pair[1])
            } else {
                (pair[1], pair[0])
            }
        }));
    }
    let order = in_agreement(entities.len(), &pairs);
    *entities = order
        .into_iter()
        .map(|place| entities[place].clone())
        .collect();
}

/// The numbers below `count`, with the first of each pair before the second as far as that can be.
fn in_agreement(count: usize, pairs: &[(usize, usize)]) -> Vec<usize> {
    let mut earlier = vec![Vec::new(); count];
    pairs
        .iter()
        .for_each(|&(first, second)| earlier[second].push(first));
    let mut is_met = vec![false; count];
    let mut order = Vec::new();
    for start in 0..count {
        // Each comes after all that must come before it. The stack has each with the next of those to look at.
        let mut stack =
            Vec::from_iter((!core::mem::replace(&mut is_met[start], true)).then_some((start, 0)));
        while let Some((item, next)) = stack.pop() {
            let Some(&before) = earlier[item].get(next) else {
                order.push(item);
                continue;
            };
            stack.push((item, next + 1));
            stack.extend((!core::mem::replace(&mut is_met[before], true)).then_some((before, 0)));
        }
    }
    order
}

/// The keys of a kind in each list for which no order was asked. Those with the fewest filters are first.
fn unsorted_lists<'s>(
    visit: &Visit,
    schema: &Schema,
    observations: &'s Observations,
    kind: KindId,
) -> Vec<Vec<&'s Name>> {
    let lists = schema.subjects.iter().filter(|(id, subject)| {
        subject.kind == kind && subject.is_list && visit.operations[**id].verb == Verb::Read
    });
    let names = |step: StepId| {
        Vec::from_iter(
            argument_leaves(&visit.steps[step].call.arguments)
                .into_iter()
                .map(|(path, _)| path),
        )
    };
    let is_sorted = |step: &StepId| {
        names(*step).iter().any(|path| {
            SORTING.are_in(&path.dotted())
                || Words(&["descending", "reverse", "last", "forward", "dir"]).are_in(path.last())
        })
    };
    let mut steps = Vec::from_iter(
        lists
            .flat_map(|(&operation, _)| visit.operations[operation].steps.iter().copied())
            .filter(|step| !is_sorted(step)),
    );
    steps.sort_by_cached_key(|&step| {
        (
            names(step)
                .iter()
                .filter(|path| !crate::query::is_paging(path.last()))
                .count(),
            step,
        )
    });
    steps
        .into_iter()
        .map(|step| {
            observations
                .subjects_at(step)
                .map(|observation| &observation.key)
                .collect()
        })
        .collect()
}
