//! The box in which a filter is typed, with its list of suggestions.
//!
//! The box shows each keystroke at once, but the filter in the store changes only after a pause.

use gloo_timers::callback::Timeout;
use yew::prelude::*;

use super::suggestions::{Suggestion, suggest};
use crate::display::short_text;
use crate::dom::{focus_by_id, input_value};
use crate::store::use_store;
use crate::widgets::icon;

/// How long typing must pause before the filter is applied.
const DEBOUNCE_MS: u32 = 120;

#[derive(PartialEq, Properties)]
pub(super) struct FilterBoxProps {
    /// The filter in the store.
    pub filter: String,
    /// What is wrong with it.
    pub error: Option<AttrValue>,
}

/// The latest text that was typed, on its way to the store.
struct PendingEdit {
    text: String,
    /// Applies the text when it fires. Dropping it first cancels that.
    _timer: Timeout,
}

/// The list of suggestions under the box, as one render sees it.
struct Popup {
    /// Empty while the list is closed.
    suggestions: Vec<Suggestion>,
    set_open: UseStateSetter<bool>,
    /// The index of the suggestion that the arrow keys have reached.
    highlighted: UseStateHandle<Option<usize>>,
    /// Puts a text into the box, as if it had been typed.
    on_edit: Callback<String>,
}

/// A combobox for the filter.
#[component]
pub(super) fn FilterBox(props: &FilterBoxProps) -> Html {
    let store = use_store();
    let (typed, on_type) = use_debounced_filter(props.filter.clone());
    let is_open = use_state_eq(|| false);
    let highlighted = use_state_eq(|| None::<usize>);

    let set_open = is_open.setter();
    let set_highlighted = highlighted.setter();
    let on_edit = Callback::from(move |text: String| {
        let is_inside_word = !text.is_empty() && !text.ends_with(' ');
        set_open.set(is_inside_word);
        set_highlighted.set(None);
        on_type.emit(text);
    });
    let oninput = on_edit.reform(|event: InputEvent| input_value(&event));

    let contents = &store.capture.contents;
    let suggestions = if *is_open {
        suggest(&typed, contents)
    } else {
        Vec::new()
    };
    let has_suggestions = !suggestions.is_empty();
    let highlighted_id = highlighted
        .filter(|&index| index < suggestions.len())
        .map(suggestion_id);
    let popup = Popup {
        suggestions,
        set_open: is_open.setter(),
        highlighted,
        on_edit,
    };
    let list = popup.list();
    let onkeydown = move |event: KeyboardEvent| popup.handle_key(&event);

    let placeholder = if contents.format.has_traffic() {
        "Filter, as in status:>=400 -mime:image body:timeout"
    } else {
        "Filter, as in packet_lost or metrics"
    };
    // The error and the suggestions would cover each other.
    let error = props.error.as_ref().filter(|_| !has_suggestions);
    html! {
        <div class="filter">
            {icon(icon::FILTER)}
            <input
                id="filter"
                role="combobox"
                aria-label="Filter"
                autocomplete="off"
                spellcheck="false"
                {placeholder}
                aria-autocomplete="list"
                aria-expanded={has_suggestions.to_string()}
                aria-controls="offers"
                aria-activedescendant={highlighted_id}
                aria-invalid={error.is_some().to_string()}
                value={typed}
                {oninput}
                {onkeydown}
                onblur={move |_| is_open.set(false)}
            />
            <kbd aria-hidden="true">{"/"}</kbd>
            {list}
            if let Some(error) = error {
                <p class="popup fault" role="alert">{short_text(error)}</p>
            }
        </div>
    }
}

/// Gives the text that the box shows, and the callback that changes it.
///
/// A new text reaches the store after [`DEBOUNCE_MS`]. The text in turn follows `stored_filter`
/// when something else changes that, such as a chip.
#[hook]
fn use_debounced_filter(stored_filter: String) -> (String, Callback<String>) {
    let store = use_store();
    let typed = use_state_eq(String::new);
    let pending_edit = use_mut_ref(|| None::<PendingEdit>);
    {
        let set_typed = typed.setter();
        let pending_edit = pending_edit.clone();
        use_effect_with(stored_filter, move |stored_filter| {
            let edit = pending_edit.take();
            let came_from_box = edit.is_some_and(|edit| edit.text == *stored_filter);
            if !came_from_box {
                set_typed.set(stored_filter.clone());
            }
        });
    }

    let set_typed = typed.setter();
    let on_type = Callback::from(move |text: String| {
        let store = store.clone();
        let filter = text.clone();
        let apply = move || store.update(move |state| state.selection.filter = filter);
        pending_edit.replace(Some(PendingEdit {
            text: text.clone(),
            _timer: Timeout::new(DEBOUNCE_MS, apply),
        }));
        set_typed.set(text);
    });
    ((*typed).clone(), on_type)
}

impl Popup {
    /// The arrows open the list and go round it, and Enter or Tab accepts a suggestion.
    /// Escape closes the list. Enter or Escape with nothing else to do goes to the table.
    fn handle_key(&self, event: &KeyboardEvent) {
        let count = self.suggestions.len();
        let highlighted = *self.highlighted;
        let suggestion = highlighted.and_then(|index| self.suggestions.get(index));
        match (&*event.key(), suggestion) {
            ("ArrowDown", _) if count == 0 => self.set_open.set(true),
            ("ArrowDown", _) => {
                let next = highlighted.map_or(0, |index| (index + 1) % count);
                self.highlighted.set(Some(next));
            }
            ("ArrowUp", _) if count > 0 => {
                let previous = (highlighted.unwrap_or(0) + count - 1) % count;
                self.highlighted.set(Some(previous));
            }
            ("Enter" | "Tab", Some(suggestion)) => {
                self.on_edit.emit(suggestion.completed_filter.clone());
            }
            ("Escape", _) if count > 0 => self.set_open.set(false),
            ("Enter" | "Escape", _) => focus_by_id("table"),
            _ => return,
        }
        event.prevent_default();
    }

    fn list(&self) -> Html {
        html! {
            <ul
                id="offers"
                class="popup"
                role="listbox"
                aria-label="Suggestions"
                hidden={self.suggestions.is_empty()}
            >
                for (index, suggestion) in self.suggestions.iter().enumerate() {
                    {self.item(index, suggestion)}
                }
            </ul>
        }
    }

    fn item(&self, index: usize, suggestion: &Suggestion) -> Html {
        let is_highlighted = *self.highlighted == Some(index);
        let completed_filter = suggestion.completed_filter.clone();
        let onmousedown = self.on_edit.reform(move |event: MouseEvent| {
            // The box would otherwise lose the focus.
            event.prevent_default();
            completed_filter.clone()
        });
        html! {
            <li
                id={suggestion_id(index)}
                role="option"
                aria-selected={is_highlighted.to_string()}
                {onmousedown}
            >
                {&suggestion.label}
            </li>
        }
    }
}

/// The id of a suggestion's element.
fn suggestion_id(index: usize) -> String {
    format!("offer-{index}")
}
