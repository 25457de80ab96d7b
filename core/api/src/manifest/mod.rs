//! The manifest: one application's routes as named tools, and what was left out of it.
//!
//! [`Calls`] go in. One origin is chosen, the calls are grouped into routes, and each route that
//! looks like an API's becomes a tool.
//!
//! Invariant: every call is in exactly one tool or one excluded group.

mod exclusion;
mod origins;
mod tool;

use alloc::collections::BTreeMap;

use afterwire_base::prelude::*;
pub use exclusion::Excluded;
pub use origins::Origin;
pub(crate) use origins::is_origin_named;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use tool::{Parameter, Tool};

use crate::Rules;
use crate::calls::{Call, Calls, URL_REDACTED};
use crate::path::MAX_SEGMENTS;
use crate::routes::{self, Route};
use crate::templates::{self, TemplateRule};
use crate::words::{self, UniqueNames};

const UNKNOWNS: [&str; 3] = [
    "A capture does not establish the authorization model.",
    "A capture does not establish what responses mean.",
    "A capture does not establish how calls change state.",
];

/// The tools of one origin.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Manifest<'c> {
    /// The host, in kebab case.
    pub name: Option<String>,
    /// The origin with the most JSON-like answers, or the one that was asked for.
    pub origin: Option<Cow<'c, str>>,
    /// Every origin that was seen.
    pub origins: Vec<Origin<'c>>,
    /// Sorted by template, then method.
    pub tools: Vec<Tool<'c>>,
    /// The groups of calls that are no tool.
    pub excluded: Vec<Excluded<'c>>,
    /// The request line of each record that a tool cites.
    #[serde(skip_deserializing)]
    records: Vec<Cited<'c>>,
    /// How many tools and excluded groups have a parameter.
    pub templated_groups: usize,
    /// How many records have no usable request line, by reason.
    pub unusable_records: BTreeMap<Cow<'c, str>, usize>,
    /// What no capture establishes.
    pub unknowns: [Cow<'c, str>; 3],
    /// What this manifest in particular leaves out or cannot establish.
    pub limitations: Vec<String>,
}

/// The request line of a record, and how it was answered.
#[derive(Debug, Serialize, JsonSchema)]
struct Cited<'c> {
    ordinal: u64,
    method: &'c str,
    path: &'c str,
    status: Option<u64>,
    content_type: Option<&'c str>,
}

impl<'c> Cited<'c> {
    fn from_call(call: &'c Call) -> Self {
        Self {
            ordinal: call.ordinal,
            method: &call.facts.method,
            path: &call.path,
            status: call.facts.status,
            content_type: call.facts.content_type.as_deref(),
        }
    }
}

impl<'c> Manifest<'c> {
    /// The manifest of `wanted_origin`, or else of the origin that is likeliest to be an API.
    ///
    /// `wanted_origin` is an origin, or its host with or without the port. It is an error if no
    /// call went there. `template_rules` apply only to calls that were read under
    /// [`Rules::Standard`].
    pub fn new(
        calls: &'c Calls,
        wanted_origin: Option<&str>,
        template_rules: &[TemplateRule],
        with_query_names: bool,
    ) -> Result<Self> {
        let origins = origins::ranked(calls);
        let origin = origins::choose(&origins, wanted_origin)?;

        let mut tool_routes = Vec::new();
        let mut excluded = Vec::new();
        let mut templated_groups = 0;
        for route in all_routes(calls, origin.as_deref()) {
            let Some(reason) = exclusion::reason(&route, origin.as_deref(), calls.rules) else {
                tool_routes.push(route);
                continue;
            };
            // Excluded calls are grouped as in the API surface, without what the extended rules
            // found.
            for group in routes::merge(route.calls.into_iter().map(Route::from_call)) {
                templated_groups += usize::from(group.has_parameter());
                excluded.push(Excluded::from_route(&group, reason));
            }
        }
        if calls.rules == Rules::Standard {
            tool_routes = templates::apply(template_rules, tool_routes);
        }

        let mut tools = Vec::with_capacity(tool_routes.len());
        let mut tool_names = UniqueNames::default();
        for route in &tool_routes {
            let mut tool = Tool::from_route(route, &mut tool_names);
            if with_query_names {
                tool.query_parameter_names = tool::query_names(route);
            }
            templated_groups += usize::from(route.has_parameter());
            tools.push(tool);
        }

        Ok(Self {
            name: origin.as_deref().and_then(application_name),
            origin,
            origins,
            tools,
            excluded,
            records: cited_records(&tool_routes),
            templated_groups,
            unusable_records: count_unusable(calls),
            unknowns: UNKNOWNS.map(Cow::Borrowed),
            limitations: limitations(calls, template_rules, &tool_routes),
        })
    }
}

