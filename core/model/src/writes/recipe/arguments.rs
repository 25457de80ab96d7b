//! Puts a call's arguments into an entity's fields, and objects to those that are unlike the recorded ones.

use afterwire_api::conventions::{BODY, PATH};

use super::{Outcome, RecipeRun};
use crate::names::{self, Likeness};
use crate::prelude::*;
use crate::query::is_cache_buster;
use crate::store::{Entity, slot_of};
use crate::visit::argument_leaves;
use crate::writes::assignments::{Assignment, field_named};
use crate::writes::conversion::{Conversion, Merge, sorted};
use crate::writes::rules::Rule;
use crate::writes::{CLIENT_MUTATION_ID, mappings};

/// How many entities show the type of a field.
const SAMPLES: usize = 20;

impl RecipeRun<'_, '_> {
    /// Stores what the call sends. Gives the fields that it set.
    pub(super) fn assign(&self, outcome: &mut Outcome) -> Vec<Path> {
        let by_name = self.check_arguments(outcome);
        let mut assigned = Vec::new();
        for assignment in self.recipe.assignments.iter().chain(&by_name) {
            if let Some(converted) = assignment.sent(self.with.input, self.with.store) {
                self.apply(assignment, converted, outcome);
                assigned.push(assignment.field.clone());
            }
        }
        assigned
    }

    /// Objects if the body lacks a member that every recorded one has.
    pub(super) fn check_required(&self, outcome: &mut Outcome) {
        if self.recipe.is_open {
            return;
        }
        let is_missing =
            |argument: &&Path| argument.first() == BODY && argument.get(self.with.input).is_none();
        if let Some(argument) = self.recipe.required.iter().find(is_missing) {
            outcome.object_to(argument, "is missing, and every recorded call has it");
        }
    }

    /// Compares the arguments with the recorded ones. Gives assignments for those that no recording has.
    fn check_arguments(&self, outcome: &mut Outcome) -> Vec<Assignment> {
        let recipe = self.recipe;
        let mut by_name = Vec::new();
        for (argument, value) in argument_leaves(self.with.input) {
            if (self.is_selecting)(&argument) || argument.first() == PATH {
                continue;
            }
            let is_assigned = recipe.covers(&argument);
            match recipe.recorded.get(&argument) {
                Some(values) if is_assigned => {
                    if !recipe.is_open && !has_recorded_type(value, values) {
                        outcome.object_to(&argument, "is of a type that no recording has");
                    }
                }
                Some(values) => {
                    if !values.contains(value) {
                        self.doubt_namesakes(&argument, &mut outcome.entity);
                    }
                }
                None if is_assigned => {}
                None => by_name.extend(self.place_unrecorded(&argument, value, outcome)),
            }
        }
        by_name
    }

    /// The assignment for an argument that no recording has. If there is none, the argument may change anything.
    fn place_unrecorded(
        &self,
        argument: &Path,
        value: &Json,
        outcome: &mut Outcome,
    ) -> Option<Assignment> {
        if let Some(assignment) = self.assignment_by_name(argument, value) {
            if !assignment.is_proved {
                outcome.object_to(argument, "is in no recording");
            }
            return Some(assignment);
        }
        let is_harmless = is_cache_buster(argument.last()) || argument.last() == CLIENT_MUTATION_ID;
        if !is_harmless {
            outcome.object_to(argument, "is in no recording");
            outcome.entity.doubt(&Path::default());
        }
        None
    }

