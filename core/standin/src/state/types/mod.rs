//! Finds the types of entities: which tools show them, where in their answers, and by what identity.
//!
//! The `GET` tools of one collection, such as `/books` and `/books/{id}`, show one type.

mod address;
mod identity;

use alloc::rc::Rc;

pub use address::Address;
use afterwire_api::value::{Json, Map, Name, Object, Path, Set};
use afterwire_api::words::{UniqueNames, snake_case};
use afterwire_base::prelude::*;
use identity::Identified;
pub use identity::is_entity;
use serde::Serialize;

use super::data::call::{Call, Position, Purpose};
use super::data::spelling::is_among;
use super::data::store::{Place, TypeId};
use super::data::tool::{Segment, Tool, ToolId, is_same_template};
use super::reads::ReplayReason;
use super::timeline::Timeline;

#[derive(Default)]
pub struct Types {
    /// By [`TypeId`].
    pub all: Vec<EntityType>,
    /// What each read tool shows.
    pub contents: Map<ToolId, Content>,
    /// Each `GET` tool's successful reads that show the initial state.
    pub initial_reads: Map<ToolId, Vec<Position>>,
}

#[derive(Serialize)]
pub struct EntityType {
    #[serde(rename = "type")]
    pub name: Name,
    pub collection_template: String,
    pub id_field: Name,
    id_basis: IdentityBasis,
    /// The fields that changed without a write, and so are not compared.
    pub volatile_fields: Set<Name>,
    #[serde(skip)]
    pub template: Vec<Segment>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "kebab-case")]
enum IdentityBasis {
    /// An item read repeats its path in the field.
    PathParameter,
    /// The field is named like an identity, and tells the items of a list apart.
    FieldName,
}

/// What a read tool shows.
pub enum Content {
    Entities(Reader),
    /// One value that is no entity, and no list of them.
    Document,
    /// Nothing that the state can hold.
    Replayed(ReplayReason),
}

/// Takes the entities out of a tool's answers.
pub struct Reader {
    pub address: Address,
    pub is_item: bool,
    /// Where the answers have the entity, or the list.
    pub pointer: Path,
    id_field: Name,
}

impl Types {
    pub fn infer(timeline: &Timeline) -> Self {
        let mut types = Self::default();
        let mut collections = Vec::<(&[Segment], Vec<ToolId>)>::new();
        for (id, tool) in timeline.tools.iter().enumerate() {
            if &*tool.method == "GET" {
                types.initial_reads.insert(id, initial_reads(timeline, id));
                // This keeps the tools in order, until their collections are looked at.
                types.contents.insert(id, Content::Document);
                let template = tool.collection_template();
                match collections
                    .iter_mut()
                    .find(|(known, _)| is_same_template(known, template))
                {
                    Some((_, tools)) => tools.push(id),
                    None => collections.push((template, vec![id])),
                }
            } else if timeline
                .calls_of(id)
                .all(|call| call.purpose == Purpose::Query)
            {
                types
                    .contents
                    .insert(id, Content::Replayed(ReplayReason::QueryBody));
            }
        }
        let mut names = UniqueNames::default();
        for (template, tools) in collections {
            if let Some((id_field, id_basis)) = types.classify_tools(timeline, template, tools) {
                types.all.push(EntityType {
                    name: names.unique(&type_name(template), usize::MAX).into(),
                    collection_template: spell_template(template),
                    id_field,
                    id_basis,
                    volatile_fields: Set::default(),
                    template: template.to_vec(),
                });
            }
        }
        types
    }

    /// Decides what each tool of one collection shows. Gives their identity, if any shows entities.
    fn classify_tools(
        &mut self,
        timeline: &Timeline,
        template: &[Segment],
        mut tools: Vec<ToolId>,
    ) -> Option<(Name, IdentityBasis)> {
        let address = Address {
            type_id: self.all.len(),
            depth: template.len(),
        };
        // Item reads go first, since they prove the identity that a list only suggests.
        tools.sort_by_key(|&tool| !timeline.tools[tool].is_item());
        let mut identity = None;
        for tool in tools {
            let known = identity.as_ref().map(|(id_field, _)| id_field);
            let content = self.classify(timeline, tool, address, known);
            if let Content::Entities(reader) = &content {
                let basis = if reader.is_item {
                    IdentityBasis::PathParameter
                } else {
                    IdentityBasis::FieldName
                };
                identity.get_or_insert((reader.id_field.clone(), basis));
            }
            self.contents[&tool] = content;
        }
        identity
    }

    fn classify(
        &self,
        timeline: &Timeline,
        tool: ToolId,
        address: Address,
        known: Option<&Name>,
    ) -> Content {
        let calls = self.initial_calls(timeline, tool);
        if calls.is_empty() {
            return Content::Replayed(ReplayReason::NoInitRecording);
        }
        if calls.iter().any(|call| call.answer().is_none()) {
            return Content::Replayed(ReplayReason::BodyUnusable);
        }
        let is_item = timeline.tools[tool].is_item();
        let identified = if is_item {
            identity::in_items(&calls, known)
        } else {
            identity::in_lists(&calls, known)
                .filter(|list| known.is_some() || !is_saved_whole(timeline, tool, &list.pointer))
        };
        match identified {
            Some(Identified { pointer, id_field }) => Content::Entities(Reader {
                address,
                is_item,
                pointer,
                id_field,
            }),
            None if is_item => Content::Replayed(ReplayReason::NoIdentity),
            None => Content::Document,
        }
    }

