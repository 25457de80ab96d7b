//! The state as a document, which a test can save, edit and load.
//!
//! ```json
//! {"rea_state": {"version": 1,
//!   "entities": [{"type": "books", "collection": "/books", "id": "1",
//!                 "fields": {"id": 1, "author": {"id": 7, "name": "Ann"}}}],
//!   "documents": [{"path": "/settings", "value": {"theme": "dark"}}]}}
//! ```
//!
//! The store is normalised, and `fields` is not: it shows other entities inside it as answers do. If
//! those have rows of their own, the rows count. A *part*, which only ever appears inside others, has
//! no row and is made again from what holds it.
//!
//! What `fields` and `collection` cannot say is in the member [`UNSHOWN`] of `fields`. A row without
//! that member may be from the first release or from a person, and is [completed](Layout::complete).
//!
//! Invariant: what is written loads, and is then written the same.

mod node;
mod read;
mod write;

pub use node::{DocumentFault, Node as DocumentNode};
pub use write::{Nesting, Row};

use crate::Knowledge;
use crate::homes::Homes;
use crate::plans::Behaviour;
use crate::prelude::*;
use crate::query::order::Basis;
use crate::schema::view::ViewId;
use crate::store::{Entity, KindId, UNSHOWN, slot_of};
use crate::values::is_same_key;

const VERSION: i64 = 1;

/// The members of [`UNSHOWN`] that have an entity's doubts and the numbers of its writes.
const ESTIMATED: &str = "estimated";
const BORN: &str = "born";
const TOUCHED: &str = "touched";

/// How the kinds of one application are laid out in a document.
pub struct Layout<'k> {
    knowledge: &'k Knowledge,
    pub homes: Homes,
    kinds: Vec<KindLayout>,
}

struct KindLayout {
    /// Whether it only ever appears inside other entities.
    is_part: bool,
    /// The view that decides which links are shown as whole entities.
    view: Option<ViewId>,
    /// The members that some read of it leaves out.
    optional: Set<Name>,
    /// The members for which some view has a value of its own, and where that is stored.
    displaced: Vec<(Path, Path)>,
    /// Where it has the values of its slots.
    scopes: Vec<Path>,
    /// Whether some list of it is in the order of the writes.
    is_ordered_by_writes: bool,
}

impl<'k> Layout<'k> {
    pub fn new(knowledge: &'k Knowledge) -> Self {
        let kinds = 0..knowledge.schema.kinds.len();
        Self {
            knowledge,
            homes: Homes::new(knowledge),
            kinds: kinds.map(|kind| KindLayout::new(knowledge, kind)).collect(),
        }
    }

    /// The entity that a row without [`UNSHOWN`] stands for.
    ///
    /// If it is as it was recorded, it gets back what only other views showed. `is_copy` says that it was
    /// found inside another.
    fn complete(&self, kind: KindId, key: &Name, fields: Json, is_copy: bool) -> Entity {
        let layout = &self.kinds[kind];
        let recorded = self.knowledge.initial.get(kind, key);
        let Some(recorded) = recorded.filter(|recorded| layout.agrees(&fields, recorded)) else {
            return layout.complete_changed(fields, recorded);
        };
        let is_kept = |name: &Name| {
            let is_restored = is_copy || &**name == UNSHOWN || layout.optional.contains(name);
            is_restored || fields.get(name).is_some()
        };
        let mut entity = Entity::new(recorded.fields.clone());
        for (name, _) in recorded.fields.members().filter(|(name, _)| !is_kept(name)) {
            entity.set(&Path::member(name), None, true);
        }
        let is_restored = |doubt: &&Path| !doubt.is_root() && fields.get(doubt.first()).is_none();
        entity.doubts = Vec::from_iter(recorded.doubts.iter().filter(is_restored).cloned());
        entity
    }
}

impl KindLayout {
    /// Whether all that a row says is as some view showed it.
    fn agrees(&self, given: &Json, recorded: &Entity) -> bool {
        let is_as_recorded = |path: &Path, value: &Json| {
            let displaced = self.displaced.iter().filter(|(shown, _)| shown == path);
            let mut places = displaced.map(|(_, stored)| stored).chain([path]);
            places.any(|place| recorded.get(place) == Some(value))
        };
        let has_scope = |scope: &Path| {
            let known = recorded.get(scope).map(Json::items).unwrap_or_default();
            let mut values = scope.get(given).map(Json::items).unwrap_or_default().iter();
            values.all(|value| known.iter().any(|own| own.to_key() == value.to_key()))
        };
        let mut members = given.members().filter(|(name, _)| &***name != UNSHOWN);
        members.all(|(name, value)| is_as_recorded(&Path::member(name), value))
            && self.scopes.iter().all(has_scope)
    }

    /// The entity of a row that is new or was changed. Every view shows it as the row has it, but for
    /// members that are as they were. It may or may not be in the lists under other entities.
    fn complete_changed(&self, fields: Json, recorded: Option<&Entity>) -> Entity {
        let mut entity = Entity::new(fields);
        for (shown, stored) in &self.displaced {
            let unchanged = recorded.filter(|recorded| recorded.get(shown) == entity.get(shown));
            let value = unchanged.map_or(entity.get(shown), |recorded| recorded.get(stored));
            if let Some(value) = value.cloned() {
                entity.set(stored, Some(value), true);
            }
        }
        for scope in &self.scopes {
            if entity.get(scope).is_some() {
                continue;
            }
            // It is still under post 7, unless a member that said `7` now says something else.
            let kept = recorded.and_then(|recorded| {
                let value = recorded.get(scope)?;
                let mut members = recorded.fields.members();
                let has_moved = members.any(|(name, old)| {
                    is_same_key(old, value) && entity.fields.get(name) != Some(old)
                });
                (!has_moved).then(|| value.clone())
            });
            match kept {
                Some(value) => entity.set(scope, Some(value), true),
                None => entity.doubt(scope),
            }
        }
        entity
    }

    fn new(knowledge: &Knowledge, kind: KindId) -> Self {
        let schema = &knowledge.schema;
        let definition = &schema.kinds[kind];
        let is_outermost =
            |&id: &ViewId| schema.views[id].kind == kind && !schema.views[id].is_nested;
        let outermost = Vec::from_iter((0..schema.views.len()).filter(is_outermost));
        let is_left_out = |name: &&Name| {
            let mut shapes = outermost.iter().map(|&id| &schema.views[id].shape);
            shapes.any(|shape| !shape.members.contains_key(*name))
        };
        let members = definition.shape.members.keys();
        let is_by_writes = |behaviour: &Behaviour| match behaviour {
            Behaviour::List(list) if list.kind == kind => {
                let mut keys = list.learned.dialect.order.iter();
                keys.any(|key| matches!(key.basis, Basis::Born | Basis::Touched))
            }
            _ => false,
        };
        let mut behaviours = knowledge.plans.all.iter().map(|plan| &plan.behaviour);
        let views = schema.views.iter().filter(|view| view.kind == kind);
        let mut scopes = definition.shape.leaves();
        scopes.retain(|field| slot_of(field).is_some());
        Self {
            is_part: outermost.is_empty() && !definition.is_subject,
            view: outermost.first().copied(),
            optional: members.filter(is_left_out).cloned().collect(),
            displaced: views.flat_map(|view| view.displaced.clone()).collect(),
            scopes,
            is_ordered_by_writes: behaviours.any(is_by_writes),
        }
    }
}
