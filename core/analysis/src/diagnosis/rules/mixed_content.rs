//! `mixed-content`: a page that came over `https` asks for something over `http`.

use afterwire_base::plugins::Severity;
use afterwire_base::prelude::*;

use super::Rule;
use crate::diagnosis::case::{Case, Cause};
use crate::diagnosis::context::Context;
use crate::diagnosis::effects::Groups;
use crate::diagnosis::observed::Observed;

const RULE: &str = "mixed-content";

const REMEDY: &str = "Change the address to https or wss. If the server builds it behind a proxy that ends TLS, have the server trust X-Forwarded-Proto.";

/// Calls by the host that they asked.
#[derive(Default)]
pub struct MixedContent {
    /// The browser gave this as its reason.
    refused: Groups<String>,
    /// They got no answer, and the capture does not say why.
    unanswered: Groups<String>,
    loaded: Groups<String>,
}

impl Rule for MixedContent {
    fn observe(&mut self, call: &Observed<'_>, context: &Context) {
        let host = || call.origin.authority();
        if call.row.failed && is_refused_as_mixed(call) {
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
                calls.add_sample(call.is_selected, || context.effect(call));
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
                case.explain(RULE, calls, &|_, calls| {
                    let event = format!("The browser{hedge} blocked {calls} as mixed content.");
                    Cause::new(Severity::Error, event, REMEDY)
                        .because(REASON)
                        .likely_if(is_likely)
                })?;
            }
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
