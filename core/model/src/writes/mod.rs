//! What writes do to the store.
//!
//! A new or changed entity gets each field from one of three places:
//!
//! | From | Example | Learned from |
//! | --- | --- | --- |
//! | an [assignment](assignments) | `title` is what the call sent | the recorded calls |
//! | a [derivation](derivations) | `url` is `/books/` and the `id` | all entities of the kind |
//! | a [rule](rules) | `id` is the next number | the recorded calls, or else a [guess](guesses) |
//!
//! [Propagation](propagation) then carries the change to other entities, by the learned [effects].

pub mod assignments;
pub mod conversion;
mod creations;
pub mod derivations;
pub mod effects;
mod guesses;
mod learn;
mod lesson;
mod mappings;
pub mod nested;
mod propagation;
pub mod recipe;
pub mod references;
pub mod relations;
pub mod rules;
pub mod twins;
mod updates;

use derivations::Derivation;
use effects::{Change, Effects};
use fastrand::Rng;
use jiff::Timestamp;
pub use learn::learn;
use propagation::Propagation;
use recipe::{Outcome, Recipe, RecipeRun};
use rules::Circumstances;

use crate::prelude::*;
use crate::schema::{Kind, Schema};
use crate::selector::Selector;
use crate::store::{Entity, KindId, Store, scope_path};
use crate::visit::OperationId;

/// The argument that Relay clients add to a mutation. It is only echoed, and never stored.
const CLIENT_MUTATION_ID: &str = "clientMutationId";

/// What one operation does.
pub struct Write {
    pub kind: KindId,
    /// The argument that may list several entities to write.
    pub each: Option<Path>,
    pub selectors: Vec<Selector>,
    /// The slots that a new entity is under, with their arguments.
    pub scopes: Vec<(Name, Path)>,
    /// A recipe for each scope that has entities of its own shape, and last the one for all others.
    pub create: Vec<(Option<Json>, Recipe)>,
    pub update: Option<Recipe>,
    pub deletes: bool,
}

impl Write {
    /// The values of the slots that a call writes under.
    pub fn scope_of(&self, input: &Json) -> Json {
        self.scopes
            .iter()
            .map(|(_, argument)| argument.get(input).cloned().unwrap_or_default())
            .collect()
    }

    pub fn create_recipe(&self, input: &Json) -> Option<&Recipe> {
        let scope = self.scope_of(input);
        let (_, recipe) = self
            .create
            .iter()
            .find(|(only_for, _)| only_for.as_ref().is_none_or(|only_for| *only_for == scope))?;
        Some(recipe)
    }

    pub fn recipes_mut(&mut self) -> impl Iterator<Item = &mut Recipe> {
        self.create
            .iter_mut()
            .map(|(_, recipe)| recipe)
            .chain(&mut self.update)
    }

    /// Whether an argument goes to a field.
    pub fn assigns(&self, argument: &Path) -> bool {
        let creates = self.create.iter().map(|(_, recipe)| recipe);
        creates
            .chain(&self.update)
            .any(|recipe| recipe.covers(argument))
    }

    /// Whether an argument only says which entity is meant.
    pub fn is_selecting(&self, argument: &Path) -> bool {
        is_selecting(&self.selectors, argument)
    }
}

fn is_selecting(selectors: &[Selector], argument: &Path) -> bool {
    selectors.iter().any(|selector| selector.uses(argument))
}

fn is_list(kind: &Kind, field: &Path) -> bool {
    kind.shape.at(field).is_some_and(|shape| shape.is_list)
}

/// All that is known of writes.
#[derive(Default)]
pub struct Writes {
    pub operations: Map<OperationId, Write>,
    /// By kind.
    pub derivations: Vec<Vec<Derivation>>,
    pub effects: Effects,
}

/// One call of a write, on its way.
pub struct Writer<'w> {
    pub writes: &'w Writes,
    pub schema: &'w Schema,
    pub operation: OperationId,
    pub store: &'w mut Store,
    pub now: Timestamp,
    pub random: Rng,
    /// What was sent inside the entity that was last prepared.
    nested: Vec<nested::Nested>,
}

