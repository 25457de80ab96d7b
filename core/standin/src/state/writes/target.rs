//! What a write tool writes to, by its method and its path.

use alloc::rc::Rc;

use afterwire_api::value::{Json, Name, Object, Path, Set};
use afterwire_base::limits;
use afterwire_base::prelude::*;
use serde::Serialize;

use crate::state::data::call::{Body, Call, Request};
use crate::state::data::refusal::{self, Refusal};
use crate::state::data::spelling::{mentions, stem};
use crate::state::data::store::{Place, TypeId};
use crate::state::data::tool::{Segment, Tool};
use crate::state::timeline::Timeline;
use crate::state::types::{Address, Types};

#[derive(Clone)]
pub struct Target {
    pub effect: Effect,
    pub aim: Aim,
    /// Where the body has its members: `/posts/0` in `{"posts": [{"title": "A"}]}`.
    pub envelope: Path,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    Create,
    Update,
    Delete,
    Document,
}

/// How a request says what it writes.
#[derive(Clone)]
pub enum Aim {
    /// `POST /books`.
    Collection(Address),
    /// `PATCH /books/7`.
    Item(Address),
    /// `POST /books/7/publish`, or `POST /books/7:publish` with that suffix.
    Action { address: Address, suffix: Name },
    /// `DELETE /books` with `{"ids": [7, 8]}`.
    NamedInBody { address: Address, id_field: Name },
    /// `PUT /settings`.
    Document(Name),
}

/// A request's share in one entity or document.
pub struct Part {
    /// `None` for a document, and for an entity that is yet to get one.
    pub key: Option<Name>,
    pub sent: Rc<Object>,
}

impl Target {
    /// `exemplar` is a call of the tool, and `fields` are those that each type is ever shown with.
    pub fn infer(
        tool: &Tool,
        exemplar: &Call,
        timeline: &Timeline,
        types: &Types,
        fields: &[Set<Name>],
    ) -> Option<Self> {
        let aim = Aim::infer(tool, exemplar, timeline, types)?;
        let effect = match aim {
            Aim::Collection(_) => Effect::Create,
            Aim::Document(_) => Effect::Document,
            Aim::Item(_) | Aim::NamedInBody { .. } if &*tool.method == "DELETE" => Effect::Delete,
            Aim::Item(_) | Aim::NamedInBody { .. } | Aim::Action { .. } => Effect::Update,
        };
        let mut target = Self {
            effect,
            aim,
            envelope: Path::default(),
        };
        if let Some(body) = exemplar.request.body.as_json() {
            target.envelope = target.find_envelope(body, fields);
        }
        if target.names_in_body() && target.parts(&exemplar.request).is_err() {
            return None;
        }
        Some(target)
    }

    /// An array around one object is an envelope, and so is a member around that which is no field. Where the body
    /// names the entities, the array is their list.
    fn find_envelope(&self, body: &Json, fields: &[Set<Name>]) -> Path {
        let is_field = |name: &Name| {
            self.type_id()
                .is_none_or(|type_id| fields[type_id].contains(name))
        };
        let has_fields = |value: &Json| value.members().any(|(name, _)| is_field(name));
        let wraps_one = |value: &Json| {
            !self.names_in_body() && matches!(value.as_list(), Some([Json::Object(_)]))
        };
        if wraps_one(body) {
            return Path::new(["0"]);
        }
        if has_fields(body) {
            return Path::default();
        }
        for (name, value) in body
            .members()
            .filter(|(_, value)| value.items().iter().any(has_fields))
        {
            if self.names_in_body() {
                return Path::member(name);
            }
            if wraps_one(value) {
                return Path::member(name).then("0");
            }
        }
        Path::default()
    }

    /// `None` for a document.
    pub fn address(&self) -> Option<Address> {
        match self.aim {
            Aim::Collection(address)
            | Aim::Item(address)
            | Aim::Action { address, .. }
            | Aim::NamedInBody { address, .. } => Some(address),
            Aim::Document(_) => None,
        }
    }

    pub fn type_id(&self) -> Option<TypeId> {
        Some(self.address()?.type_id)
    }

    pub fn is_action(&self) -> bool {
        matches!(self.aim, Aim::Action { .. })
    }

    pub fn names_in_body(&self) -> bool {
        matches!(self.aim, Aim::NamedInBody { .. })
    }

    /// The collection that a request writes in.
    pub fn collection(&self, request: &Request) -> Option<Name> {
        self.address()?.collection(&request.segments)
    }

