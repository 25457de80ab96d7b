//! The Requests panel: the table of records, and the controls that choose what is in it.
//!
//! The controls change a [`Selection`]. The worker applies it and keeps the resulting order, and
//! answers with totals alone, as [`Selected`]. The table then fetches rows by their position.

mod chips;
mod cursor;
mod filter_box;
mod row;
mod suggestions;
mod table;
mod time_strip;
mod viewport;

use afterwire_base::error::Result;
use afterwire_base::wording;
use afterwire_capture::exchange::PHASES;
use afterwire_core::boundary::operations::{Export, Request};
use afterwire_core::boundary::session::{Line, Query, Selected, Selecting, Selection};
use yew::prelude::*;

use self::chips::filter_chips;
use self::filter_box::FilterBox;
use self::table::Table;
use self::time_strip::TimeStrip;
use crate::display::{counted, with_commas};
use crate::engine::{Capture, Progress};
use crate::files::download;
use crate::filters;
use crate::store::use_store;
use crate::task::{Shared, Status, use_action, use_task};
use crate::widgets::{icon, progress_or_error, warning_notice};

#[derive(PartialEq, Properties)]
pub(crate) struct RequestsProps {
    pub selection: Selection,
    /// The ordinal of the record that is open.
    pub open_record: Option<u64>,
}

/// The toolbar, the time strip, the table and its totals.
#[component]
pub(crate) fn Requests(props: &RequestsProps) -> Html {
    let store = use_store();
    let selection = &props.selection;

    let capture = store.capture.clone();
    let selecting = use_task(Some(selection.clone()), |selection, progress| {
        select(capture, selection, progress)
    });

    let capture = store.capture.clone();
    let selection_to_export = selection.clone();
    let (exporting, on_export) =
        use_action(|progress| export_har(capture, selection_to_export, progress));

    let filter_error = match &selecting.status {
        Status::Failed(error) => {
            let sentences = format!("The {}. {}", error.message, error.remediation.action);
            Some(AttrValue::from(sentences))
        }
        Status::Idle | Status::Working(_) => None,
    };
    html! {
        <div class="requests">
            <div class="toolbar">
                <FilterBox filter={selection.filter.clone()} error={filter_error} />
                if store.capture.contents.format.has_traffic() {
                    {filter_chips(&store, &selection.filter)}
                    <button
                        class="button quiet"
                        onclick={on_export}
                        title="What is listed, without cookies and authorization"
                    >
                        {icon(icon::DOWNLOAD)}{"Export HAR"}
                    </button>
                }
            </div>
            {progress_or_error(&exporting.status, "Exporting")}
            if let Some(selected) = &selecting.value {
                {selected.warning.as_deref().map(warning_notice)}
                <TimeStrip selected={selected.clone()} window_ms={selection.window_ms} />
                <Table
                    selected={selected.clone()}
                    selection={selection.clone()}
                    open_record={props.open_record}
                />
                {footer(&store.capture, selected, &selecting.status)}
            }
        </div>
    }
}

/// Has the worker apply a selection.
///
/// Each query searches only some records, so that a slow search gives way to the next keystroke.
async fn select(
    capture: Shared<Capture>,
    selection: Selection,
    progress: Progress,
) -> Result<Selected> {
    loop {
        match capture.query(Query::Select(selection.clone())).await? {
            Selecting::Partly(share) => progress.emit(share),
            Selecting::Done(selected) => return Ok(selected),
        }
    }
}

/// Saves the listed records as a HAR, without their credentials.
async fn export_har(
    capture: Shared<Capture>,
    selection: Selection,
    progress: Progress,
) -> Result<()> {
    // An export takes only a filter, and no filter expresses a time window.
    let filter = match selection.window_ms {
        Some(_) => filters::ordinals(&listed_ordinals(&capture).await?),
        None => selection.filter,
    };
    let request = Request::Export(Export {
        capture_path: capture.path(),
        filter,
        // The HAR comes back as a blob, and so needs no path.
        output: String::new(),
        reveal: false,
    });
    let answer = capture.run(request, progress).await?;
    if let Some(har) = answer.file() {
        download(&format!("{}.export.har", capture.file.stem()), &har);
    }
    Ok(())
}

/// The ordinal of every record that the table now lists.
async fn listed_ordinals(capture: &Capture) -> Result<Vec<u64>> {
    let all_lines = Query::Lines {
        offset: 0,
        limit: capture.contents.records,
    };
    let lines: Vec<Line> = capture.query(all_lines).await?;
    Ok(lines.iter().map(|line| line.row.ordinal()).collect())
}

/// The totals of what is listed, the progress of a long search, and the colours of the phases.
fn footer(capture: &Capture, selected: &Selected, search_status: &Status) -> Html {
    let has_traffic = capture.contents.format.has_traffic();
    let noun = if has_traffic { "request" } else { "event" };
    let record_count = capture.contents.records;
    let is_narrowed = selected.count < record_count;
    let listed_of = is_narrowed.then(|| format!("{} of ", with_commas(selected.count as u64)));
    // A search that ends in its first step reports no progress, and so does not flash a bar.
    let is_long_search = matches!(search_status, Status::Working(share) if *share > 0.0);
    html! {
        <div class="footer">
            <span role="status">{listed_of}{counted(record_count as u64, noun)}</span>
            if selected.failed > 0 {
                <span class="bad">{format!("{} failed", with_commas(selected.failed as u64))}</span>
            }
            if has_traffic { <span>{wording::size(selected.bytes)}{" of bodies"}</span> }
            if let Some([start_ms, end_ms]) = selected.extent_ms {
                <span>{wording::duration(end_ms - start_ms)}</span>
            }
            if is_long_search { {progress_or_error(search_status, "Searching")} }
            <span class="grow" />
            if has_traffic {
                <span class="legend">
                    for phase in PHASES { <span><i class={phase} />{phase}</span> }
                </span>
            }
        </div>
    }
}
