//! From a request's path to the collection or the entity that it names.

use afterwire_api::value::Name;

use crate::state::data::location;
use crate::state::data::store::{Place, Store, TypeId};

/// How paths name the entities of one type. For `/posts/{id}/comments`, the first three segments are the
/// collection, and a fourth is the identity.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Address {
    pub type_id: TypeId,
    /// How many segments the collection's path has.
    pub depth: usize,
}

impl Address {
    pub fn collection(self, segments: &[Name]) -> Option<Name> {
        Some(location::from_segments(segments.get(..self.depth)?).into())
    }

    /// The identity in an item's path.
    pub fn key(self, segments: &[Name]) -> Option<&Name> {
        segments.get(self.depth)
    }

    /// Where the entity of an item's path is, or would be.
    pub fn place(self, segments: &[Name]) -> Option<Place> {
        Some(Place::new(&self.collection(segments)?, self.key(segments)?))
    }

    /// Whether a write deleted the entity at `place` from a collection that is still there.
    pub fn was_deleted(self, place: &Place, store: &Store) -> bool {
        let collection = store.collections.get(&place.collection);
        collection.is_some_and(|collection| collection.type_id == self.type_id)
            && store.deleted.contains(&place.location())
    }
}
