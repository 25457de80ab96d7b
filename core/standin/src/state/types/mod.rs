//! Finds the types of entities: which tools show them, where in their answers, and by what identity.

mod address;
mod identity;
mod kin;

use alloc::rc::Rc;

pub use address::Address;
use afterwire_api::{Rules, words};
use afterwire_base::prelude::*;
pub use identity::is_entity;
use serde::Serialize;

use super::data::call::{Body, Call, Purpose, Segment, Tool, ToolId, is_same_template};
use super::data::path::Path;
use super::data::store::TypeId;
use super::data::value::{Json, Map, Name, Object, Set};
use super::timeline::{self, Timeline};

/// Why a read tool replays its recordings.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Replayed {
    QueryBody,
    NoInitRecording,
    BodyUnusable,
    NoIdentity,
    PathVaries,
    QueryVaries,
    RenderedOversize,
    EnvelopeVaries,
    FieldsDiffer,
    ListDiffers,
}

#[derive(Serialize)]
pub struct Type {
    #[serde(rename = "type")]
    pub name: Name,
    pub collection_template: String,
    pub id_field: Name,
    pub id_basis: &'static str,
    pub volatile_fields: Set<Name>,
    #[serde(skip)]
    pub template: Vec<Segment>,
    /// The other types that show some of the same entities.
    #[serde(skip)]
    pub kin: Vec<Name>,
}

impl Type {
    pub fn key(&self, fields: &Object) -> Option<Name> {
        fields.get(&self.id_field)?.key()
    }

    /// What its entities are called.
    pub fn noun(&self) -> &str {
        timeline::noun(&self.template).map_or("root", |(_, noun)| noun)
    }
}

/// A tool that shows entities.
#[derive(Clone)]
pub struct Reader {
    pub address: Address,
    pub is_item: bool,
    /// Where its answers have the entity, or the list.
    pub pointer: Path,
}

impl Reader {
    /// The entities in an answer.
    pub fn shown<'c>(
        &self,
        call: &'c Call,
    ) -> impl Iterator<Item = &'c Rc<Object>> + Clone + use<'c> {
        let value = call.answer().and_then(|answer| self.pointer.get(answer));
        let is_expected = |value: &&Json| value.list().is_none() == self.is_item;
        value
            .filter(is_expected)
            .into_iter()
            .flat_map(Json::each)
            .filter_map(Json::object)
    }
}

/// What a read tool shows.
#[derive(Clone)]
pub enum Shows {
    Entities(Reader),
    Document,
    Nothing(Replayed),
}

#[derive(Default)]
pub struct Types {
    pub all: Vec<Type>,
    /// Every read tool.
    pub tools: Map<ToolId, Shows>,
    /// The places of each one's successful reads that count as initial.
    pub initial: Map<ToolId, Vec<usize>>,
}

impl Types {
    pub fn of(timeline: &Timeline) -> Self {
        let (mut types, mut groups) = (Self::default(), Vec::<(&[Segment], Vec<ToolId>)>::new());
        for (id, tool) in timeline.tools.iter().enumerate() {
            if &*tool.method == "GET" {
                let is_item = tool.segments.last().is_some_and(Segment::is_open);
                let reads = timeline.calls_of(id).filter(|(_, call)| {
                    call.reply.is_success() && !(is_item && call.reply.is_absence())
                });
                types.initial.insert(
                    id,
                    reads
                        .map(|(place, _)| place)
                        .filter(|&own| timeline.is_initial(own))
                        .collect(),
                );
                types.tools.insert(id, Shows::Document);
                let template = &tool.segments
                    [..tool.segments.len() - usize::from(types.is_item(timeline, id))];
                match groups
                    .iter_mut()
                    .find(|(own, _)| is_same_template(own, template))
                {
                    Some((_, tools)) => tools.push(id),
                    None => groups.push((template, vec![id])),
                }
            } else if timeline
                .calls_of(id)
                .all(|(_, call)| call.purpose == Purpose::Query)
            {
                types.tools.insert(id, Shows::Nothing(Replayed::QueryBody));
            }
        }
        groups
            .iter()
            .for_each(|(template, tools)| types.add(timeline, template, tools));
        if timeline.rules == Rules::Extended {
            kin::unite(&mut types, timeline);
        }
        types
    }

    pub fn reader(&self, tool: ToolId) -> Option<&Reader> {
        if let Shows::Entities(reader) = self.tools.get(&tool)? {
            Some(reader)
        } else {
            None
        }
    }

    pub fn readers(&self) -> impl Iterator<Item = (ToolId, &Reader)> {
        self.tools
            .keys()
            .filter_map(|&tool| Some((tool, self.reader(tool)?)))
    }

    pub fn readers_of(&self, kind: TypeId) -> impl Iterator<Item = (ToolId, &Reader)> {
        self.readers()
            .filter(move |(_, reader)| reader.address.kind == kind)
    }

