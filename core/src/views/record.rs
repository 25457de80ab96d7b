//! One record, laid out for reading.

use serde::{Deserialize, Serialize};

use super::Row;
use crate::exchange::{Content, Exchange, Fields, Message};
use crate::formats::Location;
use crate::json;
use crate::prelude::*;
use crate::redaction::Record;
use crate::tree::Credential;

/// One record with its messages.
#[derive(Debug, Serialize, Deserialize)]
pub struct Shown<'a> {
    /// The headline.
    #[serde(flatten)]
    pub row: Row<'a>,
    /// Where the record is in its file.
    pub location: Location,
    /// The reason phrase.
    pub reason: Option<Cow<'a, str>>,
    /// The address of the server.
    pub server: Option<Cow<'a, str>>,
    /// Why the exchange failed, in the producer's words.
    pub error: Option<Cow<'a, str>>,
    /// The name and the milliseconds of each measured phase.
    pub phases: Vec<(Cow<'a, str>, f64)>,
    /// What was sent.
    pub request: Option<ShownMessage<'a>>,
    /// What came back.
    pub response: Option<ShownMessage<'a>>,
    /// The producer's own fields, for a record that has neither a request nor a response.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reported: Option<serde_json::Value>,
    /// What the record does not establish.
    pub limitations: Vec<Cow<'a, str>>,
}

/// A request or a response.
#[derive(Debug, Serialize, Deserialize)]
pub struct ShownMessage<'a> {
    /// The protocol version.
    pub http_version: Option<Cow<'a, str>>,
    /// The header fields.
    pub headers: Vec<ShownField<'a>>,
    /// Cookies that the producer listed apart from the headers.
    pub cookies: Vec<ShownField<'a>>,
    /// The body.
    pub body: ShownBody<'a>,
    /// The trailer fields.
    pub trailers: Vec<ShownField<'a>>,
}

/// A header, a trailer or a cookie.
#[derive(Debug, Serialize, Deserialize)]
pub struct ShownField<'a> {
    /// The name, unless it is excluded.
    pub name: Option<Cow<'a, str>>,
    /// The value, unless it is excluded.
    pub value: Option<Cow<'a, str>>,
    /// Whether something was taken out of the value.
    #[serde(default, skip_serializing_if = "core::ops::Not::not")]
    pub redacted: bool,
    /// What kind of credential the value was.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub credential: Option<Credential<Cow<'a, str>>>,
}

/// A body.
#[derive(Debug, Serialize, Deserialize)]
pub struct ShownBody<'a> {
    /// What there is of it.
    pub state: BodyState,
    /// The media type.
    pub mime_type: Option<Cow<'a, str>>,
    /// The length.
    pub bytes: Option<u64>,
    /// The body, if it is text.
    pub text: Option<Cow<'a, str>>,
    /// The body, if it is not.
    pub base64: Option<String>,
}

/// What a capture has of a body.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BodyState {
    /// Nothing, which is not the same as an empty body.
    Unknown,
    /// The gate took it out.
    Excluded,
    /// It could not be decoded, and is given as stored.
    Stored,
    /// All of it.
    Decoded,
}

impl<'a> Shown<'a> {
    /// Lays `record` out.
    pub fn of(record: &Record<'a>) -> Self {
        let exchange = Exchange::of(record).unwrap_or_default();
        let phases = exchange.phases().map(|(name, milliseconds)| (name.into(), milliseconds)).collect();
        let Exchange { reason, server, error, request, response, .. } = exchange;
        let reported =
            (request.is_none() && response.is_none()).then(|| json::from_tree(record.reported)).flatten();
        Self {
            reported,
            row: Row::of(record),
            location: record.location.clone(),
            reason,
            server,
            error,
            phases,
            request: request.map(message),
            response: response.map(message),
            limitations: record.limitations.clone(),
        }
    }
}

fn message(message: Message<'_>) -> ShownMessage<'_> {
    let (state, text, base64) = match message.body.content() {
        Content::Unknown => (BodyState::Unknown, None, None),
        Content::Excluded => (BodyState::Excluded, None, None),
        Content::Opaque(text) => (BodyState::Stored, Some(text), None),
        Content::Text(text) => (BodyState::Decoded, Some(text), None),
        Content::Bytes(bytes) => match String::from_utf8(bytes.into_owned()) {
            Ok(text) => (BodyState::Decoded, Some(text.into()), None),
            Err(binary) => {
                (BodyState::Decoded, None, Some(base64_simd::STANDARD.encode_to_string(binary.as_bytes())))
            }
        },
    };
    ShownMessage {
        body: ShownBody {
            state,
            mime_type: message.mime_type(),
            bytes: message.body.byte_count(),
            text,
            base64,
        },
        headers: fields(message.headers),
        cookies: fields(message.cookies),
        trailers: fields(message.trailers),
        http_version: message.version,
    }
}

fn fields(fields: Fields<'_>) -> Vec<ShownField<'_>> {
    let shown = fields.iter().map(|field| ShownField {
        name: field.name,
        value: field.value,
        redacted: field.is_redacted,
        credential: field.credential.map(|credential| credential.map(Cow::Borrowed)),
    });
    shown.collect()
}
