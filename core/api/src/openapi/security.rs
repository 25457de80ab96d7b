//! Security schemes, from the kinds of credential that a request carried. Their values are long gone.

use alloc::collections::BTreeSet;

use afterwire_base::prelude::*;
use afterwire_base::tree::Credential;
use afterwire_capture::exchange::{Line, Message};
use serde_json::{Value, json};

use crate::words;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Scheme {
    /// A scheme of the Authorization header, in lower case.
    Http(String),
    /// Where a key is sent, and under which name.
    Key(&'static str, String),
}

impl Scheme {
    pub fn name(&self) -> String {
        match self {
            Self::Http(scheme) => words::sanitized(scheme),
            Self::Key(place, name) => words::sanitized(&format!("{place}_{name}")),
        }
    }

    pub fn definition(&self) -> Value {
        match self {
            Self::Http(scheme) => json!({"type": "http", "scheme": scheme}),
            Self::Key(place, name) => json!({"type": "apiKey", "in": place, "name": name}),
        }
    }
}

pub(super) fn of(request: &Message<'_>, line: &Line<'_>) -> BTreeSet<Scheme> {
    let (mut schemes, mut cookies) = (
        BTreeSet::new(),
        Vec::from_iter(request.cookies.iter().filter_map(|cookie| cookie.name)),
    );
    for field in request.headers.iter() {
        let name = field.name.unwrap_or_default().to_ascii_lowercase();
        match (&*name, field.credential) {
            ("authorization", Some(Credential::Scheme(scheme)))
                if !matches!(scheme, "Token" | "ApiKey" | "JWT") =>
            {
                schemes.insert(Scheme::Http(scheme.to_ascii_lowercase()));
            }
            ("cookie", Some(Credential::CookieNames(names))) => {
                cookies.extend(names.split("; ").map(Cow::Borrowed))
            }
            _ => schemes.extend(
                (name == "authorization" || is_key(&name)).then_some(Scheme::Key("header", name)),
            ),
        }
    }
    // Most cookies have nothing to do with who is asking.
    let is_session = |name: &Cow<'_, str>| {
        let has = |marks: &[&str]| {
            marks
                .iter()
                .any(|mark| name.to_ascii_lowercase().contains(mark))
        };
        has(&["sess", "sid", "auth", "token", "jwt", "login"])
            && !has(&["csrf", "xsrf"])
            && !super::shape::is_data(name)
    };
    schemes.extend(
        cookies
            .into_iter()
            .filter(is_session)
            .map(|name| Scheme::Key("cookie", name.into_owned())),
    );
    schemes.extend(
        line.parameters()
            .filter(|(name, _)| is_key(name))
            .map(|(name, _)| Scheme::Key("query", name.into_owned())),
    );
    schemes
}

fn is_key(name: &str) -> bool {
    let name = words::sanitized(name).replace('_', "");
    [
        "apikey",
        "apitoken",
        "authtoken",
        "accesstoken",
        "privatetoken",
        "subscriptionkey",
    ]
    .iter()
    .any(|ending| name.ends_with(ending))
}
