//! Flows as mitmproxy's own decoder read them, in a `mitmdump` that the host ran.
//!
//! The reply has a JSON line for each top-level value: `{offset, bytes, flow}`, or `{offset, bytes}` if it did
//! not decode. The last is `{offset, error}`, where the error `end` means none. In `flow`, what JSON has no exact form for
//! is an array that starts with its tnetstring type.

use afterwire_base::json::Stream;
use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Value};
use afterwire_base::world::{File, World};

use super::read::{Frame, Frames, malformed};
use super::tnetstring;
use crate::scanning::{Decoder, Validation};

pub(super) fn decoder(validation: Validation) -> Decoder {
    Decoder {
        version: afterwire_base::world::MITMDUMP_VERSION.to_owned(),
        ..Decoder::new("mitmdump", &["mitmproxy.io.tnetstring"], validation)
    }
}

pub(super) struct Reply<'w> {
    stream: Stream<'w>,
    capture: File,
}

impl<'w> Reply<'w> {
    pub fn new(world: &'w dyn World, reply: File, capture: File) -> Self {
        Self {
            stream: Stream::new(world, reply),
            capture,
        }
    }
}

impl Frames for Reply<'_> {
    fn at(
        &mut self,
        position: u64,
        take: &mut dyn FnMut(Frame<'_>) -> Result<()>,
    ) -> Result<Option<u64>> {
        self.stream.seek(position);
        let mut outcome = Ok(());
        let line = self.stream.value(limits::EVIDENCE_NESTING, |line| {
            let (offset, arena) = (
                line.value.get("offset").as_u64().ok_or_else(unreadable)?,
                line.arena,
            );
            let Some(bytes) = line.value.get("bytes").as_u64() else {
                outcome = match &*line.value.get("error").text().ok_or_else(unreadable)? {
                    "end" => Ok(()),
                    "cut" => Err(tnetstring::cut_short(offset, self.capture.bytes)),
                    _ => Err(malformed(
                        offset,
                        "no tnetstring length where a flow should start,",
                    )),
                };
                return Ok(false);
            };
            let flow = line
                .value
                .member("flow")
                .and_then(|flow| untag(flow, arena));
            let flow =
                flow.ok_or_else(|| malformed(offset, "a malformed or too deeply nested flow"));
            outcome = take(Frame {
                offset,
                bytes,
                flow,
                arena,
            });
            Ok(true)
        });
        let has_more = line.map_err(|error| {
            if error.code == Code::InvalidRequest {
                unreadable()
            } else {
                error
            }
        })?;
        outcome.map(|()| has_more.then(|| self.stream.offset()))
    }
}

fn untag<'a>(value: Value<'a>, arena: &'a Arena) -> Option<Value<'a>> {
    let Value::Array([tag, rest @ ..]) = value else {
        return Some(value);
    };
    let text = || Some(&*arena.alloc_str(&rest.first()?.text()?));
    let items = || {
        rest.iter()
            .map(|&item| untag(item, arena))
            .collect::<Option<Vec<_>>>()
    };
    match &*tag.text()? {
        "," => Some(Value::Bytes(
            arena.alloc_slice_copy(
                &base64_simd::STANDARD
                    .decode_to_vec(&*rest.first()?.text()?)
                    .ok()?,
            ),
        )),
        ";" => text().map(Value::from),
        "#" => tnetstring::integer(text()?),
        "^" => tnetstring::float(text()?),
        "]" => Some(Value::array(arena, items()?)),
        "}" => tnetstring::dictionary(&items()?, arena),
        _ => None,
    }
}

fn unreadable() -> Error {
    let remedy = "Unset AFTERWIRE_MITMDUMP to use the built-in reader.";
    Error::new(
        Code::UnreadableOutput,
        "mitmdump's reply is incomplete or malformed",
        remedy,
    )
}
