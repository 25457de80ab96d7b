//! Where a browser may send requests.
//!
//! All that is not allowed is given to a proxy whose name cannot be resolved. Unlike intercepting requests, that also
//! holds for WebSockets, workers, preconnects and the browser's own traffic.

use afterwire_core::{Error, Result};
use url::{Host, Url};

use super::Actor;
use super::scenario::{Scenario, web_address};

const NOWHERE: &str = "http://blocked.invalid";

/// `None` allows all.
pub struct Origins(Option<Vec<Url>>);

impl Origins {
    pub fn of(scenario: &Scenario, start: &Url, actor: Actor) -> Result<Self> {
        let named = match (&scenario.allowed_origins, actor) {
            (Some(named), _) => named
                .iter()
                .enumerate()
                .map(|(index, own)| origin(index, own))
                .collect::<Result<_>>()?,
            (None, Actor::Scenario) => vec![plain("start_url", start.clone())?],
            (None, Actor::Person) => return Ok(Self(None)),
        };
        let origins = Self(Some(named));
        match origins.blocks(start.as_str()) {
            Some(_) => Err(Error::argument(
                "allowed_origins",
                "lacks the origin of start_url",
                "Add it.",
            )),
            None => Ok(origins),
        }
    }

    /// The origin of `url`, if that is not allowed. A WebSocket has the origin of its handshake.
    pub fn blocks(&self, url: &str) -> Option<String> {
        let url = url
            .strip_prefix("ws")
            .map_or(url.to_owned(), |rest| format!("http{rest}"));
        let origin = Url::parse(&url).ok()?.origin();
        self.0
            .as_ref()?
            .iter()
            .all(|own| own.origin() != origin)
            .then(|| origin.ascii_serialization())
    }

    /// The proxy, and the rules for what goes around it.
    pub fn proxy(&self) -> Option<(String, String)> {
        let rules = self.0.as_ref()?.iter().flat_map(|own| {
            let (host, port) = (
                own.host_str().unwrap_or_default(),
                own.port_or_known_default().unwrap_or_default(),
            );
            [own.scheme().to_owned(), own.scheme().replace("http", "ws")]
                .map(|own| format!("{own}://{host}:{port}"))
        });
        // Chromium would otherwise let every loopback address around it.
        Some((
            NOWHERE.to_owned(),
            format!("<-loopback>;{}", Vec::from_iter(rules).join(";")),
        ))
    }

    pub fn flags(&self) -> Vec<String> {
        let Some((proxy, around)) = self.proxy() else {
            return Vec::new();
        };
        let hosts = self.0.iter().flatten().filter_map(Url::host_str);
        let resolved: String = hosts
            .map(|own| format!(",EXCLUDE {}", own.trim_matches(['[', ']'])))
            .collect();
        vec![
            format!("--proxy-server={proxy}"),
            format!("--proxy-bypass-list={around}"),
            format!("--host-resolver-rules=MAP * ~NOTFOUND{resolved}"),
            "--webrtc-ip-handling-policy=disable_non_proxied_udp".to_owned(),
        ]
    }
}

fn origin(index: usize, text: &str) -> Result<Url> {
    let place = format!("allowed_origins[{index}]");
    match web_address(&place, None, text)? {
        url if url.path() == "/" && url.query().is_none() => plain(&place, url),
        _ => Err(Error::argument(
            &place,
            "is more than an origin",
            "Keep only its scheme, host and port.",
        )),
    }
}

/// Refuses a host that Chromium's rules would read as a pattern or a list.
fn plain(place: &str, url: Url) -> Result<Url> {
    let is_plain = |name: &str| {
        !name.starts_with('.')
            && name
                .bytes()
                .all(|own| own.is_ascii_alphanumeric() || b".-_".contains(&own))
    };
    match url.host() {
        Some(Host::Domain(name)) if !is_plain(name) => Err(Error::argument(
            place,
            "has no plain host name",
            "Name each origin in full.",
        )),
        _ => Ok(url),
    }
}
