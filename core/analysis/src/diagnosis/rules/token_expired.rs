//! `token-expired`: a call sends a JSON Web Token outside the time in which it is valid.

use alloc::collections::{BTreeMap, BTreeSet};

use afterwire_base::plugins::Severity;
use afterwire_base::prelude::*;
use afterwire_capture::redaction::facts::{Carrier, TokenTimes, utc_time};

use super::Rule;
use super::cookies::is_session_name;
use crate::diagnosis::case::{Case, Cause};
use crate::diagnosis::context::Context;
use crate::diagnosis::effects::{Effects, Groups};
use crate::diagnosis::observed::Observed;
use crate::diagnosis::prose::{paragraph, recovery, time_span};
use crate::secrets::is_secret_name;

const RULE: &str = "token-expired";

/// How many seconds past its time a server may knowingly accept a token, to allow for clocks that differ.
const LEEWAY_SECONDS: i64 = 300;

/// Clocks that are this many seconds apart are worth a mention.
const NOTABLE_SKEW_SECONDS: i64 = 60;

#[derive(Default)]
pub struct TokenExpired {
    refused: Groups<Key>,
    accepted: Groups<Key>,
    /// The ordinals of other redirects with a stale token, which matter only if they are in a loop.
    redirects: BTreeMap<Key, BTreeSet<u64>>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    /// As in `the Authorization header`.
    place: String,
    is_early: bool,
}

/// A token outside its time.
struct Stale {
    key: Key,
    /// Its `exp`, or if it is early, its `nbf` or `iat`.
    limit: i64,
    /// When it was judged.
    now: i64,
}

impl Rule for TokenExpired {
    fn observe(&mut self, call: &Observed<'_>, context: &Context) {
        let is_refused = call.is_denied() || call.redirects_to_sign_in();
        if is_refused || call.row.is_redirect() {
            let Some(Stale { key, .. }) = stale_token(call) else {
                return;
            };
            let refused = self.refused.entry(key.clone()).or_default();
            if is_refused {
                refused.add(context.effect(call));
            } else {
                self.redirects
                    .entry(key)
                    .or_default()
                    .insert(call.ordinal());
            }
        } else if !call.row.failed && has_long_expired_authorization(call) {
            // The server's clock has the last word.
            if let Some(stale) = stale_token(call) {
                let calls = self.accepted.entry(stale.key).or_default();
                calls.add_sample(call.selected_ordinal(), || context.effect(call));
            }
        }
    }

    fn conclude(mut self: Box<Self>, case: &mut Case<'_, '_>) -> Result<()> {
        for (key, mut calls) in self.refused {
            let redirects = self.redirects.remove(&key).unwrap_or_default();
            case.context.add_loops(&mut calls, &redirects);
            let has_recovered = case.context.have_recovered(&calls);
            case.explain(RULE, calls, &|call, calls| {
                describe_refusal(call, calls, has_recovered)
            })?;
        }
        for calls in self.accepted.values() {
            case.note(RULE, calls, &|call, calls| {
                let remedy = "Check that the server verifies a token's expiry, and that the client renews the token.";
                Cause::new(Severity::Warning, event(call, calls), remedy)
                    .because("The server answered all the same.")
            })?;
        }
        Ok(())
    }
}

fn has_long_expired_authorization(call: &Observed<'_>) -> bool {
    let mut tokens = call
        .credentials(Carrier::Authorization)
        .filter_map(|facts| facts.token);
    let expiry = tokens.next().and_then(|times| times.exp);
    let sent = call.started_ms.map(whole_seconds);
    sent.zip(expiry)
        .is_some_and(|(sent, expiry)| sent.saturating_sub(expiry) > LEEWAY_SECONDS)
}

/// The token by which the call says who it is from, if that was outside its time.
fn stale_token(call: &Observed<'_>) -> Option<Stale> {
    let now = whole_seconds(call.server_time_ms().or(call.started_ms)?);
    tokens(call).into_iter().find_map(|(place, times)| {
        let start = times.nbf.max(times.iat);
        let (limit, is_early) = match (times.exp, start) {
            (Some(expiry), _) if expiry <= now => (expiry, false),
            // `Date` is cut to whole seconds, and a server may keep one for a second.
            (_, Some(start)) if start > now.saturating_add(1) => (start, true),
            _ => return None,
        };
        let key = Key { place, is_early };
        Some(Stale { key, limit, now })
    })
}

