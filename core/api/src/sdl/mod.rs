//! Writes a GraphQL schema, in SDL, that the recorded operations validate against.
//!
//! ```text
//! documents ─ plan ─▶ graph, inputs ◀─ samples ─ responses
//!                          └─ kinds ─▶ naming ─▶ print ─▶ SDL
//! ```
//!
//! Invariant: it has no captured value but the names of types and the values of enums.

mod graph;
mod inputs;
mod kinds;
mod naming;
mod plan;
mod print;
mod samples;
mod scalars;
mod sets;

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Value};
use afterwire_base::wording;
use afterwire_capture::exchange::{Exchange, UrlParts};
use afterwire_capture::protocols::{self, Protocol};
use afterwire_capture::redaction::Record;

use self::graph::Graph;
use self::plan::Plan;
use crate::body::parse_json;
use crate::calls::Calls;
use crate::conventions::graphql::document::Document;
use crate::conventions::graphql::envelope::Envelope;
use crate::manifest::is_origin_named;
use crate::value::{Map, Name};

/// How many documents are kept parsed. With inline arguments, each call can have another.
const KEPT_DOCUMENTS: usize = 256;

/// The codes with which servers refuse a document.
const REFUSING_CODES: &[&str] = &[
    "GRAPHQL_VALIDATION_FAILED",
    "GRAPHQL_PARSE_FAILED",
    "validation-failed",
];

const PREAMBLE: &str = "It has only what was seen. No result is marked as non-null, and an \
                        argument is required if every call gave it in a non-null variable.";

/// A schema.
pub struct Sdl {
    /// The origin whose operations it describes.
    pub origin: String,
    /// The text, which starts with the limitations as comments.
    pub text: String,
    /// What it leaves out, or cannot satisfy.
    pub limitations: Vec<String>,
}

/// Builds an [`Sdl`]: [`add`](Self::add) each record, and then [`finish`](Self::finish).
#[derive(Default)]
pub struct SdlBuilder {
    origins: Map<String, Operations>,
}

/// What the operations at one origin have shown.
#[derive(Default)]
struct Operations {
    graph: Graph,
    count: usize,
    /// By their texts. `None` for one that cannot be used.
    documents: Map<Name, Option<PlannedDocument>>,
    /// The texts of persisted documents, by their hashes or ids.
    persisted: Map<Name, Name>,
    /// How often each hash or id came before any text for it.
    unresolved: Map<Name, usize>,
    refused_count: usize,
    malformed_count: usize,
}

struct PlannedDocument {
    document: Document,
    /// One for each of its operations.
    plans: Vec<Plan>,
}

impl SdlBuilder {
    /// Takes a record as a sample, if it is a call of GraphQL.
    pub fn add(&mut self, record: &Record<'_>) -> Result<()> {
        Calls::require_http(record.format())?;
        let exchange = Exchange::of(record).unwrap_or_default();
        let Some(request) = protocols::recorded_request(&exchange, Protocol::GraphQl, record.arena)
        else {
            return Ok(());
        };
        let url = exchange.url.as_deref().and_then(UrlParts::parse);
        let Some(origin) = url.and_then(|url| url.origin()) else {
            return Ok(());
        };
        let operations = self.origins.entry(origin).or_default();
        let replies = replies(&exchange, record.arena);
        for (index, envelope) in Envelope::all_of(&request).iter().enumerate() {
            let reply = match replies {
                Value::Array(_) => replies.at(index),
                _ => replies,
            };
            operations.add(envelope, reply);
        }
        Ok(())
    }

    /// The schema of `wanted_origin`, or else of the origin with the most operations.
    pub fn finish(mut self, wanted_origin: Option<&str>) -> Result<Sdl> {
        let origin_count = self.origins.len();
        self.origins
            .sort_by(|_, left, _, right| right.count.cmp(&left.count));
        let is_wanted =
            |origin: &str| wanted_origin.is_none_or(|wanted| is_origin_named(origin, wanted));
        let Some((origin, operations)) = self
            .origins
            .into_iter()
            .find(|(origin, _)| is_wanted(origin))
        else {
            return Err(no_operations(origin_count));
        };

        let mut limitations = operations.limitations();
        if origin_count > 1 && wanted_origin.is_none() {
            let others = wording::counted(origin_count as u64 - 1, "other origin");
            limitations.push(format!(
                "GraphQL also went to {others}, which --origin picks."
            ));
        }
        let calls = wording::counted(operations.count as u64, "recorded operation");
        let printed = print::print(operations.graph);
        if printed.has_conflict {
            limitations.push(CONFLICT.to_owned());
        }
        let mut text = format!("# Inferred from {calls} at {origin}.\n# {PREAMBLE}\n");
        for limitation in &limitations {
            text.extend(["# ", limitation, "\n"]);
        }
        text.push_str(&printed.definitions);
        Ok(Sdl {
            origin,
            text,
            limitations,
        })
    }
}

