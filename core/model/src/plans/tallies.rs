//! Learns the reads that show no entities but figures of them, as `GET /books/count` does.
//!
//! Such a read and the learned lists go in. It becomes a [`List`] too if the dialect of one of them explains its figures.

use super::lists::{Contexts, List, Lists, MOST_CALLS, suggester};
use super::{Plans, Sources, successes};
use crate::names;
use crate::prelude::*;
use crate::query::dialect::{Choice, Dialect, Role, Source, value_signature};
use crate::query::learn::{Learned, Suggester};
use crate::query::terms::{self, Term};
use crate::reach::SUMMARY;
use crate::schema::Kind;
use crate::store::KindId;
use crate::template::learn::Habits;
use crate::values::scalars;
use crate::visit::{Operation, OperationId, Step};

/// How many of an operation's nouns may name the kind that it counts.
const NAMING_NOUNS: usize = 2;
/// How many lists are tried for a summary, whose name does not say what it counts.
const SUMMARY_DONORS: usize = 8;

/// Tries the lists of the kinds that the read is named after, each with its default filter and then without.
pub(super) fn learn<'s>(
    sources: Sources<'s>,
    plans: &mut Plans,
    id: OperationId,
    lists: &Lists<'s>,
) -> Option<(List, Contexts<'s>)> {
    let Sources { visit, schema, .. } = sources;
    let operation = &visit.operations[id];
    let true_lists = lists
        .values()
        .map(|(list, _)| list)
        .filter(|list| !list.is_tally);
    let mut donors: Vec<&List> = true_lists
        .clone()
        .filter(|list| is_named_after(operation, &schema.kinds[list.kind]))
        .collect();
    // A summary may count any kind, if it was seen to change.
    let bodies = visit.successes_of(id).map(|(_, step)| &step.response.body);
    if SUMMARY.are_in(&operation.label()) && sole(bodies).is_none() {
        donors.extend(true_lists.take(SUMMARY_DONORS));
    }

    for donor in donors {
        for keeps_default_filter in [true, false] {
            let mut learned = donor.learned.clone();
            if !keeps_default_filter {
                learned.dialect.default_filter = None;
            }
            learned
                .rivals
                .retain(|rival| matches!(rival, Choice::Role(..)));
            if let Some(tally) = try_dialect(sources, plans, id, donor.kind, learned) {
                return Some(tally);
            }
        }
    }
    None
}

/// The one number that a read such as `/books/count` answers with.
fn stated_count(operation: &Operation, step: &Step) -> Option<usize> {
    let is_count = names::words(&operation.label())
        .last()
        .is_some_and(|last| last == "count");
    let numbers = scalars(step.result()?).into_iter().filter_map(Json::as_i64);
    usize::try_from(sole(numbers)?).ok().filter(|_| is_count)
}

fn is_named_after(operation: &Operation, kind: &Kind) -> bool {
    let mut nouns = operation.nouns.iter().take(NAMING_NOUNS);
    nouns.any(|noun| {
        kind.nouns
            .iter()
            .any(|name| noun.starts_with(name.as_str()))
    })
}

/// The read as a tally of `kind`, if its answers have a figure of the entities that the dialect selects.
fn try_dialect<'s>(
    sources: Sources<'s>,
    plans: &mut Plans,
    id: OperationId,
    kind: KindId,
    mut learned: Learned,
) -> Option<(List, Contexts<'s>)> {
    let Sources {
        visit,
        schema,
        census,
        ..
    } = sources;
    let operation = &visit.operations[id];
    let catalog = &schema.kinds[kind].catalog;
    let suggester = suggester(schema, operation, kind, &census.store);
    let mut contexts = Vec::new();
    let mut extent = plans.extents[kind].clone();
    for (step_id, step) in spread(visit.successes_of(id).collect(), MOST_CALLS) {
        let terms = terms::read(&step.call.arguments, catalog, &operation.shaping);
        add_suggested_roles(&mut learned, &terms, &suggester);
        let mut context = sources.context(step_id)?;
        let source = Source {
            kind,
            catalog,
            store: context.store,
            cursors: &plans.cursors,
        };
        let (query, _) = learned.dialect.read(&terms, source);
        let mut page = query.run(kind, context.store);
        if let Some(count) = stated_count(operation, step)
            && is_named_after(operation, &schema.kinds[kind])
        {
            extent.add_count(&query, &page, count);
        }
        page.unseen = extent.unseen(&query.filter).unwrap_or(0);
        context.kind = kind;
        context.page = Some(page);
        contexts.push((step_id, context));
    }
    if is_under_one(&learned.dialect, &schema.kinds[kind]) {
        return None;
    }
    let samples = successes::samples(sources, &contexts);
    let template = successes::template(sources, id, Some(kind), &[], Habits::default(), &samples);
    if !template.has_tally() {
        return None;
    }
    plans.extents[kind] = extent;
    let list = List {
        kind,
        learned,
        longest: usize::MAX,
        is_tally: true,
        is_dated: true,
        states_total: true,
        shows_empty: true,
        has_seen: (true, true),
    };
    Some((list, contexts))
}

/// Gives each parameter that has no role the likeliest one. An inert one is proved only for the value that it has.
fn add_suggested_roles(learned: &mut Learned, terms: &Term, suggester: &Suggester<'_>) {
    let roles = &mut learned.dialect.roles;
    let mut unknown = terms.parameters();
    unknown.retain(|parameter| !roles.contains_key(&parameter.signature));
    for parameter in unknown {
        let (_, role) = suggester
            .roles(parameter, &[&parameter.value])
            .swap_remove(0);
        let proved = if role == Role::Inert {
            value_signature(parameter)
        } else {
            parameter.signature.clone()
        };
        learned.proved.insert(proved);
        roles.insert(parameter.signature.clone(), role);
    }
}

/// Whether the path names one entity of the kind. `/rooms/7/members` is under a room, and does not count rooms.
fn is_under_one(dialect: &Dialect, kind: &Kind) -> bool {
    dialect.roles.iter().any(|(signature, role)| {
        let Role::Filter(comparison) = role else {
            return false;
        };
        signature.starts_with("path.") && kind.identity == Some(comparison.fields[0].own_path())
    })
}
