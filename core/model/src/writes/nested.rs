//! The entities that a call sends whole inside another, as the lines of an order: they are made or changed along with it.
//!
//! A recipe and a call's input go in. What comes of them is a guess, since the application may add fields to each.

use super::Writer;
use super::conversion::Part;
use super::recipe::Recipe;
use crate::prelude::*;
use crate::schema::Kind;
use crate::store::{Entity, KindId};

/// An object with fewer members only names an entity, as `{"id": 7, "type": "tags"}` does.
const FEWEST_MEMBERS: usize = 3;

/// What a call sends for one link of its entity.
pub(super) struct Nested {
    kind: KindId,
    objects: Vec<Json>,
}

/// Whether a value is an entity in full, and no mere reference to one.
pub fn is_whole(value: &Json) -> bool {
    value.members().count() >= FEWEST_MEMBERS
}

/// The whole entities that an input has for the links of a `holder`.
pub(super) fn sent(recipe: &Recipe, holder: &Kind, input: &Json) -> Vec<Nested> {
    let mut found = Vec::new();
    for assignment in &recipe.assignments {
        if matches!(assignment.part, Part::Member(_))
            && let Some(&kind) = holder.links.get(&assignment.field)
            && let Some(list) = assignment.argument.get(input)
        {
            let objects = list.items().iter().filter(|item| is_whole(item));
            found.push(Nested {
                kind,
                objects: objects.cloned().collect(),
            });
        }
    }
    found
}

impl Writer<'_> {
    /// Stores the entities that were sent inside `holder`, each with a reference back to it if its kind has one.
    pub(super) fn store_nested(&mut self, holder_kind: KindId, holder: &Json) {
        for Nested { kind, objects } in core::mem::take(&mut self.nested) {
            let references = &self.writes.effects.references;
            let links = &self.schema.kinds[kind].links;
            let mut back = references.iter().filter(|reference| {
                reference.from == kind
                    && reference.to == holder_kind
                    && !links.contains_key(&reference.field)
            });
            let back = back.next();
            for object in objects {
                let Some(key) = self.schema.kinds[kind].key_of(&object) else {
                    continue;
                };
                let old = self.store.get(kind, &key).cloned();
                let mut entity = old.clone().unwrap_or(Entity {
                    born: self.store.notes.writes,
                    ..Entity::default()
                });
                for (name, member) in object.members() {
                    entity.fields = Path::member(name).put(&entity.fields, Some(member.clone()));
                }
                if old.is_none()
                    && let Some(back) = back
                {
                    entity.fields = back
                        .field
                        .put(&entity.fields, back.address.get(holder).cloned());
                }
                if old.as_ref() != Some(&entity) {
                    entity.touched = self.store.notes.writes;
                    entity.doubt(&Path::default());
                    self.store.put(kind, &key, entity);
                }
            }
        }
    }
}
