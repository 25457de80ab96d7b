//! Small inline marks: a status code, a redaction and links to records.

use afterwire_capture::exchange::PHASES;
use yew::prelude::*;

use super::icon::{self, icon};
use crate::display::{short_text, with_commas};
use crate::store::{Store, Subset};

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

/// An HTTP status in its colour. If the call `has_failed` under a status that says otherwise, as one of
/// gRPC does under a 200, it is red and has a cross.
pub(crate) fn status_badge(status: Option<u64>, has_failed: bool) -> Html {
    let Some(code) = status else {
        return html! { <span class="status bad">{"none"}</span> };
    };
    if has_failed && code < 400 {
        let title = "It failed, whatever its status says";
        let cross = html! { <span role="img" aria-label="failed">{" ✕"}</span> };
        return html! { <span class="status bad" {title}>{code}{cross}</span> };
    }
    html! { <span class={classes!("status", status_class(status))}>{code}</span> }
}

/// A lock and a label, in the place of a value that was taken out.
pub(crate) fn redacted_badge(label: &str) -> Html {
    html! { <span class="redacted">{icon(icon::LOCK)}{short_text(label)}</span> }
}

/// The class that colours a phase such as `dns`. A name that only the capture knows gets none.
pub(crate) fn phase_class(name: &str) -> Option<&'static str> {
    PHASES.into_iter().find(|&phase| phase == name)
}

/// A link that opens a record, as in `#4`.
pub(crate) fn record_link(store: &Store, ordinal: u64) -> Html {
    html! {
        <button class="link ordinal" onclick={store.open_on_click(ordinal)}>
            {format!("#{ordinal}")}
        </button>
    }
}

/// Links that open the first few of `total` records, and one that lists them in the table: `#4 #9 #12 +30`.
///
/// `name` says what they have in common. If `ordinals` are only the first of them, the table says so.
pub(crate) fn record_links(store: &Store, name: &str, ordinals: &[u64], total: u64) -> Html {
    let linked = &ordinals[..ordinals.len().min(MAX_RECORD_LINKS)];
    let rest = (ordinals.len() > linked.len()).then(|| {
        let name = if (ordinals.len() as u64) < total {
            format!("The first {} of {}: {name}", ordinals.len(), with_commas(total))
        } else {
            name.to_owned()
        };
        let onclick = store.list_on_click(Subset::new(&name, ordinals));
        let label = format!("+{}", with_commas(total.saturating_sub(linked.len() as u64)));
        html! { <button class="link ordinal" title="List them in the table" {onclick}>{label}</button> }
    });
    html! {
        <span class="records">
            for &ordinal in linked { {record_link(store, ordinal)} }
            {rest}
        </span>
    }
}
