//! One client's settings and retained Evidence, and the way from its call to the answer.

use std::io::Write;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use afterwire_base::error::Result;
use afterwire_core::boundary::operations::{Detail, FileUse, Inspect, Keep, Request};
use afterwire_core::boundary::views::ViewSource;
use rmcp::model::CallToolResult;
use serde::Deserialize;
use serde_json::{Value, json};

use super::answer;
use super::settings::{Limits, Update};
use super::store::Store;
use super::tools::{Call, Tool};
use crate::bundle::{Build, Builder};
use crate::files::{self, Access, Kept, Links, Made, Roots, Target};
use crate::job::{Failed, Finished, Job};
use crate::mitmdump::Mitmdump;
use crate::record::scenario::Scenario;
use crate::record::{self, Actor};
use crate::settings::Settings;
use crate::watch::Watch;

pub struct Session {
    roots: Roots,
    mitmdump: Option<Mitmdump>,
    state: Mutex<State>,
}

struct State {
    limits: Limits,
    store: Store,
}

pub enum Accepted {
    Answered(CallToolResult),
    Work(Box<Work>),
}

pub struct Work {
    task: Task,
    response_bytes: u64,
}

enum Task {
    Job(Box<Job>),
    /// With the retained Evidence that it names.
    Build(Box<Build>, Vec<(String, Kept)>, Settings),
    /// With the most that may be retained.
    Record(Scenario, u64, Settings),
}

impl Session {
    pub fn new(settings: Settings, roots: Roots, mitmdump: Option<Mitmdump>) -> Self {
        Self {
            roots,
            mitmdump,
            state: Mutex::new(State {
                limits: Limits::new(settings),
                store: Store::default(),
            }),
        }
    }

    /// Checks a call's arguments, and does all that needs no file.
    pub fn accept(&self, tool: &Tool, arguments: &Value) -> Accepted {
        let accepted = tool.read(arguments).and_then(|call| match call {
            Call::Update(update) => self.update(update).map(Accepted::Answered),
            Call::Build(build) => self
                .plan_build(build)
                .map(|work| Accepted::Work(work.into())),
            Call::Record(scenario) => Ok(Accepted::Work(self.plan_recording(scenario).into())),
            Call::Request(request) => self.plan(*request).map(|work| Accepted::Work(work.into())),
        });
        accepted.unwrap_or_else(|error| Accepted::Answered(answer::failure(error, &[])))
    }

    fn update(&self, update: Update) -> Result<CallToolResult> {
        let State { limits, store } = &mut *self.state();
        *limits = limits.updated(update)?;
        let (evicted, mut result) = (store.trim(limits.retained_bytes), limits.in_force());
        result["retained"] = store.captures();
        Ok(answer::with_evictions(
            CallToolResult::structured(result),
            &evicted,
        ))
    }

    fn plan(&self, mut request: Request) -> Result<Work> {
        let State { limits, store } = &mut *self.state();
        let mut access = Access::default();
        let mut sources = Vec::new();
        let make_absolute = |path: &mut String| {
            *path = self.roots.absolute(path);
            PathBuf::from(&path)
        };
        for file in request.files() {
            match file {
                FileUse::Reads(path) | FileUse::Attests(path) => {
                    access.inputs.push(make_absolute(path))
                }
                FileUse::Views(source) => {
                    access
                        .inputs
                        .extend(source.path.as_mut().map(make_absolute));
                    sources.push(&*source);
                }
                FileUse::ReadsSchema(path) => access.schema = Some(make_absolute(path)),
                FileUse::Writes {
                    path,
                    argument,
                    may_replace,
                } => {
                    let path = make_absolute(path);
                    access.file = Some(Target::Named {
                        path,
                        argument,
                        may_replace,
                    });
                }
                FileUse::Retains => {
                    let limit = limits.retained_bytes;
                    access.file = Some(Target::Retained { limit });
                }
            }
        }
        let access = self.confined(access, take_up(store, sources)?);
        let job = Job {
            request,
            access,
            settings: limits.job.clone(),
        };
        Ok(Work {
            task: Task::Job(job.into()),
            response_bytes: limits.response_bytes,
        })
    }

    fn plan_build(&self, mut build: Build) -> Result<Work> {
        let State { limits, store } = &mut *self.state();
        build
            .source
            .path
            .iter_mut()
            .chain(&mut build.output_path)
            .for_each(|path| *path = self.roots.absolute(path));
        let retained = take_up(store, vec![&build.source])?;
        Ok(Work {
            task: Task::Build(build.into(), retained, limits.job.clone()),
            response_bytes: limits.response_bytes,
        })
    }

    fn plan_recording(&self, scenario: Scenario) -> Work {
        let Limits {
            job,
            retained_bytes,
            response_bytes,
            ..
        } = &self.state().limits;
        Work {
            task: Task::Record(scenario, *retained_bytes, job.clone()),
            response_bytes: *response_bytes,
        }
    }

    fn confined(&self, access: Access, retained: Vec<(String, Kept)>) -> Access {
        let (roots, mitmdump) = (self.roots.clone(), self.mitmdump.clone());
        Access {
            links: Links::Refuse,
            schema_links: Links::Refuse,
            roots,
            retained,
            mitmdump,
            ..access
        }
    }

