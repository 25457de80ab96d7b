//! What a stand-in would hold, how sure its answers would be, and what to record for the rest.

use afterwire_standin::standin::{Coverage, OperationCoverage};
use afterwire_standin::state::WithheldWrite;
use serde::Deserialize;
use serde_json::value::RawValue;
use yew::prelude::*;

use crate::display::{short_text, with_commas};
use crate::engine::Warned;
use crate::store::Store;
use crate::widgets::{Tile, card, record_links, table, tiles};

/// What the core learned of the application. This type and the next have only the members that are shown.
#[derive(Deserialize)]
pub(super) struct Model {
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

/// A card for each part of the model that has something to show, and its limitations.
pub(super) fn cards(store: &Store, learned: &Warned<Model>) -> Html {
    let Model { entities, coverage } = &learned.value;
    let withheld_writes = &coverage.writes.withheld;
    html! {
        <>
            {advice_card(coverage)}
            if !withheld_writes.is_empty() { {withheld_card(store, withheld_writes)} }
            if !coverage.operations.is_empty() { {operations_card(&coverage.operations)} }
            if !entities.is_empty() { {entities_card(store, entities)} }
            for limitation in &learned.warnings { <p class="dim">{short_text(limitation)}</p> }
        </>
    }
}

pub(super) fn totals(model: &Model) -> Html {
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
            <td class="rest">{record_links(store, &write.tool, &ordinals, ordinals.len() as u64)}</td>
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
                <td class="prose">{with_code(to_record)}</td>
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

/// A sentence of the core, with what it has between backticks set as code.
fn with_code(sentence: &str) -> Html {
    let parts = sentence.split('`').map(short_text).enumerate();
    let parts = parts.map(|(index, part)| match index % 2 {
        0 => Html::from(part),
        _ => html! { <code>{part}</code> },
    });
    parts.collect()
}

fn lines<'t>(texts: impl Iterator<Item = &'t String>) -> Html {
    texts
        .map(|text| html! { <div>{with_code(text)}</div> })
        .collect()
}

fn entities_card(store: &Store, entities: &[Entity]) -> Html {
    let rows = entities.iter().map(|entity| entity_row(store, entity));
    let content = table(&["Collection", "Identity", "Records", "Fields"], rows);
    card("Entities", "As they were before the first write", content)
}

fn entity_row(store: &Store, entity: &Entity) -> Html {
    let ordinals = &entity.record_ordinals;
    let name = format!("{} {}", entity.collection, entity.id);
    html! {
        <tr>
            <td class="mono">{short_text(&entity.collection)}</td>
            <td class="mono">{short_text(&entity.id)}</td>
            <td>{record_links(store, &name, ordinals, ordinals.len() as u64)}</td>
            <td class="rest mono dim">{short_text(entity.fields.get())}</td>
        </tr>
    }
}
