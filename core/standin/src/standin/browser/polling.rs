//! Takes a call that is polled through its recorded phases, such as `queued`, `running` and `done`.
//!
//! A job that the client starts goes through those of the recorded job that the same kind of write started, as estimates.

use core::ops::Range;

use afterwire_api::value::{Json, Map, Path};
use afterwire_api::words;
use afterwire_base::prelude::*;
use afterwire_base::world::World;
use serde::{Deserialize, Serialize};

use super::substitution::replace_where;
use crate::standin::StandIn;
use crate::standin::application::Request;
use crate::standin::estimate::{estimated, wholly_estimated};
use crate::standin::matching::digest;
use crate::standin::message::{Answer, Incoming, Provenance};
use crate::standin::origins::route;
use crate::standin::recordings::Recording;
use crate::standin::request_line::RequestLine;

/// How many jobs are followed. Past that the oldest is forgotten.
const MOST_JOBS: usize = 256;

/// How deep in an answer an identity or a phase is looked for.
const DEPTH: usize = 4;

/// Something that a write made, and that is polled like a recorded one.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Job {
    identity: String,
    recorded_identity: String,
    /// The ordinals of the recorded job's phases.
    phases: Vec<u64>,
    /// An index into those.
    due: usize,
}

/// The same for writes that differ only in their values: in `PUT /books/7` and `PUT /books/8`, or in a mutation's variables.
pub fn write_kind(line: &RequestLine, operation: u64) -> u64 {
    digest(format!("{} {} {operation}", line.method, route(line.location())).as_bytes())
}

