//! qlog, the event log of QUIC stacks. A record is one event.
//!
//! The *profile* is what aioquic 1.5 writes: one JSON document of version 0.3 with object events. Lenient
//! validation also reads the sequences and the array events of other stacks.
//!
//! A trace may name its columns after its events, so one pass finds the events and a second reads them.

mod check;
mod credentials;
mod event;
mod index;
mod read;

use afterwire_base::prelude::*;
use afterwire_base::tree::Value;
pub(crate) use event::MAX_INTEGER;
pub use event::{Event, Frame, Read};
pub(crate) use read::traces;

use super::definition::{Assembled, Definition, Signature, Traffic};
use crate::positions::{NOWHERE, Position};
use crate::scanning::{Input, Scan, Visit};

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
        credentials::in_event(&Event::of(record, event_fields))
    }

    fn credentials_in_container(&self) -> &'static Position {
        &NOWHERE
    }

    fn assembled_texts(&self, _: Value<'_>) -> Vec<Assembled> {
        Vec::new()
    }

    fn traffic(&self) -> Option<&dyn Traffic> {
        None
    }
}
