//! mitmproxy's flow files: one tnetstring dictionary after another. A record is one flow.
//!
//! The members of a flow have changed over time, and mitmproxy numbers each layout as a *state
//! version*. A flow is reported in the version that it was written in. Nothing is migrated, so
//! versions that do not exist yet are read like the rest.

mod assembled;
mod credentials;
mod exchange;
mod frames;
mod large;
mod mitmdump;
mod read;
mod tnetstring;

use afterwire_base::prelude::*;
use afterwire_base::tree::Value;

use super::definition::{AssembledText, Definition, Signature, Traffic};
use crate::exchange::{Conversation, Exchange};
use crate::positions::{NOWHERE, Position};
use crate::scanning::{Input, Scan, Visit};

/// The definition of mitmproxy's format.
pub(super) struct Flows;

impl Definition for Flows {
    fn noun(&self) -> &'static str {
        "mitmproxy flows"
    }

    fn signature(&self) -> Signature {
        Signature::Prefix {
            matches: tnetstring::starts_like_flows,
            may_be_empty: true,
        }
    }

    fn scan<'w>(&self, input: Input<'w, '_>, visit: Visit<'_>) -> Result<Scan<'w>> {
        read::scan(input, visit)
    }

    fn credentials_in_record(
        &self,
        _flow: Value<'_>,
        _event_fields: Value<'_>,
    ) -> &'static Position {
        &credentials::FLOW
    }

    fn credentials_in_container(&self) -> &'static Position {
        &NOWHERE
    }

    fn assembled_texts(&self, flow: Value<'_>) -> Vec<AssembledText> {
        [assembled::url(flow), assembled::start_time(flow)]
            .into_iter()
            .flatten()
            .collect()
    }

    fn traffic(&self) -> Option<&dyn Traffic> {
        Some(self)
    }
}

impl Traffic for Flows {
    fn exchange<'a>(&self, flow: Value<'a>) -> Exchange<'a> {
        exchange::from_flow(flow)
    }

    fn conversation_path(&self, flow: Value<'_>) -> &'static [&'static str] {
        match flow.get("websocket") {
            Value::Object(_) => &["websocket", "messages"],
            // A TCP or UDP flow, or a WebSocket from when that was a flow of its own.
            _ => &["messages"],
        }
    }

    fn conversation<'a>(&self, flow: Value<'a>) -> Conversation<'a> {
        let messages = flow.under(self.conversation_path(flow));
        Conversation::from_list(messages, exchange::conversation_item)
    }
}
