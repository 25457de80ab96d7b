//! Plans that apply writes to the state.
//!
//! [`follow`] sees what each recorded write did. The examples of one tool give a [`Recipe`] for the fields and an
//! [`Answer`]. Whether the plan is served is for the replay to say.

mod answer;
mod change;
mod example;
mod follow;
mod recipe;
pub mod rules;
mod sections;
mod siblings;
mod target;

use afterwire_api::Rules;
use afterwire_base::prelude::*;
use answer::Answer;
pub use change::{Change, Edit, Moment};
use example::Example;
pub use follow::{Followed, Observation, adopt, follow, placed};
use recipe::Context;
pub use recipe::Recipe;
use rules::Rule;
use serde::Serialize;
pub use target::{Aim, Effect, Target};

use super::data::call::{Ask, Call, ToolId};
use super::data::store::Store;
use super::data::trim::SAMPLE;
use super::data::value::{Map, Name, Set};
use super::timeline::Timeline;
use super::types::Types;

/// Why a write tool is not served.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Withheld {
    NoStateTarget,
    NoCall,
    BodyUnusable,
    NoObservation,
    UnexplainedChange,
    Contradicted,
    SideEffect,
    Unconfirmed,
    IncompleteEntities,
}

pub struct WritePlan {
    pub target: Option<Target>,
    /// The record that it was built from.
    pub exemplar: Option<u64>,
    /// The read that added to that record's answer.
    pub observed_in: Option<u64>,
    pub method: Option<Method>,
    /// `None` if it is served.
    pub reason: Option<Withheld>,
    pub contradicted_by: Option<u64>,
    pub checked: Vec<u64>,
    /// What it changes in a way that no rule explains, under the extended rules.
    pub unsettles: Set<Elsewhere>,
}

/// A place that a write has an unknown effect on.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
#[serde(untagged)]
pub enum Elsewhere {
    /// The entity at that many segments of the written collection's path.
    Above(usize),
    At(Name),
}

/// How a write is carried out.
pub struct Method {
    pub target: Target,
    pub recipe: Recipe,
    pub answer: Answer,
    /// The first call, whose query and wrapping all must have.
    pub first: Ask,
    is_put: bool,
    /// Whether it sets something that no call found already set, and so may really toggle it.
    pub is_unproven: bool,
    /// Whether no initial entity has all that it answers with.
    pub is_incomplete: bool,
}

pub fn plan(
    timeline: &Timeline,
    types: &Types,
    initial: &Store,
    followed: &Followed,
) -> Map<ToolId, WritePlan> {
    let context = Context {
        rules: timeline.rules,
        types,
        store: &followed.store,
        kind: None,
    };
    let tools = (0..timeline.tools.len()).filter(|&tool| timeline.is_write(tool));
    let mut plans = Map::default();
    for tool in tools {
        let first = timeline
            .calls_of(tool)
            .find(|(_, call)| call.reply.is_success());
        let (target, examples) = (
            followed.targets.get(&tool),
            followed.examples.get(&tool).map_or(&[][..], Vec::as_slice),
        );
        let method = target.ok_or(Withheld::NoStateTarget).and_then(|target| {
            let (at, call) = first.ok_or(Withheld::NoCall)?;
            // The extended rules also learn from a later call, where the first one shows nothing.
            if examples
                .first()
                .is_none_or(|own| own.at != at && timeline.rules == Rules::Standard)
            {
                return Err(if target.parts(&call.ask).is_ok() {
                    Withheld::NoObservation
                } else {
                    Withheld::BodyUnusable
                });
            }
            Method::of(
                target,
                examples,
                timeline,
                initial,
                Context {
                    kind: target.kind(),
                    ..context
                },
            )
            .ok_or(Withheld::UnexplainedChange)
        });
        let ordinal = |at: usize| timeline.calls[at].ordinal;
        let plan = WritePlan {
            target: target.cloned(),
            exemplar: examples
                .first()
                .filter(|_| method.is_ok())
                .map(|own| own.at)
                .or(first.map(|(at, _)| at))
                .map(ordinal),
            observed_in: examples
                .first()
                .and_then(|own| own.observation.read)
                .map(|(read, _)| ordinal(read)),
            reason: method.as_ref().err().copied(),
            method: method.ok(),
            contradicted_by: None,
            checked: Vec::new(),
            unsettles: Set::default(),
        };
        plans.insert(tool, plan);
    }
    if timeline.rules == Rules::Extended {
        siblings::share(&mut plans, followed, context);
    }
    plans
}

impl Method {
    fn of(
        target: &Target,
        examples: &[Example],
        timeline: &Timeline,
        initial: &Store,
        context: Context<'_>,
    ) -> Option<Self> {
        let Call { ask, .. } = &timeline.calls[examples.first()?.at];
        let is_put = &*ask.method == "PUT";
        let recipe = match target.effect {
            Effect::Create => Recipe::of_create(examples, context)?,
            Effect::Delete => {
                let mut recipe = Recipe::default();
                recipe.accept(&Vec::from_iter(examples), context);
                recipe.required = examples.first()?.sent.keys().cloned().collect();
                recipe
            }
            _ => Recipe::of_update(examples, !is_put, context)?,
        };
        let held: Vec<_> = target
            .kind()
            .into_iter()
            .flat_map(|kind| initial.fields_of(kind))
            .collect();
        let answer = Answer::of(examples, target, timeline, &held[..held.len().min(SAMPLE)])?;
        let is_unproven = recipe.fields.iter().any(|own| match &own.rule {
            Rule::Set(set) => examples
                .iter()
                .all(|example| example.old(&own.field) != Some(&set.value)),
            _ => false,
        });
        let is_made = |name: &Name| recipe.rule(name).is_some() || answer.extras.contains_key(name);
        let is_incomplete = matches!(target.effect, Effect::Update | Effect::Delete)
            && !answer.shown.is_empty()
            && !held.iter().any(|own| {
                answer
                    .shown
                    .iter()
                    .all(|name| own.contains_key(name) || is_made(name))
            });
        Some(Self {
            target: target.clone(),
            recipe,
            answer,
            first: ask.clone(),
            is_put,
            is_unproven,
            is_incomplete,
        })
    }
}
