//! Gives each operation its assignments: those that its examples show, and then those that only names suggest.

use afterwire_api::conventions::PATH;

use super::KindLearner;
use crate::history::Example;
use crate::intent::Intent;
use crate::names;
use crate::prelude::*;
use crate::visit::{OperationId, argument_leaves};
use crate::writes::assignments::{self, Assignment, field_named};
use crate::writes::conversion::Conversion;
use crate::writes::{is_selecting, mappings};

impl KindLearner<'_> {
    pub(super) fn learn_assignments(&mut self, operation: OperationId) {
        let intent = &self.intents.writes[&operation];
        let at_creation = self.creation_assignments(intent, &self.creations_by(operation));
        let at_update = self.update_assignments(intent, &self.updates_by(operation));
        self.assignments.at_creation.insert(operation, at_creation);
        self.assignments.at_update.insert(operation, at_update);
    }

    fn creation_assignments(&self, intent: &Intent, examples: &[Example<'_>]) -> Vec<Assignment> {
        let mut found = self.shown_assignments(examples, &|_| false);
        self.add_addresses(intent, &mut found);
        self.add_guesses(examples, &|_| false, &mut found);
        found
    }

    fn update_assignments(&self, intent: &Intent, examples: &[Example<'_>]) -> Vec<Assignment> {
        let is_selecting = |argument: &Path| is_selecting(&intent.selectors, argument);
        let mut found = self.shown_assignments(examples, &is_selecting);
        self.add_guesses(examples, &is_selecting, &mut found);
        found
    }

    fn shown_assignments(
        &self,
        examples: &[Example<'_>],
        is_selecting: &dyn Fn(&Path) -> bool,
    ) -> Vec<Assignment> {
        let learner = assignments::Learner {
            schema: self.schema,
            population: self.population,
            examples,
            is_selecting,
        };
        learner.learn()
    }

    /// A new entity is found by what named it: `PUT /buckets/{name}` sets `name`.
    fn add_addresses(&self, intent: &Intent, found: &mut Vec<Assignment>) {
        for (argument, field) in intent.selectors.iter().flat_map(|selector| &selector.terms) {
            if !field.is_direct() || field.is_unshown() || argument.first() != PATH {
                continue;
            }
            let field = field.own_path();
            // The path has the name as it is, whatever else it may be made from.
            found.retain(|known| {
                known.field != field
                    || known.argument.first() == PATH
                    || known.conversion == Conversion::Same
            });
            if found.iter().any(|known| known.field == field) {
                continue;
            }
            // A part of a path is always text.
            let conversion = self.likely_conversion(&"".into(), &field);
            found.push(Assignment::plain(argument.clone(), field, conversion, true));
        }
    }

    /// What was sent and never read back goes to the field of its name, as a guess.
    fn add_guesses(
        &self,
        examples: &[Example<'_>],
        is_selecting: &dyn Fn(&Path) -> bool,
        found: &mut Vec<Assignment>,
    ) {
        for (argument, value) in examples
            .iter()
            .flat_map(|example| argument_leaves(example.input()))
        {
            let Some(field) = self.likely_field(&argument, found) else {
                continue;
            };
            let is_read_back = examples.iter().any(|example| {
                argument.get(example.input()).is_some() && example.observe(&field).is_some()
            });
            // A text whose length is stored is itself stored somewhere else.
            let is_stored = found
                .iter()
                .any(|known| known.covers(&argument) && known.conversion != Conversion::Length);
            if is_read_back || is_selecting(&argument) || is_stored {
                continue;
            }
            let conversion = self.likely_conversion(value, &field);
            found.push(Assignment::plain(argument, field, conversion, false));
        }
    }

    /// The field of an argument's name. Failing that, in a kind with no schema, a new one beside those sent with it.
    fn likely_field(&self, argument: &Path, found: &[Assignment]) -> Option<Path> {
        let kind = self.population.kind;
        // A body that is one value is the entity's value.
        let name = if argument.0.len() == 1 {
            "value"
        } else {
            names::telling_step(argument)
        };
        if let Some(field) = field_named(kind, name) {
            return Some(field);
        }
        let mappings = mappings::learn(found);
        let mapping = mappings::for_argument(&mappings, argument)?;
        kind.is_document().then(|| mapping.field_for(argument))
    }

    fn likely_conversion(&self, sent: &Json, field: &Path) -> Conversion {
        Conversion::likely(sent, &self.population.values(field), self.schema)
    }
}
