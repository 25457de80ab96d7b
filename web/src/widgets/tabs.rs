//! A row of tabs, between which the arrow keys move.

use web_sys::HtmlElement;
use yew::prelude::*;

use crate::dom::focus;

/// Draws a tab for each name. `current` is an index into `names`, and so is what `on_choose` gets.
///
/// `label` names the whole row for a screen reader.
pub(crate) fn tabs(
    label: &'static str,
    names: &[&'static str],
    current: usize,
    on_choose: &Callback<usize>,
) -> Html {
    let tab_list = NodeRef::default();
    let count = names.len();
    let onkeydown = {
        let tab_list = tab_list.clone();
        let on_choose = on_choose.clone();
        move |event: KeyboardEvent| {
            let next = match &*event.key() {
                "ArrowLeft" => (current + count - 1) % count,
                "ArrowRight" => (current + 1) % count,
                "Home" => 0,
                "End" => count - 1,
                _ => return,
            };
            event.prevent_default();
            on_choose.emit(next);
            focus_tab(&tab_list, next);
        }
    };
    html! {
        <div class="tabs" role="tablist" aria-label={label} ref={tab_list} {onkeydown}>
            for (index, &name) in names.iter().enumerate() {
                <button
                    role="tab"
                    aria-selected={(index == current).to_string()}
                    tabindex={if index == current { "0" } else { "-1" }}
                    onclick={on_choose.reform(move |_| index)}
                >
                    {name}
                </button>
            }
        </div>
    }
}

fn focus_tab(tab_list: &NodeRef, index: usize) {
    let Some(tab_list) = tab_list.cast::<HtmlElement>() else {
        return;
    };
    let selector = format!(":nth-child({})", index + 1);
    if let Ok(tab) = tab_list.query_selector(&selector) {
        focus(tab);
    }
}
