//! The manifest: one application's routes as named tools, and what was left out of it.

use alloc::collections::{BTreeMap, BTreeSet};

use afterwire_base::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::calls::{Call, is_json, is_json_like};
use super::routes::{self, Part, Route};
use super::templates::{self, MAX_SEGMENTS};
use super::words::{self, Names};
use super::{Calls, Rules, TemplateRule};

const LONGEST_NAME: usize = 60;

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
    /// What this manifest does not.
    pub limitations: Vec<String>,
}

/// An origin in the capture.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Origin<'c> {
    /// Scheme, host and port.
    pub origin: Cow<'c, str>,
    /// How many calls went there.
    pub calls: usize,
    /// How many of those had a JSON-like answer.
    pub json_like_calls: usize,
}

/// One endpoint.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Tool<'c> {
    /// Made from the method and the template, and unique.
    pub name: String,
    /// The method.
    pub method: Cow<'c, str>,
    /// The path, with a placeholder for each parameter.
    pub path_template: String,
    /// The GraphQL operation or JSON-RPC method, under the extended rules.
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

/// Calls that are no tool.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Excluded<'c> {
    /// The method.
    pub method: Cow<'c, str>,
    /// The origin.
    pub origin: Cow<'c, str>,
    /// The template by the four formats.
    pub path_template: String,
    /// `other-origin`, `ui-page-or-asset`, `non-json` or, under the extended rules, `preflight`.
    pub reason: Cow<'c, str>,
    /// Its records.
    pub record_ordinals: Vec<u64>,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Cited<'c> {
    ordinal: u64,
    method: &'c str,
    path: &'c str,
    status: Option<u64>,
    content_type: Option<&'c str>,
}

impl<'c> Manifest<'c> {
    /// `wanted` is an origin, or its host with or without the port.
    pub fn of(
        calls: &'c Calls,
        wanted: Option<&str>,
        rules: &[TemplateRule],
        with_query_names: bool,
    ) -> Result<Self> {
        let origins = origins(calls);
        let origin = primary(&origins, wanted)?;
        let (mut kept, mut excluded) = (Vec::new(), Vec::new());
        for route in candidates(calls, origin.as_deref()) {
            match exclusion(&route, origin.as_deref(), calls.rules) {
                Some(reason) => excluded.extend(
                    routes::merge(route.calls.into_iter().map(Route::of))
                        .into_iter()
                        .map(|route| (route, reason)),
                ),
                None => kept.push(route),
            }
        }
        let kept = if calls.rules == Rules::Standard {
            templates::apply(rules, kept)
        } else {
            kept
        };

        let mut unusable_records = BTreeMap::new();
        calls
            .unusable
            .iter()
            .for_each(|record| *unusable_records.entry(record.reason.into()).or_default() += 1);
        let compares = calls.rules == Rules::Extended
            || rules.iter().any(|rule| {
                !matches!(
                    rule,
                    TemplateRule::AfterUidLiteral | TemplateRule::OpaqueToken
                )
            });
        let limitations = [
            (!calls.unusable.is_empty()).then(|| {
                let redacted = unusable_records
                    .get("url-redacted")
                    .map(|own| format!(" {own} have a redacted URL."));
                let (count, redacted) = (calls.unusable.len(), redacted.unwrap_or_default());
                format!(
                    "{count} records have no usable request line, and are in no tool.{redacted}"
                )
            }),
            (calls.marked_bodies > 0).then(|| {
                format!(
                    "Response bodies with a redaction marker in the place of a secret: {}.",
                    calls.marked_bodies
                )
            }),
            (compares && kept.iter().any(|route| route.parts.len() > MAX_SEGMENTS)).then(|| {
                format!(
                    "Routes of more than {MAX_SEGMENTS} segments were not compared with others."
                )
            }),
        ];
        let mut cited: Vec<_> = kept
            .iter()
            .flat_map(|route| route.calls.iter().copied())
            .collect();
        cited.sort_unstable_by_key(|&call| core::ptr::from_ref(call));
        let mut names = Names::default();
        Ok(Self {
            name: origin
                .as_ref()
                .and_then(|origin| origin.split_once("://"))
                .map(|(_, host)| words::sanitized(host).replace('_', "-")),
            origin,
            origins,
            templated_groups: kept
                .iter()
                .chain(excluded.iter().map(|(route, _)| route))
                .filter(|route| route.is_templated())
                .count(),
            tools: kept
                .iter()
                .map(|route| tool(route, &mut names, with_query_names))
                .collect(),
            excluded: excluded
                .iter()
                .map(|(route, reason)| Excluded::of(route, reason))
                .collect(),
            records: cited.into_iter().map(Cited::of).collect(),
            unusable_records,
            unknowns: UNKNOWNS.map(Cow::Borrowed),
            limitations: limitations.into_iter().flatten().collect(),
        })
    }
}

