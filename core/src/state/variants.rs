//! Splits a list that a parameter turns from a bare array into a page with an envelope, so that each form has its plan.

use super::data::call::{Call, Tool};
use super::data::value::{Name, Set};
use crate::prelude::*;

/// Adds a tool for the calls with that parameter.
pub fn split(tools: &mut Vec<Tool>, calls: &mut [Call]) {
    for id in 0..tools.len() {
        let Some(parameter) = telling(&tools[id], calls) else { continue };
        let has = |&at: &usize| calls[at].ask.query.iter().any(|pair| pair.name == parameter);
        let (with, without): (Vec<_>, Vec<_>) = tools[id].calls.iter().copied().partition(has);
        with.iter().for_each(|&at| calls[at].tool = Some(tools.len()));
        tools[id].calls = without;
        tools.push(Tool { calls: with, variant: Some(parameter), ..tools[id].clone() });
    }
}

fn telling(tool: &Tool, calls: &[Call]) -> Option<Name> {
    let answered = tool
        .calls
        .iter()
        .map(|&at| &calls[at])
        .filter(|call| &*tool.method == "GET" && call.answer().is_some());
    let (bare, wrapped): (Vec<_>, Vec<_>) =
        answered.partition(|call| call.answer().is_some_and(|own| own.list().is_some()));
    let usual: Set<_> = bare.iter().flat_map(|call| &call.ask.query).map(|pair| &pair.name).collect();
    let mut names = wrapped.first().filter(|_| !bare.is_empty())?.ask.query.iter().map(|pair| &pair.name);
    names
        .find(|&name| {
            !usual.contains(name)
                && wrapped.iter().all(|call| call.ask.query.iter().any(|pair| pair.name == *name))
        })
        .cloned()
}
