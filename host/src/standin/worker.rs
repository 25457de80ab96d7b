//! Runs a stand-in on a thread of its own, where messages take their turns.
//!
//! A message goes in from any task, and its answer comes back to that task. Two messages never run
//! at once, and a slow one never blocks the server's own thread.

use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use afterwire_base::error::{Error, Result};
use afterwire_standin::standin::{Answer, Description, Message};
use tokio::sync::oneshot;

use super::recovering::RecoveringStandIn;
use crate::errors;

/// A message that waits for its turn.
struct QueuedMessage {
    message: Message,
    reply_to: oneshot::Sender<Result<Answer>>,
}

/// The way to a stand-in on another thread. That thread ends when this is dropped.
pub(super) struct Worker {
    queue: Sender<QueuedMessage>,
}

impl Worker {
    /// Calls `open` on a new thread, since a [`RecoveringStandIn`] cannot move between threads.
    ///
    /// Returns once the stand-in is ready, with what it says of itself.
    pub fn start(
        open: impl FnOnce() -> Result<RecoveringStandIn> + Send + 'static,
    ) -> Result<(Self, Description)> {
        let (queue, messages) = mpsc::channel();
        let (startup_sender, startup) = mpsc::channel();
        thread::spawn(move || match open_and_describe(open) {
            Ok((stand_in, description)) => {
                let _ = startup_sender.send(Ok(description));
                answer_in_turn(stand_in, messages);
            }
            Err(error) => {
                let _ = startup_sender.send(Err(error));
            }
        });
        let description = startup.recv().map_err(|_| thread_panicked())??;
        Ok((Self { queue }, description))
    }

    /// Queues `message`, and waits for its answer.
    pub async fn send(&self, message: Message) -> Result<Answer> {
        let (reply_to, reply) = oneshot::channel();
        let queued = QueuedMessage { message, reply_to };
        self.queue.send(queued).map_err(|_| thread_panicked())?;
        reply.await.map_err(|_| thread_panicked())?
    }
}

fn open_and_describe(
    open: impl FnOnce() -> Result<RecoveringStandIn>,
) -> Result<(RecoveringStandIn, Description)> {
    let mut stand_in = open()?;
    let description = stand_in.describe()?;
    Ok((stand_in, description))
}

/// Answers each message as it comes, until the queue is closed.
fn answer_in_turn(mut stand_in: RecoveringStandIn, messages: Receiver<QueuedMessage>) {
    for QueuedMessage { message, reply_to } in messages {
        let answer = stand_in.handle(message);
        // The client may have gone meanwhile.
        let _ = reply_to.send(answer);
    }
}

/// Nothing but a panic closes the thread's channels while someone is waiting on them.
fn thread_panicked() -> Error {
    errors::crashed("a panic")
}
