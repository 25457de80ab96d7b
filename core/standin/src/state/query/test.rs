//! What an entity must be like to be listed.

use core::cmp::Ordering;

use afterwire_api::Rules;
use afterwire_base::prelude::*;
use serde::Serialize;

use crate::state::data::clock::Clock;
use crate::state::data::path::Path;
use crate::state::data::text::{compare_folded, is_among, words};
use crate::state::data::value::{Json, Name, Object, decimal};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Operator {
    Equals,
    EqualsFolded,
    /// Equals one of several.
    In,
    /// A list that holds each of several.
    HasAll,
    Above,
    AtLeast,
    Below,
    AtMost,
    Between,
    /// Has the text in it, in any case, or fits it if it has `*` or `%`.
    Contains,
    ContainsExactly,
    StartsWith,
    EndsWith,
    /// Is null, or is not, as the operand says.
    IsNull,
}

/// An operator, its spellings, and those of its opposite. Words are without case or punctuation.
const SPELLINGS: &[(Operator, &str, &str)] = &[
    (
        Operator::Equals,
        "= == : eq equal equals exact is",
        "!= <> ne neq",
    ),
    (Operator::EqualsFolded, "iexact ieq eqi", "nei"),
    (
        Operator::In,
        "in inq any oneof anyof containsany",
        "nin exclude out",
    ),
    (Operator::HasAll, "all cs allof arraycontains", ""),
    (Operator::Above, "> gt after above greaterthan", ""),
    (Operator::AtLeast, ">= gte ge gteq min from since start", ""),
    (Operator::Below, "< lt before below lessthan", ""),
    (Operator::AtMost, "<= lte le lteq max to until end", ""),
    (Operator::Between, "between range", ""),
    (
        Operator::Contains,
        "~ like ilike contains icontains containsi cont search match regex",
        "!~ nlike ncontains",
    ),
    (
        Operator::StartsWith,
        "startswith istartswith starts prefix",
        "",
    ),
    (Operator::EndsWith, "endswith iendswith ends suffix", ""),
    (Operator::IsNull, "isnull null", "exists has nnull"),
];

/// An operator, or its opposite.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Comparison {
    pub operator: Operator,
    #[serde(skip_serializing_if = "core::ops::Not::not")]
    pub negated: bool,
}

impl Comparison {
    pub const EQUALS: Self = Self {
        operator: Operator::Equals,
        negated: false,
    };

    pub fn spelled(text: &str) -> Option<Self> {
        let word = if text.contains(char::is_alphabetic) {
            words(text).concat()
        } else {
            text.into()
        };
        let row = SPELLINGS
            .iter()
            .find(|(_, own, opposite)| is_among(&word, own) || is_among(&word, opposite));
        match row {
            Some(&(operator, _, opposite)) => Some(Self {
                operator,
                negated: is_among(&word, opposite),
            }),
            None if word.is_empty() => Some(Self::EQUALS),
            None => Self::spelled(word.strip_prefix("not")?).map(|own| Self {
                negated: !own.negated,
                ..own
            }),
        }
    }

    /// What else an application may mean by the same spelling, the likeliest first.
    pub fn readings(self) -> impl Iterator<Item = Self> {
        let others: &[_] = match self.operator {
            Operator::Equals => &[
                Operator::In,
                Operator::HasAll,
                Operator::EqualsFolded,
                Operator::Contains,
            ],
            Operator::Contains => &[Operator::ContainsExactly],
            Operator::AtLeast => &[Operator::Above],
            Operator::AtMost => &[Operator::Below],
            Operator::Above => &[Operator::AtLeast],
            Operator::Below => &[Operator::AtMost],
            _ => &[],
        };
        [self].into_iter().chain(
            others
                .iter()
                .map(move |&operator| Self { operator, ..self }),
        )
    }

