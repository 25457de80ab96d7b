//! Filters: trees of and, or and not over tests of fields.

use core::cmp::Ordering;

use jiff::Timestamp;

use crate::field::Field;
use crate::prelude::*;
use crate::store::Store;
use crate::values::clock::Clock;
use crate::writes::conversion::flag;

#[derive(Debug, Clone, PartialEq)]
pub enum Filter {
    All(Vec<Filter>),
    Any(Vec<Filter>),
    Not(Box<Filter>),
    Test(Test),
}

impl Default for Filter {
    fn default() -> Self {
        Self::All(Vec::new())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    /// To one of the operands.
    Equal,
    /// A list has each of the operands.
    HasAll,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Between,
    Contains,
    StartsWith,
    EndsWith,
    /// With `%` or `*` for any text.
    Like,
    /// A regular expression that is no more than anchors and `.*`.
    Matches,
    /// Each word of the operand is in one of the fields.
    Words,
    /// Each word of the operand starts a word of one of the fields.
    Prefixes,
    /// It has no value, if the operand is true.
    IsEmpty,
}

/// A test without its operands.
#[derive(Debug, Clone, PartialEq)]
pub struct Comparison {
    /// It holds if it does for one of them.
    pub fields: Vec<Field>,
    pub operator: Operator,
    pub is_negated: bool,
    pub ignores_case: bool,
    /// Whether one text may list several operands, as in `a,b`.
    pub splits: bool,
    /// Whether an entity without a value fails even a negated test, as in SQL.
    pub skips_nulls: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Test {
    pub comparison: Comparison,
    pub operands: Vec<Operand>,
}

/// A value to compare with, in each type that it can be read as.
#[derive(Debug, Clone, PartialEq)]
pub struct Operand {
    pub text: String,
    pub number: Option<f64>,
    time: Option<Timestamp>,
}

impl Filter {
    pub fn admits(&self, fields: &Json, store: &Store) -> bool {
        match self {
            Self::All(parts) => parts.iter().all(|part| part.admits(fields, store)),
            Self::Any(parts) => {
                parts.is_empty() || parts.iter().any(|part| part.admits(fields, store))
            }
            Self::Not(inner) => !inner.admits(fields, store),
            Self::Test(test) => test.admits(fields, store),
        }
    }

    pub fn tests(&self) -> Vec<&Test> {
        match self {
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::tests).collect(),
            Self::Not(inner) => inner.tests(),
            Self::Test(test) => vec![test],
        }
    }

    /// The parts that must all hold.
    pub fn conjuncts(&self) -> Vec<&Self> {
        match self {
            Self::All(parts) => parts.iter().flat_map(Self::conjuncts).collect(),
            _ => vec![self],
        }
    }
}

impl Comparison {
    pub fn new(field: &Field, operator: Operator) -> Self {
        Self {
            fields: vec![field.clone()],
            operator,
            is_negated: false,
            ignores_case: false,
            splits: false,
            skips_nulls: false,
        }
    }

