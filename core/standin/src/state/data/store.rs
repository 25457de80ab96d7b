//! An application's data: entities in collections, and documents.

use alloc::rc::Rc;

use afterwire_api::value::{Json, Map, Name, Object, Set};
use afterwire_base::prelude::*;
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};

use super::location::{ancestors, below};
use super::tool::ToolId;

/// An entity type's index among the types.
pub type TypeId = usize;

/// The entities of one collection by identity, in the order that a plain list has them.
pub type Entities = Map<Name, Entity>;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Store {
    /// By location.
    pub collections: Map<Name, Collection>,
    /// By location.
    pub documents: Map<Name, Json>,
    /// Whether it was loaded from a state document, and so is all that there is.
    pub is_complete: bool,
    /// The locations of the entities that writes made.
    pub created: Set<Name>,
    /// The locations of those that writes deleted.
    pub deleted: Set<Name>,
    /// The locations of the entities, collections and documents that a write may have changed in an unknown way.
    pub unsettled: Set<Name>,
    /// The collections with such an entity, which may now match any query.
    pub unlistable: Set<Name>,
    /// The last number that each sequence gave, so that none is given again after a deletion.
    pub sequences: Map<Name, i64>,
    /// How many writes it has taken.
    pub write_count: i64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Collection {
    pub type_id: TypeId,
    pub entities: Entities,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entity {
    pub fields: Rc<Object>,
    /// What a tool shows in place of those, as a list may show a shortened text.
    pub view_fields: Vec<(ToolId, Object)>,
    /// Whether it was seen with all its fields, so that one that it lacks is known to be absent.
    pub is_whole: bool,
}

/// Where an entity is.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Place {
    pub collection: Name,
    /// Its identity, as a path spells it.
    pub key: Name,
}

impl Store {
    pub fn get(&self, place: &Place) -> Option<&Entity> {
        self.entities(&place.collection)?.get(&place.key)
    }

    pub fn get_mut(&mut self, place: &Place) -> Option<&mut Entity> {
        let collection = self.collections.get_mut(&place.collection)?;
        collection.entities.get_mut(&place.key)
    }

    pub fn remove(&mut self, place: &Place) {
        if let Some(collection) = self.collections.get_mut(&place.collection) {
            collection.entities.shift_remove(&place.key);
        }
    }

    pub fn entities(&self, collection: &str) -> Option<&Entities> {
        Some(&self.collections.get(collection)?.entities)
    }

    /// The entities of a collection, which is made if there is none yet.
    pub fn open(&mut self, type_id: TypeId, collection: &Name) -> &mut Entities {
        let empty = || Collection {
            type_id,
            entities: Entities::default(),
        };
        let collection = self
            .collections
            .entry(collection.clone())
            .or_insert_with(empty);
        &mut collection.entities
    }

    /// The location and the entities of each collection of a type.
    pub fn collections_of(&self, type_id: TypeId) -> impl Iterator<Item = (&Name, &Entities)> {
        self.collections
            .iter()
            .filter(move |(_, collection)| collection.type_id == type_id)
            .map(|(location, collection)| (location, &collection.entities))
    }

    /// The fields of each entity of a type.
    pub fn fields_of(&self, type_id: TypeId) -> impl Iterator<Item = &Object> {
        self.collections_of(type_id)
            .flat_map(|(_, entities)| entities.values())
            .map(|entity| &*entity.fields)
    }

    /// The entity of a type that has this identity, if just one collection holds one.
    pub fn find_unique(&self, type_id: TypeId, key: &str) -> Option<&Entity> {
        let mut found = self
            .collections_of(type_id)
            .filter_map(|(_, entities)| entities.get(key));
        found.next().filter(|_| found.next().is_none())
    }

    pub fn has_entity_at(&self, location: &str) -> bool {
        let Some((collection, segment)) = location.rsplit_once('/') else {
            return false;
        };
        let key = percent_decode_str(segment).decode_utf8_lossy();
        self.entities(collection)
            .is_some_and(|entities| entities.contains_key(&*key))
    }

    pub fn has_entity_or_collection_at(&self, location: &str) -> bool {
        self.has_entity_at(location) || self.collections.contains_key(location)
    }

    /// Whether a location is that of a deleted entity, or below one.
    pub fn is_gone(&self, location: &str) -> bool {
        ancestors(location).any(|ancestor| self.deleted.contains(ancestor))
    }

    /// Whether all that is at a location is known without a recording, as the comments of a post that was just made
    /// are.
    pub fn knows_all_at(&self, location: &str) -> bool {
        self.is_complete || ancestors(location).any(|ancestor| self.created.contains(ancestor))
    }

    pub fn is_unsettled(&self, place: &Place) -> bool {
        !self.unsettled.is_empty()
            && (self.unsettled.contains(&place.collection)
                || self.unsettled.contains(&place.location()))
    }
}

impl Entity {
    /// One that has these fields and no others.
    pub fn whole(fields: Rc<Object>) -> Self {
        Self {
            fields,
            view_fields: Vec::new(),
            is_whole: true,
        }
    }

    /// One that may have more fields than these.
    pub fn partial(fields: Rc<Object>) -> Self {
        Self {
            fields,
            view_fields: Vec::new(),
            is_whole: false,
        }
    }

    /// What `tool` shows differently.
    pub fn overrides(&self, tool: ToolId) -> Option<&Object> {
        let (_, fields) = self.view_fields.iter().find(|(view, _)| *view == tool)?;
        Some(fields)
    }

    /// What `tool` has `shown` of it, without what that tool is known to show differently.
    pub fn without_overrides(&self, tool: ToolId, shown: &Rc<Object>) -> Rc<Object> {
        let mut fields = Rc::clone(shown);
        if let Some(overrides) = self.overrides(tool) {
            Rc::make_mut(&mut fields).retain(|name, value| overrides.get(name) != Some(value));
        }
        fields
    }

    /// Takes new fields. Every tool shows those that changed as they now are.
    pub fn replace(&mut self, fields: Rc<Object>) {
        for (_, overrides) in &mut self.view_fields {
            overrides.retain(|name, _| self.fields.get(name) == fields.get(name));
        }
        self.view_fields
            .retain(|(_, overrides)| !overrides.is_empty());
        self.fields = fields;
    }

    /// Takes these fields, and keeps its others.
    pub fn update(&mut self, fields: &Object) {
        self.replace(overlaid(&self.fields, fields));
    }
}

impl Place {
    pub fn new(collection: &Name, key: &Name) -> Self {
        Self {
            collection: collection.clone(),
            key: key.clone(),
        }
    }

    /// A document has the place of an entity without an identity.
    pub fn of_document(location: &Name) -> Self {
        Self::new(location, &Name::default())
    }

    pub fn location(&self) -> Name {
        below(&self.collection, &self.key).into()
    }
}

/// `base` with the members of `top`. It is copied only if that changes something.
pub fn overlaid(base: &Rc<Object>, top: &Object) -> Rc<Object> {
    let mut fields = Rc::clone(base);
    for (name, value) in top {
        if base.get(name) != Some(value) {
            Rc::make_mut(&mut fields).insert(name.clone(), value.clone());
        }
    }
    fields
}
