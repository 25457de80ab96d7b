//! The order of a list.

use core::cmp::Ordering;

use afterwire_api::Rules;
use afterwire_base::prelude::*;
use serde::Serialize;

use super::fields::Fields;
use super::names;
use crate::state::data::clock::Clock;
use crate::state::data::path::Path;
use crate::state::data::text::compare_folded;
use crate::state::data::value::{Json, Object};

#[derive(Debug, Clone, PartialEq)]
pub struct Key {
    pub field: Path,
    /// `None` where the value does not say.
    pub is_descending: Option<bool>,
}

impl Key {
    /// Reads `name`, `-name`, `name:desc` or `name-ASC`. The extended rules take several, parted by commas.
    pub fn parse(text: &str, fields: &Fields) -> Option<Vec<Self>> {
        let mut keys = Vec::<Self>::new();
        for item in text
            .split(|c| c == ',' && fields.rules == Rules::Extended)
            .map(str::trim)
        {
            let plain = |name, is_descending| {
                Some(Self {
                    field: fields.named(name)?.clone(),
                    is_descending,
                })
            };
            let suffixed = || {
                let (name, direction) = item.rsplit_once([':', '-', ' ', '.', '_', '|'])?;
                plain(name, Some(names::direction(direction)?))
            };
            match (
                item.split_at_checked(1)?,
                names::direction(item),
                keys.last_mut(),
            ) {
                (_, Some(is_descending), Some(last)) => last.is_descending = Some(is_descending),
                ((sign @ ("-" | "+"), name), ..) => keys.push(plain(name, Some(sign == "-"))?),
                _ => keys.push(suffixed().or_else(|| plain(item, None))?),
            }
        }
        Some(keys)
    }
}

/// How an application compares. The standard rules know only the default.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Collation {
    /// Capitals come before all small letters.
    pub by_code_point: bool,
    pub nulls_first: bool,
    /// A descending sort also turns its ties round.
    pub reverses_ties: bool,
}

impl Collation {
    /// The plainest first.
    pub fn all() -> impl Iterator<Item = Self> {
        [0, 1, 2, 4, 3, 5, 6, 7]
            .map(|bits| Self {
                by_code_point: bits & 1 > 0,
                nulls_first: bits & 2 > 0,
                reverses_ties: bits & 4 > 0,
            })
            .into_iter()
    }

    /// Sorts indexes into `rows`.
    pub fn sort(self, indexes: &mut [usize], rows: &[&Object], keys: &[Key], rules: Rules) {
        let column = |key: &Key| {
            Vec::from_iter(
                indexes
                    .iter()
                    .map(|&at| Rank::of(key.field.field(rows[at]), rules)),
            )
        };
        let columns: Vec<_> = keys.iter().map(column).collect();
        let reverses = self.reverses_ties && keys[0].is_descending == Some(true);
        let mut order: Vec<_> = (0..indexes.len()).collect();
        order.sort_unstable_by(|&own, &other| {
            let mut orderings = keys.iter().zip(&columns).map(|(key, ranks)| {
                let ordering = self.compare(&ranks[own], &ranks[other]);
                if key.is_descending == Some(true) {
                    ordering.reverse()
                } else {
                    ordering
                }
            });
            orderings.find(|own| own.is_ne()).unwrap_or(if reverses {
                other.cmp(&own)
            } else {
                own.cmp(&other)
            })
        });
        let sorted: Vec<_> = order.into_iter().map(|at| indexes[at]).collect();
        indexes.copy_from_slice(&sorted);
    }

    pub fn compare(self, own: &Rank<'_>, other: &Rank<'_>) -> Ordering {
        let class = |rank: &Rank<'_>| match rank {
            Rank::Null => {
                if self.nulls_first {
                    0
                } else {
                    4
                }
            }
            Rank::Number(_) => 1,
            Rank::Time(_) => 2,
            Rank::Text(_) => 3,
        };
        match (own, other) {
            (Rank::Number(own), Rank::Number(other)) => own.total_cmp(other),
            (Rank::Time(own), Rank::Time(other)) => own.cmp(other),
            (Rank::Text(own), Rank::Text(other)) if self.by_code_point => own.cmp(other),
            (Rank::Text(own), Rank::Text(other)) => compare_folded(own, other),
            _ => class(own).cmp(&class(other)),
        }
    }
}

/// A value, as far as its order goes.
pub enum Rank<'v> {
    Null,
    Number(f64),
    Time(jiff::Timestamp),
    Text(&'v str),
}

impl<'v> Rank<'v> {
    /// The extended rules also read the numbers and times that strings spell.
    pub fn of(value: Option<&'v Json>, rules: Rules) -> Self {
        match value {
            Some(Json::Bool(is_true)) => Self::Number(u8::from(*is_true).into()),
            Some(Json::Text(text)) if rules == Rules::Standard => Self::Text(text),
            Some(value) => value
                .numeric()
                .map(Self::Number)
                .or_else(|| Clock::of(value, rules).map(|clock| Self::Time(clock.time)))
                .or_else(|| value.str().map(Self::Text))
                .unwrap_or(Self::Null),
            None => Self::Null,
        }
    }
}
