//! What a write to one entity does to others, under the extended rules: counts, copies, and their times.

use alloc::rc::Rc;

use afterwire_api::words::singular;
use afterwire_base::prelude::*;
use jiff::Timestamp;

use super::data::call::{ToolId, ancestors};
use super::data::clock::{Clock, Format};
use super::data::store::{Place, Store, TypeId};
use super::data::text::{mentions, stem, words};
use super::data::value::{Json, Map, Name, Object, Set};
use super::timeline::Timeline;
use super::types::Types;
use super::writes::rules::{Rule, Take};
use super::writes::{Edit, Followed, WritePlan, placed};

/// How an entity of one type belongs to one of another.
#[derive(Clone)]
struct Link {
    child: TypeId,
    parent: TypeId,
    /// The field with the parent's identity, or with copies of parents. Without one, the child's path is below the parent's.
    field: Option<Name>,
    /// The parent's fields that count its children, and the value that a child must have to count.
    counters: Vec<(Name, Option<(Name, Json)>)>,
    /// The child's fields that repeat one of the parent's.
    lookups: Vec<(Name, Name)>,
    /// The parent's clocks that a child stamps by coming or going, and those that it does by changing.
    stamps: [Vec<(Name, Format)>; 2],
}

#[derive(Default)]
pub struct Relations(Vec<Link>);

/// A field that a write to another entity changed, with a value that was made up.
pub type Stamped = (Place, Name);

impl Relations {
    pub fn of(
        timeline: &Timeline,
        types: &Types,
        initial: &Store,
        followed: &Followed,
        plans: &Map<ToolId, WritePlan>,
    ) -> Self {
        let mut links = Vec::new();
        for (child, own) in types.all.iter().enumerate() {
            let fields: Set<_> = [initial, &followed.store]
                .iter()
                .flat_map(|store| store.fields_of(child))
                .flat_map(|own| own.keys())
                .collect();
            for (parent, other) in types.all.iter().enumerate() {
                let is_nested = own.template.len() > other.template.len() + 1
                    && own
                        .template
                        .iter()
                        .zip(&other.template)
                        .all(|(own, other)| own.is_like(other));
                let naming = fields
                    .iter()
                    .filter(|&&name| *name != own.id_field && stem(name) == stem(other.noun()))
                    .map(|&name| Some(name.clone()));
                let link = |field| Link {
                    child,
                    parent,
                    field,
                    counters: Vec::new(),
                    lookups: Vec::new(),
                    stamps: Default::default(),
                };
                links.extend(
                    is_nested
                        .then_some(None)
                        .into_iter()
                        .chain(naming)
                        .map(link),
                );
            }
        }
        for method in plans.values().filter_map(|own| own.method.as_ref()) {
            for own in &method.recipe.fields {
                let (Rule::Reference(reference), Some(child)) = (&own.rule, method.target.kind())
                else {
                    continue;
                };
                let Some(parent) = reference.source else {
                    continue;
                };
                let field = Some(
                    if let Take::Value(_) = reference.take {
                        &reference.member
                    } else {
                        &own.field
                    }
                    .clone(),
                );
                let at = links
                    .iter()
                    .position(|link| {
                        (link.child, link.parent, &link.field) == (child, parent, &field)
                    })
                    .unwrap_or_else(|| {
                        links.push(Link {
                            child,
                            parent,
                            field,
                            counters: Vec::new(),
                            lookups: Vec::new(),
                            stamps: Default::default(),
                        });
                        links.len() - 1
                    });
                if let Take::Value(name) = &reference.take {
                    links[at].lookups.push((own.field.clone(), name.clone()));
                }
            }
        }
        for at in 0..links.len() {
            let is_counted = |name: &Name| {
                links[..at].iter().any(|own| {
                    own.parent == links[at].parent
                        && own.counters.iter().any(|(own, _)| own == name)
                })
            };
            let counters = links[at]
                .counters(types, [initial, &followed.store])
                .into_iter()
                .filter(|(name, _)| !is_counted(name))
                .collect();
            (links[at].counters, links[at].stamps) = (
                counters,
                [false, true]
                    .map(|is_update| links[at].stamps(is_update, timeline, types, followed)),
            );
        }
        Self(links)
    }

