//! Requests and responses, whether recorded or served.

use afterwire_api::value::{Json, Name, Object};
use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Value};
use afterwire_base::{json, limits};
use jiff::Timestamp;

use super::location;
use super::tool::ToolId;

/// A call's index in the timeline.
pub type Position = usize;

/// A recorded request and its response.
pub struct Call {
    /// That of its record.
    pub ordinal: u64,
    pub position: Position,
    /// `None` if the manifest excludes it, as it does pages and scripts.
    pub tool: Option<ToolId>,
    pub purpose: Purpose,
    pub started: Option<Timestamp>,
    /// When it ran: in microseconds or, if the capture is not timed, by its position.
    pub span: core::ops::Range<i64>,
    /// Whether its URL was redacted, so that it may have gone anywhere.
    pub has_unknown_target: bool,
    pub request: Request,
    pub response: Response,
}

/// What a call does to the state.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// A `GET`.
    Read,
    /// A `POST` that only reads.
    Query,
    /// It may have changed the state.
    Write,
    /// A write that failed, or another method.
    Idle,
}

#[derive(Debug, Clone)]
pub struct Request {
    pub method: Name,
    /// Decoded, and without the empty ones.
    pub segments: Box<[Name]>,
    pub query: Box<[QueryPair]>,
    /// The path and the query in one spelling: `/books/?b=2&a=1` has the line `/books?a=1&b=2`.
    pub line: Name,
    pub body: Body,
}

/// One `name=value` of a query, decoded.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct QueryPair {
    pub name: Name,
    pub value: Name,
}

#[derive(Debug, Clone, Default)]
pub struct Response {
    /// 0 if none came.
    pub status: u16,
    pub content_type: Option<Name>,
    pub body: Body,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Body {
    #[default]
    Empty,
    Json(Json),
    /// It is no JSON, is too long, or has something that would not be served as it was recorded.
    Unusable,
}

impl Call {
    /// The value that it was answered with, if it succeeded.
    pub fn answer(&self) -> Option<&Json> {
        self.response
            .body
            .as_json()
            .filter(|_| self.response.is_success())
    }

    /// Whether it had finished when `other` began.
    pub fn precedes(&self, other: &Self) -> bool {
        self.position < other.position && self.span.end <= other.span.start
    }
}

impl Request {
    /// A request without a body. `keep` makes a name of each text.
    pub fn new(method: &str, path: &str, query: &str, keep: &mut dyn FnMut(&str) -> Name) -> Self {
        let segments: Box<[Name]> = location::segments(path)
            .map(|segment| keep(&segment))
            .collect();
        let query: Box<[QueryPair]> = form_urlencoded::parse(query.as_bytes())
            .map(|(name, value)| QueryPair {
                name: keep(&name),
                value: keep(&value),
            })
            .collect();
        Self {
            method: keep(method),
            line: keep(&spell_line(&segments, &query)),
            segments,
            query,
            body: Body::Empty,
        }
    }

    /// The path of its line.
    pub fn location(&self) -> &str {
        self.line
            .split_once('?')
            .map_or(&self.line, |(location, _)| location)
    }

    /// The query of its line.
    pub fn sorted_query(&self) -> &str {
        self.line.split_once('?').map_or("", |(_, query)| query)
    }

    pub fn query_names(&self) -> impl Iterator<Item = &str> {
        self.query.iter().map(|pair| &*pair.name)
    }

    pub fn has_parameter(&self, wanted: &str) -> bool {
        self.query_names().any(|name| name == wanted)
    }
}

fn spell_line(segments: &[Name], query: &[QueryPair]) -> String {
    let location = location::from_segments(segments);
    if query.is_empty() {
        return location;
    }
    let mut pairs = Vec::from_iter(query.iter().map(|pair| (&*pair.name, &*pair.value)));
    pairs.sort_by_key(|&(name, _)| name);
    let query = form_urlencoded::Serializer::new(String::new())
        .extend_pairs(pairs)
        .finish();
    format!("{location}?{query}")
}

impl Response {
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// Whether it says that there is no such entity.
    pub fn is_absence(&self) -> bool {
        let is_null = self.is_success() && self.body == Body::Json(Json::Null);
        is_null || [400, 404, 410].contains(&self.status)
    }

    /// Another body, with this status and type.
    pub fn with_body(&self, body: Json) -> Self {
        Self {
            status: self.status,
            content_type: self.content_type.clone(),
            body: Body::Json(body),
        }
    }
}

impl Body {
    /// The body with this text.
    pub fn parse(text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}');
        if text.len() > limits::STATE_BODY_BYTES {
            return Self::Unusable;
        }
        let arena = Arena::new();
        let value = json::parse(text, &arena, limits::NESTING).ok();
        value
            .and_then(usable_json)
            .map_or(Self::Unusable, Self::Json)
    }

    pub fn as_json(&self) -> Option<&Json> {
        match self {
            Self::Json(value) => Some(value),
            Self::Empty | Self::Unusable => None,
        }
    }
}

/// `None` if the value has a number that a float does not hold exactly, or a member named `__proto__`.
fn usable_json(value: Value<'_>) -> Option<Json> {
    match value {
        Value::Null => Some(Json::Null),
        Value::Bool(is_true) => Some(is_true.into()),
        Value::Number(number) if number.is_safe() => number.literal.parse().ok().map(Json::Number),
        Value::Number(_) => None,
        Value::Array(items) => items.iter().copied().map(usable_json).collect(),
        Value::Object(members) => {
            let mut object = Object::default();
            for member in members {
                object.insert(Name::from(&*member.name.get()), usable_json(member.value)?);
            }
            (!object.contains_key("__proto__")).then(|| object.into())
        }
        _ => Some(Json::from(&*value.text()?)),
    }
}
