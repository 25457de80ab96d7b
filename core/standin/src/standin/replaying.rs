//! Which recording answers a request, and what the state loses when a write is replayed.

use core::cmp::Reverse;

use afterwire_base::prelude::*;

use super::application::Request;
use super::matching::line_matches;
use super::shelf::Recording;
use super::{StandIn, origins};
use crate::state::data::call::{Body, Purpose, Refusal, ancestors};
use crate::state::data::value::Name;
use crate::state::timeline::ANYWHERE;
use crate::state::writes::Aim;

type Check<'c> = &'c dyn Fn(&Recording) -> bool;

impl StandIn {
    /// A recording in which the application turned this very request down: before a login, or for what it sent.
    pub(super) fn rejection(&self, request: &Request, has_credentials: bool) -> Option<&Recording> {
        let recordings = self.shelf.on_line(&request.ask);
        let is_rejected = |own: &Recording| match own.status {
            401 => {
                !has_credentials
                    && recordings.iter().any(|later| {
                        later.ordinal > own.ordinal && later.status < 300 && later.sent == own.sent
                    })
            }
            400 | 422 => {
                !recordings
                    .iter()
                    .any(|other| other.status < 400 && other.sent == own.sent)
                    && request.ask.body != Body::Empty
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
        let mut recordings = self.shelf.on_line(&request.ask);
        let is_alike = |own: &&Recording| own.is_whole() && own.sent.admits(&request.sent);
        let heeds_all =
            self.changes_with_writes(&Vec::from_iter(recordings.iter().copied().filter(is_alike)));
        let stays = |own: &Recording| {
            own.location
                .as_deref()
                .filter(|_| own.status >= 300)
                .is_none_or(|own| !origins::leaves(own, &self.shelf.origins))
        };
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
                &|own| self.is_fresh(own, heeds_all),
                "stale",
                "this request was recorded, but after other writes than those that were made",
            ),
            (
                &stays,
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
        recordings
            .into_iter()
            .min_by_key(|own| (own.status >= 400, Reverse(own.ordinal)))
            .ok_or(None)
    }

    /// Whether the answers to one request differ across a write, and never without one.
    fn changes_with_writes(&self, recordings: &[&Recording]) -> bool {
        let placed: Vec<_> = recordings
            .iter()
            .filter(|own| own.status < 300)
            .filter_map(|own| Some((*self.places.get(&own.ordinal)?, own.digest)))
            .collect();
        let changes = placed.windows(2).filter(|pair| pair[0].1 != pair[1].1);
        changes
            .map(|pair| {
                self.model
                    .timeline
                    .write_between(pair[0].0, pair[1].0)
                    .is_some()
            })
            .min()
            == Some(true)
    }

    /// Whether the writes that bear on a recording are those that had been made when it was recorded.
    fn is_fresh(&self, recording: &Recording, heeds_all: bool) -> bool {
        let (timeline, Some(&place)) = (&self.model.timeline, self.places.get(&recording.ordinal))
        else {
            return true;
        };
        let call = &timeline.calls[place];
        let is_data = recording
            .content_type
            .as_deref()
            .is_some_and(|own| own.contains("html") || own.contains("json"));
        let roots = match call.purpose {
            Purpose::Write => timeline
                .told(&call.ask, call.tool)
                .into_iter()
                .filter(|own| &**own != ANYWHERE)
                .collect(),
            Purpose::Session => Vec::new(),
            _ if heeds_all => vec![ANYWHERE.into()],
            _ if call.tool.is_none() && !is_data => Vec::new(),
            _ => timeline.heeded(&call.ask, call.tool),
        };
        self.state.progress.is_at(place, &roots, timeline)
    }

    pub(super) fn advance(&mut self, Request { ask, sent, tool }: &Request) {
        let timeline = &self.model.timeline;
        let is_recorded = |place: usize| {
            let recording = self.shelf.recordings.get(&timeline.calls[place].ordinal);
            recording.is_some_and(|own| line_matches(&own.ask, ask) && own.sent.admits(sent))
        };
        self.state
            .progress
            .advance(timeline.told(ask, *tool), timeline, &is_recorded);
    }

    /// The state did not follow a replayed write, and so no longer answers for what that may have changed.
    pub(super) fn lose_track(&mut self, Request { ask, tool, .. }: &Request) {
        let (store, target) = (
            &mut self.state.store,
            tool.and_then(|own| self.model.writes.get(&own)?.target.as_ref()),
        );
        let aimed = target
            .filter(|own| matches!(own.aim, Aim::Item { .. }))
            .and_then(|own| own.address.as_ref()?.find(&own.segments(ask), store));
        let above = ancestors(ask.location()).find(|own| {
            store.holder(own).is_some()
                || store.collections.contains_key(*own)
                || store.documents.contains_key(*own)
        });
        let collection = target
            .and_then(|own| own.address.as_ref()?.collection(&ask.segments))
            .filter(|_| aimed.is_none());
        store
            .unlistable
            .extend(aimed.iter().map(|own| own.collection.clone()));
        store.unsettled.extend(
            [
                aimed.map(|own| own.location()),
                collection,
                above.map(Name::from),
            ]
            .into_iter()
            .flatten(),
        );
    }
}
