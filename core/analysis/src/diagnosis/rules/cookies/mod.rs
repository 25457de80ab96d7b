//! `cookie-rejected` and `cookie-not-sent`: a cookie that a server set is missing from a later call.
//!
//! The rule keeps the cookies as a browser would. When a call is turned away, it looks for one that
//! the call lacks, and for what kept it back.

mod jar;
mod obstacle;

use alloc::collections::{BTreeMap, BTreeSet};

use afterwire_base::plugins::Severity;
use afterwire_base::prelude::*;
use afterwire_base::wording::counted;

pub(super) use self::jar::is_session_name;
use self::jar::{Jar, Missing};
use self::obstacle::Obstacle;
use super::Rule;
use crate::diagnosis::case::{Case, Cause};
use crate::diagnosis::context::Context;
use crate::diagnosis::effects::Effects;
use crate::diagnosis::observed::Observed;
use crate::diagnosis::prose::{paragraph, recovery};

const REJECTED: &str = "cookie-rejected";
const NOT_SENT: &str = "cookie-not-sent";

/// How many distinct cookies with a fault are followed.
const FOLLOWED_COOKIES: usize = 1000;

#[derive(Default)]
pub struct Cookies {
    jar: Jar,
    faults: BTreeMap<Key, Fault>,
}

/// One cookie, and what is wrong with it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    name: String,
    /// The host that set it or, if that is unknown, the one that missed it.
    host: String,
    obstacle: Obstacle,
}

#[derive(Default)]
struct Fault {
    /// The calls that set a cookie which the browser dropped.
    rejections: Effects,
    /// The ordinal of the call that set the cookie before it was first missed.
    set_by: Option<u64>,
    /// Whether a later call sent the value all the same, so that this client took it.
    was_accepted: bool,
    /// Calls that lacked it, and were turned away.
    failures: Effects,
    /// Whether one of those failed as only a missing session does.
    is_proved: bool,
    /// The ordinals of other redirects that lacked it, which matter only if they are in a loop.
    redirects: BTreeSet<u64>,
}

impl Rule for Cookies {
    fn observe(&mut self, call: &Observed<'_>, context: &Context) {
        if call.is_answered_locally || call.is_preflight() {
            return;
        }
        for cookie in self.jar.take_rejected_but_sent(call) {
            if let Some(fault) = self.faults.get_mut(&cookie) {
                fault.was_accepted = true;
            }
        }
        if could_be_for_a_cookie(call) && call.may_be_from_browser() {
            self.observe_refusal(call, context);
        }
        for key in self.jar.store(call, context) {
            if let Some(fault) = self.fault(key) {
                fault
                    .rejections
                    .add_sample(call.selected_ordinal(), || context.effect(call));
            }
        }
    }

    fn conclude(self: Box<Self>, case: &mut Case<'_, '_>) -> Result<()> {
        // Advertisers set many cookies that browsers drop, so those without consequences go by reason.
        let mut harmless: BTreeMap<&'static str, Vec<(Key, Effects)>> = BTreeMap::new();
        for (key, mut fault) in self.faults {
            if fault.was_accepted {
                continue;
            }
            let has_loop = case
                .context
                .add_loops(&mut fault.failures, &fault.redirects);
            if !fault.failures.is_empty() {
                explain(case, &key, fault, has_loop)?;
            } else if !fault.rejections.is_empty() {
                let alike = harmless.entry(key.obstacle.remedy()).or_default();
                alike.push((key, fault.rejections));
            }
        }
        harmless
            .values()
            .try_for_each(|alike| note_rejections(case, alike))
    }
}

