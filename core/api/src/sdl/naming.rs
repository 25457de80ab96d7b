//! Makes up an object type for each field whose type no `__typename` and no fragment names.
//!
//! `books` and `book` both give a `Book`, which is one type unless their fields contradict each
//! other. Then the second is a `Book2`.

use alloc::collections::VecDeque;

use afterwire_base::prelude::*;

use super::graph::{Graph, NodeId};
use super::kinds;
use super::scalars::{BUILT_IN, Scalar};
use crate::value::{Name, Set};
use crate::words;

/// The fields that say nothing of what they give: `books { edges { node } }` is about books.
const WRAPPER_FIELDS: &[&str] = &[
    "edges",
    "node",
    "nodes",
    "items",
    "data",
    "results",
    "result",
    "returning",
];
/// The fields that make a Relay connection of their object.
const CONNECTION_FIELDS: &[&str] = &["edges", "nodes", "pageInfo"];
/// Words before the noun in a field's name, as in `allBooks`.
const LEADING_WORDS: &[&str] = &["all", "get", "list", "find"];
/// Words after it, as in `BookConnection`.
const TRAILING_WORDS: &[&str] = &["connection", "edge"];

/// Gives every field with a selection, and every abstract type, an object type to be. Returns the
/// names that were made up.
pub(super) fn name_objects(graph: &mut Graph) -> Set<Name> {
    let mut namer = Namer {
        graph,
        made_up: Set::default(),
    };
    while namer.name_fields()
        || kinds::make_fragments_possible(namer.graph)
        || namer.fill_an_empty_abstract_type()
    {}
    namer.made_up
}

struct Namer<'g> {
    graph: &'g mut Graph,
    made_up: Set<Name>,
}

impl Namer<'_> {
    /// Goes through all fields, the outer ones first. Says whether it named any.
    fn name_fields(&mut self) -> bool {
        let named = self.graph.named.iter();
        let mut owners = VecDeque::from_iter(named.map(|(name, &id)| (id, noun(name))));
        let mut visited = Set::default();
        let mut has_named = false;
        while let Some((owner, owner_noun)) = owners.pop_front() {
            if !visited.insert(self.graph.nodes.root(owner)) {
                continue;
            }
            for (name, field) in self.graph.nodes[owner].fields.clone() {
                let is_wrapper = WRAPPER_FIELDS.contains(&&*name) && !self.is_root(owner);
                let noun = if is_wrapper {
                    owner_noun.clone()
                } else {
                    noun(&name)
                };
                let node = &self.graph.nodes[field];
                if node.is_composite && node.name.is_none() && self.graph.members(field).is_empty()
                {
                    let wanted = self.wanted_name(owner, &name, field, &noun);
                    self.give_members(field, &wanted);
                    has_named = true;
                }
                owners.push_back((field, noun));
            }
        }
        has_named
    }

    fn is_root(&self, node: NodeId) -> bool {
        self.graph
            .roots
            .values()
            .any(|&root| self.is_same(root, node))
    }

    fn is_same(&self, left: NodeId, right: NodeId) -> bool {
        self.graph.nodes.root(left) == self.graph.nodes.root(right)
    }

    fn wanted_name(&self, owner: NodeId, name: &str, field: NodeId, noun: &str) -> String {
        let selects = |names: &[&str]| {
            names
                .iter()
                .any(|name| self.graph.nodes[field].fields.contains_key(*name))
        };
        let is_mutation = self
            .graph
            .roots
            .get("Mutation")
            .is_some_and(|&root| self.is_same(root, owner));
        if name == "edges" {
            format!("{noun}Edge")
        } else if selects(&["id"]) {
            noun.to_owned()
        } else if is_mutation {
            format!("{}Payload", pascal_case(name))
        } else if selects(CONNECTION_FIELDS) {
            format!("{noun}Connection")
        } else if selects(WRAPPER_FIELDS) {
            format!("{noun}Page")
        } else {
            noun.to_owned()
        }
    }

    fn give_members(&mut self, field: NodeId, wanted: &str) {
        // `search { ...ResultFields }` is whatever the fragment's type is.
        let node = &self.graph.nodes[field];
        let condition = node.conditions.first().filter(|_| node.fields.is_empty());
        let mut members = condition
            .map(|name| self.graph.members(self.graph.named[name]))
            .unwrap_or_default();
        if members.is_empty() {
            members.insert(self.choose_name(field, wanted));
        }
        for member in &members {
            self.graph.add_member(field, member);
        }
        self.graph.settle();
    }

    fn fill_an_empty_abstract_type(&mut self) -> bool {
        let is_empty = |name: &&Name| self.graph.members(self.graph.named[*name]).is_empty();
        let Some(name) = self.graph.abstracts.iter().find(is_empty).cloned() else {
            return false;
        };
        let node = self.graph.named[&name];
        let member = self.choose_name(node, &format!("{name}Object"));
        self.graph.add_member(node, &member);
        self.graph.settle();
        true
    }

    /// `wanted`, or that with a number: a new type, or one that has room for the node's fields.
    fn choose_name(&mut self, node: NodeId, wanted: &str) -> Name {
        let fits = |name: &Name| match self.graph.named.get(name) {
            Some(&object) => {
                let is_plain = !self.graph.abstracts.contains(name) && !self.is_root(object);
                is_plain && self.could_be_one(node, object)
            }
            None => !is_taken(self.graph, name),
        };
        let name = first_numbered(wanted, fits);
        if !self.graph.named.contains_key(&name) {
            self.made_up.insert(name.clone());
        }
        name
    }

    /// Whether nothing that two nodes both select, at any depth, contradicts.
    fn could_be_one(&self, left: NodeId, right: NodeId) -> bool {
        let mut pairs = Set::from_iter([(left, right)]);
        let mut compared_count = 0;
        while let Some(&(left, right)) = pairs.get_index(compared_count) {
            compared_count += 1;
            for (name, &first) in &self.graph.nodes[left].fields {
                let Some(&second) = self.graph.nodes[right].fields.get(name) else {
                    continue;
                };
                if !self.are_alike(first, second) {
                    return false;
                }
                for first in self.with_members(first) {
                    pairs.extend(self.with_members(second).map(|second| (first, second)));
                }
            }
        }
        true
    }

    /// A field's node and its object types, which between them have all that is selected on it.
    fn with_members(&self, field: NodeId) -> impl Iterator<Item = NodeId> {
        let members = self.graph.members(field).into_iter();
        members.map(|name| self.graph.named[&name]).chain([field])
    }

    /// Whether two fields could be one, short of what is selected on them.
    fn are_alike(&self, first: NodeId, second: NodeId) -> bool {
        let graph = &*self.graph;
        let (left, right) = (&graph.nodes[first], &graph.nodes[second]);
        let shapes = [&graph.shapes[left.shape], &graph.shapes[right.shape]];
        let [left_scalar, right_scalar] = shapes.map(|shape| shape.scalars.scalar(false));
        let is_unseen = left_scalar == Scalar::Unknown || right_scalar == Scalar::Unknown;
        let is_number = |scalar| matches!(scalar, Scalar::BuiltIn("Int" | "Float"));
        let has_one_scalar =
            left_scalar == right_scalar || is_number(left_scalar) && is_number(right_scalar);
        let members = [graph.members(first), graph.members(second)];
        left.is_composite == right.is_composite
            && (is_unseen || has_one_scalar && shapes[0].list_depth == shapes[1].list_depth)
            && (members.iter().any(Set::is_empty) || members[0] == members[1])
            && graph
                .inputs
                .are_compatible(&left.arguments, &right.arguments)
    }
}

