//! Chrome's NetLog, from `chrome://net-export` or `--log-net-log`. A record is one request. A redirect
//! ends one record and begins the next, as in a HAR.
//!
//! The log is a list of events, each of a *source*: a request, a socket, a session, or a job that finds
//! a connection for a request. `request` follows the first, and `links` all the others.
//!
//! Invariant: a record has only what is picked out of events by name. So the copies of headers in the
//! events of HTTP/2 and QUIC, the bytes of sockets and the browser's command line are in none.

mod constants;
mod event;
mod events;
mod links;
mod read;
mod request;
mod socket_bytes;
mod timing;

use afterwire_base::prelude::*;
use afterwire_base::tree::Value;

use super::definition::{AssembledText, Definition, Signature, Traffic};
use super::wire;
use crate::positions::{NOWHERE, Position};
use crate::scanning::{Input, Scan, Visit};

/// The definition of the NetLog format.
pub(super) struct NetLog;

impl Definition for NetLog {
    fn noun(&self) -> &'static str {
        "a Chrome NetLog"
    }

    fn signature(&self) -> Signature {
        Signature::Json {
            members: &["constants"],
            arrays: &[],
        }
    }

    fn scan<'w>(&self, input: Input<'w, '_>, visit: Visit<'_>) -> Result<Scan<'w>> {
        read::scan(input, visit)
    }

    fn credentials_in_record(
        &self,
        _record: Value<'_>,
        _event_fields: Value<'_>,
    ) -> &'static Position {
        &wire::CREDENTIALS
    }

    fn credentials_in_container(&self) -> &'static Position {
        &NOWHERE
    }

    fn assembled_texts(&self, _record: Value<'_>) -> Vec<AssembledText> {
        // A record has its URL and its start time as whole texts.
        Vec::new()
    }

    fn traffic(&self) -> Option<&dyn Traffic> {
        Some(&wire::Rebuilt)
    }
}
