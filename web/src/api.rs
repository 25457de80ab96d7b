//! The API panel: the endpoints at one origin of the capture, and their OpenAPI document.

use afterwire_api::{Manifest, Tool};
use afterwire_base::error::Result;
use afterwire_core::boundary::operations::{self, Request};
use yew::prelude::*;

use crate::display::{counted, short_text, split_host_and_path, with_commas};
use crate::dom::selected_index;
use crate::engine::{Capture, Progress};
use crate::files::download_bytes;
use crate::filters::Route;
use crate::store::{Store, use_store};
use crate::task::{Shared, use_action, use_task};
use crate::widgets::{card, icon, progress_or_error, record_links, status_badge, table};

const MAX_ORIGINS: usize = 1000;

/// Matches any one segment of a path.
const ANY_SEGMENT: &str = "[^/]+";

/// Lists the endpoints. Until a person chooses an origin, the core picks one.
#[component]
pub(crate) fn Api() -> Html {
    let store = use_store();
    let chosen_origin = use_state(|| None::<String>);

    let capture = store.capture.clone();
    let origin = (*chosen_origin).clone();
    let (downloading, on_download) =
        use_action(|progress| download_openapi(capture, origin, progress));

    let capture = store.capture.clone();
    let finding = use_task(Some((*chosen_origin).clone()), |origin, progress| {
        find_endpoints(capture, origin, progress)
    });

    let content = finding.value.map(|manifest| {
        html! {
            <>
                <div class="row">
                    {origin_select(&manifest, chosen_origin.setter())}
                    <span class="grow" />
                    <button class="button primary" onclick={on_download}>
                        {icon(icon::DOWNLOAD)}{"Download OpenAPI"}
                    </button>
                </div>
                {progress_or_error(&downloading.status, "Writing")}
                {endpoints_card(&store, &manifest)}
            </>
        }
    });
    html! {
        <div class="sheet">
            {progress_or_error(&finding.status, "Looking for endpoints")}
            {content}
        </div>
    }
}

async fn find_endpoints(
    capture: Shared<Capture>,
    origin: Option<String>,
    progress: Progress,
) -> Result<Manifest<'static>> {
    let request = Request::Api(operations::Api {
        capture_paths: vec![capture.path()],
        origin,
        ..Default::default()
    });
    capture.run(request, progress).await?.parse()
}

async fn download_openapi(
    capture: Shared<Capture>,
    origin: Option<String>,
    progress: Progress,
) -> Result<()> {
    let request = Request::Api(operations::Api {
        capture_paths: vec![capture.path()],
        origin,
        openapi: true,
        ..Default::default()
    });
    let answer = capture.run(request, progress).await?;
    let file_name = format!("{}.openapi.json", capture.file.stem());
    download_bytes(&file_name, &answer.output());
    Ok(())
}

/// A menu of the capture's origins, each with its number of calls.
fn origin_select(
    manifest: &Shared<Manifest<'static>>,
    set_origin: UseStateSetter<Option<String>>,
) -> Html {
    let current = manifest.origin.as_deref().unwrap_or_default();
    let onchange = {
        let manifest = manifest.clone();
        move |event: Event| {
            let entry = manifest.origins.get(selected_index(&event));
            set_origin.set(entry.map(|entry| entry.origin.to_string()));
        }
    };
    html! {
        <label class="row">
            {"Origin"}
            <select {onchange}>
                for entry in manifest.origins.iter().take(MAX_ORIGINS) {
                    <option selected={entry.origin == current}>
                        {format!(
                            "{} ({})",
                            short_text(&entry.origin),
                            counted(entry.calls as u64, "call"),
                        )}
                    </option>
                }
            </select>
        </label>
    }
}

/// The table of endpoints, which a manifest calls tools.
fn endpoints_card(store: &Store, manifest: &Manifest<'_>) -> Html {
    let origin = manifest.origin.as_deref().unwrap_or_default();
    let (host, _path) = split_host_and_path(origin);
    let content = if manifest.tools.is_empty() {
        html! { <p class="empty">{"No API calls were found at this origin."}</p> }
    } else {
        let headings = ["Method", "Path", "Calls", "Statuses", "Records", "Takes"];
        let rows = manifest
            .tools
            .iter()
            .map(|tool| endpoint_row(store, host, tool));
        table(&headings, rows)
    };

    let mut excluded_records = 0;
    for group in &manifest.excluded {
        excluded_records += group.record_ordinals.len();
    }
    let note = format!(
        "{} found, with {} left out as pages, assets or other origins",
        with_commas(manifest.tools.len() as u64),
        counted(excluded_records as u64, "record"),
    );
    card("Endpoints", note, content)
}

/// One endpoint. A click on its path goes to its calls in the table.
fn endpoint_row(store: &Store, host: &str, tool: &Tool<'_>) -> Html {
    let route = Route {
        method: &tool.method,
        template: &format!("{host}{}", tool.path_template),
        parameter_pattern: ANY_SEGMENT,
        operation: tool.operation.as_deref(),
    };
    let onclick = store.filter_on_click(route.filter());

    let mut path = tool.path_template.clone();
    if let Some(operation) = &tool.operation {
        path.push(' ');
        path.push_str(operation);
    }
    let call_count = tool.record_ordinals.len() as u64;
    html! {
        <tr>
            <td class="mono">{short_text(&tool.method)}</td>
            <td class="long"><button class="link mono" {onclick}>{short_text(&path)}</button></td>
            <td>{with_commas(call_count)}</td>
            <td>for &status in &tool.statuses { {status_badge(Some(status))} }</td>
            <td>{record_links(store, &tool.record_ordinals, call_count)}</td>
            <td class="rest mono dim">{short_text(&describe_inputs(tool))}</td>
        </tr>
    }
}

/// An endpoint's query parameters and the members of its body, as in `?page, title: string`.
fn describe_inputs(tool: &Tool<'_>) -> String {
    let mut inputs = Vec::new();
    for name in &tool.query_parameter_names {
        inputs.push(format!("?{name}"));
    }
    if let Some(body_shape) = &tool.body_shape {
        for (name, json_type) in body_shape {
            inputs.push(format!("{name}: {json_type}"));
        }
    }
    inputs.join(", ")
}
