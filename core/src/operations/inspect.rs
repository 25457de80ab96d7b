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
        let kind = formats::detect(world, input, self.format);
        // The size is judged first: it refuses the file whatever is in it.
        let detail = self.detail(input.bytes, matches!(kind, Ok(Kind::Evidence)))?;
        let kind = kind?;
        let file = File { handle: world.snapshot(input.handle)?, ..input };
        let destinations: Vec<_> = [
            (detail == Detail::Complete, Destination::Output),
            (self.evidence_output, Destination::Evidence),
        ]
        .into_iter()
        .filter_map(|(wanted, destination)| wanted.then_some(destination))
        .collect();

        let declared = Declared(&self.sensitive_values);
        let gate = Gate::new(world, Policy::Exclude, declared);
        let (parent, warnings) = match kind {
            Kind::Evidence => (self.repeat(world, file, gate, &destinations)?, Vec::new()),
            Kind::Capture(format) => {
                let capture = &mut Capture::open(world, file, format, self.validation, gate, None)?;
                let (selection, warnings) = (self.selection(capture.total())?, capture.warnings());
                (
                    Inspection { world, capture, input: (path, file), selection, declared }
                        .write(&destinations)?,
                    warnings,
                )
            }
        };
        if detail == Detail::Summary {
            views::summarize(world, &parent)?;
        }
        Ok(warnings)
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

    fn detail(&self, bytes: u64, is_evidence: bool) -> Result<Detail> {
        let limit = if is_evidence { limits::INLINE_EVIDENCE_BYTES } else { limits::INLINE_CAPTURE_BYTES };
        match self.detail {
            Some(Detail::Summary) => Ok(Detail::Summary),
            _ if bytes <= limit => Ok(Detail::Complete),
            None if self.evidence_output => Ok(Detail::Summary),
            _ => Err(Error::argument(
                "capture_path",
                format!("is {bytes} bytes, and complete inline Evidence is limited to a file of {limit} bytes"),
                "Ask for a summary (--detail summary) and write the Evidence to a file (--evidence-output), or \
                 use `list`, `show` and `view`. These take up to 8 GiB.",
            )
            .fact("limit_bytes", limit)),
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
