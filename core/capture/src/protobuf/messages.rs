//! Lays a protobuf body out as messages for a person.
//!
//! A body whose HTTP codings are undone goes in. Each of its messages comes out as JSON text: protobuf JSON if a
//! schema fits them all, and otherwise a guess. One body's messages are never some of each.
//!
//! gRPC and Connect can also send their messages in JSON. Those come out as they are.

use afterwire_base::limits;
use afterwire_base::prelude::*;
use serde::de::IgnoredAny;

use super::content_type::{Charset, declared_framing, json_framing};
use super::guess::guess_message;
use super::reading::{LoadedOptions, NO_METHOD};
use super::schema::MessageType;
use super::wire;
use crate::exchange::{Body, Content, Decoded, Exchange, Side, Trailers};
use crate::layers::{Framing, MediaType, Problem, frames_from_text, grpc};

/// What one protobuf body holds.
#[derive(Default)]
pub struct Messages {
    /// Each message, as JSON text.
    pub messages: Vec<String>,
    /// The full name of their type. Without one they are guesses, keyed by field number.
    pub message_type: Option<String>,
    /// Whether they were sent in JSON, and so need no type.
    pub is_json: bool,
    /// The `name: value` lines of the last frame of gRPC-web or Connect, if the body has that frame.
    pub trailers: Option<Vec<u8>>,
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
    let media_type = MediaType::parse(&body.mime_type().unwrap_or_default());
    let json_framing = json_framing(&media_type);
    let Some(framing) = content_framing(reading, body, decoded, json_framing)? else {
        return Ok(None);
    };

    let mut messages = Messages {
        is_json: json_framing.is_some() && reading.options.framing.is_none(),
        ..Messages::default()
    };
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

    let grpc_encoding = body.stored.grpc_encoding();
    let payloads = messages.split_frames(&bytes, framing, grpc_encoding.as_deref());
    let must_have_end = framing == Framing::Connect && body.side() == Side::Response;
    let was_read_to_its_end = messages.problem.is_none() && payloads.len() < limits::SHOWN_MESSAGES;
    if must_have_end && was_read_to_its_end && messages.trailers.is_none() {
        let note = "The stream lacks its last envelope, so whether the call failed is unknown.";
        messages.notes.push(note.to_owned());
    }
    if messages.is_json {
        messages.add_json(&payloads);
        return Ok(Some(messages));
    }

    let message_type = reading.message_type(exchange, body);
    if reading.schema.is_some() && message_type.is_none() {
        let note = format!("The schema is not used: {NO_METHOD}.");
        messages.notes.push(note);
    }
    messages.add_payloads(&payloads, message_type.as_deref());
    Ok(Some(messages))
}

/// How the content in `decoded` is framed, or `None` if the body is neither protobuf nor framed JSON.
fn content_framing(
    reading: LoadedOptions<'_>,
    body: Body<'_>,
    decoded: &Decoded<'_>,
    json_framing: Option<Framing>,
) -> Result<Option<Framing>, String> {
    let framing = match reading.options.framing {
        Some(chosen) => Some(chosen.into()),
        None if json_framing.is_some() => json_framing,
        None => declared_framing(body.stored, Charset::Ignored).map_err(|flaw| {
            format!("It is not read as protobuf unless a framing is chosen, because {flaw}.")
        })?,
    };
    // Where the gate took a trailer frame out, it left the other frames with any base64 undone.
    let is_plain_frames =
        matches!(decoded.trailers, Trailers::Apart { is_framed, .. } if is_framed);
    if is_plain_frames && framing.is_some_and(|framing| framing != Framing::Connect) {
        return Ok(Some(Framing::GrpcWeb));
    }
    Ok(framing)
}

/// The bytes of a binary body that a HAR has only as text: the first reading of it whose messages are well formed.
pub fn recover_bytes(text: &str, framing: Framing) -> Option<Vec<u8>> {
    let mut readings = frames_from_text(text, framing);
    // The gate has looked for credentials only in the first reading of a Connect stream.
    if framing == Framing::Connect {
        return readings.next();
    }
    readings.find(|bytes| has_sound_messages(bytes, framing))
}

/// Whether each frame in `bytes` that is neither compressed nor trailers holds a message.
fn has_sound_messages(bytes: &[u8], framing: Framing) -> bool {
    let may_be_json = framing != Framing::Raw;
    grpc::frames(bytes, framing).flatten().all(|frame| {
        frame.flags != 0
            || wire::is_message(frame.payload)
            || (may_be_json && is_json(frame.payload))
    })
}

fn is_json(bytes: &[u8]) -> bool {
    serde_json::from_slice::<IgnoredAny>(bytes).is_ok()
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
        // The gate has read the last envelope of Connect from these same bytes.
        if framing == Framing::Connect {
            return Ok(bytes);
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
                match frame.trailer_lines(&content) {
                    Ok(lines) => self.trailers = Some(lines.into_owned()),
                    Err(problem) => self.problem = self.problem.take().or(Some(problem)),
                }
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

    /// Adds each payload that is JSON, and keeps the problem of the first that is not.
    fn add_json(&mut self, payloads: &[Payload<'_>]) {
        for payload in payloads {
            match str::from_utf8(&payload.bytes) {
                Ok(text) if is_json(text.as_bytes()) => self.messages.push(text.trim().to_owned()),
                Ok(_) | Err(_) => {
                    let problem = Problem::new("a message that is not JSON", payload.offset);
                    self.problem.get_or_insert(problem);
                }
            }
        }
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
