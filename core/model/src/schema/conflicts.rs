//! Fields whose value two sightings of one entity disagree on, with no write to explain it.
//!
//! If the sightings are through one view, the field is *volatile*. If not, each view has a value of its own, as where a list
//! shows the start of a text and the item shows all of it. That is then stored apart, and the view puts it back.

use super::shape::conflicts;
use super::view::ViewId;
use super::{Observation, Schema};
use crate::prelude::*;
use crate::store::{KindId, UNSHOWN, slot_of};
use crate::visit::Visit;
use crate::visit::verbs::Verb;

/// With how many other views of an entity a sighting is compared.
const COMPARED_VIEWS: usize = 16;

type Disagreements = Map<(KindId, Path), Set<(ViewId, ViewId)>>;

pub fn resolve(visit: &Visit, schema: &mut Schema, observations: &mut [Observation]) {
    gather_memberships(observations);
    let mut weights = vec![0usize; schema.views.len()];
    observations
        .iter()
        .for_each(|observation| weights[observation.view] += 1);

    for ((kind, path), pairs) in disagreements(visit, observations) {
        if pairs.iter().any(|(left, right)| left == right) {
            schema.kinds[kind].volatile.push(path);
            continue;
        }
        let mut views = Vec::from_iter(Set::from_iter(
            pairs.iter().flat_map(|&(left, right)| [left, right]),
        ));
        views.sort_by_key(|&view| {
            (
                schema.views[view].is_nested,
                core::cmp::Reverse(weights[view]),
            )
        });
        let mut classes: Vec<Vec<ViewId>> = Vec::new();
        for view in views {
            let disagrees = |other: &ViewId| pairs.contains(&(view.min(*other), view.max(*other)));
            let class = classes
                .iter()
                .position(|class| !class.iter().any(disagrees))
                .unwrap_or(classes.len());
            classes.resize(classes.len().max(class + 1), Vec::new());
            classes[class].push(view);
        }
        join_by_agreement(&mut classes, kind, &path, observations);
        for (number, class) in classes.iter().enumerate().skip(1) {
            let stored = Path::new([UNSHOWN, &format!("view{number}")]).join(&path.0);
            class.iter().for_each(|&view| {
                schema.views[view]
                    .displaced
                    .push((path.clone(), stored.clone()))
            });
        }
    }
    for observation in observations {
        for (shown, stored) in &schema.views[observation.view].displaced {
            let value = shown.get(&observation.fields).cloned();
            observation.fields = stored.put(&shown.put(&observation.fields, None), value);
        }
    }
}

/// Adds each view that disagreed with none to the class whose values it shows.
fn join_by_agreement(
    classes: &mut [Vec<ViewId>],
    kind: KindId,
    path: &Path,
    observations: &[Observation],
) {
    let shown = || {
        observations
            .iter()
            .filter(|observation| observation.kind == kind)
            .filter_map(|observation| Some((observation, path.get(&observation.fields)?)))
    };
    let class_of = |view: ViewId| classes.iter().position(|class| class.contains(&view));
    let values: Map<(usize, &Name), &Json> = shown()
        .filter_map(|(observation, value)| {
            Some(((class_of(observation.view)?, &observation.key), value))
        })
        .collect();
    let mut joining: Map<ViewId, usize> = Map::default();
    for (observation, value) in
        shown().filter(|(observation, _)| class_of(observation.view).is_none())
    {
        joining.extend(
            (0..classes.len())
                .find(|&class| values.get(&(class, &observation.key)) == Some(&value))
                .filter(|&class| class > 0)
                .map(|class| (observation.view, class)),
        );
    }
    joining
        .into_iter()
        .for_each(|(view, class)| classes[class].push(view));
}

fn disagreements(visit: &Visit, observations: &[Observation]) -> Disagreements {
    let mut write_count = 0;
    let periods = Vec::from_iter((0..visit.steps.len()).map(|step| {
        write_count += usize::from(visit.operation_of(step).verb != Verb::Read);
        write_count
    }));
    let mut found = Disagreements::default();
    let mut latest: Map<(KindId, &Name), Vec<&Observation>> = Map::default();
    // What a delete answers with is no longer the entity.
    let is_telling = |observation: &&Observation| {
        !visit.steps[observation.step].is_concurrent
            && visit.operation_of(observation.step).verb != Verb::Delete
    };
    for observation in observations.iter().filter(is_telling) {
        let earlier = latest
            .entry((observation.kind, &observation.key))
            .or_default();
        let own_previous = earlier
            .iter()
            .position(|other| other.view == observation.view);
        for (index, other) in earlier.iter().enumerate() {
            for path in conflicts(&other.fields, &observation.fields) {
                // A value that comes back after another view showed a different one was never changed.
                let previous = own_previous
                    .filter(|&previous| previous < index)
                    .map(|previous| earlier[previous]);
                let is_back = previous.is_some_and(|previous| {
                    path.get(&previous.fields) == path.get(&observation.fields)
                });
                let is_of_reads = is_back && (observation.place.is_none() || other.place.is_none());
                if (periods[other.step] == periods[observation.step] || is_of_reads)
                    && slot_of(&path).is_none()
                {
                    let views = (
                        other.view.min(observation.view),
                        other.view.max(observation.view),
                    );
                    found
                        .entry((observation.kind, path))
                        .or_default()
                        .insert(views);
                }
            }
        }
        if let Some(index) = own_previous.or((earlier.len() == COMPARED_VIEWS).then_some(0)) {
            earlier.remove(index);
        }
        earlier.push(observation);
    }
    found
}

/// Where an entity is found under several values of one slot, as a user is under each of its groups, it stores them all.
fn gather_memberships(observations: &mut [Observation]) {
    let scopes = |observation: &Observation| {
        let slots = Path::new([UNSHOWN, "in"])
            .get(&observation.fields)
            .into_iter()
            .flat_map(Json::members);
        Vec::from_iter(slots.map(|(slot, value)| (slot.clone(), value.clone())))
    };
    let mut memberships: Map<(KindId, Name, Name), Vec<Json>> = Map::default();
    for observation in observations.iter() {
        for (slot, value) in scopes(observation) {
            let values = memberships
                .entry((observation.kind, observation.key.clone(), slot))
                .or_default();
            if !values
                .iter()
                .any(|known| crate::values::is_same_key(known, &value))
            {
                values.push(value);
            }
        }
    }
    let several: Set<(KindId, &Name)> = memberships
        .iter()
        .filter(|(_, values)| values.len() > 1)
        .map(|((kind, _, slot), _)| (*kind, slot))
        .collect();
    for observation in observations {
        for (slot, value) in scopes(observation) {
            let values = &memberships[&(observation.kind, observation.key.clone(), slot.clone())];
            let stored = if several.contains(&(observation.kind, &slot)) {
                values.clone().into()
            } else {
                values[0].clone()
            };
            if stored != value {
                observation.fields =
                    crate::store::scope_path(&slot).put(&observation.fields, Some(stored));
            }
        }
    }
}
