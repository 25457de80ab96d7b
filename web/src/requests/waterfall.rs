//! One row's part of the waterfall: the bar of its record, and the marks of its page.

use afterwire_base::wording;
use afterwire_capture::exchange::PHASES;
use afterwire_core::boundary::session::{Line, PageMarks};
use yew::prelude::*;

use super::pages::{load_events, mark_lines};
use crate::display::{FLEX_GROW_PER_MS, css_percent};

/// A bar from a record's start to its end, divided into its phases, which its tooltip lists.
///
/// The last argument has the times at the two edges of the column.
pub(super) fn waterfall(
    line: &Line,
    page: Option<&PageMarks>,
    [left_ms, right_ms]: [f64; 2],
) -> Html {
    let (Some(start_ms), Some(end_ms)) = (line.start_ms, line.end_ms()) else {
        return Html::default();
    };
    let left = css_percent(start_ms - left_ms, right_ms - left_ms);
    let width = css_percent(end_ms - start_ms, right_ms - left_ms);

    let phases = PHASES
        .into_iter()
        .zip(line.phases_ms)
        .filter(|&(_, milliseconds)| milliseconds > 0.0);
    let mut tooltip_lines = vec![format!("began after {}", wording::duration(start_ms))];
    for (name, milliseconds) in phases.clone() {
        tooltip_lines.push(format!("{name} {}", wording::duration(milliseconds.into())));
    }
    for event in page.into_iter().flat_map(load_events) {
        tooltip_lines.push(format!("its page’s {}", event.words()));
    }
    html! {
        <span class="track" title={tooltip_lines.join("\n")}>
            {page.map(|page| mark_lines(page, [left_ms, right_ms]))}
            <span class="phases" style={format!("left:{left};width:{width}")}>
                for (name, milliseconds) in phases {
                    <i
                        class={name}
                        style={format!("flex-grow:{}", milliseconds * f32::from(FLEX_GROW_PER_MS))}
                    />
                }
            </span>
        </span>
    }
}
