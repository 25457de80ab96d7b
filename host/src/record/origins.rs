//! Where a browser may send requests: a scenario's origins go in, and Chromium's proxy settings come out.
//!
//! Every request that is not allowed is given to a proxy whose name cannot be resolved, so it never leaves the browser.
//! Unlike intercepting requests, that also holds for WebSockets, workers, preconnects and the browser's own traffic.

use afterwire_base::error::{Error, Result};
use url::{Host, Url};

use super::Actor;
use super::scenario::{Scenario, parse_web_url};

/// The proxy for blocked requests. No name under `.invalid` exists.
const DEAD_PROXY: &str = "http://blocked.invalid";

/// The origins that a visit may reach.
pub enum Origins {
    /// Nothing is blocked.
    All,
    /// Only the origins of these URLs.
    Only(Vec<Url>),
}

/// Chromium's proxy settings.
pub struct Proxy {
    /// Where requests go by default.
    pub server: &'static str,
    /// Those that go straight to their server instead, such as `https://app.example:443;wss://app.example:443`.
    pub bypass_list: String,
}

impl Origins {
    /// The scenario's `allowed_origins`. Without those, a scenario stays at its start and a person may go anywhere.
    pub fn new(scenario: &Scenario, start_url: &Url, actor: Actor) -> Result<Self> {
        let mut allowed = Vec::new();
        match (&scenario.allowed_origins, actor) {
            (Some(origins), _) => {
                for (index, origin) in origins.iter().enumerate() {
                    allowed.push(parse_origin(&format!("allowed_origins[{index}]"), origin)?);
                }
            }
            (None, Actor::Scenario) => {
                check_host("start_url", start_url)?;
                allowed.push(start_url.clone());
            }
            (None, Actor::Person) => return Ok(Self::All),
        }

        let origins = Self::Only(allowed);
        if origins.blocked_origin(start_url.as_str()).is_some() {
            let reason = "lacks the origin of start_url";
            return Err(Error::argument("allowed_origins", reason, "Add it."));
        }
        Ok(origins)
    }

    /// The origin of `url`, if that is not allowed.
    pub fn blocked_origin(&self, url: &str) -> Option<String> {
        let Self::Only(allowed) = self else {
            return None;
        };
        // A WebSocket has the origin of its handshake: `ws:` counts as `http:`, and `wss:` as `https:`.
        let http_url = match url.strip_prefix("ws") {
            Some(rest) => format!("http{rest}"),
            None => url.to_owned(),
        };
        let origin = Url::parse(&http_url).ok()?.origin();
        let is_allowed = allowed.iter().any(|url| url.origin() == origin);
        (!is_allowed).then(|| origin.ascii_serialization())
    }

    /// The settings that block all other origins, if any are to be blocked.
    pub fn proxy(&self) -> Option<Proxy> {
        let Self::Only(allowed) = self else {
            return None;
        };
        // Without this first rule, Chromium lets every loopback address bypass the proxy.
        let mut rules = vec!["<-loopback>".to_owned()];
        for url in allowed {
            let scheme = url.scheme();
            let socket_scheme = scheme.replace("http", "ws");
            let host = url.host_str().unwrap_or_default();
            let port = url.port_or_known_default().unwrap_or_default();
            rules.push(format!("{scheme}://{host}:{port}"));
            rules.push(format!("{socket_scheme}://{host}:{port}"));
        }
        Some(Proxy {
            server: DEAD_PROXY,
            bypass_list: rules.join(";"),
        })
    }

    /// The browser's flags for the proxy, and against what would go around one: DNS lookups and WebRTC's UDP.
    pub fn flags(&self) -> Vec<String> {
        let (Self::Only(allowed), Some(proxy)) = (self, self.proxy()) else {
            return Vec::new();
        };
        let mut resolver_rules = "MAP * ~NOTFOUND".to_owned();
        for host in allowed.iter().filter_map(Url::host_str) {
            // These rules take an IPv6 address without its brackets.
            resolver_rules.push_str(",EXCLUDE ");
            resolver_rules.push_str(host.trim_matches(['[', ']']));
        }
        vec![
            format!("--proxy-server={}", proxy.server),
            format!("--proxy-bypass-list={}", proxy.bypass_list),
            format!("--host-resolver-rules={resolver_rules}"),
            "--webrtc-ip-handling-policy=disable_non_proxied_udp".to_owned(),
        ]
    }
}

/// Reads an origin such as `https://app.example:8443`. An error names `place` in the scenario.
fn parse_origin(place: &str, text: &str) -> Result<Url> {
    let url = parse_web_url(place, None, text)?;
    if url.path() != "/" || url.query().is_some() {
        let remedy = "Keep only its scheme, host and port.";
        return Err(Error::argument(place, "is more than an origin", remedy));
    }
    check_host(place, &url)?;
    Ok(url)
}

/// Refuses a host that Chromium's rules would read as a pattern or a list, such as `*.example` or `a;b`.
fn check_host(place: &str, url: &Url) -> Result<()> {
    let Some(Host::Domain(name)) = url.host() else {
        return Ok(());
    };
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b".-_".contains(&byte);
    if name.starts_with('.') || !name.bytes().all(is_plain) {
        let remedy = "Name each origin in full.";
        return Err(Error::argument(place, "has no plain host name", remedy));
    }
    Ok(())
}
