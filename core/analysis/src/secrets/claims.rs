//! What `--keep-claims` leaves of a secret: the part that tells why a sign-in failed, and lets nobody in.
//!
//! A secret's value goes in, and the text to put in its place comes out. That always has a placeholder in it, so equal
//! secrets stay equal and others stay apart.
//!
//! | Secret | Becomes |
//! | --- | --- |
//! | A signed JWT | `header.claims.REDACTED-1`, in which all but the [`KEPT_CLAIMS`] have the value `REDACTED` |
//! | An encrypted JWT | `header....REDACTED-1` |
//! | A value with a JWT in it, such as a cookie of JSON | `REDACTED-2~header.claims.REDACTED-1` |
//! | A SAML response that reports a failure | A response with only its status, and the id `REDACTED-1` |

use afterwire_base::prelude::*;
use afterwire_base::tree::MARKER;
use afterwire_capture::layers::markup::element_text;
use base64_simd::{STANDARD, URL_SAFE_NO_PAD};
use memchr::memmem;
use serde_json::{Map, Value};

use super::placeholders::{JOINER, SAML_START};
use super::runs::{is_word_byte, run_end};
use crate::search::Encoding;
use crate::search::encodings::{self, Finder, Hit, unescape};

/// Who issued a token, for whom, for what and for when. `scp` is Microsoft's and Okta's name for `scope`.
const KEPT_CLAIMS: &[&str] = &[
    "iss",
    "aud",
    "scope",
    "scp",
    "iat",
    "nbf",
    "exp",
    "auth_time",
];

/// No shorter value has anything to keep.
pub(super) const SHORTEST: usize = 16;

/// Gives the parts of a reduced secret that depend on the rest of the capture.
pub(super) trait Redactor {
    /// The placeholder of the JSON Web Token `token`.
    fn placeholder_of_token(&mut self, token: &[u8]) -> String;

    /// `text` with placeholders for its secrets. What is kept may have some, such as a declared value.
    fn scrub(&mut self, text: &str) -> String;
}

/// What stands for the secret `value`, whose own placeholder is `placeholder`. `None` if nothing of it is kept.
pub(super) fn reduce(
    value: &[u8],
    placeholder: &str,
    redactor: &mut dyn Redactor,
) -> Option<String> {
    let value = unescape(Encoding::Url, value);
    if let Some(response) = reduce_saml_response(&value, placeholder, redactor) {
        return Some(response);
    }

    let mut tokens = Vec::new();
    for hit in encodings::scan(&mut TokenFinder, &value) {
        hit.for_each_match(&mut |token, _| tokens.push(token.clone()));
    }
    let first = &tokens.first()?.written;
    let mut pieces: Vec<String> = tokens.iter().map(|token| token.reduce(redactor)).collect();
    if **first != *value {
        // A reader finds a token only at the start of a value, so one that was there stays there.
        let position = usize::from(value.starts_with(first));
        pieces.insert(position, placeholder.to_owned());
    }
    Some(pieces.join(JOINER))
}

/// A JSON Web Token whose header can be read.
#[derive(Clone)]
struct Token {
    written: Vec<u8>,
    header: String,
    /// `None` if they are encrypted, or are no JSON object.
    claims: Option<Map<String, Value>>,
    is_encrypted: bool,
}

impl Token {
    /// The token that `word` starts with.
    fn parse(word: &[u8]) -> Option<Self> {
        const SIGNED_PARTS: usize = 3;
        const ENCRYPTED_PARTS: usize = 5;

        let mut parts: Vec<&[u8]> = word.split(|&byte| byte == b'.').collect();
        let header = decode_part(parts[0])?;
        let members: Map<String, Value> = serde_json::from_str(&header).ok()?;
        // Flask's session looks like a token, but its first part is the session's content.
        if parts.len() < 2 || !members.contains_key("alg") && !members.contains_key("typ") {
            return None;
        }
        let is_encrypted = members.contains_key("enc");
        parts.truncate(if is_encrypted {
            ENCRYPTED_PARTS
        } else {
            SIGNED_PARTS
        });
        let claims = decode_part(parts[1]).and_then(|json| serde_json::from_str(&json).ok());
        Some(Self {
            written: parts.join(&b'.'),
            header,
            claims,
            is_encrypted,
        })
    }

