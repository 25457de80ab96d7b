//! A number inside a value: `7`, `"7"`, `"INV-007"`, or the base64 of `Book:7`.
//!
//! Takes examples, and gives a [`Numbering`] that reads and spells more of them.

use super::text::{Base64Variant, is_random};
use crate::prelude::*;

/// How numbers are spelled.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Numbering {
    is_text: bool,
    prefix: String,
    suffix: String,
    /// The least number of digits.
    width: usize,
    base64: Option<Base64Variant>,
}

impl Numbering {
    /// The one spelling of all of `values`, if they differ in nothing but a number.
    pub fn of(values: &[&Json]) -> Option<Self> {
        if values.first()?.as_i64().is_some() {
            return values
                .iter()
                .all(|value| value.as_i64().is_some())
                .then(Self::default);
        }
        let texts: Vec<&str> = values
            .iter()
            .map(|value| value.as_str())
            .collect::<Option<_>>()?;
        let is_digits = texts
            .iter()
            .all(|text| text.bytes().all(|byte| byte.is_ascii_digit()));
        // Digits alone may be valid base64 by chance.
        let base64 = if is_digits {
            None
        } else {
            Base64Variant::detect(texts.iter().copied())
        };
        let first = match base64 {
            Some(base64) => base64.decode(texts[0])?,
            None if is_random(texts[0]) => return None,
            None => texts[0].to_owned(),
        };
        let numbering = Self::from_example(&first, base64)?;
        let reads_all = values.iter().all(|value| numbering.read(value).is_some());
        reads_all.then_some(numbering)
    }

    /// The last run of digits in a text is taken for its number: the `007` of `2026-INV-007`.
    fn from_example(text: &str, base64: Option<Base64Variant>) -> Option<Self> {
        let is_digit = |character: char| character.is_ascii_digit();
        let end = text.rfind(is_digit)? + 1;
        let prefix = text[..end].trim_end_matches(is_digit);
        let digits = &text[prefix.len()..end];
        let is_padded = digits.starts_with('0');
        Some(Self {
            is_text: true,
            prefix: prefix.to_owned(),
            suffix: text[end..].to_owned(),
            width: if is_padded { digits.len() } else { 0 },
            base64,
        })
    }

    /// Whether nothing but the number is written.
    pub fn is_bare(&self) -> bool {
        self.prefix.is_empty() && self.suffix.is_empty() && self.base64.is_none()
    }

    pub fn read(&self, value: &Json) -> Option<i64> {
        if self.is_bare() {
            return value.to_integer();
        }
        let text = match self.base64 {
            Some(base64) => base64.decode(value.as_str()?)?,
            None => value.as_str()?.to_owned(),
        };
        text.strip_prefix(&self.prefix)?
            .strip_suffix(&self.suffix)?
            .parse()
            .ok()
    }

    pub fn spell(&self, number: i64) -> Json {
        if !self.is_text {
            return number.into();
        }
        let text = format!(
            "{}{number:0width$}{}",
            self.prefix,
            self.suffix,
            width = self.width
        );
        match self.base64 {
            Some(base64) => base64.encode(&text).into(),
            None => text.into(),
        }
    }
}
