//! Reduces each record to the few facts that routes are made from.
//!
//! Invariant: no header and no body is kept. Of each call there is only its ordinal and its path,
//! and a summary that it shares with the calls that are like it.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::rc::Rc;
use core::slice;

use afterwire_base::limits::Budget;
use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Value};
use afterwire_capture::exchange::{Body, Exchange, UrlParts};
use afterwire_capture::formats::Format;
use afterwire_capture::layers::MediaType;
use afterwire_capture::redaction::{REQUEST_URL_POINTER, Record};
use afterwire_capture::source::Source;
use serde::Serialize;

use crate::Rules;
use crate::body::{essence, is_bodiless, is_declared_json, is_json_like, parse_json};
use crate::clues::{Clues, IssuedIdentities, JsonBodies};
use crate::interner::Interner;

const WITHOUT_CALLS: &str = "a qlog has no HTTP calls";

/// The estimated memory for one record, with its share of the routes and of the result.
const RECORD_BYTES: usize = 320;

/// The estimated memory for one segment of a path, or one name of a query, besides its text.
const SLICE_BYTES: usize = 16;

/// The estimated memory for one entry in the cache of origins, besides its key.
const ORIGIN_BYTES: usize = 48;

/// The estimated memory for one member of a [`BodyShape`], besides its name.
const SHAPE_MEMBER_BYTES: usize = 64;

/// Where a HAR entry has the body of its response.
const RESPONSE_BODY_POINTER: &str = "/response/content/text";

// Why a record has no usable request line.
const REQUEST_UNAVAILABLE: &str = "request-unavailable";
const METHOD_UNAVAILABLE: &str = "method-unavailable";
pub(crate) const URL_REDACTED: &str = "url-redacted";
const URL_UNPARSEABLE: &str = "url-unparseable";

/// The top-level members of a JSON body, and the name of each one's type.
pub(crate) type BodyShape = BTreeMap<String, &'static str>;

/// What is kept of one request and its response.
pub(crate) struct Call {
    pub ordinal: u64,
    pub path: Box<str>,
    pub facts: Rc<Facts>,
}

/// All that is kept of a call besides its path. The calls of one endpoint mostly have equal facts,
/// and then share them.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Facts {
    pub method: Rc<str>,
    pub origin: Rc<str>,
    /// Sorted, and each only once.
    pub query_names: Box<[Rc<str>]>,
    pub status: Option<u64>,
    /// The response's media type, as `type/subtype`.
    pub content_type: Option<Rc<str>>,
    /// Whether it was answered, and is known to have been answered with no body.
    pub is_bodiless: bool,
    /// The shape of the JSON object that a POST, PUT or PATCH sent.
    pub body_shape: Option<Rc<BodyShape>>,
    /// Empty unless the rules are the extended ones.
    pub clues: Clues,
}

/// A record that has no usable request line.
#[derive(Serialize)]
pub(crate) struct Unusable {
    ordinal: u64,
    pub reason: &'static str,
}

/// The calls of one or more captures, from which a surface or a manifest is made.
pub struct Calls {
    pub(crate) rules: Rules,
    /// In the order of their records.
    pub(crate) calls: Vec<Call>,
    pub(crate) unusable: Vec<Unusable>,
    /// How many responses have had a scenario's secret taken out of their body.
    pub(crate) marked_bodies: usize,
    pub(crate) issued: IssuedIdentities,
    /// The limitations of the records, each once.
    pub limitations: BTreeSet<String>,
    /// Added to each ordinal, so that those of several captures stay apart.
    pub first_ordinal: u64,
    /// Whether the extended rules give each entity set of OData its own routes. A placeholder can then
    /// stand inside a segment, as in `/Books({ID})`, which the reader of the templates must expect.
    pub splits_entity_sets: bool,
    /// Origins whose calls all count as calls to the first of them. It is set before any record is added.
    pub joined_origins: Vec<String>,
    interner: Interner,
    /// The origin for each `scheme://authority` that was seen, so that none is parsed twice.
    origins: BTreeMap<String, Option<Rc<str>>>,
    /// Each distinct shape, for calls to share.
    shapes: BTreeSet<Rc<BodyShape>>,
    /// The same for facts.
    facts: BTreeSet<Rc<Facts>>,
}

