//! Fields that name other entities.
//!
//! The schema and all entities that were seen go in, and a [`Reference`] for each field such as `author_id` comes out.

use afterwire_api::words::is_plural;

use super::is_list;
use crate::intent::Intents;
use crate::names::{self, Words};
use crate::prelude::*;
use crate::schema::{Kind, Schema};
use crate::selector::addresses;
use crate::store::{Entity, KindId, Store, UNSHOWN, scope_path, slot_of};
use crate::values::is_same_key;
use crate::values::text::is_random;

/// How many entities are looked at.
const SAMPLES: usize = 200;
/// The noun of a field that names another entity of the same kind.
const PARENT: Words = Words(&["parent"]);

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
            if let Some(identity) = &schema.kinds[to].identity {
                references.push(Reference {
                    from,
                    field: field.clone(),
                    to,
                    address: identity.clone(),
                });
            }
        }
    }
    references
}

/// The links, and the fields whose names and values are those of another kind's entities.
pub fn find(schema: &Schema, store: &Store, intents: &Intents) -> Vec<Reference> {
    let finder = Finder::new(schema, store);
    let mut references = links(schema);
    for (from, kind) in schema.kinds.iter().enumerate() {
        for field in kind
            .shape
            .leaves()
            .iter()
            .filter(|field| may_refer(kind, field))
        {
            let values = finder.keys_in(from, field);
            if values.is_empty() || (values.len() > 1 && finder.repeats_identity(from, field)) {
                continue;
            }
            // One route may have a name where another has the identity.
            let is_met = |reference: &Reference| {
                values.iter().any(|value| {
                    !store
                        .table(reference.to)
                        .find(&reference.address, value)
                        .is_empty()
                })
            };
            let reference = match from_slot(schema, intents, from, field) {
                Some(reference) if is_met(&reference) => Some(reference),
                unmet => finder.by_values(from, field, &values).or(unmet),
            };
            references.extend(reference);
        }
    }
    references
}

/// Whether a field is shown or is a scope, and is neither the identity nor a link already.
fn may_refer(kind: &Kind, field: &Path) -> bool {
    !kind.links.contains_key(field)
        && kind.identity.as_ref() != Some(field)
        && (field.first() != UNSHOWN || slot_of(field).is_some())
}

/// Finds the kind that a field refers to.
struct Finder<'f> {
    schema: &'f Schema,
    store: &'f Store,
    by_noun: Map<&'f str, Vec<KindId>>,
    /// Only for random keys, which no two kinds share by chance.
    by_key: Map<&'f Name, KindId>,
}

impl<'f> Finder<'f> {
    fn new(schema: &'f Schema, store: &'f Store) -> Self {
        let mut by_noun: Map<&str, Vec<KindId>> = Map::default();
        let mut by_key = Map::default();
        for (id, kind) in schema.kinds.iter().enumerate() {
            if kind.is_document() {
                continue;
            }
            for noun in &kind.nouns {
                by_noun.entry(noun).or_default().push(id);
            }
            let keys = store.entities(id).keys().take(SAMPLES);
            by_key.extend(keys.filter(|key| is_random(key)).map(|key| (key, id)));
        }
        Self {
            schema,
            store,
            by_noun,
            by_key,
        }
    }

    fn samples(&self, kind: KindId) -> impl Iterator<Item = &'f Entity> {
        self.store.entities(kind).values().take(SAMPLES)
    }

    /// The different values of a field, or of its items, that could be keys.
    fn keys_in(&self, kind: KindId, field: &Path) -> Vec<&'f Json> {
        let values = self
            .samples(kind)
            .filter_map(|entity| entity.get(field))
            .flat_map(Json::items);
        distinct(values.filter(|value| !value.is_blank() && value.to_key().is_some()))
    }

    /// Whether each entity has its own identity in a field.
    fn repeats_identity(&self, kind: KindId, field: &Path) -> bool {
        let identity = self.schema.kinds[kind].identity.as_ref();
        self.samples(kind).all(|entity| {
            identity.is_some_and(|identity| entity.get(identity) == entity.get(field))
        })
    }

    /// A reference to the first likely kind in which at least half of a field's values are found.
    fn by_values(&self, from: KindId, field: &Path, values: &[&Json]) -> Option<Reference> {
        let name = names::telling_step(field);
        // `"comments": 2` counts them.
        let is_count = !is_list(&self.schema.kinds[from], field)
            && is_plural(name)
            && values.iter().all(|value| value.as_i64().is_some());
        if is_count {
            return None;
        }
        for to in self.likely_kinds(from, name, values) {
            for address in addresses(&self.schema.kinds[to]) {
                if from == to && address == *field {
                    continue;
                }
                let found = values
                    .iter()
                    .filter(|value| !self.store.table(to).find(&address, value).is_empty());
                if found.count() * 2 >= values.len() {
                    return Some(Reference {
                        from,
                        field: field.clone(),
                        to,
                        address,
                    });
                }
            }
        }
        None
    }

    /// The kind that has one of the values as a random key, and then those that the end of the name suggests.
    fn likely_kinds(&self, from: KindId, name: &str, values: &[&Json]) -> Vec<KindId> {
        let mut kinds = Vec::new();
        kinds.extend(
            values
                .iter()
                .find_map(|value| self.by_key.get(&value.to_key()?)),
        );
        // `head_branch` may name a `head_branch` or a `branch`.
        let stems = names::stems(name);
        for skipped in 0..stems.len() {
            let noun = names::noun(&stems[skipped..].join("_"));
            if let Some(named) = self.by_noun.get(noun.as_str()) {
                kinds.extend(named);
            }
        }
        if PARENT.has(&names::noun(name)) {
            kinds.push(from);
        }
        kinds
    }
}

/// The slot `issue` of `/issues/{issue}/comments` names what it does in `/issues/{issue}`.
fn from_slot(schema: &Schema, intents: &Intents, from: KindId, field: &Path) -> Option<Reference> {
    let slot = slot_of(field)?;
    intents.reads.iter().find_map(|(read, selectors)| {
        let (argument, address) = selectors.first()?.terms.first()?;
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
