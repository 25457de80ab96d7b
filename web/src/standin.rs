//! What a stand-in for the recorded application would hold, serve and withhold.

use afterwire_api::Rules;
use afterwire_core::boundary::operations::{Request, ViewRequest};
use afterwire_core::boundary::views::{StateView, View, ViewSource};
use afterwire_standin::state::{Coverage, WithheldWrite};
use serde::Deserialize;
use serde_json::value::RawValue;
use yew::prelude::*;

use crate::state::{Shell, use_shell};
use crate::task::use_task;
use crate::widgets::{card, count, outcome, records, table, text, tiles};

#[derive(Deserialize)]
struct Evidence {
    normalized_result: Learned,
}

#[derive(Deserialize)]
struct Learned {
    entities: Vec<Entity>,
    views: Vec<Read>,
    coverage: Coverage,
}

#[derive(Deserialize)]
struct Entity {
    collection: String,
    id: String,
    fields: Box<RawValue>,
    record_ordinals: Vec<u64>,
}

#[derive(Deserialize)]
struct Read {
    tool: String,
    shape: String,
    reason: Option<String>,
    with_parameter: Option<String>,
}

#[component]
pub fn StandIn() -> Html {
    let shell = use_shell();
    let capture = shell.capture.clone();
    let learning = use_task(Some(()), |(), progress| async move {
        // Not from JSON, whose checks would bring every view into the page's own module.
        let view = View::EnvironmentState(StateView {
            rules: Rules::Extended,
            ..StateView::default()
        });
        let request = ViewRequest {
            source: ViewSource::file(capture.path()),
            view,
        };
        capture
            .run(Request::View(request), progress)
            .await?
            .parse::<Evidence>()
    });
    let learned = learning.value.map(|evidence| {
        let Learned { entities, views, coverage: Coverage { reads, writes } } = &evidence.normalized_result;
        let figure = |how_many: usize| count(how_many as u64);
        let reading = views.iter().filter(|own| own.with_parameter.is_none()).map(|own| match &own.reason {
            Some(reason) => served(&own.tool, &format!("Recordings only: {reason}")),
            None => served(&own.tool, &format!("The state, as {}", if own.shape == "item" { "an item".to_owned() } else { format!("a {}", own.shape) })),
        });
        let writing = writes.served.iter().map(|tool| served(tool, "The state, which it changes"));
        html! {
            <>
                {tiles([
                    ("Entities", figure(entities.len()), false),
                    ("Reads from the state", format!("{} of {}", figure(reads.state), figure(reads.state + reads.recorded)), false),
                    ("Writes served", figure(writes.served.len()), false),
                    ("Writes withheld", figure(writes.withheld.len()), !writes.withheld.is_empty()),
                ])}
                if !writes.withheld.is_empty() {
                    {card("Withheld", "No later read bore these writes out", table(&["Tool", "Reason", "Records", "What to record"], writes.withheld.iter().map(|own| withheld(&shell, own))))}
                }
                {card("Served", "afterwire serve answers these at their recorded paths", table(&["Tool", "Answered from"], reading.chain(writing)))}
                {card("Entities", "As they were before the first write", table(&["Collection", "Identity", "Records", "Fields"], entities.iter().map(|own| entity(&shell, own))))}
            </>
        }
    });
    html! { <div class="sheet">{outcome(&learning.status, "Learning the application")}{learned}</div> }
}

fn served(tool: &str, source: &str) -> Html {
    html! { <tr><td class="long mono">{text(tool)}</td><td class="rest">{text(source)}</td></tr> }
}

fn withheld(shell: &Shell, write: &WithheldWrite) -> Html {
    let ordinals: Vec<_> = write
        .exemplar_ordinal
        .into_iter()
        .chain(write.contradicted_by)
        .collect();
    html! {
        <tr>
            <td class="long mono">{text(&write.tool)}</td>
            <td>{text(&write.reason)}</td>
            <td>{records(shell, &ordinals, ordinals.len() as u64)}</td>
            <td class="long">{text(&write.hint)}</td>
        </tr>
    }
}

fn entity(
    shell: &Shell,
    Entity {
        collection,
        id,
        fields,
        record_ordinals,
    }: &Entity,
) -> Html {
    html! {
        <tr>
            <td class="mono">{text(collection)}</td>
            <td class="mono">{text(id)}</td>
            <td>{records(shell, record_ordinals, record_ordinals.len() as u64)}</td>
            <td class="rest mono dim">{text(fields.get())}</td>
        </tr>
    }
}
