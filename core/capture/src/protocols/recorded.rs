//! Finds the protocol and the operation of a recorded exchange.
//!
//! Most records have none, and a listing asks about every one. So a request is parsed only if its
//! URL, its headers or its body has one of a few names.

use alloc::collections::BTreeSet;

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Text, Value};
use afterwire_base::{json, limits};

use super::rpc::{self, SOAP_HEADER, TARGET_HEADER};
use super::{BATCH_CALLS, Content, Protocol, Request};
use crate::exchange::{Body, Exchange, UrlParts};
use crate::layers::fields;
use crate::value::{Json, Object};

/// What stands between the names of a batch's operations.
pub const BATCH_SEPARATOR: &str = "+";

/// A longer name is taken for free text.
const LONGEST_NAME: usize = 128;

/// A query that names an operation has one of these parameters.
const MARKING_PARAMETERS: &[&str] = &[
    "query",
    "operationName",
    "extensions",
    "variables",
    "input",
    "batch",
    "Action",
];
/// A body that does has one of these as the name of a member or of a form's field.
const MARKING_NAMES: &[&str] = &[
    "query",
    "operationName",
    "extensions",
    "variables",
    "method",
    "Action",
];
/// Parts of the media types of the other bodies that can, beside plain JSON.
const MARKING_TYPES: &[&str] = &["json", "graphql", "x-www-form-urlencoded"];
/// The headers that say which protocol a request speaks.
const TELLING_HEADERS: &[&str] = &[TARGET_HEADER, SOAP_HEADER];

/// How many levels down `extensions.persistedQuery.sha256Hash` is, from `extensions`.
const EXTENSION_LEVELS: usize = 2;

/// A request that may name operations, with as much of its body as it takes to tell.
pub(crate) struct Recognized {
    pub protocol: Protocol,
    pub request: Request,
}

impl Recognized {
    /// `None` for a request that plainly names no operation.
    pub fn from_exchange(exchange: &Exchange<'_>, arena: &Arena) -> Option<Self> {
        let method = exchange.method.as_deref()?;
        let body = exchange.request.as_ref()?.body;
        if !may_carry_calls(method, exchange.url.as_deref()?, || Some(body)) {
            return None;
        }
        let request = read_request(exchange, |media_type, text| {
            let copy = arena.alloc_str(text.trim_start_matches('\u{feff}'));
            match json::parse(copy, arena, limits::NESTING) {
                Ok(tree) => Content::Json(envelopes(tree)),
                Err(_) => Content::parse(media_type, text),
            }
        })?;
        let protocol = Protocol::naming(&request);
        Some(Self { protocol, request })
    }

    /// See [`operation_name`].
    pub fn name(&self) -> Option<String> {
        let names = match self.protocol {
            Protocol::GraphQl | Protocol::JsonRpc | Protocol::Target => {
                self.protocol.operation_names(&self.request)
            }
            Protocol::Rest => Vec::from_iter(rpc::name_beside_path(&self.request).map(Into::into)),
            Protocol::Trpc | Protocol::OData => return None,
        };
        if names.is_empty() || !names.iter().all(|name| is_plausible_name(name)) {
            return None;
        }
        let mut distinct: BTreeSet<&str> =
            names.iter().take(BATCH_CALLS).map(|name| &**name).collect();
        if names.len() > BATCH_CALLS {
            distinct.insert("…");
        }
        Some(Vec::from_iter(distinct).join(BATCH_SEPARATOR))
    }
}

/// The operation that a request names outside its path, such as `GetBook` or `eth_call`.
///
/// A batch is named after its distinct operations, sorted and joined by [`BATCH_SEPARATOR`]. Those
/// past [`BATCH_CALLS`] are `…`.
pub fn operation_name(exchange: &Exchange<'_>, arena: &Arena) -> Option<String> {
    Recognized::from_exchange(exchange, arena)?.name()
}