/// One of [`Calls::outlines`].
#[expect(missing_docs, reason = "the names say it")]
pub struct Outline<'c> {
    pub method: &'c str,
    pub origin: &'c str,
    pub path: &'c str,
    pub status: Option<u64>,
    pub content_type: Option<&'c str>,
}

impl Calls {
    /// No calls yet. Those that are added are read as `rules` needs them.
    pub fn new(rules: Rules) -> Self {
        Self::with_budget(rules, None)
    }

    fn with_budget(rules: Rules, budget: Option<Budget>) -> Self {
        Self {
            rules,
            calls: Vec::new(),
            unusable: Vec::new(),
            joined_origins: Vec::new(),
            marked_bodies: 0,
            issued: IssuedIdentities::default(),
            limitations: BTreeSet::new(),
            first_ordinal: 0,
            splits_entity_sets: false,
            interner: Interner::new(budget),
            origins: BTreeMap::new(),
            shapes: BTreeSet::new(),
            facts: BTreeSet::new(),
        }
    }

    /// The calls of a whole source.
    pub fn from_source(source: &mut Source<'_>, rules: Rules) -> Result<Self> {
        Self::new(rules).read(source)
    }

    /// The same for a view, which fails if the calls take more than the views' fixed budget.
    pub fn within_budget(source: &mut Source<'_>, rules: Rules) -> Result<Self> {
        let budget = Budget::new(
            "the facts of these calls",
            "Use `afterwire api`, which has no such budget, or work on the part of the capture \
             that `afterwire export CAPTURE FILTER -o part.har` writes.",
        );
        Self::with_budget(rules, Some(budget)).read(source)
    }

    fn read(mut self, source: &mut Source<'_>) -> Result<Self> {
        Self::require_http(source.format())?;
        source.check_decodable()?;
        source.each(&mut |record| self.add(record))?;
        self.finish(slice::from_mut(source))?;
        Ok(self)
    }

    /// Fails for a format that has no HTTP calls.
    pub fn require_http(format: Format) -> Result<()> {
        if format.has_traffic() {
            return Ok(());
        }
        Err(Error::new(
            Code::UnsupportedTarget,
            WITHOUT_CALLS,
            "Give a HAR, a SAZ, mitmproxy flows, a pcap or a NetLog.",
        ))
    }

    /// Whether `error` is that of [`Calls::require_http`].
    pub fn is_without_calls(error: &Error) -> bool {
        error.message == WITHOUT_CALLS
    }

    /// Adds a record as a call, or notes why it cannot be one.
    pub fn add(&mut self, record: &Record<'_>) -> Result<()> {
        Self::require_http(record.format())?;
        self.add_limitations(record)?;
        if record.has_marker_at(RESPONSE_BODY_POINTER) {
            self.marked_bodies += 1;
        }
        let ordinal = self.first_ordinal + record.ordinal;
        self.add_exchange(ordinal, &exchange_of(record), record.arena)?;
        self.interner.charge(RECORD_BYTES)
    }

