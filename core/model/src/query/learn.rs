//! Finds the dialect under which the recorded lists come out as they did.
//!
//! Each parameter and each habit is a slot with candidates. One slot at a time gets the candidate under which the lists
//! come out best, until nothing improves. A list that is nearly right counts for something, so that two faults can be
//! mended one after the other.

use core::cell::{Cell, RefCell};

use super::candidates::Ranked;
pub use super::candidates::{ListFacts, Suggester, Tier};
use super::cursors::Cursors;
use super::dialect::{Choice, Dialect, Role, Source, value_signature};
use super::filter::Filter;
use super::terms::{Parameter, Term};
use super::{Page, Query};
use crate::prelude::*;
use crate::store::{KindId, Store};

/// How many entities may be looked at for one list. Then the best dialect so far stands.
const EFFORT: usize = 3_000_000;
/// In a table of more entities a candidate must pass a quick check first, and sorting counts for more effort.
const LARGE_TABLE: usize = 500;
const SORTING_EFFORT: usize = 8;
const ROUNDS: usize = 3;
const EXACT: usize = 1000;
/// How many rivals one slot keeps.
const MOST_RIVALS: usize = 10;
const REMEMBERED_SELECTIONS: usize = 48;

/// One recorded call of a list.
pub struct RecordedList {
    pub step: crate::visit::StepId,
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

pub struct Learner<'l> {
    pub kind: KindId,
    pub suggester: &'l Suggester<'l>,
    pub cursors: &'l Cursors,
    pub lines: &'l [RecordedList],
    effort: Cell<usize>,
    selections: RefCell<Vec<(*const Store, Query, Rc<Vec<usize>>)>>,
}

struct Slot {
    candidates: Ranked<Choice>,
    /// The indexes of the lines that it bears on.
    lines: Vec<usize>,
    chosen: usize,
}

impl<'l> Learner<'l> {
    pub fn new(
        kind: KindId,
        suggester: &'l Suggester<'l>,
        cursors: &'l Cursors,
        lines: &'l [RecordedList],
    ) -> Self {
        Self {
            kind,
            suggester,
            cursors,
            lines,
            effort: Cell::new(EFFORT),
            selections: RefCell::default(),
        }
    }

    pub fn learn(&self, facts: &ListFacts) -> Learned {
        let mut habits = self.suggester.habits(facts);
        habits
            .iter_mut()
            .for_each(|candidates| candidates.retain(|(_, choice)| !self.is_refuted(choice)));
        let mut slots = Vec::from_iter(habits.into_iter().map(|candidates| Slot {
            candidates,
            lines: (0..self.lines.len()).collect(),
            chosen: 0,
        }));
        for (signature, uses) in self.uses(|parameter| parameter.signature.clone()) {
            let sent = distinct(uses.iter().map(|(_, parameter)| &parameter.value));
            let roles = self.suggester.roles(uses[0].1, &sent).into_iter();
            slots.push(Slot::new(
                roles.map(|(tier, role)| (tier, Choice::Role(signature.clone(), Some(role)))),
                &uses,
            ));
        }
        let mut dialect = slots.iter().fold(Dialect::default(), |dialect, slot| {
            dialect.with(&slot.candidates[0].1)
        });
        // The plainest explanations come first, so that a far-fetched one does not cover for another slot's fault.
        slots.splice(
            ..0,
            self.value_slots(&dialect, &Suggester::means_everything),
        );
        self.descend(&mut dialect, &mut slots, Tier::Named);
        if self.is_large()
            && !self
                .lines
                .iter()
                .any(|line| self.is_reproduced(&dialect, line))
        {
            self.effort.set(0);
        }
        self.descend(&mut dialect, &mut slots, Tier::Unnamed);
        let special = self.value_slots(&dialect, &|value| !Suggester::means_everything(value));
        if !special.is_empty() {
            slots.splice(..0, special);
            self.descend(&mut dialect, &mut slots, Tier::Unnamed);
        }
        let mut learned = Learned::default();
        for slot in &mut slots {
            learned.rivals.extend(self.settle(&mut dialect, slot));
        }
        learned.dialect = dialect;
        self.judge(&mut learned, &slots);
        learned
    }