/// The operations that a URL names in its path, as those of tRPC, gRPC, Twirp and Connect do.
pub fn names_in_url(url: &UrlParts<'_>) -> Vec<String> {
    if let Some(name) = rpc::name_in_path(url.path) {
        return vec![name.to_owned()];
    }
    if !has_marked_path(url.path) && !has_marked_query(url.query) {
        return Vec::new();
    }
    let request = Request::new("GET", &format!("{}?{}", url.path, url.query));
    if !super::trpc::is_trpc(&request) {
        return Vec::new();
    }
    Protocol::Trpc.operation_names(&request)
}

/// The request of an exchange with all of its body, if it speaks that protocol.
pub fn recorded_request(
    exchange: &Exchange<'_>,
    protocol: Protocol,
    arena: &Arena,
) -> Option<Request> {
    let recognized = Recognized::from_exchange(exchange, arena)?;
    (recognized.protocol == protocol).then(|| read_request(exchange, Content::parse))?
}

/// Whether a request is worth reading. One that names an operation always is.
pub(crate) fn may_carry_calls<'a>(
    method: &str,
    url: &str,
    body: impl FnOnce() -> Option<Body<'a>>,
) -> bool {
    let (before_query, query) = url.split_once('?').unwrap_or((url, ""));
    let has_marked_url = || has_marked_path(before_query) || has_marked_query(query);
    match method {
        "GET" => has_marked_url(),
        "POST" => has_marked_url() || body().is_some_and(has_marked_message),
        _ => false,
    }
}

/// Whether the last segment of a path says that it is an endpoint of GraphQL.
pub(super) fn is_graphql_path(path: &str) -> bool {
    path.trim_end_matches('/').ends_with("graphql")
}

fn has_marked_path(path: &str) -> bool {
    let (endpoint, _) = path.rsplit_once('/').unwrap_or_default();
    is_graphql_path(path) || endpoint.ends_with("/trpc")
}

fn has_marked_query(query: &str) -> bool {
    let mut names = query.split('&').filter_map(|pair| pair.split_once('='));
    names.any(|(name, _)| MARKING_PARAMETERS.contains(&name))
}

fn has_marked_message(body: Body<'_>) -> bool {
    let is_bare_document = || {
        body.mime_type()
            .is_some_and(|name| name.starts_with("application/graphql"))
    };
    let has_body = !body.stored.value.is_null();
    telling_header(body).is_some()
        || has_body && (passes(body, MARKING_TYPES, has_marking_name) || is_bare_document())
}

/// The first of [`TELLING_HEADERS`] in the body's message, and its value.
fn telling_header(body: Body<'_>) -> Option<(&'static str, Value<'_>)> {
    for (name, value) in fields::each(body.stored.headers) {
        let name = match name {
            Value::Text(name) => name.raw().as_bytes(),
            Value::Bytes(name) => name,
            _ => continue,
        };
        for &telling in TELLING_HEADERS {
            if name.eq_ignore_ascii_case(telling.as_bytes()) {
                return Some((telling, fields::values(value).next()?));
            }
        }
    }
    None
}

