//! Which of a recorded answer's headers are replayed. Cookies are kept apart, and never come out of here.

use afterwire_base::prelude::*;
use afterwire_capture::exchange::Message;

/// These describe the recorded connection, the body's coding or the real server's policies.
const UNREPLAYED: &[&str] = &[
    "age",
    "alt-svc",
    "cache-control",
    "clear-site-data",
    "connection",
    "content-encoding",
    "content-length",
    "content-security-policy",
    "content-security-policy-report-only",
    "date",
    "etag",
    "expires",
    "keep-alive",
    "last-modified",
    "nel",
    "refresh",
    "report-to",
    "reporting-endpoints",
    "sec-websocket-accept",
    "sec-websocket-extensions",
    "server",
    "set-cookie",
    "strict-transport-security",
    "trailer",
    "transfer-encoding",
    "upgrade",
    "vary",
];

const UNREPLAYED_PREFIXES: &[&str] = &["access-control-", "x-afterwire-", ":"];

/// With their names in lower case.
pub fn replayed(response: &Message<'_>) -> Vec<(String, String)> {
    let mut headers = Vec::new();
    for field in response.headers.iter() {
        let name = field.name.unwrap_or_default().to_ascii_lowercase();
        if let Some(value) = field.value
            && is_replayed(&name)
        {
            headers.push((name, value.into_owned()));
        }
    }
    if find(&headers, "content-type").is_none()
        && let Some(media_type) = response.body.mime_type()
        && media_type.contains('/')
    {
        headers.push(("content-type".to_owned(), media_type.into_owned()));
    }
    headers
}

pub fn find<'h>(headers: &'h [(String, String)], wanted: &str) -> Option<&'h str> {
    let (_, value) = headers.iter().find(|(name, _)| name == wanted)?;
    Some(value)
}

fn is_replayed(name: &str) -> bool {
    let mut prefixes = UNREPLAYED_PREFIXES.iter();
    !UNREPLAYED.contains(&name) && !prefixes.any(|prefix| name.starts_with(prefix))
}
