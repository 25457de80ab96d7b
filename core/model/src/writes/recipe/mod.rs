//! How one operation makes or changes an entity.
//!
//! A [`RecipeRun`] takes a [`Recipe`] and a call's input, and gives an [`Outcome`]: the entity, with its guessed fields
//! in doubt. It stores no entity.

mod arguments;
mod omissions;

pub use omissions::Omission;

use super::assignments::Assignment;
use super::derivations::{Derivation, Formula, is_derived};
use super::mappings::Mapping;
use super::rules::{Circumstances, GeneratedField, Rule};
use crate::field::Field;
use crate::prelude::*;
use crate::schema::{Kind, Schema};
use crate::store::Entity;
use crate::values::clock::Clock;
use crate::values::{differences, leaves};

/// How often an update goes through the derivations. One derived field may be the source of another.
const DERIVATION_PASSES: usize = 2;

#[derive(Debug, Clone, Default)]
pub struct Recipe {
    pub assignments: Vec<Assignment>,
    pub generated_fields: Vec<GeneratedField>,
    /// Each argument that was recorded, with some of its values.
    pub recorded: Map<Path, Vec<Json>>,
    /// The arguments that every recorded call had.
    pub required: Vec<Path>,
    /// Where members go that have no assignment.
    pub mappings: Vec<Mapping>,
    /// Whether the application stores whatever it is sent, and no more.
    pub is_open: bool,
    /// For each object of the entity that was sent in part: whether the members that were left out were reset.
    pub resets: Map<Path, bool>,
    /// The objects of which recorded calls sent only a part, whether or not they were read back.
    pub sent_in_part: Set<Path>,
    /// Whether the method says that what is sent is the whole entity.
    pub may_replace: bool,
    /// What fields are reset to.
    pub defaults: Vec<GeneratedField>,
    /// The fields that callers set when they create an entity.
    pub chosen_at_creation: Set<Path>,
    /// Fields that came out otherwise than these rules say.
    pub doubted: Set<Path>,
}

impl Recipe {
    /// Whether an argument goes to some field.
    pub(super) fn covers(&self, argument: &Path) -> bool {
        self.assignments
            .iter()
            .any(|assignment| assignment.covers(argument))
    }

    /// Whether some argument goes to a field.
    fn is_sendable(&self, field: &Path) -> bool {
        self.assignments
            .iter()
            .any(|assignment| assignment.field == *field)
    }

    /// Whether a field has a rule in this write, or got a value such as a time or a token at its creation.
    pub(super) fn generates(&self, field: &Path) -> bool {
        let at_creation = self
            .defaults
            .iter()
            .filter(|default| default.is_generated());
        self.generated_fields
            .iter()
            .chain(at_creation)
            .any(|generated| generated.field == *field)
    }
}

/// An entity as a write leaves it.
pub struct Outcome {
    pub entity: Entity,
    /// An argument for which the application might have turned the call down, and what is wrong with it.
    pub objection: Option<(Path, &'static str)>,
}

impl Outcome {
    fn new(entity: Entity) -> Self {
        Self {
            entity,
            objection: None,
        }
    }

