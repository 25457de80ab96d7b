//! The CORS check of the Fetch standard, and words for each way to fail it.

use afterwire_base::prelude::*;

use crate::diagnosis::observed::{Headers, Observed};
use crate::diagnosis::prose::quote;

/// Whether the page asks for cookies to be sent. The check is stricter if it does.
#[derive(Clone, Copy, PartialEq)]
pub enum Credentials {
    Omitted,
    Included,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    /// In the answer to the call itself.
    Answer(OriginFault),
    /// In the answer to its preflight.
    Preflight(OriginFault),
    /// The preflight's status, if it is known, which is no 2xx.
    PreflightStatus(Option<u64>),
    Method(String),
    Header(String),
    /// The browser's own name for a fault that is none of those.
    Other(String),
    /// The call was redirected to a sign-in, which is for pages and allows no script.
    Diverted,
    /// The capture has nothing to check.
    Unknown,
}

/// How an answer fails to allow the page's origin.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum OriginFault {
    Missing,
    Several,
    Another(String),
    WildcardWithCredentials,
    CredentialsNotAllowed,
}

impl Fault {
    pub fn in_answer(headers: &Headers<'_>, page: &str, credentials: Credentials) -> Option<Self> {
        OriginFault::find(headers, page, credentials).map(Self::Answer)
    }

    pub fn in_preflight(
        preflight: &Observed<'_>,
        page: &str,
        credentials: Credentials,
    ) -> Option<Self> {
        // A browser checks the origin first. But a status such as 401 or 404 is why that header is missing.
        if !matches!(preflight.status(), Some(200..300)) {
            return Some(Self::PreflightStatus(preflight.status()));
        }
        let answer = &preflight.response;
        if let Some(fault) = OriginFault::find(answer, page, credentials) {
            return Some(Self::Preflight(fault));
        }
        let is_wildcard = |item: &str| item == "*" && credentials == Credentials::Omitted;

        let method = preflight.request.get("access-control-request-method")?;
        let mut methods = answer.items("access-control-allow-methods");
        let is_plain = matches!(method, "GET" | "HEAD" | "POST");
        if !is_plain && !methods.any(|allowed| allowed == method || is_wildcard(allowed)) {
            return Some(Self::Method(method.to_owned()));
        }
        let is_allowed = |name: &str| {
            let mut names = answer.items("access-control-allow-headers");
            names.any(|allowed| allowed.eq_ignore_ascii_case(name) || is_wildcard(allowed))
        };
        let mut asked = preflight.request.items("access-control-request-headers");
        asked
            .find(|name| !is_allowed(name))
            .map(|name| Self::Header(name.to_owned()))
    }

    /// The browser's own verdict, which our recorder keeps under the names of the DevTools protocol.
    pub fn from_browser(call: &Observed<'_>) -> Option<Self> {
        let verdict = call.record.reported.get("response").get("_corsError");
        let name = verdict.get("corsError").text()?;
        let parameter = verdict
            .get("failedParameter")
            .text()
            .unwrap_or_default()
            .into_owned();
        let origin_fault = match name.trim_start_matches("Preflight") {
            "MissingAllowOriginHeader" => OriginFault::Missing,
            "MultipleAllowOriginValues" => OriginFault::Several,
            "AllowOriginMismatch" | "InvalidAllowOriginValue" => OriginFault::Another(parameter),
            "WildcardOriginNotAllowed" => OriginFault::WildcardWithCredentials,
            "InvalidAllowCredentials" => OriginFault::CredentialsNotAllowed,
            "InvalidStatus" | "DisallowedRedirect" => return Some(Self::PreflightStatus(None)),
            "MethodDisallowedByPreflightResponse" => return Some(Self::Method(parameter)),
            "HeaderDisallowedByPreflightResponse" => return Some(Self::Header(parameter)),
            // The preflight itself met a fault of the network, which is the cause.
            "InvalidResponse" => return None,
            _ => return Some(Self::Other(name.into_owned())),
        };
        Some(if name.starts_with("Preflight") {
            Self::Preflight(origin_fault)
        } else {
            Self::Answer(origin_fault)
        })
    }

