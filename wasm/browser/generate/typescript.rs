//! Writes the JSON Schemas that schemars makes as TypeScript types.
//!
//! Only a schema's shape is kept. A bound, such as a minimum, is left for the core to check.

use serde_json::{Map, Value};

/// A TypeScript namespace, which holds the named schemas of one generator.
#[derive(Clone, Copy)]
pub struct Namespace(pub &'static str);

impl Namespace {
    /// The namespace, with a type for each definition and then the `further` declarations.
    pub fn declare(self, definitions: &Map<String, Value>, further: &str) -> String {
        let mut body = String::new();
        for (name, schema) in definitions {
            body += &format!(
                "{}export type {name} = {};\n\n",
                comment(schema),
                self.type_of(schema)
            );
        }
        body += further;
        format!(
            "export namespace {} {{\n{}}}\n",
            self.0,
            indent(body.trim_end())
        )
    }

    /// A value must fit every keyword of a schema. So that of a struct with a flattened enum, which
    /// has both `properties` and `anyOf`, becomes `{ … } & (A | B)`.
    pub fn type_of(self, schema: &Value) -> String {
        let mut parts = Vec::new();
        if schema["$ref"].is_string() {
            parts.push(format!("{}.{}", self.0, referenced_name(schema)));
        }
        if let Some(constant) = schema.get("const") {
            parts.push(constant.to_string());
        } else if let Some(constants) = schema["enum"].as_array() {
            parts.push(union(constants.iter().map(Value::to_string)));
        } else if let Some(name) = schema["type"].as_str() {
            parts.push(self.basic_type(name, schema));
        } else if let Some(names) = schema["type"].as_array() {
            let names = names.iter().filter_map(Value::as_str);
            parts.push(union(names.map(|name| self.basic_type(name, schema))));
        }
        for keyword in ["anyOf", "oneOf"] {
            if let Some(choices) = schema[keyword].as_array() {
                parts.push(union(choices.iter().map(|choice| self.type_of(choice))));
            }
        }
        if let Some(all) = schema["allOf"].as_array() {
            parts.extend(all.iter().map(|part| self.type_of(part)));
        }

        match parts.as_slice() {
            [] => "unknown".to_owned(),
            [only] => only.clone(),
            several => format!("({})", several.join(") & (")),
        }
    }

    /// The type for one name under a schema's `type`.
    fn basic_type(self, name: &str, schema: &Value) -> String {
        match name {
            "integer" => "number".to_owned(),
            "array" => self.array(schema),
            "object" => self.object(schema),
            // `string`, `number`, `boolean` and `null` are called the same in both.
            same => same.to_owned(),
        }
    }

    fn array(self, schema: &Value) -> String {
        let Some(tuple) = schema["prefixItems"].as_array() else {
            return format!("Array<{}>", self.type_of(&schema["items"]));
        };
        let items: Vec<_> = tuple.iter().map(|item| self.type_of(item)).collect();
        format!("[{}]", items.join(", "))
    }

    fn object(self, schema: &Value) -> String {
        let Some(properties) = schema["properties"].as_object() else {
            return format!(
                "Record<string, {}>",
                self.type_of(&schema["additionalProperties"])
            );
        };
        let mut members = String::new();
        for (name, property) in properties {
            let mut required = schema["required"].as_array().into_iter().flatten();
            let mark = if required.any(|member| member == name) {
                ""
            } else {
                "?"
            };
            members += &format!(
                "{}{name:?}{mark}: {};\n",
                comment(property),
                self.type_of(property)
            );
        }
        format!("{{\n{}}}", indent(&members))
    }
}

/// `Stats`, of `{"$ref": "#/$defs/Stats"}`.
pub fn referenced_name(schema: &Value) -> &str {
    let reference = schema["$ref"].as_str().unwrap_or_default();
    reference.trim_start_matches("#/$defs/")
}

/// A schema's description as a doc comment on a line of its own, or nothing.
pub fn comment(schema: &Value) -> String {
    let Some(description) = schema["description"].as_str() else {
        return String::new();
    };
    // A description may mention `*/*`, which would end the comment.
    let text = description.replace('\n', " ").replace("*/", "*\\/");
    format!("/** {text} */\n")
}

fn union(types: impl Iterator<Item = String>) -> String {
    types.collect::<Vec<_>>().join(" | ")
}

fn indent(text: &str) -> String {
    let mut indented = String::new();
    for line in text.lines() {
        indented += format!("  {line}").trim_end();
        indented.push('\n');
    }
    indented
}
