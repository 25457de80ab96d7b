//! What the parameters of a list's query do: filter, search, sort and page.

mod candidates;
mod combinations;
mod dialect;
mod expression;
mod fields;
mod learn;
pub mod names;
mod order;
mod role;
mod test;

use afterwire_api::Rules;
use afterwire_base::prelude::*;
pub use dialect::{Dialect, Page, Rows};
pub use fields::{Fields, catalog};
pub use learn::{Effort, Listing, learn};
pub use order::{Collation, Rank};
pub use role::{Demand, Role};
pub use test::Test;

use super::data::call::{Ask, Pair};
use super::data::path::Path;
use super::data::text::is_among;
use super::data::value::{Json, Map, Name};

/// A name in a query, with every value that it is given.
#[derive(Debug, Clone)]
pub struct Parameter {
    pub name: Name,
    pub values: Vec<Name>,
}

impl Parameter {
    pub fn joined(&self) -> Name {
        if let [only] = self.values.as_slice() {
            only.clone()
        } else {
            self.values.join(",").into()
        }
    }

    /// Its value, if that is one safe integer.
    pub fn integer(&self) -> Option<i64> {
        self.joined()
            .parse()
            .ok()
            .filter(|own: &i64| own.unsigned_abs() < 1 << 53)
    }
}

/// The extended rules read `a[]=1` as `a=1`, `a={"b":1}` as `a[b]=1`, and `fields[a]=true` as `fields=a`.
pub fn parameters(ask: &Ask, rules: Rules) -> Vec<Parameter> {
    let mut grouped = Map::<Name, Vec<Name>>::default();
    for pair in &ask.query {
        let pairs = if rules == Rules::Extended {
            unfolded(pair)
        } else {
            vec![(pair.name.clone(), pair.value.clone())]
        };
        pairs
            .into_iter()
            .for_each(|(name, value)| grouped.entry(name).or_default().push(value));
    }
    grouped
        .into_iter()
        .map(|(name, values)| Parameter { name, values })
        .collect()
}

fn unfolded(Pair { name, value, .. }: &Pair) -> Vec<(Name, Name)> {
    let Some(nested) = value
        .starts_with(['{', '['])
        .then(|| serde_json::from_str::<Json>(value).ok())
        .flatten()
    else {
        return vec![selection(
            unindexed(name).unwrap_or(name.clone()),
            value.clone(),
        )];
    };
    let mut pairs = Vec::new();
    for (path, leaf) in Path::leaves(&nested, 4)
        .into_iter()
        .filter(|_| !nested.is_blank())
    {
        let name = path
            .0
            .iter()
            .fold(name.to_string(), |name, step| format!("{name}[{step}]"));
        for item in leaf.each() {
            let (name, operands) = condition(item)
                .map_or((name.clone(), item), |(steps, operand)| {
                    (name.clone() + &steps, operand)
                });
            let spelled = |own: &Json| own.spelled().map_or_else(|| value.clone(), Name::from);
            pairs.extend(
                operands
                    .each()
                    .iter()
                    .map(|own| selection(name.as_str().into(), spelled(own))),
            );
        }
    }
    pairs
}

/// Reads `{"field": "a", "op": "ge", "value": 1}` as `[a][ge]` and its operand.
fn condition(item: &Json) -> Option<(String, &Json)> {
    let member = |names: &str| {
        item.members()
            .find(|(name, _)| is_among(name, names))
            .map(|(_, value)| value)
    };
    let (field, operator) = (
        member("field name column col property key")?.str()?,
        member("op opr operator type")?.str()?,
    );
    Some((format!("[{field}][{operator}]"), member("value val")?))
}

fn selection(name: Name, value: Name) -> (Name, Name) {
    match name.strip_suffix(']').and_then(|own| own.rsplit_once('[')) {
        Some((stem, field)) if names::selects(stem) && is_among(&value, "true 1") => {
            (stem.into(), field.into())
        }
        _ => (name, value),
    }
}

fn unindexed(name: &str) -> Option<Name> {
    let stem = name
        .strip_suffix(']')?
        .trim_end_matches(|c: char| c.is_ascii_digit());
    stem.strip_suffix('[').map(Name::from)
}
