//! Writes into a HAR entry what the browser knows of causes: what started the request, and what it refused and why.
//!
//! Reasons keep the names that the DevTools protocol has for them.
//!
//! Invariant: no cookie's value is written here. The gate does not know these members, and would let one pass.

use afterwire_capture::evidence::NetworkContent;
use afterwire_capture::redaction::cookie_name;
use serde_json::{Value, json};

use super::devtools::events::{AssociatedCookie, BlockedSetCookie, CorsError, Initiator};

/// How much of a call stack is kept, from its innermost frame.
const MAX_CALL_FRAMES: usize = 16;

/// What the browser decided about one transaction.
#[derive(Default)]
pub struct Verdicts {
    /// Why it blocked the request or its response, such as `mixed-content`.
    pub blocked_reason: Option<String>,
    pub cors_error: Option<CorsError>,
    /// The cookies that it had for the site, whether it sent them or not.
    pub associated_cookies: Vec<AssociatedCookie>,
    /// The cookies of the response that it did not store.
    pub rejected_cookies: Vec<BlockedSetCookie>,
}

impl Verdicts {
    /// Whether the page was denied the response, however much of it had come.
    pub fn is_refused(&self) -> bool {
        self.blocked_reason.is_some() || self.cors_error.is_some()
    }

    /// Adds a member to `entry` for each verdict. What is a part of a header's value is kept only if those are.
    pub fn write(self, entry: &mut Value, content: NetworkContent) {
        if let Some(reason) = self.blocked_reason {
            entry["response"]["_blockedReason"] = reason.into();
        }
        if let Some(error) = self.cors_error {
            let parameter = content.header_values.then_some(error.failed_parameter);
            entry["response"]["_corsError"] =
                json!({"corsError": error.cors_error, "failedParameter": parameter});
        }

        let blocked_cookie = |line: &str, reasons: Vec<String>| {
            let name = cookie_name(line).filter(|name| content.header_values && !name.is_empty());
            (!reasons.is_empty()).then(|| json!({"name": name, "reasons": reasons}))
        };
        let unsent = self
            .associated_cookies
            .into_iter()
            .filter_map(|associated| {
                let pair = format!("{}={}", associated.cookie.name, associated.cookie.value);
                blocked_cookie(&pair, associated.blocked_reasons)
            });
        let rejected = self.rejected_cookies.into_iter();
        let rejected = rejected
            .filter_map(|cookie| blocked_cookie(&cookie.cookie_line, cookie.blocked_reasons));
        for (side, cookies) in [
            ("request", Vec::from_iter(unsent)),
            ("response", Vec::from_iter(rejected)),
        ] {
            if !cookies.is_empty() {
                entry[side]["_blockedCookies"] = cookies.into();
            }
        }
    }
}

/// The `_initiator` of an entry, as Chrome's own export has it. Lines and columns count from 0.
pub fn initiator(initiator: &Initiator, content: NetworkContent) -> Value {
    let mut written = json!({"type": initiator.kind});
    if let Some(url) = web_url(&initiator.url) {
        written["url"] = url.into();
        if let Some(line) = &initiator.line_number {
            written["lineNumber"] = line.clone().into();
        }
    }
    let frames = initiator.stack.call_frames.iter().take(MAX_CALL_FRAMES);
    let frames: Vec<Value> = frames
        .map(|frame| {
            // A function's name is a piece of a response's body.
            let function_name = content
                .response_body
                .then_some(frame.function_name.as_str());
            json!({
                "functionName": function_name.unwrap_or_default(),
                "url": web_url(&frame.url).unwrap_or_default(),
                "lineNumber": frame.line_number,
                "columnNumber": frame.column_number,
            })
        })
        .collect();
    if !frames.is_empty() {
        written["stack"] = json!({"callFrames": frames});
    }
    written
}

/// `url` as a request would have it. A fragment may hold a token, and a `data:` URL is a whole script.
fn web_url(url: &str) -> Option<&str> {
    let without_fragment = url.split('#').next()?;
    url.starts_with("http").then_some(without_fragment)
}
