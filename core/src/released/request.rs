//! The released operations. Users match on [`Request`], so no variant is added here.

use afterwire_base::prelude::*;
use afterwire_capture::protobuf::Options;
use afterwire_capture::redaction::Declared;
use afterwire_capture::source::ViewSource;
use serde::{Deserialize, Serialize};

use super::arguments::{Api, Diff, Export, Inspect, List, Sanitize, Secrets, Show, Stats, Trace};
use super::convert::convert;
use super::views::{View, ViewRequest};
use super::world::World;
use crate::boundary::operations::{self, ExportEvidence, ListRest, Record};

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
    /// Writes a [`Row`](crate::views::Row) for each record, as JSON Lines.
    List(List),
    /// Does a part of that, for an operation that asked the host to.
    ListRest(ListRest),
    /// Writes one record as [`Shown`](crate::views::Shown), or the bytes of one of its bodies.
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

/// Carries out a request.
#[inline]
pub fn run(world: &dyn World, request: &Request) -> Result<Outcome> {
    operations::run(world.as_inner(), &convert(request)?).map(Outcome::from)
}

/// What there is to say beside a result.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Outcome {
    /// What could not be read.
    pub warnings: Vec<String>,
}

impl From<operations::Outcome> for Outcome {
    fn from(operations::Outcome { warnings, .. }: operations::Outcome) -> Self {
        Self { warnings }
    }
}

impl Request {
    /// The captures and Evidence files that the operation reads.
    pub fn inputs(&self) -> Vec<&str> {
        match self {
            Self::Inspect(Inspect { capture_path, .. })
            | Self::Keep(Inspect { capture_path, .. })
            | Self::List(List { capture_path, .. })
            | Self::Show(Show { capture_path, .. })
            | Self::Stats(Stats { capture_path, .. })
            | Self::Trace(Trace { capture_path, .. })
            | Self::Secrets(Secrets { capture_path, .. })
            | Self::Sanitize(Sanitize { capture_path, .. })
            | Self::Export(Export { capture_path, .. }) => vec![capture_path],
            Self::Api(api) => api.capture_paths.iter().map(String::as_str).collect(),
            Self::Diff(diff) => diff.capture_paths.iter().map(String::as_str).collect(),
            Self::View(_) | Self::ExportEvidence(_) => {
                let sources = self.sources().into_iter();
                sources
                    .filter_map(|source| source.path.as_deref())
                    .collect()
            }
            Self::Record(_) | Self::ListRest(_) => Vec::new(),
        }
    }

    /// Every path in the arguments, for a host to resolve.
    pub fn paths_mut(&mut self) -> Vec<&mut String> {
        let mut paths = Vec::new();
        match self {
            Self::Inspect(Inspect {
                capture_path,
                protobuf,
                ..
            })
            | Self::Keep(Inspect {
                capture_path,
                protobuf,
                ..
            })
            | Self::Show(Show {
                capture_path,
                protobuf,
                ..
            }) => {
                if let Some(schema) = &mut protobuf.schema {
                    paths.push(&mut schema.descriptor_set_path);
                }
                paths.push(capture_path);
            }
            Self::List(List { capture_path, .. })
            | Self::Stats(Stats { capture_path, .. })
            | Self::Trace(Trace { capture_path, .. })
            | Self::Secrets(Secrets { capture_path, .. })
            | Self::Sanitize(Sanitize { capture_path, .. })
            | Self::Export(Export { capture_path, .. }) => paths.push(capture_path),
            Self::Api(api) => paths.extend(&mut api.capture_paths),
            Self::Diff(diff) => paths.extend(&mut diff.capture_paths),
            Self::View(ViewRequest { source, view }) => {
                paths.extend(&mut source.path);
                if let View::Diff(diff) = view {
                    paths.extend(&mut diff.other.path);
                }
            }
            Self::ExportEvidence(export) => {
                paths.extend(&mut export.source.path);
                paths.push(&mut export.output_path);
            }
            Self::Record(_) | Self::ListRest(_) => {}
        }
        paths
    }

    /// What it names as a file, as inline Evidence or as retained Evidence. The first is the one
    /// that it is about.
    pub fn sources(&self) -> Vec<&ViewSource> {
        let mut sources = Vec::new();
        if let Self::ExportEvidence(export) = self {
            sources.push(&export.source);
        }
        if let Self::View(ViewRequest { source, view }) = self {
            sources.push(source);
            if let View::Diff(diff) = view {
                sources.push(&diff.other);
            }
        }
        sources
    }

    /// The protobuf schema that it reads. If that is a `.proto` file, it also reads its imports.
    pub fn schema(&self) -> Option<&str> {
        let schema = self.protobuf()?.schema.as_ref()?;
        Some(&schema.descriptor_set_path)
    }

    fn protobuf(&self) -> Option<&Options> {
        match self {
            Self::Inspect(inspect) | Self::Keep(inspect) => Some(&inspect.protobuf),
            Self::Show(show) => Some(&show.protobuf),
            _ => None,
        }
    }

    /// The values that no result and no error may show. A host applies them to its own errors.
    pub fn declared(&self) -> Declared<'_> {
        match self {
            Self::Inspect(inspect) | Self::Keep(inspect) => Declared(&inspect.sensitive_values),
            Self::Sanitize(sanitize) => Declared(&sanitize.sensitive_values),
            Self::Record(record) => Declared(&record.secrets),
            Self::ExportEvidence(_)
            | Self::View(_)
            | Self::List(_)
            | Self::ListRest(_)
            | Self::Show(_)
            | Self::Api(_)
            | Self::Stats(_)
            | Self::Trace(_)
            | Self::Diff(_)
            | Self::Secrets(_)
            | Self::Export(_) => Declared::default(),
        }
    }
}
