//! The types of arguments, from the variables and the literals that were given for them.
//!
//! A variable states its type. A literal only shows a part of one, and takes the name of any
//! variable that stands in the same place in another operation.

use afterwire_base::prelude::*;

use super::scalars::{BUILT_IN, Scalars, is_name};
use super::sets::Sets;
use crate::conventions::graphql::document::{Input, Variable};
use crate::value::{Json, Map, Name, Set};
use crate::words;

/// An object with more distinct members than this is free JSON, and so many strings are no enum.
const MOST_FIELDS: usize = 256;
/// How the names of custom scalars that take objects end, in lower case.
const JSON_NAME_ENDINGS: &[&str] = &["json", "jsonb", "jsonobject", "scalar"];

/// An index into [`Inputs::types`].
pub(super) type TypeId = usize;

/// An argument, or a field of an input object.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    /// The type inside all its lists.
    pub inner: TypeId,
    /// How many lists its variables are in, and how many its other values.
    variable_depth: Option<u32>,
    value_depth: u32,
    /// A bit for each level that a variable declares, from the inside out, and one for each that
    /// may be null.
    declared_levels: u64,
    nullable_levels: u64,
}

/// The arguments of a field or a directive.
#[derive(Default)]
pub(super) struct Arguments {
    pub slots: Map<Name, Slot>,
    /// Those that every use gave. `None` before the first use.
    always_given: Option<Set<Name>>,
}

/// All that was given for one type.
#[derive(Default)]
pub(super) struct InputType {
    /// What a variable calls it.
    pub name: Option<Name>,
    pub fields: Map<Name, Slot>,
    pub scalars: Scalars,
    /// The bare names in documents.
    pub enum_literals: Set<Name>,
    /// The strings in variables that an enum could have, even in lower case.
    pub given_names: Set<Name>,
    /// Whether it had a string that an enum would not take: any other, or any in a document.
    has_true_string: bool,
    /// Whether an object had members that cannot be fields.
    has_data_keys: bool,
}

/// What kind of definition an [`InputType`] needs.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum InputKind {
    Object,
    Enum,
    Scalar,
}

#[derive(Default)]
pub(super) struct Inputs {
    pub types: Sets<InputType>,
    pub named: Map<Name, TypeId>,
    /// Whether one place had variables of two types.
    pub has_conflict: bool,
}

impl Slot {
    fn new(inner: TypeId) -> Self {
        Self {
            inner,
            variable_depth: None,
            value_depth: 0,
            declared_levels: 0,
            nullable_levels: 0,
        }
    }

    /// How many lists it is in.
    pub fn depth(self) -> u32 {
        self.variable_depth.unwrap_or(self.value_depth)
    }

    /// Its type in SDL, as in `[ID!]!`. The outermost `!` is only for one that `may_be_required`.
    pub fn spell(self, inner_name: &str, may_be_required: bool) -> String {
        let non_null_levels = self.declared_levels & !self.nullable_levels;
        let mut text = inner_name.to_owned();
        for level in 0..=self.depth() {
            if level > 0 {
                text = format!("[{text}]");
            }
            if non_null_levels & bit(level) != 0 && (level < self.depth() || may_be_required) {
                text.push('!');
            }
        }
        text
    }

    /// Takes all of `other` but its inner type.
    fn widen(&mut self, other: Self) {
        self.variable_depth = self.variable_depth.max(other.variable_depth);
        self.value_depth = self.value_depth.max(other.value_depth);
        self.declared_levels |= other.declared_levels;
        self.nullable_levels |= other.nullable_levels;
    }
}

fn bit(level: u32) -> u64 {
    1_u64.checked_shl(level).unwrap_or(0)
}

impl Arguments {
    pub fn is_always_given(&self, name: &str) -> bool {
        self.always_given
            .as_ref()
            .is_some_and(|given| given.contains(name))
    }

    fn note_use(&mut self, given: Set<Name>) {
        match &mut self.always_given {
            Some(always) => always.retain(|name| given.contains(name)),
            None => self.always_given = Some(given),
        }
    }
}

