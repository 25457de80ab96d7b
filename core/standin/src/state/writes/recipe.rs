//! What a write accepts and what it stores: a rule for each field, which holds for every example.

use alloc::rc::Rc;

use afterwire_api::Rules;
use afterwire_base::prelude::*;
use serde::Serialize;

use super::example::Example;
use super::rules::{self, Constant, Derived, Echo, Rule, Scene};
use crate::state::data::call::Refusal;
use crate::state::data::clock::{Clock, Format};
use crate::state::data::store::{Store, TypeId};
use crate::state::data::text::{mentions, words};
use crate::state::data::value::{Json, Map, Name, Object, Set};
use crate::state::types::Types;

#[derive(Debug, Clone, Serialize)]
pub struct Field {
    pub field: Name,
    #[serde(flatten)]
    pub rule: Rule,
    /// What a new entity has where the rule's member is not sent.
    #[serde(skip)]
    pub otherwise: Option<Json>,
}

#[derive(Debug, Clone, Default)]
pub struct Recipe {
    pub fields: Vec<Field>,
    /// With the types of value that each is known to take, unless it takes any.
    pub members: Map<Name, Option<Set<&'static str>>>,
    pub required: Set<Name>,
    /// The members that are accepted with one value only.
    pub fixed: Object,
    /// Whether any other member is stored as it is sent, as in an application without a schema.
    pub is_open: bool,
    /// Whether a field that is not sent is then dropped.
    pub replaces: bool,
}

/// What examples are judged in.
#[derive(Clone, Copy)]
pub struct Context<'c> {
    pub rules: Rules,
    pub types: &'c Types,
    pub store: &'c Store,
    pub kind: Option<TypeId>,
}

impl Context<'_> {
    fn is_extended(&self) -> bool {
        self.rules == Rules::Extended
    }

    /// Whether a field's rule gives what an example shows.
    pub fn holds(&self, own: &Field, example: &Example) -> bool {
        match own.rule.acts_on(&example.sent) {
            true => example.admits(&own.field, &own.rule, self.types, self.store),
            false if example.observation.before.is_none() => {
                example.new_value(&own.field) == own.otherwise.as_ref()
            }
            false => example
                .new_value(&own.field)
                .is_none_or(|new| example.old(&own.field) == Some(new)),
        }
    }

    /// The first rule that holds for all the examples.
    fn field(&self, field: &Name, examples: &[&Example]) -> Option<Field> {
        let all = || {
            examples
                .iter()
                .filter_map(|own| own.candidates.get(field))
                .flatten()
        };
        let mut tried = Vec::new();
        all()
            .filter(|&rule| {
                !tried.contains(&rule) && {
                    tried.push(rule);
                    true
                }
            })
            .find_map(|rule| {
                let rule = all().fold(rule.clone(), Rule::widened);
                let unsent = examples.iter().find(|own| !rule.acts_on(&own.sent));
                let otherwise = unsent
                    .and_then(|own| own.new_value(field))
                    .filter(|_| self.is_extended() || matches!(rule, Rule::Echo(_)));
                let own = Field {
                    field: field.clone(),
                    rule,
                    otherwise: otherwise.cloned(),
                };
                examples
                    .iter()
                    .all(|example| self.holds(&own, example))
                    .then_some(own)
            })
    }

    /// A field of a new entity that goes by a member in a way that no rule knows. Only its recorded values are taken then.
    fn tabled(&self, field: &Name, examples: &[&Example], is_constant: bool) -> Option<Field> {
        let members: Set<_> = examples
            .iter()
            .filter(|_| self.is_extended())
            .flat_map(|own| own.sent.keys())
            .collect();
        let pairs = |member| {
            examples
                .iter()
                .filter_map(move |own| own.sent.get::<Name>(member).zip(own.new_value(field)))
        };
        let is_quoted = |member| {
            pairs(member).any(|(sent, value)| {
                sent.str()
                    .zip(value.str())
                    .is_some_and(|(sent, value)| sent.len() > 3 && value.contains(sent))
            })
        };
        let is_akin = |member: &Name| {
            words(field)
                .iter()
                .any(|word| word != "id" && mentions(member, word))
        };
        let is_unstored =
            |member: &Name| examples.iter().all(|own| own.new_value(member).is_none());
        let mut members: Vec<_> = members
            .into_iter()
            .filter(|&own| is_quoted(own) || (!is_constant && (is_akin(own) || is_unstored(own))))
            .collect();
        members.sort_by_key(|&own| (!is_quoted(own), !is_akin(own)));
        members.into_iter().find_map(|member| {
            let otherwise = examples
                .iter()
                .find(|own| !own.sent.contains_key(member))
                .and_then(|own| own.new_value(field));
            let own = Field {
                field: field.clone(),
                rule: Derived::table(member, pairs(member)).into(),
                otherwise: otherwise.cloned(),
            };
            examples
                .iter()
                .all(|example| self.holds(&own, example))
                .then_some(own)
        })
    }
}

