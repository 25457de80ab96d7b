//! Makes an OpenAPI 3.1 document for a manifest's tools, from a second pass over their records.
//!
//! Invariant: it has names, types, formats and the values of enums. It has no other captured value
//! unless examples are asked for.

mod choices;
mod components;
mod contents;
mod formats;
mod headers;
mod operation;
mod parameter;
mod security;
mod shape;

use alloc::collections::BTreeMap;

use afterwire_base::prelude::*;
use afterwire_capture::exchange::Exchange;
use afterwire_capture::redaction::Record;
use components::Components;
use operation::Operation;
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value, json};
use shape::Sampling;

use crate::manifest::{Manifest, Tool};

/// The methods that OpenAPI can describe. Tools with any other are left out.
const METHODS: [&str; 8] = [
    "GET", "PUT", "POST", "DELETE", "OPTIONS", "HEAD", "PATCH", "TRACE",
];

const DESCRIPTION: &str = "Inferred from recorded traffic. It has only what was seen, and a member \
                           is required if every sample had it.";

/// An OpenAPI document. Its members are serialized in the order in which people expect them.
#[derive(Serialize)]
pub struct Document {
    openapi: &'static str,
    info: Value,
    servers: Value,
    /// The operations, by path and then by method. Each is JSON text, which takes a tenth of the
    /// memory of a tree.
    paths: BTreeMap<String, BTreeMap<String, Box<RawValue>>>,
    components: Value,
}

/// Builds a [`Document`]: [`add`](Self::add) each record, and then [`finish`](Self::finish).
pub struct OpenApi<'m> {
    manifest: &'m Manifest<'m>,
    operations: Vec<Operation<'m>>,
    /// For each record that is a sample, the index of its operation.
    operation_by_ordinal: BTreeMap<u64, usize>,
    sampling: Sampling,
}

impl<'m> OpenApi<'m> {
    /// A builder with no samples yet. With `keeps_examples`, each schema gets one captured value.
    pub fn new(manifest: &'m Manifest<'m>, keeps_examples: bool) -> Self {
        let mut operations = Vec::new();
        let mut operation_by_ordinal = BTreeMap::new();
        // OpenAPI has one operation for a path and a method, so the tools of a GraphQL endpoint
        // share one. The manifest's order puts them next to each other.
        for tools in manifest.tools.chunk_by(has_same_route) {
            if !METHODS.contains(&&*tools[0].method) {
                continue;
            }
            for &ordinal in tools.iter().flat_map(|tool| &tool.record_ordinals) {
                operation_by_ordinal.insert(ordinal, operations.len());
            }
            operations.push(Operation::new(tools));
        }
        Self {
            manifest,
            operations,
            operation_by_ordinal,
            sampling: Sampling { keeps_examples },
        }
    }

    /// Takes a record as a sample, under the ordinal that the manifest has for it. A record that is
    /// in no tool is ignored.
    pub fn add(&mut self, ordinal: u64, record: &Record<'_>) {
        let Some(&index) = self.operation_by_ordinal.get(&ordinal) else {
            return;
        };
        let Some(exchange) = Exchange::of(record) else {
            return;
        };
        self.operations[index].add_sample(&exchange, record.arena, self.sampling);
    }

    /// Describes each operation from the samples that were added. Without a `title`, the document is
    /// named after the host.
    pub fn finish(mut self, title: Option<&str>) -> Document {
        // A type is named after the first operation that has it. Reads of one item go first, so
        // that it is named after the thing rather than after a request for it.
        self.operations
            .sort_by_key(|operation| (operation.method() != "GET", !operation.is_for_one_item()));
        let mut components = Components::default();
        for operation in &self.operations {
            operation.register_types(&mut components);
        }

        let mut paths = BTreeMap::<_, BTreeMap<_, _>>::new();
        let mut security_schemes = Map::new();
        for operation in self.operations {
            let description = operation.describe(&components, self.sampling);
            let description = to_raw_value(&description).expect("a tree is valid JSON");
            let methods = paths.entry(operation.path()).or_default();
            methods.insert(operation.method().to_ascii_lowercase(), description);
            for scheme in operation.security_schemes() {
                security_schemes.insert(scheme.name(), scheme.definition());
            }
        }

        let title = title.or(self.manifest.name.as_deref()).unwrap_or("api");
        let servers = match &self.manifest.origin {
            Some(origin) => json!([{"url": origin}]),
            None => json!([]),
        };
        Document {
            openapi: "3.1.0",
            info: json!({"title": title, "version": "recorded", "description": DESCRIPTION}),
            servers,
            paths,
            components: json!({
                "schemas": components.named_schemas(),
                "securitySchemes": security_schemes,
            }),
        }
    }
}

/// Whether two tools have the same method and path.
fn has_same_route(left: &Tool<'_>, right: &Tool<'_>) -> bool {
    // Equal templates are not enough, since a literal segment can be spelled like a placeholder.
    let left_indexes = left.params.iter().map(|parameter| parameter.index);
    let right_indexes = right.params.iter().map(|parameter| parameter.index);
    left.method == right.method
        && left.path_template == right.path_template
        && left_indexes.eq(right_indexes)
}
