//! The plan for a read of one entity.

use afterwire_api::value::{Json, Name, Set};
use afterwire_base::prelude::*;
use serde::Serialize;

use super::entity_view::EntityView;
use super::minted::without;
use super::{Found, Lookup, NotFound, ReplayReason, Sources};
use crate::state::data::call::{Call, Request, Response};
use crate::state::data::refusal::{self, Refusal};
use crate::state::data::store::{Place, Store};
use crate::state::data::tool::ToolId;
use crate::state::timeline::Timeline;
use crate::state::types::{Address, Reader};

#[derive(Serialize)]
pub struct ItemPlan {
    #[serde(flatten)]
    pub view: EntityView,
    envelope_ordinal: u64,
    /// The response of that record. Every other is the same, but for its entity.
    #[serde(skip)]
    envelope: Response,
    /// The queries that are known to change nothing.
    #[serde(skip)]
    inert_queries: Set<Name>,
    /// The response for an entity that never was.
    #[serde(skip)]
    never_existed: Option<NotFound>,
    /// The response for one that was deleted.
    #[serde(skip)]
    deleted: Option<NotFound>,
}

impl ItemPlan {
    pub(super) fn learn(
        sources: &Sources<'_>,
        tool: ToolId,
        reader: &Reader,
    ) -> Result<Self, ReplayReason> {
        let (view, checked) = EntityView::learn(sources, tool, reader);
        let is_usual = |call: &&Call| {
            reader.shown(call).next().is_some() && !view.projection.matches(&call.request)
        };
        let exemplar = checked
            .first()
            .copied()
            .or_else(|| sources.timeline.calls_of(tool).find(is_usual));
        let exemplar = exemplar.ok_or(ReplayReason::NoInitRecording)?;

        let envelope = steady_envelope(&view, exemplar);
        if checked
            .iter()
            .any(|call| steady_envelope(&view, call) != envelope)
        {
            return Err(ReplayReason::EnvelopeVaries);
        }
        if !checked
            .iter()
            .all(|call| is_reproduced(&view, call, &sources.initial.store))
        {
            return Err(ReplayReason::FieldsDiffer);
        }
        let queries = checked
            .iter()
            .chain([&exemplar])
            .map(|call| call.request.sorted_query().into());
        let [never_existed, deleted] = not_found_responses(sources.timeline, tool, reader.address);
        Ok(Self {
            view,
            envelope_ordinal: exemplar.ordinal,
            envelope: exemplar.response.clone(),
            inert_queries: queries.collect(),
            never_existed,
            deleted,
        })
    }

    pub(super) fn look_up(&self, request: &Request, store: &Store) -> Result<Lookup, Refusal> {
        let is_inert =
            request.query.is_empty() || self.inert_queries.contains(request.sorted_query());
        if !is_inert || self.view.projection.matches(request) {
            let name = request.query_names().next().unwrap_or_default();
            return Err(refusal::unknown_parameter(name));
        }
        let place = self
            .view
            .address
            .place(&request.segments)
            .ok_or_else(|| refusal::unseen("this entity"))?;
        let Some(entity) = store.get(&place) else {
            return Ok(Lookup::Missing(self.not_found(&place, store)));
        };
        if store.is_unsettled(&place) {
            return Err(refusal::stale());
        }
        let envelope = self.envelope.body.as_json().unwrap_or(&Json::Null);
        let body = self
            .view
            .pointer
            .put(envelope, Some(self.view.render(entity)?));
        Ok(Lookup::Found(Found {
            response: self.envelope.with_body(body),
            places: vec![place],
            is_whole: false,
        }))
    }

    /// The response for an entity that the state does not hold, if the application is known to have none either.
    pub fn not_found(&self, place: &Place, store: &Store) -> Result<Response, Refusal> {
        let was_deleted = self.view.address.was_deleted(place, store);
        let knows_collection =
            store.knows_all_at(&place.collection) && !store.unsettled.contains(&place.collection);
        if !was_deleted && !store.is_complete && !knows_collection {
            return Err(refusal::unseen(
                "this entity, or a whole list that it is missing from",
            ));
        }
        let not_found = if was_deleted {
            &self.deleted
        } else {
            &self.never_existed
        };
        match not_found {
            Some(not_found) => Ok(not_found.response(&place.key)),
            None => Err(refusal::unseen(
                "the answer for an entity that does not exist",
            )),
        }
    }
}

/// A call's answer without its entity, and without what each response makes anew.
fn steady_envelope(view: &EntityView, call: &Call) -> Json {
    let answer = call.answer().unwrap_or(&Json::Null);
    without(
        &view.pointer.put(answer, Some(Json::Null)),
        &view.per_response_members,
    )
}

fn is_reproduced(view: &EntityView, call: &Call, store: &Store) -> bool {
    let entity = view
        .address
        .place(&call.request.segments)
        .and_then(|place| store.get(&place));
    let recorded = call.answer().and_then(|answer| view.pointer.get(answer));
    entity
        .zip(recorded)
        .is_some_and(|(entity, recorded)| view.reproduces(entity, recorded))
}

/// The responses for an entity that never was, and for one that was deleted. Either stands in for the other.
fn not_found_responses(
    timeline: &Timeline,
    tool: ToolId,
    address: Address,
) -> [Option<NotFound>; 2] {
    let deletes = timeline
        .writes()
        .filter(|write| &*write.request.method == "DELETE");
    let deleted = Set::from_iter(deletes.map(|delete| delete.request.location()));
    [false, true].map(|wants_deleted| {
        let absences = timeline
            .calls_of(tool)
            .filter(|call| call.response.is_absence());
        let best = absences.min_by_key(|call| {
            // A 400 may be about the form of the identity.
            let is_doubtful = call.response.status == 400;
            (
                is_doubtful,
                deleted.contains(call.request.location()) != wants_deleted,
            )
        })?;
        NotFound::from_recording(best, address.key(&best.request.segments)?)
    })
}
