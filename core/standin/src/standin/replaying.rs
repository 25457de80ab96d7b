//! Which recording answers a request.

use core::cmp::Reverse;

use afterwire_base::prelude::*;

use super::application::Request;
use super::matching::line_matches;
use super::recordings::Recording;
use super::refusal::Refusal;
use super::{Estimates, StandIn, origins};
use afterwire_api::value::Name;

type Check<'c> = &'c dyn Fn(&Recording) -> bool;

impl StandIn {
    /// A recording in which the application turned this very request down: before a login, or for what it sent.
    pub(super) fn rejection(&self, request: &Request) -> Option<&Recording> {
        let recordings = self.recordings.on_line(&request.line);
        let is_rejected = |own: &Recording| match own.status {
            401 => {
                !request.incoming.has_credentials
                    && recordings.iter().any(|later| {
                        later.ordinal > own.ordinal && later.status < 300 && later.sent == own.sent
                    })
            }
            400 | 422 => {
                !recordings
                    .iter()
                    .any(|other| other.status < 400 && other.sent == own.sent)
                    && !request.incoming.body.is_empty()
            }
            _ => false,
        };
        recordings
            .iter()
            .copied()
            .find(|own| own.is_whole() && is_rejected(own) && own.sent.admits(&request.sent))
    }

    /// The recording to replay. The error says why none of those on the request's line will do, if there are any.
    pub(super) fn fresh(&self, request: &Request) -> Result<&Recording, Option<Refusal>> {
        let mut recordings = self.recordings.on_line(&request.line);
        let is_alike = |own: &&Recording| own.is_whole() && own.sent.admits(&request.sent);
        let heeds_all =
            self.changes_with_writes(&Vec::from_iter(recordings.iter().copied().filter(is_alike)));
        let checks: [(Check<'_>, _, _); 4] = [
            (
                &|own| own.sent.admits(&request.sent),
                "unknown-body",
                "no recording of this request has this body",
            ),
            (
                &Recording::is_whole,
                "not-recorded",
                "the capture has this request, but not its whole answer",
            ),
            (
                &|own| {
                    self.itinerary
                        .is_fresh(own.ordinal, heeds_all, &self.progress)
                },
                "stale",
                "this request was recorded, but after other writes than those that were made",
            ),
            (
                &|own| self.stays(own),
                "leaves-stand-in",
                "the recorded answer redirects to another server",
            ),
        ];
        for (holds, reason, message) in checks {
            let last = recordings.last().copied();
            recordings.retain(|own| holds(own));
            if let Some(last) = last
                && recordings.is_empty()
            {
                let message = match last.account.caveat() {
                    Some(caveat) if reason == "not-recorded" => {
                        format!("{message}, since its body is {caveat}")
                    }
                    _ => message.to_owned(),
                };
                return Err(Some(Refusal::new(reason, message)));
            }
        }
        self.preferred(&recordings).ok_or(None)
    }

    /// Of recordings that would all do: the first success since the last login, as a job is `queued` before it is `done`.
    ///
    /// A bundle of release 0.1.0 gives the last success.
    fn preferred<'r>(&self, recordings: &[&'r Recording]) -> Option<&'r Recording> {
        let by_age = |recording: &&Recording| (recording.status >= 400, Reverse(recording.ordinal));
        let last = recordings.iter().copied().min_by_key(by_age)?;
        if self.estimates == Estimates::Unknown {
            return Some(last);
        }
        let login = self.itinerary.last_session_before(last.ordinal);
        let is_like_last = |recording: &&Recording| {
            recording.status == last.status && self.itinerary.place(recording.ordinal) >= login
        };
        let alike = recordings.iter().copied().filter(is_like_last);
        alike
            .min_by_key(|recording| recording.ordinal)
            .or(Some(last))
    }

    /// Whether the answers to one request differ across a write, and never without one.
    fn changes_with_writes(&self, recordings: &[&Recording]) -> bool {
        let successes = recordings.iter().filter(|recording| recording.status < 300);
        let placed = Vec::from_iter(successes.filter_map(|recording| {
            Some((self.itinerary.place(recording.ordinal)?, recording.digest))
        }));
        let changes = placed.windows(2).filter(|pair| pair[0].1 != pair[1].1);
        changes
            .map(|pair| self.itinerary.has_write_between(pair[0].0, pair[1].0))
            .min()
            == Some(true)
    }

    /// A recording that may stand as an estimate: one of the same line, or else that of the ordinal `nearest`.
    pub(super) fn similar(&self, request: &Request, nearest: Option<u64>) -> Option<&Recording> {
        let mut on_line = self.recordings.on_line(&request.line);
        // Other operations may share the line, as those of GraphQL do.
        on_line.retain(|recording| recording.sent.admits(&request.sent));
        on_line.sort_by_key(|recording| (recording.status >= 400, Reverse(recording.ordinal)));
        let of_operation = nearest
            .and_then(|ordinal| self.recordings.by_ordinal.get(&ordinal))
            .map(Box::as_ref);
        on_line
            .into_iter()
            .chain(of_operation)
            .find(|recording| recording.is_whole() && self.stays(recording))
    }

    /// Whether a recording keeps the client with the stand-in.
    fn stays(&self, recording: &Recording) -> bool {
        let redirect = recording
            .location
            .as_deref()
            .filter(|_| recording.status >= 300);
        redirect.is_none_or(|location| !origins::leaves(location, &self.recordings.origins))
    }

    /// Notes a write that is affected_roots under `roots`.
    pub(super) fn advance(&mut self, Request { line, sent, .. }: &Request, roots: &[Name]) {
        let is_recorded = |ordinal: u64| {
            let recording = self.recordings.by_ordinal.get(&ordinal);
            recording.is_some_and(|recording| {
                line_matches(&recording.line, line) && recording.sent.admits(sent)
            })
        };
        self.itinerary
            .advance(&mut self.progress, roots, &is_recorded);
    }
}
