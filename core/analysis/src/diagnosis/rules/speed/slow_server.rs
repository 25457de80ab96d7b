//! `slow-server`: a server takes long to begin its answer.

use afterwire_base::prelude::*;
use afterwire_base::wording::duration;

use super::severity;
use crate::diagnosis::case::{Case, Cause};
use crate::diagnosis::context::Context;
use crate::diagnosis::effects::Effects;
use crate::diagnosis::observed::Observed;
use crate::diagnosis::prose::{paragraph, quote};
use crate::diagnosis::rules::Rule;
use crate::diagnosis::server_message;

/// From this many milliseconds of waiting, a call is slow.
const SLOW_MS: f64 = 1000.0;

/// From this many, it is worth a warning.
const VERY_SLOW_MS: f64 = 2000.0;

/// Parts of URLs at which a server holds its answer back on purpose, until it has news.
const LONG_POLLS: &[&str] = &[
    "transport=polling",
    "longpoll",
    "long-poll",
    "long_poll",
    "watch=true",
];

#[derive(Default)]
pub struct SlowServer(Effects);

impl Rule for SlowServer {
    fn observe(&mut self, call: &Observed<'_>, context: &Context) {
        // The whole time is at hand, and rules out nearly every call.
        if call.row.time_ms.is_some_and(|time| time < SLOW_MS) || call.row.failed {
            return;
        }
        let wait_ms = call.phase_ms("wait");
        let url = call.row.url.as_deref().unwrap_or_default();
        let is_held_open = call.is_websocket()
            || call.mime_type().contains("event-stream")
            || LONG_POLLS.iter().any(|sign| url.contains(sign));
        if wait_ms >= SLOW_MS && !is_held_open {
            self.0
                .add_cost(wait_ms, call.selected_ordinal(), || context.effect(call));
        }
    }

    fn conclude(self: Box<Self>, case: &mut Case<'_, '_>) -> Result<()> {
        case.note("slow-server", &self.0, &|slowest, calls| {
            let wait_ms = slowest.phase_ms("wait");
            let wait = duration(wait_ms);
            let event = match calls.count {
                1 => format!("The server took {wait} to begin its answer to {calls}."),
                _ => format!(
                    "Servers took over a second to begin their answers to {calls}, {} in all. The slowest, record {}, took {wait}.",
                    duration(calls.total_cost),
                    slowest.ordinal()
                ),
            };
            let timing = slowest.response.get("server-timing");
            let timing = timing.map(|timing| format!("Its Server-Timing is {}.", quote(timing)));
            let place = server_message::log_place(slowest);
let remedy = format!("Look in the server's log or traces{place}. The time went by after the request was sent, and before the first byte came.");
            Cause::new(severity(wait_ms, VERY_SLOW_MS), event, remedy).because(paragraph([timing]))
        })
    }
}
