//! Lets the writes of a kind learn from each other, and guesses what none of them shows.
//!
//! Each recipe goes in as its own calls show it. It comes out with, say, the `isbn` that only another operation was sent.

use afterwire_api::conventions::BODY;

use super::KindLearner;
use crate::history::Example;
use crate::names::Likeness;
use crate::prelude::*;
use crate::store::UNSHOWN;
use crate::visit::OperationId;
use crate::visit::verbs::Verb;
use crate::writes::assignments::{Assignment, likeness};
use crate::writes::conversion::Part;
use crate::writes::derivations::is_derived;
use crate::writes::recipe::{Omission, Recipe};
use crate::writes::rules::{GeneratedField, Rule, Trigger};
use crate::writes::{Write, guesses, is_selecting, mappings};

impl KindLearner<'_> {
    pub(super) fn share(&self, writes: &mut [(OperationId, Write)]) {
        // These are copies, so that nothing which is borrowed is lent on.
        let mut creates = Vec::new();
        let mut updates = Vec::new();
        for (operation, write) in writes.iter() {
            creates.extend(write.create.last().map(|(_, recipe)| recipe.clone()));
            updates.extend(write.update.clone().map(|recipe| (*operation, recipe)));
        }
        let update_recipes = updates.iter().map(|(_, recipe)| recipe);
        let donors: Vec<&Recipe> = creates.iter().chain(update_recipes).collect();

        for (operation, write) in writes {
            // A `PUT` to an address that was only seen to create may well update too.
            let is_put = self.visit.operations[*operation].verb == Verb::Put;
            if is_put && !write.selectors.is_empty() && write.update.is_none() {
                write.update = update_like_creation(write);
            }
            for (_, recipe) in &mut write.create {
                self.borrow_assignments(recipe, &donors, &|_| false);
            }

            let Some(recipe) = &mut write.update else {
                continue;
            };
            let is_selecting = |argument: &Path| is_selecting(&write.selectors, argument);
            // An action such as `archive` takes none of the members that an edit does.
            let is_edit = recipe
                .recorded
                .keys()
                .any(|argument| argument.first() == BODY && !is_selecting(argument));
            if is_edit {
                self.borrow_assignments(recipe, &donors, &is_selecting);
            }
            recipe.is_open = creates.iter().any(|create| create.is_open);
            recipe.defaults = creates
                .first()
                .map(|create| create.generated_fields.clone())
                .unwrap_or_default();
            let chosen = creates.iter().flat_map(|create| &create.assignments);
            recipe.chosen_at_creation = chosen
                .filter(|assignment| {
                    likeness(&assignment.argument, &assignment.field) == Likeness::Same
                })
                .map(|assignment| assignment.field.clone())
                .collect();
            let examples = self.updates_by(*operation);
            recipe.resets = self.resets(recipe, &examples);
            recipe.sent_in_part = sent_in_part(recipe, &examples);
            self.guess_unseen(*operation, recipe, &examples, &updates);
            self.doubt_unseen(recipe, &examples);
        }
    }

    /// Gives a recipe the members that other writes of the kind were seen to take.
    fn borrow_assignments(
        &self,
        recipe: &mut Recipe,
        donors: &[&Recipe],
        is_selecting: &dyn Fn(&Path) -> bool,
    ) {
        for donor in donors {
            for assignment in donor.assignments.iter().filter(|lent| can_be_lent(lent)) {
                if let Some(argument) = translate_argument(&assignment.argument, donor, recipe) {
                    let borrowed = Assignment {
                        argument,
                        ..assignment.clone()
                    };
                    self.adopt(recipe, borrowed, is_selecting);
                }
            }
        }
    }

    /// Puts a borrowed assignment in the place of the same guess, or adds it if no recorded call had its argument.
    fn adopt(
        &self,
        recipe: &mut Recipe,
        mut borrowed: Assignment,
        is_selecting: &dyn Fn(&Path) -> bool,
    ) {
        let same = recipe
            .assignments
            .iter_mut()
            .find(|known| known.argument == borrowed.argument && known.field == borrowed.field);
        if let Some(known) = same {
            if !known.is_proved {
                *known = borrowed;
            }
            return;
        }
        if is_selecting(&borrowed.argument) || recipe.recorded.contains_key(&borrowed.argument) {
            return;
        }
        let is_fixed =
            self.population.is_identity(&borrowed.field) || borrowed.field.first() == UNSHOWN;
        borrowed.is_proved = !is_fixed;
        recipe.assignments.push(borrowed);
    }

    /// For each object that updates sent in part: whether the members that they left out were reset.
    fn resets(&self, recipe: &Recipe, examples: &[Example<'_>]) -> Map<Path, bool> {
        let mut resets = Map::default();
        for example in examples {
            for omission in omissions(recipe, *example) {
                let field = &omission.field;
                if recipe.generates(field)
                    || is_derived(&self.derivations, field)
                    || self.population.is_identity(field)
                {
                    continue;
                }
                let Some(seen) = example.observe(field) else {
                    continue;
                };
                let is_at_default = |value: Option<&Json>| {
                    value.is_none_or(|value| is_default(recipe, field, value))
                };
                // A field that had its default already looks the same either way.
                if seen.is_shared() || is_at_default(seen.before.flatten()) {
                    continue;
                }
                let was_reset = seen.is_changed() && is_at_default(seen.after);
                *resets.entry(omission.holder).or_default() |= was_reset;
            }
        }
        resets
    }

    /// Adds rules for the fields that no example shows both before and after: those of other updates, or else guesses.
    fn guess_unseen(
        &self,
        operation: OperationId,
        recipe: &mut Recipe,
        examples: &[Example<'_>],
        updates: &[(OperationId, Recipe)],
    ) {
        let borrowed = updates
            .iter()
            .filter(|(other, _)| *other != operation)
            .flat_map(|(_, other)| &other.generated_fields)
            .filter(|generated| moves_at_every_call(generated))
            .map(|generated| GeneratedField {
                is_proved: false,
                ..generated.clone()
            });
        let guessed = guesses::at_update(
            self.population,
            &self.visit.operations[operation],
            !recipe.assignments.is_empty(),
        );
        for generated in borrowed.chain(guessed) {
            let has_rule = recipe
                .generated_fields
                .iter()
                .any(|known| known.field == generated.field);
            if !has_rule && !is_seen_around(examples, &generated.field) {
                recipe.generated_fields.push(generated);
            }
        }
    }

    /// Puts in doubt the fields that an update may have changed while nobody looked.
    fn doubt_unseen(&self, recipe: &mut Recipe, examples: &[Example<'_>]) {
        let mut unseen = self.population.kind.shape.leaves();
        unseen.retain(|field| {
            !is_seen_around(examples, field) && !self.population.is_identity(field)
        });

        // With nothing to go by, it may change anything.
        let has_effect = !recipe.assignments.is_empty()
            || recipe
                .generated_fields
                .iter()
                .any(|generated| generated.is_proved && !generated.is_generated());
        if !has_effect {
            let shown = unseen.iter().filter(|field| field.first() != UNSHOWN);
            recipe.doubted.extend(shown.cloned());
        }
        // A member that was never read back may be stored under any like name.
        for argument in recipe.recorded.keys() {
            if argument.first() == BODY && !recipe.covers(argument) {
                let namesakes = unseen
                    .iter()
                    .filter(|field| likeness(argument, field) > Likeness::None);
                recipe.doubted.extend(namesakes.cloned());
            }
        }
    }
}

/// A recipe that replaces an entity with the members from which the write would create one.
fn update_like_creation(write: &Write) -> Option<Recipe> {
    let (_, creation) = write.create.last()?;
    let mut recipe = creation.clone();
    recipe
        .assignments
        .retain(|assignment| !write.is_selecting(&assignment.argument));
    recipe.generated_fields.clear();
    recipe.may_replace = true;
    Some(recipe)
}

/// Whether an assignment says how a field is sent, and not what one operation does to it, as appending does.
fn can_be_lent(assignment: &Assignment) -> bool {
    assignment.is_proved
        && assignment.merge.replaces()
        && !matches!(assignment.part, Part::Members(_))
}

/// Where the calls of `recipe` would have an argument of `donor`: `/body/book/title` may be `/body/patch/title`.
fn translate_argument(argument: &Path, donor: &Recipe, recipe: &Recipe) -> Option<Path> {
    let theirs = mappings::for_argument(&donor.mappings, argument)?;
    if let Some(ours) = recipe
        .mappings
        .iter()
        .find(|ours| ours.stored == theirs.stored)
    {
        return Some(ours.argument_for(&theirs.field_for(argument)));
    }
    let knows_nothing =
        recipe.mappings.is_empty() && recipe.assignments.iter().all(|known| !known.is_proved);
    knows_nothing.then(|| argument.clone())
}

/// Whether a value is blank, or is what a new entity has in that field.
fn is_default(recipe: &Recipe, field: &Path, value: &Json) -> bool {
    value.is_blank()
        || recipe
            .defaults
            .iter()
            .any(|default| default.field == *field && default.rule.constant() == Some(value))
}

/// Whether a field gets a new value whatever is sent, as `updated_at` and `version` do.
fn moves_at_every_call(generated: &GeneratedField) -> bool {
    generated.trigger == Trigger::Always
        && (generated.is_generated() || matches!(generated.rule, Rule::Increment(..)))
}

/// Whether some example shows a field both before and after its write.
fn is_seen_around(examples: &[Example<'_>], field: &Path) -> bool {
    examples
        .iter()
        .filter_map(|example| example.observe(field))
        .any(|seen| seen.before.is_some())
}

/// What a recorded update left out of its entity.
fn omissions(recipe: &Recipe, example: Example<'_>) -> Vec<Omission> {
    let assigned: Vec<Path> = recipe
        .assignments
        .iter()
        .filter(|assignment| assignment.is_in(example.input()))
        .map(|assignment| assignment.field.clone())
        .collect();
    recipe.omissions(example.input(), &example.before(), &assigned)
}

/// The objects of which some recorded update sent only a part.
fn sent_in_part(recipe: &Recipe, examples: &[Example<'_>]) -> Set<Path> {
    let omitted = examples
        .iter()
        .flat_map(|&example| omissions(recipe, example));
    omitted.map(|omission| omission.holder).collect()
}