    /// Carries an edit that was made over to the entities that it bears on.
    pub fn follow(
        &self,
        edit: &Edit,
        types: &Types,
        store: &mut Store,
        now: Option<Timestamp>,
    ) -> Vec<Stamped> {
        let mut stamped = Vec::new();
        for link in self.0.iter().filter(|own| Some(own.child) == edit.kind) {
            let stamps = &link.stamps[usize::from(edit.before.is_some() && edit.after.is_some())];
            for (fields, step) in [(&edit.before, -1), (&edit.after, 1)] {
                let Some(fields) = fields
                    .as_ref()
                    .filter(|_| link.counters.len() + stamps.len() > 0)
                else {
                    continue;
                };
                for place in link.parents(&edit.place.collection, fields, types, store) {
                    let Some(parent) = store.get_mut(&place) else {
                        continue;
                    };
                    let old = Rc::clone(&parent.fields);
                    for (name, _) in link
                        .counters
                        .iter()
                        .filter(|(_, filter)| passes(filter.as_ref(), fields))
                    {
                        old.get(name)
                            .and_then(Json::integer)
                            .into_iter()
                            .for_each(|count| parent.set(name, count.saturating_add(step).into()));
                    }
                    for (name, format) in stamps {
                        parent.set(name, format.spell(now.unwrap_or_default()));
                        stamped.push((place.clone(), name.clone()));
                    }
                    let new = Rc::clone(&parent.fields);
                    self.repeat(link.parent, &place, &old, Some(&new), types, store);
                }
            }
        }
        if let Some((kind, before)) = edit.kind.zip(edit.before.as_ref()) {
            self.repeat(
                kind,
                &edit.place,
                before,
                edit.after.as_deref(),
                types,
                store,
            );
        }
        stamped
    }

    /// Brings the copies of an entity up to date. What becomes of those who name a deleted one is not known.
    fn repeat(
        &self,
        kind: TypeId,
        place: &Place,
        old: &Object,
        new: Option<&Object>,
        types: &Types,
        store: &mut Store,
    ) {
        let id_field = &types.all[kind].id_field;
        let is_it =
            |own: &Json| own.get(id_field).unwrap_or(own).key().as_ref() == Some(&place.key);
        for link in self.0.iter().filter(|own| own.parent == kind) {
            let Some(field) = &link.field else { continue };
            let names = |fields: &Object| {
                fields.get(field).is_some_and(|own| {
                    own.each().iter().any(|own| {
                        is_it(own)
                            && (new.is_none() || !own.is_scalar() || !link.lookups.is_empty())
                    })
                })
            };
            for child in store.places(link.child, &names) {
                let is_its = store.get(&child).is_some_and(|own| {
                    link.parents(&child.collection, &own.fields, types, store)
                        .contains(place)
                });
                let (Some(new), Some(entity)) = (new, store.get_mut(&child)) else {
                    store.unsettled.insert(child.location());
                    continue;
                };
                let refreshed = |copy: &Json| match copy.object().filter(|_| is_it(copy)) {
                    Some(members) => {
                        let latest = |name: &Name| {
                            new.get(name).filter(|&value| old.get(name) != Some(value))
                        };
                        Object::from_iter(members.iter().map(|(name, value)| {
                            (name.clone(), latest(name).unwrap_or(value).clone())
                        }))
                        .into()
                    }
                    None => copy.clone(),
                };
                let copies = &entity.fields[field];
                let copies = copies.list().map_or_else(
                    || refreshed(copies),
                    |own| Vec::from_iter(own.iter().map(refreshed)).into(),
                );
                let lookups = link
                    .lookups
                    .iter()
                    .filter_map(|(own, source)| Some((own, new.get(source)?.clone())));
                lookups
                    .chain([(field, copies)])
                    .filter(|_| is_its)
                    .for_each(|(name, value)| entity.set(name, value));
            }
        }
    }
}

fn passes(filter: Option<&(Name, Json)>, fields: &Object) -> bool {
    filter.is_none_or(|(name, value)| fields.get(name) == Some(value))
}

impl Link {
    fn parents(
        &self,
        collection: &str,
        fields: &Object,
        types: &Types,
        store: &Store,
    ) -> Vec<Place> {
        let Some(field) = &self.field else {
            let mut holders = ancestors(collection).filter_map(|own| store.holder(own));
            return Vec::from_iter(
                holders.find(|own| store.collections[&own.collection].kind == self.parent),
            );
        };
        let keys = fields
            .get(field)
            .into_iter()
            .flat_map(Json::each)
            .filter_map(|own| {
                own.get(&types.all[self.parent].id_field)
                    .unwrap_or(own)
                    .key()
            });
        keys.filter_map(|key| store.nearest(self.parent, &key, collection))
            .collect()
    }

