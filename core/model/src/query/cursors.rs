//! Cursors whose text does not say how far into a list they are.

use crate::prelude::*;
use crate::store::{KindId, Store};
use crate::values::text::{Base64Variant, from_base64, tokens};

/// How many cursors are remembered. Past that the oldest half is forgotten.
const REMEMBERED: usize = 20_000;

/// The entity that each cursor which was recorded or given out points at.
#[derive(Debug, Clone, Default)]
pub struct Cursors(Map<Name, Name>);

impl Cursors {
    pub fn remember(&mut self, cursor: Name, key: Name) {
        if self.0.len() >= REMEMBERED {
            self.0.drain(..REMEMBERED / 2);
        }
        self.0.insert(cursor, key);
    }

    pub fn knows(&self, cursor: &Json) -> bool {
        cursor
            .as_str()
            .is_some_and(|text| self.0.contains_key(text))
    }

    /// The key of the entity that a cursor points at: one that it is known for, or one whose key it has in it.
    pub fn key(&self, cursor: &Json, kind: KindId, store: &Store) -> Option<Name> {
        let text = cursor.to_key().unwrap_or_else(|| cursor.serialize().into());
        if let Some(key) = self.0.get(&text) {
            return Some(key.clone());
        }
        let plain = from_base64(&text).unwrap_or_default();
        let own = plain.strip_prefix(OWN_PREFIX);
        let mut mentioned = own
            .into_iter()
            .chain([&*text])
            .chain(tokens(&plain).rev())
            .chain(tokens(&text).rev());
        mentioned
            .find(|key| store.get(kind, key).is_some())
            .map(Name::from)
    }

    /// A cursor for an entity: the recorded one if there is one, or else one of our own.
    pub fn for_key(&self, key: &Name) -> Name {
        let known = self
            .0
            .iter()
            .find(|(_, own)| *own == key)
            .map(|(cursor, _)| cursor.clone());
        known.unwrap_or_else(|| {
            Base64Variant::URL_SAFE
                .encode(&format!("{OWN_PREFIX}{key}"))
                .into()
        })
    }
}

const OWN_PREFIX: &str = "after:";
