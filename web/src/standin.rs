//! The Stand-in panel: what a stand-in for the recorded application would hold, and how sure its answers would be.
//!
//! It shows the core's `EnvironmentState` view, and starts no server.

use afterwire_api::Rules;
use afterwire_base::error::Result;
use afterwire_core::boundary::operations::{Request, ViewRequest};
use afterwire_core::boundary::views::{StateView, View, ViewSource};
use afterwire_standin::standin::{Coverage, OperationCoverage};
use afterwire_standin::state::WithheldWrite;
use serde::Deserialize;
use serde_json::value::RawValue;
use yew::prelude::*;

use crate::display::{short_text, with_commas};
use crate::engine::{Capture, Progress};
use crate::store::{Store, use_store};
use crate::task::{Shared, use_task};
use crate::widgets::{Tile, card, progress_or_error, record_links, table, tiles};

/// The view's answer. This type and the next two have only the members that the panel shows.
#[derive(Deserialize)]
struct Evidence {
    normalized_result: Model,
}

/// What the core learned of the application.
#[derive(Deserialize)]
struct Model {
    entities: Vec<Entity>,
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
            {advice_card(&model.coverage)}
            if !withheld_writes.is_empty() { {withheld_card(store, withheld_writes)} }
            {operations_card(&model.coverage.operations)}
            {entities_card(store, &model.entities)}
        </>
    }
}

fn totals(model: &Model) -> Html {
    let Coverage { reads, writes, .. } = &model.coverage;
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
    let content = table(&["Tool", "Reason", "Records"], rows);
    card(
        "Withheld",
        "Nothing shows what these writes change",
        content,
    )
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
            <td class="rest">{record_links(store, &ordinals, ordinals.len() as u64)}</td>
        </tr>
    }
}

/// Each thing to record, once.
fn advice_card(coverage: &Coverage) -> Html {
    let advice = coverage.advice();
    if advice.is_empty() {
        return Html::default();
    }
    let rows = advice.iter().map(|(to_record, operations)| {
        let names = operations.iter().map(|operation| &operation.operation);
        html! {
            <tr>
                <td class="prose">{short_text(to_record)}</td>
                <td class="long mono">{lines(names)}</td>
            </tr>
        }
    });
    let content = table(&["What to record", "For"], rows);
    card("To record", "Each would make estimates sure", content)
}

fn operations_card(operations: &[OperationCoverage]) -> Html {
    let rows = operations.iter().map(|operation| {
        html! {
            <tr>
                <td class="long mono">{short_text(&operation.operation)}</td>
                <td class="prose">{lines(operation.proved.iter())}</td>
                <td class="prose">{lines(operation.estimated.iter())}</td>
            </tr>
        }
    });
    let content = table(&["Operation", "Proved", "Estimated"], rows);
    card(
        "Served",
        "afterwire serve answers these at their recorded paths",
        content,
    )
}

fn lines<'t>(texts: impl Iterator<Item = &'t String>) -> Html {
    texts
        .map(|text| html! { <div>{short_text(text)}</div> })
        .collect()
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
