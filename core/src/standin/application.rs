//! Answers a request to the application: from the state, else with a recording that is not stale, else not at all.

use core::cmp::Reverse;

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::matching::{Sent, line_matches};
use super::message::{Answer, Incoming, Provenance};
use super::shelf::Recording;
use super::{StandIn, origins};
use crate::prelude::*;
use crate::state::data::call::{Ask, Body, Purpose, Refusal, Reply, ToolId, ancestors, fits};
use crate::state::data::pool::Pool;
use crate::state::data::value::{Json, Name};
use crate::state::reads::{Found, Missing, ReadPlan};
use crate::state::timeline::purpose;
use crate::state::writes::{Change, Elsewhere, Method, Moment};
use crate::world::World;
use crate::{json, limits};

/// A request, as the plans and the recordings take it.
struct Request {
    ask: Ask,
    sent: Sent,
    tool: Option<ToolId>,
}

impl StandIn {
    pub(super) fn answer(&mut self, world: &dyn World, incoming: Incoming) -> Result<Answer> {
        let Incoming { method, target, origin, content_type, has_credentials, body } = incoming;
        let body = origins::replace(body, &origin, &self.shelf.origins[0]);
        let ((path, query), content_type) =
            (target.split_once('?').unwrap_or((&target, "")), content_type.unwrap_or_default());
        let method = if method == "HEAD" { "GET" } else { &method };
        let mut ask = Ask::new(method, path, query, self.model.timeline.rules, &mut |text| text.into());
        if !body.is_empty() {
            ask.body = str::from_utf8(&body)
                .ok()
                .and_then(|text| Pool::default().parse(text))
                .map_or(Body::Unusable, Body::Json);
        }
        let request = Request { tool: self.route(&ask), sent: Sent::of(&content_type, &body), ask };
        let mut answer = match self.choose(world, &request, has_credentials)? {
            Ok(answer) => answer,
            Err(refusal) => {
                return Ok(malformed(&content_type, &body).unwrap_or_else(|| self.refuse(&request, &refusal)));
            }
        };
        origins::localize(&mut answer, &self.shelf.origins, &origin);
        Ok(answer)
    }

    /// The tool whose template takes the path, with its literals as early as any has them.
    fn route(&self, ask: &Ask) -> Option<ToolId> {
        let tools = self.model.timeline.tools.iter().enumerate();
        let taking =
            tools.filter(|(_, tool)| tool.method == ask.method && fits(&tool.segments, &ask.segments));
        taking
            .min_by_key(|(_, tool)| Vec::from_iter(tool.segments.iter().map(|own| own.is_open())))
            .map(|(id, _)| id)
    }

    fn choose(
        &mut self,
        world: &dyn World,
        request: &Request,
        has_credentials: bool,
    ) -> Result<Result<Answer, Refusal>> {
        if let Some(rejection) = self.rejection(request, has_credentials) {
            return self.shelf.answer(world, rejection).map(Ok);
        }
        let refusal = match self.compute(request) {
            Ok(answer) => return Ok(Ok(answer)),
            Err(refusal) => refusal,
        };
        let recording = match self.fresh(request) {
            Ok(recording) => recording,
            Err(other) => {
                return Ok(Err(other
                    .filter(|_| ["recorded-only", "unknown-route"].contains(&refusal.reason))
                    .unwrap_or(refusal)));
            }
        };
        let (answer, place) =
            (self.shelf.answer(world, recording)?, self.places.get(&recording.ordinal).copied());
        let has_changed = place.is_some_and(|own| self.model.timeline.calls[own].purpose == Purpose::Write);
        if has_changed {
            self.advance(request);
            self.lose_track(request);
        }
        Ok(Ok(Answer { has_changed, ..answer }))
    }

    /// A recording in which the application turned this very request down: before a login, or for what it sent.
    fn rejection(&self, request: &Request, has_credentials: bool) -> Option<&Recording> {
        let recordings = self.shelf.on_line(&request.ask);
        let is_rejected = |own: &Recording| match own.status {
            401 => {
                !has_credentials
                    && recordings.iter().any(|later| {
                        later.ordinal > own.ordinal && later.status < 300 && later.sent == own.sent
                    })
            }
            400 | 422 => {
                !recordings.iter().any(|other| other.status < 400 && other.sent == own.sent)
                    && request.ask.body != Body::Empty
            }
            _ => false,
        };
        recordings
            .iter()
            .copied()
            .find(|own| own.is_whole() && is_rejected(own) && own.sent.admits(&request.sent))
    }

