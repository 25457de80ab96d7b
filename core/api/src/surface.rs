//! The API surface: calls grouped by origin, method and path template.
//!
//! Only a number, a UUID, a hash or a date makes a parameter here, and no call is left out for
//! being a page or an asset.

use alloc::collections::BTreeMap;

use afterwire_base::prelude::*;
use serde_json::{Value, json};

use crate::calls::Calls;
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
            let mut group = describe_group(route);
            if with_query_names {
                group["query_parameter_names"] = describe_query_names(route);
            }
            texts.push(group.to_string());
        }
        texts
    }

    /// How many records were looked at, of the `total` in the capture, and which are in no group.
    pub fn record_counts(&self, total: u64) -> Value {
        let examined = self.calls.calls.len() + self.calls.unusable.len();
        json!({"examined": examined, "total": total, "excluded": self.calls.unusable})
    }
}

fn describe_group(route: &Route<'_>) -> Value {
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
    json!({
        "method": route.method(),
        "origin": route.origin(),
        "path_template": route.template(),
        "record_ordinals": route.ordinals(),
        "statuses": statuses,
        "content_types": content_types,
        "segments": describe_parameters(route),
        "flags": flags,
    })
}

/// Each segment that is a parameter, with the values that it had.
fn describe_parameters(route: &Route<'_>) -> Value {
    let mut parameters = Vec::new();
    for (index, values) in route.observed_values() {
        if let Part::Format(format) = route.parts[index] {
            parameters.push(json!({
                "index": index,
                "rule": format.rule(),
                "observed_values": values,
                "basis": "inferred",
            }));
        }
    }
    Value::Array(parameters)
}

/// Each name in the calls' queries, with the records that have it.
fn describe_query_names(route: &Route<'_>) -> Value {
    let mut ordinals_by_name = BTreeMap::<&str, Vec<u64>>::new();
    for call in &route.calls {
        for name in &call.query_names {
            ordinals_by_name.entry(name).or_default().push(call.ordinal);
        }
    }
    ordinals_by_name
        .into_iter()
        .map(|(name, ordinals)| json!({"name": name, "record_ordinals": ordinals}))
        .collect()
}