    /// Where each call went, and how it was answered.
    pub fn outlines(&self) -> impl Iterator<Item = Outline<'_>> {
        self.calls.iter().map(|call| Outline {
            method: &call.facts.method,
            origin: &call.facts.origin,
            path: &call.path,
            status: call.facts.status,
            content_type: call.facts.content_type.as_deref(),
        })
    }

    /// Ends the reading, once every record of `sources` has been added.
    ///
    /// If their responses issued more identities than could be kept, they are read again, for just
    /// those that some path has.
    pub fn finish(&mut self, sources: &mut [Source<'_>]) -> Result<()> {
        if !self.issued.has_overflowed() {
            return Ok(());
        }
        let paths = self.calls.iter().map(|call| &*call.path);
        self.issued = IssuedIdentities::only_in_paths(paths);
        for source in sources {
            source.each(&mut |record| self.add_identities(record))?;
        }
        Ok(())
    }

    /// Notes what a record issues, and nothing else of it.
    fn add_identities(&mut self, record: &Record<'_>) -> Result<()> {
        let exchange = exchange_of(record);
        if let Ok(request) = Request::from_exchange(&exchange)
            && self.origin(&request.line)?.is_some()
        {
            let content_type = self.content_type(&exchange);
            let bodies = JsonBodies {
                request: None,
                response: response_json(&exchange, content_type.as_deref(), record.arena),
                arena: record.arena,
            };
            self.clues(&exchange, &request, bodies)?;
        }
        Ok(())
    }

    fn add_limitations(&mut self, record: &Record<'_>) -> Result<()> {
        let new_limitations: Vec<_> = record
            .limitations
            .iter()
            .filter(|&limitation| !self.limitations.contains(&**limitation))
            .collect();
        for limitation in new_limitations {
            self.interner.charge(limitation.len())?;
            self.limitations.insert(limitation.to_string());
        }
        Ok(())
    }

    fn add_exchange(&mut self, ordinal: u64, exchange: &Exchange<'_>, arena: &Arena) -> Result<()> {
        let request = match Request::from_exchange(exchange) {
            Ok(request) => request,
            Err(reason) => {
                self.unusable.push(Unusable { ordinal, reason });
                return Ok(());
            }
        };
        let Some(origin) = self.origin(&request.line)? else {
            let reason = URL_UNPARSEABLE;
            self.unusable.push(Unusable { ordinal, reason });
            return Ok(());
        };
        let call = self.read_call(ordinal, origin, &request, exchange, arena)?;
        self.calls.push(call);
        Ok(())
    }

    /// Gathers the facts of an exchange whose `request` is usable.
    fn read_call(
        &mut self,
        ordinal: u64,
        origin: Rc<str>,
        request: &Request<'_>,
        exchange: &Exchange<'_>,
        arena: &Arena,
    ) -> Result<Call> {
        let path = request.line.path;
        // The path is kept here, and again in the result.
        let path_bytes = path.len() * 2 + path.matches('/').count() * SLICE_BYTES;
        self.interner.charge(path_bytes)?;
        let query_names = self.query_names(&request.line)?;

        let response = exchange.response.as_ref();
        let content_type = self.content_type(exchange);
        let request_json = request.json(arena);
        let clues = match self.rules {
            Rules::Standard => Clues::default(),
            Rules::Extended => {
                let bodies = JsonBodies {
                    request: request_json,
                    response: response_json(exchange, content_type.as_deref(), arena),
                    arena,
                };
                self.clues(exchange, request, bodies)?
            }
        };

        let is_bodiless = match (response, exchange.status) {
            (Some(response), Some(status)) => is_bodiless(response, status),
            _ => false,
        };
        let content_type = match content_type {
            Some(essence) => Some(self.interner.intern(&essence)?),
            None => None,
        };
        let body_shape = match (request.method, request_json) {
            ("POST" | "PUT" | "PATCH", Some(json)) => self.body_shape(json)?,
            _ => None,
        };
        let facts = Facts {
            method: self.interner.intern(request.method)?,
            origin,
            query_names,
            status: exchange.status,
            content_type,
            is_bodiless,
            body_shape,
            clues,
        };
        Ok(Call {
            ordinal,
            path: path.into(),
            facts: self.share(facts),
        })
    }

    /// The one copy of these facts.
    fn share(&mut self, facts: Facts) -> Rc<Facts> {
        if let Some(shared) = self.facts.get(&facts) {
            return Rc::clone(shared);
        }
        let shared = Rc::new(facts);
        self.facts.insert(Rc::clone(&shared));
        shared
    }

    fn clues(
        &mut self,
        exchange: &Exchange<'_>,
        request: &Request<'_>,
        bodies: JsonBodies<'_>,
    ) -> Result<Clues> {
        let line = &request.line;
        Clues::gather(exchange, line, bodies, &mut self.issued, &mut self.interner)
    }

    /// The response's media type, as `type/subtype`.
    ///
    /// The standard rules go by a HAR's `mimeType` alone, so an empty one is unknown. The extended
    /// rules then take the `Content-Type` header.
    fn content_type(&self, exchange: &Exchange<'_>) -> Option<String> {
        let body = exchange.response.as_ref()?.body;
        let har_content = body.stored.har_content;
        if self.rules == Rules::Standard && !har_content.is_null() {
            return MediaType::valid_essence(&har_content.get("mimeType").text()?);
        }
        essence(body)
    }

    /// The URL's normalised scheme, host and port. `None` if they cannot be parsed.
    fn origin(&mut self, line: &UrlParts<'_>) -> Result<Option<Rc<str>>> {
        if let Some(cached) = self.origins.get(line.base) {
            return Ok(cached.clone());
        }
        let origin = match line.origin() {
            Some(origin) if self.joined_origins.contains(&origin) => {
                Some(self.interner.intern(&self.joined_origins[0])?)
            }
            Some(origin) => Some(self.interner.intern(&origin)?),
            None => None,
        };
        self.interner.charge(line.base.len() + ORIGIN_BYTES)?;
        self.origins.insert(line.base.to_owned(), origin.clone());
        Ok(origin)
    }

    /// The distinct names in the URL's query, sorted.
    fn query_names(&mut self, line: &UrlParts<'_>) -> Result<Box<[Rc<str>]>> {
        let names: BTreeSet<_> = line.parameters().map(|(name, _)| name).collect();
        self.interner.charge(names.len() * SLICE_BYTES)?;
        names
            .iter()
            .map(|name| self.interner.intern(name))
            .collect()
    }

    /// The shared shape of a body that is a JSON object.
    fn body_shape(&mut self, json: Value<'_>) -> Result<Option<Rc<BodyShape>>> {
        let Value::Object(members) = json else {
            return Ok(None);
        };
        let shape: BodyShape = members
            .iter()
            .map(|member| (member.name.get().into_owned(), type_name(member.value)))
            .collect();
        if let Some(shared) = self.shapes.get(&shape) {
            return Ok(Some(Rc::clone(shared)));
        }
        let member_bytes = shape.keys().map(|name| name.len() + SHAPE_MEMBER_BYTES);
        self.interner.charge(member_bytes.sum())?;
        let shared = Rc::new(shape);
        self.shapes.insert(Rc::clone(&shared));
        Ok(Some(shared))
    }
}

