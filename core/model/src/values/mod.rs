//! The ways in which applications spell values, and how to make more of the same kind.

pub mod clock;
pub mod numbering;
pub mod pattern;
pub mod relative_time;
pub mod text;
pub mod token_format;

use core::cmp::Ordering;

use crate::prelude::*;

/// Whole numbers up to this are common as counts, ranks and first identities.
const LARGEST_COMMON_NUMBER: u64 = 20;
/// Texts up to this length are common as codes and flags.
const LONGEST_COMMON_TEXT: usize = 2;

/// Whether a value is unlikely to equal another by chance. `true`, `1` and `""` are not distinctive.
pub fn is_distinctive(value: &Json) -> bool {
    match value {
        Json::Null | Json::Bool(_) => false,
        Json::Number(_) => value
            .as_i64()
            .is_none_or(|whole| whole.unsigned_abs() > LARGEST_COMMON_NUMBER),
        Json::Text(text) => text.len() > LONGEST_COMMON_TEXT,
        Json::List(items) => items.iter().any(is_distinctive),
        Json::Object(members) => members.values().any(is_distinctive),
    }
}

/// Whether two scalars are spelled alike, as `7` and `"7"` are.
pub fn is_same_key(left: &Json, right: &Json) -> bool {
    if left == right {
        return true;
    }
    left.type_name() != right.type_name()
        && left.to_key().is_some_and(|key| Some(key) == right.to_key())
}

/// Every scalar in a value, at any depth.
pub fn scalars(value: &Json) -> Vec<&Json> {
    match value {
        Json::List(items) => items.iter().flat_map(scalars).collect(),
        Json::Object(members) => members.values().flat_map(scalars).collect(),
        _ => vec![value],
    }
}

/// Every scalar in a value, with its path. Arrays are entered by their indexes.
pub fn placed_scalars(value: &Json) -> Vec<(Path, &Json)> {
    fn visit<'j>(value: &'j Json, path: &Path, found: &mut Vec<(Path, &'j Json)>) {
        match value {
            Json::List(items) => {
                for (index, item) in items.iter().enumerate() {
                    visit(item, &path.then(index.to_string()), found);
                }
            }
            Json::Object(members) => {
                for (name, member) in members.iter() {
                    visit(member, &path.then(name.clone()), found);
                }
            }
            _ => found.push((path.clone(), value)),
        }
    }
    let mut found = Vec::new();
    visit(value, &Path::default(), &mut found);
    found
}

/// How deep into objects a value is taken apart.
const LEAF_DEPTH: usize = 7;

/// The members of an object at any depth, without the objects on the way. An array is one leaf.
pub fn leaves(value: &Json) -> Vec<(Path, &Json)> {
    value
        .as_object()
        .map(|members| Path::leaves_in(members, LEAF_DEPTH))
        .unwrap_or_default()
}

/// The places where two values differ. Objects are entered, and an array differs as a whole.
pub fn differences(left: &Json, right: &Json) -> Vec<Path> {
    fn visit(left: Option<&Json>, right: Option<&Json>, path: &Path, found: &mut Vec<Path>) {
        if left == right {
            return;
        }
        let is_enterable =
            |value: Option<&Json>| value.is_none_or(|value| value.as_object().is_some());
        let members = left.into_iter().chain(right).flat_map(Json::members);
        let names: Set<&Name> = members.map(|(name, _)| name).collect();
        if !is_enterable(left) || !is_enterable(right) || names.is_empty() {
            found.push(path.clone());
            return;
        }
        for name in names {
            visit(
                left.and_then(|value| value.get(name)),
                right.and_then(|value| value.get(name)),
                &path.then(name.clone()),
                found,
            );
        }
    }
    let mut found = Vec::new();
    visit(Some(left), Some(right), &Path::default(), &mut found);
    found
}

/// The empty value of the same type.
pub fn blank(value: &Json) -> Json {
    match value {
        Json::Null => Json::Null,
        Json::Bool(_) => false.into(),
        Json::Number(_) => 0.into(),
        Json::Text(_) => "".into(),
        Json::List(_) => Vec::new().into(),
        Json::Object(_) => Object::default().into(),
    }
}

/// The order of two scalars: as numbers if both are, and else as text.
pub fn compare(left: &Json, right: &Json) -> Ordering {
    match (left.to_number(), right.to_number()) {
        (Some(left), Some(right)) => left.total_cmp(&right),
        _ => left.to_text().cmp(&right.to_text()),
    }
}
