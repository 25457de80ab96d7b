//! Fields that name other entities.

use crate::field::Field;
use crate::intent::Intents;
use crate::names::{self, Words};
use crate::prelude::*;
use crate::schema::Schema;
use crate::selector::addresses;
use crate::store::{Entity, KindId, Store, UNSHOWN, scope_path, slot_of};
use crate::values::is_same_key;
use crate::values::text::is_random;

/// How many entities are looked at.
const SAMPLES: usize = 200;

#[derive(Debug, Clone, PartialEq)]
pub struct Reference {
    pub from: KindId,
    /// It has one value, or a list of them.
    pub field: Path,
    pub to: KindId,
    /// The field of the other entity that has the same value.
    pub address: Path,
}

impl Reference {
    /// The entities that one with these fields names.
    pub fn targets<'s>(&self, fields: &Json, store: &'s Store) -> Vec<(&'s Name, &'s Entity)> {
        let values = self.field.get(fields).map(Json::items).unwrap_or_default();
        let found = values
            .iter()
            .flat_map(|value| store.table(self.to).find(&self.address, value));
        let is_unique = |key: &Name, target: &Entity| {
            target.get(&self.address).and_then(Json::to_key).as_ref() == Some(key)
        };
        found
            .filter(|(key, target)| is_unique(key, target) || share_scopes(fields, &target.fields))
            .collect()
    }

    /// The entities that name one with these fields.
    pub fn sources<'s>(&self, fields: &Json, store: &'s Store) -> Vec<(&'s Name, &'s Entity)> {
        let found = self
            .address
            .get(fields)
            .map(|value| store.table(self.from).find(&self.field, value))
            .unwrap_or_default();
        found
            .into_iter()
            .filter(|(_, source)| share_scopes(fields, &source.fields))
            .collect()
    }

    /// Whether it is the place under which its entities are found.
    pub fn is_scope(&self) -> bool {
        slot_of(&self.field).is_some()
    }
}

/// Whether two entities are under the same value of each slot that both have. Issue 1 of one project is not that of another.
pub fn share_scopes(left: &Json, right: &Json) -> bool {
    let scopes = |fields| Path::new([UNSHOWN, "in"]).get(fields);
    let (Some(left), Some(right)) = (scopes(left), scopes(right)) else {
        return true;
    };
    left.members().all(|(slot, value)| {
        right.get(slot).is_none_or(|other| {
            !value.is_scalar() || !other.is_scalar() || is_same_key(value, other)
        })
    })
}

/// The fields that answers show as whole entities.
pub fn links(schema: &Schema) -> Vec<Reference> {
    let mut references = Vec::new();
    for (from, kind) in schema.kinds.iter().enumerate() {
        for (field, &to) in &kind.links {
            references.extend(schema.kinds[to].identity.clone().map(|address| Reference {
                from,
                field: field.clone(),
                to,
                address,
            }));
        }
    }
    references
}

/// The links, and the fields whose names and values are those of another kind's entities.
pub fn find(schema: &Schema, store: &Store, intents: &Intents) -> Vec<Reference> {
    let mut references = links(schema);
    let mut by_noun: Map<&str, Vec<KindId>> = Map::default();
    let mut by_key: Map<&Name, KindId> = Map::default();
    for (id, kind) in schema
        .kinds
        .iter()
        .enumerate()
        .filter(|(_, kind)| !kind.is_document())
    {
        kind.nouns
            .iter()
            .for_each(|noun| by_noun.entry(noun).or_default().push(id));
        by_key.extend(
            store
                .entities(id)
                .keys()
                .take(SAMPLES)
                .filter(|key| is_random(key))
                .map(|key| (key, id)),
        );
    }
    for (from, kind) in schema.kinds.iter().enumerate() {
        let is_plain = |field: &Path| {
            !kind.links.contains_key(field)
                && kind.identity.as_ref() != Some(field)
                && (field.first() != UNSHOWN || slot_of(field).is_some())
        };
        for field in kind.shape.leaves().into_iter().filter(is_plain) {
            let entities = store.entities(from).values().take(SAMPLES);
            let is_own = |entity: &&Entity| {
                kind.identity
                    .as_ref()
                    .is_some_and(|identity| entity.get(identity) == entity.get(&field))
            };
            let values = entities
                .clone()
                .filter_map(|entity| entity.get(&field))
                .flat_map(Json::items);
            let values =
                distinct(values.filter(|value| !value.is_blank() && value.to_key().is_some()));
            if values.is_empty()
                || (values.len() > 1 && entities.clone().all(|entity| is_own(&entity)))
            {
                continue;
            }
            if let Some(reference) = as_read(schema, intents, from, &field) {
                references.push(reference);
                continue;
            }
            let name = names::telling_step(&field);
            let stems = names::stems(name);
            let nouns = (0..stems.len()).map(|skipped| names::noun(&stems[skipped..].join("_")));
            let named = nouns
                .filter_map(|noun| by_noun.get(noun.as_str()))
                .flatten()
                .copied();
            let is_parent = Words(&["parent"]).has(&names::noun(name));
            let by_value = values
                .iter()
                .find_map(|value| by_key.get(&value.to_key()?).copied());
            let is_list = kind.shape.at(&field).is_some_and(|shape| shape.is_list);
            // `comments: 2` counts them.
            let counts = !is_list
                && afterwire_api::words::is_plural(name)
                && values.iter().all(|value| value.as_i64().is_some());
            let candidates = Vec::from_iter(
                by_value
                    .into_iter()
                    .chain(named)
                    .chain(is_parent.then_some(from))
                    .filter(|_| !counts),
            );
            references.extend(candidates.into_iter().find_map(|to| {
                let is_found = |address: &Path| {
                    values
                        .iter()
                        .filter(|value| !store.table(to).find(address, value).is_empty())
                        .count()
                        * 2
                        >= values.len()
                };
                let address = addresses(&schema.kinds[to])
                    .into_iter()
                    .find(|address| (from != to || *address != field) && is_found(address))?;
                Some(Reference {
                    from,
                    field: field.clone(),
                    to,
                    address,
                })
            }));
        }
    }
    references
}

/// The slot `issue` of `/issues/{issue}/comments` names what it does in `/issues/{issue}`.
fn as_read(schema: &Schema, intents: &Intents, from: KindId, field: &Path) -> Option<Reference> {
    let slot = slot_of(field)?;
    intents.reads.iter().find_map(|(read, selectors)| {
        let (argument, address): &(Path, Field) = selectors.first()?.terms.first()?;
        let to = schema.subjects[read].kind;
        let is_same =
            argument.last() == slot && to != from && address.own_path() != scope_path(slot);
        is_same.then(|| Reference {
            from,
            field: field.clone(),
            to,
            address: address.own_path(),
        })
    })
}
