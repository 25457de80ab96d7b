//! A table that has only the rows in sight, however many there are.

use std::ops::Range;

use afterwire_core::boundary::session::{Line, Query, Selected, Selection};
use afterwire_core::boundary::views::Sort;
use gloo_events::EventListener;
use web_sys::Element;
use yew::platform::spawn_local;
use yew::prelude::*;

use super::row::{self, Column};
use crate::files::{document, window};
use crate::state::{Shell, use_shell};
use crate::task::{Shared, use_task};
use crate::widgets::focus;

/// In pixels, as in the style sheet. The heading is as high.
const ROW: f64 = 26.0;
/// Browsers lay out nothing much taller, so beyond this a pixel of scrolling moves by more than one.
const TALLEST: f64 = 15e6;
/// Lines are fetched by this many, with as many again on each side.
const PAGE: usize = 64;
const SPARE_ROWS: usize = 2;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub selected: Shared<Selected>,
    pub selection: Selection,
    pub record: Option<u64>,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Viewport {
    scrolled: f64,
    height: f64,
}

impl Viewport {
    fn of(grid: &NodeRef) -> Self {
        let measure = |grid: Element| Self {
            scrolled: grid.scroll_top().into(),
            height: f64::from(grid.client_height()) - ROW,
        };
        grid.cast().map(measure).unwrap_or_default()
    }

    /// How many pixels of rows one of scrolling passes.
    fn gearing(self, count: usize) -> f64 {
        ((count as f64 * ROW - self.height) / (TALLEST - self.height)).max(1.0)
    }

    fn rows(self, count: usize) -> Range<usize> {
        let top = self.scrolled * self.gearing(count);
        let end = (((top + self.height) / ROW) as usize + 1 + SPARE_ROWS).min(count);
        ((top / ROW) as usize).saturating_sub(SPARE_ROWS).min(end)..end
    }

    fn reveal(grid: &NodeRef, position: usize, count: usize) {
        let own = Self::of(grid);
        let (top, gearing) = (position as f64 * ROW, own.gearing(count));
        let scrolled = own
            .scrolled
            .min((top / gearing).floor())
            .max(((top + ROW - own.height) / gearing).ceil());
        grid.cast::<Element>()
            .iter()
            .for_each(|grid| grid.set_scroll_top(scrolled as i32));
    }
}

/// The rows that have elements. Filling those again after a jump is much faster than making new ones.
#[derive(Clone, Default)]
struct Drawn {
    rows: Range<usize>,
    /// The position from which their keys count.
    first_key: usize,
}

impl Drawn {
    fn follow(&mut self, in_sight: Range<usize>, are_fetched: bool) -> Self {
        if are_fetched {
            if in_sight.start >= self.rows.end || in_sight.end <= self.rows.start {
                self.first_key = self
                    .first_key
                    .wrapping_add(in_sight.start)
                    .wrapping_sub(self.rows.start);
            }
            self.rows = in_sight;
        }
        self.clone()
    }
}

#[component]
pub fn Table(
    Props {
        selected,
        selection,
        record,
    }: &Props,
) -> Html {
    let (shell, grid, viewport) = (use_shell(), use_node_ref(), use_state_eq(Viewport::default));
    let measure = {
        let (grid, viewport) = (grid.clone(), viewport.setter());
        Callback::from(move |()| viewport.set(Viewport::of(&grid)))
    };
    {
        let measure = measure.clone();
        use_effect_with((selected.clone(), record.is_some()), move |_| {
            measure.emit(());
            let listener = EventListener::new(&window(), "resize", move |_| measure.emit(()));
            || drop(listener)
        });
    }
    let onkeydown = use_cursor(&grid, selected, *record);

    let (rows, capture) = (viewport.rows(selected.count), shell.capture.clone());
    let pages = (rows.start / PAGE).saturating_sub(1)..rows.end / PAGE + 2;
    let fetched = use_task(
        Some((selected.clone(), pages)),
        |(_, pages), _| async move {
            let (offset, limit) = (pages.start * PAGE, pages.len() * PAGE);
            Ok((
                offset,
                capture
                    .ask::<Vec<Line>>(Query::Lines { offset, limit })
                    .await?,
            ))
        },
    );
    let line_at = |at: usize| {
        fetched
            .value
            .as_deref()
            .and_then(|(offset, lines)| lines.get(at.checked_sub(*offset)?))
    };
    let Drawn { rows, first_key } = use_mut_ref(Drawn::default)
        .borrow_mut()
        .follow(rows.clone(), line_at(rows.start).is_some());
    let lines: Vec<_> = rows.filter_map(|at| Some((at, line_at(at)?))).collect();

    let columns = if shell.capture.contents.format.has_traffic() {
        row::OF_CALLS
    } else {
        row::OF_EVENTS
    };
    let extent = selection
        .window_ms
        .or(selected.extent_ms)
        .unwrap_or_default();
    let lag = viewport.scrolled * (viewport.gearing(selected.count) - 1.0);
    let is_open = |line: &Line| Some(line.row.ordinal()) == *record;
    html! {
        <div class="table">
            <div id="table" class="grid" role="grid" aria-label="Records" tabindex="0" ref={grid} {onkeydown}
                aria-rowcount={(selected.count + 1).to_string()} onscroll={measure.reform(|_| ())}
                aria-activedescendant={lines.iter().any(|(_, line)| is_open(line)).then_some("open-row")}>
                <div role="row" class="headings" aria-rowindex="1">
                    for &column in columns { {heading(&shell, selection, column)} }
                </div>
                <div role="rowgroup" style={format!("height:{}px", (selected.count as f64 * ROW).min(TALLEST))}>
                    for (at, line) in lines {
                        <div key={at.wrapping_sub(first_key)} role="row" aria-rowindex={(at + 2).to_string()}
                            id={is_open(line).then_some("open-row")} aria-selected={is_open(line).to_string()}
                            class={classes!(line.failed.then_some("failed"))}
                            style={format!("top:{}px", at as f64 * ROW - lag)}
                            onclick={shell.opening(line.row.ordinal())}>{row::cells(line, extent)}</div>
                    }
                </div>
            </div>
            if selected.count == 0 { <p class="empty">{"Nothing matches."}</p> }
        </div>
    }
}

