//! An open capture: a format's reader with the gate in front of it.

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Value};
use afterwire_base::world::World;
use afterwire_base::{json, limits};

use crate::formats::{Content, Format, Kind};
use crate::redaction::{Gate, Record};
use crate::scanning;
use crate::scanning::{Decoder, Deviation, Raw, Reader, Scan, TraceLayout, Validation};

/// Takes records one at a time. A record lives only as long as the call.
pub type Visit<'v> = &'v mut dyn FnMut(&Record<'_>) -> Result<()>;

/// A capture in which every record has been validated, and from which any can be read again.
pub struct Capture<'w> {
    format: Format,
    gate: Gate<'w>,
    scan: Scan<'w>,
}

impl<'w> Capture<'w> {
    /// Validates `content` in one pass. Work that needs each record once can `visit` them during that pass.
    pub fn open(
        world: &'w dyn World,
        content: Content<'w>,
        validation: Validation,
        gate: Gate<'w>,
        mut visit: Option<Visit<'_>>,
    ) -> Result<Self> {
        let Kind::Capture(format) = content.kind else {
            return Err(Error::new(
                Code::UnsupportedTarget,
                "the file is Evidence, not a capture",
                "Give the capture itself.",
            ));
        };
        let scan = content.scan(world, format, validation, &mut |raw| match &mut visit {
            Some(visit) => visit(&gate.admit(format, raw)),
            None => Ok(()),
        })?;
        Ok(Self { format, gate, scan })
    }

    /// Has the records that are read from now on pass another gate.
    pub fn regate(&mut self, gate: Gate<'w>) {
        self.gate = gate;
    }

    /// Has each record pass `rewrite` before the gate, from now on.
    pub fn rewriting(
        mut self,
        rewrite: impl for<'a> Fn(Value<'a>, &'a Arena) -> Value<'a> + 'w,
    ) -> Self {
        self.scan.reader = Box::new(Rewriting(self.scan.reader, rewrite));
        self
    }

    /// The format.
    pub fn format(&self) -> Format {
        self.format
    }

    /// How many records there are.
    pub fn total(&self) -> u64 {
        self.scan.total
    }

    /// What read the capture.
    pub fn decoder(&self) -> &Decoder {
        &self.scan.decoder
    }

    /// How the capture departs from its format.
    pub fn deviations(&self) -> Vec<Deviation> {
        self.scan
            .deviations
            .iter()
            .map(|deviation| self.gate.declared().deviation(deviation))
            .collect()
    }

    /// What could not be read.
    pub fn warnings(&self) -> Vec<String> {
        self.cleared(&self.scan.warnings)
    }

    /// What the capture does not establish, warnings included.
    pub fn limitations(&self) -> Vec<String> {
        [self.warnings(), self.cleared(&self.scan.limitations)].concat()
    }

    /// Reads one record.
    pub fn read(&mut self, ordinal: u64, visit: Visit<'_>) -> Result<()> {
        if ordinal >= self.total() {
            return Err(no_such_record("ordinal", ordinal, self.total()));
        }
        self.scan.reader.read(ordinal, &mut |raw| {
            visit(&self.gate.admit(self.format, raw))
        })
    }

    /// What the file holds around its records, and the pointer at which those were.
    pub fn container<'a>(&self, arena: &'a Arena) -> Result<(Value<'a>, Option<&'static str>)> {
        let container = json::parse(
            arena.alloc_str(&self.scan.container),
            arena,
            limits::NESTING,
        )?;
        let records_pointer = self
            .scan
            .records_pointer
            .and_then(|pointer| self.gate.declared().clear(pointer));
        Ok((
            self.gate.admit_container(self.format, container, arena),
            records_pointer,
        ))
    }

    pub(crate) fn qlog_layout(&self) -> Option<TraceLayout> {
        self.scan.qlog.clone()
    }

    fn cleared(&self, texts: &[String]) -> Vec<String> {
        texts
            .iter()
            .filter_map(|text| self.gate.declared().clear(text))
            .cloned()
            .collect()
    }
}

struct Rewriting<'w, F>(Box<dyn Reader + 'w>, F);

impl<F: for<'a> Fn(Value<'a>, &'a Arena) -> Value<'a>> Reader for Rewriting<'_, F> {
    fn read(&mut self, ordinal: u64, visit: scanning::Visit<'_>) -> Result<()> {
        self.0.read(ordinal, &mut |raw| {
            visit(Raw {
                value: self.1(raw.value, raw.arena),
                ..raw
            })
        })
    }
}

pub fn no_such_record(argument: &str, ordinal: u64, total: u64) -> Error {
    let remedy = match total {
        0 => "The capture has no records.".to_owned(),
        _ => format!("Ordinals run from 0 to {}.", total - 1),
    };
    Error::argument(
        argument,
        format!("names record {ordinal}, which is out of range"),
        remedy,
    )
}
