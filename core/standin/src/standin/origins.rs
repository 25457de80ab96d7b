//! Puts one origin in the place of another, so that a client which follows a link stays with the stand-in.

use afterwire_base::prelude::*;
use memchr::memmem;

use super::message::Answer;

/// A replayed page may load and call nothing but the stand-in.
const POLICY: &str =
    "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; form-action 'self'";

pub fn replace(bytes: Vec<u8>, from: &str, to: &str) -> Vec<u8> {
    let (mut replaced, mut rest) = (Vec::new(), 0);
    for start in memmem::find_iter(&bytes, from).filter(|_| !from.is_empty()) {
        let goes_on = match bytes[start + from.len()..] {
            [b'.' | b':', next, ..] => next.is_ascii_alphanumeric(),
            [next, ..] => next.is_ascii_alphanumeric() || next == b'-',
            [] => false,
        };
        if !goes_on {
            replaced.extend([&bytes[rest..start], to.as_bytes()].concat());
            rest = start + from.len();
        }
    }
    if rest == 0 {
        bytes
    } else {
        [&replaced, &bytes[rest..]].concat()
    }
}

/// Makes an answer one of the stand-in at `own`.
pub fn localize(answer: &mut Answer, recorded: &[String], own: &str) {
    let content_type = answer
        .header("content-type")
        .unwrap_or_default()
        .to_ascii_lowercase();
    let is_text = ["text/", "json", "javascript", "xml"]
        .iter()
        .any(|own| content_type.contains(own));
    for origin in recorded.iter().filter(|_| !own.is_empty()) {
        for (_, value) in &mut answer.headers {
            *value = String::from_utf8(replace(core::mem::take(value).into(), origin, own))
                .unwrap_or_default();
        }
        if is_text {
            answer.body = replace(core::mem::take(&mut answer.body), origin, own);
        }
    }
    if !content_type.contains("json") {
        answer
            .headers
            .push(("content-security-policy".to_owned(), POLICY.to_owned()));
    }
}

/// Whether a redirect to `location` would take the client to another server.
pub fn leaves(location: &str, recorded: &[String]) -> bool {
    let resolved = url::Url::parse(&recorded[0]).and_then(|base| base.join(location));
    !resolved.is_ok_and(|own| recorded.contains(&own.origin().ascii_serialization()))
}
