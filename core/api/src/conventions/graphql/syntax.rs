//! Makes a [`Document`] of the syntax tree that `apollo-parser` gives.

use afterwire_base::prelude::*;
use apollo_parser::Parser;
use apollo_parser::cst::{self, CstNode};

use super::document::{
    DEPTH, Directive, Document, Fragment, Input, Item, Kind, Location, OperationDefinition,
    Problem, TOKENS, Target, Variable,
};
use crate::value::{Json, Name};

pub(super) fn parse(text: &str) -> Result<Document, Problem> {
    let tree = Parser::new(text)
        .recursion_limit(DEPTH)
        .token_limit(TOKENS)
        .parse();
    let reader = Reader::new(text);
    if let Some(error) = tree.errors().next() {
        let message = if error.is_limit() {
            format!(
                "The document nests deeper than {DEPTH} levels, or has more than {TOKENS} tokens."
            )
        } else {
            format!("Syntax Error: {}.", error.message())
        };
        return Err(Problem::at(reader.location(error.index()), message));
    }
    let mut document = Document::default();
    for definition in tree.document().definitions() {
        match definition {
            cst::Definition::OperationDefinition(operation) => {
                document.operations.push(reader.operation(&operation))
            }
            cst::Definition::FragmentDefinition(fragment) => {
                let name = name(fragment.fragment_name().and_then(|name| name.name()));
                let fragment = Fragment {
                    directives: directives(fragment.directives()),
                    ..reader.fragment(fragment.type_condition(), fragment.selection_set())
                };
                document.fragments.insert(name, fragment);
            }
            other => {
                return Err(Problem::at(
                    reader.start_of(&other),
                    "The definition is not executable.",
                ));
            }
        }
    }
    Ok(document)
}

/// The tree has no error, so each part that the grammar requires is there.
struct Reader<'t> {
    text: &'t str,
    /// The offset at which each line starts.
    line_starts: Vec<usize>,
}

impl<'t> Reader<'t> {
    fn new(text: &'t str) -> Self {
        let later_lines = text.match_indices('\n').map(|(offset, _)| offset + 1);
        Self {
            text,
            line_starts: [0].into_iter().chain(later_lines).collect(),
        }
    }

    fn location(&self, offset: usize) -> Location {
        let line = self.line_starts.partition_point(|&start| start <= offset);
        let before = self
            .text
            .get(self.line_starts[line - 1]..offset)
            .unwrap_or_default();
        // Counting is linear, so a long line, as of a minified document, counts bytes.
        let column = if before.len() < 1024 {
            before.chars().count()
        } else {
            before.len()
        };
        Location {
            line,
            column: column + 1,
        }
    }

    fn start_of(&self, node: &impl CstNode) -> Location {
        self.location(node.syntax().text_range().start().into())
    }

    fn operation(&self, operation: &cst::OperationDefinition) -> OperationDefinition {
        let kind = match operation.operation_type() {
            Some(keyword) if keyword.mutation_token().is_some() => Kind::Mutation,
            Some(keyword) if keyword.subscription_token().is_some() => Kind::Subscription,
            _ => Kind::Query,
        };
        let definitions = operation
            .variable_definitions()
            .into_iter()
            .flat_map(|list| list.variable_definitions());
        OperationDefinition {
            kind,
            name: operation.name().map(|node| name(Some(node))),
            variables: definitions
                .map(|definition| variable(&definition))
                .collect(),
            directives: directives(operation.directives()),
            items: self.items(operation.selection_set()),
        }
    }

    fn fragment(
        &self,
        condition: Option<cst::TypeCondition>,
        selections: Option<cst::SelectionSet>,
    ) -> Fragment {
        Fragment {
            condition: condition
                .and_then(|condition| condition.named_type())
                .map(|named| name(named.name())),
            directives: Vec::new(),
            items: self.items(selections),
        }
    }

    fn items(&self, selections: Option<cst::SelectionSet>) -> Vec<Item> {
        let selections = selections.into_iter().flat_map(|set| set.selections());
        selections.map(|selection| self.item(&selection)).collect()
    }

    fn item(&self, selection: &cst::Selection) -> Item {
        let (target, directive_list) = match selection {
            cst::Selection::Field(field) => {
                let target = Target::Field {
                    alias: field.alias().map(|alias| name(alias.name())),
                    name: name(field.name()),
                    arguments: arguments(field.arguments()),
                    items: self.items(field.selection_set()),
                };
                (target, field.directives())
            }
            cst::Selection::FragmentSpread(spread) => {
                let fragment = name(spread.fragment_name().and_then(|name| name.name()));
                (Target::Spread(fragment), spread.directives())
            }
            cst::Selection::InlineFragment(inline) => {
                let fragment = self.fragment(inline.type_condition(), inline.selection_set());
                (Target::Inline(fragment), inline.directives())
            }
        };
        Item {
            target,
            directives: directives(directive_list),
            location: self.start_of(selection),
        }
    }
}

fn name(node: Option<cst::Name>) -> Name {
    node.map(|node| Name::from(node.text().as_str()))
        .unwrap_or_default()
}

fn variable(definition: &cst::VariableDefinition) -> Variable {
    let source = definition
        .ty()
        .map(|node| node.source_string())
        .unwrap_or_default();
    let without_comments = source.lines().filter_map(|line| line.split('#').next());
    let mut type_text = String::from_iter(without_comments);
    type_text.retain(|character| !character.is_whitespace() && character != ',');
    Variable {
        name: name(definition.variable().and_then(|variable| variable.name())),
        type_text,
        directives: directives(definition.directives()),
        default: definition
            .default_value()
            .map(|default| input(default.value())),
    }
}

fn directives(list: Option<cst::Directives>) -> Vec<Directive> {
    let nodes = list.into_iter().flat_map(|list| list.directives());
    let directives = nodes.map(|node| Directive {
        name: name(node.name()),
        arguments: arguments(node.arguments()),
    });
    directives.collect()
}

fn arguments(list: Option<cst::Arguments>) -> Vec<(Name, Input)> {
    let arguments = list.into_iter().flat_map(|list| list.arguments());
    arguments
        .map(|argument| (name(argument.name()), input(argument.value())))
        .collect()
}

fn input(value: Option<cst::Value>) -> Input {
    let number = |token: Option<apollo_parser::SyntaxToken>| {
        token
            .and_then(|token| Json::parse(token.text()))
            .unwrap_or_default()
    };
    match value {
        None | Some(cst::Value::NullValue(_)) => Input::Scalar(Json::Null),
        Some(cst::Value::Variable(variable)) => Input::Variable(name(variable.name())),
        Some(cst::Value::StringValue(text)) => Input::Scalar(String::from(text).into()),
        Some(cst::Value::IntValue(integer)) => Input::Scalar(number(integer.int_token())),
        Some(cst::Value::FloatValue(float)) => Input::Scalar(number(float.float_token())),
        Some(cst::Value::BooleanValue(flag)) => Input::Scalar(flag.true_token().is_some().into()),
        Some(cst::Value::EnumValue(member)) => Input::Enum(name(member.name())),
        Some(cst::Value::ListValue(list)) => {
            Input::List(list.values().map(|item| input(Some(item))).collect())
        }
        Some(cst::Value::ObjectValue(object)) => {
            let fields = object
                .object_fields()
                .map(|field| (name(field.name()), input(field.value())));
            Input::Object(fields.collect())
        }
    }
}
