//! Decides from its media types whether a body is protobuf, and how it is framed.
//!
//! A body's headers go in. Out comes a framing, no framing, or the reason why the headers cannot be trusted.
//! The body's bytes are never sniffed.

use afterwire_base::prelude::*;
use afterwire_base::tree::Value;

use crate::layers::{Framing, MediaType, StoredBody};

/// The media types of protobuf. Those of gRPC may also end in `+proto`.
const MEDIA_TYPES: &[(&str, Framing)] = &[
    ("application/protobuf", Framing::Raw),
    ("application/x-protobuf", Framing::Raw),
    ("application/x-google-protobuf", Framing::Raw),
    ("application/vnd.google.protobuf", Framing::Raw),
    ("application/proto", Framing::Raw),
    ("application/grpc", Framing::Grpc),
    ("application/grpc-web", Framing::GrpcWeb),
    ("application/grpc-web-text", Framing::GrpcWebText),
    ("application/connect+proto", Framing::Connect),
];

/// What a `charset` on a protobuf media type does. The registration forbids one, but Spring sends it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Charset {
    /// The body is not taken for protobuf. Facts in Evidence are this careful.
    Refused,
    /// Nothing.
    Ignored,
}

/// The parameters to which the registration of `application/protobuf` gives a meaning.
const RESERVED_PARAMETERS: &[&str] = &["charset", "version", "encoding"];

/// How a body of that media type holds its messages, or `None` if it is not protobuf.
pub fn framing(media_type: &MediaType) -> Option<Framing> {
    for &(name, framing) in MEDIA_TYPES {
        match media_type.essence.strip_prefix(name) {
            Some("") => return Some(framing),
            Some("+proto") if framing != Framing::Raw => return Some(framing),
            Some(_) | None => {}
        }
    }
    None
}

/// How a body of that media type holds messages in JSON, as `application/connect+json` does.
pub(super) fn json_framing(media_type: &MediaType) -> Option<Framing> {
    Framing::from_media_type(&media_type.essence).filter(|_| media_type.has_syntax("json"))
}

/// The framing that all the media types of `body` agree on, or `None` if none of them is protobuf.
///
/// A body can have several: a HAR's `mimeType`, and each `Content-Type` header. An error says why they cannot be
/// trusted, as a clause that can follow "because".
pub(super) fn declared_framing(
    body: StoredBody<'_>,
    charset: Charset,
) -> Result<Option<Framing>, &'static str> {
    let mime_type = har_mime_type(body);
    let mut media_types = Vec::new();
    let mut is_any_redacted = false;
    for declaration in mime_type.into_iter().chain(body.header("content-type")) {
        is_any_redacted |= declaration.is_redacted();
        if let Some(text) = declaration.text() {
            media_types.push(MediaType::parse(&text));
        }
    }
    let protobuf_framing = media_types.iter().find_map(framing);

    // A header whose name was excluded may have been the `Content-Type`.
    let may_hide_a_type = is_any_redacted || (media_types.is_empty() && body.has_unknown_header());
    // That does not matter where the HAR itself says that the body is something else.
    let has_visible_mime_type = mime_type.is_some_and(|mime_type| !mime_type.is_redacted());
    let is_something_else = has_visible_mime_type && protobuf_framing.is_none();
    if may_hide_a_type && !is_something_else {
        return Err("its media type is excluded");
    }

    let Some(protobuf_framing) = protobuf_framing else {
        return Ok(None);
    };
    let agrees = |media_type: &MediaType| framing(media_type) == Some(protobuf_framing);
    if !media_types.iter().all(agrees) {
        return Err("its media types conflict");
    }
    for media_type in &media_types {
        check_parameters(media_type, protobuf_framing, charset)?;
    }
    Ok(Some(protobuf_framing))
}

/// The `mimeType` that a HAR notes beside the headers, unless it only says that there is none.
fn har_mime_type(body: StoredBody<'_>) -> Option<Value<'_>> {
    let mime_type = body.noted_type();
    // Chromium writes `x-unknown` where it has no type.
    let is_absent = mime_type.is_null() || mime_type.is_text("") || mime_type.is_text("x-unknown");
    (!is_absent).then_some(mime_type)
}

/// Fails if the parameters of a protobuf media type leave a doubt that the body is binary protobuf.
fn check_parameters(
    media_type: &MediaType,
    framing: Framing,
    charset: Charset,
) -> Result<(), &'static str> {
    if !media_type.is_well_formed {
        return Err("its media type is malformed");
    }
    for name in RESERVED_PARAMETERS {
        if has_two_values(media_type, name) {
            return Err("its media type gives a parameter two values");
        }
    }
    // The registration does not cover gRPC's media types.
    if framing != Framing::Raw {
        return Ok(());
    }
    if charset == Charset::Refused && media_type.parameter("charset").is_some() {
        return Err("its media type has a charset, which binary protobuf must not");
    }
    if media_type.parameter("version").is_some() {
        return Err("its media type has the reserved parameter version");
    }
    let mut encodings = media_type.values("encoding");
    if !encodings.all(|encoding| encoding.eq_ignore_ascii_case("binary")) {
        return Err("its media type has an encoding other than binary");
    }
    Ok(())
}

/// Whether the parameter `name` is repeated with values that differ in more than their case.
fn has_two_values(media_type: &MediaType, name: &str) -> bool {
    let mut values = media_type.values(name);
    let Some(first) = values.next() else {
        return false;
    };
    values.any(|value| !value.eq_ignore_ascii_case(first))
}