impl StandIn {
    /// The phases among the answers to one request. Only the first is left of anything that is not polled.
    pub(in crate::standin) fn phases<'r>(
        &self,
        mut answers: Vec<&'r Recording>,
    ) -> Vec<&'r Recording> {
        answers.sort_by_key(|answer| (self.itinerary.place(answer.ordinal), answer.ordinal));
        answers.dedup_by_key(|answer| (answer.status, answer.digest));
        let Some(&first) = answers.first() else {
            return answers;
        };
        // A page that is loaded again differs in its tokens, and is no further for that.
        let is_polled = first.is_success()
            && self.itinerary.is_read(first.ordinal)
            && !first.is_page()
            && !first.is_event_stream();
        answers.truncate(if is_polled { answers.len() } else { 1 });
        if !self.gives_estimates() {
            answers.retain(|answer| {
                !self
                    .itinerary
                    .has_write_between(first.ordinal, answer.ordinal)
            });
        }
        answers
    }

    /// Notes a write that was answered: for the streams that tell of it, and as a job if one like it was polled.
    pub(in crate::standin) fn note_write(
        &mut self,
        world: &dyn World,
        request: &Request,
        answer: &Answer,
    ) -> Result<()> {
        if answer.status >= 400 {
            return Ok(());
        }
        let kind = write_kind(&request.line, request.body.operation());
        if !self.recordings.streams.is_empty() {
            *self.progress.write_counts.entry(kind).or_default() += 1;
        }
        // A job that is cancelled or deleted goes no further.
        let is_addressed = |job: &Job| {
            let polled = self.recordings.get(job.phases[0]);
            let shares_collection = polled.is_some_and(|poll| {
                poll.line.shared_segments(&request.line) + 1 >= poll.line.segments.len()
            });
            shares_collection
                && request
                    .line
                    .segments
                    .iter()
                    .any(|segment| **segment == job.identity)
        };
        self.progress.jobs.retain(|job| !is_addressed(job));

        let Some((starter, polls)) = self.recordings.polled_after.get(&kind) else {
            return Ok(());
        };
        let recorded = self
            .recordings
            .answer(world, &self.recordings.by_ordinal[starter])?;
        for (identity, recorded_identity) in paired_identities(answer, &recorded) {
            for phases in polls {
                let poll = &self.recordings.by_ordinal[&phases[0]];
                let may_be_in_body = &*poll.line.method != "GET";
                if may_be_in_body || mentions(poll.line.canonical.as_bytes(), &recorded_identity) {
                    let (identity, recorded_identity) =
                        (identity.clone(), recorded_identity.clone());
                    self.progress.jobs.push(Job {
                        identity,
                        recorded_identity,
                        phases: phases.clone(),
                        due: 0,
                    });
                }
            }
        }
        let surplus = self.progress.jobs.len().saturating_sub(MOST_JOBS);
        self.progress.jobs.drain(..surplus);
        Ok(())
    }

    /// Finds, for each kind of write, the first that was followed by polling: its ordinal, and the phases of each poll.
    pub(in crate::standin) fn learn_polling(&mut self) {
        let mut in_order = Vec::from_iter(self.recordings.iter());
        in_order.sort_by_key(|recording| self.itinerary.place(recording.ordinal));
        let is_write =
            |recording: &&Recording| self.itinerary.affected_roots(recording.ordinal).is_some();
        let mut polled_after = Map::default();
        // Each run is a write and the reads up to the next.
        for run in in_order.chunk_by(|_, next| !is_write(next)) {
            let Some((write, reads)) = run
                .split_first()
                .filter(|(first, reads)| is_write(first) && reads.len() > 1)
            else {
                continue;
            };
            let mut by_request = Map::<_, Vec<_>>::default();
            for &read in reads
                .iter()
                .filter(|read| read.is_success() && read.is_whole())
            {
                let request = (
                    read.origin,
                    &read.line.canonical,
                    read.request_body.digest(),
                );
                by_request.entry(request).or_default().push(read);
            }
            let polls = by_request.into_values().map(|answers| self.phases(answers));
            let polls = polls.filter(|phases| phases.len() > 1);
            let polls = Vec::from_iter(
                polls.map(|phases| Vec::from_iter(phases.iter().map(|phase| phase.ordinal))),
            );
            if !polls.is_empty() {
                let kind = write_kind(&write.line, write.operation);
                polled_after.entry(kind).or_insert((write.ordinal, polls));
            }
        }
        self.recordings.polled_after = polled_after;
    }

    /// Gives an estimate the phase that is due, if the request polls a job. A sure answer stays as it is.
    pub(in crate::standin) fn follow_job(
        &mut self,
        world: &dyn World,
        request: &Request,
        answer: Answer,
    ) -> Result<Answer> {
        let Some(index) = self
            .polled_job(request)
            .filter(|_| answer.source == Some(Provenance::Estimate))
        else {
            return Ok(answer);
        };
        let job = &self.progress.jobs[index];
        let mut phases = Vec::new();
        for ordinal in &job.phases {
            let mut phase = self
                .recordings
                .answer(world, &self.recordings.by_ordinal[ordinal])?;
            phase.body = with_identity(phase.body, job);
            phases.push(phase);
        }
        let has_next = job.due + 1 < phases.len();
        let due = job.due;
        let is_computed = answer.status < 300
            && answer
                .estimated()
                .is_some_and(|pointers| !pointers.contains(&String::new()));
        let followed = is_computed
            .then(|| overlay(&answer, &phases, due))
            .flatten();
        let followed = followed.unwrap_or_else(|| wholly_estimated(phases.swap_remove(due)));
        self.progress.jobs[index].due += usize::from(has_next);
        Ok(Answer {
            has_changed: answer.has_changed || has_next,
            ..followed
        })
    }

    /// The index of the latest job that a request polls: with the recorded identity for the job's, it is the recorded poll.
    pub(in crate::standin) fn polled_job(&self, request: &Request) -> Option<usize> {
        let incoming = &request.incoming;
        self.progress.jobs.iter().rposition(|job| {
            if !mentions(incoming.target.as_bytes(), &job.identity)
                && !mentions(&incoming.body, &job.identity)
            {
                return false;
            }
            let as_recorded = |text: Vec<u8>| {
                replace_where(text, &job.identity, &job.recorded_identity, stands_alone)
            };
            let recorded = Incoming {
                target: String::from_utf8_lossy(&as_recorded(incoming.target.clone().into()))
                    .into_owned(),
                body: as_recorded(incoming.body.clone()),
                ..incoming.clone()
            };
            let polls = self.recordings_of(&self.parse(recorded, request.origin));
            polls.iter().any(|poll| poll.ordinal == job.phases[0])
        })
    }

    /// The first phase of the job that a request polls, which stands as its answer where the state has none.
    pub(in crate::standin) fn first_phase(&self, request: &Request) -> Option<&Recording> {
        let job = &self.progress.jobs[self.polled_job(request)?];
        self.recordings.get(job.phases[0])
    }
}

