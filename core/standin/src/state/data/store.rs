//! An application's data: entities in collections, and documents.

use alloc::rc::Rc;

use afterwire_base::prelude::*;
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};

use super::call::{ToolId, ancestors, below};
use super::value::{Json, Map, Name, Object, Set};

pub type TypeId = usize;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Entity {
    pub fields: Rc<Object>,
    /// What a tool shows in place of those.
    pub view_fields: Vec<(ToolId, Object)>,
    /// Whether it was seen with all its fields, so that one that it lacks is known to be absent.
    pub is_whole: bool,
}

impl Entity {
    pub fn whole(fields: Rc<Object>) -> Self {
        Self {
            fields,
            view_fields: Vec::new(),
            is_whole: true,
        }
    }

    /// What `tool` shows differently.
    pub fn overrides(&self, tool: ToolId) -> Option<&Object> {
        self.view_fields
            .iter()
            .find(|(own, _)| *own == tool)
            .map(|(_, fields)| fields)
    }

    /// What `tool` shows of it, without what that is known to show differently.
    pub fn news(&self, tool: ToolId, shown: &Rc<Object>) -> Rc<Object> {
        let mut news = Rc::clone(shown);
        if let Some(overrides) = self.overrides(tool) {
            Rc::make_mut(&mut news).retain(|name, value| overrides.get(name) != Some(value));
        }
        news
    }

    /// Takes new fields. Every view shows those that changed.
    pub fn replace(&mut self, fields: Rc<Object>) {
        for (_, overrides) in &mut self.view_fields {
            overrides.retain(|name, _| self.fields.get(name) == fields.get(name));
        }
        self.view_fields
            .retain(|(_, overrides)| !overrides.is_empty());
        self.fields = fields;
    }

    pub fn set(&mut self, name: &Name, value: Json) {
        self.replace(overlaid(
            &self.fields,
            &Object::from_iter([(name.clone(), value)]),
        ));
    }
}

/// `base` with the members of `top`.
pub fn overlaid(base: &Rc<Object>, top: &Object) -> Rc<Object> {
    let mut fields = Rc::clone(base);
    for (name, value) in top
        .iter()
        .filter(|&(name, value)| base.get(name) != Some(value))
    {
        Rc::make_mut(&mut fields).insert(name.clone(), value.clone());
    }
    fields
}

/// The one whose location starts most like `near`, if there is just one such.
pub fn nearest<'l, T>(
    located: impl Iterator<Item = (&'l Name, T)>,
    near: &str,
) -> Option<(&'l Name, T)> {
    let shared = |at: &str| {
        at.split('/')
            .zip(near.split('/'))
            .take_while(|(own, other)| own == other)
            .count()
    };
    let mut located: Vec<_> = located.collect();
    located.sort_by_key(|(at, _)| shared(at));
    located.pop().filter(|(at, _)| {
        located
            .last()
            .is_none_or(|(next, _)| shared(next) < shared(at))
    })
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Collection {
    pub kind: TypeId,
    /// By identity, in state order.
    pub entities: Map<Name, Entity>,
}

/// Where an entity is.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Place {
    pub collection: Name,
    pub key: Name,
}

