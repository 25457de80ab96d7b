//! Describes one route as a tool, with a name that is unique in its manifest.

use alloc::collections::{BTreeMap, BTreeSet};

use afterwire_base::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::calls::BodyShape;
use crate::path::entity_set;
use crate::routes::{Part, Route};
use crate::words::{self, UniqueNames};

/// The most characters in the name of a tool or of a parameter.
const LONGEST_NAME: usize = 60;

/// Segments that would add nothing to a tool's name.
const FILLER_SEGMENTS: &[&str] = &["api", "apis", "namespaces", "default"];

/// One endpoint.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Tool<'c> {
    /// Made from the method and the template, and unique.
    pub name: String,
    /// The method.
    pub method: Cow<'c, str>,
    /// The path, with a placeholder for each parameter.
    pub path_template: String,
    /// The operation, such as that of GraphQL or JSON-RPC, under the extended rules.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub operation: Option<Cow<'c, str>>,
    /// The template that the API surface has for its earliest record.
    pub api_surface_template: String,
    /// The parameters, in order.
    pub params: Vec<Parameter<'c>>,
    /// The names seen in its queries, if those were asked for.
    pub query_parameter_names: BTreeSet<Cow<'c, str>>,
    /// The top-level members of its earliest record's JSON body, and their types.
    pub body_shape: Option<BTreeMap<Cow<'c, str>, Cow<'c, str>>>,
    /// The statuses seen.
    pub statuses: BTreeSet<u64>,
    /// The media types of its answers.
    pub content_types: BTreeSet<Cow<'c, str>>,
    /// Its records.
    pub record_ordinals: Vec<u64>,
}

/// A path parameter.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Parameter<'c> {
    /// Unique in its tool.
    pub name: String,
    /// Its segment, counted from 0.
    pub index: usize,
    /// What made it a parameter.
    pub rule: Cow<'c, str>,
    /// The values seen, as they were spelled.
    pub observed_values: Vec<Cow<'c, str>>,
}

impl<'c> Tool<'c> {
    /// The tool for a route, with a name that `tool_names` has not yet handed out. Its
    /// `query_parameter_names` are left empty.
    pub(super) fn from_route(route: &Route<'c>, tool_names: &mut UniqueNames) -> Self {
        let earliest = route.earliest_call();
        let params = parameters(route);
        let path_template = route.template_with_names(|index, _| name_at(&params, index));
        let content_types = route.content_types().into_iter().map(Cow::Borrowed);
        Self {
            name: tool_names.unique(&tool_name(route, &params), LONGEST_NAME),
            method: route.method().into(),
            path_template,
            operation: route.operation().map(Cow::Borrowed),
            api_surface_template: Route::from_call(earliest).template(),
            params,
            query_parameter_names: BTreeSet::new(),
            body_shape: earliest.facts.body_shape.as_deref().map(borrow_shape),
            statuses: route.statuses(),
            content_types: content_types.collect(),
            record_ordinals: route.ordinals(),
        }
    }
}

/// The names in the queries of all the route's calls.
pub(super) fn query_names<'c>(route: &Route<'c>) -> BTreeSet<Cow<'c, str>> {
    let names = route.calls.iter().flat_map(|call| &call.facts.query_names);
    names.map(|name| Cow::Borrowed(&**name)).collect()
}

fn borrow_shape(shape: &BodyShape) -> BTreeMap<Cow<'_, str>, Cow<'_, str>> {
    shape
        .iter()
        .map(|(name, &type_name)| (name.into(), type_name.into()))
        .collect()
}

/// The route's parameters, in the order of their segments and with distinct names.
fn parameters<'c>(route: &Route<'c>) -> Vec<Parameter<'c>> {
    let mut names = UniqueNames::default();
    let mut parameters = Vec::new();
    for (index, values) in route.observed_values() {
        let (name, rule) = match &route.parts[index] {
            Part::Format(format) => (format.parameter_name(), format.rule()),
            Part::Named(named) => (named.name.as_str(), named.rule),
            Part::Literal(_) => continue,
        };
        parameters.push(Parameter {
            name: names.unique(name, LONGEST_NAME),
            index,
            rule: rule.into(),
            observed_values: values.into_iter().map(Cow::Borrowed).collect(),
        });
    }
    parameters
}

/// The name of the parameter in the segment at `index`.
fn name_at(parameters: &[Parameter<'_>], index: usize) -> String {
    match parameters.binary_search_by_key(&index, |parameter| parameter.index) {
        Ok(position) => parameters[position].name.clone(),
        Err(_) => String::new(),
    }
}

/// The method, the telling literals, any operation, and the parameters.
///
/// `GET /api/v1/books/{book_id}/reviews.json` gives `get_books_reviews_by_book_id`.
fn tool_name(route: &Route<'_>, parameters: &[Parameter<'_>]) -> String {
    let operation = route.operation().map(words::snake_case);
    let mut name_words = vec![route.method()];
    for (index, part) in route.parts.iter().enumerate() {
        let literal = match part {
            Part::Literal(literal) => *literal,
            Part::Named(named) => entity_set(named.prefix),
            Part::Format(_) => continue,
        };
        if is_filler(literal, route.parts.get(index + 1)) {
            continue;
        }
        // Of `reviews.json` or `apps.example.io`, the first label is enough.
        if let Some(label) = literal.split('.').find(|label| !label.is_empty()) {
            name_words.push(label);
        }
    }
    if let Some(operation) = &operation {
        name_words.push(operation);
    }
    if !parameters.is_empty() {
        name_words.push("by");
        name_words.extend(parameters.iter().map(|parameter| parameter.name.as_str()));
    }
    words::to_identifier(&name_words.join("_"))
}

/// Whether a literal segment is left out of a tool's name.
fn is_filler(literal: &str, next_part: Option<&Part<'_>>) -> bool {
    // In `/uid/{uid}`, the parameter's name says it already.
    let labels_parameter = literal == "uid" && next_part.is_some_and(Part::is_parameter);
    FILLER_SEGMENTS.contains(&literal) || words::is_version(literal) || labels_parameter
}
