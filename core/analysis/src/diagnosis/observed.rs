//! One call as the rules see it, with what a browser would know of it worked out once.

use afterwire_api as api;
use afterwire_base::prelude::*;
use afterwire_base::tree::Credential;
use afterwire_capture::exchange::{Body, Exchange, Message, UrlParts};
use afterwire_capture::protocols;
use afterwire_capture::redaction::Record;
use afterwire_capture::redaction::facts::{Carrier, CredentialFacts};
use afterwire_capture::rows::Call;
use afterwire_capture::served_by;
use afterwire_capture::transfer::Transfer;
use url::Url;

use super::sites::Origin;
use crate::secrets::is_secret_name;
pub(super) use crate::triage::hash;
use crate::triage::redirect_target;

/// Statuses with which a server says that it does not know, or does not accept, who is asking. 419 is
/// Laravel's, 440 is IIS's and 498 is Esri's.
const DENIALS: &[u64] = &[401, 403, 419, 440, 498];

/// Parts of a path that show it to be about signing in.
const SIGN_IN_WORDS: &[&str] = &[
    "login",
    "logon",
    "signin",
    "sign-in",
    "sign_in",
    "authorize",
    "authenticate",
    "/sso",
    "/saml",
];

/// A call of HTTP or a WebSocket's handshake.
pub struct Observed<'c> {
    pub record: &'c Record<'c>,
    pub exchange: &'c Exchange<'c>,
    pub row: &'c Call<'c>,
    pub method: &'c str,
    pub url: UrlParts<'c>,
    /// The origin that was asked.
    pub origin: Origin<'c>,
    pub request: Headers<'c>,
    pub response: Headers<'c>,
    /// In milliseconds since 1970, by the client's clock.
    pub started_ms: Option<f64>,
    /// What its answer is by the media type, such as `script` or `fetch`.
    pub content_kind: &'static str,
    /// Whether the user's filter admits it.
    pub is_selected: bool,
    /// Whether it loads a page or a frame.
    pub is_navigation: bool,
    /// Whether the browser's cache or a service worker answered, so that the headers may not be the server's.
    pub is_answered_locally: bool,
}

/// The headers of one message that have a readable value. Credentials have none.
#[derive(Default)]
pub struct Headers<'c>(Vec<(Cow<'c, str>, Cow<'c, str>)>);

impl<'c> Headers<'c> {
    fn from_message(message: Option<&Message<'c>>) -> Self {
        /// Room for the headers of nearly any message, so that the list seldom has to grow.
        const USUAL_COUNT: usize = 24;

        let mut headers = Vec::with_capacity(USUAL_COUNT);
        if let Some(message) = message {
            let fields = message.headers.texts_of(|_| true);
            fields.for_each(|field| headers.push(field));
        }
        Self(headers)
    }

    /// The first value under that name, in any case.
    #[inline]
    pub fn get(&self, name: &str) -> Option<&str> {
        self.all(name).next()
    }

