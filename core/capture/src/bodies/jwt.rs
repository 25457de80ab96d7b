//! Signed JSON Web Tokens.
//!
//! `header.claims.signature` goes in, and the header and the claims come out as JSON. The signature
//! is never checked.

use afterwire_base::prelude::*;

use super::decoder::{Fit, Payload, Rendering};
use super::json::{indent, validate_and_indent};
use crate::layers::Problem;

/// How `{"` and a letter start in base64, and so how nearly every token does.
const TOKEN_START: &str = "eyJ";

/// A body suits if its media type says JWT, or if it starts like a token.
pub(super) fn fit(payload: Payload<'_>) -> Fit {
    let is_declared = payload.media_type.has_syntax("jwt");
    let looks_like_token = payload
        .text
        .is_some_and(|text| text.starts_with(TOKEN_START));
    Fit::declared_if(is_declared).or_guess_if(looks_like_token)
}

/// One JSON object with the `header`, the `claims`, and a note in place of the `signature`.
pub(super) fn render(payload: Payload<'_>) -> Result<Rendering, Problem> {
    let not_a_token = || Problem::new("no signed JSON Web Token", 0);
    let segments: Vec<_> = payload.require_text()?.trim().split('.').collect();
    let [header, claims, _signature] = segments[..] else {
        return Err(not_a_token());
    };
    let header = decode_segment(header).ok_or_else(not_a_token)?;
    let claims = decode_segment(claims).ok_or_else(not_a_token)?;

    let token = format!(r#"{{"header":{header},"claims":{claims},"signature":"not verified"}}"#);
    Ok(Rendering::Json(indent(&token)))
}

/// The JSON text that a segment spells in base64url, if it spells any.
fn decode_segment(segment: &str) -> Option<String> {
    let bytes = base64_simd::URL_SAFE_NO_PAD.decode_to_vec(segment).ok()?;
    let text = str::from_utf8(&bytes).ok()?;
    validate_and_indent(text).ok()
}
