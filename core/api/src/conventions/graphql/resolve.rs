//! Works out the fields that an operation selects, given its variables.
//!
//! Fragments are opened, `@include` and `@skip` are obeyed, and fields with one response key are merged.

use afterwire_base::prelude::*;

use super::document::{
    DEPTH, Directive, Document, Fragment, Input, Item, Kind, Location, Problem, Target,
};
use super::envelope::Envelope;
use crate::value::{Json, Name, Object};

/// How many fields an operation may select once its fragments are opened.
pub const FIELDS: usize = 10_000;
/// How many of them may have an alias.
pub const ALIASES: usize = 200;

/// An operation with nothing left to look up.
#[derive(Debug)]
pub struct Operation {
    /// Whether it reads or writes.
    pub kind: Kind,
    /// Its root fields.
    pub fields: Vec<Field>,
}

/// A field that is selected.
#[derive(Debug)]
pub struct Field {
    /// Its member in the response: its alias, or else its name.
    pub key: Name,
    /// Its name.
    pub name: Name,
    /// Without those whose variable was not given.
    pub arguments: Object,
    /// The type of the innermost fragment that it is in. An object of another type does not have it.
    pub condition: Option<Name>,
    /// What is selected of its value.
    pub children: Vec<Field>,
    /// Where it is first selected.
    pub location: Location,
}

/// The operation of `document` that `envelope` asks for.
pub fn resolve(document: &Document, envelope: &Envelope) -> Result<Operation, Problem> {
    let definition = document.operation(envelope.operation_name.as_deref())?;
    if envelope.variables.as_object().is_none() && !envelope.variables.is_null() {
        return Err(Problem::new("The variables must be an object."));
    }
    let mut resolver = Resolver {
        document,
        declared: definition
            .variables
            .iter()
            .map(|variable| &variable.name)
            .collect(),
        values: Object::default(),
        open_fragments: Vec::new(),
        item_count: 0,
        alias_count: 0,
    };
    for variable in &definition.variables {
        let value = match (envelope.variables.get(&variable.name), &variable.default) {
            (Some(given), _) => Some(given.clone()),
            (None, Some(default)) => resolver.value(default)?,
            (None, None) => None,
        };
        if variable.type_text.ends_with('!') && value.as_ref().is_none_or(Json::is_null) {
            let (name, type_text) = (&variable.name, &variable.type_text);
            return Err(Problem::new(format!(
                "Variable \"${name}\" of required type \"{type_text}\" was not provided."
            )));
        }
        resolver
            .values
            .extend(value.map(|value| (variable.name.clone(), value)));
    }
    let mut fields = Vec::new();
    resolver.collect(&definition.items, None, 0, &mut fields)?;
    Ok(Operation {
        kind: definition.kind,
        fields,
    })
}

struct Resolver<'d> {
    document: &'d Document,
    declared: Vec<&'d Name>,
    /// Of the variables that have one.
    values: Object,
    /// The fragments that the current item is inside.
    open_fragments: Vec<&'d Name>,
    item_count: usize,
    alias_count: usize,
}

