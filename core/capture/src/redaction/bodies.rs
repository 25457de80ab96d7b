//! Looks through a body's layers for credentials in its trailers, and for declared values.
//!
//! A message goes in. If its body holds either, a copy comes out in which the body is excluded
//! whole, with its digest: the stored bytes are never edited. So is a gRPC-web or Connect body whose
//! trailers cannot be read, since another tool might read them.
//!
//! This runs on the message as the producer wrote it, so excluding a header cannot hide from it how
//! the body is encoded.

use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_base::tree::{Reason, Redacted, Remainder, Value};

use super::declared::{Declared, exclusion_mark};
use super::readings::{Framings, Reading, Shape};
use super::redactor::{Edit, Redactor};
use super::trailers;
use crate::exchange::{Exchange, Gap};
use crate::layers::connect::EndOfStream;
use crate::layers::grpc::{self, Frame};
use crate::layers::{
    Framing, MediaType, Partial, Problem, StoredBody, charset, compression, field_lines,
};

impl<'a> Redactor<'_, 'a> {
    /// Excludes `body`, which is a part of `message`, if it holds a credential or a declared value.
    #[inline]
    pub(super) fn redact_body(&self, message: Value<'a>, body: StoredBody<'a>) -> Edit<'a> {
        if body.value.is_null() || body.value.is_redacted() {
            return None;
        }
        let mut framings = Framings::default();
        body.declared_types()
            .filter_map(|media_type| Framing::from_media_type(&media_type.text()?))
            .chain(self.gate.framing)
            .for_each(|framing| framings.add(framing));

        // Only frames and chunks can be followed by trailers. Most bodies leave here, undecoded.
        if !framings.has_frames && self.gate.declared.is_empty() && !body.may_be_chunked() {
            return None;
        }
        let mark = self.search_body(body, framings)?;
        message.replace(self.arena, body.path, Value::Redacted(mark))
    }

    /// Searches `body`, and returns the mark that must take its place, if any.
    fn search_body(&self, body: StoredBody<'a>, framings: Framings) -> Option<&'a Redacted<'a>> {
        let mut search = BodySearch {
            redactor: self,
            declared: self.gate.declared,
            body,
            framings,
            verdict: Verdict::Clean,
            trailers: Vec::new(),
            safe_ending: Vec::new(),
        };
        let payload = match (body.bytes(), body.value) {
            (Some(bytes), _) => search.search_bytes(&bytes),
            (None, Value::Text(text)) => search.search_text(&text.get()),
            (None, _) => None,
        };

        let excluded = Redacted::whole(body.value, Reason::TransportCredential);
        match search.verdict {
            Verdict::DeclaredValue => Some(self.arena.alloc(exclusion_mark(body.value))),
            Verdict::Clean => None,
            Verdict::Unchecked | Verdict::Credential if self.gate.reveals_credentials() => None,
            Verdict::Unchecked => {
                let mark = self.arena.alloc(excluded);
                self.unchecked_bodies.borrow_mut().push(mark);
                Some(mark)
            }
            Verdict::Credential => {
                // Where no frame could be followed, nothing is known to be apart from the trailers.
                let payload =
                    payload.filter(|payload| !payload.is_empty() || !search.trailers.is_empty());
                let remainder = payload.map(|payload| Remainder {
                    payload,
                    is_framed: framings.has_frames,
                    trailers: Value::array(self.arena, search.trailers),
                });
                let remainder = remainder.map(|remainder| &*self.arena.alloc(remainder));
                Some(self.arena.alloc(Redacted {
                    remainder,
                    ..excluded
                }))
            }
        }
    }

    /// A limitation for each body of `exchange` that was excluded because it could not be checked.
    /// Its mark cannot say so: Evidence knows only two reasons for a redaction.
    pub(super) fn explain_unchecked(&self, exchange: &Exchange<'a>) -> Vec<Cow<'a, str>> {
        let marks = self.unchecked_bodies.borrow();
        let is_unchecked = |value: Value<'a>| matches!(value, Value::Redacted(mark) if marks.iter().any(|&other| core::ptr::eq(mark, other)));
        exchange
            .bodies()
            .filter(|body| is_unchecked(body.stored.value))
            .map(|body| Gap::Unchecked.limitation(body.side()).into())
            .collect()
    }
}

