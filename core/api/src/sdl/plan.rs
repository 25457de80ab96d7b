//! Adds what a document selects to the graph, and makes the plan by which its responses are read.
//!
//! Every branch counts, whatever `@include` and `@skip` say, since a validator looks at them all.

use afterwire_base::prelude::*;

use super::graph::{Graph, NodeId, ShapeId};
use super::scalars::is_name;
use crate::conventions::graphql::document::{
    DEPTH, Directive, Document, Fragment, Input, Item, Kind, OperationDefinition, Target, Variable,
};
use crate::value::{Map, Name, Set};

/// How many selections a document may have once its fragments are opened.
const SELECTIONS: usize = 100_000;

const TYPENAME: &str = "__typename";
const BUILT_IN_DIRECTIVES: &[&str] = &["include", "skip"];

/// What the members of an object in a response stand for.
#[derive(Default)]
pub(super) struct Plan {
    /// By their keys.
    pub members: Map<Name, Member>,
    /// The keys under which it may have its `__typename`.
    pub typename_keys: Set<Name>,
}

/// All the selections that give one key.
pub(super) struct Member {
    pub sources: Set<Source>,
    pub shape: ShapeId,
    pub plan: Plan,
}

/// One selection of a field.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Source {
    pub field: NodeId,
    /// The selection that it is inside, as an index into the outer [`Member::sources`].
    pub parent: usize,
    /// The types of the fragments between the two.
    pub conditions: Vec<Name>,
}

/// A plan for each operation. `None`, with the graph unchanged, if the document is unusable.
pub(super) fn plan_document(document: &Document, graph: &mut Graph) -> Option<Vec<Plan>> {
    let mut budget = SELECTIONS;
    for operation in &document.operations {
        check_items(document, &operation.items, 0, &mut budget)?;
    }
    let operations = document.operations.iter();
    Some(
        operations
            .map(|operation| plan_operation(document, operation, graph))
            .collect(),
    )
}

/// Fails at an unknown fragment or past a limit. A fragment that spreads itself passes one.
fn check_items(
    document: &Document,
    items: &[Item],
    depth: usize,
    budget: &mut usize,
) -> Option<()> {
    for item in items {
        *budget = budget.checked_sub(1).filter(|_| depth <= DEPTH)?;
        let inner = match &item.target {
            Target::Field { items, .. } => items,
            Target::Inline(fragment) => &fragment.items,
            Target::Spread(name) => &document.fragments.get(name)?.items,
        };
        check_items(document, inner, depth + 1, budget)?;
    }
    Some(())
}

fn plan_operation(document: &Document, operation: &OperationDefinition, graph: &mut Graph) -> Plan {
    let owner = graph.root(operation.kind);
    let variables = &operation.variables[..];
    let mut planner = Planner {
        document,
        variables,
        graph,
    };
    let location = match operation.kind {
        Kind::Query => "QUERY",
        Kind::Mutation => "MUTATION",
        Kind::Subscription => "SUBSCRIPTION",
    };
    planner.add_directives(&operation.directives, location);
    for variable in variables {
        planner.add_directives(&variable.directives, "VARIABLE_DEFINITION");
        let inputs = &mut planner.graph.inputs;
        let mut slot = inputs.declare(variable);
        if let Some(default) = &variable.default {
            inputs.add_literal(&mut slot, default, 0, &[]);
        }
    }
    let mut plan = Plan::default();
    let scope = Scope {
        owner,
        parent: 0,
        conditions: Vec::new(),
    };
    planner.add_items(&operation.items, &scope, &mut plan);
    plan
}

/// Where some selections stand.
#[derive(Clone)]
struct Scope {
    /// What they are selected on.
    owner: NodeId,
    /// See [`Source`].
    parent: usize,
    conditions: Vec<Name>,
}

struct Planner<'p> {
    document: &'p Document,
    variables: &'p [Variable],
    graph: &'p mut Graph,
}

impl Planner<'_> {
    fn add_items(&mut self, items: &[Item], scope: &Scope, plan: &mut Plan) {
        for item in items {
            let location = match &item.target {
                Target::Field {
                    alias,
                    name,
                    arguments,
                    items,
                } => {
                    let key = alias.as_ref().unwrap_or(name);
                    if &**name == TYPENAME {
                        plan.typename_keys.insert(key.clone());
                    }
                    // Every schema has the fields of introspection.
                    if is_name(name) {
                        let field = self.add_field(scope.owner, name, arguments, !items.is_empty());
                        self.add_selection(key, field, items, scope, plan);
                    }
                    "FIELD"
                }
                Target::Inline(fragment) => {
                    self.add_fragment(fragment, scope, plan);
                    "INLINE_FRAGMENT"
                }
                Target::Spread(name) => {
                    self.add_fragment(&self.document.fragments[name], scope, plan);
                    "FRAGMENT_SPREAD"
                }
            };
            self.add_directives(&item.directives, location);
        }
    }

    fn add_field(
        &mut self,
        owner: NodeId,
        name: &Name,
        arguments: &[(Name, Input)],
        is_composite: bool,
    ) -> NodeId {
        let field = self.graph.field(owner, name);
        let node = &mut self.graph.nodes[field];
        node.is_composite |= is_composite;
        node.is_leaf |= !is_composite;
        self.graph
            .inputs
            .add_use(&mut node.arguments, arguments, self.variables);
        field
    }

    fn add_selection(
        &mut self,
        key: &Name,
        field: NodeId,
        items: &[Item],
        scope: &Scope,
        plan: &mut Plan,
    ) {
        let shape = self.graph.nodes[field].shape;
        let member = plan.members.entry(key.clone()).or_insert_with(|| Member {
            sources: Set::default(),
            shape,
            plan: Plan::default(),
        });
        self.graph.unify_shapes(member.shape, shape);
        let (parent, _) = member.sources.insert_full(Source {
            field,
            parent: scope.parent,
            conditions: scope.conditions.clone(),
        });
        let inner = Scope {
            owner: field,
            parent,
            conditions: Vec::new(),
        };
        self.add_items(items, &inner, &mut member.plan);
    }

    fn add_fragment(&mut self, fragment: &Fragment, scope: &Scope, plan: &mut Plan) {
        self.add_directives(&fragment.directives, "FRAGMENT_DEFINITION");
        let mut inner = scope.clone();
        if let Some(condition) = &fragment.condition {
            self.graph.nodes[scope.owner]
                .conditions
                .insert(condition.clone());
            inner.owner = self.graph.named_type(condition);
            inner.conditions.push(condition.clone());
        }
        self.add_items(&fragment.items, &inner, plan);
    }

    fn add_directives(&mut self, uses: &[Directive], location: &'static str) {
        let mut names = Set::default();
        for used in uses
            .iter()
            .filter(|used| !BUILT_IN_DIRECTIVES.contains(&&*used.name))
        {
            let directive = self.graph.directives.entry(used.name.clone()).or_default();
            directive.locations.insert(location);
            directive.is_repeatable |= !names.insert(&used.name);
            self.graph
                .inputs
                .add_use(&mut directive.arguments, &used.arguments, self.variables);
        }
    }
}
