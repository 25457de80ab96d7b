//! What the commands share: running a request for each capture, and keeping count of what went wrong.

use std::io::{self, IsTerminal, Seek, Write};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use afterwire_base::error::{Code, Error, Result};
use afterwire_base::wording::counted;
use afterwire_capture::formats::is_no_capture;
use afterwire_core::boundary::operations::{Outcome, Request};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::SpooledTempFile;

use super::inputs::{Input, Inputs};
use super::pool::{self, Event};
use crate::files::{self, OutputTarget};
use crate::job::Job;
use crate::mitmdump::Mitmdump;
use crate::render::{self, Progress};
use crate::settings::Settings;
use crate::terminal;
use crate::watch::{WHOLE_PASS, Watch};
use crate::world::Access;

/// A result that waits for its turn goes to a scratch file if it is larger.
const OUTPUT_IN_MEMORY_BYTES: usize = 4 << 20;

/// One command on its captures.
pub struct Run {
    pub(super) reader: Reader,
    pub(super) inputs: Vec<Input>,
    pub(super) account: Account,
    /// Whether the result is for a program.
    pub(super) json: bool,
    threads: usize,
}

/// Runs requests. It is shared by the threads.
pub(super) struct Reader {
    settings: Settings,
    mitmdump: Option<Mitmdump>,
    /// Stops every request.
    watch: Arc<Watch>,
}

/// What a request gave.
pub(super) struct Reply {
    /// Its result, to be read from the start.
    pub output: SpooledTempFile,
    /// The file that it made.
    pub file: Option<Arc<std::fs::File>>,
    pub outcome: Outcome,
}

/// How the captures so far have fared.
#[derive(Default)]
pub(super) struct Account {
    pub read: u64,
    unreadable: Vec<Unreadable>,
    /// The files that were no captures, and were not expected to be.
    passed_over: Vec<String>,
    fails_check: bool,
    /// What has not been printed yet, since a progress bar may be in the way.
    notices: Vec<String>,
}

#[derive(Serialize)]
struct Unreadable {
    file: String,
    error: Error,
}

/// The JSON of a command's result.
#[derive(Serialize)]
struct Document<'d, T> {
    #[serde(flatten)]
    result: &'d T,
    unreadable: &'d [Unreadable],
}

impl Run {
    /// `watch` stops it.
    pub fn new(
        inputs: Inputs,
        threads: usize,
        settings: Settings,
        mitmdump: Option<Mitmdump>,
        watch: Arc<Watch>,
        json: bool,
    ) -> Self {
        let mut account = Account::default();
        for (name, error) in inputs.unlisted {
            account.note_unreadable(name, error);
        }
        Self {
            reader: Reader {
                settings,
                mitmdump,
                watch,
            },
            inputs: inputs.files,
            account,
            json,
            threads,
        }
    }

    /// Whether every capture was read, and none failed a check that the user asked for.
    pub fn has_succeeded(&self) -> bool {
        self.account.unreadable.is_empty() && !self.account.fails_check
    }

    /// Runs the request that `request_for` makes of each capture's path, and gives `take` each reply.
    pub(super) fn for_each(
        &mut self,
        request_for: impl Fn(String) -> Request + Sync,
        mut take: impl FnMut(&Input, Reply, &mut Account) -> Result<()>,
    ) -> Result<()> {
        self.for_each_batch(
            1,
            |reader, batch| {
                reader.run(
                    request_for(batch[0].path.to_string_lossy().into_owned()),
                    batch,
                )
            },
            |batch, reply, account| match reply {
                Ok(reply) => {
                    account.note_read(&batch[0], &reply.outcome);
                    take(&batch[0], reply, account)
                }
                Err(error) => account.note_error(&batch[0], error),
            },
        )
    }

