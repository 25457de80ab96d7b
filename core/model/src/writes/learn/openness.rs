//! Tells from the recipe of a creation whether the application stores whatever it is sent, as a document store does.

use afterwire_api::conventions::BODY;

use super::KindLearner;
use crate::history::Example;
use crate::prelude::*;
use crate::writes::conversion::Conversion;
use crate::writes::derivations::is_derived;
use crate::writes::mappings;
use crate::writes::recipe::Recipe;
use crate::writes::rules::Rule;

impl KindLearner<'_> {
    /// Whether all that was sent was stored as it was, and what was left out stayed out.
    pub(super) fn is_open(&self, recipe: &Recipe, examples: &[Example<'_>]) -> bool {
        let mut beside_sent = recipe
            .generated_fields
            .iter()
            .filter(|generated| is_beside_sent(recipe, &generated.field));
        let has_default = beside_sent.clone().any(|generated| {
            matches!(generated.rule, Rule::Constant(Some(_)))
                && !is_derived(&self.derivations, &generated.field)
                && is_seen_unsent(recipe, examples, &generated.field)
        });
        let leaves_out = beside_sent
            .any(|generated| matches!(generated.rule, Rule::Constant(None)) && generated.is_proved);
        stores_all_as_sent(recipe)
            && !has_default
            && (leaves_out || self.population.kind.is_document())
    }
}

/// Whether each recorded member of the entity is proved to be stored unconverted.
fn stores_all_as_sent(recipe: &Recipe) -> bool {
    let is_stored_as_sent = |argument: &Path| {
        recipe.assignments.iter().any(|assignment| {
            assignment.covers(argument)
                && assignment.conversion == Conversion::Same
                && assignment.is_proved
        })
    };
    let mut members = recipe
        .recorded
        .keys()
        .filter(|argument| mappings::for_argument(&recipe.mappings, argument).is_some());
    !recipe.mappings.is_empty() && members.all(is_stored_as_sent)
}

/// Whether a field is in the same object as one that a member of the body goes to.
fn is_beside_sent(recipe: &Recipe, field: &Path) -> bool {
    recipe.assignments.iter().any(|assignment| {
        assignment.field.parent() == field.parent() && assignment.argument.first() == BODY
    })
}

/// Whether some entity had a field after a call that did not send it.
fn is_seen_unsent(recipe: &Recipe, examples: &[Example<'_>], field: &Path) -> bool {
    examples.iter().any(|example| {
        let is_sent = recipe
            .assignments
            .iter()
            .any(|assignment| assignment.field == *field && assignment.is_in(example.input()));
        !is_sent && field.get(&example.after()).is_some()
    })
}