    /// Where the entity with this identity is, or would be.
    pub fn place(&self, request: &Request, key: &Name) -> Option<Place> {
        Some(Place::new(&self.collection(request)?, key))
    }

    /// The identity in a request's path, if that is where the tool has it.
    pub fn key_in_path(&self, request: &Request) -> Option<Name> {
        match &self.aim {
            Aim::Item(address) => address.key(&request.segments).cloned(),
            Aim::Action { address, suffix } => {
                let segment = address.key(&request.segments)?;
                Some(segment.trim_end_matches(&**suffix).into())
            }
            Aim::Collection(_) | Aim::NamedInBody { .. } | Aim::Document(_) => None,
        }
    }

    /// What a request sends, for each entity that it names.
    pub fn parts(&self, request: &Request) -> Result<Vec<Part>, Refusal> {
        let malformed = || refusal::malformed_body(&self.envelope);
        let sent = match &request.body {
            Body::Json(body) => self.envelope.get(body).ok_or_else(malformed)?.clone(),
            Body::Empty if self.effect == Effect::Delete || self.is_action() => {
                Object::default().into()
            }
            Body::Empty => return Err(malformed()),
            Body::Unusable => {
                let limit = limits::STATE_BODY_BYTES;
                return Err(refusal::unknown_body(&format!(
                    "the body is not JSON of at most {limit} bytes, with exact numbers"
                )));
            }
        };
        if let Aim::NamedInBody { id_field, .. } = &self.aim {
            return named_parts(&sent, id_field)
                .filter(|parts| !parts.is_empty())
                .ok_or_else(malformed);
        }
        let sent = sent.as_object().cloned().ok_or_else(malformed)?;
        Ok(vec![Part {
            key: self.key_in_path(request),
            sent,
        }])
    }
}

impl Aim {
    fn infer(tool: &Tool, exemplar: &Call, timeline: &Timeline, types: &Types) -> Option<Self> {
        let collection = types.address_at(&tool.segments);
        if let Some(address) = collection.filter(|_| &*tool.method == "POST") {
            return Some(Self::Collection(address));
        }
        if let Some(address) = item_address(&tool.segments, types) {
            return Some(Self::Item(address));
        }
        if let Some(address) = collection {
            let id_field = types.all[address.type_id].id_field.clone();
            return Some(Self::NamedInBody { address, id_field });
        }
        if &*tool.method == "DELETE" {
            return None;
        }
        let location = exemplar.request.location();
        if types
            .document_reads(timeline)
            .any(|read| read.request.location() == location)
        {
            return Some(Self::Document(location.into()));
        }
        let (last, rest) = tool.segments.split_last()?;
        Some(match last {
            Segment::Literal(_) => Self::Action {
                address: item_address(rest, types)?,
                suffix: Name::default(),
            },
            Segment::Parameter { suffix, .. } => Self::Action {
                address: types.address_at(rest)?,
                suffix: suffix.clone(),
            },
        })
    }
}

/// The address of the type whose entities have this template.
fn item_address(template: &[Segment], types: &Types) -> Option<Address> {
    let (last, collection) = template.split_last()?;
    types
        .address_at(collection)
        .filter(|_| last.is_bare_parameter())
}

/// Reads `{"id": 7, ...}`, `{"ids": [7, 8], ...}`, or a list of such objects or of identities.
fn named_parts(sent: &Json, id_field: &Name) -> Option<Vec<Part>> {
    let mut parts = Vec::new();
    for item in sent.items() {
        let (keys, members) = match item.as_object() {
            Some(members) => split_off_keys(members, id_field)?,
            None => (vec![item.to_key()?], Rc::default()),
        };
        parts.extend(keys.into_iter().map(|key| Part {
            key: Some(key),
            sent: Rc::clone(&members),
        }));
    }
    Some(parts)
}

/// The identities that an object names, and its other members.
fn split_off_keys(members: &Object, id_field: &Name) -> Option<(Vec<Name>, Rc<Object>)> {
    let names_identities = |name: &&Name| {
        mentions(name, &["ids", "uids", "uuids", "keys"]) || stem(name) == stem(id_field)
    };
    let name = if members.contains_key(id_field) {
        id_field
    } else {
        members.keys().find(names_identities)?
    };
    let mut others = members.clone();
    let keys = others
        .shift_remove(name)?
        .items()
        .iter()
        .map(Json::to_key)
        .collect::<Option<_>>()?;
    Some((keys, others.into()))
}