impl<'d> Resolver<'d> {
    /// Adds the fields that `items` select to `fields`.
    fn collect(
        &mut self,
        items: &'d [Item],
        condition: Option<&Name>,
        depth: usize,
        fields: &mut Vec<Field>,
    ) -> Result<(), Problem> {
        for item in items {
            self.item_count += 1;
            if depth > DEPTH || self.item_count > FIELDS {
                let message = format!(
                    "With its fragments the operation nests deeper than {DEPTH} levels, or has more than {FIELDS} fields."
                );
                return Err(Problem::at(item.location, message));
            }
            if !self.is_included(&item.directives)? {
                continue;
            }
            match &item.target {
                Target::Field {
                    alias,
                    name,
                    arguments,
                    items,
                } => {
                    let field = Field {
                        key: alias.as_ref().unwrap_or(name).clone(),
                        name: name.clone(),
                        arguments: self.members(arguments)?,
                        condition: condition.cloned(),
                        children: Vec::new(),
                        location: item.location,
                    };
                    let index = self.add(field, fields)?;
                    self.collect(items, None, depth + 1, &mut fields[index].children)?;
                }
                Target::Inline(fragment) => self.open(fragment, condition, depth, fields)?,
                Target::Spread(name) => {
                    let Some(fragment) = self.document.fragments.get(name) else {
                        return Err(Problem::at(
                            item.location,
                            format!("Unknown fragment \"{name}\"."),
                        ));
                    };
                    if self.open_fragments.contains(&name) {
                        return Err(Problem::at(
                            item.location,
                            format!("Cannot spread fragment \"{name}\" within itself."),
                        ));
                    }
                    self.open_fragments.push(name);
                    self.open(fragment, condition, depth, fields)?;
                    self.open_fragments.pop();
                }
            }
        }
        Ok(())
    }

    fn open(
        &mut self,
        fragment: &'d Fragment,
        outer: Option<&Name>,
        depth: usize,
        fields: &mut Vec<Field>,
    ) -> Result<(), Problem> {
        self.collect(
            &fragment.items,
            fragment.condition.as_ref().or(outer),
            depth + 1,
            fields,
        )
    }

    /// Gives the index of `field` in `fields`, which may have had it already.
    fn add(&mut self, field: Field, fields: &mut Vec<Field>) -> Result<usize, Problem> {
        // Under two different types, one key may stand for two fields.
        let is_same_place = |other: &Field| {
            other.key == field.key
                && (other.condition == field.condition
                    || other.condition.is_none()
                    || field.condition.is_none())
        };
        let Some(index) = fields.iter().position(is_same_place) else {
            self.alias_count += usize::from(field.key != field.name);
            if self.alias_count > ALIASES {
                return Err(Problem::at(
                    field.location,
                    format!("The operation has more than {ALIASES} aliases."),
                ));
            }
            fields.push(field);
            return Ok(fields.len() - 1);
        };
        let known = &mut fields[index];
        if known.name != field.name || known.arguments != field.arguments {
            let message = format!(
                "Fields \"{}\" conflict, since they differ in name or arguments.",
                field.key
            );
            return Err(Problem::at(field.location, message));
        }
        if field.condition.is_none() {
            known.condition = None;
        }
        Ok(index)
    }

    fn is_included(&self, directives: &[Directive]) -> Result<bool, Problem> {
        for directive in directives {
            let excluding_value = match &*directive.name {
                "include" => false,
                "skip" => true,
                _ => continue,
            };
            let Some(value) = self
                .members(&directive.arguments)?
                .get("if")
                .and_then(Json::as_bool)
            else {
                return Err(Problem::new(format!(
                    "Directive \"@{}\" needs a Boolean argument \"if\".",
                    directive.name
                )));
            };
            if value == excluding_value {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn members(&self, inputs: &[(Name, Input)]) -> Result<Object, Problem> {
        let mut members = Object::default();
        for (name, input) in inputs {
            members.extend(self.value(input)?.map(|value| (name.clone(), value)));
        }
        Ok(members)
    }

    /// `None` for a variable that was not given.
    fn value(&self, input: &Input) -> Result<Option<Json>, Problem> {
        Ok(match input {
            Input::Variable(name) if !self.declared.contains(&name) => {
                return Err(Problem::new(format!(
                    "Variable \"${name}\" is not defined."
                )));
            }
            Input::Variable(name) => self.values.get(name).cloned(),
            Input::Scalar(value) => Some(value.clone()),
            Input::Enum(name) => Some(name.clone().into()),
            Input::List(inputs) => {
                let items = inputs
                    .iter()
                    .map(|input| Ok(self.value(input)?.unwrap_or_default()));
                Some(items.collect::<Result<Json, Problem>>()?)
            }
            Input::Object(inputs) => Some(self.members(inputs)?.into()),
        })
    }
}
