//! Takes the recorded lists of a kind, and says for which filters every matching entity is known.
//!
//! Only for those can an answer be sure that a list is complete, or that an entity does not exist.

use super::filter::{Filter, Operand, Operator, Test};
use super::learn::RecordedList;
use super::order::Order;
use super::{Page, Query};
use crate::prelude::*;
use crate::store::{KindId, Store};
use crate::writes::references::Reference;

/// The lengths at which applications cut a list that asks for no page.
pub const USUAL_PAGE_SIZES: [usize; 10] = [10, 15, 20, 25, 30, 50, 100, 200, 500, 1000];

/// The entities that pass some tests.
#[derive(Debug, Clone)]
struct Region {
    tests: Vec<Filter>,
    /// How many of them no recording showed. `None` if that is unknown.
    unseen: Option<usize>,
    /// The order in which they were first listed.
    order: Order,
    /// How many of them are known in that order, from its start on and without a gap.
    known_prefix: usize,
    /// Whether they were listed to their end in the order of their table.
    has_usual_order: bool,
}

impl Region {
    fn is_whole(&self) -> bool {
        self.unseen == Some(0)
    }

    /// Whether it has every entity that passes all of `asked`.
    fn includes(&self, asked: &[&Filter]) -> bool {
        self.tests
            .iter()
            .all(|known| asked.iter().any(|part| implies(part, known)))
    }
}

/// What the recordings show of the entities of one kind.
#[derive(Debug, Clone, Default)]
pub struct Extent(Vec<Region>);

impl Extent {
    /// Notes a list that came out as it was recorded.
    ///
    /// `is_corroborated` says that other lists of other orders or filters showed no entity which this one lacks.
    pub fn add(&mut self, list: &RecordedList, query: &Query, page: &Page, is_corroborated: bool) {
        let unseen = count_unseen(list, page, is_corroborated);
        let tests: Vec<Filter> = query.filter.conjuncts().into_iter().cloned().collect();
        let end = page.offset + page.count;
        let has_usual_order = query.order.is_by_age() && !page.has_next();
        let Some(region) = self.0.iter_mut().find(|region| region.tests == tests) else {
            self.0.push(Region {
                tests,
                unseen,
                order: query.order.clone(),
                known_prefix: if page.offset == 0 { end } else { 0 },
                has_usual_order,
            });
            return;
        };
        region.has_usual_order |= has_usual_order;
        if !region.is_whole() {
            region.unseen = unseen.or(region.unseen);
        }
        if region.order == query.order && page.offset <= region.known_prefix {
            region.known_prefix = region.known_prefix.max(end);
        }
    }

    /// Notes that a count has more entities than the store, unless lists have shown how many there are.
    pub fn add_count(&mut self, query: &Query, page: &Page, count: usize) {
        let asked = query.filter.conjuncts();
        if count <= page.matching.len() || self.covers_all(&asked) {
            return;
        }
        let unseen = Some(count - page.matching.len());
        let tests: Vec<Filter> = asked.into_iter().cloned().collect();
        match self.0.iter_mut().find(|region| region.tests == tests) {
            Some(region) => region.unseen = region.unseen.or(unseen),
            None => self.0.push(Region {
                tests,
                unseen,
                order: query.order.clone(),
                known_prefix: 0,
                has_usual_order: false,
            }),
        }
    }

    /// Whether every entity that passes `filter` is known.
    pub fn covers(
        &self,
        filter: &Filter,
        kind: KindId,
        store: &Store,
        references: &[Reference],
    ) -> bool {
        let asked = filter.conjuncts();
        store.notes.is_complete
            || asked
                .iter()
                .any(|part| is_under_new_entity(part, kind, store, references))
            || self.covers_all(&asked)
            || (0..asked.len()).any(|index| self.covers_each_operand(&asked, index))
    }

    /// Whether a list that was seen whole has every entity that passes `filter`.
    pub fn has_all_of(&self, filter: &Filter) -> bool {
        self.covers_all(&filter.conjuncts())
    }

    fn covers_all(&self, asked: &[&Filter]) -> bool {
        self.0
            .iter()
            .any(|region| region.is_whole() && region.includes(asked))
    }

