//! Learns the recipes of all writes, one kind at a time.

use afterwire_api::conventions::{BODY, PATH};
use jiff::Timestamp;

use super::assignments::{self, Assignment};
use super::conversion::{Conversion, Merge, Part};
use super::derivations::{Derivation, Population};
use super::effects::Effects;
use super::recipe::{Recipe, omitted};
use super::rules::{GeneratedField, Rule, Trigger};
use super::{Write, Writes, creations, guesses, updates};
use crate::census::Census;
use crate::history::{EntityHistory, Example, FieldChange, examples};
use crate::intent::{Act, Intent, Intents};
use crate::names::{self, Likeness};
use crate::prelude::*;
use crate::schema::Schema;
use crate::store::{KindId, Store, UNSHOWN, scope_path};
use crate::values::leaves;
use crate::visit::verbs::Verb;
use crate::visit::{OperationId, Visit, argument_leaves};

/// From how many calls of an operation, and from how many entities of a kind, rules are learned.
const EXAMPLES: usize = 24;
const ENTITIES: usize = 48;

/// What the learners of one recipe share.
pub struct Lesson<'l> {
    pub visit: &'l Visit,
    pub population: &'l Population<'l>,
    /// The assignments of each operation on this kind: for its births, and for its updates.
    pub assigned: &'l Map<(OperationId, bool), Vec<Assignment>>,
    pub may_replace: bool,
    pub toggles: bool,
}

impl Lesson<'_> {
    pub fn time(&self, example: Example<'_>) -> Timestamp {
        self.visit.steps[example.recorded_write().step].time
    }

    /// Whether one of the writes that may have changed a field sent it.
    pub fn is_assigned(&self, example: Example<'_>, seen: &FieldChange<'_>, field: &Path) -> bool {
        example.history.recorded_writes[seen.suspects.clone()]
            .iter()
            .any(|(operation, recorded_write)| {
                let assignments = self
                    .assigned
                    .get(&(*operation, matches!(recorded_write.act, Act::Create { .. })))
                    .into_iter()
                    .flatten();
                assignments
                    .filter(|assignment| assignment.field.overlaps(field))
                    .any(|assignment| {
                        assignment
                            .sent(&recorded_write.input, self.population.store)
                            .is_some()
                    })
            })
    }
}

/// `preexisting` has the entities that no recorded write made.
pub fn learn(
    visit: &Visit,
    schema: &Schema,
    census: &Census<'_>,
    preexisting: &Store,
    intents: &Intents,
    histories: &[EntityHistory<'_>],
    effects: Effects,
) -> Writes {
    let examples = examples(histories);
    let mut writes = Writes {
        effects,
        ..Writes::default()
    };
    let mut by_kind: Vec<Vec<OperationId>> = vec![Vec::new(); schema.kinds.len()];
    intents
        .writes
        .iter()
        .for_each(|(&operation, intent)| by_kind[intent.kind].push(operation));

    for (kind, operations) in by_kind.into_iter().enumerate() {
        let mut all = Vec::from_iter(
            operations
                .iter()
                .filter_map(|operation| examples.get(operation))
                .flatten()
                .copied(),
        );
        all.sort_by_key(|example| example.recorded_write().step);
        // The census may have put together values of different times for an entity that was changed.
        let changed = Vec::from_iter(histories.iter().filter(|history| {
            history.kind == kind
                && history
                    .recorded_writes
                    .iter()
                    .any(|(_, recorded_write)| matches!(recorded_write.act, Act::Update { .. }))
        }));
        let first_versions: Map<&Name, &Json> = changed
            .iter()
            .filter_map(|history| {
                Some((
                    history.key.as_ref()?,
                    history
                        .versions
                        .iter()
                        .map(|version| &version.first)
                        .find(|fields| fields.members().count() > 1)?,
                ))
            })
            .collect();
        let chosen = spread(census.store.entities(kind).iter().collect(), ENTITIES);
        let shapes = |key: &Name| {
            distinct(census.of(kind, key).map(|observation| observation.view))
                .into_iter()
                .map(|view| &schema.views[view].shape)
                .collect()
        };
        let population = Population {
            kind: &schema.kinds[kind],
            samples: chosen
                .iter()
                .map(|(key, entity)| {
                    first_versions
                        .get(*key)
                        .copied()
                        .unwrap_or(&entity.fields)
                        .clone()
                })
                .collect(),
            shapes: chosen.iter().map(|(key, _)| shapes(key)).collect(),
            updates: spread(
                all.iter()
                    .copied()
                    .filter(|example| matches!(example.recorded_write().act, Act::Update { .. }))
                    .collect(),
                ENTITIES,
            ),
            store: &census.store,
        };
        let mut learner = Learner {
            visit,
            schema,
            intents,
            preexisting,
            kind,
            derivations: population.derivations(),
            population: &population,
            maintained: writes.effects.maintained(kind),
            followed: writes.effects.followed(kind),
            all: &all,
            assigned: Map::default(),
        };
        operations
            .iter()
            .for_each(|&operation| learner.learn_assignments(operation));
        let mut own = Vec::from_iter(
            operations
                .iter()
                .map(|&operation| (operation, learner.learn_write(operation))),
        );
        learner.share(&mut own);
        writes.operations.extend(own);
        writes.derivations.push(learner.derivations);
    }
    writes
}

struct Learner<'l> {
    visit: &'l Visit,
    schema: &'l Schema,
    intents: &'l Intents,
    preexisting: &'l Store,
    kind: KindId,
    population: &'l Population<'l>,
    derivations: Vec<Derivation>,
    maintained: Vec<Path>,
    /// Those, and the lists that mirror the references of others.
    followed: Vec<Path>,
    /// The examples of all operations on the kind.
    all: &'l [Example<'l>],
    assigned: Map<(OperationId, bool), Vec<Assignment>>,
}

