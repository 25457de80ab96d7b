//! The state as a document, which a test can save, edit and load.

use afterwire_base::limits;
use afterwire_base::prelude::*;
use serde::Serialize;
use serde_json::json;

use crate::state::Model;
use crate::state::data::call::{fits, location, segments};
use crate::state::data::store::{Entity, Place, Store};
use crate::state::data::value::{Json, Name, Object};

const VERSION: i64 = 1;

#[derive(Serialize)]
struct Row<'s> {
    #[serde(rename = "type")]
    name: &'s Name,
    collection: &'s Name,
    id: &'s Name,
    fields: &'s Object,
}

pub fn write(model: &Model, store: &Store) -> String {
    #[derive(Serialize)]
    struct State<'s> {
        version: i64,
        entities: Vec<Row<'s>>,
        documents: Vec<Document<'s>>,
    }
    #[derive(Serialize)]
    struct Document<'s> {
        path: &'s Name,
        value: &'s Json,
    }
    let entities = store.collections.iter().flat_map(|(collection, own)| {
        own.entities.iter().map(move |(id, entity)| Row {
            name: &model.types.all[own.kind].name,
            collection,
            id,
            fields: &entity.fields,
        })
    });
    let documents = store
        .documents
        .iter()
        .map(|(path, value)| Document { path, value })
        .collect();
    format!(
        "{{\"rea_state\":{}}}",
        afterwire_base::json::serialize(&State {
            version: VERSION,
            entities: entities.collect(),
            documents
        })
    )
}

/// Why a document is not loaded.
pub struct Fault {
    pub status: u16,
    pub pointer: String,
    pub reason: String,
}

impl Fault {
    fn at(pointer: &str, reason: impl Into<String>) -> Self {
        Self {
            status: 400,
            pointer: pointer.to_owned(),
            reason: reason.into(),
        }
    }

    pub fn json(&self) -> serde_json::Value {
        let message = format!(
            "the state document{} {}",
            if self.pointer.is_empty() {
                String::new()
            } else {
                format!(" at {}", self.pointer)
            },
            self.reason
        );
        json!({"error": {"reason": "invalid-state", "pointer": self.pointer, "message": message, "hint": "Start from what GET /_afterwire/state gives."}})
    }
}

/// A value in the document, and where it is.
struct Node<'j> {
    value: &'j Json,
    pointer: String,
}

impl<'j> Node<'j> {
    fn fault(&self, reason: impl Into<String>) -> Fault {
        Fault::at(&self.pointer, reason)
    }

    /// The members of an object that has no others. One that it lacks is null.
    fn members<const N: usize>(&self, names: [&str; N]) -> Result<[Self; N], Fault> {
        let members = self
            .value
            .object()
            .ok_or_else(|| self.fault("must be an object"))?;
        if members.keys().any(|own| !names.contains(&&**own)) {
            return Err(self.fault(format!("may have no members but {}", names.join(", "))));
        }
        Ok(names.map(|name| Self {
            value: members.get(name).unwrap_or(&Json::Null),
            pointer: format!("{}/{name}", self.pointer),
        }))
    }

    fn items(&self) -> Result<impl Iterator<Item = Self>, Fault> {
        let items = self
            .value
            .list()
            .ok_or_else(|| self.fault("must be an array"))?;
        Ok(items.iter().enumerate().map(|(index, value)| Self {
            value,
            pointer: format!("{}/{index}", self.pointer),
        }))
    }

    fn text(&self) -> Result<&'j str, Fault> {
        self.value
            .str()
            .ok_or_else(|| self.fault("must be a string"))
    }
}

pub fn read(model: &Model, bytes: &[u8]) -> Result<Store, Fault> {
    if bytes.len() > limits::STATE_DOCUMENT_BYTES {
        return Err(Fault {
            status: 413,
            ..Fault::at(
                "",
                format!("is larger than {} bytes", limits::STATE_DOCUMENT_BYTES),
            )
        });
    }
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let value = serde_json::from_str(&text)
        .map_err(|error| Fault::at("", format!("is not JSON: {error}")))?;
    let [state] = Node {
        value: &value,
        pointer: String::new(),
    }
    .members(["rea_state"])?;
    let [version, entities, documents] = state.members(["version", "entities", "documents"])?;
    if version.value.integer() != Some(VERSION) {
        return Err(version.fault(format!("must be {VERSION}")));
    }
    let mut store = Store {
        is_complete: true,
        ..Store::default()
    };
    entities
        .items()?
        .try_for_each(|entity| add_entity(model, &entity, &mut store))?;
    let listed = if documents.value.is_null() {
        None
    } else {
        Some(documents.items()?)
    };
    for document in listed.into_iter().flatten() {
        let [path, value] = document.members(["path", "value"])?;
        let (known, _) = model
            .initial
            .store
            .documents
            .get_key_value(path.text()?)
            .ok_or_else(|| path.fault("is the path of no document of this application"))?;
        if store
            .documents
            .insert(known.clone(), value.value.clone())
            .is_some()
        {
            return Err(path.fault("is that of an earlier document"));
        }
    }
    Ok(store)
}

fn add_entity(model: &Model, entity: &Node<'_>, store: &mut Store) -> Result<(), Fault> {
    let ([name, collection, id, fields], types) = (
        entity.members(["type", "collection", "id", "fields"])?,
        &model.types.all,
    );
    let kind = types
        .iter()
        .position(|own| Some(&*own.name) == name.value.str());
    let kind = kind.ok_or_else(|| {
        name.fault(format!(
            "must be one of: {}",
            Vec::from_iter(types.iter().map(|own| &*own.name)).join(", ")
        ))
    })?;
    let path: Vec<Name> = segments(collection.text()?, model.timeline.rules)
        .map(Name::from)
        .collect();
    if !fits(&types[kind].template, &path) {
        return Err(collection.fault(format!(
            "must be a path like {}",
            types[kind].collection_template
        )));
    }
    let members = fields
        .value
        .object()
        .ok_or_else(|| fields.fault("must be an object"))?;
    let key = id
        .value
        .key()
        .filter(|key| types[kind].key(members).as_ref() == Some(key));
    let key = key.ok_or_else(|| {
        id.fault(format!(
            "must be the value of the field `{}`",
            types[kind].id_field
        ))
    })?;
    let place = Place {
        collection: location(&path).into(),
        key,
    };
    // One that is as it was recorded keeps what each view shows of it.
    let recorded = model
        .initial
        .store
        .get(&place)
        .filter(|own| own.fields == *members)
        .cloned();
    match store.open(kind, &place.collection).insert(
        place.key,
        recorded.unwrap_or_else(|| Entity::whole(members.clone())),
    ) {
        Some(_) => Err(id.fault("is that of an earlier entity in the same collection")),
        None => Ok(()),
    }
}
