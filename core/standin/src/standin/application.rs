//! Answers a request to the application: from the state if that is sure, else with a recording that is not stale, else with
//! an estimate, else not at all.

use afterwire_api::value::{Json, Name};
use afterwire_base::prelude::*;
use afterwire_base::world::World;

use super::StandIn;
use super::browser::ranges;
use super::engine::{Attempt, Computed, Conclusion};
use super::estimate::{wholly_estimated, with_relative_times_estimated};
use super::matching::RequestBody;
use super::message::{Answer, Connection, Estimates, Incoming, Provenance};
use super::recordings::{Recording, Scope};
use super::refusal::{MALFORMED, Refusal, malformed_json};
use super::request_line::RequestLine;

/// A request, as the engines and the recordings take it.
pub(super) struct Request {
    /// With recorded origins and credentials in the place of the stand-in's.
    pub incoming: Incoming,
    /// The index of the recorded origin that it is for.
    pub origin: usize,
    pub line: RequestLine,
    pub body: RequestBody,
}

/// How a request is answered, and what follows from that.
struct Choice {
    result: Result<Answer, Refusal>,
    /// The recording that the answer is, if it is one.
    replayed: Option<u64>,
    /// The ordinal of a polled call's first phase, and the phase that comes after this one.
    next_phase: Option<(u64, usize)>,
    /// What becomes of the engine's attempt.
    conclusion: Conclusion,
    /// If the request is a write.
    affected_roots: Option<Vec<Name>>,
}

impl Choice {
    fn from_state(answer: Answer, affected_roots: Option<Vec<Name>>) -> Self {
        Self {
            result: Ok(answer),
            replayed: None,
            next_phase: None,
            conclusion: Conclusion::Kept,
            affected_roots,
        }
    }

    /// A choice in which the state has no part.
    fn apart_from_state(
        result: Result<Answer, Refusal>,
        affected_roots: Option<Vec<Name>>,
    ) -> Self {
        let conclusion = match affected_roots {
            Some(_) => Conclusion::Unfollowed,
            None => Conclusion::Undone,
        };
        Self {
            result,
            replayed: None,
            next_phase: None,
            conclusion,
            affected_roots,
        }
    }
}

impl StandIn {
    pub(super) fn answer(&mut self, world: &dyn World, incoming: Incoming) -> Result<Answer> {
        let request = match self.receive(incoming) {
            Ok(request) => request,
            Err(refusal) => return Ok(*refusal),
        };
        let choice = match self.choose_without_engine(world, &request)? {
            Some(choice) => choice,
            None => self.choose(world, &request)?,
        };

        let mut has_changed = false;
        if let Some((first, next)) = choice.next_phase {
            self.progress.phases.insert(first, next);
            has_changed = true;
        }
        if let Some(roots) = &choice.affected_roots {
            self.advance(&request, roots);
            has_changed = true;
        }
        let mut answer = match choice.result {
            Ok(answer) => answer,
            Err(refusal) => {
                let answer = malformed_json(&request.incoming)
                    .unwrap_or_else(|| refusal.to_answer(&request.line, &self.recordings));
                return Ok(Answer {
                    has_changed,
                    ..self.disguised(answer)
                });
            }
        };
        answer.has_changed = has_changed;
        if self.recordings.scope == Scope::Browser {
            match choice.affected_roots {
                Some(_) => self.note_write(world, &request, &answer)?,
                None => answer = self.follow_job(world, &request, answer)?,
            }
        }
        self.deliver(world, &request, choice.replayed, answer)
    }

    /// What the state has no say in: a WebSocket, a part of a file, and what a client gets until it signs in.
    fn choose_without_engine(
        &self,
        world: &dyn World,
        request: &Request,
    ) -> Result<Option<Choice>> {
        if request.incoming.connection == Connection::WebSocket {
            let result = self.open_socket(world, request)?;
            return Ok(Some(Choice::apart_from_state(result, None)));
        }
        if let Some(part) = self.part_of_file(world, request)? {
            return Ok(Some(Choice::apart_from_state(Ok(part), None)));
        }
        let Some(recording) = self
            .rejection(request)
            .or_else(|| self.before_sign_in(request))
        else {
            return Ok(None);
        };
        Ok(Some(Choice {
            affected_roots: None,
            ..self.replay(world, recording)?
        }))
    }

    fn choose(&mut self, world: &dyn World, request: &Request) -> Result<Choice> {
        let is_for_engine = self.recordings.scope == Scope::FirstRelease
            || self
                .recordings
                .layout
                .is_for_engine(request.origin, request.line.location());
        if !is_for_engine {
            let refusal = Refusal::new(
                "unknown-route",
                "no recording of this origin is of this request",
            );
            return self.fall_back(world, request, refusal, None, None);
        }
        let attempt = self.engine.attempt(request);
        let mut choice = self.weigh(world, request, attempt)?;
        self.engine.conclude(request, choice.conclusion);
        if choice.conclusion == Conclusion::Undone {
            choice.affected_roots = None;
        }
        Ok(choice)
    }