impl<'c> Excluded<'c> {
    fn of(route: &Route<'c>, reason: &'static str) -> Self {
        Self {
            method: route.method().into(),
            origin: route.origin().into(),
            path_template: route.template(),
            reason: reason.into(),
            record_ordinals: route.ordinals(),
        }
    }
}

impl<'c> Cited<'c> {
    fn of(call: &'c Call) -> Self {
        Self {
            ordinal: call.ordinal,
            method: &call.method,
            path: &call.path,
            status: call.status,
            content_type: call.content_type.as_deref(),
        }
    }
}

/// The origins, the likeliest API first.
fn origins(calls: &Calls) -> Vec<Origin<'_>> {
    let mut origins = BTreeMap::new();
    for call in &calls.calls {
        let counts = origins.entry(&*call.origin).or_insert_with(|| Origin {
            origin: (*call.origin).into(),
            calls: 0,
            json_like_calls: 0,
        });
        counts.calls += 1;
        counts.json_like_calls += usize::from(
            call.content_type
                .as_deref()
                .is_some_and(|own| is_data(own, calls.rules)),
        );
    }
    let mut origins: Vec<_> = origins.into_values().collect();
    origins.sort_by_key(|origin| core::cmp::Reverse((origin.json_like_calls, origin.calls)));
    origins
}

fn primary<'c>(origins: &[Origin<'c>], wanted: Option<&str>) -> Result<Option<Cow<'c, str>>> {
    let Some(wanted) = wanted.map(|wanted| wanted.trim_end_matches('/').to_ascii_lowercase())
    else {
        return Ok(origins.first().map(|first| first.origin.clone()));
    };
    let is_wanted = |origin: &str| {
        let host = origin.split_once("://").map_or(origin, |(_, host)| host);
        [
            Some(origin),
            Some(host),
            host.rsplit_once(':').map(|(name, _port)| name),
        ]
        .contains(&Some(&wanted))
    };
    let found = origins
        .iter()
        .find(|own| is_wanted(&own.origin))
        .map(|own| Some(own.origin.clone()));
    found.ok_or_else(|| {
        Error::argument(
            "origin",
            "names no origin that the capture called",
            "Leave it out to see the origins that it did.",
        )
    })
}

/// Every call in a route. The extended rules look at those of `origin` that could be an API's.
fn candidates<'c>(calls: &'c Calls, origin: Option<&str>) -> Vec<Route<'c>> {
    let is_examined = |call: &&Call| {
        calls.rules == Rules::Extended
            && Some(&*call.origin) == origin
            && (is_under_api(call) || !is_page_or_asset(call))
    };
    let (examined, others): (Vec<_>, Vec<_>) = calls.calls.iter().partition(is_examined);
    routes::merge(
        templates::extended::routes(examined, &calls.issued)
            .into_iter()
            .chain(others.into_iter().map(Route::of)),
    )
}

