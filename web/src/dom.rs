//! The browser's window, its document, the keyboard focus and the size of an element.

use gloo_timers::callback::Timeout;
use wasm_bindgen::prelude::*;
use web_sys::{
    Document, Element, HtmlElement, HtmlInputElement, HtmlSelectElement, ResizeObserver, Window,
};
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

/// Calls back whenever an element's size changes, until it is dropped.
pub(crate) struct SizeWatch {
    observer: ResizeObserver,
    _listener: Closure<dyn Fn()>,
}

impl SizeWatch {
    pub(crate) fn new(element: &Element, on_resize: Callback<()>) -> Self {
        // In the next task, since a browser reports an error if a size changes during its callback.
        let listener = Closure::<dyn Fn()>::new(move || {
            let on_resize = on_resize.clone();
            Timeout::new(0, move || on_resize.emit(())).forget();
        });
        let observer = ResizeObserver::new(listener.as_ref().unchecked_ref())
            .expect("the listener is a function");
        observer.observe(element);
        Self {
            observer,
            _listener: listener,
        }
    }
}

impl Drop for SizeWatch {
    fn drop(&mut self) {
        self.observer.disconnect();
    }
}
