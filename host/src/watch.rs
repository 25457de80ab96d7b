//! What a running operation and its supervisor know of each other.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use afterwire_base::error::{Error, Result};

#[derive(Default)]
pub struct Watch {
    stopped: OnceLock<Error>,
    is_waiting: AtomicBool,
    input_bytes: AtomicU64,
    /// Thousandths of the current pass.
    progress: AtomicU64,
    /// The same, added up over all passes so far.
    progress_in_all: AtomicU64,
}

impl Watch {
    /// Asks the operation to fail with `reason`. The first reason stands.
    pub fn stop(&self, reason: Error) {
        self.stopped.get_or_init(|| reason);
    }

    pub fn check(&self) -> Result<()> {
        self.stopped.get().cloned().map_or(Ok(()), Err)
    }

    /// Runs `wait` off the clock: a pager or a slow pipe is not the operation's fault.
    pub fn waiting<T>(&self, wait: impl FnOnce() -> T) -> T {
        self.is_waiting.store(true, Relaxed);
        let result = wait();
        self.is_waiting.store(false, Relaxed);
        result
    }

    pub fn is_waiting(&self) -> bool {
        self.is_waiting.load(Relaxed)
    }

    /// Notes an input, or an inflated form of one, of this length.
    pub fn note_input(&self, bytes: u64) {
        self.input_bytes.fetch_max(bytes, Relaxed);
    }

    pub fn input_bytes(&self) -> u64 {
        self.input_bytes.load(Relaxed)
    }

    pub fn note_progress(&self, done: u64, total: u64) {
        let now = done.saturating_mul(1000) / total.max(1);
        let before = self.progress.swap(now, Relaxed);
        self.progress_in_all
            .fetch_add(now.saturating_sub(before), Relaxed);
    }

    /// How many passes' worth of work is done. Unlike [`Watch::thousandths`], it never falls.
    pub fn passes(&self) -> f64 {
        self.progress_in_all.load(Relaxed) as f64 / 1e3
    }

    pub fn thousandths(&self) -> u64 {
        self.progress.load(Relaxed)
    }
}