    pub fn reason(&self, page: &str) -> String {
        match self {
            Self::Answer(fault) => format!("The answer {}.", fault.words(page)),
            Self::Preflight(fault) => format!("The answer to the preflight (OPTIONS) {}.", fault.words(page)),
            Self::PreflightStatus(Some(status @ 300..400)) => {
                format!("The preflight (OPTIONS) got a redirect, {status}, which a browser does not follow.")
            }
            Self::PreflightStatus(Some(status)) => format!("The preflight (OPTIONS) got the status {status}, and needs a 2xx."),
            Self::PreflightStatus(None) => "The preflight (OPTIONS) got a status that is no 2xx.".to_owned(),
            Self::Method(method) => {
                format!("The answer to the preflight (OPTIONS) does not list {method} in Access-Control-Allow-Methods.")
            }
            Self::Header(name) => {
                format!("The answer to the preflight (OPTIONS) does not list {name} in Access-Control-Allow-Headers.")
            }
            Self::Other(name) => format!("The browser calls the fault {}.", quote(name)),
            Self::Diverted => "A redirect had led the call to a sign-in page, so the session had likely ended.".to_owned(),
            Self::Unknown => "The browser failed the request to another origin, and the capture has no headers of an answer to check.".to_owned(),
        }
    }

    pub fn remedy(&self, page: &str, server: &str) -> String {
        let allow_origin = format!("“Access-Control-Allow-Origin: {page}”");
        match self {
            Self::Answer(fault) | Self::Preflight(fault) => match fault {
                OriginFault::Missing | OriginFault::Another(_) => {
                    format!(
                        "If that page is meant to have access, have {server} answer with {allow_origin}."
                    )
                }
                OriginFault::Several => format!(
                    "Have {server} answer with {allow_origin} once. Often both the application and a proxy add it."
                ),
                OriginFault::WildcardWithCredentials | OriginFault::CredentialsNotAllowed => {
                    format!(
                        "Have {server} answer with {allow_origin} and “Access-Control-Allow-Credentials” set to true, or make the call without credentials."
                    )
                }
            },
            Self::PreflightStatus(_) => format!(
                "Have {server} answer OPTIONS with 204 and the CORS headers, before it redirects or asks who is calling. A preflight has no credentials."
            ),
            Self::Method(method) => {
                format!("Add {method} to Access-Control-Allow-Methods at {server}.")
            }
            Self::Header(name) => format!(
                "Add {name} to Access-Control-Allow-Headers at {server}, or do not send that header."
            ),
            Self::Diverted => "Sign in again. Have the application answer a script's call with 401 in place of the redirect.".to_owned(),
            Self::Other(_) | Self::Unknown => format!(
                "Check that {server} answers with {allow_origin}. The browser's console names the header at fault, and so does a capture from a proxy or from Chrome's DevTools."
            ),
        }
    }
}

impl OriginFault {
    fn find(headers: &Headers<'_>, page: &str, credentials: Credentials) -> Option<Self> {
        let mut origins = headers
            .items("access-control-allow-origin")
            .flat_map(str::split_whitespace);
        let Some(allowed) = origins.next() else {
            return Some(Self::Missing);
        };
        let has_credentials = credentials == Credentials::Included;
        if origins.next().is_some() {
            Some(Self::Several)
        } else if allowed == "*" {
            has_credentials.then_some(Self::WildcardWithCredentials)
        } else if allowed != page {
            Some(Self::Another(allowed.to_owned()))
        } else if has_credentials && headers.get("access-control-allow-credentials") != Some("true")
        {
            Some(Self::CredentialsNotAllowed)
        } else {
            None
        }
    }

    /// The end of "The answer …".
    fn words(&self, page: &str) -> String {
        match self {
            Self::Missing => "has no Access-Control-Allow-Origin header".to_owned(),
            Self::Several => "has several values of Access-Control-Allow-Origin, and only one is allowed".to_owned(),
            Self::Another(origin) => {
                format!("has Access-Control-Allow-Origin {}, which is not exactly {page}", quote(origin))
            }
            Self::WildcardWithCredentials => {
                "has the wildcard * as Access-Control-Allow-Origin, which does not count for a call with credentials".to_owned()
            }
            Self::CredentialsNotAllowed => {
                "does not set Access-Control-Allow-Credentials to true, which a call with credentials needs".to_owned()
            }
        }
    }
}