    pub fn initial_calls<'t>(&self, timeline: &'t Timeline, tool: ToolId) -> Vec<&'t Call> {
        self.initial[&tool]
            .iter()
            .map(|&place| &timeline.calls[place])
            .collect()
    }

    /// Under the extended rules, a last parameter that leads to lists names their parent.
    fn is_item(&self, timeline: &Timeline, tool: ToolId) -> bool {
        let lists = |call: &&Call| {
            call.answer()
                .and_then(Json::list)
                .is_some_and(|items| items.len() > 1)
        };
        timeline.tools[tool]
            .segments
            .last()
            .is_some_and(Segment::is_open)
            && !(timeline.rules == Rules::Extended
                && self.initial_calls(timeline, tool).iter().any(lists))
    }

    /// Decides for the tools of one collection template.
    fn add(&mut self, timeline: &Timeline, template: &[Segment], tools: &[ToolId]) {
        let (kind, rules) = (self.all.len(), timeline.rules);
        let mut identity: Option<(Name, &str)> = None;
        let (items, lists): (Vec<_>, Vec<_>) = tools
            .iter()
            .partition(|&&tool| self.is_item(timeline, tool));
        for (&tool, is_item) in items
            .iter()
            .map(|own| (own, true))
            .chain(lists.iter().map(|own| (own, false)))
        {
            let mut calls = self.initial_calls(timeline, tool);
            let later = timeline
                .calls_of(tool)
                .map(|(_, call)| call)
                .filter(|call| call.answer().is_some());
            // What a read shows of its tool's form holds at any time.
            if rules == Rules::Extended && (is_item || !calls.is_empty()) {
                calls.extend(later.filter(|call| !call.reply.is_absence()));
            }
            if !is_item && identity.is_none() && rules == Rules::Extended {
                identity = updated_by(timeline, template).map(|field| (field, "path-parameter"));
            }
            let known = identity.as_ref().map(|(field, _)| field);
            let found = match is_item {
                true => identity::of_item(&calls, known, rules)
                    .ok_or(Shows::Nothing(Replayed::NoIdentity)),
                false => {
                    // A query may select fields that leave the identity out.
                    let plain = calls
                        .iter()
                        .copied()
                        .filter(|call| rules == Rules::Extended && call.ask.query.is_empty());
                    let found = identity::of_list(&calls, known, rules);
                    let found =
                        found.or_else(|| identity::of_list(&Vec::from_iter(plain), known, rules));
                    found
                        .filter(|(pointer, _)| {
                            known.is_some() || !is_saved_whole(timeline, tool, pointer)
                        })
                        .ok_or(Shows::Document)
                }
            };
            self.tools[&tool] = match found {
                _ if calls.is_empty() => Shows::Nothing(Replayed::NoInitRecording),
                _ if calls
                    .iter()
                    .any(|call| !matches!(call.reply.body, Body::Json(_))) =>
                {
                    Shows::Nothing(Replayed::BodyUnusable)
                }
                Ok((pointer, field)) => {
                    identity.get_or_insert((
                        field,
                        if is_item {
                            "path-parameter"
                        } else {
                            "field-name"
                        },
                    ));
                    Shows::Entities(Reader {
                        address: Address::own(kind, template, is_item),
                        is_item,
                        pointer,
                    })
                }
                Err(other) => other,
            };
        }
        if let Some((id_field, id_basis)) =
            identity.filter(|_| self.readers_of(kind).next().is_some())
        {
            let mut names = words::UniqueNames::default();
            self.all
                .iter()
                .for_each(|own| drop(names.unique(&own.name, usize::MAX)));
            let noun = timeline::noun(template)
                .map(|(_, noun)| words::snake_case(noun))
                .filter(|own| !own.is_empty());
            self.all.push(Type {
                name: names
                    .unique(noun.as_deref().unwrap_or("root"), usize::MAX)
                    .into(),
                collection_template: spelled(template),
                id_field,
                id_basis,
                volatile_fields: Set::default(),
                template: template.to_vec(),
                kin: Vec::new(),
            });
        }
    }
}

/// Whether an envelope, whose array is always empty, is itself what a `PUT` or `PATCH` saves.
fn is_saved_whole(timeline: &Timeline, tool: ToolId, pointer: &Path) -> bool {
    let saves = |own: &Tool| {
        matches!(&*own.method, "PUT" | "PATCH")
            && is_same_template(&own.segments, &timeline.tools[tool].segments)
    };
    let mut lists = timeline
        .calls_of(tool)
        .filter_map(|(_, call)| pointer.get(call.answer()?));
    !pointer.is_root() && lists.all(Json::is_blank) && timeline.tools.iter().any(saves)
}

/// The identity that the answers to updates prove, where no read does.
fn updated_by(timeline: &Timeline, template: &[Segment]) -> Option<Name> {
    let updates = timeline.tools.iter().enumerate().filter(|(_, tool)| {
        matches!(&*tool.method, "PUT" | "PATCH")
            && tool
                .segments
                .split_last()
                .is_some_and(|(last, rest)| last.is_open() && is_same_template(rest, template))
    });
    let calls = updates
        .flat_map(|(tool, _)| timeline.calls_of(tool))
        .map(|(_, call)| call);
    let calls: Vec<_> = calls.filter(|call| call.answer().is_some()).collect();
    identity::of_item(&calls, None, Rules::Extended).map(|(_, field)| field)
}

fn spelled(template: &[Segment]) -> String {
    let segments = template.iter().map(|segment| match segment {
        Segment::Literal(text) => text.to_string(),
        Segment::Parameter { name, suffix } => format!("{{{name}}}{suffix}"),
    });
    format!("/{}", segments.collect::<Vec<_>>().join("/"))
}
