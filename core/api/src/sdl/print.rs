//! Writes the definitions of a schema: the root types, and then the others by name.

use alloc::collections::BTreeMap;

use afterwire_base::prelude::*;

use super::graph::{Graph, NodeId, ShapeId};
use super::inputs::{Arguments, InputKind, Slot, TypeId};
use super::kinds;
use super::naming::{self, first_numbered, is_taken, noun, pascal_case};
use super::scalars::{BUILT_IN, Scalar, is_id_name, is_name};
use crate::value::{Map, Name, Set};

const MADE_UP_NOTE: &str = "# The capture does not name this type.\n";

pub(super) struct Printed {
    /// Each definition, after an empty line.
    pub definitions: String,
    /// Whether no schema could fit all the operations.
    pub has_conflict: bool,
}

pub(super) fn print(mut graph: Graph) -> Printed {
    let root_names = kinds::classify(&mut graph);
    let made_up = naming::name_objects(&mut graph);
    graph.assume_lists_of_connections();
    let enums_of_results = link_enums(&mut graph);
    let mut printer = Printer {
        graph: &graph,
        enums_of_results,
        made_up,
        definitions: BTreeMap::new(),
        abstracts: Map::default(),
        input_names: Map::default(),
        unwritten_inputs: Vec::new(),
        scalar_names: Map::default(),
        has_conflict: graph.inputs.has_conflict,
    };
    let mut definitions = schema_definition(&root_names);
    definitions += &printer.directives();
    printer.write_output_types();
    printer.write_input_types();

    let roots = ["Query", "Mutation", "Subscription"]
        .iter()
        .filter_map(|usual| root_names.get(usual));
    let mut ordered =
        Vec::from_iter(roots.filter_map(|name| printer.definitions.remove_entry(name)));
    ordered.extend(printer.definitions);
    for (name, definition) in ordered {
        // A scalar that is made up has a description instead.
        let note = if printer.made_up.contains(&name) && !definition.starts_with('"') {
            MADE_UP_NOTE
        } else {
            ""
        };
        definitions.extend(["\n", note, &definition, "\n"]);
    }
    Printed {
        definitions,
        has_conflict: printer.has_conflict,
    }
}

/// Nothing, if the root types have their usual names.
fn schema_definition(root_names: &Map<&'static str, Name>) -> String {
    if root_names.iter().all(|(usual, name)| **usual == **name) {
        return String::new();
    }
    let lines = root_names
        .iter()
        .map(|(usual, name)| format!("{}: {name}", usual.to_ascii_lowercase()));
    format!("\n{}\n", block("schema", lines))
}

fn block(head: &str, lines: impl IntoIterator<Item = String>) -> String {
    let body: String = lines
        .into_iter()
        .map(|line| format!("  {line}\n"))
        .collect();
    format!("{head} {{\n{body}}}")
}

/// Finds the results that are of an enum which a variable names. A field `status` is a
/// `TicketStatus` if they have a value in common, and its other values are then that enum's too.
fn link_enums(graph: &mut Graph) -> Map<ShapeId, TypeId> {
    let named = graph.inputs.named.iter();
    let enums = named.filter(|&(_, &id)| graph.inputs.types[id].kind() == InputKind::Enum);
    let enums = Vec::from_iter(enums.map(|(name, &id)| (pascal_case(name), id)));
    let mut links = Map::default();
    for &owner in graph.named.values() {
        for (name, &field) in &graph.nodes[owner].fields {
            let shape = graph.shapes.root(graph.nodes[field].shape);
            let scalars = &graph.shapes[shape].scalars;
            let fits = |(enum_name, id): &&(String, TypeId)| {
                let input = &graph.inputs.types[*id];
                let is_known =
                    |word| input.scalars.words.contains(word) || input.enum_literals.contains(word);
                scalars.has_only_words()
                    && enum_name.contains(&pascal_case(name))
                    && scalars.words.iter().any(is_known)
            };
            if let Some(&(_, id)) = enums.iter().find(fits) {
                links.insert(shape, id);
                graph.inputs.types[id]
                    .enum_literals
                    .extend(scalars.words.iter().cloned());
            }
        }
    }
    links
}

