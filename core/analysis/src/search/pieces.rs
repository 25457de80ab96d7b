//! Takes the bytes of a body apart into pieces that can be read: text in any character set, the
//! parts of a multipart body, server-sent events, gRPC frames and the strings of a protobuf message.
//!
//! Each piece goes to a callback. If that replaces one, new bytes come out, with the lengths around
//! the piece corrected. Nothing is copied for that until then.

use core::ops::Range;

use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_capture::bodies;
use afterwire_capture::layers::{Framing, MediaType, charset, event_stream, grpc};
use afterwire_capture::protobuf::wire::{self, Wire};

/// Parts of the media types that are searched as raw bytes, and cannot be rewritten.
const BINARY_MEDIA: &[&str] = &["image/", "audio/", "video/", "font", "application/wasm"];

/// What kind of text a piece is.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Syntax {
    /// Text of no known syntax.
    Plain,
    /// Text that starts like a JSON object or array.
    Json,
    /// `a=1&b=2`
    Form,
    /// HTML or XML.
    Markup,
    /// A script or a style sheet, in which a name says little of the value beside it.
    Code,
    /// No text at all.
    Binary,
}

impl Syntax {
    /// Goes by the first character before the media type, which is often wrong. The exception is
    /// code, which may start with any character.
    pub(super) fn guess(text: &[u8], media_type: &MediaType) -> Self {
        let type_has = |word: &str| media_type.essence.contains(word);
        if (type_has("script") || type_has("css")) && !type_has("json") {
            return Self::Code;
        }
        match text.trim_ascii_start().first() {
            Some(b'{' | b'[') => Self::Json,
            Some(b'<') => Self::Markup,
            _ if type_has("html") || type_has("xml") => Self::Markup,
            _ if type_has("urlencoded") => Self::Form,
            _ => Self::Plain,
        }
    }
}

/// Is shown each piece, and answers with a replacement or with `None` to leave it.
pub(crate) type EditPiece<'e> = &'e mut dyn FnMut(&[u8], Syntax) -> Option<Vec<u8>>;

/// The new bytes, or `None` if no piece was replaced. An error says why the bytes could not all be
/// read or rewritten.
pub(super) type EditResult = Result<Option<Vec<u8>>, &'static str>;

/// Fails for `reason`, but shows `edit` the raw bytes first: a secret that is visible in them
/// should still be found, and replaced wherever else it occurs.
pub(super) fn unreadable(bytes: &[u8], reason: &'static str, edit: EditPiece<'_>) -> EditResult {
    edit(bytes, Syntax::Binary);
    Err(reason)
}

/// Edits a body, or a part of a multipart body, as its media type directs.
pub(super) fn edit_typed(bytes: &[u8], media_type: &MediaType, edit: EditPiece<'_>) -> EditResult {
    if let Some(decoded) = charset::decode(bytes, media_type) {
        // Real UTF-16 nearly always has a zero byte. Decoding text that only claims to be UTF-16
        // would hide from the search what any reader can see in it.
        if decoded.charset.starts_with("UTF-16") && !bytes.contains(&0) {
            return unreadable(
                bytes,
                "it is not in the character set that it declares",
                edit,
            );
        }
        return Ok(edit_text(decoded.text.as_bytes(), media_type, edit));
    }
    let essence = &media_type.essence;
    if essence.starts_with("multipart/") {
        return edit_multipart(bytes, media_type, edit);
    }
    if BINARY_MEDIA.iter().any(|media| essence.contains(media)) {
        return match edit(bytes, Syntax::Binary) {
            Some(_) => Err("it is binary, and holds a secret"),
            None => Ok(None),
        };
    }
    edit_untyped(bytes, edit)
}

/// Edits UTF-8 text, which is one piece unless it is a stream of events.
pub(super) fn edit_text(
    text: &[u8],
    media_type: &MediaType,
    edit: EditPiece<'_>,
) -> Option<Vec<u8>> {
    if event_stream::is_declared_by(media_type)
        && let Ok(stream) = str::from_utf8(text)
    {
        return edit_events(stream, edit);
    }
    edit(text, Syntax::guess(text, media_type))
}

