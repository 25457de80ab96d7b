//! One event, whichever of qlog's drafts spelled it.

use afterwire_base::prelude::*;
use afterwire_base::tree::{Number, Value};

use crate::scanning::Dialect;

/// The largest integer in QUIC.
pub(crate) const MAX_INTEGER: u64 = (1 << 62) - 1;

/// A value that facts are made from.
#[derive(Clone, Copy, PartialEq)]
pub enum Read<T> {
    Known(T),
    /// Left out by the producer or by the gate.
    Unknown,
    Invalid,
}

impl<T> Read<T> {
    pub fn known(self) -> Option<T> {
        if let Self::Known(value) = self {
            Some(value)
        } else {
            None
        }
    }

    fn of(value: Option<Value<'_>>, read: impl FnOnce(Value<'_>) -> Option<T>) -> Self {
        value
            .filter(|value| !value.is_redacted())
            .map_or(Self::Unknown, |value| {
                read(value).map_or(Self::Invalid, Self::Known)
            })
    }
}

pub struct Event<'a> {
    /// `category:type`, as recorded.
    pub name: Option<Cow<'a, str>>,
    pub time: Value<'a>,
    pub data: Value<'a>,
}

/// A STREAM frame.
pub struct Frame {
    pub stream_id: Read<u64>,
    pub offset: Read<u64>,
    pub length: Read<u64>,
    pub fin: Read<bool>,
}

impl<'a> Event<'a> {
    /// `fields` names the items of an array event.
    pub fn of(event: Value<'a>, fields: Value<'a>) -> Self {
        let column = |name: &str| {
            let is_named = |field: &Value<'_>| {
                field
                    .text()
                    .is_some_and(|field| field.eq_ignore_ascii_case(name))
            };
            fields
                .items()
                .iter()
                .position(is_named)
                .map(|index| event.at(index))
        };
        let get = |names: &[&str]| {
            names
                .iter()
                .find_map(|name| event.member(name).or_else(|| column(name)))
                .unwrap_or_default()
        };
        let joined = || {
            Some(
                format!(
                    "{}:{}",
                    get(&["category"]).text()?,
                    get(&["event", "event_type", "type"]).text()?
                )
                .into(),
            )
        };
        Self {
            name: get(&["name"]).text().or_else(joined),
            time: get(&["time", "relative_time", "delta_time"]),
            data: get(&["data"]),
        }
    }

    /// Whether the event is in one of these categories.
    pub fn is_in(&self, categories: &[&str]) -> bool {
        self.parts().is_some_and(|(own, _)| {
            categories
                .iter()
                .any(|category| own.eq_ignore_ascii_case(category))
        })
    }

    /// `sent` or `received`, for the event of a packet.
    pub fn direction(&self) -> Option<&'static str> {
        let directions = [("packet_sent", "sent"), ("packet_received", "received")];
        directions
            .into_iter()
            .find(|(kind, _)| self.is(&["transport", "quic"], kind))
            .map(|(_, direction)| direction)
    }

    pub fn declares_loss(&self) -> bool {
        self.is(&["recovery", "quic"], "packet_lost")
    }

    pub fn updates_metrics(&self) -> bool {
        [
            "metrics_updated",
            "metric_update",
            "recovery_metrics_updated",
        ]
        .iter()
        .any(|kind| self.is(&["recovery", "quic"], kind))
    }

    pub fn is_about_keys(&self) -> bool {
        self.parts()
            .is_some_and(|(_, kind)| kind.to_ascii_lowercase().starts_with("key_"))
            && self.is_in(&["security", "quic", "transport"])
    }

    /// The time in the trace's own clock.
    pub fn time(&self) -> Option<f64> {
        self.time
            .as_f64()
            .or_else(|| Number::json(&self.time.text()?).to_f64())
    }

    /// The number of a lost packet, and the names that lead to it from `data`.
    pub fn packet_number(&self, dialect: Dialect) -> (Read<u64>, &'static str) {
        match self.data.member("packet_number") {
            None => (
                integer(self.data.get("header").member("packet_number"), dialect),
                "header/packet_number",
            ),
            number => (integer(number, dialect), "packet_number"),
        }
    }

    pub fn packet_type(&self) -> Option<Cow<'a, str>> {
        [
            self.data.get("type"),
            self.data.get("packet_type"),
            self.data.get("header").get("packet_type"),
        ]
        .into_iter()
        .find_map(Value::text)
    }

    fn parts(&self) -> Option<(&str, &str)> {
        self.name.as_deref()?.split_once(':')
    }

    fn is(&self, categories: &[&str], kind: &str) -> bool {
        self.parts()
            .is_some_and(|(_, own)| own.eq_ignore_ascii_case(kind))
            && self.is_in(categories)
    }
}

impl Frame {
    /// The frame, if it is a STREAM frame. `Unknown` if it does not say what it is.
    pub fn of(frame: Value<'_>, dialect: Dialect) -> Read<Option<Self>> {
        let or_else = |name, other: Option<_>| {
            frame
                .member(name)
                .or(other.filter(|_| dialect == Dialect::Any))
        };
        Read::of(frame.member("frame_type"), |kind| {
            Some(kind.text()?.eq_ignore_ascii_case("stream").then(|| {
                Self {
                    stream_id: integer(or_else("stream_id", frame.member("id")), dialect),
                    offset: integer(frame.member("offset"), dialect),
                    length: integer(
                        or_else("length", frame.get("raw").member("length")),
                        dialect,
                    ),
                    fin: Read::of(
                        or_else(
                            "fin",
                            Some(frame.get_or_hidden("fin"))
                                .filter(|fin| fin.is_redacted())
                                .or(Some(Value::Bool(false))),
                        ),
                        |fin| fin.as_bool(),
                    ),
                }
            }))
        })
    }
}

fn integer(value: Option<Value<'_>>, dialect: Dialect) -> Read<u64> {
    Read::of(value, |value| {
        let spelled = || {
            value
                .text()
                .filter(|_| dialect == Dialect::Any)?
                .parse()
                .ok()
        };
        value
            .as_u64()
            .or_else(spelled)
            .filter(|&integer| integer <= MAX_INTEGER)
    })
}
