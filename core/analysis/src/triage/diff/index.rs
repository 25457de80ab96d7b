//! What one pass over a run notes, to pair its calls and to tell what varies in it anyway.
//!
//! Records go in. Only hashes and the names of routes are kept.

use alloc::collections::{BTreeMap, BTreeSet};
use core::hash::{BuildHasher, Hash, Hasher};

use afterwire_api as api;
use afterwire_base::limits::Budget;
use afterwire_base::prelude::*;
use afterwire_base::tree::Value;
use afterwire_capture::exchange::{Body, Exchange, Fields, Side, UrlParts};
use afterwire_capture::redaction::Record;
use afterwire_capture::rows::Call;

use super::credentials::CredentialUses;
use super::{hash, noise};

/// About how much memory a route takes besides its name, and each call.
const ROUTE_BYTES: usize = 128;
const CALL_BYTES: usize = 128;

/// A longer request body is not searched for clocks and random ids, and a longer response is not
/// compared with its own repeat.
const SMALL_BODY_BYTES: usize = 256 << 10;

/// How many distinct values of a header are kept, and of how many headers.
const SAMPLED_VALUES: usize = 64;
const SAMPLED_HEADERS: usize = 2000;

/// How many repeats of a request are noted for one resource, and for how many resources.
const REPEATS_PER_RESOURCE: usize = 3;
const REPEATED_RESOURCES: usize = 100;

/// How many distinct requests, and words of URLs, are remembered.
const REMEMBERED: usize = 50_000;

/// A call, as hashes of what it is.
pub(super) struct IndexedCall {
    pub ordinal: u64,
    /// Of the path and the query, whose order does not count.
    pub url: u64,
    pub body: u64,
    /// The same two without clocks and random ids.
    pub steady_url: u64,
    pub steady_body: u64,
    pub headers: u64,
    /// Of the status, the headers and the body of the answer.
    pub response: u64,
}

/// The calls to one origin, by method, route and operation, such as `GET /books/{id}`.
pub(super) type Routes = BTreeMap<String, Vec<IndexedCall>>;

/// The values that one header has in a run.
#[derive(Default)]
pub(super) struct HeaderValues {
    pub count: usize,
    /// The smallest of their hashes, which is the same sample in whatever order the calls come.
    pub sample: BTreeSet<u64>,
}

impl HeaderValues {
    /// Whether about every other call has a new value.
    pub fn varies(&self) -> bool {
        let distinct = self.sample.len();
        distinct >= 3 && (distinct * 2 > self.count || distinct == SAMPLED_VALUES)
    }
}

/// All that is known of one run before its calls are compared.
pub(super) struct Index {
    /// By origin, as in `https://shop.example`.
    pub origins: BTreeMap<String, Routes>,
    /// By [`header_key`].
    pub headers: BTreeMap<u64, HeaderValues>,
    /// By [`resource_name`], pairs of ordinals of one read that was made twice with no write between.
    pub repeats: BTreeMap<String, Vec<[u64; 2]>>,
    /// For a hash of each word in a URL that could be an id, the first call that has it.
    pub first_in_url: BTreeMap<u64, u64>,
    pub credentials: CredentialUses,
    pub has_response_bodies: bool,
    /// The latest call with each request since the latest write.
    reads: BTreeMap<u64, u64>,
    budget: Budget,
}

impl Index {
    pub fn new() -> Self {
        Self {
            origins: BTreeMap::new(),
            headers: BTreeMap::new(),
            repeats: BTreeMap::new(),
            first_in_url: BTreeMap::new(),
            credentials: CredentialUses::default(),
            has_response_bodies: false,
            reads: BTreeMap::new(),
            budget: Budget::new(
                "the routes of these calls",
                "Choose some of them with a filter.",
            ),
        }
    }

    /// Fails for a qlog event, and once the index would take too much memory.
    pub fn add(&mut self, record: &Record<'_>) -> Result<()> {
        api::Calls::require_http(record.format())?;
        let exchange = Exchange::of(record).unwrap_or_default();
        let call = Call::from_exchange(record, &exchange);
        let url = call.url_parts().unwrap_or_default();
        let route = route_name(&call);
        let indexed = self.hash_call(&exchange, &call);

        self.credentials.add(record);
        self.has_response_bodies |= call.bytes > Some(0);
        self.note_ids(url, call.ordinal);
        self.note_repeat(
            &call,
            hash(&(url.base, indexed.steady_url, indexed.steady_body)),
        );

        let routes = self.origins.entry(origin_name(url)).or_default();
        let new_route_cost = route.len() + url.base.len() + ROUTE_BYTES;
        let calls = routes.entry(route).or_default();
        let route_cost = if calls.is_empty() { new_route_cost } else { 0 };
        calls.push(indexed);
        self.budget.charge(route_cost + CALL_BYTES)
    }

    /// Notes a call that the filter does not admit, since it may be a write.
    pub fn skip(&mut self, record: &Record<'_>) {
        let method = Exchange::of(record).and_then(|exchange| exchange.method);
        if method.as_deref() != Some("GET") {
            self.reads.clear();
        }
    }

