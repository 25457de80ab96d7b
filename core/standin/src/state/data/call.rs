//! Requests and answers, whether recorded or served, and the tools that they belong to.

use alloc::rc::Rc;

use afterwire_api::Rules;
use afterwire_base::prelude::*;
use jiff::Timestamp;
use percent_encoding::percent_decode_str;

use super::path::Path;
use super::value::{Json, Name, Object};

pub type ToolId = usize;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Segment {
    Literal(Name),
    /// With what follows its value, as in `{id}:cancel`.
    Parameter {
        name: Name,
        suffix: Name,
    },
}

impl Segment {
    pub fn literal(&self) -> Option<&Name> {
        if let Self::Literal(text) = self {
            Some(text)
        } else {
            None
        }
    }

    /// Whether it is a parameter and nothing more.
    pub fn is_open(&self) -> bool {
        matches!(self, Self::Parameter { suffix, .. } if suffix.is_empty())
    }

    /// Whether the two take the same values, whatever their parameters are called.
    pub fn is_like(&self, other: &Self) -> bool {
        self.literal() == other.literal() && self.is_open() == other.is_open()
    }
}

/// Whether two templates take the same paths.
pub fn is_same_template(own: &[Segment], other: &[Segment]) -> bool {
    own.len() == other.len() && own.iter().zip(other).all(|(own, other)| own.is_like(other))
}

/// Whether a template takes a path.
pub fn fits(template: &[Segment], segments: &[Name]) -> bool {
    template.len() == segments.len()
        && template
            .iter()
            .zip(segments)
            .all(|(own, segment)| match own {
                Segment::Literal(text) => text == segment,
                Segment::Parameter { suffix, .. } => {
                    segment.len() > suffix.len() && segment.ends_with(&**suffix)
                }
            })
}

#[derive(Clone)]
pub struct Tool {
    pub name: Name,
    pub method: Name,
    pub path_template: String,
    /// The names of its parameters, in order.
    pub parameters: Vec<String>,
    /// Without the empty ones.
    pub segments: Vec<Segment>,
    /// Its calls, by their places in the timeline.
    pub calls: Vec<usize>,
    /// Of a second form of the tool with the same name: the query parameter that asks for it.
    pub variant: Option<Name>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Body {
    #[default]
    Empty,
    Json(Json),
    /// A short answer that is no JSON, such as `Not Found`.
    Text(Name),
    Unusable,
}

impl Body {
    pub fn json(&self) -> Option<&Json> {
        if let Self::Json(value) = self {
            Some(value)
        } else {
            None
        }
    }
}

/// A query parameter.
#[derive(Debug, Clone)]
pub struct Pair {
    pub name: Name,
    pub value: Name,
    /// Both, as they were sent.
    pub raw: Name,
}

impl PartialEq for Pair {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, &self.value) == (&other.name, &other.value)
    }
}

/// A request.
#[derive(Debug, Clone)]
pub struct Ask {
    pub method: Name,
    /// As it was sent.
    pub path: Name,
    /// Decoded, and without the empty ones.
    pub segments: Box<[Name]>,
    pub query: Box<[Pair]>,
    /// The path and the query in one spelling, whatever the order of the names.
    pub line: Name,
    pub body: Body,
}

impl Ask {
    /// `keep` makes a name of each text.
    pub fn new(
        method: &str,
        path: &str,
        query: &str,
        rules: Rules,
        keep: &mut dyn FnMut(&str) -> Name,
    ) -> Self {
        let segments: Box<[_]> = segments(path, rules)
            .map(|segment| keep(&segment))
            .collect();
        let pairs = query.split('&').filter_map(|raw| {
            let (name, value) = form_urlencoded::parse(raw.as_bytes()).next()?;
            Some(Pair {
                name: keep(&name),
                value: keep(&value),
                raw: keep(raw),
            })
        });
        let query: Box<[_]> = pairs.collect();
        let mut sorted: Vec<_> = query.iter().collect();
        sorted.sort_by_key(|pair| &pair.name);
        let mut line = location(&segments);
        for (index, pair) in sorted.iter().enumerate() {
            line.push(if index == 0 { '?' } else { '&' });
            line.push_str(&encoded(&pair.name, &pair.value));
        }
        Self {
            method: keep(method),
            path: keep(path),
            line: keep(&line),
            segments,
            query,
            body: Body::Empty,
        }
    }

    /// The path in one spelling.
    pub fn location(&self) -> &str {
        self.line
            .split_once('?')
            .map_or(&self.line, |(location, _)| location)
    }

    /// The query in one spelling.
    pub fn query_key(&self) -> &str {
        self.line.split_once('?').map_or("", |(_, query)| query)
    }
}