/// The text of a body, unless it is too long or cannot be had.
///
/// Plain JSON is not checked against the lengths in its headers, which takes longer than to parse
/// it. If it is cut, it does not parse.
pub(super) fn text_to_parse(body: Body<'_>) -> Option<Cow<'_, str>> {
    match stored_json(body) {
        Some(text) => (text.len() <= limits::RENDERED_BYTES).then(|| text.get()),
        None => body.whole_text(),
    }
}

/// The body, if a HAR has it as text that starts as JSON does.
fn stored_json(body: Body<'_>) -> Option<Text<'_>> {
    match body.stored.value {
        Value::Text(text) if text.raw().starts_with(['{', '[']) => Some(text),
        _ => None,
    }
}

/// Looks at what precedes each `:` and `=`, as in `"query":`, `query=` or a HAR's `\"query\":`.
fn has_marking_name(text: &str) -> bool {
    let bytes = text.as_bytes();
    memchr::memchr2_iter(b':', b'=', bytes).any(|separator| {
        let mut before = &bytes[..separator];
        while let [rest @ .., b'"' | b'\\' | b' '] = before {
            before = rest;
        }
        // The last letter rules out nearly all of them.
        let mut names = MARKING_NAMES.iter().map(|name| name.as_bytes());
        names.any(|name| name.last() == before.last() && before.ends_with(name))
    })
}

/// Whether the text of a body passes a search, which may see it with the escapes of a HAR. Unless it
/// is stored as plain JSON it takes decoding, so its media type must have one of `media_types` in it.
pub(super) fn passes(body: Body<'_>, media_types: &[&str], is_in: fn(&str) -> bool) -> bool {
    if let Some(text) = stored_json(body) {
        return text.len() <= limits::RENDERED_BYTES && is_in(text.raw());
    }
    let is_small = |count| count <= limits::RENDERED_BYTES as u64;
    let is_wanted = |name: Cow<'_, str>| media_types.iter().any(|part| name.contains(part));
    body.mime_type().is_some_and(is_wanted)
        && body.byte_count().is_some_and(is_small)
        && body.whole_text().is_some_and(|text| is_in(&text))
}

/// `parse` reads the body, from its media type and its text.
fn read_request(
    exchange: &Exchange<'_>,
    parse: impl FnOnce(&str, &str) -> Content,
) -> Option<Request> {
    let url = UrlParts::parse(exchange.url.as_deref()?)?;
    let message = exchange.request.as_ref()?;
    let target = format!("{}?{}", url.path, url.query);
    let mut request = Request::new(exchange.method.as_deref()?, &target);
    if let Some((name, value)) = telling_header(message.body) {
        request
            .headers
            .extend(value.text().map(|value| (name.into(), value.into())));
    }
    if &*request.method == "POST" {
        let media_type = message.body.mime_type().unwrap_or_default();
        request.body = match text_to_parse(message.body) {
            Some(text) => parse(&media_type, &text),
            // Some producers leave the body out where there was none.
            None if message.body.byte_count().is_none() => Content::Empty,
            None => Content::Unusable,
        };
        request
            .headers
            .push(("content-type".into(), media_type.into()));
    }
    Some(request)
}

/// A body without what its calls pass, which can be large and says nothing of their names.
fn envelopes(body: Value<'_>) -> Json {
    let envelope = |value: Value<'_>| {
        let members = value.members().iter().map(|member| {
            let levels = if member.is("extensions") {
                EXTENSION_LEVELS
            } else {
                0
            };
            (member.name.get().into(), shallow_copy(member.value, levels))
        });
        Json::from(Object::from_iter(members))
    };
    match body {
        Value::Array(batch) => batch
            .iter()
            .take(BATCH_CALLS + 1)
            .copied()
            .map(envelope)
            .collect(),
        _ => envelope(body),
    }
}

/// A value in which arrays are empty, and so are the objects below `levels`.
fn shallow_copy(value: Value<'_>, levels: usize) -> Json {
    match value {
        Value::Object(members) => {
            let kept = members.iter().take_while(|_| levels > 0);
            let copies = kept.map(|member| {
                (
                    member.name.get().into(),
                    shallow_copy(member.value, levels - 1),
                )
            });
            Object::from_iter(copies).into()
        }
        Value::Array(_) => Vec::new().into(),
        Value::Text(text) => Json::Text(text.get().into()),
        Value::Number(number) => Json::parse(number.literal).unwrap_or_default(),
        Value::Bool(is_true) => is_true.into(),
        Value::Null | Value::Bytes(_) | Value::Encoded(_) | Value::Redacted(_) => Json::Null,
    }
}

/// Whether text is spelled like `getUser`, `user.get` or `tools/call`, rather than like free text.
pub(super) fn is_plausible_name(name: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_-./:$".contains(&byte);
    (1..=LONGEST_NAME).contains(&name.len()) && name.bytes().all(is_allowed)
}