    fn hash_call(&mut self, exchange: &Exchange<'_>, call: &Call<'_>) -> IndexedCall {
        let now = call.started_ms().map(|milliseconds| milliseconds / 1e3);
        let steady = |texts: &[&str]| {
            let mut hasher = foldhash::quality::FixedState::default().build_hasher();
            let words = texts.iter().flat_map(|text| noise::steady_words(text, now));
            words.for_each(|word| word.hash(&mut hasher));
            hasher.finish()
        };
        let mut headers = 0;
        let mut answer = hash(&(call.status, &exchange.error));
        let mut body = 0;
        let mut steady_body = 0;
        if let Some(request) = &exchange.request {
            headers = self.note_headers(Side::Request, request.headers);
            let stored = stored_bytes(request.body);
            let text = (1..=SMALL_BODY_BYTES)
                .contains(&stored.len())
                .then(|| request.body.whole_text());
            body = hash(&stored);
            steady_body = text.flatten().map_or(body, |text| steady(&[&text]));
        }
        if let Some(response) = &exchange.response {
            let headers = self.note_headers(Side::Response, response.headers);
            answer = hash(&(answer, headers, stored_bytes(response.body)));
        }
        let url = call.url_parts().unwrap_or_default();
        let mut pieces: Vec<&str> = url.query.split('&').collect();
        pieces.sort_unstable();
        pieces.extend([url.path, call.method.as_deref().unwrap_or_default()]);
        pieces.extend(call.operation.as_deref());
        IndexedCall {
            ordinal: call.ordinal,
            url: hash(&pieces),
            body,
            steady_url: steady(&pieces),
            steady_body,
            headers,
            response: answer,
        }
    }

    /// Samples each header's value, and gives a hash of them all.
    fn note_headers(&mut self, side: Side, headers: Fields<'_>) -> u64 {
        let mut all = 0;
        for (name, value) in headers.texts_of(|_| true) {
            let key = header_key(side, &name.to_ascii_lowercase());
            let value = hash(&value);
            all = hash(&(all, key, value));
            if self.headers.len() < SAMPLED_HEADERS || self.headers.contains_key(&key) {
                let values = self.headers.entry(key).or_default();
                values.count += 1;
                if values.sample.insert(value) && values.sample.len() > SAMPLED_VALUES {
                    values.sample.pop_last();
                }
            }
        }
        all
    }

    fn note_ids(&mut self, url: UrlParts<'_>, ordinal: u64) {
        let words = url
            .path
            .split(['/', '.', '(', ')'])
            .chain(url.query.split(['=', '&']));
        for word in words.filter(|word| word.contains(|digit: char| digit.is_ascii_digit())) {
            if self.first_in_url.len() < REMEMBERED {
                self.first_in_url.entry(hash(&word)).or_insert(ordinal);
            }
        }
    }

    fn note_repeat(&mut self, call: &Call<'_>, request: u64) {
        let is_get = call.method.as_deref() == Some("GET");
        if !is_get || self.reads.len() >= REMEMBERED {
            // A named operation that comes twice in a row is mostly a query, so only the others are forgotten.
            self.reads
                .retain(|&other, _| other == request && call.operation.is_some());
        }
        if call.failed || call.size() > Some(SMALL_BODY_BYTES as u64) {
            return;
        }
        let Some(earlier) = self.reads.insert(request, call.ordinal) else {
            return;
        };
        let resource = resource_name(call);
        if self.repeats.len() < REPEATED_RESOURCES || self.repeats.contains_key(&resource) {
            let repeats = self.repeats.entry(resource).or_default();
            if repeats.len() < REPEATS_PER_RESOURCE {
                repeats.push([earlier, call.ordinal]);
            }
        }
    }
}

/// What a call reads: its path with any ids, and its operation. What varies in one account need not in another.
pub(super) fn resource_name(call: &Call<'_>) -> String {
    let path = call.url_parts().unwrap_or_default().path;
    format!("{path} {}", call.operation.as_deref().unwrap_or_default())
}

/// The key of a header, by its name in lower case.
pub(super) fn header_key(side: Side, name: &str) -> u64 {
    hash(&(side.name(), name))
}

/// As in `GET /books/{id}` or `POST /graphql GetBook`. A URL without a host, such as `data:`, has no path.
fn route_name(call: &Call<'_>) -> String {
    let method = call.method.as_deref().unwrap_or_default();
    let operation = call.operation.as_deref();
    let template = call
        .url_parts()
        .map(|url| api::endpoint_name(url.path, operation));
    // What a script puts in place of an id that it lacks is the very difference to show.
    let is_blank = |segment: &str| matches!(segment, "undefined" | "null" | "NaN");
    let template = template.unwrap_or_default();
    let segments = template
        .split('/')
        .map(|segment| if is_blank(segment) { "{id}" } else { segment });
    format!("{method} {}", Vec::from_iter(segments).join("/"))
}

/// As in `https://shop.example`, without the scheme's own port.
pub(super) fn origin_name(url: UrlParts<'_>) -> String {
    let base = url.base.to_ascii_lowercase();
    let has_tls = base.starts_with("https:") || base.starts_with("wss:");
    let own_port = if has_tls { ":443" } else { ":80" };
    base.strip_suffix(own_port).unwrap_or(&base).to_owned()
}

/// A body as the file has it, with any escapes, so that a large one is not copied.
fn stored_bytes(body: Body<'_>) -> &[u8] {
    match body.stored.value {
        Value::Text(text) => text.raw().as_bytes(),
        Value::Encoded(encoded) => encoded.text.raw().as_bytes(),
        Value::Bytes(bytes) => bytes,
        _ => &[],
    }
}
