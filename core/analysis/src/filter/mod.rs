//! The filter language: the terms of a browser's network panel, with `or` and parentheses.
//!
//! Invariant: a filter sees only what has passed the gate, so no answer of one depends on a credential. Its patterns
//! take linear time.

mod keys;
mod parse;
mod pattern;
mod term;

use afterwire_base::prelude::*;
use afterwire_capture::redaction::Record;
use afterwire_capture::rows::Row;
pub use keys::names as key_names;
use term::{Figure, Term};

/// A parsed filter. The default one admits everything.
#[derive(Default)]
pub struct Filter(Option<Expression>);

enum Expression {
    Term(Term),
    Not(Box<Expression>),
    All(Vec<Expression>),
    Any(Vec<Expression>),
}

impl Filter {
    /// Reads `text`, which the request calls `argument`.
    pub fn parse(argument: &str, text: &str) -> Result<Self> {
        parse::parse(text).map(Self).map_err(|fault| {
            let column = text[..fault.offset].chars().count() + 1;
            Error::argument(
                argument,
                format!("has {} at column {column}", fault.what),
                fault.remedy,
            )
            .fact("column", column)
            .fact("filter", text)
        })
    }

    /// Whether a record's row is not enough to decide.
    pub fn needs_records(&self) -> bool {
        self.0
            .as_ref()
            .is_some_and(|expression| expression.has(&Term::needs_record))
    }

    /// Whether it decodes bodies.
    pub fn reads_bodies(&self) -> bool {
        self.0.as_ref().is_some_and(Expression::reads_bodies)
    }

    /// Why it may match less than its author expects.
    pub fn warning(&self) -> Option<String> {
        let is_futile = self
            .0
            .as_ref()?
            .has(&|term| matches!(term, Term::Credential));
        is_futile.then(|| {
            "A filter cannot see the value of a cookie, so that term matches nothing.".to_owned()
        })
    }

    pub fn reads_ordinals(&self) -> bool {
        self.0
            .as_ref()
            .is_some_and(|own| own.has(&|term| matches!(term, Term::Figure(Figure::Ordinal, _))))
    }

    /// Whether it admits `record`.
    pub fn admits(&self, record: &Record<'_>) -> bool {
        self.0.is_none() || self.admits_row(&Row::of(record), Some(record))
    }

    /// The same, given the record's row. The record itself may be left out unless [`Filter::needs_records`].
    pub fn admits_row(&self, row: &Row<'_>, record: Option<&Record<'_>>) -> bool {
        self.0
            .as_ref()
            .is_none_or(|expression| expression.holds(row, record))
    }
}

impl Expression {
    fn holds(&self, row: &Row<'_>, record: Option<&Record<'_>>) -> bool {
        match self {
            Self::Term(term) => term.holds(row, record),
            Self::Not(inner) => !inner.holds(row, record),
            Self::All(parts) => parts.iter().all(|part| part.holds(row, record)),
            Self::Any(parts) => parts.iter().any(|part| part.holds(row, record)),
        }
    }

    fn reads_bodies(&self) -> bool {
        self.has(&|term| matches!(term, Term::Body(..)))
    }

    fn has(&self, is: &dyn Fn(&Term) -> bool) -> bool {
        match self {
            Self::Term(term) => is(term),
            Self::Not(inner) => inner.has(is),
            Self::All(parts) | Self::Any(parts) => parts.iter().any(|part| part.has(is)),
        }
    }
}

/// What is wrong with a filter.
struct Fault {
    offset: usize,
    what: String,
    remedy: String,
}

impl Fault {
    fn new(offset: usize, what: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self {
            offset,
            what: what.into(),
            remedy: remedy.into(),
        }
    }
}
