//! One line a record.

use afterwire_base::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::exchange::{Exchange, Line};
use crate::formats::qlog;
use crate::layers::Framing;
use crate::redaction::Record;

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
    /// Whether it ended in an error, in a status of 400 or more, in no status at all, or in a gRPC status other than 0.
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
            let event = qlog::Event::of(record.reported, record.event_fields);
            return Self::Event(Event {
                ordinal: record.ordinal,
                time: event.time(),
                name: event.name,
            });
        };
        Self::Call(Call::of(record, &exchange))
    }

    /// The record's position in the producer's order.
    pub fn ordinal(&self) -> u64 {
        let (Self::Call(Call { ordinal, .. }) | Self::Event(Event { ordinal, .. })) = self;
        *ordinal
    }

    /// The call, unless it is of a qlog event.
    pub fn call(&self) -> Option<&Call<'a>> {
        if let Self::Call(call) = self {
            Some(call)
        } else {
            None
        }
    }

    /// A copy that outlives the record.
    pub fn into_static(self) -> Row<'static> {
        match self {
            Self::Call(call) => Row::Call(call.to_static()),
            Self::Event(Event {
                ordinal,
                name,
                time,
            }) => Row::Event(Event {
                ordinal,
                name: owned(&name),
                time,
            }),
        }
    }
}

impl<'a> Call<'a> {
    pub fn of(record: &Record<'_>, exchange: &Exchange<'a>) -> Self {
        let Exchange {
            method,
            url,
            status,
            started,
            time_ms,
            error,
            response,
            ..
        } = exchange;
        let body = response.as_ref().map(|response| response.body);
        let bytes = body.and_then(|body| body.byte_count());
        let mime_type = body.and_then(|body| body.mime_type());
        let is_grpc = mime_type
            .as_deref()
            .and_then(Framing::of_transport)
            .is_some();
        Self {
            ordinal: record.ordinal,
            method: method.clone(),
            url: url.clone(),
            status: *status,
            mime_type,
            bytes,
            started: started.clone(),
            time_ms: *time_ms,
            failed: error.is_some()
                || status.map_or(exchange.carries_http(), |status| status >= 400)
                || (is_grpc && exchange.grpc_failure().is_some()),
            declared_bytes: body
                .filter(|_| bytes.is_none())
                .and_then(|body| body.stored.holder.get("size").as_u64()),
        }
    }

    /// A copy that outlives the record.
    pub fn to_static(&self) -> Call<'static> {
        let Self {
            ordinal,
            status,
            bytes,
            time_ms,
            failed,
            declared_bytes,
            ..
        } = *self;
        let [method, url, mime_type, started] =
            [&self.method, &self.url, &self.mime_type, &self.started].map(owned);
        Call {
            ordinal,
            method,
            url,
            status,
            mime_type,
            bytes,
            started,
            time_ms,
            failed,
            declared_bytes,
        }
    }

    /// The length of the response body, as stored or else as declared.
    pub fn size(&self) -> Option<u64> {
        self.bytes.or(self.declared_bytes)
    }

    /// When it began, in milliseconds since 1970.
    pub fn started_ms(&self) -> Option<f64> {
        milliseconds(self.started.as_deref()?)
    }

    /// Whether its status sends the client elsewhere.
    pub fn is_redirect(&self) -> bool {
        matches!(self.status, Some(300..=303 | 307 | 308))
    }

    /// What a browser would call it, going by its media type.
    pub fn resource_type(&self) -> &'static str {
        const TYPES: &[(&str, &str)] = &[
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
        let known = TYPES.iter().find(|(mark, _)| {
            self.mime_type
                .as_deref()
                .is_some_and(|own| own.contains(mark))
        });
        if self.status == Some(101) {
            "websocket"
        } else {
            known.map_or("other", |&(_, name)| name)
        }
    }

    pub fn line(&self) -> Option<Line<'_>> {
        Line::of(self.url.as_deref()?)
    }
}

/// A time in ISO 8601, as milliseconds since 1970.
pub fn milliseconds(time: &str) -> Option<f64> {
    Some(time.parse::<jiff::Timestamp>().ok()?.as_microsecond() as f64 / 1e3)
}

fn owned(text: &Option<Cow<'_, str>>) -> Option<Cow<'static, str>> {
    text.as_deref().map(|text| text.to_owned().into())
}
