//! Plans that answer reads from the state. Each is kept only if it reproduces its recordings.

mod counts;
mod document;
mod entity_view;
mod item;
mod list;
mod minted;
mod not_found;

use afterwire_api::value::{Json, Map, Name, Set};
use afterwire_base::prelude::*;
pub use document::DocumentPlan;
pub use item::ItemPlan;
pub use list::ListPlan;
pub use not_found::NotFound;
use serde::Serialize;

use super::data::call::{Call, Request, Response};
use super::data::refusal::Refusal;
use super::data::store::{Place, Store};
use super::data::tool::ToolId;
use super::initial::Initial;
use super::query::Effort;
use super::timeline::Timeline;
use super::types::{Content, Types};

#[derive(Serialize)]
#[serde(tag = "shape", rename_all = "kebab-case")]
pub enum ReadPlan {
    Item(Box<ItemPlan>),
    List(Box<ListPlan>),
    Document(DocumentPlan),
    Recorded { reason: ReplayReason },
}

/// Why a read tool replays its recordings.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ReplayReason {
    /// It is a `POST` that only reads.
    QueryBody,
    /// It never succeeded before the first write.
    NoInitRecording,
    BodyUnusable,
    /// Its answers do not repeat the identity in its path.
    NoIdentity,
    /// It would be a document, but was read under several paths.
    PathVaries,
    /// It would be a document, but was read with several queries.
    QueryVaries,
    RenderedOversize,
    /// Its answers have different things around their entities.
    EnvelopeVaries,
    FieldsDiffer,
    ListDiffers,
}

/// What the state has for a read.
pub enum Lookup {
    Found(Found),
    /// No such entity, with the response that says so if one is known.
    Missing(Result<Response, Refusal>),
}

pub struct Found {
    pub response: Response,
    /// The entities that it shows.
    pub places: Vec<Place>,
    /// Whether it is a document, or all of a collection.
    pub is_whole: bool,
}

/// What the plans are made from.
struct Sources<'s> {
    timeline: &'s Timeline,
    types: &'s Types,
    initial: &'s Initial,
    /// By tool: the members that each of its responses makes anew.
    minted: Map<ToolId, Set<Name>>,
}

/// A plan for each read tool. It fails if the queries take too much effort to explain.
pub fn plan(
    timeline: &Timeline,
    types: &Types,
    initial: &Initial,
) -> Result<Map<ToolId, ReadPlan>> {
    let sources = Sources {
        timeline,
        types,
        initial,
        minted: minted::members_by_tool(timeline, types),
    };
    let mut effort = Effort::default();
    let mut plans = Map::default();
    for (&tool, content) in &types.contents {
        let plan = match content {
            Content::Replayed(reason) => Err(*reason),
            Content::Document => DocumentPlan::learn(&sources, tool).map(ReadPlan::Document),
            Content::Entities(_) if types.initial_reads[&tool].is_empty() => {
                Err(ReplayReason::NoInitRecording)
            }
            Content::Entities(reader) if reader.is_item => ItemPlan::learn(&sources, tool, reader)
                .map(Box::new)
                .map(ReadPlan::Item),
            Content::Entities(reader) => ListPlan::learn(&sources, tool, reader, &mut effort)?
                .map(Box::new)
                .map(ReadPlan::List),
        };
        plans.insert(
            tool,
            plan.unwrap_or_else(|reason| ReadPlan::Recorded { reason }),
        );
    }
    Ok(plans)
}

impl<'s> Sources<'s> {
    /// The latest initial recording of each of a tool's request lines.
    fn latest_of_each_line(&self, tool: ToolId) -> Vec<&'s Call> {
        let calls = self.types.initial_calls(self.timeline, tool);
        let by_line = Map::from_iter(calls.into_iter().map(|call| (&call.request.line, call)));
        by_line.into_values().collect()
    }

    fn minted_members(&self, tool: ToolId) -> Set<Name> {
        self.minted.get(&tool).cloned().unwrap_or_default()
    }
}

impl ReadPlan {
    pub fn look_up(&self, request: &Request, store: &Store) -> Result<Lookup, Refusal> {
        match self {
            Self::Item(item) => item.look_up(request, store),
            Self::List(list) => list.look_up(request, store).map(Lookup::Found),
            Self::Document(document) => document.look_up(request, store).map(Lookup::Found),
            Self::Recorded { .. } => Err(Refusal::new(
                "recorded-only",
                "the state does not model this endpoint",
            )),
        }
    }

    /// Whether two responses are the same, but for what changes by itself.
    pub fn agrees(&self, served: &Response, recorded: &Response) -> bool {
        let steady_body =
            |response: &Response| response.body.as_json().map(|body| self.steady(body));
        recorded.is_success()
            && (served.body == recorded.body || steady_body(served) == steady_body(recorded))
    }

    /// A body without what changes by itself.
    fn steady(&self, body: &Json) -> Json {
        match self {
            Self::Item(item) => item.view.steady(body),
            Self::List(list) => list.view.steady(body),
            Self::Document(document) => minted::without(body, &document.per_response_members),
            Self::Recorded { .. } => body.clone(),
        }
    }

    pub fn as_document(&self) -> Option<&DocumentPlan> {
        match self {
            Self::Document(document) => Some(document),
            Self::Item(_) | Self::List(_) | Self::Recorded { .. } => None,
        }
    }
}
