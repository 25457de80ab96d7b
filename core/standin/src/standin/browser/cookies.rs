//! Sets the cookies that a recorded answer set, with made-up values.
//!
//! | Cookie | Value |
//! | --- | --- |
//! | One that the answer removes | None: it is removed |
//! | A flag that the page can read, such as `logged_in=true` | The same |
//! | A token or a JSON object that the page can read | Its twin, which is also in the pages that repeat it |
//! | Any other | [`DUMMY_COOKIE`], by which a client counts as signed in, or [`ANONYMOUS`] until it is |

use afterwire_analysis::secrets::is_secret_name;
use afterwire_api::value::{Json, Map, Name, Pool, Set};
use afterwire_base::prelude::*;
use afterwire_base::tree::Credential;
use afterwire_capture::exchange::Exchange;
use percent_encoding::{percent_decode_str, utf8_percent_encode};

use super::credentials::COMPONENT;
use super::links::Links;
use super::sign_in::Step;
use crate::standin::StandIn;
use crate::standin::application::Request;
use crate::standin::message::{Answer, DUMMY_COOKIE};
use crate::standin::recordings::Recording;

const ANONYMOUS: &str = "anonymous";

const FLAGS: &[&str] = &["true", "false", "yes", "no", "on", "off", "1", "0"];

/// The attributes that are kept. Without `Expires` and `Max-Age`, a cookie lasts however old the capture is.
const ATTRIBUTES: &[&str] = &[
    "path",
    "domain",
    "httponly",
    "secure",
    "samesite",
    "partitioned",
];

#[derive(Clone)]
struct Cookie {
    name: Name,
    /// `None` if the source no longer has it, as Evidence does not.
    value: Option<Name>,
    /// Those of [`ATTRIBUTES`], as they were recorded: `Path=/; HttpOnly`.
    attributes: Name,
    is_removed: bool,
}

#[derive(Default)]
pub struct Cookies {
    by_ordinal: Map<u64, Vec<Cookie>>,
    /// Whether any recorded request had a cookie.
    are_sent: bool,
}

impl Cookies {
    /// Notes the cookies that a recording sets, instead of any that were noted for it.
    pub fn learn(&mut self, recording: &Recording, exchange: &Exchange<'_>, pool: &mut Pool) {
        let mut requests = exchange.request.iter();
        self.are_sent |= requests.any(|request| request.headers.named("cookie").next().is_some());
        let Some(response) = &exchange.response else {
            return;
        };
        let mut cookies = Vec::new();
        let mut bare_names =
            Set::from_iter(response.cookies.iter().filter_map(|cookie| cookie.name));
        for field in response.headers.iter() {
            let is_set_cookie = field
                .name
                .is_some_and(|name| name.eq_ignore_ascii_case("set-cookie"));
            match (field.credential, field.value) {
                (Some(Credential::CookieNames(names)), None) => {
                    bare_names.extend(names.split("; ").map(Cow::from))
                }
                // Chromium joins several with line breaks.
                (_, Some(lines)) if is_set_cookie => {
                    cookies.extend(
                        lines
                            .lines()
                            .filter_map(|line| Cookie::parse(line, recording, pool)),
                    );
                }
                _ => {}
            }
        }
        for name in bare_names {
            if cookies.iter().all(|cookie| *cookie.name != *name) {
                cookies.push(Cookie::named(pool.name(&name), pool.name("Path=/")));
            }
        }
        if !cookies.is_empty() {
            self.by_ordinal.insert(recording.ordinal, cookies);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.by_ordinal.is_empty()
    }

    pub fn are_set_by(&self, ordinal: u64) -> bool {
        self.by_ordinal.contains_key(&ordinal)
    }

    /// Release 0.1.0 gave every cookie one value and one path.
    pub fn as_in_first_release(&self, ordinal: Option<u64>) -> Vec<(String, String)> {
        let cookies = ordinal.and_then(|ordinal| self.by_ordinal.get(&ordinal));
        let names = Set::from_iter(cookies.into_iter().flatten().map(|cookie| &cookie.name));
        let header = |name| {
            (
                "set-cookie".to_owned(),
                format!("{name}={DUMMY_COOKIE}; Path=/"),
            )
        };
        names.into_iter().map(header).collect()
    }
}

impl Cookie {
    fn named(name: Name, attributes: Name) -> Self {
        Self {
            name,
            value: None,
            attributes,
            is_removed: false,
        }
    }

    /// What says that a client is signed in, where no recorded cookie can.
    fn marker() -> Self {
        Self::named(DUMMY_COOKIE.into(), "Path=/; HttpOnly".into())
    }

    fn parse(line: &str, recording: &Recording, pool: &mut Pool) -> Option<Self> {
        let mut parts = line.split(';').map(str::trim);
        let (name, value) = parts.next()?.split_once('=')?;
        let value = value.trim_matches('"');
        let mut is_removed = value.is_empty();
        let mut kept = Vec::new();
        for attribute in parts {
            let (key, setting) = split(attribute);
            match &*key {
                "max-age" => is_removed |= setting.parse().is_ok_and(|seconds: i64| seconds <= 0),
                "expires" => is_removed |= has_passed(setting, recording),
                _ if ATTRIBUTES.contains(&&*key) => kept.push(attribute),
                _ => {}
            }
        }
        Some(Self {
            name: pool.name(name),
            value: Some(pool.name(value)),
            attributes: pool.name(&kept.join("; ")),
            is_removed,
        })
    }

    fn is_http_only(&self) -> bool {
        self.attributes
            .split("; ")
            .any(|attribute| split(attribute).0 == "httponly")
    }

