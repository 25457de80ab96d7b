//! A recorded answer with holes, where it repeats something of its entity or of its request.

use alloc::rc::Rc;

use afterwire_api::Rules;
use afterwire_base::prelude::*;
use jiff::Timestamp;

use super::clock::{Clock, Format};
use super::text::stands_alone;
use super::value::{Json, Name, Object};

#[derive(Debug, Clone, PartialEq)]
pub enum Mould {
    Fixed(Json),
    /// The entity's identity, of this value's type.
    Key(Json),
    /// The identity between each two of these.
    Around(Vec<Name>),
    /// The time of the request.
    Now(Format),
    /// A member of the request's body.
    Sent(Name),
    /// The entity, as the answer shows it.
    Entity,
    Object(Vec<(Name, Mould)>),
    List(Vec<Mould>),
}

/// What fills the holes.
#[derive(Clone, Copy, Default)]
pub struct Filling<'f> {
    pub key: &'f str,
    pub now: Option<Timestamp>,
    pub sent: Option<&'f Object>,
    pub entity: Option<&'f Rc<Object>>,
}

impl Mould {
    /// Makes a hole of whatever in `value` comes from `filling`.
    pub fn of(value: &Json, filling: Filling<'_>, rules: Rules) -> Self {
        Self::named("", value, filling, rules)
    }

    fn named(name: &str, value: &Json, filling: Filling<'_>, rules: Rules) -> Self {
        // A status or a count may happen to be the identity, but is not named like one.
        let is_key = value.key().is_some_and(|key| *key == *filling.key)
            && !super::text::mentions(
                name,
                "code status errno count total affected changes version rows",
            );
        match value {
            Json::Object(own) if filling.entity.is_some_and(|entity| Rc::ptr_eq(own, entity)) => {
                Self::Entity
            }
            Json::Object(members) => Self::Object(
                members
                    .iter()
                    .map(|(name, own)| (name.clone(), Self::named(name, own, filling, rules)))
                    .collect(),
            ),
            Json::List(items) => Self::List(
                items
                    .iter()
                    .map(|own| Self::named(name, own, filling, rules))
                    .collect(),
            ),
            _ if is_key && !filling.key.is_empty() => Self::Key(value.alike("0")),
            _ if filling
                .sent
                .is_some_and(|sent| sent.get(name) == Some(value)) =>
            {
                Self::Sent(name.into())
            }
            _ => Clock::near(value, filling.now, rules)
                .map(|clock| Self::Now(clock.format))
                .or_else(|| around(value.str()?, filling.key))
                .unwrap_or_else(|| Self::Fixed(value.clone())),
        }
    }

    pub fn fill(&self, filling: Filling<'_>) -> Json {
        match self {
            Self::Fixed(value) => value.clone(),
            Self::Key(like) => like.alike(filling.key),
            Self::Around(texts) => texts.join(filling.key).into(),
            Self::Now(format) => format.spell(filling.now.unwrap_or_default()),
            Self::Sent(name) => filling
                .sent
                .and_then(|sent| sent.get(name))
                .cloned()
                .unwrap_or_default(),
            Self::Entity => filling
                .entity
                .cloned()
                .map(Json::Object)
                .unwrap_or_default(),
            Self::Object(members) => Object::from_iter(
                members
                    .iter()
                    .map(|(name, own)| (name.clone(), own.fill(filling))),
            )
            .into(),
            Self::List(items) => Vec::from_iter(items.iter().map(|own| own.fill(filling))).into(),
        }
    }
}

fn around(text: &str, key: &str) -> Option<Mould> {
    let (mut texts, mut rest) = (Vec::new(), 0);
    for (start, _) in text.match_indices(key).filter(|_| !key.is_empty()) {
        if stands_alone(text, start, start + key.len()) {
            texts.push(text[rest..start].into());
            rest = start + key.len();
        }
    }
    (!texts.is_empty()).then(|| Mould::Around([texts, vec![text[rest..].into()]].concat()))
}