impl Recipe {
    /// `None` if the examples disagree.
    fn created(examples: &[&Example], context: Context<'_>) -> Option<Self> {
        let names: Set<_> = examples
            .iter()
            .flat_map(|own| own.candidates.keys())
            .collect();
        let fields = names.into_iter().map(|name| {
            let constant = || {
                let value = examples[0].new_value(name).filter(|&value| {
                    examples
                        .iter()
                        .all(|own| own.new_value(name) == Some(value))
                })?;
                Some(Field {
                    field: name.clone(),
                    rule: Constant {
                        value: value.clone(),
                        member: None,
                    }
                    .into(),
                    otherwise: None,
                })
            };
            let is_shown = |own: &Field| {
                matches!(own.rule, Rule::Reference(_))
                    || examples.iter().all(|own| own.new_value(name).is_some())
            };
            let ruled = context
                .field(name, examples)
                .filter(|own| context.is_extended() || is_shown(own));
            ruled
                .or_else(|| context.tabled(name, examples, constant().is_some()))
                .or_else(constant)
        });
        let mut recipe = Self {
            fields: fields.collect::<Option<_>>()?,
            ..Self::default()
        };
        recipe.accept(examples, context);
        recipe.required = recipe
            .members
            .keys()
            .filter(|&name| examples.iter().all(|own| own.sent.contains_key(name)))
            .cloned()
            .collect();
        Some(recipe)
    }

    /// Starts from the first example, and takes in each later one that agrees. `None` if one shows the result wrong.
    pub fn of_create(examples: &[Example], context: Context<'_>) -> Option<Self> {
        let mut kept = vec![examples.first()?];
        let mut recipe = Self::created(&kept, context)?;
        for example in &examples[1..] {
            kept.push(example);
            match Self::created(&kept, context) {
                Some(wider) => recipe = wider,
                // It sent nothing new, so the plan would take its like, and be wrong.
                None if context.is_extended()
                    && example
                        .sent
                        .keys()
                        .all(|own| recipe.members.contains_key(own)) =>
                {
                    return None;
                }
                None => drop(kept.pop()),
            }
        }
        let is_wrong = |own: &Field, example: &Example| match own.rule {
            Rule::Reference(_) => !context.holds(own, example),
            _ => {
                own.otherwise.is_some()
                    && !own.rule.acts_on(&example.sent)
                    && example.new_value(&own.field).is_some()
                    && !context.holds(own, example)
            }
        };
        recipe.trim_clocks(&kept, context);
        (!recipe
            .fields
            .iter()
            .any(|own| examples.iter().any(|example| is_wrong(own, example))))
        .then_some(recipe)
    }

