//! Arguments in a notation of their own, read as the plain members that they stand for.

use afterwire_api::conventions::expression::{self, Expression};
use afterwire_api::conventions::{BODY, QUERY};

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
        .find_map(|(name, value)| Some((name, super::rison::parse_object(value.as_str()?)?)))?;
    let members = query
        .members()
        .filter(|(name, _)| *name != packed)
        .chain(unpacked.members());
    let plain = Object::from_iter(members.map(|(name, value)| (name.clone(), value.clone())));
    Some(Path::new([QUERY]).put(arguments, Some(plain.into())))
}

fn plain_body(arguments: &Json) -> Option<Json> {
    let body = arguments.get(BODY)?;
    let plain = json_patch(body).or_else(|| set_expression(body))?;
    Some(Path::new([BODY]).put(arguments, Some(plain)))
}

fn json_patch(body: &Json) -> Option<Json> {
    let mut members = Json::from(Object::default());
    for change in body.as_list().filter(|changes| !changes.is_empty())? {
        let value = match change.get("op")?.as_str()? {
            "add" | "replace" => change.get("value")?.clone(),
            "remove" => Json::Null,
            _ => return None,
        };
        let steps = change.get("path")?.as_str()?.strip_prefix('/')?.split('/');
        members = Path(
            steps
                .map(|step| step.replace("~1", "/").replace("~0", "~").into())
                .collect(),
        )
        .put(&members, Some(value));
    }
    Some(members)
}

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
        members.insert(field, placeholder(assignment.operands.first()?)?.clone());
    }
    let is_table = |value: &Json| {
        value
            .members()
            .any(|(name, _)| name.starts_with([':', '#']))
    };
    let others = body
        .members()
        .filter(|(_, value)| !is_table(value))
        .map(|(name, value)| (name.clone(), value.clone()));
    Some(Object::from_iter(others.chain([(name.clone(), members.into())])).into())
}
