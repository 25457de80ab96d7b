//! `queued`: calls wait in the browser before they are sent.

use alloc::collections::VecDeque;

use afterwire_base::prelude::*;
use afterwire_base::wording::duration;

use super::severity;
use crate::diagnosis::case::{Case, Cause};
use crate::diagnosis::context::Context;
use crate::diagnosis::effects::Effects;
use crate::diagnosis::observed::{Observed, hash};
use crate::diagnosis::rules::Rule;

/// How many connections a browser opens to one host over HTTP/1.
const CONNECTIONS_PER_HOST: usize = 6;

/// From this many milliseconds, a wait for a connection counts.
const LONG_MS: f64 = 200.0;

/// From this many, any wait counts.
const VERY_LONG_MS: f64 = 1000.0;

/// How many of the latest calls are kept, to tell how many were under way.
const RECENT_CALLS: usize = 64;

#[derive(Default)]
pub struct Queued {
    /// A hash of each one's origin, and when it ended.
    recent: VecDeque<(u64, f64)>,
    /// Calls that began while all connections to their host were in use.
    for_connections: Effects,
    for_other_reasons: Effects,
}

impl Rule for Queued {
    fn observe(&mut self, call: &Observed<'_>, context: &Context) {
        let (Some(start), Some(time_ms)) = (call.started_ms, call.row.time_ms) else {
            return;
        };
        let origin = hash(&call.origin);
        let wait_ms = if time_ms >= LONG_MS {
            queue_ms(call)
        } else {
            0.0
        };
        if wait_ms >= LONG_MS && call.status().is_some() {
            let busy = self
                .recent
                .iter()
                .filter(|&&(other, end)| other == origin && end > start);
            let effect = || context.effect(call);
            if is_http_1(call) && busy.count() >= CONNECTIONS_PER_HOST {
                self.for_connections
                    .add_cost(wait_ms, call.selected_ordinal(), effect);
            } else if wait_ms >= VERY_LONG_MS {
                self.for_other_reasons
                    .add_cost(wait_ms, call.selected_ordinal(), effect);
            }
        }
        if self.recent.len() >= RECENT_CALLS {
            self.recent.pop_front();
        }
        self.recent.push_back((origin, start + time_ms));
    }

    fn conclude(self: Box<Self>, case: &mut Case<'_, '_>) -> Result<()> {
        let is_for_connections =
            self.for_connections.total_cost >= self.for_other_reasons.total_cost;
        let (calls, reason, remedy) = if is_for_connections {
            (
                self.for_connections,
                "Over HTTP/1.1 a browser opens only six connections to a host, and those were in use.",
                "Serve the host over HTTP/2 or HTTP/3, or make fewer and shorter calls at once.",
            )
        } else {
            (
                self.for_other_reasons,
                "Likely the browser was finding its proxy, or held them behind more urgent calls, a preflight or another call for the same URL.",
                "Try without the proxy and without extensions. A log from chrome://net-export shows what each call waited for.",
            )
        };
        case.note("queued", &calls, &|longest, calls| {
            let wait_ms = queue_ms(longest);
            let event = format!(
                "{calls} waited in the browser's queue, for up to {}.",
                duration(wait_ms)
            );
            Cause::new(severity(wait_ms, VERY_LONG_MS), event, remedy)
                .because(reason)
                .likely_if(!is_for_connections)
        })
    }
}

/// How long a call waited before it was sent. Playwright notes no such phase, so there it is the part
/// of the whole time that no phase accounts for.
fn queue_ms(call: &Observed<'_>) -> f64 {
    call.exchange.phase_ms("blocked").unwrap_or_else(|| {
        let phases = call.exchange.disjoint_phases();
        let phases_ms: f64 = phases.map(|(_, milliseconds)| milliseconds).sum();
        // HAR requires three phases, so a copy has zeros for unknown ones. A tunnel's time is its whole life.
        let is_measured = phases_ms > 0.0 && call.method != "CONNECT";
        let time_ms = call.row.time_ms.filter(|_| is_measured);
        time_ms.map_or(0.0, |time_ms| time_ms - phases_ms)
    })
}

fn is_http_1(call: &Observed<'_>) -> bool {
    let response = call.exchange.response.as_ref();
    let version = response.and_then(|response| response.version.as_deref());
    version.is_some_and(|version| version.contains("/1"))
}
