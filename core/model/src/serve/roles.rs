//! Gives a role to each parameter of a call to a list.
//!
//! The learned dialect and the call's terms go in. Out come a dialect that covers all of the call's parameters, and the
//! rival choices that the recordings leave open. A role that is not proved makes the answer a guess.

use super::Task;
use crate::plans::{List, suggester};
use crate::prelude::*;
use crate::query::dialect::{Choice, Dialect, Role, Source, value_signature};
use crate::query::filter::{Comparison, Operator};
use crate::query::is_cache_buster;
use crate::query::learn::{Suggester, Tier};
use crate::query::terms::{Parameter, Term};

/// The role of a parameter that no recording has.
struct Guess {
    role: Role,
    /// Whether the role can be trusted wherever its rivals give the same page.
    is_proved: bool,
    rivals: Vec<Role>,
}

impl Guess {
    fn unproved(role: Role) -> Self {
        Self {
            role,
            is_proved: false,
            rivals: Vec::new(),
        }
    }

    fn proved(role: Role, rivals: Vec<Role>) -> Self {
        Self {
            role,
            is_proved: true,
            rivals,
        }
    }
}

impl Task<'_> {
    /// The list's dialect with a role for each parameter of the call, and the rivals that bear on it.
    pub(super) fn dialect<'l>(
        &mut self,
        list: &'l List,
        terms: &Term,
        source: Source<'_>,
    ) -> (Cow<'l, Dialect>, Vec<Choice>) {
        let parameters = terms.parameters();
        let mut rivals = list.learned.rivals.clone();
        rivals.retain(|rival| bears_on(rival, &parameters));
        let mut dialect = Cow::Borrowed(&list.learned.dialect);
        for parameter in parameters {
            let mut is_proved = list.learned.is_proved(parameter);
            if dialect.role(parameter).is_none() {
                let signature = &parameter.signature;
                let guess = self.guess_role(parameter, source);
                is_proved = guess.is_proved;
                for rival in guess.rivals {
                    rivals.push(Choice::Role(signature.clone(), Some(rival)));
                }
                dialect.to_mut().roles.insert(signature.clone(), guess.role);
            }
            if let Some(role) = opposite_role(&dialect, parameter) {
                dialect
                    .to_mut()
                    .roles
                    .insert(value_signature(parameter), role);
                is_proved = false;
            }
            if may_lift_filter(&dialect, parameter) {
                let roles = &mut dialect.to_mut().roles;
                roles.insert(value_signature(parameter), Role::Unfiltered);
                is_proved = false;
            }
            if !is_proved {
                let name = display_name(parameter);
                self.doubt(
                    "unknown-query",
                    format!("no recording shows what the parameter `{name}` does with that value"),
                );
            }
        }
        self.check_omitted(&dialect);
        (dialect, rivals)
    }

    /// Doubts a call that leaves out a parameter which every recorded call had. It may have seemed inert only for that.
    fn check_omitted(&mut self, dialect: &Dialect) {
        for (argument, values) in &self.plan.recorded {
            let was_always_sent = !values.contains(&None);
            if !was_always_sent || argument.get(&self.call.arguments).is_some() {
                continue;
            }
            let signature = Path(argument.0[1..].to_vec()).dotted();
            let is_inert = dialect.roles.get(&*signature) == Some(&Role::Inert);
            if is_inert && !is_cache_buster(argument.last()) {
                let name = argument.last_name();
                self.doubt(
                    "unknown-query",
                    format!("every recording has the parameter `{name}`"),
                );
                return;
            }
        }
    }

    /// The role that its name suggests for a parameter which no recording has.
    ///
    /// Only a cache buster can be proved, or a term in a filter language that the application was seen to speak.
    fn guess_role(&self, parameter: &Parameter, source: Source<'_>) -> Guess {
        let suggester = suggester(
            &self.knowledge.schema,
            self.operation,
            source.kind,
            source.store,
        );
        let mut roles = suggester.roles(parameter, &[&parameter.value]);
        let is_named_as_cursor = roles
            .iter()
            .any(|(tier, role)| *tier == Tier::Named && *role == Role::After);
        if is_named_as_cursor && source.cursors.knows(&parameter.value) {
            return Guess::unproved(Role::After);
        }
        let (tier, role) = roles.remove(0);
        if role == Role::Inert && tier == Tier::Named && is_cache_buster(&parameter.signature) {
            return Guess::proved(role, Vec::new());
        }
        let Role::Filter(guessed) = &role else {
            return Guess::unproved(role);
        };

        let naming = suggester.naming(parameter);
        let operators = &self.knowledge.plans.operators;
        let is_in_known_language = parameter.is_in_language && !operators.is_empty();
        if !is_in_known_language || naming.fields.is_empty() {
            return Guess::unproved(role);
        }
        if let Some(known) = operators.get(&naming.rest) {
            let comparison = Comparison {
                fields: guessed.fields.clone(),
                ..known.clone()
            };
            let rivals = rival_comparisons(&comparison);
            return Guess::proved(Role::Filter(comparison), rivals);
        }
        if tier != Tier::Named {
            return Guess::unproved(role);
        }
        let as_likely = roles.into_iter().filter(|(other, _)| *other == tier);
        Guess::proved(role, as_likely.map(|(_, rival)| rival).collect())
    }
}

