//! The keyboard's place in the table: the keys that open another record, and the scrolling that
//! keeps the open one in sight.
//!
//! The cursor is a position among the listed rows, while the open record is an ordinal in the file.
//! Only the worker can turn one into the other, so a held key moves the cursor ahead of the record.

use std::cell::Cell;
use std::rc::Rc;

use afterwire_core::boundary::session::{Line, Query, Selected};
use web_sys::Element;
use yew::platform::spawn_local;
use yew::prelude::*;

use super::viewport::{Viewport, scroll_to_row};
use crate::dom::focus_by_id;
use crate::store::{Store, use_store};
use crate::task::Shared;

/// What the cursor remembers from one render to the next.
#[derive(Default)]
struct Memory {
    /// The position of the row that it is on.
    position: Cell<Option<usize>>,
    /// The ordinal that a key last opened. The cursor is already there, or has moved on.
    opened_by_key: Cell<Option<u64>>,
    /// The rows that `position` counts in.
    selected: Cell<Option<Shared<Selected>>>,
}

/// The cursor, as one render sees it.
#[derive(Clone)]
struct Cursor {
    store: Store,
    /// The table's scrolling element.
    grid: NodeRef,
    row_count: usize,
    open_record: Option<u64>,
    memory: Rc<Memory>,
}

/// Keeps the open record in sight, and gives the table's `keydown` handler.
#[hook]
pub(super) fn use_cursor(
    grid: &NodeRef,
    selected: &Shared<Selected>,
    open_record: Option<u64>,
) -> Callback<KeyboardEvent> {
    let cursor = Cursor {
        store: use_store(),
        grid: grid.clone(),
        row_count: selected.count,
        open_record,
        memory: use_ref(Memory::default),
    };
    {
        let cursor = cursor.clone();
        use_effect_with((selected.clone(), open_record), move |(selected, _)| {
            cursor.reset_if_rows_changed(selected);
            cursor.follow_open_record();
        });
    }
    Callback::from(move |event| cursor.handle_key(&event))
}

impl Cursor {
    /// After a new filter or order, forgets the position and scrolls to the top.
    fn reset_if_rows_changed(&self, selected: &Shared<Selected>) {
        let previous = self.memory.selected.replace(Some(selected.clone()));
        if previous.as_ref() != Some(selected) {
            self.memory.position.set(None);
            scroll_to_row(&self.grid, 0, self.row_count);
        }
    }

    /// Moves to the row of the open record, unless a key has just opened it.
    fn follow_open_record(self) {
        let Some(ordinal) = self.open_record else {
            return;
        };
        if self.memory.opened_by_key.take() == Some(ordinal) {
            return;
        }
        spawn_local(async move {
            let answer = self.store.capture.query(Query::Position(ordinal)).await;
            // There is no position if the filter hides the record.
            let position: Option<usize> = answer.unwrap_or(None);
            if let Some(position) = position {
                scroll_to_row(&self.grid, position, self.row_count);
            }
            self.memory.position.set(position);
        });
    }

    fn handle_key(&self, event: &KeyboardEvent) {
        let position = self.memory.position.get();
        let current = position.unwrap_or(0);
        let screenful = Viewport::measure(&self.grid).rows_per_screen();
        // Enter on a heading is left to that button.
        let is_grid_focused = event.target_dyn_into::<Element>() == self.grid.cast();
        let target = match &*event.key() {
            "Enter" if is_grid_focused && self.open_record.is_some() => {
                focus_by_id("record");
                return;
            }
            "Enter" if is_grid_focused => current,
            "ArrowDown" if position.is_none() => 0,
            "ArrowDown" => current + 1,
            "ArrowUp" => current.saturating_sub(1),
            "PageDown" => current + screenful,
            "PageUp" => current.saturating_sub(screenful),
            "Home" => 0,
            "End" => self.row_count,
            _ => return,
        };
        event.prevent_default();
        let last_row = self.row_count.saturating_sub(1);
        self.open_row(target.min(last_row));
    }

    /// Moves to a row at once, and opens its record when the worker has said which that is.
    fn open_row(&self, position: usize) {
        self.memory.position.set(Some(position));
        scroll_to_row(&self.grid, position, self.row_count);

        let store = self.store.clone();
        let memory = Rc::clone(&self.memory);
        spawn_local(async move {
            let query = Query::Lines {
                offset: position,
                limit: 1,
            };
            let lines: Vec<Line> = store.capture.query(query).await.unwrap_or_default();
            let ordinal = lines.first().map(|line| line.row.ordinal());
            memory.opened_by_key.set(ordinal);
            store.update(move |state| state.open_record = ordinal);
        });
    }
}