/// The tokens that a server would judge, with their places. It goes by an authorization if there is one.
fn tokens(call: &Observed<'_>) -> Vec<(String, TokenTimes)> {
    if let Some(facts) = call.credentials(Carrier::Authorization).next() {
        return Vec::from_iter(
            facts
                .token
                .map(|times| ("the Authorization header".to_owned(), times)),
        );
    }
    let in_headers = call.request.iter().filter_map(|(name, value)| {
        let times = TokenTimes::from_value(value)?;
        is_secret_name(name).then(|| (format!("the header {name}"), times))
    });
    let query = if call.url.query.contains("eyJ") {
        call.url.query
    } else {
        ""
    };
    let in_query = form_urlencoded::parse(query.as_bytes()).filter_map(|(name, value)| {
        // An `id_token_hint` is meant to be old.
        let times = TokenTimes::from_value(&value).filter(|_| name.ends_with("token"))?;
        Some((format!("the parameter {name}"), times))
    });
    // Beside a session's cookie, a token in another is the likely reason only for a 401.
    let may_be_in_cookie = !has_plain_session(call) || call.status() == Some(401);
    let in_cookies = call.credentials(Carrier::Cookie).filter_map(|facts| {
        let times = facts.token.filter(|_| may_be_in_cookie)?;
        Some((format!("the {}", facts.label()), times))
    });
    in_headers.chain(in_query).chain(in_cookies).collect()
}

/// Whether the call has a session's cookie that is no JWT, and that the server may go by.
fn has_plain_session(call: &Observed<'_>) -> bool {
    call.credentials(Carrier::Cookie).any(|facts| {
        let name = facts.name.as_deref().unwrap_or_default();
        facts.token.is_none() && is_session_name(name) && !name.contains("refresh")
    })
}

fn event(call: &Observed<'_>, calls: &Effects) -> String {
    let Some(Stale { key, limit, now }) = stale_token(call) else {
        return format!("{calls} sent a token outside the time in which it was valid.");
    };
    let place = key.place;
    let time = utc_time(limit);
    let gap = time_span(now.saturating_sub(limit));
    let record = call.ordinal();
    if key.is_early {
        format!(
            "{calls} sent a token too early. The JWT in {place} is valid from {time}, {gap} after record {record}."
        )
    } else {
        format!(
            "{calls} sent an expired token. The JWT in {place} expired at {time}, {gap} before record {record}."
        )
    }
}

fn describe_refusal(call: &Observed<'_>, calls: &Effects, has_recovered: bool) -> Cause {
    let is_early = stale_token(call).is_some_and(|stale| stale.key.is_early);
    let skew = clock_skew(call);
    let remedy = if is_early {
        "Set the clocks of the token's issuer and of the server right, or allow some leeway between them."
    } else if skew.is_some() {
        "Set that clock right. A client that goes by a wrong one does not renew its token in time."
    } else {
        "Have the client renew the token before it expires, or on a 401. Signing out and in again helps for now."
    };

    let severity = if has_recovered {
        Severity::Warning
    } else {
        Severity::Error
    };
    let is_likely = has_plain_session(call) && !call.sends_key();
    let doubt = is_likely.then(|| {
        "That is only the likely cause, since the call has another session's cookie too.".to_owned()
    });
    Cause::new(severity, event(call, calls), remedy)
        .because(paragraph([doubt, skew, recovery(has_recovered)]))
        .likely_if(is_likely)
}

/// Says so if the client's clock and the server's are far apart.
fn clock_skew(call: &Observed<'_>) -> Option<String> {
    let answered_ms = call.started_ms? + call.row.time_ms.unwrap_or(0.0);
    let skew = whole_seconds(call.server_time_ms()? - answered_ms);
    let relation = if skew > 0 { "behind" } else { "ahead of" };
    let is_notable = skew.saturating_abs() >= NOTABLE_SKEW_SECONDS;
    is_notable.then(|| {
        format!(
            "The client's clock is {} {relation} the server's.",
            time_span(skew)
        )
    })
}

fn whole_seconds(milliseconds: f64) -> i64 {
    (milliseconds / 1e3) as i64
}
