//! Which recording answers a request.

use core::cmp::Reverse;

use afterwire_api::value::Name;
use afterwire_base::prelude::*;

use super::StandIn;
use super::application::Request;
use super::browser::links;
use super::matching::line_matches;
use super::recordings::{Recording, Scope};
use super::refusal::Refusal;

impl StandIn {
    /// The whole recordings of this very request, body included.
    pub(super) fn recordings_of(&self, request: &Request) -> Vec<&Recording> {
        let mut recordings = self.recordings.on_line(request.origin, &request.line);
        recordings.retain(|recording| {
            recording.is_whole() && recording.request_body.admits(&request.body)
        });
        recordings
    }

    /// A recording in which the application turned this very request down: before a login, or for what it sent.
    pub(super) fn rejection(&self, request: &Request) -> Option<&Recording> {
        let on_line = self.recordings.on_line(request.origin, &request.line);
        let is_rejection = |recording: &&Recording| {
            let others = on_line.iter();
            let mut repeats = others.filter(|other| other.request_body == recording.request_body);
            match recording.status {
                401 if !request.incoming.has_credentials => {
                    repeats.any(|other| other.ordinal > recording.ordinal && other.status < 300)
                }
                400 | 422 if !request.incoming.body.is_empty() => {
                    repeats.all(|other| other.status >= 400)
                }
                _ => false,
            }
        };
        let mut rejections = on_line.iter().copied().filter(is_rejection);
        rejections
            .find(|recording| recording.is_whole() && recording.request_body.admits(&request.body))
    }

    /// The recordings that may be replayed: one, or the phases of a call that was polled.
    ///
    /// The error says why none of those on the request's line will do, if there are any.
    pub(super) fn fresh(&self, request: &Request) -> Result<Vec<&Recording>, Option<Refusal>> {
        let mut recordings = self.recordings.on_line(request.origin, &request.line);
        if recordings.is_empty() {
            return Err(None);
        }
        let refused = |reason, message: &str| Err(Some(Refusal::new(reason, message)));

        recordings.retain(|recording| recording.request_body.admits(&request.body));
        let Some(last) = recordings.last().copied() else {
            return refused("unknown-body", "no recording of this request has this body");
        };

        recordings.retain(|recording| recording.is_whole());
        if recordings.is_empty() {
            let mut message = "the capture has this request, but not its whole answer".to_owned();
            if let Some(caveat) = last.account.caveat() {
                message = format!("{message}, since its body is {caveat}");
            }
            return refused("not-recorded", &message);
        }

        let depends_on_all = self.changes_with_writes(&recordings);
        recordings.retain(|recording| {
            self.itinerary
                .is_fresh(recording.ordinal, depends_on_all, &self.progress)
        });
        if recordings.is_empty() {
            let message =
                "this request was recorded, but after other writes than those that were made";
            return refused("stale", message);
        }

        recordings.retain(|recording| self.stays(recording));
        if recordings.is_empty() {
            return refused(
                "leaves-stand-in",
                "the recorded answer redirects to another server",
            );
        }

        self.recordings
            .sign_ins
            .narrow(&mut recordings, request.incoming.has_credentials);
        Ok(self.preferred(&recordings))
    }

    /// Of recordings that would all do: the successes since the last login, as a job is `queued` before it is `done`.
    ///
    /// A bundle of release 0.1.0 gives the last success.
    fn preferred<'r>(&self, recordings: &[&'r Recording]) -> Vec<&'r Recording> {
        let Some(last) = recordings.iter().copied().min_by_key(last_success_first) else {
            return Vec::new();
        };
        if self.recordings.scope == Scope::FirstRelease {
            return vec![last];
        }
        let login = self.itinerary.last_session_before(last.ordinal);
        let is_like_last = |recording: &&Recording| {
            let has_outcome =
                recording.status == last.status || (recording.is_success() && last.is_success());
            has_outcome && self.itinerary.place(recording.ordinal) >= login
        };
        self.phases(recordings.iter().copied().filter(is_like_last).collect())
    }

    /// Whether the answers to one request differ across a write, and never without one.
    fn changes_with_writes(&self, recordings: &[&Recording]) -> bool {
        let is_placed_success = |recording: &&&Recording| {
            recording.status < 300 && self.itinerary.place(recording.ordinal).is_some()
        };
        let successes = Vec::from_iter(recordings.iter().filter(is_placed_success));
        let pairs = successes.windows(2);
        let mut changes = pairs
            .filter(|pair| pair[0].digest != pair[1].digest)
            .peekable();
        changes.peek().is_some()
            && changes.all(|pair| {
                self.itinerary
                    .has_write_between(pair[0].ordinal, pair[1].ordinal)
            })
    }

    /// A recording that may stand as an estimate: one of the same line, else that of the ordinal `nearest`, else one whose
    /// query differs only in what is likely to be there for caches.
    pub(super) fn similar(&self, request: &Request, nearest: Option<u64>) -> Option<&Recording> {
        // Other operations may share the line, as those of GraphQL do.
        let mut on_line = self.recordings_of(request);
        self.recordings
            .sign_ins
            .narrow(&mut on_line, request.incoming.has_credentials);
        on_line.sort_by_key(last_success_first);

        let mut at_path = self.recordings.at_path(request.origin, &request.line);
        at_path.retain(|recording| {
            recording.request_body.admits(&request.body)
                && super::browser::cache_busters::may_be_same(recording, &request.line)
        });
        at_path.sort_by_key(last_success_first);

        let of_operation = nearest.and_then(|ordinal| self.recordings.get(ordinal));
        let mut candidates = on_line.into_iter().chain(of_operation).chain(at_path);
        candidates.find(|recording| recording.is_whole() && self.stays(recording))
    }

    /// Whether a recording keeps the client with the stand-in.
    pub(super) fn stays(&self, recording: &Recording) -> bool {
        match &recording.location {
            Some(location) if recording.status >= 300 => {
                links::resolve(&self.recordings.origins, recording.origin, "/", location).is_some()
            }
            _ => true,
        }
    }

    /// Notes a write that affects `roots`.
    pub(super) fn advance(&mut self, request: &Request, roots: &[Name]) {
        let is_recorded = |ordinal: u64| {
            self.recordings.get(ordinal).is_some_and(|recording| {
                line_matches(&recording.line, &request.line)
                    && recording.request_body.admits(&request.body)
            })
        };
        self.itinerary
            .advance(&mut self.progress, roots, &is_recorded);
    }
}

fn last_success_first(recording: &&Recording) -> (bool, Reverse<u64>) {
    (recording.status >= 400, Reverse(recording.ordinal))
}
