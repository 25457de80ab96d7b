//! Arguments in a notation of their own, read as the plain members that they stand for.

use afterwire_api::conventions::expression::{self, Expression};
use afterwire_api::conventions::{BODY, QUERY};

use super::rison;
use crate::prelude::*;

/// The arguments with a JSON Patch, an expression such as `SET a = :a, b = :b`, or a query in Rison replaced by an object.
pub fn spelled_out(arguments: &Json) -> Option<Json> {
    plain_body(arguments).or_else(|| plain_query(arguments))
}

/// `q=(page:0,page_size:5)` is `page=0&page_size=5`.
fn plain_query(arguments: &Json) -> Option<Json> {
    let query = arguments.get(QUERY)?;
    let (packed, unpacked) = query
        .members()
        .find_map(|(name, value)| Some((name, rison::parse_object(value.as_str()?)?)))?;
    let members = query
        .members()
        .filter(|(name, _)| *name != packed)
        .chain(unpacked.members());
    let plain: Object = members
        .map(|(name, value)| (name.clone(), value.clone()))
        .collect();
    Some(Path::new([QUERY]).put(arguments, Some(plain.into())))
}

fn plain_body(arguments: &Json) -> Option<Json> {
    let body = arguments.get(BODY)?;
    let plain = json_patch(body).or_else(|| set_expression(body))?;
    Some(Path::new([BODY]).put(arguments, Some(plain)))
}

/// `[{"op": "replace", "path": "/a/b", "value": 1}]` is `{"a": {"b": 1}}`.
fn json_patch(body: &Json) -> Option<Json> {
    let mut members = Json::from(Object::default());
    for change in body.as_list().filter(|changes| !changes.is_empty())? {
        let value = match change.get("op")?.as_str()? {
            "add" | "replace" => change.get("value")?.clone(),
            "remove" => Json::Null,
            _ => return None,
        };
        let path = parse_pointer(change.get("path")?.as_str()?)?;
        members = path.put(&members, Some(value));
    }
    Some(members)
}

/// The path that a JSON Pointer spells, unless that is the root.
fn parse_pointer(pointer: &str) -> Option<Path> {
    let steps = pointer.strip_prefix('/')?.split('/');
    let unescaped = steps.map(|step| step.replace("~1", "/").replace("~0", "~").into());
    Some(Path(unescaped.collect()))
}

/// `{"Update": "SET #a = :a", "Names": {"#a": "age"}, "Values": {":a": 7}}` is `{"Update": {"age": 7}}`.
fn set_expression(body: &Json) -> Option<Json> {
    let (name, text) = body
        .members()
        .find_map(|(name, value)| Some((name, value.as_str()?.strip_prefix("SET ")?)))?;
    let placeholder = |wanted: &str| body.members().find_map(|(_, table)| table.get(wanted));
    let parts = match expression::parse(text).ok()? {
        Expression::And(parts) => parts,
        single => vec![single],
    };
    let mut members = Object::default();
    for part in parts {
        let Expression::Comparison(assignment) = part else {
            return None;
        };
        let field = placeholder(&assignment.field)
            .and_then(Json::to_key)
            .unwrap_or(assignment.field.as_str().into());
        let value = placeholder(assignment.operands.first()?)?;
        members.insert(field, value.clone());
    }
    let mut plain: Object = body
        .members()
        .filter(|(_, value)| !is_placeholder_table(value))
        .map(|(name, value)| (name.clone(), value.clone()))
        .collect();
    plain.insert(name.clone(), members.into());
    Some(plain.into())
}

fn is_placeholder_table(value: &Json) -> bool {
    value
        .members()
        .any(|(name, _)| name.starts_with([':', '#']))
}
