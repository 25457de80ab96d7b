//! A sign-in that starts over each time it has finished.
//!
//! A provider that answers with a form which posts itself ends each chain of redirects in a page, so
//! no browser sees a loop, and none gives up.

use afterwire_base::plugins::Severity;

use super::{form_field, oauth};
use crate::diagnosis::case::Cause;
use crate::diagnosis::context::Context;
use crate::diagnosis::effects::Effects;
use crate::diagnosis::observed::Observed;

/// From this many rounds in a row, the sign-in is endless.
const ENDLESS_ROUNDS: u64 = 3;

/// Rounds that are further apart than this many milliseconds have a user between them.
const LONGEST_ROUND_MS: f64 = 30_000.0;

#[derive(Default)]
pub struct Rounds {
    /// The ordinal of the latest posted callback, and when it began.
    callback: Option<(u64, f64)>,
    /// The calls that followed a callback, and sent the user straight off again.
    current: Effects,
    endless: Effects,
}

impl Rounds {
    pub fn observe(&mut self, call: &Observed<'_>, context: &Context) {
        let Some(start) = call.started_ms.filter(|_| call.is_navigation) else {
            return;
        };
        let is_callback = || oauth::is_callback(call) || form_field(call, "SAMLResponse").is_some();
        if call.method == "POST" && is_callback() {
            if self
                .callback
                .is_some_and(|(_, earlier)| start - earlier > LONGEST_ROUND_MS)
            {
                self.end_run();
            }
            self.callback = Some((call.ordinal(), start));
            return;
        }
        let follows_callback = self
            .callback
            .is_some_and(|(ordinal, _)| context.redirected_from() == Some(ordinal));
        if follows_callback && call.redirects_to_sign_in() {
            self.current.add(context.effect(call));
        } else if follows_callback {
            self.end_run();
        }
    }

    pub fn into_endless(mut self) -> Effects {
        self.end_run();
        self.endless
    }

    fn end_run(&mut self) {
        let run = core::mem::take(&mut self.current);
        if run.count >= ENDLESS_ROUNDS {
            self.endless.extend(run.listed);
        }
    }
}

pub fn describe(_: &Observed<'_>, calls: &Effects) -> Cause {
    let event = format!(
        "The sign-in goes round in a loop: straight after each return from the provider, {calls} sent the user to sign in again."
    );
    let remedy = "Check that the callback sets a session's cookie, that every instance of the application can read it, and that their clocks agree.";
    Cause::new(Severity::Error, event, remedy)
        .because("Likely the application does not accept the session that it has just started.")
        .likely_if(true)
}
