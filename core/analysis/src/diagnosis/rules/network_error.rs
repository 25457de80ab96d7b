//! `network-error`: calls that got no answer or a broken one, by host, with what the recorder's error means.

use afterwire_base::plugins::Severity::{self, Error, Info, Warning};
use afterwire_base::prelude::*;
use afterwire_base::wording::duration;

use super::Rule;
use crate::diagnosis::case::{Case, Cause};
use crate::diagnosis::context::Context;
use crate::diagnosis::effects::{Effects, Groups};
use crate::diagnosis::observed::Observed;
use crate::diagnosis::prose::quote;

const RULE: &str = "network-error";

/// A call that is cancelled after this many milliseconds has likely met a time limit.
const LONG_WAIT_MS: f64 = 5000.0;

struct KnownError {
    /// Parts of what Chrome, Firefox, Safari and mitmproxy call it, in lower case.
    signs: &'static [&'static str],
    severity: Severity,
    meaning: &'static str,
    remedy: &'static str,
}

const fn known(
    signs: &'static [&'static str],
    severity: Severity,
    meaning: &'static str,
    remedy: &'static str,
) -> KnownError {
    KnownError {
        signs,
        severity,
        meaning,
        remedy,
    }
}

const CANCELLED: KnownError = known(
    &["aborted", "cancelled", "canceled", "client disconnected"],
    Info,
    "The client cancelled, as it does when the user leaves a page or a script no longer needs the answer.",
    "Nothing needs doing, unless the page was waiting for it.",
);

const GIVEN_UP: KnownError = known(
    CANCELLED.signs,
    Warning,
    "The client cancelled after a long wait, likely at a time limit of its own or because the user gave up.",
    "Find out why the server took so long.",
);

const UNANSWERED: KnownError = known(
    &["no answer had come"],
    Warning,
    "The capture does not say why. The call may still have been under way, or the browser blocked it.",
    "Look in the browser's console, or record for longer.",
);

const UNKNOWN: KnownError = known(
    &[],
    Error,
    "",
    "Look in the browser's console. A log from chrome://net-export has more.",
);

/// The first that fits counts, so the more exact come first.
const KNOWN_ERRORS: &[KnownError] = &[
    known(
        &["outside allowed_origins"],
        Info,
        "The recorder kept the call from being sent.",
        "Add the origin to the scenario's allowed_origins if the page needs it.",
    ),
    known(
        &["blocked_by_client", "content blocker"],
        Warning,
        "An extension such as an ad blocker stopped the call.",
        "Try with extensions turned off.",
    ),
    known(
        &["blocked_by_administrator"],
        Error,
        "A policy of the browser's administrator forbids the address.",
        "Ask for it to be allowed.",
    ),
    known(
        &["blocked_by_csp", "csp"],
        Error,
        "The page's Content-Security-Policy does not allow the address.",
        "Add the origin to the right directive of that policy.",
    ),
    known(
        &["blocked_by_orb"],
        Error,
        "The browser withheld an answer from another origin whose type does not fit its use, such as HTML for an image.",
        "Check the address, and the answer's Content-Type.",
    ),
    known(
        &["blocked_by_response", "corp-not", "coep-"],
        Error,
        "A header of the answer forbids this use: X-Frame-Options, frame-ancestors or Cross-Origin-Resource-Policy.",
        "Have that header allow the page.",
    ),
    known(
        &[
            "name_not_resolved",
            "name_resolution_failed",
            "unknown_host",
            "name or service not known",
            "nodename nor servname",
            "getaddrinfo",
            "name resolution",
            "hostname could not be found",
        ],
        Error,
        "The host's name could not be resolved in DNS.",
        "Check its spelling, and the user's DNS and VPN.",
    ),
    known(
        &["proxy", "tunnel_connection"],
        Error,
        "The client's proxy could not be reached, or refused the connection.",
        "Check the proxy's settings, and whether it allows this host.",
    ),
    known(
        &[
            "cert_date_invalid",
            "expired_certificate",
            "certificate_expired",
            "certificate has expired",
        ],
        Error,
        "The server's certificate has expired or is not valid yet, by the client's clock.",
        "Renew the certificate, or set the client's clock right.",
    ),
    known(
        &[
            "cert_common_name_invalid",
            "bad_cert_domain",
            "hostname mismatch",
        ],
        Error,
        "The server's certificate is for another host.",
        "Get a certificate that names this host, or use the name that it has.",
    ),
    known(
        &[
            "cert_authority_invalid",
            "unknown_issuer",
            "client: unknown_ca",
            "self-signed",
            "self signed",
            "unable to get local issuer",
        ],
        Error,
        "The client does not trust the issuer of the server's certificate.",
        "Serve the whole chain. If a company's proxy opens TLS, install its authority on the client.",
    ),
    known(
        &[
            "client_auth",
            "certificate_required",
            "server: unknown_ca",
            "server: bad_certificate",
        ],
        Error,
        "The server wants a certificate from the client, and got none that it accepts.",
        "Install or choose the right one on the client.",
    ),
    known(
        &["cert"],
        Error,
        "The client does not accept the server's certificate.",
        "Open the address in a browser, which gives the details.",
    ),
    known(
        &["ssl", "tls"],
        Error,
        "The two sides could not agree on TLS.",
        "Check that the port speaks TLS, in a current version.",
    ),
    known(
        &[
            "connection_refused",
            "connection refused",
            "[errno 111]",
            "[errno 61]",
        ],
        Error,
        "The connection was refused: nothing listens at that address and port.",
        "Check that the server runs, and the port.",
    ),
    known(
        &[
            "timed_out",
            "timed out",
            "timeout",
            "[errno 60]",
            "[errno 110]",
        ],
        Error,
        "The connection timed out.",
        "Check for a firewall that drops it, and whether the server is overloaded.",
    ),
    known(
        &[
            "connection_reset",
            "connection_aborted",
            "net_reset",
            "connection reset",
        ],
        Error,
        "The connection was reset, by the server or by something on the way.",
        "Check whether the server crashed, and any firewall or proxy between.",
    ),
    known(
        &[
            "empty_response",
            "connection_closed",
            "net_interrupt",
            "closed connection",
            "connection closed",
        ],
        Error,
        "The server closed the connection without a whole answer.",
        "Check whether it crashed, or a load balancer ended an idle connection.",
    ),
    known(
        &[
            "content_length_mismatch",
            "incomplete_chunked",
            "partial_transfer",
        ],
        Error,
        "The answer ended before all of its body had come.",
        "Check whether the server failed midway, or a proxy cut it short.",
    ),
    known(
        &["content_decoding", "invalid_content_encoding"],
        Error,
        "The body is not in the Content-Encoding that it claims.",
        "Check for a proxy that decompresses it, or compresses it twice.",
    ),
    known(
        &["http2", "quic", "http/2"],
        Error,
        "The connection broke the rules of HTTP/2 or HTTP/3.",
        "Check for a malformed header or a cut body. Try over HTTP/1.1 to compare.",
    ),
    known(
        &[
            "internet_disconnected",
            "network_changed",
            "io_suspended",
            "offline",
            "unreachable",
            "no route to host",
        ],
        Error,
        "The client had no working network, or no route to that address.",
        "Check the user's connection and VPN.",
    ),
    known(
        &["too_many_redirects", "redirect_loop"],
        Error,
        "The browser gave up after too many redirects, which the capture does not have.",
        "Record again with the log preserved across pages.",
    ),
    known(
        &["unsafe_port", "port_access_not_allowed"],
        Error,
        "Browsers refuse to connect to that port.",
        "Move the server to another.",
    ),
    known(
        &["websocket"],
        Error,
        "The WebSocket could not be opened, or broke.",
        "Check that every proxy on the way passes on the Upgrade header, and how long it keeps an idle connection.",
    ),
    UNANSWERED,
];

