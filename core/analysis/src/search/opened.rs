//! A body as pieces that can be read, and put back together when one of them has changed.

use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_capture::bodies;
use afterwire_capture::exchange::{Body, Content, Decoded, Fields, Trailers};
use afterwire_capture::layers::{Framing, MediaType, charset, grpc};
use afterwire_capture::protobuf::{self, wire};

/// What kind of text a piece is.
#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    Plain,
    Json,
    /// `a=1&b=2`
    Form,
    /// HTML or XML.
    Markup,
    /// A script or a style sheet, in which a name says little of the value beside it.
    Code,
    Binary,
}

pub type Edit<'e> = &'e mut dyn FnMut(&[u8], Syntax) -> Option<Vec<u8>>;

/// What came of going through a body.
pub enum Edited {
    Same,
    Changed(Vec<u8>),
    /// Not all of it could be read, or changed as asked. This says why.
    Unchecked(&'static str),
}

pub struct Opened<'a> {
    /// The body without its codings, if the capture has it.
    pub bytes: Option<Cow<'a, [u8]>>,
    pub media_type: MediaType,
    /// Whether `bytes` are what the capture stores, and are stored as HAR says.
    pub is_as_stored: bool,
    form: Form,
    grpc_encoding: Option<String>,
}

enum Form {
    /// Unicode, whatever character set is declared.
    Text,
    Bytes,
    Unreadable(&'static str),
}

impl<'a> Opened<'a> {
    pub fn body(body: Body<'a>) -> Self {
        let Decoded {
            content,
            codings,
            problem,
            trailers,
        } = body.decode();
        let media_type = MediaType::parse(&body.mime_type().unwrap_or_default());
        let mut opened = Self {
            grpc_encoding: body.stored.grpc_encoding(),
            ..Self::of(content, media_type)
        };
        opened.is_as_stored &= codings.is_empty() && body.byte_count().is_some();
        if problem.is_some() {
            opened.form = Form::Unreadable("its coding cannot be undone");
        }
        if let Trailers::Apart { fields, is_framed } = trailers {
            opened.is_as_stored = false;
            opened.bytes = opened.bytes.map(|bytes| {
                if is_framed {
                    with_trailers(&bytes, fields).into()
                } else {
                    bytes
                }
            });
            if let (true, Some(Framing::GrpcWebText)) = (is_framed, opened.framing()) {
                opened.bytes = opened.bytes.map(|bytes| {
                    base64_simd::STANDARD
                        .encode_to_string(bytes)
                        .into_bytes()
                        .into()
                });
            }
        }
        opened
    }

    /// The payload of a WebSocket message.
    pub fn datagram(content: Content<'a>) -> Self {
        Self::of(content, MediaType::default())
    }

    fn of(content: Content<'a>, media_type: MediaType) -> Self {
        let is_as_stored = !matches!(content, Content::Opaque(_) | Content::Excluded);
        let into_bytes = |text: Cow<'a, str>| match text {
            Cow::Borrowed(text) => Some(text.as_bytes().into()),
            Cow::Owned(text) => Some(text.into_bytes().into()),
        };
        let (bytes, form) = match content {
            Content::Unknown => (None, Form::Text),
            Content::Excluded => (
                None,
                Form::Unreadable("it holds a credential that cannot be taken out"),
            ),
            Content::Bytes(bytes) => (Some(bytes), Form::Bytes),
            // No encoding that a producer has been seen to declare has spaces or markup in it.
            Content::Opaque(text) if !text.contains([' ', '<', '{']) => (
                into_bytes(text),
                Form::Unreadable("its encoding is not understood"),
            ),
            Content::Text(text) | Content::Opaque(text) => (into_bytes(text), Form::Text),
        };
        Self {
            bytes,
            media_type,
            is_as_stored,
            form,
            grpc_encoding: None,
        }
    }

    /// Whether it, or a part of it, hides its bytes from any search.
    pub fn is_packed(&self) -> bool {
        let bytes = self.bytes.as_deref().unwrap_or_default();
        let parts = memchr::memmem::find_iter(bytes, b"\r\n\r\n").map(|at| &bytes[at + 4..]);
        matches!(self.form, Form::Unreadable(_))
            || self.grpc_encoding.is_some()
            || parts
                .chain([bytes])
                .any(|part| COMPRESSED.iter().any(|magic| part.starts_with(magic)))
    }

    /// Whether any piece of it passes `test`.
    pub fn has(&self, mut test: impl FnMut(&[u8]) -> bool) -> bool {
        let mut is_found = false;
        self.edit(&mut |piece, _| {
            is_found = is_found || test(piece);
            None
        });
        is_found
    }

