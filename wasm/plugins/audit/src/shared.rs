//! What both audits read from an exchange, and how they make a finding.

use afterwire_plugin::{Exchange, Finding, Message, Severity};

/// A message may have a long URL in it, and the contract refuses one of more than 4 KiB.
const MAX_MESSAGE_BYTES: usize = 1024;

/// `a.example:8080` for a call to `https://a.example:8080/b`.
pub(crate) fn host(exchange: &Exchange) -> &str {
    // The host follows `https:` and the empty text between the two slashes.
    exchange.url.split(['/', '?']).nth(2).unwrap_or_default()
}

/// Whether the content type has one of these lower-case fragments in it, such as `json`.
pub(crate) fn content_type_has_any(message: &Message, fragments: &[&str]) -> bool {
    let content_type = message.header("content-type").unwrap_or_default();
    let content_type = content_type.to_ascii_lowercase();
    fragments
        .iter()
        .any(|fragment| content_type.contains(fragment))
}

/// A finding whose message is cut to [`MAX_MESSAGE_BYTES`].
pub(crate) fn new_finding(
    rule: &str,
    severity: Severity,
    mut message: String,
    record_ordinals: Vec<u64>,
) -> Finding {
    message.truncate(message.floor_char_boundary(MAX_MESSAGE_BYTES));
    Finding {
        rule: rule.to_owned(),
        severity,
        message,
        record_ordinals,
    }
}
