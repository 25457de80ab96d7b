//! The protobuf facts of one record, as Evidence has them.
//!
//! A record goes in. Three flat lists of JSON objects come out: a fact for each body, for each frame of a body,
//! and for each field of a frame. A malformed body is no error: its facts say how far it was read. Only running
//! out of the budget fails.
//!
//! Bytes are never inferred from text, and no string that contains a value declared sensitive is copied.

mod body;
mod field;
mod frame;

use afterwire_base::limits::Budget;
use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Member, Value, object};

use super::reading::LoadedOptions;
use crate::exchange::Exchange;
use crate::layers::Problem;
use crate::redaction::{Declared, Record};

/// The bytes that one fact is charged to the budget, not counting its strings and lists.
const FACT_BYTES: usize = 448;

/// What the protobuf bodies of one record hold.
#[derive(Default)]
pub(crate) struct Facts<'a> {
    pub bodies: Vec<Value<'a>>,
    pub frames: Vec<Value<'a>>,
    pub fields: Vec<Value<'a>>,
    /// Sentences to add to the record's `limitations`.
    pub limitations: Vec<String>,
    /// Whether a body that may be protobuf was not decoded in full.
    pub is_partial: bool,
}

impl<'a> Facts<'a> {
    /// A full budget for the facts of one inspection.
    pub fn budget() -> Budget {
        Budget::new(
            "the protobuf facts",
            "Select fewer records or bodies, or use the `record` view.",
        )
    }

    /// Decodes the bodies of `record` that `reading` selects. What is compressed stays unknown without `decompress`.
    pub fn from_record(
        record: &Record<'a>,
        reading: LoadedOptions<'_>,
        decompress: bool,
        declared: Declared<'_>,
        budget: &mut Budget,
    ) -> Result<Self> {
        let mut builder = FactsBuilder {
            arena: record.arena,
            reading,
            decompress,
            declared,
            budget,
            facts: Self::default(),
        };
        let exchange = Exchange::of(record).unwrap_or_default();
        let mut is_any_selected = false;
        for body in exchange.bodies() {
            if reading.selects(body) {
                is_any_selected = true;
                builder.add_body(&exchange, body)?;
            }
        }

        let mut facts = builder.facts;
        if reading.options.body_pointers.is_some() && !is_any_selected {
            let limitation = "No body of this record is at any of the chosen pointers.";
            facts.limitations.push(limitation.to_owned());
        }
        facts
            .limitations
            .retain(|limitation| !declared.is_in(limitation));
        Ok(facts)
    }

    /// The record's `protobuf` member, or `None` if it has no protobuf body.
    pub fn to_tree(&self, arena: &'a Arena) -> Option<Value<'a>> {
        if self.bodies.is_empty() {
            return None;
        }
        let array = |facts: &[Value<'a>]| Value::Array(arena.alloc_slice_copy(facts));
        Some(object!(arena, {
            "bodies": array(&self.bodies),
            "frames": array(&self.frames),
            "fields": array(&self.fields),
        }))
    }
}

/// Collects the [`Facts`] of one record. The modules `body`, `frame` and `field` each add their kind of fact.
struct FactsBuilder<'d, 'a> {
    arena: &'a Arena,
    reading: LoadedOptions<'d>,
    /// Whether HTTP codings are undone and compressed frames inflated.
    decompress: bool,
    declared: Declared<'d>,
    budget: &'d mut Budget,
    facts: Facts<'a>,
}

impl<'a> FactsBuilder<'_, 'a> {
    fn integer(&self, value: usize) -> Value<'a> {
        Value::integer(self.arena, value as u64)
    }

    /// `text` as a JSON string, or null if it contains a value declared sensitive.
    fn text_or_null(&self, text: &str) -> Value<'a> {
        if self.declared.is_in(text) {
            Value::Null
        } else {
            Value::string(self.arena, text)
        }
    }

    /// The `error` and `error_offset` that end the fact of a body or a frame. Both are null without a problem.
    fn error_members(&self, problem: Option<&Problem>) -> [Member<'a>; 2] {
        // A reason may end in a comma, for the "at byte N" that follows it in a sentence.
        let reason = problem.map(|problem| self.text_or_null(problem.reason.trim_end_matches(',')));
        let offset = problem.map(|problem| self.integer(problem.offset));
        [
            Member::new("error", reason),
            Member::new("error_offset", offset),
        ]
    }
}

/// How far a body or a frame was decoded.
enum Outcome {
    Decoded,
    /// Its content was read, and there was a problem in it.
    Partial(Problem),
    /// Its content could not be reached, as when it is still compressed.
    Unknown(Problem),
}

impl Outcome {
    /// The outcome for content that was read, with the first problem in it if there was one.
    fn after_reading(problem: Option<Problem>) -> Self {
        problem.map_or(Self::Decoded, Self::Partial)
    }

    /// The `status` of the fact.
    fn status(&self) -> &'static str {
        match self {
            Self::Decoded => "decoded",
            Self::Partial(_) => "partial",
            Self::Unknown(_) => "unknown",
        }
    }

    fn into_problem(self) -> Option<Problem> {
        match self {
            Self::Decoded => None,
            Self::Partial(problem) | Self::Unknown(problem) => Some(problem),
        }
    }
}