/// A record as HTTP. It has no URL if that has a marker in the place of a secret, since such a URL
/// is not the one that was called.
fn exchange_of<'a>(record: &Record<'a>) -> Exchange<'a> {
    let mut exchange = Exchange::of(record).unwrap_or_default();
    if record.has_marker_at(REQUEST_URL_POINTER) {
        exchange.url = None;
    }
    exchange
}

/// The response's body as a tree, if it is JSON and its `content_type` does not say otherwise.
fn response_json<'a>(
    exchange: &Exchange<'_>,
    content_type: Option<&str>,
    arena: &'a Arena,
) -> Option<Value<'a>> {
    if !content_type.is_none_or(is_json_like) {
        return None;
    }
    parse_json(exchange.response.as_ref()?.body, arena)
}

/// A request that has a method and an absolute URL.
struct Request<'e> {
    method: &'e str,
    line: UrlParts<'e>,
    body: Body<'e>,
}

impl<'e> Request<'e> {
    /// The exchange's request, or the reason why it is unusable.
    fn from_exchange(exchange: &'e Exchange<'_>) -> Result<Self, &'static str> {
        let message = exchange.request.as_ref().ok_or(REQUEST_UNAVAILABLE)?;
        let method = exchange.method.as_deref().ok_or(METHOD_UNAVAILABLE)?;
        let url = exchange.url.as_deref().ok_or(URL_REDACTED)?;
        let line = UrlParts::parse(url).ok_or(URL_UNPARSEABLE)?;
        Ok(Self {
            method,
            line,
            body: message.body,
        })
    }

    /// The body as a tree, if the method takes a body and this one is declared to be JSON.
    fn json<'a>(&self, arena: &'a Arena) -> Option<Value<'a>> {
        if matches!(self.method, "GET" | "HEAD") || !is_declared_json(self.body) {
            return None;
        }
        parse_json(self.body, arena)
    }
}

/// What JSON calls the type of a value.
fn type_name(value: Value<'_>) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
        Value::Text(_) | Value::Bytes(_) | Value::Encoded(_) | Value::Redacted(_) => "string",
    }
}
