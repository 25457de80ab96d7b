//! Finds the headers that a response with status 200 should have, and lacks.
//!
//! There is one finding for each rule and host, which cites every response that broke the rule.

use std::collections::BTreeMap;

use afterwire_plugin::{Exchange, Finding, Message, Severity};

use crate::shared::{content_type_has_any, host, new_finding};

/// A body of at most this many bytes fits in one packet, and so need not be compressed.
const ONE_PACKET_BYTES: usize = 1400;

const TEXT_TYPES: &[&str] = &["text/", "json", "javascript", "xml"];
const ASSET_TYPES: &[&str] = &["image/", "font/", "text/css", "javascript"];
const CACHE_HEADERS: &[&str] = &["cache-control", "expires", "etag", "last-modified"];

struct Rule {
    name: &'static str,
    severity: Severity,
    /// Completes a sentence that starts with the host.
    message: &'static str,
    /// Takes an exchange and its response.
    is_broken: fn(&Exchange, &Message) -> bool,
}

/// In the order of their findings.
const RULES: &[Rule] = &[
    Rule {
        name: "missing-compression",
        severity: Severity::Warning,
        message: "sends text without compression, though the client accepts it.",
        is_broken: is_uncompressed_text,
    },
    Rule {
        name: "missing-cache-headers",
        severity: Severity::Warning,
        message: "sends assets with no Cache-Control, Expires, ETag or Last-Modified.",
        is_broken: is_uncacheable_asset,
    },
    Rule {
        name: "missing-hsts",
        severity: Severity::Warning,
        message: "sends pages over HTTPS without Strict-Transport-Security.",
        is_broken: |exchange, response| {
            exchange.url.starts_with("https:")
                && is_page_without(response, "strict-transport-security")
        },
    },
    Rule {
        name: "missing-csp",
        severity: Severity::Info,
        message: "sends pages without a Content-Security-Policy header.",
        is_broken: |_, response| is_page_without(response, "content-security-policy"),
    },
    Rule {
        name: "missing-nosniff",
        severity: Severity::Info,
        message: "sends pages without X-Content-Type-Options.",
        is_broken: |_, response| is_page_without(response, "x-content-type-options"),
    },
];

/// Collects the responses that break a rule.
#[derive(Default)]
pub(crate) struct HeaderAudit {
    /// Their ordinals, by the rule's index in [`RULES`] and by host.
    violations: BTreeMap<(usize, String), Vec<u64>>,
}

impl HeaderAudit {
    /// Checks one exchange against every rule.
    pub(crate) fn observe(&mut self, ordinal: u64, exchange: &Exchange) {
        let (Some(200), Some(response)) = (exchange.status, &exchange.response) else {
            return;
        };
        for (rule_index, rule) in RULES.iter().enumerate() {
            if (rule.is_broken)(exchange, response) {
                let key = (rule_index, host(exchange).to_owned());
                self.violations.entry(key).or_default().push(ordinal);
            }
        }
    }

    /// The findings, by rule and then by host.
    pub(crate) fn findings(self) -> impl Iterator<Item = Finding> {
        let violations = self.violations.into_iter();
        violations.map(|((rule_index, host), ordinals)| {
            let rule = &RULES[rule_index];
            let message = format!("{host} {}", rule.message);
            new_finding(rule.name, rule.severity, message, ordinals)
        })
    }
}

fn is_uncompressed_text(exchange: &Exchange, response: &Message) -> bool {
    let accepted_codings = exchange.request.header("accept-encoding");
    let accepts_compression = accepted_codings.is_some_and(|codings| codings != "identity");
    accepts_compression
        && content_type_has_any(response, TEXT_TYPES)
        && body_length(response).is_some_and(|length| length > ONE_PACKET_BYTES)
        && response.header("content-encoding").is_none()
}

/// The length of the body or, if the capture lacks that, the declared length.
fn body_length(response: &Message) -> Option<usize> {
    match &response.body {
        Some(body) => Some(body.len()),
        None => response.header("content-length")?.parse().ok(),
    }
}

fn is_uncacheable_asset(exchange: &Exchange, response: &Message) -> bool {
    let is_absent = |name: &&str| response.header(name).is_none();
    exchange.method == "GET"
        && content_type_has_any(response, ASSET_TYPES)
        && CACHE_HEADERS.iter().all(is_absent)
}

fn is_page_without(response: &Message, header_name: &str) -> bool {
    content_type_has_any(response, &["text/html"]) && response.header(header_name).is_none()
}
