//! Objects in an entity whose members are written one by one, such as `attributes`, under the extended rules.
//!
//! The rules see each such member as a field of its own, named by its path.

use alloc::rc::Rc;

use crate::state::data::path::Path;
use crate::state::data::text::{is_among, stands_alone};
use crate::state::data::value::{Json, Map, Name, Object};
use crate::state::types::Type;

/// Parts the steps in such a name.
const STEP: &str = "\u{b7}";

/// By field: how many objects deep it is opened.
#[derive(Clone, Default)]
pub struct Sections(Map<Name, usize>);

impl Sections {
    /// Those that writes send only a part of, and those with a text that is made of the entity's identity.
    pub fn of(kind: &Type, entities: &[&Rc<Object>], sent: &[Rc<Object>]) -> Self {
        let objects = entities
            .iter()
            .take(1)
            .flat_map(|own| own.iter())
            .filter(|(_, own)| {
                own.object().is_some()
                    && !own
                        .members()
                        .any(|(name, _)| is_among(name, "id _id uid uuid"))
            });
        let sections = objects.filter_map(|(name, first)| {
            let names_itself = |fields: &&Rc<Object>| {
                let (key, leaves) = (
                    kind.key(fields).unwrap_or_default(),
                    fields
                        .get(name)
                        .map(|own| Path::leaves(own, 3))
                        .unwrap_or_default(),
                );
                let has_key = |text: &str| {
                    *text != *key
                        && text
                            .match_indices(&*key)
                            .any(|(at, _)| stands_alone(text, at, at + key.len()))
                };
                leaves.iter().any(|(_, own)| own.str().is_some_and(has_key))
            };
            let mut usual = first.members().filter(|(member, _)| {
                entities
                    .iter()
                    .all(|own| own.get(name).is_some_and(|own| own.get(member).is_some()))
            });
            let is_partly_sent = usual.any(|(member, _)| {
                sent.iter()
                    .filter_map(|own| own.get(name)?.object())
                    .any(|own| !own.contains_key(member))
            });
            let depth = if entities.iter().all(names_itself) {
                3
            } else {
                usize::from(is_partly_sent)
            };
            (depth > 0).then(|| (name.clone(), depth))
        });
        Self(sections.collect())
    }

    pub fn open(&self, fields: &Rc<Object>) -> Rc<Object> {
        if self.0.is_empty() {
            return Rc::clone(fields);
        }
        let leaves = fields.iter().flat_map(|(name, value)| {
            let leaves = Path::leaves(value, self.0.get(name).copied().unwrap_or(0)).into_iter();
            leaves.map(|(path, leaf)| {
                (
                    [core::slice::from_ref(name), &path.0]
                        .concat()
                        .join(STEP)
                        .into(),
                    leaf.clone(),
                )
            })
        });
        Rc::new(leaves.collect())
    }

    pub fn close(&self, fields: Rc<Object>) -> Rc<Object> {
        if self.0.is_empty() {
            return fields;
        }
        let whole = fields
            .iter()
            .fold(Json::from(Object::default()), |whole, (name, value)| {
                self.path(name).put(&whole, Some(value.clone()))
            });
        whole.object().cloned().unwrap_or_default()
    }

    /// Where an opened field is in the entity.
    pub fn path(&self, name: &Name) -> Path {
        match name.split_once(STEP) {
            Some((first, _)) if self.0.contains_key(first) => {
                Path(name.split(STEP).map(Name::from).collect())
            }
            _ => Path::of(name),
        }
    }
}