impl Cookies {
    fn observe_refusal(&mut self, call: &Observed<'_>, context: &Context) {
        let Some(Missing {
            key,
            set_by,
            is_session,
        }) = self.jar.missing_from(call, context)
        else {
            return;
        };
        // A server that has just set a cookie and then sends the user back to sign in has not got it. On
        // any other way to a sign-in, a cookie for another host or path is missing by design.
        let is_bounce = set_by.is_some() && set_by == context.redirected_from();
        let is_suspect = is_session && (is_bounce || !key.obstacle.may_be_by_design());
        // Another host may know the user by other means.
        let is_telling = is_session && !key.obstacle.is_about_hosts();
        let Some(fault) = self.fault(key) else { return };
        fault.set_by = fault.set_by.or(set_by);
        if !call.row.is_redirect() {
            fault.is_proved |= is_telling && call.is_denied();
            fault.failures.add(context.effect(call));
        } else if is_suspect && call.redirects_to_sign_in() {
            fault.is_proved |= is_bounce;
            fault.failures.add(context.effect(call));
        } else {
            fault.redirects.insert(call.ordinal());
        }
    }

    fn fault(&mut self, key: Key) -> Option<&mut Fault> {
        let has_room = self.faults.len() < FOLLOWED_COOKIES || self.faults.contains_key(&key);
        has_room.then(|| self.faults.entry(key).or_default())
    }
}

/// Whether the answer is one that servers give for a missing session or a missing proof against forgery.
fn could_be_for_a_cookie(call: &Observed<'_>) -> bool {
    match call.status() {
        Some(400 | 422) => true,
        // Some frameworks throw when the return from a sign-in lacks the cookie with its state.
        Some(500) => call.is_navigation && call.request.get("sec-fetch-site") == Some("cross-site"),
        _ => call.is_denied() || call.row.is_redirect(),
    }
}

fn explain(case: &mut Case<'_, '_>, key: &Key, fault: Fault, has_loop: bool) -> Result<()> {
    let Key {
        name,
        host,
        obstacle,
    } = key;
    let is_rejection = obstacle.is_rejection();
    let is_likely = obstacle.is_guess() || !(fault.is_proved || has_loop);
    let has_recovered = !has_loop && case.context.have_recovered(&fault.failures);
    let evidence = fault.rejections.ordinals().chain(fault.set_by);
    let origin = match fault.set_by {
        Some(ordinal) => format!(", which {host} set in record {ordinal}"),
        // Only the browser's verdict is known, which does not say whose cookie it is.
        None => format!(" in calls to {host}"),
    };

    case.explain(if is_rejection { REJECTED } else { NOT_SENT }, fault.failures, &|call, calls| {
        let hedge = if is_likely { "likely " } else { "" };
        let event = if is_rejection {
            format!("The browser dropped the cookie {name}{origin}.")
        } else {
            format!("The browser did not send the cookie {name}{origin}.")
        };
        let outcome = if has_loop {
            format!("That is {hedge}what keeps a redirect loop going: the server never sees the cookie.")
        } else if call.row.is_redirect() {
            format!("That is {hedge}why {calls} sent the user to sign in.")
        } else {
            format!("That is {hedge}why {calls} failed.")
        };
        // A redirect to a sign-in is no failure, unless it follows straight on one.
        let is_mild = has_recovered || !has_loop && call.row.is_redirect() && !fault.is_proved;
        let severity = if is_mild { Severity::Warning } else { Severity::Error };
        Cause::new(severity, event, obstacle.remedy())
            .because(paragraph([Some(obstacle.reason()), Some(outcome), recovery(has_recovered)]))
            .likely_if(is_likely)
            .shown_by(evidence.clone())
    })
}

/// One finding for cookies that were dropped for one kind of reason, and that no call was seen to miss.
fn note_rejections(case: &mut Case<'_, '_>, alike: &[(Key, Effects)]) -> Result<()> {
    let Some((
        (
            Key {
                name,
                host,
                obstacle,
            },
            _,
        ),
        others,
    )) = alike.split_first()
    else {
        return Ok(());
    };
    let calls: Effects = Effects::merged(alike.iter().map(|(_, calls)| calls.clone()));
    let more = (!others.is_empty()).then(|| {
        let cookies = counted(others.len() as u64, "more cookie");
        format!("The like goes for {cookies}.")
    });
    case.note(REJECTED, &calls, &|_, _| {
        let event = format!("The browser drops the cookie {name} of {host}.");
        let harm = "No call in the capture failed for that.".to_owned();
        Cause::new(Severity::Warning, event, obstacle.remedy()).because(paragraph([
            Some(obstacle.reason()),
            more.clone(),
            Some(harm),
        ]))
    })
}
