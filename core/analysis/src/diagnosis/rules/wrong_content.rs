//! `wrong-content`: a call for JSON, a script or a style gets a web page, under a status that says all is well.

use afterwire_base::plugins::Severity;
use afterwire_base::prelude::*;

use super::Rule;
use crate::diagnosis::case::{Case, Cause};
use crate::diagnosis::context::Context;
use crate::diagnosis::effects::{Effects, Groups};
use crate::diagnosis::observed::Observed;
use crate::diagnosis::prose::{paragraph, quote};
use crate::diagnosis::server_message;

const RULE: &str = "wrong-content";

/// Words by which a title shows that its page stands between the user and the application, in lower case.
const BARRIER_WORDS: &[&str] = &[
    "sign in",
    "log in",
    "login",
    "portal",
    "proxy",
    "blocked",
    "denied",
    "just a moment",
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Wanted {
    Json,
    /// The request does not say, but its path is like an API's.
    ProbablyJson,
    Script,
    Style,
    WebSocket,
}

#[derive(Default)]
pub struct WrongContent {
    /// By the host that answered, and what was wanted.
    calls: Groups<(String, Wanted)>,
    /// For each of those calls that a redirect led to, its ordinal and the redirect's.
    redirects: Vec<(u64, u64)>,
}

impl Rule for WrongContent {
    fn observe(&mut self, call: &Observed<'_>, context: &Context) {
        if call.is_navigation || !matches!(call.status(), Some(200..300)) || !is_web_page(call) {
            return;
        }
        let redirect = context.redirected_from();
        if let Some(wanted) = wanted(call, redirect.is_some()) {
            let key = (call.origin.authority(), wanted);
            self.calls.entry(key).or_default().add(context.effect(call));
            self.redirects
                .extend(redirect.map(|redirect| (call.ordinal(), redirect)));
        }
    }

    fn conclude(self: Box<Self>, case: &mut Case<'_, '_>) -> Result<()> {
        for ((_, wanted), calls) in self.calls {
            case.explain(RULE, calls, &|call, calls| {
                let found = self
                    .redirects
                    .iter()
                    .find(|&&(target, _)| target == call.ordinal());
                describe(call, calls, wanted, found.map(|&(_, redirect)| redirect))
            })?;
        }
        Ok(())
    }
}

/// Whether the answer is a whole page. Many servers send JSON, scripts and fragments as `text/html`.
fn is_web_page(call: &Observed<'_>) -> bool {
    let is_labelled = call.mime_type().starts_with("text/html");
    let Some(body) = call
        .exchange
        .response
        .as_ref()
        .map(|response| response.body)
    else {
        return false;
    };
    // A look at the text as it is stored spares decoding every body that is labelled otherwise.
    let looks_like_markup = matches!(body.stored.value, afterwire_base::tree::Value::Text(text) if text.raw().starts_with('<'));
    if !is_labelled && !looks_like_markup {
        return false;
    }
    match call.response_text().filter(|text| !text.is_empty()) {
        Some(text) => {
            let start = text.trim_start_matches('\u{feff}').trim_start();
            let start = start[..start.floor_char_boundary(16)].to_ascii_lowercase();
            let starts_as_page = start.starts_with("<!doctype html") || start.starts_with("<html");
            starts_as_page || is_labelled && start.starts_with('<')
        }
        // Without the body, only a browser that refused it proves anything.
        None => {
            is_labelled
                && (call.error().is_some() || call.row.size() > Some(0) && asks_only_for_json(call))
        }
    }
}

fn asks_only_for_json(call: &Observed<'_>) -> bool {
    let accepted = call.request.get("accept").unwrap_or_default();
    accepted.contains("json") && !accepted.contains("html") && !accepted.contains("*/*")
}

fn wanted(call: &Observed<'_>, was_redirected: bool) -> Option<Wanted> {
    if call.is_websocket() {
        return Some(Wanted::WebSocket);
    }
    let resource_type = call.resource_type();
    let kind = call
        .request
        .get("sec-fetch-dest")
        .or(resource_type.as_deref());
    let accepted = call.request.get("accept").unwrap_or_default();
    let path = call.url.path;
    let is_unsaid = kind.is_none() && !accepted.contains("html");
    match kind {
        Some("script" | "worker" | "serviceworker" | "sharedworker") => {
            return Some(Wanted::Script);
        }
        Some("style" | "stylesheet") => return Some(Wanted::Style),
        Some("empty" | "fetch" | "xhr" | "json" | "manifest") | None => {}
        Some(_) => return None,
    }
    if is_unsaid && (path.ends_with(".js") || path.ends_with(".mjs")) {
        Some(Wanted::Script)
    } else if is_unsaid && accepted.starts_with("text/css") {
        Some(Wanted::Style)
    } else if accepted.contains("html") {
        None
    } else if asks_only_for_json(call)
        || path.ends_with(".json")
        || call.mime_type().contains("json")
    {
        Some(Wanted::Json)
    } else {
        // Pages also fetch HTML, to put it into themselves.
        let is_api =
            path.contains("/api/") || accepted.contains("json") && !path.ends_with(".html");
        let is_diverted = was_redirected && call.is_about_signing_in() && kind.is_some();
        (is_api || is_diverted).then_some(Wanted::ProbablyJson)
    }
}

fn describe(call: &Observed<'_>, calls: &Effects, wanted: Wanted, redirect: Option<u64>) -> Cause {
    let page = call.response_text().unwrap_or_default();
    let title = server_message::in_markup(&page);
    let lower_case_title = title.unwrap_or_default().to_ascii_lowercase();
    let asks_for_password = page.contains("type=\"password\"") || page.contains("type=password");
    let is_barrier = call.is_about_signing_in()
        || asks_for_password
        || BARRIER_WORDS
            .iter()
            .any(|word| lower_case_title.contains(word));
    let (reason, remedy) = if wanted == Wanted::WebSocket && !is_barrier {
        (
            "Likely a proxy dropped the Upgrade header, so that the server took it for a call for a page.",
            "Have every proxy on the way pass on Upgrade and Connection, and check the path.",
        )
    } else if is_barrier {
        (
            "Likely a sign-in, a proxy or a firewall answered in the application's place.",
            "Sign in there, or let these calls through. To a call that is no page, a server should answer with 401 and not with a form.",
        )
    } else {
        (
            "Likely nothing is at that path, and the server sends its start page for whatever it does not know.",
            "Check the path, and that the file was deployed. After a release, a page that is still open may ask for files that are gone.",
        )
    };
    let thing = match wanted {
        Wanted::Json => "JSON was",
        Wanted::ProbablyJson => "JSON was likely",
        Wanted::Script => "a script was",
        Wanted::Style => "a style sheet was",
        Wanted::WebSocket => "a WebSocket was",
    };
    let title = title.map(|title| format!("The page is titled {}.", quote(title)));
    let diversion = redirect.map(|ordinal| format!("The redirect of record {ordinal} led there."));
    let is_likely = wanted == Wanted::ProbablyJson;
    let severity = if is_likely && !is_barrier {
        Severity::Warning
    } else {
        Severity::Error
    };
    let event = format!("{calls} got a page of HTML where {thing} wanted.");
    Cause::new(severity, event, remedy)
        .because(paragraph([diversion, title, Some(reason.to_owned())]))
        .likely_if(is_likely)
        .shown_by(redirect)
}
