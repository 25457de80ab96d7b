//! Takes the observations, and gives every entity that the visit ever showed, with the earliest value of each of its fields.
//!
//! The entities of a kind are put in the order in which the application is likeliest to keep them.

use jiff::{SignedDuration, Timestamp};

use crate::names::{CREATED, LABEL, Words};
use crate::prelude::*;
use crate::query::is_paging;
use crate::query::order::SORTING;
use crate::schema::{Kind, Observation, Observations, Schema};
use crate::selector::addresses;
use crate::store::{Entity, KindId, Store, UNSHOWN};
use crate::values::clock::{Clock, Format};
use crate::values::leaves;
use crate::values::numbering::Numbering;
use crate::visit::verbs::Verb;
use crate::visit::{StepId, Visit, argument_leaves};

/// How many entities of a kind are searched for a repeated label.
const SAMPLES: usize = 500;
/// With how many others the order of a list is compared.
const COMPARED_LISTS: usize = 12;
/// So many numbers are not in ascending order by chance.
const CONVINCING_RUN: usize = 5;
/// A time of creation is at the top of an entity, or in a section such as `metadata`.
const DEEPEST_CLOCK: usize = 2;
/// `created_by` says who, and not when.
const AGENT: Words = Words(&["by"]);
/// Arguments that turn a list around without naming a field.
const DIRECTION: Words = Words(&["descending", "reverse", "last", "forward", "dir"]);
/// The skew of clocks that were seen to agree.
const SMALL_SKEW: SignedDuration = SignedDuration::from_secs(1);
/// The skew that is allowed for where nothing shows it.
const UNKNOWN_SKEW: SignedDuration = SignedDuration::from_mins(10);

pub struct Census<'c> {
    pub store: Store,
    pub observations: &'c Observations,
    /// For each kind: the indexes of the observations of each key.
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
        // What a delete answers with is no longer the entity.
        let is_alive = |observation: &&Observation| {
            observation.place.is_none() || visit.operation_of(observation.step).verb != Verb::Delete
        };
        for (kind, by_key) in seen.iter().enumerate() {
            let mut entities = Vec::new();
            for (&key, indexes) in by_key {
                let latest_first = indexes.iter().rev().map(|&index| &observations.0[index]);
                if let Some(fields) = merged(schema, latest_first.filter(is_alive)) {
                    entities.push((key, fields));
                }
            }
            if arrange_by_age(&mut entities, &schema.kinds[kind]) {
                dated.insert(kind);
            } else {
                let lists = agreeing_lists(unsorted_lists(visit, schema, observations, kind));
                arrange_as_listed(&mut entities, &lists);
                arrange_numbered(&mut entities, &lists);
            }
            for (key, fields) in entities {
                store.put(kind, key, Entity::new(fields));
            }
        }
        Self {
            store,
            observations,
            seen,
            dated,
            skew: skew(visit, observations),
        }
    }

    /// The observations of an entity, in order.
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
            for field in addresses(definition) {
                if LABEL.spell(field.last()) && self.is_unique(kind, &field) {
                    unique.insert((kind, field));
                }
            }
        }
        unique
    }

    fn is_unique(&self, kind: KindId, field: &Path) -> bool {
        let scopes = Path::new([UNSHOWN, "in"]);
        let mut seen = Set::default();
        for entity in self.store.entities(kind).values().take(SAMPLES) {
            let Some(value) = entity.get(field).and_then(Json::to_key) else {
                continue;
            };
            let scope = scopes.get(&entity.fields).map(Json::serialize);
            if !seen.insert((value, scope)) {
                return false;
            }
        }
        true
    }

    pub fn first_step(&self, kind: KindId, key: &Name) -> Option<StepId> {
        self.of(kind, key)
            .next()
            .map(|observation| observation.step)
    }
}

/// What some observations of one entity show together. A later one overrules an earlier.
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
    let is_creation = |path: &Path| CREATED.are_in(path.last()) && !AGENT.are_in(path.last());
    leaves(fields)
        .into_iter()
        .filter(|(path, _)| path.0.len() <= DEEPEST_CLOCK && is_creation(path))
        .filter_map(|(_, value)| Clock::of(value))
        .find(|clock| clock.format != Format::Date)
        .map(|clock| clock.time)
}

/// A write that answers with the very time of its call shows that the two clocks agree. Otherwise they may be minutes apart.
fn skew(visit: &Visit, observations: &Observations) -> SignedDuration {
    for observation in &observations.0 {
        if observation.place.is_none() || visit.operation_of(observation.step).verb == Verb::Read {
            continue;
        }
        let called = visit.steps[observation.step].time;
        let values = leaves(&observation.fields);
        let mut clocks = values.iter().filter_map(|(_, value)| Clock::of(value));
        if clocks.any(|clock| clock.time.duration_since(called).as_secs() == 0) {
            return SMALL_SKEW;
        }
    }
    UNKNOWN_SKEW
}

