//! One line a record.

use serde::{Deserialize, Serialize};

use crate::exchange::Exchange;
use crate::formats::qlog;
use crate::prelude::*;
use crate::redaction::Record;

/// The headline of a record. What is unknown is `None`.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Row<'a> {
    /// Of traffic.
    Call(Call<'a>),
    /// Of a qlog event.
    Event(Event<'a>),
}

/// The headline of a qlog event.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Event<'a> {
    /// The position in the file, across its traces.
    pub ordinal: u64,
    /// The category and the type.
    pub name: Option<Cow<'a, str>>,
    /// The time, by the trace's clock.
    pub time: Option<f64>,
}

/// The headline of an exchange. A flow that is not HTTP has its type for a method.
#[derive(Debug, Clone, Serialize, Deserialize)]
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
}

impl<'a> Row<'a> {
    /// The headline of `record`.
    pub fn of(record: &Record<'a>) -> Self {
        let Some(Exchange { method, url, status, started, time_ms, response, .. }) = Exchange::of(record)
        else {
            let event = qlog::Event::of(record.reported, record.event_fields);
            return Self::Event(Event { ordinal: record.ordinal, time: event.time(), name: event.name });
        };
        let mime_type = response.as_ref().and_then(|response| response.body.mime_type());
        let bytes = response.and_then(|response| response.body.byte_count());
        Self::Call(Call { ordinal: record.ordinal, method, url, status, mime_type, bytes, started, time_ms })
    }
}
