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
pub enum RequestBody {
    Known {
        /// The same for equal bodies.
        digest: u64,
        /// Null if there is no body. `None` if it is only compared whole.
        value: Option<Json>,
    },
    /// The capture does not have it.
    Unknown,
}

impl RequestBody {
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
        let value = match serde_json::from_str(text.trim_start_matches('\u{feff}')) {
            _ if text.is_empty() => Json::Null,
            Ok(value) => value,
            _ if content_type.starts_with("application/x-www-form-urlencoded") => {
                form(form_urlencoded::parse(bytes))
            }
            _ if content_type.starts_with("multipart/") => without_boundary(text).into(),
            _ => text.into(),
        };
        Self::from_value(value)
    }

    pub fn from_value(value: Json) -> Self {
        Self::Known {
            digest: value_digest(&value),
            value: Some(value),
        }
    }

    /// `None` if it is only compared whole.
    pub fn value(&self) -> Option<&Json> {
        match self {
            Self::Known { value, .. } => value.as_ref(),
            Self::Unknown => None,
        }
    }

    pub fn digest(&self) -> Option<u64> {
        match self {
            Self::Known { digest, .. } => Some(*digest),
            Self::Unknown => None,
        }
    }

    pub fn is_graphql_query(&self) -> bool {
        let document = self.member("query").unwrap_or_default().trim_start();
        document.starts_with('{') || document.starts_with("query")
    }

    /// A digest of the name of the GraphQL operation or the RPC method that it asks for, or of nothing.
    pub fn operation(&self) -> u64 {
        let method = || self.member("jsonrpc").and(self.member("method"));
        // `mutation Add($title: String) {…}` is told by `mutation Add`.
        let heading = || {
            self.member("query")?
                .split('(')
                .next()
                .filter(|start| start.starts_with("mutation"))
        };
        let name = self
            .member("operationName")
            .or_else(method)
            .or_else(heading);
        digest(name.unwrap_or_default().as_bytes())
    }

    fn member(&self, name: &str) -> Option<&str> {
        self.value()?.get(name)?.as_str()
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

    /// Whether `sent` is this recorded body.
    pub fn admits(&self, sent: &Self) -> bool {
        match (self.value(), sent.value()) {
            (Some(recorded), Some(value)) => value_matches(recorded, value),
            _ => self.digest().is_some() && self.digest() == sent.digest(),
        }
    }
}

/// The first line of a multipart body is its boundary, which a browser draws anew.
fn without_boundary(text: &str) -> String {
    match text.lines().next() {
        Some(boundary) => text.replace(boundary, ""),
        None => text.to_owned(),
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
                .all(|(recorded, sent)| text_matches(recorded, sent))
    };
    recorded.method == line.method
        && (recorded.canonical == line.canonical
            || (is_at() && value_matches(&query(recorded), &query(line))))
}

fn value_matches(recorded: &Json, value: &Json) -> bool {
    match (recorded, value) {
        (Json::Text(recorded), _) if has_marker(recorded) => value
            .to_text()
            .is_some_and(|text| text_matches(recorded, &text)),
        (Json::List(recorded), Json::List(items)) => {
            recorded.len() == items.len()
                && recorded
                    .iter()
                    .zip(items.iter())
                    .all(|(recorded, item)| value_matches(recorded, item))
        }
        (Json::Object(recorded), Json::Object(members)) => {
            recorded.len() == members.len()
                && recorded.iter().all(|(name, recorded)| {
                    members
                        .get(name)
                        .is_some_and(|member| value_matches(recorded, member))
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
