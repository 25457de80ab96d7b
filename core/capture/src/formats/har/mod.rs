//! HTTP Archive files, streamed one entry at a time.

mod bodies;
mod check;
pub mod conform;
mod credentials;
mod exchange;
mod profiles;
mod read;
mod schema;
pub(crate) mod skim;
mod syntax;

use afterwire_base::prelude::*;
use afterwire_base::tree::Value;
pub use exchange::message;

use super::definition::{Assembled, Definition, Signature, Traffic};
use crate::exchange::{Conversation, Exchange};
use crate::positions::Position;
use crate::scanning::{Input, Scan, Visit};

/// Whether a text is a URI, as HAR's schema has it.
pub fn is_uri(text: &str) -> bool {
    syntax::uri(text).is_ok()
}

pub(super) struct Har;

impl Definition for Har {
    fn noun(&self) -> &'static str {
        "a HAR"
    }

    fn signature(&self) -> Signature {
        Signature::Json {
            members: &["log"],
            arrays: &[],
        }
    }

    fn scan<'w>(&self, input: Input<'w, '_>, visit: Visit<'_>) -> Result<Scan<'w>> {
        read::scan(input, visit)
    }

    fn credentials_in_record(&self, _: Value<'_>, _: Value<'_>) -> &'static Position {
        &credentials::ENTRY
    }

    fn credentials_in_container(&self) -> &'static Position {
        &credentials::CONTAINER
    }

    fn assembled_texts(&self, _: Value<'_>) -> Vec<Assembled> {
        Vec::new()
    }

    fn traffic(&self) -> Option<&dyn Traffic> {
        Some(self)
    }
}

impl Traffic for Har {
    fn exchange<'a>(&self, entry: Value<'a>) -> Exchange<'a> {
        exchange::exchange(entry)
    }

    fn conversation_path(&self, _: Value<'_>) -> &'static [&'static str] {
        &["_webSocketMessages"]
    }

    fn conversation<'a>(&self, messages: Value<'a>) -> Conversation<'a> {
        Conversation::from_list(messages, exchange::datagram)
    }
}
