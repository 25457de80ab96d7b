//! Takes a cursor and gives the key of the entity that it points at, or the other way round.
//!
//! This is for cursors whose text does not say how far into a list they are.

use crate::prelude::*;
use crate::store::{KindId, Store};
use crate::values::text::{Base64Variant, from_base64, tokens};

/// How many cursors are remembered. Past that the oldest half is forgotten.
const REMEMBERED: usize = 20_000;
/// A cursor that we make up is the base64 of this and a key.
const MADE_UP_PREFIX: &str = "after:";

/// The entity that each cursor which was recorded or given out points at. A copy shares them until one is added.
#[derive(Debug, Clone, Default)]
pub struct Cursors(Rc<Map<Name, Name>>);

impl Cursors {
    pub fn remember(&mut self, cursor: Name, key: Name) {
        if self.0.get(&cursor) == Some(&key) {
            return;
        }
        let keys = Rc::make_mut(&mut self.0);
        if keys.len() >= REMEMBERED {
            keys.drain(..REMEMBERED / 2);
        }
        keys.insert(cursor, key);
    }

    pub fn knows(&self, cursor: &Json) -> bool {
        cursor
            .as_str()
            .is_some_and(|text| self.0.contains_key(text))
    }

    /// The key of the entity that a cursor points at: the remembered one, or else one that its text or its base64 mentions.
    pub fn key(&self, cursor: &Json, kind: KindId, store: &Store) -> Option<Name> {
        let text = cursor.to_key().unwrap_or_else(|| cursor.serialize().into());
        if let Some(key) = self.0.get(&text) {
            return Some(key.clone());
        }
        let decoded = from_base64(&text).unwrap_or_default();
        let made_up = decoded.strip_prefix(MADE_UP_PREFIX);
        let mut mentioned = made_up
            .into_iter()
            .chain([&*text])
            .chain(tokens(&decoded).rev())
            .chain(tokens(&text).rev());
        mentioned
            .find(|key| store.get(kind, key).is_some())
            .map(Name::from)
    }

    /// A cursor for an entity: the recorded one if there is one, or else a made-up one.
    pub fn for_key(&self, key: &Name) -> Name {
        if let Some((cursor, _)) = self.0.iter().find(|(_, target)| *target == key) {
            return cursor.clone();
        }
        let text = format!("{MADE_UP_PREFIX}{key}");
        Base64Variant::URL_SAFE.encode(&text).into()
    }
}
