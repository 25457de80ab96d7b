//! One line a record.

use serde::{Deserialize, Serialize};

use crate::exchange::Exchange;
use crate::prelude::*;
use crate::redaction::Record;

/// The headline of a record. What is unknown is `None`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Row<'a> {
    /// The position in the producer's order.
    pub ordinal: u64,
    /// The request method.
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
        let Exchange { method, url, status, started, time_ms, response, .. } = Exchange::of(record);
        let mime_type = response.as_ref().and_then(|response| response.mime_type());
        let bytes = response.and_then(|response| response.body.byte_count());
        Self { ordinal: record.ordinal, method, url, status, mime_type, bytes, started, time_ms }
    }
}
