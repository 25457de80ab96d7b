//! Learns the recipes of all writes, one kind at a time.
//!
//! The histories of the written entities go in, and a [`Write`] for each operation comes out. For each kind it finds
//! where the [`arguments`] go, then what the application sets by itself, and last fills the gaps by [`sharing`].

mod arguments;
mod openness;
mod sharing;

use afterwire_api::conventions::PATH;
use jiff::SignedDuration;

use super::assignments::Assignment;
use super::derivations::{Derivation, Population};
use super::effects::Effects;
use super::lesson::{KindAssignments, Lesson};
use super::recipe::Recipe;
use super::rules::{GeneratedField, Rule};
use super::{Write, Writes, creations, mappings, updates};
use crate::census::Census;
use crate::history::{self, EntityHistory, Example};
use crate::intent::{Act, Intent, Intents, RecordedWrite};
use crate::names::{self, Words};
use crate::prelude::*;
use crate::schema::Schema;
use crate::store::{KindId, Store, scope_path};
use crate::values::{blank, leaves};
use crate::visit::verbs::Verb;
use crate::visit::{OperationId, Visit, argument_leaves};

/// From how many calls of an operation rules are learned.
const EXAMPLES: usize = 24;
/// From how many entities of a kind, and how many updates of them, rules are learned.
const ENTITIES: usize = 48;
/// In the name of an operation that flips a flag. One recorded call cannot tell that from setting it.
const TOGGLE: Words = Words(&["toggle", "flip"]);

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
    let examples_by_operation = history::examples(histories);
    let mut writes = Writes {
        effects,
        ..Writes::default()
    };
    let mut operations_by_kind: Vec<Vec<OperationId>> = vec![Vec::new(); schema.kinds.len()];
    for (&operation, intent) in &intents.writes {
        operations_by_kind[intent.kind].push(operation);
    }

    for (kind, operations) in operations_by_kind.into_iter().enumerate() {
        let mut examples: Vec<Example<'_>> = operations
            .iter()
            .filter_map(|operation| examples_by_operation.get(operation))
            .flatten()
            .copied()
            .collect();
        examples.sort_by_key(|example| example.recorded_write().step);
        let population = population(schema, census, histories, kind, &examples);
        let mut learner = KindLearner {
            visit,
            schema,
            intents,
            preexisting,
            kind,
            skew: census.skew,
            derivations: population.derivations(),
            population: &population,
            maintained: writes.effects.maintained(kind),
            followed: writes.effects.followed(kind),
            examples: &examples,
            assignments: KindAssignments::default(),
        };
        for &operation in &operations {
            learner.learn_assignments(operation);
        }
        let mut learned: Vec<_> = operations
            .iter()
            .map(|&operation| (operation, learner.learn_write(operation)))
            .collect();
        learner.share(&mut learned);
        writes.operations.extend(learned);
        writes.derivations.push(learner.derivations);
    }
    writes
}

/// An even sample of a kind's entities, and of the updates among `examples`.
fn population<'p>(
    schema: &'p Schema,
    census: &'p Census<'_>,
    histories: &[EntityHistory<'_>],
    kind: KindId,
    examples: &[Example<'p>],
) -> Population<'p> {
    // The census may have put together values of different times for an entity that was changed.
    let first_versions = first_versions(histories, kind);
    let mut samples = Vec::new();
    let mut shapes = Vec::new();
    for (key, entity) in spread(census.store.entities(kind).iter().collect(), ENTITIES) {
        let fields = first_versions.get(key).copied().unwrap_or(&entity.fields);
        samples.push(fields.clone());
        let views = distinct(census.of(kind, key).map(|observation| observation.view));
        shapes.push(
            views
                .into_iter()
                .map(|view| &schema.views[view].shape)
                .collect(),
        );
    }
    let updates = examples
        .iter()
        .copied()
        .filter(|example| is_update(example.recorded_write()));
    Population {
        id: kind,
        kind: &schema.kinds[kind],
        samples,
        shapes,
        updates: spread(updates.collect(), ENTITIES),
        store: &census.store,
    }
}

/// For each entity of a kind that was updated: its earliest version that shows more than one member.
fn first_versions<'h>(histories: &'h [EntityHistory<'_>], kind: KindId) -> Map<&'h Name, &'h Json> {
    let mut found = Map::default();
    for history in histories.iter().filter(|history| history.kind == kind) {
        let was_updated = history
            .recorded_writes
            .iter()
            .any(|(_, write)| is_update(write));
        let mut versions = history.versions.iter().map(|version| &version.first);
        if was_updated
            && let Some(key) = &history.key
            && let Some(fields) = versions.find(|fields| fields.members().count() > 1)
        {
            found.insert(key, fields);
        }
    }
    found
}

