//! The API surface: request lines grouped by the four segment formats, and nothing more.

use alloc::collections::BTreeMap;

use afterwire_base::prelude::*;
use serde_json::{Value, json};

use super::Calls;
use super::routes::{self, Part, Route};

pub struct Surface<'c> {
    calls: &'c Calls,
    groups: Vec<Route<'c>>,
}

impl<'c> Surface<'c> {
    pub fn of(calls: &'c Calls) -> Self {
        Self {
            calls,
            groups: routes::merge(calls.calls.iter().map(Route::of)),
        }
    }

    pub fn templated_groups(&self) -> usize {
        self.groups
            .iter()
            .filter(|group| group.is_templated())
            .count()
    }

    /// As JSON text, which takes a tenth of the memory of a tree.
    pub fn groups(&self, with_query_names: bool) -> Vec<String> {
        self.groups
            .iter()
            .map(|route| group(route, with_query_names).to_string())
            .collect()
    }

    /// How many records were looked at, of the `total` in the capture, and which of them are in no group.
    pub fn records(&self, total: u64) -> Value {
        json!({"examined": self.calls.calls.len() + self.calls.unusable.len(), "total": total, "excluded": self.calls.unusable})
    }
}

fn group(route: &Route<'_>, with_query_names: bool) -> Value {
    let segments = route.observed().into_iter().filter_map(|(index, observed)| match route.parts[index] {
        Part::Format(format) => Some(json!({"index": index, "rule": format.names().0, "observed_values": observed, "basis": "inferred"})),
        _ => None,
    });
    let (statuses, content_types) = (route.statuses(), route.content_types());
    let flags = [
        ("single-sample", route.calls.len() == 1),
        ("mixed-statuses", statuses.len() > 1),
        ("mixed-content-types", content_types.len() > 1),
    ];
    let mut group = json!({
        "method": route.method(),
        "origin": route.origin(),
        "path_template": route.template(),
        "record_ordinals": route.ordinals(),
        "statuses": statuses,
        "content_types": content_types,
        "segments": segments.collect::<Value>(),
        "flags": flags.into_iter().filter_map(|(flag, is_set)| is_set.then_some(flag)).collect::<Value>(),
    });
    if with_query_names {
        let mut names = BTreeMap::<&str, Vec<u64>>::new();
        for call in &route.calls {
            call.query_names
                .iter()
                .for_each(|name| names.entry(name).or_default().push(call.ordinal));
        }
        group["query_parameter_names"] = names
            .into_iter()
            .map(|(name, ordinals)| json!({"name": name, "record_ordinals": ordinals}))
            .collect();
    }
    group
}