/// Edits the data of each event as a message, with its lines joined, and what lies between as text.
fn edit_events(stream: &str, edit: EditPiece<'_>) -> Option<Vec<u8>> {
    let bytes = stream.as_bytes();
    let mut edit_piece = |piece: &[u8]| {
        if piece.trim_ascii().is_empty() {
            return None;
        }
        edit(piece, Syntax::guess(piece, &MediaType::default()))
    };

    let mut splice = Splice::new(bytes);
    let mut text_start = 0;
    for (span, data) in event_stream::data_runs(stream) {
        if let Some(new_text) = edit_piece(&bytes[text_start..span.start]) {
            splice.replace(text_start..span.start, &new_text);
        }
        text_start = span.end;
        if let Some(new_data) = edit_piece(data.as_bytes()) {
            let lines = event_stream::encode_data(&String::from_utf8_lossy(&new_data));
            splice.replace(span, lines.as_bytes());
        }
    }
    if let Some(new_text) = edit_piece(&bytes[text_start..]) {
        splice.replace(text_start..bytes.len(), &new_text);
    }
    splice.finish()
}

/// Edits bytes whose media type says nothing: as a protobuf message if they are one, else as text.
pub(super) fn edit_untyped(bytes: &[u8], edit: EditPiece<'_>) -> EditResult {
    edit_protobuf(bytes, 0, edit)
}

/// Edits each binary part by its own type, and all that lies between two of those as one text. So a
/// text field stays in one piece with the `Content-Disposition` line that names it.
fn edit_multipart(bytes: &[u8], media_type: &MediaType, edit: EditPiece<'_>) -> EditResult {
    let Some(parts) = bodies::multipart_contents(bytes, media_type) else {
        return unreadable(bytes, "its parts are malformed", edit);
    };
    let mut splice = Splice::new(bytes);
    let mut text_start = 0;
    let mut failure = None;
    for (span, mut part_type) in parts {
        let content = &bytes[span.clone()];
        let is_text = str::from_utf8(content).is_ok() && !content.contains(&0);
        if is_text {
            continue;
        }
        if let Some(new_text) = edit(&bytes[text_start..span.start], Syntax::Plain) {
            splice.replace(text_start..span.start, &new_text);
        }
        text_start = span.end;

        // A nested multipart body is not taken apart, which bounds the recursion.
        if part_type.essence.starts_with("multipart/") {
            part_type = MediaType::default();
        }
        match edit_typed(content, &part_type, edit) {
            Ok(Some(new_content)) => splice.replace(span, &new_content),
            Ok(None) => {}
            // Go on, so that `edit` sees the later parts too.
            Err(reason) => failure = Some(reason),
        }
    }
    if let Some(new_text) = edit(&bytes[text_start..], Syntax::Plain) {
        splice.replace(text_start..bytes.len(), &new_text);
    }
    match failure {
        Some(reason) => Err(reason),
        None => Ok(splice.finish()),
    }
}

/// Edits each message of a gRPC, Connect or protobuf body. `grpc_encoding` says how frames are compressed. A
/// frame that changes is written back uncompressed.
pub(super) fn edit_frames(
    bytes: &[u8],
    framing: Framing,
    grpc_encoding: Option<&str>,
    edit: EditPiece<'_>,
) -> EditResult {
    const MALFORMED: &str = "its frames are malformed";
    let mut inflation_budget = limits::INFLATED_BYTES;
    let mut splice = Splice::new(bytes);
    for frame in grpc::frames(bytes, framing.with_trailers()) {
        let Ok(frame) = frame else {
            return unreadable(bytes, MALFORMED, edit);
        };
        let Ok(content) = frame.content(grpc_encoding, &mut inflation_budget) else {
            return unreadable(bytes, MALFORMED, edit);
        };
        let new_content = if frame.is_end_of_stream() {
            edit(&content, Syntax::Json)
        } else if frame.is_trailers() {
            edit(&content, Syntax::Plain)
        } else {
            edit_protobuf(&content, 0, edit)?
        };
        let Some(new_content) = new_content else {
            continue;
        };
        let span = frame.offset..frame.payload_offset + frame.payload.len();
        if framing == Framing::Raw {
            splice.replace(span, &new_content);
        } else {
            splice.replace(span, &grpc::encode_frame(frame.flags, &new_content));
        }
    }
    Ok(splice.finish())
}