fn is_update(write: &RecordedWrite) -> bool {
    matches!(write.act, Act::Update { .. })
}

/// Learns the writes to one kind.
struct KindLearner<'l> {
    visit: &'l Visit,
    schema: &'l Schema,
    intents: &'l Intents,
    preexisting: &'l Store,
    kind: KindId,
    skew: SignedDuration,
    population: &'l Population<'l>,
    derivations: Vec<Derivation>,
    /// The fields that writes to other entities keep up, such as a count of children.
    maintained: Vec<Path>,
    /// The maintained fields, and the lists that mirror the references of others.
    followed: Vec<Path>,
    /// The examples of all operations on the kind, in the order of their calls.
    examples: &'l [Example<'l>],
    assignments: KindAssignments,
}

impl<'l> KindLearner<'l> {
    fn creations_by(&self, operation: OperationId) -> Vec<Example<'l>> {
        self.sample_examples(operation, |example| example.is_creation())
    }

    fn updates_by(&self, operation: OperationId) -> Vec<Example<'l>> {
        self.sample_examples(operation, |example| is_update(example.recorded_write()))
    }

    fn sample_examples(
        &self,
        operation: OperationId,
        is_wanted: impl Fn(Example<'l>) -> bool,
    ) -> Vec<Example<'l>> {
        let wanted = self.examples.iter().copied().filter(|&example| {
            let (author, _) = example.history.recorded_writes[example.index];
            author == operation && is_wanted(example)
        });
        spread(wanted.collect(), EXAMPLES)
    }

    fn learn_write(&mut self, operation: OperationId) -> Write {
        let intent = &self.intents.writes[&operation];
        let deletes = if intent.recorded_writes.is_empty() {
            self.visit.operations[operation].verb == Verb::Delete
        } else {
            intent
                .recorded_writes
                .iter()
                .any(|write| matches!(write.act, Act::Delete { .. }))
        };
        let mut write = Write {
            kind: self.kind,
            each: intent.each.clone(),
            selectors: intent.selectors.clone(),
            scopes: self.scopes(operation, intent),
            create: Vec::new(),
            update: None,
            deletes,
        };
        write.create = self.create_recipes(operation, &write);
        let updates = self.updates_by(operation);
        if !updates.is_empty() {
            write.update = Some(self.update_recipe(operation, &updates, &write));
        }
        write
    }

    /// The slots that the kind's entities are under, each with the argument that fills it.
    ///
    /// That is a part of the path, or an identity that is sent otherwise: `project_id` fills `project`.
    fn scopes(&self, operation: OperationId, intent: &Intent) -> Vec<(Name, Path)> {
        let mut scopes = self.visit.operations[operation].slots.to_vec();
        if let Some(first) = intent.recorded_writes.first() {
            for (argument, _) in argument_leaves(&first.input) {
                if argument.first() != PATH && names::is_identity(argument.last_name()) {
                    let slot = Name::from(names::noun(names::telling_step(&argument)));
                    scopes.push((slot, argument));
                }
            }
        }
        scopes.retain(|(slot, _)| self.population.kind.shape.has(&scope_path(slot)));
        distinct(scopes)
    }

    /// The recipes of [`Write::create`].
    fn create_recipes(
        &mut self,
        operation: OperationId,
        write: &Write,
    ) -> Vec<(Option<Json>, Recipe)> {
        let creations = self.creations_by(operation);
        if creations.is_empty() {
            return Vec::new();
        }
        let mut recipes = Vec::new();
        for (scope, examples) in unlike_scopes(write, &creations) {
            let population = population_in_scope(self.population, write, &scope);
            let recipe = self.create_recipe(operation, &examples, &population);
            recipes.push((Some(scope), recipe));
        }
        let mut fallback = self.create_recipe(operation, &creations, self.population);
        if !recipes.is_empty() && !fallback.is_open {
            // Each recorded scope has its own shape, so that of any other is unknown.
            fallback.generated_fields.retain(|generated| {
                generated.is_proved && !matches!(generated.rule, Rule::Constant(None))
            });
            fallback.doubted.insert(Path::default());
            fallback.is_open = true;
        }
        recipes.push((None, fallback));
        recipes
    }

    fn lesson<'s>(&'s self, operation: OperationId, population: &'s Population<'s>) -> Lesson<'s> {
        let definition = &self.visit.operations[operation];
        Lesson {
            visit: self.visit,
            population,
            assignments: &self.assignments,
            may_replace: matches!(definition.verb, Verb::Put | Verb::Create),
            skew: self.skew,
            toggles: TOGGLE.are_in(&definition.label()),
        }
    }

    fn create_recipe(
        &mut self,
        operation: OperationId,
        examples: &[Example<'_>],
        population: &Population<'_>,
    ) -> Recipe {
        let assignments = self.assignments.at_creation[&operation].clone();
        let mut recipe = bare_recipe(assignments, examples);
        let all_creations: Vec<_> = self
            .examples
            .iter()
            .copied()
            .filter(|example| example.is_creation())
            .collect();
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
        self.start_followed_fields_empty(&mut recipe);
        recipe.is_open = self.is_open(&recipe, examples);
        recipe
    }

    /// Nothing refers to a new entity yet, so its counts are 0 and its mirrored lists are empty.
    fn start_followed_fields_empty(&self, recipe: &mut Recipe) {
        for generated in &mut recipe.generated_fields {
            if generated.is_proved || !self.followed.contains(&generated.field) {
                continue;
            }
            let values = self.population.values(&generated.field);
            let list_or_number = values
                .into_iter()
                .find(|value| value.as_list().is_some() || value.as_f64().is_some());
            if let Some(value) = list_or_number {
                let rule = Rule::Constant(Some(blank(value)));
                *generated = GeneratedField::new(&generated.field, rule, true);
            }
        }
    }

    fn update_recipe(
        &mut self,
        operation: OperationId,
        examples: &[Example<'_>],
        write: &Write,
    ) -> Recipe {
        let assignments = self.assignments.at_update[&operation].clone();
        let mut recipe = bare_recipe(assignments, examples);
        let mut derivations = core::mem::take(&mut self.derivations);
        let lesson = self.lesson(operation, self.population);
        let learner = updates::Learner {
            lesson: &lesson,
            examples,
            assignments: &recipe.assignments,
            maintained: &self.maintained,
            is_selecting: &|argument| write.is_selecting(argument),
        };
        recipe.generated_fields = learner.learn(&mut derivations);
        recipe.may_replace = lesson.may_replace;
        self.derivations = derivations;
        recipe
    }
}

/// A recipe that knows the arguments of the examples and where they go, and has no rules yet.
fn bare_recipe(assignments: Vec<Assignment>, examples: &[Example<'_>]) -> Recipe {
    let mut recorded: Map<Path, Vec<Json>> = Map::default();
    for example in examples {
        for (argument, value) in argument_leaves(example.input()) {
            let values = recorded.entry(argument).or_default();
            if !values.contains(value) {
                values.push(value.clone());
            }
        }
    }
    let is_required = |argument: &&Path| {
        argument.first() != PATH
            && examples
                .iter()
                .all(|example| argument.get(example.input()).is_some())
    };
    Recipe {
        mappings: mappings::learn(&assignments),
        required: recorded.keys().filter(is_required).cloned().collect(),
        recorded,
        assignments,
        ..Recipe::default()
    }
}

/// The samples that are under one scope of a write.
fn population_in_scope<'p>(
    population: &Population<'p>,
    write: &Write,
    scope: &Json,
) -> Population<'p> {
    let is_in_scope = |fields: &Json| {
        let mut slots = write.scopes.iter().zip(scope.items());
        slots.all(|((slot, _), value)| scope_path(slot).get(fields) == Some(value))
    };
    let (samples, shapes) = population
        .samples
        .iter()
        .zip(&population.shapes)
        .filter(|(fields, _)| is_in_scope(fields))
        .map(|(fields, shapes)| (fields.clone(), shapes.clone()))
        .unzip();
    Population {
        samples,
        shapes,
        updates: Vec::new(),
        ..*population
    }
}

/// The creations by their scopes, if those have entities of different shapes, as the tables of a database do.
fn unlike_scopes<'e>(write: &Write, creations: &[Example<'e>]) -> Vec<(Json, Vec<Example<'e>>)> {
    let mut groups: Vec<(Json, Vec<Example<'e>>)> = Vec::new();
    for &example in creations {
        let scope = write.scope_of(example.input());
        match groups.iter_mut().find(|(known, _)| *known == scope) {
            Some((_, examples)) => examples.push(example),
            None => groups.push((scope, vec![example])),
        }
    }
    let shapes: Vec<_> = groups
        .iter()
        .map(|(_, examples)| fields_after(examples))
        .collect();
    let are_unlike = shapes
        .windows(2)
        .any(|pair| !pair[0].is_subset(&pair[1]) && !pair[1].is_subset(&pair[0]));
    if are_unlike { groups } else { Vec::new() }
}

/// The fields that any of the entities had after its write.
fn fields_after(examples: &[Example<'_>]) -> Set<Path> {
    let mut fields = Set::default();
    for example in examples {
        fields.extend(leaves(&example.after()).into_iter().map(|(path, _)| path));
    }
    fields
}