    /// `None` if something changed that no rule explains.
    pub fn of_update(examples: &[Example], is_partial: bool, context: Context<'_>) -> Option<Self> {
        let (mut recipe, all) = (Self::default(), Vec::from_iter(examples));
        let mut examples = all.clone();
        let sent: Set<_> = examples.iter().flat_map(|own| own.sent.keys()).collect();
        let changed: Set<_> = examples
            .iter()
            .flat_map(|own| own.candidates.keys())
            .filter(|name| !sent.contains(name))
            .collect();
        for name in sent {
            let is_altered = |own: &&&Example| {
                own.new_value(name)
                    .zip(own.sent.get(name))
                    .is_some_and(|(stored, sent)| stored != sent)
            };
            if let Some(field) = context.field(name, &examples) {
                recipe.fields.push(field);
            } else if !context.is_extended()
                && examples
                    .iter()
                    .find(|own| own.sent.contains_key(name))
                    .is_some_and(|own| own.new_value(name) == own.sent.get(name))
            {
                // The first call decides, and it is for the reads to contradict it.
                recipe.fields.push(Field {
                    field: name.clone(),
                    rule: Echo::plain(name).into(),
                    otherwise: None,
                });
            } else if let Some(&altered) = examples.iter().find(is_altered) {
                // Calls that sent another value are not of this plan.
                examples.retain(|own| {
                    own.sent
                        .get(name)
                        .is_none_or(|value| *value == altered.sent[name])
                });
                recipe
                    .fixed
                    .insert(name.clone(), altered.sent[name].clone());
                let rule = Constant {
                    value: altered.new_value(name)?.clone(),
                    member: Some(name.clone()),
                }
                .into();
                recipe.fields.push(Field {
                    field: name.clone(),
                    rule,
                    otherwise: None,
                });
            } else if examples.iter().any(|own| own.candidates.contains_key(name)) {
                return None;
            }
        }
        for name in changed {
            recipe.fields.push(context.field(name, &all)?);
        }
        recipe.accept(&examples, context);
        let is_required = |name: &&Name| {
            !is_partial
                && (!context.is_extended()
                    || examples.iter().all(|own| own.sent.contains_key(*name)))
        };
        recipe.required = examples
            .first()?
            .sent
            .keys()
            .filter(is_required)
            .cloned()
            .collect();
        recipe.replaces = examples.iter().any(|own| {
            own.observation
                .before
                .iter()
                .flat_map(|own| own.keys())
                .any(|name| own.new_value(name).is_none())
        });
        recipe.trim_clocks(&examples, context);
        Some(recipe)
    }

    /// Takes in the members that the examples sent. One that no rule reads may still matter, and so is fixed.
    pub fn accept(&mut self, examples: &[&Example], context: Context<'_>) {
        for (name, value) in examples.iter().flat_map(|own| own.sent.iter()) {
            let is_echoed = self
                .fields
                .iter()
                .any(|own| matches!(&own.rule, Rule::Echo(echo) if echo.member == *name));
            let types = self
                .members
                .entry(name.clone())
                .or_insert_with(|| (is_echoed && context.is_extended()).then(Set::default));
            if let Some(types) = types.as_mut() {
                if types.is_empty() {
                    let held = context
                        .kind
                        .into_iter()
                        .flat_map(|kind| context.store.fields_of(kind));
                    types.extend(held.filter_map(|own| own.get(name)).map(Json::type_name));
                }
                types.insert(value.type_name());
            }
            let is_read = |own: &Field| {
                own.rule.member() == Some(name)
                    || (own.field == *name && !matches!(own.rule, Rule::Constant(_)))
            };
            let is_steady = examples
                .iter()
                .all(|own| own.sent.get(name).is_none_or(|own| own == value));
            let is_secret =
                context.is_extended() && mentions(name, "password passphrase secret token csrf");
            // Values that differ and leave no trace are free, unless a field has the member's name.
            let is_strict = !context.is_extended() && examples[0].observation.before.is_some();
            if (is_steady || is_strict || self.rule(name).is_some())
                && !is_secret
                && !self.fields.iter().any(is_read)
            {
                self.fixed
                    .entry(name.clone())
                    .or_insert_with(|| value.clone());
            }
        }
    }

    /// Finds the clocks whose fractions have no trailing zeros, as Go spells them.
    fn trim_clocks(&mut self, examples: &[&Example], context: Context<'_>) {
        let mut stamps = Vec::new();
        for Field { field, rule, .. } in &mut self.fields {
            let Rule::Clock(rules::Clock { format }) = rule else {
                continue;
            };
            let held = context
                .kind
                .into_iter()
                .flat_map(|kind| context.store.fields_of(kind))
                .filter_map(|own| own.get(field));
            let values = examples
                .iter()
                .flat_map(|own| [own.old(field), own.new_value(field)])
                .flatten()
                .chain(held);
            let clocks: Vec<_> = values
                .filter_map(|own| Clock::of(own, context.rules))
                .filter(|own| own.format.is_like(format))
                .collect();
            if !clocks.iter().any(Clock::is_padded) && matches!(format, Format::Iso { .. }) {
                stamps.push((
                    format,
                    clocks
                        .iter()
                        .map(|own| own.format.fraction())
                        .collect::<Set<_>>(),
                ));
            }
        }
        let most = stamps
            .iter()
            .filter(|(_, widths)| widths.len() > 1)
            .flat_map(|(_, widths)| widths)
            .max()
            .copied();
        for (format, widths) in stamps
            .into_iter()
            .filter(|(_, widths)| most.is_some() && widths.iter().any(|&own| own > 0))
        {
            *format = format.trimmed(widths.into_iter().chain(most).max().unwrap_or_default());
        }
    }