/// Puts entities in the order in which they were made, if their identities or their clocks show that. Says whether they do.
fn arrange_by_age(entities: &mut [(&Name, Json)], kind: &Kind) -> bool {
    let identity = kind.identity.as_ref();
    let identities: Vec<&Json> = entities
        .iter()
        .filter_map(|(_, fields)| identity?.get(fields))
        .collect();
    if let Some(numbering) = Numbering::of(&identities) {
        entities.sort_by_cached_key(|(_, fields)| numbering.read(identity?.get(fields)?));
        return true;
    }
    let times: Option<Set<Timestamp>> = entities
        .iter()
        .map(|(_, fields)| creation_time(fields))
        .collect();
    // Many that were made within one second say nothing of their order, so three in four times must differ.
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
    let mut pairs: Vec<(usize, usize)> = lists
        .iter()
        .flat_map(|list| list.windows(2))
        .filter_map(|pair| Some((*places.get(pair[0])?, *places.get(pair[1])?)))
        .collect();

    // If all lists run the same way in time, the clocks also order entities that no list has together.
    let times: Vec<_> = entities
        .iter()
        .map(|(_, fields)| creation_time(fields))
        .collect();
    let mut are_rising = Vec::new();
    for list in lists {
        let known: Vec<Timestamp> = list
            .iter()
            .filter_map(|key| times[*places.get(key)?])
            .collect();
        for pair in known.windows(2).filter(|pair| pair[0] != pair[1]) {
            are_rising.push(pair[0] < pair[1]);
        }
    }
    if let Some(is_oldest_first) = sole(are_rising) {
        pairs.extend(pairs_by_time(&times, is_oldest_first));
    }
    let order = topological_order(entities.len(), &pairs);
    *entities = order
        .into_iter()
        .map(|place| entities[place].clone())
        .collect();
}

/// Sorts the entities whose keys are numbers among themselves, if the first list has them so. Others may have names.
fn arrange_numbered(entities: &mut [(&Name, Json)], lists: &[Vec<&Name>]) {
    let number = |key: &Name| key.parse::<i64>().ok();
    let listed: Vec<i64> = lists
        .first()
        .into_iter()
        .flatten()
        .filter_map(|key| number(key))
        .collect();
    if listed.len() < CONVINCING_RUN || !listed.is_sorted() {
        return;
    }
    // The sort is stable, and so leaves the named ones in their order.
    entities.sort_by_cached_key(|(key, _)| number(key).unwrap_or(i64::MAX));
}

/// The indexes of each two times that are next to each other and differ, with the one to be listed earlier first.
fn pairs_by_time(times: &[Option<Timestamp>], is_oldest_first: bool) -> Vec<(usize, usize)> {
    let mut by_time: Vec<usize> = (0..times.len())
        .filter(|&place| times[place].is_some())
        .collect();
    by_time.sort_by_key(|&place| times[place]);
    let mut pairs = Vec::new();
    for pair in by_time.windows(2) {
        let older = pair[0];
        let newer = pair[1];
        if times[older] != times[newer] {
            pairs.push(if is_oldest_first {
                (older, newer)
            } else {
                (newer, older)
            });
        }
    }
    pairs
}

/// The numbers below `count`, with the first of each pair before the second as far as that can be.
fn topological_order(count: usize, pairs: &[(usize, usize)]) -> Vec<usize> {
    let mut predecessors = vec![Vec::new(); count];
    for &(first, second) in pairs {
        predecessors[second].push(first);
    }
    let mut is_visited = vec![false; count];
    let mut order = Vec::new();
    for start in 0..count {
        if is_visited[start] {
            continue;
        }
        is_visited[start] = true;
        // Depth first. The stack has each item with the index of its next predecessor to visit.
        let mut stack = vec![(start, 0)];
        while let Some((item, next)) = stack.pop() {
            let Some(&before) = predecessors[item].get(next) else {
                order.push(item);
                continue;
            };
            stack.push((item, next + 1));
            if !is_visited[before] {
                is_visited[before] = true;
                stack.push((before, 0));
            }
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
    let mut calls = Vec::new();
    for (&id, subject) in &schema.subjects {
        let operation = &visit.operations[id];
        if subject.kind != kind || !subject.is_list || operation.verb != Verb::Read {
            continue;
        }
        for &step in &operation.steps {
            let arguments = argument_leaves(&visit.steps[step].call.arguments);
            if arguments.iter().any(|(path, _)| asks_for_order(path)) {
                continue;
            }
            let filters = arguments.iter().filter(|(path, _)| !is_paging(path.last()));
            calls.push((filters.count(), step));
        }
    }
    calls.sort_unstable();
    let keys_at = |step| {
        observations
            .subjects_at(step)
            .map(|seen| &seen.key)
            .collect()
    };
    calls.into_iter().map(|(_, step)| keys_at(step)).collect()
}

/// The lists that have no two entities the other way round than an earlier one. A search has its own order.
fn agreeing_lists(lists: Vec<Vec<&Name>>) -> Vec<Vec<&Name>> {
    let mut kept: Vec<Set<&Name>> = Vec::new();
    for list in lists {
        let agrees = |earlier: &Set<&Name>| {
            list.iter()
                .filter_map(|key| earlier.get_index_of(key))
                .is_sorted()
        };
        if kept.iter().take(COMPARED_LISTS).all(agrees) {
            kept.push(list.into_iter().collect());
        }
    }
    kept.into_iter().map(Vec::from_iter).collect()
}

fn asks_for_order(argument: &Path) -> bool {
    SORTING.are_in(&argument.dotted()) || DIRECTION.are_in(argument.last())
}
