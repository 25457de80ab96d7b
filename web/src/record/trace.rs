//! Where a value was issued, and where it was used.

use afterwire_analysis::triage::{Occurrence, Role};
use afterwire_base::wording;
use afterwire_core::boundary::operations::{self, Request};
use afterwire_core::boundary::views::Row;
use serde::Deserialize;
use web_sys::HtmlInputElement;
use yew::prelude::*;

use crate::state::{Shell, use_shell};
use crate::task::{Status, use_task};
use crate::widgets::{self, counted, outcome, records, table, text};

#[derive(Deserialize)]
struct Trail {
    items: Vec<Occurrence>,
}

#[derive(PartialEq, Properties)]
pub struct Props {
    pub value: String,
    pub trace: Callback<String>,
}

#[component]
pub fn Trace(Props { value, trace }: &Props) -> Html {
    let (shell, input) = (use_shell(), use_node_ref());
    let capture = shell.capture.clone();
    let tracing = use_task(
        Some(value.clone()).filter(|own| !own.is_empty()),
        |value, progress| async move {
            let request = operations::Trace {
                capture_path: capture.path(),
                value,
                reveal: false,
            };
            capture
                .run(Request::Trace(request), progress)
                .await?
                .parse::<Trail>()
        },
    );
    let typed = use_state(|| value.clone());
    let onsubmit = {
        let input = input.clone();
        trace.reform(move |event: SubmitEvent| {
            event.prevent_default();
            input
                .cast::<HtmlInputElement>()
                .map(|input| input.value())
                .unwrap_or_default()
        })
    };
    let found = tracing
        .value
        .filter(|_| matches!(tracing.status, Status::Idle));
    html! {
        <>
            <form class="row facts" {onsubmit}>
                <input class="grow mono" ref={input} aria-label="Value to trace" placeholder="A token, an id, any text"
                    spellcheck="false" value={(*typed).clone()} oninput={move |event| typed.set(widgets::value(&event))} />
                <button class="button">{"Trace"}</button>
            </form>
            {outcome(&tracing.status, "Tracing")}
            if let Some(Trail { items }) = found.as_deref() {
                <p class="note" role="status">{format!("Found in {}.", counted(items.len() as u64, "place"))}</p>
                if !items.is_empty() {
                    {table(&["Record", "Role", "Where", "Request"], items.iter().map(|own| row(&shell, own)))}
                }
            }
            <p class="note dim">{"It is also found URL-, JSON- or base64-encoded. Cookies and authorization headers are not searched."}</p>
        </>
    }
}

fn row(shell: &Shell, own: &Occurrence) -> Html {
    let request = match &own.row {
        Row::Call(call) => widgets::request(call),
        Row::Event(event) => text(event.name.as_deref().unwrap_or_default()),
    };
    html! {
        <tr>
            <td>{records(shell, &[own.row.ordinal()], 1)}</td>
            <td><span class={classes!("status", if own.role == Role::Issued { "good" } else { "neutral" })}>{wording::name(&own.role)}</span></td>
            <td>{text(&afterwire_analysis::wording::place(own.side, own.place, own.key.as_deref(), &own.pointer, &own.encodings))}</td>
            <td class="rest">{request}</td>
        </tr>
    }
}
