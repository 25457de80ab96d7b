//! The operands of `route:` and `operation:`. A call goes in, and whether it is of that route or
//! that operation comes out.
//!
//! A route is written as `api` and `stats` print one, so that either can be pasted: `/books/{id}`,
//! `GET shop.example/books/{id}` or `POST /graphql GetBook`.

use afterwire_api::words;
use afterwire_base::prelude::*;
use afterwire_capture::protocols::{self, BATCH_SEPARATOR};
use afterwire_capture::rows::Call;
use percent_encoding::percent_decode_str;

use super::Remedy;
use super::pattern::Matching::Whole;
use super::pattern::{Operand, Pattern};

const REMEDY: &str = "Write a path with its parameters in braces, as in route:/books/{id}. A method \
                      and a host may come before it, and an operation after it.";

/// A template for the whole path, and what else a call must have.
pub(super) struct Route {
    method: Option<String>,
    host: Option<String>,
    path: Box<Pattern>,
    /// The indexes of the segments that are nothing but a parameter.
    parameter_indexes: Vec<usize>,
    operation: Option<String>,
}

impl Route {
    pub fn new(operand: Operand) -> Result<Self, Remedy> {
        let text = match operand {
            Operand::Text(text) => text,
            // `/books/{id}/` is a route, though it has the slashes of a regex.
            Operand::Regex(inside) => format!("/{inside}/"),
        };
        let words = Vec::from_iter(text.split_whitespace());
        let (method, template, operation) = match words[..] {
            [template] => (None, template, None),
            [template, operation] if template.contains('/') => (None, template, Some(operation)),
            [method, template] => (Some(method), template, None),
            [method, template, operation] => (Some(method), template, Some(operation)),
            _ => return Err(REMEDY.into()),
        };
        let without_scheme = template
            .split_once("://")
            .map_or(template, |(_, rest)| rest);
        let path_start = without_scheme.find(['/', '*']).ok_or(REMEDY)?;
        let (host, path) = without_scheme.split_at(path_start);

        // A `*` may stand for several segments, so those after it have no fixed index.
        let segments = path.split('/').take_while(|segment| !segment.contains('*'));
        let is_parameter = |segment: &str| segment.starts_with('{') && segment.ends_with('}');
        let parameters = segments
            .enumerate()
            .filter(|(_, segment)| is_parameter(segment));
        Ok(Self {
            method: method.map(str::to_owned),
            host: (!host.is_empty()).then(|| host.to_owned()),
            path: Pattern::new(Operand::Regex(path_regex(path)?), Whole)?.into(),
            parameter_indexes: parameters.map(|(index, _)| index).collect(),
            operation: operation.map(str::to_owned),
        })
    }

    pub fn names_operation(&self) -> bool {
        self.operation.is_some()
    }

    pub fn matches(&self, call: &Call<'_>) -> bool {
        let Some(url) = call.url_parts() else {
            return false;
        };
        let fits = |wanted: &Option<String>, value: Option<&str>| match wanted {
            Some(wanted) => value.is_some_and(|value| value.eq_ignore_ascii_case(wanted)),
            None => true,
        };
        let decoded = || percent_decode_str(url.path).decode_utf8_lossy();
        fits(&self.method, call.method.as_deref())
            && (fits(&self.host, Some(url.host())) || fits(&self.host, Some(url.authority())))
            && fits(&self.operation, call.operation.as_deref())
            && (self.path.matches(url.path) || self.path.matches(&*decoded()))
            && !self.has_route_word_for_parameter(url.path)
    }

    /// `/books/search` is a route of its own, and no call of `/books/{id}`.
    fn has_route_word_for_parameter(&self, path: &str) -> bool {
        let mut segments = path.split('/').enumerate();
        segments.any(|(index, segment)| {
            self.parameter_indexes.contains(&index) && words::is_route_word(segment)
        })
    }
}

/// Matches the paths that fit a template, with or without a last slash.
fn path_regex(template: &str) -> Result<String, Remedy> {
    let literal = |text: &str| regex::escape(text).replace(r"\*", ".*");
    let mut regex = String::from("^");
    let mut rest = template.trim_end_matches('/');
    while let Some((before, after_brace)) = rest.split_once('{') {
        let (_name, after) = after_brace.split_once('}').ok_or(REMEDY)?;
        regex.extend([&literal(before), "[^/]+"]);
        rest = after;
    }
    regex.extend([&literal(rest), "/?$"]);
    Ok(regex)
}

/// Whether the call's operation matches, or one in its batch, or one that its path names.
pub(super) fn has_operation(call: &Call<'_>, pattern: &Pattern) -> bool {
    if let Some(operation) = call.operation.as_deref() {
        let mut names = operation.split(BATCH_SEPARATOR);
        return pattern.matches(operation) || names.any(|name| pattern.matches(name));
    }
    let names = call.url_parts().map(|url| protocols::names_in_url(&url));
    names.iter().flatten().any(|name| pattern.matches(name))
}