    /// Its `Set-Cookie` header. It is removed if it gets no `value`.
    fn header(&self, value: Option<&str>, origin: usize, links: &Links<'_>) -> (String, String) {
        let mut header = format!("{}={}", self.name, value.unwrap_or_default());
        // A browser takes a cookie of such a name only if it is secure.
        let must_be_secure = self.name.starts_with("__");
        let has_prefix = !links.prefix(origin).is_empty();
        for attribute in self
            .attributes
            .split("; ")
            .filter(|attribute| !attribute.is_empty())
        {
            let (key, setting) = split(attribute);
            let fits_port = match &*key {
                "path" => !has_prefix,
                "domain" | "partitioned" => false,
                "secure" => must_be_secure,
                "samesite" => must_be_secure || !setting.eq_ignore_ascii_case("none"),
                _ => true,
            };
            if links.keeps_urls() || fits_port {
                header = format!("{header}; {attribute}");
            }
        }
        if has_prefix {
            header.push_str("; Path=/");
        }
        if value.is_none() {
            header.push_str("; Max-Age=0");
        }
        ("set-cookie".to_owned(), header)
    }
}

/// `Path=/a` gives `path` and `/a`.
fn split(attribute: &str) -> (String, &str) {
    let (key, setting) = attribute.split_once('=').unwrap_or((attribute, ""));
    (key.trim().to_ascii_lowercase(), setting.trim())
}

fn has_passed(date: &str, recording: &Recording) -> bool {
    let parser = jiff::fmt::rfc2822::DateTimeParser::new().relaxed_weekday(true);
    let expiry = parser.parse_timestamp(date.replace('-', " "));
    expiry.is_ok_and(|expiry| Some(expiry) <= recording.started)
}

impl StandIn {
    /// Adds the cookies of the recording with that ordinal.
    pub(super) fn set_cookies(
        &self,
        request: &Request,
        ordinal: u64,
        links: &Links<'_>,
        answer: &mut Answer,
    ) {
        let (cookies, sign_ins) = (&self.recordings.cookies, &self.recordings.sign_ins);
        let step = sign_ins.step(ordinal);
        let is_signed_in = match step {
            Some(step) => step == Step::In,
            None => request.incoming.has_credentials || !sign_ins.has_any(),
        };
        let mut set = |cookie: &Cookie, value: Option<&str>| {
            answer
                .headers
                .push(cookie.header(value, request.origin, links));
        };

        // The server may only have forgotten the session, which a stand-in cannot do for one client.
        if step == Some(Step::Out) {
            let all = cookies.by_ordinal.iter();
            let of_origin = all.filter(|(ordinal, _)| {
                self.recordings.by_ordinal[*ordinal].origin == request.origin
            });
            let mut removed = Set::default();
            for cookie in of_origin
                .flat_map(|(_, cookies)| cookies)
                .chain([&Cookie::marker()])
            {
                let is_dummy = self.readable_value(cookie, links).is_none();
                if is_dummy && removed.insert((cookie.name.clone(), cookie.attributes.clone())) {
                    set(cookie, None);
                }
            }
        }

        let recorded = cookies
            .by_ordinal
            .get(&ordinal)
            .map_or(&[][..], Vec::as_slice);
        let mut has_dummy = false;
        for cookie in recorded {
            match self.readable_value(cookie, links) {
                _ if cookie.is_removed => set(cookie, None),
                Some(value) => set(cookie, Some(&value)),
                None if is_signed_in => {
                    set(cookie, Some(DUMMY_COOKIE));
                    has_dummy = true;
                }
                None => set(cookie, Some(ANONYMOUS)),
            }
        }

        let goes_by_cookie = !recorded.is_empty()
            || (cookies.are_sent && !self.recordings.credentials.has_authorization);
        if step == Some(Step::In) && goes_by_cookie && !has_dummy {
            set(&Cookie::marker(), Some(DUMMY_COOKIE));
        }
    }

    /// A value in the form that the page expects, if it can read the cookie and the form matters.
    fn readable_value(&self, cookie: &Cookie, links: &Links<'_>) -> Option<String> {
        let recorded = cookie.value.as_deref().filter(|_| !cookie.is_http_only())?;
        if FLAGS.contains(&&*recorded.to_ascii_lowercase()) && !is_secret_name(&cookie.name) {
            return Some(recorded.to_owned());
        }
        let decoded = percent_decode_str(recorded).decode_utf8_lossy();
        let made_up = if self.recordings.credentials.has_twin(&decoded) {
            let twin = self.to_client(decoded.as_bytes().to_vec(), links);
            String::from_utf8_lossy(&twin).into_owned()
        } else {
            let object =
                Json::parse(&decoded).filter(|value| !value.is_scalar() && !value.is_null())?;
            self.with_made_up_texts(&object).serialize()
        };
        Some(match decoded == recorded {
            true => made_up,
            false => utf8_percent_encode(&made_up, COMPONENT).to_string(),
        })
    }

    /// `{"name": "Ann", "admin": true}` gives `{"name": "afterwire", "admin": true}`.
    fn with_made_up_texts(&self, value: &Json) -> Json {
        let credentials = &self.recordings.credentials;
        match value {
            Json::Text(text) if credentials.has_twin(text) => {
                let twin = credentials.disguise(text.as_bytes().to_vec(), &|claims| claims);
                Json::from(&*String::from_utf8_lossy(&twin))
            }
            Json::Text(_) => DUMMY_COOKIE.into(),
            Json::Number(_) => Json::Number(1.into()),
            Json::List(items) => {
                Vec::from_iter(items.iter().map(|item| self.with_made_up_texts(item))).into()
            }
            Json::Object(members) => Json::object(
                members
                    .iter()
                    .map(|(name, member)| (&**name, self.with_made_up_texts(member))),
            ),
            Json::Null | Json::Bool(_) => value.clone(),
        }
    }
}
