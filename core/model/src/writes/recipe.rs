//! How one operation makes or changes an entity, and the doing of it.

use afterwire_api::conventions::{BODY, PATH};

use super::assignments::Assignment;
use super::conversion::{Conversion, sorted};
use super::derivations::{Derivation, Formula};
use super::rules::{Circumstances, GeneratedField, Rule};
use crate::names;
use crate::prelude::*;
use crate::schema::Schema;
use crate::store::{Entity, UNSHOWN, slot_of};
use crate::values::{differences, leaves};
use crate::visit::argument_leaves;

/// How many entities show the type of a field.
const SAMPLES: usize = 20;

#[derive(Debug, Clone, Default)]
pub struct Recipe {
    pub assignments: Vec<Assignment>,
    pub generated_fields: Vec<GeneratedField>,
    /// Each argument that was recorded, with some of its values.
    pub recorded: Map<Path, Vec<Json>>,
    /// The arguments that every recorded call had.
    pub required: Vec<Path>,
    /// Where members go that have no assignment: prefixes of the argument's path and of the field's.
    pub mirrors: Vec<(Path, Path)>,
    /// Whether the application stores whatever it is sent, and no more.
    pub is_open: bool,
    /// For each object of the entity that was sent in part: whether the members that were left out were reset.
    pub resets: Map<Path, bool>,
    /// Whether the method says that what is sent is the whole entity.
    pub may_replace: bool,
    /// What fields are reset to.
    pub defaults: Vec<GeneratedField>,
    /// Fields that came out otherwise than these rules say.
    pub doubted: Set<Path>,
}

