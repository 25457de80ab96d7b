//! The output types: which fields each has, and which objects each field gave.
//!
//! A document does not name the type of a field, so each field has a [`Node`] of its own. Once an
//! object there is known to be a `Book`, the node's fields are `Book`'s too, and become one with
//! those that `Book` has from other places.

use afterwire_base::prelude::*;

use super::inputs::{Arguments, Inputs};
use super::scalars::{Scalars, is_id_name};
use super::sets::Sets;
use crate::conventions::graphql::document::Kind;
use crate::value::{Map, Name, Set};

/// An index into [`Graph::nodes`].
pub(super) type NodeId = usize;
/// An index into [`Graph::shapes`].
pub(super) type ShapeId = usize;

/// The fields that are lists in every Relay connection, even if none was seen to have a value.
const LIST_FIELDS: &[&str] = &["edges", "nodes"];

/// A field with what is selected of its value, or a named type.
#[derive(Default)]
pub(super) struct Node {
    pub name: Option<Name>,
    /// Those that are selected on it directly, and not in a fragment on another type.
    pub fields: Map<Name, NodeId>,
    /// The types of the objects that it was seen to be.
    pub typenames: Set<Name>,
    /// The types of the fragments that are spread directly in it.
    pub conditions: Set<Name>,
    pub arguments: Arguments,
    pub shape: ShapeId,
    /// Whether it was selected with braces, and whether without. Both make a conflict.
    pub is_composite: bool,
    pub is_leaf: bool,
}

/// The lists and the scalars of a field's values.
///
/// Fields of different types share one if they can have the same key in a response, since GraphQL
/// then demands that they have the same shape.
#[derive(Default)]
pub(super) struct Shape {
    pub list_depth: usize,
    pub scalars: Scalars,
    pub is_id: bool,
}

/// A directive other than `@include` and `@skip`.
#[derive(Default)]
pub(super) struct Directive {
    pub arguments: Arguments,
    pub locations: Set<&'static str>,
    pub is_repeatable: bool,
}

#[derive(Default)]
pub(super) struct Graph {
    pub nodes: Sets<Node>,
    pub shapes: Sets<Shape>,
    pub inputs: Inputs,
    pub directives: Map<Name, Directive>,
    /// By the usual names of the root types, such as `Query`.
    pub roots: Map<&'static str, NodeId>,
    pub named: Map<Name, NodeId>,
    /// The names that are known to be those of object types.
    pub objects: Set<Name>,
    /// Those that are taken for interfaces or unions. Any other is taken for an object type.
    pub abstracts: Set<Name>,
    /// The nodes whose fields may not yet be those of their members.
    unsettled: Vec<NodeId>,
}

impl Graph {
    pub fn root(&mut self, kind: Kind) -> NodeId {
        if let Some(&root) = self.roots.get(kind.root_type()) {
            return root;
        }
        let root = self.add_node(Node::default(), Shape::default());
        self.roots.insert(kind.root_type(), root);
        root
    }

    /// The type of that name, which is new if nothing has named it yet.
    pub fn named_type(&mut self, name: &Name) -> NodeId {
        if let Some(&known) = self.named.get(name) {
            return known;
        }
        let node = Node {
            name: Some(name.clone()),
            is_composite: true,
            ..Node::default()
        };
        let id = self.add_node(node, Shape::default());
        self.named.insert(name.clone(), id);
        id
    }

    /// The field of that name, which is new if nothing has selected it on `owner` yet.
    pub fn field(&mut self, owner: NodeId, name: &Name) -> NodeId {
        if let Some(&known) = self.nodes[owner].fields.get(name) {
            return known;
        }
        let shape = Shape {
            is_id: is_id_name(name),
            ..Shape::default()
        };
        let id = self.add_node(Node::default(), shape);
        self.nodes[owner].fields.insert(name.clone(), id);
        id
    }

    fn add_node(&mut self, node: Node, shape: Shape) -> NodeId {
        let shape = self.shapes.add(shape);
        let id = self.nodes.add(Node { shape, ..node });
        self.unsettled.push(id);
        id
    }

    /// Notes that an object at `node` can be of the type `name`.
    pub fn add_member(&mut self, node: NodeId, name: &Name) {
        if self.nodes[node].typenames.insert(name.clone()) {
            self.named_type(name);
            self.unsettled.push(node);
        }
    }

    /// The object types that a value at `node` can have. A named object type has only itself.
    pub fn members(&self, node: NodeId) -> Set<Name> {
        let node = &self.nodes[node];
        if let Some(name) = node
            .name
            .as_ref()
            .filter(|&name| !self.abstracts.contains(name))
        {
            return Set::from_iter([name.clone()]);
        }
        let names = node.typenames.iter().chain(&node.conditions);
        names
            .filter(|&name| !self.abstracts.contains(name))
            .cloned()
            .collect()
    }

    /// Gives each object type the fields of every node that it is a member of.
    pub fn settle(&mut self) {
        while let Some(node) = self.unsettled.pop() {
            for member in self.members(node) {
                let object = self.named_type(&member);
                for (name, field) in self.nodes[node].fields.clone() {
                    let known = *self.nodes[object].fields.entry(name).or_insert(field);
                    self.unify(known, field);
                }
            }
        }
    }

    /// Makes one node of two, and so of each field that both have.
    pub fn unify(&mut self, first: NodeId, second: NodeId) {
        let mut pending = vec![(first, second)];
        while let Some((id, other)) = pending.pop() {
            let Some(other) = self.nodes.join(id, other) else {
                continue;
            };
            self.unify_shapes(self.nodes[id].shape, other.shape);
            let kept = &mut self.nodes[id];
            kept.name = kept.name.take().or(other.name);
            kept.typenames.extend(other.typenames);
            kept.conditions.extend(other.conditions);
            kept.is_composite |= other.is_composite;
            kept.is_leaf |= other.is_leaf;
            self.inputs
                .merge_arguments(&mut kept.arguments, other.arguments);
            for (name, field) in other.fields {
                pending.push((*kept.fields.entry(name).or_insert(field), field));
            }
            self.unsettled.push(id);
        }
    }

    pub fn unify_shapes(&mut self, kept: ShapeId, other: ShapeId) {
        let Some(other) = self.shapes.join(kept, other) else {
            return;
        };
        let kept = &mut self.shapes[kept];
        kept.list_depth = kept.list_depth.max(other.list_depth);
        kept.is_id |= other.is_id;
        kept.scalars.merge(other.scalars);
    }

    /// Makes lists of the `edges` and `nodes` that only ever were null.
    pub fn assume_lists_of_connections(&mut self) {
        for owner in self.nodes.roots() {
            for name in LIST_FIELDS {
                let Some(&field) = self.nodes[owner].fields.get(*name) else {
                    continue;
                };
                let shape = &mut self.shapes[self.nodes[field].shape];
                if shape.list_depth == 0
                    && !shape.scalars.has_object
                    && self.nodes[field].is_composite
                {
                    shape.list_depth = 1;
                }
            }
        }
    }
}
