//! Takes the recorded calls of a list, and gives the dialect under which they come out as they did.
//!
//! Each parameter and each habit is a slot with candidates. One slot at a time gets the candidate under which the lists
//! come out best, until nothing improves. A list that is nearly right counts for something, so that two faults can be
//! mended one after the other.

mod proof;
mod scoring;

use core::cell::{Cell, RefCell};

use scoring::{CachedSelection, EXACT};

use super::candidates::Ranked;
pub use super::candidates::{Suggester, Tier};
use super::cursors::Cursors;
use super::dialect::{Choice, Dialect, Role, value_signature};
use super::filter::Filter;
pub use super::habits::ListFacts;
use super::is_paging;
use super::terms::{Parameter, Term};
use crate::prelude::*;
use crate::query::order::Basis;
use crate::store::{KindId, Store};
use crate::visit::StepId;

/// How many entities may be looked at for one list. Then the best dialect so far stands.
const EFFORT: usize = 3_000_000;
/// In a table of more entities a candidate must pass a quick check first, and sorting counts for more effort.
const LARGE_TABLE: usize = 500;
/// How many times one search goes over all slots, at most.
const ROUNDS: usize = 3;
/// How many rivals one slot keeps.
const MOST_RIVALS: usize = 10;
/// A longer value is free text, and no keyword such as `closed`.
const LONGEST_KEYWORD: usize = 24;

/// One recorded call of a list.
pub struct RecordedList {
    pub step: StepId,
    pub terms: Term,
    pub keys: Vec<Name>,
    /// How many match in all, if the answer says so.
    pub total: Option<usize>,
    /// Whether there is another page, if the answer says so.
    pub has_more: Option<bool>,
    pub store: Rc<Store>,
}

/// A dialect, and how far it can be trusted.
#[derive(Debug, Clone, Default)]
pub struct Learned {
    pub dialect: Dialect,
    /// Other choices that fit the recordings as well.
    pub rivals: Vec<Choice>,
    /// The signatures whose roles the recordings bear out.
    pub proved: Set<Name>,
    /// Whether some list came out otherwise, and no one parameter is to blame.
    pub is_shaky: bool,
}

impl Learned {
    pub fn is_proved(&self, parameter: &Parameter) -> bool {
        self.proved.contains(&parameter.signature)
            || self.proved.contains(&value_signature(parameter))
    }
}
/// Searches for the dialect of one list.
pub struct Learner<'l> {
    kind: KindId,
    suggester: &'l Suggester<'l>,
    cursors: &'l Cursors,
    lists: &'l [RecordedList],
    /// What is left of [`EFFORT`].
    effort: Cell<usize>,
    /// The latest first.
    selections: RefCell<Vec<CachedSelection>>,
}

/// One thing to decide: a habit, the role of a parameter, or the role of one of its values.
struct Slot {
    candidates: Ranked<Choice>,
    /// The indexes of the recorded lists that it bears on.
    lists: Vec<usize>,
    /// The index of the best candidate so far.
    chosen: usize,
}

/// A parameter, as one recorded call sent it.
struct Use<'l> {
    /// The index of the recorded list.
    list: usize,
    parameter: &'l Parameter,
}

type Uses<'l> = Map<Name, Vec<Use<'l>>>;

impl<'l> Learner<'l> {
    pub fn new(
        kind: KindId,
        suggester: &'l Suggester<'l>,
        cursors: &'l Cursors,
        lists: &'l [RecordedList],
    ) -> Self {
        Self {
            kind,
            suggester,
            cursors,
            lists,
            effort: Cell::new(EFFORT),
            selections: RefCell::default(),
        }
    }

    pub fn learn(&self, facts: &ListFacts) -> Learned {
        let mut slots = self.habit_slots(facts);
        slots.extend(self.parameter_slots());
        let mut dialect = Dialect::default();
        for slot in &slots {
            dialect = dialect.with(slot.choice());
        }

        // The plainest explanations come first, so that a far-fetched one does not cover for another slot's fault.
        slots.splice(..0, self.value_slots(&dialect, Suggester::means_everything));
        self.descend(&mut dialect, &mut slots, Tier::Named);
        // In a large table, far-fetched ones cost too much to try if the plain ones explain nothing.
        if self.is_large()
            && !self
                .lists
                .iter()
                .any(|list| self.is_reproduced(&dialect, list))
        {
            self.effort.set(0);
        }
        self.descend(&mut dialect, &mut slots, Tier::Unnamed);
        let keywords = self.value_slots(&dialect, |value| !Suggester::means_everything(value));
        if !keywords.is_empty() {
            slots.splice(..0, keywords);
            self.descend(&mut dialect, &mut slots, Tier::Unnamed);
        }

        for slot in &mut slots {
            self.prefer_order_by_rule(&mut dialect, slot);
        }
        let mut learned = Learned::default();
        for slot in &mut slots {
            learned.rivals.extend(self.settle(&mut dialect, slot));
        }
        learned.dialect = dialect;
        self.judge(&mut learned, &slots);
        learned
    }

