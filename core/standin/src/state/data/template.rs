//! A recorded body with holes where it repeats something of its entity or of its request.
//!
//! `{"id": 7, "url": "/books/7"}`, recorded for book 7, becomes a template with two holes for the identity.

use alloc::rc::Rc;

use afterwire_api::value::{Json, Name, Object};
use afterwire_base::prelude::*;
use jiff::Timestamp;

use super::clock::{Clock, Format};
use super::spelling::{mentions, stands_alone};

/// A member with one of these words equals the identity only by chance, as in `{"affected": 1}` for entity 1.
const NO_IDENTITY_WORDS: &[&str] = &[
    "code", "status", "errno", "count", "total", "affected", "changes", "version", "rows",
];

#[derive(Debug, Clone)]
pub enum BodyTemplate {
    Fixed(Json),
    /// The entity's identity, as a number if this recorded one is.
    Identity(Json),
    /// Text that has the identity between each two of these pieces: `["/books/", "/cover"]`.
    AroundIdentity(Vec<Name>),
    /// The time of the request.
    Now(Format),
    /// A member of the request's body.
    Sent(Name),
    /// The entity itself.
    Entity,
    Object(Vec<(Name, BodyTemplate)>),
    List(Vec<BodyTemplate>),
}

/// What fills the holes.
#[derive(Clone, Copy, Default)]
pub struct Filling<'f> {
    /// The entity's identity. A document has an empty one.
    pub key: &'f str,
    pub now: Option<Timestamp>,
    pub sent: Option<&'f Object>,
    pub entity: Option<&'f Rc<Object>>,
}

impl BodyTemplate {
    /// Makes a hole of whatever in `body` comes from `filling`.
    pub fn from_recording(body: &Json, filling: Filling<'_>) -> Self {
        Self::from_member("", body, filling)
    }

    fn from_member(name: &str, value: &Json, filling: Filling<'_>) -> Self {
        match value {
            Json::Object(object)
                if filling
                    .entity
                    .is_some_and(|entity| Rc::ptr_eq(object, entity)) =>
            {
                Self::Entity
            }
            Json::Object(members) => {
                let templates = members
                    .iter()
                    .map(|(name, member)| (name.clone(), Self::from_member(name, member, filling)));
                Self::Object(templates.collect())
            }
            Json::List(items) => {
                let templates = items
                    .iter()
                    .map(|item| Self::from_member(name, item, filling));
                Self::List(templates.collect())
            }
            Json::Null | Json::Bool(_) | Json::Number(_) | Json::Text(_) => {
                Self::from_scalar(name, value, filling)
            }
        }
    }

    fn from_scalar(name: &str, value: &Json, filling: Filling<'_>) -> Self {
        let equals_key = !filling.key.is_empty() && value.to_key().as_deref() == Some(filling.key);
        if equals_key && !mentions(name, NO_IDENTITY_WORDS) {
            Self::Identity(value.clone())
        } else if filling
            .sent
            .is_some_and(|sent| sent.get(name) == Some(value))
        {
            Self::Sent(name.into())
        } else if let Some(clock) = Clock::parse_near(value, filling.now) {
            Self::Now(clock.format)
        } else if let Some(pieces) = value
            .as_str()
            .and_then(|text| split_at_key(text, filling.key))
        {
            Self::AroundIdentity(pieces)
        } else {
            Self::Fixed(value.clone())
        }
    }

    pub fn fill(&self, filling: Filling<'_>) -> Json {
        match self {
            Self::Fixed(value) => value.clone(),
            Self::Identity(recorded) => recorded.retyped(filling.key),
            Self::AroundIdentity(pieces) => pieces.join(filling.key).into(),
            Self::Now(format) => format.spell(filling.now.unwrap_or_default()),
            Self::Sent(name) => filling
                .sent
                .and_then(|sent| sent.get(name))
                .cloned()
                .unwrap_or_default(),
            Self::Entity => filling.entity.cloned().map_or(Json::Null, Json::Object),
            Self::Object(members) => {
                let filled = members
                    .iter()
                    .map(|(name, member)| (name.clone(), member.fill(filling)));
                Object::from_iter(filled).into()
            }
            Self::List(items) => items.iter().map(|item| item.fill(filling)).collect(),
        }
    }
}

/// The pieces of `text` around each place where `key` stands alone. `None` if it does nowhere.
fn split_at_key(text: &str, key: &str) -> Option<Vec<Name>> {
    if key.is_empty() {
        return None;
    }
    let mut pieces = Vec::new();
    let mut piece_start = 0;
    for (start, _) in text.match_indices(key) {
        let end = start + key.len();
        if stands_alone(text, start, end) {
            pieces.push(text[piece_start..start].into());
            piece_start = end;
        }
    }
    pieces.push(text[piece_start..].into());
    (pieces.len() > 1).then_some(pieces)
}
