//! Finds the fields that count or add up the entities which refer to theirs, such as a project's `open_issues`.

use super::SAMPLES;
use crate::names::{self, Likeness, Words};
use crate::prelude::*;
use crate::schema::{Kind, Schema};
use crate::store::{Entity, Store, UNSHOWN};
use crate::values::leaves;
use crate::writes::effects::{Counter, ReferenceId};
use crate::writes::references::Reference;

/// In the name of a field that counts something.
const COUNT: Words = Words(&["count", "total", "num", "number", "size"]);
/// How many different totals must come out right if a field's name suggests a count or a sum, and if it does not.
const VARIETY_WITH_HINT: usize = 2;
const VARIETY_WITHOUT_HINT: usize = 4;

/// An entity, and those that refer to it.
struct Family<'f> {
    parent: &'f Entity,
    children: Vec<(&'f Name, &'f Entity)>,
}

/// What a parent says, and what its known children add up to.
#[derive(PartialEq)]
struct Tally {
    stated: f64,
    known: f64,
}

/// The counters that either store shows. For each field, the first that is found stands.
pub fn learn(schema: &Schema, references: &[Reference], stores: [&Store; 2]) -> Vec<Counter> {
    let mut counters: Vec<Counter> = Vec::new();
    for (id, reference) in references.iter().enumerate() {
        for store in stores {
            let mut found = counters_in(schema, store, id, reference);
            found.retain(|counter| {
                !counters.iter().any(|known| {
                    known.field == counter.field && references[known.reference].to == reference.to
                })
            });
            counters.extend(found);
        }
    }
    counters
}

fn counters_in(
    schema: &Schema,
    store: &Store,
    id: ReferenceId,
    reference: &Reference,
) -> Vec<Counter> {
    let parents = store.entities(reference.to).values().take(SAMPLES);
    let families: Vec<_> = parents
        .map(|parent| Family {
            parent,
            children: reference.sources(&parent.fields, store),
        })
        .collect();
    // An entity that refers to itself, as a search hit does to its document, has each of its numbers as a sum.
    let is_own_child = |family: &Family<'_>| {
        family
            .children
            .iter()
            .any(|(_, child)| core::ptr::eq(*child, family.parent))
    };
    if commonest(families.iter().map(is_own_child)) == Some(true) {
        return Vec::new();
    }
    let fields = schema.kinds[reference.to].shape.leaves();
    fields
        .iter()
        .filter(|field| field.first() != UNSHOWN && !names::is_identity(field.last()))
        .filter_map(|field| explain(field, id, &schema.kinds[reference.from], &families))
        .collect()
}

/// The first that gives a parent's field, of: a count of some children, a count of all, and a sum.
fn explain(
    field: &Path,
    reference: ReferenceId,
    child: &Kind,
    families: &[Family<'_>],
) -> Option<Counter> {
    let stems = names::stems(&field.dotted());
    let names_child = has_noun(&stems, child);
    let is_count = names_child || COUNT.are_in(field.last());
    let counter = |condition, amount| Counter {
        reference,
        field: field.clone(),
        condition,
        amount,
    };

    let mut candidates = Vec::new();
    if is_count {
        for condition in conditions(&stems, families) {
            candidates.push(counter(Some(condition), None));
        }
    }
    candidates.push(counter(None, None));
    for amount in child.shape.leaves() {
        let is_key = names::is_identity(amount.last()) || child.links.contains_key(&amount);
        if !is_key && names::likeness(amount.last(), field.last()) > Likeness::None {
            candidates.push(counter(None, Some(amount)));
        }
    }

    candidates.into_iter().find(|counter| {
        let tallies = tallies(counter, families);
        if names_child {
            return is_mostly_exact(&tallies);
        }
        let has_hint = is_count || counter.amount.is_some();
        let least_variety = if has_hint {
            VARIETY_WITH_HINT
        } else {
            VARIETY_WITHOUT_HINT
        };
        tallies.iter().all(|tally| tally.stated == tally.known)
            && distinct(&tallies).len() >= least_variety
    })
}

/// Whether some run of a name's words is a noun of the kind, as in `open_pull_requests`.
fn has_noun(stems: &[String], kind: &Kind) -> bool {
    (1..=stems.len())
        .flat_map(|length| stems.windows(length))
        .any(|run| kind.nouns.contains(&run.concat()))
}

/// The values of children that a name mentions: `"state": "open"` or `"is_open": true` for `open_issues`.
fn conditions(stems: &[String], families: &[Family<'_>]) -> Vec<(Path, Json)> {
    let is_mentioned = |(path, value): &(Path, &Json)| match value {
        Json::Text(text) => stems.contains(&text.to_lowercase()),
        Json::Bool(true) => names::stems(path.last())
            .last()
            .is_some_and(|word| stems.contains(word)),
        _ => false,
    };
    let children = families
        .iter()
        .flat_map(|family| family.children.iter().take(SAMPLES));
    let mentioned = children
        .flat_map(|(_, child)| leaves(&child.fields))
        .filter(is_mentioned);
    distinct(mentioned.map(|(path, value)| (path, value.clone())))
}

fn tallies(counter: &Counter, families: &[Family<'_>]) -> Vec<Tally> {
    let tally = |family: &Family<'_>| {
        let stated = family.parent.get(&counter.field)?.as_f64()?;
        let shares = family
            .children
            .iter()
            .map(|(_, child)| counter.share(child));
        Some(Tally {
            stated,
            known: shares.sum(),
        })
    };
    families.iter().filter_map(tally).collect()
}

/// Whether half of the parents with known children state their total. The rest may have children that were not seen.
fn is_mostly_exact(tallies: &[Tally]) -> bool {
    let with_children = tallies.iter().filter(|tally| tally.known > 0.0);
    let exact = with_children
        .clone()
        .filter(|tally| tally.stated == tally.known)
        .count();
    exact > 0 && exact * 2 >= with_children.count()
}
