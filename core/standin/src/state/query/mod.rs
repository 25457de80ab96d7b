//! What the parameters of a list's query do: filter, search, sort and page.
//!
//! A parameter's name suggests its [`Role`](role::Role), and the recorded list has to bear that out. The roles of a
//! request make a [`Selection`], which picks a [`Page`] from a collection, both to check a recording and to serve.

mod candidates;
mod combinations;
mod condition;
mod learn;
pub mod names;
mod order;
mod role;
mod roles;
mod selection;

use afterwire_api::value::{Map, Name, Object};
use afterwire_base::prelude::*;
pub use combinations::Effort;
pub use learn::learn;
pub use order::Collation;
pub use roles::Roles;
pub use selection::{Page, Selection};

use super::data::call::{Call, Request};
use super::data::store::Entities;

/// An entity's index in its collection.
pub type Row = usize;

/// A recorded list, and the collection that it was drawn from.
pub struct Listing<'l> {
    pub call: &'l Call,
    pub entities: &'l Entities,
    pub listed: Vec<Row>,
}

impl Listing<'_> {
    fn listed_fields(&self) -> impl Iterator<Item = &Object> {
        self.listed.iter().map(|&row| &*self.entities[row].fields)
    }
}

/// A name in a query, with every value that it is given.
#[derive(Debug, Clone)]
struct Parameter {
    name: Name,
    values: Vec<Name>,
}

impl Parameter {
    fn all_in(request: &Request) -> Vec<Self> {
        let mut grouped = Map::<Name, Vec<Name>>::default();
        for pair in &request.query {
            grouped
                .entry(pair.name.clone())
                .or_default()
                .push(pair.value.clone());
        }
        grouped
            .into_iter()
            .map(|(name, values)| Self { name, values })
            .collect()
    }

    /// Its values, with commas between them.
    fn text(&self) -> Name {
        match self.values.as_slice() {
            [only] => only.clone(),
            several => several.join(",").into(),
        }
    }

    /// Its value, if that is one integer that a float holds exactly.
    fn integer(&self) -> Option<i64> {
        let number: i64 = self.text().parse().ok()?;
        (number.unsigned_abs() < 1 << 53).then_some(number)
    }
}
