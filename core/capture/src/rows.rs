//! The headline of a record, for a table with one row a record.
//!
//! A record goes in, and a [`Row`] comes out. A row never holds a body or a list of headers.

use afterwire_base::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::exchange::{Exchange, UrlParts};
use crate::formats::qlog;
use crate::initiator;
use crate::layers::Framing;
use crate::protocols::{self, Recognized};
use crate::redaction::Record;

const SWITCHING_PROTOCOLS: u64 = 101;
/// Statuses from this one up are errors of the client or the server.
const FIRST_ERROR_STATUS: u64 = 400;

const MICROSECONDS_PER_MILLISECOND: f64 = 1e3;

/// A part of a media type, and what a browser calls such a resource. Tried in order, so
/// `image/svg+xml` is an image.
const RESOURCE_TYPES: &[(&str, &str)] = &[
    ("html", "document"),
    ("css", "stylesheet"),
    ("script", "script"),
    ("image/", "image"),
    ("font", "font"),
    ("audio/", "media"),
    ("video/", "media"),
    ("wasm", "wasm"),
    ("manifest", "manifest"),
    ("json", "fetch"),
    ("xml", "fetch"),
    ("grpc", "fetch"),
    ("proto", "fetch"),
];

/// The headline of a record. What is unknown is `None`.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Row<'a> {
    /// Of traffic.
    Call(Call<'a>),
    /// Of a qlog event.
    Event(Event<'a>),
}

/// The headline of a qlog event.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Event<'a> {
    /// The position in the file, across its traces.
    pub ordinal: u64,
    /// The category and the type.
    pub name: Option<Cow<'a, str>>,
    /// The time, by the trace's clock.
    pub time: Option<f64>,
}

/// The headline of an exchange. A flow that is not HTTP has its type for a method.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Call<'a> {
    /// The position in the producer's order.
    pub ordinal: u64,
    /// The request method.
    // Required even if null, which is what tells a call from an event.
    #[serde(deserialize_with = "Option::deserialize")]
    pub method: Option<Cow<'a, str>>,
    /// The URL, without userinfo.
    pub url: Option<Cow<'a, str>>,
    /// The response status.
    pub status: Option<u64>,
    /// The response's media type.
    pub mime_type: Option<Cow<'a, str>>,
    /// The length of the response body as stored.
    pub bytes: Option<u64>,
    /// When the request began.
    pub started: Option<Cow<'a, str>>,
    /// How long the exchange took.
    pub time_ms: Option<f64>,
    /// The operation, where the path does not name it: that of GraphQL or JSON-RPC, for example. A
    /// batch has the names of all its operations, joined by `+`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub operation: Option<Cow<'a, str>>,
    /// The id of the page that it belongs to, if the capture has pages.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page: Option<Cow<'a, str>>,
    /// Whether it ended in an error, in a status of 400 or more, in no status at all, or in an error
    /// of gRPC, Connect, GraphQL, JSON-RPC, tRPC or SOAP under a 2xx.
    #[serde(skip)]
    pub failed: bool,
    /// The length that a HAR declares for a response body that it does not hold.
    #[serde(skip)]
    pub declared_bytes: Option<u64>,
}

impl<'a> Row<'a> {
    /// The headline of `record`.
    pub fn of(record: &Record<'a>) -> Self {
        let Some(exchange) = Exchange::of(record) else {
            let event = qlog::Event::from_record(record.reported, record.event_fields);
            return Self::Event(Event {
                ordinal: record.ordinal,
                time: event.time(),
                name: event.name,
            });
        };
        Self::Call(Call::from_exchange(record, &exchange))
    }

    /// The record's position in the producer's order.
    pub fn ordinal(&self) -> u64 {
        match self {
            Self::Call(call) => call.ordinal,
            Self::Event(event) => event.ordinal,
        }
    }

    /// The call, or `None` for the row of a qlog event.
    pub fn call(&self) -> Option<&Call<'a>> {
        match self {
            Self::Call(call) => Some(call),
            Self::Event(_) => None,
        }
    }

    /// A copy that outlives the record.
    pub fn into_static(self) -> Row<'static> {
        match self {
            Self::Call(call) => Row::Call(call.to_static()),
            Self::Event(event) => Row::Event(Event {
                ordinal: event.ordinal,
                name: owned_copy(&event.name),
                time: event.time,
            }),
        }
    }
}

