//! `sign-in-failed`: a flow of OAuth, OpenID Connect or SAML ends in an error.

mod codes;
mod oauth;
mod rounds;
mod saml;

use alloc::collections::{BTreeMap, BTreeSet};

use afterwire_base::plugins::Severity;
use afterwire_base::prelude::*;

pub(super) use self::oauth::is_handshake;
use self::rounds::Rounds;
use super::Rule;
use crate::diagnosis::case::{Case, Cause};
use crate::diagnosis::context::Context;
use crate::diagnosis::effects::Effects;
use crate::diagnosis::observed::Observed;
use crate::diagnosis::prose::{paragraph, quote, server_says};
use crate::diagnosis::server_message;

const RULE: &str = "sign-in-failed";

/// How many distinct failures are followed.
const FOLLOWED_FAILURES: usize = 1000;

/// One step of a sign-in that went wrong.
struct Failure {
    /// `OAuth` or `SAML`.
    protocol: &'static str,
    /// As in `the token request`.
    step: &'static str,
    /// The protocol's name for the error. Without one, the status says all.
    code: Option<String>,
    description: Option<String>,
}

#[derive(Default)]
pub struct SignInFailed {
    /// Calls by the code of their error, or else by their step. One error shows twice: in the provider's
    /// redirect, and in the URL of the application's callback.
    failures: BTreeMap<String, Effects>,
    rounds: Rounds,
}

impl Rule for SignInFailed {
    fn observe(&mut self, call: &Observed<'_>, context: &Context) {
        self.rounds.observe(call, context);
        let Some(failure) = failure_of(call) else {
            return;
        };
        let key = failure.code.unwrap_or_else(|| failure.step.to_owned());
        if self.failures.len() < FOLLOWED_FAILURES || self.failures.contains_key(&key) {
            self.failures
                .entry(key)
                .or_default()
                .add(context.effect(call));
        }
    }

    fn conclude(self: Box<Self>, case: &mut Case<'_, '_>) -> Result<()> {
        for mut calls in self.failures.into_values() {
            case.context.add_loops(&mut calls, &BTreeSet::new());
            case.explain(RULE, calls, &describe)?;
        }
        case.explain(RULE, self.rounds.into_endless(), &rounds::describe)
    }
}

fn failure_of(call: &Observed<'_>) -> Option<Failure> {
    if call.is_preflight() {
        return None;
    }
    oauth::failure(call).or_else(|| saml::failure(call))
}

fn describe(call: &Observed<'_>, _: &Effects) -> Cause {
    const GENERAL_REMEDY: &str = "Look the attempt up in the log of that server. Often the application's address or keys differ from what the identity provider has on file.";

    let endpoint = format!("{} {}", call.method, call.route());
    let Some(Failure {
        protocol,
        step,
        code,
        description,
    }) = failure_of(call)
    else {
        return Cause::new(
            Severity::Error,
            format!("A sign-in failed at {endpoint}."),
            GENERAL_REMEDY,
        );
    };
    let outcome = match (&code, call.status()) {
        (Some(code), _) => format!("the error {}", quote(code)),
        (None, _) if call.row.is_redirect() => "a redirect to an error page".to_owned(),
        (None, status) => format!("the status {}", status.unwrap_or_default()),
    };
    let own_words = match description {
        Some(description) => Some(server_says(&description)),
        None if code.is_none() => server_message::sentence(call),
        None => None,
    };
    let known = code.as_deref().and_then(codes::find);
    // An application tries `prompt=none` in a hidden frame, and expects it to fail for a new visitor.
    let is_silent_attempt = known.is_some_and(|known| known.is_about_interaction);
    let severity = if is_silent_attempt {
        Severity::Warning
    } else {
        Severity::Error
    };

    let event = format!("A sign-in with {protocol} failed at {step}, {endpoint}, with {outcome}.");
    let meaning = known.map(|known| known.meaning.to_owned());
    Cause::new(
        severity,
        event,
        known.map_or(GENERAL_REMEDY, |known| known.remedy),
    )
    .because(paragraph([own_words, meaning]))
}

/// The value of a field of the form that `call` posts.
fn form_field(call: &Observed<'_>, name: &str) -> Option<String> {
    let body = call.request_body().filter(|_| call.method == "POST")?;
    if !body.mime_type()?.contains("urlencoded") {
        return None;
    }
    let in_text = body.whole_text().and_then(|text| parameter(&text, name));
    in_text.or_else(|| {
        // Chrome lists a field as it was sent, and others decode it.
        let value = body.parameters().named(name).next()?.value?;
        Some(
            percent_encoding::percent_decode_str(&value)
                .decode_utf8_lossy()
                .into_owned(),
        )
    })
}

/// The value under `name` in text like `a=1&b=2`.
fn parameter(pairs: &str, name: &str) -> Option<String> {
    if !pairs.contains(name) {
        return None;
    }
    let mut pairs = form_urlencoded::parse(pairs.as_bytes());
    pairs
        .find(|(other, _)| other == name)
        .map(|(_, value)| value.into_owned())
}
