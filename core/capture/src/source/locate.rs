//! How a request names what it is about: as a file, as inline Evidence, or as Evidence that the host
//! retains.
//!
//! A [`ViewSource`] goes in, and an open file comes out. Nothing is opened for a source that does
//! not have exactly the one member that its kind takes.

use afterwire_base::prelude::*;
use afterwire_base::world::{Destination, File, Push, Retained, Sink, World};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::Source;
use super::open::open_file;
use crate::evidence::blame_evidence_file;
use crate::redaction::Gate;

/// Of the other members, `kind` takes exactly one.
// Not an enum: serde would build all of the inline Evidence in memory to find the tag.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ViewSource {
    /// Which member to use.
    pub kind: SourceKind,
    /// For `retained-evidence`: a summary's `parent_evidence_id`, or the id of complete Evidence.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence_id: Option<String>,
    /// For `evidence-file`: an Evidence file or a capture. It is read whole on each call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// For `inline`: complete Evidence.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<serde_json::Map<String, serde_json::Value>>")]
    pub evidence: Option<Box<RawValue>>,
}

/// The kinds of [`ViewSource`].
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum SourceKind {
    /// By `evidence_id`.
    RetainedEvidence,
    /// By `path`.
    EvidenceFile,
    /// By `evidence`.
    Inline,
}

/// A source that has been found, and not yet read.
pub enum Located<'s> {
    /// A file, after its path. Inline Evidence is put in a temporary file, whose path is empty.
    File(&'s str, File),
    /// Evidence that the host retains, after its id.
    Retained(&'s str, Retained),
}

/// The one member of a [`ViewSource`] that its kind takes.
enum Member<'s> {
    EvidenceId(&'s str),
    Path(&'s str),
    Evidence(&'s RawValue),
}

impl ViewSource {
    /// The Evidence file or the capture at `path`.
    pub fn file(path: String) -> Self {
        Self {
            kind: SourceKind::EvidenceFile,
            evidence_id: None,
            path: Some(path),
            evidence: None,
        }
    }

    /// Fails unless the source has exactly the member that its kind takes. An error calls the source
    /// `argument`, which is its name in the request.
    pub fn validate(&self, argument: &str) -> Result<()> {
        self.member(argument)?;
        Ok(())
    }

    /// Finds the file or the retained Evidence, without reading it. An error calls the source
    /// `argument`.
    pub fn locate(&self, world: &dyn World, argument: &str) -> Result<Located<'_>> {
        match self.member(argument)? {
            Member::Path(path) => match open_file(world, path) {
                Ok((path, file)) => Ok(Located::File(path, file)),
                Err(error) => Err(error.for_argument(&format!("{argument}.path"))),
            },
            Member::Evidence(evidence) => {
                let mut spool = Sink::new(world, Destination::Spool)?;
                spool.push_bytes(evidence.get().as_bytes());
                Ok(Located::File("", spool.finish()?))
            }
            Member::EvidenceId(id) => match world.retained(id) {
                Some(retained) => Ok(Located::Retained(id, retained)),
                None => Err(not_retained(argument)),
            },
        }
    }

    /// Finds the source and opens it, with credentials excluded. An error calls the source
    /// `argument`.
    pub fn open<'w>(&'w self, world: &'w dyn World, argument: &str) -> Result<Source<'w>> {
        match self.locate(world, argument)? {
            Located::File(path, file) => {
                Source::from_file(world, (path, file), Gate::excluding(world), None)
                    .map_err(|error| blame_evidence_file(error, path))
            }
            Located::Retained(_, retained) => Source::from_retained(world, retained),
        }
    }

    /// The member that `kind` takes, if it is there and the other two are not.
    fn member(&self, argument: &str) -> Result<Member<'_>> {
        match (self.kind, &self.evidence_id, &self.path, &self.evidence) {
            (SourceKind::RetainedEvidence, Some(id), None, None) => Ok(Member::EvidenceId(id)),
            (SourceKind::EvidenceFile, None, Some(path), None) => Ok(Member::Path(path)),
            (SourceKind::Inline, None, None, Some(evidence)) => Ok(Member::Evidence(evidence)),
            _ => Err(Error::argument(
                argument,
                "does not have the one member that its kind takes",
                "Give `path` with evidence-file, `evidence` with inline, or `evidence_id` with retained-evidence.",
            )),
        }
    }
}

fn not_retained(argument: &str) -> Error {
    Error::argument(
        &format!("{argument}.evidence_id"),
        "names Evidence that this process does not retain",
        "Inspect the capture again, or give a file that the Evidence was saved to (--evidence-output).",
    )
}
