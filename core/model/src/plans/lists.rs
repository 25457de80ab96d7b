//! Learns the operations that list entities or count them.
//!
//! Their recorded calls go in. Out comes a [`List`] for each, with the contexts that its template is learned from. What the
//! calls show of extents, cursors and filter operators is noted in [`Plans`].

use afterwire_api::conventions::Protocol;

use super::{Plans, Sources, recorded_lists, tallies};
use crate::prelude::*;
use crate::query::Page;
use crate::query::dialect::{Choice, Role};
use crate::query::extent::Extent;
use crate::query::filter::Comparison;
use crate::query::learn::{Learned, Learner, RecordedList, Suggester};
use crate::schema::{Schema, Subject};
use crate::store::{KindId, Store};
use crate::template::context::Context;
use crate::visit::{Operation, OperationId, StepId};

/// From how many calls a list is learned at most.
pub(super) const MOST_CALLS: usize = 80;
/// How many entities those calls may look at between them. A large kind is learned from fewer calls.
const ENTITY_BUDGET: usize = 200_000;
/// So many calls are used however large the kind is.
const LEAST_CALLS: usize = 8;
/// How many entities give ideas for roles.
const SAMPLES: usize = 60;
/// With this many different filters or orders, the calls of a list bear each other out on which entities there are.
const CORROBORATING_QUERIES: usize = 3;

/// What is known of an operation that lists entities or counts them.
pub struct List {
    pub kind: KindId,
    pub learned: Learned,
    /// The most entities that one answer had.
    pub longest: usize,
    /// Whether it shows only figures of the entities, such as their number.
    pub is_tally: bool,
    /// Whether the order in which its entities were made is known.
    pub is_dated: bool,
    /// Whether its answers say how many match.
    pub states_total: bool,
    /// Whether it was seen to succeed with no entities.
    pub shows_empty: bool,
    /// Whether some recorded page had one after it, and whether some had one before it.
    pub has_seen: (bool, bool),
}

/// The recorded calls of an operation, each with what its plan makes of it.
pub type Contexts<'s> = Vec<(StepId, Context<'s>)>;

pub(super) type Lists<'s> = Map<OperationId, (List, Contexts<'s>)>;

pub(super) fn learn<'s>(sources: Sources<'s>, plans: &mut Plans) -> Lists<'s> {
    let reads = &sources.intents.reads;
    let mut lists = Map::default();
    for (&id, subject) in &sources.schema.subjects {
        if subject.is_list && reads.contains_key(&id) {
            lists.insert(id, learn_list(sources, plans, id, subject));
        }
    }
    share_roles(sources, &mut lists);
    for &id in reads.keys() {
        if sources.shows_at_most_a_document(id)
            && let Some(tally) = tallies::learn(sources, plans, id, &lists)
        {
            lists.insert(id, tally);
        }
    }
    lists
}

/// A suggester of roles for an operation's parameters, which looks at entities from all over the store.
pub fn suggester<'m>(
    schema: &'m Schema,
    operation: &'m Operation,
    kind: KindId,
    store: &'m Store,
) -> Suggester<'m> {
    let entities = store.entities(kind);
    let step = entities.len().div_ceil(SAMPLES).max(1);
    Suggester {
        kind: &schema.kinds[kind],
        operation,
        samples: entities
            .values()
            .step_by(step)
            .map(|entity| &entity.fields)
            .collect(),
        store,
    }
}

fn learn_list<'s>(
    sources: Sources<'s>,
    plans: &mut Plans,
    id: OperationId,
    subject: &Subject,
) -> (List, Contexts<'s>) {
    let Sources {
        visit,
        schema,
        census,
        ..
    } = sources;
    let kind = subject.kind;
    let all: Vec<RecordedList> = visit
        .successes_of(id)
        .filter_map(|(step, _)| recorded_lists::read(sources, step, subject))
        .collect();
    recorded_lists::note_cursors(sources, &all, kind, &mut plans.cursors);
    let longest = all.iter().map(|call| call.keys.len()).max().unwrap_or(0);
    let facts = recorded_lists::facts(sources, kind, &all);
    let affordable = ENTITY_BUDGET / census.store.entities(kind).len().max(1);
    let calls = choose(all, affordable.clamp(LEAST_CALLS, MOST_CALLS));

    let suggester = suggester(schema, &visit.operations[id], kind, &census.store);
    let learner = Learner::new(kind, &suggester, &plans.cursors, &calls);
    let mut learned = learner.learn(&facts);
    let pages = replay(&learner, &learned, &calls, &mut plans.extents[kind]);
    doubt_uncounted(&mut learned, &learner, &pages, &plans.extents[kind]);
    let mut contexts = page_contexts(sources, kind, pages);
    if contexts.is_empty() {
        let pages = calls
            .iter()
            .map(|call| (call, page_as_recorded(call, kind)));
        contexts = page_contexts(sources, kind, pages.collect());
    }
    note_operators(&learned, &suggester, &calls, &mut plans.operators);

    let shown_pages = || {
        contexts
            .iter()
            .filter_map(|(_, context)| context.page.as_ref())
    };
    let has_seen_next = shown_pages().any(Page::has_next);
    let has_seen_previous = shown_pages().any(|page| page.offset > 0);
    let list = List {
        kind,
        learned,
        longest,
        is_tally: false,
        is_dated: census.dated.contains(&kind),
        states_total: calls.iter().any(|call| call.total.is_some()),
        shows_empty: calls.iter().any(|call| call.keys.is_empty()),
        has_seen: (has_seen_next, has_seen_previous),
    };
    (list, contexts)
}

