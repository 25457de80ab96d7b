//! One client's limits, open captures and retained Evidence, and the way from its call to the answer.
//!
//! A call takes two steps. [`Session::accept`] is quick: it checks the arguments, and fixes the
//! limits and the files that the call gets. [`Session::carry_out`] then does the work.
//!
//! Invariant: the session is never locked while the engine or a browser runs.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use afterwire_base::error::Result;
use afterwire_core::boundary::brief::Question;
use afterwire_core::boundary::operations::{Detail, FileUse, Request};
use afterwire_core::boundary::views::ViewSource;
use rmcp::model::CallToolResult;
use serde_json::{Value, json};

use super::answer;
use super::kept::{Inquiry, KeptCaptures};
use super::limits::{Limits, Update};
use super::retention::{NewEvidence, describe_inspection};
use super::store::Store;
use super::tools::{Call, Tool};
use crate::bundle::{Build, Builder};
use crate::files::{Links, OutputTarget, Roots};
use crate::job::{Failed, Finished, Job};
use crate::mitmdump::Mitmdump;
use crate::record::scenario::Scenario;
use crate::record::{self, Actor};
use crate::settings::Settings;
use crate::watch::Watch;
use crate::world::{Access, RetainedEvidence};

/// The Evidence of a recording is taken to be this many times as large as its HAR, plus an envelope.
const EVIDENCE_BYTES_PER_HAR_BYTE: u64 = 3;
const ENVELOPE_BYTES: u64 = 4096;

/// All that the server keeps between calls.
pub struct Session {
    /// The folders that every file must be in.
    roots: Roots,
    mitmdump: Option<Mitmdump>,
    state: Mutex<State>,
    kept_captures: KeptCaptures,
}

struct State {
    limits: Limits,
    store: Store,
}

/// What becomes of a call when it arrives.
pub enum Accepted {
    /// It was refused, or needed no work.
    Answered(CallToolResult),
    /// It is still to be carried out.
    Work(Box<Work>),
}

/// A call that is ready to be carried out.
pub struct Work {
    task: Task,
    /// Those that were in force when the call came.
    limits: Limits,
}

enum Task {
    /// A question about a capture that stays open.
    Ask(Inquiry),
    /// One request to the core.
    Request {
        request: Box<Request>,
        access: Access,
    },
    /// The bundle of a stand-in.
    Build {
        build: Build,
        retained: RetainedSources,
    },
    /// A visit in a browser.
    Record(Scenario),
}

/// The files of the retained Evidence that a call names, each with its id.
type RetainedSources = Vec<(String, RetainedEvidence)>;

impl Session {
    /// A session with nothing retained, which starts with the `settings` of the command line.
    pub fn new(settings: Settings, roots: Roots, mitmdump: Option<Mitmdump>) -> Self {
        let state = State {
            limits: Limits::new(settings),
            store: Store::default(),
        };
        Self {
            roots,
            mitmdump,
            state: Mutex::new(state),
            kept_captures: KeptCaptures::default(),
        }
    }

    /// Checks a call's arguments, and does all that needs no file.
    pub fn accept(&self, tool: &Tool, arguments: &Value) -> Accepted {
        match self.try_accept(tool, arguments) {
            Ok(accepted) => accepted,
            Err(error) => Accepted::Answered(answer::failure(error, &[])),
        }
    }

    fn try_accept(&self, tool: &Tool, arguments: &Value) -> Result<Accepted> {
        let call = tool.read(arguments)?;
        let mut state = self.lock_state();
        let task = match call {
            Call::Update(update) => return Ok(Accepted::Answered(state.update_limits(update)?)),
            Call::Ask(question) => self.plan_inquiry(question)?,
            Call::Request(mut request) => {
                let access = self.grant_files(&mut request, &mut state)?;
                Task::Request { request, access }
            }
            Call::Build(build) => self.plan_build(build, &mut state.store)?,
            Call::Record(scenario) => Task::Record(scenario),
        };
        let limits = state.limits.clone();
        Ok(Accepted::Work(Box::new(Work { task, limits })))
    }

