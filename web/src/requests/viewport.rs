//! The geometry of the table: which rows a scroll position shows, and how to scroll to a row.
//!
//! A position is a row's index in the table as it is filtered and sorted. Lengths are in pixels.

use std::ops::Range;

use web_sys::Element;
use yew::prelude::*;

/// The height of a row, as in the style sheet. The row of headings is as high.
const ROW_HEIGHT: f64 = 26.0;

/// Browsers lay out nothing much taller. A longer table gets this height, and scrolls faster.
const MAX_BODY_HEIGHT: f64 = 15e6;

/// How many rows are drawn beyond each edge of what is in sight.
const SPARE_ROWS: usize = 2;

/// The part of the table that is in sight.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Viewport {
    scroll_top: f64,
    /// Without the row of headings.
    height: f64,
    /// Without the scroll bar.
    pub width: f64,
}

impl Viewport {
    /// Measures the table's scrolling element. All is 0 until that is mounted.
    pub(super) fn measure(grid: &NodeRef) -> Self {
        let Some(grid) = grid.cast::<Element>() else {
            return Self::default();
        };
        Self {
            scroll_top: f64::from(grid.scroll_top()),
            height: f64::from(grid.client_height()) - ROW_HEIGHT,
            width: f64::from(grid.client_width()),
        }
    }

    /// How many whole rows are in sight.
    pub(super) fn rows_per_screen(self) -> usize {
        (self.height / ROW_HEIGHT) as usize
    }

    /// The positions of the rows to draw.
    pub(super) fn rows_to_draw(self, row_count: usize) -> Range<usize> {
        let top = self.scroll_top * self.scroll_speed(row_count);
        let first_in_sight = (top / ROW_HEIGHT) as usize;
        let last_in_sight = ((top + self.height) / ROW_HEIGHT) as usize;
        let end = (last_in_sight + 1 + SPARE_ROWS).min(row_count);
        let start = first_in_sight.saturating_sub(SPARE_ROWS).min(end);
        start..end
    }

    /// How far below the top of the table's body a row is drawn.
    pub(super) fn row_top(self, position: usize, row_count: usize) -> f64 {
        // The browser moves rows by `scroll_top`. A table that scrolls faster adds the rest.
        let extra_scroll = self.scroll_top * (self.scroll_speed(row_count) - 1.0);
        position as f64 * ROW_HEIGHT - extra_scroll
    }

    /// How many pixels of rows pass for one pixel of scrolling.
    ///
    /// It is 1 unless the rows together are taller than [`MAX_BODY_HEIGHT`].
    fn scroll_speed(self, row_count: usize) -> f64 {
        let rows_out_of_sight = row_count as f64 * ROW_HEIGHT - self.height;
        let longest_scroll = MAX_BODY_HEIGHT - self.height;
        (rows_out_of_sight / longest_scroll).max(1.0)
    }
}

/// The height of the element that holds the rows.
pub(super) fn body_height(row_count: usize) -> f64 {
    (row_count as f64 * ROW_HEIGHT).min(MAX_BODY_HEIGHT)
}

/// Scrolls the table as little as it takes to have a row in sight.
pub(super) fn scroll_to_row(grid: &NodeRef, position: usize, row_count: usize) {
    let viewport = Viewport::measure(grid);
    let speed = viewport.scroll_speed(row_count);
    let row_top = position as f64 * ROW_HEIGHT;
    let with_row_at_top = (row_top / speed).floor();
    let with_row_at_bottom = ((row_top + ROW_HEIGHT - viewport.height) / speed).ceil();
    let scroll_top = viewport
        .scroll_top
        .min(with_row_at_top)
        .max(with_row_at_bottom);
    if let Some(grid) = grid.cast::<Element>() {
        grid.set_scroll_top(scroll_top as i32);
    }
}
