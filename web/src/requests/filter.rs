//! The box for a filter, which suggests keys and the capture's own values.

use afterwire_core::boundary::session::Contents;
use gloo_timers::callback::Timeout;
use yew::prelude::*;

use crate::files::document;
use crate::state::use_shell;
use crate::widgets::{self, focus, icon, value};

const PAUSE_MS: u32 = 120;
const SUGGESTED: usize = 9;
const EXAMPLES: [&str; 7] = [
    "is:failed",
    "status:5xx",
    "time:>500ms",
    "larger-than:100k",
    "is:redirect",
    "is:from-cache",
    "is:websocket",
];

#[derive(PartialEq, Properties)]
pub struct Props {
    pub text: String,
    pub fault: Option<AttrValue>,
}

#[component]
pub fn FilterBox(Props { text, fault }: &Props) -> Html {
    let shell = use_shell();
    let (typed, is_open, active) = (
        use_state_eq(String::new),
        use_state_eq(|| false),
        use_state_eq(|| None::<usize>),
    );
    let pause = use_mut_ref(|| None::<(String, Timeout)>);
    {
        let (typed, pause) = (typed.setter(), pause.clone());
        // Only a change from elsewhere, since the box may be ahead of its own.
        use_effect_with(text.clone(), move |text| {
            let own = pause.borrow_mut().take_if(|(own, _)| own == text);
            if own.is_none() {
                pause.take();
                typed.set(text.clone());
            }
        });
    }
    let change = {
        let (shell, typed, is_open, active) = (
            shell.clone(),
            typed.setter(),
            is_open.setter(),
            active.setter(),
        );
        Callback::from(move |text: String| {
            let (shell, filter) = (shell.clone(), text.clone());
            let apply = move || shell.change(move |state| state.selection.filter = filter);
            pause.replace(Some((text.clone(), Timeout::new(PAUSE_MS, apply))));
            is_open.set(!text.is_empty() && !text.ends_with(' '));
            active.set(None);
            typed.set(text);
        })
    };

    let contents = &shell.capture.contents;
    let placeholder = if contents.format.has_traffic() {
        "Filter, as in status:>=400 -mime:image body:timeout"
    } else {
        "Filter, as in packet_lost or metrics"
    };
    let (before, word) = typed.split_at(typed.rfind([' ', '(']).map_or(0, |at| at + 1));
    let (sign, word) = word.split_at(usize::from(word.starts_with('-')));
    let offers = if *is_open {
        suggest(word, contents)
    } else {
        Vec::new()
    };
    let completed: Vec<_> = offers
        .iter()
        .map(|offer| {
            format!(
                "{before}{sign}{offer}{}",
                if offer.ends_with(':') { "" } else { " " }
            )
        })
        .collect();
    let onkeydown = {
        let (is_open, active, change, completed) = (
            is_open.clone(),
            active.clone(),
            change.clone(),
            completed.clone(),
        );
        move |event: KeyboardEvent| {
            let (count, chosen) = (completed.len(), active.and_then(|at| completed.get(at)));
            match (&*event.key(), chosen) {
                ("ArrowDown", _) if count == 0 => is_open.set(true),
                ("ArrowDown", _) => active.set(Some(active.map_or(0, |at| (at + 1) % count))),
                ("ArrowUp", _) if count > 0 => {
                    active.set(Some((active.unwrap_or(0) + count - 1) % count))
                }
                ("Enter" | "Tab", Some(text)) => change.emit(text.clone()),
                ("Escape", _) if count > 0 => is_open.set(false),
                ("Enter" | "Escape", _) => focus(document().get_element_by_id("table")),
                _ => return,
            }
            event.prevent_default();
        }
    };
    let fault = fault.as_ref().filter(|_| offers.is_empty());
    html! {
        <div class="filter">
            {icon(icon::FILTER)}
            <input id="filter" role="combobox" aria-label="Filter" autocomplete="off" spellcheck="false"
                {placeholder} aria-autocomplete="list"
                aria-expanded={(!offers.is_empty()).to_string()} aria-controls="offers"
                aria-activedescendant={active.filter(|&at| at < offers.len()).map(|at| format!("offer-{at}"))}
                aria-invalid={fault.is_some().to_string()} value={(*typed).clone()}
                oninput={change.reform(|event| value(&event))} {onkeydown} onblur={move |_| is_open.set(false)} />
            <kbd aria-hidden="true">{"/"}</kbd>
            <ul id="offers" class="popup" role="listbox" aria-label="Suggestions" hidden={offers.is_empty()}>
                for (at, (offer, text)) in offers.iter().zip(completed).enumerate() {
                    <li id={format!("offer-{at}")} role="option" aria-selected={(*active == Some(at)).to_string()}
                        onmousedown={change.reform(move |event: MouseEvent| {
                            // The box would lose the focus.
                            event.prevent_default();
                            text.clone()
                        })}>{offer}</li>
                }
            </ul>
            if let Some(fault) = fault { <p class="popup fault" role="alert">{widgets::text(fault)}</p> }
        </div>
    }
}

/// Keys that start with `word`, then terms that have it.
fn suggest(word: &str, contents: &Contents) -> Vec<String> {
    let word = word.to_lowercase();
    let (key, part) = word
        .split_once(':')
        .map_or((None, &*word), |(key, part)| (Some(key), part));
    let keys = contents
        .keys
        .iter()
        .filter(|name| !word.is_empty() && name.starts_with(&word))
        .map(|name| format!("{name}:"));
    let fits = |term: &&str| {
        let (own_key, value) = term.split_once(':').unwrap_or_default();
        let has_part =
            value.to_lowercase().contains(part) || (key.is_none() && own_key.starts_with(part));
        key.is_none_or(|key| key == own_key) && has_part && !term.eq_ignore_ascii_case(&word)
    };
    let examples = EXAMPLES
        .into_iter()
        .filter(|_| contents.format.has_traffic());
    let terms = examples
        .chain(contents.suggestions.iter().map(String::as_str))
        .filter(fits);
    keys.take(SUGGESTED / 2)
        .chain(terms.map(str::to_owned))
        .take(SUGGESTED)
        .collect()
}