    /// Decides between what the state made of a request and the recordings.
    fn weigh(&self, world: &dyn World, request: &Request, attempt: Attempt) -> Result<Choice> {
        let Attempt {
            result,
            affected_roots,
        } = attempt;
        let (answer, recorded) = match result {
            Computed::Sure { answer, .. } | Computed::Estimate { answer, .. }
                if self.counts_on_cache(&answer) =>
            {
                let refusal = Refusal::new(
                    "not-recorded",
                    "the capture has no whole answer to this request",
                );
                return self.fall_back(world, request, refusal, None, affected_roots);
            }
            Computed::Sure {
                answer,
                yields_to_recording,
            } => {
                let yields =
                    yields_to_recording && !self.progress.has_begun() && affected_roots.is_none();
                let recorded = match yields {
                    true => self.replay_fresh(world, request)?.ok(),
                    false => None,
                };
                (answer, recorded)
            }
            Computed::Estimate {
                answer, is_binding, ..
            } if self.gives_estimates() => {
                let agrees = |recorded: &Choice| {
                    !is_binding
                        || recorded
                            .result
                            .as_ref()
                            .is_ok_and(|recorded| is_same(recorded, &answer))
                };
                let recorded = self.replay_fresh(world, request)?.ok().filter(agrees);
                (answer, recorded)
            }
            Computed::Estimate { cause, .. } => {
                return self.fall_back(world, request, cause, None, affected_roots);
            }
            Computed::Refused { refusal, nearest } => {
                return self.fall_back(world, request, refusal, nearest, affected_roots);
            }
        };
        Ok(match recorded {
            Some(recorded) => Choice {
                conclusion: Conclusion::Kept,
                affected_roots,
                ..recorded
            },
            None => Choice::from_state(answer, affected_roots),
        })
    }

    /// What a request gets that the state does not answer. It has `affected_roots` if it may be a write.
    fn fall_back(
        &self,
        world: &dyn World,
        request: &Request,
        refusal: Refusal,
        nearest: Option<u64>,
        affected_roots: Option<Vec<Name>>,
    ) -> Result<Choice> {
        let refusal = match self.replay_fresh(world, request)? {
            Ok(choice) => return Ok(choice),
            Err(Some(more_exact))
                if ["recorded-only", "unknown-route"].contains(&refusal.reason) =>
            {
                more_exact
            }
            Err(_) => refusal,
        };
        let is_malformed = malformed_json(&request.incoming).is_some();
        if self.gives_estimates() && !is_malformed {
            let recording = self
                .first_phase(request)
                .or_else(|| self.similar(request, nearest))
                .or_else(|| self.silent_stream(request));
            let guess = match recording {
                Some(recording) => Some(recording),
                None => self.page_for_route(world, request)?,
            };
            if let Some(recording) = guess {
                let choice = self.replay(world, recording)?;
                return Ok(Choice {
                    result: choice.result.map(wholly_estimated),
                    ..choice
                });
            }
        }
        let would_be_taken = ![MALFORMED, "state-full"].contains(&refusal.reason) && !is_malformed;
        let leaves_doubt = would_be_taken && self.estimates != Estimates::Unknown;
        Ok(Choice::apart_from_state(
            Err(refusal),
            affected_roots.filter(|_| leaves_doubt),
        ))
    }

    /// Replays the recording that is not stale, or the phase that is due. The error is that of [`Self::fresh`].
    fn replay_fresh(
        &self,
        world: &dyn World,
        request: &Request,
    ) -> Result<Result<Choice, Option<Refusal>>> {
        let phases = match self.fresh(request) {
            Ok(phases) => phases,
            Err(refusal) => return Ok(Err(refusal)),
        };
        let first = phases[0].ordinal;
        let due = self.progress.phases.get(&first).copied().unwrap_or(0);
        let due = due.min(phases.len() - 1);
        let mut choice = self.replay(world, phases[due])?;
        // A write may have brought that phase about, and not the passing of time.
        if self.itinerary.has_write_between(first, phases[due].ordinal) {
            choice.result = choice.result.map(wholly_estimated);
        }
        choice.next_phase = (due + 1 < phases.len()).then_some((first, due + 1));
        Ok(Ok(choice))
    }

    fn replay(&self, world: &dyn World, recording: &Recording) -> Result<Choice> {
        let mut answer = self.recordings.answer(world, recording)?;
        if self.gives_estimates() {
            answer = with_relative_times_estimated(answer);
        }
        let affected_roots = self.itinerary.affected_roots(recording.ordinal);
        Ok(Choice {
            replayed: Some(recording.ordinal),
            ..Choice::apart_from_state(Ok(answer), affected_roots.map(<[_]>::to_vec))
        })
    }

    /// Whether the state has learned a 304 or a part of a file, which a client that asked for neither cannot use.
    fn counts_on_cache(&self, answer: &Answer) -> bool {
        self.recordings.scope == Scope::Browser
            && answer.source != Some(Provenance::Refused)
            && (answer.status == 304 || ranges::is_part(answer))
    }

    pub(super) fn gives_estimates(&self) -> bool {
        self.estimates == Estimates::Given
    }
}

/// Whether two answers have the same status and the same JSON.
fn is_same(left: &Answer, right: &Answer) -> bool {
    let value = |answer: &Answer| serde_json::from_slice::<Json>(&answer.body).ok();
    left.status == right.status
        && (left.body == right.body || value(left).is_some_and(|left| Some(left) == value(right)))
}
