//! Takes a dialect and recorded lists, and says how nearly the lists come out under it as they were recorded.

use super::{Learner, RecordedList, Slot};
use crate::prelude::*;
use crate::query::dialect::{Choice, Dialect, Source};
use crate::query::{Page, Query};
use crate::store::Store;

/// The score of a list that comes out just as it was recorded.
pub const EXACT: usize = 1000;
/// Taken off where more entities match than the recorded total.
const TOO_MANY_PENALTY: usize = 100;
/// Taken off where fewer match. It is slight, since some may never have been seen.
const TOO_FEW_PENALTY: usize = 1;
/// Taken off where the answer tells of another page, and the dialect sets no limit.
const NO_LIMIT_PENALTY: usize = 50;
/// The most that a list with wrong keys gets for the entities that it shares with the recording.
const OVERLAP_POINTS: usize = 400;
/// The most that it gets for having those in order.
const ORDER_POINTS: usize = 200;
/// What it gets for the right length.
const LENGTH_POINTS: usize = 100;
/// What it gets for the right total.
const TOTAL_POINTS: usize = 100;

/// How many recorded lists the quick check looks at.
const CHECKED_LISTS: usize = 4;
/// Shorter lists fit too many candidates to be worth checking.
const SHORTEST_CHECKED: usize = 3;
/// The effort of any selection, on top of that for its entities.
const SELECTION_EFFORT: usize = 20;
/// The effort for each entity of a large table that has to be sorted.
const SORTING_EFFORT: usize = 8;
/// How many selections are kept beside the latest. Candidates that differ only in paging share one.
const REMEMBERED_SELECTIONS: usize = 48;

/// The entities that a query's filter and order gave.
pub struct CachedSelection {
    /// Only compared, to tell the data at one step from that at another.
    store: *const Store,
    query: Query,
    matching: Rc<Vec<usize>>,
}

impl Learner<'_> {
    /// How well a slot's lists come out. It gives 0 as soon as that cannot be more than `to_beat`.
    pub(super) fn score(&self, dialect: &Dialect, slot: &Slot, to_beat: usize) -> usize {
        let mut possible = slot.lists.len() * EXACT;
        for list in self.lists_of(slot) {
            possible -= EXACT - self.list_score(dialect, list);
            if possible <= to_beat && to_beat > 0 {
                return 0;
            }
        }
        possible
    }

    fn list_score(&self, dialect: &Dialect, list: &RecordedList) -> usize {
        let (_, page) = self.run(dialect, list);
        let keys: Vec<&Name> = page.keys(self.kind, &list.store).collect();
        let total_penalty = match list.total {
            Some(total) if total < page.total() => TOO_MANY_PENALTY,
            Some(total) if total > page.total() => TOO_FEW_PENALTY,
            _ => 0,
        };
        if !keys.iter().copied().eq(&list.keys) {
            return partial_score(&keys, &list.keys) + TOTAL_POINTS - total_penalty;
        }
        let lacks_limit = list.has_more == Some(true) && page.limit.is_none();
        let limit_penalty = if lacks_limit { NO_LIMIT_PENALTY } else { 0 };
        EXACT - total_penalty - limit_penalty
    }

    /// Whether a list comes out with the recorded keys, and with no more matches than its recorded total.
    pub fn is_reproduced(&self, dialect: &Dialect, list: &RecordedList) -> bool {
        let (_, page) = self.run(dialect, list);
        page.keys(self.kind, &list.store).eq(&list.keys)
            && list.total.is_none_or(|total| total >= page.total())
    }

    /// Whether a choice fits the entities that some list shows, which is much quicker to tell than what it selects.
    pub(super) fn is_worth_trying(&self, dialect: &Dialect, choice: &Choice, slot: &Slot) -> bool {
        if !self.is_large() {
            return true;
        }
        let dialect = dialect.with(choice);
        let long_lists = self
            .lists_of(slot)
            .filter(|list| list.keys.len() >= SHORTEST_CHECKED);
        let mut checked = long_lists.take(CHECKED_LISTS).peekable();
        checked.peek().is_none() || checked.any(|list| self.fits_shown(&dialect, choice, list))
    }

    /// Whether the entities that a list shows pass the filter or are in the order, whichever `choice` is about.
    fn fits_shown(&self, dialect: &Dialect, choice: &Choice, list: &RecordedList) -> bool {
        let query = self.query(dialect, list);
        let entities = list.store.entities(self.kind);
        let shown: Vec<usize> = list
            .keys
            .iter()
            .filter_map(|key| entities.get_index_of(key))
            .collect();
        match choice {
            Choice::DefaultLimit(_) | Choice::Most(_) => true,
            Choice::Role(..) | Choice::DefaultFilter(_) => shown
                .iter()
                .all(|&position| query.filter.admits(&entities[position].fields, &list.store)),
            Choice::Order(_)
            | Choice::Ties(_)
            | Choice::Collation(_)
            | Choice::Nulls(_)
            | Choice::Descends(_)
            | Choice::OrdersAsAsked(_) => {
                let mut sorted = shown.clone();
                sorted.sort_unstable();
                query.order.sort(&mut sorted, self.kind, &list.store);
                sorted == shown
            }
        }
    }

    /// What a recorded call asks under a dialect, and the page that this gives.
    pub fn run(&self, dialect: &Dialect, list: &RecordedList) -> (Query, Page) {
        let query = self.query(dialect, list);
        let matching = self.select(&query, &list.store);
        let page = query.window.cut(matching, self.kind, &list.store);
        (query, page)
    }

    fn query(&self, dialect: &Dialect, list: &RecordedList) -> Query {
        let source = Source {
            kind: self.kind,
            catalog: &self.suggester.kind.catalog,
            store: &list.store,
            cursors: self.cursors,
        };
        let (query, _) = dialect.read(&list.terms, source);
        query
    }

    /// [`Query::select`], from the cache if it is there. Otherwise it costs effort.
    fn select(&self, query: &Query, store: &Rc<Store>) -> Rc<Vec<usize>> {
        let mut selections = self.selections.borrow_mut();
        let address = Rc::as_ptr(store);
        let cached = selections.iter().find(|cached| {
            cached.store == address
                && cached.query.filter == query.filter
                && cached.query.order == query.order
        });
        if let Some(cached) = cached {
            return cached.matching.clone();
        }

        let is_slow = self.is_large() && !query.order.is_by_age();
        let effort_each = if is_slow { SORTING_EFFORT } else { 1 };
        let effort = store.entities(self.kind).len() * effort_each + SELECTION_EFFORT;
        self.effort.set(self.effort.get().saturating_sub(effort));

        let matching = query.select(self.kind, store);
        let selection = CachedSelection {
            store: address,
            query: query.clone(),
            matching: matching.clone(),
        };
        selections.truncate(REMEMBERED_SELECTIONS);
        selections.insert(0, selection);
        matching
    }
}

/// The points that wrong keys get for their overlap with the recorded ones, their order and their number.
fn partial_score(keys: &[&Name], recorded: &[Name]) -> usize {
    let expected: Set<&Name> = recorded.iter().collect();
    let places: Vec<usize> = keys
        .iter()
        .filter_map(|key| expected.get_index_of(*key))
        .collect();
    let in_either = keys.len() + expected.len() - places.len();
    let ordered_pairs = places.windows(2).filter(|pair| pair[0] < pair[1]).count();

    let overlap = OVERLAP_POINTS * places.len() / in_either.max(1);
    let order = ORDER_POINTS * ordered_pairs / expected.len().max(1);
    let length = LENGTH_POINTS * usize::from(keys.len() == recorded.len());
    overlap + order + length
}
