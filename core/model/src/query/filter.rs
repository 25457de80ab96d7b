//! Filters: trees of and, or and not over tests of fields.
//!
//! A filter takes the fields of an entity, and says whether a list shows it.

use core::cmp::Ordering;

use jiff::Timestamp;

use crate::field::Field;
use crate::prelude::*;
use crate::store::Store;
use crate::values::clock::Clock;
use crate::values::text::from_base64_of_any_length;
use crate::writes::conversion::flag;

/// Longer numbers, such as ids, are compared as text, since an `f64` may not hold all their digits.
const LONGEST_EXACT_NUMBER: usize = 15;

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
    /// Whether both sides are base64, and what they stand for is compared.
    pub decodes: bool,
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
            decodes: false,
        }
    }

    /// The test that compares with a parameter's value, or with each item of it.
    pub fn with(&self, value: &Json) -> Test {
        let texts = value.items().iter().filter_map(Json::to_text);
        let pieces = texts.flat_map(|text| self.split(&text));
        let operands =
            pieces.map(|text| Operand::new(self.decoded(&text).unwrap_or(text), self.ignores_case));
        Test {
            comparison: self.clone(),
            operands: operands.collect(),
        }
    }

    fn decoded(&self, text: &str) -> Option<String> {
        self.decodes.then(|| from_base64_of_any_length(text))?
    }

    /// The operands in one text: the words of a search, the items of `(a,"b")` or `a|b`, or else all of it.
    fn split(&self, text: &str) -> Vec<String> {
        if matches!(self.operator, Operator::Words | Operator::Prefixes) {
            return text.split_whitespace().map(str::to_owned).collect();
        }
        if !self.splits {
            return vec![text.to_owned()];
        }
        let items = text.trim_matches(['(', ')', '{', '}']).split([',', '|']);
        items
            .map(|item| item.trim().trim_matches('"').to_owned())
            .collect()
    }
}

impl Operand {
    fn new(text: String, ignores_case: bool) -> Self {
        let value = Json::from(text.as_str());
        Self {
            number: value.to_number(),
            time: Clock::of(&value).map(|clock| clock.time),
            text: if ignores_case {
                text.to_lowercase()
            } else {
                text
            },
        }
    }

    /// How a value compares with this: as a flag, a number or a time if both are one, or else by its `text`.
    fn order_of(&self, value: &Json, text: &str) -> Option<Ordering> {
        if let Json::Bool(is_true) = value {
            return Some(is_true.cmp(&flag(&self.text)?));
        }
        if matches!(value, Json::Number(_)) && self.number.is_none() && self.time.is_none() {
            // `active=true` finds an `active` that is stored as 1.
            let bit = u8::from(flag(&self.text)?);
            return value.as_f64()?.partial_cmp(&f64::from(bit));
        }
        if let Some(operand) = self.number
            && let Some(number) = value.to_number()
            && text.len() <= LONGEST_EXACT_NUMBER
        {
            return number.partial_cmp(&operand);
        }
        if let Some(operand) = self.time
            && let Some(clock) = Clock::of(value)
        {
            return Some(clock.time.cmp(&operand));
        }
        Some(text.cmp(self.text.as_str()))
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
        let any_value = |test: &mut dyn FnMut(&Json) -> bool| {
            let mut compared = self.comparison.fields.iter();
            compared.any(|field| field.any(fields, store, test))
        };
        let has_value = || any_value(&mut |value| !value.is_null());
        let passes = |operand: &Operand| {
            let asks_for_null = operator == Operator::Equal && operand.text == "null";
            any_value(&mut |value| self.passes(value, operator, operand))
                || (asks_for_null && !has_value())
        };
        let holds = match (operator, &self.operands[..]) {
            (Operator::IsEmpty, operands) => {
                let is_empty =
                    !any_value(&mut |value| !value.is_null() && value.as_str() != Some(""));
                let wanted = operands.first().and_then(|operand| flag(&operand.text));
                is_empty == wanted.unwrap_or(true)
            }
            (Operator::Between, [low, high]) => any_value(&mut |value| {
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

    /// Whether one value stands to one operand as the operator asks. Null never does.
    fn passes(&self, value: &Json, operator: Operator, operand: &Operand) -> bool {
        if value.is_null() {
            return false;
        }
        let Some(mut text) = value.to_text() else {
            return false;
        };
        if let Some(decoded) = self.comparison.decoded(&text) {
            text = decoded.into();
        }
        if self.comparison.ignores_case {
            text = text.to_lowercase().into();
        }
        let order = || operand.order_of(value, &text);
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
            Operator::Matches => is_like(&text, &regex_to_glob(&operand.text)),
            Operator::Between | Operator::IsEmpty => false,
        }
    }
}

/// `a*b*` for `^a.*b`. It knows anchors and `.*`, drops the quotes `\Q` and `\E`, and takes all else as it stands.
fn regex_to_glob(regex: &str) -> String {
    let start = if regex.starts_with('^') { "" } else { "*" };
    let end = if regex.ends_with('$') { "" } else { "*" };
    let middle = regex
        .trim_matches(['^', '$'])
        .replace(".*", "*")
        .replace("\\Q", "")
        .replace("\\E", "");
    format!("{start}{middle}{end}")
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
