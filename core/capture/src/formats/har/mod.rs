//! HTTP Archive (HAR) files. A record is one item of `log.entries`.
//!
//! The JSON is streamed one entry at a time, and held against HAR 1.2. Reading never repairs an
//! entry; [`conform`] does that, for the HARs that we write.

mod bodies;
mod check;
pub mod conform;
mod credentials;
mod entries;
mod exchange;
mod fault;
mod messages;
mod profiles;
mod read;
mod schema;
pub(crate) mod skim;
mod syntax;

pub use self::bodies::MISSING_BODY;
use afterwire_base::prelude::*;
use afterwire_base::tree::Value;
pub use exchange::message;
pub use messages::{INJECTED_MEMBER, WEBSOCKET_MEMBER, is_in_chromiums_form};

use super::definition::{AssembledText, Definition, Signature, Traffic};
use crate::exchange::{Conversation, Exchange};
use crate::positions::Position;
use crate::scanning::{Input, Scan, Visit};

/// Whether `text` is an absolute, properly escaped URI, as HAR's schema requires of a request's URL.
pub fn is_uri(text: &str) -> bool {
    syntax::check_uri(text).is_ok()
}

/// The definition of the HAR format.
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

    fn credentials_in_record(
        &self,
        _entry: Value<'_>,
        _event_fields: Value<'_>,
    ) -> &'static Position {
        &credentials::ENTRY
    }

    fn credentials_in_container(&self) -> &'static Position {
        &credentials::CONTAINER
    }

    fn assembled_texts(&self, _entry: Value<'_>) -> Vec<AssembledText> {
        // An entry has its URL and its start time as whole texts.
        Vec::new()
    }

    fn traffic(&self) -> Option<&dyn Traffic> {
        Some(self)
    }
}

impl Traffic for Har {
    fn exchange<'a>(&self, entry: Value<'a>) -> Exchange<'a> {
        exchange::from_entry(entry)
    }

    fn conversation_path(&self, entry: Value<'_>) -> &'static [&'static str] {
        messages::path(entry)
    }

    fn conversation<'a>(&self, entry: Value<'a>) -> Conversation<'a> {
        messages::conversation(entry)
    }
}

/// The member of a copy's `log` that names the program which recorded the traffic.
pub const ORIGINAL_CREATOR_MEMBER: &str = "_originalCreator";

/// The `creator` that recorded the traffic in `log`, also if that is a copy.
pub fn recorder(log: Value<'_>) -> Value<'_> {
    match log.get(ORIGINAL_CREATOR_MEMBER) {
        original @ Value::Object(_) => original,
        _ => log.get("creator"),
    }
}
