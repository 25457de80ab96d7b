//! Lets the stand-in's port serve as an HTTP proxy too, so that a client keeps the recorded URLs.
//!
//! Every request comes here first, and its form says where it goes:
//!
//! | Request | Goes to |
//! | --- | --- |
//! | `GET /books` | The stand-in's own routes |
//! | `GET http://shop.test/books` | The application, as the recorded origin `http://shop.test` |
//! | `CONNECT shop.test:443` | A `tunnel`, whose requests go to the application likewise |
//!
//! Invariant: a host's name is only ever compared with the recorded ones. It is never looked up,
//! and nothing connects to it.

mod authority;
mod authority_file;
mod tunnel;

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::Request;
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use hyper::service::Service;
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpStream;
use url::Url;

pub(super) use self::authority::LazyAuthority;
use super::connections;
use super::guard::Guard;
use super::request::{CONTROL_PREFIX, RecordedOrigin};
use super::response::refusal;
use crate::terminal;

/// How many refused hosts are named on standard error.
const MAX_REPORTED_HOSTS: usize = 32;

/// How many recorded origins a refusal names.
const MAX_LISTED_ORIGINS: usize = 8;

/// All that it takes to send a request to the right routes.
pub(super) struct Proxy {
    /// Every route, as it is served under the stand-in's own address.
    pub own_routes: Router,
    /// The application alone. Under a recorded origin, `/mcp` is a path like any other.
    pub application_routes: Router,
    /// It has the recorded origins, and knows the stand-in's own names.
    pub guard: Arc<Guard>,
    pub own_port: u16,
    pub authority: Arc<LazyAuthority>,
    /// The refused hosts that have been named on standard error.
    pub reported_hosts: Mutex<HashSet<String>>,
}

/// A scheme, a host and a port that a client asks the proxy for.
#[derive(Clone, PartialEq)]
struct Destination {
    /// As a browser spells it, in lower case and without a default port: `https://shop.test`.
    origin: String,
    /// An IPv6 address has its brackets.
    host: String,
    port: u16,
}

impl Destination {
    /// `authority` is a host with or without a port. `None` if it is malformed, or the scheme is
    /// not one of HTTP's.
    fn parse(scheme: &str, authority: &str) -> Option<Self> {
        // A WebSocket begins as a request to the origin with the same host and port.
        let scheme = match scheme {
            "http" | "ws" => "http",
            "https" | "wss" => "https",
            _ => return None,
        };
        let url = Url::parse(&format!("{scheme}://{authority}")).ok()?;
        Some(Self {
            origin: url.origin().ascii_serialization(),
            host: url.host_str()?.to_owned(),
            port: url.port_or_known_default()?,
        })
    }
}

impl Proxy {
    /// Answers the requests on a connection to the port.
    pub async fn serve(self: Arc<Self>, connection: TcpStream) {
        connections::serve(connection, |request| self.answer(request)).await;
    }

    async fn answer(self: &Arc<Self>, request: Request) -> Response {
        if request.method() == Method::CONNECT {
            return tunnel::open(self, request);
        }
        let uri = request.uri();
        let (Some(scheme), Some(authority)) = (uri.scheme_str(), uri.authority()) else {
            return call(&self.own_routes, request).await;
        };
        match Destination::parse(scheme, authority.as_str()) {
            Some(destination) => self.answer_as(&destination, request).await,
            None => malformed_target(),
        }
    }

    /// Answers a request in the place of `destination`.
    async fn answer_as(&self, destination: &Destination, mut request: Request) -> Response {
        let is_control = request.uri().path().starts_with(CONTROL_PREFIX);
        let is_recorded = self.is_recorded(destination);
        // The routes read `Host`, and a proxy must take the target's word over that header's.
        if let Some((_scheme, authority)) = destination.origin.split_once("://")
            && let Ok(authority) = HeaderValue::try_from(authority)
        {
            request.headers_mut().insert(header::HOST, authority);
        }

        // An address is both if the stand-in has taken the recorded server's port.
        if self.is_own(destination) && (is_control || !is_recorded) {
            return call(&self.own_routes, request).await;
        }
        if !is_recorded {
            return self.refuse_host(&destination.origin);
        }
        // A recorded origin may be a third party's, whose scripts must not read other tests' journals.
        if is_control {
            return refusal(
                StatusCode::FORBIDDEN,
                "control-route",
                "the control routes are not served under a recorded origin",
                "Call them at the address that the stand-in printed.",
            );
        }
        let origin = RecordedOrigin(destination.origin.clone());
        request.extensions_mut().insert(origin);
        call(&self.application_routes, request).await
    }

    fn is_recorded(&self, destination: &Destination) -> bool {
        self.guard.recorded_origins.contains(&destination.origin)
    }

    /// A client with a proxy for everything asks it for the stand-in's own address too.
    fn is_own(&self, destination: &Destination) -> bool {
        destination.origin.starts_with("http:")
            && destination.port == self.own_port
            && self.guard.allows_host(&destination.host)
    }

    /// A browser shows nothing of a refused `CONNECT`, so the host is named on standard error too.
    fn refuse_host(&self, name: &str) -> Response {
        let message = format!("{name} is not in the capture, and the proxy forwards nothing");
        let mut reported_hosts = self.reported_hosts.lock().expect("no holder panics");
        if reported_hosts.len() < MAX_REPORTED_HOSTS && reported_hosts.insert(name.to_owned()) {
            let remark = match reported_hosts.len() {
                MAX_REPORTED_HOSTS => " Further refused hosts are not named.",
                _ => "",
            };
            terminal::print_warning(&format!("{message}.{remark}"));
        }

        // A page cannot read this, since it has no CORS headers and no page of that host is served.
        let origins = &self.guard.recorded_origins;
        let mut listed = origins[..origins.len().min(MAX_LISTED_ORIGINS)].join(", ");
        if origins.len() > MAX_LISTED_ORIGINS {
            listed += &format!(" and {} more", origins.len() - MAX_LISTED_ORIGINS);
        }
        let hint =
            format!("Record it, or have the client bypass the proxy for it. Served: {listed}");
        refusal(StatusCode::FORBIDDEN, "unknown-host", &message, &hint)
    }
}

async fn call(routes: &Router, request: Request) -> Response {
    let service = TowerToHyperService::new(routes.clone());
    service.call(request).await.into_response()
}

fn malformed_target() -> Response {
    refusal(
        StatusCode::BAD_REQUEST,
        "malformed-target",
        "the request's target is neither an HTTP URL nor, for CONNECT, a host with a port",
        "Send a request such as GET http://shop.test/ or CONNECT shop.test:443.",
    )
}
