//! The API panel: the endpoints at one origin of the capture, and their OpenAPI document.

use afterwire_api::{Manifest, Tool};
use afterwire_base::error::Result;
use afterwire_core::boundary::operations;
use afterwire_core::boundary::session::Job;
use yew::prelude::*;

use crate::display::{counted, short_text, with_commas};
use crate::engine::{Capture, Progress};
use crate::files::download_bytes;
use crate::origins::{OriginProps, api_arguments, origin_menu, path_and_operation, use_manifest};
use crate::store::{Store, Subset, use_store};
use crate::task::{Shared, use_action};
use crate::widgets::{
    card, download_button, progress_or_error, record_links, status_badge, table, warning_notices,
};

/// Lists the endpoints. Until a person chooses an origin, the core picks one.
#[component]
pub(crate) fn Api(props: &OriginProps) -> Html {
    let store = use_store();
    let finding = use_manifest(props.origin.clone());

    let capture = store.capture.clone();
    let origin = props.origin.clone();
    let (downloading, on_download) =
        use_action(|progress| download_openapi(capture, origin, progress));
    html! {
        <div class="sheet">
            if let Some(manifest) = &finding.value {
                <div class="row">
                    {origin_menu(&store, manifest)}
                    <span class="grow" />
                    {download_button("Download OpenAPI", "primary", on_download)}
                </div>
            }
            {progress_or_error(&finding.status, "Looking for endpoints")}
            {progress_or_error(&downloading.status, "Writing")}
            {downloading.current_value().map(|warnings| warning_notices(warnings))}
            {finding.current_value().map(|manifest| endpoints_card(&store, manifest))}
        </div>
    }
}

/// Saves the document, and gives the warnings about it.
async fn download_openapi(
    capture: Shared<Capture>,
    origin: Option<String>,
    progress: Progress,
) -> Result<Vec<String>> {
    let job = Job::Api(operations::Api {
        openapi: true,
        ..api_arguments(&capture, origin)
    });
    let answer = capture.run(job, progress).await?;
    let file_name = format!("{}.openapi.json", capture.file.stem());
    download_bytes(&file_name, &answer.output());
    Ok(answer.warnings())
}

/// The table of endpoints, which a manifest calls tools.
fn endpoints_card(store: &Store, manifest: &Manifest<'_>) -> Html {
    let endpoints = if manifest.tools.is_empty() {
        html! { <p class="empty">{"No API calls were found at this origin."}</p> }
    } else {
        let headings = ["Method", "Path", "Calls", "Statuses", "Records", "Takes"];
        let rows = manifest.tools.iter().map(|tool| endpoint_row(store, tool));
        table(&headings, rows)
    };

    let mut excluded = Vec::new();
    for group in &manifest.excluded {
        excluded.extend(&group.record_ordinals);
    }
    let content = html! {
        <>
            {endpoints}
            if !excluded.is_empty() {
                <p class="footnote dim">
                    {list_link(store, "No endpoint", &excluded, counted(excluded.len() as u64, "record"))}
                    {" left out, as pages, assets or other origins"}
                </p>
            }
        </>
    };
    card(
        "Endpoints",
        with_commas(manifest.tools.len() as u64),
        content,
    )
}

/// One endpoint. A click on its path or on a count goes to those calls in the table.
fn endpoint_row(store: &Store, tool: &Tool<'_>) -> Html {
    let path = path_and_operation(tool);
    let name = format!("{} {path}", tool.method);
    let calls = &tool.record_ordinals;
    let mut failed = calls.clone();
    failed.retain(|&ordinal| store.capture.contents.failed.contains(ordinal));
    let failed_link = (!failed.is_empty()).then(|| {
        let label = format!("{} failed", with_commas(failed.len() as u64));
        list_link(store, &format!("{name}, failed"), &failed, label)
    });
    let call_count = calls.len() as u64;
    html! {
        <tr>
            <td class="mono">{short_text(&tool.method)}</td>
            <td class="long mono">{list_link(store, &name, calls, short_text(&path))}</td>
            <td>{list_link(store, &name, calls, with_commas(call_count))}</td>
            <td>
                for &status in &tool.statuses { {status_badge(Some(status), false)} }
                <span class="failures">{failed_link}</span>
            </td>
            <td>{record_links(store, &name, calls, call_count)}</td>
            <td class="rest mono dim">{short_text(&describe_inputs(tool))}</td>
        </tr>
    }
}

/// A link with that `label`, which goes to the records in the table.
fn list_link(store: &Store, name: &str, ordinals: &[u64], label: String) -> Html {
    let onclick = store.list_on_click(Subset::new(name, ordinals));
    html! { <button class="link" {onclick}>{label}</button> }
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
