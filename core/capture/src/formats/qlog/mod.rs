//! qlog, the event log of QUIC stacks. A record is one event.
//!
//! The *profile* is what aioquic 1.5 writes: one JSON document of version 0.3, whose events are
//! objects. Lenient validation also reads the JSON sequences and the array events of other stacks.
//! Times are never converted.
//!
//! A trace may name the items of its array events only after the events themselves. So one pass
//! finds the events, and a second reads them.

mod check;
mod container;
mod credentials;
mod event;
mod frame;
mod index;
mod member;
mod profile;
mod read;

use afterwire_base::prelude::*;
use afterwire_base::tree::Value;
pub(crate) use container::traces;
pub use event::Event;
pub(crate) use frame::StreamFrame;
pub(crate) use member::{MAX_QUIC_INTEGER, Reading};

use super::definition::{AssembledText, Definition, Signature, Traffic};
use crate::positions::{NOWHERE, Position};
use crate::scanning::{Input, Scan, Visit};

/// The definition of the qlog format.
pub(super) struct Qlog;

impl Definition for Qlog {
    fn noun(&self) -> &'static str {
        "a qlog"
    }

    fn signature(&self) -> Signature {
        Signature::Json {
            members: &["qlog_version", "qlog_format", "file_schema"],
            arrays: &["traces"],
        }
    }

    fn scan<'w>(&self, input: Input<'w, '_>, visit: Visit<'_>) -> Result<Scan<'w>> {
        read::scan(input, visit)
    }

    fn credentials_in_record(
        &self,
        record: Value<'_>,
        event_fields: Value<'_>,
    ) -> &'static Position {
        let event = Event::from_record(record, event_fields);
        credentials::in_event(&event)
    }

    fn credentials_in_container(&self) -> &'static Position {
        &NOWHERE
    }

    fn assembled_texts(&self, _event: Value<'_>) -> Vec<AssembledText> {
        Vec::new()
    }

    fn traffic(&self) -> Option<&dyn Traffic> {
        None
    }
}