    /// Notes an objection, unless there is an earlier one.
    fn object_to(&mut self, argument: &Path, fault: &'static str) {
        self.objection
            .get_or_insert_with(|| (argument.clone(), fault));
    }
}

/// One application of a recipe.
pub struct RecipeRun<'c, 'w> {
    pub recipe: &'c Recipe,
    pub schema: &'c Schema,
    pub derivations: &'c [Derivation],
    pub with: Circumstances<'w>,
    /// Whether an argument only says which entity is meant.
    pub is_selecting: &'c dyn Fn(&Path) -> bool,
    /// What was seen of the entity after a recorded call. Generated values are taken from it.
    pub observed: Option<&'c Json>,
}

impl RecipeRun<'_, '_> {
    /// A new entity. `outline` has the fields that are settled beforehand, such as its scopes.
    pub fn create(&mut self, outline: Json) -> Outcome {
        let mut done: Vec<Path> = leaves(&outline).into_iter().map(|(path, _)| path).collect();
        let mut outcome = Outcome::new(Entity::new(outline));
        done.extend(self.assign(&mut outcome));
        self.check_required(&mut outcome);

        // What new entities were seen to lack is not derived, though other entities of the kind have it.
        let lacking = self.recipe.generated_fields.iter().filter(|generated| {
            generated.is_proved && matches!(generated.rule, Rule::Constant(None))
        });
        let lacking = lacking.map(|generated| &generated.field).filter(|field| {
            self.derivations
                .iter()
                .any(|derivation| derivation.target == **field && !derivation.is_proved)
        });
        done.extend(lacking.cloned());
        // A derivation comes before a rule, so the fields that have none go first: they may be its sources.
        let (derived, plain): (Vec<_>, Vec<_>) = self
            .recipe
            .generated_fields
            .iter()
            .partition(|generated| is_derived(self.derivations, &generated.field));
        for generated in plain {
            self.generate_if_unset(generated, &mut outcome.entity, &mut done);
        }
        for generated in derived {
            self.derive_new(&mut outcome.entity, &mut done);
            self.generate_if_unset(generated, &mut outcome.entity, &mut done);
        }
        self.finish(outcome)
    }

    pub fn update(&mut self, old: &Entity) -> Outcome {
        let mut outcome = Outcome::new(old.clone());
        let assigned = self.assign(&mut outcome);
        self.reset_omitted(old, &assigned, &mut outcome.entity);
        let changes_nothing = !assigned.is_empty() && outcome.entity.fields == old.fields;
        for generated in &self.recipe.generated_fields {
            if !generated.trigger.holds(self.with.input)
                || overlaps_any(&assigned, &generated.field)
            {
                continue;
            }
            self.generate(generated, &mut outcome.entity);
            // Many applications skip an update that changes nothing.
            if changes_nothing {
                outcome.entity.doubt(&generated.field);
            }
        }
        self.derive_changed(old, &mut outcome.entity, assigned);
        self.finish(outcome)
    }

    fn kind(&self) -> &Kind {
        &self.schema.kinds[self.with.kind]
    }

    fn is_identity(&self, field: &Path) -> bool {
        self.kind().identity.as_ref() == Some(field)
    }

    fn finish(&self, mut outcome: Outcome) -> Outcome {
        for field in &self.recipe.doubted {
            outcome.entity.doubt(field);
        }
        outcome
    }

    /// Applies a rule to a new entity, unless its field is among those that are `done`.
    fn generate_if_unset(
        &mut self,
        generated: &GeneratedField,
        entity: &mut Entity,
        done: &mut Vec<Path>,
    ) {
        let field = &generated.field;
        if done.iter().any(|set| is_settled_by(field, set, entity)) {
            return;
        }
        // An application that stores what it is sent has no defaults.
        let is_default = matches!(generated.rule, Rule::Constant(_))
            && (self.recipe.is_sendable(field) || !generated.is_proved);
        if self.recipe.is_open && is_default {
            return;
        }
        let was_doubted = entity.doubts.contains(field);
        self.generate(generated, entity);
        if was_doubted {
            entity.doubt(field);
        }
        done.push(field.clone());
    }

    fn generate(&mut self, generated: &GeneratedField, entity: &mut Entity) {
        let field = &generated.field;
        let builds_on_doubt = matches!(generated.rule, Rule::Increment(..) | Rule::Toggle)
            && entity.is_in_doubt(field);
        // This runs even if the value was observed, so that counters advance.
        let made = generated.evaluate(&entity.fields, &mut self.with);
        if generated.is_generated()
            && let Some(observed) = self.observed_value(field)
        {
            entity.set(field, Some(observed.clone()), true);
        } else if let Some(value) = made {
            entity.set(field, value, generated.is_proved && !builds_on_doubt);
        } else {
            let guess = entity
                .get(field)
                .or_else(|| self.latest_value(field))
                .cloned();
            entity.set(field, guess, false);
        }
    }

    fn observed_value(&self, field: &Path) -> Option<&Json> {
        field.get(self.observed?)
    }