    /// The same for requests whose results are JSON documents.
    pub(super) fn for_each_result<T: DeserializeOwned>(
        &mut self,
        request_for: impl Fn(String) -> Request + Sync,
        mut take: impl FnMut(&Input, T, &mut Account),
    ) -> Result<()> {
        self.for_each(request_for, |input, mut reply, account| {
            take(input, reply.parse()?, account);
            Ok(())
        })
    }

    /// Does `work` for batches of up to `batch_size` small captures, and gives `take` each result in order.
    /// Fails if no capture could be read.
    pub(super) fn for_each_batch<R: Send>(
        &mut self,
        batch_size: usize,
        work: impl Fn(&Reader, &[Input]) -> R + Sync,
        mut take: impl FnMut(&[Input], R, &mut Account) -> Result<()>,
    ) -> Result<()> {
        let Self {
            reader,
            inputs,
            account,
            ..
        } = self;
        // Even an empty file takes some time.
        let weight = |inputs: &[Input]| inputs.iter().map(|input| input.bytes + 1).sum::<u64>();
        let total_weight = weight(inputs).max(1);
        let mut done_weight = 0;
        let began = Instant::now();
        let mut progress = Progress::new(true);

        let batches = batches(inputs, batch_size, self.threads);
        let work = |batch: &&[Input]| work(reader, batch);
        let outcome = pool::for_each(&batches, self.threads, work, |event| {
            reader.watch.check_not_stopped()?;
            if let Event::Done(batch, result) = event {
                done_weight += weight(batch);
                let taken = progress.suspend_if(
                    io::stdout().is_terminal() || !account.notices.is_empty(),
                    || {
                        account.print_notices();
                        take(batch, result, account)
                    },
                );
                taken.inspect_err(|error| reader.watch.stop(error.clone()))?;
            }
            progress.update(began.elapsed(), done_weight * WHOLE_PASS / total_weight);
            Ok(())
        });
        drop(progress);
        account.print_notices();
        outcome?;
        account.conclude()
    }

    /// Prints `result` for a program, or else has `write` lay it out.
    pub(super) fn print<T: Serialize>(
        &self,
        result: &T,
        write: impl FnOnce(&mut dyn Write, &T) -> io::Result<()>,
    ) -> Result<()> {
        let printed = match self.json {
            true => {
                let unreadable = &self.account.unreadable;
                let document = afterwire_base::json::serialize(&Document { result, unreadable });
                render::print_json(format!("{document}\n").as_bytes())
            }
            false => render::print_styled(|out| write(out, result)),
        };
        printed.map_err(|error| files::print_error(&error))
    }
}

/// Splits `inputs` into runs of small files, with enough of them to keep the threads busy.
fn batches(inputs: &[Input], most_files: usize, threads: usize) -> Vec<&[Input]> {
    const BATCH_BYTES: u64 = 16 << 20;
    let most_files = most_files.min(inputs.len().div_ceil(threads));
    let mut batches = Vec::new();
    let mut rest = inputs;
    while !rest.is_empty() {
        let mut bytes = 0;
        let fitting = rest.iter().take(most_files).take_while(|input| {
            bytes += input.bytes;
            bytes <= BATCH_BYTES
        });
        let (batch, others) = rest.split_at(fitting.count().max(1));
        batches.push(batch);
        rest = others;
    }
    batches
}

