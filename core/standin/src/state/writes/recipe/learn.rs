//! Finds a recipe that holds for all the examples of one tool.

use afterwire_api::value::{Name, Set};
use afterwire_base::prelude::*;

use super::{FieldRule, Recipe};
use crate::state::data::clock::{Clock, Format};
use crate::state::data::store::{Store, TypeId};
use crate::state::types::Types;
use crate::state::writes::example::Example;
use crate::state::writes::rules::{Constant, Echo, Rule};
use crate::state::writes::target::Effect;

/// What examples are judged in.
pub struct Learner<'l> {
    pub types: &'l Types,
    /// The state at the end of the capture.
    pub store: &'l Store,
    /// `None` for a document.
    pub type_id: Option<TypeId>,
}

impl Learner<'_> {
    /// `None` if something changed that no rule explains.
    pub fn learn(&self, effect: Effect, method: &str, examples: &[Example]) -> Option<Recipe> {
        let examples = Vec::from_iter(examples);
        match effect {
            Effect::Create => self.learn_create(&examples),
            Effect::Update | Effect::Document => self.learn_update(&examples, method == "PUT"),
            Effect::Delete => {
                let mut recipe = Recipe {
                    required: examples.first()?.sent.keys().cloned().collect(),
                    ..Recipe::default()
                };
                accept_members(&mut recipe, &examples);
                Some(recipe)
            }
        }
    }

    /// Starts from the first example, and takes in each later one that agrees.
    fn learn_create(&self, examples: &[&Example]) -> Option<Recipe> {
        let (&first, later) = examples.split_first()?;
        let mut agreeing = vec![first];
        let mut recipe = self.create_recipe(&agreeing)?;
        for example in later {
            agreeing.push(example);
            match self.create_recipe(&agreeing) {
                Some(wider) => recipe = wider,
                None => agreeing.truncate(agreeing.len() - 1),
            }
        }
        self.find_trimmed_clocks(&mut recipe, &agreeing);
        let is_refuted =
            |ruled: &FieldRule| examples.iter().any(|example| self.refutes(example, ruled));
        (!recipe.fields.iter().any(is_refuted)).then_some(recipe)
    }

    /// `None` if the examples disagree.
    fn create_recipe(&self, examples: &[&Example]) -> Option<Recipe> {
        let mut recipe = Recipe::default();
        for field in written_fields(examples) {
            // Only a reference may be absent from some new entities, where its member was not sent.
            let is_always_there = examples
                .iter()
                .all(|example| example.new_value(field).is_some());
            let ruled = self
                .common_rule(field, examples)
                .filter(|ruled| is_always_there || matches!(ruled.rule, Rule::Reference(_)));
            recipe
                .fields
                .push(ruled.or_else(|| common_constant(field, examples))?);
        }
        accept_members(&mut recipe, examples);
        let is_always_sent = |name: &&Name| {
            examples
                .iter()
                .all(|example| example.sent.contains_key(*name))
        };
        recipe.required = recipe
            .members
            .iter()
            .filter(is_always_sent)
            .cloned()
            .collect();
        Some(recipe)
    }

    /// Whether a create shows that a reference or a default is wrong. One that disagrees otherwise is only left out.
    fn refutes(&self, example: &Example, ruled: &FieldRule) -> bool {
        let shows_default = ruled.default.is_some()
            && !ruled.rule.acts_on(&example.sent)
            && example.new_value(&ruled.field).is_some();
        (shows_default || matches!(ruled.rule, Rule::Reference(_))) && !self.holds(ruled, example)
    }

    fn learn_update(&self, examples: &[&Example], requires_members: bool) -> Option<Recipe> {
        let mut recipe = Recipe::default();
        let mut agreeing = examples.to_vec();
        let members = Set::from_iter(examples.iter().flat_map(|example| example.sent.keys()));
        for member in &members {
            self.add_member_rule(&mut recipe, member, &mut agreeing)?;
        }
        for field in written_fields(examples).difference(&members) {
            recipe.fields.push(self.common_rule(field, examples)?);
        }
        accept_members(&mut recipe, &agreeing);
        if requires_members {
            recipe.required = agreeing.first()?.sent.keys().cloned().collect();
        }
        self.find_trimmed_clocks(&mut recipe, &agreeing);
        Some(recipe)
    }

    /// Decides what an update does to the field that is named like a member. `None` if nothing explains that.
    fn add_member_rule(
        &self,
        recipe: &mut Recipe,
        member: &Name,
        examples: &mut Vec<&Example>,
    ) -> Option<()> {
        if let Some(ruled) = self.common_rule(member, examples) {
            recipe.fields.push(ruled);
            return Some(());
        }
        // The first call decides, and it is for the reads to contradict it.
        let first_sender = examples
            .iter()
            .find(|example| example.sent.contains_key(member));
        if first_sender.is_some_and(|example| example.new_value(member) == example.sent.get(member))
        {
            recipe
                .fields
                .push(FieldRule::new(member, Rule::Echo(Echo::plain(member))));
            return Some(());
        }
        // A member that was stored otherwise is only taken with that value, and the calls with another do not count.
        let mut pairs = examples
            .iter()
            .copied()
            .filter_map(|example| example.sent.get(member).zip(example.new_value(member)));
        if let Some((sent, stored)) = pairs.find(|(sent, stored)| sent != stored) {
            examples.retain(|example| example.sent.get(member).is_none_or(|value| value == sent));
            recipe.fixed.insert(member.clone(), sent.clone());
            recipe.fields.push(FieldRule::new(
                member,
                Rule::Constant(Constant::when_sent(member, stored)),
            ));
            return Some(());
        }
        let is_never_stored = examples
            .iter()
            .all(|example| !example.candidates.contains_key(member));
        is_never_stored.then_some(())
    }

    /// The likeliest rule for a field that holds for all the examples.
    fn common_rule(&self, field: &Name, examples: &[&Example]) -> Option<FieldRule> {
        let candidates = Vec::from_iter(
            examples
                .iter()
                .filter_map(|example| example.candidates.get(field))
                .flatten(),
        );
        let mut tried = Vec::new();
        for &candidate in &candidates {
            if tried.contains(&candidate) {
                continue;
            }
            tried.push(candidate);
            let rule = candidates
                .iter()
                .copied()
                .fold(candidate.clone(), Rule::widened);
            let mut ruled = FieldRule::new(field, rule);
            if let Rule::Echo(_) = ruled.rule {
                let unsent = examples
                    .iter()
                    .find(|example| !ruled.rule.acts_on(&example.sent));
                ruled.default = unsent.and_then(|example| example.new_value(field)).cloned();
            }
            if examples.iter().all(|example| self.holds(&ruled, example)) {
                return Some(ruled);
            }
        }
        None
    }

    /// Whether a field's rule gives what an example shows.
    fn holds(&self, ruled: &FieldRule, example: &Example) -> bool {
        let FieldRule {
            field,
            rule,
            default,
        } = ruled;
        let new = example.new_value(field);
        if rule.acts_on(&example.sent) {
            example.admits(field, rule, self.types, self.store)
        } else if example.observation.before.is_none() {
            new == default.as_ref()
        } else {
            new.is_none() || new == example.old_value(field)
        }
    }

    /// Finds the clocks that drop the trailing zeros of their fractions, as Go's do: `.12`, then `.123456`.
    ///
    /// Once one field has shown several widths, each other that may be trimmed is taken to be.
    fn find_trimmed_clocks(&self, recipe: &mut Recipe, examples: &[&Example]) {
        let mut trimmable = Vec::new();
        for FieldRule { field, rule, .. } in &mut recipe.fields {
            if let Rule::Clock(stamp) = rule
                && let Some(widths) = self.unpadded_widths(field, &stamp.format, examples)
            {
                trimmable.push((&mut stamp.format, widths));
            }
        }
        let varying = trimmable
            .iter()
            .map(|(_, widths)| widths)
            .filter(|widths| widths.len() > 1);
        let Some(widest_varying) = varying.flatten().max().copied() else {
            return;
        };
        for (format, widths) in trimmable {
            if let Some(widest @ 1..) = widths.into_iter().max() {
                format.fraction = widest.max(widest_varying);
                format.trimmed = true;
            }
        }
    }

    /// How many digits the fractions of a field's times have had. `None` if one has ended in a zero.
    fn unpadded_widths(
        &self,
        field: &Name,
        format: &Format,
        examples: &[&Example],
    ) -> Option<Set<usize>> {
        let written = examples
            .iter()
            .flat_map(|example| [example.old_value(field), example.new_value(field)]);
        let entities = self
            .type_id
            .into_iter()
            .flat_map(|type_id| self.store.fields_of(type_id));
        let held = entities.map(|entity| entity.get(field));
        let clocks = written.chain(held).flatten().filter_map(Clock::parse);
        clocks
            .filter(|clock| clock.format.is_like(format))
            .map(|clock| (!clock.is_padded()).then_some(clock.format.fraction))
            .collect()
    }
}

