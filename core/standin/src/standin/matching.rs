//! Whether a request is a recorded one. A redaction marker in the recording stands for any value.

use core::hash::BuildHasher;

use afterwire_base::prelude::*;
use afterwire_base::tree::MARKER;
use foldhash::quality::FixedState;

use super::request_line::RequestLine;
use afterwire_api::value::{Json, Object};

/// A longer body is only compared whole.
const LONGEST: usize = afterwire_base::limits::STATE_BODY_BYTES;

/// A request's body, without what differs each time that the same one is sent.
#[derive(Debug, Clone, PartialEq)]
pub enum Sent {
    Known {
        /// The same for equal bodies.
        digest: u64,
        /// Null if there is no body. `None` if it is only compared whole.
        value: Option<Json>,
    },
    /// The capture does not have it.
    Unknown,
}

impl Sent {
    pub fn parse(content_type: &str, bytes: &[u8]) -> Self {
        let content_type = content_type.to_ascii_lowercase();
        let Some(text) = str::from_utf8(bytes)
            .ok()
            .filter(|text| text.len() <= LONGEST)
        else {
            return Self::Known {
                digest: digest(bytes),
                value: None,
            };
        };
        Self::from_value(
            match serde_json::from_str(text.trim_start_matches('\u{feff}')) {
                _ if text.is_empty() => Json::Null,
                Ok(value) => value,
                _ if content_type.starts_with("application/x-www-form-urlencoded") => {
                    form(form_urlencoded::parse(bytes))
                }
                // The first line of a multipart body is its boundary, which a browser draws anew.
                _ if content_type.starts_with("multipart/") => text
                    .lines()
                    .next()
                    .map_or(text.to_owned(), |boundary| text.replace(boundary, ""))
                    .into(),
                _ => text.into(),
            },
        )
    }

    pub fn from_value(value: Json) -> Self {
        Self::Known {
            digest: value_digest(&value),
            value: Some(value),
        }
    }

    pub fn is_graphql_query(&self) -> bool {
        let Self::Known {
            value: Some(body), ..
        } = self
        else {
            return false;
        };
        body.get("query")
            .and_then(Json::as_str)
            .map(str::trim_start)
            .is_some_and(|document| document.starts_with('{') || document.starts_with("query"))
    }

    /// What a recording keeps of it: only the digest, unless it has a marker, which other values match too.
    pub fn summary(self) -> Self {
        match self {
            Self::Known { digest, value } => Self::Known {
                digest,
                value: value.filter(value_has_marker),
            },
            Self::Unknown => self,
        }
    }

    pub fn admits(&self, other: &Self) -> bool {
        match (self, other) {
            (
                Self::Known {
                    value: Some(recorded),
                    ..
                },
                Self::Known {
                    value: Some(value), ..
                },
            ) => value_matches(recorded, value),
            (
                Self::Known {
                    digest: recorded, ..
                },
                Self::Known { digest, .. },
            ) => recorded == digest,
            (Self::Unknown, _) | (_, Self::Unknown) => false,
        }
    }
}

/// The same for equal values, whatever the order of their members and the spelling of their numbers.
fn value_digest(value: &Json) -> u64 {
    let hasher = FixedState::default();
    let content = match value {
        Json::Null => 0,
        Json::Bool(is_true) => u64::from(*is_true),
        // Adding zero makes `-0` into `0`.
        Json::Number(_) => (value.as_f64().unwrap_or_default() + 0.0).to_bits(),
        Json::Text(text) => hasher.hash_one(text),
        Json::List(items) => items.iter().fold(0, |before, item| {
            hasher.hash_one((before, value_digest(item)))
        }),
        Json::Object(members) => members
            .iter()
            .map(|(name, member)| hasher.hash_one((name, value_digest(member))))
            .fold(0, u64::wrapping_add),
    };
    hasher.hash_one((value.type_name(), content))
}

fn value_has_marker(value: &Json) -> bool {
    match value {
        Json::Text(text) => has_marker(text),
        Json::List(items) => items.iter().any(value_has_marker),
        Json::Object(members) => members.values().any(value_has_marker),
        Json::Null | Json::Bool(_) | Json::Number(_) => false,
    }
}

pub fn digest(bytes: &[u8]) -> u64 {
    FixedState::default().hash_one(bytes)
}

/// A form, as an object with a list of values for each name.
pub fn form<'f>(pairs: impl Iterator<Item = (Cow<'f, str>, Cow<'f, str>)>) -> Json {
    let mut members = Object::default();
    for (name, value) in pairs {
        let values = members
            .entry(name.into())
            .or_insert_with(|| Vec::new().into());
        *values = [values.items(), &[Json::from(&*value)]].concat().into();
    }
    members.into()
}

pub fn has_marker(text: &str) -> bool {
    text.contains(MARKER)
}

/// Whether a request has the method, the path and the query of a recorded one.
pub fn line_matches(recorded: &RequestLine, line: &RequestLine) -> bool {
    let query = |line: &RequestLine| {
        // A cache buster is there to differ.
        let pairs = line.query.iter().filter(|pair| &*pair.name != "_");
        form(pairs.map(|pair| (Cow::Borrowed(&*pair.name), Cow::Borrowed(&*pair.value))))
    };
    let is_at = || {
        recorded.segments.len() == line.segments.len()
            && recorded
                .segments
                .iter()
                .zip(&line.segments)
                .all(|(own, other)| text_matches(own, other))
    };
    recorded.method == line.method
        && (recorded.canonical == line.canonical
            || (is_at() && value_matches(&query(recorded), &query(line))))
}

fn value_matches(recorded: &Json, value: &Json) -> bool {
    match (recorded, value) {
        (Json::Text(own), _) if has_marker(own) => {
            value.to_text().is_some_and(|text| text_matches(own, &text))
        }
        (Json::List(own), Json::List(items)) => {
            own.len() == items.len()
                && own
                    .iter()
                    .zip(items.iter())
                    .all(|(own, item)| value_matches(own, item))
        }
        (Json::Object(own), Json::Object(members)) => {
            own.len() == members.len()
                && own.iter().all(|(name, own)| {
                    members
                        .get(name)
                        .is_some_and(|member| value_matches(own, member))
                })
        }
        _ => recorded == value,
    }
}

fn text_matches(recorded: &str, text: &str) -> bool {
    let mut pieces = recorded.split(MARKER);
    let Some(mut rest) = pieces.next().and_then(|first| text.strip_prefix(first)) else {
        return false;
    };
    let mut pieces = pieces.map(without_number).peekable();
    while let Some(piece) = pieces.next() {
        match rest.split_once(piece) {
            _ if pieces.peek().is_none() => return rest.ends_with(piece),
            Some((_, after)) => rest = after,
            None => return false,
        }
    }
    rest.is_empty()
}

/// What follows a marker, after the number of a placeholder.
fn without_number(piece: &str) -> &str {
    let numbered = piece
        .strip_prefix('-')
        .filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    numbered.map_or(piece, |rest| {
        rest.trim_start_matches(|c: char| c.is_ascii_digit())
    })
}
