//! Lays a protobuf body out as messages for a person.
//!
//! A body whose HTTP codings are undone goes in. Each of its messages comes out as JSON text: protobuf JSON if a
//! schema fits them all, and otherwise a guess. One body's messages are never some of each.

use afterwire_base::limits;
use afterwire_base::prelude::*;

use super::content_type::declared_framing;
use super::guess::guess_message;
use super::reading::{LoadedOptions, NO_METHOD};
use super::schema::MessageType;
use super::wire;
use crate::exchange::{Body, Content, Decoded, Exchange, Trailers};
use crate::layers::{Framing, Problem, grpc};

/// What one protobuf body holds.
#[derive(Default)]
pub struct Messages {
    /// Each message, as JSON text.
    pub messages: Vec<String>,
    /// The full name of their type. Without one they are guesses, keyed by field number.
    pub message_type: Option<String>,
    /// The `name: value` lines of a gRPC-web trailer frame. Empty if there is none.
    pub trailers: Vec<u8>,
    /// The first problem that was met: in the base64, else in a frame, else in a message.
    pub problem: Option<Problem>,
    /// Sentences on what was inferred or left out.
    pub notes: Vec<String>,
}

/// The bytes of one message, inflated if its frame was compressed.
struct Payload<'b> {
    bytes: Cow<'b, [u8]>,
    /// Where they start in the body. Inflated bytes are not in the body, and count from 0.
    offset: usize,
}

/// The messages of `body`, whose content is `decoded`.
///
/// Gives `None` for a body that is not protobuf, not selected, or has no content to read. An error is a sentence
/// for the user, on why a body that may be protobuf is not shown as that.
pub fn read_messages(
    reading: LoadedOptions<'_>,
    exchange: &Exchange<'_>,
    body: Body<'_>,
    decoded: &Decoded<'_>,
) -> Result<Option<Messages>, String> {
    if !reading.selects(body) || decoded.problem.is_some() {
        return Ok(None);
    }
    let Some(framing) = content_framing(reading, body, decoded)? else {
        return Ok(None);
    };

    let mut messages = Messages::default();
    let is_base64 = framing == Framing::GrpcWebText;
    let bytes: Cow<'_, [u8]> = match &decoded.content {
        Content::Bytes(bytes) if is_base64 => messages.decode_base64(bytes).into(),
        Content::Text(text) if is_base64 => messages.decode_base64(text.as_bytes()).into(),
        Content::Bytes(bytes) => Cow::Borrowed(&**bytes),
        Content::Text(text) => messages.infer_bytes(text, framing)?.into(),
        Content::Unknown | Content::Excluded | Content::Opaque(_) => return Ok(None),
    };
    if bytes.len() > limits::RENDERED_BYTES {
        return Err("It is too large to lay out as protobuf.".to_owned());
    }

    let message_type = reading.message_type(exchange, body);
    if reading.schema.is_some() && message_type.is_none() {
        let note = format!("The schema is not used: {NO_METHOD}.");
        messages.notes.push(note);
    }
    let grpc_encoding = body.stored.grpc_encoding();
    let payloads = messages.split_frames(&bytes, framing, grpc_encoding.as_deref());
    messages.add_payloads(&payloads, message_type.as_deref());
    Ok(Some(messages))
}

/// How the content in `decoded` is framed, or `None` if the body is not protobuf.
fn content_framing(
    reading: LoadedOptions<'_>,
    body: Body<'_>,
    decoded: &Decoded<'_>,
) -> Result<Option<Framing>, String> {
    let framing = match reading.options.framing {
        Some(chosen) => Some(chosen),
        None => declared_framing(body.stored).map_err(|flaw| {
            format!("It is not read as protobuf unless a framing is chosen, because {flaw}.")
        })?,
    };
    // Where the gate took a trailer frame out, it left the other frames with any base64 undone.
    let is_plain_frames =
        matches!(decoded.trailers, Trailers::Apart { is_framed, .. } if is_framed);
    if framing.is_some() && is_plain_frames {
        return Ok(Some(Framing::GrpcWeb));
    }
    Ok(framing)
}

/// The bytes of a binary body that a HAR has only as text.
///
/// Producers decode such a body as UTF-8 or as Latin-1. This gives the first of the two whose reversal is
/// well-formed protobuf, or `None` if neither is.
pub fn recover_bytes(text: &str, framing: Framing) -> Option<Vec<u8>> {
    // U+FFFD stands where a UTF-8 decoder dropped bytes.
    let is_lossless_utf_8 = !text.contains(char::REPLACEMENT_CHARACTER);
    if is_lossless_utf_8 && is_well_formed(text.as_bytes(), framing) {
        return Some(text.as_bytes().to_vec());
    }
    let mut latin_1 = Vec::new();
    for character in text.chars() {
        latin_1.push(u8::try_from(character).ok()?);
    }
    is_well_formed(&latin_1, framing).then_some(latin_1)
}