/// Edits what may be a protobuf message, inside `depth` other messages.
///
/// Without a schema, a string field cannot be told from a nested message. So each is tried as a
/// message first, and is a piece only if that fails.
fn edit_protobuf(bytes: &[u8], depth: usize, edit: EditPiece<'_>) -> EditResult {
    let is_text = is_printable_text(bytes);
    let is_nested = depth > 0;
    if depth == limits::NESTING || !reads_as_message(bytes, is_text) {
        return if is_text {
            Ok(edit(bytes, Syntax::guess(bytes, &MediaType::default())))
        } else if is_nested {
            Ok(edit(bytes, Syntax::Binary))
        } else {
            unreadable(
                bytes,
                "it is binary, in a format that is not understood",
                edit,
            )
        };
    }

    let mut splice = Splice::new(bytes);
    for field in wire::fields(bytes, 0).flatten() {
        match field.value {
            Wire::Delimited(content) => {
                if let Some(new_content) = edit_protobuf(content, depth + 1, edit)? {
                    let new_field = wire::encode_delimited(field.number, &new_content);
                    splice.replace(field.offset..field.end, &new_field);
                }
            }
            // A group has an end tag, and so no length to correct.
            Wire::Group(content) => {
                if let Some(new_content) = edit_protobuf(content, depth + 1, edit)? {
                    let span = field.value_offset..field.value_offset + content.len();
                    splice.replace(span, &new_content);
                }
            }
            Wire::Varint(_) | Wire::Fixed32(_) | Wire::Fixed64(_) => {}
        }
    }
    match splice.finish() {
        // A string such as a token may have read as a message by accident, so show it whole too.
        None if is_text && is_nested => Ok(edit(bytes, Syntax::Plain)),
        new_message => Ok(new_message),
    }
}

fn is_printable_text(bytes: &[u8]) -> bool {
    let is_unprintable = |c: char| c.is_control() && !c.is_ascii_whitespace();
    str::from_utf8(bytes).is_ok_and(|text| !text.contains(is_unprintable))
}

/// Whether `bytes` are protobuf fields from end to end.
///
/// Text often parses as numeric fields by accident, and hardly ever as nothing but strings. So text
/// counts as a message only if all its fields are length-delimited.
fn reads_as_message(bytes: &[u8], is_text: bool) -> bool {
    wire::fields(bytes, 0).all(|field| match field {
        Ok(field) => !is_text || matches!(field.value, Wire::Delimited(_)),
        Err(_) => false,
    })
}

/// A copy of some bytes that is made only once a span of them is replaced.
struct Splice<'b> {
    original: &'b [u8],
    copy: Option<Vec<u8>>,
    /// How many bytes of `original` the copy accounts for.
    consumed: usize,
}

impl<'b> Splice<'b> {
    fn new(original: &'b [u8]) -> Self {
        Self {
            original,
            copy: None,
            consumed: 0,
        }
    }

    /// Spans must come in order, and must not overlap.
    fn replace(&mut self, span: Range<usize>, replacement: &[u8]) {
        let copy = self.copy.get_or_insert_default();
        let unchanged = &self.original[self.consumed..span.start];
        copy.reserve(unchanged.len() + replacement.len());
        copy.extend_from_slice(unchanged);
        copy.extend_from_slice(replacement);
        self.consumed = span.end;
    }

    /// The new bytes, or `None` if nothing was replaced.
    fn finish(self) -> Option<Vec<u8>> {
        let copy = self.copy?;
        Some([&copy, &self.original[self.consumed..]].concat())
    }
}