    /// Refuses a body whose effect the recordings do not show.
    pub fn check(&self, sent: &Object) -> Result<(), Refusal> {
        if let Some(missing) = self.required.iter().find(|name| !sent.contains_key(*name)) {
            return Err(Refusal::member(
                missing,
                "is missing, and every recorded call sent it",
            ));
        }
        for (name, value) in sent {
            let fault = match self.members.get(name) {
                _ if self.fixed.get(name).is_some_and(|own| own != value) => {
                    "has a value whose effect no recording shows"
                }
                Some(Some(types))
                    if !self.is_open
                        && !types.contains(value.type_name())
                        && Vec::from_iter(types) != [&"null"] =>
                {
                    "is not of a recorded type"
                }
                None if !self.is_open || self.rule(name).is_some() => "is in no recorded call",
                _ => continue,
            };
            return Err(Refusal::member(name, fault));
        }
        Ok(())
    }

    pub fn rule(&self, field: &str) -> Option<&Rule> {
        self.fields
            .iter()
            .find(|own| *own.field == *field)
            .map(|own| &own.rule)
    }

    /// The fields after a write. `given` has the values that the application made up, where a recording shows them.
    pub fn apply(&self, scene: Scene<'_>, given: Option<&Object>) -> Result<Rc<Object>, Refusal> {
        let mut fields = scene.before.cloned().unwrap_or_default();
        let id_field = scene.kind.map(|kind| &scene.types.all[kind].id_field);
        let is_kept = |name: &Name| {
            Some(name) == id_field
                || scene.sent.contains_key(name)
                || self.rule(name).is_some_and(|own| own.member().is_none())
        };
        fields.retain(|name, _| !self.replaces || is_kept(name));
        let others = scene
            .sent
            .keys()
            .filter(|&name| self.is_open && !self.members.contains_key(name));
        let others: Vec<_> = others
            .map(|name| Field {
                field: name.clone(),
                rule: Echo::plain(name).into(),
                otherwise: None,
            })
            .collect();
        let (late, early): (Vec<_>, Vec<_>) = self
            .fields
            .iter()
            .chain(&others)
            .partition(|own| own.rule.reads_fields());
        for Field {
            field,
            rule,
            otherwise,
        } in early.into_iter().chain(late)
        {
            let value = match given
                .and_then(|own| own.get(field))
                .filter(|_| rule.is_generated())
            {
                _ if !rule.acts_on(scene.sent) => {
                    otherwise.clone().filter(|_| scene.before.is_none())
                }
                Some(value) if self.takes(field, rule, value, scene) => Some(value.clone()),
                _ => Some(rule.make(
                    field,
                    &Scene {
                        fields: &fields,
                        ..scene
                    },
                )?),
            };
            fields.extend(value.map(|value| (field.clone(), value)));
        }
        if scene.before.is_none() {
            fields.sort_by_cached_key(|name, _| {
                self.fields
                    .iter()
                    .position(|own| own.field == *name)
                    .unwrap_or(usize::MAX)
            });
        }
        Ok(fields.into())
    }

    fn takes(&self, field: &Name, rule: &Rule, value: &Json, scene: Scene<'_>) -> bool {
        matches!(rule, Rule::Unique(_))
            || rule.admits(&rules::Sight {
                scene,
                field,
                value,
                sources: &[],
            })
            || scene.before.is_some_and(|own| {
                own.get(field) == Some(value)
                    && Clock::near(value, scene.now, scene.rules).is_some()
            })
    }
}
