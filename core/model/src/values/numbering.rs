//! A number inside a value: `7`, `"7"`, `"INV-007"`, or the base64 of `Book:7`.

use super::text::Base64Variant;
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
        let base64 = Base64Variant::of(texts.iter().copied()).filter(|_| !is_digits);
        let first = match base64 {
            Some(base64) => base64.decode(texts[0])?,
            None if super::text::is_random(texts[0]) => return None,
            None => texts[0].to_owned(),
        };
        let end = first.rfind(|character: char| character.is_ascii_digit())? + 1;
        let prefix = first[..end].trim_end_matches(|character: char| character.is_ascii_digit());
        let digits = &first[prefix.len()..end];
        let numbering = Self {
            is_text: true,
            prefix: prefix.to_owned(),
            suffix: first[end..].to_owned(),
            width: if digits.starts_with('0') {
                digits.len()
            } else {
                0
            },
            base64,
        };
        values
            .iter()
            .all(|value| numbering.read(value).is_some())
            .then_some(numbering)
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
