//! Which sessions there are, and the journal and the overrides of each.
//!
//! Invariant: a session that was dropped for being idle does not come back empty unless its client asks for that.

use core::hash::BuildHasher;

use afterwire_api::value::{Map, Set};
use afterwire_base::prelude::*;
use afterwire_base::wording;
use foldhash::fast::FixedState;

use super::Refusal;
use super::journal::{Entry, Journal};
use super::overrides::Overrides;

/// That of a request which names none. It never expires, and does not count against the limit.
pub(super) const DEFAULT_SESSION: &str = "";

const MAX_NAME_CHARACTERS: usize = 256;

/// How many expired sessions are remembered at least. Each takes about 20 bytes.
const REMEMBERED_EXPIRIES: usize = 100_000;

/// The most that all journals hold together.
const JOURNALS_BYTES: usize = 128 << 20;

/// How many sessions there may be, and for how long.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// How many named sessions there may be at once.
    pub sessions: usize,
    /// After how long without a command a named session is dropped.
    pub idle_seconds: u64,
}

impl Limits {
    /// Those that hold unless the user chooses others.
    pub const DEFAULT: Self = Self {
        sessions: 1000,
        idle_seconds: 30 * 60,
    };
}

pub(super) struct Session {
    pub journal: Journal,
    pub overrides: Overrides,
    last_used_ms: u64,
}

pub(super) struct Sessions {
    /// By name. The default session is always among them.
    live: Map<String, Session>,
    /// The hashes of the names of those that expired, with the oldest near the start.
    expired: Set<u64>,
    initial_overrides: Overrides,
    limits: Limits,
}

/// An empty name is most likely a variable that was not set, and would mix up the tests that send it.
pub(super) fn check_name(name: &str) -> Result<(), Refusal> {
    if (1..=MAX_NAME_CHARACTERS).contains(&name.chars().count()) {
        return Ok(());
    }
    Err(Refusal {
        status: 400,
        reason: "session-name",
        message: format!("a session's name must have from 1 to {MAX_NAME_CHARACTERS} characters"),
        hint: "Correct x-afterwire-session, or leave it out for the default session.",
    })
}

impl Sessions {
    pub fn new(initial_overrides: Overrides, limits: Limits) -> Self {
        let mut sessions = Self {
            live: Map::default(),
            expired: Set::default(),
            initial_overrides,
            limits,
        };
        sessions.begin(DEFAULT_SESSION, 0);
        sessions
    }

    /// One that has been admitted.
    pub fn get(&mut self, name: &str) -> &mut Session {
        &mut self.live[name]
    }

    /// Drops those that have been idle for too long, and gives their names.
    pub fn expire(&mut self, now_ms: u64) -> Vec<String> {
        let idle_ms = self.limits.idle_seconds.saturating_mul(1000);
        let mut names = Vec::new();
        self.live.retain(|name, session| {
            let is_idle = now_ms.saturating_sub(session.last_used_ms) > idle_ms;
            let has_expired = is_idle && name != DEFAULT_SESSION;
            if has_expired {
                names.push(name.clone());
            }
            !has_expired
        });
        if self.expired.len() > 2 * REMEMBERED_EXPIRIES {
            self.expired.drain(..REMEMBERED_EXPIRIES);
        }
        self.expired.extend(names.iter().map(|name| hash(name)));
        names
    }

    /// Notes that a session is in use, and begins it if it is new.
    pub fn admit(&mut self, name: &str, now_ms: u64) -> Result<(), Refusal> {
        if let Some(session) = self.live.get_mut(name) {
            session.last_used_ms = now_ms;
            return Ok(());
        }
        if self.expired.contains(&hash(name)) {
            let idle = wording::counted(self.limits.idle_seconds, "second");
            return Err(Refusal {
                status: 410,
                reason: "session-expired",
                message: format!("this session was idle for {idle}, and its state is gone"),
                hint: "Reset it to begin again, or raise --session-idle-seconds.",
            });
        }
        self.restart(name, now_ms)
    }

    /// Begins a session anew, even one that has expired.
    pub fn restart(&mut self, name: &str, now_ms: u64) -> Result<(), Refusal> {
        let named_count = self.live.len() - 1;
        if named_count >= self.limits.sessions && !self.live.contains_key(name) {
            return Err(Refusal {
                status: 503,
                reason: "too-many-sessions",
                message: format!("the limit of sessions is {named_count}, and all are in use"),
                hint: "End each session when its test ends, or raise --max-sessions.",
            });
        }
        self.expired.shift_remove(&hash(name));
        self.begin(name, now_ms);
        Ok(())
    }

    /// Forgets a session, so that its name is as good as new.
    pub fn end(&mut self, name: &str) {
        self.live.swap_remove(name);
        self.expired.shift_remove(&hash(name));
        if name == DEFAULT_SESSION {
            self.begin(name, 0);
        }
    }

    /// If all journals together are then too large, the largest lose their oldest entries.
    pub fn add_to_journal(&mut self, name: &str, entry: Entry) {
        self.get(name).journal.add(entry);
        let journal_bytes = |session: &Session| session.journal.bytes();
        while self.live.values().map(journal_bytes).sum::<usize>() > JOURNALS_BYTES {
            let sessions = self.live.values_mut();
            if let Some(largest) = sessions.max_by_key(|session| journal_bytes(session)) {
                largest.journal.drop_oldest();
            }
        }
    }

    fn begin(&mut self, name: &str, now_ms: u64) {
        let session = Session {
            journal: Journal::default(),
            overrides: self.initial_overrides.clone(),
            last_used_ms: now_ms,
        };
        self.live.insert(name.to_owned(), session);
    }
}

fn hash(name: &str) -> u64 {
    FixedState::default().hash_one(name)
}
