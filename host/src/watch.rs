//! The state that a running operation shares with the thread that supervises it.
//!
//! The operation notes its progress and the size of its input, and the supervisor can ask it to
//! stop. Nothing is interrupted from here: the operation stops when it next calls
//! [`Watch::check_not_stopped`].

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use afterwire_base::error::{Error, Result};

/// Progress is counted in thousandths of a pass over the input.
pub const WHOLE_PASS: u64 = 1000;

/// The stop signal and the progress of one operation.
#[derive(Default)]
pub struct Watch {
    stop_reason: OnceLock<Error>,
    is_waiting: AtomicBool,
    largest_input_bytes: AtomicU64,
    /// Thousandths of the current pass.
    pass_progress: AtomicU64,
    /// Thousandths added up over all passes so far.
    total_progress: AtomicU64,
}

impl Watch {
    /// Asks the operation to fail with `reason`. The first reason stands.
    pub fn stop(&self, reason: Error) {
        self.stop_reason.get_or_init(|| reason);
    }

    /// Fails with the reason for stopping, once there is one.
    pub fn check_not_stopped(&self) -> Result<()> {
        match self.stop_reason.get() {
            Some(reason) => Err(reason.clone()),
            None => Ok(()),
        }
    }

    /// Runs `wait`, whose time does not count towards the deadline: a pager or a slow pipe is not
    /// the operation's fault.
    pub fn without_deadline<T>(&self, wait: impl FnOnce() -> T) -> T {
        self.is_waiting.store(true, Relaxed);
        let result = wait();
        self.is_waiting.store(false, Relaxed);
        result
    }

    /// Whether the operation is inside [`Watch::without_deadline`].
    pub fn is_waiting(&self) -> bool {
        self.is_waiting.load(Relaxed)
    }

    /// Notes the length of an input, or of an inflated form of one.
    pub fn note_input(&self, bytes: u64) {
        self.largest_input_bytes.fetch_max(bytes, Relaxed);
    }

    /// The greatest length that was noted. The default deadline grows with it.
    pub fn largest_input_bytes(&self) -> u64 {
        self.largest_input_bytes.load(Relaxed)
    }

    /// Notes that the current pass has done `done` of `total`. A lower figure than the last begins a new pass.
    pub fn note_progress(&self, done: u64, total: u64) {
        let progress = done.saturating_mul(WHOLE_PASS) / total.max(1);
        let previous = self.pass_progress.swap(progress, Relaxed);
        let advance = progress.saturating_sub(previous);
        self.total_progress.fetch_add(advance, Relaxed);
    }

    /// How far the current pass has come, in thousandths.
    pub fn pass_thousandths(&self) -> u64 {
        self.pass_progress.load(Relaxed)
    }

    /// How many passes' worth of work is done, as in 1.5. Unlike [`Watch::pass_thousandths`], it
    /// never falls.
    pub fn passes_done(&self) -> f64 {
        self.total_progress.load(Relaxed) as f64 / WHOLE_PASS as f64
    }
}
