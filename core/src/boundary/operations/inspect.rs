//! `inspect_web_network_capture`: Evidence of a capture, made from a private copy of it.

use alloc::collections::BTreeSet;

use afterwire_base::prelude::*;
use afterwire_base::world::{self, Destination, File, World};
use afterwire_base::{arguments, limits};
use afterwire_capture::capture::{Capture, no_such_record};
use afterwire_capture::evidence::{Artifact, Decoding, Inspection, Origin, Parent, Stored};
use afterwire_capture::exchange::Exchange;
use afterwire_capture::formats::{self, Format, Kind};
use afterwire_capture::protobuf::{self, Options, Reading};
use afterwire_capture::redaction::{Declared, Gate, Policy};
use afterwire_capture::scanning::Validation;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::boundary::views;

/// The arguments of `inspect_web_network_capture`.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Inspect {
    /// The capture, perhaps gzipped or zipped. An Evidence file is authenticated and given back.
    pub capture_path: String,
    /// The format, which is otherwise detected.
    #[serde(default)]
    pub format: Option<Format>,
    /// The records to keep, in this order; all of them if absent. Every record is validated regardless.
    #[serde(default)]
    pub record_ordinals: Option<Vec<u64>>,
    /// `summary` gives identity and counts. `complete`, the default, gives the records too.
    #[serde(default)]
    pub detail: Option<Detail>,
    /// Values to exclude wherever they are. Only their number is kept.
    #[serde(default)]
    pub sensitive_values: Vec<String>,
    /// `lenient` reads whatever can be read, and lists each deviation.
    #[serde(default)]
    pub validation: Validation,
    /// Also undo chunking and compression, of bodies and of gRPC messages.
    #[serde(default)]
    pub decompress: bool,
    /// How to read the protobuf bodies of the selected records.
    #[serde(default)]
    pub protobuf: Options,
}

/// How much an inspection returns.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Detail {
    /// The Evidence with its records.
    Complete,
    /// Identity and counts.
    Summary,
}

impl Inspect {
    /// Reads the arguments from JSON text. A refusal keeps out whatever they declare sensitive, however they do.
    pub fn from_json(text: &str) -> Result<Self> {
        let parsed = arguments::parse("", text)
            .and_then(|request: Self| request.validate().map(|()| request));
        parsed.map_err(|error| {
            let arguments: serde_json::Value = serde_json::from_str(text).unwrap_or_default();
            let given = &arguments["sensitive_values"];
            let values = given
                .as_array()
                .map_or(core::slice::from_ref(given), Vec::as_slice);
            let values: Vec<_> = values
                .iter()
                .filter_map(|value| value.as_str().map(str::to_owned))
                .collect();
            Declared(&values).error(error)
        })
    }

    /// If the Evidence `is_kept`, a capture too large to return whole gets a summary unless `detail` says otherwise.
    pub(super) fn run(&self, world: &dyn World, is_kept: bool) -> Result<Vec<String>> {
        self.validate()?;
        let (path, input) = afterwire_capture::source::open_file(world, &self.capture_path)?;
        let is_inline = self
            .detail
            .map_or(!is_kept, |detail| detail == Detail::Complete);
        let check_size = if is_inline {
            limits::check_inline_capture
        } else {
            limits::check_capture
        };
        // Evidence is larger than its capture, and may come back whole.
        let is_evidence = || matches!(formats::kind(world, input), Ok(Some(Kind::Evidence)));
        check_size(input.bytes).or_else(|error| {
            (input.bytes <= limits::INLINE_EVIDENCE_BYTES && is_evidence())
                .then_some(())
                .ok_or(error)
        })?;

        let file = File {
            handle: world.snapshot(input.handle)?,
            ..input
        };
        let content = formats::identify(world, file, self.format, &check_size)?;
        let fits = is_inline || content.bytes.max(file.bytes) <= limits::INLINE_CAPTURE_BYTES;
        let detail = self.detail.unwrap_or(if fits {
            Detail::Complete
        } else {
            Detail::Summary
        });
        let delivery = Delivery {
            world,
            detail,
            is_kept,
        };
        let declared = Declared(&self.sensitive_values);
        let gate = Gate::new(world, Policy::Exclude, declared).with_framing(self.protobuf.framing);
        match content.kind {
            Kind::Evidence => self.repeat(content.file, gate, delivery),
            Kind::Capture(_) => {
                let capture = &mut Capture::open(world, content, self.validation, gate, None)?;
                self.write(
                    capture,
                    &Artifact::of(world, (path, file), declared)?,
                    delivery,
                )
            }
        }
    }

