//! Opens a body or a WebSocket message for searching and editing.
//!
//! A stored body goes in. Its codings are undone, each readable piece goes to a callback, and a new
//! body comes out if the callback replaced any.
//!
//! Invariant: a body that cannot be read is reported as [`Edited::Unchecked`], never as unchanged.

use afterwire_base::prelude::*;
use afterwire_base::tree::Arena;
use afterwire_capture::exchange::{Account, Body, Content, Fields, Trailers};
use afterwire_capture::layers::connect::EndOfStream;
use afterwire_capture::layers::{Framing, MediaType, event_stream, grpc};
use afterwire_capture::protobuf;
use memchr::memmem;

use super::pieces::{self, EditPiece, EditResult};

/// How gzip, zstd and zip start.
const COMPRESSION_MAGIC: &[&[u8]] = &[b"\x1f\x8b\x08", b"\x28\xb5\x2f\xfd", b"PK\x03\x04"];

/// Why a body is unchecked if the producer stored its bytes as text, and so lost some.
const GARBLED: &str = "it is binary, and the capture has only text of it";

/// The result of editing a body.
pub(crate) enum Edited {
    /// Every piece was read, and none was replaced.
    Same,
    /// The whole new body.
    Changed(Vec<u8>),
    /// Not all of it could be read, or changed as asked. The reason is shown to the user.
    Unchecked(&'static str),
}

/// The result of searching a body.
pub(crate) enum Finding {
    Found,
    Absent,
    /// The body is cut, unknown or unreadable, and the rest of it may have had a match.
    AbsentFromWhatIsThere,
}

/// A body or a message, without its chunking and compression.
pub(crate) struct OpenedBody<'a> {
    /// How much of it the capture has.
    pub account: Account,
    /// Its content, if the capture has any. Unless the account is whole, that is not the body.
    pub bytes: Option<Cow<'a, [u8]>>,
    /// Its declared type. Empty for a message.
    pub media_type: MediaType,
    /// Whether `bytes` are just what the capture stores, so that a HAR's `text` can be copied.
    pub is_as_stored: bool,
    kind: ContentKind,
    /// The `grpc-encoding` header, which says how single frames are compressed.
    grpc_encoding: Option<String>,
}

/// How to read [`OpenedBody::bytes`].
enum ContentKind {
    /// Text that the producer decoded. It is UTF-8, whatever character set is declared.
    Text,
    /// The bytes that were sent.
    Bytes,
    /// Neither, for this reason.
    Unreadable(&'static str),
}

impl<'a> OpenedBody<'a> {
    /// Opens the body of a request or a response.
    pub fn from_body(body: Body<'a>) -> Self {
        let account = body.account();
        let decoded = body.decode();
        let media_type = MediaType::parse(&body.mime_type().unwrap_or_default());
        let mut opened = Self::new(decoded.content, media_type);
        opened.account = account;
        if let (Account::Unknown(gap), true) = (account, body.stored.value.is_redacted()) {
            opened.kind = ContentKind::Unreadable(gap.reason());
        }
        opened.grpc_encoding = body.stored.grpc_encoding();
        opened.is_as_stored &= decoded.codings.is_empty() && body.byte_count().is_some();
        if decoded.problem.is_some() {
            opened.kind = ContentKind::Unreadable("its coding cannot be undone");
        }
        // Redaction takes trailers out of the content if they hold a credential.
        if let Trailers::Apart { fields, is_framed } = decoded.trailers {
            opened.is_as_stored = false;
            if is_framed && opened.framing() == Some(Framing::Connect) {
                opened.restore_metadata(fields);
            } else if is_framed {
                opened.append_trailer_frame(fields);
            }
        }
        opened
    }

    /// Opens the payload of a WebSocket, TCP or UDP message.
    pub fn from_datagram(content: Content<'a>) -> Self {
        Self::new(content, MediaType::default())
    }

