//! What keeps a browser from storing a cookie or from sending it, by RFC 6265bis as Chrome applies it.

use afterwire_base::prelude::*;
use afterwire_capture::redaction::facts::{CookieAttributes, SameSite, utc_time};

use crate::diagnosis::context::Context;
use crate::diagnosis::observed::Observed;
use crate::diagnosis::prose::quote;
use crate::diagnosis::sites::{is_public_suffix, is_within};

const SETTINGS_REASON: &str = "The browser's settings forbid it: they block third-party cookies, as a private window does, or all cookies of that site.";

const SETTINGS_REMEDY: &str = "Serve both from one site, or set the cookie as Partitioned. Until then, the user can allow the site's cookies.";

/// A value in it is `None` where only the browser's verdict is known.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Obstacle {
    Rejected(Rejection),
    /// When it did, in seconds since 1970.
    Expired(Option<i64>),
    /// It has no `Domain`, so only the host that set it gets it.
    HostOnly,
    Domain(Option<String>),
    Path(Option<String>),
    Secure,
    /// `None` for a cookie without the attribute, which counts as `Lax`.
    SameSite(Option<SameSite>),
    /// The call is to another origin, and has no cookies at all.
    NoCredentials,
    /// The call is from another site, and the cookie allows that.
    ThirdParty,
    /// The browser says that its settings forbid it.
    Settings,
    /// The browser's own name for a reason that is none of those.
    Other(String),
    Unknown,
}

/// Why a browser drops a cookie as it is set.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rejection {
    Oversized,
    SecureOverHttp,
    NoneWithoutSecure,
    PartitionedWithoutSecure,
    ForeignDomain(Option<String>),
    PublicSuffix(String),
    /// The prefix of its name.
    Prefix(Option<&'static str>),
    CrossSite(Option<SameSite>),
    Settings,
    Other(String),
}

/// Where and until when a cookie is sent.
pub struct Scope {
    /// The host that set it.
    pub host: String,
    domain: Option<String>,
    path: String,
    /// By the client's clock.
    expiry_ms: Option<f64>,
    secure: bool,
    same_site: Option<SameSite>,
}

impl Scope {
    /// The scope of a cookie that `call` sets.
    pub fn new(attributes: &CookieAttributes, call: &Observed<'_>) -> Self {
        // Without a `Path`, a cookie that `/auth/login` sets is for `/auth`.
        let folder = call.url.path.rsplit_once('/').map(|(folder, _)| folder);
        let default_path = folder.filter(|folder| !folder.is_empty()).unwrap_or("/");
        let path = attributes
            .path
            .as_deref()
            .filter(|path| path.starts_with('/'));
        Self {
            host: call.origin.host.to_string(),
            domain: attributes.domain.clone(),
            path: path.unwrap_or(default_path).to_owned(),
            expiry_ms: expiry_ms(attributes, call),
            secure: attributes.secure,
            same_site: attributes.same_site,
        }
    }

    pub fn is_replaced_by(&self, newer: &Self) -> bool {
        let domain = |scope: &'_ Self| scope.domain.clone().unwrap_or_else(|| scope.host.clone());
        self.path == newer.path && domain(self) == domain(newer)
    }

    pub fn has_expired(&self, call: &Observed<'_>) -> bool {
        self.expiry_ms
            .zip(call.started_ms)
            .is_some_and(|(expiry, now)| expiry <= now)
    }

    /// Whether the server that set a cookie meant `call` to have it.
    pub fn is_meant_for(&self, call: &Observed<'_>) -> bool {
        let host = &call.origin.host;
        *host == self.host
            || self
                .domain
                .as_ref()
                .is_some_and(|domain| is_within(host, domain))
    }

