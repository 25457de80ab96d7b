//! The plan for a read whose answer is one value, and no entity.

use afterwire_base::limits;
use afterwire_base::prelude::*;
use serde::Serialize;

use super::envelope::without;
use super::{Shown, Sources};
use crate::state::data::call::{Ask, Refusal, Reply, ToolId};
use crate::state::data::store::Store;
use crate::state::data::value::{Name, Set};
use crate::state::types::Replayed;

#[derive(Serialize)]
pub struct Document {
    pub path: Name,
    pub per_response_members: Set<Name>,
    pub checked_record_ordinals: Vec<u64>,
    #[serde(skip)]
    line: Name,
    #[serde(skip)]
    pub base: Reply,
}

impl Document {
    pub fn plan(sources: &Sources<'_>, tool: ToolId, minted: Set<Name>) -> Result<Self, Replayed> {
        let (timeline, initial) = (sources.timeline, &sources.types.initial[&tool]);
        let calls = sources.types.initial_calls(timeline, tool);
        let latest = calls.last().ok_or(Replayed::NoInitRecording)?;
        let steady = |at: usize| timeline.calls[at].answer().map(|own| without(own, &minted));
        let is_written = |pair: &[usize]| {
            timeline.write_between(pair[0], pair[1]).is_some() && steady(pair[0]) != steady(pair[1])
        };
        if calls
            .iter()
            .any(|call| call.ask.location() != latest.ask.location())
        {
            Err(Replayed::PathVaries)
        } else if calls.iter().any(|call| call.ask.line != latest.ask.line) {
            Err(Replayed::QueryVaries)
        } else if initial.windows(2).any(is_written) {
            Err(Replayed::FieldsDiffer)
        } else if latest
            .answer()
            .ok_or(Replayed::BodyUnusable)?
            .rendered_bytes()
            > limits::STATE_BODY_BYTES
        {
            Err(Replayed::RenderedOversize)
        } else {
            Ok(Self {
                path: latest.ask.location().into(),
                per_response_members: minted,
                checked_record_ordinals: vec![latest.ordinal],
                line: latest.ask.line.clone(),
                base: latest.reply.clone(),
            })
        }
    }

    pub fn show(&self, ask: &Ask, store: &Store) -> Result<Shown, Refusal> {
        let value = store
            .documents
            .get(&self.path)
            .filter(|_| ask.line == self.line);
        let value =
            value.ok_or_else(|| Refusal::unseen("this path and query before the first write"))?;
        if store.unsettled.contains(&self.path) {
            return Err(Refusal::unsettled());
        }
        let reply = Reply {
            headers: self.base.headers.clone(),
            ..self.base.with(value.clone())
        };
        Ok(Shown {
            reply,
            places: Vec::new(),
            whole: Some(self.path.clone()),
        })
    }
}
