//! The Stand-in panel: what a stand-in for the recorded application would hold, serve and withhold.
//!
//! It shows the core's `EnvironmentState` view, and starts no server.

use afterwire_api::Rules;
use afterwire_base::error::Result;
use afterwire_core::boundary::operations::{Request, ViewRequest};
use afterwire_core::boundary::views::{StateView, View, ViewSource};
use afterwire_standin::state::{Coverage, WithheldWrite};
use serde::Deserialize;
use serde_json::value::RawValue;
use yew::prelude::*;

use crate::display::{short_text, with_commas};
use crate::engine::{Capture, Progress};
use crate::store::{Store, use_store};
use crate::task::{Shared, use_task};
use crate::widgets::{Tile, card, progress_or_error, record_links, table, tiles};

/// The view's answer. This type and the next three have only the members that the panel shows.
#[derive(Deserialize)]
struct Evidence {
    normalized_result: Model,
}

/// What the core learned of the application.
#[derive(Deserialize)]
struct Model {
    entities: Vec<Entity>,
    /// The endpoints that read.
    views: Vec<ReadEndpoint>,
    coverage: Coverage,
}

/// One thing that the application stores, such as book 7.
#[derive(Deserialize)]
struct Entity {
    collection: String,
    id: String,
    fields: Box<RawValue>,
    record_ordinals: Vec<u64>,
}

#[derive(Deserialize)]
struct ReadEndpoint {
    /// The endpoint's name.
    tool: String,
    /// What it answers with, such as `item` or `list`.
    shape: String,
    /// Why it can only replay its recordings, if it cannot answer from the state.
    reason: Option<String>,
    /// Marks a second form of the same endpoint: the query parameter that asks for it.
    with_parameter: Option<String>,
}

/// Learns the application once, and shows the result.
#[component]
pub(crate) fn StandIn() -> Html {
    let store = use_store();
    let capture = store.capture.clone();
    let learning = use_task(Some(()), |(), progress| learn(capture, progress));
    let report = learning
        .value
        .map(|evidence| model_report(&store, &evidence.normalized_result));
    html! {
        <div class="sheet">
            {progress_or_error(&learning.status, "Learning the application")}
            {report}
        </div>
    }
}

async fn learn(capture: Shared<Capture>, progress: Progress) -> Result<Evidence> {
    // Not parsed from JSON, whose checks would bring every view into the page's wasm.
    let view = View::EnvironmentState(StateView {
        rules: Rules::Extended,
        ..StateView::default()
    });
    let request = Request::View(ViewRequest {
        source: ViewSource::file(capture.path()),
        view,
    });
    capture.run(request, progress).await?.parse()
}

fn model_report(store: &Store, model: &Model) -> Html {
    let withheld_writes = &model.coverage.writes.withheld;
    html! {
        <>
            {totals(model)}
            if !withheld_writes.is_empty() { {withheld_card(store, withheld_writes)} }
            {served_card(model)}
            {entities_card(store, &model.entities)}
        </>
    }
}

fn totals(model: &Model) -> Html {
    let Coverage { reads, writes } = &model.coverage;
    let figure = |count: usize| with_commas(count as u64);
    let all_reads = reads.state + reads.recorded;
    let reads_from_state = format!("{} of {}", figure(reads.state), figure(all_reads));
    let withheld_count = writes.withheld.len();
    tiles([
        Tile::new("Entities", figure(model.entities.len())),
        Tile::new("Reads from the state", reads_from_state),
        Tile::new("Writes served", figure(writes.served.len())),
        Tile::new("Writes withheld", figure(withheld_count)).bad_if(withheld_count > 0),
    ])
}

fn withheld_card(store: &Store, writes: &[WithheldWrite]) -> Html {
    let rows = writes.iter().map(|write| withheld_row(store, write));
    let content = table(&["Tool", "Reason", "Records", "What to record"], rows);
    card("Withheld", "No later read bore these writes out", content)
}

/// A write that is not served, with links to its recording and to the read that contradicts it.
fn withheld_row(store: &Store, write: &WithheldWrite) -> Html {
    let mut ordinals = Vec::new();
    ordinals.extend(write.exemplar_ordinal);
    ordinals.extend(write.contradicted_by);
    html! {
        <tr>
            <td class="long mono">{short_text(&write.tool)}</td>
            <td>{short_text(&write.reason)}</td>
            <td>{record_links(store, &ordinals, ordinals.len() as u64)}</td>
            <td class="long">{short_text(&write.hint)}</td>
        </tr>
    }
}

/// Each read and then each served write, with where its answers come from.
fn served_card(model: &Model) -> Html {
    let read_rows = model
        .views
        .iter()
        .filter(|read| read.with_parameter.is_none())
        .map(|read| served_row(&read.tool, &answer_source(read)));
    let served_writes = &model.coverage.writes.served;
    let write_rows = served_writes
        .iter()
        .map(|tool| served_row(tool, "The state, which it changes"));
    let content = table(&["Tool", "Answered from"], read_rows.chain(write_rows));
    let note = "afterwire serve answers these at their recorded paths";
    card("Served", note, content)
}

fn answer_source(read: &ReadEndpoint) -> String {
    match &read.reason {
        Some(reason) => format!("Recordings only: {reason}"),
        None if read.shape == "item" => "The state, as an item".to_owned(),
        None => format!("The state, as a {}", read.shape),
    }
}

fn served_row(tool: &str, source: &str) -> Html {
    html! {
        <tr>
            <td class="long mono">{short_text(tool)}</td>
            <td class="rest">{short_text(source)}</td>
        </tr>
    }
}

fn entities_card(store: &Store, entities: &[Entity]) -> Html {
    let rows = entities.iter().map(|entity| entity_row(store, entity));
    let content = table(&["Collection", "Identity", "Records", "Fields"], rows);
    card("Entities", "As they were before the first write", content)
}

fn entity_row(store: &Store, entity: &Entity) -> Html {
    let ordinals = &entity.record_ordinals;
    html! {
        <tr>
            <td class="mono">{short_text(&entity.collection)}</td>
            <td class="mono">{short_text(&entity.id)}</td>
            <td>{record_links(store, ordinals, ordinals.len() as u64)}</td>
            <td class="rest mono dim">{short_text(entity.fields.get())}</td>
        </tr>
    }
}
