//! Answers from the state, by the plans that the recordings bore out.

use afterwire_base::prelude::*;
use afterwire_base::{json, limits};
use jiff::{SignedDuration, Timestamp};

use super::StandIn;
use super::application::Request;
use super::message::{Answer, Provenance};
use crate::state::data::call::{Ask, Body, Refusal, Reply, ToolId, ancestors};
use crate::state::data::value::{Json, Name};
use crate::state::reads::{Found, Missing, ReadPlan};
use crate::state::writes::{Change, Edit, Elsewhere, Method, Moment};

impl StandIn {
    pub(super) fn compute(&mut self, request: &Request) -> Result<Answer, Refusal> {
        let Request { ask, tool, .. } = request;
        let tool = tool.ok_or_else(|| {
            Refusal::new("unknown-route", "no recording has this method and path")
        })?;
        if self.has_state
            && let Some(refusal) = self.unlearned.refusal(&self.model.timeline.tools[tool])
        {
            return Err(refusal);
        }
        let (read, write) = (self.model.reads.get(&tool), self.model.writes.get(&tool));
        match (
            read.filter(|_| self.has_state),
            write.filter(|_| self.has_state),
        ) {
            (Some(_), _)
                if ancestors(ask.location())
                    .nth(1)
                    .is_some_and(|own| self.state.store.is_gone(own)) =>
            {
                Err(Refusal::unseen(
                    "what becomes of the things under a deleted entity",
                ))
            }
            (Some(plan), _) => match plan.find(ask, &self.state.store)? {
                Found::Answer(shown) => Ok(computed(shown.reply)),
                Found::Nothing(reply) => reply.map(computed),
            },
            (_, Some(plan)) => match (plan.reason, &plan.method) {
                (None, Some(_)) => self.write(request, tool),
                (reason, _) => Err(Refusal::new(
                    "withheld",
                    format!(
                        "this write is not served ({})",
                        afterwire_base::wording::name(&reason)
                    ),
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
        let moment = Moment {
            rules: model.timeline.rules,
            types: &model.types,
            store,
            now,
            observed: &[],
        };
        let Some(change) = method.change(&request.ask, moment)? else {
            return self.absence(&request.ask, tool, method).map(computed);
        };
        let is_blind = |own: &Edit| own.before.is_some() && store.is_unsettled(&own.place);
        if change.edits.iter().any(is_blind) && !method.answer.shown.is_empty() {
            return Err(Refusal::unsettled());
        }
        let reply = method.reply(&change, moment)?;
        let bytes = self.state.bytes.saturating_add_signed(growth(&change));
        if bytes > limits::STATE_DOCUMENT_BYTES {
            return Err(Refusal::new(
                "state-full",
                format!(
                    "the state would be larger than {} bytes",
                    limits::STATE_DOCUMENT_BYTES
                ),
            ));
        }
        let store = &mut self.state.store;
        model.commit(&change, store, now);
        for (edit, place) in change
            .edits
            .iter()
            .flat_map(|edit| plan.unsettles.iter().map(move |own| (edit, own)))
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
        Ok(Answer {
            has_changed: true,
            ..computed(reply)
        })
    }

    /// A write to an entity that is known not to exist fails as such a write did, or else as a read of it does.
    fn absence(&self, ask: &Ask, tool: ToolId, method: &Method) -> Result<Reply, Refusal> {
        let (timeline, address) = (&self.model.timeline, method.target.address.as_ref());
        let mut items = self.model.reads.values().filter_map(|own| {
            if let ReadPlan::Item(item) = own {
                Some(item)
            } else {
                None
            }
        });
        let item = items
            .find(|own| Some(&own.look.address) == address)
            .ok_or_else(|| Refusal::unseen("this entity"))?;
        let read = item.absence(
            &Ask {
                segments: method.target.segments(ask).into(),
                ..ask.clone()
            },
            &self.state.store,
        )?;
        let key = |ask: &Ask| {
            item.look
                .address
                .key(&ask.segments)
                .cloned()
                .unwrap_or_default()
        };
        let failed = timeline
            .calls_of(tool)
            .find(|(_, call)| call.reply.status == 404);
        let own = failed
            .and_then(|(_, call)| Missing::of(call, &key(&call.ask), timeline.rules))
            .map(|own| own.reply(&key(ask)));
        own.or(Some(read).filter(|own| !own.is_success()))
            .ok_or_else(|| {
                Refusal::unseen("the answer to a write to an entity that does not exist")
            })
    }
}

fn computed(
    Reply {
        status,
        content_type,
        headers,
        body,
    }: Reply,
) -> Answer {
    let content_type = content_type
        .filter(|_| body != Body::Empty)
        .map(|own| ("content-type".into(), own));
    Answer {
        status,
        headers: content_type
            .into_iter()
            .chain(headers)
            .map(|(name, value)| (name.to_string(), value.to_string()))
            .collect(),
        body: match body {
            Body::Json(value) => json::serialize(&value).into(),
            Body::Text(text) => text.as_bytes().into(),
            Body::Empty | Body::Unusable => Vec::new(),
        },
        source: Some(Provenance::State),
        has_changed: false,
    }
}

/// About how much a change adds to the state document.
fn growth(change: &Change) -> isize {
    let size = |fields: &Option<_>, place: usize| {
        fields
            .clone()
            .map_or(0, |own| Json::Object(own).rendered_bytes() + place) as isize
    };
    let edits = change
        .edits
        .iter()
        .map(|own| (own, own.place.location().len() + 64));
    edits
        .map(|(own, place)| size(&own.after, place) - size(&own.before, place))
        .sum()
}