    /// Gives each piece to `edit`, which may give another for it.
    pub fn edit(&self, edit: Edit<'_>) -> Edited {
        let Some(bytes) = &self.bytes else {
            return if let Form::Unreadable(why) = self.form {
                Edited::Unchecked(why)
            } else {
                Edited::Same
            };
        };
        let outcome = match (&self.form, self.framing()) {
            _ if bytes.is_empty() => Ok(None),
            (Form::Unreadable(why), _) => unreadable(bytes, why, edit),
            (Form::Bytes, _) if COMPRESSED.iter().any(|magic| bytes.starts_with(magic)) => {
                unreadable(bytes, "it is compressed, and no header says so", edit)
            }
            (_, Some(Framing::GrpcWebText)) => match grpc::decode_text(bytes) {
                decoded if decoded.problem.is_some() => {
                    unreadable(&decoded.bytes, "its base64 is malformed", edit)
                }
                decoded => {
                    let edited = self.frames(&decoded.bytes, Framing::GrpcWeb, edit);
                    edited.map(|frames| {
                        Some(base64_simd::STANDARD.encode_to_string(frames?).into_bytes())
                    })
                }
            },
            (Form::Bytes, Some(framing)) => self.frames(bytes, framing, edit),
            (Form::Bytes, None)
                if matches!(&*self.media_type.essence, "" | "application/octet-stream") =>
            {
                message(bytes, 0, edit)
            }
            (Form::Bytes, None) => part(bytes, &self.media_type, edit),
            (Form::Text, Some(framing)) => {
                match protobuf::recover(&String::from_utf8_lossy(bytes), framing) {
                    Some(recovered) => self.frames(&recovered, framing, edit),
                    None => unreadable(bytes, GARBLED, edit),
                }
            }
            // A frame of STOMP ends in a NUL.
            (Form::Text, None)
                if memchr::memchr(0, bytes)
                    .is_some_and(|at| !bytes[at + 1..].trim_ascii().is_empty()) =>
            {
                unreadable(bytes, GARBLED, edit)
            }
            (Form::Text, None) => Ok(edit(bytes, syntax(bytes, &self.media_type))),
        };
        outcome.map_or_else(Edited::Unchecked, |edited| {
            edited.map_or(Edited::Same, Edited::Changed)
        })
    }

    fn framing(&self) -> Option<Framing> {
        Framing::of_transport(&self.media_type.essence)
            .or_else(|| protobuf::framing(&self.media_type))
    }

    fn frames(&self, bytes: &[u8], framing: Framing, edit: Edit<'_>) -> Outcome {
        let (mut budget, mut splice) = (limits::INFLATED_BYTES, Splice::of(bytes));
        for frame in grpc::frames(
            bytes,
            if framing == Framing::Grpc {
                Framing::GrpcWeb
            } else {
                framing
            },
        ) {
            let read = frame.and_then(|frame| {
                Ok((
                    frame,
                    frame.content(self.grpc_encoding.as_deref(), &mut budget)?,
                ))
            });
            let Ok((frame, content)) = read else {
                return unreadable(bytes, "its frames are malformed", edit);
            };
            let edited = if frame.is_trailers() {
                edit(&content, Syntax::Plain)
            } else {
                message(&content, 0, edit)?
            };
            let framed = edited.map(|new| {
                if framing == Framing::Raw {
                    new
                } else {
                    grpc::frame(frame.is_trailers(), &new)
                }
            });
            splice.put(
                frame.offset..frame.payload_offset + frame.payload.len(),
                framed,
            );
        }
        Ok(splice.finish())
    }
}

/// The new bytes if there are any, or why they cannot be vouched for.
type Outcome = Result<Option<Vec<u8>>, &'static str>;

/// How gzip, zstd and zip start.
const COMPRESSED: [&[u8]; 3] = [b"\x1f\x8b\x08", b"\x28\xb5\x2f\xfd", b"PK\x03\x04"];

const GARBLED: &str = "it is binary, and the capture has only text of it";

/// What can be seen in it may still be looked for elsewhere.
fn unreadable(bytes: &[u8], why: &'static str, edit: Edit<'_>) -> Outcome {
    edit(bytes, Syntax::Binary);
    Err(why)
}

/// A body or a part of one, which the capture has as bytes.
fn part(bytes: &[u8], media_type: &MediaType, edit: Edit<'_>) -> Outcome {
    const MEDIA: &[&str] = &["image/", "audio/", "video/", "font", "application/wasm"];
    match charset::decode(bytes, media_type) {
        // Text that only claims to be UTF-16 would be searched as something else than a reader can see in it.
        Some(decoded) if decoded.charset.starts_with("UTF-16") && !bytes.contains(&0) => {
            unreadable(
                bytes,
                "it is not in the character set that it declares",
                edit,
            )
        }
        Some(decoded) => Ok(edit(
            decoded.text.as_bytes(),
            syntax(decoded.text.as_bytes(), media_type),
        )),
        None if media_type.essence.starts_with("multipart/") => multipart(bytes, media_type, edit),
        None if MEDIA.iter().any(|media| media_type.essence.contains(media)) => {
            edit(bytes, Syntax::Binary)
                .map_or(Ok(None), |_| Err("it is binary, and holds a secret"))
        }
        None => message(bytes, 0, edit),
    }
}