    pub fn reader(&self, tool: ToolId) -> Option<&Reader> {
        match self.contents.get(&tool)? {
            Content::Entities(reader) => Some(reader),
            Content::Document | Content::Replayed(_) => None,
        }
    }

    /// The tools that show a type.
    pub fn readers_of(&self, type_id: TypeId) -> impl Iterator<Item = (ToolId, &Reader)> {
        let readers = self
            .contents
            .keys()
            .filter_map(|&tool| Some((tool, self.reader(tool)?)));
        readers.filter(move |(_, reader)| reader.address.type_id == type_id)
    }

    pub fn initial_calls<'t>(&self, timeline: &'t Timeline, tool: ToolId) -> Vec<&'t Call> {
        self.initial_reads[&tool]
            .iter()
            .map(|&position| &timeline.calls[position])
            .collect()
    }

    /// The initial reads of all the tools that show documents.
    pub fn document_reads<'t>(&self, timeline: &'t Timeline) -> impl Iterator<Item = &'t Call> {
        let tools = self
            .contents
            .iter()
            .filter(|(_, content)| matches!(content, Content::Document));
        tools.flat_map(|(&tool, _)| self.initial_calls(timeline, tool))
    }

    /// The address of the type whose collection has this template.
    pub fn address_at(&self, template: &[Segment]) -> Option<Address> {
        let type_id = self
            .all
            .iter()
            .position(|entity_type| is_same_template(&entity_type.template, template))?;
        Some(Address {
            type_id,
            depth: template.len(),
        })
    }
}

impl EntityType {
    /// The identity of an entity with these fields.
    pub fn key(&self, fields: &Object) -> Option<Name> {
        fields.get(&self.id_field)?.to_key()
    }
}

impl Reader {
    /// The entities in a call's answer.
    pub fn shown<'c>(&self, call: &'c Call) -> impl Iterator<Item = &'c Rc<Object>> + use<'c> {
        let value = call.answer().and_then(|answer| self.pointer.get(answer));
        let expected = value.filter(|value| value.as_list().is_none() == self.is_item);
        expected
            .into_iter()
            .flat_map(Json::items)
            .filter_map(Json::as_object)
    }

    /// The identity of an entity with these fields.
    pub fn key(&self, fields: &Object) -> Option<Name> {
        fields.get(&self.id_field)?.to_key()
    }

    /// Those of the entities in a call's answer that have an identity, and where each belongs.
    pub fn placed<'c>(&self, call: &'c Call) -> Vec<(Place, &'c Rc<Object>)> {
        let Some(collection) = self.address.collection(&call.request.segments) else {
            return Vec::new();
        };
        let place = |fields| Some(Place::new(&collection, &self.key(fields)?));
        self.shown(call)
            .filter_map(|fields| Some((place(fields)?, fields)))
            .collect()
    }
}

fn initial_reads(timeline: &Timeline, tool: ToolId) -> Vec<Position> {
    let is_item = timeline.tools[tool].is_item();
    timeline
        .calls_of(tool)
        .filter(|call| call.response.is_success() && !(is_item && call.response.is_absence()))
        .filter(|call| timeline.is_initial(call))
        .map(|call| call.position)
        .collect()
}

/// Whether an answer whose array is always empty is itself what a `PUT` or `PATCH` saves. The settings
/// `{"theme": "dark", "pinned": []}` are then a document, and no empty list.
fn is_saved_whole(timeline: &Timeline, tool: ToolId, pointer: &Path) -> bool {
    let template = &timeline.tools[tool].segments;
    let saves = |other: &Tool| {
        is_among(&other.method, &["PUT", "PATCH"]) && is_same_template(&other.segments, template)
    };
    let mut lists = timeline
        .calls_of(tool)
        .filter_map(|call| pointer.get(call.answer()?));
    !pointer.is_root() && lists.all(Json::is_blank) && timeline.tools.iter().any(saves)
}

/// A type is named for the last literal of its template.
fn type_name(template: &[Segment]) -> String {
    let noun = template.iter().rev().find_map(Segment::as_literal);
    let name = noun.map(|noun| snake_case(noun)).unwrap_or_default();
    if name.is_empty() {
        "root".to_owned()
    } else {
        name
    }
}

fn spell_template(template: &[Segment]) -> String {
    let segments = template.iter().map(|segment| match segment {
        Segment::Literal(text) => text.to_string(),
        Segment::Parameter { name, suffix } => format!("{{{name}}}{suffix}"),
    });
    format!("/{}", Vec::from_iter(segments).join("/"))
}
