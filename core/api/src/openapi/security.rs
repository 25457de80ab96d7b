//! Infers security schemes from the kinds of credential that a request carried.
//!
//! Invariant: a scheme has names only, and never a credential's value.

use alloc::collections::BTreeSet;

use afterwire_base::prelude::*;
use afterwire_base::tree::Credential;
use afterwire_capture::exchange::{Message, UrlParts};
use serde_json::{Value, json};

use super::shape::is_data_key;
use crate::words;

/// Prefixes of an `Authorization` header that are no registered HTTP scheme. OpenAPI describes such
/// a header as an API key.
const UNREGISTERED_SCHEMES: &[&str] = &["Token", "ApiKey", "JWT"];

/// How the names of API keys end, in lower case and without punctuation.
const API_KEY_ENDINGS: &[&str] = &[
    "apikey",
    "apitoken",
    "authtoken",
    "accesstoken",
    "privatetoken",
    "subscriptionkey",
];

/// Parts of the names of cookies that say who is asking.
const SESSION_MARKS: &[&str] = &["sess", "sid", "auth", "token", "jwt", "login"];

/// Parts of the names of cookies that only guard against forged requests.
const CSRF_MARKS: &[&str] = &["csrf", "xsrf"];

/// One way to send a credential.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Scheme {
    /// A scheme of the `Authorization` header, in lower case.
    Http(String),
    /// A key that is sent under `name`, in a `header`, a `cookie` or the `query`.
    ApiKey {
        location: &'static str,
        name: String,
    },
}

impl Scheme {
    fn api_key(location: &'static str, name: impl Into<String>) -> Self {
        let name = name.into();
        Self::ApiKey { location, name }
    }

    /// What the document calls it, such as `bearer` or `header_x_api_key`.
    pub fn name(&self) -> String {
        match self {
            Self::Http(scheme) => words::to_identifier(scheme),
            Self::ApiKey { location, name } => words::to_identifier(&format!("{location}_{name}")),
        }
    }

    /// Its Security Scheme Object.
    pub fn definition(&self) -> Value {
        match self {
            Self::Http(scheme) => json!({"type": "http", "scheme": scheme}),
            Self::ApiKey { location, name } => {
                json!({"type": "apiKey", "in": location, "name": name})
            }
        }
    }
}

/// The schemes of all the credentials in one request.
pub(super) fn schemes_in(request: &Message<'_>, line: &UrlParts<'_>) -> BTreeSet<Scheme> {
    let mut schemes = BTreeSet::new();
    let mut cookie_names: Vec<_> = request
        .cookies
        .iter()
        .filter_map(|cookie| cookie.name)
        .collect();
    for header in request.headers.iter() {
        let name = header.name.unwrap_or_default().to_ascii_lowercase();
        match (name.as_str(), header.credential) {
            ("authorization", Some(Credential::Scheme(scheme)))
                if !UNREGISTERED_SCHEMES.contains(&scheme) =>
            {
                schemes.insert(Scheme::Http(scheme.to_ascii_lowercase()));
            }
            ("cookie", Some(Credential::CookieNames(names))) => {
                cookie_names.extend(names.split("; ").map(Cow::Borrowed));
            }
            _ if name == "authorization" || is_api_key(&name) => {
                schemes.insert(Scheme::api_key("header", name));
            }
            _ => {}
        }
    }
    for name in cookie_names {
        if is_session_cookie(&name) {
            schemes.insert(Scheme::api_key("cookie", name));
        }
    }
    for (name, _value) in line.parameters() {
        if is_api_key(&name) {
            schemes.insert(Scheme::api_key("query", name));
        }
    }
    schemes
}

/// Whether a header or a query parameter is named like an API key, as `X-API-Key` is.
pub(super) fn is_api_key(name: &str) -> bool {
    let bare_name = words::to_identifier(name).replace('_', "");
    API_KEY_ENDINGS
        .iter()
        .any(|ending| bare_name.ends_with(ending))
}

/// Whether a cookie is named like one that says who is asking. Most have nothing to do with that.
fn is_session_cookie(name: &str) -> bool {
    let lower_case = name.to_ascii_lowercase();
    let has_any = |marks: &[&str]| marks.iter().any(|mark| lower_case.contains(mark));
    // A name that looks generated is a captured value, and must stay out of the document.
    has_any(SESSION_MARKS) && !has_any(CSRF_MARKS) && !is_data_key(name)
}