fn multipart(bytes: &[u8], media_type: &MediaType, edit: Edit<'_>) -> Outcome {
    let Some(parts) = bodies::multipart_contents(bytes, media_type) else {
        return unreadable(bytes, "its parts are malformed", edit);
    };
    // A field stays in one piece with the lines that name it.
    let files = parts.into_iter().filter(|(span, _)| {
        str::from_utf8(&bytes[span.clone()]).is_err() || bytes[span.clone()].contains(&0)
    });
    let (mut splice, mut done, mut failure) = (Splice::of(bytes), 0, None);
    for (span, own) in files {
        splice.put(
            done..span.start,
            edit(&bytes[done..span.start], Syntax::Plain),
        );
        let own = if own.essence.starts_with("multipart/") {
            MediaType::default()
        } else {
            own
        };
        done = span.end;
        match part(&bytes[span.clone()], &own, edit) {
            Ok(edited) => splice.put(span, edited),
            Err(why) => failure = Some(why),
        }
    }
    splice.put(done..bytes.len(), edit(&bytes[done..], Syntax::Plain));
    failure.map_or(Ok(splice.finish()), Err)
}

/// Bytes that should be a protobuf message. Each string is a piece, and the lengths around a new one are mended.
fn message(bytes: &[u8], depth: usize, edit: Edit<'_>) -> Outcome {
    let is_printable =
        |text: &str| !text.contains(|c: char| c.is_control() && !c.is_ascii_whitespace());
    let text = str::from_utf8(bytes).is_ok_and(is_printable);
    // Some text is a message by accident. Hardly any is one of nothing but strings.
    let is_field = |field: Result<wire::Field<'_>, _>| {
        field.is_ok_and(|field| !text || field.value.wire_type() == 2)
    };
    if depth == limits::NESTING || !wire::fields(bytes, 0).all(is_field) {
        return match (text, depth) {
            (true, _) => Ok(edit(bytes, syntax(bytes, &MediaType::default()))),
            (false, 0) => unreadable(
                bytes,
                "it is binary, in a format that is not understood",
                edit,
            ),
            (false, _) => Ok(edit(bytes, Syntax::Binary)),
        };
    }
    let mut splice = Splice::of(bytes);
    for field in wire::fields(bytes, 0).flatten() {
        match field.value {
            wire::Wire::Delimited(inner) => {
                let edited = message(inner, depth + 1, edit)?;
                splice.put(
                    field.offset..field.end,
                    edited.map(|new| wire::delimited(field.number, &new)),
                );
            }
            wire::Wire::Group(inner) => {
                splice.put(
                    field.value_offset..field.value_offset + inner.len(),
                    message(inner, depth + 1, edit)?,
                );
            }
            _ => {}
        }
    }
    // A token can read as a message of numbers, in which no string would have been seen.
    Ok(splice
        .finish()
        .or_else(|| (text && depth > 0).then(|| edit(bytes, Syntax::Plain))?))
}

fn syntax(text: &[u8], media_type: &MediaType) -> Syntax {
    let is = |marks: &[&str]| marks.iter().any(|mark| media_type.essence.contains(mark));
    match text.trim_ascii_start().first() {
        _ if is(&["script", "css"]) && !is(&["json"]) => Syntax::Code,
        Some(b'{' | b'[') => Syntax::Json,
        Some(b'<') => Syntax::Markup,
        _ if is(&["html", "xml"]) => Syntax::Markup,
        _ if is(&["urlencoded"]) => Syntax::Form,
        _ => Syntax::Plain,
    }
}

/// The frames of a gRPC-web body, and a frame for what the gate left of its trailers.
fn with_trailers(frames: &[u8], trailers: Fields<'_>) -> Vec<u8> {
    let lines = trailers.iter().map(|field| {
        format!(
            "{}: {}\r\n",
            field.name.as_deref().unwrap_or_default(),
            field.spelled()
        )
    });
    [
        frames,
        &grpc::frame(true, lines.collect::<String>().as_bytes()),
    ]
    .concat()
}

/// A copy of some bytes that is made only once a stretch of them is replaced.
struct Splice<'b> {
    original: &'b [u8],
    copy: Option<Vec<u8>>,
    copied: usize,
}

impl<'b> Splice<'b> {
    fn of(original: &'b [u8]) -> Self {
        Self {
            original,
            copy: None,
            copied: 0,
        }
    }

    /// Stretches must come in order.
    fn put(&mut self, span: core::ops::Range<usize>, new: Option<Vec<u8>>) {
        let Some(new) = new else { return };
        self.copy
            .get_or_insert_default()
            .extend(self.original[self.copied..span.start].iter().chain(&new));
        self.copied = span.end;
    }

    fn finish(self) -> Option<Vec<u8>> {
        self.copy
            .map(|copy| [&copy, &self.original[self.copied..]].concat())
    }
}
