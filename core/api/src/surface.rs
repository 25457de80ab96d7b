//! The API surface: calls grouped by origin, method and path template.
//!
//! Only a number, a UUID, a hash or a date makes a parameter here, and no call is left out for
//! being a page or an asset.

use alloc::collections::{BTreeMap, BTreeSet};

use afterwire_base::json;
use afterwire_base::prelude::*;
use serde::Serialize;

use crate::calls::{Calls, Unusable};
use crate::routes::{self, Part, Route};

/// Every usable call of a capture, in groups.
pub struct Surface<'c> {
    calls: &'c Calls,
    groups: Vec<Route<'c>>,
}

impl<'c> Surface<'c> {
    /// Groups the calls.
    pub fn new(calls: &'c Calls) -> Self {
        Self {
            calls,
            groups: routes::merge(calls.calls.iter().map(Route::from_call)),
        }
    }

    /// How many groups have a parameter.
    pub fn templated_groups(&self) -> usize {
        let templated = self.groups.iter().filter(|group| group.has_parameter());
        templated.count()
    }

    /// Each group as JSON text, which takes a tenth of the memory of a tree.
    pub fn groups_as_json(&self, with_query_names: bool) -> Vec<String> {
        let mut texts = Vec::with_capacity(self.groups.len());
        for route in &self.groups {
            let mut group = Group::from_route(route);
            if with_query_names {
                group.query_parameter_names = Some(query_names(route));
            }
            texts.push(json::serialize(&group));
        }
        texts
    }

    /// How many records were looked at, of the `total` in the capture, and which are in no group.
    pub fn record_counts(&self, total: u64) -> RecordCounts<'c> {
        RecordCounts {
            examined: self.calls.calls.len() + self.calls.unusable.len(),
            excluded: &self.calls.unusable,
            total,
        }
    }
}

/// What became of a capture's records.
#[derive(Serialize)]
pub struct RecordCounts<'c> {
    examined: usize,
    excluded: &'c [Unusable],
    total: u64,
}

/// The calls of one origin, method and path template.
#[derive(Serialize)]
struct Group<'c> {
    content_types: BTreeSet<&'c str>,
    /// Reasons to trust the group less.
    flags: Vec<&'static str>,
    method: &'c str,
    origin: &'c str,
    path_template: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    query_parameter_names: Option<Vec<QueryName<'c>>>,
    record_ordinals: Vec<u64>,
    segments: Vec<ParameterSegment<'c>>,
    statuses: BTreeSet<u64>,
}

/// A segment of the path that is a parameter, with the values that it had.
#[derive(Serialize)]
struct ParameterSegment<'c> {
    basis: &'static str,
    index: usize,
    observed_values: BTreeSet<&'c str>,
    rule: &'static str,
}

/// A name in the calls' queries, with the records that have it.
#[derive(Serialize)]
struct QueryName<'c> {
    name: &'c str,
    record_ordinals: Vec<u64>,
}

impl<'c> Group<'c> {
    fn from_route(route: &Route<'c>) -> Self {
        let statuses = route.statuses();
        let content_types = route.content_types();
        let mut flags = Vec::new();
        if route.calls.len() == 1 {
            flags.push("single-sample");
        }
        if statuses.len() > 1 {
            flags.push("mixed-statuses");
        }
        if content_types.len() > 1 {
            flags.push("mixed-content-types");
        }
        Self {
            content_types,
            flags,
            method: route.method(),
            origin: route.origin(),
            path_template: route.template(),
            query_parameter_names: None,
            record_ordinals: route.ordinals(),
            segments: parameter_segments(route),
            statuses,
        }
    }
}

fn parameter_segments<'c>(route: &Route<'c>) -> Vec<ParameterSegment<'c>> {
    let mut segments = Vec::new();
    for (index, observed_values) in route.observed_values() {
        if let Part::Format(format) = route.parts[index] {
            segments.push(ParameterSegment {
                basis: "inferred",
                index,
                observed_values,
                rule: format.rule(),
            });
        }
    }
    segments
}

fn query_names<'c>(route: &Route<'c>) -> Vec<QueryName<'c>> {
    let mut ordinals_by_name = BTreeMap::<&str, Vec<u64>>::new();
    for call in &route.calls {
        for name in &call.facts.query_names {
            ordinals_by_name.entry(name).or_default().push(call.ordinal);
        }
    }
    ordinals_by_name
        .into_iter()
        .map(|(name, record_ordinals)| QueryName {
            name,
            record_ordinals,
        })
        .collect()
}
