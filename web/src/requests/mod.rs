//! The Requests panel: the table of records, and the controls that choose what is in it.
//!
//! The controls change a [`Selection`]. The worker applies it and keeps the resulting order, and
//! answers with totals alone, as [`Selected`]. The table then fetches rows by their position.

mod cells;
mod chips;
mod columns;
mod cursor;
mod export;
mod filter_box;
mod headings;
mod pages;
mod suggestions;
mod table;
mod time_strip;
mod viewport;
mod waterfall;

use afterwire_base::error::Result;
use afterwire_base::wording;
use afterwire_capture::exchange::PHASES;
use afterwire_core::boundary::session::{Query, Selected, Selecting, Selection};
use yew::prelude::*;

use self::chips::filter_chips;
use self::columns::all_columns;
use self::export::use_export;
use self::filter_box::FilterBox;
use self::headings::column_menu;
use self::pages::{chosen_page, marks_legend, page_menu};
use self::table::Table;
use self::time_strip::TimeStrip;
use crate::display::{counted, short_text, with_commas};
use crate::engine::{Capture, Progress};
use crate::store::{Store, use_store};
use crate::task::{Shared, Status, use_task};
use crate::widgets::{icon, progress_or_error, warning_notice};

#[derive(PartialEq, Properties)]
pub(crate) struct RequestsProps {
    pub selection: Selection,
    /// What the selection's records are, if it has any.
    pub records_name: String,
    /// The ordinal of the record that is open.
    pub open_record: Option<u64>,
}

/// The toolbar, the time strip, the table and its totals.
#[component]
pub(crate) fn Requests(props: &RequestsProps) -> Html {
    let store = use_store();
    let selection = &props.selection;
    let contents = &store.capture.contents;
    let columns = use_state(|| all_columns(contents));
    let table_width = use_state_eq(|| 0.0);
    let (export_button, export_notice) = use_export(selection);

    let capture = store.capture.clone();
    let selecting = use_task(Some(selection.clone()), |selection, progress| {
        select(capture, selection, progress)
    });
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
                {records_chip(&store, props)}
                <FilterBox filter={selection.filter.clone()} error={filter_error} />
                if contents.format.has_traffic() {
                    {filter_chips(&store, &selection.filter)}
                    {page_menu(&store, selection)}
                }
                <span class="actions">
                    {column_menu(&columns, *table_width)}
                    if contents.format.has_traffic() { {export_button} }
                </span>
            </div>
            {export_notice}
            if let Some(selected) = &selecting.value {
                {selected.warning.as_deref().map(warning_notice)}
                <TimeStrip selected={selected.clone()} window_ms={selection.window_ms} />
                <Table
                    selected={selected.clone()}
                    selection={selection.clone()}
                    open_record={props.open_record}
                    {columns}
                    set_width={table_width.setter()}
                />
                {footer(&store.capture, selection, selected, &selecting.status)}
            }
        </div>
    }
}

/// Names the records that a figure or a finding led to, and goes back to all.
fn records_chip(store: &Store, props: &RequestsProps) -> Html {
    if props.selection.records.is_none() {
        return Html::default();
    }
    let pages = &store.capture.contents.pages;
    let is_in_menu = pages.len() > 1 && chosen_page(pages, &props.selection).is_some();
    let name = short_text(&props.records_name);
    let title = format!("{name}\nList all records again");
    let onclick = store.go_on_click(|state| state.selection.records = None);
    html! {
        <button class={classes!("chip", "subset", is_in_menu.then_some("in-menu"))} aria-pressed="true" {title} {onclick}>
            <span class="clipped">{name}</span>{icon(icon::CLOSE)}
        </button>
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

/// The totals of what is listed, the progress of a long search, and the colours of the phases.
fn footer(
    capture: &Capture,
    selection: &Selection,
    selected: &Selected,
    search_status: &Status,
) -> Html {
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
                {marks_legend(&capture.contents.pages, selection)}
                <span class="legend phase-colours">
                    for phase in PHASES { <span><i class={phase} />{phase}</span> }
                </span>
            }
        </div>
    }
}
