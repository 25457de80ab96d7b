//! The Overview panel: the figures of `stats` as charts, and how the file departs from its format.
//!
//! A click on any bar leads to the records behind it.

mod bars;
mod quic;
mod traffic;

use afterwire_analysis::triage::Stats;
use afterwire_base::error::Result;
use afterwire_capture::scanning::Deviation;
use afterwire_core::boundary::operations;
use afterwire_core::boundary::session::{Job, Scope};
use yew::prelude::*;

use crate::display::{short_text, with_commas};
use crate::engine::{Capture, Progress};
use crate::scope::use_scope;
use crate::store::use_store;
use crate::task::{Shared, use_task};
use crate::widgets::{card, progress_or_error, table};

/// The most entries that `stats` gives of each ranked list, such as the slowest calls.
const BARS_PER_CHART: u64 = 96;

#[derive(PartialEq, Properties)]
pub(crate) struct OverviewProps {
    /// Whether the table lists only some records.
    pub is_narrowed: bool,
}

/// Counts the capture, or the records that it was narrowed to, and shows the result.
#[component]
pub(crate) fn Overview(props: &OverviewProps) -> Html {
    let store = use_store();
    // The figures of a qlog are those of whole traces.
    let has_traffic = store.capture.contents.format.has_traffic();
    let (scope, scope_button) = use_scope(props.is_narrowed && has_traffic);

    let capture = store.capture.clone();
    let counting = use_task(Some(scope.clone()), |scope, progress| {
        count(capture, scope, progress)
    });
    let charts = counting.current_value().map(|stats| match &**stats {
        Stats::Http(stats) => traffic::overview(&store, &scope, stats),
        Stats::Quic { connections } => connections
            .iter()
            .map(|connection| quic::overview(&store, connection))
            .collect(),
    });
    html! {
        <div class="sheet">
            {scope_button}
            {progress_or_error(&counting.status, "Counting")}
            {charts}
            {deviations_card(&store.capture.contents.deviations)}
        </div>
    }
}

async fn count(capture: Shared<Capture>, scope: Scope, progress: Progress) -> Result<Stats> {
    let arguments = operations::Stats {
        capture_path: capture.path(),
        filter: String::new(),
        limit: BARS_PER_CHART,
    };
    capture
        .run(Job::Stats(arguments, scope), progress)
        .await?
        .parse()
}

fn deviations_card(deviations: &[Deviation]) -> Html {
    if deviations.is_empty() {
        let note = "none: the file keeps to its format";
        return card("Deviations", note, Html::default());
    }
    let rows = deviations.iter().map(deviation_row);
    let content = table(&["Rule", "Times", "First at"], rows);
    card(
        "Deviations",
        "how the file departs from its format",
        content,
    )
}

fn deviation_row(deviation: &Deviation) -> Html {
    let first_pointer = deviation.pointers.first();
    html! {
        <tr>
            <td class="mono">{short_text(&deviation.rule)}</td>
            <td>{with_commas(deviation.count)}</td>
            <td class="rest mono dim">{first_pointer.map(|pointer| short_text(pointer))}</td>
        </tr>
    }
}
