//! The table's headings, which sort and resize their columns, and the menu that chooses the columns.

use afterwire_core::boundary::session::Selection;
use afterwire_core::boundary::views::Sort;
use web_sys::Element;
use yew::prelude::*;

use super::columns::{Column, Content, MAX_WIDTH, MIN_WIDTH, ShownColumn};
use crate::store::Store;
use crate::widgets::{checkbox, icon};

/// By how many pixels an arrow key changes a width.
const WIDTH_STEP: f64 = 16.0;

/// All columns, and the way to change one.
pub(super) type Columns = UseStateHandle<Vec<Column>>;

/// The row of headings, for the columns that are `shown`.
pub(super) fn headings(
    store: &Store,
    selection: &Selection,
    columns: &Columns,
    shown: &[ShownColumn],
) -> Html {
    let cells = shown.iter().map(|column| {
        let on_resize = changing(columns, column.index, |column, width| column.chosen_width = width);
        let (label, direction) = sort_button(store, selection, column);
        html! {
            <div key={column.index} role="columnheader" class={column.content.class()} aria-sort={direction}>
                {label}
                <Resizer heading={column.heading} width={column.width} {on_resize} />
            </div>
        }
    });
    html! { <div role="row" class="headings" aria-rowindex="1">{Html::from_iter(cells)}</div> }
}

/// A button that sorts by the column, and the other way round if the table already is so sorted.
/// Beside it is the direction in which the table is sorted by the column, if it is.
fn sort_button(
    store: &Store,
    selection: &Selection,
    column: &ShownColumn,
) -> (Html, Option<&'static str>) {
    let Some(sort) = column.content.sort() else {
        return (column.heading.into(), None);
    };
    let is_sorted = selection.sort == sort;
    // An event's time is when it happened, and so begins with the earliest.
    let is_duration = sort == Some(Sort::Time) && store.capture.contents.format.has_traffic();
    let starts_with_largest = is_duration || sort == Some(Sort::Size);
    let direction = if starts_with_largest == selection.reverse {
        "ascending"
    } else {
        "descending"
    };

    let click_reverses = is_sorted && !selection.reverse;
    let onclick = store.go_on_click(move |state| {
        state.selection.sort = sort;
        state.selection.reverse = click_reverses;
    });
    let button = html! { <button {onclick}>{column.heading}</button> };
    (button, is_sorted.then_some(direction))
}

/// A button that opens a checkbox for each column. The one that names the record always stays.
pub(super) fn column_menu(columns: &Columns, table_width: f64) -> Html {
    let choosable = columns
        .iter()
        .enumerate()
        .filter(|(_, column)| column.content != Content::Name);
    let boxes = choosable.map(|(index, column)| {
        let is_shown = column.is_shown(table_width);
        let on_toggle = changing(columns, index, move |column, ()| {
            column.is_chosen = Some(!is_shown)
        });
        checkbox(column.heading.into(), is_shown, &on_toggle)
    });
    html! {
        <>
            <button class="button quiet" popovertarget="columns">{icon(icon::COLUMNS)}{"Columns"}</button>
            <div id="columns" popover="auto" role="group" aria-label="Columns">
                {Html::from_iter(boxes)}
            </div>
        </>
    }
}

/// A callback that applies `change` to the column at `index`.
fn changing<T: 'static>(
    columns: &Columns,
    index: usize,
    change: impl Fn(&mut Column, T) + 'static,
) -> Callback<T> {
    let columns = columns.clone();
    Callback::from(move |argument| {
        let mut changed = (*columns).clone();
        change(&mut changed[index], argument);
        columns.set(changed);
    })
}

#[derive(PartialEq, Properties)]
struct ResizerProps {
    heading: &'static str,
    width: f64,
    /// Gets the new width, or `None` for the column's usual one.
    on_resize: Callback<Option<f64>>,
}

/// The right edge of a heading. A drag or an arrow key moves it, and a double click puts it back.
#[component]
fn Resizer(props: &ResizerProps) -> Html {
    let width = props.width;
    let resize = props
        .on_resize
        .reform(|width: f64| Some(width.clamp(MIN_WIDTH, MAX_WIDTH)));

    // During a drag, the position of the pointer at which the column would have no width.
    let drag_origin = use_state(|| None);
    let set_drag_origin = drag_origin.setter();
    let onpointerdown = move |event: PointerEvent| {
        let edge: Element = event.target_unchecked_into();
        // So that the drag goes on when the pointer leaves the edge.
        let _ = edge.set_pointer_capture(event.pointer_id());
        set_drag_origin.set(Some(f64::from(event.client_x()) - width));
    };
    let onpointermove = drag_origin.map(|origin: f64| {
        resize.reform(move |event: PointerEvent| f64::from(event.client_x()) - origin)
    });
    let end_drag = Callback::from(move |_| drag_origin.set(None));
    let onkeydown = move |event: KeyboardEvent| {
        match &*event.key() {
            "ArrowLeft" => resize.emit(width - WIDTH_STEP),
            "ArrowRight" => resize.emit(width + WIDTH_STEP),
            _ => return,
        }
        event.prevent_default();
    };
    html! {
        <span
            class="resizer"
            role="separator"
            tabindex="0"
            aria-orientation="vertical"
            aria-label={format!("Width of {}", props.heading)}
            aria-valuemin={MIN_WIDTH.to_string()}
            aria-valuemax={MAX_WIDTH.max(width).to_string()}
            aria-valuenow={width.to_string()}
            {onpointerdown}
            {onpointermove}
            onpointerup={&end_drag}
            onpointercancel={end_drag}
            ondblclick={props.on_resize.reform(|_| None)}
            {onkeydown}
        />
    }
}