/// Whether a rival could matter to a call. One about a parameter that is not sent cannot.
fn bears_on(rival: &Choice, parameters: &[&Parameter]) -> bool {
    let Choice::Role(signature, _) = rival else {
        return true;
    };
    parameters.iter().any(|parameter| {
        parameter.signature == *signature || value_signature(parameter) == *signature
    })
}

/// Whether a filter has a value that no recording explains and that likely turns it off, as in `state=all`.
fn may_lift_filter(dialect: &Dialect, parameter: &Parameter) -> bool {
    !dialect.roles.contains_key(&value_signature(parameter))
        && Suggester::means_everything(&parameter.value)
        && matches!(dialect.role(parameter), Some(Role::Filter(_)))
}

/// The role of a flag that was only recorded the other way: if `mine=true` is a test, `mine=false` is its opposite.
fn opposite_role(dialect: &Dialect, parameter: &Parameter) -> Option<Role> {
    let other = match &*parameter.value.to_text()? {
        "true" => "false",
        "false" => "true",
        _ => return None,
    };
    let other = Parameter {
        value: other.into(),
        ..parameter.clone()
    };
    let Role::Fixed(test) = dialect.roles.get(&value_signature(&other))? else {
        return None;
    };
    let mut opposite = test.clone();
    opposite.comparison.is_negated ^= true;
    (!dialect.roles.contains_key(&value_signature(parameter))).then_some(Role::Fixed(opposite))
}

/// What a message calls a parameter. A term of a filter language goes by the argument that holds it.
fn display_name(parameter: &Parameter) -> &str {
    match parameter.steps.last() {
        Some(name) if !parameter.is_in_language => name,
        _ => parameter.argument.last_name(),
    }
}

/// How an operator that was learned on one field may treat case and nulls otherwise on another.
fn rival_comparisons(comparison: &Comparison) -> Vec<Role> {
    let is_text_match = !matches!(
        comparison.operator,
        Operator::Equal | Operator::Less | Operator::AtMost | Operator::Greater | Operator::AtLeast
    );
    let mut rivals = Vec::new();
    if !(is_text_match && comparison.ignores_case) {
        rivals.push(Role::Filter(Comparison {
            ignores_case: !comparison.ignores_case,
            ..comparison.clone()
        }));
    }
    if comparison.is_negated {
        rivals.push(Role::Filter(Comparison {
            skips_nulls: !comparison.skips_nulls,
            ..comparison.clone()
        }));
    }
    rivals
}
