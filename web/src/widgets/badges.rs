//! Small inline marks: a status code, a redaction and links to records.

use afterwire_capture::exchange::PHASES;
use yew::prelude::*;

use super::icon::{self, icon};
use crate::display::{short_text, with_commas};
use crate::store::Store;

const MAX_RECORD_LINKS: usize = 3;

/// The class that colours an HTTP status. A call without one counts as bad.
pub(crate) fn status_class(status: Option<u64>) -> &'static str {
    match status {
        Some(200..300) => "good",
        Some(..400) => "neutral",
        Some(400..500) => "warn",
        _ => "bad",
    }
}

/// An HTTP status in its colour.
pub(crate) fn status_badge(status: Option<u64>) -> Html {
    let label = match status {
        Some(code) => code.to_string(),
        None => "none".to_owned(),
    };
    html! { <span class={classes!("status", status_class(status))}>{label}</span> }
}

/// A lock and a label, in the place of a value that was taken out.
pub(crate) fn redacted_badge(label: &str) -> Html {
    html! { <span class="redacted">{icon(icon::LOCK)}{short_text(label)}</span> }
}

/// The class that colours a phase such as `dns`. A name that only the capture knows gets none.
pub(crate) fn phase_class(name: &str) -> Option<&'static str> {
    PHASES.into_iter().find(|&phase| phase == name)
}

/// Links that open the first few of `total` records, as in `#4 #9 #12 +30`.
pub(crate) fn record_links(store: &Store, ordinals: &[u64], total: u64) -> Html {
    let linked = &ordinals[..ordinals.len().min(MAX_RECORD_LINKS)];
    let unlinked_count = total.saturating_sub(linked.len() as u64);
    html! {
        <span class="records">
            for &ordinal in linked {
                <button class="link" onclick={store.open_on_click(ordinal)}>
                    {format!("#{ordinal}")}
                </button>
            }
            if unlinked_count > 0 {
                <span class="dim">{format!("+{}", with_commas(unlinked_count))}</span>
            }
        </span>
    }
}
