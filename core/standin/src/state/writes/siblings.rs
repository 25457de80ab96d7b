//! Carries what one write proved over to the others, under the extended rules.

use afterwire_base::prelude::*;

use super::follow::Followed;
use super::recipe::{Context, Recipe};
use super::rules::Rule;
use super::target::Effect;
use super::{Method, WritePlan};
use crate::state::data::call::ToolId;
use crate::state::data::value::Map;

pub fn share(plans: &mut Map<ToolId, WritePlan>, followed: &Followed, context: Context<'_>) {
    let mut methods: Vec<(ToolId, &mut Method)> = plans
        .iter_mut()
        .filter_map(|(&tool, plan)| Some((tool, plan.method.as_mut()?)))
        .collect();
    methods.retain(|(_, own)| {
        matches!(own.target.effect, Effect::Create | Effect::Update) && !own.target.is_action()
    });
    share_members(&mut methods, followed, context);
    share_openness(&mut methods, followed);
}

/// An update takes the members that other writes of its type store, where its own calls do not say otherwise.
fn share_members(methods: &mut [(ToolId, &mut Method)], followed: &Followed, context: Context<'_>) {
    let donors: Vec<_> = methods
        .iter()
        .map(|(_, own)| (own.target.kind(), own.recipe.clone()))
        .collect();
    for (tool, Method { target, recipe, .. }) in methods
        .iter_mut()
        .filter(|(_, own)| own.target.effect == Effect::Update)
    {
        let context = Context {
            kind: target.kind(),
            ..context
        };
        for (_, donor) in donors.iter().filter(|(kind, _)| *kind == target.kind()) {
            for field in &donor.fields {
                let Some(member) = field.rule.member().filter(|&own| {
                    !donor.fixed.contains_key(own) && !recipe.fixed.contains_key(own)
                }) else {
                    continue;
                };
                if recipe.rule(&field.field).is_none()
                    && followed.examples[&*tool]
                        .iter()
                        .all(|own| context.holds(field, own))
                {
                    recipe
                        .members
                        .entry(member.clone())
                        .or_insert_with(|| donor.members[member].clone());
                    recipe.fields.push(field.clone());
                }
            }
        }
    }
}

/// An application has no schema if a create stored nothing for a member that it left out, and none stored a default.
fn share_openness(methods: &mut [(ToolId, &mut Method)], followed: &Followed) {
    let unsent = |recipe: &Recipe, has_default: bool| {
        let mut echoes = recipe.fields.iter().filter(|own| {
            matches!(own.rule, Rule::Echo(_)) && !recipe.required.contains(&own.field)
        });
        echoes.any(|own| own.otherwise.is_some() == has_default)
    };
    let is_closed = |recipe: &Recipe| {
        unsent(recipe, true)
            || !recipe.fixed.is_empty()
            || recipe
                .fields
                .iter()
                .any(|own| matches!(&own.rule, Rule::Constant(own) if own.value.is_blank()))
    };
    let creates = || {
        methods
            .iter()
            .filter(|(_, own)| own.target.effect == Effect::Create)
            .map(|(_, own)| own)
    };
    let open: Vec<_> = creates()
        .filter(|own| unsent(&own.recipe, false) && !is_closed(&own.recipe))
        .map(|own| own.target.kind())
        .collect();
    let is_all = !open.is_empty() && !creates().any(|own| is_closed(&own.recipe));
    for (tool, method) in methods
        .iter_mut()
        .filter(|(_, own)| is_all || open.contains(&own.target.kind()))
    {
        let Method { recipe, is_put, .. } = &mut **method;
        let keeps = followed.examples[&*tool].iter().any(|example| {
            let kept = example
                .observation
                .after
                .iter()
                .flat_map(|own| own.keys())
                .filter(|name| !example.sent.contains_key(*name));
            kept.filter(|name| recipe.rule(name).is_none())
                .nth(1)
                .is_some()
        });
        recipe.replaces |= *is_put && !keeps;
        (recipe.is_open, recipe.required) = (true, Default::default());
    }
}
