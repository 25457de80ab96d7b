//! Keeps two kinds in step that are the same entities under two spellings.
//!
//! A page may list `{"book_id": 7, "page_count": 90}` over REST, and open `{"bookId": "7", "pageCount": "90"}` over GraphQL.
//! The census goes in, and a [`Twin`] comes out for each direction. Whatever a twin puts in the store is a guess.

use super::effects::Change;
use crate::census::Census;
use crate::intent::Intents;
use crate::names::{self, Likeness};
use crate::prelude::*;
use crate::schema::shape::Shape;
use crate::schema::{Kind, Schema};
use crate::store::{Entity, KindId, Store, UNSHOWN};
use crate::values::{differences, is_distinctive, is_same_key, leaves};

/// How many entities that both kinds have are compared.
const SAMPLES: usize = 20;
/// With how many kinds that spell one of its fields otherwise a kind is compared, for each field.
const PARTNERS: usize = 8;
/// In how many distinctive values two showings must agree to be of one entity.
const LEAST_AGREEING: usize = 2;
/// How many entities a kind may be given from its twin. Others are invented when they are asked for.
const MOST_ADDED: usize = 5000;

/// How an entity of the kind `from` looks as one of the kind `to`.
pub struct Twin {
    pub from: KindId,
    pub to: KindId,
    source_shape: Shape,
    /// The fields of `to`, each with a recorded value that shows its type.
    model: Json,
    /// The fields of `to` that have no namesake, with the field of `from` that they repeat: `author` and `info.author_id`.
    copies: Vec<(Path, Path)>,
}

pub fn learn(schema: &Schema, census: &Store) -> Vec<Twin> {
    let mut twins = Vec::new();
    for (left, right) in kinds_with_respelled_fields(schema) {
        if let Some(twin) = Twin::new(left, right, schema, census) {
            twins.push(twin);
            twins.extend(Twin::new(right, left, schema, census));
        }
    }
    twins
}

/// The pairs of kinds that have a field of the same name in two spellings.
fn kinds_with_respelled_fields(schema: &Schema) -> Set<(KindId, KindId)> {
    let mut spellings: Map<String, Vec<(KindId, Path)>> = Map::default();
    let mut pairs = Set::default();
    for (id, kind) in schema.kinds.iter().enumerate() {
        if kind.is_document() || !kind.key_slots.is_empty() {
            continue;
        }
        for field in kind.shape.leaves() {
            let earlier = spellings.entry(names::squash(&field.dotted())).or_default();
            let others = earlier
                .iter()
                .filter(|(other, spelling)| *other != id && *spelling != field);
            pairs.extend(others.take(PARTNERS).map(|&(other, _)| (other, id)));
            earlier.push((id, field));
        }
    }
    pairs
}

impl Twin {
    /// `None` unless the kinds have entities in common, and agree on most of them.
    fn new(from: KindId, to: KindId, schema: &Schema, census: &Store) -> Option<Self> {
        let pairs: Vec<(&Json, &Json)> = census
            .entities(to)
            .iter()
            .filter_map(|(key, target)| Some((&census.get(from, key)?.fields, &target.fields)))
            .take(SAMPLES)
            .collect();
        let agreeing = pairs.iter().filter(|(left, right)| agree(left, right));
        if agreeing.count() * 2 <= pairs.len() {
            return None;
        }
        let targets = pairs.iter().map(|&(_, target)| target.clone());
        let model = targets.reduce(|left, right| fuller(&left, &right))?;
        Some(Self {
            from,
            to,
            source_shape: schema.kinds[from].shape.clone(),
            model: Path::new([UNSHOWN]).put(&model, None),
            copies: copies(&pairs, &schema.kinds[to]),
        })
    }

    fn translate(&self, source: &Json) -> Json {
        let mut fields = respell(Some(source), Some(&self.source_shape), &self.model);
        for (target, copied) in &self.copies {
            let model = target.get(&self.model).unwrap_or(&Json::Null);
            let value = copied.get(source).map(|value| retype(value, model));
            fields = target.put(&fields, Some(value.unwrap_or_default()));
        }
        fields
    }

    fn guess_entity(&self, source: &Entity) -> Entity {
        Entity {
            fields: self.translate(&source.fields),
            doubts: vec![Path::default()],
            ..source.clone()
        }
    }

    /// Makes, changes or deletes the twin of a written entity.
    pub fn follow(&self, change: &Change, store: &mut Store) {
        if change.kind != self.from {
            return;
        }
        match (&change.before, &change.after) {
            (_, None) => store.remove(self.to, &change.key),
            (Some(before), Some(after)) if store.get(self.to, &change.key).is_some() => {
                let new = self.translate(&after.fields);
                let changed = differences(&self.translate(&before.fields), &new);
                store.edit(self.to, &change.key, |target| {
                    for field in &changed {
                        target.set(field, field.get(&new).cloned(), false);
                    }
                });
            }
            // It may have been renamed, or belong in a list that it was not in.
            (Some(_), Some(_)) => {
                store.notes.doubts.insert((self.to, Path::default()));
            }
            (None, Some(after)) => store.put(self.to, &change.key, self.guess_entity(after)),
        }
    }

