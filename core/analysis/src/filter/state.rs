//! The operands of `is:` and `mixed-content:`. A call goes in, and whether it is in that state
//! comes out.

use afterwire_base::prelude::*;
use afterwire_base::tree::Value;
use afterwire_capture::exchange::Exchange;
use afterwire_capture::redaction::Record;
use afterwire_capture::rows::Call;
use afterwire_capture::served_by;

use super::Remedy;

const SWITCHING_PROTOCOLS: u64 = 101;
const NOT_MODIFIED: u64 = 304;

/// Something that is true or false of a call.
#[derive(Clone, Copy)]
pub(super) enum State {
    Failed,
    Redirect,
    /// The capture ended before the call had a response or an error.
    Running,
    FromCache,
    WebSocket,
    ViaServiceWorker,
    /// A secure page made the call without TLS.
    MixedContent,
    /// Mixed content that got a response.
    MixedContentDisplayed,
    /// Mixed content that got none.
    MixedContentBlocked,
}

impl State {
    /// Parses the operand of `is:`.
    pub fn parse(name: &str) -> Result<Self, Remedy> {
        const REMEDY: &str =
            "Use failed, redirect, running, from-cache, websocket or service-worker-intercepted.";
        match name.to_ascii_lowercase().as_str() {
            "failed" => Ok(Self::Failed),
            "redirect" => Ok(Self::Redirect),
            "running" => Ok(Self::Running),
            "from-cache" | "cached" => Ok(Self::FromCache),
            "websocket" => Ok(Self::WebSocket),
            "service-worker-intercepted" | "service-worker-initiated" => Ok(Self::ViaServiceWorker),
            _ => Err(REMEDY.into()),
        }
    }

    /// Parses the operand of `mixed-content:`.
    pub fn parse_mixed_content(name: &str) -> Result<Self, Remedy> {
        match name.to_ascii_lowercase().as_str() {
            "all" => Ok(Self::MixedContent),
            "displayed" | "block-overridden" => Ok(Self::MixedContentDisplayed),
            "blocked" => Ok(Self::MixedContentBlocked),
            _ => Err("Use all, displayed or blocked.".into()),
        }
    }

    /// Whether [`State::matches`] needs the record as well as the call.
    pub fn needs_record(self) -> bool {
        match self {
            Self::Failed | Self::Redirect | Self::WebSocket => false,
            Self::Running
            | Self::FromCache
            | Self::ViaServiceWorker
            | Self::MixedContent
            | Self::MixedContentDisplayed
            | Self::MixedContentBlocked => true,
        }
    }

    pub fn matches(self, call: &Call<'_>, record: Option<&Record<'_>>) -> bool {
        let entry = record.map_or(Value::Null, |record| record.reported);
        let has_response = call.status.is_some();
        match self {
            Self::Failed => call.failed,
            Self::Redirect => call.is_redirect(),
            Self::Running => !has_response && has_no_error(record),
            Self::FromCache => served_by::is_from_cache(entry) || call.status == Some(NOT_MODIFIED),
            Self::WebSocket => {
                call.status == Some(SWITCHING_PROTOCOLS) || url_starts_with(call, "ws")
            }
            Self::ViaServiceWorker => served_by::is_from_service_worker(entry),
            Self::MixedContent => is_mixed_content(call, record),
            Self::MixedContentDisplayed => has_response && is_mixed_content(call, record),
            Self::MixedContentBlocked => !has_response && is_mixed_content(call, record),
        }
    }
}

fn has_no_error(record: Option<&Record<'_>>) -> bool {
    let exchange = record.and_then(Exchange::of);
    exchange.is_some_and(|exchange| exchange.error.is_none())
}

fn url_starts_with(call: &Call<'_>, prefix: &str) -> bool {
    call.url.as_ref().is_some_and(|url| url.starts_with(prefix))
}

/// Whether the call has no TLS, although its `Referer` or `Origin` names a page that has.
fn is_mixed_content(call: &Call<'_>, record: Option<&Record<'_>>) -> bool {
    if !url_starts_with(call, "http:") && !url_starts_with(call, "ws:") {
        return false;
    }
    let exchange = record.and_then(Exchange::of);
    let Some(request) = exchange.and_then(|exchange| exchange.request) else {
        return false;
    };
    let referers = request.headers.named("referer");
    let origins = request.headers.named("origin");
    let mut pages = referers.chain(origins).filter_map(|header| header.value);
    pages.any(|page| page.starts_with("https:"))
}
