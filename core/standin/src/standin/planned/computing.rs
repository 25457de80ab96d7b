//! Answers from the state, by the plans that the recordings bore out.

use alloc::rc::Rc;

use afterwire_api::value::{Json, Name, Object};
use afterwire_base::prelude::*;
use afterwire_base::{limits, wording};
use jiff::{SignedDuration, Timestamp};

use super::Planned;
use crate::standin::message::{Answer, Provenance};
use crate::standin::refusal::Refusal;
use crate::state::data::call::{Body, Request, Response};
use crate::state::data::location::ancestors;
use crate::state::data::refusal::{stale, unseen};
use crate::state::data::store::Place;
use crate::state::data::tool::{Segment, Tool, ToolId, takes_path};
use crate::state::reads::{Lookup, NotFound, ReadPlan};
use crate::state::writes::{Edit, Moment, Target, Withheld};

/// About what an entity takes in the state document, beside its fields and its location.
const ROW_BYTES: usize = 64;

impl Planned {
    pub(super) fn compute(&mut self, request: &Request) -> Result<Answer, Refusal> {
        let Some(tool) = self.route(request) else {
            return Err(Refusal::new(
                "unknown-route",
                "no recording has this method and path",
            ));
        };
        if self.has_state {
            if let Some(refusal) = self.unlearned.refusal(tool) {
                return Err(refusal);
            }
            if let Some(plan) = self.model.reads.get(&tool) {
                return self.read(request, plan);
            }
            if self.model.writes.contains_key(&tool) {
                return self.write(request, tool);
            }
        }
        let message = "only recordings answer this endpoint, and none is of this request";
        Err(Refusal::new("recorded-only", message))
    }

    /// The tool whose template takes the path, with its literals as early as any has them: `/books/new` before
    /// `/books/{id}`.
    fn route(&self, request: &Request) -> Option<ToolId> {
        let takes_request = |tool: &Tool| {
            tool.method == request.method && takes_path(&tool.segments, &request.segments)
        };
        let parameter_places =
            |tool: &Tool| Vec::from_iter(tool.segments.iter().map(Segment::is_bare_parameter));
        let tools = self.model.timeline.tools.iter().enumerate();
        let (id, _) = tools
            .filter(|(_, tool)| takes_request(tool))
            .min_by_key(|(_, tool)| parameter_places(tool))?;
        Some(id)
    }

    fn read(&self, request: &Request, plan: &ReadPlan) -> Result<Answer, Refusal> {
        let store = &self.state.store;
        let parent = ancestors(request.location()).nth(1);
        if parent.is_some_and(|parent| store.is_gone(parent)) {
            return Err(unseen("what becomes of the things under a deleted entity").into());
        }
        let response = match plan.look_up(request, store)? {
            Lookup::Found(found) => found.response,
            Lookup::Missing(not_found) => not_found?,
        };
        Ok(to_answer(&response))
    }

    fn write(&mut self, request: &Request, tool: ToolId) -> Result<Answer, Refusal> {
        let plan = &self.model.writes[&tool];
        let (None, Some(procedure)) = (plan.withheld, &plan.procedure) else {
            let message = format!(
                "this write is not served ({})",
                wording::name(&plan.withheld)
            );
            return Err(Refusal {
                hint: plan.withheld.map(Withheld::hint),
                ..Refusal::new("withheld", message)
            });
        };
        let store = &self.state.store;
        let moment = Moment {
            types: &self.model.types,
            store,
            now: self.now(),
            observed: &[],
        };
        let Some(change) = procedure.change(request, moment)? else {
            return Ok(to_answer(&self.not_found(
                request,
                tool,
                &procedure.target,
            )?));
        };
        let is_of_unsettled =
            |edit: &Edit| edit.before.is_some() && store.is_unsettled(&edit.place);
        if procedure.answers_with_entity() && change.iter().any(is_of_unsettled) {
            return Err(stale().into());
        }
        let response = procedure.respond(&change, moment)?;
        let document_bytes = self
            .state
            .document_bytes
            .saturating_add_signed(change.iter().map(growth).sum());
        let limit = limits::STATE_DOCUMENT_BYTES;
        if document_bytes > limit {
            return Err(Refusal::new(
                "state-full",
                format!("the state would be larger than {limit} bytes"),
            ));
        }

        let state = Rc::make_mut(&mut self.state);
        self.model.commit(&change, &mut state.store);
        state.document_bytes = document_bytes;
        Ok(Answer {
            has_changed: true,
            ..to_answer(&response)
        })
    }

