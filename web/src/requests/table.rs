//! A table that has elements only for the rows in sight, however many there are.
//!
//! It fetches the lines around the scroll position from the worker, and never holds them all. A
//! position is a row's index in the table as it is filtered and sorted.

use std::ops::Range;

use afterwire_base::error::Result;
use afterwire_core::boundary::session::{Line, Query, Selected, Selection};
use afterwire_core::boundary::views::Sort;
use yew::prelude::*;

use super::cells::RowLayout;
use super::columns::{ShownColumn, lay_out};
use super::cursor::use_cursor;
use super::headings::{Columns, headings};
use super::pages::extend_to_marks;
use super::viewport::{Viewport, body_height};
use crate::dom::SizeWatch;
use crate::engine::Capture;
use crate::store::{Store, use_store};
use crate::task::{Shared, use_task};

/// Lines are fetched in pages of this many, so that most scrolling needs no new query.
const LINES_PER_PAGE: usize = 64;

/// The id of the open record's row.
const OPEN_ROW_ID: &str = "open-row";

/// `aria-rowindex` counts from 1, and the headings come first.
const FIRST_ARIA_ROW: usize = 2;

#[derive(PartialEq, Properties)]
pub(super) struct TableProps {
    /// The totals of the rows. A new value means that the worker has chosen them anew.
    pub selected: Shared<Selected>,
    pub selection: Selection,
    /// The ordinal of the record that is open.
    pub open_record: Option<u64>,
    pub columns: Columns,
    /// Is told how wide the table is.
    pub set_width: UseStateSetter<f64>,
}

/// The lines that the worker last gave.
struct FetchedLines {
    first_position: usize,
    lines: Vec<Line>,
}

impl FetchedLines {
    fn get(&self, position: usize) -> Option<&Line> {
        let index = position.checked_sub(self.first_position)?;
        self.lines.get(index)
    }
}

/// The rows that have elements.
#[derive(Clone, Default)]
struct DrawnRows {
    positions: Range<usize>,
    /// The position from which the keys of the elements count.
    key_origin: usize,
}

impl DrawnRows {
    /// Moves to other rows.
    ///
    /// While the old and the new overlap, each row keeps its key and so its element. After a jump
    /// the new rows take over the old keys, since refilling elements is much faster than making
    /// new ones.
    fn move_to(&mut self, positions: Range<usize>) {
        let old = &self.positions;
        let is_jump = positions.start >= old.end || positions.end <= old.start;
        if is_jump {
            let distance = positions.start.wrapping_sub(old.start);
            self.key_origin = self.key_origin.wrapping_add(distance);
        }
        self.positions = positions;
    }

    fn key(&self, position: usize) -> usize {
        position.wrapping_sub(self.key_origin)
    }
}

/// The grid of records. A click on a row opens it, and a click on a heading sorts.
#[component]
pub(super) fn Table(props: &TableProps) -> Html {
    let store = use_store();
    let grid = use_node_ref();
    let row_count = props.selected.count;
    let (viewport, onscroll) = use_viewport(&grid, props);
    let onkeydown = use_cursor(&grid, &props.selected, props.open_record);

    let wanted_rows = viewport.rows_to_draw(row_count);
    let capture = store.capture.clone();
    // `selected` is part of the input so that a new filter or order fetches the same pages again.
    let input = (props.selected.clone(), pages_around(&wanted_rows));
    let fetching = use_task(Some(input), |(_, pages), _| fetch_pages(capture, pages));
    let line_at = |position| fetching.value.as_ref()?.get(position);

    // The old rows stay until the lines of the new ones have come.
    let drawn = use_mut_ref(DrawnRows::default);
    if line_at(wanted_rows.start).is_some() {
        drawn.borrow_mut().move_to(wanted_rows);
    }
    let drawn = drawn.borrow().clone();

    let is_in_time_order = props
        .selection
        .sort
        .is_none_or(|sort| sort == Sort::Started);
    let page_before = |position: usize| Some(line_at(position.saturating_sub(1))?.page_index);
    let mut rows = Vec::new();
    let mut open_row_id = None;
    for position in drawn.positions.clone() {
        let Some(line) = line_at(position) else {
            continue;
        };
        let row = TableRow {
            line,
            position,
            key: drawn.key(position),
            top: viewport.row_top(position, row_count),
            begins_page: is_in_time_order
                && line.page_index.is_some()
                && page_before(position) != Some(line.page_index),
            is_open: props.open_record == Some(line.row.ordinal()),
        };
        if row.is_open {
            open_row_id = Some(OPEN_ROW_ID);
        }
        rows.push(row);
    }

    // The waterfall spans the time window, or else all that is listed.
    let pages = &store.capture.contents.pages;
    let listed_ms = props
        .selected
        .extent_ms
        .map(|extent| extend_to_marks(pages, extent));
    let layout = RowLayout {
        columns: &lay_out(&props.columns, viewport.width),
        pages,
        extent_ms: props.selection.window_ms.or(listed_ms).unwrap_or_default(),
    };
    html! {
        <div class="table">
            <div
                id="table"
                class="grid"
                role="grid"
                aria-label="Records"
                tabindex="0"
                aria-rowcount={(row_count + 1).to_string()}
                aria-activedescendant={open_row_id}
                style={column_styles(layout.columns)}
                ref={grid}
                {onkeydown}
                {onscroll}
            >
                {headings(&store, &props.selection, &props.columns, layout.columns)}
                <div role="rowgroup" style={format!("height:{}px", body_height(row_count))}>
                    for row in rows { {row.draw(&store, &layout)} }
                </div>
            </div>
            if row_count == 0 { <p class="empty">{"Nothing matches."}</p> }
        </div>
    }
}

