//! Retained Evidence, bounded by count and by bytes. A call that is using some keeps it until it ends, evicted or not.

use std::collections::VecDeque;
use std::fs::File;
use std::sync::Arc;

use afterwire_base::error::{Error, Result};
use serde_json::{Value, json};

use crate::files::Kept;

/// Each takes open files, of which a process may have as few as 256.
const CAPTURES: usize = 32;
const VIEWS: usize = 64;

/// How many evicted ids are remembered, to tell them from ones that never were.
const REMEMBERED: usize = 4096;

#[derive(Default)]
pub struct Store {
    /// The one used longest ago comes first.
    entries: Vec<Entry>,
    evicted: VecDeque<String>,
}

struct Entry {
    id: String,
    kept: Kept,
    bytes: u64,
    /// What an agent can tell a capture's Evidence by. A summary or a view has none.
    capture: Option<Value>,
}

impl Store {
    /// Retains the Evidence of a capture or, without a description, a view. Gives the captures evicted for it.
    pub fn insert(
        &mut self,
        id: String,
        kept: Kept,
        capture: Option<Value>,
        limit: u64,
    ) -> Vec<String> {
        let files = [Some(&kept.evidence), kept.index.as_ref()]
            .into_iter()
            .flatten();
        let bytes = files
            .filter_map(|file| file.metadata().ok())
            .map(|metadata| metadata.len())
            .sum();
        self.entries.retain(|entry| entry.id != id);
        self.entries.push(Entry {
            id,
            kept,
            bytes,
            capture,
        });
        self.trim(limit)
    }

    /// Evicts until all fits. Views go first, since they are quickly made again.
    pub fn trim(&mut self, limit: u64) -> Vec<String> {
        let mut captures = Vec::new();
        while let Some(position) = self.next_to_evict(limit) {
            let Entry { id, capture, .. } = self.entries.remove(position);
            captures.extend(capture.map(|_| id.clone()));
            self.evicted.push_front(id);
        }
        self.evicted.truncate(REMEMBERED);
        captures
    }

    fn next_to_evict(&self, limit: u64) -> Option<usize> {
        let (captures, views): (Vec<_>, Vec<_>) =
            (0..self.entries.len()).partition(|&position| self.entries[position].capture.is_some());
        let is_full = self.entries.iter().map(|entry| entry.bytes).sum::<u64>() > limit;
        let view = views.first().filter(|_| is_full || views.len() > VIEWS);
        view.or(captures
            .first()
            .filter(|_| is_full || captures.len() > CAPTURES))
            .copied()
    }

    /// Fails only for what was evicted. The core words the refusal of an id that never was.
    pub fn take_up(&mut self, id: &str) -> Result<Option<Kept>> {
        let Some(position) = self.entries.iter().position(|entry| entry.id == id) else {
            let remedy = "Make the call that gave it again. mcp.retained_bytes sets the room for retained Evidence.";
            let error = Error::argument(
                "source.evidence_id",
                "names Evidence that was evicted",
                remedy,
            );
            let is_evicted = self.evicted.iter().any(|own| own == id);
            return if is_evicted {
                Err(error.fact("reason", "evicted").fact("evidence_id", id))
            } else {
                Ok(None)
            };
        };
        self.entries[position..].rotate_left(1);
        Ok(self.entries.last().map(|entry| entry.kept.clone()))
    }

    pub fn has(&self, id: &str) -> bool {
        self.entries.iter().any(|entry| entry.id == id)
    }

    pub fn note(&mut self, id: &str, memo: Arc<File>) {
        if let Some(entry) = self.entries.iter_mut().find(|entry| entry.id == id) {
            entry.kept.memo = Some(memo);
        }
    }

    /// The retained captures, the latest used first.
    pub fn captures(&self) -> Value {
        let describe = |Entry {
                            id, bytes, capture, ..
                        }: &Entry| {
            let mut description = capture.clone()?;
            (description["evidence_id"], description["bytes"]) = (json!(id), json!(bytes));
            Some(description)
        };
        self.entries.iter().rev().filter_map(describe).collect()
    }
}