    /// Sets an assignment's field. What cannot be converted or merged is stored as it was sent, with an objection.
    fn apply(&self, assignment: &Assignment, converted: Option<Json>, outcome: &mut Outcome) {
        let input = self.with.input;
        let field = &assignment.field;
        let entity = &mut outcome.entity;
        // If all of the entity is in doubt, the field needs no doubt of its own.
        let has_root_doubt = entity.doubts.iter().any(Path::is_root);
        let result = converted.and_then(|sent| assignment.result(entity.get(field), &sent, input));
        let Some(value) = result else {
            entity.set(
                field,
                assignment.argument.get(input).cloned(),
                has_root_doubt,
            );
            outcome.object_to(&assignment.argument, "has a value unlike the recorded ones");
            return;
        };
        let builds_on_doubt = assignment.merge != Merge::Replace && entity.is_in_doubt(field);
        let is_order_unknown = assignment.is_sorted.is_none() && sorted(&value) != value;
        let sent = assignment.argument.get(input);
        let is_plain = sent.is_none_or(|sent| assignment.conversion.is_plain_for(sent));
        let is_sure = assignment.is_proved && is_plain && !builds_on_doubt && !is_order_unknown;
        entity.set(field, Some(value), is_sure || has_root_doubt);
    }

    /// An argument that goes to no field has a new value, on which a field of a like name may depend.
    fn doubt_namesakes(&self, argument: &Path, entity: &mut Entity) {
        for field in self.kind().shape.leaves() {
            let is_namesake =
                names::likeness(argument.last_name(), field.last()) >= Likeness::SameNoun;
            if is_namesake
                && !self.is_identity(&field)
                && !self.has_varying_rule(&field)
                && slot_of(&field).is_none()
            {
                entity.doubt(&field);
            }
        }
    }

    /// Whether a rule already explains why a field differs from call to call.
    fn has_varying_rule(&self, field: &Path) -> bool {
        self.recipe
            .generated_fields
            .iter()
            .filter(|generated| generated.field == *field)
            .any(|generated| {
                generated.is_generated()
                    || matches!(generated.rule, Rule::Increment(..) | Rule::Choice(..))
            })
    }

    /// Where a member that no recording has goes, by its name.
    fn assignment_by_name(&self, argument: &Path, value: &Json) -> Option<Assignment> {
        let mapping = mappings::for_argument(&self.recipe.mappings, argument);
        let mapped = mapping.map(|mapping| mapping.field_for(argument));
        if self.recipe.is_open
            && let Some(field) = mapped
        {
            return Some(Assignment::plain(
                argument.clone(),
                field,
                Conversion::Same,
                true,
            ));
        }
        if argument.first() != BODY {
            return None;
        }
        let field = self.likely_field(argument, mapped)?;
        let entities = self.with.store.entities(self.with.kind).values();
        let stored: Vec<&Json> = entities
            .take(SAMPLES)
            .filter_map(|entity| entity.get(&field))
            .collect();
        let conversion = Conversion::likely(value, &stored, self.schema);
        Some(Assignment::plain(
            argument.clone(),
            field,
            conversion,
            false,
        ))
    }

    /// The field that a mapping gives if the kind has it, or else the one of the argument's name.
    fn likely_field(&self, argument: &Path, mapped: Option<Path>) -> Option<Path> {
        let kind = self.kind();
        if mapped.as_ref().is_some_and(|field| kind.shape.has(field)) {
            return mapped;
        }
        // A nested object, such as `labels`, may hold any member.
        let new_member = mapped.filter(|field| field.0.len() > 1);
        field_named(kind, names::telling_step(argument)).or(new_member)
    }
}

/// Whether a value is of a type that some recorded ones have.
///
/// Null, the empty text, a fraction and a negative number may be turned down where others are not.
fn has_recorded_type(value: &Json, recorded: &[Json]) -> bool {
    let is_empty_text = |value: &Json| value.as_str() == Some("");
    let is_fraction = |value: &Json| value.as_f64().is_some() && value.to_integer().is_none();
    let is_negative = |value: &Json| value.as_f64().is_some_and(|number| number < 0.0);
    let oddities: [&dyn Fn(&Json) -> bool; 3] = [&is_empty_text, &is_fraction, &is_negative];
    let is_alike = |known: &Json| {
        let shares_oddities = oddities
            .iter()
            .all(|is_odd| !is_odd(value) || is_odd(known));
        known.type_name() == value.type_name() && shares_oddities
    };
    recorded.iter().any(is_alike) || recorded.iter().all(Json::is_null)
}
