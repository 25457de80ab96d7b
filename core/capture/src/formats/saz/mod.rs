//! Fiddler's Session Archive Zip (SAZ). A record is one session.
//!
//! The archive has a request, a response and metadata for each session, in members such as
//! `raw/07_c.txt`, `raw/07_s.txt` and `raw/07_m.xml`. Members that belong to no session are never
//! read; only their names are kept.

mod credentials;
mod exchange;
#[cfg(feature = "std")]
mod layout;
#[cfg(feature = "std")]
mod malformed;
#[cfg(feature = "std")]
mod message;
#[cfg(feature = "std")]
mod read;
#[cfg(feature = "std")]
mod xml;

use afterwire_base::prelude::*;
use afterwire_base::tree::Value;

use super::definition::{AssembledText, Definition, Signature, Traffic};
use crate::exchange::{Conversation, ConversationItem, Delivery, Exchange};
use crate::layers::websocket;
use crate::positions::{NOWHERE, Position};
use crate::scanning::{Input, Scan, Visit};

/// The definition of the SAZ format.
pub(super) struct Saz;

impl Definition for Saz {
    fn noun(&self) -> &'static str {
        "a Fiddler SAZ"
    }

    fn signature(&self) -> Signature {
        Signature::Archive(layout::marks_saz)
    }

    fn scan<'w>(&self, input: Input<'w, '_>, visit: Visit<'_>) -> Result<Scan<'w>> {
        read::scan(input, visit)
    }

    fn credentials_in_record(
        &self,
        _session: Value<'_>,
        _event_fields: Value<'_>,
    ) -> &'static Position {
        &credentials::SESSION
    }

    fn credentials_in_container(&self) -> &'static Position {
        &NOWHERE
    }

    fn assembled_texts(&self, session: Value<'_>) -> Vec<AssembledText> {
        let Some(url) = exchange::url(session) else {
            return Vec::new();
        };
        vec![AssembledText {
            text: url,
            path: &["request", "target"],
        }]
    }

    fn traffic(&self) -> Option<&dyn Traffic> {
        Some(self)
    }
}

impl Traffic for Saz {
    fn exchange<'a>(&self, session: Value<'a>) -> Exchange<'a> {
        exchange::from_session(session)
    }

    fn conversation_path(&self, _session: Value<'_>) -> &'static [&'static str] {
        &["websocket"]
    }

    fn conversation<'a>(&self, session: Value<'a>) -> Conversation<'a> {
        let Value::Bytes(log) = session.under(self.conversation_path(session)) else {
            return Conversation::default();
        };
        let (messages, problem) = websocket::messages(log);
        let datagrams = messages.into_iter().map(exchange::websocket_message);
        let items =
            datagrams.map(|datagram| ConversationItem::Message(datagram, Delivery::default()));
        Conversation {
            problem,
            ..Conversation::new(items)
        }
    }
}

/// Without the standard library no archive is opened, so none is recognized as a SAZ.
#[cfg(not(feature = "std"))]
mod layout {
    pub(super) fn marks_saz(_member_name: &str) -> bool {
        false
    }
}

/// Without the standard library a SAZ is refused. Only its Evidence can be read.
#[cfg(not(feature = "std"))]
mod read {
    use afterwire_base::prelude::*;

    use crate::formats::detect;
    use crate::scanning::{Input, Scan, Visit};

    pub(super) fn scan<'w>(_input: Input<'w, '_>, _visit: Visit<'_>) -> Result<Scan<'w>> {
        Err(detect::not_a_capture(b"PK"))
    }
}