    /// What kept a stored cookie from `call`, which lacks it. `None` if the capture has not kept the
    /// call's headers, or if the cookie is for another host and another path, and so plainly not for this call.
    pub fn obstacle(
        &self,
        call: &Observed<'_>,
        context: &Context,
        has_no_cookies: bool,
    ) -> Option<Obstacle> {
        let is_for_path = is_under_path(call.url.path, &self.path);
        if call.request.is_empty() || !is_for_path && !self.is_meant_for(call) {
            return None;
        }
        let is_cross_site = context.is_cross_site(call);
        let is_frame = call
            .request
            .get("sec-fetch-dest")
            .is_some_and(|kind| kind != "document");
        let follows_link = call.is_navigation && !is_frame && call.method == "GET";
        let allows_other_sites = match self.same_site {
            Some(SameSite::None) => true,
            Some(SameSite::Lax) | None => follows_link,
            Some(SameSite::Strict) => false,
        };
        let is_cross_origin = || {
            context
                .page_of(call)
                .is_some_and(|page| page != call.origin)
        };

        Some(if !self.is_meant_for(call) {
            self.domain
                .clone()
                .map_or(Obstacle::HostOnly, |domain| Obstacle::Domain(Some(domain)))
        } else if self.domain.is_none() && call.origin.host != self.host {
            Obstacle::HostOnly
        } else if !is_for_path {
            Obstacle::Path(Some(self.path.clone()))
        } else if self.has_expired(call) {
            Obstacle::Expired(self.expiry_ms.map(|expiry| (expiry / 1e3) as i64))
        } else if self.secure && !call.origin.is_trustworthy() {
            Obstacle::Secure
        } else if is_cross_site && !allows_other_sites {
            Obstacle::SameSite(self.same_site)
        } else if is_cross_site && (!call.is_navigation || is_frame) {
            Obstacle::ThirdParty
        } else if has_no_cookies && !call.is_navigation && is_cross_origin() {
            Obstacle::NoCredentials
        } else {
            Obstacle::Unknown
        })
    }
}

fn expiry_ms(attributes: &CookieAttributes, call: &Observed<'_>) -> Option<f64> {
    let now = call.started_ms?;
    if let Some(seconds) = attributes.max_age {
        return Some(now + seconds as f64 * 1e3);
    }
    // A browser takes `Expires` by the server's clock.
    let expires_ms = attributes.expires? as f64 * 1e3;
    Some(now + expires_ms - call.server_time_ms().unwrap_or(now))
}

/// `/app/x` is under `/app`, and `/apple` is not.
fn is_under_path(path: &str, cookie_path: &str) -> bool {
    let rest = path.strip_prefix(cookie_path);
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/') || cookie_path.ends_with('/'))
}

impl Obstacle {
    /// Why a browser drops the cookie that `call` sets, if it does.
    pub fn to_storing(
        name: &str,
        attributes: &CookieAttributes,
        call: &Observed<'_>,
        context: &Context,
    ) -> Option<Self> {
        let host = &*call.origin.host;
        let other_domain = attributes
            .domain
            .as_deref()
            .filter(|&domain| domain != host);
        let is_page = call.is_navigation
            && call
                .request
                .get("sec-fetch-dest")
                .is_none_or(|kind| kind == "document");
        // Browsers from before `Sec-Fetch-Site` also took a cookie from another site.
        let is_embedded = !is_page && call.request.get("sec-fetch-site") == Some("cross-site");
        let is_lax_by_default = || {
            call.request
                .get("user-agent")
                .is_none_or(|agent| agent.contains("Chrome"))
        };
        let stays_on_site = match attributes.same_site {
            Some(same_site) => same_site != SameSite::None,
            None => is_lax_by_default(),
        };

        let rejection = if attributes.oversized {
            Rejection::Oversized
        } else if let Some(domain) = other_domain.filter(|domain| !is_within(host, domain)) {
            Rejection::ForeignDomain(Some(domain.to_owned()))
        } else if let Some(domain) = other_domain.filter(|domain| is_public_suffix(domain)) {
            Rejection::PublicSuffix(domain.to_owned())
        } else if attributes.secure && !call.origin.is_trustworthy() {
            Rejection::SecureOverHttp
        } else if let Some(prefix) = broken_prefix(name, attributes) {
            Rejection::Prefix(Some(prefix))
        } else if attributes.same_site == Some(SameSite::None) && !attributes.secure {
            Rejection::NoneWithoutSecure
        } else if attributes.partitioned && !attributes.secure {
            Rejection::PartitionedWithoutSecure
        } else if is_embedded && stays_on_site && context.is_cross_site(call) {
            Rejection::CrossSite(attributes.same_site)
        } else {
            return None;
        };
        Some(Self::Rejected(rejection))
    }