    fn new(content: Content<'a>, media_type: MediaType) -> Self {
        let is_as_stored = !matches!(content, Content::Opaque(_) | Content::Excluded);
        let (bytes, kind) = match content {
            Content::Unknown => (None, ContentKind::Text),
            Content::Excluded => {
                let reason = "it holds a credential that cannot be taken out";
                (None, ContentKind::Unreadable(reason))
            }
            Content::Bytes(bytes) => (Some(bytes), ContentKind::Bytes),
            Content::Text(text) => (Some(into_bytes(text)), ContentKind::Text),
            // The producer declared an unknown `encoding`. But encoded data has no spaces or
            // markup, so this is plain text all the same.
            Content::Opaque(text) if text.contains([' ', '<', '{']) => {
                (Some(into_bytes(text)), ContentKind::Text)
            }
            Content::Opaque(text) => {
                let reason = "its encoding is not understood";
                (Some(into_bytes(text)), ContentKind::Unreadable(reason))
            }
        };
        Self {
            account: Account::Whole,
            bytes,
            media_type,
            is_as_stored,
            kind,
            grpc_encoding: None,
        }
    }

    /// Makes bare gRPC-web frames a whole body again: adds a last frame with the redacted
    /// `trailers`, and the base64 of `grpc-web-text`.
    fn append_trailer_frame(&mut self, trailers: Fields<'_>) {
        let Some(frames) = &self.bytes else {
            return;
        };
        let mut lines = String::new();
        for trailer in trailers.iter() {
            let name = trailer.name.as_deref().unwrap_or_default();
            lines.push_str(&format!("{name}: {}\r\n", trailer.spelled()));
        }
        let trailer_frame = grpc::encode_frame(grpc::TRAILERS, lines.as_bytes());
        let mut body = [&frames[..], &trailer_frame].concat();
        if self.framing() == Some(Framing::GrpcWebText) {
            body = encode_base64(&body);
        }
        self.bytes = Some(body.into());
    }

    /// Puts the redacted `trailers` back into the last envelope of a Connect stream.
    fn restore_metadata(&mut self, trailers: Fields<'_>) {
        let Some(frames) = &self.bytes else {
            return;
        };
        let last_frame = grpc::frames(frames, Framing::Connect).flatten().last();
        let Some(last_frame) = last_frame.filter(|frame| frame.is_end_of_stream()) else {
            return;
        };
        let arena = Arena::new();
        let Some(end) = EndOfStream::parse(last_frame.payload, &arena) else {
            return;
        };
        let metadata: Vec<_> = trailers
            .iter()
            .map(|trailer| (trailer.name.clone().unwrap_or_default(), trailer.spelled()))
            .collect();
        let content = end.with_metadata(&metadata);
        let envelope = grpc::encode_frame(last_frame.flags, content.as_bytes());
        self.bytes = Some([&frames[..last_frame.offset], &envelope].concat().into());
    }

    /// Whether a plain search of its bytes could miss something, because it is unreadable or
    /// because all or part of it may be compressed.
    pub fn may_hide_content(&self) -> bool {
        if matches!(self.kind, ContentKind::Unreadable(_)) || self.grpc_encoding.is_some() {
            return true;
        }
        // In a multipart body, the content of each part follows a blank line.
        const BLANK_LINE: &[u8] = b"\r\n\r\n";
        let bytes = self.bytes.as_deref().unwrap_or_default();
        let mut blank_lines = memmem::find_iter(bytes, BLANK_LINE);
        is_compressed(bytes)
            || blank_lines.any(|offset| is_compressed(&bytes[offset + BLANK_LINE.len()..]))
    }

    /// Looks for a piece that passes `test`.
    pub fn find(&self, mut test: impl FnMut(&[u8]) -> bool) -> Finding {
        // No piece of a stream of events has its `data:`, which a search may include.
        let is_stream = event_stream::is_declared_by(&self.media_type);
        let mut is_found = is_stream && self.bytes.as_deref().is_some_and(&mut test);
        let edited = self.edit(&mut |piece, _| {
            is_found = is_found || test(piece);
            None
        });
        if is_found {
            Finding::Found
        } else if self.was_all_seen(&edited) {
            Finding::Absent
        } else {
            Finding::AbsentFromWhatIsThere
        }
    }

    /// Whether the edit that gave `edited` was shown all that was sent.
    pub fn was_all_seen(&self, edited: &Edited) -> bool {
        match self.account {
            // Bytes of no known kind are searched as they are, which misses nothing unless they are packed.
            Account::Absent | Account::Whole => {
                !(matches!(edited, Edited::Unchecked(_)) && self.may_hide_content())
            }
            Account::Cut(_) | Account::Unknown(_) => false,
        }
    }

