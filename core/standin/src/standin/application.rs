//! Answers a request to the application: from the state if that is sure, else with a recording that is not stale, else with
//! an estimate, else not at all.

use afterwire_api::value::{Json, Name, Path, Set};
use afterwire_base::prelude::*;
use afterwire_base::world::World;
use serde_json::json;

use super::engine::{Attempt, Computed, Conclusion};
use super::matching::Sent;
use super::message::{Answer, ESTIMATED_HEADER, Estimates, Incoming, Provenance};
use super::refusal::{MALFORMED, Refusal};
use super::request_line::RequestLine;
use super::{StandIn, origins};

/// How many places the header of an estimate names. Past that it names what holds them.
const NAMED_PLACES: usize = 40;

/// A request, as the engines and the recordings take it.
pub(super) struct Request {
    /// With the recorded origin in its body, in the place of the stand-in's.
    pub incoming: Incoming,
    pub line: RequestLine,
    pub sent: Sent,
}

impl StandIn {
    pub(super) fn answer(&mut self, world: &dyn World, mut incoming: Incoming) -> Result<Answer> {
        if !incoming.keeps_urls {
            incoming.body =
                origins::replace(incoming.body, &incoming.origin, &self.recordings.origins[0]);
        }
        if incoming.method == "HEAD" {
            incoming.method = "GET".to_owned();
        }
        let (path, query) = incoming
            .target
            .split_once('?')
            .unwrap_or((&incoming.target, ""));
        let content_type = incoming.content_type.clone().unwrap_or_default();
        let request = Request {
            line: RequestLine::new(&incoming.method, path, query, self.rules, &mut |text| {
                text.into()
            }),
            sent: Sent::parse(&content_type, &incoming.body),
            incoming,
        };
        let mut answer = match self.choose(world, &request)? {
            Ok(answer) => answer,
            Err((refusal, has_changed)) => {
                let answer =
                    malformed(&request.incoming).unwrap_or_else(|| self.refuse(&request, &refusal));
                return Ok(Answer {
                    has_changed,
                    ..answer
                });
            }
        };
        if !request.incoming.keeps_urls {
            origins::localize(
                &mut answer,
                &self.recordings.origins,
                &request.incoming.origin,
            );
        }
        Ok(answer)
    }

    /// The answer, or else why there is none and whether that put anything in doubt.
    fn choose(
        &mut self,
        world: &dyn World,
        request: &Request,
    ) -> Result<Result<Answer, (Refusal, bool)>> {
        if let Some(rejection) = self.rejection(request) {
            return self.recordings.answer(world, rejection).map(Ok);
        }
        let Attempt {
            result,
            affected_roots,
        } = self.engine.attempt(request);
        let gives_estimates = self.estimates == Estimates::Given;
        let (answer, conclusion, affected_roots) = match result {
            Computed::Sure {
                answer,
                yields_to_recording,
            } => {
                let recording =
                    (yields_to_recording && !self.progress.has_begun() && affected_roots.is_none())
                        .then(|| self.fresh(request).ok())
                        .flatten();
                (
                    Ok(recording.map_or(Ok(answer), |recording| {
                        self.recordings.answer(world, recording)
                    })?),
                    Conclusion::Kept,
                    affected_roots,
                )
            }
            Computed::Estimate {
                answer, is_binding, ..
            } if gives_estimates => {
                let recorded = self
                    .fresh(request)
                    .ok()
                    .map(|recording| self.recordings.answer(world, recording))
                    .transpose()?;
                let recorded =
                    recorded.filter(|recorded| !is_binding || is_same(recorded, &answer));
                (
                    Ok(recorded.unwrap_or(answer)),
                    Conclusion::Kept,
                    affected_roots,
                )
            }
            Computed::Estimate { cause, .. } => {
                self.fall_back(world, request, cause, None, affected_roots)?
            }
            Computed::Refused { refusal, nearest } => {
                self.fall_back(world, request, refusal, nearest, affected_roots)?
            }
        };
        self.engine.conclude(request, conclusion);
        let affected_roots = affected_roots.filter(|_| conclusion != Conclusion::Undone);
        affected_roots
            .iter()
            .for_each(|roots| self.advance(request, roots));
        let has_changed = affected_roots.is_some();
        Ok(answer
            .map(|answer| Answer {
                has_changed,
                ..answer
            })
            .map_err(|refusal| (refusal, has_changed)))
    }

