//! What a write tool writes to, by its method and its path.

use alloc::rc::Rc;

use afterwire_api::Rules;
use afterwire_base::limits;
use afterwire_base::prelude::*;
use serde::Serialize;

use super::sections::Sections;
use crate::state::data::call::{
    Ask, Body, Call, MALFORMED, Refusal, Segment, Tool, ToolId, is_same_template, location,
};
use crate::state::data::path::Path;
use crate::state::data::store::{Place, Store, TypeId};
use crate::state::data::text::{mentions, stem};
use crate::state::data::value::{Json, Name, Object, Set};
use crate::state::timeline::{Timeline, noun};
use crate::state::types::{Address, Shows, Types};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    Create,
    Update,
    Delete,
    Document,
    None,
}

/// How a request says what it writes.
#[derive(Debug, Clone, PartialEq)]
pub enum Aim {
    /// Its path is that of the collection.
    Collection,
    /// Its path is that of the entity, maybe with an action's name after it.
    Item {
        is_action: bool,
    },
    /// Its body has the identities.
    Named,
    /// A query parameter has the identity, after a prefix such as `eq.`.
    Queried {
        parameter: Name,
        prefix: Name,
    },
    Document(Name),
}

#[derive(Clone)]
pub struct Target {
    pub effect: Effect,
    pub aim: Aim,
    /// `None` for a document.
    pub address: Option<Address>,
    /// Where the body has its members.
    pub envelope: Path,
    pub sections: Sections,
    id_field: Name,
    /// What follows the identity in its segment, as in `{id}:cancel`.
    suffix: Name,
}

/// A request's share in one entity.
pub struct Part {
    /// `None` where a create leaves it to the application.
    pub key: Option<Name>,
    pub sent: Rc<Object>,
}

impl Target {
    /// `fields` are those that each type's entities have.
    pub fn of(
        timeline: &Timeline,
        types: &Types,
        fields: &[Set<Name>],
        tool: ToolId,
        first: &Call,
    ) -> Option<Self> {
        let (own, rules) = (&timeline.tools[tool], timeline.rules);
        let is_delete = &*own.method == "DELETE";
        let changing = if is_delete {
            Effect::Delete
        } else {
            Effect::Update
        };
        let (collection, item) = (
            collection_at(timeline, types, &own.segments),
            item_at(timeline, types, &own.segments),
        );
        let action = || {
            let (last, rest) = own
                .segments
                .split_last()
                .filter(|_| !is_delete || rules == Rules::Extended)?;
            match last {
                Segment::Literal(_) => Some((item_at(timeline, types, rest)?, Name::default())),
                Segment::Parameter { name, suffix } => {
                    let bare = Segment::Parameter {
                        name: name.clone(),
                        suffix: Name::default(),
                    };
                    Some((
                        item_at(timeline, types, &[rest, &[bare]].concat())?,
                        suffix.clone(),
                    ))
                }
            }
        };
        let document = || document_at(timeline, types, first).filter(|_| !is_delete);
        let (effect, aim, address, suffix) = match (collection, item) {
            (Some(address), _)
                if &*own.method == "POST"
                    || (rules == Rules::Extended && is_put_to_create(types, &address, first)) =>
            {
                (Effect::Create, Aim::Collection, Some(address), None)
            }
            (_, Some(address)) if is_upsert(timeline, own) => (
                Effect::Create,
                Aim::Item { is_action: false },
                Some(address),
                None,
            ),
            (_, Some(address)) => (
                changing,
                Aim::Item { is_action: false },
                Some(address),
                None,
            ),
            (Some(address), _) => {
                let queried = queried(&first.ask, &types.all[address.kind].id_field)
                    .filter(|_| rules == Rules::Extended);
                (changing, queried.unwrap_or(Aim::Named), Some(address), None)
            }
            _ => match (document(), action()) {
                (Some(path), _) => (Effect::Document, Aim::Document(path), None, None),
                (_, Some((address, suffix))) => (
                    Effect::Update,
                    Aim::Item { is_action: true },
                    Some(address),
                    Some(suffix),
                ),
                _ => return None,
            },
        };
        let kind = address.as_ref().map(|own| own.kind);
        let is_field = |name: &Name| kind.is_none_or(|kind| fields[kind].contains(name));
        let envelope = first
            .ask
            .body
            .json()
            .map(|body| envelope(body, &aim, &is_field, rules))
            .unwrap_or_default();
        let id_field = kind
            .map(|kind| types.all[kind].id_field.clone())
            .unwrap_or_default();
        let target = Self {
            effect,
            aim,
            address,
            envelope,
            sections: Sections::default(),
            id_field,
            suffix: suffix.unwrap_or_default(),
        };
        (target.aim != Aim::Named || target.parts(&first.ask).is_ok()).then_some(target)
    }

