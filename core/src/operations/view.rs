//! `inspect_analysis_view`: a view of Evidence or of a capture.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::prelude::*;
use crate::redaction::Gate;
use crate::views::{Source, View};
use crate::world::{Destination, File, Push, Sink, World};

/// The arguments of `inspect_analysis_view`.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ViewRequest {
    /// What to look at.
    pub source: ViewSource,
    /// What to make of it.
    pub view: View,
}

/// Where a view's records come from. Of the other members, `kind` takes exactly one.
// Not an enum: serde would build all of the inline Evidence in memory to find the tag.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ViewSource {
    /// Which member to use.
    pub kind: SourceKind,
    /// An Evidence file, or a capture.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// Complete Evidence.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Box<RawValue>>,
    /// The id of Evidence that the host retains.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence_id: Option<String>,
}

/// The kinds of [`ViewSource`].
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SourceKind {
    /// By `path`.
    EvidenceFile,
    /// By `evidence`.
    Inline,
    /// By `evidence_id`.
    RetainedEvidence,
}

impl ViewRequest {
    /// Reads a request from JSON text.
    pub fn from_json(text: &str) -> Result<Self> {
        serde_json::from_str(text).map_err(|error| malformed("request", &error))
    }

    /// A request for a view of a file. `view` is the name of a kind, or a view as JSON text.
    pub fn of_file(path: String, view: &str) -> Result<Self> {
        let view = match view.trim_start().starts_with('{') {
            true => serde_json::from_str(view),
            false => serde_json::from_value(serde_json::json!({"kind": view})),
        };
        let source = ViewSource {
            kind: SourceKind::EvidenceFile,
            path: Some(path),
            evidence: None,
            evidence_id: None,
        };
        Ok(Self { source, view: view.map_err(|error| malformed("view", &error))? })
    }

    pub(super) fn run(&self, world: &dyn World) -> Result<Vec<String>> {
        self.view.validate()?;
        let mut source = Source::open(world, self.source.open(world)?, Gate::excluding(world), None)?;
        self.view.write(&mut source)?;
        Ok(source.warnings())
    }
}

impl ViewSource {
    fn open(&self, world: &dyn World) -> Result<(&str, File)> {
        match (self.kind, &self.path, &self.evidence, &self.evidence_id) {
            (SourceKind::EvidenceFile, Some(path), None, None) => {
                super::open(world, path).map_err(|error| error.blaming("source.path"))
            }
            (SourceKind::Inline, None, Some(evidence), None) => {
                let mut spool = Sink::new(world, Destination::Spool)?;
                spool.push_bytes(evidence.get().as_bytes());
                Ok(("", spool.finish()?))
            }
            (SourceKind::RetainedEvidence, None, None, Some(_)) => Err(Error::argument(
                "source.evidence_id",
                "names Evidence that this process does not retain",
                "Save the Evidence with `inspect --evidence-output FILE`, and give that file.",
            )),
            _ => Err(Error::argument(
                "source",
                "does not have the one member that its kind takes",
                "Give `path` with evidence-file, `evidence` with inline, or `evidence_id` with retained-evidence.",
            )),
        }
    }
}

fn malformed(argument: &str, error: &serde_json::Error) -> Error {
    let remedy =
        r#"Name a file and a view, as in `view FILE capture`, or give a whole {"source", "view"} request."#;
    Error::argument(argument, format!("is not valid: {error}"), remedy)
}