/// The fields that any example was sent, or changed.
fn written_fields<'e>(examples: &[&'e Example]) -> Set<&'e Name> {
    examples
        .iter()
        .flat_map(|example| example.candidates.keys())
        .collect()
}

/// The one value that a field has in all the examples.
fn common_constant(field: &Name, examples: &[&Example]) -> Option<FieldRule> {
    let value = examples.first()?.new_value(field)?;
    let is_common = examples
        .iter()
        .all(|example| example.new_value(field) == Some(value));
    is_common.then(|| FieldRule::new(field, Rule::Constant(Constant::always(value))))
}

/// Has a recipe accept the members that the examples sent. One that no rule reads may still matter, and so is fixed to
/// its first value, unless creates sent several values and no field has its name.
fn accept_members(recipe: &mut Recipe, examples: &[&Example]) {
    let changes_held_entity = examples
        .first()
        .is_some_and(|first| first.observation.before.is_some());
    for (name, value) in examples.iter().flat_map(|example| example.sent.iter()) {
        if !recipe.members.insert(name.clone()) {
            continue;
        }
        let is_read = recipe.fields.iter().any(|ruled| {
            let is_its_field = ruled.field == *name && !matches!(ruled.rule, Rule::Constant(_));
            is_its_field || ruled.rule.member() == Some(name)
        });
        let varies = examples
            .iter()
            .filter_map(|example| example.sent.get(name))
            .any(|other| other != value);
        let is_free = varies && !changes_held_entity && recipe.rule(name).is_none();
        if !is_read && !is_free {
            recipe
                .fixed
                .entry(name.clone())
                .or_insert_with(|| value.clone());
        }
    }
}
