//! What the parameters of a list's query do: filter, search, sort and page.

mod candidates;
mod dialect;
mod expression;
mod fields;
mod learn;
pub mod names;
mod order;
mod role;
mod test;

pub use dialect::{Dialect, Page, Rows};
pub use fields::{Fields, catalog};
pub use learn::{Effort, Listing, learn};
pub use order::{Collation, Rank};
pub use role::{Demand, Role};
pub use test::Test;

use super::data::call::Ask;
use super::data::path::Path;
use super::data::value::{Json, Map, Name};
use crate::api::Rules;
use crate::prelude::*;

/// A name in a query, with every value that it is given.
#[derive(Debug, Clone)]
pub struct Parameter {
    pub name: Name,
    pub values: Vec<Name>,
}

impl Parameter {
    pub fn joined(&self) -> Name {
        if let [only] = self.values.as_slice() { only.clone() } else { self.values.join(",").into() }
    }

    /// Its value, if that is one safe integer.
    pub fn integer(&self) -> Option<i64> {
        self.joined().parse().ok().filter(|own: &i64| own.unsigned_abs() < 1 << 53)
    }
}

/// The extended rules read `a[]=1` as `a=1`, and `a={"b":1}` as `a[b]=1`.
pub fn parameters(ask: &Ask, rules: Rules) -> Vec<Parameter> {
    let mut grouped = Map::<Name, Vec<Name>>::default();
    for pair in &ask.query {
        let mut add = |name: Name, value| grouped.entry(name).or_default().push(value);
        let is_nested = rules == Rules::Extended && pair.value.starts_with(['{', '[']);
        match is_nested.then(|| serde_json::from_str::<Json>(&pair.value).ok()).flatten() {
            Some(nested) if nested.is_blank() => {}
            Some(nested) => {
                for (path, leaf) in Path::leaves(&nested, 4) {
                    let name =
                        path.0.iter().fold(pair.name.to_string(), |name, step| format!("{name}[{step}]"));
                    let spelled = |own: &Json| own.spelled().map_or_else(|| pair.value.clone(), Name::from);
                    leaf.each().iter().for_each(|own| add(name.as_str().into(), spelled(own)));
                }
            }
            None => add(
                unindexed(&pair.name).filter(|_| rules == Rules::Extended).unwrap_or(pair.name.clone()),
                pair.value.clone(),
            ),
        }
    }
    grouped.into_iter().map(|(name, values)| Parameter { name, values }).collect()
}

fn unindexed(name: &str) -> Option<Name> {
    let stem = name.strip_suffix(']')?.trim_end_matches(|c: char| c.is_ascii_digit());
    stem.strip_suffix('[').map(Name::from)
}
