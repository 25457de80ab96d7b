//! A protobuf body as messages for a person: protobuf JSON with a schema, and a guessed tree without.

use alloc::collections::BTreeMap;

use afterwire_base::prelude::*;
use afterwire_base::{json, limits};

use super::schema::MessageType;
use super::wire::{self, Wire};
use super::{NO_METHOD, Reading, admission};
use crate::exchange::{Body, Content, Decoded, Exchange, Trailers};
use crate::layers::{Framing, Problem, grpc};

/// Deeper than this, bytes that happen to parse are more likely than real nesting.
const GUESSED_LEVELS: usize = 16;

#[derive(Default)]
pub struct Messages {
    /// Each message, as JSON text.
    pub messages: Vec<String>,
    /// Their type. Without one they are guesses, keyed by field number.
    pub message_type: Option<String>,
    /// The field block of a trailer frame.
    pub trailers: Vec<u8>,
    pub problem: Option<Problem>,
    pub notes: Vec<String>,
}

/// The messages of a body, `None` if it is not protobuf, or why it is not read as that.
pub fn read_messages(
    reading: Reading<'_>,
    exchange: &Exchange<'_>,
    body: Body<'_>,
    decoded: &Decoded<'_>,
) -> Result<Option<Messages>, String> {
    if !reading.selects(body) || decoded.problem.is_some() {
        return Ok(None);
    }
    let refused =
        |flaw| format!("It is not read as protobuf unless a framing is chosen, because {flaw}.");
    let framing = match reading.options.framing {
        None => admission::admit(body.stored).map_err(refused)?,
        chosen => chosen,
    };
    let Some(framing) = framing else {
        return Ok(None);
    };
    let framing = if let Trailers::Apart {
        is_framed: true, ..
    } = decoded.trailers
    {
        Framing::GrpcWeb
    } else {
        framing
    };
    let mut read = Messages::default();
    let bytes = match &decoded.content {
        Content::Bytes(bytes) if framing != Framing::GrpcWebText => Cow::Borrowed(&**bytes),
        Content::Bytes(text) => undo_base64(text, &mut read).into(),
        Content::Text(text) if framing == Framing::GrpcWebText => {
            undo_base64(text.as_bytes(), &mut read).into()
        }
        Content::Text(text) => infer(text, framing, &mut read.notes)?.into(),
        _ => return Ok(None),
    };
    if bytes.len() > limits::RENDERED_BYTES {
        return Err("It is too large to lay out as protobuf.".to_owned());
    }
    let message_type = reading.message_type(exchange, body);
    if let Some(None) = message_type {
        read.notes
            .push(format!("The schema is not used: {NO_METHOD}."));
    }
    let payloads = split(
        &bytes,
        framing,
        body.stored.grpc_encoding().as_deref(),
        &mut read,
    );
    read.interpret(&payloads, message_type.flatten().as_deref());
    Ok(Some(read))
}

fn undo_base64(text: &[u8], read: &mut Messages) -> Vec<u8> {
    let decoded = grpc::decode_text(text);
    read.problem = decoded.problem;
    decoded.bytes
}

/// The bytes behind a HAR's text, if either usual decoding of them gives sound frames and messages.
pub fn recover(text: &str, framing: Framing) -> Option<Vec<u8>> {
    let is_sound = |bytes: &Vec<u8>| {
        grpc::frames(bytes, framing).all(|frame| {
            frame.is_ok_and(|frame| frame.flags != 0 || wire::is_message(frame.payload))
        })
    };
    let utf_8 = (!text.contains(char::REPLACEMENT_CHARACTER)).then(|| text.as_bytes().to_vec());
    let latin_1: Option<Vec<u8>> = text
        .chars()
        .map(|character| u8::try_from(character).ok())
        .collect();
    utf_8.filter(is_sound).or(latin_1.filter(is_sound))
}

/// Those, up to their trailers.
fn infer(text: &str, framing: Framing, notes: &mut Vec<String>) -> Result<Vec<u8>, String> {
    let bytes = recover(text, framing)
        .ok_or("The capture has only text of it, from which the bytes are lost.")?;
    notes.extend(
        (!bytes.is_empty())
            .then(|| "The capture has only text of it, so its bytes are inferred.".to_owned()),
    );
    // The gate could only search this text loosely for trailers, so none is taken from it.
    let frames = grpc::frames(&bytes, framing)
        .flatten()
        .take_while(|frame| !frame.is_trailers());
    Ok(bytes[..frames
        .last()
        .map_or(0, |frame| frame.payload_offset + frame.payload.len())]
        .to_vec())
}

