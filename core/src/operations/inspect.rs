//! `inspect_web_network_capture`: Evidence of a capture, made from a private copy of it.

use alloc::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::capture::{Capture, no_such_record};
use crate::evidence::{Inspection, Parent, Stored};
use crate::formats::{self, Format, Kind, Validation};
use crate::limits;
use crate::prelude::*;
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

        let declared = Declared(&self.sensitive_values);
        let gate = Gate::new(world, Policy::Exclude, declared);
        let parent = match content.kind {
            Kind::Evidence => self.repeat(world, content.file, gate, &destinations)?,
            Kind::Capture(_) => {
                let capture = &mut Capture::open(world, content, self.validation, gate, None)?;
                let selection = self.selection(capture.total())?;
                Inspection { world, capture, input: (path, file), selection, declared }
                    .write(&destinations)?
            }
        };
        if detail == Detail::Summary {
            views::summarize(world, &parent)?;
        }
        Ok(parent.facts.warnings)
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
        if self.record_ordinals.is_some() || !self.sensitive_values.is_empty() {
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
