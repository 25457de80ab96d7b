//! Writes one record as `show` does, cut to what a web page can hold without stalling.
//!
//! Text that is cut gets a note, and a list of messages that is cut gets a limitation.

use afterwire_base::prelude::*;
use afterwire_capture::bodies::{Decoders, Rendering};
use afterwire_capture::protobuf::{self, LoadedOptions, Options, SchemaChoice};
use afterwire_capture::source::Source;

use crate::boundary::operations::respond;
use crate::boundary::views::{Shown, ShownBody};

/// The most text that one body or one message keeps.
pub(super) const MAX_BODY_BYTES: usize = 512 << 10;
/// The longest base64 of an image that is still sent.
const MAX_IMAGE_BYTES: usize = 8 << 20;
/// The most messages of a WebSocket, or of a TCP or UDP flow, that are listed.
const MAX_MESSAGES: usize = 5000;
/// The text that all those messages share.
const MESSAGE_BUDGET_BYTES: usize = 4 << 20;
/// What a message still keeps once that budget is spent: about its first line.
const MIN_MESSAGE_BYTES: usize = 256;

/// Writes the record with that ordinal. Protobuf bodies are read by `schema`, if there is one.
pub(super) fn write(
    source: &mut Source<'_>,
    ordinal: u64,
    schema: Option<&SchemaChoice>,
) -> Result<()> {
    source.check_decodable()?;
    let world = source.world;
    let schema = match schema {
        Some(choice) => Some(protobuf::load_schema(world, choice)?),
        None => None,
    };
    source.read_with_facts(ordinal, &mut |record| {
        let reading = LoadedOptions {
            options: &Options::default(),
            schema: schema.as_deref(),
        };
        let mut shown = Shown::from_record(record, reading, &Decoders::default());
        shorten_bodies(&mut shown);
        shorten_messages(&mut shown);
        respond(world, &shown)
    })
}

/// Cuts the bodies of the request and the response.
fn shorten_bodies(shown: &mut Shown<'_>) {
    for side in [&mut shown.request, &mut shown.response] {
        let Some(side) = side else { continue };
        // The body's rendering shows the same protobuf messages.
        if let Some(protobuf_messages) = &mut side.messages {
            protobuf_messages.clear();
        }
        shorten_body(&mut side.body, MAX_BODY_BYTES);
    }
}

/// Cuts the messages of a WebSocket, or of a TCP or UDP flow. The earliest keep the most.
fn shorten_messages(shown: &mut Shown<'_>) {
    if shown.messages.len() > MAX_MESSAGES {
        shown.messages.truncate(MAX_MESSAGES);
        let limitation = format!("Only the first {MAX_MESSAGES} messages are listed here.");
        shown.limitations.push(limitation.into());
    }
    let mut budget = MESSAGE_BUDGET_BYTES;
    for message in &mut shown.messages {
        let max_bytes = budget.clamp(MIN_MESSAGE_BYTES, MAX_BODY_BYTES);
        shorten_body(&mut message.payload, max_bytes);
        let payload_bytes = message.payload.decoded_bytes.unwrap_or(0);
        budget = budget.saturating_sub(payload_bytes.min(MAX_BODY_BYTES));
    }
}

/// Cuts a body's text and its rendering to `max_bytes` each, and drops base64 that is not needed.
pub(super) fn shorten_body(body: &mut ShownBody, max_bytes: usize) {
    // The page uses the bytes only to draw an image.
    let is_image = body.decoder.as_deref() == Some("image");
    body.base64
        .take_if(|base64| !is_image || base64.len() > MAX_IMAGE_BYTES);

    let mut was_cut = false;
    if let Some(Rendering::Text(rendering) | Rendering::Json(rendering)) = &mut body.rendering {
        was_cut |= truncate(rendering, max_bytes);
    }
    if let Some(text) = &mut body.text {
        was_cut |= truncate(text, max_bytes);
    }
    if was_cut {
        body.notes.push("Only its start is shown.".to_owned());
    }
}

/// Cuts `text` to at most `max_bytes`, between two characters. Says whether it was longer.
fn truncate(text: &mut String, max_bytes: usize) -> bool {
    let is_too_long = text.len() > max_bytes;
    if is_too_long {
        text.truncate(text.floor_char_boundary(max_bytes));
    }
    is_too_long
}
