//! Counts the ways in which a file departs from its format.
//!
//! A reader notes each broken rule as it goes, and gets a list of [`Deviation`]s or a refusal at
//! the end. Nothing is refused earlier, because a file may name its producer last, and the
//! producer decides what is excused.

use afterwire_base::limits;
use afterwire_base::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Validation;

/// One way in which a file departs from its format.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Deviation {
    /// What and how, as in `timings.send:minus-one`.
    pub rule: String,
    /// How often.
    pub count: u64,
    /// The first few places.
    pub pointers: Vec<String>,
}

/// A rule of a format that a file can break.
pub(crate) trait Rule: Copy + PartialEq {
    /// The name in Evidence, as in `timings.send:minus-one`.
    fn name(self) -> String;

    /// The words that follow a pointer in a refusal, as in `must not be -1`.
    fn reason(self) -> String;
}

/// A rule whose name and reason are constants.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct FixedRule {
    name: &'static str,
    reason: &'static str,
}

impl FixedRule {
    pub const fn new(name: &'static str, reason: &'static str) -> Self {
        Self { name, reason }
    }

    /// A rule that is only ever listed, never quoted in a refusal.
    pub const fn without_reason(name: &'static str) -> Self {
        Self::new(name, "")
    }
}

impl Rule for FixedRule {
    fn name(self) -> String {
        self.name.to_owned()
    }

    fn reason(self) -> String {
        self.reason.to_owned()
    }
}

/// The rules that a file has broken so far, in the order of their first breach.
pub(crate) struct Deviations<R> {
    broken: Vec<(R, Deviation)>,
}

impl<R: Rule> Deviations<R> {
    pub fn new() -> Self {
        Self { broken: Vec::new() }
    }

    /// Counts one breach of `rule`. Only the first few pointers of a rule are listed, so `pointer`
    /// is not called for the rest.
    pub fn note(&mut self, rule: R, pointer: impl FnOnce() -> String) {
        let deviation = self.find_or_add(rule);
        deviation.count += 1;
        if deviation.pointers.len() < limits::DEVIATION_POINTERS {
            deviation.pointers.push(pointer());
        }
    }

    fn find_or_add(&mut self, rule: R) -> &mut Deviation {
        let known_index = self.broken.iter().position(|&(known, _)| known == rule);
        let index = known_index.unwrap_or(self.broken.len());
        if known_index.is_none() {
            let deviation = Deviation {
                rule: rule.name(),
                count: 0,
                pointers: Vec::new(),
            };
            self.broken.push((rule, deviation));
        }
        let (_, deviation) = &mut self.broken[index];
        deviation
    }

    /// Gives all deviations without judging them.
    pub fn into_list(self) -> Vec<Deviation> {
        self.broken
            .into_iter()
            .map(|(_, deviation)| deviation)
            .collect()
    }

    /// Gives all deviations, or refuses the file if validation is strict and one is not excused.
    ///
    /// `expected` says what the file should be, as in `valid HAR 1.2`.
    pub fn judge(
        self,
        validation: Validation,
        expected: &str,
        is_excused: impl Fn(R) -> bool,
    ) -> Result<Vec<Deviation>> {
        let unexcused: Vec<_> = self
            .broken
            .iter()
            .filter(|&&(rule, _)| !is_excused(rule))
            .collect();
        if validation == Validation::Strict && !unexcused.is_empty() {
            return Err(refusal(expected, &unexcused));
        }
        Ok(self.into_list())
    }
}

/// The error for a file with `unexcused` deviations, of which there must be at least one.
///
/// Its message quotes the first breach, and its issues list every pointer:
/// `not valid HAR 1.2: /log/entries/0/time must not be -1 (and 2 more)`.
fn refusal<R: Rule>(expected: &str, unexcused: &[&(R, Deviation)]) -> Error {
    let breaches: u64 = unexcused.iter().map(|(_, deviation)| deviation.count).sum();
    let and_more = match breaches - 1 {
        0 => String::new(),
        others => format!(" (and {others} more)"),
    };

    let (first_rule, first_deviation) = unexcused[0];
    let first_pointer = &first_deviation.pointers[0];
    let first_reason = first_rule.reason();
    let mut error = Error::new(
        Code::InvalidRequest,
        format!("not {expected}: {first_pointer} {first_reason}{and_more}"),
        "Use lenient validation (--lenient) to read the file as it is, with each deviation listed.",
    );

    for (rule, deviation) in unexcused {
        for pointer in &deviation.pointers {
            error = error.issue(pointer, rule.reason());
        }
    }
    error
}
