//! Looks through a body's layers for credentials in its trailers, and for declared values.
//!
//! A message goes in. If its body holds either, a copy comes out in which the body is excluded
//! whole, with its digest: the stored bytes are never edited. So is a gRPC-web body whose trailers
//! cannot be read, since another tool might read them.
//!
//! This runs on the message as the producer wrote it, so excluding a header cannot hide from it how
//! the body is encoded.

use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_base::tree::{Reason, Redacted, Remainder, Value};

use super::declared::{Declared, exclusion_mark};
use super::redactor::{Edit, Redactor};
use super::trailers;
use crate::layers::grpc::{self, Frame};
use crate::layers::{
    Framing, MediaType, Partial, Problem, StoredBody, Unwrapped, charset, compression, field_lines,
};

impl<'a> Redactor<'_, 'a> {
    /// Excludes `body`, which is a part of `message`, if it holds a credential or a declared value.
    #[inline]
    pub(super) fn redact_body(&self, message: Value<'a>, body: StoredBody<'a>) -> Edit<'a> {
        if body.value.is_null() || body.value.is_redacted() {
            return None;
        }

        // A HAR's `mimeType`, the headers and the caller may disagree, so all their framings count.
        let mut framings: Vec<_> = body
            .declared_types()
            .filter_map(|media_type| Framing::from_media_type(&media_type.text()?))
            .collect();
        framings.extend(self.gate.framing.filter(|&framing| framing != Framing::Raw));

        // Only frames and chunks can be followed by trailers. Most bodies leave here, undecoded.
        if framings.is_empty() && self.gate.declared.is_empty() && !body.may_be_chunked() {
            return None;
        }
        framings.sort_unstable_by_key(|&framing| framing as u8);
        framings.dedup();

        let mark = BodySearch::new(self, body, &framings).run()?;
        message.replace(self.arena, body.path, mark.into_value(self.arena))
    }
}

/// The search of one body, and what it has found so far.
struct BodySearch<'s, 'a> {
    redactor: &'s Redactor<'s, 'a>,
    declared: Declared<'s>,
    body: StoredBody<'a>,
    /// Each gRPC framing in which the body might be read. Empty for any other body.
    framings: &'s [Framing],

    has_credential: bool,
    has_declared_value: bool,
    /// Whether a part where gRPC-web could have trailers is neither frames nor text.
    has_unsearchable_part: bool,
    /// Whether one of the body's HTTP codings could not be undone.
    is_still_coded: bool,
    /// The trailer fields, each as a redacted `[name, value]`.
    trailers: Vec<Value<'a>>,
    /// The gRPC frames before the trailers, if a credential was found and they are safe to show.
    message_frames: Option<Vec<u8>>,
}

/// How the compressed frames of one body are inflated.
struct Inflation {
    /// The body's `grpc-encoding`.
    encoding: Option<String>,
    /// How many more bytes all its frames together may inflate to.
    budget: usize,
}

impl<'s, 'a> BodySearch<'s, 'a> {
    fn new(redactor: &'s Redactor<'s, 'a>, body: StoredBody<'a>, framings: &'s [Framing]) -> Self {
        Self {
            redactor,
            declared: redactor.gate.declared,
            body,
            framings,
            has_credential: false,
            has_declared_value: false,
            has_unsearchable_part: false,
            is_still_coded: false,
            trailers: Vec::new(),
            message_frames: None,
        }
    }

    /// Searches the body, and returns the mark that must take its place, if any.
    fn run(mut self) -> Option<Redacted<'a>> {
        let value = self.body.value;
        let stored_bytes = self.body.bytes();
        let unwrapped = stored_bytes
            .as_deref()
            .map(|bytes| self.body.undo_codings(bytes));
        if let Some(unwrapped) = &unwrapped {
            self.search_bytes(unwrapped);
        } else if let Value::Text(text) = value {
            self.search_text(&text.get());
        }