impl InputType {
    fn add_string(&mut self, text: &Name) {
        self.scalars.add_string(text);
        let could_be_member = is_name(text) && !matches!(&**text, "true" | "false" | "null");
        if could_be_member && self.given_names.len() < MOST_FIELDS {
            self.given_names.insert(text.clone());
        } else {
            self.has_true_string = true;
        }
    }

    pub fn kind(&self) -> InputKind {
        let name = self.name.as_deref().unwrap_or_default();
        let lower_case = name.to_ascii_lowercase();
        let is_json_name = JSON_NAME_ENDINGS
            .iter()
            .any(|ending| lower_case.ends_with(ending));
        if BUILT_IN.contains(&name) || is_json_name || self.has_data_keys {
            return InputKind::Scalar;
        }
        if !self.fields.is_empty() {
            let is_mixed = !self.enum_literals.is_empty() || self.scalars.has_plain_value();
            return if is_mixed {
                InputKind::Scalar
            } else {
                InputKind::Object
            };
        }
        // `"OPEN"` in a variable's value may be a string, unless its type has a name of its own.
        let has_members =
            !self.enum_literals.is_empty() || self.name.is_some() && self.scalars.has_only_words();
        if has_members && self.scalars.has_only_strings() && !self.has_true_string {
            return InputKind::Enum;
        }
        InputKind::Scalar
    }
}

impl Inputs {
    /// The type of a variable, which is defined from here on even if no argument has it.
    pub fn declare(&mut self, variable: &Variable) -> Slot {
        let text = variable.type_text.trim_start_matches('[');
        let (name, closings) = text.split_at(text.find(['!', ']']).unwrap_or(text.len()));
        let inner = *self.named.entry(name.into()).or_insert_with_key(|name| {
            self.types.add(InputType {
                name: Some(name.clone()),
                ..InputType::default()
            })
        });
        let mut slot = Slot::new(inner);
        for (level, mark) in (0..).zip(closings.split(']')) {
            slot.variable_depth = Some(level);
            slot.declared_levels |= bit(level);
            if mark != "!" {
                slot.nullable_levels |= bit(level);
            }
        }
        slot
    }

    /// Notes one use of a field or a directive, in an operation that has `variables`.
    pub fn add_use(
        &mut self,
        arguments: &mut Arguments,
        given: &[(Name, Input)],
        variables: &[Variable],
    ) {
        for (name, input) in given {
            let slot = arguments
                .slots
                .entry(name.clone())
                .or_insert_with(|| self.new_slot());
            self.add_literal(slot, input, 0, variables);
        }
        arguments.note_use(given.iter().map(|(name, _)| name.clone()).collect());
    }

    /// Widens `slot` so that it takes `input`, which is inside `depth` lists.
    pub fn add_literal(
        &mut self,
        slot: &mut Slot,
        input: &Input,
        depth: u32,
        variables: &[Variable],
    ) {
        match input {
            Input::Variable(name) => {
                let Some(variable) = variables.iter().find(|variable| variable.name == *name)
                else {
                    return;
                };
                let mut declared = self.declare(variable);
                declared.variable_depth = Some(declared.depth() + depth);
                slot.widen(declared);
                self.unify(slot.inner, declared.inner);
            }
            Input::Scalar(Json::Null) => slot.nullable_levels = u64::MAX,
            Input::Scalar(value) => {
                self.types[slot.inner].has_true_string |= value.as_str().is_some();
                self.add_value(slot, value, depth);
            }
            Input::Enum(name) => drop(self.types[slot.inner].enum_literals.insert(name.clone())),
            Input::List(items) => {
                slot.value_depth = slot.value_depth.max(depth + 1);
                for item in items {
                    self.add_literal(slot, item, depth + 1, variables);
                }
            }
            Input::Object(members) => {
                self.types[slot.inner].scalars.has_object = true;
                for (name, member) in members {
                    self.edit_field(slot.inner, name, |inputs, field| {
                        inputs.add_literal(field, member, 0, variables);
                    });
                }
            }
        }
    }