    /// The parent's fields that are named for its children, and have their number wherever any are held.
    fn counters(&self, types: &Types, stores: [&Store; 2]) -> Vec<(Name, Option<(Name, Json)>)> {
        let noun = singular(
            &words(types.all[self.child].noun())
                .pop()
                .unwrap_or_default(),
        );
        let numbers = stores[0]
            .fields_of(self.parent)
            .flat_map(|own| own.iter())
            .filter(|(_, value)| value.integer().is_some());
        let names: Set<_> = numbers
            .map(|(name, _)| name)
            .filter(|name| !mentions(name, "id"))
            .collect();
        let named = names
            .into_iter()
            .filter(|name| words(name).iter().any(|own| singular(own) == noun));
        let counters = named.filter_map(|name| {
            let mut values = stores[0].fields_of(self.child).flat_map(|own| own.iter());
            let filter = values.find(|(_, value)| {
                value
                    .str()
                    .is_some_and(|own| words(name).iter().any(|word| word == own))
            });
            let filter = filter.map(|(name, value)| (name.clone(), value.clone()));
            let mut counts = Map::<Place, i64>::default();
            for (at, own) in stores[0].collections_of(self.child) {
                let counted = own
                    .entities
                    .values()
                    .filter(|own| passes(filter.as_ref(), &own.fields));
                counted
                    .flat_map(|own| self.parents(at, &own.fields, types, stores[0]))
                    .for_each(|parent| *counts.entry(parent).or_default() += 1);
            }
            let stated = counts.iter().filter_map(|(parent, &count)| {
                Some((stores[0].get(parent)?.fields.get(name)?.integer()?, count))
            });
            let is_counter = stated.clone().all(|(stated, count)| stated >= count)
                && (counts.is_empty() || stated.clone().any(|(stated, count)| stated == count));
            is_counter.then(|| (name.clone(), filter))
        });
        counters.collect()
    }

    /// The parent's clocks that, read straight after a write to a child, had that write's time.
    fn stamps(
        &self,
        is_update: bool,
        timeline: &Timeline,
        types: &Types,
        followed: &Followed,
    ) -> Vec<(Name, Format)> {
        let mut stamps = Map::<Name, Option<Format>>::default();
        for (&at, observations) in &followed.observations {
            let write = &timeline.calls[at];
            let (Some(own), true) = (
                observations
                    .first()
                    .filter(|own| is_update == (own.before.is_some() && own.after.is_some())),
                write.tool.and_then(|tool| followed.targets[&tool].kind()) == Some(self.child),
            ) else {
                continue;
            };
            let parents = self.parents(
                &own.place.collection,
                &own.after.clone().or(own.before.clone()).unwrap_or_default(),
                types,
                &followed.store,
            );
            for (_, read) in timeline.reads_after(at).filter(|_| !parents.is_empty()) {
                let reader = read
                    .tool
                    .and_then(|tool| types.reader(tool))
                    .filter(|own| own.address.kind == self.parent && own.is_item);
                let shown = reader
                    .into_iter()
                    .flat_map(|reader| placed(types, reader, read, &followed.store));
                for (name, value) in shown
                    .filter(|(place, _)| parents.contains(place))
                    .flat_map(|(_, own)| own.iter())
                {
                    let Some((clock, started)) =
                        Clock::of(value, timeline.rules).zip(write.started)
                    else {
                        continue;
                    };
                    // The child's own time is by the same clock, which the capture's may not be.
                    let mut times = own
                        .after
                        .iter()
                        .flat_map(|own| own.values())
                        .filter_map(|own| Clock::near(own, write.started, timeline.rules));
                    let time = times.next_back().map_or(started, |own| own.time);
                    let is_fresh = clock.time.duration_since(time).as_millis().abs() <= 1000
                        && !mentions(name, "created");
                    let stamp = stamps.entry(name.clone()).or_insert(Some(clock.format));
                    *stamp = stamp.take().filter(|_| is_fresh);
                }
            }
        }
        stamps
            .into_iter()
            .filter_map(|(name, format)| Some((name, format?)))
            .collect()
    }
}
