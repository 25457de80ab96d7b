//! The Trace tab: searches the whole capture for where a value was issued, and where it was used.
//!
//! Cookies and authorization headers are searched too. Only places come back, so none is shown.

use std::ops::Range;

use afterwire_analysis::triage::{IncompleteCalls, Occurrence, Role};
use afterwire_analysis::wording::place;
use afterwire_base::error::Result;
use afterwire_base::wording;
use afterwire_core::boundary::operations;
use afterwire_core::boundary::session::Job;
use serde::Deserialize;
use web_sys::HtmlInputElement;
use yew::prelude::*;

use crate::display::{counted, row_title, short_text};
use crate::dom::input_value;
use crate::engine::{Capture, Progress};
use crate::store::{Store, use_store};
use crate::task::{Shared, use_task};
use crate::widgets::{icon, progress_or_error, record_link, table, warning_notice};

/// The lengths, in bytes, of the values that get a button. A shorter one would be found everywhere.
const TRACEABLE_LENGTHS: Range<usize> = 3..4096;

const SEARCH_NOTE: &str = "It is also found URL-, JSON- or base64-encoded.";

const NO_CREDENTIALS_NOTE: &str =
    "Cookies and authorization headers were not searched: Evidence does not have them.";

/// The part of the core's answer that is shown.
#[derive(Deserialize)]
struct Trail {
    credentials_searched: bool,
    items: Vec<Occurrence>,
    #[serde(default)]
    unsearched: IncompleteCalls,
}

#[derive(PartialEq, Properties)]
pub(super) struct TraceProps {
    /// What to search for. Nothing is searched while it is empty.
    pub value: String,
    /// Asks for another value to be traced.
    pub on_trace: Callback<String>,
}

/// A box for the value, and a table of the places that have it.
#[component]
pub(super) fn Trace(props: &TraceProps) -> Html {
    let store = use_store();
    let input = use_node_ref();
    let typed = use_state(|| props.value.clone());

    let capture = store.capture.clone();
    let value = Some(props.value.clone()).filter(|value| !value.is_empty());
    let tracing = use_task(value, |value, progress| trace(capture, value, progress));
    let trail = tracing.current_value();

    let onsubmit = {
        let input = input.clone();
        props.on_trace.reform(move |event: SubmitEvent| {
            event.prevent_default();
            let input = input.cast::<HtmlInputElement>();
            input.map(|input| input.value()).unwrap_or_default()
        })
    };
    html! {
        <>
            <form class="row facts" {onsubmit}>
                <input
                    class="grow mono"
                    ref={input}
                    aria-label="Value to trace"
                    placeholder="A token, an id, any text"
                    spellcheck="false"
                    value={(*typed).clone()}
                    oninput={move |event: InputEvent| typed.set(input_value(&event))}
                />
                <button class="button">{"Trace"}</button>
            </form>
            {progress_or_error(&tracing.status, "Tracing")}
            if let Some(trail) = trail {
                <p class="note" role="status">
                    {format!("Found in {}.", counted(trail.items.len() as u64, "place"))}
                </p>
                if !trail.credentials_searched { {warning_notice(NO_CREDENTIALS_NOTE)} }
                {trail.unsearched.caveat("searched").map(|caveat| warning_notice(&caveat))}
                if !trail.items.is_empty() { {occurrences_table(&store, &trail.items)} }
            }
            <p class="note dim">{SEARCH_NOTE}</p>
        </>
    }
}

async fn trace(capture: Shared<Capture>, value: String, progress: Progress) -> Result<Trail> {
    let job = Job::Trace(operations::Trace {
        capture_path: capture.path(),
        value,
        reveal: true,
    });
    capture.run(job, progress).await?.parse()
}

fn occurrences_table(store: &Store, occurrences: &[Occurrence]) -> Html {
    let rows = occurrences
        .iter()
        .map(|occurrence| occurrence_row(store, occurrence));
    table(&["Record", "Role", "Where", "Request"], rows)
}

fn occurrence_row(store: &Store, occurrence: &Occurrence) -> Html {
    let role = &occurrence.role;
    let colour = if *role == Role::Issued {
        "good"
    } else {
        "neutral"
    };
    let location = place(
        occurrence.side,
        occurrence.place,
        occurrence.key.as_deref(),
        &occurrence.pointer,
        &occurrence.encodings,
    );
    html! {
        <tr>
            <td>{record_link(store, occurrence.row.ordinal())}</td>
            <td><span class={classes!("status", colour)}>{wording::name(role)}</span></td>
            <td>{short_text(&location)}</td>
            <td class="rest">{row_title(&occurrence.row)}</td>
        </tr>
    }
}

/// Opens the Trace tab for a value. It is `None` outside a record, where there is no such tab.
#[derive(Clone, PartialEq)]
pub(super) struct Tracer(pub Option<Callback<String>>);

impl Tracer {
    /// A small button that traces `value`, or nothing if that is too short or too long.
    pub(super) fn button(&self, value: &str) -> Html {
        let on_trace = self.0.as_ref();
        let Some(on_trace) = on_trace.filter(|_| TRACEABLE_LENGTHS.contains(&value.len())) else {
            return Html::default();
        };
        let value = value.to_owned();
        let onclick = on_trace.reform(move |_| value.clone());
        let label = "Trace this value";
        html! { <button class="tracer" aria-label={label} title={label} {onclick}>{icon(icon::TRACE)}</button> }
    }
}
