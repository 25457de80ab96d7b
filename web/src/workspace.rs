//! The page of an open capture: the tabs, their panels, and beside them the open record.
//!
//! It owns the [`State`], and gives everything inside it the [`Store`].

use afterwire_base::wording;
use yew::prelude::*;

use crate::api::Api;
use crate::compare::Compare;
use crate::diagnosis::{Diagnosed, Diagnosis, diagnose, has_errors};
use crate::display::short_text;
use crate::engine::Capture;
use crate::files::InputFile;
use crate::overview::Overview;
use crate::qlog::Connection;
use crate::record::Record;
use crate::requests::Requests;
use crate::secrets::Secrets;
use crate::shortcuts::listen_for_shortcuts;
use crate::standin::StandIn;
use crate::store::{Panel, Slot, State, Store, use_history};
use crate::task::{Shared, Task, use_task};
use crate::widgets::{brand, file_button, tabs, theme_switch, warning_notices};

/// Panels in the order of their tabs, each with its tab's name.
type NamedPanels = &'static [(Panel, &'static str)];

const TRAFFIC_PANELS: NamedPanels = &[
    (Panel::Diagnosis, "Diagnosis"),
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
    /// Its diagnosis, if that is known already.
    pub diagnosis: Option<Shared<Diagnosed>>,
    /// What there is to say of another file that was given. It goes above the panels.
    pub banner: Html,
    /// Opens another capture in this one's place.
    pub on_files: Callback<Vec<InputFile>>,
}

/// Shows an open capture.
#[component]
pub(crate) fn Workspace(props: &WorkspaceProps) -> Html {
    let contents = &props.capture.contents;
    let history = use_history(first_panel(props));
    let state = history.state();
    let store = Store {
        capture: props.capture.clone(),
        slot: Slot::Beside,
        dispatcher: history.dispatcher(),
    };
    use_effect_with(store.clone(), |store| {
        let listener = listen_for_shortcuts(store.clone());
        || drop(listener)
    });

    // A panel does its work on the first visit. It then stays mounted, and so keeps the result.
    let visited = use_mut_ref(|| vec![Panel::Requests]);
    if !visited.borrow().contains(&state.panel) {
        visited.borrow_mut().push(state.panel);
    }
    let shows_findings = state.panel == Panel::Diagnosis || state.open_record.is_some();
    let diagnosing = use_diagnosis(props, shows_findings);

    let panels = if contents.format.has_traffic() {
        TRAFFIC_PANELS
    } else {
        QLOG_PANELS
    };
    let mounted_panels = panels
        .iter()
        .filter(|(panel, _)| visited.borrow().contains(panel));
    let tabs = panel_tabs(&store, panels, state.panel);
    let is_alarming = diagnosing.value.as_deref().is_some_and(has_errors);

    html! {
        <ContextProvider<Store> context={store}>
            {top_bar(&props.capture, tabs, is_alarming, &props.on_files)}
            <main class={classes!("workspace", state.open_record.map(|_| "split"))} tabindex="-1">
                <div class="warnings">{props.banner.clone()}{warning_notices(&contents.warnings)}</div>
                for &(panel, name) in mounted_panels {
                    <div
                        key={name}
                        role="tabpanel"
                        aria-label={name}
                        tabindex="-1"
                        class={classes!("panel", (panel != state.panel).then_some("away"))}
                    >
                        {panel_content(panel, state, &diagnosing)}
                    </div>
                }
                if let Some(ordinal) = state.open_record {
                    <Record
                        key="record"
                        {ordinal}
                        tab={state.record_tab}
                        schema={state.schema.clone()}
                        diagnosis={diagnosing.value.clone()}
                    />
                }
            </main>
        </ContextProvider<Store>>
    }
}

/// Diagnosis if the capture has errors. A large one is not yet diagnosed, so any failed call counts.
fn first_panel(props: &WorkspaceProps) -> Panel {
    let has_errors = match &props.diagnosis {
        Some(diagnosis) => has_errors(diagnosis),
        None => !props.capture.contents.failed.is_empty(),
    };
    if has_errors {
        Panel::Diagnosis
    } else {
        Panel::Requests
    }
}

/// The diagnosis of the whole capture. That of a large one is made when it is first wanted.
#[hook]
fn use_diagnosis(props: &WorkspaceProps, is_wanted: bool) -> Task<Diagnosed> {
    let was_wanted = use_mut_ref(|| false);
    *was_wanted.borrow_mut() |= is_wanted;

    let capture = props.capture.clone();
    let is_due = *was_wanted.borrow() && capture.contents.format.has_traffic();
    let input = (is_due && props.diagnosis.is_none()).then_some(());
    let mut task = use_task(input, |(), progress| diagnose(capture, None, progress));
    task.value = task.value.or(props.diagnosis.clone());
    task
}

/// If `is_alarming`, the first tab, which is Diagnosis, gets a red dot.
fn top_bar(
    capture: &Capture,
    tabs: Html,
    is_alarming: bool,
    on_files: &Callback<Vec<InputFile>>,
) -> Html {
    let kind = if capture.contents.is_capture {
        capture.contents.format.name()
    } else {
        "evidence"
    };
    let name = short_text(&capture.file.name);
    let size = wording::size(capture.file.size);
    html! {
        <header class={classes!("bar", is_alarming.then_some("alarming"))}>
            {brand()}
            {tabs}
            <span class="grow" />
            <h1 class="file" title={name.clone()}>{name}</h1>
            <span class="dim facts">{format!("{kind} · {size}")}</span>
            {file_button("Open…", "", on_files)}
            {theme_switch()}
        </header>
    }
}

fn panel_tabs(store: &Store, panels: NamedPanels, current: Panel) -> Html {
    let names: Vec<_> = panels.iter().map(|&(_, name)| name).collect();
    let current_index = panels.iter().position(|&(panel, _)| panel == current);
    let store = store.clone();
    let on_choose = Callback::from(move |index: usize| {
        let (panel, _name) = panels[index];
        store.update(move |state| state.show_panel(panel));
    });
    tabs("Panels", &names, current_index.unwrap_or(0), &on_choose)
}

fn panel_content(panel: Panel, state: &State, diagnosing: &Task<Diagnosed>) -> Html {
    let is_narrowed = state.is_narrowed();
    match panel {
        Panel::Diagnosis => html! { <Diagnosis whole={diagnosing.clone()} {is_narrowed} /> },
        Panel::Requests => html! {
            <Requests
                selection={state.selection.clone()}
                records_name={state.records_name.clone()}
                open_record={state.open_record}
            />
        },
        Panel::Overview => html! { <Overview {is_narrowed} /> },
        Panel::Api => html! { <Api origin={state.origin.clone()} /> },
        Panel::StandIn => html! { <StandIn origin={state.origin.clone()} /> },
        Panel::Secrets => html! { <Secrets {is_narrowed} /> },
        Panel::Compare => html! {
            <Compare
                second_file={state.compared_file.clone()}
                records={state.compared_records}
                tab={state.record_tab}
                schema={state.schema.clone()}
            />
        },
        Panel::Connection => {
            // Under a new key the panel starts over, and so with the new stream.
            let key = format!("{:?}", state.stream);
            html! { <Connection {key} initial_stream={state.stream} /> }
        }
    }
}
