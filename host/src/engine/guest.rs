//! What the host keeps for one instance of the engine: its files, and its limits of memory and time.
//!
//! wasmtime asks here whether the instance may grow or go on. The instance cannot change any of it.

use std::rc::Rc;
use std::time::Instant;

use afterwire_base::error::Result;
use wasmtime::ResourceLimiter;

use crate::errors;
use crate::settings::{MemoryLimit, Settings};
use crate::world::Files;

const BYTES_PER_MIB: u64 = 1 << 20;

/// The data in an instance's store.
pub struct Guest {
    /// All that the instance can reach.
    pub files: Rc<Files>,
    /// Decides whether its memory may grow.
    pub limiter: MemoryLimiter,
    /// Only a stand-in has one. An operation's deadline is kept by the job that supervises it.
    pub timer: Option<CallTimer>,
}

impl Guest {
    /// A guest without a timer.
    pub fn new(files: &Rc<Files>, memory: MemoryLimit) -> Self {
        Self {
            files: Rc::clone(files),
            limiter: MemoryLimiter {
                memory,
                is_exhausted: false,
            },
            timer: None,
        }
    }

    /// Fails, with the reason, if the work has been stopped or the current call is out of time.
    pub fn check_may_continue(&self) -> Result<()> {
        let watch = &self.files.watch;
        watch.check_not_stopped()?;
        if let Some(timer) = &self.timer {
            let time_allowed = timer.settings.deadline(watch.largest_input_bytes());
            if timer.started.elapsed() > time_allowed {
                return Err(errors::timed_out(time_allowed));
            }
        }
        Ok(())
    }
}

/// Times the current call to a stand-in.
pub struct CallTimer {
    started: Instant,
    /// They say how long a call may take.
    settings: Settings,
}

impl CallTimer {
    /// Starts timing the first call.
    pub fn start(settings: &Settings) -> Self {
        Self {
            started: Instant::now(),
            settings: settings.clone(),
        }
    }

    /// Starts timing the next call.
    pub fn restart(&mut self) {
        self.started = Instant::now();
    }
}

/// Holds an instance to the memory limit.
pub struct MemoryLimiter {
    /// The limit.
    pub memory: MemoryLimit,
    /// Whether growth has ever failed. The trap that follows does not itself say why it happened.
    pub is_exhausted: bool,
}

impl ResourceLimiter for MemoryLimiter {
    fn memory_growing(
        &mut self,
        _current_bytes: usize,
        desired_bytes: usize,
        _maximum_bytes: Option<usize>,
    ) -> wasmtime::Result<bool> {
        let is_allowed = desired_bytes as u64 <= self.memory.mib * BYTES_PER_MIB;
        if !is_allowed {
            self.is_exhausted = true;
        }
        Ok(is_allowed)
    }

    /// Growth within the limit still fails past the 4 GiB of wasm32, or past what the system has.
    fn memory_grow_failed(&mut self, _error: wasmtime::Error) -> wasmtime::Result<()> {
        self.is_exhausted = true;
        Ok(())
    }

    /// The engine's tables only list its own functions, so they need no limit.
    fn table_growing(
        &mut self,
        _current: usize,
        _desired: usize,
        _maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        Ok(true)
    }
}
