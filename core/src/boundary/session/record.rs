//! One record, cut to what a page can show without stalling.

use afterwire_base::prelude::*;
use afterwire_capture::bodies::{Decoders, Rendering};
use afterwire_capture::protobuf::{self, Options, Reading, SchemaChoice};
use afterwire_capture::source::Source;

use crate::boundary::operations::respond;
use crate::boundary::views::{Shown, ShownBody};

const BODY_BYTES: usize = 512 << 10;
const IMAGE_BYTES: usize = 8 << 20;
const MESSAGES: usize = 5000;
/// Of all the messages together. Each still gets its first line or so.
const MESSAGE_BYTES: usize = 4 << 20;
const LEAST_MESSAGE_BYTES: usize = 256;

pub(super) fn write(
    source: &mut Source<'_>,
    ordinal: u64,
    schema: Option<&SchemaChoice>,
) -> Result<()> {
    source.allow_decoding()?;
    let world = source.world;
    let schema = schema
        .map(|choice| protobuf::load_schema(world, choice))
        .transpose()?;
    source.read(ordinal, &mut |record| {
        let mut shown = Shown::of(
            record,
            Reading {
                options: &Options::default(),
                schema: schema.as_deref(),
            },
            &Decoders::default(),
        );
        for message in [&mut shown.request, &mut shown.response]
            .into_iter()
            .flatten()
        {
            // The body's rendering has them.
            message.messages.iter_mut().for_each(Vec::clear);
            abridge(&mut message.body, BODY_BYTES);
        }
        if shown.messages.len() > MESSAGES {
            shown.messages.truncate(MESSAGES);
            shown
                .limitations
                .push(format!("Only the first {MESSAGES} messages are listed here.").into());
        }
        let mut room = MESSAGE_BYTES;
        for message in &mut shown.messages {
            abridge(
                &mut message.payload,
                room.clamp(LEAST_MESSAGE_BYTES, BODY_BYTES),
            );
            room = room.saturating_sub(message.payload.decoded_bytes.unwrap_or(0).min(BODY_BYTES));
        }
        respond(world, &shown)
    })
}

fn abridge(body: &mut ShownBody, limit: usize) {
    let is_image = body.decoder.as_deref() == Some("image");
    body.base64
        .take_if(|base64| !is_image || base64.len() > IMAGE_BYTES);
    let layout = body
        .rendering
        .as_mut()
        .map(|(Rendering::Text(text) | Rendering::Json(text))| text);
    let long: Vec<_> = layout
        .into_iter()
        .chain(&mut body.text)
        .filter(|text| text.len() > limit)
        .collect();
    body.notes
        .extend((!long.is_empty()).then(|| "Only its start is shown.".to_owned()));
    long.into_iter()
        .for_each(|text| text.truncate(text.floor_char_boundary(limit)));
}
