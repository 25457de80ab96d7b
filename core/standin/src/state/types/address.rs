//! From a request's path to the collection or the entity that it names.

use afterwire_base::prelude::*;

use crate::state::data::call::{Segment, below, location};
use crate::state::data::path::Path;
use crate::state::data::store::{Place, Store, TypeId};
use crate::state::data::value::{Json, Name, Object};

#[derive(Debug, Clone, PartialEq)]
enum Piece {
    /// The request's segment at the same index.
    Same,
    Literal(Name),
    /// The request does not say.
    Any,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Address {
    pub kind: TypeId,
    collection: Vec<Piece>,
    /// The segment that is the entity's identity.
    pub identity: Option<usize>,
    /// Other segments, and the field that holds each.
    pub keys: Vec<(usize, Path)>,
}

impl Address {
    /// For a tool at the type's own template, or one parameter below it.
    pub fn own(kind: TypeId, template: &[Segment], is_item: bool) -> Self {
        let collection = vec![Piece::Same; template.len()];
        Self {
            kind,
            collection,
            identity: is_item.then_some(template.len()),
            keys: Vec::new(),
        }
    }

    /// For a tool at `template` that reaches the entities at `home`. Also gives the parameters left to explain.
    pub fn alias(kind: TypeId, home: &[Segment], template: &[Segment]) -> (Self, Vec<usize>) {
        let shared = home
            .iter()
            .zip(template)
            .take_while(|(own, other)| own.is_like(other))
            .count();
        let collection = home
            .iter()
            .enumerate()
            .map(|(at, segment)| match segment.literal() {
                _ if at < shared => Piece::Same,
                Some(text) => Piece::Literal(text.clone()),
                None => Piece::Any,
            });
        let left = (shared..template.len()).filter(|&at| template[at].literal().is_none());
        (
            Self {
                kind,
                collection: collection.collect(),
                identity: None,
                keys: Vec::new(),
            },
            left.collect(),
        )
    }

    pub fn names_collection(&self) -> bool {
        !self.collection.contains(&Piece::Any)
    }

    pub fn collection(&self, segments: &[Name]) -> Option<Name> {
        let pieces = self
            .collection
            .iter()
            .enumerate()
            .map(|(at, piece)| match piece {
                Piece::Same => segments.get(at).cloned(),
                Piece::Literal(text) => Some(text.clone()),
                Piece::Any => None,
            });
        Some(location(&pieces.collect::<Option<Vec<_>>>()?).into())
    }

    /// What a list on this path draws on: its collection, or the part of it that the path admits.
    pub fn scope(&self, segments: &[Name]) -> Name {
        self.collection(segments)
            .filter(|_| self.keys.is_empty())
            .unwrap_or_else(|| location(segments).into())
    }

    /// The segment that names the entity.
    pub fn key<'s>(&self, segments: &'s [Name]) -> Option<&'s Name> {
        segments.get(self.identity.or(self.keys.last().map(|(at, _)| *at))?)
    }

    /// Whether an entity has what the path says of it.
    pub fn admits(&self, segments: &[Name], fields: &Object) -> bool {
        self.keys.iter().all(|(at, field)| {
            field.field(fields).and_then(Json::key).as_ref() == segments.get(*at)
        })
    }

    /// The held entity that an item path names.
    pub fn find(&self, segments: &[Name], store: &Store) -> Option<Place> {
        let place = match self.identity {
            Some(at) => self.place(segments, segments.get(at)?, store)?,
            None => {
                let places = store.places(self.kind, &|fields| self.admits(segments, fields));
                places
                    .into_iter()
                    .find(|place| self.covers(segments, &place.collection))?
            }
        };
        store
            .get(&place)
            .is_some_and(|entity| self.admits(segments, &entity.fields))
            .then_some(place)
    }

    /// Where an entity belongs that a call on this path showed.
    pub fn place(&self, segments: &[Name], key: &Name, store: &Store) -> Option<Place> {
        let holder = || {
            let mut collections = store.collections_of(self.kind);
            let holds = collections
                .find(|(at, own)| own.entities.contains_key(key) && self.covers(segments, at));
            holds.map(|(location, _)| location.clone())
        };
        Some(Place {
            collection: self.collection(segments).or_else(holder)?,
            key: key.clone(),
        })
    }

    /// Whether a write deleted the entity that an item path names.
    pub fn is_deleted(&self, segments: &[Name], store: &Store) -> bool {
        let Some(key) = self.identity.and_then(|at| segments.get(at)) else {
            return false;
        };
        let mut collections = store
            .collections_of(self.kind)
            .map(|(location, _)| location);
        collections
            .any(|own| self.covers(segments, own) && store.deleted.contains(&*below(own, key)))
    }

    fn covers(&self, segments: &[Name], collection: &str) -> bool {
        let mut pieces = self
            .collection
            .iter()
            .zip(segments)
            .zip(collection.split('/').skip(1));
        pieces
            .all(|((piece, segment), own)| *piece != Piece::Same || below("", segment)[1..] == *own)
    }
}
