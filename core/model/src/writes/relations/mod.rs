//! Learns the [`Effects`] that the recorded entities show: counts, mirrors, and what a delete does to what refers to it.
//!
//! The references between kinds go in, and come out as part of the effects.

mod counters;
mod deletes;
mod mirrors;

use super::effects::Effects;
use super::references::Reference;
use super::twins;
use crate::census::Census;
use crate::history::EntityHistory;
use crate::prelude::*;
use crate::schema::Schema;
use crate::store::Store;
use crate::visit::Visit;

/// How many entities of a kind are looked at.
const SAMPLES: usize = 60;

/// `preexisting` has the entities that no recorded write made.
pub fn learn(
    visit: &Visit,
    schema: &Schema,
    census: &Census<'_>,
    preexisting: &Store,
    histories: &[EntityHistory<'_>],
    references: Vec<Reference>,
) -> Effects {
    let counters = counters::learn(schema, &references, [preexisting, &census.store]);
    let mirrors = mirrors::learn(schema, &references, [&census.store, preexisting]);
    let evidence = deletes::Evidence {
        visit,
        schema,
        census,
        preexisting,
        histories,
    };
    let on_deletes = evidence.learn(&references, &mirrors);
    Effects {
        references,
        on_deletes,
        counters,
        mirrors,
        twins: twins::learn(schema, &census.store),
        ..Effects::default()
    }
}