fn heading(shell: &Shell, selection: &Selection, (name, class, sort): Column) -> Html {
    let is_sorted = selection.sort == sort;
    let falls = matches!(sort, Some(Sort::Time | Sort::Size)) != selection.reverse;
    let reverse = is_sorted && !selection.reverse;
    let onclick =
        shell.on(move |state| (state.selection.sort, state.selection.reverse) = (sort, reverse));
    html! {
        <div role="columnheader" {class} aria-sort={is_sorted.then_some(if falls { "descending" } else { "ascending" })}>
            <button {onclick}>{name}</button>
        </div>
    }
}

/// Keeps the open record in sight, and gives the handler of the keys that open another.
#[hook]
fn use_cursor(
    grid: &NodeRef,
    selected: &Shared<Selected>,
    record: Option<u64>,
) -> Callback<KeyboardEvent> {
    let (shell, count) = (use_shell(), selected.count);
    // A held key runs ahead of the record that is open.
    let (cursor, keyed) = (use_mut_ref(|| None::<usize>), use_mut_ref(|| None::<u64>));
    {
        let (capture, grid, cursor, keyed) = (
            shell.capture.clone(),
            grid.clone(),
            cursor.clone(),
            keyed.clone(),
        );
        let fresh = use_mut_ref(|| None);
        use_effect_with((selected.clone(), record), move |(selected, record)| {
            let is_new = fresh.replace(Some(selected.clone())).as_ref() != Some(selected);
            if is_new {
                cursor.take();
                Viewport::reveal(&grid, 0, count);
            }
            let Some(ordinal) = record.filter(|&own| keyed.take() != Some(own)) else {
                return;
            };
            spawn_local(async move {
                let position = capture.ask(Query::Position(ordinal)).await.unwrap_or(None);
                position
                    .iter()
                    .for_each(|&position| Viewport::reveal(&grid, position, count));
                cursor.replace(position);
            });
        });
    }
    let grid = grid.clone();
    Callback::from(move |event: KeyboardEvent| {
        let (at, page) = (
            *cursor.borrow(),
            (Viewport::of(&grid).height / ROW) as usize,
        );
        let is_on_grid = event.target_dyn_into::<Element>() == grid.cast();
        let offset = match &*event.key() {
            "Enter" if is_on_grid && record.is_some() => {
                return focus(document().get_element_by_id("record"));
            }
            "Enter" if is_on_grid => at.unwrap_or(0),
            "ArrowDown" => at.map_or(0, |at| at + 1),
            "ArrowUp" => at.unwrap_or(0).saturating_sub(1),
            "PageDown" => at.unwrap_or(0) + page,
            "PageUp" => at.unwrap_or(0).saturating_sub(page),
            "Home" => 0,
            "End" => count,
            _ => return,
        };
        event.prevent_default();
        let offset = offset.min(count.saturating_sub(1));
        cursor.replace(Some(offset));
        Viewport::reveal(&grid, offset, count);
        let (shell, keyed) = (shell.clone(), keyed.clone());
        spawn_local(async move {
            let lines: Vec<Line> = shell
                .capture
                .ask(Query::Lines { offset, limit: 1 })
                .await
                .unwrap_or_default();
            let ordinal = lines.first().map(|line| line.row.ordinal());
            keyed.replace(ordinal);
            shell.change(move |state| state.record = ordinal);
        });
    })
}