/// An entity as a write leaves it.
pub struct Outcome {
    pub entity: Entity,
    /// An argument for which the application might have turned the call down, and what is wrong with it.
    pub objection: Option<(Path, &'static str)>,
}

impl Outcome {
    fn object(&mut self, argument: &Path, fault: &'static str) {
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
    pub fn create(&mut self, outline: Json) -> Outcome {
        let mut outcome = Outcome {
            entity: Entity::new(outline),
            objection: None,
        };
        let mut done = Vec::from_iter(
            leaves(&outcome.entity.fields)
                .into_iter()
                .map(|(path, _)| path),
        );
        done.extend(self.assign(&mut outcome));
        let recipe = self.recipe;
        let is_omitted =
            |argument: &&Path| argument.first() == BODY && argument.get(self.with.input).is_none();
        if let Some(argument) = recipe
            .required
            .iter()
            .find(is_omitted)
            .filter(|_| !recipe.is_open)
        {
            outcome.object(argument, "is missing, and every recorded call has it");
        }

        // A derivation comes before a rule, so the fields that have none go first: they may be its sources.
        let has_derivation = |generated: &&GeneratedField| {
            self.derivations
                .iter()
                .any(|derivation| derivation.target == generated.field)
        };
        let (derived, plain): (Vec<_>, Vec<_>) =
            recipe.generated_fields.iter().partition(has_derivation);
        for generated in plain {
            self.run_once(generated, &mut outcome.entity, &mut done);
        }
        for generated in derived {
            self.derive_new(&mut outcome.entity, &mut done);
            self.run_once(generated, &mut outcome.entity, &mut done);
        }
        self.finish(outcome)
    }

    pub fn update(&mut self, old: &Entity) -> Outcome {
        let mut outcome = Outcome {
            entity: old.clone(),
            objection: None,
        };
        let assigned = self.assign(&mut outcome);
        self.reset_omitted(old, &assigned, &mut outcome.entity);
        let is_idle = !assigned.is_empty() && outcome.entity.fields == old.fields;
        for generated in &self.recipe.generated_fields {
            if generated.trigger.holds(self.with.input)
                && !assigned
                    .iter()
                    .any(|field| field.overlaps(&generated.field))
            {
                self.run(generated, &mut outcome.entity);
                // Many applications skip an update that changes nothing.
                if is_idle {
                    outcome.entity.doubt(&generated.field);
                }
            }
        }
        // One derived field may be the source of another.
        let mut done = assigned;
        for _ in 0..2 {
            let changed = differences(&old.fields, &outcome.entity.fields);
            for derivation in self
                .derivations
                .iter()
                .filter(|derivation| derivation.follows != Some(false))
            {
                let is_set_off = derivation
                    .sources()
                    .iter()
                    .any(|source| changed.iter().any(|path| path.overlaps(&source.own_path())));
                if is_set_off
                    && !done.contains(&derivation.target)
                    && !self.is_own_field(derivation)
                {
                    self.derive(
                        derivation,
                        &mut outcome.entity,
                        derivation.follows.is_some(),
                    );
                    done.push(derivation.target.clone());
                }
            }
        }
        self.finish(outcome)
    }

    /// Whether a field that only looks derived is one that callers set, or an identity.
    fn is_own_field(&self, derivation: &Derivation) -> bool {
        let is_identity =
            self.schema.kinds[self.with.kind].identity.as_ref() == Some(&derivation.target);
        derivation.follows.is_none()
            && (is_identity
                || self
                    .recipe
                    .assignments
                    .iter()
                    .any(|assignment| assignment.field == derivation.target))
    }

    fn finish(&self, mut outcome: Outcome) -> Outcome {
        self.recipe
            .doubted
            .iter()
            .for_each(|field| outcome.entity.doubt(field));
        outcome
    }

    /// Stores what the call sends. Gives the fields that it set.
    fn assign(&mut self, outcome: &mut Outcome) -> Vec<Path> {
        let (recipe, input) = (self.recipe, self.with.input);
        let mut assignments = Vec::from_iter(recipe.assignments.iter().map(Cow::Borrowed));
        for (argument, value) in argument_leaves(input) {
            let is_assigned = recipe
                .assignments
                .iter()
                .any(|assignment| assignment.covers(&argument));
            match recipe.recorded.get(&argument) {
                _ if (self.is_selecting)(&argument) || argument.first() == PATH => {}
                Some(values) if is_assigned && !recipe.is_open && !is_of_a_type(value, values) => {
                    outcome.object(&argument, "is of a type that no recording has")
                }
                Some(_) if is_assigned => {}
                Some(values) if !values.contains(value) => {
                    self.doubt_namesakes(&argument, &mut outcome.entity)
                }
                None if !is_assigned => match self.assignment_by_name(&argument, value) {
                    Some(assignment) => {
                        if !assignment.is_proved {
                            outcome.object(&argument, "is in no recording");
                        }
                        assignments.push(Cow::Owned(assignment));
                    }
                    None if crate::query::is_cache_buster(argument.last())
                        || argument.last() == "clientMutationId" => {}
                    None => {
                        outcome.object(&argument, "is in no recording");
                        outcome.entity.doubt(&Path::default());
                    }
                },
                _ => {}
            }
        }
        let mut assigned = Vec::new();
        for assignment in &assignments {
            let Some(sent) = assignment.sent(input, self.with.store) else {
                continue;
            };
            let entity = &mut outcome.entity;
            let value = sent
                .and_then(|sent| assignment.result(entity.get(&assignment.field), &sent, input));
            let builds_on_doubt = assignment.merge != super::conversion::Merge::Replace
                && entity.is_in_doubt(&assignment.field);
            let is_order_open = assignment.is_sorted.is_none()
                && value.as_ref().is_some_and(|value| sorted(value) != *value);
            let is_sure =
                assignment.is_proved && value.is_some() && !builds_on_doubt && !is_order_open;
            let is_strange = value.is_none();
            let had_root_doubt = entity.doubts.iter().any(Path::is_root);
            entity.set(
                &assignment.field,
                value.or_else(|| assignment.argument.get(input).cloned()),
                is_sure || had_root_doubt,
            );
            assigned.push(assignment.field.clone());
            if is_strange {
                outcome.object(&assignment.argument, "has a value unlike the recorded ones");
            }
        }
        assigned
    }

    /// An argument that goes to no field has a new value, on which a field of a like name may depend.
    fn doubt_namesakes(&self, argument: &Path, entity: &mut Entity) {
        let kind = &self.schema.kinds[self.with.kind];
        let is_namesake = |field: &Path| {
            names::likeness(argument.last_name(), field.last()) >= names::Likeness::SameNoun
                && kind.identity.as_ref() != Some(field)
        };
        let is_generated = |field: &Path| {
            self.recipe.generated_fields.iter().any(|generated| {
                generated.field == *field
                    && (generated.is_generated()
                        || matches!(generated.rule, Rule::Increment(..) | Rule::Choice(..)))
            })
        };
        kind.shape
            .leaves()
            .iter()
            .filter(|field| is_namesake(field) && !is_generated(field) && slot_of(field).is_none())
            .for_each(|field| entity.doubt(field));
    }

    /// Where a member that no recording has goes, by its name.
    fn assignment_by_name(&self, argument: &Path, value: &Json) -> Option<Assignment> {
        let kind = &self.schema.kinds[self.with.kind];
        let mirrored = self.mirrored(argument);
        if self.recipe.is_open
            && let Some(field) = mirrored.clone()
        {
            return Some(Assignment::plain(
                argument.clone(),
                field,
                Conversion::Same,
                true,
            ));
        }
        let named = || {
            kind.catalog
                .named(&names::stems(names::telling_step(argument)))
                .find(|field| field.is_direct() && !field.is_unshown())
                .map(crate::field::Field::own_path)
        };
        // A new member of an object that holds any, such as `labels`.
        let is_free = |field: &Path| {
            field.0.len() > 1
                && kind.shape.has(&field.parent())
                && self.recipe.resets.contains_key(&field.parent())
        };
        let field = mirrored
            .clone()
            .filter(|field| kind.shape.has(field))
            .or_else(named)
            .or(mirrored.filter(|field| field.0.len() > 1 || is_free(field)))?;
        let stored = Vec::from_iter(
            self.with
                .store
                .entities(self.with.kind)
                .values()
                .take(SAMPLES)
                .filter_map(|entity| entity.get(&field)),
        );
        let conversion = Conversion::likely(value, &stored, self.schema);
        (argument.first() == BODY)
            .then(|| Assignment::plain(argument.clone(), field, conversion, false))
    }

    fn mirrored(&self, argument: &Path) -> Option<Path> {
        let (sent, stored) = self
            .recipe
            .mirrors
            .iter()
            .find(|(sent, _)| argument.starts_with(sent))?;
        Some(stored.join(&argument.0[sent.0.len()..]))
    }

    /// Deals with the members that the entity has and the call leaves out of an object which it sends.
    fn reset_omitted(&mut self, old: &Entity, assigned: &[Path], entity: &mut Entity) {
        let recipe = self.recipe;
        let identity = self.schema.kinds[self.with.kind].identity.as_ref();
        for (field, holder) in omitted(recipe, self.with.input, &old.fields, assigned) {
            let is_generated = recipe
                .generated_fields
                .iter()
                .chain(recipe.defaults.iter().filter(|rule| rule.is_generated()))
                .any(|rule| rule.field == field);
            if is_generated
                || identity == Some(&field)
                || self.derivations.iter().any(|derivation| {
                    derivation.target == field && derivation.follows == Some(true)
                })
            {
                continue;
            }
            let default = recipe.defaults.iter().find(|rule| rule.field == field);
            let value = default
                .and_then(|rule| {
                    if let Rule::Constant(value) = &rule.rule {
                        value.clone()
                    } else {
                        None
                    }
                })
                .filter(|_| !recipe.is_open);
            let is_top = recipe.mirrors.iter().any(|(_, stored)| {
                *stored == holder
                    && (stored.is_root() || recipe.mirrors.len() > 1 || !recipe.may_replace)
            });
            let (resets, is_shown) = match recipe.resets.get(&holder) {
                Some(&resets) => (resets, true),
                None if is_top => (
                    recipe.may_replace && recipe.is_open,
                    !recipe.may_replace || recipe.is_open,
                ),
                None => (true, recipe.may_replace && recipe.is_open),
            };
            if old.get(&field) == value.as_ref() {
                continue;
            }
            if resets {
                entity.set(
                    &field,
                    value,
                    is_shown && default.is_none_or(|rule| rule.is_proved || recipe.is_open),
                );
            } else if !is_shown {
                entity.doubt(&field);
            }
        }
    }

    fn run_once(&mut self, generated: &GeneratedField, entity: &mut Entity, done: &mut Vec<Path>) {
        let is_blocked = |field: &Path| {
            field.starts_with(&generated.field)
                || (generated.field.starts_with(field)
                    && entity
                        .get(field)
                        .is_some_and(|value| value.as_object().is_none() || value.is_blank()))
        };
        if done.iter().any(is_blocked) {
            return;
        }
        let is_sendable = self
            .recipe
            .assignments
            .iter()
            .any(|assignment| assignment.field == generated.field);
        if self.recipe.is_open
            && matches!(generated.rule, Rule::Constant(_))
            && (is_sendable || !generated.is_proved)
        {
            return;
        }
        let is_doubted = entity.doubts.contains(&generated.field);
        self.run(generated, entity);
        if is_doubted {
            entity.doubt(&generated.field);
        }
        done.push(generated.field.clone());
    }

    fn run(&mut self, generated: &GeneratedField, entity: &mut Entity) {
        let field = &generated.field;
        let builds_on_doubt = matches!(generated.rule, Rule::Increment(..) | Rule::Toggle)
            && entity.is_in_doubt(field);
        let made = generated.evaluate(&entity.fields, &mut self.with);
        let observed = self
            .observed
            .filter(|_| generated.is_generated())
            .and_then(|observed| field.get(observed));
        match (observed, made) {
            (Some(observed), _) => entity.set(field, Some(observed.clone()), true),
            (None, Some(value)) => {
                entity.set(field, value, generated.is_proved && !builds_on_doubt)
            }
            (None, None) => {
                let stand_in = || {
                    self.with
                        .store
                        .entities(self.with.kind)
                        .values()
                        .rev()
                        .find_map(|other| other.get(field))
                };
                let value = entity.get(field).or_else(stand_in).cloned();
                entity.set(field, value, false);
            }
        }
    }

    /// Sets each derived field of a new entity whose sources are set.
    fn derive_new(&mut self, entity: &mut Entity, done: &mut Vec<Path>) {
        loop {
            let is_ready = |derivation: &&Derivation| {
                let has_sources = derivation
                    .sources()
                    .iter()
                    .all(|source| done.iter().any(|field| field.overlaps(&source.own_path())));
                let is_idle = !derivation.is_proved
                    && derivation.sources().iter().all(|source| {
                        source
                            .get(&entity.fields, self.with.store)
                            .is_none_or(|value| value.is_blank())
                    });
                has_sources
                    && !is_idle
                    && !done.iter().any(|field| field.overlaps(&derivation.target))
                    && derivation
                        .evaluate(&entity.fields, self.with.store, Some(self.with.now))
                        .is_some()
            };
            let Some(derivation) = self.derivations.iter().find(is_ready) else {
                return;
            };
            self.derive(derivation, entity, true);
            done.push(derivation.target.clone());
        }
    }

    fn derive(&mut self, derivation: &Derivation, entity: &mut Entity, is_shown: bool) {
        let store = &*self.with.store;
        let Some(value) = derivation.evaluate(&entity.fields, store, Some(self.with.now)) else {
            return entity.doubt(&derivation.target);
        };
        let is_stamp = matches!(derivation.formula, Formula::Table(..))
            && value
                .as_ref()
                .and_then(crate::values::clock::Clock::of)
                .is_some();
        let observed = self
            .observed
            .filter(|_| is_stamp)
            .and_then(|observed| derivation.target.get(observed));
        let rests_on_doubt = derivation
            .sources()
            .iter()
            .any(|source| source.is_in_doubt(self.with.kind, entity, store));
        entity.set(
            &derivation.target,
            observed.cloned().or(value),
            is_shown && derivation.is_proved && !rests_on_doubt,
        );
    }
}

/// The fields that an entity has and a call could have sent but did not, each with the nearest object above it that was sent.
pub fn omitted(
    recipe: &Recipe,
    input: &Json,
    fields: &Json,
    assigned: &[Path],
) -> Vec<(Path, Path)> {
    let mut found = Vec::new();
    for (field, _) in leaves(fields).into_iter().filter(|(field, _)| {
        field.first() != UNSHOWN && !assigned.iter().any(|own| own.overlaps(field))
    }) {
        let Some((sent, stored)) = recipe
            .mirrors
            .iter()
            .find(|(_, stored)| field.starts_with(stored) && field != *stored)
        else {
            continue;
        };
        let mut holders = (stored.0.len()..field.0.len())
            .rev()
            .map(|length| Path(field.0[..length].to_vec()));
        let is_sent = |holder: &Path| {
            sent.join(&holder.0[stored.0.len()..])
                .get(input)
                .is_some_and(|value| value.as_object().is_some())
        };
        let Some(holder) = holders.find(is_sent) else {
            continue;
        };
        let is_sendable = recipe.is_open
            || holder != *stored
            || recipe
                .assignments
                .iter()
                .any(|assignment| assignment.field == field)
            || (recipe.may_replace && !stored.is_root() && recipe.mirrors.len() == 1);
        if is_sendable {
            found.push((field, holder));
        }
    }
    found
}

/// Whether a value is of a type that some recorded ones have. Null and the empty text may be turned down where others are not.
fn is_of_a_type(value: &Json, recorded: &[Json]) -> bool {
    let is_empty_text = |value: &Json| value.as_str() == Some("");
    let is_alike = |known: &Json| {
        known.type_name() == value.type_name() && (!is_empty_text(value) || is_empty_text(known))
    };
    recorded.iter().any(is_alike) || recorded.iter().all(Json::is_null)
}
