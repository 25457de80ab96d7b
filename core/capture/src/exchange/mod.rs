//! One HTTP model for every format, so that a view of HTTP traffic knows none.
//!
//! An [`Exchange`] borrows from a record that has passed the gate. What the record does not say is `None`.

mod body;
mod conversation;
mod grpc;
mod line;

use afterwire_base::prelude::*;
use afterwire_base::tree::{Credential, Value};
pub use body::{Body, Content, Decoded, Trailers};
pub use conversation::{Conversation, Datagram, DatagramKind};
pub use line::Line;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::layers::{Stored, fields};

/// The phases of an exchange, in the order in which they happen.
pub const PHASES: [&str; 7] = [
    "blocked", "dns", "connect", "ssl", "send", "wait", "receive",
];

/// One of the two directions of an exchange.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    /// What was sent.
    Request,
    /// What came back.
    Response,
}

impl Side {
    /// The name that every format has for that message.
    pub fn name(self) -> &'static str {
        if self == Self::Request {
            "request"
        } else {
            "response"
        }
    }
}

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
    pub(crate) timings: Option<Timings<'a>>,
    /// Set for a TCP, UDP or DNS flow.
    pub(crate) is_other_protocol: bool,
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
#[derive(Clone, Copy)]
pub(crate) struct Timings<'a> {
    /// The part of the record that has the times.
    pub source: Value<'a>,
    /// Gives the milliseconds that one of [`PHASES`] took, if `source` says.
    pub phase: fn(Value<'_>, &str) -> Option<f64>,
}

impl<'a> Exchange<'a> {
    /// The body of the request and that of the response.
    pub fn bodies(&self) -> impl Iterator<Item = Body<'a>> {
        [&self.request, &self.response]
            .into_iter()
            .flatten()
            .map(|message| message.body)
    }

    /// The milliseconds that each measured phase took, in order and by HAR's names. `ssl` is a part of `connect`.
    pub fn phases(&self) -> impl Iterator<Item = (&'static str, f64)> {
        PHASES.into_iter().filter_map(|phase| {
            let timings = self.timings?;
            let milliseconds = (timings.phase)(timings.source, phase);
            Some((phase, milliseconds?))
        })
    }

    /// The same, with `ssl` taken out of `connect`, so that they add up.
    pub fn disjoint_phases(&self) -> impl Iterator<Item = (&'static str, f64)> {
        self.phases().map(|(phase, milliseconds)| {
            let inside = (phase == "connect")
                .then(|| self.phases().find(|&(own, _)| own == "ssl"))
                .flatten();
            // mitmproxy leaves it out already, which shows where it is the longer.
            (
                phase,
                milliseconds
                    - inside
                        .map(|(_, own)| own)
                        .filter(|&own| own <= milliseconds)
                        .unwrap_or(0.0),
            )
        })
    }

    /// Where a redirect leads, as recorded.
    pub fn location(&self) -> Option<Cow<'a, str>> {
        self.response
            .as_ref()?
            .headers
            .named("location")
            .next()?
            .value
    }

    /// Whether it is no TCP, UDP or DNS flow.
    pub fn carries_http(&self) -> bool {
        !self.is_other_protocol
    }
}

/// A request or a response.
pub struct Message<'a> {
    /// The protocol version.
    pub version: Option<Cow<'a, str>>,
    /// The header fields.
    pub headers: Fields<'a>,
    /// The trailer fields.
    pub trailers: Fields<'a>,
    /// Cookies that the producer listed apart from the headers.
    pub cookies: Fields<'a>,
    /// The body.
    pub body: Body<'a>,
}

impl<'a> Message<'a> {
    /// A message of which only the headers and the body are known.
    #[inline]
    pub(crate) fn new(side: Side, stored: Stored<'a>) -> Self {
        Self {
            version: None,
            headers: Fields(stored.headers),
            trailers: Fields::default(),
            cookies: Fields::default(),
            body: Body { stored, side },
        }
    }
}

/// Named values, in their recorded order and with their repeats.
#[derive(Clone, Copy, Default)]
pub struct Fields<'a>(pub(crate) Value<'a>);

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

impl<'a> Field<'a> {
    /// The value or, for a format that has no null, what stands for an excluded one.
    pub fn spelled(&self) -> Cow<'a, str> {
        let stand_in = || {
            if self.is_redacted {
                Credential::stand_in(self.credential).into()
            } else {
                "".into()
            }
        };
        self.value.clone().unwrap_or_else(stand_in)
    }
}

impl<'a> Fields<'a> {
    /// Each field. One whose value is a list counts once for each item.
    pub fn iter(self) -> impl Iterator<Item = Field<'a>> {
        fields::each(self.0).flat_map(|(name, value)| {
            let single = (!matches!(value, Value::Array(_))).then_some(value);
            value
                .items()
                .iter()
                .copied()
                .chain(single)
                .map(move |value| Field {
                    name: name.text(),
                    value: if let Value::Number(number) = value {
                        Some(number.literal.into())
                    } else {
                        value.text()
                    },
                    is_redacted: value.is_redacted(),
                    credential: if let Value::Redacted(mark) = value {
                        mark.credential
                    } else {
                        None
                    },
                })
        })
    }

    /// Each field of that name, in any case.
    pub fn named(self, name: &str) -> impl Iterator<Item = Field<'a>> {
        self.iter().filter(move |field| {
            field
                .name
                .as_ref()
                .is_some_and(|own| own.eq_ignore_ascii_case(name))
        })
    }
}

pub(crate) fn nonempty(value: Value<'_>) -> Option<Cow<'_, str>> {
    value.text().filter(|text| !text.is_empty())
}

pub(crate) fn duration(milliseconds: Value<'_>) -> Option<f64> {
    milliseconds
        .as_f64()
        .filter(|&milliseconds| milliseconds >= 0.0)
}

/// Seconds since 1970, in ISO 8601.
pub(crate) fn iso_time(seconds: f64) -> Option<String> {
    let time = jiff::Timestamp::from_microsecond(microseconds(seconds)).ok()?;
    Some(time.to_string())
}

/// To the nearest one.
pub(crate) fn microseconds(seconds: f64) -> i64 {
    (seconds * 1e6 + 0.5) as i64
}
