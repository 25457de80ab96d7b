//! The latest requests to the application, for a test to look at.
//!
//! Each answered request goes in, and `GET /_afterwire/requests` gives them as JSON. The journal
//! never grows past its limits, and holds no headers.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use afterwire_standin::standin::{Answer, Provenance};
use serde::Serialize;
use serde_json::{Value, json};

const MAX_ENTRIES: usize = 1000;

/// How much of a method, a target or a body is kept.
const MAX_TEXT_BYTES: usize = 4096;

/// One request, and how it was answered.
#[derive(Serialize)]
pub(super) struct Entry {
    /// For a call of a tool, `TOOL`, with its name as the target and its arguments as the body.
    method: String,
    target: String,
    /// `None` if it was empty.
    body: Option<String>,
    status: u16,
    source: Option<Provenance>,
    /// Of an estimate: the pointers to its guesses.
    #[serde(skip_serializing_if = "Option::is_none")]
    estimated: Option<Vec<String>>,
}

impl Entry {
    /// An entry for a request that has no answer yet. [`Journal::add`] fills that in.
    pub fn new(method: &str, target: &str, body: &[u8]) -> Self {
        Self {
            method: truncated_text(method.as_bytes()),
            target: truncated_text(target.as_bytes()),
            body: (!body.is_empty()).then(|| truncated_text(body)),
            status: 0,
            source: None,
            estimated: None,
        }
    }
}

fn truncated_text(bytes: &[u8]) -> String {
    let length = bytes.len().min(MAX_TEXT_BYTES);
    String::from_utf8_lossy(&bytes[..length]).into_owned()
}

#[derive(Default, Serialize)]
struct Entries {
    /// The oldest is first.
    requests: VecDeque<Entry>,
    /// How many older ones there were.
    dropped: u64,
}

/// The entries, which any task may add to or read.
#[derive(Default)]
pub(super) struct Journal(Mutex<Entries>);

impl Journal {
    /// Adds a request with the status and source of its answer. A full journal drops its oldest.
    pub fn add(&self, mut entry: Entry, answer: &Answer) {
        entry.status = answer.status;
        entry.source = answer.source;
        entry.estimated = answer.estimated();
        let mut entries = self.lock();
        if entries.requests.len() == MAX_ENTRIES {
            entries.requests.pop_front();
            entries.dropped += 1;
        }
        entries.requests.push_back(entry);
    }

    /// Forgets every request, and how many were dropped.
    pub fn clear(&self) {
        *self.lock() = Entries::default();
    }

    /// `{"requests": [...], "dropped": 0}`.
    pub fn to_json(&self) -> Value {
        json!(*self.lock())
    }

    /// A panic under the lock cannot leave the entries unusable, so poisoning is ignored.
    fn lock(&self) -> MutexGuard<'_, Entries> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
