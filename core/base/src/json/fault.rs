//! What the parser found wrong, and how that becomes an [`Error`] with a place in the file.
//!
//! The parser keeps no pointer while all goes well. A [`Fault`] gathers one on its way out of the
//! containers that were open.

use crate::prelude::*;
use crate::tree::pointer::Pointer;

/// The result of a parsing step. The fault is boxed so that the result stays small.
pub(super) type Parsed<T> = Result<T, Box<Fault>>;

/// What is wrong with some JSON text.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Problem {
    /// The text stops inside the value. More text may cure that.
    UnexpectedEnd,
    /// Something else stands where this should, such as `a digit`.
    Expected(&'static str),
    MalformedEscape,
    UnescapedControl,
    DuplicateName,
    TooDeep,
    InvalidUtf8,
    TrailingData,
}

/// A problem, and its place in the text that was being parsed.
pub(super) struct Fault {
    pub problem: Problem,
    pub offset: usize,
    /// The names and indexes that lead to the fault, innermost first.
    steps: Vec<String>,
    /// How many containers were open around the text that was being parsed, and count as its levels.
    pub outer_levels: usize,
}

impl Fault {
    pub fn new(problem: Problem, offset: usize) -> Box<Self> {
        Box::new(Self {
            problem,
            offset,
            steps: Vec::new(),
            outer_levels: 0,
        })
    }

    /// Notes that the fault lies within the member or the item that `step` names.
    #[cold]
    pub fn within(mut self: Box<Self>, step: impl core::fmt::Display) -> Box<Self> {
        self.steps.push(step.to_string());
        self
    }

    /// The outermost member or item that the fault lies within.
    pub fn outermost_step(&self) -> Option<&str> {
        self.steps.last().map(String::as_str)
    }

    /// The error, placed in the file. The text that was parsed is the value at `text_pointer`, and
    /// starts at byte `text_offset`.
    pub fn into_error(self, text_pointer: &str, text_offset: u64) -> Error {
        const REPAIR: &str = "Repair the JSON at that place, or export the capture again.";

        let mut inner_pointer = Pointer::default();
        for step in self.steps.iter().rev() {
            inner_pointer.push(step);
        }
        let pointer = format!("{text_pointer}{}", inner_pointer.as_str());
        let offset = text_offset + self.offset as u64;

        let malformed = |reason: &str, remedy| Error::malformed(&pointer, offset, reason, remedy);
        match self.problem {
            Problem::UnexpectedEnd => Error::truncated(&pointer, offset),
            Problem::Expected(token) => {
                malformed(&format!("invalid JSON: expected {token}"), REPAIR)
            }
            Problem::MalformedEscape => malformed("invalid JSON: a malformed escape", REPAIR),
            Problem::UnescapedControl => {
                malformed("invalid JSON: an unescaped control character", REPAIR)
            }
            Problem::DuplicateName => malformed(
                "a duplicate key, found",
                "Readers disagree on which of the two members counts. Keep one of them.",
            ),
            // Each step leads into one container, and no further one could be opened.
            Problem::TooDeep => malformed(
                &format!(
                    "nesting deeper than {} levels",
                    self.outer_levels + self.steps.len()
                ),
                "The limit is fixed. Remove or flatten the value at that place.",
            ),
            Problem::InvalidUtf8 => malformed("invalid UTF-8", "Save or export the file as UTF-8."),
            Problem::TrailingData => malformed(
                "invalid JSON: more data follows the document",
                "A file holds one document. Remove the rest, or split the file.",
            ),
        }
    }
}
