//! All that the choice of a recording remembers from one request to the next.

use afterwire_api::value::{Map, Name};
use afterwire_base::prelude::*;
use serde::{Deserialize, Serialize};

use super::browser::polling::Job;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Progress {
    /// By root: how many of its recorded writes were made again in order, or `None` after any other write.
    pub writes: Map<Name, Option<usize>>,
    /// The next phase of each polled call, by the ordinal of its first.
    pub phases: Map<u64, usize>,
    /// What was started, and may be polled. The latest is last.
    pub jobs: Vec<Job>,
    /// What the client chose in its sign-in, by the recorded value in whose place it is given back.
    pub chosen_values: Map<String, String>,
    /// How often each kind of write was made, for the streams that tell of writes.
    pub write_counts: Map<u64, usize>,
}

impl Progress {
    pub fn writes_under(&self, root: &str) -> Option<usize> {
        self.writes.get(root).copied().unwrap_or(Some(0))
    }

    /// Whether any write was made.
    pub fn has_begun(&self) -> bool {
        !self.writes.is_empty()
    }
}