    fn write(
        &self,
        capture: &mut Capture<'_>,
        artifact: &Artifact,
        delivery: Delivery<'_>,
    ) -> Result<Vec<String>> {
        let (selection, declared) = (
            self.selection(capture.total())?,
            Declared(&self.sensitive_values),
        );
        if capture.format() == Format::Qlog && self.protobuf != Options::default() {
            return Err(Error::argument(
                "protobuf",
                "does not apply to a qlog, which has no bodies",
                "Leave it out.",
            ));
        }
        let (world, reading) = (
            delivery.world,
            Reading {
                options: &self.protobuf,
                schema: None,
            },
        );
        let mut decodes =
            self.protobuf.schema.is_some() || (self.decompress && selection.is_some());
        for &ordinal in selection.unwrap_or_default() {
            if !decodes {
                capture.read(ordinal, &mut |record| {
                    decodes =
                        Exchange::of(record).is_some_and(|exchange| reading.applies_to(&exchange));
                    Ok(())
                })?;
            }
        }
        let mut deliver = |decoding| {
            let inspection = Inspection {
                world,
                capture,
                origin: Origin::File(artifact),
                selection,
                declared,
                decoding,
            };
            delivery.finish(inspection.write(&delivery.destinations())?)
        };
        // Whatever then stops the decoding, be it a schema, a budget, memory or the caller, the records are kept.
        if decodes {
            deliver(Decoding::default())?;
        }
        let schema = self
            .protobuf
            .schema
            .as_ref()
            .map(|choice| protobuf::load_schema(world, choice))
            .transpose()?;
        let protobuf = selection.map(|_| Reading {
            schema: schema.as_deref(),
            ..reading
        });
        deliver(Decoding {
            protobuf,
            decompress: self.decompress,
        })
    }

    /// Checks what can be checked before any file is touched.
    fn validate(&self) -> Result<()> {
        Declared(&self.sensitive_values).validate()?;
        if self.protobuf != Options::default() && self.record_ordinals.is_none() {
            return Err(Error::argument(
                "protobuf",
                "applies only to selected records",
                "Select some (--record).",
            ));
        }
        let mut seen = BTreeSet::new();
        match self
            .record_ordinals
            .iter()
            .flatten()
            .find(|&ordinal| !seen.insert(ordinal))
        {
            Some(ordinal) => Err(Error::argument(
                "record_ordinals",
                format!("names record {ordinal} twice"),
                "Name each record once.",
            )),
            None => Ok(()),
        }
    }

    fn selection(&self, total: u64) -> Result<Option<&[u64]>> {
        match self
            .record_ordinals
            .iter()
            .flatten()
            .find(|&&ordinal| ordinal >= total)
        {
            Some(&ordinal) => Err(no_such_record("record_ordinals", ordinal, total)),
            None => Ok(self.record_ordinals.as_deref()),
        }
    }

    /// Authenticates Evidence, and delivers it as it is.
    fn repeat(&self, file: File, gate: Gate<'_>, delivery: Delivery<'_>) -> Result<Vec<String>> {
        if self.record_ordinals.is_some() || self.decompress || !self.sensitive_values.is_empty() {
            return Err(Error::new(
                Code::UnsupportedTarget,
                "the file is Evidence already, and its records and exclusions are fixed",
                "Inspect the capture itself, or page the Evidence with the `capture` view.",
            ));
        }
        let Delivery { world, is_kept, .. } = delivery;
        let mut stored = Stored::open(world, file, gate)?;
        delivery
            .destinations()
            .into_iter()
            .try_for_each(|to| world::copy(world, file, to))?;
        if is_kept {
            stored.write_index()?;
        }
        delivery.finish(stored.parent)
    }
}

/// What becomes of an inspection's Evidence.
#[derive(Clone, Copy)]
pub(super) struct Delivery<'w> {
    pub world: &'w dyn World,
    pub detail: Detail,
    pub is_kept: bool,
}

impl Delivery<'_> {
    pub fn destinations(self) -> Vec<Destination> {
        let output = (self.detail == Detail::Complete).then_some(Destination::Output);
        output
            .into_iter()
            .chain(self.is_kept.then_some(Destination::File))
            .collect()
    }

    /// Adds the summary to Evidence that has been written, and gives its warnings.
    pub fn finish(self, parent: Parent) -> Result<Vec<String>> {
        if self.detail == Detail::Summary {
            views::summarize(self.world, &parent)?;
        }
        self.world.seal(&parent.id);
        Ok(parent.facts.warnings)
    }
}