impl Place {
    pub fn location(&self) -> Name {
        below(&self.collection, &self.key).into()
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Store {
    /// By location.
    pub collections: Map<Name, Collection>,
    pub documents: Map<Name, Json>,
    /// Whether it was loaded, and so is all that there is.
    pub is_complete: bool,
    /// The locations of the entities that writes made. All that is below one is known.
    pub created: Set<Name>,
    pub deleted: Set<Name>,
    /// The locations of the collections and documents that a write changed.
    pub written: Set<Name>,
    /// Those of entities, collections and documents that a write may have changed in an unknown way.
    pub unsettled: Set<Name>,
    /// The collections with such an entity that may now match any query.
    pub unlistable: Set<Name>,
    /// The highest number that each sequence has given, so that none is given again after a deletion.
    pub sequences: Map<Name, i64>,
    /// How many writes it has taken.
    pub writes: i64,
}

impl Store {
    pub fn get(&self, place: &Place) -> Option<&Entity> {
        self.collections
            .get(&place.collection)?
            .entities
            .get(&place.key)
    }

    pub fn get_mut(&mut self, place: &Place) -> Option<&mut Entity> {
        self.collections
            .get_mut(&place.collection)?
            .entities
            .get_mut(&place.key)
    }

    /// The entities at a location, which may have had none yet.
    pub fn open(&mut self, kind: TypeId, location: &Name) -> &mut Map<Name, Entity> {
        let empty = || Collection {
            kind,
            entities: Map::default(),
        };
        &mut self
            .collections
            .entry(location.clone())
            .or_insert_with(empty)
            .entities
    }

    pub fn remove(&mut self, place: &Place) -> Option<Entity> {
        self.collections
            .get_mut(&place.collection)?
            .entities
            .shift_remove(&place.key)
    }

    pub fn entities(&self, location: &str) -> impl Iterator<Item = (&Name, &Entity)> + use<'_> {
        self.collections
            .get(location)
            .into_iter()
            .flat_map(|collection| &collection.entities)
    }

    pub fn collections_of(&self, kind: TypeId) -> impl Iterator<Item = (&Name, &Collection)> {
        self.collections
            .iter()
            .filter(move |(_, collection)| collection.kind == kind)
    }

    /// The fields of each entity of a type.
    pub fn fields_of(&self, kind: TypeId) -> impl Iterator<Item = &Rc<Object>> {
        self.collections_of(kind)
            .flat_map(|(_, own)| own.entities.values())
            .map(|entity| &entity.fields)
    }

    /// The places of the entities of a type that `holds` for.
    pub fn places(&self, kind: TypeId, holds: &dyn Fn(&Object) -> bool) -> Vec<Place> {
        let mut places = Vec::new();
        for (location, collection) in self.collections_of(kind) {
            let held = collection
                .entities
                .iter()
                .filter(|(_, entity)| holds(&entity.fields));
            places.extend(held.map(|(key, _)| Place {
                collection: location.clone(),
                key: key.clone(),
            }));
        }
        places
    }

    /// The entity of a type that has that identity, if just one collection holds one.
    pub fn only(&self, kind: TypeId, key: &Name) -> Option<Place> {
        let mut holders = self
            .collections_of(kind)
            .filter(|(_, own)| own.entities.contains_key(key));
        let (collection, _) = holders.next().filter(|_| holders.next().is_none())?;
        Some(Place {
            collection: collection.clone(),
            key: key.clone(),
        })
    }

    /// The same or, among several, the one whose collection has the most of its path in common with `near`.
    pub fn nearest(&self, kind: TypeId, key: &Name, near: &str) -> Option<Place> {
        let holders = self
            .collections_of(kind)
            .filter(|(_, own)| own.entities.contains_key(key));
        let (collection, _) = nearest(holders.map(|(at, _)| (at, ())), near)?;
        Some(Place {
            collection: collection.clone(),
            key: key.clone(),
        })
    }

    /// The held entity at a location.
    pub fn holder(&self, location: &str) -> Option<Place> {
        let (collection, key) = location.rsplit_once('/')?;
        let place = Place {
            collection: collection.into(),
            key: percent_decode_str(key).decode_utf8_lossy().into(),
        };
        self.get(&place).is_some().then_some(place)
    }

    /// Whether a location is that of a deleted entity, or below one.
    pub fn is_gone(&self, location: &str) -> bool {
        ancestors(location).any(|own| self.deleted.contains(own))
    }

    /// Whether all that is at a location is known without any recording of it.
    pub fn is_own(&self, location: &str) -> bool {
        self.is_complete || ancestors(location).any(|own| self.created.contains(own))
    }

    pub fn is_unsettled(&self, place: &Place) -> bool {
        !self.unsettled.is_empty()
            && (self.unsettled.contains(&place.collection)
                || self.unsettled.contains(&place.location()))
    }
}