/// Puts every call into a route.
///
/// The extended rules look at those calls to `origin` that could be an API's. In all others, only a
/// number, a UUID, a hash or a date is a parameter.
fn all_routes<'c>(calls: &'c Calls, origin: Option<&str>) -> Vec<Route<'c>> {
    let is_for_extended_rules = |call: &&Call| {
        calls.rules == Rules::Extended
            && Some(&*call.facts.origin) == origin
            && exclusion::could_be_api_call(call)
    };
    let (extended_calls, other_calls): (Vec<_>, Vec<_>) =
        calls.calls.iter().partition(is_for_extended_rules);
    let extended_routes = templates::extended::routes(extended_calls, calls);
    let other_routes = other_calls.into_iter().map(Route::from_call);
    routes::merge(extended_routes.into_iter().chain(other_routes))
}

/// The host and port in kebab case: `http://shop.test:8080` gives `shop-test-8080`.
fn application_name(origin: &str) -> Option<String> {
    let (_scheme, authority) = origin.split_once("://")?;
    Some(words::to_identifier(authority).replace('_', "-"))
}

/// The calls of all these routes, in the order of their records.
fn cited_records<'c>(tool_routes: &[Route<'c>]) -> Vec<Cited<'c>> {
    let mut calls = Vec::new();
    for route in tool_routes {
        calls.extend_from_slice(&route.calls);
    }
    routes::sort_by_record(&mut calls);
    calls.into_iter().map(Cited::from_call).collect()
}

/// How many records have no usable request line, by reason.
fn count_unusable(calls: &Calls) -> BTreeMap<Cow<'_, str>, usize> {
    let mut counts = BTreeMap::new();
    for record in &calls.unusable {
        *counts.entry(record.reason.into()).or_default() += 1;
    }
    counts
}

/// A sentence for each way in which the manifest falls short of the capture.
fn limitations(
    calls: &Calls,
    template_rules: &[TemplateRule],
    tool_routes: &[Route<'_>],
) -> Vec<String> {
    let mut limitations = Vec::new();

    let unusable = calls.unusable.len();
    if unusable > 0 {
        let mut sentences = match unusable {
            1 => "1 record has no usable request line, and is in no tool.".to_owned(),
            _ => format!("{unusable} records have no usable request line, and are in no tool."),
        };
        let reasons = calls.unusable.iter().map(|record| record.reason);
        let redacted = reasons.filter(|&reason| reason == URL_REDACTED).count();
        if redacted > 0 {
            let verb = if redacted == 1 { "has" } else { "have" };
            sentences.push_str(&format!(" {redacted} {verb} a redacted URL."));
        }
        limitations.push(sentences);
    }

    if calls.marked_bodies > 0 {
        limitations.push(format!(
            "Response bodies with a redaction marker in the place of a secret: {}.",
            calls.marked_bodies
        ));
    }

    let compares_routes =
        calls.rules == Rules::Extended || template_rules.iter().any(|rule| rule.compares_routes());
    let has_long_route = tool_routes
        .iter()
        .any(|route| route.parts.len() > MAX_SEGMENTS);
    if compares_routes && has_long_route {
        limitations.push(format!(
            "Routes of more than {MAX_SEGMENTS} segments were not compared with others."
        ));
    }
    limitations
}
