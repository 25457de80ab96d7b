//! Gathers the samples of one path and method, and describes them as an OpenAPI operation.

use alloc::collections::{BTreeMap, BTreeSet};
use core::ops::Range;

use afterwire_base::prelude::*;
use afterwire_base::tree::Arena;
use afterwire_capture::exchange::{Exchange, Fields, UrlParts};
use serde_json::{Map, Value, json};

use super::components::Components;
use super::contents::Contents;
use super::headers;
use super::parameter::ParameterValues;
use super::security::{self, Scheme};
use super::shape::{Sampling, is_data_key};
use crate::manifest::Tool;
use crate::path::entity_set;
use crate::words;

/// The statuses that OpenAPI can list. Any other response is its `default` one.
const VALID_STATUSES: Range<u64> = 100..600;

/// What the samples of one path and method have shown.
pub(super) struct Operation<'m> {
    /// One tool, or one for each GraphQL operation or JSON-RPC method. All have the same path,
    /// parameters and method.
    tools: &'m [Tool<'m>],
    /// Each combination of credentials that a call carried. A call without any adds the empty set.
    credential_sets: BTreeSet<BTreeSet<Scheme>>,
    query: BTreeMap<String, ParameterValues>,
    /// By their names in lower case.
    headers: BTreeMap<String, ParameterValues>,
    request_bodies: Contents,
    /// Whether some call had no body.
    is_body_optional: bool,
    /// By status. `None` is for calls that have no valid one.
    responses: BTreeMap<Option<u64>, Contents>,
}

