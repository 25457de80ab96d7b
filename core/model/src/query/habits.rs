//! Takes the entities of a list and facts from its recordings, and gives the habits that it may have.
//!
//! A habit is what a list does without being asked: its default order, filter and page size, and how it compares values.

use super::candidates::{Ranked, Suggester, Tier};
use super::comparisons::PROSE;
use super::dialect::{Choice, Ties};
use super::filter::{Comparison, Operator, Test};
use super::order::{Basis, Collation, Nulls, SortKey};
use crate::census::creation_time;
use crate::field::Field;
use crate::names::{self, CREATED, MODIFIED, Words};
use crate::prelude::*;
use crate::values::clock::Clock;
use crate::values::numbering::Numbering;

/// Fields by which lists often hide entities.
const STATE: Words = Words(&[
    "state",
    "status",
    "stage",
    "active",
    "archived",
    "deleted",
    "closed",
    "published",
    "enabled",
    "hidden",
    "trashed",
    "visible",
    "draft",
]);
/// Fields, other than times and identities, by which lists are often sorted.
const USUALLY_SORTED: Words = Words(&["name", "title", "position", "order", "rank"]);
/// A field with more different values is no state.
const MOST_STATES: usize = 6;
/// How many fields are tried as a state. Each adds candidates, and each candidate takes time to try.
const MOST_STATE_FIELDS: usize = 80;
/// How many fields are tried as a sort key.
const MOST_SORT_FIELDS: usize = 60;
/// Fewer entities are too often in some order by chance.
const FEWEST_TO_SHOW_ORDER: usize = 4;

/// What the recordings of a list say of its habits.
pub struct ListFacts {
    /// The keys as the lists without a sorting parameter had them.
    pub order: Rc<Set<Name>>,
    /// The lengths of the longest lists.
    pub counts: Vec<usize>,
    /// The size of a page that an answer states, for a call that asks for none.
    pub stated_limit: Option<usize>,
    /// The tests that entities fail once a delete has only marked them.
    pub soft_deletes: Vec<Test>,
}

/// How likely a list is to be sorted by something. The likeliest is first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum SortRank {
    Identity,
    Age,
    Created,
    Modified,
    Plausible,
    Unlikely,
}

impl Suggester<'_> {
    /// For each habit of a list: the ways that it may be, the likeliest first.
    pub fn habits(&self, facts: &ListFacts) -> Vec<Ranked<Choice>> {
        let keys = self.sort_keys();
        let recorded = SortKey::new(Basis::Recorded(facts.order.clone()), false);
        let mut collations = vec![Collation::Bytes, Collation::IgnoreCase, Collation::Letters];
        if self.has_encoded_keys() {
            collations.insert(0, Collation::Decoded);
        }
        let nulls = [Nulls::Least, Nulls::Greatest, Nulls::Last];
        vec![
            default_limits(facts),
            default_orders(&keys, &recorded),
            self.default_filters(facts),
            longest_pages(facts),
            vec![
                (Tier::Named, Choice::Descends(false)),
                (Tier::Suggested, Choice::Descends(true)),
            ],
            tie_breaks(&keys, &recorded),
            all_named(collations.into_iter().map(Choice::Collation)),
            all_named([false, true].map(Choice::OrdersAsAsked)),
            all_named(nulls.map(Choice::Nulls)),
        ]
    }

    fn default_filters(&self, facts: &ListFacts) -> Ranked<Choice> {
        let soft_deletes = facts.soft_deletes.iter().cloned();
        let mut choices = all_named(soft_deletes.map(|test| Choice::DefaultFilter(Some(test))));
        choices.push((Tier::Named, Choice::DefaultFilter(None)));
        for test in self.state_tests() {
            let is_state = STATE.are_in(test.comparison.fields[0].last_name());
            choices.push((
                Tier::suggested_if(is_state),
                Choice::DefaultFilter(Some(test)),
            ));
        }
        choices
    }

    /// Tests of the fields that have few values, or may have none.
    pub(super) fn state_tests(&self) -> Vec<Test> {
        let mut fields: Vec<&Field> = self.shown_fields().collect();
        fields.sort_by_key(|field| (!STATE.are_in(field.last_name()), !field.is_direct()));
        let mut tests = Vec::new();
        for field in fields.into_iter().take(MOST_STATE_FIELDS) {
            let values = self.values(field);
            let present = || values.iter().filter(|value| !value.is_null());
            let states = distinct(present().filter(|value| value.is_scalar()));
            if is_state(field, &states, values.len()) {
                let equal = Comparison::new(field, Operator::Equal);
                let unequal = Comparison {
                    is_negated: true,
                    ..equal.clone()
                };
                for state in &states {
                    tests.extend([equal.with(state), unequal.with(state)]);
                }
            }
            let is_optional = !states.is_empty() && present().count() < self.samples.len();
            if field.is_direct() && is_optional {
                let is_empty = Comparison::new(field, Operator::IsEmpty);
                tests.extend([is_empty.with(&true.into()), is_empty.with(&false.into())]);
            }
        }
        tests
    }

    /// The keys that the list may be sorted by, in both directions, the likeliest first.
    pub(super) fn sort_keys(&self) -> Ranked<SortKey> {
        let mut bases: Vec<(SortRank, Basis)> = self
            .shown_fields()
            .filter(|field| field.is_direct() || PROSE.spell(field.last_name()))
            .filter_map(|field| Some((self.field_rank(field)?, Basis::Field(field.clone()))))
            .take(MOST_SORT_FIELDS)
            .collect();
        bases.push((self.age_rank(), Basis::Age));
        bases.sort_by_key(|(rank, _)| *rank);

        let mut keys = Vec::new();
        for (rank, basis) in bases {
            let tier = if rank == SortRank::Unlikely {
                Tier::Unnamed
            } else {
                Tier::Named
            };
            keys.push((tier, SortKey::new(basis.clone(), false)));
            keys.push((tier, SortKey::new(basis, true)));
        }
        keys
    }

    /// `None` if the field tells no two entities apart.
    fn field_rank(&self, field: &Field) -> Option<SortRank> {
        let values = self.values(field);
        if distinct(&values).len() < 2 {
            return None;
        }
        if !field.is_direct() {
            return Some(SortRank::Unlikely);
        }
        if self.is_identity(field) {
            // The table is in the order of numbered identities, so sorting by age covers those.
            let values: Vec<&Json> = values.iter().collect();
            let is_numbered = Numbering::of(&values).is_some();
            return Some(if is_numbered {
                SortRank::Unlikely
            } else {
                SortRank::Identity
            });
        }
        let name = field.last_name();
        let is_time = values.iter().any(|value| Clock::of(value).is_some());
        let shows_order = self.samples.len() >= FEWEST_TO_SHOW_ORDER;
        Some(if is_time && CREATED.are_in(name) {
            SortRank::Created
        } else if is_time && MODIFIED.are_in(name) {
            SortRank::Modified
        } else if shows_order && (is_time || USUALLY_SORTED.spell(name)) {
            SortRank::Plausible
        } else {
            SortRank::Unlikely
        })
    }

    /// Where entities do not show their age, the table has them as a list did. That it fits that list proves nothing.
    fn age_rank(&self) -> SortRank {
        let show_age = self.samples.iter().all(|fields| self.shows_age(fields));
        if show_age || self.samples.len() < FEWEST_TO_SHOW_ORDER {
            SortRank::Age
        } else {
            SortRank::Plausible
        }
    }

    /// Whether an entity has a time of creation or a numbered identity.
    fn shows_age(&self, fields: &Json) -> bool {
        if creation_time(fields).is_some() {
            return true;
        }
        let identity = self
            .kind
            .identity
            .as_ref()
            .and_then(|path| path.get(fields));
        identity.is_some_and(|identity| Numbering::of(&[identity]).is_some())
    }
}

