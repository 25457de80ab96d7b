//! The captures that stay open between the calls of the everyday tools.
//!
//! A question goes in, with the one file that it may read, and the core's answer comes out. Each
//! capture has a thread with an instance of the engine, and the calls about it take turns.
//!
//! Invariant: an answer is never from a file that has changed since it was opened.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use afterwire_base::error::{Code, Result};
use afterwire_core::boundary::brief::Question;

use crate::engine::{self, CaptureInstance};
use crate::settings::Settings;
use crate::watch::{WHOLE_PASS, Watch};
use crate::world::{Access, Files};
use crate::{errors, job};

/// How many captures stay open. Each may hold as much memory as one call.
const KEPT_CAPTURES: usize = 4;

/// A capture that is asked nothing for this long is closed.
const IDLE_TIME: Duration = Duration::from_secs(600);

/// One call of an everyday tool.
pub struct Inquiry {
    pub question: Question,
    /// The capture's absolute path.
    pub path: PathBuf,
    /// Allows reading that file.
    pub access: Access,
}

/// The open captures, each with its path. The one that was used longest ago is first.
#[derive(Default)]
pub struct KeptCaptures(Mutex<Vec<(PathBuf, Slot)>>);

/// The reader of one capture, if that is open. A call holds the lock for as long as it works.
type Slot = Arc<Mutex<Option<Reader>>>;

impl KeptCaptures {
    /// Answers from the open capture, or opens it. Blocks until that ends or `watch` stops it.
    pub fn ask(&self, inquiry: Inquiry, settings: &Settings, watch: &Watch) -> Result<String> {
        // A folder on the way may have become a link since the capture was opened.
        inquiry.access.roots.check_contains(&inquiry.path)?;
        let slot = self.use_slot(&inquiry.path);
        let mut reader = lock(&slot);
        let result = ask_or_open(&mut reader, inquiry, settings, watch);

        let mut slots = lock(&self.0);
        if reader.is_some() {
            let excess = slots.len().saturating_sub(KEPT_CAPTURES);
            slots.drain(..excess);
        } else {
            slots.retain(|(_, other)| !Arc::ptr_eq(other, &slot));
        }
        result
    }

    /// The slot for `path`, which becomes the most recently used.
    fn use_slot(&self, path: &Path) -> Slot {
        let mut slots = lock(&self.0);
        let slot = match slots.iter().position(|(kept_path, _)| kept_path == path) {
            Some(index) => slots.remove(index).1,
            None => Slot::default(),
        };
        slots.push((path.to_owned(), Arc::clone(&slot)));
        slot
    }
}

/// A call that panicked does not lock the others out.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Asks the `kept` reader or, if that cannot serve, a new one. Leaves there what can be asked again.
fn ask_or_open(
    kept: &mut Option<Reader>,
    inquiry: Inquiry,
    settings: &Settings,
    watch: &Watch,
) -> Result<String> {
    // The call may have been cancelled while it waited for its turn.
    watch.check_not_stopped()?;

    if let Some(reader) = kept.take()
        && reader.can_serve(settings)
        && let Some(result) = reader.ask(&inquiry.question, settings, watch)
    {
        match result.as_ref().map_err(|error| error.code) {
            Err(Code::ArtifactChanged) => {}
            // A refusal, as of an ordinal that is out of range, leaves the instance sound.
            Ok(_) | Err(Code::InvalidRequest | Code::UnsupportedTarget) => {
                *kept = Some(reader);
                return result;
            }
            Err(_) => return result,
        }
    }

    let reader = Reader::start(inquiry.path, inquiry.access, settings);
    let result = reader.ask(&inquiry.question, settings, watch);
    let answer = result.unwrap_or_else(|| Err(errors::crashed("a panic")))?;
    *kept = Some(reader);
    Ok(answer)
}

/// The way to a thread that holds one capture. Dropping this ends the thread, and closes the file.
struct Reader {
    /// It has no buffer, so a question is either taken or refused, and never lost to a thread that
    /// is just ending.
    questions: SyncSender<Turn>,
    /// The thread's own, since it outlives each call's. Once it is stopped, it stays so.
    watch: Arc<Watch>,
    /// The limit that its instance was started with.
    memory_mib: u64,
}

/// A question, and where its answer goes.
type Turn = (Question, Sender<Result<String>>);

impl Reader {
    fn start(path: PathBuf, access: Access, settings: &Settings) -> Self {
        let (questions, turns) = mpsc::sync_channel(0);
        let watch = Arc::new(Watch::default());
        thread::spawn({
            let settings = settings.clone();
            let watch = Arc::clone(&watch);
            move || {
                if let Err(error) = answer_turns(&path, access, &settings, watch, &turns)
                    && let Ok((_, reply)) = turns.recv()
                {
                    let _ = reply.send(Err(error));
                }
            }
        });
        Self {
            questions,
            watch,
            memory_mib: settings.memory.mib,
        }
    }

    /// False if it was stopped just as its last answer came, or if the memory limit has changed.
    fn can_serve(&self, settings: &Settings) -> bool {
        self.watch.check_not_stopped().is_ok() && self.memory_mib == settings.memory.mib
    }

    /// Waits for the answer, and keeps the call's deadline. `None` if the thread has ended.
    fn ask(
        &self,
        question: &Question,
        settings: &Settings,
        call_watch: &Watch,
    ) -> Option<Result<String>> {
        let (reply, answer) = mpsc::channel();
        self.watch.note_progress(0, WHOLE_PASS);
        self.questions.send((question.clone(), reply)).ok()?;
        let relay = |_| {
            call_watch.note_progress(self.watch.pass_thousandths(), WHOLE_PASS);
            if let Err(reason) = call_watch.check_not_stopped() {
                self.watch.stop(reason);
            }
        };
        Some(job::supervise(&answer, settings, &self.watch, relay))
    }
}

/// Answers questions until none comes any more. Fails only if the engine cannot be started.
fn answer_turns(
    path: &Path,
    access: Access,
    settings: &Settings,
    watch: Arc<Watch>,
    turns: &Receiver<Turn>,
) -> Result<()> {
    let path = path.to_string_lossy();
    let files = Rc::new(Files::new(access, settings, watch, engine::run)?);
    let mut capture = CaptureInstance::new(&path, &files, settings)?;
    while let Ok((question, reply)) = turns.recv_timeout(IDLE_TIME) {
        // Nobody receives it if the supervisor has given up waiting.
        let _ = reply.send(answer(&mut capture, &question, &files));
    }
    Ok(())
}

fn answer(capture: &mut CaptureInstance<'_>, question: &Question, files: &Files) -> Result<String> {
    files.check_inputs()?;
    let result = capture.ask(question);
    files.forget_plugin_instances();
    // A file that changed under the reader explains whatever else went wrong.
    files.check_inputs()?;
    match (result, files.cleanup_error.take()) {
        (result, None) => result,
        (Ok(_), Some(cleanup_error)) => Err(cleanup_error),
        (Err(error), Some(cleanup_error)) => {
            Err(error.fact("cleanup", cleanup_error.message.clone()))
        }
    }
}
