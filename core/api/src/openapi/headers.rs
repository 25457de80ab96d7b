//! Chooses the request headers that are parameters of an API.
//!
//! Those are the ones that its client chose to send. A credential is never one, and neither is what
//! browsers, proxies and tracers add to every request.

use afterwire_capture::exchange::Field;

use super::security::is_api_key;
use super::shape::is_data_key;

/// The headers of HTTP itself, and those that OpenAPI describes in other ways.
const ORDINARY_NAMES: &[&str] = &[
    "accept",
    "accept-charset",
    "accept-encoding",
    "accept-language",
    "b3",
    "baggage",
    "cache-control",
    "connection",
    "date",
    "dnt",
    "expect",
    "forwarded",
    "host",
    "if-modified-since",
    "if-none-match",
    "keep-alive",
    "newrelic",
    "origin",
    "pragma",
    "priority",
    "purpose",
    "referer",
    "sentry-trace",
    "te",
    "traceparent",
    "tracestate",
    "trailer",
    "transfer-encoding",
    "upgrade",
    "upgrade-insecure-requests",
    "user-agent",
    "via",
    "x-client-data",
    "x-real-ip",
    "x-requested-with",
];
const ORDINARY_PREFIXES: &[&str] = &[
    ":",
    "access-control-",
    "cf-",
    "content-",
    "postman-",
    "proxy-",
    "sec-",
    "x-amzn-trace-",
    "x-b3-",
    "x-datadog-",
    "x-forwarded-",
];
/// Parts of the names of headers that hold a credential, or guard one.
const CREDENTIAL_MARKS: &[&str] = &[
    "auth",
    "cookie",
    "credential",
    "csrf",
    "jwt",
    "passw",
    "secret",
    "session",
    "signature",
    "token",
    "xsrf",
];

/// Whether a header, whose name in lower case is `name`, is a parameter.
pub(super) fn is_parameter(name: &str, header: &Field<'_>) -> bool {
    let is_ordinary = ORDINARY_NAMES.contains(&name)
        || ORDINARY_PREFIXES
            .iter()
            .any(|prefix| name.starts_with(prefix));
    let is_key = name.ends_with("key") && !name.contains("idempotency");
    let is_credential = header.is_redacted
        || is_key
        || is_api_key(name)
        || CREDENTIAL_MARKS.iter().any(|mark| name.contains(mark));
    !(name.is_empty() || is_ordinary || is_credential || is_data_key(name))
}
