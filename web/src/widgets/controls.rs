//! The controls of a form, each with its label.

use web_sys::HtmlSelectElement;
use yew::prelude::*;

use super::icon::{self, icon};
use crate::dom::{input_value, selected_index};

/// A button that saves a file. `extra_class` may be empty.
pub(crate) fn download_button(
    label: &'static str,
    extra_class: &'static str,
    onclick: Callback<MouseEvent>,
) -> Html {
    html! {
        <button class={classes!("button", extra_class)} {onclick}>
            {icon(icon::DOWNLOAD)}{label}
        </button>
    }
}

/// A checkbox before its label.
pub(crate) fn checkbox(label: Html, checked: bool, on_toggle: &Callback<()>) -> Html {
    html! {
        <label class="check">
            <input type="checkbox" {checked} onchange={on_toggle.reform(|_| ())} />{label}
        </label>
    }
}

/// A box for text under its label. With more than one of `rows` it takes line breaks.
pub(crate) fn text_field(
    label: &'static str,
    rows: u8,
    value: &str,
    on_edit: &Callback<String>,
) -> Html {
    let oninput = on_edit.reform(|event: InputEvent| input_value(&event));
    let value = value.to_owned();
    html! {
        <label class="field">
            {label}
            if rows > 1 {
                <textarea class="mono" rows={rows.to_string()} spellcheck="false" {value} {oninput} />
            } else {
                <input class="mono" autocomplete="off" spellcheck="false" {value} {oninput} />
            }
        </label>
    }
}

/// A menu after its label. `chosen` is an index into `options`, and so is what `on_choose` gets.
pub(crate) fn menu(
    label: &'static str,
    options: Vec<String>,
    chosen: usize,
    on_choose: &Callback<usize>,
) -> Html {
    html! { <Menu {label} {options} {chosen} {on_choose} /> }
}

#[derive(PartialEq, Properties)]
struct MenuProps {
    label: &'static str,
    options: Vec<String>,
    chosen: usize,
    on_choose: Callback<usize>,
}

#[component]
fn Menu(props: &MenuProps) -> Html {
    let select = use_node_ref();
    {
        let select = select.clone();
        let chosen = props.chosen as i32;
        // An option's `selected` attribute no longer counts once a person has chosen another.
        use_effect(move || {
            if let Some(select) = select.cast::<HtmlSelectElement>() {
                select.set_selected_index(chosen);
            }
        });
    }
    let onchange = props
        .on_choose
        .reform(|event: Event| selected_index(&event));
    html! {
        <label class="menu">
            <span>{props.label}</span>
            <select aria-label={props.label} ref={select} {onchange}>
                for option in &props.options { <option>{option}</option> }
            </select>
        </label>
    }
}

/// Gives how many items of a long list to draw, and the button that adds `page_length` more.
#[hook]
pub(crate) fn use_paging(page_length: usize) -> (usize, Html) {
    let limit = use_state(|| page_length);
    let current = *limit;
    let onclick = move |_| limit.set(current + page_length);
    (
        current,
        html! { <button class="button more" {onclick}>{"Show more"}</button> },
    )
}
