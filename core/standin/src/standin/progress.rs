//! How far the writes that a stand-in took are those of the recording, which says whether a replay is stale.

use afterwire_base::prelude::*;
use serde::{Deserialize, Serialize};

use crate::state::data::value::{Map, Name};
use crate::state::timeline::Timeline;

/// By root: how many of its recorded writes were made again in order, or `None` after any other write.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Progress(Map<Name, Option<usize>>);

impl Progress {
    fn under(&self, root: &str) -> Option<usize> {
        self.0.get(root).copied().unwrap_or(Some(0))
    }

    /// Whether, under each of `roots`, just the writes were made that came before the call at that place.
    pub fn is_at(&self, place: usize, roots: &[Name], timeline: &Timeline) -> bool {
        roots.iter().all(|root| {
            self.under(root)
                == Some(
                    timeline
                        .writes_under(root)
                        .partition_point(|&own| own < place),
                )
        })
    }

    /// Notes a write. `is_recorded` says whether it is the one at a place in the timeline.
    pub fn advance(
        &mut self,
        roots: Vec<Name>,
        timeline: &Timeline,
        is_recorded: &dyn Fn(usize) -> bool,
    ) {
        for root in roots {
            let is_next = |&count: &usize| {
                timeline
                    .writes_under(&root)
                    .get(count)
                    .is_some_and(|&place| is_recorded(place))
            };
            let count = self.under(&root).filter(is_next).map(|count| count + 1);
            self.0.insert(root, count);
        }
    }
}
