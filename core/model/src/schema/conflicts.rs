//! Finds the fields on which two observations of one entity disagree with no write to explain it, and notes them in the schema.
//!
//! If the observations are through one view, the field is *volatile*. If not, the value depends on the view, as where a list
//! shows the start of a text and the item shows all of it. One value is then stored apart, and its view puts it back.

use core::cmp::Reverse;

use super::shape::conflicts;
use super::view::ViewId;
use super::{Observation, Schema};
use crate::prelude::*;
use crate::store::{KindId, UNSHOWN, scope_path, slot_of};
use crate::values::relative_time::is_relative_time;
use crate::values::{is_same_key, leaves};
use crate::visit::Visit;
use crate::visit::verbs::Verb;

/// With how many other views of an entity an observation is compared.
const COMPARED_VIEWS: usize = 16;
/// How many observations are searched for relative times.
const SEARCHED_OBSERVATIONS: usize = 500;

/// Pairs of views, the lesser first.
type ViewPairs = Set<(ViewId, ViewId)>;

pub fn resolve(visit: &Visit, schema: &mut Schema, observations: &mut [Observation]) {
    gather_memberships(observations);
    let mut uses = vec![0usize; schema.views.len()];
    for observation in observations.iter() {
        uses[observation.view] += 1;
    }

    mark_relative_times(schema, observations);
    for ((kind, path), mut pairs) in disagreements(visit, observations) {
        if pairs.iter().any(|(left, right)| left == right) {
            let volatile = &mut schema.kinds[kind].volatile;
            if !volatile.contains(&path) {
                volatile.push(path);
            }
            continue;
        }
        add_null_views(&mut pairs, kind, &path, observations);
        // The first class keeps the field in its place, so the most used outermost view goes first.
        let mut views: Set<ViewId> = pairs
            .iter()
            .flat_map(|&(left, right)| [left, right])
            .collect();
        let precedence = |view: ViewId| (schema.views[view].is_nested, Reverse(uses[view]));
        views.sort_by(|&left, &right| precedence(left).cmp(&precedence(right)));
        let mut classes = agreeing_classes(&views, &pairs);
        let strangers = join_by_agreement(&mut classes, kind, &path, observations);
        // What an argument such as `format=base64` showed may be true of no other view.
        let is_shaped = |view: &ViewId| {
            let mut views = schema.subjects.values().flat_map(|subject| &subject.views);
            views.any(|(_, variant, other)| {
                other == view
                    && variant
                        .arguments
                        .iter()
                        .any(|(argument, _)| !argument.is_root())
            })
        };
        classes.extend(
            strangers
                .into_iter()
                .filter(is_shaped)
                .map(|view| vec![view]),
        );
        for (number, class) in classes.iter().enumerate().skip(1) {
            let stored = Path::new([UNSHOWN, &format!("view{number}")]).join(&path.0);
            for &view in class {
                schema.views[view]
                    .displaced
                    .push((path.clone(), stored.clone()));
            }
        }
    }

    for observation in observations {
        for (shown, stored) in &schema.views[observation.view].displaced {
            let value = shown.get(&observation.fields).cloned();
            let without = shown.put(&observation.fields, None);
            observation.fields = stored.put(&without, value);
        }
    }
}

fn view_pair(left: ViewId, right: ViewId) -> (ViewId, ViewId) {
    (left.min(right), left.max(right))
}

/// Puts each view in the first class in which it disagrees with none.
fn agreeing_classes(views: &Set<ViewId>, disagreeing: &ViewPairs) -> Vec<Vec<ViewId>> {
    let mut classes: Vec<Vec<ViewId>> = Vec::new();
    for &view in views {
        let disagrees = |&other: &ViewId| disagreeing.contains(&view_pair(view, other));
        match classes
            .iter_mut()
            .find(|class| !class.iter().any(disagrees))
        {
            Some(class) => class.push(view),
            None => classes.push(vec![view]),
        }
    }
    classes
}

/// Lets all views that only ever have null for a field disagree with those that one of them does.
///
/// If a list leaves a file's content out in that way, so does the answer to a write.
fn add_null_views(pairs: &mut ViewPairs, kind: KindId, path: &Path, observations: &[Observation]) {
    let mut is_null: Map<ViewId, bool> = Map::default();
    for observation in observations.iter().filter(|seen| seen.kind == kind) {
        if let Some(value) = path.get(&observation.fields) {
            *is_null.entry(observation.view).or_insert(true) &= value.is_null();
        }
    }
    is_null.retain(|_, is_null| *is_null);
    let both_ways = pairs
        .iter()
        .flat_map(|&(left, right)| [(left, right), (right, left)]);
    let filled: Set<ViewId> = both_ways
        .filter(|(_, other)| is_null.contains_key(other))
        .map(|(view, _)| view)
        .collect();
    for &view in &filled {
        pairs.extend(
            is_null
                .keys()
                .filter(|&&null| null != view)
                .map(|&null| view_pair(view, null)),
        );
    }
}

/// A text such as `5 minutes ago` changes by itself, though a short visit may not show that.
fn mark_relative_times(schema: &mut Schema, observations: &[Observation]) {
    for observation in spread(observations.iter().collect(), SEARCHED_OBSERVATIONS) {
        for (path, value) in leaves(&observation.fields) {
            let volatile = &mut schema.kinds[observation.kind].volatile;
            if value.as_str().is_some_and(is_relative_time) && !volatile.contains(&path) {
                volatile.push(path);
            }
        }
    }
}

