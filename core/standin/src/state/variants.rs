//! Splits a tool whose calls need different plans, under the extended rules. The parts keep its name.

use afterwire_base::prelude::*;

use super::data::call::{Call, Segment, Tool, is_same_template};
use super::data::path::Path;
use super::data::value::{Json, Map, Name, Set};

/// A parameter with more values than this names entities, and not kinds of them.
const MOST_KINDS: usize = 32;

pub fn split(tools: &mut Vec<Tool>, calls: &mut [Call]) {
    for id in 0..tools.len() {
        if let Some(at) = kind_segment(&tools[id], calls) {
            let prefix = tools[id].segments[..=at].to_vec();
            split_by_kind(tools, calls, &prefix);
        }
    }
    for id in 0..tools.len() {
        let Some(parameter) = wrapping_parameter(&tools[id], calls) else {
            continue;
        };
        let has = |&at: &usize| {
            calls[at]
                .ask
                .query
                .iter()
                .any(|pair| pair.name == parameter)
        };
        let (with, without): (Vec<_>, Vec<_>) = tools[id].calls.iter().copied().partition(has);
        tools[id].calls = without;
        add(
            Tool {
                calls: with,
                variant: Some(parameter),
                ..tools[id].clone()
            },
            tools,
            calls,
        );
    }
}

fn add(tool: Tool, tools: &mut Vec<Tool>, calls: &mut [Call]) {
    tool.calls
        .iter()
        .for_each(|&at| calls[at].tool = Some(tools.len()));
    tools.push(tool);
}

/// Makes the last parameter of `prefix` a literal in each tool below it, with a part for each of its values.
fn split_by_kind(tools: &mut Vec<Tool>, calls: &mut [Call], prefix: &[Segment]) {
    for id in 0..tools.len() {
        let whole = tools[id].clone();
        if whole.segments.len() <= prefix.len()
            || !is_same_template(&whole.segments[..prefix.len()], prefix)
        {
            continue;
        }
        for (index, (value, places)) in by_segment(&whole, calls, prefix.len() - 1)
            .into_iter()
            .enumerate()
        {
            let mut part = Tool {
                calls: places,
                ..whole.clone()
            };
            part.segments[prefix.len() - 1] = Segment::Literal(value);
            if index == 0 {
                tools[id] = part
            } else {
                add(part, tools, calls)
            }
        }
    }
}

fn by_segment(tool: &Tool, calls: &[Call], at: usize) -> Map<Name, Vec<usize>> {
    let mut groups = Map::<Name, Vec<usize>>::default();
    for &place in &tool.calls {
        groups
            .entry(
                calls[place]
                    .ask
                    .segments
                    .get(at)
                    .cloned()
                    .unwrap_or_default(),
            )
            .or_default()
            .push(place);
    }
    groups
}

/// The parameter under whose values a list has things with other fields, as in `/tables/{name}/rows`.
fn kind_segment(tool: &Tool, calls: &[Call]) -> Option<usize> {
    let at = tool
        .segments
        .iter()
        .rposition(Segment::is_open)
        .filter(|at| at + 1 < tool.segments.len() && &*tool.method == "GET")?;
    let fields = |places: &Vec<usize>| -> Option<Set<&Name>> {
        let answers = places
            .iter()
            .filter_map(|&place| calls[place].answer())
            .flat_map(|own| Path::leaves(own, 2));
        let firsts = answers.filter_map(|(_, own)| own.list()?.first()?.object());
        firsts
            .max_by_key(|own| own.len())
            .map(|own| own.keys().collect())
    };
    let kinds: Vec<_> = Some(by_segment(tool, calls, at))
        .filter(|own| own.len() <= MOST_KINDS)?
        .values()
        .filter_map(fields)
        .collect();
    let has_own = |own: &Set<&Name>, other: &Set<&Name>| own.difference(other).count() > 1;
    kinds
        .iter()
        .any(|own| has_own(own, &kinds[0]) && has_own(&kinds[0], own))
        .then_some(at)
}

/// The parameter that turns a bare array into a page with an envelope.
fn wrapping_parameter(tool: &Tool, calls: &[Call]) -> Option<Name> {
    let answered = tool
        .calls
        .iter()
        .map(|&at| &calls[at])
        .filter(|call| &*tool.method == "GET" && call.answer().is_some());
    let (bare, wrapped): (Vec<_>, Vec<_>) =
        answered.partition(|call| call.answer().and_then(Json::list).is_some());
    let usual: Set<_> = bare
        .iter()
        .flat_map(|call| &call.ask.query)
        .map(|pair| &pair.name)
        .collect();
    let mut names = wrapped
        .first()
        .filter(|_| !bare.is_empty())?
        .ask
        .query
        .iter()
        .map(|pair| &pair.name);
    names
        .find(|&name| {
            !usual.contains(name)
                && wrapped
                    .iter()
                    .all(|call| call.ask.query.iter().any(|pair| pair.name == *name))
        })
        .cloned()
}
