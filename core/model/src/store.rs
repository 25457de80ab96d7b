//! An application's data: a table of entities for each kind.
//!
//! Entities are normalised. Where one shows another inside itself, it stores only that one's identity.

use core::cell::RefCell;

use serde::{Deserialize, Serialize};

use crate::prelude::*;

/// The index of a kind in the schema, and of its table.
pub type KindId = usize;

/// The member under which an entity keeps what answers do not show of it, such as the path that it was found under.
pub const UNSHOWN: &str = "@afterwire";

/// A smaller table is searched without an index.
const INDEXED_ROWS: usize = 64;

/// Where an entity has the value of a parameter that it was found under, such as the `7` of `/posts/7/comments`.
pub fn scope_path(slot: &str) -> Path {
    Path::new([UNSHOWN, "in", slot])
}

/// The slot of a path that [`scope_path`] made.
pub fn slot_of(path: &Path) -> Option<&str> {
    (path.0.len() == 3 && path.first() == UNSHOWN && &*path.0[1] == "in").then(|| path.last())
}

/// One thing with an identity.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Entity {
    /// An object.
    pub fields: Json,
    /// The fields whose values are guesses. The root stands for all of them, and for whether it exists.
    pub doubts: Vec<Path>,
    /// The number of the write that made it, or 0.
    pub born: u32,
    /// The number of the last write that made or changed it, or 0.
    pub touched: u32,
}

impl Entity {
    pub(crate) fn new(fields: Json) -> Self {
        Self {
            fields,
            ..Self::default()
        }
    }

    pub(crate) fn get(&self, path: &Path) -> Option<&Json> {
        path.get(&self.fields)
    }

    /// Sets or removes a field, which is then in doubt or not as `is_sure` says.
    pub(crate) fn set(&mut self, path: &Path, value: Option<Json>, is_sure: bool) {
        if let Json::Object(members) = &mut self.fields {
            path.put_in(members, value);
        }
        self.doubts.retain(|doubt| !doubt.starts_with(path));
        if !is_sure {
            self.doubt(path);
        }
    }

    pub(crate) fn doubt(&mut self, path: &Path) {
        if !self.doubts.contains(path) {
            self.doubts.push(path.clone());
        }
    }

    pub(crate) fn is_in_doubt(&self, path: &Path) -> bool {
        self.doubts.iter().any(|doubt| doubt.overlaps(path))
    }
}

/// The entities of one kind by their keys, in the order in which they were made.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Table {
    /// The field whose value is the key, unless that has several parts.
    key_field: Option<Path>,
    entities: Map<Name, Entity>,
    /// An index for each field that was searched by.
    #[serde(skip)]
    indexes: RefCell<Map<Path, Index>>,
}

/// For each value of a field: the keys of the entities that have it.
type Index = Map<Name, Set<Name>>;

/// An entity that was taken out of a table, and where it stood.
#[derive(Debug, Clone)]
struct Displaced {
    position: usize,
    entity: Entity,
}

impl Table {
    pub(crate) fn entities(&self) -> &Map<Name, Entity> {
        &self.entities
    }

    /// The entities whose field has that value, or is a list with it.
    pub(crate) fn find(&self, field: &Path, value: &Json) -> Vec<(&Name, &Entity)> {
        let Some(wanted) = value.to_key() else {
            return Vec::new();
        };
        if self.key_field.as_ref() == Some(field) {
            return Vec::from_iter(self.entities.get_key_value(&wanted));
        }
        if self.entities.len() < INDEXED_ROWS {
            return self
                .entities
                .iter()
                .filter(|(_, entity)| keys_at(entity, field).any(|key| key == wanted))
                .collect();
        }
        let mut indexes = self.indexes.borrow_mut();
        let index = indexes.entry(field.clone()).or_insert_with(|| {
            let mut index = Index::default();
            for (key, entity) in &self.entities {
                add_to_index(&mut index, field, key, entity);
            }
            index
        });
        let keys = index.get(&wanted).into_iter().flatten();
        let mut positions: Vec<usize> = keys
            .filter_map(|key| self.entities.get_index_of(key))
            .collect();
        positions.sort_unstable();
        positions
            .into_iter()
            .filter_map(|position| self.entities.get_index(position))
            .collect()
    }

