//! The latest requests to the application, for a test to look at.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use afterwire_standin::standin::{Answer, Provenance};
use serde::Serialize;
use serde_json::{Value, json};

const ENTRIES: usize = 1000;

/// Of a target and of a body, this many bytes are kept.
const TEXT_BYTES: usize = 4096;

#[derive(Serialize)]
pub struct Entry {
    /// For a call of a tool, `TOOL`, with its name as the target and its arguments as the body.
    method: String,
    target: String,
    body: Option<String>,
    status: u16,
    source: Option<Provenance>,
}

impl Entry {
    pub fn of(method: &str, target: &str, body: &[u8]) -> Self {
        let cut = |bytes: &[u8]| {
            String::from_utf8_lossy(&bytes[..bytes.len().min(TEXT_BYTES)]).into_owned()
        };
        let body = Some(cut(body)).filter(|own| !own.is_empty());
        Self {
            method: cut(method.as_bytes()),
            target: cut(target.as_bytes()),
            body,
            status: 0,
            source: None,
        }
    }
}

#[derive(Default, Serialize)]
struct Entries {
    requests: VecDeque<Entry>,
    /// How many older ones there were.
    dropped: u64,
}

#[derive(Default)]
pub struct Journal(Mutex<Entries>);

impl Journal {
    pub fn add(&self, entry: Entry, answer: &Answer) {
        let mut entries = self.entries();
        if entries.requests.len() == ENTRIES {
            entries.requests.pop_front();
            entries.dropped += 1;
        }
        entries.requests.push_back(Entry {
            status: answer.status,
            source: answer.source,
            ..entry
        });
    }

    pub fn clear(&self) {
        *self.entries() = Entries::default();
    }

    pub fn json(&self) -> Value {
        json!(*self.entries())
    }

    fn entries(&self) -> MutexGuard<'_, Entries> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