fn exclusion(route: &Route<'_>, origin: Option<&str>, rules: Rules) -> Option<&'static str> {
    let all = |holds: fn(&Call) -> bool| route.calls.iter().all(|call| holds(call));
    let is_write = matches!(route.method(), "POST" | "PUT" | "PATCH" | "DELETE");
    let is_api = is_under_api(route.calls[0])
        || route.content_types().iter().any(|own| is_data(own, rules))
        || (is_write && route.calls.iter().any(|call| call.is_bodiless))
        || route.calls.iter().any(|call| call.clues.sends_json);
    if Some(route.origin()) != origin {
        Some("other-origin")
    } else if all(|call| call.clues.is_preflight) {
        Some("preflight")
    } else if is_api
        && !(rules == Rules::Extended && all(|call| is_page_or_asset(call) && !is_under_api(call)))
    {
        None
    } else {
        Some(if route.calls.iter().any(|call| is_page_or_asset(call)) {
            "ui-page-or-asset"
        } else {
            "non-json"
        })
    }
}

fn is_under_api(call: &Call) -> bool {
    call.path.starts_with("/api/") || call.path.starts_with("/apis/")
}

/// Whether answers of that type mark an API.
fn is_data(essence: &str, rules: Rules) -> bool {
    let is_other_data = || {
        ["json", "grpc", "protobuf", "event-stream", "/xml", "soap"]
            .iter()
            .any(|mark| essence.contains(mark))
    };
    is_json_like(essence) || (rules == Rules::Extended && is_other_data())
}

fn is_page_or_asset(call: &Call) -> bool {
    const TYPES: &[&str] = &[
        "html",
        "css",
        "javascript",
        "ecmascript",
        "image/",
        "font",
        "audio/",
        "video/",
        "wasm",
        "manifest+json",
    ];
    const ENDINGS: &[&str] = &[
        ".js",
        ".mjs",
        ".css",
        ".map",
        ".html",
        ".ico",
        ".png",
        ".jpg",
        ".gif",
        ".svg",
        ".webp",
        ".woff",
        ".woff2",
        ".ttf",
        "/robots.txt",
    ];
    // A package may be called chart.js. A source map is JSON, and still a file.
    let may_be_file = matches!(&*call.method, "GET" | "HEAD")
        && (call.path.ends_with(".map") || !call.content_type.as_deref().is_some_and(is_json));
    // A server's page about an error, or about a redirect, says nothing of what the route is for.
    let has_type = |own: &str| {
        TYPES.iter().any(|mark| own.contains(mark))
            && !(own.contains("html") && (call.status >= Some(300) || call.is_bodiless))
    };
    call.content_type.as_deref().is_some_and(has_type)
        || (ENDINGS.iter().any(|ending| call.path.ends_with(ending)) && may_be_file)
}

fn tool<'c>(route: &Route<'c>, tool_names: &mut Names, with_query_names: bool) -> Tool<'c> {
    let (earliest, mut names) = (route.calls[0], Names::default());
    let params = route
        .observed()
        .into_iter()
        .filter_map(|(index, observed)| {
            let (rule, name) = match &route.parts[index] {
                Part::Format(format) => format.names(),
                Part::Named(named) => (named.rule, &*named.name),
                Part::Literal(_) => return None,
            };
            Some(Parameter {
                name: names.unique(name, LONGEST_NAME),
                index,
                rule: rule.into(),
                observed_values: observed.into_iter().map(Cow::Borrowed).collect(),
            })
        });
    let params: Vec<_> = params.collect();
    let name_at = |index| {
        params
            .binary_search_by_key(&index, |own| own.index)
            .map(|at| params[at].name.clone())
            .unwrap_or_default()
    };
    let query_names = route
        .calls
        .iter()
        .filter(|_| with_query_names)
        .flat_map(|call| &call.query_names);
    Tool {
        name: tool_names.unique(&tool_name(route, &params), LONGEST_NAME),
        method: route.method().into(),
        path_template: route.template_with(|index, _| name_at(index)),
        operation: earliest.clues.operation.as_deref().map(Cow::Borrowed),
        api_surface_template: Route::of(earliest).template(),
        query_parameter_names: query_names.map(|name| Cow::Borrowed(&**name)).collect(),
        body_shape: earliest.body_shape.as_ref().map(|shape| {
            shape
                .iter()
                .map(|(name, &kind)| (name.into(), kind.into()))
                .collect()
        }),
        statuses: route.statuses(),
        content_types: route
            .content_types()
            .into_iter()
            .map(Cow::Borrowed)
            .collect(),
        record_ordinals: route.ordinals(),
        params,
    }
}

fn tool_name(route: &Route<'_>, params: &[Parameter<'_>]) -> String {
    let literals = route.parts.iter().enumerate().filter_map(|(index, part)| {
        let precedes_parameter = route
            .parts
            .get(index + 1)
            .is_some_and(|next| next.literal().is_none());
        let is_noise = |word: &&str| {
            ["api", "apis", "namespaces", "default"].contains(word)
                || words::is_version(word)
                || (*word == "uid" && precedes_parameter)
        };
        part.literal()
            .filter(|word| !is_noise(word))?
            .split('.')
            .find(|label| !label.is_empty())
    });
    let operation = route.calls[0]
        .clues
        .operation
        .as_deref()
        .map(words::snake_case);
    let by = (!params.is_empty())
        .then_some("by")
        .into_iter()
        .chain(params.iter().map(|own| &*own.name));
    words::sanitized(
        &[route.method()]
            .into_iter()
            .chain(literals)
            .chain(operation.as_deref())
            .chain(by)
            .collect::<Vec<_>>()
            .join("_"),
    )
}
