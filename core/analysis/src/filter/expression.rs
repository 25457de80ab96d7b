//! Terms joined by *and*, *or* and *not*. A record goes in, and whether it matches comes out.
//!
//! Evaluation stops at the first operand that decides the answer.

use afterwire_base::prelude::*;
use afterwire_capture::redaction::Record;
use afterwire_capture::rows::Row;

use super::term::Term;
use super::verdict::Verdict;

/// The syntax tree of a filter.
pub(super) enum Expression {
    Term(Term),
    Not(Box<Expression>),
    And(Vec<Expression>),
    Or(Vec<Expression>),
}

impl Expression {
    pub fn judge(&self, row: &Row<'_>, record: Option<&Record<'_>>) -> Verdict {
        let judge = |operand: &Self| operand.judge(row, record);
        match self {
            Self::Term(term) => term.judge(row, record),
            Self::Not(operand) => judge(operand).negated(),
            Self::And(operands) => Verdict::all(operands.iter().map(judge)),
            Self::Or(operands) => Verdict::any(operands.iter().map(judge)),
        }
    }

    /// Whether any term, at any depth, passes `test`.
    pub fn has_term(&self, test: fn(&Term) -> bool) -> bool {
        match self {
            Self::Term(term) => test(term),
            Self::Not(operand) => operand.has_term(test),
            Self::And(operands) | Self::Or(operands) => {
                operands.iter().any(|operand| operand.has_term(test))
            }
        }
    }
}
