//! The headers that a successful response should have.

use afterwire_plugin::{Exchange, Message, Severity};

/// A smaller body fits in one packet anyway.
const WORTH_COMPRESSING: usize = 1400;

pub struct Check {
    pub rule: &'static str,
    pub severity: Severity,
    /// What the host does.
    pub message: &'static str,
    pub fails: fn(&Exchange, &Message) -> bool,
}

pub const CHECKS: [Check; 5] = [
    Check {
        rule: "missing-compression",
        severity: Severity::Warning,
        message: "sends text without compression, though the client accepts it.",
        fails: |exchange, response| {
            let length = response
                .body
                .as_ref()
                .map(Vec::len)
                .or_else(|| response.header("content-length")?.parse().ok());
            exchange
                .request
                .header("accept-encoding")
                .is_some_and(|own| own != "identity")
                && is_any(response, &["text/", "json", "javascript", "xml"])
                && length > Some(WORTH_COMPRESSING)
                && lacks(response, &["content-encoding"])
        },
    },
    Check {
        rule: "missing-cache-headers",
        severity: Severity::Warning,
        message: "sends assets with no Cache-Control, Expires, ETag or Last-Modified.",
        fails: |exchange, response| {
            exchange.method == "GET"
                && is_any(response, &["image/", "font/", "text/css", "javascript"])
                && lacks(
                    response,
                    &["cache-control", "expires", "etag", "last-modified"],
                )
        },
    },
    Check {
        rule: "missing-hsts",
        severity: Severity::Warning,
        message: "sends pages over HTTPS without Strict-Transport-Security.",
        fails: |exchange, response| {
            exchange.url.starts_with("https:") && page_lacks(response, "strict-transport-security")
        },
    },
    Check {
        rule: "missing-csp",
        severity: Severity::Info,
        message: "sends pages without a Content-Security-Policy header.",
        fails: |_, response| page_lacks(response, "content-security-policy"),
    },
    Check {
        rule: "missing-nosniff",
        severity: Severity::Info,
        message: "sends pages without X-Content-Type-Options.",
        fails: |_, response| page_lacks(response, "x-content-type-options"),
    },
];

/// Whether the content type has one of these in it.
pub fn is_any(response: &Message, types: &[&str]) -> bool {
    let content_type = response
        .header("content-type")
        .unwrap_or_default()
        .to_ascii_lowercase();
    types.iter().any(|own| content_type.contains(own))
}

fn lacks(response: &Message, names: &[&str]) -> bool {
    names.iter().all(|name| response.header(name).is_none())
}

fn page_lacks(response: &Message, name: &str) -> bool {
    is_any(response, &["text/html"]) && lacks(response, &[name])
}
