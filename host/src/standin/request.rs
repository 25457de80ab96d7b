//! What several routes need to know of an HTTP request: how large its body may be, the origin that
//! it was sent to, and its session.

use afterwire_standin::service::SESSION_HEADER;
use axum::http::{HeaderMap, HeaderValue, header};

/// The largest body of a request to the application, or of a call of a tool.
pub(super) const MAX_BODY_BYTES: usize = 8 << 20;

/// The paths of the routes that control the stand-in begin with this.
pub(super) const CONTROL_PREFIX: &str = "/_afterwire/";

/// An extension of each request that came through the proxy: the recorded origin that it is for.
#[derive(Clone)]
pub(super) struct RecordedOrigin(pub String);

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

/// The session that a request names, if it names one.
pub(super) fn session_name(headers: &HeaderMap) -> Option<String> {
    headers.get(SESSION_HEADER).map(header_text)
}

/// A header's value as UTF-8 or else as Latin-1, which is what `fetch` sends.
pub(super) fn header_text(value: &HeaderValue) -> String {
    match str::from_utf8(value.as_bytes()) {
        Ok(text) => text.to_owned(),
        Err(_) => value
            .as_bytes()
            .iter()
            .map(|&byte| char::from(byte))
            .collect(),
    }
}
