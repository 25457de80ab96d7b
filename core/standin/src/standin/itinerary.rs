//! Whether a recording is stale: whether the writes that bear on it are those that had been made when it was recorded.
//!
//! What bears on what goes by *roots*. A write affects some, a read depends on some, and they are related if they share one.

use afterwire_api::value::{Map, Name};
use afterwire_base::prelude::*;

use super::progress::Progress;

/// The root that every write to the application affects.
pub const ANYWHERE: &str = "*";

/// One recorded call.
pub struct Stop {
    pub ordinal: u64,
    pub role: Role,
}

pub enum Role {
    /// With the roots that it depends on.
    Read(Vec<Name>),
    /// With the roots that it affects.
    Write(Vec<Name>),
    /// A login or its like, whose answer no write changes.
    Session,
}

/// The recorded calls in their order. A call's *place* is its index in that order.
#[derive(Default)]
pub struct Itinerary {
    stops: Map<u64, Role>,
    /// By root: the places of the writes that affect it.
    writes: Map<Name, Vec<usize>>,
}

impl Itinerary {
    pub fn new(stops: impl Iterator<Item = Stop>) -> Self {
        let mut itinerary = Self::default();
        for (place, Stop { ordinal, role }) in stops.enumerate() {
            if let Role::Write(roots) = &role {
                for root in roots {
                    let places = itinerary.writes.entry(root.clone()).or_default();
                    places.push(place);
                }
            }
            itinerary.stops.insert(ordinal, role);
        }
        itinerary
    }

    /// The roots that a recorded write affects. `None` for any other call.
    pub fn affected_roots(&self, ordinal: u64) -> Option<&[Name]> {
        match self.stops.get(&ordinal)? {
            Role::Write(roots) => Some(roots),
            Role::Read(_) | Role::Session => None,
        }
    }

    pub fn is_read(&self, ordinal: u64) -> bool {
        matches!(self.stops.get(&ordinal), Some(Role::Read(_)))
    }

    pub fn place(&self, ordinal: u64) -> Option<usize> {
        self.stops.get_index_of(&ordinal)
    }

    /// The ordinals of the writes to the application, in order.
    pub fn writes(&self) -> impl Iterator<Item = u64> {
        let places = self.writes_under(ANYWHERE).iter();
        places.filter_map(|&place| self.ordinal_at(place))
    }

    /// The place of the last login or its like, up to a call.
    pub fn last_session_before(&self, ordinal: u64) -> Option<usize> {
        let is_session = |&place: &usize| matches!(self.stops[place], Role::Session);
        (0..=self.place(ordinal)?).rfind(is_session)
    }

    /// Whether the application was written to between the calls with these ordinals.
    pub fn has_write_between(&self, earlier: u64, later: u64) -> bool {
        let (Some(earlier), Some(later)) = (self.place(earlier), self.place(later)) else {
            return false;
        };
        let writes = self.writes_under(ANYWHERE);
        let next = writes.partition_point(|&place| place <= earlier);
        writes.get(next).is_some_and(|&place| place < later)
    }

    /// Whether a recording may be replayed. `depends_on_all` says that its answer was seen to change with writes elsewhere.
    pub fn is_fresh(&self, ordinal: u64, depends_on_all: bool, progress: &Progress) -> bool {
        let Some((place, _, role)) = self.stops.get_full(&ordinal) else {
            return true;
        };
        let is_as_then = |root: &str| {
            let made_by_then = self
                .writes_under(root)
                .partition_point(|&write| write < place);
            progress.writes_under(root) == Some(made_by_then)
        };
        match role {
            Role::Write(roots) => roots
                .iter()
                .all(|root| &**root == ANYWHERE || is_as_then(root)),
            Role::Read(_) if depends_on_all => is_as_then(ANYWHERE),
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
            let is_next = |&count: &usize| {
                let place = self.writes_under(root).get(count);
                let ordinal = place.and_then(|&place| self.ordinal_at(place));
                ordinal.is_some_and(is_recorded)
            };
            let count = progress.writes_under(root).filter(is_next);
            progress
                .writes
                .insert(root.clone(), count.map(|count| count + 1));
        }
    }

    fn ordinal_at(&self, place: usize) -> Option<u64> {
        let (&ordinal, _) = self.stops.get_index(place)?;
        Some(ordinal)
    }

    fn writes_under(&self, root: &str) -> &[usize] {
        self.writes.get(root).map_or(&[], Vec::as_slice)
    }
}
