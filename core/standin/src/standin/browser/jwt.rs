//! Finds JSON Web Tokens, and makes others that a page can still decode.

use core::ops::Range;

use afterwire_api::value::{Json, Path};
use afterwire_base::prelude::*;
use base64_simd::URL_SAFE_NO_PAD as BASE64;
use memchr::memmem;

use super::substitution::run_length;

/// 2100-01-01. A page would sign out at once with a token that expired soon after it was recorded.
const EXPIRY: u32 = 4_102_444_800;

/// `header.claims.signature`, each in base64.
pub struct Token<'t> {
    pub span: Range<usize>,
    pub text: &'t str,
    header: &'t str,
    claims: &'t str,
    pub signature: &'t str,
}

/// Each token in `bytes`.
pub fn find(bytes: &[u8]) -> Vec<Token<'_>> {
    let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
    let mut tokens = Vec::new();
    let mut searched = 0;
    // That is how `{"` starts in base64.
    for start in memmem::find_iter(bytes, "eyJ") {
        if start < searched {
            continue;
        }
        let mut end = start + run_length(&bytes[start..], is_base64);
        searched = end;
        for _ in 0..2 {
            if bytes.get(end) == Some(&b'.') {
                end += 1 + run_length(&bytes[end + 1..], is_base64);
            }
        }
        if let Some(token) = Token::parse(bytes, start..end) {
            tokens.push(token);
            searched = end;
        }
    }
    tokens
}

impl<'t> Token<'t> {
    fn parse(bytes: &'t [u8], span: Range<usize>) -> Option<Self> {
        let text = str::from_utf8(&bytes[span.clone()]).ok()?;
        let (header, rest) = text.split_once('.')?;
        let (claims, signature) = rest.split_once('.')?;
        let is_token = claims.starts_with("eyJ") && BASE64.check(claims.as_bytes()).is_ok();
        is_token.then_some(Self {
            span,
            text,
            header,
            claims,
            signature,
        })
    }

    /// A token with another signature, and with the claims that `adapt` makes of these. It does not expire.
    pub fn reissue(&self, signature: &str, adapt: &dyn Fn(Vec<u8>) -> Vec<u8>) -> String {
        let mut claims = adapt(BASE64.decode_to_vec(self.claims).unwrap_or_default());
        if let Ok(members) = serde_json::from_slice::<Json>(&claims)
            && members.get("exp").is_some()
        {
            let lasting = Path::new(["exp"]).put(&members, Some(Json::Number(EXPIRY.into())));
            claims = lasting.serialize().into();
        }
        format!(
            "{}.{}.{signature}",
            self.header,
            BASE64.encode_to_string(claims)
        )
    }
}
