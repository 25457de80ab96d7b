//! `credential-malformed`: a call sends `Bearer undefined`, or the like, in place of a credential.

use afterwire_base::plugins::Severity;
use afterwire_base::prelude::*;
use afterwire_capture::redaction::facts::{Blank, Carrier};

use super::Rule;
use super::cookies::is_session_name;
use crate::diagnosis::case::{Case, Cause};
use crate::diagnosis::context::Context;
use crate::diagnosis::effects::{Effects, Groups};
use crate::diagnosis::observed::Observed;
use crate::secrets::is_secret_name;

const RULE: &str = "credential-malformed";

const REMEDY: &str = "Find out why the client has no credential at that moment. It may make the call before the sign-in has finished, or read the token under a wrong name.";

/// What was sent, as in `Authorization Bearer`, and what it held.
type Key = (String, Blank);

#[derive(Default)]
pub struct CredentialMalformed {
    refused: Groups<Key>,
    accepted: Groups<Key>,
}

impl Rule for CredentialMalformed {
    fn observe(&mut self, call: &Observed<'_>, context: &Context) {
        let is_refused =
            call.row.failed && (call.is_denied() || matches!(call.status(), Some(400 | 407 | 422)));
        if is_refused {
            // A blank cookie or key is often just unused, so those count only beside a refusal.
            let blank = blank_authorization(call).or_else(|| blank_stand_in(call));
            if let Some(key) = blank {
                self.refused
                    .entry(key)
                    .or_default()
                    .add(context.effect(call));
            }
        } else if let Some(key) = blank_authorization(call) {
            let calls = self.accepted.entry(key).or_default();
            calls.add_sample(call.selected_ordinal(), || context.effect(call));
        }
    }

    fn conclude(mut self: Box<Self>, case: &mut Case<'_, '_>) -> Result<()> {
        let event = |(label, blank): &Key, calls: &Effects| {
            format!(
                "{calls} sent {label} with no real value: it is {}.",
                blank.words()
            )
        };
        for (key, calls) in self.refused {
            let accepted = self.accepted.remove(&key).unwrap_or_default();
            let has_recovered = case.context.have_recovered(&calls);
            let severity = if has_recovered {
                Severity::Warning
            } else {
                Severity::Error
            };
            case.explain(RULE, calls, &|_, calls| {
                Cause::new(severity, event(&key, calls), REMEDY).shown_by(accepted.all_ordinals())
            })?;
        }
        for (key, calls) in &self.accepted {
            case.note(RULE, calls, &|_, calls| {
                Cause::new(Severity::Warning, event(key, calls), REMEDY).because(
                    "The server did not refuse that, and may have taken the user for a guest.",
                )
            })?;
        }
        Ok(())
    }
}

fn blank_authorization(call: &Observed<'_>) -> Option<Key> {
    let all = call.record.credentials().iter();
    let mut authorizations = all.filter(|facts| {
        matches!(
            facts.carrier,
            Carrier::Authorization | Carrier::ProxyAuthorization
        )
    });
    authorizations.find_map(|facts| facts.blank.map(|blank| (facts.label(), blank)))
}

/// A blank in what stands in for an authorization: a header such as `X-Api-Key`, or a session's cookie.
fn blank_stand_in(call: &Observed<'_>) -> Option<Key> {
    let in_header = call.request.iter().find_map(|(name, value)| {
        let blank = Blank::from_value(value.trim_start_matches("Bearer"))?;
        is_secret_name(name).then(|| (format!("the header {name}"), blank))
    });
    let in_cookie = || {
        call.credentials(Carrier::Cookie).find_map(|facts| {
            // An empty cookie is what signing out leaves behind.
            let blank = facts.blank.filter(|&blank| blank != Blank::Empty)?;
            is_session_name(facts.name.as_deref()?)
                .then(|| (format!("the {}", facts.label()), blank))
        })
    };
    in_header.or_else(|| in_cookie().filter(|_| !call.sends_header("authorization")))
}
