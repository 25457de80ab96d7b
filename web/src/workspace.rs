//! An open capture: its panels, and beside them the open record.

use afterwire_base::wording;
use gloo_events::{EventListener, EventListenerOptions};
use wasm_bindgen::JsCast;
use web_sys::Element;
use yew::prelude::*;

use crate::api::Api;
use crate::app::{brand, theme_switch};
use crate::compare::Compare;
use crate::engine::Capture;
use crate::files::{Input, document};
use crate::overview::Overview;
use crate::qlog::Connection;
use crate::record::Record;
use crate::requests::Requests;
use crate::secrets::Secrets;
use crate::standin::StandIn;
use crate::state::{Panel, Shell, State};
use crate::task::Shared;
use crate::widgets::{chooser, focus_soon, tabs, text, warning};

type Panels = &'static [(Panel, &'static str)];

const OF_TRAFFIC: Panels = &[
    (Panel::Requests, "Requests"),
    (Panel::Overview, "Overview"),
    (Panel::Api, "API"),
    (Panel::StandIn, "Stand-in"),
    (Panel::Secrets, "Secrets"),
    (Panel::Compare, "Compare"),
];
const OF_A_QLOG: Panels = &[
    (Panel::Requests, "Events"),
    (Panel::Connection, "Connection"),
    (Panel::Overview, "Overview"),
];

#[derive(PartialEq, Properties)]
pub struct Props {
    pub capture: Shared<Capture>,
    pub open: Callback<Vec<Input>>,
}

#[component]
pub fn Workspace(Props { capture, open }: &Props) -> Html {
    let state = use_reducer_eq(State::default);
    let shell = Shell {
        capture: capture.clone(),
        dispatcher: state.dispatcher(),
    };
    use_effect_with(shell.clone(), |shell| {
        let listener = shortcuts(shell.clone());
        || drop(listener)
    });
    // A panel does its work on the first visit, and then keeps the result.
    let visited = use_mut_ref(Vec::new);
    if !visited.borrow().contains(&state.panel) {
        visited.borrow_mut().push(state.panel);
    }

    let Capture {
        input, contents, ..
    } = &**capture;
    let panels = if contents.format.has_traffic() {
        OF_TRAFFIC
    } else {
        OF_A_QLOG
    };
    let current = panels
        .iter()
        .position(|(panel, _)| *panel == state.panel)
        .unwrap_or(0);
    let choose = {
        let shell = shell.clone();
        Callback::from(move |at: usize| {
            shell.change(move |state| (state.panel, state.record) = (panels[at].0, None))
        })
    };
    let names: Vec<_> = panels.iter().map(|&(_, name)| name).collect();
    let mounted = panels
        .iter()
        .filter(|(panel, _)| visited.borrow().contains(panel));
    let kind = if contents.is_capture {
        contents.format.name()
    } else {
        "evidence"
    };
    html! {
        <ContextProvider<Shell> context={shell}>
            <header class="bar">
                {brand()}
                {tabs("Panels", &names, current, &choose)}
                <span class="grow" />
                <h1 class="file">{text(&input.name)}</h1>
                <span class="dim facts">{format!("{kind} · {}", wording::size(input.size))}</span>
                {chooser("Open…", "", false, open)}
                {theme_switch()}
            </header>
            <main class={classes!("workspace", state.record.map(|_| "split"))}>
                <div class="warnings">{contents.warnings.iter().map(|own| warning(own)).collect::<Html>()}</div>
                for &(panel, name) in mounted {
                    <div key={name} role="tabpanel" aria-label={name}
                        class={classes!("panel", (panel != state.panel).then_some("away"))}>{content(panel, &state)}</div>
                }
                if let Some(ordinal) = state.record { <Record {ordinal} schema={state.schema.clone()} /> }
            </main>
        </ContextProvider<Shell>>
    }
}

fn content(panel: Panel, state: &State) -> Html {
    match panel {
        Panel::Requests => {
            html! { <Requests selection={state.selection.clone()} record={state.record} /> }
        }
        Panel::Overview => html! { <Overview /> },
        Panel::Api => html! { <Api /> },
        Panel::StandIn => html! { <StandIn /> },
        Panel::Secrets => html! { <Secrets /> },
        Panel::Compare => html! { <Compare /> },
        Panel::Connection => {
            html! { <Connection key={format!("{:?}", state.stream)} asked={state.stream} /> }
        }
    }
}

/// A slash goes to the filter, and Escape closes the record.
fn shortcuts(shell: Shell) -> EventListener {
    let options = EventListenerOptions::enable_prevent_default();
    EventListener::new_with_options(&document(), "keydown", options, move |event| {
        let field = event
            .target()
            .and_then(|target| target.dyn_into::<Element>().ok());
        let field = field.filter(|own| matches!(&*own.tag_name(), "INPUT" | "TEXTAREA" | "SELECT"));
        match (event.dyn_ref().map(KeyboardEvent::key).as_deref(), field) {
            (Some("/"), None) => {
                shell.change(|state| state.panel = Panel::Requests);
                focus_soon("filter");
            }
            // The filter has its own use for it.
            (Some("Escape"), _) if !event.default_prevented() => shell.close_record(),
            _ => return,
        }
        event.prevent_default();
    })
}
