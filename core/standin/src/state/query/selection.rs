//! What all the parameters of a request ask for together, and the page of a collection that this is.

use afterwire_api::value::Json;
use afterwire_base::prelude::*;

use super::Row;
use super::condition::Condition;
use super::order::{Collation, Direction, SortKey};
use crate::state::data::store::Entities;

#[derive(Debug, Clone, Default)]
pub struct Selection {
    pub(super) conditions: Vec<Condition>,
    pub(super) sort: Option<SortKey>,
    /// For a sort whose value gives none.
    pub(super) direction: Option<Direction>,
    /// `usize::MAX` asks for every match.
    pub(super) limit: Option<usize>,
    pub(super) offset: Option<usize>,
    /// Counted from 0.
    pub(super) page: Option<usize>,
}

#[derive(Debug, Clone)]
pub struct Page {
    /// Every match, in order.
    pub matches: Vec<Row>,
    start: usize,
    limit: Option<usize>,
}

impl Selection {
    pub fn has_conditions(&self) -> bool {
        !self.conditions.is_empty()
    }

    /// `None` if the selection has no one meaning, as a second page of no known size or a direction without a sort.
    pub fn select(&self, entities: &Entities) -> Option<Page> {
        let is_match = |&row: &Row| {
            self.conditions
                .iter()
                .all(|condition| condition.is_met_by(&entities[row].fields))
        };
        self.sort_and_page((0..entities.len()).filter(is_match).collect(), entities)
    }

    /// The same, for rows that are known to meet the conditions.
    pub(super) fn sort_and_page(&self, mut matches: Vec<Row>, entities: &Entities) -> Option<Page> {
        match &self.sort {
            Some(key) => sort(
                &mut matches,
                entities,
                &key.field,
                key.direction.or(self.direction),
            ),
            None if self.direction.is_some() => return None,
            None => {}
        }
        let limit = self.limit.filter(|&limit| limit < usize::MAX);
        let skipped = match self.page {
            None | Some(0) => 0,
            Some(page) => page.checked_mul(limit?)?,
        };
        let start = skipped.checked_add(self.offset.unwrap_or(0))?;
        Some(Page {
            matches,
            start,
            limit,
        })
    }
}

/// Ties keep their order, in either direction.
fn sort(rows: &mut [Row], entities: &Entities, field: &str, direction: Option<Direction>) {
    let value = |row: Row| entities[row].fields.get(field).unwrap_or(&Json::Null);
    let mut valued = Vec::from_iter(rows.iter().map(|&row| (value(row), row)));
    valued.sort_by(|(left, _), (right, _)| match direction {
        None | Some(Direction::Ascending) => Collation::IgnoringCase.compare(left, right),
        Some(Direction::Descending) => Collation::IgnoringCase.compare(right, left),
    });
    for (slot, (_, row)) in rows.iter_mut().zip(valued) {
        *slot = row;
    }
}

impl Page {
    /// The one page that has all these rows.
    pub fn unpaged(matches: Vec<Row>) -> Self {
        Self {
            matches,
            start: 0,
            limit: None,
        }
    }

    pub fn listed(&self) -> &[Row] {
        let rest = self.matches.get(self.start..).unwrap_or_default();
        &rest[..rest.len().min(self.limit.unwrap_or(usize::MAX))]
    }
}
