//! A request type's JSON Schema, in few bytes: an agent pays for the tool list on every turn.

use afterwire_base::error::{Error, Result};
use rmcp::model::JsonObject;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::Value;

/// Whole, with no reference, since not every client follows one.
pub fn of<T: JsonSchema>() -> JsonObject {
    compact(SchemaGenerator::into_root_schema_for::<T>)
}

/// The same for the type that `generate` describes.
pub fn compact(generate: fn(SchemaGenerator) -> Schema) -> JsonObject {
    let settings = SchemaSettings::draft2020_12()
        .with_transform(RecursiveTransform(shorten))
        .with(|settings| {
            (settings.inline_subschemas, settings.meta_schema) = (true, None);
        });
    let mut schema = generate(settings.into_generator());
    // The tool has a description of its own.
    schema.remove("title");
    schema.remove("description");
    std::mem::take(schema.ensure_object())
}

/// serde also takes an array for a struct, and an object for an enum. This refuses those in arguments that it took.
pub fn check_containers(schema: &Value, given: &Value, place: &str) -> Result<()> {
    let mut kinds = schema["oneOf"].as_array().into_iter().flatten();
    let schema = kinds
        .find(|own| own["properties"]["kind"]["const"] == given["kind"])
        .unwrap_or(schema);
    let refuse = |wanted| {
        Err(Error::argument(
            place,
            format!("must be {wanted}"),
            "Correct its value.",
        ))
    };
    match (given, schema["type"].as_str()) {
        (Value::Array(_), Some("object")) => refuse("an object"),
        (Value::Object(_), Some("string")) => refuse("a string"),
        (Value::Array(items), _) => items
            .iter()
            .try_for_each(|item| check_containers(&schema["items"], item, place)),
        (Value::Object(members), _) if schema["properties"].is_object() => {
            members.iter().try_for_each(|(name, value)| {
                check_containers(
                    &schema["properties"][name],
                    value,
                    format!("{place}.{name}").trim_start_matches('.'),
                )
            })
        }
        _ => Ok(()),
    }
}

fn shorten(schema: &mut Schema) {
    let Some(schema) = schema.as_object_mut() else {
        return;
    };
    // What may be left out need not be offered as null too.
    if let Some([only, null]) = schema
        .get("anyOf")
        .and_then(Value::as_array)
        .map(Vec::as_slice)
        && null["type"] == "null"
    {
        let only = only.as_object().cloned().unwrap_or_default();
        schema.remove("anyOf");
        for (keyword, value) in only {
            schema.entry(keyword).or_insert(value);
        }
    }
    if let Some([only, null]) = schema
        .get("type")
        .and_then(Value::as_array)
        .map(Vec::as_slice)
        && null == "null"
    {
        schema.insert("type".to_owned(), only.clone());
    }
    // An enum comes as a list of constants, each with its comment.
    let constants = schema
        .get("oneOf")
        .and_then(Value::as_array)
        .and_then(|choices| {
            choices
                .iter()
                .map(|choice| choice.get("const").cloned())
                .collect::<Option<Value>>()
        });
    if let Some(constants) = constants {
        schema.remove("oneOf");
        schema.extend([
            ("type".to_owned(), "string".into()),
            ("enum".to_owned(), constants),
        ]);
    } else if schema.contains_key("oneOf") {
        schema.insert("type".to_owned(), "object".into());
    }
    if let Some(Value::String(description)) = schema.get_mut("description") {
        *description = description.replace('\n', " ");
    }
    schema.retain(|keyword, value| match keyword.as_str() {
        "format" => false,
        "minimum" => *value != 0,
        "default" => value.is_string() || value.as_u64() > Some(0),
        _ => true,
    });
}
