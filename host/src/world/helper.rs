//! Runs a part of an operation on another core, in an engine of its own.
//!
//! A request and one open file go in, and a scratch file with the result comes out. This is how
//! `list` reads the later half of a large HAR. A helper's failure is never reported: the operation
//! then does that part itself.

use std::fs::File;
use std::io::Write;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use afterwire_base::error::{Code, Error, Result};
use afterwire_core::boundary::operations::{Outcome, Request};

use super::Files;
use super::access::{Access, UnnamedInput};
use crate::files::scratch_file;
use crate::settings::Settings;
use crate::watch::Watch;

/// How often an operation that waits for its helper checks whether it has been stopped.
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// Carries out a request on the calling thread, as `engine::run` does.
pub type RunRequest = fn(&Request, &Rc<Files>, &Settings) -> Result<Outcome>;

/// A request that is running on another thread. Dropping this stops it.
pub(super) struct Helper {
    /// Receives the file with the result. The channel closes without one if the request fails.
    result: Receiver<File>,
    /// The helper's watch, which is not the operation's.
    watch: Arc<Watch>,
}

impl Helper {
    /// Starts `request`, which can read `input` and nothing else.
    ///
    /// `None` if there is only one core, or if the system has no thread or scratch file to give.
    pub fn start(
        request: Request,
        input: File,
        settings: Settings,
        run_request: RunRequest,
    ) -> Option<Self> {
        let cores = thread::available_parallelism().ok()?;
        if cores.get() == 1 {
            return None;
        }
        let result_file = scratch_file().ok()?;
        let mut result_writer = result_file.try_clone().ok()?;
        let access = Access {
            unnamed_input: Some(UnnamedInput::File(Arc::new(input))),
            stream: Some(Box::new(move |bytes| result_writer.write_all(bytes))),
            ..Access::default()
        };

        let (sender, result) = mpsc::channel();
        let watch = Arc::new(Watch::default());
        let thread_watch = Arc::clone(&watch);
        let work = move || {
            let Ok(files) = Files::new(access, &settings, thread_watch, run_request) else {
                return;
            };
            let files = Rc::new(files);
            let outcome = run_request(&request, &files, &settings);
            if outcome.is_ok() {
                // The operation may have ended without waiting for it.
                let _ = sender.send(result_file);
            }
        };
        thread::Builder::new().spawn(work).ok()?;
        Some(Self { result, watch })
    }

    /// Waits for the result, which is `None` if the request failed.
    ///
    /// It is an error only if the operation itself is stopped meanwhile.
    pub fn wait(&self, operation_watch: &Watch) -> Result<Option<File>> {
        loop {
            match self.result.recv_timeout(POLL_INTERVAL) {
                Ok(result_file) => return Ok(Some(result_file)),
                Err(RecvTimeoutError::Disconnected) => return Ok(None),
                Err(RecvTimeoutError::Timeout) => operation_watch.check_not_stopped()?,
            }
        }
    }
}

impl Drop for Helper {
    fn drop(&mut self) {
        let reason = Error::new(Code::Cancelled, "its operation has ended", "");
        self.watch.stop(reason);
    }
}
