//! Buttons that put a common term into the filter, or take it out.
//!
//! They have no state of their own: a chip is pressed while the filter's text has its term.

use yew::prelude::*;

use crate::store::Store;

const FAILED_TERM: &str = "is:failed";

/// The label and the term of each chip.
const CHIPS: [(&str, &str); 6] = [
    ("Failed", FAILED_TERM),
    ("Fetch", "type:fetch,xhr"),
    ("Doc", "type:document"),
    ("JS", "type:script"),
    ("Img", "type:image"),
    ("WS", "is:websocket"),
];

/// The row of chips, for the current text of the filter.
pub(super) fn filter_chips(store: &Store, filter: &str) -> Html {
    html! {
        <div class="chips" role="group" aria-label="Common filters">
            for (label, term) in CHIPS { {chip(store, filter, label, term)} }
        </div>
    }
}

fn chip(store: &Store, filter: &str, label: &'static str, term: &'static str) -> Html {
    let is_pressed = has_term(filter, term);
    let toggled_filter = toggle_term(filter, term);
    let onclick = store.go_on_click(move |state| state.selection.filter = toggled_filter);
    html! { <button class="chip" aria-pressed={is_pressed.to_string()} {onclick}>{label}</button> }
}

fn has_term(filter: &str, term: &str) -> bool {
    filter.split(' ').any(|word| word == term)
}

/// The filter without `term` if it has it, and else with `term` at its end.
fn toggle_term(filter: &str, term: &str) -> String {
    let is_adding = !has_term(filter, term);
    // In `a or b is:failed`, the new term would narrow only `b`.
    let filter = if is_adding && has_top_level_or(filter) {
        format!("({filter})")
    } else {
        filter.to_owned()
    };

    let mut words = Vec::new();
    for word in filter.split(' ') {
        // A call has one type, so the chip of one type takes out the term of any other.
        let is_rival = is_type_term(term) && is_type_term(word);
        if word != term && !is_rival {
            words.push(word);
        }
    }
    if is_adding {
        words.push(term);
    }
    words.join(" ").trim().to_owned()
}

/// Whether a word is the term of a chip for a type of call, as all are but "Failed".
fn is_type_term(word: &str) -> bool {
    word != FAILED_TERM && CHIPS.iter().any(|&(_, term)| term == word)
}

/// Whether a filter has an `or` outside all parentheses.
fn has_top_level_or(filter: &str) -> bool {
    let mut depth = 0;
    for word in filter.split_whitespace() {
        depth += word.matches('(').count() as isize;
        depth -= word.matches(')').count() as isize;
        if depth == 0 && word.eq_ignore_ascii_case("or") {
            return true;
        }
    }
    false
}
