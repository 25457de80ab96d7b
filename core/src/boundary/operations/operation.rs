//! What every operation has to say about itself.
//!
//! Invariant: no method has a default. An operation that left out its files would escape the roots
//! of an MCP server, and one that left out its declared values would show them in errors.

use alloc::collections::BTreeMap;

use afterwire_base::json;
use afterwire_base::prelude::*;
use afterwire_base::world::{Destination, Push, Sink, World};
use afterwire_capture::redaction::Declared;
use afterwire_capture::source::ViewSource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The arguments of an operation, and what it does with them.
///
/// The struct's doc comment is the command's help, and each field's is that of an argument.
pub trait Operation {
    /// The result, or one line of it if it is JSON Lines.
    type Output: Serialize;

    /// Every file that the arguments name. A host makes the paths absolute, checks them against its
    /// roots, and refuses to open any other.
    fn files(&mut self) -> Vec<FileUse<'_>>;

    /// The values that the caller declared sensitive, which no error may show.
    fn declared(&self) -> Declared<'_>;

    /// Does the work.
    fn run(&self, world: &dyn World) -> Result<Answer<Self::Output>>;
}

/// What an operation does with one file.
pub enum FileUse<'a> {
    /// It reads a capture or an Evidence file.
    Reads(&'a mut String),
    /// It reads one and records its identity, so the path must not be a symbolic link.
    Attests(&'a mut String),
    /// It reads a file, inline Evidence or retained Evidence, whichever the source names.
    Views(&'a mut ViewSource),
    /// It reads a protobuf schema and, if that is a `.proto` file, the files that it imports.
    ReadsSchema(&'a mut String),
    /// What it writes to [`Destination::File`] goes to this path.
    Writes {
        /// Where.
        path: &'a mut String,
        /// The argument to name in an error.
        argument: &'static str,
        /// Whether a file that is there already is replaced, and not a reason to refuse.
        may_replace: bool,
    },
    /// What it writes to [`Destination::File`] is Evidence for the host to retain.
    Retains,
}

/// What an operation gives when it succeeds.
pub struct Answer<T> {
    /// `None` if it has been written already.
    result: Option<T>,
    outcome: Outcome,
}

impl<T> Answer<T> {
    /// A result that is to be written as one JSON document. The warnings say what could not be read.
    pub fn new(result: T, warnings: Vec<String>) -> Self {
        Self {
            result: Some(result),
            outcome: Outcome::new(warnings),
        }
    }

    /// For an operation that wrote its result itself, because that is too large to hold or is not JSON.
    pub fn written(warnings: Vec<String>) -> Self {
        Self {
            result: None,
            outcome: Outcome::new(warnings),
        }
    }

    /// See [`Outcome::fails_check`].
    pub fn failing_check_if(mut self, fails_check: bool) -> Self {
        self.outcome.fails_check = fails_check;
        self
    }
}

impl<T: Serialize> Answer<T> {
    /// Writes the result, unless it has been written already.
    pub(crate) fn deliver(self, world: &dyn World) -> Result<Outcome> {
        if let Some(result) = self.result {
            respond(world, &result)?;
        }
        Ok(self.outcome)
    }
}

/// What there is to say beside a result.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Outcome {
    /// What could not be read.
    pub warnings: Vec<String>,
    /// Whether the result has what the caller asked to be stopped by, as with `diagnose --fail-on`. A
    /// command then prints it as usual, and exits with status 1.
    #[serde(default, skip_serializing_if = "core::ops::Not::not")]
    pub fails_check: bool,
}

impl Outcome {
    /// The outcome of work that fails no check.
    pub fn new(warnings: Vec<String>) -> Self {
        Self {
            warnings,
            fails_check: false,
        }
    }
}

/// The members that all Evidence has.
// Evidence is written as it is made and never held, so this type only describes it.
#[derive(Serialize, JsonSchema)]
pub struct EvidenceDocument {
    /// The digest by which other Evidence cites it.
    pub evidence_id: String,
    /// What was found.
    pub normalized_result: BTreeMap<String, serde_json::Value>,
    /// What it does not establish.
    pub limitations: Vec<String>,
}

/// Writes a result as one JSON document and a line break.
pub(crate) fn respond(world: &dyn World, result: &impl Serialize) -> Result<()> {
    let mut output = Sink::new(world, Destination::Output)?;
    json::serialize_into(&mut output, result);
    output.push_bytes(b"\n");
    output.finish()?;
    Ok(())
}
