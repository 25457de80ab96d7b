//! `repeated-calls`: a page asks for the very same data again and again, with nothing changed between.

use alloc::collections::BTreeMap;

use afterwire_base::plugins::Severity;
use afterwire_base::prelude::*;

use super::{exact_request, is_data_call, only_reads};
use crate::diagnosis::case::{Case, Cause};
use crate::diagnosis::context::Context;
use crate::diagnosis::effects::Effects;
use crate::diagnosis::observed::Observed;
use crate::diagnosis::rules::Rule;

/// From this many calls alike, they are repeated.
const TIMES: u64 = 3;

/// From this many, they are worth a warning.
const MANY_TIMES: u64 = 20;

/// Calls that are further apart than this many milliseconds are a poll, or the user's own doing.
const LONGEST_GAP_MS: f64 = 2000.0;

/// How many distinct requests are watched. Then all are forgotten.
const WATCHED_REQUESTS: usize = 2000;

#[derive(Default)]
pub struct RepeatedCalls {
    /// By a hash of the request, since the latest write or page load.
    runs: BTreeMap<u64, Run>,
    repeated: Effects,
    longest_run: u64,
}

/// Calls alike, each soon after the last.
#[derive(Default)]
struct Run {
    length: u64,
    first_ordinals: [u64; TIMES as usize - 1],
    latest_start: f64,
}

impl Rule for RepeatedCalls {
    fn observe(&mut self, call: &Observed<'_>, context: &Context) {
        if call.is_navigation || self.runs.len() >= WATCHED_REQUESTS || !only_reads(call) {
            self.runs.clear();
            return;
        }
        let is_counted = call.is_selected && call.method != "OPTIONS" && is_data_call(call);
        let Some(start) = call.started_ms.filter(|_| is_counted) else {
            return;
        };
        let run = self.runs.entry(exact_request(call)).or_default();
        if start - run.latest_start > LONGEST_GAP_MS {
            run.length = 0;
        }
        run.latest_start = start;
        run.length += 1;
        if run.length < TIMES {
            run.first_ordinals[run.length as usize - 1] = call.ordinal();
            return;
        }
        if run.length == TIMES {
            for ordinal in run.first_ordinals {
                self.repeated
                    .add_sample(Some(ordinal), || context.effect(call).at(ordinal));
            }
        }
        self.repeated
            .add_cost(run.length as f64, Some(call.ordinal()), || {
                context.effect(call)
            });
        self.longest_run = self.longest_run.max(run.length);
    }

    fn conclude(self: Box<Self>, case: &mut Case<'_, '_>) -> Result<()> {
        let times = self.longest_run;
        let severity = if times >= MANY_TIMES {
            Severity::Warning
        } else {
            Severity::Info
        };
        case.note("repeated-calls", &self.repeated, &|_, calls| {
            let event = format!("{calls} asked for the very same thing, up to {times} times in quick succession, with no write between.");
            let remedy = "Fetch it once and share the answer. If this is a poll, let it slow down, or have the server push.";
            Cause::new(severity, event, remedy)
        })
    }
}
