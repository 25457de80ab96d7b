//! A record that has passed the gate, and the HTTP model of it.

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Value};

use crate::exchange::{Conversation, Exchange};
use crate::formats::{Format, ReleasedFormat};
use crate::scanning::Location;

/// The member in which a scenario's entry lists the pointers that have redaction markers.
pub const MARKED: &str = "_redacted";
pub const MARKED_URL: &str = "/request/url";

/// A record that has passed the gate.
pub struct Record<'a> {
    /// The position in the producer's order, from zero.
    pub ordinal: u64,
    /// The format, as the released API names it. Inside the core use [`Record::format()`], which
    /// also knows later formats. The released API never gives a record of one of those.
    pub format: ReleasedFormat,
    /// Where it is in the file.
    pub location: Location,
    /// The producer's own fields.
    pub reported: Value<'a>,
    /// What the record does not establish.
    pub limitations: Vec<Cow<'a, str>>,
    /// For a qlog event that is an array, the names of its items.
    pub event_fields: Value<'a>,
    pub arena: &'a Arena,
    pub(super) passed: Passed,
}

/// Only the gate can make one, and so only the gate can make a [`Record`].
pub(super) struct Passed {
    pub format: Format,
}

impl Record<'_> {
    /// The format, which decides what `reported` looks like.
    pub fn format(&self) -> Format {
        self.passed.format
    }

    pub fn has_marker_at(&self, pointer: &str) -> bool {
        self.reported
            .get(MARKED)
            .items()
            .iter()
            .any(|own| own.is_text(pointer))
    }

    /// Whether a scenario kept the request from being sent.
    pub fn is_blocked(&self) -> bool {
        matches!(self.reported.get("_blocked"), Value::Bool(true))
    }
}

impl<'a> Exchange<'a> {
    /// The exchange that a record describes. A qlog event describes none.
    pub fn of(record: &Record<'a>) -> Option<Self> {
        let traffic = record.format().definition().traffic()?;
        Some(traffic.exchange(record.reported))
    }

    /// Whether it is no TCP, UDP or DNS flow. Inside the core use [`Exchange::carries_http`].
    pub fn is_http(&self, format: ReleasedFormat) -> bool {
        format != ReleasedFormat::Mitmproxy || self.request.is_some()
    }
}

impl<'a> Conversation<'a> {
    /// The messages that `record` has.
    pub fn of(record: &Record<'a>) -> Self {
        match record.format().definition().traffic() {
            Some(traffic) => traffic.conversation(record.reported.under(Self::path(record))),
            None => Self::default(),
        }
    }

    /// The member names that lead to the messages in `record`.
    pub fn path(record: &Record<'_>) -> &'static [&'static str] {
        match record.format().definition().traffic() {
            Some(traffic) => traffic.conversation_path(record.reported),
            None => &["websocket"],
        }
    }
}
