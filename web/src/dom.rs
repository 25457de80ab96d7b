//! The browser's window, its document and the keyboard focus.

use wasm_bindgen::JsCast;
use web_sys::{Document, Element, HtmlElement, HtmlInputElement, HtmlSelectElement, Window};
use yew::platform::spawn_local;
use yew::prelude::*;

/// The page's window.
pub(crate) fn window() -> Window {
    web_sys::window().expect("the viewer runs in a window")
}

/// The page's document.
pub(crate) fn document() -> Document {
    window().document().expect("a window has a document")
}

/// Gives the keyboard focus to an element, if there is one and it can take it.
pub(crate) fn focus(element: Option<Element>) {
    if let Some(element) = element
        && let Ok(element) = element.dyn_into::<HtmlElement>()
    {
        let _ = element.focus();
    }
}

/// Gives the keyboard focus to the element with this id.
pub(crate) fn focus_by_id(id: &str) {
    focus(document().get_element_by_id(id));
}

/// Focuses an element once the change under way is drawn, since a hidden one takes no focus.
pub(crate) fn focus_after_render(id: &'static str) {
    spawn_local(async move { focus_by_id(id) });
}

/// The text now in the `input` or `textarea` that an event came from.
pub(crate) fn input_value(event: &Event) -> String {
    event.target_unchecked_into::<HtmlInputElement>().value()
}

/// The position of the chosen option in the `select` that an event came from.
pub(crate) fn selected_index(event: &Event) -> usize {
    let select: HtmlSelectElement = event.target_unchecked_into();
    select.selected_index() as usize
}
