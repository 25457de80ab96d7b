//! Whether a recording is stale: whether the writes that bear on it are those that had been made when it was recorded.
//!
//! What bears on what goes by *roots*. A write is told under some, a read heeds some, and they are related if they share one.

use afterwire_base::prelude::*;
use serde::{Deserialize, Serialize};

use afterwire_api::value::{Map, Name};

/// The root under which every write is told.
pub const ANYWHERE: &str = "*";

/// One recorded call.
pub struct Stop {
    pub ordinal: u64,
    pub role: Role,
}

pub enum Role {
    /// With the roots that it heeds.
    Read(Vec<Name>),
    /// With the roots that it is told under.
    Write(Vec<Name>),
    /// A login or its like, whose answer no write changes.
    Session,
}

/// The recorded calls in their order.
#[derive(Default)]
pub struct Itinerary {
    stops: Map<u64, Role>,
    /// By root: the places of the writes that are told under it.
    writes: Map<Name, Vec<usize>>,
}

/// By root: how many of its recorded writes were made again in order, or `None` after any other write.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Progress(Map<Name, Option<usize>>);

impl Itinerary {
    pub fn new(stops: impl Iterator<Item = Stop>) -> Self {
        let mut itinerary = Self::default();
        for (place, Stop { ordinal, role }) in stops.enumerate() {
            if let Role::Write(roots) = &role {
                roots.iter().for_each(|root| {
                    itinerary
                        .writes
                        .entry(root.clone())
                        .or_default()
                        .push(place)
                });
            }
            itinerary.stops.insert(ordinal, role);
        }
        itinerary
    }

    /// The roots that a recorded write is affected_roots under. `None` for any other call.
    pub fn affected_roots(&self, ordinal: u64) -> Option<&[Name]> {
        match self.stops.get(&ordinal)? {
            Role::Write(roots) => Some(roots),
            Role::Read(_) | Role::Session => None,
        }
    }

    pub fn place(&self, ordinal: u64) -> Option<usize> {
        self.stops.get_index_of(&ordinal)
    }

    /// The place of the last login or its like, up to a call.
    pub fn last_session_before(&self, ordinal: u64) -> Option<usize> {
        let is_session = |&place: &usize| matches!(self.stops[place], Role::Session);
        (0..=self.place(ordinal)?).rfind(is_session)
    }

    pub fn has_write_between(&self, after: usize, before: usize) -> bool {
        let writes = self.writes_under(ANYWHERE);
        writes
            .get(writes.partition_point(|&place| place <= after))
            .is_some_and(|&place| place < before)
    }

    /// Whether a recording may be replayed. `heeds_all` says that its answer was seen to change with writes elsewhere.
    pub fn is_fresh(&self, ordinal: u64, heeds_all: bool, progress: &Progress) -> bool {
        let Some((place, _, role)) = self.stops.get_full(&ordinal) else {
            return true;
        };
        let is_as_then = |root: &str| {
            progress.under(root)
                == Some(
                    self.writes_under(root)
                        .partition_point(|&write| write < place),
                )
        };
        match role {
            Role::Write(roots) => roots
                .iter()
                .filter(|root| &***root != ANYWHERE)
                .all(|root| is_as_then(root)),
            Role::Read(_) if heeds_all => is_as_then(ANYWHERE),
            Role::Read(roots) => roots.iter().all(|root| is_as_then(root)),
            Role::Session => true,
        }
    }

    /// Notes a write. `is_recorded` says whether it is the one of an ordinal.
    pub fn advance(
        &self,
        progress: &mut Progress,
        roots: &[Name],
        is_recorded: &dyn Fn(u64) -> bool,
    ) {
        for root in roots {
            let ordinal = |count: usize| {
                Some(
                    *self
                        .stops
                        .get_index(*self.writes_under(root).get(count)?)?
                        .0,
                )
            };
            let count = progress
                .under(root)
                .filter(|&count| ordinal(count).is_some_and(is_recorded));
            progress
                .0
                .insert(root.clone(), count.map(|count| count + 1));
        }
    }

    fn writes_under(&self, root: &str) -> &[usize] {
        self.writes.get(root).map_or(&[], Vec::as_slice)
    }
}

impl Progress {
    fn under(&self, root: &str) -> Option<usize> {
        self.0.get(root).copied().unwrap_or(Some(0))
    }

    pub fn has_begun(&self) -> bool {
        !self.0.is_empty()
    }
}
