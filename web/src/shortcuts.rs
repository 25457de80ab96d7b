//! The keys that work anywhere in the workspace.

use gloo_events::{EventListener, EventListenerOptions};
use wasm_bindgen::JsCast;
use web_sys::Element;
use yew::prelude::*;

use crate::dom::{document, focus_after_render};
use crate::store::{Panel, State, Store};

/// A slash goes to the filter and Escape closes the record, until the listener is dropped.
pub(crate) fn listen_for_shortcuts(store: Store) -> EventListener {
    let options = EventListenerOptions::enable_prevent_default();
    EventListener::new_with_options(&document(), "keydown", options, move |event| {
        let key = event.dyn_ref().map(KeyboardEvent::key);
        match key.as_deref() {
            Some("/") if !is_from_form_field(event) => {
                store.update(|state| state.panel = Panel::Requests);
                focus_after_render("filter");
            }
            Some("Escape") if !is_escape_taken(event) => store.update(close_what_is_open),
            _ => return,
        }
        event.prevent_default();
    })
}

/// A control that has used Escape itself prevents the default. For a popover, the default is to close it.
fn is_escape_taken(event: &Event) -> bool {
    let open_popover = document().query_selector(":popover-open");
    event.default_prevented() || matches!(open_popover, Ok(Some(_)))
}

fn close_what_is_open(state: &mut State) {
    if state.open_record.take().is_none() && state.panel == Panel::Compare {
        state.compared_records = [None, None];
    }
}

fn is_from_form_field(event: &Event) -> bool {
    let Some(target) = event.target() else {
        return false;
    };
    let Some(element) = target.dyn_ref::<Element>() else {
        return false;
    };
    matches!(&*element.tag_name(), "INPUT" | "TEXTAREA" | "SELECT")
}