const CONFLICT: &str = "Some operations contradict others in the type of a field or an argument, \
                        and do not validate. They may be of two schemas.";

impl Operations {
    fn add(&mut self, envelope: &Envelope, reply: Value<'_>) {
        self.count += 1;
        let Some(text) = self.document_text(envelope) else {
            return;
        };
        if is_refusal_of_document(reply) {
            self.refused_count += 1;
            return;
        }
        if self.documents.len() >= KEPT_DOCUMENTS && !self.documents.contains_key(&text) {
            self.documents.clear();
        }
        let graph = &mut self.graph;
        let planned = self.documents.entry(text).or_insert_with_key(|text| {
            let document = Document::parse(text).ok()?;
            let plans = plan::plan_document(&document, graph)?;
            Some(PlannedDocument { document, plans })
        });
        let Some(PlannedDocument { document, plans }) = planned else {
            self.malformed_count += 1;
            return;
        };
        // Without data, the variables may be just what the server refused.
        let Some(data) = reply.member("data") else {
            return;
        };
        let mut operations = document.operations.iter().zip(plans.iter());
        let wanted = &envelope.operation_name;
        let Some((operation, plan)) =
            operations.find(|(operation, _)| wanted.is_none() || operation.name == *wanted)
        else {
            return;
        };
        for variable in &operation.variables {
            if let Some(value) = envelope.variables.get(&variable.name) {
                graph.inputs.add_variable_value(variable, value);
            }
        }
        samples::add_data(graph, operation.kind, plan, data);
    }

    fn document_text(&mut self, envelope: &Envelope) -> Option<Name> {
        let Some(id) = &envelope.document_id else {
            return envelope.document.clone();
        };
        if let Some(text) = &envelope.document {
            self.persisted.insert(id.clone(), text.clone());
            self.unresolved.swap_remove(id);
        }
        let text = self.persisted.get(id).cloned();
        if text.is_none() {
            *self.unresolved.entry(id.clone()).or_default() += 1;
        }
        text
    }

    fn limitations(&self) -> Vec<String> {
        let reasons = [
            (
                self.unresolved.values().sum(),
                "the capture has only the hash or the id of the document",
            ),
            (self.refused_count, "the server refused the document"),
            (
                self.malformed_count,
                "the document is malformed or past a limit",
            ),
        ];
        let sentences = reasons
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|&(count, reason)| {
                format!(
                    "Left out, since {reason}: {}.",
                    wording::counted(count as u64, "operation")
                )
            });
        sentences.collect()
    }
}

/// The response's JSON, or null.
fn replies<'a>(exchange: &Exchange<'_>, arena: &'a Arena) -> Value<'a> {
    let response = exchange.response.as_ref();
    response
        .and_then(|response| parse_json(response.body, arena))
        .unwrap_or(Value::Null)
}

/// Whether the server says that the document is invalid. An error about a variable's value, or
/// about who is asking, says no such thing.
fn is_refusal_of_document(reply: Value<'_>) -> bool {
    let refuses = |error: &Value<'_>| {
        let code = error.under(&["extensions", "code"]);
        let message = error.get("message").text().unwrap_or_default();
        let is_about_value = message.starts_with("Variable")
            && (message.contains("invalid value") || message.contains("not provided"));
        // An error while it runs has a path too.
        let is_about_place = !error.get("locations").is_null() && error.get("path").is_null();
        REFUSING_CODES.iter().any(|known| code.is_text(known)) || is_about_place && !is_about_value
    };
    reply.get("data").is_null() && reply.get("errors").items().iter().any(refuses)
}

fn no_operations(origin_count: usize) -> Error {
    if origin_count > 0 {
        return Error::argument(
            "origin",
            "names no origin that the capture sent GraphQL to",
            "Leave it out to get the origin with the most operations.",
        );
    }
    Error::new(
        Code::UnsupportedTarget,
        "the capture has no GraphQL operation over HTTP",
        "Record it with request bodies, or use --openapi for another kind of API.",
    )
}
