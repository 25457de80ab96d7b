//! Takes the text of an argument, and gives the terms in it: an expression such as `year gt 5`, or a test such as `gt.5`.

use afterwire_api::conventions::BODY;
use afterwire_api::conventions::expression::{self, Comparison, Expression};

use super::{FILTERING, PLACEHOLDER_MARKS, Place, Reader, Term};
use crate::names;
use crate::names::Words;
use crate::prelude::*;
use crate::query::operators;
use crate::values::scalars;

/// Text without any of these is no expression.
const EXPRESSION_MARKS: [char; 7] = [' ', '=', '<', '>', '~', ':', '('];
/// The characters of an operator that starts a value, as in `>=5`.
const PREFIX_SYMBOLS: &str = "<>=!~^";
/// Spellings of operators that are as likely to start an ordinary value, such as `text.md` or `to:ann`.
const ORDINARY_WORDS: Words = Words(&[
    "text", "value", "match", "to", "from", "end", "start", "term",
]);

impl Reader<'_> {
    /// `None` if the text is a plain value.
    pub(super) fn read_text(&self, place: &Place, text: &str) -> Option<Term> {
        if FILTERING.are_in(place.last()) {
            if text.trim().is_empty() {
                return Some(Term::All(Vec::new()));
            }
            if text.contains(EXPRESSION_MARKS)
                && let Ok(expression) = expression::parse(text)
            {
                let term = self.read_expression(&place.in_language(), &expression);
                return self.names_a_field(place, &term).then_some(term);
            }
        }
        self.read_prefixed(place, text)
            .or_else(|| self.read_entry(place, text))
    }

    /// One member of an object and its value: `labels=tier:web` is about `labels.tier`.
    fn read_entry(&self, place: &Place, text: &str) -> Option<Term> {
        let (member, value) = text.split_once([':', '='])?;
        let object = names::words(place.last()).pop()?;
        let stems = names::stems(&format!("{object}_{member}"));
        let mut fields = self.catalog.named(&stems);
        fields
            .any(|field| field.0.len() > 1 && field.last_name() == member)
            .then(|| place.named(member).leaf(value.into()))
    }

    /// Whether an expression at a place is about something like a field. Words to search for may parse as one too.
    fn names_a_field(&self, place: &Place, term: &Term) -> bool {
        let parameters = term.parameters();
        let mut subjects = parameters
            .iter()
            .filter_map(|parameter| parameter.steps.get(place.steps.len()));
        subjects
            .any(|subject| self.catalog.resolve(subject).is_some() || subject.contains(['.', '_']))
    }

    /// The value of a field that starts with an operator: `gt.5`, `not.in.(1,2)`, `gt:5`, `>=5` or `~text`.
    fn read_prefixed(&self, place: &Place, text: &str) -> Option<Term> {
        self.catalog.resolve(&place.steps.join("."))?;
        let (negation, rest) = match text.strip_prefix("not.") {
            Some(rest) => ("not", rest),
            None => ("", text),
        };
        let worded = split_word(rest);
        let (operator, operand) = worded.or_else(|| split_symbols(text))?;
        operators::hint(&[operator])?;
        let mut place = place.named(&format!("{negation}{operator}"));
        place.is_in_language |= worded.is_some();
        Some(place.leaf(operand.into()))
    }

    fn read_expression(&self, place: &Place, expression: &Expression) -> Term {
        let read_all = |parts: &[Expression]| {
            parts
                .iter()
                .map(|part| self.read_expression(place, part))
                .collect()
        };
        match expression {
            Expression::And(parts) => Term::All(read_all(parts)),
            Expression::Or(parts) => Term::Any(read_all(parts)),
            Expression::Not(inner) => Term::Not(self.read_expression(place, inner).into()),
            Expression::Comparison(comparison) => self.read_comparison(place, comparison),
        }
    }

    /// `year GT 5` gives a parameter whose name ends in `year.gt`.
    fn read_comparison(&self, place: &Place, comparison: &Comparison) -> Term {
        let aliased = self
            .placeholder(&comparison.field)
            .and_then(|name| name.to_key());
        let field = aliased.unwrap_or_else(|| comparison.field.as_str().into());

        let mut operator = comparison.operator.to_ascii_lowercase();
        if comparison.ignores_case {
            operator.push_str("nocase");
        }

        let mut operands: Vec<Json> = Vec::new();
        for operand in &comparison.operands {
            let value = self.placeholder(operand);
            operands.push(value.unwrap_or_else(|| operand.clone().into()));
        }
        let value = if operands.len() == 1 {
            operands.remove(0)
        } else {
            operands.into()
        };
        place.named(&field).named(&operator).leaf(value)
    }

    /// What another argument says that `:name` or `#name` stands for.
    fn placeholder(&self, name: &str) -> Option<Json> {
        if !name.starts_with(PLACEHOLDER_MARKS) {
            return None;
        }
        let tables = self.arguments.get(BODY)?.members();
        let definitions = tables.filter_map(|(_, table)| table.get(name));
        definitions.flat_map(scalars).next().cloned()
    }
}

/// `gt` and `5`, for `gt.5` or `gt:5`.
fn split_word(text: &str) -> Option<(&str, &str)> {
    let (word, rest) = text.split_once(['.', ':'])?;
    let is_lowercase = word.bytes().all(|byte| byte.is_ascii_lowercase());
    (is_lowercase && !ORDINARY_WORDS.has(word)).then_some((word, rest))
}

/// `>=` and `5`, for `>=5`.
fn split_symbols(text: &str) -> Option<(&str, &str)> {
    let length = text.find(|character| !PREFIX_SYMBOLS.contains(character))?;
    (length > 0).then(|| text.split_at(length))
}