    /// Reads a reason under its name in the DevTools protocol.
    pub fn from_browser(reason: &str) -> Self {
        match reason.trim_start_matches("Schemeful") {
            "SameSiteNoneInsecure" => Self::Rejected(Rejection::NoneWithoutSecure),
            "InvalidDomain" => Self::Rejected(Rejection::ForeignDomain(None)),
            "InvalidPrefix" => Self::Rejected(Rejection::Prefix(None)),
            "NameValuePairExceedsMaxSize" => Self::Rejected(Rejection::Oversized),
            "SecureOnly" => Self::Secure,
            "NotOnPath" => Self::Path(None),
            "DomainMismatch" => Self::Domain(None),
            "SameSiteStrict" => Self::SameSite(Some(SameSite::Strict)),
            "SameSiteLax" => Self::SameSite(Some(SameSite::Lax)),
            "SameSiteUnspecifiedTreatedAsLax" => Self::SameSite(None),
            "UserPreferences" | "ThirdPartyPhaseout" | "ThirdPartyBlockedInFirstPartySet" => {
                Self::Settings
            }
            _ => Self::Other(reason.to_owned()),
        }
    }

    /// The same reason, as one that kept a cookie from being stored. A browser has one name for both.
    pub fn into_rejection(self) -> Self {
        match self {
            Self::Secure => Self::Rejected(Rejection::SecureOverHttp),
            Self::SameSite(same_site) => Self::Rejected(Rejection::CrossSite(same_site)),
            Self::Settings => Self::Rejected(Rejection::Settings),
            Self::Other(name) => Self::Rejected(Rejection::Other(name)),
            other => other,
        }
    }

    pub fn is_rejection(&self) -> bool {
        matches!(self, Self::Rejected(_))
    }

    /// Whether no attribute shows it, so that it is only the usual reason.
    pub fn is_guess(&self) -> bool {
        matches!(self, Self::NoCredentials | Self::ThirdParty | Self::Unknown)
    }

    /// Whether the cookie is for other hosts than the one that was called.
    pub fn is_about_hosts(&self) -> bool {
        matches!(self, Self::HostOnly | Self::Domain(_))
    }

    /// Whether sound applications keep cookies from calls in this way all the time.
    pub fn may_be_by_design(&self) -> bool {
        matches!(self, Self::HostOnly | Self::Domain(_) | Self::Path(_)) || self.is_guess()
    }

    pub fn reason(&self) -> String {
        match self {
            Self::Rejected(rejection) => rejection.reason(),
            Self::Expired(Some(time)) => format!("By its Max-Age or Expires, it had expired at {}.", utc_time(*time)),
            Self::Settings => SETTINGS_REASON.to_owned(),
            Self::Expired(None) => "It had expired.".to_owned(),
            Self::HostOnly => "It has no Domain, so it goes only to the very host that set it.".to_owned(),
            Self::Domain(domain) => format!("Its {} does not cover the host that was called.", attribute("Domain", domain)),
            Self::Path(path) => format!("Its {} does not cover the path that was called.", attribute("Path", path)),
            Self::Secure => "It is Secure, and the call went over plain http.".to_owned(),
            Self::SameSite(same_site) => format!("It has {}, and the call came from another site.", same_site_words(*same_site)),
            Self::NoCredentials => "Its attributes allow the call, which went to another origin and so likely did not ask for credentials.".to_owned(),
            Self::ThirdParty => "Its attributes allow the call, which came from another site. Likely it did not ask for credentials, or the browser blocks third-party cookies.".to_owned(),
            Self::Other(name) => format!("The browser calls its reason {}.", quote(name)),
            Self::Unknown => "Its attributes allow the call. Likely the call left out credentials, or a script, an extension or a setting removed the cookie.".to_owned(),
        }
    }

    pub fn remedy(&self) -> &'static str {
        match self {
            Self::Rejected(rejection) => rejection.remedy(),
            Self::Expired(_) => {
                "Sign in again. If that is too soon, give the cookie a longer life, or renew it while it is in use."
            }
            Self::HostOnly | Self::Domain(_) => {
                "Give the cookie a Domain that covers both hosts, or keep to one host."
            }
            Self::Path(_) => {
                "Set the cookie with Path=/. Without a Path, it is only for the folder of the URL that set it."
            }
            Self::Settings => SETTINGS_REMEDY,
            Self::Secure => "Make the call over https.",
            Self::SameSite(Some(SameSite::Strict)) => {
                "Use SameSite=Lax if links from other sites must work, or SameSite=None with Secure if their calls, frames or forms must."
            }
            Self::SameSite(_) => {
                "Serve both from one site, or set the cookie with SameSite=None and Secure."
            }
            Self::NoCredentials => {
                "Make the call with credentials (“include” in fetch, withCredentials in XMLHttpRequest), and allow those in the server's CORS headers."
            }
            Self::ThirdParty => {
                "Check that the call asks for credentials. If it does, serve both from one site, or set the cookie as Partitioned."
            }
            Self::Other(_) | Self::Unknown => {
                "Open the call in the browser's developer tools, whose Cookies tab says why each was left out."
            }
        }
    }
}