    /// The test of `field` against `values`. Where several are meant, commas part them too.
    pub fn test(self, field: &Path, values: &[Name], rules: Rules) -> Test {
        let is_several = matches!(
            self.operator,
            Operator::In | Operator::HasAll | Operator::Between
        );
        let split = |value: &Name| -> Vec<Name> {
            let items = value
                .trim_start_matches(['(', '[', '{'])
                .trim_end_matches([')', ']', '}'])
                .split(',');
            items
                .map(|item| item.trim().trim_matches('"').into())
                .collect()
        };
        let operands = if is_several {
            values.iter().flat_map(split).collect()
        } else {
            values.to_vec()
        };
        let test = Test::Field {
            field: field.clone(),
            operator: self.operator,
            operands,
            rules,
        };
        if self.negated {
            Test::Not(test.into())
        } else {
            test
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Test {
    Field {
        field: Path,
        operator: Operator,
        operands: Vec<Name>,
        rules: Rules,
    },
    Any(Vec<Test>),
    All(Vec<Test>),
    Not(Box<Test>),
}

impl Test {
    /// That one of `fields` has `term` in it.
    pub fn search<'f>(fields: impl IntoIterator<Item = &'f Path>, term: &str) -> Self {
        let contains = |field: &Path| Self::Field {
            field: field.clone(),
            operator: Operator::Contains,
            operands: vec![term.into()],
            rules: Rules::Standard,
        };
        Self::Any(fields.into_iter().map(contains).collect())
    }

    pub fn passes(&self, fields: &Object) -> bool {
        match self {
            Self::Any(tests) => tests.iter().any(|test| test.passes(fields)),
            Self::All(tests) => tests.iter().all(|test| test.passes(fields)),
            Self::Not(test) => !test.passes(fields),
            Self::Field {
                field,
                operator,
                operands,
                rules,
            } => {
                let holds = |operator, operand: &Name| {
                    field.any(fields, &|value| holds(value, operator, operand, *rules))
                };
                match (operator, operands.as_slice()) {
                    (Operator::In, _) => operands.iter().any(|own| holds(Operator::Equals, own)),
                    (Operator::Between, [low, high]) => {
                        holds(Operator::AtLeast, low) && holds(Operator::AtMost, high)
                    }
                    (Operator::IsNull, [wanted]) => {
                        field.any(fields, &|own| !own.is_null()) != is_true(wanted)
                    }
                    _ => operands.iter().all(|own| holds(*operator, own)),
                }
            }
        }
    }

    /// The field that it orders by something that is no number, though an entity has a number there.
    pub fn misfit(&self, fields: &Object) -> Option<&Path> {
        match self {
            Self::Field {
                field,
                operator,
                operands,
                ..
            } => {
                let orders = [
                    Operator::Above,
                    Operator::AtLeast,
                    Operator::Below,
                    Operator::AtMost,
                    Operator::Between,
                ]
                .contains(operator);
                let is_odd = |own: &Name| {
                    decimal(own).is_none()
                        && Clock::of(&Json::Text(own.clone()), Rules::Extended).is_none()
                };
                (orders
                    && field.any(fields, &|own| own.float().is_some())
                    && operands.iter().any(is_odd))
                .then_some(field)
            }
            Self::Any(tests) | Self::All(tests) => {
                tests.iter().find_map(|test| test.misfit(fields))
            }
            Self::Not(test) => test.misfit(fields),
        }
    }

    /// Whether it looks at that field.
    pub fn concerns(&self, wanted: &Path) -> bool {
        match self {
            Self::Field { field, .. } => field == wanted,
            Self::Any(tests) | Self::All(tests) => tests.iter().any(|test| test.concerns(wanted)),
            Self::Not(test) => test.concerns(wanted),
        }
    }
}

pub fn is_true(text: &str) -> bool {
    is_among(&text.to_ascii_lowercase(), "true 1 yes on") || text.is_empty()
}

fn holds(value: &Json, operator: Operator, operand: &str, rules: Rules) -> bool {
    if let Json::List(items) = value {
        let names = |item| {
            ["id", "slug", "name"]
                .into_iter()
                .filter_map(move |name| Json::get(item, name))
        };
        let named = items
            .iter()
            .flat_map(names)
            .filter(|_| operator != Operator::Contains);
        return items
            .iter()
            .chain(named)
            .any(|item| item.is_scalar() && holds(item, operator, operand, rules));
    }
    let folded = || Some((value.str()?.to_lowercase(), operand.to_lowercase()));
    let is = |wanted: fn(Ordering) -> bool| compare(value, operand).is_some_and(wanted);
    match operator {
        Operator::Above => is(Ordering::is_gt),
        Operator::AtLeast => is(Ordering::is_ge),
        Operator::Below => is(Ordering::is_lt),
        Operator::AtMost => is(Ordering::is_le),
        Operator::EqualsFolded => value
            .spelled()
            .is_some_and(|own| compare_folded(&own, operand).is_eq()),
        Operator::Contains => folded().is_some_and(|(text, term)| fits(&text, &term, rules)),
        Operator::ContainsExactly => value.str().is_some_and(|text| fits(text, operand, rules)),
        Operator::StartsWith => folded().is_some_and(|(text, term)| text.starts_with(&term)),
        Operator::EndsWith => folded().is_some_and(|(text, term)| text.ends_with(&term)),
        _ => match (value, rules) {
            (Json::Bool(own), Rules::Extended) => is_among(
                &operand.to_ascii_lowercase(),
                if *own { "true 1" } else { "false 0" },
            ),
            (Json::Number(_), Rules::Extended) => value.float() == decimal(operand),
            _ => value.spelled().is_some_and(|own| own == operand),
        },
    }
}

fn compare(value: &Json, operand: &str) -> Option<Ordering> {
    let time = |value: &Json| Clock::of(value, Rules::Extended).map(|clock| clock.time);
    match (value.numeric(), decimal(operand)) {
        (Some(own), Some(other)) => own.partial_cmp(&other),
        _ => time(value)
            .zip(time(&operand.into()))
            .map(|(own, other)| own.cmp(&other))
            .or_else(|| Some(value.str()?.cmp(operand))),
    }
}

fn fits(text: &str, pattern: &str, rules: Rules) -> bool {
    let pieces: Vec<_> = pattern.split(['*', '%']).collect();
    let ([first, middle @ .., last], Rules::Extended) = (pieces.as_slice(), rules) else {
        return text.contains(pattern);
    };
    let inside = text
        .strip_prefix(first)
        .and_then(|rest| rest.strip_suffix(last));
    inside
        .and_then(|rest| {
            middle
                .iter()
                .try_fold(rest, |rest, piece| Some(rest.split_once(piece)?.1))
        })
        .is_some()
}