    /// What a request gets that the state does not answer. `affected_roots` are its roots, if it may be a write.
    fn fall_back(
        &self,
        world: &dyn World,
        request: &Request,
        refusal: Refusal,
        nearest: Option<u64>,
        affected_roots: Option<Roots>,
    ) -> Result<Choice> {
        let of_recording = |ordinal: u64| self.itinerary.affected_roots(ordinal).map(<[_]>::to_vec);
        let conclusion = |affected_roots: &Option<Roots>| {
            if affected_roots.is_some() {
                Conclusion::Unfollowed
            } else {
                Conclusion::Undone
            }
        };
        let other = match self.fresh(request) {
            Ok(recording) => {
                let affected_roots = of_recording(recording.ordinal);
                return Ok((
                    Ok(self.recordings.answer(world, recording)?),
                    conclusion(&affected_roots),
                    affected_roots,
                ));
            }
            Err(other) => other,
        };
        let is_malformed = malformed(&request.incoming).is_some();
        if let Some(recording) = self
            .similar(request, nearest)
            .filter(|_| self.estimates == Estimates::Given && !is_malformed)
        {
            let affected_roots = of_recording(recording.ordinal);
            return Ok((
                Ok(estimated(
                    self.recordings.answer(world, recording)?,
                    &[Path::default()],
                )),
                conclusion(&affected_roots),
                affected_roots,
            ));
        }
        let refusal = other
            .filter(|_| ["recorded-only", "unknown-route"].contains(&refusal.reason))
            .unwrap_or(refusal);
        let is_sound =
            refusal.reason != MALFORMED && refusal.reason != "state-full" && !is_malformed;
        let affected_roots =
            affected_roots.filter(|_| self.estimates != Estimates::Unknown && is_sound);
        Ok((Err(refusal), conclusion(&affected_roots), affected_roots))
    }

    fn refuse(
        &self,
        Request { line, .. }: &Request,
        Refusal {
            reason,
            message,
            pointer,
            hint,
        }: &Refusal,
    ) -> Answer {
        let hint = hint.unwrap_or(match *reason {
            "stale" => "Reset the stand-in, or record this request after the same writes.",
            MALFORMED => "Send a JSON object, wrapped as in the nearest recording.",
            "state-full" => "Reset the stand-in, or delete some entities.",
            "not-recorded" => "Record it again with the browser's cache off, and save the capture with its content.",
            "unknown-query" => "Record this endpoint with that parameter, twice with different values, before the first write.",
            "unknown-body" => "Record this call with such a body, and read the entity straight after it.",
            _ => "Record this request, before the first write if it reads.",
        });
        // Values in a query may be secrets.
        let nearest = self.recordings.nearest(line).map(|own| {
            json!({"ordinal": own.ordinal, "method": own.line.method, "path": own.line.path, "query_names": Vec::from_iter(own.line.query.iter().map(|pair| &pair.name))})
        });
        let error = json!({"error": {"reason": reason, "message": message, "pointer": pointer, "nearest": nearest, "hint": hint}});
        Answer {
            source: Some(Provenance::Refused),
            ..Answer::json(if *reason == MALFORMED { 400 } else { 501 }, &error)
        }
    }
}

/// The answer to a body that says that it is JSON, and is not.
fn malformed(
    Incoming {
        content_type, body, ..
    }: &Incoming,
) -> Option<Answer> {
    let content_type = content_type.as_deref().unwrap_or_default();
    let error = serde_json::from_slice::<Json>(body)
        .err()
        .filter(|_| content_type.contains("json") && !body.is_empty())?;
    let error = json!({"error": {"reason": MALFORMED, "pointer": "", "message": format!("the body is not JSON: {error}"), "hint": "Correct it there."}});
    Some(Answer {
        source: Some(Provenance::Refused),
        ..Answer::json(400, &error)
    })
}

type Roots = Vec<Name>;

/// An answer or a refusal, what becomes of the engine's attempt, and the roots that hear of it if it is a write.
type Choice = (Result<Answer, Refusal>, Conclusion, Option<Roots>);

/// Whether two answers have the same status and the same JSON.
fn is_same(left: &Answer, right: &Answer) -> bool {
    let value = |answer: &Answer| serde_json::from_slice::<Json>(&answer.body).ok();
    left.status == right.status
        && (left.body == right.body || value(left).is_some_and(|left| Some(left) == value(right)))
}

/// Marks an answer as an estimate, with the places in its body that are guesses.
pub(super) fn estimated(mut answer: Answer, doubts: &[Path]) -> Answer {
    let mut places: Set<Path> = doubts.iter().cloned().collect();
    while places.len() > NAMED_PLACES {
        let deepest = places.iter().map(|place| place.0.len()).max().unwrap_or(0);
        places = places
            .into_iter()
            .map(|place| {
                if place.0.len() == deepest {
                    place.parent()
                } else {
                    place
                }
            })
            .collect();
    }
    let outermost = places.iter().filter(|place| {
        !places
            .iter()
            .any(|other| other != *place && place.starts_with(other))
    });
    // The pointer to the whole is empty, which a header cannot show.
    let spell = |place: &Path| {
        if place.is_root() {
            "/".to_owned()
        } else {
            percent_encoding::utf8_percent_encode(&place.pointer(), UNSAFE).to_string()
        }
    };
    answer.headers.push((
        ESTIMATED_HEADER.to_owned(),
        Vec::from_iter(outermost.map(spell)).join(", "),
    ));
    answer.source = Some(Provenance::Estimate);
    answer
}

/// What a member's name may have and the header may not.
const UNSAFE: &percent_encoding::AsciiSet =
    &percent_encoding::CONTROLS.add(b' ').add(b',').add(b'%');
