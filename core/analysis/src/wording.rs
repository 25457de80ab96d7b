//! Words for calls, places and caveats, so that the terminal and the viewer say the same.
//!
//! Values go in and plain text comes out. Captured text is not escaped here: whoever displays the
//! result must do that.

use afterwire_base::prelude::*;
use afterwire_base::wording::{counted, name};
use afterwire_capture::exchange::Side;
use afterwire_capture::rows::Call;

use crate::search::{Encoding, Place};

/// The warning that goes with every report of secrets.
pub const SECRETS_CAVEAT: &str = "A secret with no telling name or shape, or in a binary format other than protobuf, may not be found.";

/// The method, the URL and any operation, as in `GET https://example.com/`. What is unknown is `-`.
pub fn request(call: &Call<'_>) -> String {
    let method = call.method.as_deref().unwrap_or("-");
    let url = call.url.as_deref().unwrap_or("-");
    match &call.operation {
        Some(operation) => format!("{method} {url} {operation}"),
        None => format!("{method} {url}"),
    }
}

/// Where a value was found, as in `request header x-api-key (base64 in url)`.
///
/// `key` is the name that the value stood under, and `encodings` are the layers around it,
/// outermost first. The JSON `pointer` is shown for a place that has no better name.
pub fn place(
    side: Option<Side>,
    place: Place,
    key: Option<&str>,
    pointer: &str,
    encodings: &[Encoding],
) -> String {
    let mut words = match (side, place) {
        (_, Place::Url) => "URL".to_owned(),
        (None, _) | (_, Place::Other) => pointer.to_owned(),
        (Some(Side::Request), Place::Message) => "sent message".to_owned(),
        (Some(Side::Response), Place::Message) => "received message".to_owned(),
        (Some(side), Place::Header | Place::Cookie | Place::Body) => {
            format!("{} {}", side.name(), name(&place))
        }
    };
    if let Some(key) = key {
        words.push(' ');
        words.push_str(key);
    }
    if !encodings.is_empty() {
        let innermost_first: Vec<_> = encodings.iter().rev().map(name).collect();
        words.push_str(&format!(" ({})", innermost_first.join(" in ")));
    }
    words
}

/// Says that an export left out this many records, because they are not HTTP.
pub fn left_out(other_records: u64) -> String {
    let flows = counted(other_records, "flow");
    format!("Left out {flows} as not HTTP: a HAR holds only HTTP.")
}
