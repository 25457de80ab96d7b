//! Makes the plan of a list from its recordings.

use afterwire_api::value::{Json, Map, Path, Set};
use afterwire_base::prelude::*;

use super::{Line, ListPlan, Members, Query};
use crate::state::data::call::{Call, Response};
use crate::state::data::store::{Entities, Store};
use crate::state::data::tool::ToolId;
use crate::state::query::{self, Effort, Listing, Row, names};
use crate::state::reads::entity_view::EntityView;
use crate::state::reads::{ReplayReason, Sources, counts};
use crate::state::types::Reader;

impl ListPlan {
    /// The inner error is why there is no plan, and the outer one that `effort` ran out.
    pub(in crate::state::reads) fn learn(
        sources: &Sources<'_>,
        tool: ToolId,
        reader: &Reader,
        effort: &mut Effort,
    ) -> Result<Result<Self, ReplayReason>> {
        let store = &sources.initial.store;
        let (view, checked) = EntityView::learn(sources, tool, reader);
        let listings = match reproduced_listings(&checked, &view, reader, store) {
            Ok(listings) => listings,
            Err(reason) => return Ok(Err(reason)),
        };
        let (whole, partial): (Vec<_>, Vec<_>) = listings
            .iter()
            .partition(|listing| lists_all(listing, &view.pointer));

        let mut lines = Map::default();
        let members_of_whole = whole.iter().map(|listing| (listing.call, Members::All));
        let members_of_partial = partial
            .iter()
            .map(|listing| (listing.call, recorded_members(listing)));
        for (call, members) in members_of_whole.chain(members_of_partial) {
            lines.insert(
                call.request.line.clone(),
                Line {
                    envelope: call.response.clone(),
                    members,
                },
            );
        }
        let lengths = Vec::from_iter(
            listings
                .iter()
                .map(|listing| (listing.call, listing.listed.len())),
        );
        let roles = query::learn(&partial, store.fields_of(reader.address.type_id), effort)?;
        let mut plan = Self {
            membership: if partial.is_empty() {
                "all"
            } else {
                "recorded"
            },
            all_record_ordinals: whole.iter().map(|listing| listing.call.ordinal).collect(),
            counters: counts::members_that_count(&lengths, &view.pointer, counts::counts_items),
            query: Query {
                roles,
                ..Query::default()
            },
            lines,
            shared_envelope: None,
            view,
        };
        plan.adopt_explained_lines(&partial);
        Ok(Ok(plan))
    }

    /// Has the roles select for the lines that they reproduce, and learns the totals and the envelope from those.
    fn adopt_explained_lines(&mut self, listings: &[&Listing<'_>]) {
        let mut explained = Vec::new();
        for listing in listings {
            if let Some(page) = self.query.roles.reproduce(listing) {
                explained.push((listing, page.matches.len()));
            }
        }
        let totals = Vec::from_iter(
            explained
                .iter()
                .map(|&(listing, total)| (listing.call, total)),
        );
        self.query.totals =
            counts::members_that_count(&totals, &self.view.pointer, counts::counts_matches);
        self.counters
            .retain(|counter| !self.query.totals.contains(counter));

        let mut envelopes = Vec::new();
        for (Listing { call, listed, .. }, total) in explained {
            // A total that the state does not reach says that there are entities which no read showed.
            let stated = counts::stated_total(call, &self.view.pointer);
            if stated.is_none_or(|stated| stated == total || stated == listed.len()) {
                self.query.record_ordinals.push(call.ordinal);
                self.lines[&call.request.line].members = Members::Selected;
                envelopes.push(self.fill(&call.response, Vec::new(), 0));
            }
        }
        let steady =
            |envelope: &Response| envelope.body.as_json().map(|body| self.view.steady(body));
        if envelopes
            .windows(2)
            .all(|pair| steady(&pair[0]) == steady(&pair[1]))
        {
            self.shared_envelope = envelopes.into_iter().next();
        }
    }
}

/// The listing of each call, if the state has all their items as they were recorded.
fn reproduced_listings<'s>(
    calls: &[&'s Call],
    view: &EntityView,
    reader: &Reader,
    store: &'s Store,
) -> Result<Vec<Listing<'s>>, ReplayReason> {
    if calls.is_empty() {
        return Err(ReplayReason::NoInitRecording);
    }
    let listings: Option<Vec<_>> = calls
        .iter()
        .map(|call| listing(call, reader, store))
        .collect();
    let listings = listings.ok_or(ReplayReason::ListDiffers)?;
    for listing in &listings {
        let items = recorded_items(listing.call, reader).unwrap_or_default();
        let mut pairs = listing.listed.iter().zip(items);
        if !pairs.all(|(&row, item)| view.reproduces(&listing.entities[row], item)) {
            return Err(ReplayReason::FieldsDiffer);
        }
    }
    Ok(listings)
}

/// `None` unless the call lists only entities that the state holds, and each of them once.
fn listing<'s>(call: &'s Call, reader: &Reader, store: &'s Store) -> Option<Listing<'s>> {
    let entities = store.entities(&reader.address.collection(&call.request.segments)?)?;
    let mut listed = Set::default();
    for item in recorded_items(call, reader)? {
        let row = match reader.key(item.as_object()?) {
            Some(key) => entities.get_index_of(&key)?,
            None => first_unlisted_like(item, entities, &listed)?,
        };
        if !listed.insert(row) {
            return None;
        }
    }
    Some(Listing {
        call,
        entities,
        listed: listed.into_iter().collect(),
    })
}

/// A selection of fields may leave the identity out. Such an item is the next entity that has all its values.
fn first_unlisted_like(item: &Json, entities: &Entities, listed: &Set<Row>) -> Option<Row> {
    let has_values = |row: Row| {
        item.members()
            .all(|(name, value)| entities[row].fields.get(name) == Some(value))
    };
    (0..entities.len()).find(|&row| !listed.contains(&row) && has_values(row))
}

fn recorded_items<'c>(call: &'c Call, reader: &Reader) -> Option<&'c [Json]> {
    reader.pointer.get(call.answer()?)?.as_list()
}

fn recorded_members(listing: &Listing<'_>) -> Members {
    let keys = listing
        .listed
        .iter()
        .map(|&row| listing.entities.keys()[row].clone());
    Members::Recorded(keys.collect())
}

/// Whether a line lists the whole collection in order, and nothing in its query or its answer says otherwise.
fn lists_all(listing: &Listing<'_>, pointer: &Path) -> bool {
    listing.listed.iter().copied().eq(0..listing.entities.len())
        && listing.call.request.query_names().all(names::only_pages)
        && !counts::says_there_is_more(listing.call, pointer, listing.listed.len())
}
