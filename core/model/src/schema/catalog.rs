//! Lists the fields that a caller may filter or sort by.

use super::Schema;
use super::shape::Shape;
use crate::field::{Catalog, Field, Hop};
use crate::names::Words;
use crate::prelude::*;
use crate::store::{KindId, Store, UNSHOWN, slot_of};
use crate::writes::references::Reference;

const MOST_FIELDS: usize = 500;
/// How many entities are searched for the keys of entries.
const SAMPLES: usize = 200;

/// The members of an entry of a list such as `[{"key": "a", "value": 1}]`.
pub const ENTRY_KEY: Words = Words(&["key", "name", "k"]);
const ENTRY_VALUE: Words = Words(&["value", "val", "v", "values"]);

impl Schema {
    /// Gives each kind its catalog: its own fields, and those of the entities that it refers to.
    pub fn list_fields(&mut self, store: &Store, references: &[Reference]) {
        let own = Vec::from_iter(
            (0..self.kinds.len()).map(|kind| own_fields(&self.kinds[kind].shape, kind, store)),
        );
        for (id, kind) in self.kinds.iter_mut().enumerate() {
            let outgoing =
                Vec::from_iter(references.iter().filter(|reference| reference.from == id));
            let mut fields = own[id].clone();
            for reference in &outgoing {
                let link = Field::at(&reference.field).then(Hop::Follow {
                    kind: reference.to,
                    by: reference.address.clone(),
                });
                let shown = own[reference.to].iter().filter(|field| !field.is_unshown());
                fields.extend(shown.map(|field| Field([&link.0[..], &field.0].concat())));
            }
            fields.truncate(MOST_FIELDS);
            kind.catalog = Catalog::new(
                fields,
                &Vec::from_iter(outgoing.iter().map(|reference| reference.field.clone())),
            );
        }
    }
}

fn own_fields(shape: &Shape, kind: KindId, store: &Store) -> Vec<Field> {
    let mut fields = Vec::new();
    for path in shape.leaves() {
        if path.first() == UNSHOWN && slot_of(&path).is_none() {
            continue;
        }
        let (field, Some(inner)) = (Field::at(&path), shape.at(&path)) else {
            continue;
        };
        fields.push(field.clone());
        fields.extend(
            inner
                .leaves()
                .iter()
                .map(|rest| Field::at(&path.join(&rest.0))),
        );

        let member = |words: Words| inner.members.keys().find(|name| words.spell(name));
        if let (Some(by), Some(value)) = (member(ENTRY_KEY), member(ENTRY_VALUE)) {
            let lists = store
                .entities(kind)
                .values()
                .take(SAMPLES)
                .filter_map(|entity| entity.get(&path));
            let keys: Set<Name> = lists
                .flat_map(Json::items)
                .filter_map(|entry| entry.get(by)?.to_key())
                .collect();
            fields.extend(keys.into_iter().map(|key| {
                field
                    .then(Hop::Entry {
                        by: by.clone(),
                        key,
                    })
                    .then(Hop::Member(value.clone()))
            }));
        }
    }
    fields
}