    /// Puts an entity under `key` or removes it, and gives back what was there. A new one goes to `position`, or last.
    fn replace(
        &mut self,
        key: &Name,
        entity: Option<Entity>,
        position: Option<usize>,
    ) -> Option<Displaced> {
        for (field, index) in self.indexes.get_mut() {
            if let Some(old) = self.entities.get(key) {
                remove_from_index(index, field, key, old);
            }
            if let Some(new) = &entity {
                add_to_index(index, field, key, new);
            }
        }
        match (entity, position) {
            (None, _) => {
                let (position, _, entity) = self.entities.shift_remove_full(key)?;
                Some(Displaced { position, entity })
            }
            (Some(entity), Some(position)) if !self.entities.contains_key(key) => {
                self.entities.shift_insert(position, key.clone(), entity);
                None
            }
            (Some(entity), _) => {
                let (position, old) = self.entities.insert_full(key.clone(), entity);
                old.map(|entity| Displaced { position, entity })
            }
        }
    }
}

/// The value of a field as a key, or each of its items if it is a list.
fn keys_at<'e>(entity: &'e Entity, field: &Path) -> impl Iterator<Item = Name> + use<'e> {
    let values = entity.get(field).map(Json::items).unwrap_or_default();
    values.iter().filter_map(Json::to_key)
}

fn remove_from_index(index: &mut Index, field: &Path, key: &Name, entity: &Entity) {
    for value in keys_at(entity, field) {
        index.entry(value).or_default().swap_remove(key);
    }
}

fn add_to_index(index: &mut Index, field: &Path, key: &Name, entity: &Entity) {
    for value in keys_at(entity, field) {
        index.entry(value).or_default().insert(key.clone());
    }
}

/// What is known of the data as a whole.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Notes {
    /// How many writes were made. It is also the clock: each takes a second.
    pub writes: u32,
    /// The kinds that a write has changed.
    pub written: Set<KindId>,
    /// Fields that are in doubt in every entity of a kind. The root puts in doubt which entities there are.
    pub doubts: Set<(KindId, Path)>,
    /// The last number that each sequence gave.
    pub counters: Map<String, i64>,
    /// Whether these are all the entities, as in a state that was loaded.
    pub is_complete: bool,
    /// About how much longer its document is than at first.
    pub growth: i64,
}

/// All that changes while a stand-in serves. A copy shares its tables until one is changed.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Store {
    tables: Vec<Rc<Table>>,
    /// The entities that were deleted, and so are known not to exist.
    gone: Set<(KindId, Name)>,
    pub(crate) notes: Notes,
    #[serde(skip)]
    transaction: Option<Transaction>,
}

/// How to undo the changes since [`Store::begin`]. Copying a table instead would make each write as slow as it is long.
#[derive(Debug, Clone)]
struct Transaction {
    notes: Notes,
    gone_count: usize,
    changes: Vec<Change>,
}

/// One entity that was put or removed, with what was under its key before.
#[derive(Debug, Clone)]
struct Change {
    kind: KindId,
    key: Name,
    old: Option<Displaced>,
}

impl Store {
    /// An empty store, with a table for each of `key_fields`.
    pub(crate) fn new(key_fields: impl Iterator<Item = Option<Path>>) -> Self {
        let tables = key_fields.map(|key_field| {
            Rc::new(Table {
                key_field,
                ..Table::default()
            })
        });
        Self {
            tables: tables.collect(),
            ..Self::default()
        }
    }

    pub(crate) fn table(&self, kind: KindId) -> &Table {
        &self.tables[kind]
    }

    pub(crate) fn entities(&self, kind: KindId) -> &Map<Name, Entity> {
        self.tables[kind].entities()
    }

    pub(crate) fn get(&self, kind: KindId, key: &str) -> Option<&Entity> {
        self.entities(kind).get(key)
    }

    /// How many entities it has.
    pub fn entity_count(&self) -> usize {
        self.tables.iter().map(|table| table.entities.len()).sum()
    }

    /// How many entities are in the tables that it does not share with `earlier`.
    pub(crate) fn unshared_count(&self, earlier: &Self) -> usize {
        let pairs = self.tables.iter().zip(&earlier.tables);
        pairs
            .filter(|(table, other)| !Rc::ptr_eq(table, other))
            .map(|(table, _)| table.entities.len())
            .sum()
    }

    /// Frees its own copy of each entity that is the same in `other`.
    pub fn share_with(&mut self, other: &Self) {
        for (table, other_table) in self.tables.iter_mut().zip(&other.tables) {
            if table.entities.iter().eq(&other_table.entities) {
                *table = Rc::clone(other_table);
                continue;
            }
            for (key, entity) in &mut Rc::make_mut(table).entities {
                if let Some(same) = other_table.entities.get(key).filter(|&same| same == entity) {
                    *entity = same.clone();
                }
            }
        }
    }

