//! Decides which named types are objects, and which are interfaces or unions.
//!
//! A fragment's type is taken for an object unless something shows that it is none. That guess is
//! safe: an operation that is valid on an interface is valid on an object with the same fields.

use afterwire_base::prelude::*;

use super::graph::Graph;
use crate::conventions::graphql::document::Kind;
use crate::value::{Map, Name};

/// Relay's interface of all that has a global id, which the root field `node` gives.
const RELAY_INTERFACE: &str = "Node";

/// Gives the name of each root type, by its usual one, and leaves the graph settled.
pub(super) fn classify(graph: &mut Graph) -> Map<&'static str, Name> {
    // A schema must have a `Query`.
    graph.root(Kind::Query);
    let root_names = name_roots(graph);
    adopt_relay_interface(graph);
    for (name, &id) in &graph.named {
        let has_other_member = graph.nodes[id]
            .typenames
            .iter()
            .any(|member| member != name);
        if (has_other_member || &**name == RELAY_INTERFACE) && !graph.objects.contains(name) {
            graph.abstracts.insert(name.clone());
        }
    }
    classify_nested_fragments(graph);
    graph.settle();
    root_names
}

/// Hasura, for one, calls its `Query` `query_root`.
fn name_roots(graph: &mut Graph) -> Map<&'static str, Name> {
    let mut names = Map::default();
    for (usual, root) in graph.roots.clone() {
        let node = &graph.nodes[root];
        let condition = node.conditions.get(usual).or(node.conditions.first());
        let name = node
            .typenames
            .first()
            .or(condition)
            .cloned()
            .unwrap_or(usual.into());
        let named = graph.named_type(&name);
        graph.unify(named, root);
        graph.objects.insert(name.clone());
        names.insert(usual, name);
    }
    names
}

/// `node(id: …)` gives a `Node`, even if only books were ever asked for.
fn adopt_relay_interface(graph: &mut Graph) {
    let query = graph.root(Kind::Query);
    let Some(&field) = graph.nodes[query].fields.get("node") else {
        return;
    };
    let node = &graph.nodes[field];
    let is_relay = node.arguments.slots.contains_key("id") && !node.conditions.is_empty();
    if is_relay && !graph.objects.contains(RELAY_INTERFACE) {
        let interface = graph.named_type(&RELAY_INTERFACE.into());
        graph.unify(interface, field);
    }
}

/// Where a fragment on one type is inside a fragment on another, they are not both objects.
fn classify_nested_fragments(graph: &mut Graph) {
    let mut outer_types = Map::<Name, Vec<Name>>::default();
    for (outer, &id) in &graph.named {
        for inner in graph.nodes[id]
            .conditions
            .iter()
            .filter(|&inner| inner != outer)
        {
            outer_types
                .entry(inner.clone())
                .or_default()
                .push(outer.clone());
        }
    }
    for (inner, outers) in &outer_types {
        for outer in outers {
            if graph.abstracts.contains(inner) || graph.abstracts.contains(outer) {
                continue;
            }
            // Usually the outer one is the wider. But what several types spread is common to them.
            let could_be_wider = !graph.objects.contains(inner);
            if could_be_wider && (graph.objects.contains(outer) || outers.len() > 1) {
                graph.abstracts.insert(inner.clone());
            } else if !graph.objects.contains(outer) {
                graph.abstracts.insert(outer.clone());
            }
        }
    }
}

/// Makes sure that each fragment on an abstract type can apply where it is spread, which takes an
/// object type that is a member of both. Says whether that changed anything.
pub(super) fn make_fragments_possible(graph: &mut Graph) -> bool {
    let mut has_changed = false;
    for node in graph.nodes.roots() {
        let members = graph.members(node);
        let Some(first) = members.first() else {
            continue;
        };
        for condition in graph.nodes[node].conditions.clone() {
            let wider = graph.named_type(&condition);
            let is_possible = |graph: &Graph| !graph.members(wider).is_disjoint(&members);
            if graph.abstracts.contains(&condition)
                && !graph.nodes[wider].typenames.contains(first)
                && !is_possible(graph)
            {
                graph.add_member(wider, first);
                has_changed = true;
            }
        }
    }
    graph.settle();
    has_changed
}