/// `name=value`, as a query has it.
pub fn encoded(name: &str, value: &str) -> String {
    form_urlencoded::Serializer::new(String::new())
        .append_pair(name, value)
        .finish()
}

/// The segments that name something. Under the extended rules a last `.json` does not.
pub fn segments(path: &str, rules: Rules) -> impl Iterator<Item = Cow<'_, str>> {
    let path = path
        .strip_suffix(".json")
        .filter(|_| rules == Rules::Extended)
        .unwrap_or(path);
    path.split('/')
        .filter(|own| !own.is_empty())
        .map(|own| percent_decode_str(own).decode_utf8_lossy())
}

/// The path of those segments, by which the state knows a collection or a document.
pub fn location(segments: &[Name]) -> String {
    let path: String = segments.iter().map(|segment| below("", segment)).collect();
    if path.is_empty() { "/".into() } else { path }
}

/// The location of a segment under another location.
pub fn below(location: &str, segment: &str) -> String {
    let segment = segment
        .replace('%', "%25")
        .replace('/', "%2F")
        .replace('?', "%3F");
    format!("{}/{segment}", location.trim_end_matches('/'))
}

/// A location, and each one above it.
pub fn ancestors(location: &str) -> impl Iterator<Item = &str> {
    core::iter::successors(Some(location), |own| {
        Some(own.rsplit_once('/')?.0).filter(|rest| !rest.is_empty())
    })
}

/// An answer.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Reply {
    /// 0 if none came.
    pub status: u16,
    pub content_type: Option<Name>,
    /// Those that tell of paging or of a new entity, with their names in lower case.
    pub headers: Vec<(Name, Name)>,
    pub body: Body,
}

impl Reply {
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// Whether it says that there is no such entity.
    pub fn is_absence(&self) -> bool {
        [400, 404, 410].contains(&self.status)
            || (self.is_success() && self.body == Body::Json(Json::Null))
    }

    pub fn header(&self, name: &str) -> Option<&Name> {
        self.headers
            .iter()
            .find(|(own, _)| &**own == name)
            .map(|(_, value)| value)
    }

    /// The body, with a text as a string.
    pub fn value(&self) -> Option<Json> {
        if let Body::Text(text) = &self.body {
            Some(Json::Text(text.clone()))
        } else {
            self.body.json().cloned()
        }
    }

    /// Another body with this status and type.
    pub fn with(&self, body: Json) -> Self {
        Self {
            status: self.status,
            content_type: self.content_type.clone(),
            headers: Vec::new(),
            body: match (&self.body, body) {
                (Body::Text(_), Json::Text(text)) => Body::Text(text),
                (_, body) => Body::Json(body),
            },
        }
    }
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
    /// A login or its like, under the extended rules.
    Session,
    /// A write that failed, or another method.
    Idle,
}

/// A recorded request and its answer.
pub struct Call {
    pub ordinal: u64,
    pub tool: Option<ToolId>,
    pub purpose: Purpose,
    pub started: Option<Timestamp>,
    /// When it began and ended: microseconds or, where the capture is not timed, its place.
    pub span: (i64, i64),
    /// Whether its URL was redacted, so that it may have been to anywhere.
    pub is_aimless: bool,
    pub ask: Ask,
    pub reply: Reply,
}

impl Call {
    /// The value that it was answered with, if it succeeded.
    pub fn answer(&self) -> Option<&Json> {
        self.reply.body.json().filter(|_| self.reply.is_success())
    }

    /// The object at `pointer` in that.
    pub fn object_at(&self, pointer: &Path) -> Option<&Rc<Object>> {
        pointer.get(self.answer()?)?.object()
    }
}

/// Why the state does not answer a request.
#[derive(Debug, Clone, PartialEq)]
pub struct Refusal {
    pub reason: &'static str,
    pub message: String,
    /// The place in the request's body.
    pub pointer: Option<Path>,
}

/// The reason for a body that no application of this kind would take.
pub const MALFORMED: &str = "malformed-body";

impl Refusal {
    pub fn new(reason: &'static str, message: impl Into<String>) -> Self {
        Self {
            reason,
            message: message.into(),
            pointer: None,
        }
    }

    pub fn parameter(name: &str) -> Self {
        Self::new(
            "unknown-query",
            format!("no recording shows what the parameter `{name}` does with that value"),
        )
    }

    pub fn member(name: &str, fault: &str) -> Self {
        Self {
            pointer: Some(Path::of(&name.into())),
            ..Self::new("unknown-body", format!("the member `{name}` {fault}"))
        }
    }

    pub fn unseen(what: &str) -> Self {
        Self::new("unknown-data", format!("no recording shows {what}"))
    }

    pub fn unsettled() -> Self {
        Self::new(
            "stale",
            "an earlier write may have changed this in a way that no recording shows",
        )
    }
}