    pub fn carry_out(
        &self,
        Work {
            task,
            response_bytes,
        }: Work,
        watch: &Arc<Watch>,
    ) -> CallToolResult {
        let (build, retained, settings) = match task {
            Task::Job(job) => return self.run(*job, response_bytes, watch),
            Task::Record(scenario, limit, settings) => {
                let recording =
                    match record::record(&scenario, Actor::Scenario, None, &settings, watch) {
                        Ok(recording) => recording,
                        Err(error) => return answer::failure(error, &[]),
                    };
                // Asking again for less would make the requests again. Evidence is larger than its HAR.
                let fits = recording.har.len() as u64 * 3 + 4096 < response_bytes;
                let access = Access {
                    file: Some(Target::Retained { limit }),
                    ..Access::default()
                };
                let job = recording.job(
                    if fits {
                        Detail::Complete
                    } else {
                        Detail::Summary
                    },
                    access,
                    settings,
                );
                return self.run(job, response_bytes, &Arc::default());
            }
            Task::Build(build, retained, settings) => (build, retained, settings),
        };
        let inputs: Vec<_> = build.source.path.iter().map(PathBuf::from).collect();
        let access = &|| self.confined(Access::of(inputs.clone()), retained.clone());
        let report = Builder {
            access,
            settings: &settings,
            watch,
        }
        .build(*build);
        report.map_or_else(
            |error| answer::failure(error, &[]),
            |own| answer::success(json!(own).to_string().into()),
        )
    }

    /// Does the work, and retains what it made even if it failed or nobody waits for it any more.
    fn run(&self, job: Job, response_bytes: u64, watch: &Arc<Watch>) -> CallToolResult {
        let declared = job.request.declared().0.to_vec();
        let (mut capture, viewed) = (
            describe(&job.request),
            job.access.retained.first().map(|(id, _)| id.clone()),
        );
        let (made, failure) = match job.run(watch, |_| {}) {
            Ok(Finished { made, .. }) => (made, None),
            Err(Failed {
                error,
                partial: Some(made),
            }) => (*made, Some(error)),
            Err(Failed {
                error,
                partial: None,
            }) => return answer::failure(error, &declared),
        };
        capture["is_partial"] = failure.is_some().into();
        let Made {
            output,
            kept,
            sealed_id,
            memo,
        } = made;
        let kept = sealed_id.zip(kept);
        let id = serde_json::from_slice(&output)
            .ok()
            .map(|Identified { evidence_id, .. }| evidence_id);
        let parent = kept.as_ref().map(|(id, _)| id.clone());
        // Complete Evidence is its own result. A view that cannot be kept can still be returned.
        let view = id
            .clone()
            .filter(|_| id != parent)
            .and_then(|id| Some((id, keep(&output).ok()?)));

        let mut state = self.state();
        let State { limits, store } = &mut *state;
        let entries = [kept.zip(Some(Some(capture))), view.zip(Some(None))]
            .into_iter()
            .flatten();
        let evicted = entries.flat_map(|((id, kept), capture)| {
            store.insert(id, kept, capture, limits.retained_bytes)
        });
        let evicted: Vec<_> = evicted.collect();
        if let Some((id, memo)) = viewed.zip(memo) {
            store.note(&id, memo);
        }
        let refusal = id
            .filter(|_| output.trim_ascii_end().len() as u64 > response_bytes)
            .map(|id| {
                let (advice, id) = match parent {
                    Some(parent) if parent == id => (answer::FOR_AN_INSPECTION, parent),
                    Some(parent) => (answer::FOR_A_SUMMARY, parent),
                    None => (answer::FOR_A_VIEW, id),
                };
                answer::too_large(
                    output.len(),
                    response_bytes,
                    advice,
                    store.has(&id).then_some(&id),
                )
            });
        drop(state);
        let answer = failure.or(refusal).map_or_else(
            || answer::success(output),
            |error| answer::failure(error, &declared),
        );
        answer::with_evictions(answer, &evicted)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The retained Evidence that the sources name.
fn take_up(store: &mut Store, sources: Vec<&ViewSource>) -> Result<Vec<(String, Kept)>> {
    let mut retained = Vec::new();
    for id in sources
        .into_iter()
        .filter_map(|source| source.evidence_id.as_ref())
    {
        retained.extend(store.take_up(id)?.map(|kept| (id.clone(), kept)));
    }
    Ok(retained)
}

/// What an inspection was asked for.
fn describe(request: &Request) -> Value {
    let Request::Keep(Keep(Inspect {
        capture_path,
        record_ordinals,
        ..
    })) = request
    else {
        return json!({});
    };
    let path = Some(capture_path).filter(|path| !request.declared().is_in(path));
    json!({"capture_path": path, "selected_records": record_ordinals.as_ref().map(Vec::len)})
}

/// A result that is Evidence.
#[derive(Deserialize)]
struct Identified {
    evidence_id: String,
    #[serde(rename = "normalized_result")]
    _result: serde::de::IgnoredAny,
}

fn keep(evidence: &[u8]) -> Result<Kept> {
    let mut file = files::scratch_file()?;
    file.write_all(evidence)
        .map_err(|error| files::scratch(&error))?;
    Ok(Kept {
        evidence: file.into(),
        index: None,
        memo: None,
    })
}
