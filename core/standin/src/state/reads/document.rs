//! The plan for a read whose answer is one value, and no entity, such as `/settings`.

use afterwire_api::value::{Name, Set};
use afterwire_base::limits;
use afterwire_base::prelude::*;
use serde::Serialize;

use super::minted::without;
use super::{Found, ReplayReason, Sources};
use crate::state::data::call::{Call, Request, Response};
use crate::state::data::refusal::{self, Refusal};
use crate::state::data::store::Store;
use crate::state::data::tool::ToolId;

#[derive(Serialize)]
pub struct DocumentPlan {
    pub path: Name,
    pub per_response_members: Set<Name>,
    pub checked_record_ordinals: Vec<u64>,
    /// The one request line that it answers.
    #[serde(skip)]
    line: Name,
    #[serde(skip)]
    pub recorded: Response,
}

impl DocumentPlan {
    pub(super) fn learn(sources: &Sources<'_>, tool: ToolId) -> Result<Self, ReplayReason> {
        let calls = sources.types.initial_calls(sources.timeline, tool);
        let latest = calls.last().ok_or(ReplayReason::NoInitRecording)?;
        if calls
            .iter()
            .any(|call| call.request.location() != latest.request.location())
        {
            return Err(ReplayReason::PathVaries);
        }
        if calls
            .iter()
            .any(|call| call.request.line != latest.request.line)
        {
            return Err(ReplayReason::QueryVaries);
        }
        let minted = sources.minted_members(tool);
        let steady = |call: &Call| call.answer().map(|answer| without(answer, &minted));
        let changed_across_write = |pair: &[&Call]| {
            let write = sources
                .timeline
                .write_between(pair[0].position, pair[1].position);
            write.is_some() && steady(pair[0]) != steady(pair[1])
        };
        if calls.windows(2).any(changed_across_write) {
            return Err(ReplayReason::FieldsDiffer);
        }
        let value = latest.answer().ok_or(ReplayReason::BodyUnusable)?;
        if value.serialize().len() > limits::STATE_BODY_BYTES {
            return Err(ReplayReason::RenderedOversize);
        }
        Ok(Self {
            path: latest.request.location().into(),
            per_response_members: minted,
            checked_record_ordinals: vec![latest.ordinal],
            line: latest.request.line.clone(),
            recorded: latest.response.clone(),
        })
    }

    pub(super) fn look_up(&self, request: &Request, store: &Store) -> Result<Found, Refusal> {
        let value = store
            .documents
            .get(&self.path)
            .filter(|_| request.line == self.line);
        let value =
            value.ok_or_else(|| refusal::unseen("this path and query before the first write"))?;
        if store.unsettled.contains(&self.path) {
            return Err(refusal::stale());
        }
        Ok(Found {
            response: self.recorded.with_body(value.clone()),
            places: Vec::new(),
            is_whole: true,
        })
    }
}