    /// Whether the part at `index` is such as `a in (1, 2)`, and `asked` is covered both with `a = 1` and with `a = 2`.
    fn covers_each_operand(&self, asked: &[&Filter], index: usize) -> bool {
        let Some(test) = as_equality(asked[index]).filter(|test| test.operands.len() > 1) else {
            return false;
        };
        test.operands.iter().all(|operand| {
            let single = Filter::Test(Test {
                comparison: test.comparison.clone(),
                operands: vec![operand.clone()],
            });
            let mut narrowed = asked.to_vec();
            narrowed[index] = &single;
            self.covers_all(&narrowed)
        })
    }

    /// Whether all that pass a query's filter were listed in the order of their table.
    pub fn shows_order(&self, query: &Query) -> bool {
        let asked = query.filter.conjuncts();
        self.0
            .iter()
            .any(|region| region.is_whole() && region.has_usual_order && region.includes(&asked))
    }

    fn region(&self, filter: &Filter) -> Option<&Region> {
        self.0
            .iter()
            .find(|region| region.tests.iter().eq(filter.conjuncts()))
    }

    /// How many entities pass `filter` that no recording showed, if a recorded total says so.
    pub fn unseen(&self, filter: &Filter) -> Option<usize> {
        self.region(filter)?.unseen
    }

    /// Whether some list was seen whole.
    pub fn has_whole_part(&self) -> bool {
        self.0.iter().any(Region::is_whole)
    }

    /// The most entities that some total says were not shown.
    pub fn most_unseen(&self) -> usize {
        self.0
            .iter()
            .filter_map(|region| region.unseen)
            .max()
            .unwrap_or(0)
    }

    /// Whether a page is within the part of its list that was recorded from the start on.
    pub fn leads(&self, query: &Query, page: &Page) -> bool {
        let Some(region) = self.region(&query.filter) else {
            return false;
        };
        if region.order != query.order {
            return false;
        }
        let is_within = page
            .limit
            .is_some_and(|limit| page.offset.saturating_add(limit) <= region.known_prefix);
        is_within && (region.unseen.is_some() || page.has_next())
    }
}

/// How many entities match a recorded list that no recording showed, if its total or its last page tells.
fn count_unseen(list: &RecordedList, page: &Page, is_corroborated: bool) -> Option<usize> {
    if let Some(total) = list.total {
        return Some(total.saturating_sub(page.matching.len()));
    }
    let is_full = page.limit == Some(page.count);
    let may_be_cut =
        page.limit.is_none() && USUAL_PAGE_SIZES.contains(&page.count) && !is_corroborated;
    let may_have_more = list.has_more.unwrap_or(is_full || may_be_cut);
    // An empty page further on does not show how many came before.
    let is_placed = page.offset == 0 || page.count > 0;
    (is_placed && !may_have_more).then_some(0)
}

/// Whether a filter asks for what refers to entities that writes made. Nothing unseen can refer to those.
fn is_under_new_entity(
    filter: &Filter,
    kind: KindId,
    store: &Store,
    references: &[Reference],
) -> bool {
    let Some(test) = as_equality(filter) else {
        return false;
    };
    let is_new = |reference: &Reference, operand: &Operand| {
        let key = Json::from(operand.text.as_str());
        let targets = store.table(reference.to).find(&reference.address, &key);
        targets.iter().any(|(_, target)| target.born > 0)
    };
    let field = test.comparison.fields[0].own_path();
    references
        .iter()
        .filter(|reference| reference.from == kind && reference.field == field)
        .any(|reference| {
            test.operands
                .iter()
                .all(|operand| is_new(reference, operand))
        })
}

/// The test, if a filter only asks that one field equals one of some operands.
fn as_equality(filter: &Filter) -> Option<&Test> {
    let Filter::Test(test) = filter else {
        return None;
    };
    let comparison = &test.comparison;
    let is_equality = comparison.operator == Operator::Equal && !comparison.is_negated;
    (is_equality && comparison.fields.len() == 1).then_some(test)
}

/// Whether all that passes `narrow` passes `wide`.
fn implies(narrow: &Filter, wide: &Filter) -> bool {
    let Some((narrow_test, wide_test)) = as_equality(narrow).zip(as_equality(wide)) else {
        return narrow == wide;
    };
    let is_among = |operand: &Operand| {
        wide_test
            .operands
            .iter()
            .any(|known| known.text == operand.text)
    };
    narrow_test.comparison.fields == wide_test.comparison.fields
        && narrow_test.operands.iter().all(is_among)
}
