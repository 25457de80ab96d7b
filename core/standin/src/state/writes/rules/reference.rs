//! The rule for what an application looks up by a value that it is sent.

use alloc::rc::Rc;

use afterwire_base::prelude::*;
use serde::Serialize;

use super::{Made, Scene, Sight, Unit};
use crate::state::data::call::Refusal;
use crate::state::data::store::{TypeId, nearest};
use crate::state::data::text::{stem, words};
use crate::state::data::value::{Json, Name, Object};
use crate::state::query::{Collation, Rank};

/// Something of the entity that a member names.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Reference {
    pub member: Name,
    /// `None` for things that are only seen inside entities of the written type.
    #[serde(rename = "type")]
    name: Option<Name>,
    #[serde(skip)]
    pub source: Option<TypeId>,
    /// The field that the member's value is.
    pub by: Name,
    #[serde(flatten)]
    pub take: Take,
    /// Whether the field is a list, with an item for each of the member's.
    #[serde(skip_serializing_if = "core::ops::Not::not")]
    many: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Take {
    Fields(Vec<Name>),
    Value(Name),
}

impl Reference {
    fn find<'s>(&self, field: &Name, key: &Name, scene: &Scene<'s>) -> Option<&'s Rc<Object>> {
        let is_named =
            |own: &&Rc<Object>| own.get(&self.by).and_then(Json::key).as_ref() == Some(key);
        let Some(source) = self.source else {
            // One thing may be shown in several forms, so the same field comes first.
            let inside = |is_wanted: &dyn Fn(&Name) -> bool| {
                let values = scene
                    .held()
                    .flat_map(|own| own.iter())
                    .filter(|(name, _)| is_wanted(name));
                values
                    .flat_map(|(_, value)| value.each())
                    .filter_map(Json::object)
                    .filter(is_named)
                    .find(|own| self.taken(own).is_some())
            };
            return inside(&|name| name == field).or_else(|| inside(&|_| true));
        };
        let holders = scene.store.collections_of(source).filter_map(|(at, own)| {
            let entity = match self.by == scene.types.all[source].id_field {
                true => &own.entities.get(key)?.fields,
                false => own
                    .entities
                    .values()
                    .map(|own| &own.fields)
                    .find(is_named)?,
            };
            Some((at, entity))
        });
        // The extended rules take the one under the same parent.
        nearest(
            holders,
            if scene.is_extended() {
                scene.collection
            } else {
                ""
            },
        )
        .map(|(_, entity)| entity)
    }

    pub fn taken(&self, entity: &Object) -> Option<Json> {
        match &self.take {
            Take::Fields(names) => names
                .iter()
                .map(|name| Some((name.clone(), entity.get(name)?.clone())))
                .collect::<Option<Object>>()
                .map(Json::from),
            Take::Value(name) => entity.get(name).cloned(),
        }
    }
}

/// Puts looked-up things in the order that those of every held entity are in, if there is one.
fn arrange(items: &mut [Json], field: &Name, scene: &Scene<'_>) {
    let lists: Vec<_> = scene
        .held()
        .filter_map(|own| own.get(field)?.list())
        .filter(|own| own.len() > 1)
        .collect();
    let compare = |name: &Name, own: &Json, other: &Json| {
        Collation::default().compare(
            &Rank::of(own.get(name), scene.rules),
            &Rank::of(other.get(name), scene.rules),
        )
    };
    let mut names = lists
        .iter()
        .take(1)
        .flat_map(|list| list[0].members())
        .map(|(name, _)| name);
    if let Some(name) = names.find(|name| {
        lists
            .iter()
            .all(|list| list.is_sorted_by(|own, other| compare(name, own, other).is_lt()))
    }) {
        items.sort_by(|own, other| compare(name, own, other));
    }
}

impl Unit for Reference {
    fn explain(sight: &Sight<'_>) -> Vec<Self> {
        let (scene, many, mut references) =
            (&sight.scene, sight.value.list().is_some(), Vec::new());
        let Some(first) = sight.value.each().first().filter(|own| !own.is_blank()) else {
            return references;
        };
        for (member, sent) in scene
            .sent
            .iter()
            .filter(|(_, sent)| scene.is_extended() || (sent.is_scalar() && !many))
        {
            let keys: Vec<_> = sent.each().iter().filter_map(Json::key).collect();
            let Some(key) = keys.first() else { continue };
            let naming = || {
                first
                    .members()
                    .filter(|(_, own)| own.key().is_some_and(|own| keys.contains(&own)))
                    .map(|(name, _)| name)
            };
            let whole = || Take::Fields(first.members().map(|(name, _)| name.clone()).collect());
            let mut add = |source: Option<TypeId>, by: &Name, take| {
                let name = source.map(|source| scene.types.all[source].name.clone());
                references.push(Self {
                    member: member.clone(),
                    name,
                    source,
                    by: by.clone(),
                    take,
                    many,
                });
            };
            let is_akin =
                scene.is_extended() && words(sight.field).concat().starts_with(&stem(member));
            for (source, kind) in scene.types.all.iter().enumerate() {
                if first.object().is_some() {
                    let others = naming().filter(|&name| is_akin && *name != kind.id_field);
                    [&kind.id_field]
                        .into_iter()
                        .chain(others)
                        .for_each(|by| add(Some(source), by, whole()));
                } else if scene.is_extended()
                    && (is_akin || stem(member) == stem(kind.noun()))
                    && first.str().is_some()
                {
                    let entity = scene
                        .store
                        .only(source, key)
                        .and_then(|place| scene.store.get(&place));
                    let equal = entity
                        .into_iter()
                        .flat_map(|own| own.fields.iter())
                        .filter(|&(name, own)| own == first && *name != kind.id_field);
                    equal.for_each(|(name, _)| {
                        add(Some(source), &kind.id_field, Take::Value(name.clone()))
                    });
                }
            }
            naming()
                .filter(|_| is_akin)
                .for_each(|by| add(None, by, whole()));
        }
        // One small number names many things.
        references.sort_by_key(|own| stem(&own.member) != stem(sight.field));
        references
    }

    fn make(&self, field: &Name, scene: &Scene<'_>) -> Made {
        let sent = scene.sent.get(&self.member).unwrap_or(&Json::Null);
        let old = scene.before.and_then(|before| before.get(field));
        if let Some(old) =
            old.filter(|old| old.get(&self.by).is_some_and(|own| own.key() == sent.key()))
        {
            return Ok(old.clone());
        }
        let found = sent
            .each()
            .iter()
            .filter(|own| !own.is_null())
            .map(|named| {
                let entity = named.key().and_then(|key| self.find(field, &key, scene));
                entity.and_then(|own| self.taken(own)).ok_or_else(|| {
                    Refusal::member(
                        &self.member,
                        "names something that the state does not hold just once",
                    )
                })
            });
        let mut found: Vec<_> = found.collect::<Result<_, _>>()?;
        if found.len() > 1 {
            arrange(&mut found, field, scene);
        }
        Ok(if self.many {
            found.into()
        } else {
            found.into_iter().next().unwrap_or_default()
        })
    }

    fn member(&self) -> Option<&Name> {
        Some(&self.member)
    }
}