    fn is_large(&self) -> bool {
        self.suggester.store.entities(self.kind).len() > LARGE_TABLE
    }

    fn lists_of(&self, slot: &Slot) -> impl Iterator<Item = &'l RecordedList> {
        slot.lists.iter().map(|&index| &self.lists[index])
    }

    /// The parameters of all recorded lists, grouped by a key.
    fn uses_by(&self, key: impl Fn(&Parameter) -> Name) -> Uses<'l> {
        let mut uses = Uses::default();
        for (index, list) in self.lists.iter().enumerate() {
            for parameter in list.terms.parameters() {
                uses.entry(key(parameter)).or_default().push(Use {
                    list: index,
                    parameter,
                });
            }
        }
        uses
    }

    fn habit_slots(&self, facts: &ListFacts) -> Vec<Slot> {
        let mut slots = Vec::new();
        for mut candidates in self.suggester.habits(facts) {
            candidates.retain(|(_, choice)| !self.is_refuted(choice));
            slots.push(Slot {
                candidates,
                lists: (0..self.lists.len()).collect(),
                chosen: 0,
            });
        }
        slots
    }

    /// Whether a choice is a default filter that hides an entity which a call without any filter showed.
    fn is_refuted(&self, choice: &Choice) -> bool {
        let Choice::DefaultFilter(Some(test)) = choice else {
            return false;
        };
        let filter = Filter::Test(test.clone());
        let mut unfiltered = self.lists.iter().filter(|list| only_pages(list));
        unfiltered.any(|list| {
            let mut shown = list
                .keys
                .iter()
                .filter_map(|key| list.store.get(self.kind, key));
            shown.any(|entity| !filter.admits(&entity.fields, &list.store))
        })
    }

    fn parameter_slots(&self) -> Vec<Slot> {
        let mut slots = Vec::new();
        for (signature, uses) in self.uses_by(|parameter| parameter.signature.clone()) {
            let sent = distinct(uses.iter().map(|used| &used.parameter.value));
            let roles = self.suggester.roles(uses[0].parameter, &sent).into_iter();
            let roles = roles.map(|(tier, role)| (tier, Some(role))).collect();
            slots.push(Slot::for_roles(&signature, roles, &uses));
        }
        slots
    }

    /// A slot for each wanted value that may be a keyword, and with which no list comes out right.
    fn value_slots(&self, dialect: &Dialect, is_wanted: fn(&Json) -> bool) -> Vec<Slot> {
        let mut slots = Vec::new();
        for (signature, uses) in self.uses_by(value_signature) {
            let parameter = uses[0].parameter;
            if !is_wanted(&parameter.value) || !self.may_be_keyword(dialect, parameter) {
                continue;
            }
            let is_explained = uses
                .iter()
                .any(|used| self.is_reproduced(dialect, &self.lists[used.list]));
            if !is_explained {
                let roles = self.suggester.roles_of_value(parameter);
                slots.push(Slot::for_roles(&signature, roles, &uses));
            }
        }
        slots
    }

    /// Whether the value of a parameter may have a role of its own, as in `state=all` and `sort=newest`.
    fn may_be_keyword(&self, dialect: &Dialect, parameter: &Parameter) -> bool {
        if self.suggester.scope_slot(parameter).is_some() {
            return false;
        }
        match dialect.role(parameter) {
            Some(Role::Offset(..) | Role::Page(_) | Role::After | Role::From | Role::Before) => {
                false
            }
            Some(Role::Sort) => true,
            _ => looks_like_keyword(&parameter.value),
        }
    }

    /// Improves one slot after another until none improves. Parameters get roles up to a tier.
    fn descend(&self, dialect: &mut Dialect, slots: &mut [Slot], last_tier: Tier) {
        for _ in 0..ROUNDS {
            let mut has_improved = false;
            for slot in &mut *slots {
                has_improved |= self.improve(dialect, slot, last_tier);
            }
            if !has_improved {
                return;
            }
        }
    }

    /// Gives a slot its best candidate up to a tier. Says whether that changed the slot.
    fn improve(&self, dialect: &mut Dialect, slot: &mut Slot, last_tier: Tier) -> bool {
        let perfect = slot.lists.len() * EXACT;
        let mut best = self.score(dialect, slot, 0);
        let before = slot.chosen;
        for (index, (tier, choice)) in slot.candidates.iter().enumerate() {
            if best >= perfect || self.effort.get() == 0 {
                break;
            }
            let is_allowed = *tier <= last_tier || is_about_habit(choice);
            if !is_allowed || !self.is_worth_trying(dialect, choice, slot) {
                continue;
            }
            let score = self.score(&dialect.with(choice), slot, best);
            if score > best {
                best = score;
                slot.chosen = index;
            }
        }
        *dialect = dialect.with(slot.choice());
        slot.chosen != before
    }

    /// An order that is only recorded fits any lists. It gives way to a rule under which most of those come out right.
    ///
    /// The others then have a parameter with an order of its own, as a search has.
    fn prefer_order_by_rule(&self, dialect: &mut Dialect, slot: &mut Slot) {
        if !is_recorded_order(slot.choice()) {
            return;
        }
        let reproduced = |dialect: &Dialect| {
            let lists = self.lists_of(slot).filter(|list| list.keys.len() > 1);
            lists
                .filter(|list| self.is_reproduced(dialect, list))
                .count()
        };
        let mut by_rule = Slot {
            candidates: slot.candidates.clone(),
            lists: slot.lists.clone(),
            chosen: 0,
        };
        by_rule
            .candidates
            .retain(|(tier, choice)| *tier == Tier::Named && !is_recorded_order(choice));
        if by_rule.candidates.is_empty() {
            return;
        }
        let mut other = dialect.with(by_rule.choice());
        self.improve(&mut other, &mut by_rule, Tier::Named);
        let plain = self
            .lists_of(slot)
            .filter(|list| only_pages(list) && self.is_reproduced(dialect, list));
        if plain
            .into_iter()
            .all(|list| self.is_reproduced(&other, list))
            && reproduced(&other) * 3 >= reproduced(dialect) * 2
        {
            *dialect = other;
            *slot = by_rule;
        }
    }

    /// Gives a slot the likeliest candidate that is as good as its chosen one, and returns the rivals of that.
    fn settle(&self, dialect: &mut Dialect, slot: &mut Slot) -> Vec<Choice> {
        let best = self.score(dialect, slot, 0);
        let fitting = if self.is_needlessly_far_fetched(dialect, slot) {
            vec![0]
        } else {
            self.fitting_candidates(dialect, slot, best)
        };
        if let Some(&likeliest) = fitting.first() {
            slot.chosen = likeliest;
        }
        *dialect = dialect.with(slot.choice());
        let rivals = fitting.iter().skip(1);
        rivals.map(|&index| slot.candidate(index).clone()).collect()
    }

    /// Whether a slot has an unnamed role, under which no more lists come out right than under its likeliest.
    fn is_needlessly_far_fetched(&self, dialect: &Dialect, slot: &Slot) -> bool {
        let likeliest = slot.candidate(0);
        if slot.tier(slot.chosen) != Tier::Unnamed || !matches!(likeliest, Choice::Role(..)) {
            return false;
        }
        let reproduced = |dialect: &Dialect| {
            self.lists_of(slot)
                .filter(|list| self.is_reproduced(dialect, list))
                .count()
        };
        reproduced(dialect) <= reproduced(&dialect.with(likeliest))
    }

    /// The index of the first candidate that scores `best`, and then those of its rivals.
    fn fitting_candidates(&self, dialect: &Dialect, slot: &Slot, best: usize) -> Vec<usize> {
        let mut fitting: Vec<usize> = Vec::new();
        for (index, (tier, choice)) in slot.candidates.iter().enumerate() {
            if index == slot.chosen && fitting.is_empty() {
                fitting.push(index);
                continue;
            }
            // Doing nothing rivals any tier: a parameter that never made a difference may make none.
            let may_rival = *tier == Tier::Inert
                || fitting
                    .first()
                    .is_none_or(|&first| slot.tier(first) == *tier);
            let has_room = fitting.len() <= MOST_RIVALS && self.effort.get() > 0;
            if !may_rival || !has_room || !self.is_worth_trying(dialect, choice, slot) {
                continue;
            }
            if self.score(&dialect.with(choice), slot, best.saturating_sub(1)) >= best {
                fitting.push(index);
            }
        }
        fitting
    }
}