impl<'w> Writer<'w> {
    /// Starts a call, which counts as one write however many entities it is to.
    pub fn new(
        writes: &'w Writes,
        schema: &'w Schema,
        operation: OperationId,
        store: &'w mut Store,
        now: Timestamp,
    ) -> Self {
        store.notes.writes += 1;
        // The same writes give the same values in every run.
        let random =
            Rng::with_seed(u64::from(store.notes.writes) << 32 | store.entity_count() as u64);
        Self {
            writes,
            schema,
            operation,
            store,
            now,
            random,
            nested: Vec::new(),
        }
    }

    fn write(&self) -> &'w Write {
        &self.writes.operations[&self.operation]
    }

    /// The entity that an input makes. It is not stored yet.
    pub fn prepare_new(&mut self, input: &Json, observed: Option<&Json>) -> Option<Outcome> {
        let recipe = self.write().create_recipe(input)?;
        let outline = self.outline(input);
        let mut outcome = self
            .recipe_run(recipe, input, observed, &|_| false)
            .create(outline);
        outcome.entity.born = self.store.notes.writes;
        Some(outcome)
    }

    /// The fields of a new entity that say which scopes it is under.
    fn outline(&self, input: &Json) -> Json {
        let write = self.write();
        let mut outline = Json::from(Object::default());
        for (slot, argument) in &write.scopes {
            let path = scope_path(slot);
            let mut value = argument.get(input).cloned();
            if is_list(&self.schema.kinds[write.kind], &path) {
                value = value.map(|item| vec![item].into());
            }
            outline = path.put(&outline, value);
        }
        outline
    }

    /// What an input makes of an entity. It is not stored yet.
    pub fn prepare_change(
        &mut self,
        input: &Json,
        old: &Entity,
        observed: Option<&Json>,
    ) -> Option<Outcome> {
        let write = self.write();
        let recipe = write.update.as_ref()?;
        let is_selecting = |argument: &Path| write.is_selecting(argument);
        let mut run = self.recipe_run(recipe, input, observed, &is_selecting);
        Some(run.update(old))
    }

    fn recipe_run<'c>(
        &'c mut self,
        recipe: &'c Recipe,
        input: &'c Json,
        observed: Option<&'c Json>,
        is_selecting: &'c dyn Fn(&Path) -> bool,
    ) -> RecipeRun<'c, 'c> {
        let kind = self.write().kind;
        self.nested = nested::sent(recipe, &self.schema.kinds[kind], input);
        let with = Circumstances {
            kind,
            input,
            store: self.store,
            now: self.now,
            random: &mut self.random,
        };
        RecipeRun {
            recipe,
            schema: self.schema,
            derivations: &self.writes.derivations[kind],
            with,
            is_selecting,
            observed,
        }
    }

    /// Stores an entity in the place of the one under `old_key`, or deletes that, and lets the others follow.
    pub fn store(
        &mut self,
        old_key: Option<&Name>,
        mut new: Option<(Name, Entity)>,
    ) -> Option<Change> {
        let kind = self.write().kind;
        let before = old_key.and_then(|key| self.store.get(kind, key)).cloned();
        if let Some((_, entity)) = &mut new {
            entity.touched = self.store.notes.writes;
        }
        match (old_key, &new) {
            (Some(old_key), Some((key, entity))) if key != old_key => {
                self.store.rename(kind, old_key, key, entity.clone())
            }
            (_, Some((key, entity))) => self.store.put(kind, key, entity.clone()),
            (old_key, None) => self.store.remove(kind, old_key?),
        }
        let (key, after) = new.unzip();
        if let Some(holder) = &after {
            self.store_nested(kind, &holder.fields);
        }
        let change = Change {
            kind,
            key: key.or(old_key.cloned())?,
            before,
            after,
        };
        let mut propagation = Propagation {
            effects: &self.writes.effects,
            derivations: &self.writes.derivations,
            store: self.store,
            operation: self.operation,
            now: self.now,
        };
        propagation.spread(&change, 0);
        Some(change)
    }
}
