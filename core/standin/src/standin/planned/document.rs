//! The state as a document, which a test can save, edit and load.

use afterwire_api::value::{Json, Name, Object};
use afterwire_base::prelude::*;
use afterwire_base::{json, limits};
use afterwire_model::{DocumentFault, DocumentNode as Node};
use serde::Serialize;
use serde_json::json;

use crate::state::Model;
use crate::state::data::location;
use crate::state::data::store::{Entity, Place, Store, TypeId};
use crate::state::data::tool::takes_path;

const VERSION: i64 = 1;

/// The status with which a stand-in that only replays turns every document down.
const REPLAY_ONLY_STATUS: u16 = 409;

#[derive(Serialize)]
struct StateDocument<'s> {
    rea_state: Contents<'s>,
}

#[derive(Serialize)]
struct Contents<'s> {
    version: i64,
    entities: Vec<EntityRow<'s>>,
    documents: Vec<DocumentRow<'s>>,
}

#[derive(Serialize)]
struct EntityRow<'s> {
    #[serde(rename = "type")]
    type_name: &'s Name,
    collection: &'s Name,
    id: &'s Name,
    fields: &'s Object,
}

#[derive(Serialize)]
struct DocumentRow<'s> {
    path: &'s Name,
    value: &'s Json,
}

/// Why a document is not loaded.
pub struct Fault {
    pub status: u16,
    pub pointer: String,
    /// What ends a sentence about the value there.
    pub reason: String,
}

pub fn write(model: &Model, store: &Store) -> String {
    let mut entities = Vec::new();
    for (location, collection) in &store.collections {
        entities.extend(collection.entities.iter().map(|(id, entity)| EntityRow {
            type_name: &model.types.all[collection.type_id].name,
            collection: location,
            id,
            fields: &entity.fields,
        }));
    }
    let documents = store
        .documents
        .iter()
        .map(|(path, value)| DocumentRow { path, value });
    let rea_state = Contents {
        version: VERSION,
        entities,
        documents: documents.collect(),
    };
    json::serialize(&StateDocument { rea_state })
}

pub fn read(model: &Model, bytes: &[u8]) -> Result<Store, Fault> {
    let limit = limits::STATE_DOCUMENT_BYTES;
    if bytes.len() > limit {
        return Err(Fault::of_whole(
            413,
            format!("is larger than {limit} bytes"),
        ));
    }
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let value = serde_json::from_str(&text)
        .map_err(|error| Fault::of_whole(400, format!("is not JSON: {error}")))?;
    let root = Node {
        value: &value,
        pointer: String::new(),
    };
    let [contents] = root.members(["rea_state"])?;
    let [version, entities, documents] = contents.members(["version", "entities", "documents"])?;
    if version.value.as_i64() != Some(VERSION) {
        return Err(version.fault(format!("must be {VERSION}")).into());
    }

    let mut store = Store {
        is_complete: true,
        ..Store::default()
    };
    for row in entities.items()? {
        add_entity(model, &row, &mut store)?;
    }
    if !documents.value.is_null() {
        for row in documents.items()? {
            add_document(model, &row, &mut store)?;
        }
    }
    Ok(store)
}

fn add_entity(model: &Model, row: &Node<'_>, store: &mut Store) -> Result<(), DocumentFault> {
    let [type_name, collection, id, fields] =
        row.members(["type", "collection", "id", "fields"])?;
    let type_id = find_type(model, &type_name)?;
    let entity_type = &model.types.all[type_id];
    let segments = Vec::from_iter(location::segments(collection.text()?).map(Name::from));
    if !takes_path(&entity_type.template, &segments) {
        return Err(collection.fault(format!(
            "must be a path like {}",
            entity_type.collection_template
        )));
    }
    let fields = fields
        .value
        .as_object()
        .ok_or_else(|| fields.fault("must be an object"))?;
    let Some(key) = entity_type
        .key(fields)
        .filter(|key| id.value.to_key().as_ref() == Some(key))
    else {
        return Err(id.fault(format!(
            "must be the value of the field `{}`",
            entity_type.id_field
        )));
    };

    let place = Place {
        collection: location::from_segments(&segments).into(),
        key,
    };
    // One that is as it was recorded keeps what each tool shows of it.
    let entity = match model.initial.store.get(&place) {
        Some(recorded) if recorded.fields == *fields => recorded.clone(),
        _ => Entity::whole(fields.clone()),
    };
    match store
        .open(type_id, &place.collection)
        .insert(place.key, entity)
    {
        Some(_) => Err(id.fault("is that of an earlier entity in the same collection")),
        None => Ok(()),
    }
}

fn find_type(model: &Model, name: &Node<'_>) -> Result<TypeId, DocumentFault> {
    let names = || model.types.all.iter().map(|entity_type| &*entity_type.name);
    let type_id = names().position(|known| name.value.as_str() == Some(known));
    type_id.ok_or_else(|| {
        name.fault(format!(
            "must be one of: {}",
            Vec::from_iter(names()).join(", ")
        ))
    })
}

fn add_document(model: &Model, row: &Node<'_>, store: &mut Store) -> Result<(), DocumentFault> {
    let [path, value] = row.members(["path", "value"])?;
    let location = path.text()?;
    if !model.initial.store.documents.contains_key(location) {
        return Err(path.fault("is the path of no document of this application"));
    }
    match store.documents.insert(location.into(), value.value.clone()) {
        Some(_) => Err(path.fault("is that of an earlier document")),
        None => Ok(()),
    }
}

impl Fault {
    fn of_whole(status: u16, reason: String) -> Self {
        Self {
            status,
            pointer: String::new(),
            reason,
        }
    }

    /// That of a stand-in which has no state to replace.
    pub fn replay_only() -> Self {
        Self::of_whole(REPLAY_ONLY_STATUS, String::new())
    }

    /// The body of the answer.
    pub fn json(&self) -> serde_json::Value {
        let Self {
            status,
            pointer,
            reason,
        } = self;
        if *status == REPLAY_ONLY_STATUS {
            return json!({"error": {
                "reason": "replay-only",
                "pointer": pointer,
                "message": "this stand-in serves only recordings",
                "hint": "Start it without --replay-only.",
            }});
        }
        let message = match pointer.as_str() {
            "" => format!("the state document {reason}"),
            _ => format!("the state document at {pointer} {reason}"),
        };
        json!({"error": {
            "reason": "invalid-state",
            "pointer": pointer,
            "message": message,
            "hint": "Start from what GET /_afterwire/state gives.",
        }})
    }
}

impl From<DocumentFault> for Fault {
    fn from(DocumentFault { pointer, reason }: DocumentFault) -> Self {
        Self {
            status: 400,
            pointer,
            reason,
        }
    }
}