impl Reader {
    /// Runs a request that reads `inputs`.
    pub fn run(&self, request: Request, inputs: &[Input]) -> Result<Reply> {
        self.watch.check_not_stopped()?;
        let output = Arc::new(Mutex::new(SpooledTempFile::new(OUTPUT_IN_MEMORY_BYTES)));
        let stream = Arc::clone(&output);
        let access = Access {
            mitmdump: self.mitmdump.clone(),
            output_file: matches!(request, Request::Export(_))
                .then_some(OutputTarget::Retained { limit: u64::MAX }),
            stream: Some(Box::new(move |bytes| {
                stream
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .write_all(bytes)
            })),
            ..Access::for_inputs(inputs.iter().map(|input| input.path.clone()).collect())
        };
        let job = Job {
            request,
            access,
            settings: self.settings.clone(),
        };

        let watch = Arc::new(Watch::default());
        let pass_on_stop = |_| {
            if let Err(reason) = self.watch.check_not_stopped() {
                watch.stop(reason);
            }
        };
        let finished = job
            .run(&watch, pass_on_stop)
            .map_err(|failed| failed.error)?;

        let mut output = output.lock().unwrap_or_else(PoisonError::into_inner);
        let mut output = std::mem::replace(&mut *output, SpooledTempFile::new(0));
        output
            .rewind()
            .map_err(|error| files::scratch_error(&error))?;
        Ok(Reply {
            output,
            file: finished.products.retained.map(|retained| retained.evidence),
            outcome: finished.outcome,
        })
    }
}

impl Reply {
    /// Its result, which is one JSON document.
    pub fn parse<T: DeserializeOwned>(&mut self) -> Result<T> {
        let text =
            io::read_to_string(&mut self.output).map_err(|error| files::scratch_error(&error))?;
        serde_json::from_str(&text).map_err(|_| afterwire_base::world::misunderstood())
    }
}

impl Account {
    pub fn note_read(&mut self, input: &Input, outcome: &Outcome) {
        self.read += 1;
        self.fails_check |= outcome.fails_check;
        for warning in &outcome.warnings {
            self.warn(input, warning);
        }
    }

    pub fn warn(&mut self, input: &Input, warning: &str) {
        self.notices.push(format!("{}: {warning}", input.name));
    }

    /// Notes why a capture gave no result. Fails if the cause is the same for every capture.
    pub fn note_error(&mut self, input: &Input, error: Error) -> Result<()> {
        let is_about = |argument: &str| {
            error
                .details
                .issues
                .first()
                .is_some_and(|issue| issue.path == argument)
        };
        if error.code == Code::Cancelled || is_about("filter") || is_about("keylog") {
            return Err(error);
        }
        if input.is_optional && is_no_capture(&error) {
            self.passed_over.push(input.name.clone());
        } else if afterwire_api::Calls::is_without_calls(&error) {
            self.warn(input, "It is a qlog, which has no HTTP calls.");
        } else {
            self.note_unreadable(input.name.clone(), error);
        }
        Ok(())
    }

    fn note_unreadable(&mut self, file: String, error: Error) {
        self.notices.push(format!(
            "{file} was left out: {}. {}",
            error.message, error.remediation.action
        ));
        self.unreadable.push(Unreadable { file, error });
    }

    fn print_notices(&mut self) {
        for notice in self.notices.drain(..) {
            terminal::print_warning(&notice);
        }
    }

    /// Says what was not read. Fails if nothing was.
    fn conclude(&self) -> Result<()> {
        if !self.passed_over.is_empty() {
            const NAMED: usize = 5;
            let count = self.passed_over.len();
            let files = counted(count as u64, "other file");
            let names = self.passed_over[..count.min(NAMED)].join(", ");
            let more = if count > NAMED { ", …" } else { "" };
            terminal::print_note(&format!(
                "Passed over {files} ({names}{more}): only captures and Evidence are read."
            ));
        }
        match (self.read, &self.unreadable[..]) {
            (0, [only]) => Err(only
                .error
                .clone()
                .fact("unreadable", serde_json::json!(self.unreadable))),
            (0, unreadable) => {
                let remedy = "Give captures of HTTP traffic, or a folder that has some.";
                let error = Error::argument(
                    "capture_path",
                    "has no capture with calls that can be read",
                    remedy,
                );
                Err(error.fact("unreadable", serde_json::json!(unreadable)))
            }
            (_, []) => Ok(()),
            (read, unreadable) => {
                let files = counted(read + unreadable.len() as u64, "file");
                terminal::print_warning(&format!(
                    "{} of {files} could not be read.",
                    unreadable.len()
                ));
                Ok(())
            }
        }
    }
}