    fn compute(&mut self, request: &Request) -> Result<Answer, Refusal> {
        let Request { ask, tool, .. } = request;
        let tool =
            tool.ok_or_else(|| Refusal::new("unknown-route", "no recording has this method and path"))?;
        let (read, write) = (self.model.reads.get(&tool), self.model.writes.get(&tool));
        match (read.filter(|_| self.has_state), write.filter(|_| self.has_state)) {
            (Some(_), _)
                if ancestors(ask.location()).nth(1).is_some_and(|own| self.state.store.is_gone(own)) =>
            {
                Err(Refusal::unseen("what becomes of the things under a deleted entity"))
            }
            (Some(plan), _) => match plan.find(ask, &self.state.store)? {
                Found::Answer(shown) => Ok(computed(shown.reply)),
                Found::Nothing(reply) => reply.map(computed),
            },
            (_, Some(plan)) => match (plan.reason, &plan.method) {
                (None, Some(_)) => self.write(request, tool),
                (reason, _) => Err(Refusal::new(
                    "withheld",
                    format!("this write is not served ({})", crate::wording::name(&reason)),
                )),
            },
            _ => Err(Refusal::new(
                "recorded-only",
                "only recordings answer this endpoint, and none is of this request",
            )),
        }
    }

    fn write(&mut self, request: &Request, tool: ToolId) -> Result<Answer, Refusal> {
        let (model, store, plan) = (&self.model, &self.state.store, &self.model.writes[&tool]);
        let method = plan.method.as_ref().ok_or_else(Refusal::unsettled)?;
        let now = model
            .timeline
            .write_clock()
            .unwrap_or(Timestamp::UNIX_EPOCH)
            .checked_add(SignedDuration::from_secs(store.writes))
            .ok();
        let moment = Moment { rules: model.timeline.rules, types: &model.types, store, now, observed: &[] };
        let Some(change) = method.change(&request.ask, moment)? else {
            return self.absence(&request.ask, tool, method).map(computed);
        };
        let is_blind =
            |own: &crate::state::writes::Edit| own.before.is_some() && store.is_unsettled(&own.place);
        if change.edits.iter().any(is_blind) && !method.answer.shown.is_empty() {
            return Err(Refusal::unsettled());
        }
        let bytes = self.state.bytes.saturating_add_signed(growth(&change));
        if bytes > limits::STATE_DOCUMENT_BYTES {
            return Err(Refusal::new(
                "state-full",
                format!("the state would be larger than {} bytes", limits::STATE_DOCUMENT_BYTES),
            ));
        }
        let store = &mut self.state.store;
        model.commit(&change, store, now);
        for (edit, place) in
            change.edits.iter().flat_map(|edit| plan.unsettles.iter().map(move |own| (edit, own)))
        {
            store.unsettled.extend(match place {
                Elsewhere::At(location) => Some(location.clone()),
                Elsewhere::Above(depth) => ancestors(&edit.place.collection)
                    .find(|own| own.matches('/').count() == *depth)
                    .map(Name::from),
            });
        }
        self.state.bytes = bytes;
        self.advance(request);
        Ok(Answer { has_changed: true, ..computed(change.reply) })
    }

    /// A write to an entity that is known not to exist fails as such a write did, or else as a read of it does.
    fn absence(&self, ask: &Ask, tool: ToolId, method: &Method) -> Result<Reply, Refusal> {
        let (timeline, address) = (&self.model.timeline, method.target.address.as_ref());
        let mut items = self
            .model
            .reads
            .values()
            .filter_map(|own| if let ReadPlan::Item(item) = own { Some(item) } else { None });
        let item = items
            .find(|own| Some(&own.look.address) == address)
            .ok_or_else(|| Refusal::unseen("this entity"))?;
        let read = item.absence(
            &Ask { segments: method.target.segments(ask).into(), ..ask.clone() },
            &self.state.store,
        )?;
        let key = |ask: &Ask| item.look.address.key(&ask.segments).cloned().unwrap_or_default();
        let failed = timeline.calls_of(tool).find(|(_, call)| call.reply.status == 404);
        let own = failed
            .and_then(|(_, call)| Missing::of(call, &key(&call.ask), timeline.rules))
            .map(|own| own.reply(&key(ask)));
        own.or(Some(read).filter(|own| !own.is_success()))
            .ok_or_else(|| Refusal::unseen("the answer to a write to an entity that does not exist"))
    }

    /// The recording to replay. The error says why none of those on the request's line will do, if there are any.
    fn fresh(&self, request: &Request) -> Result<&Recording, Option<Refusal>> {
        let (timeline, mut recordings) = (&self.model.timeline, self.shelf.on_line(&request.ask));
        let is_fresh = |own: &Recording| {
            let Some((&place, call)) =
                self.places.get(&own.ordinal).map(|place| (place, &timeline.calls[*place]))
            else {
                return true;
            };
            let is_asset = call.tool.is_none()
                && own
                    .header("content-type")
                    .is_none_or(|own| !own.contains("html") && !own.contains("json"));
            match purpose(&call.ask, call.reply.status, timeline.rules) {
                _ if call.purpose == Purpose::Write => {
                    self.state.progress.is_at(place, &timeline.told(&call.ask, call.tool), timeline)
                }
                Purpose::Session => true,
                _ => {
                    is_asset
                        || self.state.progress.is_at(place, &timeline.heeded(&call.ask, call.tool), timeline)
                }
            }
        };
        let stays = |own: &Recording| {
            own.header("location")
                .filter(|_| own.status >= 300)
                .is_none_or(|own| !origins::leaves(own, &self.shelf.origins))
        };
        let checks: [(&dyn Fn(&Recording) -> bool, _, _); 4] = [
            (
                &|own| own.sent.admits(&request.sent),
                "unknown-body",
                "no recording of this request has this body",
            ),
            (&Recording::is_whole, "not-recorded", "the capture has this request, but not its whole answer"),
            (
                &is_fresh,
                "stale",
                "this request was recorded, but after other writes than those that were made",
            ),
            (&stays, "leaves-stand-in", "the recorded answer redirects to another server"),
        ];
        for (holds, reason, message) in
            checks.into_iter().take(if recordings.is_empty() { 0 } else { usize::MAX })
        {
            recordings.retain(|own| holds(own));
            if recordings.is_empty() {
                return Err(Some(Refusal::new(reason, message)));
            }
        }
        recordings.into_iter().min_by_key(|own| (own.status >= 400, Reverse(own.ordinal))).ok_or(None)
    }