/// The state's answer, with each member that changes from phase to phase as the one that is `due` has it.
fn overlay(computed: &Answer, phases: &[Answer], due: usize) -> Option<Answer> {
    let mut body = parse(computed)?;
    let bodies: Vec<Json> = phases.iter().map(parse).collect::<Option<_>>()?;
    let pointers = computed.estimated()?;
    let steps = |pointer: &String| {
        Path(
            pointer
                .split('/')
                .skip(1)
                .map(|step| step.replace("~1", "/").replace("~0", "~").into())
                .collect(),
        )
    };
    let mut doubts = Vec::from_iter(pointers.iter().map(steps));
    for (path, value) in bodies.iter().flat_map(|body| Path::leaves(body, DEPTH)) {
        if bodies.iter().any(|other| path.get(other) != Some(value)) {
            body = path.put(&body, path.get(&bodies[due]).cloned());
            doubts.push(path);
        }
    }
    let answer = Answer {
        status: phases[due].status,
        body: body.serialize().into(),
        ..computed.clone()
    };
    Some(estimated(answer, &doubts))
}

/// A recorded phase with the job's identity for the recorded one. Of JSON, a count that happens to equal it stays.
fn with_identity(body: Vec<u8>, job: &Job) -> Vec<u8> {
    let replace =
        |text: Vec<u8>| replace_where(text, &job.recorded_identity, &job.identity, stands_alone);
    let Ok(recorded) = serde_json::from_slice::<Json>(&body) else {
        return replace(body);
    };
    let mut edited = recorded.clone();
    for (path, value) in Path::leaves(&recorded, DEPTH) {
        let is_link = value.as_str().is_some_and(|text| text.contains('/'));
        if is_link || names_identity(&path) {
            let replaced = serde_json::from_slice(&replace(value.serialize().into()));
            edited = path.put(&edited, Some(replaced.unwrap_or_else(|_| value.clone())));
        }
    }
    edited.serialize().into()
}

/// The identities in the answer to a write, each with the one that a recorded answer has in its place.
fn paired_identities(answer: &Answer, recorded: &Answer) -> Vec<(String, String)> {
    let last_segment = |link: &str| {
        link.trim_end_matches('/')
            .rsplit('/')
            .next()
            .map(str::to_owned)
    };
    let in_location = |answer: &Answer| last_segment(answer.header("location")?);
    let mut pairs = Vec::from_iter(in_location(answer).zip(in_location(recorded)));
    if let (Some(body), Some(recorded)) = (parse(answer), parse(recorded)) {
        for (path, recorded_value) in Path::leaves(&recorded, DEPTH) {
            let identity = |value: &Json| last_segment(&value.to_text()?);
            let is_link = recorded_value
                .as_str()
                .is_some_and(|text| text.contains('/'));
            if is_link || names_identity(&path) {
                pairs.extend(
                    path.get(&body)
                        .and_then(identity)
                        .zip(identity(recorded_value)),
                );
            }
        }
    }
    pairs.retain(|(identity, recorded)| !identity.is_empty() && !recorded.is_empty());
    pairs.sort();
    pairs.dedup();
    pairs
}

fn names_identity(path: &Path) -> bool {
    const ENDINGS: &[&str] = &[
        "id", "uid", "uuid", "key", "token", "job", "task", "name", "handle",
    ];
    let name = words::snake_case(path.last());
    name.rsplit('_')
        .next()
        .is_some_and(|word| ENDINGS.contains(&word))
}

fn parse(answer: &Answer) -> Option<Json> {
    serde_json::from_slice(&answer.body).ok()
}

fn mentions(text: &[u8], identity: &str) -> bool {
    let mut starts = memchr::memmem::find_iter(text, identity);
    starts.any(|start| stands_alone(text, start..start + identity.len()))
}

fn stands_alone(text: &[u8], span: Range<usize>) -> bool {
    let neighbours = [text[..span.start].last(), text.get(span.end)];
    !neighbours
        .into_iter()
        .flatten()
        .any(u8::is_ascii_alphanumeric)
}
