//! Looks through a body's layers for trailer credentials and declared values.
//!
//! A body that holds either is excluded whole, with its digest, since its stored bytes cannot be edited. This
//! runs on the record as the producer wrote it, so excluding a header cannot blind it.

use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_base::tree::{Reason, Redacted, Remainder, Value};

use super::credentials::{Edit, Walk};
use crate::layers::{
    Framing, MediaType, Partial, Problem, Stored, Unwrapped, charset, compression, field_lines,
    grpc, websocket,
};

/// What was found in a body.
#[derive(Default)]
struct Findings<'a> {
    has_credential: bool,
    has_declared: bool,
    /// The trailer fields, as they left the gate.
    trailers: Vec<Value<'a>>,
    /// The frames before the trailers, if those are a frame.
    frames: Option<Vec<u8>>,
}

impl<'a> Walk<'_, 'a> {
    #[inline]
    pub(super) fn body(&self, message: Value<'a>, stored: Stored<'a>) -> Edit<'a> {
        if stored.value.is_null() || stored.value.is_redacted() {
            return None;
        }
        let mut framings: Vec<_> = stored
            .declared_types()
            .filter_map(|declared| Framing::of_transport(&declared.text()?))
            .collect();
        framings.extend(self.gate.framing.filter(|&framing| framing != Framing::Raw));
        if framings.is_empty() && self.gate.declared.0.is_empty() && !stored.may_be_chunked() {
            return None;
        }
        framings.sort_unstable_by_key(|&framing| framing as u8);
        framings.dedup();
        message.replace(
            self.arena,
            stored.path,
            self.search(stored, &framings)?.value(self.arena),
        )
    }

    /// Fiddler keeps what a client sent over a WebSocket masked, where a search of the bytes would miss it.
    pub(super) fn websocket_log(&self, log: Value<'a>) -> Edit<'a> {
        let (Value::Bytes(bytes), [_, ..]) = (log, self.gate.declared.0) else {
            return None;
        };
        let (messages, problem) = websocket::messages(bytes);
        let is_held = messages
            .iter()
            .any(|message| self.gate.declared.is_in(&message.payload))
            || is_unchecked(problem.as_ref());
        is_held.then(|| Redacted::whole(log, Reason::ExplicitSensitiveValue).value(self.arena))
    }

    fn search(&self, stored: Stored<'a>, framings: &[Framing]) -> Option<Redacted<'a>> {
        let mut found = Findings::default();
        let (bytes, text) = (
            stored.bytes(),
            stored
                .value
                .text()
                .filter(|_| matches!(stored.value, Value::Text(_))),
        );
        let body = bytes.as_deref().map(|bytes| stored.unwrap(bytes));
        if let Some(body) = &body {
            self.in_bytes(stored, body, framings, &mut found);
        } else if let Some(text) = &text {
            self.in_text(stored, text, framings, &mut found);
        }

        if found.has_declared {
            return Some(Redacted::whole(
                stored.value,
                Reason::ExplicitSensitiveValue,
            ));
        }
        found.has_credential.then(|| {
            let is_framed = found.frames.is_some();
            // Only what is known to lie before the trailers may stay.
            let dechunked = body
                .filter(|body| framings.is_empty() && body.problem.is_none())
                .map(|body| body.bytes);
            let payload = found
                .frames
                .map(Cow::Owned)
                .or(dechunked)
                .filter(|_| self.gate.declared.0.is_empty());
            let remainder = payload.map(|payload| {
                let (payload, trailers) = (
                    self.arena.alloc_slice_copy(&payload),
                    Value::array(self.arena, found.trailers),
                );
                &*self.arena.alloc(Remainder {
                    payload,
                    is_framed,
                    trailers,
                })
            });
            Redacted {
                remainder,
                ..Redacted::whole(stored.value, Reason::TransportCredential)
            }
        })
    }

    fn in_bytes(
        &self,
        stored: Stored<'a>,
        body: &Unwrapped<'_>,
        framings: &[Framing],
        found: &mut Findings<'a>,
    ) {
        self.in_trailers(&body.trailers, found);
        self.in_layer(&body.bytes, found);
        self.note_problem(body.problem.as_ref(), framings, found);
        for bytes in [&*body.bytes, &body.partial]
            .into_iter()
            .filter(|bytes| !bytes.is_empty())
        {
            framings
                .iter()
                .for_each(|&framing| self.in_frames(stored, bytes, framing, found));
        }
        if body.problem.is_some() {
            found.frames = None;
        }
        if !self.gate.declared.0.is_empty() {
            let mut texts = stored.declared_types().filter_map(|declared| {
                charset::decode(
                    &body.bytes,
                    &MediaType::parse(&declared.text().unwrap_or_default()),
                )
            });
            found.has_declared |= self.gate.declared.is_in(&body.partial)
                || texts.any(|decoded| self.gate.declared.is_in(&*decoded.text));
        }
    }

    fn in_text(
        &self,
        stored: Stored<'a>,
        text: &str,
        framings: &[Framing],
        found: &mut Findings<'a>,
    ) {
        if framings.contains(&Framing::GrpcWebText) {
            self.in_frames(stored, text.as_bytes(), Framing::GrpcWebText, found);
        }
        if framings.iter().any(|&framing| framing != Framing::Grpc)
            && has_credential_line(likely_trailers(text).as_bytes())
        {
            (found.has_credential, found.frames) = (true, None);
        }
    }

    fn in_frames(
        &self,
        stored: Stored<'a>,
        bytes: &[u8],
        framing: Framing,
        found: &mut Findings<'a>,
    ) {
        let decoded = (framing == Framing::GrpcWebText).then(|| grpc::decode_text(bytes));
        if let Some(decoded) = &decoded {
            self.in_layer(&decoded.bytes, found);
            for salvaged in decoded
                .problem
                .iter()
                .flat_map(|_| grpc::salvage_text(bytes))
                .chain([bytes.to_vec()])
            {
                found.has_credential |= has_credential_line(&salvaged);
                found.has_declared |= self.gate.declared.is_in(salvaged);
            }
        }
        let bytes = decoded.as_ref().map_or(bytes, |decoded| &decoded.bytes);
        let (encoding, mut budget, mut data_end) =
            (stored.grpc_encoding(), limits::INFLATED_BYTES, 0);
        // Trailers are looked for under any gRPC type, although only gRPC-web may have them.
        for frame in grpc::frames(bytes, Framing::GrpcWeb) {
            let frame = match frame {
                Ok(frame) => frame,
                Err(problem) => {
                    // A message that is cut short is no trailer, unless its length is wrong and one follows.
                    let rest = &bytes[problem.offset..];
                    let start = if rest[0] < 2 {
                        memchr::memmem::find(rest, b"\x80\0\0")
                    } else {
                        Some(0)
                    };
                    found.has_credential |=
                        start.is_some_and(|start| has_credential_line(&rest[start..]));
                    if rest[0] == 1 && !self.gate.declared.0.is_empty() {
                        self.inflated(
                            rest.get(5..).unwrap_or_default(),
                            encoding.as_deref(),
                            &mut budget,
                            found,
                        );
                    }
                    break;
                }
            };
            if !frame.is_trailers() {
                data_end = frame.payload_offset + frame.payload.len();
            }
            match (frame.is_trailers(), frame.is_compressed()) {
                (true, false) => self.in_trailers(frame.payload, found),
                (true, true) => {
                    let Partial { bytes, problem } =
                        self.inflated(frame.payload, encoding.as_deref(), &mut budget, found);
                    // Trailers that cannot be inflated here could be elsewhere.
                    found.has_credential |= problem.is_some();
                    self.in_trailers(&bytes, found);
                }
                (false, true) if !self.gate.declared.0.is_empty() => {
                    drop(self.inflated(frame.payload, encoding.as_deref(), &mut budget, found))
                }
                (false, _) => {}
            }
        }
        if found.has_credential && found.frames.is_none() {
            found.frames = Some(bytes[..data_end].to_vec());
        }
    }

    /// As much of a compressed frame as comes out, after searching it. Anyone would try gzip on an unlabelled one.
    fn inflated(
        &self,
        payload: &[u8],
        encoding: Option<&str>,
        budget: &mut usize,
        found: &mut Findings<'a>,
    ) -> Partial {
        let inflated = compression::inflate(encoding.unwrap_or("gzip"), payload, *budget);
        *budget = budget.saturating_sub(inflated.bytes.len());
        self.note_problem(inflated.problem.as_ref(), &[], found);
        self.in_layer(&inflated.bytes, found);
        inflated
    }

    fn in_trailers(&self, block: &[u8], found: &mut Findings<'a>) {
        for line in field_lines(block) {
            let (name, value) = match line {
                Ok((name, value)) if name.iter().all(|byte| byte.is_ascii_graphic()) => {
                    (name, value)
                }
                Ok((name, value)) => {
                    found.has_credential |= has_credential_line(&[name, b":", value].concat());
                    continue;
                }
                Err(line) => {
                    found.has_credential |= has_credential_line(line);
                    continue;
                }
            };
            if found.trailers.len() < limits::TRAILER_FIELDS {
                let field = Value::array(
                    self.arena,
                    [name, value].map(|bytes| Value::Bytes(self.arena.alloc_slice_copy(bytes))),
                );
                let passed = self.headers(field);
                found.has_credential |= passed.is_some();
                found.trailers.push(passed.unwrap_or(field));
            } else {
                found.has_credential |= has_credential_line(&[name, b":", value].concat());
            }
        }
    }

    fn in_layer(&self, bytes: &[u8], found: &mut Findings<'a>) {
        found.has_declared |= !self.gate.declared.0.is_empty()
            && self.gate.declared.is_in_binary(self.gate.world, bytes);
    }

    /// What lies past the inflation limit cannot be checked, so it counts as holding what is looked for.
    fn note_problem(
        &self,
        problem: Option<&Problem>,
        framings: &[Framing],
        found: &mut Findings<'a>,
    ) {
        found.has_declared |= is_unchecked(problem) && !self.gate.declared.0.is_empty();
        found.has_credential |=
            is_unchecked(problem) && framings.iter().any(|&framing| framing != Framing::Grpc);
    }
}

fn is_unchecked(problem: Option<&Problem>) -> bool {
    problem.is_some_and(compression::is_too_large)
}

/// The part of a gRPC-web body that has its trailers, after a text decoder has garbled its lengths.
fn likely_trailers(text: &str) -> &str {
    // The flag byte as Latin-1, Windows-1252 and UTF-8 read it, and the high bytes of a length.
    let flag = ["\u{80}\0\0", "€\0\0", "\u{fffd}\0\0"]
        .into_iter()
        .filter_map(|start| text.find(start))
        .min();
    &text[flag.or_else(|| text.rfind("\0\0")).unwrap_or(0)..]
}

/// Whether a credential header's name comes before any colon, or userinfo after one, in bytes whose lines cannot
/// be told apart.
fn has_credential_line(bytes: &[u8]) -> bool {
    memchr::memchr_iter(b':', bytes).any(|colon| {
        let before = bytes[..colon].trim_ascii_end();
        let ends_with = |name: &[u8]| {
            before
                .len()
                .checked_sub(name.len())
                .is_some_and(|start| before[start..].eq_ignore_ascii_case(name))
        };
        let authority = bytes[colon..]
            .strip_prefix(b"://")
            .and_then(|rest| rest.split(|byte| b"/?# \r\n".contains(byte)).next());
        ends_with(b"authorization")
            || ends_with(b"cookie")
            || authority.is_some_and(|authority| authority.contains(&b'@'))
    })
}
