//! One HTTP model for every format, so that a view of HTTP traffic knows none.
//!
//! An [`Exchange`] borrows from a record that has passed the gate. What the record does not say is `None`.

mod flow;
mod har;
mod saz;

use crate::formats::{Format, fields};
use crate::prelude::*;
use crate::redaction::Record;
use crate::tree::{Credential, Value};

/// A request and its answer.
#[derive(Default)]
pub struct Exchange<'a> {
    /// The request method.
    pub method: Option<Cow<'a, str>>,
    /// The URL as recorded, without userinfo.
    pub url: Option<Cow<'a, str>>,
    /// The status, if a real one arrived.
    pub status: Option<u64>,
    /// The reason phrase.
    pub reason: Option<Cow<'a, str>>,
    /// When it began, in ISO 8601.
    pub started: Option<Cow<'a, str>>,
    /// How long it took.
    pub time_ms: Option<f64>,
    timings: Timings<'a>,
    /// The address of the server.
    pub server: Option<Cow<'a, str>>,
    /// Why it failed, in the producer's words.
    pub error: Option<Cow<'a, str>>,
    /// What was sent.
    pub request: Option<Message<'a>>,
    /// What came back.
    pub response: Option<Message<'a>>,
}

/// What the phases are worked out from, when somebody asks for them.
#[derive(Clone, Copy, Default)]
enum Timings<'a> {
    #[default]
    None,
    Har(Value<'a>),
    Saz(Value<'a>),
    Flow(Value<'a>),
}

impl<'a> Exchange<'a> {
    /// The exchange that a record describes. A qlog event describes none.
    pub fn of(record: &Record<'a>) -> Option<Self> {
        match record.format {
            Format::Har => Some(har::exchange(record.reported)),
            Format::Saz => Some(saz::exchange(record.reported)),
            Format::Mitmproxy => Some(flow::exchange(record.reported)),
            Format::Qlog => None,
        }
    }

    /// The milliseconds that each measured phase took, in order and by HAR's names. `ssl` is a part of `connect`.
    pub fn phases(&self) -> impl Iterator<Item = (&'static str, f64)> {
        ["blocked", "dns", "connect", "ssl", "send", "wait", "receive"].into_iter().filter_map(|phase| {
            let milliseconds = match self.timings {
                Timings::None => None,
                Timings::Har(timings) => duration(timings.get(phase)),
                Timings::Saz(timers) => saz::phase(timers, phase),
                Timings::Flow(flow) => flow::phase(flow, phase),
            };
            Some((phase, milliseconds?))
        })
    }
}

/// A request or a response.
#[derive(Default)]
pub struct Message<'a> {
    /// The protocol version.
    pub version: Option<Cow<'a, str>>,
    /// The header fields.
    pub headers: Fields<'a>,
    /// The trailer fields.
    pub trailers: Fields<'a>,
    /// Cookies that the producer listed apart from the headers.
    pub cookies: Fields<'a>,
    /// The media type that the producer noted apart from the headers.
    noted_type: Value<'a>,
    /// The body.
    pub body: Body<'a>,
}

impl<'a> Message<'a> {
    /// The media type with its parameters. An excluded one stays unknown, whatever the headers say.
    pub fn mime_type(&self) -> Option<Cow<'a, str>> {
        let from_header = || self.headers.named("content-type").next()?.value;
        nonempty(self.noted_type).or_else(|| from_header().filter(|_| !self.noted_type.is_redacted()))
    }
}

/// Named values, in their recorded order and with their repeats.
#[derive(Clone, Copy, Default)]
pub struct Fields<'a>(Value<'a>);

/// One of [`Fields`].
pub struct Field<'a> {
    /// The name as recorded; `None` if it is excluded.
    pub name: Option<Cow<'a, str>>,
    /// The value; `None` if it is excluded.
    pub value: Option<Cow<'a, str>>,
    /// Whether the gate took something out of the value.
    pub is_redacted: bool,
    /// What kind of credential the value was.
    pub credential: Option<Credential<&'a str>>,
}

impl<'a> Fields<'a> {
    /// Each field. One whose value is a list counts once for each item.
    pub fn iter(self) -> impl Iterator<Item = Field<'a>> {
        fields::each(self.0).flat_map(|(name, value)| {
            let single = (!matches!(value, Value::Array(_))).then_some(value);
            value.items().iter().copied().chain(single).map(move |value| Field {
                name: name.text(),
                value: if let Value::Number(number) = value {
                    Some(number.literal.into())
                } else {
                    value.text()
                },
                is_redacted: value.is_redacted(),
                credential: if let Value::Redacted(mark) = value { mark.credential } else { None },
            })
        })
    }

    /// Each field of that name, in any case.
    pub fn named(self, name: &str) -> impl Iterator<Item = Field<'a>> {
        self.iter().filter(move |field| field.name.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(name)))
    }
}

/// A body as the capture stores it.
#[derive(Clone, Copy, Default)]
pub struct Body<'a> {
    /// Where it is in the record.
    pub pointer: &'static str,
    stored: Value<'a>,
    /// Set for text in an encoding that is unknown, excluded or falsely declared.
    is_opaque: bool,
}

/// What a capture has of a body.
pub enum Content<'a> {
    /// Nothing. That is not the same as an empty body.
    Unknown,
    /// The gate took it out.
    Excluded,
    /// The bytes.
    Bytes(Cow<'a, [u8]>),
    /// Text that the producer decoded.
    Text(Cow<'a, str>),
    /// Text in an encoding that is not understood.
    Opaque(Cow<'a, str>),
}

impl<'a> Body<'a> {
    /// What there is of it.
    pub fn content(self) -> Content<'a> {
        match self.stored {
            Value::Redacted(_) => Content::Excluded,
            Value::Bytes(bytes) => Content::Bytes(bytes.into()),
            Value::Encoded(encoded) => Content::Bytes(encoded.bytes()),
            Value::Text(text) if self.is_opaque => Content::Opaque(text.get()),
            Value::Text(text) => Content::Text(text.get()),
            _ => Content::Unknown,
        }
    }

    /// Its length as stored, found without decoding it.
    pub fn byte_count(self) -> Option<u64> {
        let count = match self.stored {
            Value::Bytes(bytes) => bytes.len(),
            Value::Encoded(encoded) => encoded.byte_count(),
            Value::Text(text) if !self.is_opaque => text.len(),
            _ => return None,
        };
        Some(count as u64)
    }
}

fn nonempty(value: Value<'_>) -> Option<Cow<'_, str>> {
    value.text().filter(|text| !text.is_empty())
}

fn duration(milliseconds: Value<'_>) -> Option<f64> {
    milliseconds.as_f64().filter(|&milliseconds| milliseconds >= 0.0)
}