    pub fn kind(&self) -> Option<TypeId> {
        self.address.as_ref().map(|own| own.kind)
    }

    pub fn is_action(&self) -> bool {
        self.aim == Aim::Item { is_action: true }
    }

    /// The segments of the entity's own path.
    pub fn segments<'a>(&self, ask: &'a Ask) -> Cow<'a, [Name]> {
        match ask.segments.split_last() {
            Some((last, rest)) if !self.suffix.is_empty() => {
                [rest, &[last.trim_end_matches(&*self.suffix).into()]]
                    .concat()
                    .into()
            }
            _ => (*ask.segments).into(),
        }
    }

    /// What a request sends, for each entity that it names.
    pub fn parts(&self, ask: &Ask) -> Result<Vec<Part>, Refusal> {
        let unusable = || Refusal {
            pointer: Some(self.envelope.clone()),
            ..Refusal::new(
                MALFORMED,
                "the body does not have its members where the recordings have them",
            )
        };
        let sent = match &ask.body {
            Body::Json(body) => self.envelope.get(body).ok_or_else(unusable)?.clone(),
            Body::Empty if matches!(self.effect, Effect::Delete) || self.is_action() => {
                Object::default().into()
            }
            Body::Unusable => {
                let message = format!(
                    "the body is not JSON of at most {} bytes, with exact numbers",
                    limits::STATE_BODY_BYTES
                );
                return Err(Refusal::new("unknown-body", message));
            }
            _ => return Err(unusable()),
        };
        let key = match &self.aim {
            Aim::Named => {
                return self
                    .named(&sent)
                    .filter(|parts| !parts.is_empty())
                    .ok_or_else(unusable);
            }
            Aim::Item { .. } => self
                .address
                .as_ref()
                .and_then(|own| own.key(&self.segments(ask)).cloned()),
            Aim::Queried { parameter, prefix } => {
                let key = ask
                    .query
                    .iter()
                    .find(|pair| pair.name == *parameter)
                    .and_then(|pair| pair.value.strip_prefix(&**prefix));
                Some(key.ok_or_else(|| Refusal::parameter(parameter))?.into())
            }
            Aim::Collection | Aim::Document(_) => None,
        };
        Ok(vec![Part {
            key,
            sent: Rc::clone(sent.object().ok_or_else(unusable)?),
        }])
    }

    /// Reads `{id, …}`, `{ids: […], …}`, or a list of either objects or identities.
    fn named(&self, sent: &Json) -> Option<Vec<Part>> {
        let mut parts = Vec::new();
        for item in sent.each() {
            let Some(members) = item.object() else {
                parts.push(Part {
                    key: Some(item.key()?),
                    sent: Rc::default(),
                });
                continue;
            };
            let plural = || {
                members.keys().find(|name| {
                    mentions(name, "ids uids uuids keys") || stem(name) == stem(&self.id_field)
                })
            };
            let member = members
                .get_key_value(&self.id_field)
                .map(|(name, _)| name)
                .or_else(plural)?;
            let mut rest = Object::clone(members);
            let (keys, rest) = (rest.shift_remove(member)?, Rc::new(rest));
            for key in keys.each() {
                parts.push(Part {
                    key: Some(key.key()?),
                    sent: Rc::clone(&rest),
                });
            }
        }
        Some(parts)
    }

    /// Where the entity of that identity is, or would be.
    pub fn place(&self, ask: &Ask, key: &Name, store: &Store) -> Option<Place> {
        let (address, segments) = (self.address.as_ref()?, self.segments(ask));
        match self.aim {
            Aim::Item { .. } if address.identity.is_none() => address.find(&segments, store),
            _ => address.place(&segments, key, store),
        }
    }
}

