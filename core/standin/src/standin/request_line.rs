//! A request line in one spelling, by which recordings are found, and what the line says of its request.

use afterwire_api::value::Name;
use afterwire_api::{Rules, words};
use afterwire_base::prelude::*;
use percent_encoding::percent_decode_str;

use crate::state::QUERY_SEGMENTS;

/// A `POST` or `DELETE` whose last segment has one of these words signs in or out.
const SESSION_WORDS: &[&str] = &[
    "login",
    "logout",
    "signin",
    "signout",
    "auth",
    "authenticate",
    "oauth",
    "oauth2",
    "session",
    "token",
    "refresh",
];

/// A request's method, path and query.
#[derive(Debug, Clone)]
pub struct RequestLine {
    pub method: Name,
    /// As it was sent.
    pub path: Name,
    /// Decoded, and without the empty ones.
    pub segments: Box<[Name]>,
    pub query: Box<[Pair]>,
    /// The path and the query in one spelling, whatever the order of the names.
    pub canonical: Name,
}

/// A query parameter, decoded.
#[derive(Debug, Clone)]
pub struct Pair {
    pub name: Name,
    pub value: Name,
}

/// What a request is for, by the looks of its line.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// A `GET`.
    Read,
    /// A `POST` that only reads.
    Query,
    /// It may have changed the state.
    Write,
    /// A login or its like.
    Session,
    /// A write that failed, or another method.
    Idle,
}

impl RequestLine {
    /// `keep` makes a name of each text. Under the extended rules `/books.json` is `/books`.
    pub fn new(
        method: &str,
        path: &str,
        query: &str,
        rules: Rules,
        keep: &mut dyn FnMut(&str) -> Name,
    ) -> Self {
        let naming_part = match rules {
            Rules::Standard => path,
            Rules::Extended => path.strip_suffix(".json").unwrap_or(path),
        };
        let segments: Box<[Name]> = naming_part
            .split('/')
            .filter(|segment| !segment.is_empty())
            .map(|segment| keep(&percent_decode_str(segment).decode_utf8_lossy()))
            .collect();
        let query: Box<[Pair]> = form_urlencoded::parse(query.as_bytes())
            .map(|(name, value)| Pair {
                name: keep(&name),
                value: keep(&value),
            })
            .collect();

        Self {
            method: keep(method),
            path: keep(path),
            canonical: keep(&canonical(&segments, &query)),
            segments,
            query,
        }
    }

    /// Takes the other parameters out of its query.
    pub fn retain_query(&mut self, is_kept: impl Fn(&Pair) -> bool) {
        if !self.query.iter().all(&is_kept) {
            self.query = self
                .query
                .iter()
                .filter(|pair| is_kept(pair))
                .cloned()
                .collect();
            self.canonical = canonical(&self.segments, &self.query).into();
        }
    }

    pub fn has_parameter(&self, name: &str) -> bool {
        self.query.iter().any(|pair| &*pair.name == name)
    }

    /// In how many places two paths have the same segment.
    pub fn shared_segments(&self, other: &Self) -> usize {
        let pairs = self.segments.iter().zip(&other.segments);
        pairs.filter(|(left, right)| left == right).count()
    }

    /// The path in one spelling.
    pub fn location(&self) -> &str {
        self.canonical
            .split_once('?')
            .map_or(&self.canonical, |(location, _)| location)
    }

    /// `status` is 0 where there is no answer.
    pub fn purpose(&self, status: u16) -> Purpose {
        let has_failed = status != 0 && !(200..400).contains(&status);
        match &*self.method {
            "GET" => Purpose::Read,
            "POST" if self.names_query() && status != 201 => Purpose::Query,
            "POST" | "DELETE" if self.names_session() => Purpose::Session,
            "POST" | "PUT" | "PATCH" | "DELETE" if !has_failed => Purpose::Write,
            _ => Purpose::Idle,
        }
    }

    fn names_query(&self) -> bool {
        self.segments.iter().any(|segment| {
            let word = segment.trim_start_matches('_').to_lowercase();
            QUERY_SEGMENTS.contains(&word.as_str())
        })
    }

    fn names_session(&self) -> bool {
        let last = self.segments.last().map_or("", |segment| segment);
        words::snake_case(last)
            .split('_')
            .any(|word| SESSION_WORDS.contains(&word))
    }
}

fn canonical(segments: &[Name], query: &[Pair]) -> String {
    let mut sorted = Vec::from_iter(query);
    sorted.sort_by_key(|pair| &pair.name);
    let mut line = location(segments);
    for (index, pair) in sorted.iter().enumerate() {
        line.push(if index == 0 { '?' } else { '&' });
        line.push_str(&encoded(&pair.name, &pair.value));
    }
    line
}

/// `name=value`, as a query has it.
pub fn encoded(name: &str, value: &str) -> String {
    form_urlencoded::Serializer::new(String::new())
        .append_pair(name, value)
        .finish()
}

/// The path of these segments, with only what would be misread escaped.
pub fn location(segments: &[Name]) -> String {
    let escape = |segment: &Name| {
        segment
            .replace('%', "%25")
            .replace('/', "%2F")
            .replace('?', "%3F")
    };
    format!("/{}", Vec::from_iter(segments.iter().map(escape)).join("/"))
}

/// A location and each one above it: `/books/7`, then `/books`.
pub fn ancestors(location: &str) -> impl Iterator<Item = &str> {
    core::iter::successors(Some(location), |location| {
        let (parent, _) = location.rsplit_once('/')?;
        (!parent.is_empty()).then_some(parent)
    })
}