/// The custom properties by which the style sheet lays out each row.
fn column_styles(columns: &[ShownColumn]) -> String {
    let widths: Vec<String> = columns
        .iter()
        .map(|column| format!("{}px", column.width))
        .collect();
    let total: f64 = columns.iter().map(|column| column.width).sum();
    format!("--columns:{};--row-width:{total}px", widths.join(" "))
}

/// Gives the part of the grid that is in sight, and the `scroll` handler that keeps it current.
///
/// It is also measured whenever the grid's size changes.
#[hook]
fn use_viewport(grid: &NodeRef, props: &TableProps) -> (Viewport, Callback<Event>) {
    let viewport = use_state_eq(Viewport::default);
    let element = grid.clone();
    let grid = grid.clone();
    let set_viewport = viewport.setter();
    let measure = Callback::from(move |()| set_viewport.set(Viewport::measure(&grid)));
    let onscroll = measure.reform(|_| ());

    use_effect_with((), move |()| {
        measure.emit(());
        let watch = element
            .cast()
            .map(|element| SizeWatch::new(&element, measure));
        || drop(watch)
    });
    let set_width = props.set_width.clone();
    use_effect_with(viewport.width, move |&width| set_width.set(width));
    (*viewport, onscroll)
}

/// The pages that hold these rows, and one more on each side.
fn pages_around(positions: &Range<usize>) -> Range<usize> {
    let first_page = positions.start / LINES_PER_PAGE;
    let end_page = positions.end / LINES_PER_PAGE + 1;
    first_page.saturating_sub(1)..end_page + 1
}

async fn fetch_pages(capture: Shared<Capture>, pages: Range<usize>) -> Result<FetchedLines> {
    let first_position = pages.start * LINES_PER_PAGE;
    let query = Query::Lines {
        offset: first_position,
        limit: pages.len() * LINES_PER_PAGE,
    };
    Ok(FetchedLines {
        first_position,
        lines: capture.query(query).await?,
    })
}

/// A line, and where it is drawn.
struct TableRow<'a> {
    line: &'a Line,
    position: usize,
    /// Tells Yew which element to reuse.
    key: usize,
    /// In pixels, from the top of the table's body.
    top: f64,
    /// Whether the row above is of another page.
    begins_page: bool,
    is_open: bool,
}

impl TableRow<'_> {
    fn draw(&self, store: &Store, layout: &RowLayout<'_>) -> Html {
        let store = store.clone();
        let ordinal = self.line.row.ordinal();
        html! {
            <div
                key={self.key}
                role="row"
                aria-rowindex={(self.position + FIRST_ARIA_ROW).to_string()}
                id={self.is_open.then_some(OPEN_ROW_ID)}
                aria-selected={self.is_open.to_string()}
                class={classes!(self.line.failed.then_some("failed"), self.begins_page.then_some("new-page"))}
                style={format!("top:{}px", self.top)}
                onclick={move |_| store.open_record(ordinal)}
            >
                {layout.cells(self.line)}
            </div>
        }
    }
}