/// The page of each call that the learned dialect reproduces. Calls with only proved parameters add to `extent`.
fn replay<'c>(
    learner: &Learner<'_>,
    learned: &Learned,
    calls: &'c [RecordedList],
    extent: &mut Extent,
) -> Vec<(&'c RecordedList, Page)> {
    let reproduced: Vec<&RecordedList> = calls
        .iter()
        .filter(|call| learner.is_reproduced(&learned.dialect, call))
        .collect();
    let runs: Vec<_> = reproduced
        .iter()
        .map(|call| learner.run(&learned.dialect, call))
        .collect();
    let queries = runs.iter().map(|(query, _)| (&query.filter, &query.order));
    let is_corroborated = distinct(queries).len() >= CORROBORATING_QUERIES;

    let mut pages = Vec::new();
    for (call, (query, mut page)) in reproduced.into_iter().zip(runs) {
        let parameters = call.terms.parameters();
        if parameters
            .iter()
            .all(|parameter| learned.is_proved(parameter))
        {
            extent.add(call, &query, &page, is_corroborated);
        }
        page.unseen = match call.total {
            Some(total) => total - page.matching.len(),
            // A next page that the store cannot fill means at least one more entity.
            None => usize::from(call.has_more == Some(true) && !page.has_next()),
        };
        pages.push((call, page));
    }
    pages
}

/// Withdraws the proof of a filter that the total ignores: it has more than match, though all entities were seen.
fn doubt_uncounted(
    learned: &mut Learned,
    learner: &Learner<'_>,
    pages: &[(&RecordedList, Page)],
    extent: &Extent,
) {
    let (overcounted, others): (Vec<_>, Vec<_>) = pages.iter().partition(|(call, page)| {
        page.unseen > 0
            && call.total.is_some()
            && extent.has_all_of(&learner.run(&learned.dialect, call).0.filter)
    });
    let signatures = |pages: &[&(&RecordedList, Page)]| -> Set<Name> {
        let parameters = pages.iter().flat_map(|(call, _)| call.terms.parameters());
        parameters
            .map(|parameter| parameter.signature.clone())
            .collect()
    };
    for suspect in signatures(&overcounted).difference(&signatures(&others)) {
        learned.proved.shift_remove(suspect);
    }
}

/// A page of the entities that a call showed, for when no dialect gives those.
fn page_as_recorded(call: &RecordedList, kind: KindId) -> Page {
    let entities = call.store.entities(kind);
    let matching: Vec<usize> = call
        .keys
        .iter()
        .filter_map(|key| entities.get_index_of(key))
        .collect();
    Page {
        count: matching.len(),
        unseen: call.total.unwrap_or(0).saturating_sub(matching.len()),
        matching: matching.into(),
        ..Page::default()
    }
}

fn page_contexts<'s>(
    sources: Sources<'s>,
    kind: KindId,
    pages: Vec<(&RecordedList, Page)>,
) -> Contexts<'s> {
    let mut contexts = Vec::new();
    for (call, page) in pages {
        let Some(context) = sources.context(call.step) else {
            continue;
        };
        let mut context = context.with_rows(kind, page.rows(kind, &call.store));
        context.page = Some(page);
        contexts.push((call.step, context));
    }
    contexts
}

