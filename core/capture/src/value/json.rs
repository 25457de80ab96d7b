//! The value itself.

use alloc::rc::Rc;
use core::fmt;

use afterwire_base::prelude::*;
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::{Name, Object};

/// Any JSON value. Two are equal whatever the order of their members and the spelling of their numbers.
#[derive(Debug, Clone, Default, Serialize)]
#[serde(untagged)]
pub enum Json {
    /// `null`.
    #[default]
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// A number.
    Number(serde_json::Number),
    /// A string.
    Text(Name),
    /// An array.
    List(Rc<Vec<Json>>),
    /// An object.
    Object(Rc<Object>),
}

impl Json {
    /// An object with these members.
    pub fn object<'n>(members: impl IntoIterator<Item = (&'n str, Self)>) -> Self {
        let members = members
            .into_iter()
            .map(|(name, value)| (Name::from(name), value));
        Object::from_iter(members).into()
    }

    /// The value that `text` spells, or `None` if it is not JSON.
    pub fn parse(text: &str) -> Option<Self> {
        serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()
    }

    /// An object's member.
    pub fn get(&self, name: &str) -> Option<&Self> {
        self.as_object()?.get(name)
    }

    /// The members of an object.
    pub fn as_object(&self) -> Option<&Rc<Object>> {
        match self {
            Self::Object(members) => Some(members),
            _ => None,
        }
    }

    /// The items of an array.
    pub fn as_list(&self) -> Option<&[Self]> {
        match self {
            Self::List(items) => Some(items),
            _ => None,
        }
    }

    /// The text of a string.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The value of a flag.
    pub fn as_bool(&self) -> Option<bool> {
        match self {
            Self::Bool(is_true) => Some(*is_true),
            _ => None,
        }
    }

    /// Any number.
    pub fn as_f64(&self) -> Option<f64> {
        match self {
            Self::Number(number) => number.as_f64(),
            _ => None,
        }
    }

    /// A number that is written without a fraction.
    pub fn as_i64(&self) -> Option<i64> {
        match self {
            Self::Number(number) => number.as_i64(),
            _ => None,
        }
    }

    /// A number, or a string that spells one: `2.5` and `"2.50"` both give 2.5.
    pub fn to_number(&self) -> Option<f64> {
        self.as_f64().or_else(|| parse_decimal(self.as_str()?))
    }

    /// An integer, or a string that spells one.
    pub fn to_integer(&self) -> Option<i64> {
        self.as_i64().or_else(|| self.as_str()?.parse().ok())
    }

    /// The members of an object. No other value has any.
    pub fn members(&self) -> impl Iterator<Item = (&Name, &Self)> + Clone {
        self.as_object()
            .into_iter()
            .flat_map(|members| members.iter())
    }

    /// The items of an array, or else the value alone.
    pub fn items(&self) -> &[Self] {
        self.as_list().unwrap_or(core::slice::from_ref(self))
    }

    /// Whether it is `null`.
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// Whether it is neither an array nor an object.
    pub fn is_scalar(&self) -> bool {
        !matches!(self, Self::List(_) | Self::Object(_))
    }

    /// Whether it is null, false or zero, or has nothing in it.
    pub fn is_blank(&self) -> bool {
        match self {
            Self::Null => true,
            Self::Bool(is_true) => !is_true,
            Self::Number(_) => self.as_f64() == Some(0.0),
            Self::Text(text) => text.is_empty(),
            Self::List(items) => items.is_empty(),
            Self::Object(members) => members.is_empty(),
        }
    }

    /// A string or a number as a URL's path would spell it, so that `7` and `"7"` name the same thing.
    pub fn to_key(&self) -> Option<Name> {
        match self {
            Self::Text(text) => Some(Rc::clone(text)),
            Self::Number(_) => self.to_text().map(Name::from),
            _ => None,
        }
    }

    /// A scalar as a query would spell it.
    pub fn to_text(&self) -> Option<Cow<'_, str>> {
        match self {
            Self::Null => Some("null".into()),
            Self::Bool(is_true) => Some(if *is_true { "true" } else { "false" }.into()),
            Self::Number(number) if !number.is_f64() => Some(number.to_string().into()),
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

    /// `key` in this value's type: `"7"` gives `7` beside a number, and `"7"` beside anything else.
    pub fn retyped(&self, key: &str) -> Self {
        match (self, key.parse::<i64>()) {
            (Self::Number(_), Ok(number)) => number.into(),
            _ => key.into(),
        }
    }

    /// The name that JSON Schema has for its type.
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

    /// Its JSON text, without white space.
    pub fn serialize(&self) -> String {
        afterwire_base::json::serialize(self)
    }
}

/// The number that `text` spells in plain digits. `1e3` and `inf` are words here.
pub fn parse_decimal(text: &str) -> Option<f64> {
    let is_plain = text
        .bytes()
        .all(|byte| byte.is_ascii_digit() || b"-.".contains(&byte));
    is_plain.then(|| text.parse().ok())?
}

impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Null, Self::Null) => true,
            (Self::Bool(left), Self::Bool(right)) => left == right,
            // Two long integers may differ by less than a float can show.
            (Self::Number(left), Self::Number(right)) if !left.is_f64() && !right.is_f64() => {
                left == right
            }
            (Self::Number(left), Self::Number(right)) => left.as_f64() == right.as_f64(),
            (Self::Text(left), Self::Text(right)) => Rc::ptr_eq(left, right) || left == right,
            (Self::List(left), Self::List(right)) => Rc::ptr_eq(left, right) || left == right,
            (Self::Object(left), Self::Object(right)) => Rc::ptr_eq(left, right) || left == right,
            _ => false,
        }
    }
}

impl From<bool> for Json {
    fn from(is_true: bool) -> Self {
        Self::Bool(is_true)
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

impl From<Name> for Json {
    fn from(text: Name) -> Self {
        Self::Text(text)
    }
}

impl From<i64> for Json {
    fn from(number: i64) -> Self {
        Self::Number(number.into())
    }
}

/// A whole number is written without a fraction, and one that is not finite is `null`.
impl From<f64> for Json {
    fn from(number: f64) -> Self {
        let whole = number as i64;
        if whole as f64 == number {
            return whole.into();
        }
        serde_json::Number::from_f64(number).map_or(Self::Null, Self::Number)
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

impl FromIterator<Json> for Json {
    fn from_iter<I: IntoIterator<Item = Json>>(items: I) -> Self {
        Vec::from_iter(items).into()
    }
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(JsonVisitor)
    }
}

struct JsonVisitor;

impl<'de> Visitor<'de> for JsonVisitor {
    type Value = Json;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Json, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Json, E> {
        Ok(value.into())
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

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Json, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = access.next_element()? {
            items.push(item);
        }
        Ok(items.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Json, A::Error> {
        let mut members = Object::default();
        while let Some((name, value)) = access.next_entry()? {
            members.insert(name, value);
        }
        Ok(members.into())
    }
}