    /// Gives access to the files and the retained Evidence that the request names, and makes its paths absolute.
    fn grant_files(&self, request: &mut Request, state: &mut State) -> Result<Access> {
        let mut access = self.confined_access();
        for file in request.files() {
            match file {
                FileUse::Reads(path) | FileUse::Attests(path) => {
                    access.inputs.push(self.make_absolute(path));
                }
                FileUse::Views(source) => {
                    if let Some(path) = &mut source.path {
                        access.inputs.push(self.make_absolute(path));
                    }
                    let retained = fetch_retained(source, &mut state.store)?;
                    access.retained.extend(retained);
                }
                FileUse::ReadsSchema(path) => access.schema = Some(self.make_absolute(path)),
                FileUse::Writes {
                    path,
                    argument,
                    may_replace,
                } => {
                    access.output_file = Some(OutputTarget::Named {
                        path: self.make_absolute(path),
                        argument,
                        may_replace,
                    });
                }
                FileUse::Retains => {
                    let limit = state.limits.retained_bytes;
                    access.output_file = Some(OutputTarget::Retained { limit });
                }
            }
        }
        Ok(access)
    }

    fn plan_inquiry(&self, mut question: Question) -> Result<Task> {
        question.validate()?;
        let path = self.make_absolute(question.capture_path());
        let access = Access {
            inputs: vec![path.clone()],
            ..self.confined_access()
        };
        Ok(Task::Ask(Inquiry {
            question,
            path,
            access,
        }))
    }

    fn plan_build(&self, mut build: Build, store: &mut Store) -> Result<Task> {
        if let Some(path) = &mut build.source.path {
            self.make_absolute(path);
        }
        if let Some(path) = &mut build.output_path {
            self.make_absolute(path);
        }
        let retained = fetch_retained(&build.source, store)?;
        Ok(Task::Build { build, retained })
    }

    /// Rewrites a path in a call's arguments, and gives the new one. A relative path starts at the first root.
    fn make_absolute(&self, path: &mut String) -> PathBuf {
        *path = self.roots.absolute(path);
        PathBuf::from(path.as_str())
    }

    /// Access to no file yet, under the rules for an agent: only inside the roots, and no symbolic links.
    fn confined_access(&self) -> Access {
        Access {
            links: Links::Refuse,
            schema_links: Links::Refuse,
            roots: self.roots.clone(),
            mitmdump: self.mitmdump.clone(),
            ..Access::default()
        }
    }

    /// Does the work of a call, and blocks until it ends or `watch` stops it.
    pub fn carry_out(&self, Work { task, limits }: Work, watch: &Arc<Watch>) -> CallToolResult {
        match task {
            Task::Ask(inquiry) => {
                let advice = inquiry.question.advice_for_less();
                match self.kept_captures.ask(inquiry, &limits.job, watch) {
                    Ok(json) => answer::brief(&json, limits.response_bytes, advice),
                    Err(error) => answer::failure(error, &[]),
                }
            }
            Task::Request { request, access } => {
                let job = Job {
                    request: *request,
                    access,
                    settings: limits.job,
                };
                self.run_job(job, limits.response_bytes, watch)
            }
            Task::Build { build, retained } => {
                self.build_bundle(build, &retained, &limits.job, watch)
            }
            Task::Record(scenario) => self.record_visit(&scenario, limits, watch),
        }
    }

    fn build_bundle(
        &self,
        build: Build,
        retained: &RetainedSources,
        settings: &Settings,
        watch: &Arc<Watch>,
    ) -> CallToolResult {
        let inputs: Vec<_> = build.source.path.iter().map(PathBuf::from).collect();
        let source_access = || Access {
            inputs: inputs.clone(),
            retained: retained.clone(),
            ..self.confined_access()
        };
        let builder = Builder {
            source_access: &source_access,
            settings,
            watch,
        };
        match builder.build(build) {
            Ok(report) => answer::success(json!(report).to_string().as_bytes()),
            Err(error) => answer::failure(error, &[]),
        }
    }

