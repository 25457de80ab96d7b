//! Decides who may call a stand-in, and adds the CORS headers for the pages that may.
//!
//! A stand-in holds recorded data, so a page on another site must not use it through the user's
//! browser. Each way in has its check:
//!
//! | A page could | Told by |
//! | --- | --- |
//! | Point its own domain at this address (DNS rebinding) | `Host` |
//! | Call with `fetch`, post a form, or open a WebSocket | `Origin` |
//! | Load a URL as a script, an image or a frame, which sends no `Origin` | `Sec-Fetch-Site` and `Referer` |
//!
//! Pages of the recorded origins may call only through the proxy, where the stand-in has served
//! them itself. At its own address such a page is the real site's, in some other browser.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, Uri, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use url::Url;

use super::request::{CONTROL_PREFIX, RecordedOrigin};
use super::response::refusal;

/// Which hosts and origins are allowed, besides those on loopback.
pub(super) struct Guard {
    pub listens_beyond_loopback: bool,
    /// Further names that clients may know it by, from `--allow-host`.
    pub allowed_hosts: Vec<String>,
    /// Further origins whose pages may call it, from `--allow-origin`.
    pub allowed_origins: Vec<String>,
    /// The origins that the proxy serves. Their pages may call each other through it.
    pub recorded_origins: Vec<String>,
}

impl Guard {
    /// Whether a `Host` header, such as `localhost:8080`, names this stand-in.
    pub fn allows_host(&self, host_header: &str) -> bool {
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

    /// Whether the page that made `request`, if a page did, may make it.
    fn allows_page(&self, request: &Request) -> bool {
        let headers = request.headers();
        let relation = header_text(headers, "sec-fetch-site");
        if let Some(origin) = header_text(headers, "origin") {
            // A page with `Referrer-Policy: no-referrer` posts its own forms as `null`.
            let is_own_form = origin == "null" && relation == Some("same-origin");
            return is_own_form || self.allows_origin(origin, request);
        }
        let referer = header_text(headers, "referer");
        let allows_referer = |referer: &str| {
            let url = Url::parse(referer);
            url.is_ok_and(|url| self.allows_origin(&url.origin().ascii_serialization(), request))
        };
        if is_followed_link(request) {
            return true;
        }
        match (relation, referer) {
            (Some("none" | "same-origin"), _) | (None, None) => true,
            // A browser sends no `Sec-Fetch-Site` to a plain `http` origin beyond loopback. So this
            // can be a browser only through the proxy. Else it is a program that repeats a recording.
            (None, Some(referer)) => !is_proxied(request) || allows_referer(referer),
            (Some(_), Some(referer)) => allows_referer(referer),
            (Some(_), None) if is_proxied(request) => is_page_or_asset(request),
            (Some(relation), None) => relation == "same-site",
        }
    }

    /// Whether a page of `origin` may make `request`: one on loopback, one that the stand-in serves
    /// in the same way, or an allowed one.
    fn allows_origin(&self, origin: &str, request: &Request) -> bool {
        let host_header = header_text(request.headers(), "host").unwrap_or_default();
        let is_served = |authority: &Authority| match is_proxied(request) {
            true => self.recorded_origins.iter().any(|served| served == origin),
            false => authority == host_header,
        };
        if let Ok(uri) = origin.parse::<Uri>()
            && uri.scheme().is_some()
            && let Some(authority) = uri.authority()
            && (is_loopback(authority.host()) || is_served(authority))
        {
            return true;
        }
        let mut allowed_origins = self.allowed_origins.iter();
        allowed_origins.any(|allowed| allowed.trim_end_matches('/') == origin)
    }
}

fn is_proxied(request: &Request) -> bool {
    request.extensions().get::<RecordedOrigin>().is_some()
}

/// Whether the user has clicked a link to the application. The linking page sees nothing of it.
fn is_followed_link(request: &Request) -> bool {
    let headers = request.headers();
    request.method() == Method::GET
        && header_text(headers, "sec-fetch-user") == Some("?1")
        && header_text(headers, "sec-fetch-dest") == Some("document")
        && !request.uri().path().starts_with(CONTROL_PREFIX)
}

/// Whether a browser loads this as a page, a script, an image or the like, and not for `fetch`.
///
/// A recorded page that hides its referrer must still get its CDN's files and reach its sign-in.
/// Nothing tells it from a foreign page that does the same, but neither can read such an answer.
fn is_page_or_asset(request: &Request) -> bool {
    let destination = header_text(request.headers(), "sec-fetch-dest");
    request.method() == Method::GET && destination.is_some_and(|name| name != "empty")
}

/// The middleware in front of every route. It answers 403 for a host or a page that is not allowed.
pub(super) async fn check(
    State(guard): State<Arc<Guard>>,
    request: Request,
    next: Next,
) -> Response {
    let host_header = header_text(request.headers(), "host").unwrap_or_default();
    // The proxy has checked the host of what came through it.
    if !is_proxied(&request) && !guard.allows_host(host_header) {
        return refusal(
            StatusCode::FORBIDDEN,
            "host",
            "the Host header is not a name of this stand-in",
            "Use the address that it printed, or start it with --allow-host.",
        );
    }
    if !guard.allows_page(&request) {
        return refusal(
            StatusCode::FORBIDDEN,
            "origin",
            "pages of this origin may not call the stand-in",
            "Serve the page on loopback, or start the stand-in with --allow-origin.",
        );
    }
    // Without the CORS headers, no page of another origin can read the response.
    let Some(origin) = request.headers().get(header::ORIGIN).cloned() else {
        return next.run(request).await;
    };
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

/// A header's value, which is the empty string if it is not visible ASCII.
fn header_text<'h>(headers: &'h HeaderMap, name: &str) -> Option<&'h str> {
    Some(headers.get(name)?.to_str().unwrap_or_default())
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
