//! Fiddler's Session Archive Zip: for each session, a request, a response and metadata that share a stem.

mod credentials;
mod exchange;
#[cfg(feature = "std")]
mod message;
#[cfg(feature = "std")]
mod read;
#[cfg(feature = "std")]
mod xml;

use afterwire_base::prelude::*;
use afterwire_base::tree::Value;

use super::definition::{Assembled, Definition, Signature, Traffic};
use crate::exchange::{Conversation, Exchange};
use crate::layers::websocket;
use crate::positions::{NOWHERE, Position};
use crate::scanning::{Input, Scan, Visit};

pub(super) struct Saz;

impl Definition for Saz {
    fn noun(&self) -> &'static str {
        "a Fiddler SAZ"
    }

    fn signature(&self) -> Signature {
        Signature::Archive(read::belongs)
    }

    fn scan<'w>(&self, input: Input<'w, '_>, visit: Visit<'_>) -> Result<Scan<'w>> {
        read::scan(input, visit)
    }

    fn credentials_in_record(&self, _: Value<'_>, _: Value<'_>) -> &'static Position {
        &credentials::SESSION
    }

    fn credentials_in_container(&self) -> &'static Position {
        &NOWHERE
    }

    fn assembled_texts(&self, session: Value<'_>) -> Vec<Assembled> {
        let url = exchange::url(session).map(|text| Assembled {
            text,
            path: &["request", "target"],
        });
        Vec::from_iter(url)
    }

    fn traffic(&self) -> Option<&dyn Traffic> {
        Some(self)
    }
}

impl Traffic for Saz {
    fn exchange<'a>(&self, session: Value<'a>) -> Exchange<'a> {
        exchange::exchange(session)
    }

    fn conversation_path(&self, _: Value<'_>) -> &'static [&'static str] {
        &["websocket"]
    }

    fn conversation<'a>(&self, messages: Value<'a>) -> Conversation<'a> {
        let Value::Bytes(log) = messages else {
            return Conversation::default();
        };
        let (messages, problem) = websocket::messages(log);
        Conversation {
            messages: messages.into_iter().map(exchange::datagram).collect(),
            problem,
        }
    }
}

/// Without the standard library no archive is opened, so only the Evidence of a SAZ can be read.
#[cfg(not(feature = "std"))]
mod read {
    use super::*;

    pub fn belongs(_name: &str) -> bool {
        false
    }

    pub fn scan<'w>(_: Input<'w, '_>, _: Visit<'_>) -> Result<Scan<'w>> {
        Err(crate::formats::detect::unknown(b"PK"))
    }
}
