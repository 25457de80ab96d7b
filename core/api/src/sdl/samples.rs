//! Adds what a response shows to the graph: lists, scalars, and the types of objects.

use afterwire_base::prelude::*;
use afterwire_base::tree::Value;

use super::graph::{Graph, NodeId};
use super::plan::{Member, Plan};
use super::scalars::is_name;
use crate::conventions::graphql::document::Kind;
use crate::value::Name;

/// A selection that is sure to have given a value: its index among its member's sources, and its field.
type SureSource = (usize, NodeId);

/// Reads the `data` of a response to the operation that has `plan`.
pub(super) fn add_data(graph: &mut Graph, kind: Kind, plan: &Plan, data: Value<'_>) {
    let root = graph.root(kind);
    add_object(graph, plan, &[(0, root)], data);
}

fn add_object(graph: &mut Graph, plan: &Plan, sources: &[SureSource], object: Value<'_>) {
    let typename = plan
        .typename_keys
        .iter()
        .find_map(|key| object.get(key).text());
    let typename = typename.filter(|name| is_name(name)).map(Name::from);
    if let Some(typename) = &typename {
        graph.objects.insert(typename.clone());
        for &(_, field) in sources {
            graph.add_member(field, typename);
        }
    }
    for present in object.members() {
        let Some(member) = plan.members.get(present.name.raw()) else {
            continue;
        };
        // The key is there, so a fragment that all its selections are in has applied. If that is on
        // `Named` and the object is a `Book`, then `Book` implements `Named`.
        let mut holding = shared_conditions(member);
        if let Some(typename) = &typename {
            for &condition in holding.iter().filter(|&&condition| condition != typename) {
                let interface = graph.named_type(condition);
                graph.add_member(interface, typename);
            }
            holding.push(typename);
        }
        let sure = member.sources.iter().enumerate().filter(|(_, source)| {
            let has_sure_parent = sources.iter().any(|&(index, _)| index == source.parent);
            has_sure_parent
                && source
                    .conditions
                    .iter()
                    .all(|condition| holding.contains(&condition))
        });
        let sure = Vec::from_iter(sure.map(|(index, source)| (index, source.field)));
        add_value(graph, member, &sure, present.value, 0);
    }
}

fn shared_conditions(member: &Member) -> Vec<&Name> {
    let is_shared = |name: &&Name| {
        member
            .sources
            .iter()
            .all(|source| source.conditions.contains(name))
    };
    member.sources[0]
        .conditions
        .iter()
        .filter(is_shared)
        .collect()
}

/// `depth` is how many lists the value is in.
fn add_value(
    graph: &mut Graph,
    member: &Member,
    sources: &[SureSource],
    value: Value<'_>,
    depth: usize,
) {
    let shape = &mut graph.shapes[member.shape];
    match value {
        Value::Array(items) => {
            shape.list_depth = shape.list_depth.max(depth + 1);
            for &item in items {
                add_value(graph, member, sources, item, depth + 1);
            }
        }
        Value::Object(_) => {
            shape.scalars.has_object = true;
            add_object(graph, &member.plan, sources, value);
        }
        Value::Text(text) => shape.scalars.add_string(text.raw()),
        Value::Number(number) => shape.scalars.add_number(number.literal),
        Value::Bool(_) => shape.scalars.has_boolean = true,
        Value::Null | Value::Bytes(_) | Value::Encoded(_) | Value::Redacted(_) => {}
    }
}