    fn reduce(&self, redactor: &mut dyn Redactor) -> String {
        let signature = redactor.placeholder_of_token(&self.written);
        let header = URL_SAFE_NO_PAD.encode_to_string(redactor.scrub(&self.header));
        if self.is_encrypted {
            return format!("{header}....{signature}");
        }
        let claims = self.claims.as_ref().map(|claims| {
            let json = Value::Object(reduce_claims(claims, redactor)).to_string();
            URL_SAFE_NO_PAD.encode_to_string(json)
        });
        format!("{header}.{}.{signature}", claims.unwrap_or_default())
    }
}

/// The text that a part of a token encodes. Some issuers pad it.
fn decode_part(part: &[u8]) -> Option<String> {
    let digits = str::from_utf8(part).ok()?.trim_end_matches('=');
    String::from_utf8(URL_SAFE_NO_PAD.decode_to_vec(digits).ok()?).ok()
}

fn reduce_claims(claims: &Map<String, Value>, redactor: &mut dyn Redactor) -> Map<String, Value> {
    let mut reduced = Map::new();
    for (name, value) in claims {
        let value = if KEPT_CLAIMS.contains(&name.as_str()) {
            kept_claim(value, redactor)
        } else {
            MARKER.into()
        };
        reduced.insert(redactor.scrub(name), value);
    }
    reduced
}

/// The value of one of the [`KEPT_CLAIMS`]. No standard has an object there, so one could hold anything.
fn kept_claim(value: &Value, redactor: &mut dyn Redactor) -> Value {
    match value {
        Value::Null | Value::Bool(_) | Value::Number(_) => value.clone(),
        Value::String(text) => redactor.scrub(text).into(),
        Value::Array(items) => items
            .iter()
            .map(|item| kept_claim(item, redactor))
            .collect(),
        Value::Object(_) => MARKER.into(),
    }
}

/// Finds the tokens in a secret.
struct TokenFinder;

impl Finder for TokenFinder {
    type Found = Token;

    fn min_match_length(&self) -> usize {
        SHORTEST
    }

    fn find(&mut self, text: &[u8], _depth: usize, hits: &mut Vec<Hit<Token>>) {
        /// Each attempt reads to the end of its word, so a word full of `eyJ` would take long.
        const MOST_ATTEMPTS: usize = 32;

        let is_token_byte = |byte| is_word_byte(byte) || matches!(byte, b'.' | b'=');
        let mut previous_end = 0;
        for start in memmem::find_iter(text, b"eyJ").take(MOST_ATTEMPTS) {
            if start >= previous_end
                && let Some(token) = Token::parse(&text[start..run_end(text, start, is_token_byte)])
            {
                previous_end = start + token.written.len();
                hits.push(Hit::new(start..previous_end, token));
            }
        }
    }
}

/// If `value` is base64 of a SAML response that reports a failure, base64 of one with only that status.
fn reduce_saml_response(
    value: &[u8],
    placeholder: &str,
    redactor: &mut dyn Redactor,
) -> Option<String> {
    const CODE_PREFIX: &str = "urn:oasis:names:tc:SAML:2.0:status:";

    let bytes = base64_simd::forgiving_decode_to_vec(value).ok()?;
    let xml = String::from_utf8_lossy(&bytes);
    let status = element_text(&xml, "Status")?;
    let codes: Vec<&str> = status
        .split(CODE_PREFIX)
        .skip(1)
        .filter_map(|rest| rest.split(|c: char| !c.is_ascii_alphanumeric()).next())
        .collect();
    if *codes.last()? == "Success" {
        return None;
    }

    // Each code is inside the one before, of which it is the more exact form.
    let mut reduced = format!("{SAML_START}{placeholder}\"><Status>");
    for code in &codes {
        reduced.push_str(&format!("<StatusCode Value=\"{CODE_PREFIX}{code}\">"));
    }
    reduced.push_str(&"</StatusCode>".repeat(codes.len()));
    if let Some(message) = element_text(status, "StatusMessage") {
        let message = redactor.scrub(message);
        reduced.push_str(&format!("<StatusMessage>{message}</StatusMessage>"));
    }
    reduced.push_str("</Status></Response>");
    Some(STANDARD.encode_to_string(reduced))
}