/// Whether `bytes` are whole frames, and each frame that is neither compressed nor trailers holds a message.
fn is_well_formed(bytes: &[u8], framing: Framing) -> bool {
    grpc::frames(bytes, framing).all(|frame| match frame {
        Ok(frame) => frame.flags != 0 || wire::is_message(frame.payload),
        Err(_) => false,
    })
}

impl Messages {
    /// Undoes the base64 of a `grpc-web-text` body as far as it is well formed, and keeps the problem if it is not.
    fn decode_base64(&mut self, text: &[u8]) -> Vec<u8> {
        let decoded = grpc::decode_text(text);
        self.problem = decoded.problem;
        decoded.bytes
    }

    /// The message frames of a body that the capture has only as text, with a note that they are inferred.
    fn infer_bytes(&mut self, text: &str, framing: Framing) -> Result<Vec<u8>, String> {
        let Some(mut bytes) = recover_bytes(text, framing) else {
            return Err(
                "The capture has only text of it, from which the bytes are lost.".to_owned(),
            );
        };
        if !bytes.is_empty() {
            let note = "The capture has only text of it, so its bytes are inferred.";
            self.notes.push(note.to_owned());
        }
        // The gate could only search this text loosely for credentials in trailers, so those are cut off.
        let mut end_of_messages = 0;
        for frame in grpc::frames(&bytes, framing).flatten() {
            if frame.is_trailers() {
                break;
            }
            end_of_messages = frame.payload_offset + frame.payload.len();
        }
        bytes.truncate(end_of_messages);
        Ok(bytes)
    }

    /// Gives the payload of each message frame in `bytes`, and keeps the trailers and the first problem.
    fn split_frames<'b>(
        &mut self,
        bytes: &'b [u8],
        framing: Framing,
        grpc_encoding: Option<&str>,
    ) -> Vec<Payload<'b>> {
        let mut payloads = Vec::new();
        let mut inflation_budget = limits::RENDERED_BYTES;
        for frame in grpc::frames(bytes, framing) {
            let frame = match frame {
                Ok(frame) => frame,
                Err(problem) => {
                    self.problem.get_or_insert(problem);
                    break;
                }
            };
            let content = match frame.content(grpc_encoding, &mut inflation_budget) {
                Ok(content) => content,
                Err(problem) => {
                    self.problem.get_or_insert(problem);
                    continue;
                }
            };
            if frame.is_trailers() {
                self.trailers = content.into_owned();
                continue;
            }
            if payloads.len() == limits::SHOWN_MESSAGES {
                let note = format!("Only its first {} messages are shown.", payloads.len());
                self.notes.push(note);
                break;
            }
            payloads.push(Payload {
                bytes: content,
                offset: if frame.is_compressed() {
                    0
                } else {
                    frame.payload_offset
                },
            });
        }
        payloads
    }

    /// Adds each payload as a message: by `message_type` if that fits every one of them, or else as a guess.
    fn add_payloads(&mut self, payloads: &[Payload<'_>], message_type: Option<&dyn MessageType>) {
        if let Some(message_type) = message_type {
            let Err(reason) = self.add_by_schema(payloads, message_type) else {
                return;
            };
            let note = format!("It does not decode as {}: {reason}.", message_type.name());
            self.notes.push(note);
        }
        for payload in payloads {
            self.messages.push(guess_message(&payload.bytes));
            if self.problem.is_none() {
                self.problem = wire::fields(&payload.bytes, payload.offset).find_map(Result::err);
            }
        }
    }

    /// Adds every payload as protobuf JSON. If one does not decode, adds none and gives the reason.
    fn add_by_schema(
        &mut self,
        payloads: &[Payload<'_>],
        message_type: &dyn MessageType,
    ) -> Result<(), String> {
        let mut messages = Vec::new();
        let mut has_unknown_fields = false;
        for payload in payloads {
            let message = message_type.to_json(&payload.bytes)?;
            has_unknown_fields |= message.has_unknown_fields;
            messages.push(message.text);
        }

        let name = message_type.name();
        if has_unknown_fields {
            let note = format!("Fields that {name} does not have are left out.");
            self.notes.push(note);
        }
        self.messages = messages;
        self.message_type = Some(name.to_owned());
        Ok(())
    }
}
