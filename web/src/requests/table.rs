//! A table that has elements only for the rows in sight, however many there are.
//!
//! It fetches the lines around the scroll position from the worker, and never holds them all. A
//! position is a row's index in the table as it is filtered and sorted.

use std::ops::Range;

use afterwire_base::error::Result;
use afterwire_core::boundary::session::{Line, Query, Selected, Selection};
use afterwire_core::boundary::views::Sort;
use gloo_events::EventListener;
use yew::prelude::*;

use super::cursor::use_cursor;
use super::row::{CALL_COLUMNS, Column, EVENT_COLUMNS, cells};
use super::viewport::{Viewport, body_height};
use crate::dom::window;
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
            is_open: props.open_record == Some(line.row.ordinal()),
        };
        if row.is_open {
            open_row_id = Some(OPEN_ROW_ID);
        }
        rows.push(row);
    }

    // The waterfall spans the time window, or else all that is listed.
    let extent_ms = props.selection.window_ms.or(props.selected.extent_ms);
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
                ref={grid}
                {onkeydown}
                {onscroll}
            >
                {headings(&store, &props.selection)}
                <div role="rowgroup" style={format!("height:{}px", body_height(row_count))}>
                    for row in rows { {row.draw(&store, extent_ms.unwrap_or_default())} }
                </div>
            </div>
            if row_count == 0 { <p class="empty">{"Nothing matches."}</p> }
        </div>
    }
}

/// Gives the part of the grid that is in sight, and the `scroll` handler that keeps it current.
///
/// It is also measured when the window is resized, the rows change, or a record opens or closes.
#[hook]
fn use_viewport(grid: &NodeRef, props: &TableProps) -> (Viewport, Callback<Event>) {
    let viewport = use_state_eq(Viewport::default);
    let grid = grid.clone();
    let set_viewport = viewport.setter();
    let measure = Callback::from(move |()| set_viewport.set(Viewport::measure(&grid)));
    let onscroll = measure.reform(|_| ());

    let layout = (props.selected.clone(), props.open_record.is_some());
    use_effect_with(layout, move |_| {
        measure.emit(());
        let listener = EventListener::new(&window(), "resize", move |_| measure.emit(()));
        || drop(listener)
    });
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
    is_open: bool,
}

impl TableRow<'_> {
    /// `extent_ms` has the times at the two edges of the waterfall's column.
    fn draw(&self, store: &Store, extent_ms: [f64; 2]) -> Html {
        html! {
            <div
                key={self.key}
                role="row"
                aria-rowindex={(self.position + FIRST_ARIA_ROW).to_string()}
                id={self.is_open.then_some(OPEN_ROW_ID)}
                aria-selected={self.is_open.to_string()}
                class={classes!(self.line.failed.then_some("failed"))}
                style={format!("top:{}px", self.top)}
                onclick={store.open_on_click(self.line.row.ordinal())}
            >
                {cells(self.line, extent_ms)}
            </div>
        }
    }
}

fn headings(store: &Store, selection: &Selection) -> Html {
    let columns = if store.capture.contents.format.has_traffic() {
        CALL_COLUMNS
    } else {
        EVENT_COLUMNS
    };
    html! {
        <div role="row" class="headings" aria-rowindex="1">
            for column in columns { {heading(store, selection, column)} }
        </div>
    }
}

/// A heading that sorts by its column, and the other way round if the table already is so sorted.
fn heading(store: &Store, selection: &Selection, column: &Column) -> Html {
    let sort = column.sort;
    let is_sorted = selection.sort == sort;
    let starts_with_largest = matches!(sort, Some(Sort::Time | Sort::Size));
    let is_descending = starts_with_largest != selection.reverse;
    let direction = if is_descending {
        "descending"
    } else {
        "ascending"
    };

    let click_reverses = is_sorted && !selection.reverse;
    let onclick = store.update_on_click(move |state| {
        state.selection.sort = sort;
        state.selection.reverse = click_reverses;
    });
    html! {
        <div role="columnheader" class={column.class} aria-sort={is_sorted.then_some(direction)}>
            <button {onclick}>{column.heading}</button>
        </div>
    }
}
