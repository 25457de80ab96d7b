//! The application's endpoints as tools for an agent.

use afterwire_api::value::{Json, Map, Name};
use afterwire_base::limits;
use afterwire_base::prelude::*;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::standin::message::Incoming;
use crate::state::Model;
use crate::state::data::tool::{Tool, ToolId};
use crate::state::writes::Procedure;

/// A tool, as the Model Context Protocol lists one.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Offer {
    /// That of the manifest.
    pub name: String,
    /// Its method and its path template.
    pub description: String,
    /// Path parameters, query names and `body`.
    pub input_schema: serde_json::Map<String, Value>,
    /// Whether it only reads.
    #[serde(default, skip_serializing_if = "core::ops::Not::not")]
    pub is_read_only: bool,
}

/// The length of an [`Offer`] of a read as JSON, without its name, its path and its arguments.
const BARE_OFFER_BYTES: usize = 140;

/// What is escaped in the value of a path parameter.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// The argument that is the request's body.
const BODY: &str = "body";

/// Every read and, if the state is served, every write that is.
pub fn offered_tools(model: &Model, has_state: bool) -> impl Iterator<Item = ToolId> {
    (0..model.timeline.tools.len()).filter(move |tool| {
        let is_served_write = model
            .writes
            .get(tool)
            .is_some_and(|plan| plan.withheld.is_none());
        model.reads.contains_key(tool) || (has_state && is_served_write)
    })
}

/// Whether the reads alone are too many to list. No state would then be served, so none need be learned.
pub fn is_surely_too_large(tools: &[Tool]) -> bool {
    let reads = tools.iter().filter(|tool| &*tool.method == "GET");
    let lengths = reads.map(|tool| BARE_OFFER_BYTES + tool.name.len() + tool.path_template.len());
    lengths.sum::<usize>() > limits::CATALOG_BYTES
}

pub fn offer(model: &Model, id: ToolId) -> Offer {
    let tool = &model.timeline.tools[id];
    let procedure = model
        .writes
        .get(&id)
        .and_then(|plan| plan.procedure.as_ref());
    let mut properties = serde_json::Map::new();
    let mut required = Vec::new();
    for name in &tool.parameters {
        properties.insert(name.clone(), json!({"type": ["string", "number"]}));
        required.push(name.clone());
    }
    for (argument, name) in query_arguments(model, id) {
        properties.insert(
            argument.clone(),
            json!({"type": ["string", "number", "boolean", "array"]}),
        );
        if procedure.is_some_and(|procedure| procedure.exemplar.has_parameter(name)) {
            required.push(argument);
        }
    }
    if let Some(recorded) = model
        .timeline
        .calls_of(id)
        .find_map(|call| call.request.body.as_json())
    {
        let schema = match procedure {
            Some(procedure) if !procedure.target.names_in_body() => body_schema(procedure),
            _ => json!({"type": recorded.type_name()}),
        };
        properties.insert(BODY.to_owned(), schema);
        required.push(BODY.to_owned());
    }
    Offer {
        name: tool.name.to_string(),
        description: format!("{} {}", tool.method, tool.path_template),
        input_schema: serde_json::Map::from_iter([
            ("type".to_owned(), json!("object")),
            ("properties".to_owned(), json!(properties)),
            ("required".to_owned(), json!(required)),
            ("additionalProperties".to_owned(), json!(false)),
        ]),
        is_read_only: procedure.is_none(),
    }
}

/// The names in a tool's recorded queries, by the argument for each. Beside a path's `id`, a query's is `query_id`.
fn query_arguments(model: &Model, id: ToolId) -> Map<String, &str> {
    let tool = &model.timeline.tools[id];
    let mut arguments = Map::default();
    for name in model
        .timeline
        .calls_of(id)
        .flat_map(|call| call.request.query_names())
    {
        let prefix = if is_path_or_body(tool, name) {
            "query_"
        } else {
            ""
        };
        arguments.insert(format!("{prefix}{name}"), name);
    }
    arguments
}

fn is_path_or_body(tool: &Tool, argument: &str) -> bool {
    argument == BODY || tool.parameters.iter().any(|name| name == argument)
}

fn body_schema(Procedure { recipe, target, .. }: &Procedure) -> Value {
    let member_schema = |name: &Name| match recipe.fixed.get(name) {
        Some(value) => json!({"const": value}),
        None => json!({}),
    };
    let properties = Map::from_iter(
        recipe
            .members
            .iter()
            .map(|name| (name, member_schema(name))),
    );
    let mut schema = json!({
        "type": "object",
        "properties": properties,
        "required": recipe.required,
        "additionalProperties": false,
    });
    for step in target.envelope.0.iter().rev() {
        schema = match &**step {
            "0" => json!({"type": "array", "items": schema, "minItems": 1, "maxItems": 1}),
            name => json!({"type": "object", "properties": {name: schema}, "required": [name]}),
        };
    }
    schema
}

/// The request that a call of a tool stands for, or what is wrong with its arguments.
pub fn request(model: &Model, id: ToolId, arguments: &Json) -> Result<Incoming, String> {
    let tool = &model.timeline.tools[id];
    let query_arguments = query_arguments(model, id);
    let is_known =
        |argument: &str| is_path_or_body(tool, argument) || query_arguments.contains_key(argument);
    if let Some((unknown, _)) = arguments
        .members()
        .find(|(argument, _)| !is_known(argument))
    {
        return Err(format!("`{unknown}` is no argument of this tool"));
    }
    let path = spell_path(tool, arguments)?;
    let query = spell_query(&query_arguments, arguments)?;
    Ok(Incoming {
        method: tool.method.to_string(),
        target: format!("{path}?{query}"),
        content_type: Some("application/json".to_owned()),
        has_credentials: true,
        body: arguments
            .get(BODY)
            .map(Json::serialize)
            .unwrap_or_default()
            .into(),
        ..Incoming::default()
    })
}

fn spell_path(tool: &Tool, arguments: &Json) -> Result<String, String> {
    let mut parameters = tool.parameters.iter();
    let mut segments = Vec::new();
    for segment in tool.path_template.split('/') {
        if let Some((_, suffix)) = segment
            .strip_prefix('{')
            .and_then(|rest| rest.split_once('}'))
            && let Some(name) = parameters.next()
        {
            let value = arguments
                .get(name)
                .and_then(Json::to_key)
                .filter(|value| !value.is_empty());
            let value =
                value.ok_or_else(|| format!("`{name}` is required, as a string or a number"))?;
            segments.push(format!("{}{suffix}", utf8_percent_encode(&value, ESCAPED)));
        } else {
            segments.push(segment.to_owned());
        }
    }
    Ok(segments.join("/"))
}

/// An array gives its parameter once for each item.
fn spell_query(query_arguments: &Map<String, &str>, arguments: &Json) -> Result<String, String> {
    let mut query = form_urlencoded::Serializer::new(String::new());
    for (argument, value) in arguments.members() {
        let Some(name) = query_arguments.get(&**argument) else {
            continue;
        };
        for item in value.items() {
            let text = item
                .to_text()
                .ok_or_else(|| format!("`{argument}` must be a scalar, or an array of them"))?;
            query.append_pair(name, &text);
        }
    }
    Ok(query.finish())
}