    /// A field's value in the last entity of the kind that has it.
    fn latest_value(&self, field: &Path) -> Option<&Json> {
        let entities = self.with.store.entities(self.with.kind);
        entities.values().rev().find_map(|entity| entity.get(field))
    }

    /// Sets each derived field of a new entity whose sources are set.
    fn derive_new(&self, entity: &mut Entity, done: &mut Vec<Path>) {
        while let Some(derivation) = self
            .derivations
            .iter()
            .find(|derivation| self.is_ready(derivation, entity, done))
        {
            self.derive(derivation, entity, true);
            done.push(derivation.target.clone());
        }
    }

    /// Whether a derivation can give a field that a new entity still lacks.
    fn is_ready(&self, derivation: &Derivation, entity: &Entity, done: &[Path]) -> bool {
        let store = &*self.with.store;
        let sources = derivation.sources();
        let has_sources = sources
            .iter()
            .all(|source| overlaps_any(done, &source.own_path()));
        let is_blank = |source: &&Field| {
            source
                .get(&entity.fields, store)
                .is_none_or(|value| value.is_blank())
        };
        let is_baseless = !derivation.is_proved && sources.iter().all(is_blank);
        has_sources
            && !is_baseless
            && !overlaps_any(done, &derivation.target)
            && derivation
                .evaluate(&entity.fields, store, Some(self.with.now))
                .is_some()
    }

    /// Derives anew the fields whose sources an update changed, apart from those that are `done`.
    fn derive_changed(&self, old: &Entity, entity: &mut Entity, mut done: Vec<Path>) {
        for _ in 0..DERIVATION_PASSES {
            let changed = differences(&old.fields, &entity.fields);
            for derivation in self.derivations {
                if !self.follows_updates(derivation) || done.contains(&derivation.target) {
                    continue;
                }
                let sources = derivation.sources();
                if sources
                    .iter()
                    .any(|source| overlaps_any(&changed, &source.own_path()))
                {
                    self.derive(derivation, entity, derivation.follows.is_some());
                    done.push(derivation.target.clone());
                }
            }
        }
    }

    /// Where no recording tells, a derived field follows its sources unless it is the identity or callers set it.
    fn follows_updates(&self, derivation: &Derivation) -> bool {
        let target = &derivation.target;
        derivation.follows.unwrap_or_else(|| {
            !self.is_identity(target)
                && !self.recipe.is_sendable(target)
                && !self.recipe.chosen_at_creation.contains(target)
        })
    }

    /// `is_shown` says that recordings show the derivation to apply in such a write.
    fn derive(&self, derivation: &Derivation, entity: &mut Entity, is_shown: bool) {
        let store = &*self.with.store;
        let Some(mut value) = derivation.evaluate(&entity.fields, store, Some(self.with.now))
        else {
            entity.doubt(&derivation.target);
            return;
        };
        let is_stamp = matches!(derivation.formula, Formula::Table(..))
            && value.as_ref().and_then(Clock::of).is_some();
        if is_stamp && let Some(observed) = self.observed_value(&derivation.target) {
            value = Some(observed.clone());
        }
        let rests_on_doubt = derivation
            .sources()
            .iter()
            .any(|source| source.is_in_doubt(self.with.kind, entity, store));
        let is_recorded = value.is_some() && value == derivation.recorded_text;
        let is_sure = is_shown && (derivation.is_proved || is_recorded) && !rests_on_doubt;
        entity.set(&derivation.target, value, is_sure);
    }
}

fn overlaps_any(paths: &[Path], field: &Path) -> bool {
    paths.iter().any(|path| path.overlaps(field))
}

/// Whether a field needs no rule once `set` has its value: `set` is in it, or is above it and has no members.
///
/// `"owner": null` settles `owner.name`.
fn is_settled_by(field: &Path, set: &Path, entity: &Entity) -> bool {
    let has_no_members = |value: &Json| value.as_object().is_none() || value.is_blank();
    set.starts_with(field)
        || (field.starts_with(set) && entity.get(set).is_some_and(has_no_members))
}