impl<'l> Learner<'l> {
    fn examples(&self, operation: OperationId, are_creations: bool) -> Vec<Example<'l>> {
        let is_wanted = |example: &Example<'_>| match example.recorded_write().act {
            Act::Create { .. } => are_creations,
            Act::Update { .. } => !are_creations,
            Act::Delete { .. } => false,
        };
        spread(
            self.all
                .iter()
                .copied()
                .filter(|example| {
                    example.history.recorded_writes[example.index].0 == operation
                        && is_wanted(example)
                })
                .collect(),
            EXAMPLES,
        )
    }

    fn learn_assignments(&mut self, operation: OperationId) {
        for are_creations in [true, false] {
            let assignments = self.assignments(
                &self.intents.writes[&operation],
                &self.examples(operation, are_creations),
                are_creations,
            );
            self.assigned
                .insert((operation, are_creations), assignments);
        }
    }

    fn assignments(
        &self,
        intent: &Intent,
        examples: &[Example<'_>],
        are_creations: bool,
    ) -> Vec<Assignment> {
        let is_selecting = |argument: &Path| {
            !are_creations
                && intent
                    .selectors
                    .iter()
                    .any(|selector| selector.uses(argument))
        };
        let learner = assignments::Learner {
            schema: self.schema,
            population: self.population,
            examples,
            is_selecting: &is_selecting,
        };
        let mut found = learner.learn();
        // A new entity is found by what named it.
        for (argument, field) in intent
            .selectors
            .iter()
            .flat_map(|selector| &selector.terms)
            .filter(|(argument, field)| {
                are_creations
                    && field.is_direct()
                    && !field.is_unshown()
                    && argument.first() == PATH
            })
        {
            let field = field.own_path();
            if !found.iter().any(|known| known.field == field) {
                let conversion =
                    Conversion::likely(&"".into(), &self.population.values(&field), self.schema);
                found.push(Assignment::plain(argument.clone(), field, conversion, true));
            }
        }
        // What was sent and never read back goes to the field of its name, as a guess.
        for (argument, value) in examples
            .iter()
            .flat_map(|example| argument_leaves(example.input()))
        {
            // A body that is one value is the entity's value.
            let stems = names::stems(if argument.0.len() == 1 {
                "value"
            } else {
                names::telling_step(&argument)
            });
            let mut named = self.population.kind.catalog.named(&stems);
            let field = named
                .find(|field| field.is_direct() && !field.is_unshown())
                .map(crate::field::Field::own_path);
            let field = field.or_else(|| self.unseen_member(&argument, &found));
            let is_unseen = |field: &Path| {
                examples.iter().all(|example| {
                    argument.get(example.input()).is_none() || example.observe(field).is_none()
                })
            };
            if let Some(field) = field.filter(|field| {
                is_unseen(field)
                    && !is_selecting(&argument)
                    && !found.iter().any(|known| known.covers(&argument))
            }) {
                let conversion =
                    Conversion::likely(value, &self.population.values(&field), self.schema);
                found.push(Assignment::plain(argument, field, conversion, false));
            }
        }
        found
    }

    /// Where a member goes that no entity was seen with: beside the others that were sent with it, if the kind has no schema.
    fn unseen_member(&self, argument: &Path, found: &[Assignment]) -> Option<Path> {
        let (sent, stored) = assignments::mirrors(found)
            .into_iter()
            .find(|(sent, _)| argument.starts_with(sent))?;
        self.population
            .kind
            .is_document()
            .then(|| stored.join(&argument.0[sent.0.len()..]))
    }

    fn learn_write(&mut self, operation: OperationId) -> Write {
        let (intent, definition) = (
            &self.intents.writes[&operation],
            &self.visit.operations[operation],
        );
        let has_scope =
            |(slot, _): &&(Name, Path)| self.population.kind.shape.has(&scope_path(slot));
        let sent = intent
            .recorded_writes
            .first()
            .map(|recorded_write| argument_leaves(&recorded_write.input))
            .unwrap_or_default();
        let naming = sent
            .into_iter()
            .filter(|(argument, _)| {
                argument.first() != PATH && names::is_identity(argument.last_name())
            })
            .map(|(argument, _)| {
                (
                    Name::from(names::noun(names::telling_step(&argument))),
                    argument,
                )
            });
        let mut write = Write {
            kind: self.kind,
            each: intent.each.clone(),
            selectors: intent.selectors.clone(),
            scopes: distinct(
                definition
                    .slots
                    .iter()
                    .cloned()
                    .chain(naming)
                    .filter(|slot| has_scope(&slot)),
            ),
            create: Vec::new(),
            update: None,
            deletes: intent
                .recorded_writes
                .iter()
                .any(|recorded_write| matches!(recorded_write.act, Act::Delete { .. }))
                || (intent.recorded_writes.is_empty() && definition.verb == Verb::Delete),
        };
        let creations = self.examples(operation, true);
        for (scope, own) in unlike_scopes(&write, &creations) {
            let is_in_scope = |fields: &Json| {
                write
                    .scopes
                    .iter()
                    .zip(scope.items())
                    .all(|((slot, _), value)| scope_path(slot).get(fields) == Some(value))
            };
            let known = self
                .population
                .samples
                .iter()
                .cloned()
                .zip(self.population.shapes.iter().cloned());
            let (samples, shapes) = known.filter(|(fields, _)| is_in_scope(fields)).unzip();
            let population = Population {
                samples,
                shapes,
                updates: Vec::new(),
                ..*self.population
            };
            let recipe = self.create_recipe(operation, &own, &population);
            write.create.push((Some(scope), recipe));
        }
        if !creations.is_empty() {
            let mut recipe = self.create_recipe(operation, &creations, self.population);
            if !write.create.is_empty() && !recipe.is_open {
                // Another scope has a shape of its own.
                recipe.generated_fields.retain(|generated| {
                    generated.is_proved && !matches!(generated.rule, Rule::Constant(None))
                });
                recipe.doubted.insert(Path::default());
                recipe.is_open = true;
            }
            write.create.push((None, recipe));
        }
        let updates = self.examples(operation, false);
        if !updates.is_empty() {
            write.update = Some(self.update_recipe(operation, &updates, &write));
        }
        write
    }

    fn lesson<'s>(&'s self, operation: OperationId, population: &'s Population<'s>) -> Lesson<'s> {
        let definition = &self.visit.operations[operation];
        let may_replace = definition.verb == Verb::Put || definition.verb == Verb::Create;
        let toggles = names::Words(&["toggle", "flip"]).are_in(&definition.label());
        Lesson {
            visit: self.visit,
            population,
            assigned: &self.assigned,
            may_replace,
            toggles,
        }
    }

    fn create_recipe(
        &mut self,
        operation: OperationId,
        examples: &[Example<'_>],
        population: &Population<'_>,
    ) -> Recipe {
        let mut recipe = bare_recipe(self.assigned[&(operation, true)].clone(), examples);
        let all_creations = Vec::from_iter(
            self.all
                .iter()
                .copied()
                .filter(|example| example.is_creation()),
        );
        let mut derivations = core::mem::take(&mut self.derivations);
        let lesson = self.lesson(operation, population);
        let learner = creations::Learner {
            lesson: &lesson,
            kind: self.kind,
            examples,
            assignments: &recipe.assignments,
            preexisting: self.preexisting,
            all_creations: &all_creations,
        };
        recipe.generated_fields = learner.learn(&mut derivations);
        self.derivations = derivations;
        // Nothing refers to a new entity yet.
        for generated in recipe
            .generated_fields
            .iter_mut()
            .filter(|generated| !generated.is_proved && self.followed.contains(&generated.field))
        {
            let model = self
                .population
                .values(&generated.field)
                .into_iter()
                .find(|value| value.as_list().is_some() || value.as_f64().is_some());
            model.into_iter().for_each(|model| {
                *generated = GeneratedField::new(
                    &generated.field,
                    Rule::Constant(Some(crate::values::blank(model))),
                    true,
                )
            });
        }
        recipe.is_open = self.is_open(&recipe, examples);
        recipe
    }

    /// Whether all that was sent was stored as it was, and what was left out stayed out.
    fn is_open(&self, recipe: &Recipe, examples: &[Example<'_>]) -> bool {
        let mirrored = |argument: &Path| {
            recipe
                .mirrors
                .iter()
                .any(|(sent, _)| argument.starts_with(sent))
        };
        let is_kept = |argument: &Path| {
            recipe.assignments.iter().any(|assignment| {
                assignment.covers(argument)
                    && assignment.conversion == Conversion::Same
                    && assignment.is_proved
            })
        };
        let are_all_kept = !recipe.mirrors.is_empty()
            && recipe
                .recorded
                .keys()
                .filter(|argument| mirrored(argument))
                .all(is_kept);
        let is_beside_sent = |generated: &&GeneratedField| {
            recipe.assignments.iter().any(|assignment| {
                assignment.field.parent() == generated.field.parent()
                    && assignment.argument.first() == BODY
            })
        };
        let is_derived = |generated: &GeneratedField| {
            self.derivations
                .iter()
                .any(|derivation| derivation.target == generated.field)
        };
        let was_seen = |generated: &GeneratedField| {
            examples.iter().any(|example| {
                generated.field.get(&example.after()).is_some()
                    && !recipe.assignments.iter().any(|assignment| {
                        assignment.field == generated.field
                            && assignment.argument.get(example.input()).is_some()
                    })
            })
        };
        let mut beside = recipe.generated_fields.iter().filter(is_beside_sent);
        let has_default = beside.clone().any(|generated| {
            matches!(generated.rule, Rule::Constant(Some(_)))
                && !is_derived(generated)
                && was_seen(generated)
        });
        let leaves_out = beside
            .any(|generated| matches!(generated.rule, Rule::Constant(None)) && generated.is_proved);
        are_all_kept && !has_default && (leaves_out || self.population.kind.is_document())
    }

    fn update_recipe(
        &mut self,
        operation: OperationId,
        examples: &[Example<'_>],
        write: &Write,
    ) -> Recipe {
        let mut recipe = bare_recipe(self.assigned[&(operation, false)].clone(), examples);
        let mut derivations = core::mem::take(&mut self.derivations);
        let lesson = self.lesson(operation, self.population);
        let is_selecting = |argument: &Path| write.is_selecting(argument);
        let learner = updates::Learner {
            lesson: &lesson,
            examples,
            assignments: &recipe.assignments,
            maintained: &self.maintained,
            is_selecting: &is_selecting,
        };
        recipe.generated_fields = learner.learn(&mut derivations);
        recipe.may_replace = lesson.may_replace;
        self.derivations = derivations;
        recipe
    }

    /// Lets the writes of a kind learn from each other, and guesses what none of them shows.
    fn share(&self, writes: &mut [(OperationId, Write)]) {
        let creates = Vec::from_iter(
            writes
                .iter()
                .filter_map(|(_, write)| Some(write.create.last()?.1.clone())),
        );
        let updates = Vec::from_iter(
            writes
                .iter()
                .filter_map(|(operation, write)| Some((*operation, write.update.clone()?))),
        );
        for (operation, write) in writes {
            let definition = &self.visit.operations[*operation];
            let has_address = !write.selectors.is_empty();
            // A write that was only seen to create, or only to update, may well do both.
            if definition.verb == Verb::Put
                && has_address
                && write.update.is_none()
                && let Some((_, recipe)) = write.create.last()
            {
                let assignments = recipe
                    .assignments
                    .iter()
                    .filter(|assignment| !write.is_selecting(&assignment.argument))
                    .cloned()
                    .collect();
                write.update = Some(Recipe {
                    assignments,
                    generated_fields: Vec::new(),
                    may_replace: true,
                    ..recipe.clone()
                });
            }
            let is_selecting = |argument: &Path| {
                write
                    .selectors
                    .iter()
                    .any(|selector| selector.uses(argument))
            };
            let donors = || {
                creates
                    .iter()
                    .chain(updates.iter().map(|(_, recipe)| recipe))
            };
            for recipe in write.create.iter_mut().map(|(_, recipe)| recipe) {
                donors().for_each(|donor| self.borrow_assignments(recipe, donor, &|_| false));
            }
            let Some(recipe) = &mut write.update else {
                continue;
            };
            // An action such as `archive` takes none of the members that an edit does.
            if recipe
                .recorded
                .keys()
                .any(|argument| argument.first() == BODY && !is_selecting(argument))
            {
                donors().for_each(|donor| self.borrow_assignments(recipe, donor, &is_selecting));
            }
            recipe.is_open = creates.iter().any(|create| create.is_open);
            recipe.defaults = creates
                .first()
                .map(|create| create.generated_fields.clone())
                .unwrap_or_default();
            let examples = self.examples(*operation, false);
            recipe.resets = self.resets(recipe, &examples);
            self.guess_unseen(*operation, recipe, &examples, &updates);
        }
    }

    /// Gives a recipe the members that another write of the kind was seen to take.
    fn borrow_assignments(
        &self,
        recipe: &mut Recipe,
        donor: &Recipe,
        is_selecting: &dyn Fn(&Path) -> bool,
    ) {
        for assignment in donor.assignments.iter().filter(|assignment| {
            assignment.is_proved
                && matches!(assignment.merge, Merge::Replace | Merge::ReplaceList)
                && !matches!(assignment.part, Part::Members(_))
        }) {
            let Some((sent, stored)) = donor
                .mirrors
                .iter()
                .find(|(sent, _)| assignment.argument.starts_with(sent))
            else {
                continue;
            };
            let own_mirror = recipe
                .mirrors
                .iter()
                .find(|(_, own)| own == stored)
                .map(|(sent, _)| sent);
            let Some(argument) = own_mirror
                .or(Some(sent).filter(|_| {
                    recipe.mirrors.is_empty()
                        && recipe.assignments.iter().all(|known| !known.is_proved)
                }))
                .map(|own| own.join(&assignment.argument.0[sent.0.len()..]))
            else {
                continue;
            };
            let borrowed = Assignment {
                argument: argument.clone(),
                ..assignment.clone()
            };
            match recipe
                .assignments
                .iter_mut()
                .find(|known| known.argument == argument && known.field == assignment.field)
            {
                Some(known) if !known.is_proved => *known = borrowed,
                Some(_) => {}
                None if is_selecting(&argument) || recipe.recorded.contains_key(&argument) => {}
                None => {
                    let is_fixed = self.population.kind.identity.as_ref()
                        == Some(&assignment.field)
                        || assignment.field.first() == UNSHOWN;
                    recipe.assignments.push(Assignment {
                        is_proved: !is_fixed,
                        ..borrowed
                    });
                }
            }
        }
    }

    /// For each object that updates sent in part: whether the members that they left out were reset.
    fn resets(&self, recipe: &Recipe, examples: &[Example<'_>]) -> Map<Path, bool> {
        let mut resets = Map::default();
        for example in examples {
            let sent = recipe
                .assignments
                .iter()
                .filter(|assignment| assignment.argument.get(example.input()).is_some());
            let assigned = Vec::from_iter(sent.map(|assignment| assignment.field.clone()));
            for (field, holder) in omitted(recipe, example.input(), &example.before(), &assigned) {
                let is_generated = recipe
                    .generated_fields
                    .iter()
                    .chain(recipe.defaults.iter().filter(|rule| rule.is_generated()))
                    .any(|rule| rule.field == field);
                let is_default = |value: &Json| {
                    value.is_blank() || recipe.defaults.iter().any(|rule| rule.field == field && matches!(&rule.rule, Rule::Constant(Some(default)) if default == value))
                };
                let is_derived = self
                    .derivations
                    .iter()
                    .any(|derivation| derivation.target == field)
                    || self.population.kind.identity.as_ref() == Some(&field);
                if let Some(seen) = example.observe(&field).filter(|seen| {
                    !is_generated
                        && !is_derived
                        && !seen.is_shared()
                        && !seen.before.flatten().is_none_or(is_default)
                }) {
                    *resets.entry(holder).or_default() |=
                        seen.is_changed() && seen.after.is_none_or(is_default);
                }
            }
        }
        resets
    }

    /// Adds rules for the fields that no example shows both before and after.
    fn guess_unseen(
        &self,
        operation: OperationId,
        recipe: &mut Recipe,
        examples: &[Example<'_>],
        updates: &[(OperationId, Recipe)],
    ) {
        let is_seen = |field: &Path| {
            examples.iter().any(|example| {
                example
                    .observe(field)
                    .is_some_and(|seen| seen.before.is_some())
            })
        };
        let others = updates
            .iter()
            .filter(|(other, _)| *other != operation)
            .flat_map(|(_, other)| &other.generated_fields);
        let moving = others.filter(|generated| {
            generated.trigger == Trigger::Always
                && (generated.is_generated() || matches!(generated.rule, Rule::Increment(..)))
        });
        let borrowed = moving.map(|generated| GeneratedField {
            is_proved: false,
            ..generated.clone()
        });
        let guessed = guesses::at_update(
            self.population,
            &self.visit.operations[operation],
            !recipe.assignments.is_empty(),
        );
        for generated in Vec::from_iter(borrowed).into_iter().chain(guessed) {
            if !is_seen(&generated.field)
                && recipe
                    .generated_fields
                    .iter()
                    .all(|known| known.field != generated.field)
            {
                recipe.generated_fields.push(generated);
            }
        }
        // With nothing to go by, it may change anything.
        let fields = self.population.kind.shape.leaves();
        let has_effect = !recipe.assignments.is_empty()
            || recipe
                .generated_fields
                .iter()
                .any(|generated| generated.is_proved && !generated.is_generated());
        if !has_effect {
            let is_open = |field: &&Path| {
                !is_seen(field)
                    && field.first() != UNSHOWN
                    && self.population.kind.identity.as_ref() != Some(field)
            };
            recipe
                .doubted
                .extend(fields.iter().filter(is_open).cloned());
        }
        // A member that was never read back may be stored under any name.
        for argument in recipe.recorded.keys().filter(|argument| {
            argument.first() == BODY
                && !recipe
                    .assignments
                    .iter()
                    .any(|assignment| assignment.covers(argument))
        }) {
            let is_suspect = |field: &&Path| {
                !is_seen(field)
                    && assignments::likeness(argument, field) > Likeness::None
                    && self.population.kind.identity.as_ref() != Some(field)
            };
            recipe
                .doubted
                .extend(fields.iter().filter(is_suspect).cloned());
        }
    }
}

fn bare_recipe(assignments: Vec<Assignment>, examples: &[Example<'_>]) -> Recipe {
    let mut recorded: Map<Path, Vec<Json>> = Map::default();
    for (argument, value) in examples
        .iter()
        .flat_map(|example| argument_leaves(example.input()))
    {
        let values = recorded.entry(argument).or_default();
        values.extend(Some(value.clone()).filter(|value| !values.contains(value)));
    }
    let is_in_all = |argument: &&Path| {
        argument.first() != PATH
            && examples
                .iter()
                .all(|example| argument.get(example.input()).is_some())
    };
    Recipe {
        mirrors: assignments::mirrors(&assignments),
        required: recorded.keys().filter(is_in_all).cloned().collect(),
        recorded,
        assignments,
        ..Recipe::default()
    }
}

/// The births by their scopes, if those have entities of different shapes, as the tables of a database do.
fn unlike_scopes<'e>(write: &Write, creations: &[Example<'e>]) -> Vec<(Json, Vec<Example<'e>>)> {
    let scopes = distinct(
        creations
            .iter()
            .map(|example| write.scope_of(example.input())),
    );
    let groups = Vec::from_iter(scopes.into_iter().map(|scope| {
        let own = Vec::from_iter(
            creations
                .iter()
                .copied()
                .filter(|example| write.scope_of(example.input()) == scope),
        );
        (scope, own)
    }));
    let members = |examples: &[Example<'_>]| -> Set<Path> {
        examples
            .iter()
            .flat_map(|example| {
                Vec::from_iter(leaves(&example.after()).into_iter().map(|(path, _)| path))
            })
            .collect()
    };
    let shapes = Vec::from_iter(groups.iter().map(|(_, own)| members(own)));
    let are_unlike = shapes.windows(2).any(|pair| {
        pair[0].difference(&pair[1]).count() > 0 && pair[1].difference(&pair[0]).count() > 0
    });
    if are_unlike { groups } else { Vec::new() }
}
