//! `inspect_web_network_capture`: Evidence of a capture, made from a private copy of it.

use alloc::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::capture::{Capture, no_such_record};
use crate::evidence::{Decoding, Inspection, Parent, Stored};
use crate::formats::{self, Format, Kind, Validation};
use crate::limits;
use crate::prelude::*;
use crate::protobuf::{self, Options, Reading};
use crate::redaction::{Declared, Gate, Policy};
use crate::views;
use crate::world::{self, Destination, File, World};

/// The arguments of `inspect_web_network_capture`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Inspect {
    /// The capture. Given Evidence instead, the operation authenticates it and gives it back.
    pub capture_path: String,
    /// The format, which is otherwise detected.
    #[serde(default)]
    pub format: Option<Format>,
    /// The records to keep, in this order; all of them if absent. Every record is validated regardless.
    #[serde(default)]
    pub record_ordinals: Option<Vec<u64>>,
    /// What to return. Complete, unless the capture is too large for that and `evidence_output` is set.
    #[serde(default)]
    pub detail: Option<Detail>,
    /// Values to exclude wherever they are. Only their number is kept.
    #[serde(default)]
    pub sensitive_values: Vec<String>,
    /// How much the capture may deviate from its format.
    #[serde(default)]
    pub validation: Validation,
    /// Also undo chunking and compression, of bodies and of gRPC messages.
    #[serde(default)]
    pub decompress: bool,
    /// How to read the protobuf bodies of the selected records.
    #[serde(default)]
    pub protobuf: Options,
    /// Also write the complete Evidence to [`Destination::Evidence`].
    #[serde(default)]
    pub evidence_output: bool,
}

/// How much an inspection returns.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Detail {
    /// The Evidence with its records.
    Complete,
    /// Identity and counts.
    Summary,
}

impl Inspect {
    pub(super) fn run(&self, world: &dyn World) -> Result<Vec<String>> {
        self.validate()?;
        let (path, input) = super::open(world, &self.capture_path)?;
        let is_inline = self.detail.map_or(!self.evidence_output, |detail| detail == Detail::Complete);
        let check_size = if is_inline { limits::check_inline_capture } else { limits::check_capture };
        // Evidence is larger than its capture, and may come back whole.
        let is_evidence = || matches!(formats::kind(world, input), Ok(Some(Kind::Evidence)));
        check_size(input.bytes).or_else(|error| {
            (input.bytes <= limits::INLINE_EVIDENCE_BYTES && is_evidence()).then_some(()).ok_or(error)
        })?;

        let file = File { handle: world.snapshot(input.handle)?, ..input };
        let content = formats::identify(world, file, self.format, &check_size)?;
        let fits = is_inline || content.bytes.max(file.bytes) <= limits::INLINE_CAPTURE_BYTES;
        let detail = self.detail.unwrap_or(if fits { Detail::Complete } else { Detail::Summary });
        let destinations: Vec<_> = [
            (detail == Detail::Complete, Destination::Output),
            (self.evidence_output, Destination::Evidence),
        ]
        .into_iter()
        .filter_map(|(wanted, destination)| wanted.then_some(destination))
        .collect();

        let gate = Gate::new(world, Policy::Exclude, Declared(&self.sensitive_values))
            .with_framing(self.protobuf.framing);
        let (parent, failure) = match content.kind {
            Kind::Evidence => (self.repeat(world, content.file, gate, &destinations)?, None),
            Kind::Capture(_) => {
                let capture = &mut Capture::open(world, content, self.validation, gate, None)?;
                self.write(world, capture, (path, file), &destinations)?
            }
        };
        if detail == Detail::Summary {
            views::summarize(world, &parent)?;
        }
        failure.map_or(Ok(parent.facts.warnings), |failure| Err(failure.after_evidence(&parent.id)))
    }

    /// Writes the capture's Evidence. A schema that is refused costs only the protobuf facts.
    fn write(
        &self,
        world: &dyn World,
        capture: &mut Capture<'_>,
        input: (&str, File),
        destinations: &[Destination],
    ) -> Result<(Parent, Option<Error>)> {
        let (selection, declared) = (self.selection(capture.total())?, Declared(&self.sensitive_values));
        if capture.format() == Format::Qlog && self.protobuf != Options::default() {
            return Err(Error::argument(
                "protobuf",
                "does not apply to a qlog, which has no bodies",
                "Leave it out.",
            ));
        }
        let schema =
            self.protobuf.schema.as_ref().map(|choice| protobuf::load_schema(world, choice)).transpose();
        let reading =
            schema.as_ref().ok().map(|schema| Reading { options: &self.protobuf, schema: schema.as_deref() });
        let decoding =
            Decoding { protobuf: reading.filter(|_| selection.is_some()), decompress: self.decompress };
        let (parent, failure) =
            Inspection { world, capture, input, selection, declared, decoding }.write(destinations)?;
        Ok((parent, schema.err().or(failure)))
    }

    /// Checks what can be checked before any file is touched.
    fn validate(&self) -> Result<()> {
        if self.sensitive_values.iter().any(String::is_empty) {
            return Err(Error::argument(
                "sensitive_values",
                "has an empty value",
                "Leave the empty value out.",
            ));
        }
        if self.protobuf != Options::default() && self.record_ordinals.is_none() {
            return Err(Error::argument(
                "protobuf",
                "applies only to selected records",
                "Select some with --record.",
            ));
        }
        let mut seen = BTreeSet::new();
        match self.record_ordinals.iter().flatten().find(|&ordinal| !seen.insert(ordinal)) {
            Some(ordinal) => Err(Error::argument(
                "record_ordinals",
                format!("names record {ordinal} twice"),
                "Name each record once.",
            )),
            None => Ok(()),
        }
    }

    fn selection(&self, total: u64) -> Result<Option<&[u64]>> {
        match self.record_ordinals.iter().flatten().find(|&&ordinal| ordinal >= total) {
            Some(&ordinal) => Err(no_such_record("record_ordinals", ordinal, total)),
            None => Ok(self.record_ordinals.as_deref()),
        }
    }

    /// Authenticates Evidence, and copies it to each destination.
    fn repeat(
        &self,
        world: &dyn World,
        file: File,
        gate: Gate<'_>,
        destinations: &[Destination],
    ) -> Result<Parent> {
        if self.record_ordinals.is_some() || self.decompress || !self.sensitive_values.is_empty() {
            return Err(Error::new(
                Code::UnsupportedTarget,
                "the file is Evidence already, and its records and exclusions are fixed",
                "Inspect the capture itself, or page the Evidence with `view`.",
            ));
        }
        let parent = Stored::open(world, file, gate)?.parent;
        destinations.iter().try_for_each(|&destination| world::copy(world, file, destination))?;
        Ok(parent)
    }
}
