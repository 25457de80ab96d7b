//! What the simulation found that the rules did not foresee, and how that corrects the views, the writes and the initial data.

use super::suspicion::suspect_by_names;
use crate::prelude::*;
use crate::schema::Schema;
use crate::schema::view::ViewId;
use crate::store::{KindId, Store};
use crate::visit::{OperationId, Visit};
use crate::writes::Writes;
use crate::writes::effects::{Touch, UnexplainedChange};

/// What the rules did not foresee.
#[derive(Default)]
pub struct Findings {
    /// Fields that a view leaves out.
    pub(super) hidden: Set<(ViewId, Path)>,
    /// Fields of the written entity that an operation's recipe got wrong.
    pub(super) doubted: Set<(OperationId, Path)>,
    /// Changes to other entities that an operation may have caused.
    pub(super) unsettled: Set<(OperationId, UnexplainedChange)>,
    pub(super) touches: Vec<Touch>,
    pub(super) backdated: Vec<Backdated>,
}

/// The correction of an initial value that was taken from after a write which had changed it.
pub struct Backdated {
    pub kind: KindId,
    pub key: Name,
    pub field: Path,
    /// `None` if it cannot be worked out.
    pub value: Option<Json>,
}

impl Findings {
    pub fn apply(
        self,
        visit: &Visit,
        schema: &mut Schema,
        writes: &mut Writes,
        initial: &mut Store,
    ) {
        for (view, field) in self.hidden {
            schema.views[view].hidden.insert(field);
        }
        for (operation, field) in self.doubted {
            for recipe in writes.operations[&operation].recipes_mut() {
                recipe.doubted.insert(field.clone());
            }
        }
        for (operation, change) in self.unsettled {
            let changes = writes.effects.unsettled.entry(operation).or_default();
            changes.insert(change);
        }
        for touch in self.touches {
            let touches = &mut writes.effects.touches;
            let known = touches
                .iter_mut()
                .find(|known| known.reference == touch.reference && known.field == touch.field);
            match known {
                Some(known) => known.operations.extend(touch.operations),
                None => touches.push(touch),
            }
        }
        for Backdated {
            kind,
            key,
            field,
            value,
        } in self.backdated
        {
            initial.edit(kind, &key, |entity| match value {
                Some(value) => entity.set(&field, Some(value), true),
                None => entity.doubt(&field),
            });
        }
        forget_later_entities(writes, initial);
        suspect_by_names(visit, schema, writes);
    }
}

/// Takes the entities that the visit made out of lists which were first seen after that.
fn forget_later_entities(writes: &Writes, initial: &mut Store) {
    for mirror in &writes.effects.mirrors {
        let reference = &writes.effects.references[mirror.backward];
        let exists = |item: &Json| {
            let targets = initial.table(reference.to);
            !targets.find(&reference.address, item).is_empty()
        };
        let mut shortened: Vec<(Name, Json)> = Vec::new();
        for (key, entity) in initial.entities(reference.from) {
            let Some(items) = entity.get(&reference.field).and_then(Json::as_list) else {
                continue;
            };
            if !items.iter().all(exists) {
                let existing = items.iter().filter(|item| exists(item)).cloned().collect();
                shortened.push((key.clone(), existing));
            }
        }
        for (key, list) in shortened {
            initial.edit(reference.from, &key, |entity| {
                entity.set(&reference.field, Some(list), false)
            });
        }
    }
}