impl<'a> Call<'a> {
    /// The headline of `exchange`, which is that of `record`.
    pub fn from_exchange(record: &Record<'a>, exchange: &Exchange<'a>) -> Self {
        let body = exchange.response.as_ref().map(|response| response.body);
        let mime_type = body.and_then(|body| body.mime_type());
        let bytes = body.and_then(|body| body.byte_count());
        let declared_bytes = match body {
            Some(body) if bytes.is_none() => body.stored.har_content.get("size").as_u64(),
            _ => None,
        };
        let mut failed = has_failed(exchange, mime_type.as_deref());
        let mut operation = None;
        if let Some(recognized) = Recognized::from_exchange(exchange, record.arena) {
            failed = failed || recognized.failure(exchange, record.arena).is_some();
            operation = recognized.name().filter(|_| record.is_decodable());
        }
        Self {
            ordinal: record.ordinal,
            method: exchange.method.clone(),
            url: exchange.url.clone(),
            status: exchange.status,
            mime_type,
            bytes,
            started: exchange.started.clone(),
            time_ms: exchange.time_ms,
            operation: operation.map(Cow::Owned),
            page: initiator::page_id(record),
            failed,
            declared_bytes,
        }
    }

    /// A copy that outlives the record.
    pub fn to_static(&self) -> Call<'static> {
        Call {
            ordinal: self.ordinal,
            method: owned_copy(&self.method),
            url: owned_copy(&self.url),
            status: self.status,
            mime_type: owned_copy(&self.mime_type),
            bytes: self.bytes,
            started: owned_copy(&self.started),
            time_ms: self.time_ms,
            operation: owned_copy(&self.operation),
            page: owned_copy(&self.page),
            failed: self.failed,
            declared_bytes: self.declared_bytes,
        }
    }

    /// The length of the response body, as stored or else as declared.
    pub fn size(&self) -> Option<u64> {
        self.bytes.or(self.declared_bytes)
    }

    /// When it began, in milliseconds since 1970.
    pub fn started_ms(&self) -> Option<f64> {
        iso_time_to_ms(self.started.as_deref()?)
    }

    /// Whether its status sends the client elsewhere. 304, Not Modified, does not.
    pub fn is_redirect(&self) -> bool {
        matches!(self.status, Some(300..=303 | 307 | 308))
    }

    /// What a browser would call it, such as `script` or `fetch`, going by its media type.
    pub fn resource_type(&self) -> &'static str {
        if self.status == Some(SWITCHING_PROTOCOLS) {
            return "websocket";
        }
        let mime_type = self.mime_type.as_deref().unwrap_or_default();
        RESOURCE_TYPES
            .iter()
            .find(|(part, _)| mime_type.contains(part))
            .map_or("other", |&(_, resource_type)| resource_type)
    }

    /// The URL taken apart, if it is known and has an authority.
    pub fn url_parts(&self) -> Option<UrlParts<'_>> {
        UrlParts::parse(self.url.as_deref()?)
    }
}

/// Whether `exchange`, whose response has that media type, ended badly.
fn has_failed(exchange: &Exchange<'_>, mime_type: Option<&str>) -> bool {
    let has_bad_status = match exchange.status {
        Some(status) => status >= FIRST_ERROR_STATUS,
        None => exchange.is_unanswered(),
    };
    if exchange.error.is_some() || has_bad_status {
        return true;
    }
    // The type is at hand here, which spares every other row from looking it up again.
    let is_rpc = mime_type.and_then(Framing::from_media_type).is_some();
    is_rpc && exchange.rpc_failure().is_some()
        || protocols::soap_fault(exchange, mime_type).is_some()
}

/// A time in ISO 8601, as milliseconds since 1970.
pub fn iso_time_to_ms(time: &str) -> Option<f64> {
    let timestamp: jiff::Timestamp = time.parse().ok()?;
    Some(timestamp.as_microsecond() as f64 / MICROSECONDS_PER_MILLISECOND)
}

/// A copy of `text` that borrows nothing.
fn owned_copy(text: &Option<Cow<'_, str>>) -> Option<Cow<'static, str>> {
    text.as_deref().map(|text| Cow::Owned(text.to_owned()))
}
