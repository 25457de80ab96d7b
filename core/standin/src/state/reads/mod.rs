//! Plans that answer reads from the state. Each is kept only if it reproduces its recordings.

mod document;
mod envelope;
mod frame;
mod item;
mod links;
mod list;
mod look;
mod missing;
mod siblings;

use alloc::rc::Rc;

use afterwire_api::Rules;
use afterwire_base::prelude::*;
pub use document::Document;
pub use item::Item;
pub use list::List;
pub use missing::Missing;
use serde::Serialize;

use super::data::call::{Ask, Call, Refusal, Reply, ToolId};
use super::data::store::{Place, Store};
use super::data::trim::SAMPLE;
use super::data::value::{Json, Map, Name, Object, Set};
use super::entities::Initial;
use super::query::Effort;
use super::timeline::Timeline;
use super::types::{Reader, Replayed, Shows, Types};

#[derive(Serialize)]
#[serde(tag = "shape", rename_all = "kebab-case")]
pub enum ReadPlan {
    Item(Box<Item>),
    List(Box<List>),
    Document(Document),
    Recorded { reason: Replayed },
}

/// What the state has for a read.
pub enum Found {
    Answer(Shown),
    /// No such entity, with the answer that says so if one is known.
    Nothing(Result<Reply, Refusal>),
}

#[derive(Default)]
pub struct Shown {
    pub reply: Reply,
    pub places: Vec<Place>,
    /// The collection or document, if it was shown whole.
    pub whole: Option<Name>,
}

/// What the plans are made from.
pub struct Sources<'s> {
    pub timeline: &'s Timeline,
    pub types: &'s Types,
    pub initial: &'s Initial,
    /// The fields that each tool left out of an entity that had them.
    pub omitted: &'s Map<ToolId, Set<Name>>,
}

impl Sources<'_> {
    /// The latest initial recording of each request line.
    fn latest(&self, tool: ToolId) -> Vec<&Call> {
        let calls = self.types.initial_calls(self.timeline, tool);
        Map::from_iter(calls.into_iter().map(|call| (&call.ask.line, call)))
            .into_values()
            .collect()
    }

    /// Some of the entities that a tool shows in its usual form.
    fn sample(&self, tool: ToolId, reader: &Reader) -> Vec<&Rc<Object>> {
        let calls = self
            .timeline
            .calls_of(tool)
            .filter(|(_, call)| !self.initial.projections[&tool].matches(&call.ask));
        calls
            .flat_map(|(_, call)| reader.shown(call))
            .take(SAMPLE)
            .collect()
    }

    fn is_extended(&self) -> bool {
        self.timeline.rules == Rules::Extended
    }
}

pub fn plan(sources: &Sources<'_>) -> Result<Map<ToolId, ReadPlan>> {
    let (mut plans, mut effort) = (Map::default(), Effort::default());
    let (minted, styles) = (envelope::minted(sources), links::Style::ranked(sources));
    for (&tool, shows) in &sources.types.tools {
        let minted = minted.get(&tool).cloned().unwrap_or_default();
        let plan = match shows {
            Shows::Nothing(reason) => Err(*reason),
            Shows::Document => Document::plan(sources, tool, minted).map(ReadPlan::Document),
            Shows::Entities(_)
                if sources.types.initial[&tool].is_empty() && !sources.is_extended() =>
            {
                Err(Replayed::NoInitRecording)
            }
            Shows::Entities(reader) if reader.is_item => {
                Item::plan(sources, tool, reader, minted).map(|own| ReadPlan::Item(own.into()))
            }
            Shows::Entities(reader) => {
                List::plan(sources, tool, reader, minted, &styles, &mut effort)?
                    .map(|own| ReadPlan::List(own.into()))
            }
        };
        plans.insert(
            tool,
            plan.unwrap_or_else(|reason| ReadPlan::Recorded { reason }),
        );
    }
    if sources.is_extended() {
        siblings::share(&mut plans, sources);
    }
    Ok(plans)
}

impl ReadPlan {
    pub fn find(&self, ask: &Ask, store: &Store) -> Result<Found, Refusal> {
        match self {
            Self::Item(item) => item.find(ask, store),
            Self::List(list) => list.show(ask, store).map(Found::Answer),
            Self::Document(document) => document.show(ask, store).map(Found::Answer),
            Self::Recorded { .. } => Err(Refusal::new(
                "recorded-only",
                "the state does not model this endpoint",
            )),
        }
    }

    /// Whether two answers are the same, but for what changes by itself.
    pub fn agrees(&self, served: &Reply, recorded: &Reply) -> bool {
        let steady = |reply: &Reply| -> Option<Json> {
            let body = reply.body.json()?;
            Some(match self {
                Self::Item(item) => item.look.steady(body),
                Self::List(list) => list.look.steady(body),
                Self::Document(document) => envelope::without(body, &document.per_response_members),
                Self::Recorded { .. } => body.clone(),
            })
        };
        recorded.is_success()
            && (served.body == recorded.body || steady(served) == steady(recorded))
    }
}
