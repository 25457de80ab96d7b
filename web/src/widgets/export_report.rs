//! What a saved HAR has, and what it lacks.

use afterwire_analysis::export::{Dropped, Report};
use afterwire_analysis::wording::left_out;
use yew::prelude::*;

use super::badges::record_links;
use crate::display::{counted, short_text};
use crate::engine::Warned;
use crate::store::Store;

/// The report of `export` or `sanitize`. It is green only if nothing was left out.
pub(crate) fn export_notice(store: &Store, saved: &Warned<Report>) -> Html {
    let report = &saved.value;
    let calls = counted(report.entries, "call");
    let summary = match &report.secrets {
        Some(findings) => {
            let secrets = counted(findings.values as u64, "secret");
            format!("Wrote {calls}, and replaced {secrets}.")
        }
        None => format!("Wrote {calls}, without cookies and authorization."),
    };
    let is_whole = report.other_records == 0
        && report.dropped_bodies.is_empty()
        && report.incomplete_bodies.is_empty();
    html! {
        <div class={classes!("notice", if is_whole { "good" } else { "warn" })} role="status">
            <strong>{summary}</strong>
            if report.other_records > 0 { <span>{left_out(report.other_records)}</span> }
            for bodies in &report.dropped_bodies { {bodies_line(store, "dropped", bodies)} }
            for bodies in &report.incomplete_bodies {
                {bodies_line(store, "marked as incomplete", bodies)}
            }
            for warning in &saved.warnings { <span>{short_text(warning)}</span> }
        </div>
    }
}

fn bodies_line(store: &Store, fate: &str, bodies: &Dropped) -> Html {
    let what = format!("Bodies {fate}, since {}", bodies.reason);
    let links = record_links(store, &what, &bodies.record_ordinals, bodies.count);
    html! { <span>{what}{": "}{links}</span> }
}
