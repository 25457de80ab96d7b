//! `sequential-calls`: a page fetches the items of one route one by one, each after the last has come.

use alloc::collections::BTreeMap;

use afterwire_base::prelude::*;
use afterwire_base::wording::duration;

use super::{exact_request, is_data_call, only_reads, severity};
use crate::diagnosis::case::{Case, Cause};
use crate::diagnosis::context::Context;
use crate::diagnosis::effects::Effects;
use crate::diagnosis::observed::{Observed, hash};
use crate::diagnosis::rules::Rule;

/// From this many calls in a row, and this many milliseconds, they are worth a mention.
const SHORTEST_RUN: usize = 5;
const LONG_MS: f64 = 250.0;

/// From this many milliseconds, they are worth a warning.
const VERY_LONG_MS: f64 = 2000.0;

/// A call that starts within this many milliseconds of the end of the last was waiting for it.
const LONGEST_GAP_MS: f64 = 100.0;

/// A script gets an answer a little before a recorder notes its end.
const LONGEST_OVERLAP_MS: f64 = 5.0;

/// How many routes are watched, and how many calls of a run. Past either, runs are ended.
const WATCHED: usize = 500;

#[derive(Default)]
pub struct SequentialCalls {
    /// By a hash of the route.
    runs: BTreeMap<u64, Run>,
    /// The run that took longest, with its milliseconds as its cost.
    longest: Effects,
    run_count: u64,
}

#[derive(Default)]
struct Run {
    ordinals: Vec<u64>,
    start: f64,
    end: f64,
    latest_request: u64,
    is_counted: bool,
}

impl Rule for SequentialCalls {
    fn observe(&mut self, call: &Observed<'_>, context: &Context) {
        let (Some(start), Some(time_ms)) = (call.started_ms, call.row.time_ms) else {
            return;
        };
        if !call.is_selected || call.method == "OPTIONS" || !is_data_call(call) || !only_reads(call)
        {
            return;
        }
        if self.runs.len() >= WATCHED {
            self.runs.clear();
        }
        // A script or a test asks one list in many ways, and waits for each answer as a matter of course.
        let request = if call.may_be_from_browser() {
            exact_request(call)
        } else {
            hash(&call.url.path)
        };
        let run = self.runs.entry(route_hash(call)).or_default();
        let follows_last = (-LONGEST_OVERLAP_MS..=LONGEST_GAP_MS).contains(&(start - run.end));
        // Calls that take no time at all could have been made together.
        let is_after_last = follows_last && time_ms > LONGEST_OVERLAP_MS;
        if !is_after_last || request == run.latest_request || run.ordinals.len() >= WATCHED {
            run.ordinals.clear();
            run.start = start;
            run.is_counted = false;
        }
        run.ordinals.push(call.ordinal());
        run.end = start + time_ms;
        run.latest_request = request;

        let spent_ms = run.end - run.start;
        if run.ordinals.len() < SHORTEST_RUN || spent_ms < LONG_MS {
            return;
        }
        self.run_count += u64::from(!run.is_counted);
        run.is_counted = true;
        if spent_ms > self.longest.total_cost {
            let effect = context.effect(call);
            self.longest = run
                .ordinals
                .iter()
                .map(|&ordinal| effect.at(ordinal))
                .collect();
            self.longest.total_cost = spent_ms;
        }
    }

    fn conclude(self: Box<Self>, case: &mut Case<'_, '_>) -> Result<()> {
        case.note("sequential-calls", &self.longest, &|_, calls| {
            let spent_ms = calls.total_cost;
            let event = format!(
                "{calls} went one after another, each as the last had ended, and took {}.",
                duration(spent_ms)
            );
            let others = match self.run_count {
                0 | 1 => String::new(),
                count => format!("It is the longest of {count} such runs."),
            };
            let remedy = "Make them at the same time, or ask for all of the items in one call.";
            Cause::new(severity(spent_ms, VERY_LONG_MS), event, remedy).because(others)
        })
    }
}

/// A hash of the route, in which any segment with a digit is an id. Naming the route would take longer.
fn route_hash(call: &Observed<'_>) -> u64 {
    let is_name = |segment: &&str| !segment.bytes().any(|byte| byte.is_ascii_digit());
    let names = call.url.path.split('/').filter(is_name);
    let start = hash(&(&call.origin, &call.row.operation));
    names.fold(start, |so_far, name| hash(&(so_far, name)))
}