    /// Whether a choice is a default filter that hides an entity which a call without any filter showed.
    fn is_refuted(&self, choice: &Choice) -> bool {
        let Choice::DefaultFilter(Some(test)) = choice else {
            return false;
        };
        let filter = Filter::Test(test.clone());
        let only_pages = |line: &&RecordedList| {
            line.terms
                .parameters()
                .iter()
                .all(|parameter| super::is_paging(&parameter.signature))
        };
        self.lines.iter().filter(only_pages).any(|line| {
            let mut shown = line
                .keys
                .iter()
                .filter_map(|key| line.store.get(self.kind, key));
            shown.any(|entity| !filter.admits(&entity.fields, &line.store))
        })
    }

    fn is_large(&self) -> bool {
        self.suggester.store.entities(self.kind).len() > LARGE_TABLE
    }

    /// Whether a choice fits the entities that some line shows, which is much quicker to tell than what it selects.
    fn is_worth_trying(&self, dialect: &Dialect, choice: &Choice, slot: &Slot) -> bool {
        const CHECKED_LINES: usize = 4;
        if !self.is_large() {
            return true;
        }
        let dialect = dialect.with(choice);
        let fits = |line: &RecordedList| {
            let query = self.query(&dialect, line);
            let entities = line.store.entities(self.kind);
            let shown = Vec::from_iter(
                line.keys
                    .iter()
                    .filter_map(|key| entities.get_index_of(key)),
            );
            if let Choice::Role(..) | Choice::DefaultFilter(_) = choice {
                return shown
                    .iter()
                    .all(|&position| query.filter.admits(&entities[position].fields, &line.store));
            }
            let mut sorted = shown.clone();
            sorted.sort_unstable();
            query.order.sort(&mut sorted, self.kind, &line.store);
            sorted == shown || matches!(choice, Choice::DefaultLimit(_) | Choice::Most(_))
        };
        let mut telling = slot
            .lines
            .iter()
            .map(|&line| &self.lines[line])
            .filter(|line| line.keys.len() > 2)
            .take(CHECKED_LINES)
            .peekable();
        telling.peek().is_none() || telling.any(fits)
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

    /// The parameters of all lines by a name for each, with the indexes of their lines.
    fn uses(&self, name: impl Fn(&Parameter) -> Name) -> Map<Name, Vec<(usize, &'l Parameter)>> {
        let mut uses: Map<Name, Vec<(usize, &Parameter)>> = Map::default();
        for (index, line) in self.lines.iter().enumerate() {
            line.terms.parameters().into_iter().for_each(|parameter| {
                uses.entry(name(parameter))
                    .or_default()
                    .push((index, parameter))
            });
        }
        uses
    }

    /// A slot for each value that is a word, and with which no list comes out right.
    fn value_slots(&self, dialect: &Dialect, is_wanted: &dyn Fn(&Json) -> bool) -> Vec<Slot> {
        let mut slots = Vec::new();
        for (signature, uses) in self.uses(value_signature) {
            let parameter = uses[0].1;
            let is_word = parameter
                .value
                .to_integer()
                .is_none_or(|number| number <= 1)
                && parameter
                    .value
                    .to_text()
                    .is_some_and(|text| text.len() <= 24);
            let is_scope = self
                .suggester
                .operation
                .slots
                .iter()
                .any(|(_, argument)| *argument == parameter.argument);
            let is_paging = matches!(
                dialect.role(parameter),
                Some(Role::Offset(..) | Role::Page(_) | Role::After | Role::From | Role::Before)
            );
            let is_sort = dialect.role(parameter) == Some(&Role::Sort);
            if is_wanted(&parameter.value)
                && (is_word || is_sort)
                && !is_scope
                && !is_paging
                && !uses
                    .iter()
                    .any(|&(line, _)| self.is_reproduced(dialect, &self.lines[line]))
            {
                let roles = self.suggester.roles_of_value(parameter).into_iter();
                slots.push(Slot::new(
                    roles.map(|(tier, role)| (tier, Choice::Role(signature.clone(), role))),
                    &uses,
                ));
            }
        }
        slots
    }

    /// Gives a slot its best candidate up to a tier. Says whether that is another.
    fn improve(&self, dialect: &mut Dialect, slot: &mut Slot, last_tier: Tier) -> bool {
        let perfect = slot.lines.len() * EXACT;
        let mut best = self.score(dialect, slot, 0);
        let before = slot.chosen;
        for (index, (tier, choice)) in slot.candidates.iter().enumerate() {
            if best >= perfect || self.effort.get() == 0 {
                break;
            }
            let is_habit = !matches!(choice, Choice::Role(..))
                || matches!(choice, Choice::Role(_, Some(Role::Unfiltered)));
            if (*tier > last_tier && !is_habit) || !self.is_worth_trying(dialect, choice, slot) {
                continue;
            }
            let score = self.score(&dialect.with(choice), slot, best);
            if score > best {
                (best, slot.chosen) = (score, index);
            }
        }
        *dialect = dialect.with(&slot.candidates[slot.chosen].1);
        slot.chosen != before
    }

    /// Gives a slot the likeliest candidate that is as good as its own. Gives the others of that tier that are.
    fn settle(&self, dialect: &mut Dialect, slot: &mut Slot) -> Vec<Choice> {
        let best = self.score(dialect, slot, 0);
        let exact = |dialect: &Dialect| {
            slot.lines
                .iter()
                .filter(|&&line| self.is_reproduced(dialect, &self.lines[line]))
                .count()
        };
        // A far-fetched candidate that makes no list come out right is no better than the likeliest.
        if slot.candidates[slot.chosen].0 == Tier::Unnamed
            && matches!(slot.candidates[0].1, Choice::Role(..))
            && exact(dialect) <= exact(&dialect.with(&slot.candidates[0].1))
        {
            slot.chosen = 0;
            *dialect = dialect.with(&slot.candidates[0].1);
            return Vec::new();
        }
        let mut fitting: Vec<usize> = Vec::new();
        for (index, (tier, choice)) in slot.candidates.iter().enumerate() {
            let first_tier = fitting.first().map(|&first| slot.candidates[first].0);
            // A parameter that never made a difference may make none.
            let is_rival = first_tier.is_none_or(|first| *tier == first || *tier == Tier::Inert);
            let has_room = fitting.len() <= MOST_RIVALS && self.effort.get() > 0;
            if index == slot.chosen && fitting.is_empty()
                || (is_rival
                    && has_room
                    && self.is_worth_trying(dialect, choice, slot)
                    && self.score(&dialect.with(choice), slot, best.saturating_sub(1)) >= best)
            {
                fitting.push(index);
            }
        }
        slot.chosen = fitting.first().copied().unwrap_or(slot.chosen);
        *dialect = dialect.with(&slot.candidates[slot.chosen].1);
        fitting
            .iter()
            .skip(1)
            .map(|&index| slot.candidates[index].1.clone())
            .collect()
    }

    /// Says which roles are proved, and blames each list that came out otherwise.
    fn judge(&self, learned: &mut Learned, slots: &[Slot]) {
        let is_right = Vec::from_iter(
            self.lines
                .iter()
                .map(|line| self.is_reproduced(&learned.dialect, line)),
        );
        let by_signature = self.uses(|parameter| parameter.signature.clone());
        for slot in slots {
            let (tier, Choice::Role(signature, Some(role))) = &slot.candidates[slot.chosen] else {
                learned.is_shaky |= matches!(
                    &slot.candidates[slot.chosen],
                    (Tier::Unnamed, Choice::DefaultFilter(_))
                ) && self.lines.len() < 3;
                continue;
            };
            let right_uses = by_signature
                .get(signature)
                .into_iter()
                .flatten()
                .filter(|(line, _)| is_right[*line]);
            let mut values = distinct(right_uses.map(|(_, parameter)| value_signature(parameter)));
            // A value with a role of its own shows nothing of the other values.
            values.retain(|value| !learned.dialect.roles.contains_key(value));
            let is_borne_out = if by_signature.contains_key(signature) {
                !values.is_empty()
            } else {
                slot.lines.iter().any(|&line| is_right[line])
            };
            if *role == Role::Inert && *tier != Tier::Named {
                // It is only known to do nothing with these values.
                learned.proved.extend(values.iter().cloned());
                learned.proved.extend(Some(signature.clone()).filter(|_| {
                    is_borne_out && (values.len() > 2 || !by_signature.contains_key(signature))
                }));
            } else if is_borne_out && (*tier != Tier::Unnamed || values.len() > 1) {
                learned.proved.insert(signature.clone());
            }
        }
        let by_value = self.uses(value_signature);
        for line in self
            .lines
            .iter()
            .zip(&is_right)
            .filter(|(_, is_right)| !**is_right)
            .map(|(line, _)| line)
        {
            let parameters = line.terms.parameters();
            let never_right = |uses: Option<&Vec<(usize, &Parameter)>>| {
                !uses.into_iter().flatten().any(|(line, _)| is_right[*line])
            };
            if parameters
                .iter()
                .any(|parameter| never_right(by_signature.get(&parameter.signature)))
            {
                continue;
            }
            let suspects = Vec::from_iter(
                parameters
                    .iter()
                    .filter(|parameter| never_right(by_value.get(&value_signature(parameter)))),
            );
            learned.is_shaky |= suspects.is_empty();
            learned.proved.retain(|signature| {
                suspects
                    .iter()
                    .all(|parameter| parameter.signature != *signature)
            });
        }
    }

    /// How well a slot's lines come out. It stops as soon as that cannot be more than `to_beat`.
    fn score(&self, dialect: &Dialect, slot: &Slot, to_beat: usize) -> usize {
        let mut possible = slot.lines.len() * EXACT;
        for line in slot.lines.iter().map(|&index| &self.lines[index]) {
            possible -= EXACT - self.line_score(dialect, line);
            if possible <= to_beat && to_beat > 0 {
                return 0;
            }
        }
        possible
    }

    fn line_score(&self, dialect: &Dialect, line: &RecordedList) -> usize {
        let (_, page) = self.run(dialect, line);
        let keys = Vec::from_iter(page.keys(self.kind, &line.store));
        // More may match than were ever seen, but not fewer.
        let total_penalty = match line.total {
            Some(total) if total < page.total() => 100,
            Some(total) if total > page.total() => 1,
            _ => 0,
        };
        let more_penalty = if line.has_more == Some(true) && page.limit.is_none() {
            50
        } else {
            0
        };
        if keys.iter().copied().eq(&line.keys) {
            return EXACT - total_penalty - more_penalty;
        }
        let expected: Set<&Name> = line.keys.iter().collect();
        let places = Vec::from_iter(keys.iter().filter_map(|key| expected.get_index_of(*key)));
        let shared = 400 * places.len() / (keys.len() + expected.len() - places.len()).max(1);
        let in_order = 200 * places.windows(2).filter(|pair| pair[0] < pair[1]).count()
            / expected.len().max(1);
        shared + in_order + 100 * usize::from(keys.len() == line.keys.len()) + 100 - total_penalty
    }

    pub fn is_reproduced(&self, dialect: &Dialect, line: &RecordedList) -> bool {
        let (_, page) = self.run(dialect, line);
        page.keys(self.kind, &line.store).eq(&line.keys)
            && line.total.is_none_or(|total| total >= page.total())
    }

    fn query(&self, dialect: &Dialect, line: &RecordedList) -> Query {
        let source = Source {
            kind: self.kind,
            catalog: &self.suggester.kind.catalog,
            store: &line.store,
            cursors: self.cursors,
        };
        dialect.read(&line.terms, source).0
    }

    pub fn run(&self, dialect: &Dialect, line: &RecordedList) -> (Query, Page) {
        let query = self.query(dialect, line);
        let mut selections = self.selections.borrow_mut();
        let address = Rc::as_ptr(&line.store);
        let known = selections.iter().find(|(store, known, _)| {
            *store == address && known.filter == query.filter && known.order == query.order
        });
        let matching = known
            .map(|(.., matching)| matching.clone())
            .unwrap_or_else(|| {
                let weight = if self.is_large() && !query.order.is_by_age() {
                    SORTING_EFFORT
                } else {
                    1
                };
                self.effort.set(
                    self.effort
                        .get()
                        .saturating_sub(line.store.entities(self.kind).len() * weight + 20),
                );
                let matching = query.select(self.kind, &line.store);
                selections.truncate(REMEMBERED_SELECTIONS);
                selections.insert(0, (address, query.clone(), matching.clone()));
                matching
            });
        let page = query.window.cut(matching, self.kind, &line.store);
        (query, page)
    }
}

impl Slot {
    fn new(candidates: impl Iterator<Item = (Tier, Choice)>, uses: &[(usize, &Parameter)]) -> Self {
        Self {
            candidates: candidates.collect(),
            lines: distinct(uses.iter().map(|&(line, _)| line)),
            chosen: 0,
        }
    }
}
