//! What several routes need from an HTTP request: its whole body, and the origin that it was sent to.
//!
//! A body is never read past its limit, or waited for without end.

use std::time::Duration;

use axum::body::{self, Body, HttpBody};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::Response;

use super::response::refusal;

/// The largest body of a request to the application, or of a call of a tool.
pub(super) const MAX_BODY_BYTES: usize = 8 << 20;

/// How long a client may take to send a body.
const BODY_TIMEOUT: Duration = Duration::from_secs(60);

/// Reads a body of at most `limit` bytes. The error is the response that refuses it.
pub(super) async fn read_body(body: Body, limit: usize) -> Result<Vec<u8>, Box<Response>> {
    // A body whose `Content-Length` is too large need not be read at all.
    let declared_bytes = body.size_hint().lower();
    if declared_bytes > limit as u64 {
        return Err(Box::new(too_large(limit)));
    }
    match tokio::time::timeout(BODY_TIMEOUT, body::to_bytes(body, limit)).await {
        Ok(Ok(bytes)) => Ok(Vec::from(bytes)),
        Ok(Err(_unreadable)) => Err(Box::new(too_large(limit))),
        Err(_elapsed) => Err(Box::new(too_slow())),
    }
}

/// The origin that the client knows the stand-in by, such as `http://localhost:8080`.
///
/// It comes from the `Host` header, which the guard has checked.
pub(super) fn stand_in_origin(headers: &HeaderMap) -> String {
    if let Some(host) = headers.get(header::HOST)
        && let Ok(host) = host.to_str()
    {
        return format!("http://{host}");
    }
    String::new()
}

fn too_large(limit: usize) -> Response {
    refusal(
        StatusCode::PAYLOAD_TOO_LARGE,
        "too-large",
        &format!("the body is cut short, or larger than {limit} bytes"),
        "Send a smaller one.",
    )
}

fn too_slow() -> Response {
    refusal(
        StatusCode::REQUEST_TIMEOUT,
        "too-slow",
        "the body did not arrive in time",
        "Send it again.",
    )
}