struct Printer<'g> {
    graph: &'g Graph,
    enums_of_results: Map<ShapeId, TypeId>,
    made_up: Set<Name>,
    definitions: BTreeMap<Name, String>,
    /// The interfaces and unions, named or made up, and the node that has the fields and members of each.
    abstracts: Map<Name, NodeId>,
    /// By the root of each type that something refers to.
    input_names: Map<TypeId, Name>,
    unwritten_inputs: Vec<TypeId>,
    /// What `JSON` and `Unknown` are called, which the application may have types of.
    scalar_names: Map<&'static str, Name>,
    has_conflict: bool,
}

impl Printer<'_> {
    fn directives(&mut self) -> String {
        let mut text = String::new();
        for (name, directive) in &self.graph.directives {
            let arguments = self.arguments(name, &directive.arguments);
            let repeatable = if directive.is_repeatable {
                " repeatable"
            } else {
                ""
            };
            let locations = Vec::from_iter(directive.locations.iter().copied()).join(" | ");
            text += &format!("\ndirective @{name}{arguments}{repeatable} on {locations}\n");
        }
        text
    }

    fn write_output_types(&mut self) {
        let graph = self.graph;
        self.abstracts = graph
            .abstracts
            .iter()
            .map(|name| (name.clone(), graph.named[name]))
            .collect();
        // Every field of an interface is a field of some object, so this finds all the abstract types.
        let objects = graph
            .named
            .iter()
            .filter(|(name, _)| !graph.abstracts.contains(*name));
        let objects = Vec::from_iter(objects.map(|(name, &node)| (name, self.fields(node))));

        let mut interfaces = Map::<Name, Vec<Name>>::default();
        for (name, node) in self.abstracts.clone() {
            let members = Vec::from_iter(graph.members(node));
            let definition = if graph.nodes[node].fields.is_empty() {
                format!("union {name} = {}", members.join(" | "))
            } else {
                for member in members {
                    interfaces.entry(member).or_default().push(name.clone());
                }
                block(&format!("interface {name}"), self.fields(node))
            };
            self.definitions.insert(name, definition);
        }
        for (name, fields) in objects {
            let head = match interfaces.get(name) {
                Some(names) => format!("type {name} implements {}", names.join(" & ")),
                None => format!("type {name}"),
            };
            self.definitions.insert(name.clone(), block(&head, fields));
        }
    }

    /// A line for each field. A type must have one, so it gets a placeholder if none was selected.
    fn fields(&mut self, owner: NodeId) -> Vec<String> {
        let graph = self.graph;
        let mut lines = Vec::new();
        for (name, &field) in &graph.nodes[owner].fields {
            let node = &graph.nodes[field];
            self.has_conflict |= node.is_composite && node.is_leaf;
            let arguments = self.arguments(name, &node.arguments);
            let inner = if node.is_composite {
                self.composite_type(name, field)
            } else {
                self.leaf_type(node.shape)
            };
            let depth = graph.shapes[node.shape].list_depth;
            lines.push(format!(
                "{name}{arguments}: {}{inner}{}",
                "[".repeat(depth),
                "]".repeat(depth)
            ));
        }
        if lines.is_empty() {
            lines.push(format!("_unknown: {}", self.scalar_name(Scalar::Unknown)));
        }
        lines
    }

    /// The one object type that a field gives, or else an interface or a union of them all.
    fn composite_type(&mut self, field_name: &str, field: NodeId) -> Name {
        let graph = self.graph;
        let node = &graph.nodes[field];
        let members = graph.members(field);
        let only_member = members.first().filter(|_| members.len() == 1);
        if let Some(name) = node.name.as_ref().or(only_member) {
            return name.clone();
        }
        let covers = |(name, wider): &(&Name, &NodeId)| {
            let wider_members = graph.members(**wider);
            let is_related =
                node.conditions.contains(*name) || wider_members.len() == members.len();
            let has_field = |name| graph.nodes[**wider].fields.contains_key(name);
            is_related && members.is_subset(&wider_members) && node.fields.keys().all(has_field)
        };
        // A field that is printed again must get the same type, so the first that covers it counts.
        if let Some((name, _)) = self.abstracts.iter().find(covers) {
            return name.clone();
        }
        let suffix = if node.fields.is_empty() {
            "Result"
        } else {
            "Interface"
        };
        let name = self.make_up(&format!(
            "{}{suffix}",
            noun(field_name).trim_end_matches(suffix)
        ));
        self.abstracts.insert(name.clone(), field);
        name
    }

    fn leaf_type(&mut self, shape: ShapeId) -> Name {
        if let Some(&id) = self.enums_of_results.get(&self.graph.shapes.root(shape)) {
            return self.input_name(id, "", false);
        }
        let shape = &self.graph.shapes[shape];
        self.scalar_name(shape.scalars.scalar(shape.is_id))
    }

    fn scalar_name(&mut self, scalar: Scalar) -> Name {
        let (wanted, description) = match scalar {
            Scalar::BuiltIn(name) => return name.into(),
            Scalar::Json => ("JSON", "Objects, or values of several types."),
            Scalar::Unknown => ("Unknown", "No value but null was recorded."),
        };
        if let Some(name) = self.scalar_names.get(wanted) {
            return name.clone();
        }
        let name = self.make_up(wanted);
        self.definitions
            .insert(name.clone(), format!("\"{description}\"\nscalar {name}"));
        self.scalar_names.insert(wanted, name.clone());
        name
    }

    fn make_up(&mut self, wanted: &str) -> Name {
        let name = first_numbered(wanted, |name| {
            !is_taken(self.graph, name) && !self.made_up.contains(name)
        });
        self.made_up.insert(name.clone());
        name
    }

    /// With their parentheses, or nothing.
    fn arguments(&mut self, owner_name: &str, arguments: &Arguments) -> String {
        let owner_name = pascal_case(owner_name);
        let slots = arguments.slots.iter();
        let texts = slots.map(|(name, &slot)| {
            self.slot(&owner_name, name, slot, arguments.is_always_given(name))
        });
        let text = Vec::from_iter(texts).join(", ");
        if text.is_empty() {
            text
        } else {
            format!("({text})")
        }
    }

    /// As in `ids: [ID!]`. A type with no name is called after the slot and its owner: `BooksOrder`.
    fn slot(&mut self, owner_name: &str, name: &str, slot: Slot, may_be_required: bool) -> String {
        let wanted = format!(
            "{}{}",
            owner_name.trim_end_matches("Input"),
            pascal_case(name)
        );
        let inner = self.input_name(slot.inner, &wanted, is_id_name(name));
        format!("{name}: {}", slot.spell(&inner, may_be_required))
    }

    fn input_name(&mut self, id: TypeId, wanted: &str, is_id: bool) -> Name {
        let id = self.graph.inputs.types.root(id);
        if let Some(name) = self.input_names.get(&id) {
            return name.clone();
        }
        let input = &self.graph.inputs.types[id];
        let name = match (&input.name, input.kind()) {
            (Some(name), _) => name.clone(),
            (None, InputKind::Object) => {
                self.make_up(&format!("{}Input", wanted.trim_end_matches("Input")))
            }
            (None, InputKind::Enum) => self.make_up(wanted),
            (None, InputKind::Scalar) if !input.enum_literals.is_empty() => {
                return self.scalar_name(Scalar::Json);
            }
            (None, InputKind::Scalar) => return self.scalar_name(input.scalars.scalar(is_id)),
        };
        self.input_names.insert(id, name.clone());
        self.unwritten_inputs.push(id);
        name
    }

    fn write_input_types(&mut self) {
        let inputs = &self.graph.inputs;
        // A variable's type must be defined even if it is used only in a directive such as `@skip`.
        for &id in inputs.named.values() {
            self.input_name(id, "", false);
        }
        while let Some(id) = self.unwritten_inputs.pop() {
            let name = self.input_names[&id].clone();
            if BUILT_IN.contains(&&*name) || !is_name(&name) {
                continue;
            }
            let input = &inputs.types[id];
            let definition = match input.kind() {
                InputKind::Scalar => format!("scalar {name}"),
                InputKind::Enum => {
                    let values = input.enum_literals.union(&input.given_names);
                    block(
                        &format!("enum {name}"),
                        values.map(|value| value.to_string()),
                    )
                }
                InputKind::Object => {
                    let fields = input.fields.iter();
                    let lines = Vec::from_iter(
                        fields.map(|(field, &slot)| self.slot(&name, field, slot, false)),
                    );
                    block(&format!("input {name}"), lines)
                }
            };
            self.has_conflict |= self.definitions.insert(name, definition).is_some();
        }
    }
}
