//! The application's endpoints as tools for an agent.

use afterwire_base::limits;
use afterwire_base::prelude::*;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::message::Incoming;
use crate::state::Model;
use crate::state::data::call::{Tool, ToolId, encoded};
use crate::state::data::value::{Json, Map, Name, Set};
use crate::state::writes::{Aim, Method};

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

/// A tool that is offered.
pub struct Offered {
    tool: ToolId,
    /// All the parts that it was split into, which have its name.
    forms: Vec<ToolId>,
}

/// Every read and, if the state is served, every write that is, by name.
pub fn offered(model: &Model, has_state: bool) -> Map<Name, Offered> {
    let is_served = |tool: ToolId| {
        let plan = model.writes.get(&tool);
        has_state && plan.is_some_and(|plan| plan.reason.is_none())
    };
    let tools = || model.timeline.tools.iter().enumerate();
    let mut offered = Map::default();
    for (tool, Tool { name, .. }) in tools() {
        if model.reads.contains_key(&tool) || is_served(tool) {
            let forms = Vec::new();
            offered
                .entry(name.clone())
                .or_insert(Offered { tool, forms });
        }
    }
    for (tool, Tool { name, .. }) in tools() {
        if let Some(entry) = offered.get_mut(name) {
            entry.forms.push(tool);
        }
    }
    offered
}

/// Whether the reads alone are too many to list. No state would then be served, so none need be learned.
pub fn is_surely_too_large(tools: &[Tool]) -> bool {
    let reads = tools.iter().filter(|tool| &*tool.method == "GET");
    let lengths = reads.map(|tool| BARE_OFFER_BYTES + tool.name.len() + tool.path_template.len());
    lengths.sum::<usize>() > limits::CATALOG_BYTES
}

/// The names in a tool's recorded queries, by the argument for each.
fn query_names<'m>(model: &'m Model, offered: &Offered) -> Map<String, &'m Name> {
    let tool = offered.tool;
    let is_taken = |name: &str| {
        name == "body"
            || model.timeline.tools[tool]
                .parameters
                .iter()
                .any(|own| own == name)
    };
    let names = offered
        .forms
        .iter()
        .flat_map(|&own| model.timeline.calls_of(own))
        .flat_map(|(_, call)| &call.ask.query)
        .map(|pair| &pair.name);
    names
        .map(|name| {
            (
                if is_taken(name) {
                    format!("query_{name}")
                } else {
                    name.to_string()
                },
                name,
            )
        })
        .collect()
}

pub fn offer(model: &Model, offered: &Offered) -> Offer {
    let tool = offered.tool;
    let (own, method) = (
        &model.timeline.tools[tool],
        model.writes.get(&tool).and_then(|own| own.method.as_ref()),
    );
    let mut required = own.parameters.clone();
    let mut properties: serde_json::Map<_, _> = required
        .iter()
        .map(|name| (name.clone(), json!({"type": ["string", "number"]})))
        .collect();
    for (argument, name) in query_names(model, offered) {
        required.extend(
            method
                .filter(|own| own.first.query.iter().any(|pair| pair.name == *name))
                .map(|_| argument.clone()),
        );
        properties.insert(
            argument,
            json!({"type": ["string", "number", "boolean", "array"]}),
        );
    }
    if let Some(body) = model
        .timeline
        .calls_of(tool)
        .find_map(|(_, call)| call.ask.body.json())
    {
        properties.insert(
            "body".to_owned(),
            method.filter(|_| offered.forms.len() == 1).map_or_else(
                || json!({"type": body.type_name()}),
                |own| body_schema(own, body),
            ),
        );
        required.push("body".to_owned());
    }
    let schema = [
        ("type", json!("object")),
        ("properties", json!(properties)),
        ("required", json!(required)),
        ("additionalProperties", json!(false)),
    ];
    Offer {
        name: own.name.to_string(),
        description: format!("{} {}", own.method, own.path_template),
        input_schema: schema
            .into_iter()
            .map(|(name, value)| (name.to_owned(), value))
            .collect(),
        is_read_only: method.is_none(),
    }
}

fn body_schema(Method { recipe, target, .. }: &Method, first: &Json) -> Value {
    if target.aim == Aim::Named {
        return json!({"type": first.type_name()});
    }
    let member = |(name, types): (&Name, &Option<Set<&str>>)| match (recipe.fixed.get(name), types)
    {
        (Some(value), _) => (name.to_string(), json!({"const": value})),
        (_, Some(types)) if types.iter().any(|&own| own != "null") => {
            (name.to_string(), json!({"type": types}))
        }
        _ => (name.to_string(), json!({})),
    };
    let properties: serde_json::Map<_, _> = recipe.members.iter().map(member).collect();
    let members = json!({"type": "object", "properties": properties, "required": recipe.required, "additionalProperties": recipe.is_open});
    target
        .envelope
        .0
        .iter()
        .rev()
        .fold(members, |inner, step| match &**step {
            "0" => json!({"type": "array", "items": inner, "minItems": 1, "maxItems": 1}),
            name => json!({"type": "object", "properties": {name: inner}, "required": [name]}),
        })
}

/// The request that a call of a tool stands for, or what is wrong with its arguments.
pub fn request(model: &Model, offered: &Offered, arguments: &Json) -> Result<Incoming, String> {
    let (
        Tool {
            method,
            path_template,
            parameters,
            ..
        },
        names,
    ) = (
        &model.timeline.tools[offered.tool],
        query_names(model, offered),
    );
    let is_known = |name: &str| {
        name == "body" || names.contains_key(name) || parameters.iter().any(|own| own == name)
    };
    if let Some((unknown, _)) = arguments.members().find(|(name, _)| !is_known(name)) {
        return Err(format!("`{unknown}` is no argument of this tool"));
    }
    let mut parameters = parameters.iter();
    let pieces = path_template.split('/').map(|piece| {
        let placeholder = piece
            .strip_prefix('{')
            .and_then(|rest| rest.split_once('}'));
        let Some(((_, suffix), name)) = placeholder.and_then(|own| Some((own, parameters.next()?)))
        else {
            return Ok(piece.to_owned());
        };
        let value = arguments
            .get(name)
            .and_then(Json::key)
            .filter(|own| !own.is_empty());
        let value =
            value.ok_or_else(|| format!("`{name}` is required, as a string or a number"))?;
        Ok(format!(
            "{}{suffix}",
            utf8_percent_encode(
                &value,
                const { &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.') }
            )
        ))
    });
    let (path, mut query) = (
        pieces.collect::<Result<Vec<_>, String>>()?.join("/"),
        Vec::new(),
    );
    for (argument, value) in arguments.members() {
        for (name, value) in names
            .get(&**argument)
            .into_iter()
            .flat_map(|name| value.each().iter().map(move |own| (name, own)))
        {
            query.push(encoded(
                name,
                &value
                    .spelled()
                    .ok_or_else(|| format!("`{argument}` must be a scalar, or an array of them"))?,
            ));
        }
    }
    Ok(Incoming {
        method: method.to_string(),
        target: format!("{path}?{}", query.join("&")),
        content_type: Some("application/json".to_owned()),
        has_credentials: true,
        body: arguments
            .get("body")
            .map(|own| afterwire_base::json::serialize(own).into())
            .unwrap_or_default(),
        ..Incoming::default()
    })
}
