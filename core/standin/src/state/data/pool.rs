//! Reads bodies into values, and keeps each distinct value once.

use alloc::rc::Rc;
use core::hash::{BuildHasher, Hasher};

use afterwire_base::limits::{self, Budget};
use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Value};
use foldhash::fast::FixedState;

use super::value::{Json, Map, Name, Object, Set};

pub struct Pool {
    names: Set<Name>,
    /// Lists and objects, by a hash of the addresses of their parts.
    containers: Map<u64, Json>,
    unpaid: usize,
    budget: Budget,
}

impl Default for Pool {
    fn default() -> Self {
        let remedy = "Work on a part of the capture, selected when it is inspected (--record).";
        let (names, containers, unpaid) = Default::default();
        Self {
            names,
            containers,
            unpaid,
            budget: Budget::new("the state of this application", remedy),
        }
    }
}

impl Pool {
    /// Charges `bytes`, and all that was kept since the last charge.
    pub fn charge(&mut self, bytes: usize) -> Result<()> {
        self.budget
            .charge(bytes + core::mem::take(&mut self.unpaid))
    }

    pub fn name(&mut self, text: &str) -> Name {
        self.names.get(text).cloned().unwrap_or_else(|| {
            self.unpaid += text.len() + 40;
            let name = Name::from(text);
            self.names.insert(name.clone());
            name
        })
    }

    /// The value of a body, if it is usable: not too long, with exact numbers, and without `__proto__`.
    pub fn parse(&mut self, text: &str) -> Option<Json> {
        let (text, arena) = (text.trim_start_matches('\u{feff}'), Arena::new());
        (text.len() <= limits::STATE_BODY_BYTES).then_some(())?;
        self.keep(afterwire_base::json::parse(text, &arena, limits::NESTING).ok()?)
    }

    fn keep(&mut self, value: Value<'_>) -> Option<Json> {
        let mut hasher = FixedState::default().build_hasher();
        match value {
            Value::Null => Some(Json::Null),
            Value::Bool(is_true) => Some(Json::Bool(is_true)),
            Value::Number(number) => number
                .is_safe()
                .then(|| number.literal.parse().ok().map(Json::Number))?,
            Value::Array(items) => {
                let items: Vec<_> = items
                    .iter()
                    .map(|&item| self.keep(item))
                    .collect::<Option<_>>()?;
                items
                    .iter()
                    .for_each(|item| hasher.write_u64(address(item)));
                let known = self
                    .containers
                    .get(&hasher.finish())
                    .filter(|own| own.list() == Some(&items));
                Some(
                    known.cloned().unwrap_or_else(|| {
                        self.add(hasher.finish(), items.len() * 16, items.into())
                    }),
                )
            }
            Value::Object(members) => {
                let mut pairs = Vec::with_capacity(members.len());
                hasher.write_u8(b'{');
                for member in members {
                    let name = Some(self.name(&member.name.get()))
                        .filter(|name| &**name != "__proto__")?;
                    let value = self.keep(member.value)?;
                    hasher.write_usize(name.as_ptr().addr());
                    hasher.write_u64(address(&value));
                    pairs.push((name, value));
                }
                let is_same = |own: &&Json| {
                    own.members()
                        .eq(pairs.iter().map(|(name, value)| (name, value)))
                };
                let known = self
                    .containers
                    .get(&hasher.finish())
                    .filter(|own| own.object().is_some())
                    .filter(is_same);
                let known = known.cloned();
                Some(known.unwrap_or_else(|| {
                    self.add(
                        hasher.finish(),
                        pairs.len() * 48,
                        Object::from_iter(pairs).into(),
                    )
                }))
            }
            _ => Some(Json::Text(self.name(&value.text()?))),
        }
    }

    fn add(&mut self, hash: u64, bytes: usize, container: Json) -> Json {
        self.unpaid += bytes + 96;
        self.containers.insert(hash, container.clone());
        container
    }
}

/// Parts are pooled before their whole, so equal ones have one address.
fn address(value: &Json) -> u64 {
    match value {
        Json::Null => 0,
        Json::Bool(is_true) => 1 + u64::from(*is_true),
        Json::Number(number) => number
            .as_f64()
            .map_or(0, |own| !own.to_bits() ^ u64::from(number.is_f64())),
        Json::Text(text) => text.as_ptr().addr() as u64,
        Json::List(items) => Rc::as_ptr(items).addr() as u64,
        Json::Object(members) => Rc::as_ptr(members).addr() as u64,
    }
}
