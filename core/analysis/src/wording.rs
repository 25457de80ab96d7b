//! Words for calls, places and caveats, alike in the terminal and the viewer.

use afterwire_base::prelude::*;
use afterwire_base::wording::{counted, name};
use afterwire_capture::exchange::Side;
use afterwire_capture::rows::Call;

use crate::search::{Encoding, Place};

/// The method and the URL.
pub fn request(call: &Call<'_>) -> String {
    format!(
        "{} {}",
        call.method.as_deref().unwrap_or("-"),
        call.url.as_deref().unwrap_or("-")
    )
}

/// As in `request header x-api-key (base64)`.
pub fn place(
    side: Option<Side>,
    place: Place,
    key: Option<&str>,
    pointer: &str,
    encodings: &[Encoding],
) -> String {
    let part = match (side, place) {
        (_, Place::Url) => "URL".to_owned(),
        (None, _) | (_, Place::Other) => pointer.to_owned(),
        (Some(side), Place::Message) => {
            format!(
                "{} message",
                if side == Side::Request {
                    "sent"
                } else {
                    "received"
                }
            )
        }
        (Some(side), _) => format!("{} {}", side.name(), name(&place)),
    };
    let layers = encodings
        .iter()
        .rev()
        .map(name)
        .collect::<Vec<_>>()
        .join(" in ");
    let layers = (!layers.is_empty()).then(|| format!("({layers})"));
    [Some(&*part), key, layers.as_deref()]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(" ")
}

/// What a finding of secrets leaves open.
pub const SECRETS_CAVEAT: &str = "A secret with no telling name or shape, or in a binary format other than protobuf, may not be found.";

/// What a HAR could not take.
pub fn left_out(other_records: u64) -> String {
    format!(
        "Left out {}: a HAR holds only HTTP.",
        counted(other_records, "flow")
    )
}
