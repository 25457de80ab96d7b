//! Spells a body as the members of a HAR's `postData` or `content`.
//!
//! A decoded body goes in, and `text`, `encoding` and `size` come out. Bytes that would not survive
//! as a JSON string are never written as one, but in base64.

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Member, Value};
use afterwire_capture::exchange::{Account, Side};
use afterwire_capture::layers::{Framing, MediaType};
use afterwire_capture::protobuf;

use crate::search::{Edited, OpenedBody};

/// The member of a HAR's request or response that holds its body.
pub(super) fn member_name(side: Side) -> &'static str {
    match side {
        Side::Request => "postData",
        Side::Response => "content",
    }
}

/// The members that carry a body's content, or a `comment` that says why it was dropped.
///
/// `original` is the `postData` or `content` that the body was `opened` from, and `edited` is what
/// sanitizing made of it.
pub(super) fn content_members<'a>(
    original: Value<'a>,
    side: Side,
    opened: &OpenedBody<'_>,
    edited: &Edited,
    arena: &'a Arena,
) -> Vec<Member<'a>> {
    let media_type = &opened.media_type;
    match edited {
        Edited::Unchecked(reason) => {
            let comment = format!("The body was dropped: {reason}.");
            vec![Member::new("comment", Value::string(arena, &comment))]
        }
        // Editing decodes text, so it is UTF-8 by now, whatever character set is declared.
        Edited::Changed(bytes) => spell(bytes, as_text(bytes, media_type), side, arena),
        Edited::Same if opened.is_as_stored && has_inline_text(original) => {
            let members = original.members().iter().copied();
            // Any other `encoding` of a body that is as stored names a character set, against HAR.
            let is_content = |member: &Member<'_>| {
                member.is("text") || (member.is("encoding") && member.value.is_text("base64"))
            };
            members.filter(is_content).collect()
        }
        Edited::Same => {
            let Some(bytes) = &opened.bytes else {
                return Vec::new();
            };
            // A reader would encode the text in the declared character set, and get other bytes.
            let is_faithful = |text: &&str| declares_utf_8(media_type) || text.is_ascii();
            let text = as_text(bytes, media_type).filter(is_faithful);
            spell(bytes, text, side, arena)
        }
    }
}

/// The length of the whole body once its secrets are replaced, if it had any and that can be told.
pub(super) fn new_length(opened: &OpenedBody<'_>, edited: &Edited) -> Option<u64> {
    let Edited::Changed(new_bytes) = edited else {
        return None;
    };
    let missing_bytes = match opened.account {
        Account::Absent | Account::Whole => 0,
        Account::Cut(cut) => cut.whole_bytes?.saturating_sub(cut.kept_bytes),
        Account::Unknown(_) => return None,
    };
    Some(missing_bytes.saturating_add(new_bytes.len() as u64))
}

/// Whether `member` is the empty `text` that some producers write for a body that they lack.
pub(super) fn claims_emptiness(member: &Member<'_>) -> bool {
    match member.value {
        Value::Encoded(encoded) => member.is("text") && encoded.byte_count() == 0,
        value => member.is("text") && value.is_text(""),
    }
}

/// Whether `text` has the body, which Playwright may rather keep in a file that `_file` names.
fn has_inline_text(original: Value<'_>) -> bool {
    original.member("text").is_some() && original.member("_file").is_none()
}

/// Whether the character set is UTF-8, or is not declared.
fn declares_utf_8(media_type: &MediaType) -> bool {
    let charset = media_type.parameter("charset");
    charset.is_none_or(|charset| charset.eq_ignore_ascii_case("utf-8"))
}

/// `bytes` as text, unless they have control characters, are no UTF-8, or are binary protobuf.
fn as_text<'b>(bytes: &'b [u8], media_type: &MediaType) -> Option<&'b str> {
    let text = str::from_utf8(bytes).ok()?;
    let is_control = |byte: &u8| *byte < b' ' && !byte.is_ascii_whitespace();
    if bytes.iter().any(is_control) {
        return None;
    }
    match protobuf::framing(media_type) {
        None | Some(Framing::GrpcWebText) => Some(text),
        Some(Framing::Raw | Framing::Grpc | Framing::GrpcWeb | Framing::Connect) => None,
    }
}

/// The members for a body of `bytes`: its `text` if it has that form, or else base64.
fn spell<'a>(bytes: &[u8], text: Option<&str>, side: Side, arena: &'a Arena) -> Vec<Member<'a>> {
    let mut members = Vec::new();
    if let Some(text) = text {
        members.push(Member::new("text", Value::string(arena, text)));
    } else {
        members.push(Member::new("text", Value::base64(arena, bytes)));
        members.push(Member::new("encoding", "base64"));
    }
    if side == Side::Response {
        members.push(Member::new(
            "size",
            Value::integer(arena, bytes.len() as u64),
        ));
    }
    members
}
