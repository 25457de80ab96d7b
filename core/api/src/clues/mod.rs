//! What a call's bodies say about its path, for the extended rules.
//!
//! An *identity* is a value that picks out one thing, such as an id, a slug or a login. A response
//! can show that a segment is one in two ways:
//!
//! - It *holds* a segment of its own path: `GET /books/dune` answers `{"slug": "dune"}`.
//! - It *issues* an identity that another path uses: `GET /books` answers `[{"slug": "dune"}]`.
//!
//! Identities are taken only from responses with a status below 300.

mod identities;
mod issued;

use alloc::rc::Rc;

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Value};
use afterwire_capture::exchange::{Exchange, UrlParts};
use afterwire_capture::protocols;
use identities::IdentitySearch;
pub(crate) use identities::{HeldSegment, OWNER};
pub(crate) use issued::IssuedIdentities;

use crate::interner::Interner;
use crate::path::{KeyedSegment, MAX_SEGMENTS, percent_decoded, segments, split_suffix};
use crate::words;

/// The status of a response whose `Location` header names a new thing.
const CREATED: u64 = 201;

/// What is kept of one call's bodies.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Clues {
    /// The segments of the path that the response holds as identities.
    pub held_segments: Box<[HeldSegment]>,
    /// A hash of the names of the response's members, or 0 if it has none.
    pub response_fingerprint: u64,
    /// The operation, where the path does not name it.
    pub operation: Option<Rc<str>>,
    /// Whether the last segment names a procedure, as in tRPC and gRPC.
    pub ends_with_procedure: bool,
    /// The member of the response that has the key of the last segment: `ID` for `/Books(7)`.
    pub key_property: Option<Rc<str>>,
    /// Whether the call is a browser's CORS preflight.
    pub is_preflight: bool,
    pub sends_json: bool,
}

/// The bodies of a call, where they are JSON.
#[derive(Clone, Copy)]
pub(crate) struct JsonBodies<'a> {
    pub request: Option<Value<'a>>,
    pub response: Option<Value<'a>>,
    /// What they are allocated in.
    pub arena: &'a Arena,
}

impl Clues {
    /// Reads the clues of one call, and adds the identities that it issues to `issued`.
    pub fn gather(
        exchange: &Exchange<'_>,
        line: &UrlParts<'_>,
        bodies: JsonBodies<'_>,
        issued: &mut IssuedIdentities,
        interner: &mut Interner,
    ) -> Result<Self> {
        let is_success = exchange.status.is_some_and(|status| status < 300);
        let response = match bodies.response {
            Some(json) if is_success => json,
            _ => Value::Null,
        };
        let stems = decoded_stems(line.path);
        let kind = kind_asked_for(&stems);

        let mut search = IdentitySearch::new(&stems, issued, interner);
        search.read_response(response, &kind)?;
        if exchange.status == Some(CREATED)
            && let Some(message) = &exchange.response
        {
            let headers = message.headers.named("location");
            for location in headers.filter_map(|header| header.value) {
                search.read_location(&location, &kind)?;
            }
        }
        let held_segments = search.finish()?;

        let operation = match protocols::operation_name(exchange, bodies.arena) {
            Some(name) => Some(interner.intern(&name)?),
            None => None,
        };
        let key_property = match key_property(line.path, response) {
            Some(name) => Some(interner.intern(name)?),
            None => None,
        };
        Ok(Self {
            held_segments,
            response_fingerprint: fingerprint(response),
            operation,
            ends_with_procedure: !protocols::names_in_url(line).is_empty(),
            key_property,
            is_preflight: is_preflight(exchange),
            sends_json: bodies.request.is_some(),
        })
    }
}

/// Each segment as a body would spell it: without a suffix such as `.json`, and percent-decoded.
fn decoded_stems(path: &str) -> Vec<Cow<'_, str>> {
    let mut stems = Vec::new();
    for segment in segments(path).take(MAX_SEGMENTS) {
        let (stem, _suffix) = split_suffix(segment);
        stems.push(percent_decoded(stem));
    }
    stems
}

/// The kind of thing that a path's last noun names: `book` for `/shelves/3/books/7`. Empty if it
/// has no noun.
fn kind_asked_for(stems: &[Cow<'_, str>]) -> String {
    match stems.iter().rfind(|stem| words::names_a_kind(stem)) {
        Some(noun) => words::kind_named_by(noun),
        None => String::new(),
    }
}

/// The member of an OData entity that has the key which `path` ends with. One like `ID` is preferred.
fn key_property<'a>(path: &str, response: Value<'a>) -> Option<&'a str> {
    let key = percent_decoded(KeyedSegment::parse(segments(path).last()?)?.value);
    // Version 2 has the entity under `d`.
    let entity = response.member("d").unwrap_or(response);
    let holders = entity.members().iter().filter(|member| match member.value {
        Value::Number(number) => number.literal == key,
        other => other.is_text(&key),
    });
    let is_plain = |name: &&str| {
        name.bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    };
    let names = holders.map(|member| member.name.raw()).filter(is_plain);
    names.min_by_key(|name| (!name.to_ascii_lowercase().ends_with("id"), name.len()))
}

fn is_preflight(exchange: &Exchange<'_>) -> bool {
    let (Some("OPTIONS"), Some(request)) = (exchange.method.as_deref(), &exchange.request) else {
        return false;
    };
    let mut headers = request.headers.named("access-control-request-method");
    headers.next().is_some()
}

/// Hashes the member names of an object, or of a list's first item, whatever their order.
///
/// Responses with the same fingerprint probably show the same kind of thing. 0 if there are no
/// names.
fn fingerprint(response: Value<'_>) -> u64 {
    // Different seeds keep a thing apart from a list of such things.
    const OBJECT_SEED: u64 = 1;
    const LIST_SEED: u64 = 2;

    let (members, seed) = match response.items().first() {
        Some(first_item) => (first_item.members(), LIST_SEED),
        None => (response.members(), OBJECT_SEED),
    };
    let mut sum = 0u64;
    for member in members {
        sum = sum.wrapping_add(fnv1a(seed, member.name.raw()));
        // Where every response has the same envelope, it is the content that tells them apart.
        if member.is("data") || member.is("results") || member.is("items") {
            sum = sum.wrapping_add(fingerprint(member.value).rotate_left(1));
        }
    }
    sum
}

/// The 64-bit FNV-1a hash, from a seed of the caller's choice.
fn fnv1a(seed: u64, text: &str) -> u64 {
    const PRIME: u64 = 0x100_0000_01b3;

    let mut hash = seed;
    for byte in text.bytes() {
        hash = (hash ^ u64::from(byte)).wrapping_mul(PRIME);
    }
    hash
}