/// What a search has found. A later variant outranks an earlier one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Clean,
    /// A part that may have trailers could not be read.
    Unchecked,
    Credential,
    DeclaredValue,
}

/// The search of one body.
struct BodySearch<'s, 'a> {
    redactor: &'s Redactor<'s, 'a>,
    declared: Declared<'s>,
    body: StoredBody<'a>,
    framings: Framings,
    verdict: Verdict,
    /// The trailer fields so far, each as a redacted `[name, value]`.
    trailers: Vec<Value<'a>>,
    /// The last envelope of a Connect stream, with only its error. Empty if there is none.
    safe_ending: Vec<u8>,
}

/// Whether all of a body's HTTP codings are off the bytes that are searched.
#[derive(Clone, Copy, PartialEq)]
enum Codings {
    Undone,
    StillOn,
}

/// How the compressed frames of one reading are inflated.
struct Inflation {
    /// The body's `grpc-encoding`.
    encoding: Option<String>,
    /// How many more bytes all its frames together may inflate to.
    budget: usize,
}

impl<'a> BodySearch<'_, 'a> {
    /// Searches a body whose bytes the capture has. Gives what may still be shown of it, if its
    /// trailers hold a credential.
    fn search_bytes(&mut self, stored: &[u8]) -> Option<&'a [u8]> {
        let unwrapped = self.body.undo_codings(stored);
        self.search_trailers(&unwrapped.trailers);
        self.search_for_declared(&unwrapped.bytes);
        self.search_in_charsets(&unwrapped.bytes);
        let readings = self.framings.readings_of_bytes(&unwrapped.bytes);

        let Some(problem) = &unwrapped.problem else {
            let messages = self.search_readings(&readings, Codings::Undone);
            // Trailers after the last chunk are not among the joined bytes.
            let payload = if self.framings.has_frames {
                messages
            } else {
                &unwrapped.bytes
            };
            return self.keep(payload);
        };

        // A coding failed, so `bytes` are as stored, and `partial` is what came out before that.
        self.search_readings(&readings, Codings::StillOn);
        let partial_readings = self.framings.readings_of_bytes(&unwrapped.partial);
        self.search_readings(&partial_readings, Codings::StillOn);
        self.find_if(
            self.declared.is_in(&unwrapped.partial),
            Verdict::DeclaredValue,
        );
        self.find_if_past_limit(problem);
        self.find_unsearchable(compression::is_too_large(problem));
        None
    }

    /// Like [`Self::search_bytes`], for a body that the producer has decoded to text.
    fn search_text(&mut self, text: &str) -> Option<&'a [u8]> {
        let readings = self.framings.readings_of_text(text);
        let messages = self.search_readings(&readings, Codings::Undone);
        // Frames are trusted if they were in base64, or lead exactly to the end of a Connect stream.
        let is_trusted = !trailers::starts_with_frame(text) || !self.safe_ending.is_empty();
        self.keep(messages).filter(|_| is_trusted)
    }

    /// A copy of `payload`, and of any safe ending, for the mark of a body with a credential. Nothing
    /// is shown of a body if any value is declared.
    fn keep(&self, payload: &[u8]) -> Option<&'a [u8]> {
        let is_shown = self.verdict == Verdict::Credential && self.declared.is_empty();
        if !is_shown {
            return None;
        }
        let kept = self
            .redactor
            .arena
            .alloc_slice_fill_copy(payload.len() + self.safe_ending.len(), 0);
        let (messages, ending) = kept.split_at_mut(payload.len());
        messages.copy_from_slice(payload);
        ending.copy_from_slice(&self.safe_ending);
        Some(kept)
    }

    /// Searches each reading once. Gives the message frames of the one that has the most of them.
    fn search_readings<'r>(&mut self, readings: &'r [Reading<'_>], codings: Codings) -> &'r [u8] {
        let mut messages: &[u8] = &[];
        for Reading { bytes, shape } in readings {
            // What is borrowed has been searched for these as a part of the body.
            if matches!(bytes, Cow::Owned(_)) {
                self.search_for_declared(bytes);
            }
            let messages_end = match shape {
                // Trailers are looked for under any gRPC type, although only gRPC-web may have them.
                Shape::Frames => self.search_frames(bytes, Framing::GrpcWeb, codings),
                Shape::Envelopes => self.search_frames(bytes, Framing::Connect, codings),
                Shape::Fragment => {
                    self.search_loosely(bytes);
                    continue;
                }
                Shape::Unreadable => {
                    self.find_unsearchable(true);
                    continue;
                }
                Shape::JsonFragment => {
                    self.search_json_loosely(bytes);
                    continue;
                }
            };
            if messages_end > messages.len() {
                messages = &bytes[..messages_end];
            }
        }
        messages
    }

    /// Searches each binary frame in `bytes`, and any malformed rest. Gives the end of the last
    /// message.
    fn search_frames(&mut self, bytes: &[u8], framing: Framing, codings: Codings) -> usize {
        let mut inflation = Inflation {
            encoding: self.body.grpc_encoding(),
            budget: limits::INFLATED_BYTES,
        };
        let mut messages_end = 0;

        for frame in grpc::frames(bytes, framing) {
            match frame {
                Ok(frame) if frame.is_end_of_stream() => {
                    self.search_end_of_stream(frame, &mut inflation);
                }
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
                    self.search_malformed_frame(&bytes[problem.offset..], codings, &mut inflation);
                    break;
                }
            }
        }
        messages_end
    }

    /// Searches the frame in which gRPC-web sends its trailers, inflating it if need be.
    fn search_trailers_frame(&mut self, frame: Frame<'_>, inflation: &mut Inflation) {
        if frame.is_compressed() {
            let inflated = self.inflate_and_search(frame.payload, inflation);
            // Another tool might inflate what we cannot, and find a credential.
            self.find_if(inflated.problem.is_some(), Verdict::Unchecked);
            self.find_unsearchable(trailers::is_unsearchable_block(&inflated.bytes));
            self.search_trailers(&inflated.bytes);
        } else {
            self.find_unsearchable(trailers::is_unsearchable_block(frame.payload));
            self.search_trailers(frame.payload);
        }
    }

    /// Searches the envelope that ends a Connect stream, inflating it if need be.
    fn search_end_of_stream(&mut self, frame: Frame<'_>, inflation: &mut Inflation) {
        let content = if frame.is_compressed() {
            let inflated = self.inflate_and_search(frame.payload, inflation);
            self.find_if(inflated.problem.is_some(), Verdict::Unchecked);
            Cow::Owned(inflated.bytes)
        } else {
            Cow::Borrowed(frame.payload)
        };
        let Some(end) = EndOfStream::parse(&content, self.redactor.arena) else {
            self.search_json_loosely(&content);
            // What is not JSON may have a coding left on it, even if it is text.
            self.find_unsearchable(trailers::could_hide_credential(&content));
            return;
        };

        let trailer_lines = end.trailer_lines();
        self.search_for_declared(trailer_lines.as_bytes());
        self.search_trailers(trailer_lines.as_bytes());
        self.search_json_loosely(end.unread_members().as_bytes());

        let only_error = end.with_metadata(&[]);
        self.safe_ending = grpc::encode_frame(frame.flags, only_error.as_bytes());
    }

    /// Searches the end of a body, from the first frame that is malformed. `rest` is never empty.
    fn search_malformed_frame(&mut self, rest: &[u8], codings: Codings, inflation: &mut Inflation) {
        let flags = rest[0];
        let is_message = flags == 0 || flags == grpc::COMPRESSED;
        // A message that is cut short holds no trailers, unless its length is wrong and they follow.
        let trailers_start = if is_message {
            let starts = [trailers::FRAME_START, trailers::END_OF_STREAM_START];
            let offsets = starts.map(|start| memchr::memmem::find(rest, start));
            offsets.into_iter().flatten().min()
        } else {
            Some(0)
        };
        if let Some(start) = trailers_start {
            // They may be those of either protocol, whatever the media type says.
            self.search_json_loosely(&rest[start..]);
        }

        let payload = rest.get(grpc::HEADER_BYTES..).unwrap_or_default();
        // Under a coding, a first byte of 0 or 1 is no sign of a message.
        if codings == Codings::StillOn || !is_message {
            let is_cut_trailers = rest.starts_with(trailers::FRAME_START)
                || rest.starts_with(trailers::END_OF_STREAM_START);
            let unframed = if is_cut_trailers { payload } else { rest };
            self.find_unsearchable(trailers::is_unsearchable(unframed));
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
        if let Some(problem) = &inflated.problem {
            self.find_if_past_limit(problem);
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
                Ok((name, value)) => self.search_loosely(&[name, b":", value].concat()),
                Err(line) => self.search_loosely(line),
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
        self.find_if(redacted.is_some(), Verdict::Credential);
        self.trailers.push(redacted.unwrap_or(field));
    }

    /// Searches bytes in which no frame or line can be relied on for a credential.
    fn search_loosely(&mut self, bytes: &[u8]) {
        self.find_if(trailers::has_credential(bytes), Verdict::Credential);
    }

    /// The same, for bytes that may have the end of a Connect stream, whose names are in quotes.
    fn search_json_loosely(&mut self, bytes: &[u8]) {
        self.find_if(trailers::has_credential_in_json(bytes), Verdict::Credential);
        let compressed_end = memchr::memmem::find(bytes, trailers::COMPRESSED_END_START);
        self.find_unsearchable(compressed_end.is_some());
    }

    /// Searches what came out of one layer for declared values, also in its base64 and its digest.
    fn search_for_declared(&mut self, bytes: &[u8]) {
        let world = self.redactor.gate.world;
        let is_found = !self.declared.is_empty() && self.declared.is_in_binary(world, bytes);
        self.find_if(is_found, Verdict::DeclaredValue);
    }

    /// Searches for declared values in `bytes` read in the character set of each of the body's media
    /// types, such as UTF-16.
    fn search_in_charsets(&mut self, bytes: &[u8]) {
        if self.declared.is_empty() {
            return;
        }
        let is_found = self.body.declared_types().any(|media_type| {
            let media_type = MediaType::parse(&media_type.text().unwrap_or_default());
            let decoded = charset::decode(bytes, &media_type);
            decoded.is_some_and(|decoded| self.declared.is_in(&*decoded.text))
        });
        self.find_if(is_found, Verdict::DeclaredValue);
    }

    /// What lies past the inflation limit is unseen, so it counts as holding any declared value.
    fn find_if_past_limit(&mut self, problem: &Problem) {
        let may_hold_one = compression::is_too_large(problem) && !self.declared.is_empty();
        self.find_if(may_hold_one, Verdict::DeclaredValue);
    }

    /// A part that cannot be searched matters only if it may have trailers.
    fn find_unsearchable(&mut self, is_unsearchable: bool) {
        self.find_if(
            is_unsearchable && self.framings.may_have_trailers(),
            Verdict::Unchecked,
        );
    }

    fn find_if(&mut self, is_found: bool, verdict: Verdict) {
        if is_found {
            self.verdict = self.verdict.max(verdict);
        }
    }
}
