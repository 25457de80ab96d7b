//! Keeps each distinct value once, so that an entity which a thousand answers show takes the memory of one.

use alloc::rc::Rc;
use core::hash::{BuildHasher, Hasher};

use afterwire_base::prelude::*;
use foldhash::fast::FixedState;

use super::{Json, Map, Name, Object, Set};

/// About what the allocator and the pool's tables take for each text, array and object, beside its content.
const TEXT_OVERHEAD: usize = 40;
const CONTAINER_OVERHEAD: usize = 96;
const ITEM_BYTES: usize = 16;
const MEMBER_BYTES: usize = 48;

/// The values that have been kept.
#[derive(Default)]
pub struct Pool {
    names: Set<Name>,
    /// Arrays and objects, by a hash of the addresses of their parts.
    containers: Map<u64, Json>,
    bytes: usize,
}

impl Pool {
    /// About how much memory all that was kept takes.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// The one copy of `text`.
    pub fn name(&mut self, text: &str) -> Name {
        if let Some(known) = self.names.get(text) {
            return known.clone();
        }
        self.bytes += text.len() + TEXT_OVERHEAD;
        let name = Name::from(text);
        self.names.insert(name.clone());
        name
    }

    /// The one copy of `value`.
    pub fn keep(&mut self, value: &Json) -> Json {
        match value {
            Json::Null | Json::Bool(_) | Json::Number(_) => value.clone(),
            Json::Text(text) => Json::Text(self.name(text)),
            Json::List(items) => {
                let items = items.iter().map(|item| self.keep(item)).collect();
                self.keep_list(items)
            }
            Json::Object(members) => {
                let members = members
                    .iter()
                    .map(|(name, value)| (self.name(name), self.keep(value)))
                    .collect();
                self.keep_object(members)
            }
        }
    }

    fn keep_list(&mut self, items: Vec<Json>) -> Json {
        let mut hasher = FixedState::default().build_hasher();
        for item in &items {
            hasher.write_u64(address(item));
        }
        let hash = hasher.finish();
        match self.containers.get(&hash) {
            Some(known) if known.as_list() == Some(&items) => known.clone(),
            _ => self.add(hash, items.len() * ITEM_BYTES, items.into()),
        }
    }

    fn keep_object(&mut self, members: Vec<(Name, Json)>) -> Json {
        let mut hasher = FixedState::default().build_hasher();
        hasher.write_u8(b'{');
        for (name, value) in &members {
            hasher.write_usize(name.as_ptr().addr());
            hasher.write_u64(address(value));
        }
        let hash = hasher.finish();
        let pairs = members.iter().map(|(name, value)| (name, value));
        match self.containers.get(&hash) {
            Some(known) if known.as_object().is_some() && known.members().eq(pairs) => {
                known.clone()
            }
            _ => self.add(
                hash,
                members.len() * MEMBER_BYTES,
                Object::from_iter(members).into(),
            ),
        }
    }

    fn add(&mut self, hash: u64, bytes: usize, container: Json) -> Json {
        self.bytes += bytes + CONTAINER_OVERHEAD;
        self.containers.insert(hash, container.clone());
        container
    }
}

/// Parts are pooled before their whole, so equal parts have one address.
fn address(value: &Json) -> u64 {
    match value {
        Json::Null => 0,
        Json::Bool(is_true) => 1 + u64::from(*is_true),
        // `1` and `1.0` are equal, but each keeps its spelling.
        Json::Number(number) => {
            !number.as_f64().unwrap_or_default().to_bits() ^ u64::from(number.is_f64())
        }
        Json::Text(text) => text.as_ptr().addr() as u64,
        Json::List(items) => Rc::as_ptr(items).addr() as u64,
        Json::Object(members) => Rc::as_ptr(members).addr() as u64,
    }
}
