//! The boundary that every front end calls: one typed request for each operation.
//!
//! An operation writes its result to [`Destination::Output`](afterwire_base::world::Destination). If it fails, what it
//! wrote is void, unless it was [sealed](World::seal). So a host holds results back until the end.
//! Only `list` is meant to be shown as it comes.

mod api;
mod export;
mod export_evidence;
mod inspect;
mod list;
mod record;
mod show;
mod triage;
mod view;

use afterwire_base::prelude::*;
use afterwire_base::world::{Destination, Push, Sink, World};
use afterwire_capture::redaction::Declared;
use afterwire_capture::source::ViewSource;
pub use api::Api;
pub use export::{Export, Sanitize};
pub use export_evidence::ExportEvidence;
pub use inspect::{Detail, Inspect};
pub use list::{List, ListRest};
pub use record::Record;
use serde::{Deserialize, Serialize};
pub use show::Show;
pub use triage::{Diff, Secrets, Stats, Trace};
pub use view::ViewRequest;

use crate::boundary::views::View;

/// An operation with its arguments.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    /// Writes Evidence of a capture, or a summary of that.
    Inspect(Inspect),
    /// The same, and also writes the complete Evidence and its index for the host to keep.
    Keep(Inspect),
    /// Copies Evidence to where the host keeps it, and writes its id.
    ExportEvidence(ExportEvidence),
    /// Writes a view of Evidence or of a capture, which is Evidence too.
    View(ViewRequest),
    /// Writes a [`Row`](crate::boundary::views::Row) for each record, as JSON Lines.
    List(List),
    /// Does a part of that, for an operation that asked the host to.
    ListRest(ListRest),
    /// Writes one record as [`Shown`](crate::boundary::views::Shown), or the bytes of one of its bodies.
    Show(Show),
    /// Writes the [`Manifest`](afterwire_api::Manifest) of some captures, or an OpenAPI document.
    Api(Api),
    /// Writes [`Stats`](afterwire_analysis::triage::Stats).
    Stats(Stats),
    /// Writes each [`Occurrence`](afterwire_analysis::triage::Occurrence) of a value, as `items`.
    Trace(Trace),
    /// Writes a [`Diff`](afterwire_analysis::triage::Diff).
    Diff(Diff),
    /// Writes [`Findings`](afterwire_analysis::secrets::Findings).
    Secrets(Secrets),
    /// Makes a HAR without secrets, and writes a [`Report`](afterwire_analysis::export::Report).
    Sanitize(Sanitize),
    /// Makes a HAR, and writes the same.
    Export(Export),
    /// Makes Evidence of a browser's visit, as [`Request::Keep`] does of a file.
    Record(Box<Record>),
}

/// What there is to say beside a result.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Outcome {
    /// What could not be read.
    pub warnings: Vec<String>,
}

impl Request {
    /// The captures and Evidence files that the operation reads.
    pub fn inputs(&self) -> Vec<&str> {
        match self {
            Self::Inspect(Inspect { capture_path, .. })
            | Self::Keep(Inspect { capture_path, .. })
            | Self::List(List { capture_path, .. })
            | Self::Stats(Stats { capture_path, .. })
            | Self::Trace(Trace { capture_path, .. })
            | Self::Secrets(Secrets { capture_path, .. })
            | Self::Sanitize(Sanitize { capture_path, .. })
            | Self::Export(Export { capture_path, .. })
            | Self::Show(Show { capture_path, .. }) => vec![capture_path],
            Self::Record(_) | Self::ListRest(_) => Vec::new(),
            Self::Api(request) => request.capture_paths.iter().map(String::as_str).collect(),
            Self::Diff(request) => request.capture_paths.iter().map(String::as_str).collect(),
            Self::View(_) | Self::ExportEvidence(_) => self
                .sources()
                .into_iter()
                .filter_map(|source| source.path.as_deref())
                .collect(),
        }
    }

    /// Every path in the arguments of a tool, for a host to resolve.
    pub fn paths_mut(&mut self) -> Vec<&mut String> {
        match self {
            Self::Inspect(request) | Self::Keep(request) => {
                let schema = request
                    .protobuf
                    .schema
                    .as_mut()
                    .map(|schema| &mut schema.descriptor_set_path);
                schema
                    .into_iter()
                    .chain([&mut request.capture_path])
                    .collect()
            }
            Self::View(ViewRequest {
                source,
                view: View::Diff(diff),
            }) => source.path.iter_mut().chain(&mut diff.other.path).collect(),
            Self::View(request) => request.source.path.iter_mut().collect(),
            Self::ExportEvidence(request) => request
                .source
                .path
                .iter_mut()
                .chain([&mut request.output_path])
                .collect(),
            _ => Vec::new(),
        }
    }

    /// What it names as a file, as inline Evidence or as retained Evidence. The first is the one that it is about.
    pub fn sources(&self) -> Vec<&ViewSource> {
        match self {
            Self::View(ViewRequest {
                source,
                view: View::Diff(diff),
            }) => vec![source, &diff.other],
            Self::View(ViewRequest { source, .. })
            | Self::ExportEvidence(ExportEvidence { source, .. }) => {
                vec![source]
            }
            _ => Vec::new(),
        }
    }

    /// The protobuf schema that it reads. If that is a `.proto` file, it also reads the ones that it imports.
    pub fn schema(&self) -> Option<&str> {
        let (Self::Inspect(Inspect { protobuf, .. })
        | Self::Keep(Inspect { protobuf, .. })
        | Self::Show(Show { protobuf, .. })) = self
        else {
            return None;
        };
        protobuf
            .schema
            .as_ref()
            .map(|schema| schema.descriptor_set_path.as_str())
    }

    /// The values that no result and no error may show. A host applies them to its own errors.
    pub fn declared(&self) -> Declared<'_> {
        match self {
            Self::Inspect(request) | Self::Keep(request) => Declared(&request.sensitive_values),
            Self::Sanitize(request) => Declared(&request.sensitive_values),
            Self::Record(request) => Declared(&request.secrets),
            _ => Declared::default(),
        }
    }
}

/// Carries out a request.
pub fn run(world: &dyn World, request: &Request) -> Result<Outcome> {
    let warnings = match request {
        Request::Inspect(request) => request.run(world, false),
        Request::Keep(request) => request.run(world, true),
        Request::ExportEvidence(request) => request.run(world),
        Request::View(request) => request.run(world),
        Request::List(request) => request.run(world),
        Request::ListRest(request) => request.run(world),
        Request::Show(request) => request.run(world),
        Request::Api(request) => request.run(world),
        Request::Stats(request) => request.run(world),
        Request::Trace(request) => request.run(world),
        Request::Diff(request) => request.run(world),
        Request::Secrets(request) => request.run(world),
        Request::Sanitize(request) => request.run(world),
        Request::Export(request) => request.run(world),
        Request::Record(request) => request.run(world),
    };
    warnings
        .map(|warnings| Outcome { warnings })
        .map_err(|error| request.declared().error(error))
}

/// Writes a result that is one JSON document.
pub(crate) fn respond(world: &dyn World, result: &impl Serialize) -> Result<()> {
    let mut output = Sink::new(world, Destination::Output)?;
    afterwire_base::json::serialize_into(&mut output, result);
    output.push_bytes(b"\n");
    output.finish().map(drop)
}
