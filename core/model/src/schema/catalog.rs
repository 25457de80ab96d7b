//! Takes the kinds and the references between them, and lists the fields that a caller may filter or sort each by.

use super::Schema;
use super::shape::Shape;
use crate::field::{Catalog, Field, Hop};
use crate::names::Words;
use crate::prelude::*;
use crate::store::{KindId, Store, UNSHOWN, slot_of};
use crate::writes::references::Reference;

/// How many fields a catalog has at most, since each is tried against each argument.
const MOST_FIELDS: usize = 500;
/// How many entities are searched for the keys of entries.
const SAMPLES: usize = 200;

/// The members of an entry of a list such as `[{"key": "a", "value": 1}]`.
pub const ENTRY_KEY: Words = Words(&["key", "name", "k"]);
const ENTRY_VALUE: Words = Words(&["value", "val", "v", "values"]);

impl Schema {
    /// Gives each kind its catalog: its fields, and those of the entities that it refers to.
    pub fn list_fields(&mut self, store: &Store, references: &[Reference]) {
        let kinds = self.kinds.iter().enumerate();
        let local: Vec<Vec<Field>> = kinds
            .map(|(id, kind)| local_fields(&kind.shape, id, store))
            .collect();
        for (id, kind) in self.kinds.iter_mut().enumerate() {
            let mut fields = local[id].clone();
            let mut referring = Vec::new();
            for reference in references.iter().filter(|reference| reference.from == id) {
                let link = Field::at(&reference.field).then(Hop::Follow {
                    kind: reference.to,
                    by: reference.address.clone(),
                });
                let shown = local[reference.to]
                    .iter()
                    .filter(|field| !field.is_unshown());
                fields.extend(shown.map(|field| Field([&link.0[..], &field.0].concat())));
                referring.push(reference.field.clone());
            }
            fields.truncate(MOST_FIELDS);
            kind.catalog = Catalog::new(fields, &referring);
        }
    }
}

/// The fields that are reached without following a reference.
fn local_fields(shape: &Shape, kind: KindId, store: &Store) -> Vec<Field> {
    let mut fields = Vec::new();
    for path in shape.leaves() {
        if path.first() == UNSHOWN && slot_of(&path).is_none() {
            continue;
        }
        let Some(inner) = shape.at(&path) else {
            continue;
        };
        fields.push(Field::at(&path));
        for rest in inner.leaves() {
            fields.push(Field::at(&path.join(&rest.0)));
        }
        fields.extend(entry_fields(&path, inner, kind, store));
    }
    fields
}

/// A field for each key that is seen in a list of entries at `path`: `a`, for `[{"key": "a", "value": 1}]`.
fn entry_fields(path: &Path, entry: &Shape, kind: KindId, store: &Store) -> Vec<Field> {
    let member = |words: Words| entry.members.keys().find(|name| words.spell(name));
    let (Some(by), Some(value)) = (member(ENTRY_KEY), member(ENTRY_VALUE)) else {
        return Vec::new();
    };
    let entities = store.entities(kind).values().take(SAMPLES);
    let entries = entities
        .filter_map(|entity| entity.get(path))
        .flat_map(Json::items);
    let keys: Set<Name> = entries
        .filter_map(|entry| entry.get(by)?.to_key())
        .collect();
    let list = Field::at(path);
    let value_of = |key| {
        let entry = list.then(Hop::Entry {
            by: by.clone(),
            key,
        });
        entry.then(Hop::Member(value.clone()))
    };
    keys.into_iter().map(value_of).collect()
}
