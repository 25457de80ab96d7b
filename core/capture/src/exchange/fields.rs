//! Headers, trailers, cookies and form parameters, alike from every shape that producers write.
//!
//! A part of a record goes in, and its fields come out. They are never sorted or merged.

use afterwire_base::prelude::*;
use afterwire_base::tree::{Credential, Value};

use crate::layers::fields;

/// Named values, in their recorded order and with their repeats.
#[derive(Clone, Copy, Default)]
pub struct Fields<'a>(pub(crate) Value<'a>);

impl<'a> Fields<'a> {
    /// Each field. One whose value is a list counts once for each item.
    pub fn iter(self) -> impl Iterator<Item = Field<'a>> {
        fields::each(self.0).flat_map(|(name, values)| {
            fields::values(values).map(move |value| Field::new(name, value))
        })
    }

    /// The name and the value of each field whose name `is_wanted`, if both are text. The values of
    /// the others are not read, which saves time.
    #[inline]
    pub fn texts_of(
        self,
        is_wanted: impl Fn(&str) -> bool,
    ) -> impl Iterator<Item = (Cow<'a, str>, Cow<'a, str>)> {
        let wanted = fields::each(self.0).filter_map(move |(name, values)| {
            let name = name.text().filter(|name| is_wanted(name))?;
            Some((name, values))
        });
        wanted.flat_map(|(name, values)| {
            fields::values(values).filter_map(move |value| Some((name.clone(), value.text()?)))
        })
    }

    /// Each field of that name, in any case.
    pub fn named(self, name: &str) -> impl Iterator<Item = Field<'a>> {
        self.iter().filter(move |field| {
            let field_name = field.name.as_deref();
            field_name.is_some_and(|field_name| field_name.eq_ignore_ascii_case(name))
        })
    }
}

/// One of [`Fields`].
pub struct Field<'a> {
    /// The name as recorded; `None` if it is excluded.
    pub name: Option<Cow<'a, str>>,
    /// The value; `None` if it is excluded.
    pub value: Option<Cow<'a, str>>,
    /// Whether the gate took something out of the value.
    pub is_redacted: bool,
    /// What kind of credential the value was.
    pub credential: Option<Credential<&'a str>>,
}

impl<'a> Field<'a> {
    #[inline]
    fn new(name: Value<'a>, value: Value<'a>) -> Self {
        let text = match value {
            // Some producers write `Content-Length` and the like as numbers.
            Value::Number(number) => Some(number.literal.into()),
            _ => value.text(),
        };
        let credential = match value {
            Value::Redacted(mark) => mark.credential,
            _ => None,
        };
        Self {
            name: name.text(),
            value: text,
            is_redacted: value.is_redacted(),
            credential,
        }
    }

    /// The value, for output that has no null. An excluded one is spelled like `Bearer REDACTED`,
    /// and a missing one is empty.
    pub fn spelled(&self) -> Cow<'a, str> {
        match &self.value {
            Some(value) => value.clone(),
            None if self.is_redacted => Credential::dummy_value(self.credential).into(),
            None => "".into(),
        }
    }
}