    /// The clock starts where the capture ends, and each write moves it on by a second.
    fn now(&self) -> Option<Timestamp> {
        let start = self
            .model
            .timeline
            .write_clock
            .unwrap_or(Timestamp::UNIX_EPOCH);
        start
            .checked_add(SignedDuration::from_secs(self.state.store.write_count))
            .ok()
    }

    /// A write to an entity that is known not to exist fails as such a write did, or else as a read of it does.
    fn not_found(
        &self,
        request: &Request,
        tool: ToolId,
        target: &Target,
    ) -> Result<Response, Refusal> {
        let item_read = self.model.reads.values().find_map(|plan| match plan {
            ReadPlan::Item(item) if Some(item.view.address) == target.address() => Some(item),
            _ => None,
        });
        let (Some(item_read), Some(place)) = (item_read, place_in_path(target, request)) else {
            return Err(unseen("this entity").into());
        };
        let read_response = item_read.not_found(&place, &self.state.store)?;

        let failed_write = self
            .model
            .timeline
            .calls_of(tool)
            .find(|call| call.response.status == 404);
        let recorded = failed_write
            .and_then(|call| NotFound::from_recording(call, &target.key_in_path(&call.request)?));
        match recorded {
            Some(not_found) => Ok(not_found.response(&place.key)),
            // A read may succeed with null, which would not do for a write.
            None if !read_response.is_success() => Ok(read_response),
            None => Err(unseen("the answer to a write to an entity that does not exist").into()),
        }
    }

    /// The state did not follow a replayed write, and so no longer answers for what that may have changed.
    pub(super) fn lose_track(&mut self, request: &Request) {
        let target = self
            .route(request)
            .and_then(|tool| self.model.writes.get(&tool)?.target.as_ref());
        let store = &mut Rc::make_mut(&mut self.state).store;
        if let Some(target) = target {
            match place_in_path(target, request).filter(|place| store.get(place).is_some()) {
                Some(place) => {
                    store.unsettled.insert(place.location());
                    store.unlistable.insert(place.collection);
                }
                None => store.unsettled.extend(target.collection(request)),
            }
        }
        let is_held = |location: &&str| {
            store.has_entity_or_collection_at(location) || store.documents.contains_key(*location)
        };
        let nearest_held = ancestors(request.location()).find(is_held);
        store.unsettled.extend(nearest_held.map(Name::from));
    }
}

/// The entity that a write names by its path.
fn place_in_path(target: &Target, request: &Request) -> Option<Place> {
    target.place(request, &target.key_in_path(request)?)
}

/// About how much an edit adds to the state document.
fn growth(edit: &Edit) -> isize {
    let overhead = edit.place.location().len() + ROW_BYTES;
    let bytes = |fields: Option<Rc<Object>>| {
        fields.map_or(0, |fields| {
            Json::Object(fields).serialize().len() + overhead
        })
    };
    bytes(edit.after.clone()) as isize - bytes(edit.before.clone()) as isize
}

fn to_answer(response: &Response) -> Answer {
    let content_type = response
        .content_type
        .as_ref()
        .filter(|_| response.body != Body::Empty);
    let header = content_type.map(|value| ("content-type".to_owned(), value.to_string()));
    Answer {
        status: response.status,
        headers: Vec::from_iter(header),
        body: response
            .body
            .as_json()
            .map(Json::serialize)
            .unwrap_or_default()
            .into(),
        source: Some(Provenance::State),
        ..Answer::default()
    }
}