    #[inline]
    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    /// Each value under that name.
    #[inline]
    pub fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        let named = self
            .0
            .iter()
            .filter(move |(other, _)| other.eq_ignore_ascii_case(name));
        named.map(|(_, value)| value.trim_ascii())
    }

    /// The items of a header that is a list, as `GET, PUT` is.
    pub fn items(&self, name: &str) -> impl Iterator<Item = &str> {
        let items = self.all(name).flat_map(|value| value.split([',', '\n']));
        items.map(str::trim).filter(|item| !item.is_empty())
    }

    /// Each name and its value.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (&**name, &**value))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<'c> Observed<'c> {
    /// `None` for a URL that never goes to a network, such as `data:`. A flow that is not HTTP is a
    /// call to its host.
    pub fn new(
        record: &'c Record<'c>,
        exchange: &'c Exchange<'c>,
        row: &'c Call<'c>,
        is_selected: bool,
    ) -> Option<Self> {
        let (url, origin) = target(row, exchange)?;
        let entry = record.reported;
        let mut observed = Self {
            record,
            exchange,
            row,
            method: row.method.as_deref().unwrap_or("-"),
            url,
            origin,
            request: Headers::from_message(exchange.request.as_ref()),
            response: Headers::from_message(exchange.response.as_ref()),
            // HAR requires a start, so a copy has the first moment of 1970 for an unknown one.
            started_ms: row.started_ms().filter(|&start| start != 0.0),
            content_kind: row.resource_type(),
            is_selected,
            is_navigation: false,
            is_answered_locally: served_by::note(entry).is_some(),
        };
        observed.is_navigation = observed.loads_document();
        Some(observed)
    }

    fn loads_document(&self) -> bool {
        if let Some(mode) = self.request.get("sec-fetch-mode") {
            return mode == "navigate";
        }
        match self.resource_type() {
            Some(kind) => kind == "document",
            None => self
                .request
                .get("accept")
                .is_some_and(|types| types.starts_with("text/html,")),
        }
    }

    pub fn ordinal(&self) -> u64 {
        self.row.ordinal
    }

    /// Its ordinal, if the user's filter admits it.
    pub fn selected_ordinal(&self) -> Option<u64> {
        self.is_selected.then(|| self.ordinal())
    }

    pub fn status(&self) -> Option<u64> {
        self.row.status
    }

    /// Why it failed, in the recorder's words.
    pub fn error(&self) -> Option<&str> {
        self.exchange.error.as_deref()
    }

    /// The host and the route, as in `example.com/books/{id}`. It has no query, where secrets are.
    pub fn route(&self) -> String {
        let route = api::endpoint_name(self.url.path, self.row.operation.as_deref());
        format!("{}{route}", self.origin.authority())
    }

    /// A hash of the URL, which is the same however its origin is spelled.
    pub fn url_hash(&self) -> u64 {
        url_hash(&self.origin, self.url)
    }

    /// What the browser says that it asked for, such as `fetch` or `script`.
    pub fn resource_type(&self) -> Option<Cow<'c, str>> {
        let kind = self.record.reported.get("_resourceType").text()?;
        let has_upper_case = kind.starts_with(|initial: char| initial.is_ascii_uppercase());
        Some(if has_upper_case {
            kind.to_ascii_lowercase().into()
        } else {
            kind
        })
    }

    /// The response's media type, or nothing.
    pub fn mime_type(&self) -> &str {
        self.row.mime_type.as_deref().unwrap_or_default()
    }

    /// Whether it failed in a way that anybody would notice.
    pub fn has_failed(&self) -> bool {
        if !self.row.failed {
            return false;
        }
        match (self.status(), self.error()) {
            // Firefox and old versions of Chrome note no status for what came from the cache.
            (None, None) => !self.is_answered_locally && self.row.size().unwrap_or(0) == 0,
            // Chrome says so of a download, a 204 and any body that the page did not read.
            (Some(..400), Some(error)) => {
                !error.contains("_ABORTED") || error.contains("CONNECTION")
            }
            _ => true,
        }
    }

    /// Whether it is an image or a beacon, whose answer no script waits for.
    pub fn is_incidental(&self) -> bool {
        let resource_type = self.resource_type();
        let kind = self
            .request
            .get("sec-fetch-dest")
            .or(resource_type.as_deref());
        let is_unread = self.request.get("sec-fetch-mode") == Some("no-cors");
        matches!(kind, Some("image" | "ping")) || kind == Some("empty") && is_unread
    }

    /// Whether it says who it is from in a header: `Authorization`, or one such as `X-Api-Key`.
    pub fn sends_key(&self) -> bool {
        let is_key =
            |name: &str| is_secret_name(name) && !name.to_ascii_lowercase().contains("srf");
        let mut names = self.request.iter().map(|(name, _)| name);
        self.sends_header("authorization")
            || names.any(|name| !name.eq_ignore_ascii_case("cookie") && is_key(name))
    }

    pub fn is_preflight(&self) -> bool {
        self.method == "OPTIONS" && self.request.has("access-control-request-method")
    }

    pub fn is_websocket(&self) -> bool {
        self.status() == Some(101)
            || self.url.base.starts_with("ws")
            || self.request.has("sec-websocket-key")
    }

    /// Whether the rules of browsers apply: the client is one, or does not say what it is.
    pub fn may_be_from_browser(&self) -> bool {
        let agent = self.request.get("user-agent");
        agent.is_none_or(|agent| agent.contains("Mozilla")) || self.request.has("sec-fetch-site")
    }

    /// Whether the server turned the caller away, by its status or by an error under a 2xx that says so.
    pub fn is_denied(&self) -> bool {
        match self.status() {
            Some(200..300) if self.row.failed => self.has_error_about_identity(),
            Some(status) => DENIALS.contains(&status),
            None => false,
        }
    }

    fn has_error_about_identity(&self) -> bool {
        const WORDS: &[&str] = &[
            "unauth",
            "authentic",
            "expired",
            "jwt",
            "forbidden",
            "status 16",
        ];

        let failure = protocols::rpc_failure(self.exchange, self.record.arena);
        let text = failure.map(|failure| failure.with_message().to_ascii_lowercase());
        text.is_some_and(|text| WORDS.iter().any(|word| text.contains(word)))
    }

    /// Where a redirect leads.
    pub fn redirect_target(&self) -> Option<Url> {
        redirect_target(self.exchange, self.row)
    }

    /// Whether its path is like `/login`.
    pub fn is_about_signing_in(&self) -> bool {
        is_sign_in_path(self.url.path)
    }

    /// Whether it is an ordinary page that sends the user off to sign in.
    pub fn redirects_to_sign_in(&self) -> bool {
        let target = self.redirect_target();
        target.is_some_and(|target| is_sign_in_path(target.path())) && !self.is_about_signing_in()
    }

    /// When the server answered by its own clock, in milliseconds since 1970.
    pub fn server_time_ms(&self) -> Option<f64> {
        static PARSER: jiff::fmt::rfc2822::DateTimeParser =
            jiff::fmt::rfc2822::DateTimeParser::new().relaxed_weekday(true);
        // A cache answers with the date of the first response.
        if self.is_answered_locally || self.response.has("age") {
            return None;
        }
        let time = PARSER.parse_timestamp(self.response.get("date")?).ok()?;
        Some(time.as_millisecond() as f64)
    }

    /// The milliseconds of one phase, such as `wait`.
    pub fn phase_ms(&self, phase: &str) -> f64 {
        self.exchange.phase_ms(phase).unwrap_or(0.0)
    }

    /// How many bytes of the response came over the network, if the capture says.
    pub fn wire_bytes(&self) -> Option<u64> {
        let transfer = Transfer::from_exchange(self.record, self.exchange)?;
        Some(transfer.bytes)
    }

    /// The facts of the credentials in one kind of header.
    pub fn credentials(&self, carrier: Carrier) -> impl Iterator<Item = &CredentialFacts<'c>> {
        let all = self.record.credentials().iter();
        all.filter(move |facts| facts.carrier == carrier)
    }

    /// Whether the request has that header, of which the gate may have left only the name.
    pub fn sends_header(&self, name: &str) -> bool {
        let request = self.exchange.request.as_ref();
        request.is_some_and(|request| request.headers.named(name).next().is_some())
    }

    /// The names of the cookies that the request has. Evidence knows those too.
    pub fn sent_cookie_names(&self) -> Vec<&str> {
        let cookies = self.credentials(Carrier::Cookie);
        let mut names: Vec<&str> = cookies.filter_map(|facts| facts.name.as_deref()).collect();
        if let Some(request) = self.exchange.request.as_ref().filter(|_| names.is_empty()) {
            for header in request.headers.named("cookie") {
                if let Some(Credential::CookieNames(joined)) = header.credential {
                    names.extend(joined.split("; "));
                }
            }
        }
        names
    }

    pub fn request_body(&self) -> Option<Body<'c>> {
        Some(self.exchange.request.as_ref()?.body)
    }

    /// The response's body, if the capture has it whole and as text.
    pub fn response_text(&self) -> Option<Cow<'c, str>> {
        self.exchange.response.as_ref()?.body.whole_text()
    }
}

