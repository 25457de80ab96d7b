//! Runs a stand-in and its sessions on a thread of their own, where commands take their turns.
//!
//! A command goes in from any task, and its reply comes back to that task. Two commands never run
//! at once, and a slow one never blocks the server's own thread.

use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Instant;

use afterwire_base::error::{Error, Result};
use afterwire_standin::service::{Command, Limits, Reply, Service, Settings};
use afterwire_standin::standin::Description;
use tokio::sync::oneshot;

use super::recovering::RecoveringStandIn;
use crate::errors;

/// A command that waits for its turn.
struct QueuedCommand {
    session: Option<String>,
    command: Command,
    /// A session is not idle while its command waits.
    queued_at: Instant,
    reply_to: oneshot::Sender<Result<Reply>>,
}

/// The way to a stand-in on another thread. That thread ends when this is dropped.
pub(super) struct Worker {
    queue: Sender<QueuedCommand>,
}

impl Worker {
    /// Calls `open` on a new thread, since a [`RecoveringStandIn`] cannot move between threads.
    ///
    /// Returns once the stand-in is ready, with what it says of itself.
    pub fn start(
        open: impl FnOnce() -> Result<RecoveringStandIn> + Send + 'static,
        overrides: Option<String>,
        limits: Limits,
    ) -> Result<(Self, Description)> {
        let (queue, commands) = mpsc::channel();
        let (startup_sender, startup) = mpsc::channel();
        let prepare = move || {
            // A bad override is reported before a long read of the capture.
            let settings = Settings::new(overrides.as_deref(), limits)?;
            let mut stand_in = open()?;
            let description = stand_in.describe()?;
            Ok((Service::new(&description, settings), stand_in, description))
        };
        thread::spawn(move || match prepare() {
            Ok((service, stand_in, description)) => {
                let _ = startup_sender.send(Ok(description));
                answer_in_turn(service, stand_in, commands);
            }
            Err(error) => {
                let _ = startup_sender.send(Err::<_, Error>(error));
            }
        });
        let description = startup.recv().map_err(|_| thread_panicked())??;
        Ok((Self { queue }, description))
    }

    /// Queues `command`, and waits for its reply.
    pub async fn send(&self, session: Option<String>, command: Command) -> Result<Reply> {
        let reply = self.enqueue(session, command)?;
        reply.await.map_err(|_| thread_panicked())?
    }

    /// The same in the default session, for a thread that runs no tasks.
    pub fn send_blocking(&self, command: Command) -> Result<Reply> {
        let reply = self.enqueue(None, command)?;
        reply.blocking_recv().map_err(|_| thread_panicked())?
    }

    fn enqueue(
        &self,
        session: Option<String>,
        command: Command,
    ) -> Result<oneshot::Receiver<Result<Reply>>> {
        let (reply_to, reply) = oneshot::channel();
        let queued = QueuedCommand {
            session,
            command,
            queued_at: Instant::now(),
            reply_to,
        };
        self.queue.send(queued).map_err(|_| thread_panicked())?;
        Ok(reply)
    }
}

/// Answers each command as it comes, until the queue is closed.
fn answer_in_turn(
    mut service: Service,
    mut stand_in: RecoveringStandIn,
    commands: Receiver<QueuedCommand>,
) {
    let start = Instant::now();
    for queued in commands {
        let now_ms = queued.queued_at.duration_since(start).as_millis() as u64;
        let session = queued.session.as_deref();
        let reply = service.handle(&mut stand_in, session, now_ms, queued.command);
        // The client may have gone meanwhile.
        let _ = queued.reply_to.send(reply);
    }
}

/// Nothing but a panic closes the thread's channels while someone is waiting on them.
fn thread_panicked() -> Error {
    errors::crashed("a panic")
}
