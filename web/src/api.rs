//! The endpoints behind a capture.

use afterwire_api::{Manifest, Tool};
use afterwire_core::boundary::operations::{self, Request};
use web_sys::HtmlSelectElement;
use yew::prelude::*;

use crate::files::download_bytes;
use crate::state::{Shell, use_shell};
use crate::task::{use_action, use_task};
use crate::terms;
use crate::widgets::{
    card, count, counted, icon, outcome, records, split_url, status, table, text,
};

const LISTED: usize = 1000;

#[component]
pub fn Api() -> Html {
    let (shell, origin) = (use_shell(), use_state(|| None::<String>));
    let request = operations::Api {
        capture_paths: vec![shell.capture.path()],
        origin: (*origin).clone(),
        ..Default::default()
    };
    let (capture, for_document) = (
        shell.capture.clone(),
        operations::Api {
            openapi: true,
            ..request.clone()
        },
    );
    let (writing, write) = use_action(|progress| async move {
        let document = capture.run(Request::Api(for_document), progress).await?;
        download_bytes(
            &format!("{}.openapi.json", capture.input.stem()),
            &document.output(),
        );
        Ok(())
    });
    let capture = shell.capture.clone();
    let finding = use_task(Some((*origin).clone()), |_, progress| async move {
        capture
            .run(Request::Api(request), progress)
            .await?
            .parse::<Manifest<'static>>()
    });

    let found = finding.value.map(|manifest| {
        let (origins, current) = (manifest.clone(), manifest.origin.as_deref().unwrap_or_default());
        let onchange = move |event: Event| {
            let at = event.target_unchecked_into::<HtmlSelectElement>().selected_index() as usize;
            origin.set(origins.origins.get(at).map(|own| own.origin.to_string()));
        };
        let rows = manifest.tools.iter().map(|tool| row(&shell, split_url(current).0, tool));
        let endpoints = match manifest.tools.is_empty() {
            true => html! { <p class="empty">{"No API calls were found at this origin."}</p> },
            false => table(&["Method", "Path", "Calls", "Statuses", "Records", "Takes"], rows),
        };
        let left_out: usize = manifest.excluded.iter().map(|group| group.record_ordinals.len()).sum();
        let note = format!("{} found, with {} left out as pages, assets or other origins", count(manifest.tools.len() as u64), counted(left_out as u64, "record"));
        html! {
            <>
                <div class="row">
                    <label class="row">{"Origin"}
                        <select {onchange}>
                            for own in manifest.origins.iter().take(LISTED) {
                                <option selected={own.origin == current}>
                                    {format!("{} ({})", text(&own.origin), counted(own.calls as u64, "call"))}
                                </option>
                            }
                        </select>
                    </label>
                    <span class="grow" />
                    <button class="button primary" onclick={write}>{icon(icon::DOWNLOAD)}{"Download OpenAPI"}</button>
                </div>
                {outcome(&writing.status, "Writing")}
                {card("Endpoints", note, endpoints)}
            </>
        }
    });
    html! { <div class="sheet">{outcome(&finding.status, "Looking for endpoints")}{found}</div> }
}

fn row(shell: &Shell, host: &str, tool: &Tool<'_>) -> Html {
    let filter = terms::route(
        &tool.method,
        &format!("{host}{}", tool.path_template),
        "[^/]+",
        tool.operation.as_deref(),
    );
    let query = tool
        .query_parameter_names
        .iter()
        .map(|name| format!("?{name}"));
    let members = tool
        .body_shape
        .iter()
        .flatten()
        .map(|(name, kind)| format!("{name}: {kind}"));
    let path = [Some(&*tool.path_template), tool.operation.as_deref()]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(" ");
    html! {
        <tr>
            <td class="mono">{text(&tool.method)}</td>
            <td class="long"><button class="link mono" onclick={shell.filtering(filter)}>{text(&path)}</button></td>
            <td>{count(tool.record_ordinals.len() as u64)}</td>
            <td>for &own in &tool.statuses { {status(Some(own))} }</td>
            <td>{records(shell, &tool.record_ordinals, tool.record_ordinals.len() as u64)}</td>
            <td class="rest mono dim">{text(&query.chain(members).collect::<Vec<_>>().join(", "))}</td>
        </tr>
    }
}
