//! What a view reads: a capture, or Evidence of one.

use alloc::collections::BTreeSet;

use crate::capture::{Capture, Visit, no_such_record};
use crate::evidence::{Decoding, Inspection, Parent, Stored, report};
use crate::formats::{self, Kind, Validation};
use crate::limits;
use crate::prelude::*;
use crate::protobuf::{Options, Reading};
use crate::redaction::{Declared, Gate, Record};
use crate::tree::Value;
use crate::world::{Destination, File, World};

pub(crate) struct Source<'w> {
    pub world: &'w dyn World,
    records: Records<'w>,
}

enum Records<'w> {
    Capture { capture: Box<Capture<'w>>, input: (&'w str, File) },
    Evidence(Box<Stored<'w>>),
}

impl<'w> Source<'w> {
    /// Opens `file` leniently, and gives each of its records to `visit`.
    pub fn open(
        world: &'w dyn World,
        (path, file): (&'w str, File),
        gate: Gate<'w>,
        visit: Option<Visit<'_>>,
    ) -> Result<Self> {
        let content = formats::identify(world, file, None, &limits::check_capture)?;
        let records = match content.kind {
            Kind::Capture(_) => {
                let capture = Capture::open(world, content, Validation::Lenient, gate, visit)?;
                Records::Capture { capture: capture.into(), input: (path, file) }
            }
            Kind::Evidence if !gate.excludes() => {
                let message = "Evidence holds no credentials to reveal";
                return Err(Error::new(Code::UnsupportedTarget, message, "Give the capture itself."));
            }
            Kind::Evidence => {
                let mut stored =
                    Stored::open(world, content.file, gate).map_err(|error| in_evidence(error, path))?;
                visit.map_or(Ok(()), |visit| stored.each(visit))?;
                Records::Evidence(stored.into())
            }
        };
        Ok(Self { world, records })
    }

    /// What could not be read.
    pub fn warnings(&self) -> Vec<String> {
        match &self.records {
            Records::Capture { capture, .. } => capture.warnings(),
            Records::Evidence(stored) => stored.parent.facts.warnings.clone(),
        }
    }

    /// The Evidence that a view is derived from. For a capture, that of a lenient inspection.
    pub fn parent(&mut self) -> Result<Parent> {
        match &mut self.records {
            Records::Capture { capture, input } => {
                let (world, input) = (self.world, *input);
                let (declared, decoding) = Default::default();
                Ok(Inspection { world, capture, input, selection: None, declared, decoding }.write(&[])?.0)
            }
            Records::Evidence(stored) => Ok(stored.parent.clone()),
        }
    }

    /// Turns a capture into Evidence with the protobuf facts of those records, or of all. Evidence stays as it is.
    pub fn decode_protobuf(&mut self, ordinals: Option<&BTreeSet<u64>>) -> Result<()> {
        let Records::Capture { capture, input } = &mut self.records else { return Ok(()) };
        let selection: Vec<_> =
            (0..capture.total()).filter(|ordinal| ordinals.is_none_or(|set| set.contains(ordinal))).collect();
        let (world, input, declared) = (self.world, *input, Declared::default());
        let decoding = Decoding {
            protobuf: Some(Reading { options: &Options::default(), schema: None }),
            decompress: true,
        };
        match (Inspection { world, capture, input, selection: Some(&selection), declared, decoding })
            .write(&[Destination::Spool])?
        {
            (_, Some(failure)) => return Err(failure),
            (Parent { spool, .. }, None) => {
                let spool = spool.expect("a spool was asked for");
                self.records = Records::Evidence(Stored::open(world, spool, Gate::excluding(world))?.into());
            }
        }
        Ok(())
    }

    /// Reads only the form in Evidence of the record at a position in the parent.
    pub fn read_stored(
        &mut self,
        position: u64,
        visit: &mut dyn FnMut(Value<'_>) -> Result<()>,
    ) -> Result<()> {
        match &mut self.records {
            Records::Evidence(stored) => stored.read_json(position, visit),
            Records::Capture { .. } => self.read_reported(position, &mut |_, reported| visit(reported)),
        }
    }

    /// Fails if decoding further could bring out a declared value, which Evidence does not keep to check for.
    pub fn allow_decoding(&self) -> Result<()> {
        match &self.records {
            Records::Evidence(stored) if stored.parent.sensitive_value_count != Some(0) => Err(Error::new(
                Code::UnsupportedTarget,
                "sensitive_values_unretained: this Evidence was made with declared values, and what is decoded \
                 from it cannot be checked against them",
                "Page it with the `capture` view, or give the capture itself.",
            )
            .fact("reason", "sensitive_values_unretained")),
            _ => Ok(()),
        }
    }

    /// How many records the capture has, retained or not.
    pub fn total(&self) -> u64 {
        match &self.records {
            Records::Capture { capture, .. } => capture.total(),
            Records::Evidence(stored) => stored.parent.facts.total_records,
        }
    }

    /// Reads every record, in the parent's order.
    pub fn each(&mut self, visit: Visit<'_>) -> Result<()> {
        match &mut self.records {
            Records::Capture { capture, .. } => {
                (0..capture.total()).try_for_each(|ordinal| capture.read(ordinal, visit))
            }
            Records::Evidence(stored) => stored.each(visit),
        }
    }

    /// Reads the record with that ordinal.
    pub fn read(&mut self, ordinal: u64, visit: Visit<'_>) -> Result<()> {
        match &mut self.records {
            Records::Capture { capture, .. } => capture.read(ordinal, visit),
            Records::Evidence(stored) => match stored.position_of(ordinal) {
                Some(position) => stored.read(position, &mut |record, _| visit(record)),
                None if ordinal < stored.parent.facts.total_records => {
                    let reason = format!("names record {ordinal}, which was not selected for this Evidence");
                    Err(Error::argument("ordinal", reason, "Give the capture itself."))
                }
                None => Err(no_such_record("ordinal", ordinal, stored.parent.facts.total_records)),
            },
        }
    }

    /// Reads the record at a position in the parent, with its form in Evidence.
    pub fn read_reported(
        &mut self,
        position: u64,
        visit: &mut dyn FnMut(&Record<'_>, Value<'_>) -> Result<()>,
    ) -> Result<()> {
        match &mut self.records {
            Records::Capture { capture, .. } => capture.read(position, &mut |record| {
                visit(record, report(self.world, Declared::default(), record)?)
            }),
            Records::Evidence(stored) => stored.read(position, visit),
        }
    }
}

/// Says that an error's pointers lead into the Evidence file, not into the request.
fn in_evidence(error: Error, path: &str) -> Error {
    let issues = serde_json::json!(error.details.issues);
    if error.code == Code::InvalidRequest {
        error.fact("path", path).fact("content_issues", issues)
    } else {
        error
    }
}
