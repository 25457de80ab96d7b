//! The button with which a panel narrows its work to the records that the table lists.

use afterwire_core::boundary::session::{Query, Scope};
use yew::platform::spawn_local;
use yew::prelude::*;

use crate::display::{counted, with_commas};
use crate::store::use_store;
use crate::widgets::icon;

/// Gives the records that a panel is about, and the button that changes them.
///
/// They are those that were listed at the click, so a later filter does not start the work again.
/// There is no button while both the table and the panel have all records.
#[hook]
pub(crate) fn use_scope(is_table_narrowed: bool) -> (Scope, Html) {
    let capture = use_store().capture;
    let scope = use_state(Scope::default);

    let label = match &*scope {
        Some(records) => {
            let all = counted(capture.contents.records as u64, "request");
            html! { <>{format!("Only {} of {all}", with_commas(records.len()))}{icon(icon::CLOSE)}</> }
        }
        None if is_table_narrowed => {
            html! { <>{icon(icon::FILTER)}{"Only the listed requests"}</> }
        }
        None => return (None, Html::default()),
    };
    let is_pressed = scope.is_some();
    let set_scope = scope.setter();
    let onclick = move |_| {
        if is_pressed {
            set_scope.set(None);
            return;
        }
        let capture = capture.clone();
        let set_scope = set_scope.clone();
        spawn_local(async move { set_scope.set(capture.query(Query::Chosen).await.ok()) });
    };
    let button = html! {
        <button class="chip scope" aria-pressed={is_pressed.to_string()} {onclick}>{label}</button>
    };
    ((*scope).clone(), button)
}
