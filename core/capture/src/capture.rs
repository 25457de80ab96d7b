//! An open capture: a format's reader with the gate in front of it.
//!
//! A file's content goes in, and its records come out by ordinal. A raw record never does: each
//! passes the gate every time that it is read.

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Value};
use afterwire_base::world::World;
use afterwire_base::{json, limits};

use crate::formats::{Content, Format, Kind};
use crate::redaction::{Gate, Record};
use crate::scanning::{
    self, Decoder, Deviation, NeededMessages, RawRecord, RecordReader, Scan, TraceLayout,
    Validation,
};

/// Takes records one at a time. A record lives only as long as the call.
pub type Visit<'v> = &'v mut dyn FnMut(&Record<'_>) -> Result<()>;

/// A capture in which every record has been validated, and from which any can be read again.
pub struct Capture<'w> {
    format: Format,
    gate: Gate<'w>,
    /// What the first pass found, with the reader that gets a record again. Not yet redacted.
    scan: Scan<'w>,
}

impl<'w> Capture<'w> {
    /// Validates `content` in one pass. Work that needs each record once can `visit` them during
    /// that pass.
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
        let needed_messages = NeededMessages {
            in_scan: if visit.is_some() {
                gate.needed_messages()
            } else {
                0
            },
            afterwards: gate.needed_messages(),
        };
        let mut visit_raw = |raw: RawRecord<'_>| match &mut visit {
            Some(visit) => visit(&gate.admit(format, raw)),
            None => Ok(()),
        };
        let scan = content.scan(world, format, validation, needed_messages, &mut visit_raw)?;
        Ok(Self { format, gate, scan })
    }

    /// Replaces the gate, for everything that is read from now on.
    pub(crate) fn set_gate(&mut self, gate: Gate<'w>) {
        self.gate = gate;
    }

    /// The same capture, with `rewrite` applied to each raw record before the gate sees it.
    pub fn rewriting(
        mut self,
        rewrite: impl for<'a> Fn(Value<'a>, &'a Arena) -> Value<'a> + 'w,
    ) -> Self {
        self.scan.reader = Box::new(RewritingReader {
            inner: self.scan.reader,
            rewrite,
        });
        self
    }

    /// Applies `rewrite` to what the file holds around its records, before the gate sees that.
    pub fn rewrite_container(
        &mut self,
        rewrite: impl for<'a> Fn(Value<'a>, &'a Arena) -> Value<'a>,
    ) -> Result<()> {
        let arena = Arena::new();
        let text = arena.alloc_str(&self.scan.container);
        let container = json::parse(text, &arena, limits::NESTING)?;
        self.scan.container = json::to_string(rewrite(container, &arena));
        Ok(())
    }

    /// The format that the file is in.
    pub fn format(&self) -> Format {
        self.format
    }

    /// How many records there are.
    pub fn total(&self) -> u64 {
        self.scan.record_count
    }

    /// What read the capture.
    pub fn decoder(&self) -> &Decoder {
        &self.scan.decoder
    }

    /// How the capture departs from its format.
    pub fn deviations(&self) -> Vec<Deviation> {
        let declared = self.gate.declared();
        self.scan
            .deviations
            .iter()
            .map(|deviation| declared.redact_deviation(deviation))
            .collect()
    }

    /// What could not be read.
    pub fn warnings(&self) -> Vec<String> {
        self.without_declared_values(&self.scan.warnings)
    }

    /// What the capture does not establish, warnings included.
    pub fn limitations(&self) -> Vec<String> {
        let mut limitations = self.warnings();
        limitations.extend(self.without_declared_values(&self.scan.limitations));
        limitations
    }

    /// Gives the record with that ordinal to `visit`.
    pub fn read(&mut self, ordinal: u64, visit: Visit<'_>) -> Result<()> {
        self.read_through(self.gate, ordinal, visit)
    }

    /// The gate that records pass.
    pub(crate) fn gate(&self) -> Gate<'w> {
        self.gate
    }

    /// Like [`Capture::read`], but through another gate.
    pub(crate) fn read_through(
        &mut self,
        gate: Gate<'_>,
        ordinal: u64,
        visit: Visit<'_>,
    ) -> Result<()> {
        if ordinal >= self.total() {
            return Err(no_such_record("ordinal", ordinal, self.total()));
        }
        self.scan.reader.read(ordinal, &mut |raw| {
            let record = gate.admit(self.format, raw);
            visit(&record)
        })
    }

    /// What the file holds around its records, redacted, and the JSON pointer at which the records
    /// were, such as `/log/entries`.
    pub(crate) fn container<'a>(
        &self,
        arena: &'a Arena,
    ) -> Result<(Value<'a>, Option<&'static str>)> {
        let text = arena.alloc_str(&self.scan.container);
        let raw_container = json::parse(text, arena, limits::NESTING)?;
        let container = self.gate.admit_container(self.format, raw_container, arena);

        let declared = self.gate.declared();
        let records_pointer = self.scan.records_pointer;
        let records_pointer = records_pointer.and_then(|pointer| declared.if_safe(pointer));
        Ok((container, records_pointer))
    }

    /// How the records divide into traces, if the capture is a qlog.
    pub(crate) fn qlog_layout(&self) -> Option<TraceLayout> {
        self.scan.qlog.clone()
    }

    /// Those of `texts` that hold no declared value.
    fn without_declared_values(&self, texts: &[String]) -> Vec<String> {
        let declared = self.gate.declared();
        texts
            .iter()
            .filter(|text| !declared.is_in(text))
            .cloned()
            .collect()
    }
}

/// A reader that applies `rewrite` to each record of another.
struct RewritingReader<'w, F> {
    inner: Box<dyn RecordReader + 'w>,
    rewrite: F,
}

impl<F: for<'a> Fn(Value<'a>, &'a Arena) -> Value<'a>> RecordReader for RewritingReader<'_, F> {
    fn read(&mut self, ordinal: u64, visit: scanning::Visit<'_>) -> Result<()> {
        self.inner.read(ordinal, &mut |raw| {
            let value = (self.rewrite)(raw.value, raw.arena);
            visit(RawRecord { value, ..raw })
        })
    }
}

/// The error for an `argument` that names a record beyond the `total` that a capture has.
pub fn no_such_record(argument: &str, ordinal: u64, total: u64) -> Error {
    let reason = format!("names record {ordinal}, which is out of range");
    let remedy = match total {
        0 => "The capture has no records.".to_owned(),
        _ => format!("Ordinals run from 0 to {}.", total - 1),
    };
    Error::argument(argument, reason, remedy)
}
