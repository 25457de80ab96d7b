//! Which parts of a kind were seen whole. Only there is a list sure, or the word that an entity does not exist.

use super::filter::{Filter, Operator, Test};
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
    /// An order, and how many of them are known from its start on.
    leading: (Order, usize),
    /// Whether they were listed to their end in the order of their table.
    has_usual_order: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Extent(Vec<Region>);

impl Extent {
    /// Notes a list that came out as it was recorded.
    ///
    /// `is_corroborated` says that other lists of other orders or filters showed no entity which this one lacks.
    pub fn add(&mut self, line: &RecordedList, query: &Query, page: &Page, is_corroborated: bool) {
        let is_full = page.limit == Some(page.count);
        let may_be_cut =
            page.limit.is_none() && USUAL_PAGE_SIZES.contains(&page.count) && !is_corroborated;
        // A cursor or an empty page does not show how many came before.
        let is_placed = page.offset == 0 || page.count > 0;
        let ends = line
            .has_more
            .map_or(!is_full && !may_be_cut, |has_more| !has_more);
        let unseen = line
            .total
            .map(|total| total.saturating_sub(page.matching.len()))
            .or((ends && is_placed).then_some(0));
        let tests = Vec::from_iter(query.filter.conjuncts().into_iter().cloned());
        let end = page.offset + page.count;
        let has_usual_order = query.order.is_by_age() && !page.has_next();
        match self.0.iter_mut().find(|region| region.tests == tests) {
            Some(region) => {
                region.has_usual_order |= has_usual_order;
                region.unseen = if region.unseen == Some(0) {
                    region.unseen
                } else {
                    unseen.or(region.unseen)
                };
                if region.leading.0 == query.order && page.offset <= region.leading.1 {
                    region.leading.1 = region.leading.1.max(end);
                }
            }
            None => self.0.push(Region {
                tests,
                unseen,
                leading: (query.order.clone(), if page.offset == 0 { end } else { 0 }),
                has_usual_order,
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
        let is_under_new_entity = |part: &&Filter| {
            let Some(test) = as_equality(part) else {
                return false;
            };
            let mut references = references.iter().filter(|reference| {
                reference.from == kind && reference.field == test.comparison.fields[0].own_path()
            });
            references.any(|reference| {
                test.operands.iter().all(|operand| {
                    store
                        .table(reference.to)
                        .find(&reference.address, &operand.text.as_str().into())
                        .iter()
                        .any(|(_, target)| target.born > 0)
                })
            })
        };
        if store.notes.is_complete
            || asked.iter().any(is_under_new_entity)
            || self.covers_all(&asked)
        {
            return true;
        }
        // `a in (1, 2)` is covered if each of the two is.
        asked.iter().enumerate().any(|(index, part)| {
            as_equality(part)
                .filter(|test| test.operands.len() > 1)
                .is_some_and(|test| {
                    test.operands.iter().all(|operand| {
                        let one = Filter::Test(Test {
                            comparison: test.comparison.clone(),
                            operands: vec![operand.clone()],
                        });
                        self.covers_all(&[&asked[..index], &[&one], &asked[index + 1..]].concat())
                    })
                })
        })
    }

    fn covers_all(&self, asked: &[&Filter]) -> bool {
        let mut whole = self.0.iter().filter(|region| region.unseen == Some(0));
        whole.any(|region| {
            region
                .tests
                .iter()
                .all(|known| asked.iter().any(|part| implies(part, known)))
        })
    }

    /// Whether all that pass a query's filter were listed in its order.
    pub fn shows_order(&self, query: &Query) -> bool {
        let asked = query.filter.conjuncts();
        let mut ordered = self
            .0
            .iter()
            .filter(|region| region.unseen == Some(0) && region.has_usual_order);
        ordered.any(|region| {
            region
                .tests
                .iter()
                .all(|known| asked.iter().any(|part| implies(part, known)))
        })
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
        self.0.iter().any(|region| region.unseen == Some(0))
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
        let region = self
            .region(&query.filter)
            .filter(|region| region.leading.0 == query.order);
        region.is_some_and(|region| {
            page.limit
                .is_some_and(|limit| page.offset + limit <= region.leading.1)
                && (region.unseen.is_some() || page.has_next())
        })
    }
}

fn as_equality(filter: &Filter) -> Option<&Test> {
    let Filter::Test(test) = filter else {
        return None;
    };
    (test.comparison.operator == Operator::Equal
        && !test.comparison.is_negated
        && test.comparison.fields.len() == 1)
        .then_some(test)
}

/// Whether all that passes `narrow` passes `wide`.
fn implies(narrow: &Filter, wide: &Filter) -> bool {
    let Some((narrow_test, wide_test)) = as_equality(narrow).zip(as_equality(wide)) else {
        return narrow == wide;
    };
    let is_among = |operand: &super::filter::Operand| {
        wide_test
            .operands
            .iter()
            .any(|known| known.text == operand.text)
    };
    narrow_test.comparison.fields == wide_test.comparison.fields
        && narrow_test.operands.iter().all(is_among)
}