    /// Gives each piece to `edit`, which may answer with a replacement. A piece is a whole text, a
    /// stretch of a multipart body, or a string of a protobuf message.
    pub fn edit(&self, edit: EditPiece<'_>) -> Edited {
        let result = match (&self.kind, self.bytes.as_deref()) {
            (ContentKind::Unreadable(reason), None) => Err(*reason),
            (_, None | Some([])) => Ok(None),
            (ContentKind::Unreadable(reason), Some(bytes)) => {
                pieces::unreadable(bytes, reason, edit)
            }
            (ContentKind::Bytes, Some(bytes)) => self.edit_bytes(bytes, edit),
            (ContentKind::Text, Some(text)) => self.edit_text(text, edit),
        };
        match result {
            Ok(None) => Edited::Same,
            Ok(Some(bytes)) => Edited::Changed(bytes),
            Err(reason) => Edited::Unchecked(reason),
        }
    }

    /// Edits a body of which the capture has the bytes that were sent.
    fn edit_bytes(&self, bytes: &[u8], edit: EditPiece<'_>) -> EditResult {
        if is_compressed(bytes) {
            return pieces::unreadable(bytes, "it is compressed, and no header says so", edit);
        }
        let is_untyped = matches!(&*self.media_type.essence, "" | "application/octet-stream");
        match self.framing() {
            Some(Framing::GrpcWebText) => self.edit_base64_frames(bytes, edit),
            Some(framing) => self.edit_frames(bytes, framing, edit),
            None if is_untyped => pieces::edit_untyped(bytes, edit),
            None => pieces::edit_typed(bytes, &self.media_type, edit),
        }
    }

    /// Edits a body that the producer stored as text, which it may do even to a binary one.
    fn edit_text(&self, text: &[u8], edit: EditPiece<'_>) -> EditResult {
        match self.framing() {
            Some(Framing::GrpcWebText) => self.edit_base64_frames(text, edit),
            Some(framing) => match protobuf::recover_bytes(&String::from_utf8_lossy(text), framing)
            {
                Some(frames) => self.edit_frames(&frames, framing, edit),
                None => pieces::unreadable(text, GARBLED, edit),
            },
            None if has_inner_nul(text) => pieces::unreadable(text, GARBLED, edit),
            None => Ok(pieces::edit_text(text, &self.media_type, edit)),
        }
    }

    /// Edits a body of `grpc-web-text`, which is frames in base64.
    fn edit_base64_frames(&self, base64: &[u8], edit: EditPiece<'_>) -> EditResult {
        let decoded = grpc::decode_text(base64);
        if decoded.problem.is_some() {
            return pieces::unreadable(&decoded.bytes, "its base64 is malformed", edit);
        }
        let new_frames = self.edit_frames(&decoded.bytes, Framing::GrpcWeb, edit)?;
        Ok(new_frames.map(|frames| encode_base64(&frames)))
    }

    fn edit_frames(&self, frames: &[u8], framing: Framing, edit: EditPiece<'_>) -> EditResult {
        pieces::edit_frames(frames, framing, self.grpc_encoding.as_deref(), edit)
    }

    /// How the body holds its messages, if its media type is gRPC or protobuf.
    fn framing(&self) -> Option<Framing> {
        Framing::from_media_type(&self.media_type.essence)
            .or_else(|| protobuf::framing(&self.media_type))
    }
}

fn is_compressed(bytes: &[u8]) -> bool {
    COMPRESSION_MAGIC
        .iter()
        .any(|magic| bytes.starts_with(magic))
}

/// Whether a NUL shows `text` to be binary. One at the end does not: STOMP ends its frames so.
fn has_inner_nul(text: &[u8]) -> bool {
    match memchr::memchr(0, text) {
        Some(nul) => !text[nul + 1..].trim_ascii().is_empty(),
        None => false,
    }
}

fn into_bytes(text: Cow<'_, str>) -> Cow<'_, [u8]> {
    match text {
        Cow::Borrowed(text) => Cow::Borrowed(text.as_bytes()),
        Cow::Owned(text) => Cow::Owned(text.into_bytes()),
    }
}

fn encode_base64(bytes: &[u8]) -> Vec<u8> {
    base64_simd::STANDARD.encode_to_string(bytes).into_bytes()
}
