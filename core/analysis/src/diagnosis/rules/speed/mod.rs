//! Where the time and the bytes went. Each of these rules has one finding at most, so that a capture
//! which is merely slow gets a short answer.

mod queued;
mod repeated_calls;
mod sequential_calls;
mod slow_server;
mod uncached;
mod uncompressed;

use afterwire_base::plugins::Severity;

pub use self::queued::Queued;
pub use self::repeated_calls::RepeatedCalls;
pub use self::sequential_calls::SequentialCalls;
pub use self::slow_server::SlowServer;
pub use self::uncached::Uncached;
pub use self::uncompressed::Uncompressed;
use crate::diagnosis::observed::Observed;

/// A warning if `cost` reaches what a user would notice, and otherwise a note.
fn severity(cost: f64, noticeable: f64) -> Severity {
    if cost >= noticeable {
        Severity::Warning
    } else {
        Severity::Info
    }
}

/// Whether it is a whole answer that came over the network, with its headers.
fn is_download(call: &Observed<'_>) -> bool {
    call.status() == Some(200)
        && call.method != "HEAD"
        && !call.is_answered_locally
        && !call.response.is_empty()
}

/// Whether it is a call that a script made and that worked, as far as its answer shows.
fn is_data_call(call: &Observed<'_>) -> bool {
    !call.row.failed
        && !call.is_answered_locally
        && !call.is_navigation
        && call.content_kind == "fetch"
}

/// Whether it changes nothing: a `GET`, or a query of GraphQL.
fn only_reads(call: &Observed<'_>) -> bool {
    if matches!(call.method, "GET" | "HEAD" | "OPTIONS") {
        return true;
    }
    let body = call.row.operation.as_ref().and(call.request_body());
    let text = body.and_then(|body| body.whole_text());
    text.is_some_and(|text| text.contains("\"query\"") && !text.contains("mutation"))
}

/// A hash of the URL and the body.
fn exact_request(call: &Observed<'_>) -> u64 {
    let url = call.row.url.as_deref().unwrap_or_default();
    match call.request_body().filter(|_| call.method != "GET") {
        Some(body) => crate::triage::request_fingerprint(call.method, url, body),
        None => call.url_hash(),
    }
}