    /// Whether no write has been made or attempted.
    pub fn is_pristine(&self) -> bool {
        self.notes.writes == 0 && self.notes.doubts.is_empty() && !self.notes.is_complete
    }

    pub(crate) fn put(&mut self, kind: KindId, key: &Name, entity: Entity) {
        self.replace(kind, key, Some(entity), None);
    }

    pub(crate) fn remove(&mut self, kind: KindId, key: &Name) {
        self.replace(kind, key, None, None);
        self.gone.insert((kind, key.clone()));
    }

    /// Takes out an entity that was never there, and so is not one that was deleted.
    pub(crate) fn forget(&mut self, kind: KindId, key: &Name) {
        self.replace(kind, key, None, None);
    }

    /// Gives an entity another key, and keeps its place in the order.
    pub(crate) fn rename(&mut self, kind: KindId, old_key: &Name, new_key: &Name, entity: Entity) {
        let position = self.entities(kind).get_index_of(old_key);
        self.remove(kind, old_key);
        self.replace(kind, new_key, Some(entity), position);
    }

    /// Changes an entity, if it exists.
    pub(crate) fn edit(&mut self, kind: KindId, key: &Name, change: impl FnOnce(&mut Entity)) {
        let Some(mut entity) = self.get(kind, key).cloned() else {
            return;
        };
        change(&mut entity);
        if self.get(kind, key) != Some(&entity) {
            self.put(kind, key, entity);
        }
    }

    pub(crate) fn is_gone(&self, kind: KindId, key: &Name) -> bool {
        self.gone.contains(&(kind, key.clone())) && self.get(kind, key).is_none()
    }

    /// The paths that are in doubt in every entity of a kind.
    pub(crate) fn doubts_of(&self, kind: KindId) -> impl Iterator<Item = &Path> {
        self.notes
            .doubts
            .iter()
            .filter(move |(doubted, _)| *doubted == kind)
            .map(|(_, path)| path)
    }

    /// Whether a field of an entity is in doubt, for its own sake or for that of its kind.
    pub(crate) fn is_in_doubt(&self, kind: KindId, entity: &Entity, path: &Path) -> bool {
        entity.is_in_doubt(path) || self.doubts_of(kind).any(|doubt| doubt.overlaps(path))
    }

    fn replace(
        &mut self,
        kind: KindId,
        key: &Name,
        entity: Option<Entity>,
        position: Option<usize>,
    ) {
        let Some(transaction) = &mut self.transaction else {
            Rc::make_mut(&mut self.tables[kind]).replace(key, entity, position);
            return;
        };
        let added = entity.as_ref().map_or(0, document_bytes);
        let old = Rc::make_mut(&mut self.tables[kind]).replace(key, entity, position);
        let removed = old.as_ref().map_or(0, |old| document_bytes(&old.entity));
        self.notes.growth += added - removed;
        self.notes.written.insert(kind);
        transaction.changes.push(Change {
            kind,
            key: key.clone(),
            old,
        });
    }

    /// Starts a set of changes, which [`commit`](Self::commit) keeps and [`roll_back`](Self::roll_back) undoes.
    pub fn begin(&mut self) {
        self.transaction = Some(Transaction {
            notes: self.notes.clone(),
            gone_count: self.gone.len(),
            changes: Vec::new(),
        });
    }

    /// Keeps the changes.
    pub fn commit(&mut self) {
        self.transaction = None;
    }

    /// About how much longer its document is than it was at first.
    pub fn growth(&self) -> i64 {
        self.notes.growth
    }

    /// Undoes the changes.
    pub fn roll_back(&mut self) {
        let Some(transaction) = self.transaction.take() else {
            return;
        };
        for Change { kind, key, old } in transaction.changes.into_iter().rev() {
            let position = old.as_ref().map(|old| old.position);
            let entity = old.map(|old| old.entity);
            Rc::make_mut(&mut self.tables[kind]).replace(&key, entity, position);
        }
        self.gone.truncate(transaction.gone_count);
        self.notes = transaction.notes;
    }
}

/// About how much of a state document an entity takes.
fn document_bytes(entity: &Entity) -> i64 {
    /// About what a row takes beside its fields.
    const ROW_BYTES: usize = 96;
    (entity.fields.serialize().len() + ROW_BYTES) as i64
}
