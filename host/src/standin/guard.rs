//! Who may call a stand-in.
//!
//! It holds recorded data, so a page from anywhere must not read it: neither across origins, nor by pointing its own
//! domain at this address.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderValue, Method, StatusCode, Uri, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::http::failure;

pub struct Guard {
    /// Whether it listens beyond loopback.
    pub is_exposed: bool,
    /// Further names that clients may know it by.
    pub hosts: Vec<String>,
    /// Further origins whose pages may call it.
    pub origins: Vec<String>,
}

fn address(host: &str) -> Option<IpAddr> {
    host.trim_matches(['[', ']']).parse().ok()
}

fn is_loopback(host: &str) -> bool {
    host == "localhost"
        || host.ends_with(".localhost")
        || address(host).is_some_and(|own| own.is_loopback())
}

impl Guard {
    fn admits_host(&self, authority: &str) -> bool {
        let Ok(host) = authority
            .parse::<Authority>()
            .map(|own| own.host().to_ascii_lowercase())
        else {
            return false;
        };
        // Nobody outside can own an address, or a name without a dot such as a container's.
        let is_local = || address(&host).is_some() || !host.contains('.');
        is_loopback(&host)
            || (self.is_exposed && is_local())
            || self.hosts.iter().any(|own| own.eq_ignore_ascii_case(&host))
    }

    fn admits_origin(&self, origin: &str, authority: &str) -> bool {
        let is_near = |uri: Uri| {
            uri.scheme().is_some()
                && uri
                    .authority()
                    .is_some_and(|own| is_loopback(own.host()) || own == authority)
        };
        origin.parse().is_ok_and(is_near)
            || self
                .origins
                .iter()
                .any(|own| own.trim_end_matches('/') == origin)
    }
}

pub async fn check(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let (sent, is_options) = (
        request.headers().clone(),
        request.method() == Method::OPTIONS,
    );
    let text = |name| {
        sent.get(name)
            .map(|own: &HeaderValue| own.to_str().unwrap_or_default())
    };
    let authority = text(header::HOST).unwrap_or_default();
    if !guard.admits_host(authority) {
        return failure(
            StatusCode::FORBIDDEN,
            "host",
            "the Host header is not a name of this stand-in",
            "Use the address that it printed, or start it with --allow-host.",
        );
    }
    let Some(origin) = sent.get(header::ORIGIN).cloned() else {
        return next.run(request).await;
    };
    if !guard.admits_origin(text(header::ORIGIN).unwrap_or_default(), authority) {
        return failure(
            StatusCode::FORBIDDEN,
            "origin",
            "pages of this origin may not call the stand-in",
            "Serve the page on loopback, or start the stand-in with --allow-origin.",
        );
    }
    let asked = |name| sent.get(name).cloned();
    let mut response = match asked(header::ACCESS_CONTROL_REQUEST_METHOD).filter(|_| is_options) {
        Some(method) => {
            let headers = asked(header::ACCESS_CONTROL_REQUEST_HEADERS)
                .map(|own| [(header::ACCESS_CONTROL_ALLOW_HEADERS, own)]);
            (
                StatusCode::NO_CONTENT,
                [(header::ACCESS_CONTROL_ALLOW_METHODS, method)],
                headers,
                (),
            )
                .into_response()
        }
        None => next.run(request).await,
    };
    // With credentials, `*` would be taken for a name.
    let names = Vec::from_iter(response.headers().keys().map(|name| name.as_str())).join(", ");
    let headers = response.headers_mut();
    headers.extend(
        HeaderValue::try_from(names).map(|names| (header::ACCESS_CONTROL_EXPOSE_HEADERS, names)),
    );
    headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
    headers.insert(
        header::ACCESS_CONTROL_ALLOW_CREDENTIALS,
        HeaderValue::from_static("true"),
    );
    headers.append(header::VARY, HeaderValue::from_static("origin"));
    response
}