        if self.has_declared_value {
            Some(exclusion_mark(value))
        } else if self.redactor.gate.reveals_credentials() {
            None
        } else if self.has_credential {
            Some(Redacted {
                remainder: self.into_remainder(unwrapped),
                ..Redacted::whole(value, Reason::TransportCredential)
            })
        } else if self.has_unsearchable_part && self.may_be_grpc_web() {
            Some(Redacted::whole(value, Reason::TransportCredential))
        } else {
            None
        }
    }

    /// What can still be shown of a body whose trailers hold a credential: only what is known to
    /// lie before them, and nothing at all if any value is declared.
    fn into_remainder(self, unwrapped: Option<Unwrapped<'_>>) -> Option<&'a Remainder<'a>> {
        if !self.declared.is_empty() {
            return None;
        }
        let is_framed = self.message_frames.is_some();
        let payload = match (self.message_frames, unwrapped) {
            (Some(frames), _) => Cow::Owned(frames),
            // The trailers came after the last chunk, so they are not among the joined bytes.
            (None, Some(joined)) if self.framings.is_empty() && joined.problem.is_none() => {
                joined.bytes
            }
            (None, _) => return None,
        };

        let arena = self.redactor.arena;
        let remainder = Remainder {
            payload: arena.alloc_slice_copy(&payload),
            is_framed,
            trailers: Value::array(arena, self.trailers),
        };
        Some(arena.alloc(remainder))
    }

    /// Searches a body whose bytes the capture has, after its HTTP codings were undone.
    fn search_bytes(&mut self, unwrapped: &Unwrapped<'_>) {
        self.search_trailers(&unwrapped.trailers);
        self.search_for_declared(&unwrapped.bytes);

        // What lies past the inflation limit is unseen, so it counts as holding what is looked for.
        if hit_inflation_limit(unwrapped.problem.as_ref()) {
            self.has_declared_value |= !self.declared.is_empty();
            self.has_credential |= self.may_be_grpc_web();
        }

        self.is_still_coded = unwrapped.problem.is_some();
        // If a coding failed, `bytes` are as stored and `partial` is what came out before that.
        for bytes in [&*unwrapped.bytes, &unwrapped.partial] {
            if bytes.is_empty() {
                continue;
            }
            for &framing in self.framings {
                self.search_framed(bytes, framing);
            }
        }
        if unwrapped.problem.is_some() {
            self.message_frames = None;
        }

        if !self.declared.is_empty() {
            self.has_declared_value |= self.declared.is_in(&unwrapped.partial)
                || self.has_declared_value_as_text(&unwrapped.bytes);
        }
    }

    /// Whether a declared value appears once `bytes` are read in the character set of any of the
    /// body's media types, such as UTF-16.
    fn has_declared_value_as_text(&self, bytes: &[u8]) -> bool {
        self.body.declared_types().any(|media_type| {
            let media_type = MediaType::parse(&media_type.text().unwrap_or_default());
            let decoded = charset::decode(bytes, &media_type);
            decoded.is_some_and(|decoded| self.declared.is_in(&*decoded.text))
        })
    }

    /// Searches a body that the producer has decoded to text. Base64 survives that, but binary
    /// frames do not, so their trailers can only be guessed at.
    fn search_text(&mut self, text: &str) {
        if self.framings.contains(&Framing::GrpcWebText) {
            self.search_framed(text.as_bytes(), Framing::GrpcWebText);
        }
        if self.may_be_grpc_web() {
            if !trailers::starts_with_frame(text) {
                self.search_as_base64(text.as_bytes());
                self.has_unsearchable_part |= trailers::is_unsearchable(text.as_bytes());
            }
            let likely_trailers = trailers::guess_in_text(text);
            if trailers::has_credential(likely_trailers.as_bytes()) {
                self.has_credential = true;
                self.message_frames = None;
            }
        }
    }

    /// Whether the body may be in a framing that carries its trailers inside it. Plain gRPC sends
    /// them as HTTP trailers instead.
    fn may_be_grpc_web(&self) -> bool {
        self.framings
            .iter()
            .any(|&framing| framing != Framing::Grpc)
    }

    /// Searches `bytes` as a gRPC body in one framing, with its base64 if it has any.
    fn search_framed(&mut self, bytes: &[u8], framing: Framing) {
        if framing != Framing::GrpcWebText {
            self.search_frames(bytes);
            self.search_as_base64(bytes);
            return;
        }

        let decoded = grpc::decode_text(bytes);
        self.search_for_declared(&decoded.bytes);
        if decoded.problem.is_some() {
            for salvaged in grpc::salvage_text(bytes) {
                self.search_unstructured(&salvaged);
            }
        }
        // The body may not be in base64 at all, whatever its type says.
        self.search_unstructured(bytes);
        self.search_frames(&decoded.bytes);
        // Any other framing searches them as frames already, and would keep each trailer twice.
        if self.framings == [Framing::GrpcWebText] && trailers::is_unsearchable(bytes) {
            self.search_frames(bytes);
        }
    }

    /// Searches a body that is in base64 although its type does not say so. Frames start with a byte
    /// that is no digit of base64, and so decode to nothing.
    fn search_as_base64(&mut self, bytes: &[u8]) {
        if !self.may_be_grpc_web() || self.framings.contains(&Framing::GrpcWebText) {
            return;
        }
        let decoded = grpc::decode_text(bytes);
        if !decoded.bytes.is_empty() {
            self.search_frames(&decoded.bytes);
        }
    }

    /// Searches bytes in which no frame or line can be relied on.
    fn search_unstructured(&mut self, bytes: &[u8]) {
        self.has_credential |= trailers::has_credential(bytes);
        self.has_declared_value |= self.declared.is_in(bytes);
    }

    /// Searches each binary frame in `bytes`, and any malformed rest.
    fn search_frames(&mut self, bytes: &[u8]) {
        let mut inflation = Inflation {
            encoding: self.body.grpc_encoding(),
            budget: limits::INFLATED_BYTES,
        };
        let mut messages_end = 0;

        // Trailers are looked for under any gRPC type, although only gRPC-web may have them.
        for frame in grpc::frames(bytes, Framing::GrpcWeb) {
            match frame {
                Ok(frame) if frame.is_trailers() => {
                    self.search_trailers_frame(frame, &mut inflation);
                }
                Ok(frame) => {
                    messages_end = frame.end();
                    if frame.is_compressed() && !self.declared.is_empty() {
                        self.inflate_and_search(frame.payload, &mut inflation);
                    }
                }
                Err(problem) => {
                    self.search_malformed_frame(&bytes[problem.offset..], &mut inflation);
                    break;
                }
            }
        }

        if self.has_credential && self.message_frames.is_none() {
            self.message_frames = Some(bytes[..messages_end].to_vec());
        }
    }

    /// Searches the frame in which gRPC-web sends its trailers, inflating it if need be.
    fn search_trailers_frame(&mut self, frame: Frame<'_>, inflation: &mut Inflation) {
        if frame.is_compressed() {
            let inflated = self.inflate_and_search(frame.payload, inflation);
            // Another tool might inflate what we cannot, and find a credential.
            self.has_credential |= inflated.problem.is_some();
            self.search_trailers(&inflated.bytes);
        } else {
            self.has_unsearchable_part |= trailers::is_unsearchable_block(frame.payload);
            self.search_trailers(frame.payload);
        }
    }

    /// Searches the end of a body, from the first frame that is malformed. `rest` is never empty.
    fn search_malformed_frame(&mut self, rest: &[u8], inflation: &mut Inflation) {
        let flags = rest[0];
        let is_message = flags == 0 || flags == grpc::COMPRESSED;
        // A message that is cut short holds no trailers, unless its length is wrong and they follow.
        let trailers_start = if is_message {
            memchr::memmem::find(rest, trailers::FRAME_START)
        } else {
            Some(0)
        };
        if let Some(start) = trailers_start {
            self.has_credential |= trailers::has_credential(&rest[start..]);
        }

        let payload = rest.get(grpc::HEADER_BYTES..).unwrap_or_default();
        // Under a coding, a first byte of 0 or 1 is no sign of a message.
        if self.is_still_coded || !is_message {
            let is_cut_trailers = rest.starts_with(trailers::FRAME_START);
            let unframed = if is_cut_trailers { payload } else { rest };
            self.has_unsearchable_part |= trailers::is_unsearchable(unframed);
        }

        if flags == grpc::COMPRESSED && !self.declared.is_empty() {
            self.inflate_and_search(payload, inflation);
        }
    }

    /// Inflates as much of a frame's payload as it can, and searches that for declared values.
    fn inflate_and_search(&mut self, payload: &[u8], inflation: &mut Inflation) -> Partial {
        // Anyone would try gzip on a frame whose encoding is not named.
        let encoding = inflation.encoding.as_deref().unwrap_or("gzip");
        let inflated = compression::inflate_within(encoding, payload, &mut inflation.budget);

        if hit_inflation_limit(inflated.problem.as_ref()) {
            self.has_declared_value |= !self.declared.is_empty();
        }
        self.search_for_declared(&inflated.bytes);
        inflated
    }

    /// Searches a block of `name: value` lines for credentials, and keeps its fields, redacted.
    fn search_trailers(&mut self, block: &[u8]) {
        for line in field_lines(block) {
            let has_room = self.trailers.len() < limits::TRAILER_FIELDS;
            match line {
                Ok((name, value)) if has_room && name.iter().all(u8::is_ascii_graphic) => {
                    self.keep_trailer(name, value);
                }
                // A line that is not kept is searched all the same.
                Ok((name, value)) => {
                    let line = [name, b":", value].concat();
                    self.has_credential |= trailers::has_credential(&line);
                }
                Err(line) => self.has_credential |= trailers::has_credential(line),
            }
        }
    }

    /// Redacts one trailer field like a header, and keeps the result.
    fn keep_trailer(&mut self, name: &[u8], value: &[u8]) {
        let arena = self.redactor.arena;
        let name = Value::Bytes(arena.alloc_slice_copy(name));
        let value = Value::Bytes(arena.alloc_slice_copy(value));
        let field = Value::array(arena, [name, value]);

        let redacted = self.redactor.redact_headers(field);
        self.has_credential |= redacted.is_some();
        self.trailers.push(redacted.unwrap_or(field));
    }

    /// Searches what came out of one layer for declared values, also in its base64 and its digest.
    fn search_for_declared(&mut self, bytes: &[u8]) {
        if !self.declared.is_empty() {
            let world = self.redactor.gate.world;
            self.has_declared_value |= self.declared.is_in_binary(world, bytes);
        }
    }
}

/// Whether inflation stopped at its limit, and so left data that nobody has searched.
fn hit_inflation_limit(problem: Option<&Problem>) -> bool {
    problem.is_some_and(compression::is_too_large)
}