/// The collection that a template names: a type's own, or one that a list there shows a part of.
fn collection_at(timeline: &Timeline, types: &Types, template: &[Segment]) -> Option<Address> {
    let own = types
        .all
        .iter()
        .position(|kind| is_same_template(&kind.template, template));
    let lists = || {
        types.readers().find(|(tool, reader)| {
            !reader.is_item && is_same_template(&timeline.tools[*tool].segments, template)
        })
    };
    own.map(|kind| Address::own(kind, template, false))
        .or_else(|| Some(lists()?.1.address.clone()))
}

fn item_at(timeline: &Timeline, types: &Types, template: &[Segment]) -> Option<Address> {
    let (_, rest) = template.split_last().filter(|(last, _)| last.is_open())?;
    let reads = types.readers().find(|(tool, reader)| {
        reader.is_item && is_same_template(&timeline.tools[*tool].segments, template)
    });
    // An entity that is listed under its parent is often written at a shorter path.
    let alike = || {
        let (_, noun) = noun(rest).filter(|_| timeline.rules == Rules::Extended)?;
        let mut kinds = types
            .all
            .iter()
            .enumerate()
            .filter(|(_, kind)| stem(kind.noun()) == stem(noun));
        let (kind, own) = kinds.next().filter(|_| kinds.next().is_none())?;
        Some(Address::alias(kind, &own.template, rest).0)
    };
    reads.map(|(_, reader)| reader.address.clone()).or_else(|| {
        let mut address = collection_at(timeline, types, rest).or_else(alike)?;
        address.identity = Some(rest.len());
        Some(address)
    })
}

fn document_at(timeline: &Timeline, types: &Types, write: &Call) -> Option<Name> {
    let documents = types
        .tools
        .iter()
        .filter(|(_, shows)| matches!(shows, Shows::Document));
    let mut reads = documents.flat_map(|(&tool, _)| types.initial_calls(timeline, tool));
    reads
        .any(|read| read.ask.location() == write.ask.location())
        .then(|| location(&write.ask.segments).into())
}

/// Whether a `PUT` at the collection names no entity, and is answered with one.
fn is_put_to_create(types: &Types, address: &Address, call: &Call) -> bool {
    let has_identity = |body: &Json| {
        Path::leaves(body, 2)
            .iter()
            .any(|(path, _)| *path.last() == *types.all[address.kind].id_field)
    };
    let is_anonymous = call.ask.query.is_empty()
        && call
            .ask
            .body
            .json()
            .is_some_and(|own| own.object().is_some() && !has_identity(own));
    &*call.ask.method == "PUT" && is_anonymous && call.answer().is_some_and(has_identity)
}

/// Whether a tool only ever makes entities, under identities that the caller chose.
fn is_upsert(timeline: &Timeline, tool: &Tool) -> bool {
    let mut statuses = tool
        .calls
        .iter()
        .map(|&at| &timeline.calls[at].reply)
        .filter(|own| own.is_success());
    timeline.rules == Rules::Extended
        && &*tool.method == "PUT"
        && statuses.all(|own| own.status == 201)
}

fn queried(ask: &Ask, id_field: &str) -> Option<Aim> {
    let pair = ask
        .query
        .iter()
        .find(|pair| mentions(&pair.name, &id_field.trim_start_matches('_').to_lowercase()))?;
    let prefix = ["eq.", "eq:"]
        .into_iter()
        .find(|own| pair.value.starts_with(own))
        .unwrap_or_default();
    Some(Aim::Queried {
        parameter: pair.name.clone(),
        prefix: prefix.into(),
    })
}

/// A one-element array around the members or, under the extended rules, an object that is no field.
fn envelope(body: &Json, aim: &Aim, is_field: &dyn Fn(&Name) -> bool, rules: Rules) -> Path {
    let is_alone =
        |value: &Json| matches!(value.list(), Some([Json::Object(_)])) && *aim != Aim::Named;
    let wraps = |name: &Name, value: &Json| {
        let has_fields = || {
            value
                .each()
                .iter()
                .flat_map(Json::members)
                .any(|(name, _)| is_field(name))
        };
        (is_alone(value) || rules == Rules::Extended || *aim == Aim::Named)
            && !is_field(name)
            && has_fields()
    };
    match body.members().find(|(name, value)| wraps(name, value)) {
        Some(_) if body.members().any(|(name, _)| is_field(name)) => Path::default(),
        Some((name, value)) if is_alone(value) => Path::of(name).then("0"),
        Some((name, _)) => Path::of(name),
        None if is_alone(body) => Path::default().then("0"),
        None => Path::default(),
    }
}
