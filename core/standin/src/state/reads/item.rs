//! The plan for a read of one entity.

use afterwire_base::prelude::*;
use serde::Serialize;

use super::envelope::without;
use super::look::Look;
use super::missing::Missing;
use super::{Found, Shown, Sources};
use crate::state::data::call::{Ask, Call, Refusal, Reply, ToolId};
use crate::state::data::mould::{Filling, Mould};
use crate::state::data::store::Store;
use crate::state::data::value::{Json, Name, Set};
use crate::state::query::{Demand, Dialect};
use crate::state::types::{Reader, Replayed};

#[derive(Serialize)]
pub struct Item {
    #[serde(flatten)]
    pub look: Look,
    envelope_ordinal: u64,
    #[serde(skip)]
    base: Reply,
    /// With null for the entity.
    #[serde(skip)]
    envelope: Mould,
    /// The queries that change nothing.
    #[serde(skip)]
    queries: Set<Name>,
    /// What selects fields, if a list proved that.
    #[serde(skip)]
    pub dialect: Option<Dialect>,
    /// The answers for an entity that never was, and for one that was deleted.
    #[serde(skip)]
    pub missing: [Option<Missing>; 2],
    /// The collections that the state is known to hold whole.
    #[serde(skip)]
    pub complete: Set<Name>,
}

impl Item {
    pub fn plan(
        sources: &Sources<'_>,
        tool: ToolId,
        reader: &Reader,
        minted: Set<Name>,
    ) -> Result<Self, Replayed> {
        let ((look, checked), rules) = (
            Look::of(sources, tool, reader, minted),
            sources.timeline.rules,
        );
        let calls = || sources.timeline.calls_of(tool).map(|(_, call)| call);
        let later = || {
            calls().find(|call| {
                reader.shown(call).next().is_some() && !look.projection.matches(&call.ask)
            })
        };
        let base = checked
            .first()
            .copied()
            .or_else(later)
            .ok_or(Replayed::NoInitRecording)?;
        let key = |call: &Call| {
            reader
                .address
                .key(&call.ask.segments)
                .cloned()
                .unwrap_or_default()
        };
        let hollow = |call: &Call| {
            reader
                .pointer
                .put(call.answer().unwrap_or(&Json::Null), Some(Json::Null))
        };
        let is_shared = |envelope: &Mould| {
            let filled = |call: &Call| {
                envelope.fill(Filling {
                    key: &key(call),
                    ..Filling::default()
                })
            };
            checked.iter().all(|call| {
                without(&filled(call), &look.per_response_members)
                    == without(&hollow(call), &look.per_response_members)
            })
        };
        let keyed = sources.is_extended().then(|| {
            Mould::of(
                &hollow(base),
                Filling {
                    key: &key(base),
                    ..Filling::default()
                },
                rules,
            )
        });
        let envelope = keyed
            .into_iter()
            .chain([Mould::Fixed(hollow(base))])
            .find(is_shared)
            .ok_or(Replayed::EnvelopeVaries)?;

        let store = &sources.initial.store;
        let is_reproduced = |call: &&Call| {
            let entity = reader
                .address
                .find(&call.ask.segments, store)
                .and_then(|place| store.get(&place));
            let recorded = call.answer().and_then(|answer| reader.pointer.get(answer));
            entity
                .and_then(|own| look.render(own).ok())
                .zip(recorded)
                .is_some_and(|(own, recorded)| look.is_alike(&own, recorded))
        };
        // A path that leaves the collection open may name an entity that no list has placed.
        let is_placed = |call: &&Call| {
            reader.address.names_collection()
                || reader.address.find(&call.ask.segments, store).is_some()
        };
        if !checked
            .iter()
            .copied()
            .filter(is_placed)
            .all(|call| is_reproduced(&call))
        {
            return Err(Replayed::FieldsDiffer);
        }

        let deletions = sources
            .timeline
            .writes
            .iter()
            .map(|&at| &sources.timeline.calls[at].ask)
            .filter(|ask| &*ask.method == "DELETE");
        let deleted: Set<_> = deletions.map(Ask::location).collect();
        let missing = [false, true].map(|is_deleted| {
            // Some applications will not say whether an entity exists.
            let is_concealed = |call: &Call| {
                sources.is_extended()
                    && call.reply.status == 403
                    && reader.address.find(&call.ask.segments, store).is_none()
            };
            let absences = calls().filter(|call| call.reply.is_absence() || is_concealed(call));
            // A 400 may be about the form of the identity.
            let best = absences.min_by_key(|call| {
                (
                    [400, 403].contains(&call.reply.status),
                    deleted.contains(call.ask.location()) != is_deleted,
                )
            })?;
            Missing::of(best, &key(best), rules)
        });
        Ok(Self {
            envelope_ordinal: base.ordinal,
            base: base.reply.clone(),
            queries: checked
                .iter()
                .chain([&base])
                .map(|call| call.ask.query_key().into())
                .collect(),
            dialect: None,
            complete: Set::default(),
            look,
            envelope,
            missing,
        })
    }

    pub fn find(&self, ask: &Ask, store: &Store) -> Result<Found, Refusal> {
        let demand = self.demand(ask)?;
        let Some(place) = self.look.address.find(&ask.segments, store) else {
            return Ok(Found::Nothing(self.absence(ask, store)));
        };
        if store.is_unsettled(&place) {
            return Err(Refusal::unsettled());
        }
        let entity = store
            .get(&place)
            .map(|entity| self.look.render(entity))
            .transpose()?;
        let key = self.look.address.key(&ask.segments).unwrap_or(&place.key);
        let envelope = self.envelope.fill(Filling {
            key,
            ..Filling::default()
        });
        let reply = self.base.with(
            self.look
                .pointer
                .put(&envelope, entity.map(|own| demand.selected(own))),
        );
        Ok(Found::Answer(Shown {
            reply,
            places: vec![place],
            whole: None,
        }))
    }

    fn demand(&self, ask: &Ask) -> Result<Demand, Refusal> {
        if !self.look.projection.matches(ask)
            && (ask.query.is_empty() || self.queries.contains(ask.query_key()))
        {
            return Ok(Demand::default());
        }
        let refusal = || Refusal::parameter(ask.query.first().map_or("", |pair| &pair.name));
        self.dialect
            .as_ref()
            .filter(|_| !ask.query.is_empty())
            .ok_or_else(refusal)?
            .demand(ask)
    }

    /// The answer for a path that names no held entity, if the application is known to have none either.
    pub fn absence(&self, ask: &Ask, store: &Store) -> Result<Reply, Refusal> {
        let address = &self.look.address;
        let is_deleted = address.is_deleted(&ask.segments, store);
        let is_whole = |own: Name| {
            (store.is_own(&own) || self.complete.contains(&own)) && !store.unsettled.contains(&own)
        };
        if !is_deleted
            && !store.is_complete
            && !address.collection(&ask.segments).is_some_and(is_whole)
        {
            return Err(Refusal::unseen(
                "this entity, or a whole list that it is missing from",
            ));
        }
        let missing = self.missing[usize::from(is_deleted)].as_ref();
        let missing = missing
            .ok_or_else(|| Refusal::unseen("the answer for an entity that does not exist"))?;
        Ok(missing.reply(address.key(&ask.segments).map_or("", |key| key)))
    }
}
