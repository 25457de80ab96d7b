//! `mixed-content`: a page that came over `https` asks for something over `http`.

use alloc::collections::BTreeMap;

use afterwire_base::plugins::Severity;
use afterwire_base::prelude::*;
use afterwire_capture::exchange::UrlParts;

use super::Rule;
use crate::diagnosis::case::{Case, Cause};
use crate::diagnosis::context::Context;
use crate::diagnosis::effects::{Effect, Groups};
use crate::diagnosis::observed::{Observed, hash};
use crate::diagnosis::prose::paragraph;
use crate::diagnosis::sites::Origin;

const RULE: &str = "mixed-content";

const REMEDY: &str = "Change the address to https or wss. If the server builds it behind a proxy that ends TLS, have the server trust X-Forwarded-Proto.";

/// How many redirects, and how many hosts' unanswered calls, are watched at a time.
const WATCHED_CALLS: usize = 1000;

/// What a browser fetches over https in place of http, as `Sec-Fetch-Dest` or `_resourceType` names it.
const UPGRADED_KINDS: &[&str] = &["image", "audio", "video", "media"];

/// Calls by the host that they asked.
#[derive(Default)]
pub struct MixedContent {
    /// The browser gave this as its reason.
    refused: Groups<String>,
    /// They got no answer, and the capture does not say why.
    unanswered: Groups<String>,
    loaded: Groups<String>,
    /// Redirects to plain http that no call has followed, by a hash of the host and path that they lead to.
    dead_ends: BTreeMap<u64, DeadEnd>,
    /// For each host, the ordinal of its latest secure call that has neither an answer nor an error.
    /// Playwright leaves a call so if its redirect is blocked.
    unfinished: BTreeMap<String, u64>,
    /// For each refused call that a redirect led to, by its ordinal.
    sources: BTreeMap<u64, Source>,
}

/// A redirect to plain http. A proxy and Chrome's DevTools have no record of the call that was then blocked.
struct DeadEnd {
    effect: Effect,
    host: String,
    /// Whether the capture says that the call failed.
    has_error: bool,
}

/// The call that was redirected.
#[derive(Clone, Copy)]
struct Source {
    ordinal: u64,
    is_guess: bool,
}

impl Rule for MixedContent {
    fn observe(&mut self, call: &Observed<'_>, context: &Context) {
        let host = || call.origin.authority();
        self.observe_redirect(call, context);
        if call.row.failed && is_refused_as_mixed(call) {
            self.note_source(call, context);
            self.refused
                .entry(host())
                .or_default()
                .add(context.effect(call));
            return;
        }
        if call.origin.is_trustworthy() || call.is_navigation || !call.exchange.carries_http() {
            return;
        }
        let has_secure_page = context.page_of(call).is_some_and(|page| page.has_tls);
        if !has_secure_page || !call.may_be_from_browser() || call.method == "CONNECT" {
            return;
        }
        if call.status().is_some() {
            // The browser itself may have redirected it to https.
            if !call.response.has("non-authoritative-reason") {
                let calls = self.loaded.entry(host()).or_default();
                calls.add_sample(call.selected_ordinal(), || context.effect(call));
            }
        } else if call.error().is_none_or(says_nothing_of_the_network) {
            self.unanswered
                .entry(host())
                .or_default()
                .add(context.effect(call));
        }
    }

    fn conclude(self: Box<Self>, case: &mut Case<'_, '_>) -> Result<()> {
        const REASON: &str = "The page came over https, and may not use plain http or ws.";

        for (groups, is_likely) in [(self.refused, false), (self.unanswered, true)] {
            let hedge = if is_likely { " likely" } else { "" };
            for calls in groups.into_values() {
                let sources = calls
                    .ordinals()
                    .filter_map(|ordinal| self.sources.get(&ordinal));
                let sources: Vec<Source> = sources.copied().collect();
                let ordinals = || sources.iter().map(|source| source.ordinal);
                let diversion = sources.first().map(Source::sentence);
                case.excuse(ordinals());
                case.explain(RULE, calls, &|_, calls| {
                    let event = format!("The browser{hedge} blocked {calls} as mixed content.");
                    Cause::new(Severity::Error, event, REMEDY)
                        .because(paragraph([Some(REASON.to_owned()), diversion.clone()]))
                        .shown_by(ordinals())
                        .likely_if(is_likely)
                })?;
            }
        }
        let mut dead_ends: Vec<DeadEnd> = self.dead_ends.into_values().collect();
        dead_ends.sort_by_key(|dead_end| dead_end.effect.ordinal);
        let mut redirects: Groups<(bool, String)> = Groups::default();
        for DeadEnd {
            effect,
            host,
            has_error,
        } in dead_ends
        {
            redirects.entry((has_error, host)).or_default().add(effect);
        }
        for ((has_error, _), calls) in redirects {
            let severity = if has_error {
                Severity::Error
            } else {
                Severity::Warning
            };
            case.explain(RULE, calls, &|_, calls| {
                let event = format!("The browser likely blocked the redirect of {calls} as mixed content: it leads to plain http, and no call followed.");
                Cause::new(severity, event, REMEDY).because(REASON).likely_if(true)
            })?;
        }
        for calls in self.loaded.values() {
            case.note(RULE, calls, &|_, calls| {
                let event = format!("A page that came over https loaded {calls} over plain http.");
                Cause::new(Severity::Warning, event, REMEDY)
                    .because("This browser allowed it. Current ones block such a call, or try https in its place.")
            })?;
        }
        Ok(())
    }
}