    /// Puts the data before the visit in step. What a write made or changed through one kind was not there in the other.
    pub fn complete(
        &self,
        initial: &mut Store,
        schema: &Schema,
        census: &Census<'_>,
        intents: &Intents,
    ) {
        let mut subjects = schema.subjects.values();
        // A list says for itself which entities it has.
        let is_listed = subjects.any(|subject| subject.kind == self.to && subject.is_list);
        let mut room = if is_listed { 0 } else { MOST_ADDED };
        let first_writes = intents.first_writes(self.from);
        for key in census.store.entities(self.from).keys() {
            let first_seen = census.first_step(self.to, key);
            let is_seen_late = first_writes
                .get(key)
                .is_some_and(|&write| Some(write) < first_seen);
            match initial.get(self.from, key).cloned() {
                None if is_seen_late => initial.forget(self.to, key),
                Some(source) if is_seen_late => {
                    initial.edit(self.to, key, |target| {
                        *target = self.guess_entity(&source);
                    });
                }
                Some(source) if first_seen.is_none() && room > 0 => {
                    room -= 1;
                    initial.put(self.to, key, self.guess_entity(&source));
                }
                Some(_) | None => {}
            }
        }
    }
}

/// The member of that name, however it is spelled.
fn namesake<'m, T>(mut members: impl Iterator<Item = (&'m Name, T)>, name: &str) -> Option<T> {
    let wanted = names::squash(name);
    let (_, member) = members.find(|(other, _)| names::squash(other) == wanted)?;
    Some(member)
}

fn namesake_at<'j>(fields: &'j Json, path: &Path) -> Option<&'j Json> {
    let mut steps = path.0.iter();
    steps.try_fold(fields, |value, step| namesake(value.members(), step))
}

/// Whether two objects have the same values in most of the fields that both have.
fn agree(left: &Json, right: &Json) -> bool {
    let mut same = 0;
    let mut different = 0;
    for (path, value) in leaves(left) {
        match namesake_at(right, &path) {
            Some(other) if !value.is_scalar() || !other.is_scalar() => {}
            Some(other) if is_same_key(value, other) => same += usize::from(is_distinctive(value)),
            Some(_) => different += 1,
            None => {}
        }
    }
    same >= LEAST_AGREEING && same > different
}

/// A value with the members of both. Where one has null or an empty list, it has what the other has.
fn fuller(left: &Json, right: &Json) -> Json {
    let Json::Object(members) = left else {
        return if left.is_blank() { right } else { left }.clone();
    };
    let mut members = Object::clone(members);
    for (name, other) in right.members() {
        let member = members.entry(name.clone()).or_default();
        *member = fuller(member, other);
    }
    members.into()
}

/// Gathers [`Twin::copies`] from pairs of a source and its target.
fn copies(pairs: &[(&Json, &Json)], target_kind: &Kind) -> Vec<(Path, Path)> {
    let (source, target) = pairs[0];
    let mut copies = Vec::new();
    for (field, value) in leaves(target) {
        if field.first() == UNSHOWN || namesake_at(source, &field).is_some() {
            continue;
        }
        let is_telling = is_distinctive(value) || target_kind.identity.as_ref() == Some(&field);
        let is_repeated = |other: &Path| {
            let is_named = names::likeness(field.last(), other.last()) >= Likeness::SameNoun;
            let is_same = |&(source, target): &(&Json, &Json)| {
                let values = other.get(source).zip(field.get(target));
                values.is_some_and(|(left, right)| !left.is_null() && is_same_key(left, right))
            };
            (is_named || is_telling) && pairs.iter().all(is_same)
        };
        let mut candidates = leaves(source).into_iter().map(|(path, _)| path);
        if let Some(copied) = candidates.find(is_repeated) {
            copies.push((field, copied));
        }
    }
    copies
}

/// `source` with the names and the types of `model`. `shape` is that of all values at its place.
///
/// What the source's kind never has stays as in the model, as `__typename` does. A list is then empty.
fn respell(source: Option<&Json>, shape: Option<&Shape>, model: &Json) -> Json {
    match (source, model) {
        (Some(Json::Null), _) => Json::Null,
        (_, Json::Object(members)) => {
            let respelled = members.iter().map(|(name, member)| {
                let inner = source.and_then(|source| namesake(source.members(), name));
                let inner_shape = shape.and_then(|shape| namesake(shape.members.iter(), name));
                (name.clone(), respell(inner, inner_shape, member))
            });
            Object::from_iter(respelled).into()
        }
        (_, Json::List(examples)) => {
            let example = examples.first().unwrap_or(&Json::Null);
            let items = source.map(Json::items).unwrap_or_default().iter();
            items
                .map(|item| respell(Some(item), shape, example))
                .collect()
        }
        (Some(value), _) => retype(value, model),
        (None, _) if shape.is_some() => Json::Null,
        (None, _) => model.clone(),
    }
}

/// A number as a text or a text as a number, if the model is one.
fn retype(value: &Json, model: &Json) -> Json {
    match (value, model) {
        (Json::Number(_), Json::Text(_)) => value.serialize().into(),
        (Json::Text(text), Json::Number(_)) => {
            let number = Json::parse(text).filter(|number| number.as_f64().is_some());
            number.unwrap_or(value.clone())
        }
        _ => value.clone(),
    }
}
