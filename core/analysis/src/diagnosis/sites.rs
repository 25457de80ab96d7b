//! Origins, sites and domains, as a browser compares them.
//!
//! `https://app.example.com` and `https://api.example.com` are two origins of one site, `example.com`.
//! CORS goes by origins, and cookies go by domains and sites.

use core::fmt;
use core::net::IpAddr;

use afterwire_base::prelude::*;
use afterwire_capture::exchange::UrlParts;

/// The scheme, host and port of a URL of HTTP or of a WebSocket.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Origin<'u> {
    /// Whether the scheme is `https` or `wss`.
    pub has_tls: bool,
    /// In lower case.
    pub host: Cow<'u, str>,
    /// `None` for the scheme's own.
    pub port: Option<u16>,
}

impl<'u> Origin<'u> {
    /// The origin of `url`. `None` for another scheme, such as `file` or `chrome-extension`.
    pub fn parse(url: &'u str) -> Option<Self> {
        Self::from_parts(UrlParts::parse(url)?)
    }

    pub fn from_parts(url: UrlParts<'u>) -> Option<Self> {
        let (scheme, authority) = url.base.split_once("://")?;
        let is_any_of =
            |names: [&str; 2]| names.iter().any(|name| name.eq_ignore_ascii_case(scheme));
        let has_tls = is_any_of(["https", "wss"]);
        if !has_tls && !is_any_of(["http", "ws"]) {
            return None;
        }
        let host = url.host();
        let default_port = if has_tls { 443 } else { 80 };
        let port = authority[host.len()..].trim_start_matches(':').parse().ok();
        let has_upper_case = host.bytes().any(|byte| byte.is_ascii_uppercase());
        Some(Self {
            has_tls,
            host: if has_upper_case {
                host.to_ascii_lowercase().into()
            } else {
                host.into()
            },
            port: port.filter(|&port| port != default_port),
        })
    }

    /// A copy that outlives the record.
    pub fn to_static(&self) -> Origin<'static> {
        Origin {
            has_tls: self.has_tls,
            host: self.host.to_string().into(),
            port: self.port,
        }
    }

    /// The host and any port, as in `example.com:8080`.
    pub fn authority(&self) -> String {
        match self.port {
            Some(port) => format!("{}:{port}", self.host),
            None => self.host.to_string(),
        }
    }

    /// Whether a browser takes it for safe from the network: it has TLS, or is the machine itself.
    pub fn is_trustworthy(&self) -> bool {
        self.has_tls
            || self.host == "localhost"
            || self.host.ends_with(".localhost")
            || address(&self.host).is_some_and(|address| address.is_loopback())
    }

    /// Whether both have one scheme and one site.
    pub fn is_same_site(&self, other: &Origin<'_>) -> bool {
        self.has_tls == other.has_tls && site(&self.host) == site(&other.host)
    }
}

impl fmt::Display for Origin<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scheme = if self.has_tls { "https" } else { "http" };
        write!(f, "{scheme}://{}", self.authority())
    }
}

/// The domain that somebody registered: `example.co.uk` for `www.example.co.uk`. An address, and a
/// name such as `localhost`, is a site by itself.
pub fn site(host: &str) -> &str {
    if address(host).is_some() {
        return host;
    }
    let registered = psl2::lookup(host).and_then(|domain| domain.registrable_domain());
    registered.unwrap_or(host)
}

/// Whether anybody can register a name under `domain`, as under `com` or `github.io`.
pub fn is_public_suffix(domain: &str) -> bool {
    address(domain).is_none()
        && psl2::lookup(domain).is_some_and(|domain| domain.registrable_domain().is_none())
}

/// Whether `host` is `domain`, or a name under it.
pub fn is_within(host: &str, domain: &str) -> bool {
    match host.strip_suffix(domain) {
        Some("") => true,
        Some(subdomain) => subdomain.ends_with('.') && address(host).is_none(),
        None => false,
    }
}

fn address(host: &str) -> Option<IpAddr> {
    host.trim_matches(['[', ']']).parse().ok()
}
