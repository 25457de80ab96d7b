//! The filter language: the terms of a browser's network panel, with `or` and parentheses.
//!
//! Text such as `status:5xx -mime:image` goes in. A [`Filter`] comes out, which says of each
//! record whether it matches.
//!
//! To add a key, see the top of `keys.rs`.
//!
//! Invariants: a filter sees a record only after redaction, so no answer depends on a credential.
//! Every pattern matches in linear time.

mod expression;
mod fields;
mod help;
mod keys;
mod parse;
mod pattern;
mod ranges;
mod record_set;
mod route;
mod state;
mod subject;
mod term;
mod verdict;

use alloc::sync::Arc;

use afterwire_base::prelude::*;
use afterwire_capture::redaction::Record;
use afterwire_capture::rows::Row;

use self::expression::Expression;
pub use self::help::help;
pub use self::keys::key_names;
pub use self::record_set::RecordSet;
pub use self::subject::Subject;
use self::term::Term;
use crate::triage::IncompleteCalls;

/// A parsed filter. The default one admits everything.
#[derive(Default)]
pub struct Filter {
    /// `None` for a blank filter.
    expression: Option<Expression>,
    /// If there are any, it admits no other records.
    records: Option<Arc<RecordSet>>,
}

impl Filter {
    /// Parses `text`. An error names `argument`, the request's argument that held the text, and
    /// the column of the mistake.
    pub fn parse(argument: &str, text: &str) -> Result<Self> {
        Self::parse_for(Subject::Record, argument, text)
    }

    /// Like [`Filter::parse`], but it refuses a key that `subject` does not have.
    pub fn parse_for(subject: Subject, argument: &str, text: &str) -> Result<Self> {
        match parse::parse(text, subject) {
            Ok(expression) => Ok(Self {
                expression,
                records: None,
            }),
            Err(error) => {
                let column = text[..error.offset].chars().count() + 1;
                let message = format!("has {} at column {column}", error.problem);
                Err(Error::argument(argument, message, error.remedy)
                    .fact("column", column)
                    .fact("filter", text))
            }
        }
    }

    /// The same filter, which admits nothing outside `records`. `None` stands for all records.
    pub fn within(self, records: Option<Arc<RecordSet>>) -> Self {
        Self { records, ..self }
    }

    /// Whether the record with that ordinal is among those that the filter is [within](Self::within).
    pub fn considers(&self, ordinal: u64) -> bool {
        let records = self.records.as_ref();
        records.is_none_or(|records| records.contains(ordinal))
    }

    /// Whether some term needs more of a record than its [`Row`], as `header:` does.
    pub fn needs_records(&self) -> bool {
        self.has_term(Term::needs_record)
    }

    /// Whether some term looks at a row's operation.
    pub fn reads_operations(&self) -> bool {
        self.has_term(Term::reads_operation)
    }

    /// Whether some term looks at a row's page.
    pub fn reads_pages(&self) -> bool {
        self.has_term(|term| matches!(term, Term::Page(_)))
    }

    /// Whether some term decodes bodies.
    pub fn reads_bodies(&self) -> bool {
        self.has_term(Term::reads_bodies)
    }

    /// How many of a record's messages its terms look at: all of them, or none.
    pub fn needed_messages(&self) -> usize {
        let reads_messages = self.has_term(|term| matches!(term, Term::Body(..)));
        if reads_messages { usize::MAX } else { 0 }
    }

    /// Whether some term depends on a record's position in the capture.
    pub fn reads_ordinals(&self) -> bool {
        self.has_term(|term| matches!(term, Term::Ordinal(_)))
    }

    /// Why the filter may match less than its author expects, if there is a reason.
    pub fn warning(&self) -> Option<String> {
        const WARNING: &str =
            "A filter cannot see the value of a cookie, so that term matches nothing.";
        let reads_cookie_values = self.has_term(|term| matches!(term, Term::CookieValue));
        reads_cookie_values.then(|| WARNING.to_owned())
    }

    /// Each reason why it may have matched other records than its author expects, once it has noted
    /// the `undecided` ones.
    pub fn warnings(&self, undecided: &IncompleteCalls) -> Vec<String> {
        let warnings = [self.warning(), undecided.caveat("searched")];
        warnings.into_iter().flatten().collect()
    }

    /// Whether `record` matches.
    pub fn admits(&self, record: &Record<'_>) -> bool {
        self.sift(record, &mut IncompleteCalls::default())
    }

    /// Like [`Filter::admits`]. Adds the record to `undecided` if the answer depends on a body that
    /// could not be searched in full.
    pub fn sift(&self, record: &Record<'_>, undecided: &mut IncompleteCalls) -> bool {
        if self.expression.is_none() {
            return self.considers(record.ordinal);
        }
        self.sift_row(&Row::of(record), Some(record), undecided)
    }

    /// Whether the record behind `row` matches. `record` may be `None` unless
    /// [`Filter::needs_records`].
    pub fn admits_row(&self, row: &Row<'_>, record: Option<&Record<'_>>) -> bool {
        self.sift_row(row, record, &mut IncompleteCalls::default())
    }

    /// Like [`Filter::admits_row`], and notes the `undecided` as [`Filter::sift`] does.
    pub fn sift_row(
        &self,
        row: &Row<'_>,
        record: Option<&Record<'_>>,
        undecided: &mut IncompleteCalls,
    ) -> bool {
        if !self.considers(row.ordinal()) {
            return false;
        }
        let Some(expression) = &self.expression else {
            return true;
        };
        let verdict = expression.judge(row, record);
        if !verdict.is_certain {
            undecided.add(row.ordinal());
        }
        verdict.matches
    }

    fn has_term(&self, test: fn(&Term) -> bool) -> bool {
        match &self.expression {
            Some(expression) => expression.has_term(test),
            None => false,
        }
    }
}

/// A sentence that tells the author of a filter how to correct it.
type Remedy = String;