    pub fn with(&self, value: &Json) -> Test {
        let texts = value.items().iter().filter_map(Json::to_text);
        let listed = texts.flat_map(|text| match self.operator {
            Operator::Words | Operator::Prefixes => {
                Vec::from_iter(text.split_whitespace().map(str::to_owned))
            }
            _ if self.splits => text
                .trim_matches(['(', ')', '{', '}'])
                .split([',', '|'])
                .map(|part| part.trim().trim_matches('"').to_owned())
                .collect(),
            _ => vec![text.into_owned()],
        });
        let operands = listed.map(|text| {
            let value = Json::from(text.as_str());
            Operand {
                number: value.to_number(),
                time: Clock::of(&value).map(|clock| clock.time),
                text: if self.ignores_case {
                    text.to_lowercase()
                } else {
                    text
                },
            }
        });
        Test {
            comparison: self.clone(),
            operands: operands.collect(),
        }
    }
}

impl Test {
    pub fn admits(&self, fields: &Json, store: &Store) -> bool {
        let Comparison {
            operator,
            is_negated,
            skips_nulls,
            ..
        } = self.comparison;
        let any = |test: &mut dyn FnMut(&Json) -> bool| {
            self.comparison
                .fields
                .iter()
                .any(|field| field.any(fields, store, test))
        };
        let has_value = || any(&mut |value| !value.is_null());
        let passes = |operand: &Operand| {
            any(&mut |value| self.passes(value, operator, operand))
                || (operator == Operator::Equal && operand.text == "null" && !has_value())
        };
        let holds = match (operator, &self.operands[..]) {
            (Operator::IsEmpty, operands) => {
                any(&mut |value| !value.is_null() && value.as_str() != Some(""))
                    != operands
                        .first()
                        .is_none_or(|operand| flag(&operand.text) != Some(false))
            }
            (Operator::Between, [low, high]) => any(&mut |value| {
                self.passes(value, Operator::AtLeast, low)
                    && self.passes(value, Operator::AtMost, high)
            }),
            (Operator::HasAll | Operator::Words | Operator::Prefixes, operands) => {
                operands.iter().all(passes)
            }
            (_, operands) => operands.iter().any(passes),
        };
        holds != is_negated && (!skips_nulls || has_value())
    }

    fn passes(&self, value: &Json, operator: Operator, operand: &Operand) -> bool {
        let Some(text) = value.to_text().filter(|_| !value.is_null()) else {
            return false;
        };
        let text = if self.comparison.ignores_case {
            text.to_lowercase().into()
        } else {
            text
        };
        let order = || match (value, operand.number, operand.time) {
            (Json::Bool(is_true), ..) => flag(&operand.text).map(|wanted| is_true.cmp(&wanted)),
            (Json::Number(_), None, None) => flag(&operand.text)
                .and_then(|wanted| value.as_f64()?.partial_cmp(&f64::from(u8::from(wanted)))),
            (_, Some(number), _) if value.to_number().is_some() && text.len() < 16 => {
                value.to_number()?.partial_cmp(&number)
            }
            (_, _, Some(time)) if Clock::of(value).is_some() => {
                Some(Clock::of(value)?.time.cmp(&time))
            }
            _ => Some(text.as_ref().cmp(operand.text.as_str())),
        };
        match operator {
            Operator::Equal | Operator::HasAll => {
                text == operand.text || order() == Some(Ordering::Equal)
            }
            Operator::Less => order().is_some_and(Ordering::is_lt),
            Operator::AtMost => order().is_some_and(Ordering::is_le),
            Operator::Greater => order().is_some_and(Ordering::is_gt),
            Operator::AtLeast => order().is_some_and(Ordering::is_ge),
            Operator::Contains | Operator::Words => text.contains(&operand.text),
            Operator::StartsWith => text.starts_with(&operand.text),
            Operator::EndsWith => text.ends_with(&operand.text),
            Operator::Prefixes => text
                .split(|character: char| !character.is_alphanumeric())
                .any(|word| word.starts_with(&operand.text)),
            Operator::Like => is_like(&text, &operand.text),
            Operator::Matches => {
                let (start, end) = (
                    if operand.text.starts_with('^') {
                        ""
                    } else {
                        "*"
                    },
                    if operand.text.ends_with('$') { "" } else { "*" },
                );
                is_like(
                    &text,
                    &format!(
                        "{start}{}{end}",
                        operand
                            .text
                            .trim_matches(['^', '$'])
                            .replace(".*", "*")
                            .replace("\\Q", "")
                            .replace("\\E", "")
                    ),
                )
            }
            Operator::Between | Operator::IsEmpty => false,
        }
    }
}

/// Whether text fits a pattern of SQL's `LIKE`, or a glob.
fn is_like(text: &str, pattern: &str) -> bool {
    let mut pieces = pattern.split(['%', '*']);
    let Some(mut rest) = pieces.next().and_then(|first| text.strip_prefix(first)) else {
        return false;
    };
    let Some(last) = pieces.next_back() else {
        return rest.is_empty();
    };
    for piece in pieces {
        let Some((_, after)) = rest.split_once(piece) else {
            return false;
        };
        rest = after;
    }
    rest.ends_with(last)
}