/// Notes how each proved operator of a filter language compares, unless it may also have had no effect.
fn note_operators(
    learned: &Learned,
    suggester: &Suggester<'_>,
    calls: &[RecordedList],
    operators: &mut Map<Vec<String>, Comparison>,
) {
    for parameter in calls.iter().flat_map(|call| call.terms.parameters()) {
        if !parameter.is_in_language || !learned.is_proved(parameter) {
            continue;
        }
        let signature = &parameter.signature;
        let may_be_inert = learned
            .rivals
            .contains(&Choice::Role(signature.clone(), Some(Role::Inert)));
        if !may_be_inert
            && let Some(Role::Filter(comparison)) = learned.dialect.roles.get(signature)
        {
            let words = suggester.naming(parameter).rest;
            operators.entry(words).or_insert(comparison.clone());
        }
    }
}

/// At most `most` calls: up to half for having a new set of parameters, and the others from all over the visit.
fn choose(all: Vec<RecordedList>, most: usize) -> Vec<RecordedList> {
    let count = all.len();
    let mut forms: Set<Vec<Name>> = Set::default();
    let is_new_form = |&index: &usize| {
        let parameters = all[index].terms.parameters();
        let signatures = parameters
            .iter()
            .map(|parameter| parameter.signature.clone());
        forms.insert(signatures.collect())
    };
    let mut chosen: Set<usize> = (0..count).filter(is_new_form).take(most / 2).collect();
    chosen.extend(spread((0..count).collect(), most - chosen.len()));
    all.into_iter()
        .enumerate()
        .filter(|(index, _)| chosen.contains(index))
        .map(|(_, call)| call)
        .collect()
}

/// The proved role of a parameter in one list, which other lists may take over.
struct SharedRole {
    /// The kind whose lists it is for. `None` if it is for all.
    kind: Option<KindId>,
    signature: Name,
    role: Role,
    rivals: Vec<Choice>,
}

/// Lets each list take the parameters that another was seen to take: any of a list of the same kind, and those of paging and
/// sorting of any list.
fn share_roles(sources: Sources<'_>, lists: &mut Lists<'_>) {
    let shared_roles = shared_roles(lists);
    for (id, (list, _)) in lists {
        let operation = &sources.visit.operations[*id];
        // Most procedures declare their arguments, and may lack another's. Routes and GraphQL fields are trusted to have it.
        let is_proved = operation.route().is_some() || operation.protocol == Protocol::GraphQl;
        for shared in &shared_roles {
            if shared.kind.is_none_or(|kind| kind == list.kind) {
                adopt(&mut list.learned, shared, is_proved);
            }
        }
    }
}

/// The roles that can be shared. Of those with the same kind and signature, the first.
fn shared_roles(lists: &Lists<'_>) -> Vec<SharedRole> {
    let mut shared: Vec<SharedRole> = Vec::new();
    for (list, _) in lists.values() {
        let learned = &list.learned;
        for (signature, role) in &learned.dialect.roles {
            let is_scope = signature.starts_with("path.") || &**signature == "parent";
            // A position means something else in each procedure.
            let is_position = signature.parse::<usize>().is_ok();
            if is_scope || is_position || !learned.proved.contains(signature) {
                continue;
            }
            let is_about_fields = matches!(
                role,
                Role::Filter(_)
                    | Role::Fixed(_)
                    | Role::Until(_)
                    | Role::SortBy(_)
                    | Role::Unfiltered
            );
            let kind = is_about_fields.then_some(list.kind);
            if shared
                .iter()
                .any(|known| known.kind == kind && known.signature == *signature)
            {
                continue;
            }
            let rivals = learned
                .rivals
                .iter()
                .filter(|rival| is_about(rival, signature));
            shared.push(SharedRole {
                kind,
                signature: signature.clone(),
                role: role.clone(),
                rivals: rivals.cloned().collect(),
            });
        }
    }
    shared
}

/// Gives a list a shared role that it lacks, or rules out rivals of the same role that it has.
fn adopt(learned: &mut Learned, shared: &SharedRole, is_proved: bool) {
    let signature = &shared.signature;
    match learned.dialect.roles.get(signature) {
        None => {
            learned
                .dialect
                .roles
                .insert(signature.clone(), shared.role.clone());
            learned.rivals.extend(shared.rivals.iter().cloned());
            if is_proved {
                learned.proved.insert(signature.clone());
            }
        }
        // A rival that never made a difference in this list may have been ruled out in the other.
        Some(role) if *role == shared.role => {
            learned
                .rivals
                .retain(|rival| !is_about(rival, signature) || shared.rivals.contains(rival));
        }
        Some(_) => {}
    }
}

/// Whether a choice is of a role for the parameter with this signature.
fn is_about(choice: &Choice, signature: &Name) -> bool {
    matches!(choice, Choice::Role(chosen_for, _) if chosen_for == signature)
}
