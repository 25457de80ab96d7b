//! Which entities a list shows for some arguments, and in which order.
//!
//! ```text
//! arguments ─ terms ─▶ parameters ─ dialect ─▶ query ─ run ─▶ page
//! ```
//!
//! A [`Dialect`](dialect::Dialect) gives each parameter a role. It is [learned](learn) by trying the roles that the names
//! [suggest](candidates) against the recorded lists. Roles that fit as well as the chosen one are kept as its rivals, and an
//! answer is sure only if they would give the same.

mod candidates;
mod comparisons;
pub mod cursors;
pub mod dialect;
pub mod extent;
pub mod filter;
mod habits;
pub mod learn;
mod naming;
mod operators;
pub mod order;
mod paging;
pub mod terms;

use afterwire_api::words::is_csrf_name;
use filter::Filter;
use order::Order;

use crate::names::Words;
use crate::prelude::*;
use crate::store::{Entity, KindId, Store};

/// Names of parameters that carry a random value to get past caches.
const CACHE_BUSTERS: Words = Words(&[
    "nocache",
    "cachebust",
    "cachebuster",
    "cb",
    "rnd",
    "rand",
    "nonce",
]);

/// An entity with its key.
#[derive(Debug, Clone)]
pub struct Row {
    pub key: Name,
    pub entity: Entity,
}

/// What a call asks of a list.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Query {
    pub filter: Filter,
    pub order: Order,
    pub window: Window,
}

/// Which of the matching entities are shown.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Window {
    pub offset: usize,
    pub limit: Option<usize>,
    /// Whether the limit counts from the end, as GraphQL's `last` does.
    pub is_from_end: bool,
    pub anchor: Option<Anchor>,
}

/// An entity that a cursor points at.
#[derive(Debug, Clone, PartialEq)]
pub enum Anchor {
    After(Name),
    From(Name),
    Before(Name),
}

/// What a query gives.
#[derive(Debug, Clone, Default)]
pub struct Page {
    /// The positions in their table of all entities that match, in order.
    pub matching: Rc<Vec<usize>>,
    pub offset: usize,
    pub count: usize,
    pub limit: Option<usize>,
    /// How many more match that no recording showed.
    pub unseen: usize,
    /// Whether the entity that a cursor points at no longer matches.
    pub is_adrift: bool,
}

impl Query {
    /// The positions of the matching entities, in order.
    pub fn select(&self, kind: KindId, store: &Store) -> Rc<Vec<usize>> {
        let entities = store.entities(kind).values().enumerate();
        let admitted = entities.filter(|(_, entity)| self.filter.admits(&entity.fields, store));
        let mut positions = admitted.map(|(position, _)| position).collect();
        self.order.sort(&mut positions, kind, store);
        positions.into()
    }

    pub fn run(&self, kind: KindId, store: &Store) -> Page {
        self.window.cut(self.select(kind, store), kind, store)
    }
}

impl Window {
    /// The page of `matching` that this shows. An anchor that is not among them is ignored.
    pub fn cut(&self, matching: Rc<Vec<usize>>, kind: KindId, store: &Store) -> Page {
        let place = |key: &Name| {
            let position = store.entities(kind).get_index_of(key)?;
            matching.iter().position(|&other| other == position)
        };
        let bounds = match &self.anchor {
            None => Some((0, matching.len())),
            Some(Anchor::After(key)) => place(key).map(|place| (place + 1, matching.len())),
            Some(Anchor::From(key)) => place(key).map(|place| (place, matching.len())),
            Some(Anchor::Before(key)) => place(key).map(|place| (0, place)),
        };
        let (start, end) = bounds.unwrap_or((0, matching.len()));
        let start = start.saturating_add(self.offset);
        let count = end
            .saturating_sub(start)
            .min(self.limit.unwrap_or(usize::MAX));
        let is_backwards = self.is_from_end || matches!(self.anchor, Some(Anchor::Before(_)));
        Page {
            offset: if is_backwards { end - count } else { start },
            count,
            limit: self.limit,
            unseen: 0,
            is_adrift: bounds.is_none(),
            matching,
        }
    }
}

impl Page {
    pub fn total(&self) -> usize {
        self.matching.len() + self.unseen
    }

    pub fn has_next(&self) -> bool {
        self.offset.saturating_add(self.count) < self.total()
    }

    pub fn positions(&self) -> &[usize] {
        self.matching
            .get(self.offset..self.offset.saturating_add(self.count))
            .unwrap_or_default()
    }

    pub fn keys<'p>(&'p self, kind: KindId, store: &'p Store) -> impl Iterator<Item = &'p Name> {
        self.positions()
            .iter()
            .filter_map(move |&position| Some(store.entities(kind).get_index(position)?.0))
    }

    pub fn rows(&self, kind: KindId, store: &Store) -> Vec<Row> {
        self.positions()
            .iter()
            .filter_map(|&position| Row::at(position, kind, store))
            .collect()
    }

    /// The first entity of the next page.
    pub fn following(&self, kind: KindId, store: &Store) -> Option<Row> {
        let end = self.offset.checked_add(self.count)?;
        Row::at(*self.matching.get(end)?, kind, store)
    }
}

impl Row {
    fn at(position: usize, kind: KindId, store: &Store) -> Option<Self> {
        let (key, entity) = store.entities(kind).get_index(position)?;
        Some(Self {
            key: key.clone(),
            entity: entity.clone(),
        })
    }
}

/// Whether a parameter says nothing of the data: it only differs from one call to the next, or is a CSRF token.
pub fn is_cache_buster(name: &str) -> bool {
    name == "_" || CACHE_BUSTERS.spell(name) || is_csrf_name(name)
}

/// Whether a parameter's name says that it chooses a page.
pub fn is_paging(name: &str) -> bool {
    !paging::paging_roles(name).is_empty()
}
