//! The Evidence that a session retains, by id. It is bounded by count and by bytes, and what was
//! used longest ago is evicted.
//!
//! Eviction never breaks a running call, which holds the files open until it ends.

use std::collections::VecDeque;
use std::fs::File;
use std::sync::Arc;

use afterwire_base::error::{Error, Result};
use serde_json::{Value, json};

use crate::world::RetainedEvidence;

/// Each entry holds files open, and a process may be allowed as few as 256 of those.
const MAX_CAPTURES: usize = 32;
const MAX_VIEWS: usize = 64;

/// How many evicted ids are remembered, to tell them from ids that were never retained.
const MAX_EVICTED_IDS: usize = 4096;

#[derive(Default)]
pub struct Store {
    /// The one that was used longest ago comes first.
    entries: Vec<Entry>,
    /// The latest comes first.
    evicted_ids: VecDeque<String>,
}

/// One Evidence document.
pub struct Entry {
    id: String,
    files: RetainedEvidence,
    /// The size of the Evidence and of its index.
    bytes: u64,
    kind: EntryKind,
}

pub enum EntryKind {
    /// The complete Evidence of a capture, with a JSON object that helps an agent to recognize it.
    Capture { description: Value },
    /// A view or a summary.
    View,
}

impl Entry {
    pub fn new(id: String, files: RetainedEvidence, kind: EntryKind) -> Self {
        let index_bytes = files.index.as_deref().map_or(0, file_size);
        Self {
            id,
            bytes: file_size(&files.evidence) + index_bytes,
            files,
            kind,
        }
    }

    fn is_capture(&self) -> bool {
        matches!(self.kind, EntryKind::Capture { .. })
    }
}

fn file_size(file: &File) -> u64 {
    file.metadata().map_or(0, |metadata| metadata.len())
}

impl Store {
    /// Retains `entry`, in place of any with its id. Gives the ids of the captures that were evicted for it.
    pub fn insert(&mut self, entry: Entry, max_bytes: u64) -> Vec<String> {
        self.entries.retain(|older| older.id != entry.id);
        self.entries.push(entry);
        self.trim(max_bytes)
    }

    /// Evicts until the rest fits. Gives the ids of the captures among the evicted.
    pub fn trim(&mut self, max_bytes: u64) -> Vec<String> {
        let mut evicted_captures = Vec::new();
        while let Some(position) = self.next_to_evict(max_bytes) {
            let entry = self.entries.remove(position);
            if entry.is_capture() {
                evicted_captures.push(entry.id.clone());
            }
            self.evicted_ids.push_front(entry.id);
        }
        self.evicted_ids.truncate(MAX_EVICTED_IDS);
        evicted_captures
    }

    /// The position of the entry that must go next, if any must. Views go first, since they are quickly made again.
    fn next_to_evict(&self, max_bytes: u64) -> Option<usize> {
        let entries = || self.entries.iter();
        let total_bytes: u64 = entries().map(|entry| entry.bytes).sum();
        let is_too_large = total_bytes > max_bytes;
        let captures = entries().filter(|entry| entry.is_capture()).count();
        let views = self.entries.len() - captures;

        if views > MAX_VIEWS || (is_too_large && views > 0) {
            entries().position(|entry| !entry.is_capture())
        } else if captures > MAX_CAPTURES || is_too_large {
            entries().position(Entry::is_capture)
        } else {
            None
        }
    }

    /// The files of the Evidence `id`, which now counts as the latest used.
    ///
    /// Fails if it was evicted. An id that was never retained gives `None`, for the core to refuse.
    pub fn fetch(&mut self, id: &str) -> Result<Option<RetainedEvidence>> {
        if let Some(position) = self.entries.iter().position(|entry| entry.id == id) {
            let entry = self.entries.remove(position);
            let files = entry.files.clone();
            self.entries.push(entry);
            Ok(Some(files))
        } else if self.evicted_ids.iter().any(|evicted| evicted == id) {
            Err(evicted_error(id))
        } else {
            Ok(None)
        }
    }

    pub fn contains(&self, id: &str) -> bool {
        self.entries.iter().any(|entry| entry.id == id)
    }

    /// Keeps what a view worked out from the Evidence `id`, so that its next page need not do so again.
    pub fn set_memo(&mut self, id: &str, memo: Arc<File>) {
        if let Some(entry) = self.entries.iter_mut().find(|entry| entry.id == id) {
            entry.files.memo = Some(memo);
        }
    }

    /// A JSON array that describes each retained capture, the latest used first.
    pub fn describe_captures(&self) -> Value {
        let mut descriptions = Vec::new();
        for entry in self.entries.iter().rev() {
            if let EntryKind::Capture { description } = &entry.kind {
                let mut description = description.clone();
                description["evidence_id"] = json!(entry.id);
                description["bytes"] = json!(entry.bytes);
                descriptions.push(description);
            }
        }
        Value::Array(descriptions)
    }
}

fn evicted_error(id: &str) -> Error {
    Error::argument(
        "source.evidence_id",
        "names Evidence that was evicted",
        "Make the call that gave it again. mcp.retained_bytes sets the room for retained Evidence.",
    )
    .fact("reason", "evicted")
    .fact("evidence_id", id)
}