impl<'m> Operation<'m> {
    /// An operation with no samples yet. `tools` must not be empty.
    pub fn new(tools: &'m [Tool<'m>]) -> Self {
        Self {
            tools,
            credential_sets: BTreeSet::new(),
            query: BTreeMap::new(),
            headers: BTreeMap::new(),
            request_bodies: Contents::default(),
            is_body_optional: false,
            responses: BTreeMap::new(),
        }
    }

    pub fn method(&self) -> &'m str {
        &self.tools[0].method
    }

    /// Whether the path ends with a parameter, as `/books/{id}` and `/Books({ID})` do.
    pub fn is_for_one_item(&self) -> bool {
        let template = &self.tools[0].path_template;
        template.trim_end_matches('/').ends_with(['}', ')'])
    }

    /// The template as OpenAPI needs it: each placeholder has its parameter's name, where the
    /// manifest may have its format, and the braces of literal segments are escaped.
    pub fn path(&self) -> String {
        let tool = &self.tools[0];
        let mut parameters = tool.params.iter().peekable();
        let mut path = String::new();
        for (index, segment) in tool.path_template.split('/').skip(1).enumerate() {
            path.push('/');
            match parameters.next_if(|parameter| parameter.index == index) {
                Some(parameter) => {
                    let (prefix, rest) = segment.split_once('{').unwrap_or_default();
                    let (_placeholder, suffix) = rest.split_once('}').unwrap_or_default();
                    path.extend([prefix, "{", &parameter.name, "}", suffix]);
                }
                None => path.push_str(&segment.replace('{', "%7B").replace('}', "%7D")),
            }
        }
        path
    }

    /// Each scheme that a call used. One may come more than once.
    pub fn security_schemes(&self) -> impl Iterator<Item = &Scheme> {
        self.credential_sets.iter().flatten()
    }

    /// Widens the operation so that this exchange fits it.
    pub fn add_sample(&mut self, exchange: &Exchange<'_>, arena: &Arena, sampling: Sampling) {
        let Some(request) = &exchange.request else {
            return;
        };
        let Some(line) = exchange.url.as_deref().and_then(UrlParts::parse) else {
            return;
        };
        self.credential_sets
            .insert(security::schemes_in(request, &line));
        self.add_query(&line, sampling);
        self.add_headers(request.headers);
        let has_body = self.request_bodies.add(request.body, arena, sampling);
        self.is_body_optional |= !has_body;

        let status = exchange
            .status
            .filter(|status| VALID_STATUSES.contains(status));
        let response_bodies = self.responses.entry(status).or_default();
        if let Some(response) = &exchange.response {
            response_bodies.add(response.body, arena, sampling);
        }
    }

    /// Adds the parameters of one query, but for those whose names may be captured values.
    fn add_query(&mut self, line: &UrlParts<'_>, sampling: Sampling) {
        // A word without `=` is as likely a value as a name.
        let query_words = line.query.split('&');
        let bare_words: BTreeSet<_> = query_words.filter(|word| !word.contains('=')).collect();
        let mut seen_names = BTreeSet::new();
        for (name, value) in line.parameters() {
            if name.is_empty() || is_data_key(&name) || bare_words.contains(&*name) {
                continue;
            }
            let values = self.query.entry(name.to_string()).or_default();
            let is_first_in_query = seen_names.insert(name);
            values.is_repeated |= !is_first_in_query;
            values.add(&value, sampling);
        }
    }

    fn add_headers(&mut self, fields: Fields<'_>) {
        // Any header could hold a secret, so none has an example.
        let sampling = Sampling {
            keeps_examples: false,
        };
        for header in fields.iter() {
            let name = header
                .name
                .as_deref()
                .unwrap_or_default()
                .to_ascii_lowercase();
            if headers::is_parameter(&name, &header) {
                self.headers
                    .entry(name)
                    .or_default()
                    .add(&header.spelled(), sampling);
            }
        }
    }

    /// Registers the object types in its bodies. Under `/books` they may come to be called `Book`,
    /// `Error` and `BookInput`.
    pub fn register_types(&self, components: &mut Components) {
        let kind = self.kind();
        for (status, bodies) in &self.responses {
            let is_error = status.is_some_and(|status| status >= 400);
            bodies.register_types(components, if is_error { "error" } else { &kind });
        }
        self.request_bodies
            .register_types(components, &format!("{kind}_input"));
    }

    /// The path's last noun in the singular: `review` for `/books/{id}/reviews.json`.
    fn kind(&self) -> String {
        let mut segments = self.tools[0].path_template.split('/');
        let is_noun = |segment: &&str| !segment.starts_with('{') && words::names_a_kind(segment);
        let noun = segments.rfind(is_noun).unwrap_or_default();
        let before_extension = noun.split('.').next().unwrap_or_default();
        words::singular(entity_set(before_extension))
    }

    /// The Operation Object, once every operation has registered its types.
    pub fn describe(&self, components: &Components, sampling: Sampling) -> Value {
        let mut operation = json!({"operationId": self.tools[0].name});

        let parameters = self.describe_parameters(components, sampling);
        if !parameters.is_empty() {
            operation["parameters"] = Value::Array(parameters);
        }
        if !self.request_bodies.is_empty() {
            operation["requestBody"] = json!({
                "required": !self.is_body_optional,
                "content": self.request_bodies.describe(components),
            });
        }
        operation["responses"] = self.describe_responses(components);
        if self.security_schemes().next().is_some() {
            operation["security"] = self
                .credential_sets
                .iter()
                .map(security_requirement)
                .collect();
        }
        let rpc_names: Vec<_> = self
            .tools
            .iter()
            .filter_map(|tool| tool.operation.as_ref())
            .collect();
        if !rpc_names.is_empty() {
            operation["x-operations"] = json!(rpc_names);
        }
        operation
    }

    /// The parameters in the path, in the query and in headers.
    fn describe_parameters(&self, components: &Components, sampling: Sampling) -> Vec<Value> {
        let mut parameters = Vec::new();
        for (position, parameter) in self.tools[0].params.iter().enumerate() {
            let mut values = ParameterValues::default();
            for tool in self.tools {
                for value in &tool.params[position].observed_values {
                    values.add(value, sampling);
                }
            }
            parameters.push(json!({
                "name": parameter.name,
                "in": "path",
                "required": true,
                "schema": values.schema("", components),
            }));
        }
        for (name, values) in &self.query {
            let schema = values.schema(name, components);
            parameters.push(json!({"name": name, "in": "query", "schema": schema}));
        }
        for (name, values) in &self.headers {
            let schema = values.schema("", components);
            parameters.push(json!({"name": name, "in": "header", "schema": schema}));
        }
        parameters
    }

    fn describe_responses(&self, components: &Components) -> Value {
        let mut responses = Map::new();
        for (status, bodies) in &self.responses {
            let (key, description) = match status {
                Some(status) => (status.to_string(), "Recorded"),
                None => ("default".to_owned(), "No status was recorded"),
            };
            let mut response = json!({"description": description});
            if !bodies.is_empty() {
                response["content"] = bodies.describe(components);
            }
            responses.insert(key, response);
        }
        responses.into()
    }
}

/// A Security Requirement Object: schemes that were sent together, each with no scopes.
fn security_requirement(schemes: &BTreeSet<Scheme>) -> Value {
    let mut requirement = Map::new();
    for scheme in schemes {
        requirement.insert(scheme.name(), json!([]));
    }
    requirement.into()
}