/// Whether a document or a response has named a type so, or one was made up.
pub(super) fn is_taken(graph: &Graph, name: &str) -> bool {
    let is_root_name = matches!(name, "Query" | "Mutation" | "Subscription");
    is_root_name
        || BUILT_IN.contains(&name)
        || graph.named.contains_key(name)
        || graph.inputs.named.contains_key(name)
}

/// The first of `Book`, `Book2`, `Book3` and so on that fits.
pub(super) fn first_numbered(wanted: &str, fits: impl Fn(&Name) -> bool) -> Name {
    let mut name = Name::from(wanted);
    let mut number = 1_usize;
    while !fits(&name) {
        number += 1;
        name = format!("{wanted}{number}").into();
    }
    name
}

/// What a field or a type is about: `allBooks`, `bookById` and `BookConnection` all give `Book`.
pub(super) fn noun(name: &str) -> String {
    let snake_case = words::snake_case(name);
    let parts = Vec::from_iter(snake_case.split('_').take_while(|&word| word != "by"));
    let mut parts = &parts[..];
    if let [first, rest @ ..] = parts
        && !rest.is_empty()
        && LEADING_WORDS.contains(first)
    {
        parts = rest;
    }
    if let [rest @ .., last] = parts
        && !rest.is_empty()
        && TRAILING_WORDS.contains(last)
    {
        parts = rest;
    }
    pascal_case(&words::singular(&parts.join("_")))
}

/// `order_by` and `orderBy` give `OrderBy`. The result is always a valid name.
pub(super) fn pascal_case(name: &str) -> String {
    let mut result = String::new();
    for word in words::snake_case(name)
        .split('_')
        .filter(|word| !word.is_empty())
    {
        let (initial, rest) = word.split_at(1);
        result.extend([&initial.to_ascii_uppercase(), rest]);
    }
    if !result.starts_with(char::is_alphabetic) {
        result.insert_str(0, "Object");
    }
    result
}