impl Rejection {
    fn reason(&self) -> String {
        match self {
            Self::Oversized => "It is too large: its name and value pass the 4096 bytes that a browser stores.".to_owned(),
            Self::Settings => SETTINGS_REASON.to_owned(),
            Self::SecureOverHttp => "It is Secure, and was set over plain http.".to_owned(),
            Self::NoneWithoutSecure => "It has SameSite=None without Secure.".to_owned(),
            Self::PartitionedWithoutSecure => "It is Partitioned without being Secure.".to_owned(),
            Self::ForeignDomain(domain) => format!("Its {} is not one that this host may set.", attribute("Domain", domain)),
            Self::PublicSuffix(domain) => format!("Its Domain={domain} is a public suffix, which unrelated sites share."),
            Self::Prefix(Some(prefix)) => format!("Its name has the prefix {prefix}, whose conditions it does not meet."),
            Self::Prefix(None) => "Its name has a prefix, such as __Host- or __Secure-, whose conditions it does not meet.".to_owned(),
            Self::CrossSite(same_site) => format!("It has {}, and was set in the answer to a page of another site.", same_site_words(*same_site)),
            Self::Other(name) => format!("The browser calls its reason {}.", quote(name)),
        }
    }

    fn remedy(&self) -> &'static str {
        match self {
            Self::Oversized => {
                "Keep the data on the server with only an id in the cookie, or split it over several."
            }
            Self::SecureOverHttp => {
                "Serve the site over https, or leave out Secure where it runs on plain http."
            }
            Self::NoneWithoutSecure => {
                "Add Secure and serve over https. If other sites need not send the cookie, use SameSite=Lax."
            }
            Self::PartitionedWithoutSecure => {
                "Add Secure to the partitioned cookie, and serve over https."
            }
            Self::ForeignDomain(_) | Self::PublicSuffix(_) => {
                "Leave out Domain, or set it to the site's own. Behind a proxy, the server may have the wrong idea of its public name."
            }
            Self::Prefix(_) => {
                "Set it with Secure. __Host- also needs Path=/ and no Domain, and __Http- needs HttpOnly."
            }
            Self::CrossSite(_) => {
                "Serve both from one site, or set the cookie with SameSite=None and Secure."
            }
            Self::Settings => SETTINGS_REMEDY,
            Self::Other(_) => {
                "Open the call in the browser's developer tools, whose Cookies tab says why it was refused."
            }
        }
    }
}

/// The prefix of `name`, if `attributes` do not meet its conditions.
fn broken_prefix(name: &str, attributes: &CookieAttributes) -> Option<&'static str> {
    let is_for_host = attributes.domain.is_none() && attributes.path.as_deref() == Some("/");
    let conditions = [
        ("__Secure-", true),
        ("__Host-", is_for_host),
        ("__Http-", attributes.http_only),
        ("__Host-Http-", attributes.http_only),
    ];
    let has_prefix = |prefix: &str| {
        name.get(..prefix.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(prefix))
    };
    let broken = conditions
        .into_iter()
        .find(|&(prefix, is_met)| has_prefix(prefix) && !(is_met && attributes.secure));
    broken.map(|(prefix, _)| prefix)
}

/// `Path=/app`, or `Path` if its value is unknown.
fn attribute(name: &str, value: &Option<String>) -> String {
    match value {
        Some(value) => format!("{name}={value}"),
        None => name.to_owned(),
    }
}

fn same_site_words(same_site: Option<SameSite>) -> String {
    match same_site {
        Some(rule) => format!("SameSite={rule:?}"),
        None => "no SameSite, which counts as Lax".to_owned(),
    }
}
