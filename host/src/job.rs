//! Runs one request on a thread of its own, while the calling thread keeps its deadline.
//!
//! A request goes in, with the files that it may touch. What it made comes out, or its error.
//!
//! Invariant: that error never repeats a value that the request declares sensitive.

use std::rc::Rc;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use afterwire_base::error::{Error, Result};
use afterwire_core::boundary::operations::{Outcome, Request};

use crate::settings::Settings;
use crate::watch::Watch;
use crate::world::{Access, Files, Products};
use crate::{engine, errors};

/// How often the supervisor looks at the clock and at the stop signal.
const TICK: Duration = Duration::from_millis(20);

/// How long stopped work gets to unwind. Only a blocked system call takes longer.
const GRACE: Duration = Duration::from_secs(2);

/// A request, with all that is needed to run it.
pub struct Job {
    pub request: Request,
    /// The files that it may read and write.
    pub access: Access,
    pub settings: Settings,
}

/// A job that succeeded.
pub struct Finished {
    /// What the core says beside the result, such as its warnings.
    pub outcome: Outcome,
    /// The result, and any Evidence to retain.
    pub products: Products,
}

/// A job that failed, or a command that failed before it had one.
pub struct Failed {
    pub error: Error,
    /// Evidence that was whole before the failure.
    pub partial: Option<Box<Products>>,
}

impl From<Error> for Failed {
    fn from(error: Error) -> Self {
        Self {
            error,
            partial: None,
        }
    }
}

impl Job {
    /// Does the work, until it ends, its deadline passes or `watch` is stopped.
    /// `on_tick` is called now and then with the time spent so far.
    pub fn run(
        self,
        watch: &Arc<Watch>,
        on_tick: impl FnMut(Duration),
    ) -> Result<Finished, Failed> {
        let request = Arc::new(self.request);
        let (sender, receiver) = mpsc::channel();
        thread::spawn({
            let request = Arc::clone(&request);
            let access = self.access;
            let settings = self.settings.clone();
            let watch = Arc::clone(watch);
            move || {
                let result = execute(&request, access, &settings, watch);
                // Nobody receives it if the supervisor has given up waiting.
                let _ = sender.send(result);
            }
        });

        let result = supervise(&receiver, &self.settings, watch, on_tick);
        let sensitive_values = request.declared();
        result.map_err(|failed| Failed {
            error: sensitive_values.error(failed.error),
            partial: failed.partial,
        })
    }
}

/// Runs the request on this thread, and puts the file that it wrote in place.
fn execute(
    request: &Request,
    access: Access,
    settings: &Settings,
    watch: Arc<Watch>,
) -> Result<Finished, Failed> {
    let files = Rc::new(Files::new(access, settings, watch, engine::run)?);
    let outcome = engine::run(request, &files, settings);
    // A file that changed under the reader explains whatever else went wrong.
    files.check_inputs()?;

    // A private file that could not be removed fails even work that went well.
    let cleanup_error = files.cleanup_error.take();
    let error = match (outcome, cleanup_error) {
        (Ok(outcome), None) => {
            let products = files.commit()?;
            return Ok(Finished { outcome, products });
        }
        (Ok(_), Some(error)) | (Err(error), None) => error,
        (Err(error), Some(cleanup_error)) => error.fact("cleanup", cleanup_error.message.clone()),
    };

    // Evidence that was whole before the failure is kept, and the error names it.
    let Some(evidence_id) = files.sealed_id() else {
        return Err(error.into());
    };
    Err(Failed {
        error: error.after_evidence(&evidence_id),
        partial: Some(Box::new(files.commit()?)),
    })
}

/// Waits for the result of the work, and stops the work at its deadline.
///
/// Stopped work still sends its own result, which may have partial Evidence. If that takes longer
/// than [`GRACE`], its thread is left behind.
pub fn supervise<T, E: From<Error>>(
    receiver: &Receiver<Result<T, E>>,
    settings: &Settings,
    watch: &Watch,
    mut on_tick: impl FnMut(Duration),
) -> Result<T, E> {
    let mut spent = Duration::ZERO;
    let mut since_stop = Duration::ZERO;
    loop {
        // The deadline grows as the work finds out how large its input is.
        let deadline = settings.deadline(watch.largest_input_bytes());
        let tick_start = Instant::now();
        if spent >= deadline {
            watch.stop(errors::timed_out(deadline));
        }

        let wait = match deadline.checked_sub(spent) {
            Some(time_left) => time_left.min(TICK),
            None => TICK,
        };
        match receiver.recv_timeout(wait) {
            Ok(result) => return result,
            Err(RecvTimeoutError::Disconnected) => return Err(errors::crashed("a panic").into()),
            Err(RecvTimeoutError::Timeout) => {}
        }

        // Time in which the work waits for a pipe or a pager does not count.
        if !watch.is_waiting() {
            spent += tick_start.elapsed();
        }
        match watch.check_not_stopped() {
            Ok(()) => on_tick(spent),
            Err(stop_reason) if since_stop >= GRACE => return Err(stop_reason.into()),
            Err(_) => {
                engine::interrupt(settings.engine);
                since_stop += tick_start.elapsed();
            }
        }
    }
}