/// The URL of a call, and the origin that it asked.
fn target<'c>(row: &'c Call<'_>, exchange: &Exchange<'_>) -> Option<(UrlParts<'c>, Origin<'c>)> {
    let bare = |authority: &'c str| {
        let (host, port) = authority.rsplit_once(':').unwrap_or((authority, ""));
        Origin {
            has_tls: false,
            host: host.into(),
            port: port.parse().ok(),
        }
    };
    let Some(url) = row.url_parts() else {
        // A tunnel is asked for as `CONNECT host:443`.
        let authority = row
            .url
            .as_deref()
            .filter(|_| row.method.as_deref() == Some("CONNECT"))?;
        return Some((UrlParts::default(), bare(authority)));
    };
    let of_flow = || (!exchange.carries_http()).then(|| bare(url.authority()));
    Some((url, Origin::from_parts(url).or_else(of_flow)?))
}

/// See [`Observed::url_hash`].
pub fn url_hash(origin: &Origin<'_>, url: UrlParts<'_>) -> u64 {
    hash(&(origin, url.path, url.query))
}

fn is_sign_in_path(path: &str) -> bool {
    let path = path.to_ascii_lowercase();
    SIGN_IN_WORDS.iter().any(|word| path.contains(word)) || path.ends_with("/auth")
}