    fn advance(&mut self, Request { ask, sent, tool }: &Request) {
        let timeline = &self.model.timeline;
        let is_recorded = |place: usize| {
            let recording = self.shelf.recordings.get(&timeline.calls[place].ordinal);
            recording.is_some_and(|own| line_matches(&own.ask, ask) && own.sent.admits(sent))
        };
        self.state.progress.advance(timeline.told(ask, *tool), timeline, &is_recorded);
    }

    /// The state did not follow a replayed write, and so no longer answers for what that may have changed.
    fn lose_track(&mut self, Request { ask, tool, .. }: &Request) {
        let (store, target) =
            (&mut self.state.store, tool.and_then(|own| self.model.writes.get(&own)?.target.as_ref()));
        let aimed = target.and_then(|own| own.place(ask, own.parts(ask).ok()?.first()?.key.as_ref()?, store));
        let above = ancestors(ask.location()).find(|own| {
            store.holder(own).is_some()
                || store.collections.contains_key(*own)
                || store.documents.contains_key(*own)
        });
        let collection = target
            .and_then(|own| own.address.as_ref()?.collection(&ask.segments))
            .filter(|_| aimed.is_none());
        store.unsettled.extend(
            [aimed.map(|own| own.location()), collection, above.map(Name::from)].into_iter().flatten(),
        );
    }

    fn refuse(&self, Request { ask, tool, .. }: &Request, Refusal { reason, message }: &Refusal) -> Answer {
        let withheld =
            tool.and_then(|own| self.model.writes.get(&own)?.reason).filter(|_| *reason == "withheld");
        let hint = withheld.map_or_else(
            || match *reason {
                "stale" => "Reset the stand-in, or record this request after the same writes.",
                "state-full" => "Reset the stand-in, or delete some entities.",
                "not-recorded" => "Record it again with the browser's cache off, and save the capture with its content.",
                "unknown-query" => "Record this endpoint with that parameter, twice with different values, before the first write.",
                "unknown-body" => "Record this call with such a body, and read the entity straight after it.",
                _ => "Record this request, before the first write if it reads.",
            },
            |own| own.hint(),
        );
        // Values in a query may be secrets.
        let nearest = self.shelf.nearest(ask).map(|own| {
            json!({"ordinal": own.ordinal, "method": own.ask.method, "path": own.ask.path, "query_names": Vec::from_iter(own.ask.query.iter().map(|pair| &pair.name))})
        });
        let error =
            json!({"error": {"reason": reason, "message": message, "nearest": nearest, "hint": hint}});
        Answer { source: Some(Provenance::Refused), ..Answer::json(501, &error) }
    }
}

fn computed(Reply { status, content_type, headers, body }: Reply) -> Answer {
    let content_type = content_type.filter(|_| body.json().is_some()).map(|own| ("content-type".into(), own));
    Answer {
        status,
        headers: content_type
            .into_iter()
            .chain(headers)
            .map(|(name, value)| (name.to_string(), value.to_string()))
            .collect(),
        body: body.json().map(|own| json::serialize(own).into()).unwrap_or_default(),
        source: Some(Provenance::State),
        has_changed: false,
    }
}

/// The answer to a body that says that it is JSON, and is not.
fn malformed(content_type: &str, body: &[u8]) -> Option<Answer> {
    let error = serde_json::from_slice::<Json>(body)
        .err()
        .filter(|_| content_type.contains("json") && !body.is_empty())?;
    let error = json!({"error": {"reason": "malformed-body", "pointer": "", "message": format!("the body is not JSON: {error}"), "hint": "Correct it there."}});
    Some(Answer { source: Some(Provenance::Refused), ..Answer::json(400, &error) })
}

/// About how much a change adds to the state document.
fn growth(change: &Change) -> isize {
    let size = |fields: &Option<_>, place: usize| {
        fields.clone().map_or(0, |own| Json::Object(own).rendered_bytes() + place) as isize
    };
    let edits = change.edits.iter().map(|own| (own, own.place.location().len() + 64));
    edits.map(|(own, place)| size(&own.after, place) - size(&own.before, place)).sum()
}