    /// Notes the value that a request gave for a variable.
    pub fn add_variable_value(&mut self, variable: &Variable, value: &Json) {
        let mut slot = self.declare(variable);
        self.add_value(&mut slot, value, 0);
    }

    fn add_value(&mut self, slot: &mut Slot, value: &Json, depth: u32) {
        let scalars = &mut self.types[slot.inner].scalars;
        match value {
            Json::Null => {}
            Json::Bool(_) => scalars.has_boolean = true,
            Json::Number(number) => scalars.add_number(&number.to_string()),
            Json::Text(text) => self.types[slot.inner].add_string(text),
            Json::List(items) => {
                slot.value_depth = slot.value_depth.max(depth + 1);
                for item in items.iter() {
                    self.add_value(slot, item, depth + 1);
                }
            }
            Json::Object(members) => {
                scalars.has_object = true;
                for (name, member) in members.iter() {
                    self.edit_field(slot.inner, name, |inputs, field| {
                        inputs.add_value(field, member, 0)
                    });
                }
            }
        }
    }

    fn edit_field(&mut self, owner: TypeId, name: &Name, edit: impl FnOnce(&mut Self, &mut Slot)) {
        let fields = &self.types[owner].fields;
        let mut field = match fields.get(name) {
            Some(&field) => field,
            None if fields.len() < MOST_FIELDS
                && is_name(name)
                && !words::looks_generated(name) =>
            {
                let field = self.new_slot();
                self.types[owner].fields.insert(name.clone(), field);
                field
            }
            None => return self.types[owner].has_data_keys = true,
        };
        edit(self, &mut field);
        // A type can contain itself, so the edit may have changed the stored field too.
        if let Some(stored) = self.types[owner].fields.get_mut(name) {
            stored.widen(field);
        }
    }

    fn new_slot(&mut self) -> Slot {
        Slot::new(self.types.add(InputType::default()))
    }

    /// Makes `kept` the arguments of both fields.
    pub fn merge_arguments(&mut self, kept: &mut Arguments, other: Arguments) {
        for (name, slot) in other.slots {
            let known = kept.slots.entry(name).or_insert(slot);
            known.widen(slot);
            self.unify(known.inner, slot.inner);
        }
        if let Some(given) = other.always_given {
            kept.note_use(given);
        }
    }

    /// Makes one type of two, and so of each field that both have.
    fn unify(&mut self, first: TypeId, second: TypeId) {
        let mut pending = vec![(first, second)];
        while let Some((kept, other)) = pending.pop() {
            if let (Some(left), Some(right)) = (&self.types[kept].name, &self.types[other].name) {
                self.has_conflict |= left != right;
                continue;
            }
            let Some(other) = self.types.join(kept, other) else {
                continue;
            };
            let kept = &mut self.types[kept];
            kept.name = kept.name.take().or(other.name);
            kept.scalars.merge(other.scalars);
            kept.enum_literals.extend(other.enum_literals);
            kept.has_true_string |= other.has_true_string;
            kept.given_names.extend(other.given_names);
            kept.has_data_keys |= other.has_data_keys;
            for (name, field) in other.fields {
                let known = kept.fields.entry(name).or_insert(field);
                known.widen(field);
                pending.push((known.inner, field.inner));
            }
        }
    }

    /// Whether two fields could be one, as far as the arguments that both have tell.
    pub fn are_compatible(&self, left: &Arguments, right: &Arguments) -> bool {
        left.slots.iter().all(|(name, slot)| {
            right.slots.get(name).is_none_or(|other| {
                let (first, second) = (&self.types[slot.inner], &self.types[other.inner]);
                // The fields of unnamed objects would have to be compared too.
                let is_plain =
                    first.name.is_some() || first.fields.is_empty() || second.fields.is_empty();
                slot.depth() == other.depth() && first.name == second.name && is_plain
            })
        })
    }
}
