//! Counts the ways in which a file departs from its format, for judgement at the end of the pass.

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

/// A kind of deviation, which a format defines.
pub trait Rule: Copy + PartialEq {
    /// The name in Evidence.
    fn name(self) -> String;

    /// What is wrong, to follow a pointer in a message.
    fn reason(self) -> String;
}

/// A rule with a fixed name and reason.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Named(pub &'static str, pub &'static str);

impl Rule for Named {
    fn name(self) -> String {
        self.0.to_owned()
    }

    fn reason(self) -> String {
        self.1.to_owned()
    }
}

pub(crate) struct Deviations<R>(Vec<(R, Deviation)>);

impl<R: Rule> Deviations<R> {
    pub fn new() -> Self {
        Self(Vec::new())
    }

    pub fn note(&mut self, rule: R, pointer: impl FnOnce() -> String) {
        let index = self
            .0
            .iter()
            .position(|&(seen, _)| seen == rule)
            .unwrap_or_else(|| {
                self.0.push((
                    rule,
                    Deviation {
                        rule: rule.name(),
                        count: 0,
                        pointers: Vec::new(),
                    },
                ));
                self.0.len() - 1
            });
        let (_, deviation) = &mut self.0[index];
        deviation.count += 1;
        if deviation.pointers.len() < limits::DEVIATION_POINTERS {
            deviation.pointers.push(pointer());
        }
    }

    pub fn into_list(self) -> Vec<Deviation> {
        self.0.into_iter().map(|(_, deviation)| deviation).collect()
    }

    /// The deviations or, under strict validation, a refusal that lists those that are not `excused`.
    pub fn judge(
        self,
        validation: Validation,
        what: &str,
        excused: impl Fn(R) -> bool,
    ) -> Result<Vec<Deviation>> {
        let refused: Vec<_> = self.0.iter().filter(|&&(rule, _)| !excused(rule)).collect();
        let Some((rule, first)) = refused.first().filter(|_| validation == Validation::Strict)
        else {
            return Ok(self.into_list());
        };
        let more = match refused
            .iter()
            .map(|(_, deviation)| deviation.count)
            .sum::<u64>()
            - 1
        {
            0 => String::new(),
            more => format!(" (and {more} more)"),
        };
        let mut error = Error::new(
            Code::InvalidRequest,
            format!("not {what}: {} {}{more}", first.pointers[0], rule.reason()),
            "Use lenient validation (--lenient) to read the file as it is, with each deviation listed.",
        );
        for (rule, deviation) in refused {
            error = deviation
                .pointers
                .iter()
                .fold(error, |error, pointer| error.issue(pointer, rule.reason()));
        }
        Err(error)
    }
}