/// Each message's bytes with the offset that they start at.
fn split<'b>(
    bytes: &'b [u8],
    framing: Framing,
    encoding: Option<&str>,
    read: &mut Messages,
) -> Vec<(Cow<'b, [u8]>, usize)> {
    let (mut payloads, mut budget) = (Vec::new(), limits::RENDERED_BYTES);
    for frame in grpc::frames(bytes, framing) {
        match frame.and_then(|frame| Ok((frame, frame.content(encoding, &mut budget)?))) {
            Ok((frame, content)) if frame.is_trailers() => read.trailers = content.into_owned(),
            Ok(_) if payloads.len() == limits::SHOWN_MESSAGES => {
                read.notes.push(format!(
                    "Only its first {} messages are shown.",
                    payloads.len()
                ));
                break;
            }
            Ok((frame, content)) => payloads.push((
                content,
                if frame.is_compressed() {
                    0
                } else {
                    frame.payload_offset
                },
            )),
            Err(problem) => drop(read.problem.get_or_insert(problem)),
        }
    }
    payloads
}

impl Messages {
    /// By the schema if it fits every message, so that a list is never half one and half the other.
    fn interpret(
        &mut self,
        payloads: &[(Cow<'_, [u8]>, usize)],
        message_type: Option<&dyn MessageType>,
    ) {
        if let Some(own) = message_type {
            match payloads
                .iter()
                .map(|(bytes, _)| own.to_json(bytes))
                .collect::<Result<Vec<_>, _>>()
            {
                Ok(messages) => {
                    if messages.iter().any(|(_, has_unknown)| *has_unknown) {
                        self.notes.push(format!(
                            "Fields that {} does not have are left out.",
                            own.name()
                        ));
                    }
                    self.messages = messages.into_iter().map(|(json, _)| json).collect();
                    self.message_type = Some(own.name().to_owned());
                    return;
                }
                Err(reason) => self
                    .notes
                    .push(format!("It does not decode as {}: {reason}.", own.name())),
            }
        }
        for (bytes, offset) in payloads {
            self.messages.push(guess(bytes, GUESSED_LEVELS));
            self.problem = self
                .problem
                .take()
                .or_else(|| wire::fields(bytes, *offset).find_map(Result::err));
        }
    }
}

/// The sound fields of `message`, as an object keyed by their numbers. A repeated one is an array.
fn guess(message: &[u8], levels: usize) -> String {
    let mut members = BTreeMap::<u32, (usize, String)>::new();
    for field in wire::fields(message, 0).flatten() {
        let (count, values) = members.entry(field.number).or_default();
        values.extend([
            if *count > 0 { "," } else { "" },
            &guess_value(field.value, levels),
        ]);
        *count += 1;
    }
    let members = members
        .into_iter()
        .map(|(number, (count, values))| match count {
            1 => format!("\"{number}\":{values}"),
            _ => format!("\"{number}\":[{values}]"),
        });
    format!("{{{}}}", members.collect::<Vec<_>>().join(","))
}

fn guess_value(value: Wire<'_>, levels: usize) -> String {
    match value {
        Wire::Varint(bits @ ..0x20_0000_0000_0000) => bits.to_string(),
        Wire::Varint(bits) => format!("\"{bits}\""),
        Wire::Fixed64(bits) => fixed(bits, f64::from_bits(bits), f64::from_bits(bits)),
        Wire::Fixed32(bits) => fixed(
            bits.into(),
            f32::from_bits(bits).into(),
            f32::from_bits(bits),
        ),
        Wire::Delimited(bytes) | Wire::Group(bytes) => {
            let is_printable = |text: &&str| {
                !text.starts_with(['\n', '\r'])
                    && !text.contains(|c: char| c.is_control() && !c.is_ascii_whitespace())
            };
            let text = str::from_utf8(bytes)
                .ok()
                .filter(|_| matches!(value, Wire::Delimited(_)));
            match text.filter(is_printable) {
                Some(text) => json::serialize(&text),
                _ if levels > 0 && wire::is_message(bytes) => guess(bytes, levels - 1),
                _ => format!("{{\"bytes\":\"{}\"}}", hex::encode(bytes)),
            }
        }
    }
}

/// Fixed-width bits as a float if that is of an everyday size, which an integer's bits rarely are.
fn fixed(bits: u64, magnitude: f64, float: impl serde::Serialize) -> String {
    match (1e-6..1e12).contains(&magnitude.abs()) {
        true => format!(
            "{{\"float\":{},\"bits\":\"{bits}\"}}",
            json::serialize(&float)
        ),
        false => guess_value(Wire::Varint(bits), 0),
    }
}
