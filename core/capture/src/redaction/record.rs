//! A record that has passed the gate, and the way from it to the HTTP model.
//!
//! A [`Record`] goes in, and its [`Exchange`] or its [`Conversation`] comes out. Nothing outside the
//! gate can make a record.

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Value};

use super::facts::CredentialFacts;
use crate::exchange::{Conversation, Exchange};
use crate::formats::{Format, ReleasedFormat};
use crate::scanning::Location;

/// The member in which a scenario's entry lists, as JSON pointers, the fields in which the recorder
/// replaced a secret with a marker.
pub const MARKED_POINTERS_MEMBER: &str = "_redacted";

/// What [`MARKED_POINTERS_MEMBER`] lists if there is a marker in the request's URL.
pub const REQUEST_URL_POINTER: &str = "/request/url";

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
    /// What the record's values are allocated in. It is emptied after the record.
    pub arena: &'a Arena,
    pub(super) passed: Passed<'a>,
}

/// Only the gate can make one, and so only the gate can make a [`Record`].
pub(super) struct Passed<'a> {
    pub format: Format,
    pub is_decodable: bool,
    pub credentials: Vec<CredentialFacts<'a>>,
}

impl<'a> Record<'a> {
    /// The facts of each authorization header and each cookie, if the gate was made
    /// [`with_facts`](super::Gate::with_facts). A record of Evidence has none.
    pub fn credentials(&self) -> &[CredentialFacts<'a>] {
        &self.passed.credentials
    }

    /// The format, which decides what `reported` looks like.
    pub fn format(&self) -> Format {
        self.passed.format
    }

    /// Whether a text that is decoded from it may be shown. It may not if the record is from Evidence
    /// that was made with declared values, since it could be one of those.
    pub(crate) fn is_decodable(&self) -> bool {
        self.passed.is_decodable
    }

    /// Notes that the record is from such Evidence.
    pub(crate) fn forbid_decoding(&mut self) {
        self.passed.is_decodable = false;
    }

    /// Whether the recorder replaced a secret with a marker in the field at that JSON pointer.
    pub fn has_marker_at(&self, pointer: &str) -> bool {
        let marked_pointers = self.reported.get(MARKED_POINTERS_MEMBER).items();
        marked_pointers.iter().any(|marked| marked.is_text(pointer))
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
        let mut exchange = traffic.exchange(record.reported);
        exchange.inform_bodies(&record.limitations);
        Some(exchange)
    }

    /// Whether this is HTTP, and not one of mitmproxy's TCP, UDP or DNS flows, which have no
    /// request. Inside the core use [`Exchange::carries_http`], which needs no format.
    pub fn is_http(&self, format: ReleasedFormat) -> bool {
        format != ReleasedFormat::Mitmproxy || self.request.is_some()
    }
}

impl<'a> Conversation<'a> {
    /// The messages that `record` has apart from its bodies. Most records have none.
    pub fn of(record: &Record<'a>) -> Self {
        let Some(traffic) = record.format().definition().traffic() else {
            return Self::default();
        };
        traffic.conversation(record.reported)
    }

    /// The same as [`Conversation::of`] or, if `record` lists no messages, the server-sent events
    /// in its response's body.
    pub fn with_events_of_body(record: &Record<'a>, exchange: &Exchange<'_>) -> Self {
        let has_list = !record.reported.under(Self::path(record)).items().is_empty();
        let response = exchange.response.as_ref().filter(|_| !has_list);
        let events = response.and_then(|response| Self::from_event_stream(response.body));
        events.unwrap_or_else(|| Self::of(record))
    }

    /// The member names that lead to where `record` would have its messages, such as
    /// `["_webSocketMessages"]` in a HAR.
    pub fn path(record: &Record<'_>) -> &'static [&'static str] {
        match record.format().definition().traffic() {
            Some(traffic) => traffic.conversation_path(record.reported),
            None => &["websocket"],
        }
    }
}