/// Adds each view that disagreed with none to the class whose values it shows. Gives those that agree with no class.
fn join_by_agreement(
    classes: &mut [Vec<ViewId>],
    kind: KindId,
    path: &Path,
    observations: &[Observation],
) -> Set<ViewId> {
    let mut values: Map<(usize, &Name), &Json> = Map::default();
    let mut unclassed = Vec::new();
    for observation in observations.iter().filter(|seen| seen.kind == kind) {
        let Some(value) = path.get(&observation.fields) else {
            continue;
        };
        if let Some(class) = classes
            .iter()
            .position(|class| class.contains(&observation.view))
        {
            values.insert((class, &observation.key), value);
        } else {
            unclassed.push((observation, value));
        }
    }
    let mut strangers: Set<ViewId> = unclassed.iter().map(|(seen, _)| seen.view).collect();
    let mut joining: Map<ViewId, usize> = Map::default();
    for (observation, value) in unclassed {
        let agreeing = (0..classes.len())
            .find(|&class| values.get(&(class, &observation.key)) == Some(&value));
        if agreeing.is_some() {
            strangers.swap_remove(&observation.view);
        }
        // A view in no class already behaves as the first does.
        if let Some(class @ 1..) = agreeing {
            joining.insert(observation.view, class);
        }
    }
    for (view, class) in joining {
        classes[class].push(view);
    }
    strangers
}

/// For each field of each kind: the views that disagreed on it.
fn disagreements(visit: &Visit, observations: &[Observation]) -> Map<(KindId, Path), ViewPairs> {
    let writes_so_far = running_write_counts(visit);
    let mut found: Map<(KindId, Path), ViewPairs> = Map::default();
    // For each entity: its latest observation through each view, the oldest first.
    let mut latest: Map<(KindId, &Name), Vec<&Observation>> = Map::default();
    for observation in observations {
        // What a delete answers with is no longer the entity.
        let is_delete = visit.operation_of(observation.step).verb == Verb::Delete;
        if is_delete || visit.steps[observation.step].is_concurrent {
            continue;
        }
        let earlier = latest
            .entry((observation.kind, &observation.key))
            .or_default();
        let same_view = earlier
            .iter()
            .position(|other| other.view == observation.view);
        for (index, other) in earlier.iter().enumerate() {
            let has_no_write_between = writes_so_far[other.step] == writes_so_far[observation.step];
            let are_subjects = observation.place.is_some() && other.place.is_some();
            for path in conflicts(&other.fields, &observation.fields) {
                // A value that comes back after another view showed a different one was never changed.
                let is_back = same_view.is_some_and(|previous| {
                    previous < index
                        && path.get(&earlier[previous].fields) == path.get(&observation.fields)
                });
                let is_unexplained = has_no_write_between || (is_back && !are_subjects);
                if is_unexplained && slot_of(&path).is_none() {
                    let pairs = found.entry((observation.kind, path)).or_default();
                    pairs.insert(view_pair(other.view, observation.view));
                }
            }
        }
        if let Some(index) = same_view {
            earlier.remove(index);
        } else if earlier.len() == COMPARED_VIEWS {
            earlier.remove(0);
        }
        earlier.push(observation);
    }
    found
}

/// For each step: how many steps up to and with it are not reads.
fn running_write_counts(visit: &Visit) -> Vec<usize> {
    let mut counts = Vec::new();
    let mut count = 0;
    for step in 0..visit.steps.len() {
        count += usize::from(visit.operation_of(step).verb != Verb::Read);
        counts.push(count);
    }
    counts
}

/// One slot of one entity.
#[derive(PartialEq, Eq, Hash)]
struct EntitySlot {
    kind: KindId,
    key: Name,
    slot: Name,
}

/// The slots under which an observation found its entity, with their values.
fn slot_values(observation: &Observation) -> Vec<(EntitySlot, Json)> {
    let scopes = Path::new([UNSHOWN, "in"]).get(&observation.fields);
    let mut values = Vec::new();
    for (slot, value) in scopes.into_iter().flat_map(Json::members) {
        let place = EntitySlot {
            kind: observation.kind,
            key: observation.key.clone(),
            slot: slot.clone(),
        };
        values.push((place, value.clone()));
    }
    values
}

/// Where an entity is found under several values of one slot, as a user is under each of its groups, it stores them all.
fn gather_memberships(observations: &mut [Observation]) {
    let mut memberships: Map<EntitySlot, Vec<Json>> = Map::default();
    for (place, value) in observations.iter().flat_map(slot_values) {
        let values = memberships.entry(place).or_default();
        if !values.iter().any(|known| is_same_key(known, &value)) {
            values.push(value);
        }
    }
    // If one entity has several, the slot is a list for its whole kind.
    let list_slots: Set<(KindId, &Name)> = memberships
        .iter()
        .filter(|(_, values)| values.len() > 1)
        .map(|(place, _)| (place.kind, &place.slot))
        .collect();
    for observation in observations {
        for (place, value) in slot_values(observation) {
            let values = &memberships[&place];
            let stored = if list_slots.contains(&(place.kind, &place.slot)) {
                values.clone().into()
            } else {
                values[0].clone()
            };
            if stored != value {
                observation.fields = scope_path(&place.slot).put(&observation.fields, Some(stored));
            }
        }
    }
}
