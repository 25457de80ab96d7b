//! How long a response's body is without its chunking and compression.
//!
//! A response goes in, and a length comes out, or `None` if that cannot be told. A body from the
//! cache has its length like any other.

use afterwire_base::tree::Value;

use crate::exchange::{Account, Body, Content, Exchange, STATUS_MEMBER};
use crate::layers::{Storage, compression};
use crate::transfer::measured_bytes;

/// How much one [`Measurer`] inflates. To inflate all of a large capture would take several times
/// as long as to read it.
const INFLATION_BYTES: u64 = 32 << 20;

/// Measures the bodies of one capture.
pub struct Measurer {
    /// Once this is spent, a compressed body has a length only if it states one, as gzip does.
    inflatable_bytes: u64,
}

impl Default for Measurer {
    fn default() -> Self {
        Self {
            inflatable_bytes: INFLATION_BYTES,
        }
    }
}

impl Measurer {
    /// The decoded length of the response's body. `entry` is the record that `exchange` was read
    /// from, and `stored_bytes` is that body's [`Body::byte_count`], which the caller has already.
    pub fn measure(
        &mut self,
        entry: Value<'_>,
        exchange: &Exchange<'_>,
        stored_bytes: Option<u64>,
    ) -> Option<u64> {
        let Some(response) = &exchange.response else {
            // After an error nothing was decoded. Without one, the capture may have ended too soon.
            return (exchange.error.is_some() && exchange.carries_http()).then_some(0);
        };
        let body = response.body;
        let is_har = body.stored.storage == Storage::Decoded;
        // WebPageTest gives the compressed length as the `size`, and the other one apart.
        let declared = measured_bytes(entry.get("_objectSizeUncompressed"))
            .or_else(|| measured_bytes(body.stored.har_content.get("size")))
            .filter(|&bytes| bytes > 0);
        if is_har && is_plainly_whole(body, stored_bytes, declared) {
            return stored_bytes;
        }

        let is_compressed = body.stored.has_content_coding();
        match body.account() {
            // A browser notes the size of what a 304 let it take from the cache.
            Account::Absent => Some(declared.unwrap_or(0)),
            Account::Whole if stored_bytes.is_none() && is_har => Some(declared.unwrap_or(0)),
            Account::Whole if is_compressed || body.stored.may_be_chunked() => self.decode(body),
            Account::Whole => stored_bytes.or(body.stored.content_length()),
            Account::Cut(cut) if is_har || !is_compressed => cut.whole_bytes,
            Account::Cut(_) => None,
            Account::Unknown(_) if is_empty_redirect(exchange, body) => Some(0),
            Account::Unknown(_) if is_compressed => declared,
            Account::Unknown(_) => declared.or(body.stored.content_length()),
        }
    }

    fn decode(&mut self, body: Body<'_>) -> Option<u64> {
        let stored = body.stored;
        if let Value::Text(_) = stored.value {
            return body.byte_count();
        }
        let is_compressed = stored.has_content_coding();
        if is_compressed && self.inflatable_bytes == 0 {
            return stored.stated_decoded_length();
        }
        let decoded = body.decode();
        let Content::Bytes(bytes) = decoded.content else {
            return None;
        };
        let length = bytes.len() as u64;
        if is_compressed {
            self.inflatable_bytes = self.inflatable_bytes.saturating_sub(length);
        }
        match decoded.problem {
            None => Some(length),
            Some(problem) if compression::is_too_large(&problem) => {
                self.inflatable_bytes = 0;
                stored.stated_decoded_length()
            }
            Some(_) => None,
        }
    }
}

/// Browsers keep no body of a redirect, but note whether there was one.
fn is_empty_redirect(exchange: &Exchange<'_>, body: Body<'_>) -> bool {
    matches!(exchange.status, Some(300..400))
        && body.stored.message.get("bodySize").as_u64() == Some(0)
}

/// Whether a HAR has the body decoded, and nothing says that there was more. Most bodies are so, and
/// this is much quicker than their account.
fn is_plainly_whole(body: Body<'_>, stored_bytes: Option<u64>, declared: Option<u64>) -> bool {
    let stored = body.stored;
    stored_bytes > Some(0)
        && declared <= stored_bytes
        && stored.content_length() <= stored_bytes
        && stored.message.member(STATUS_MEMBER).is_none()
        && (matches!(stored.value, Value::Text(_)) || !stored.has_content_coding())
}