/// Calls by the severity and the meaning of their error, and by where the fault lies.
#[derive(Default)]
pub struct NetworkError(Groups<(Severity, &'static str, String)>);

impl Rule for NetworkError {
    fn observe(&mut self, call: &Observed<'_>, context: &Context) {
        if !call.has_failed() || call.status() >= Some(400) {
            return;
        }
        let Some(known) = classify(call) else { return };
        let severity = severity(call, known);
        let error = call.error().unwrap_or_default();
        let place = if known.signs.is_empty() {
            // An error without a known meaning may be any.
            format!("{} {error}", call.origin.authority())
        } else if severity != Error || is_about_the_client(error) {
            String::new()
        } else {
            call.origin.authority()
        };
        let key = (severity, known.meaning, place);
        self.0.entry(key).or_default().add(context.effect(call));
    }

    fn conclude(self: Box<Self>, case: &mut Case<'_, '_>) -> Result<()> {
        for calls in self.0.into_values() {
            // That a blocked call got no answer goes without saying.
            let listed = calls.listed.into_iter();
            let unexplained = listed
                .filter(|effect| !case.has_explained(effect.ordinal))
                .collect();
            case.explain(RULE, unexplained, &describe)?;
        }
        Ok(())
    }
}

/// What went wrong, if the network or the browser had a part in it.
fn classify(call: &Observed<'_>) -> Option<&'static KnownError> {
    let Some(error) = call.error() else {
        return call.status().is_none().then_some(&UNANSWERED);
    };
    let error = error.to_ascii_lowercase();
    let fits = |known: &&KnownError| known.signs.iter().any(|sign| error.contains(sign));
    if let Some(known) = KNOWN_ERRORS.iter().find(fits) {
        Some(known)
    } else if !fits(&&CANCELLED) {
        Some(&UNKNOWN)
    } else if call.status().is_none() && call.row.time_ms >= Some(LONG_WAIT_MS) {
        Some(&GIVEN_UP)
    } else {
        Some(&CANCELLED)
    }
}

/// A pixel or a beacon that fails costs the user nothing.
fn severity(call: &Observed<'_>, known: &KnownError) -> Severity {
    if call.is_incidental() {
        known.severity.max(Warning)
    } else {
        known.severity
    }
}

/// Whether the fault is at the client's end, and so the same whichever host was asked.
fn is_about_the_client(error: &str) -> bool {
    const SIGNS: &[&str] = &[
        "DISCONNECTED",
        "NETWORK_CHANGED",
        "SUSPENDED",
        "OFFLINE",
        "PROXY_CONNECTION",
    ];
    SIGNS.iter().any(|sign| error.contains(sign))
}

fn describe(call: &Observed<'_>, calls: &Effects) -> Cause {
    let known = classify(call).unwrap_or(&UNKNOWN);
    let wait = call.row.time_ms.filter(|&time| time >= LONG_WAIT_MS);
    let wait = wait
        .map(|time| format!(" after {}", duration(time)))
        .unwrap_or_default();
    let event = match call.error() {
        Some(error) => format!("{calls} failed{wait} with {}.", quote(error)),
        None => format!("{calls} got no answer{wait}."),
    };
    Cause::new(severity(call, known), event, known.remedy)
        .because(known.meaning)
        .likely_if(known.meaning.contains("likely"))
}
