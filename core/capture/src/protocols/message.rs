//! Requests and responses, with their bodies read.

use alloc::rc::Rc;

use afterwire_base::prelude::*;
use percent_encoding::percent_decode_str;

use super::query::{self, Pair};
use crate::value::{Json, Name};

/// An HTTP request.
#[derive(Debug, Clone)]
pub struct Request {
    /// In capitals.
    pub method: Name,
    /// As it was sent.
    pub path: Name,
    /// In the order in which they were sent.
    pub query: Rc<[Pair]>,
    /// With their names in lower case. It has no credentials.
    pub headers: Vec<(Name, Name)>,
    /// Its body.
    pub body: Content,
}

/// An HTTP response, or one call's part of it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Response {
    /// 0 if none came.
    pub status: u16,
    /// With their names in lower case.
    pub headers: Vec<(Name, Name)>,
    /// Its body.
    pub body: Content,
}

/// A body.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Content {
    /// There is none.
    #[default]
    Empty,
    /// JSON, or the fields of a form.
    Json(Json),
    /// Any other text, such as `Not Found`.
    Text(Name),
    /// It is binary, too long, or not in the capture.
    Unusable,
}

impl Content {
    /// Reads the text of a body of that media type.
    pub fn parse(content_type: &str, text: &str) -> Self {
        if text.is_empty() {
            return Self::Empty;
        }
        // `curl -d` sends JSON under the type of a form, so the text decides first.
        if let Some(value) = Json::parse(text) {
            return Self::Json(value);
        }
        if content_type
            .to_ascii_lowercase()
            .starts_with("application/x-www-form-urlencoded")
        {
            return Self::Json(query::tree(&query::pairs(text)));
        }
        Self::Text(text.into())
    }

    /// The value of a JSON body.
    pub fn json(&self) -> Option<&Json> {
        match self {
            Self::Json(value) => Some(value),
            Self::Empty | Self::Text(_) | Self::Unusable => None,
        }
    }

    /// The value of any body that has one. A text is a string.
    pub fn value(&self) -> Option<Json> {
        match self {
            Self::Json(value) => Some(value.clone()),
            Self::Text(text) => Some(text.clone().into()),
            Self::Empty | Self::Unusable => None,
        }
    }
}

impl Request {
    /// A request for `target`, which is a path and maybe a query, with no headers and no body.
    pub fn new(method: &str, target: &str) -> Self {
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        Self {
            method: method.into(),
            path: path.into(),
            query: query::pairs(query).into(),
            headers: Vec::new(),
            body: Content::Empty,
        }
    }

    /// The first header of that name.
    pub fn header(&self, name: &str) -> Option<&str> {
        find_header(&self.headers, name)
    }

    /// The first query parameter of that name.
    pub fn parameter(&self, name: &str) -> Option<&str> {
        let pair = self.query.iter().find(|pair| &*pair.name == name)?;
        Some(&pair.value)
    }

    /// The items of a JSON body that is an array, or else that body alone. Any other has none.
    pub fn items(&self) -> &[Json] {
        self.body.json().map(Json::items).unwrap_or_default()
    }

    /// The query as a tree: `page[size]=5` is `{"page": {"size": "5"}}`.
    pub fn query_tree(&self) -> Json {
        query::tree(&self.query)
    }
}

impl Response {
    /// A response with a JSON body.
    pub fn json(status: u16, body: Json) -> Self {
        Self {
            status,
            headers: vec![("content-type".into(), "application/json".into())],
            body: Content::Json(body),
        }
    }

    /// The first header of that name.
    pub fn header(&self, name: &str) -> Option<&str> {
        find_header(&self.headers, name)
    }

    /// This response with another body.
    pub fn with_body(&self, body: Json) -> Self {
        Self {
            status: self.status,
            headers: self.headers.clone(),
            body: Content::Json(body),
        }
    }

    /// Whether its status is 2xx.
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// Whether the call failed, by its status or by an error under a 2xx.
    ///
    /// GraphQL has `errors`, JSON-RPC and tRPC have `error`, and many others `ok` or `success`. An object with an `id` and
    /// other members may be a thing that has an error, such as a job.
    pub fn is_failure(&self) -> bool {
        let Some(body) = self.body.json().filter(|_| self.is_success()) else {
            return self.status >= 400;
        };
        let is_set = |name| body.get(name).is_some_and(|value| !value.is_blank());
        let is_denied = |name| body.get(name).and_then(Json::as_bool) == Some(false);
        let is_entity = is_set("id") && body.members().count() > 3;
        let has_data = body.get("data").is_some_and(|data| !data.is_blank());
        !is_entity
            && (is_set("error")
                || (is_set("errors") && !has_data)
                || is_denied("ok")
                || is_denied("success"))
    }
}

fn find_header<'h>(headers: &'h [(Name, Name)], wanted: &str) -> Option<&'h str> {
    let (_, value) = headers.iter().find(|(name, _)| &**name == wanted)?;
    Some(value)
}

/// The segments of a path that name something, decoded. A last `.json` only names a format.
pub fn path_segments(path: &str) -> Vec<Name> {
    let path = path.strip_suffix(".json").unwrap_or(path);
    let segments = path.split('/').filter(|segment| !segment.is_empty());
    segments
        .map(|segment| percent_decode_str(segment).decode_utf8_lossy().into())
        .collect()
}
