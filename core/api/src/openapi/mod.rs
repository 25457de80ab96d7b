//! An OpenAPI 3.1 document for a manifest's tools, from a second pass over their records.
//!
//! Invariant: it has names, types and formats, and no captured value unless examples are asked for.

mod operation;
mod security;
mod shape;

use alloc::collections::BTreeMap;

use afterwire_base::limits::Budget;
use afterwire_base::prelude::*;
use afterwire_capture::exchange::Exchange;
use afterwire_capture::redaction::Record;
use operation::Operation;
use serde_json::{Map, Value, json};
use shape::{Components, Sampling};

use super::{Manifest, Tool};

const METHODS: [&str; 8] = [
    "GET", "PUT", "POST", "DELETE", "OPTIONS", "HEAD", "PATCH", "TRACE",
];

pub struct OpenApi<'m> {
    manifest: &'m Manifest<'m>,
    /// OpenAPI has one operation for a path and a method, so the tools of a GraphQL endpoint share one.
    operations: Vec<Operation<'m>>,
    by_ordinal: BTreeMap<u64, usize>,
    sampling: Sampling,
}

impl<'m> OpenApi<'m> {
    pub fn new(manifest: &'m Manifest<'m>, keeps_examples: bool) -> Self {
        let same_route = |a: &Tool<'_>, b: &Tool<'_>| {
            // A literal segment can spell a placeholder.
            let same_parameters = a
                .params
                .iter()
                .map(|own| own.index)
                .eq(b.params.iter().map(|own| own.index));
            same_parameters && (&a.path_template, &a.method) == (&b.path_template, &b.method)
        };
        let routes = manifest
            .tools
            .chunk_by(same_route)
            .filter(|tools| METHODS.contains(&&*tools[0].method));
        let operations: Vec<_> = routes.map(Operation::new).collect();
        let cited = operations
            .iter()
            .enumerate()
            .flat_map(|(index, operation)| {
                operation
                    .tools
                    .iter()
                    .flat_map(|tool| &tool.record_ordinals)
                    .map(move |&ordinal| (ordinal, index))
            });
        let budget = Budget::new(
            "the schemas of these bodies",
            "Work on a part of the capture, selected when it is inspected (--record).",
        );
        Self {
            manifest,
            by_ordinal: cited.collect(),
            operations,
            sampling: Sampling {
                budget,
                keeps_examples,
            },
        }
    }

    /// Takes a record as a sample, under the ordinal that the manifest has for it.
    pub fn add(&mut self, ordinal: u64, record: &Record<'_>) -> Result<()> {
        let Some((&index, exchange)) = self.by_ordinal.get(&ordinal).zip(Exchange::of(record))
        else {
            return Ok(());
        };
        self.operations[index].add(&exchange, record.arena, &mut self.sampling)
    }

    /// Describes each operation from the samples that were added.
    pub fn finish(mut self) -> Result<Document> {
        let (mut components, mut paths, mut schemes) = (
            Components::default(),
            BTreeMap::<_, Map<_, _>>::new(),
            Map::new(),
        );
        // Reads first, so that a type is named after the thing rather than after a request for it.
        self.operations.sort_by_key(|operation| {
            (
                operation.tools[0].method != "GET",
                !operation.tools[0]
                    .path_template
                    .trim_end_matches('/')
                    .ends_with('}'),
            )
        });
        self.operations
            .iter()
            .for_each(|operation| operation.note_types(&mut components));
        for operation in &self.operations {
            let described = operation.describe(&components, &mut self.sampling)?;
            paths
                .entry(operation.path())
                .or_default()
                .insert(operation.tools[0].method.to_ascii_lowercase(), described);
            schemes.extend(
                operation
                    .security
                    .iter()
                    .flatten()
                    .map(|scheme| (scheme.name(), scheme.definition())),
            );
        }
        let description = "Inferred from recorded traffic. It has only what was seen, and a member is required if every sample had it.";
        Ok(Document {
            openapi: "3.1.0",
            info: json!({"title": self.manifest.name.as_deref().unwrap_or("api"), "version": "recorded", "description": description}),
            servers: self
                .manifest
                .origin
                .iter()
                .map(|origin| json!({"url": origin}))
                .collect(),
            paths,
            components: json!({"schemas": components.named(), "securitySchemes": schemes}),
        })
    }
}

/// An OpenAPI document. Its members are serialized in the order in which people expect them.
#[derive(serde::Serialize)]
pub struct Document {
    openapi: &'static str,
    info: Value,
    servers: Value,
    paths: BTreeMap<String, Map<String, Value>>,
    components: Value,
}
