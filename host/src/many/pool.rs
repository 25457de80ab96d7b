//! Does tasks on several threads, and hands their results on in the order of the tasks.

use std::collections::VecDeque;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use afterwire_base::error::Result;

use crate::errors;

/// How many tasks for each thread may be ahead of the one whose result is due. Their results wait.
const TASKS_AHEAD: usize = 4;

const TICK: Duration = Duration::from_millis(50);

/// What the calling thread is told.
pub enum Event<'t, T, R> {
    Done(&'t T, R),
    /// Time has passed with no result.
    Waiting,
}

/// Calls `work` with each task on one of so many `threads`, and `report` on this one. If that fails, no
/// further task is begun, and this returns once those that are under way have ended.
pub fn for_each<'t, T: Sync, R: Send>(
    tasks: &'t [T],
    threads: usize,
    work: impl Fn(&T) -> R + Sync,
    mut report: impl FnMut(Event<'t, T, R>) -> Result<()>,
) -> Result<()> {
    let (queue, queued) = mpsc::channel::<(&T, SyncSender<R>)>();
    let queued = Mutex::new(Some(queued));
    let next_task = || {
        queued
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .as_ref()?
            .recv()
            .ok()
    };

    thread::scope(|scope| {
        for _ in 0..threads.min(tasks.len()) {
            scope.spawn(|| {
                while let Some((task, reply)) = next_task() {
                    // Nobody receives it if the run has failed.
                    let _ = reply.send(work(task));
                }
            });
        }

        let mut unqueued = tasks.iter();
        let mut pending = VecDeque::new();
        let outcome = loop {
            for task in unqueued
                .by_ref()
                .take(threads.saturating_mul(TASKS_AHEAD) - pending.len())
            {
                let (reply, result) = mpsc::sync_channel(1);
                let _ = queue.send((task, reply));
                pending.push_back((task, result));
            }
            let Some((task, result)) = pending.pop_front() else {
                break Ok(());
            };
            if let Err(error) = await_result(task, &result, &mut report) {
                break Err(error);
            }
        };
        drop(queue);
        queued.lock().unwrap_or_else(PoisonError::into_inner).take();
        outcome
    })
}

fn await_result<'t, T, R>(
    task: &'t T,
    result: &Receiver<R>,
    report: &mut impl FnMut(Event<'t, T, R>) -> Result<()>,
) -> Result<()> {
    loop {
        match result.recv_timeout(TICK) {
            Ok(result) => return report(Event::Done(task, result)),
            Err(RecvTimeoutError::Timeout) => report(Event::Waiting)?,
            Err(RecvTimeoutError::Disconnected) => return Err(errors::crashed("a panic")),
        }
    }
}
