//! JSON that keeps its members' order and is cheap to copy, since one entity is in many answers.

use alloc::rc::Rc;
use core::fmt;

use afterwire_base::prelude::*;
use foldhash::fast::FixedState;
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

pub type Name = Rc<str>;
pub type Map<K, V> = indexmap::IndexMap<K, V, FixedState>;
pub type Set<T> = indexmap::IndexSet<T, FixedState>;
pub type Object = Map<Name, Json>;

/// Two values are equal whatever the order of their members and the spelling of their numbers.
#[derive(Debug, Clone, Default, Serialize)]
#[serde(untagged)]
pub enum Json {
    #[default]
    Null,
    Bool(bool),
    Number(serde_json::Number),
    Text(Name),
    List(Rc<Vec<Json>>),
    Object(Rc<Object>),
}

impl Json {
    pub fn get(&self, name: &str) -> Option<&Self> {
        self.object()?.get(name)
    }

    pub fn object(&self) -> Option<&Rc<Object>> {
        if let Self::Object(members) = self {
            Some(members)
        } else {
            None
        }
    }

    pub fn list(&self) -> Option<&[Self]> {
        if let Self::List(items) = self {
            Some(items)
        } else {
            None
        }
    }

    /// The members of an object. Nothing else has any.
    pub fn members(&self) -> impl Iterator<Item = (&Name, &Self)> {
        self.object().into_iter().flat_map(|members| members.iter())
    }

    /// The items of a list, or else the value itself.
    pub fn each(&self) -> &[Self] {
        self.list().unwrap_or(core::slice::from_ref(self))
    }

    pub fn str(&self) -> Option<&str> {
        if let Self::Text(text) = self {
            Some(text)
        } else {
            None
        }
    }

    pub fn float(&self) -> Option<f64> {
        if let Self::Number(number) = self {
            number.as_f64()
        } else {
            None
        }
    }

    pub fn integer(&self) -> Option<i64> {
        if let Self::Number(number) = self {
            number.as_i64()
        } else {
            None
        }
    }

    /// A number, or a string that spells one.
    pub fn numeric(&self) -> Option<f64> {
        self.float().or_else(|| decimal(self.str()?))
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn is_scalar(&self) -> bool {
        !matches!(self, Self::List(_) | Self::Object(_))
    }

    /// Whether it is null, false, zero or has nothing in it.
    pub fn is_blank(&self) -> bool {
        match self {
            Self::Null => true,
            Self::Bool(is_true) => !is_true,
            Self::Number(_) => self.float() == Some(0.0),
            Self::Text(text) => text.is_empty(),
            Self::List(items) => items.is_empty(),
            Self::Object(members) => members.is_empty(),
        }
    }

    /// A string or a number, as a path would spell it.
    pub fn key(&self) -> Option<Name> {
        match self {
            Self::Text(text) => Some(Rc::clone(text)),
            Self::Number(_) => self.spelled().map(Name::from),
            _ => None,
        }
    }

    /// A scalar, as a query would spell it.
    pub fn spelled(&self) -> Option<Cow<'_, str>> {
        match self {
            Self::Null => Some("null".into()),
            Self::Bool(is_true) => Some(if *is_true { "true" } else { "false" }.into()),
            Self::Number(number) => Some(
                ryu_js::Buffer::new()
                    .format(number.as_f64()?)
                    .to_owned()
                    .into(),
            ),
            Self::Text(text) => Some(Cow::Borrowed(text)),
            Self::List(_) | Self::Object(_) => None,
        }
    }

    /// `key`, as a number if this is one.
    pub fn alike(&self, key: &str) -> Self {
        let number = self.float().and_then(|_| key.parse::<i64>().ok());
        number.map_or_else(|| key.into(), Self::from)
    }

    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool(_) => "boolean",
            Self::Number(_) => "number",
            Self::Text(_) => "string",
            Self::List(_) => "array",
            Self::Object(_) => "object",
        }
    }

    /// The length of its JSON text.
    pub fn rendered_bytes(&self) -> usize {
        afterwire_base::json::serialize(self).len()
    }
}

/// The number that `text` spells in plain digits.
pub fn decimal(text: &str) -> Option<f64> {
    text.bytes()
        .all(|byte| byte.is_ascii_digit() || b"-.".contains(&byte))
        .then(|| text.parse().ok())?
}

impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Null, Self::Null) => true,
            (Self::Bool(own), Self::Bool(other)) => own == other,
            (Self::Number(own), Self::Number(other)) => own.as_f64() == other.as_f64(),
            (Self::Text(own), Self::Text(other)) => Rc::ptr_eq(own, other) || own == other,
            (Self::List(own), Self::List(other)) => Rc::ptr_eq(own, other) || own == other,
            (Self::Object(own), Self::Object(other)) => Rc::ptr_eq(own, other) || own == other,
            _ => false,
        }
    }
}

impl From<&str> for Json {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Json {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

impl From<i64> for Json {
    fn from(number: i64) -> Self {
        Self::Number(number.into())
    }
}

impl From<Object> for Json {
    fn from(members: Object) -> Self {
        Self::Object(members.into())
    }
}

impl From<Vec<Json>> for Json {
    fn from(items: Vec<Json>) -> Self {
        Self::List(items.into())
    }
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Any)
    }
}

struct Any;

impl<'de> Visitor<'de> for Any {
    type Value = Json;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Json, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Json, E> {
        Ok(Json::Bool(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Json, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Json, E> {
        Ok(Json::Number(value.into()))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Json, E> {
        Ok(serde_json::Number::from_f64(value).map_or(Json::Null, Json::Number))
    }

    fn visit_str<E>(self, value: &str) -> Result<Json, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Json, A::Error> {
        core::iter::from_fn(|| items.next_element().transpose())
            .collect::<Result<Vec<_>, _>>()
            .map(Json::from)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Json, A::Error> {
        core::iter::from_fn(|| members.next_entry().transpose())
            .collect::<Result<Object, _>>()
            .map(Json::from)
    }
}
