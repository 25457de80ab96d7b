//! The Timing tab: the phases of one exchange as bars, one after another.

use afterwire_base::wording::duration;
use afterwire_core::boundary::views::Shown;
use yew::prelude::*;

use crate::display::{css_percent, short_text};
use crate::widgets::phase_class;

struct PhaseBar<'a> {
    name: &'a str,
    start_ms: f64,
    length_ms: f64,
}

/// A bar for each measured phase, and the time in all.
pub(super) fn timing_page(shown: &Shown<'_>) -> Html {
    let mut bars: Vec<PhaseBar<'_>> = Vec::new();
    let mut end_ms = 0.0;
    for &(ref name, length_ms) in &shown.phases {
        // A HAR counts the TLS handshake as the last part of `connect`, so it adds no time.
        let is_within_connect = name == "ssl"
            && bars
                .last()
                .is_some_and(|last| last.name == "connect" && last.length_ms >= length_ms);
        if !is_within_connect {
            end_ms += length_ms;
        }
        bars.push(PhaseBar {
            name,
            start_ms: end_ms - length_ms,
            length_ms,
        });
    }

    let reported_total_ms = shown.row.call().and_then(|call| call.time_ms);
    let total_ms = reported_total_ms.unwrap_or(end_ms);
    html! {
        <dl class="timing">
            for bar in &bars { {phase_row(bar, end_ms)} }
            <div class="total"><dt>{"in all"}</dt><dd /><dd>{duration(total_ms)}</dd></div>
        </dl>
    }
}

/// `track_ms` is the time that the whole width stands for.
fn phase_row(bar: &PhaseBar<'_>, track_ms: f64) -> Html {
    let left = css_percent(bar.start_ms, track_ms);
    let width = css_percent(bar.length_ms, track_ms);
    let style = format!("left:{left};width:{width}");
    html! {
        <div>
            <dt>{short_text(bar.name)}</dt>
            <dd class="track"><i class={classes!(phase_class(bar.name))} {style} /></dd>
            <dd>{duration(bar.length_ms)}</dd>
        </div>
    }
}
