//! The times of a JSON Web Token. No other claim is read, and the signature is not checked.

use afterwire_base::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How a token starts: `{"` in base64.
const TOKEN_START: &str = "eyJ";

/// What may stand before a token in a cookie or a header of an application's own.
pub const BEARER_PREFIXES: &[&str] = &["Bearer ", "Bearer%20", "Bearer+"];

/// When a token is valid, in seconds since 1970.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TokenTimes {
    /// When it was issued.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub iat: Option<i64>,
    /// When it begins to be valid.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub nbf: Option<i64>,
    /// When it ends to be valid.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exp: Option<i64>,
}

/// The same claims as a token has them, where a time may have a fraction.
#[derive(Deserialize)]
struct Claims {
    iat: Option<f64>,
    nbf: Option<f64>,
    exp: Option<f64>,
}

impl TokenTimes {
    /// The times of the token that `value` is. A cookie may have it in quotes, or after `Bearer`.
    pub fn from_value(value: &str) -> Option<Self> {
        let value = value.trim_matches('"');
        let mut prefixes = BEARER_PREFIXES.iter();
        let token = prefixes.find_map(|prefix| value.strip_prefix(prefix));
        let token = token.unwrap_or(value);
        if !token.starts_with(TOKEN_START) {
            return None;
        }
        let payload = token.split('.').nth(1)?.trim_end_matches('=');
        let json = base64_simd::URL_SAFE_NO_PAD.decode_to_vec(payload).ok()?;
        if !json.starts_with(b"{") {
            return None;
        }
        let claims: Claims = serde_json::from_slice(&json).ok()?;
        let whole_seconds = |time: f64| time as i64;
        Some(Self {
            iat: claims.iat.map(whole_seconds),
            nbf: claims.nbf.map(whole_seconds),
            exp: claims.exp.map(whole_seconds),
        })
    }

    /// As in `JWT issued 2026-01-05T08:00:00Z, expires 2026-01-05T09:00:00Z`.
    pub fn words(self) -> String {
        let labelled = [
            ("issued", self.iat),
            ("valid from", self.nbf),
            ("expires", self.exp),
        ];
        let times: Vec<String> = labelled
            .into_iter()
            .filter_map(|(label, time)| Some(format!("{label} {}", utc_time(time?))))
            .collect();
        if times.is_empty() {
            return "JWT without times".to_owned();
        }
        format!("JWT {}", times.join(", "))
    }
}

/// Seconds since 1970, as in `2026-01-05T09:00:00Z`. A number that is no date stays a number.
pub fn utc_time(seconds: i64) -> String {
    match jiff::Timestamp::from_second(seconds) {
        Ok(time) => time.to_string(),
        Err(_) => seconds.to_string(),
    }
}
