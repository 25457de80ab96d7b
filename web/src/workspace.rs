//! The page of an open capture: the tabs, their panels, and beside them the open record.
//!
//! It owns the [`State`], and gives everything inside it the [`Store`].

use afterwire_base::wording;
use gloo_events::{EventListener, EventListenerOptions};
use wasm_bindgen::JsCast;
use web_sys::Element;
use yew::prelude::*;

use crate::api::Api;
use crate::compare::Compare;
use crate::display::short_text;
use crate::dom::{document, focus_after_render};
use crate::engine::Capture;
use crate::files::InputFile;
use crate::overview::Overview;
use crate::qlog::Connection;
use crate::record::Record;
use crate::requests::Requests;
use crate::secrets::Secrets;
use crate::standin::StandIn;
use crate::store::{Panel, State, Store};
use crate::task::Shared;
use crate::widgets::{Accept, brand, file_button, tabs, theme_switch, warning_notice};

/// Panels in the order of their tabs, each with its tab's name.
type NamedPanels = &'static [(Panel, &'static str)];

const TRAFFIC_PANELS: NamedPanels = &[
    (Panel::Requests, "Requests"),
    (Panel::Overview, "Overview"),
    (Panel::Api, "API"),
    (Panel::StandIn, "Stand-in"),
    (Panel::Secrets, "Secrets"),
    (Panel::Compare, "Compare"),
];

const QLOG_PANELS: NamedPanels = &[
    (Panel::Requests, "Events"),
    (Panel::Connection, "Connection"),
    (Panel::Overview, "Overview"),
];

#[derive(PartialEq, Properties)]
pub(crate) struct WorkspaceProps {
    pub capture: Shared<Capture>,
    /// Opens another capture in this one's place.
    pub on_files: Callback<Vec<InputFile>>,
}

/// Shows an open capture.
#[component]
pub(crate) fn Workspace(props: &WorkspaceProps) -> Html {
    let state = use_reducer_eq(State::default);
    let store = Store {
        capture: props.capture.clone(),
        dispatcher: state.dispatcher(),
    };
    use_effect_with(store.clone(), |store| {
        let listener = listen_for_shortcuts(store.clone());
        || drop(listener)
    });

    // A panel does its work on the first visit. It then stays mounted, and so keeps the result.
    let visited = use_mut_ref(Vec::new);
    if !visited.borrow().contains(&state.panel) {
        visited.borrow_mut().push(state.panel);
    }

    let contents = &props.capture.contents;
    let panels = if contents.format.has_traffic() {
        TRAFFIC_PANELS
    } else {
        QLOG_PANELS
    };
    let mounted_panels = panels
        .iter()
        .filter(|(panel, _)| visited.borrow().contains(panel));
    let warnings: Html = contents
        .warnings
        .iter()
        .map(|warning| warning_notice(warning))
        .collect();
    let tabs = panel_tabs(&store, panels, state.panel);

    html! {
        <ContextProvider<Store> context={store}>
            {top_bar(&props.capture, tabs, &props.on_files)}
            <main class={classes!("workspace", state.open_record.map(|_| "split"))}>
                <div class="warnings">{warnings}</div>
                for &(panel, name) in mounted_panels {
                    <div
                        key={name}
                        role="tabpanel"
                        aria-label={name}
                        class={classes!("panel", (panel != state.panel).then_some("away"))}
                    >
                        {panel_content(panel, &state)}
                    </div>
                }
                if let Some(ordinal) = state.open_record {
                    <Record {ordinal} schema={state.schema.clone()} />
                }
            </main>
        </ContextProvider<Store>>
    }
}

fn top_bar(capture: &Capture, tabs: Html, on_files: &Callback<Vec<InputFile>>) -> Html {
    let kind = if capture.contents.is_capture {
        capture.contents.format.name()
    } else {
        "evidence"
    };
    let size = wording::size(capture.file.size);
    html! {
        <header class="bar">
            {brand()}
            {tabs}
            <span class="grow" />
            <h1 class="file">{short_text(&capture.file.name)}</h1>
            <span class="dim facts">{format!("{kind} · {size}")}</span>
            {file_button("Open…", "", Accept::OneFile, on_files)}
            {theme_switch()}
        </header>
    }
}

/// The tabs of the panels. Choosing one also closes the open record.
fn panel_tabs(store: &Store, panels: NamedPanels, current: Panel) -> Html {
    let names: Vec<_> = panels.iter().map(|&(_, name)| name).collect();
    let current_index = panels.iter().position(|&(panel, _)| panel == current);
    let store = store.clone();
    let on_choose = Callback::from(move |index: usize| {
        let (panel, _name) = panels[index];
        store.update(move |state| {
            state.panel = panel;
            state.open_record = None;
        });
    });
    tabs("Panels", &names, current_index.unwrap_or(0), &on_choose)
}

fn panel_content(panel: Panel, state: &State) -> Html {
    match panel {
        Panel::Requests => html! {
            <Requests selection={state.selection.clone()} open_record={state.open_record} />
        },
        Panel::Overview => html! { <Overview /> },
        Panel::Api => html! { <Api /> },
        Panel::StandIn => html! { <StandIn /> },
        Panel::Secrets => html! { <Secrets /> },
        Panel::Compare => html! { <Compare /> },
        Panel::Connection => {
            // Under a new key the panel starts over, and so with the new stream.
            let key = format!("{:?}", state.stream);
            html! { <Connection {key} initial_stream={state.stream} /> }
        }
    }
}

/// A slash goes to the filter and Escape closes the record, until the listener is dropped.
fn listen_for_shortcuts(store: Store) -> EventListener {
    let options = EventListenerOptions::enable_prevent_default();
    EventListener::new_with_options(&document(), "keydown", options, move |event| {
        let key = event.dyn_ref().map(KeyboardEvent::key);
        match key.as_deref() {
            Some("/") if !is_from_form_field(event) => {
                store.update(|state| state.panel = Panel::Requests);
                focus_after_render("filter");
            }
            // The filter box prevents the default when it has used Escape itself.
            Some("Escape") if !event.default_prevented() => store.close_record(),
            _ => return,
        }
        event.prevent_default();
    })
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