/// Whether a field looks like a state. `states` are the different ones among its `value_count` values.
fn is_state(field: &Field, states: &[&Json], value_count: usize) -> bool {
    let name = field.last_name();
    if states.len() > MOST_STATES || names::is_identity(name) {
        return false;
    }
    if states.iter().any(|value| Clock::of(value).is_some()) {
        return false;
    }
    let are_flags = states.iter().all(|value| value.as_bool().is_some());
    let has_repeats = states.len() < value_count;
    are_flags || (field.is_direct() && (has_repeats || STATE.are_in(name)))
}

fn all_named(choices: impl IntoIterator<Item = Choice>) -> Ranked<Choice> {
    choices
        .into_iter()
        .map(|choice| (Tier::Named, choice))
        .collect()
}

fn default_limits(facts: &ListFacts) -> Ranked<Choice> {
    let mut choices = Vec::new();
    if let Some(limit) = facts.stated_limit {
        choices.push((Tier::Named, Choice::DefaultLimit(Some(limit))));
    }
    choices.push((Tier::Suggested, Choice::DefaultLimit(None)));
    for &count in &facts.counts {
        choices.push((Tier::Unnamed, Choice::DefaultLimit(Some(count))));
    }
    choices
}

fn longest_pages(facts: &ListFacts) -> Ranked<Choice> {
    let mut choices = vec![(Tier::Named, Choice::Most(None))];
    if let Some(&longest) = facts.counts.iter().max() {
        choices.push((Tier::Unnamed, Choice::Most(Some(longest))));
    }
    choices
}

/// By one of `keys`, by when writes touched the entities, or as a last resort in the `recorded` order.
fn default_orders(keys: &[(Tier, SortKey)], recorded: &SortKey) -> Ranked<Choice> {
    let mut choices = Vec::new();
    for (tier, key) in keys {
        choices.push((*tier, Choice::Order(vec![key.clone()])));
    }
    let created_first = SortKey::new(Basis::Born, true);
    let changed_last = SortKey::new(Basis::Touched, false);
    let changed_first = SortKey::new(Basis::Touched, true);
    for key in [created_first.clone(), changed_last, changed_first] {
        let oldest_first = SortKey::new(Basis::Age, false);
        choices.push((Tier::Suggested, Choice::Order(vec![key, oldest_first])));
    }
    choices.sort_by_key(|(tier, _)| *tier);
    choices.push((Tier::Unnamed, Choice::Order(vec![recorded.clone()])));
    choices.push((
        Tier::Unnamed,
        Choice::Order(vec![created_first, recorded.clone()]),
    ));
    choices
}

fn tie_breaks(keys: &[(Tier, SortKey)], recorded: &SortKey) -> Ranked<Choice> {
    let oldest_first = SortKey::new(Basis::Age, false);
    let usual = [Ties::Usual, Ties::By(oldest_first), Ties::WithFirstKey];
    let mut choices = all_named(usual.map(Choice::Ties));
    for key in keys.iter().map(|(_, key)| key).chain([recorded]) {
        choices.push((Tier::Unnamed, Choice::Ties(Ties::By(key.clone()))));
    }
    choices
}