    fn record_visit(&self, scenario: &Scenario, limits: Limits, watch: &Watch) -> CallToolResult {
        let recording = match record::record(scenario, Actor::Scenario, None, &limits.job, watch) {
            Ok(recording) => recording,
            Err(error) => return answer::failure(error, &[]),
        };

        // An agent whose result is refused as too large would call again, and so make the requests
        // again. It gets a summary unless the complete Evidence is likely to fit.
        let har_bytes = recording.har.len() as u64;
        let likely_bytes = har_bytes * EVIDENCE_BYTES_PER_HAR_BYTE + ENVELOPE_BYTES;
        let detail = if likely_bytes < limits.response_bytes {
            Detail::Complete
        } else {
            Detail::Summary
        };
        let limit = limits.retained_bytes;
        let access = Access {
            output_file: Some(OutputTarget::Retained { limit }),
            ..Access::default()
        };
        let job = recording.into_job(detail, access, limits.job);
        // A new watch, so that what was recorded is retained even if the call was cancelled.
        self.run_job(job, limits.response_bytes, &Arc::new(Watch::default()))
    }

    /// Runs a job, and retains the Evidence that it made, even if it then failed or was cancelled.
    fn run_job(&self, job: Job, response_bytes: u64, watch: &Arc<Watch>) -> CallToolResult {
        let sensitive_values = job.request.declared().0.to_vec();
        let mut description = describe_inspection(&job.request);
        let viewed_id = job.access.retained.first().map(|(id, _)| id.clone());

        let (products, mut failure) = match job.run(watch, |_| {}) {
            Ok(Finished { products, .. }) => (products, None),
            Err(Failed { error, partial }) => match partial {
                Some(products) => (*products, Some(error)),
                None => return answer::failure(error, &sensitive_values),
            },
        };
        description["is_partial"] = failure.is_some().into();
        let evidence = NewEvidence::from_job(&products, description);

        let mut state = self.lock_state();
        let retained_bytes = state.limits.retained_bytes;
        let mut evicted_ids = Vec::new();
        for entry in evidence.entries {
            evicted_ids.extend(state.store.insert(entry, retained_bytes));
        }
        if let Some(viewed_id) = viewed_id
            && let Some(memo) = products.memo
        {
            state.store.set_memo(&viewed_id, memo);
        }

        // Only Evidence is held to the response budget, and the job's own error comes first.
        let is_too_large = products.output.trim_ascii_end().len() as u64 > response_bytes;
        if is_too_large
            && failure.is_none()
            && let Some(result) = evidence.result
        {
            let is_retained = state.store.contains(&result.fallback_id);
            let retained_id = is_retained.then_some(result.fallback_id.as_str());
            let bytes = products.output.len();
            let error = answer::too_large(result.kind, bytes, response_bytes, retained_id);
            failure = Some(error);
        }
        drop(state);

        let answer = match failure {
            Some(error) => answer::failure(error, &sensitive_values),
            None => answer::success(&products.output),
        };
        answer::with_evictions(answer, &evicted_ids)
    }

    /// A call that panicked does not lock the others out.
    fn lock_state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    /// Changes the limits, evicts what no longer fits, and answers with the limits and the retained captures.
    fn update_limits(&mut self, update: Update) -> Result<CallToolResult> {
        self.limits = self.limits.updated(update)?;
        let evicted_ids = self.store.trim(self.limits.retained_bytes);
        let mut result = self.limits.to_json();
        result["retained"] = self.store.describe_captures();
        let answer = CallToolResult::structured(result);
        Ok(answer::with_evictions(answer, &evicted_ids))
    }
}

/// The retained Evidence that `source` names: none, or one. Fails if that was evicted.
fn fetch_retained(source: &ViewSource, store: &mut Store) -> Result<RetainedSources> {
    let mut retained = Vec::new();
    if let Some(id) = &source.evidence_id
        && let Some(files) = store.fetch(id)?
    {
        retained.push((id.clone(), files));
    }
    Ok(retained)
}
