//! Decides who may call a stand-in, and adds the CORS headers for the pages that may.
//!
//! A stand-in holds recorded data, so a page from anywhere must never read it. Checking `Origin`
//! stops a call across origins. Checking `Host` stops DNS rebinding, in which a page points its own
//! domain at this address.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, Uri, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::response::refusal;

/// Which hosts and origins are allowed, besides those on loopback.
pub(super) struct Guard {
    pub listens_beyond_loopback: bool,
    /// Further names that clients may know it by, from `--allow-host`.
    pub allowed_hosts: Vec<String>,
    /// Further origins whose pages may call it, from `--allow-origin`.
    pub allowed_origins: Vec<String>,
}

impl Guard {
    /// Whether a `Host` header, such as `localhost:8080`, names this stand-in.
    fn allows_host(&self, host_header: &str) -> bool {
        let Ok(authority) = host_header.parse::<Authority>() else {
            return false;
        };
        let host = authority.host().to_ascii_lowercase();
        if is_loopback(&host) {
            return true;
        }
        // Rebinding needs a public domain. An address is none, nor is a name without a dot, such as
        // a container's.
        if self.listens_beyond_loopback && (parse_ip(&host).is_some() || !host.contains('.')) {
            return true;
        }
        let mut allowed_hosts = self.allowed_hosts.iter();
        allowed_hosts.any(|allowed| allowed.eq_ignore_ascii_case(&host))
    }

    /// Whether a page of `origin` may call: one on loopback, the stand-in's own, or an allowed one.
    fn allows_origin(&self, origin: &str, host_header: &str) -> bool {
        if let Ok(uri) = origin.parse::<Uri>()
            && uri.scheme().is_some()
            && let Some(authority) = uri.authority()
            && (is_loopback(authority.host()) || authority == host_header)
        {
            return true;
        }
        let mut allowed_origins = self.allowed_origins.iter();
        allowed_origins.any(|allowed| allowed.trim_end_matches('/') == origin)
    }
}

/// The middleware in front of every route. It answers 403 for a host or origin that is not allowed.
pub(super) async fn check(
    State(guard): State<Arc<Guard>>,
    request: Request,
    next: Next,
) -> Response {
    let host_header = request
        .headers()
        .get(header::HOST)
        .map_or("", text_or_empty);
    if !guard.allows_host(host_header) {
        return refusal(
            StatusCode::FORBIDDEN,
            "host",
            "the Host header is not a name of this stand-in",
            "Use the address that it printed, or start it with --allow-host.",
        );
    }
    // Without the CORS headers, no page of another origin can read the response.
    let Some(origin) = request.headers().get(header::ORIGIN).cloned() else {
        return next.run(request).await;
    };
    if !guard.allows_origin(text_or_empty(&origin), host_header) {
        return refusal(
            StatusCode::FORBIDDEN,
            "origin",
            "pages of this origin may not call the stand-in",
            "Serve the page on loopback, or start the stand-in with --allow-origin.",
        );
    }
    let mut response = match answer_preflight(&request) {
        Some(response) => response,
        None => next.run(request).await,
    };
    add_cors_headers(response.headers_mut(), origin);
    response
}

/// Allows whatever method and headers a CORS preflight asks for. `None` for any other request.
fn answer_preflight(request: &Request) -> Option<Response> {
    if request.method() != Method::OPTIONS {
        return None;
    }
    let requested = request.headers();
    let method = requested.get(header::ACCESS_CONTROL_REQUEST_METHOD)?;
    let mut response = StatusCode::NO_CONTENT.into_response();
    let allowed = response.headers_mut();
    allowed.insert(header::ACCESS_CONTROL_ALLOW_METHODS, method.clone());
    if let Some(header_names) = requested.get(header::ACCESS_CONTROL_REQUEST_HEADERS) {
        allowed.insert(header::ACCESS_CONTROL_ALLOW_HEADERS, header_names.clone());
    }
    Some(response)
}

/// Lets a page of `origin` send credentials, and read the response with all its headers.
fn add_cors_headers(headers: &mut HeaderMap, origin: HeaderValue) {
    // The names are listed, since with credentials a browser takes `*` for a name.
    let names: Vec<&str> = headers.keys().map(|name| name.as_str()).collect();
    if let Ok(exposed_names) = HeaderValue::try_from(names.join(", ")) {
        headers.append(header::ACCESS_CONTROL_EXPOSE_HEADERS, exposed_names);
    }
    headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
    headers.insert(
        header::ACCESS_CONTROL_ALLOW_CREDENTIALS,
        HeaderValue::from_static("true"),
    );
    headers.append(header::VARY, HeaderValue::from_static("origin"));
}

/// A header's value, or the empty string if it is not visible ASCII.
fn text_or_empty(value: &HeaderValue) -> &str {
    value.to_str().unwrap_or_default()
}

fn is_loopback(host: &str) -> bool {
    host == "localhost"
        || host.ends_with(".localhost")
        || parse_ip(host).is_some_and(|address| address.is_loopback())
}

/// Reads a host such as `10.0.0.1` or `[::1]`. `None` for a name.
fn parse_ip(host: &str) -> Option<IpAddr> {
    host.trim_matches(['[', ']']).parse().ok()
}