impl Slot {
    fn for_roles(signature: &Name, roles: Ranked<Option<Role>>, uses: &[Use<'_>]) -> Self {
        let candidates = roles
            .into_iter()
            .map(|(tier, role)| (tier, Choice::Role(signature.clone(), role)));
        Self {
            candidates: candidates.collect(),
            lists: distinct(uses.iter().map(|used| used.list)),
            chosen: 0,
        }
    }

    fn tier(&self, index: usize) -> Tier {
        self.candidates[index].0
    }

    fn candidate(&self, index: usize) -> &Choice {
        &self.candidates[index].1
    }

    fn choice(&self) -> &Choice {
        self.candidate(self.chosen)
    }
}

/// Whether a call has no parameter but those that choose a page.
fn only_pages(list: &RecordedList) -> bool {
    let parameters = list.terms.parameters();
    parameters
        .iter()
        .all(|parameter| is_paging(&parameter.signature))
}

/// Whether a value is short, and no quantity. 0, 1 and -1 often stand for words.
fn looks_like_keyword(value: &Json) -> bool {
    let is_quantity = value.to_integer().is_some_and(|number| number > 1);
    !is_quantity
        && value
            .to_text()
            .is_some_and(|text| text.len() <= LONGEST_KEYWORD)
}

/// Whether a choice sets a habit, or lifts the default filter.
fn is_about_habit(choice: &Choice) -> bool {
    match choice {
        Choice::Role(_, role) => matches!(role, Some(Role::Unfiltered)),
        _ => true,
    }
}

fn is_recorded_order(choice: &Choice) -> bool {
    let Choice::Order(keys) = choice else {
        return false;
    };
    keys.iter()
        .any(|key| matches!(key.basis, Basis::Recorded(_)))
}
