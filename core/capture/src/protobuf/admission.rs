//! Decides from its media type whether a body is protobuf, and how it is framed.

use afterwire_base::prelude::*;
use afterwire_base::tree::Value;

use crate::layers::{Framing, MediaType, Stored};

/// A gRPC type may also end in `+proto`.
const TYPES: &[(&str, Framing)] = &[
    ("application/protobuf", Framing::Raw),
    ("application/x-protobuf", Framing::Raw),
    ("application/x-google-protobuf", Framing::Raw),
    ("application/vnd.google.protobuf", Framing::Raw),
    ("application/proto", Framing::Raw),
    ("application/grpc", Framing::Grpc),
    ("application/grpc-web", Framing::GrpcWeb),
    ("application/grpc-web-text", Framing::GrpcWebText),
];

const EXCLUDED: &str = "its media type is excluded";

/// The framing that a body declares, if any, or why its declaration cannot be gone by.
pub(super) fn admit(body: Stored<'_>) -> Result<Option<Framing>, &'static str> {
    // Chromium notes `x-unknown` where it has no type.
    let noted = Some(body.noted_type())
        .filter(|noted| !noted.is_null() && !noted.is_text("") && !noted.is_text("x-unknown"));
    let declarations: Vec<Value<'_>> = noted
        .into_iter()
        .chain(body.header("content-type"))
        .collect();
    let types: Vec<_> = declarations
        .iter()
        .filter_map(|declared| Some(MediaType::parse(&declared.text()?)))
        .collect();
    let framings: Vec<_> = types.iter().map(framing).collect();
    let is_other = framings.iter().all(Option::is_none);

    let is_noted = noted.is_some_and(|noted| !noted.is_redacted());
    let is_hidden = declarations.iter().any(|declared| declared.is_redacted())
        || (types.is_empty() && body.has_unknown_header());
    match framings.first() {
        _ if is_hidden && !(is_noted && is_other) => Err(EXCLUDED),
        Some(&first) if !is_other && framings.iter().any(|&framing| framing != first) => {
            Err("its media types conflict")
        }
        Some(&Some(framing)) => types
            .iter()
            .try_for_each(|media_type| check(media_type, framing))
            .map(|()| Some(framing)),
        _ => Ok(None),
    }
}

/// How a body of that type holds its messages, if it is protobuf.
pub fn framing(media_type: &MediaType) -> Option<Framing> {
    let is = |name: &str, framing| {
        media_type
            .essence
            .strip_prefix(name)
            .is_some_and(|rest| rest.is_empty() || (rest == "+proto" && framing != Framing::Raw))
    };
    TYPES
        .iter()
        .find(|&&(name, framing)| is(name, framing))
        .map(|&(_, framing)| framing)
}

/// The registration of `application/protobuf` reserves three parameters.
fn check(media_type: &MediaType, framing: Framing) -> Result<(), &'static str> {
    const RESERVED: [&str; 3] = ["charset", "version", "encoding"];
    let has = |name| framing == Framing::Raw && media_type.parameter(name).is_some();
    if !media_type.is_well_formed {
        Err("its media type is malformed")
    } else if RESERVED.iter().any(|name| {
        media_type
            .values(name)
            .any(|value| !value.eq_ignore_ascii_case(media_type.parameter(name).unwrap_or(value)))
    }) {
        Err("its media type gives a parameter two values")
    } else if has("charset") {
        Err("its media type has a charset, which binary protobuf must not")
    } else if has("version") {
        Err("its media type has the reserved parameter version")
    } else if has("encoding")
        && !media_type
            .values("encoding")
            .all(|encoding| encoding.eq_ignore_ascii_case("binary"))
    {
        Err("its media type has an encoding other than binary")
    } else {
        Ok(())
    }
}