impl MixedContent {
    /// Notes a redirect from a secure page's call to plain http, and forgets the one that `call` follows.
    fn observe_redirect(&mut self, call: &Observed<'_>, context: &Context) {
        // Under either scheme, since HSTS or the page's policy may have upgraded the call.
        if !self.dead_ends.is_empty() {
            self.dead_ends
                .remove(&hash(&(&call.origin.host, call.url.path)));
        }
        if !call.origin.has_tls || call.is_navigation {
            return;
        }
        if call.status().is_none()
            && call.error().is_none()
            && self.unfinished.len() < WATCHED_CALLS
        {
            self.unfinished
                .insert(call.origin.host.to_string(), call.ordinal());
        }
        if let Some(target) = insecure_target(call, context)
            && self.dead_ends.len() < WATCHED_CALLS
        {
            // Chrome's error for a blocked call is an empty text, and null for one that did not fail.
            let error = call.record.reported.get("response").get("_error");
            let dead_end = DeadEnd {
                effect: context.effect(call),
                host: call.origin.authority(),
                has_error: call.error().is_some() || error.text().is_some(),
            };
            self.dead_ends.insert(target, dead_end);
        }
    }

    /// Notes the redirect that led to a `refused` call, if one did.
    fn note_source(&mut self, refused: &Observed<'_>, context: &Context) {
        let redirect = context.redirected_from();
        let source = redirect.or_else(|| self.unfinished.remove(&*refused.origin.host));
        if let Some(ordinal) = source.filter(|_| self.sources.len() < WATCHED_CALLS) {
            let is_guess = redirect.is_none();
            self.sources
                .insert(refused.ordinal(), Source { ordinal, is_guess });
        }
    }
}

impl Source {
    fn sentence(&self) -> String {
        let ordinal = self.ordinal;
        if self.is_guess {
            format!("Likely record {ordinal}, which has no answer, was redirected there.")
        } else {
            format!("The redirect of record {ordinal} led there.")
        }
    }
}

/// A hash of the host and path that `call` is redirected to, if its page may not go there.
fn insecure_target(call: &Observed<'_>, context: &Context) -> Option<u64> {
    if !call.row.is_redirect() || !call.exchange.location()?.starts_with("http:") {
        return None;
    }
    let url = call.redirect_target()?;
    let target = UrlParts::parse(url.as_str())?;
    let origin = Origin::from_parts(target)?;
    let resource_type = call.resource_type();
    let kind = call
        .request
        .get("sec-fetch-dest")
        .or(resource_type.as_deref())?;
    let is_forbidden = !origin.is_trustworthy()
        && !UPGRADED_KINDS.contains(&kind)
        && !call.is_preflight()
        && context.page_of(call)?.has_tls;
    is_forbidden.then(|| hash(&(&origin.host, target.path)))
}

fn is_refused_as_mixed(call: &Observed<'_>) -> bool {
    let response = call.record.reported.get("response");
    response.get("_blockedReason").is_text(RULE)
        || call.error().is_some_and(|error| error.contains(RULE))
}

/// A call that was refused or timed out had left the browser, and so was not blocked.
fn says_nothing_of_the_network(error: &str) -> bool {
    [
        "ERR_FAILED",
        "ERR_ACCESS_DENIED",
        "NS_ERROR_CONTENT_BLOCKED",
    ]
    .iter()
    .any(|name| error.contains(name))
}
