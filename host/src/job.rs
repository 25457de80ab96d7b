//! Runs one request on a thread of its own, under a deadline, until it ends or is stopped.

use std::rc::Rc;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use afterwire_base::error::{Code, Error, Result};
use afterwire_core::boundary::operations::{Outcome, Request};

use crate::files::{Access, Files, Made};
use crate::settings::Settings;
use crate::watch::Watch;

const TICK: Duration = Duration::from_millis(20);

/// How long stopped work gets to unwind. Only a blocked system call takes longer.
const GRACE: Duration = Duration::from_secs(2);

pub struct Job {
    pub request: Request,
    pub access: Access,
    pub settings: Settings,
}

pub struct Finished {
    pub outcome: Outcome,
    pub made: Made,
}

pub struct Failed {
    pub error: Error,
    /// Evidence that was whole before the failure.
    pub partial: Option<Box<Made>>,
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
    /// Does the work. `on_tick` is called now and then with the time spent on it.
    pub fn run(
        self,
        watch: &Arc<Watch>,
        on_tick: impl FnMut(Duration),
    ) -> Result<Finished, Failed> {
        let Self {
            request,
            access,
            settings,
        } = self;
        let request = Arc::new(request);
        let (sender, receiver) = mpsc::channel();
        let work = (Arc::clone(&request), settings.clone(), Arc::clone(watch));
        std::thread::spawn(move || {
            let (request, settings, watch) = work;
            sender
                .send(execute(&request, access, &settings, watch))
                .ok()
        });
        supervise(&receiver, &settings, watch, on_tick).map_err(|failed| Failed {
            error: request.declared().error(failed.error),
            ..failed
        })
    }
}

fn execute(
    request: &Request,
    access: Access,
    settings: &Settings,
    watch: Arc<Watch>,
) -> Result<Finished, Failed> {
    let files = Rc::new(Files::new(access, settings, watch)?);
    let outcome = settings.engine.run(request, &files, settings.memory);
    // A file that changed under the reader explains whatever else went wrong.
    files.check_inputs()?;
    let error = match (outcome, files.leftover.take()) {
        (Ok(outcome), None) => {
            return Ok(Finished {
                outcome,
                made: files.commit()?,
            });
        }
        (Ok(_), Some(error)) | (Err(error), None) => error,
        (Err(error), Some(leftover)) => error.fact("cleanup", leftover.message.clone()),
    };
    Err(match files.sealed_id() {
        Some(id) => Failed {
            error: error.after_evidence(&id),
            partial: Some(files.commit()?.into()),
        },
        None => error.into(),
    })
}

fn supervise(
    receiver: &mpsc::Receiver<Result<Finished, Failed>>,
    settings: &Settings,
    watch: &Watch,
    mut on_tick: impl FnMut(Duration),
) -> Result<Finished, Failed> {
    let (mut spent, mut since_stop) = (Duration::ZERO, Duration::ZERO);
    loop {
        let (deadline, tick) = (settings.deadline(watch.input_bytes()), Instant::now());
        if spent >= deadline {
            watch.stop(timed_out(deadline));
        }
        match receiver.recv_timeout(
            deadline
                .checked_sub(spent)
                .map_or(TICK, |left| left.min(TICK)),
        ) {
            Ok(result) => return result,
            Err(RecvTimeoutError::Disconnected) => {
                return Err(crate::engine::crashed("a panic").into());
            }
            Err(RecvTimeoutError::Timeout) => {}
        }
        if !watch.is_waiting() {
            spent += tick.elapsed();
        }
        match watch.check() {
            Ok(()) => on_tick(spent),
            Err(reason) if since_stop >= GRACE => return Err(reason.into()),
            Err(_) => {
                settings.engine.interrupt();
                since_stop += tick.elapsed();
            }
        }
    }
}

pub fn timed_out(deadline: Duration) -> Error {
    let milliseconds = u64::try_from(deadline.as_millis()).unwrap_or(u64::MAX);
    let message = format!("the work did not finish within {milliseconds} ms");
    Error::new(Code::ProviderTimeout, message, "Raise --timeout-ms.")
        .fact("timeout_ms", milliseconds)
}
