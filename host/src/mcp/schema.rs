//! The JSON Schema of a tool's arguments, in few bytes: an agent pays for the tool list on every turn.
//!
//! A Rust type goes in, and one schema comes out. It never has a `$ref`, since not every client follows one.

use std::collections::BTreeSet;

use afterwire_base::error::{Error, Result};
use rmcp::model::JsonObject;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::Value;

/// The arguments whose name and type say all that their description does.
const SELF_EVIDENT: &[&str] = &[
    "collection",
    "direction",
    "evidence",
    "facet",
    "field_ids",
    "field_numbers",
    "frame_indices",
    "include_query_parameter_names",
    "kind",
    "limit",
    "offset",
    "ordinal",
    "reverse",
    "schema",
    "schema_names",
    "title",
    "view",
];

/// The compact schema of `T`.
pub fn for_type<T: JsonSchema>() -> JsonObject {
    compact(SchemaGenerator::into_root_schema_for::<T>)
}

/// The compact schema of the type that `generate` describes.
pub fn compact(generate: fn(SchemaGenerator) -> Schema) -> JsonObject {
    let mut settings = SchemaSettings::draft2020_12().with_transform(RecursiveTransform(shorten));
    settings.inline_subschemas = true;
    settings.meta_schema = None;
    let mut schema = generate(settings.into_generator());
    // The tool has a title and a description of its own.
    schema.remove("title");
    schema.remove("description");
    std::mem::take(schema.ensure_object())
}

/// Shortens one schema. It is called for the root, and for each schema inside that.
fn shorten(schema: &mut Schema) {
    let Some(schema) = schema.as_object_mut() else {
        return;
    };
    // An argument that may be left out need not be offered as null too.
    remove_null_alternative(schema);
    remove_null_type(schema);
    simplify_one_of(schema);
    if let Some(Value::String(description)) = schema.get_mut("description") {
        *description = description.replace('\n', " ");
    }
    schema.retain(|keyword, value| is_informative(keyword, value));
}

/// `{"anyOf": [X, {"type": "null"}]}` becomes X. A keyword that both have keeps its outer value.
fn remove_null_alternative(schema: &mut JsonObject) {
    if let Some(Value::Array(alternatives)) = schema.get("anyOf")
        && let [inner, null] = alternatives.as_slice()
        && null["type"] == "null"
    {
        let inner = inner.as_object().cloned().unwrap_or_default();
        schema.remove("anyOf");
        for (keyword, value) in inner {
            schema.entry(keyword).or_insert(value);
        }
    }
}

/// `{"type": ["string", "null"]}` becomes `{"type": "string"}`.
fn remove_null_type(schema: &mut JsonObject) {
    if let Some(Value::Array(types)) = schema.get("type")
        && let [actual_type, null] = types.as_slice()
        && null == "null"
    {
        schema.insert("type".to_owned(), actual_type.clone());
    }
}

/// `{"oneOf": [{"const": "a", …}, {"const": "b", …}]}` becomes `{"type": "string", "enum": ["a", "b"]}`,
/// which drops the description of each. Any other `oneOf` is a choice of objects, and gets that type.
fn simplify_one_of(schema: &mut JsonObject) {
    let Some(choices) = schema.get("oneOf") else {
        return;
    };
    match constants(choices) {
        Some(constants) => {
            schema.remove("oneOf");
            schema.insert("type".to_owned(), "string".into());
            schema.insert("enum".to_owned(), constants.into());
        }
        None => {
            schema.insert("type".to_owned(), "object".into());
        }
    }
}

/// The `const` of each choice, if every choice has one.
fn constants(choices: &Value) -> Option<Vec<Value>> {
    let choices = choices.as_array()?.iter();
    choices.map(|choice| choice.get("const").cloned()).collect()
}

/// False for what an agent would assume: a `format` such as `uint64`, a minimum of 0, and a
/// default such as `false`, `0` or `null`.
fn is_informative(keyword: &str, value: &Value) -> bool {
    match keyword {
        "format" => false,
        "minimum" => *value != 0,
        "default" => value.is_string() || value.as_u64().is_some_and(|number| number > 0),
        _ => true,
    }
}

/// Drops the descriptions of [`SELF_EVIDENT`] arguments, and those that the list of tools has `given`
/// already: what the members of a `source` mean is said for the first tool that takes one.
pub fn drop_needless_descriptions(schema: &mut JsonObject, given: &mut BTreeSet<String>) {
    if let Some(Value::String(description)) = schema.get("description")
        && !given.insert(description.clone())
    {
        schema.remove("description");
    }
    for (keyword, value) in schema {
        match (keyword.as_str(), value) {
            ("items", Value::Object(item)) => drop_needless_descriptions(item, given),
            ("oneOf", Value::Array(choices)) => {
                for choice in choices.iter_mut().filter_map(Value::as_object_mut) {
                    drop_needless_descriptions(choice, given);
                }
            }
            ("properties", Value::Object(properties)) => {
                for (name, property) in properties {
                    let Value::Object(property) = property else {
                        continue;
                    };
                    if SELF_EVIDENT.contains(&name.as_str()) {
                        property.remove("description");
                    }
                    drop_needless_descriptions(property, given);
                }
            }
            _ => {}
        }
    }
}

/// Refuses an array where `schema` wants an object, and an object where it wants a string.
///
/// serde lets both through: it reads a struct from `["a.har"]`, and an enum from `{"har": null}`.
/// `path` names `value` in the error, as in `view.kind`, and is empty for the arguments as a whole.
pub fn check_containers(schema: &Value, value: &Value, path: &str) -> Result<()> {
    let schema = variant_for(schema, value).unwrap_or(schema);
    let wanted_type = schema["type"].as_str();
    match value {
        Value::Array(_) if wanted_type == Some("object") => {
            return Err(wrong_type(path, "an object"));
        }
        Value::Object(_) if wanted_type == Some("string") => {
            return Err(wrong_type(path, "a string"));
        }
        Value::Array(items) => {
            for item in items {
                check_containers(&schema["items"], item, path)?;
            }
        }
        Value::Object(members) if schema["properties"].is_object() => {
            for (name, member) in members {
                let member_path = format!("{path}.{name}");
                let member_path = member_path.trim_start_matches('.');
                check_containers(&schema["properties"][name], member, member_path)?;
            }
        }
        _ => {}
    }
    Ok(())
}

/// If `schema` is a `oneOf`, the choice that has the `kind` of `value`.
fn variant_for<'s>(schema: &'s Value, value: &Value) -> Option<&'s Value> {
    let mut variants = schema["oneOf"].as_array()?.iter();
    variants.find(|variant| variant["properties"]["kind"]["const"] == value["kind"])
}

fn wrong_type(path: &str, wanted: &str) -> Error {
    Error::argument(path, format!("must be {wanted}"), "Correct its value.")
}
