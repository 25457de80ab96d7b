//! The plan for a read of a collection.

mod learn;

use afterwire_api::value::{Json, Map, Name, Path};
use afterwire_base::prelude::*;
use serde::Serialize;

use super::Found;
use super::entity_view::EntityView;
use crate::state::data::call::{Request, Response};
use crate::state::data::refusal::{self, Refusal};
use crate::state::data::store::{Entities, Place, Store};
use crate::state::query::{Page, Roles, Row};

#[derive(Serialize)]
pub struct ListPlan {
    #[serde(flatten)]
    pub view: EntityView,
    /// `all` if every recorded line lists its whole collection, and else `recorded`.
    membership: &'static str,
    /// The records that do.
    all_record_ordinals: Vec<u64>,
    /// The members that equal the number listed.
    counters: Vec<Path>,
    #[serde(skip_serializing_if = "Query::explains_nothing")]
    query: Query,
    /// By request line.
    #[serde(skip)]
    lines: Map<Name, Line>,
    /// For lines that were not recorded, if the explained ones all have the same.
    #[serde(skip)]
    shared_envelope: Option<Response>,
}

/// What the parameters do.
#[derive(Default, Serialize)]
struct Query {
    #[serde(rename = "parameters")]
    roles: Roles,
    /// The records that the roles reproduce.
    record_ordinals: Vec<u64>,
    /// The members that count every match.
    totals: Vec<Path>,
}

/// A recorded request line.
struct Line {
    envelope: Response,
    members: Members,
}

/// Which entities a line lists.
enum Members {
    All,
    /// Those that the roles of its parameters select.
    Selected,
    /// Those with these identities, for no known reason.
    Recorded(Vec<Name>),
}

impl Query {
    fn explains_nothing(&self) -> bool {
        self.record_ordinals.is_empty()
    }
}

impl ListPlan {
    pub(super) fn look_up(&self, request: &Request, store: &Store) -> Result<Found, Refusal> {
        let collection = self.view.address.collection(&request.segments);
        let collection = collection
            .filter(|collection| {
                store.collections.contains_key(collection) || store.knows_all_at(collection)
            })
            .ok_or_else(|| refusal::unseen("this collection"))?;
        let no_entities = Entities::default();
        let entities = store.entities(&collection).unwrap_or(&no_entities);
        let place = |&row: &Row| Place::new(&collection, &entities.keys()[row]);

        let line = self.lines.get(&request.line);
        let members = line.map_or(&Members::Selected, |line| &line.members);
        let (page, is_filtered) = self.select(request, members, entities)?;
        let has_unsettled_match = !store.unsettled.is_empty()
            && page
                .matches
                .iter()
                .any(|row| store.is_unsettled(&place(row)));
        if has_unsettled_match
            || store.unsettled.contains(&collection)
            || store.unlistable.contains(&collection)
        {
            return Err(refusal::stale());
        }

        let items = page
            .listed()
            .iter()
            .map(|&row| self.view.render(&entities[row]))
            .collect::<Result<_, _>>()?;
        let envelope = line
            .map(|line| &line.envelope)
            .or(self.shared_envelope.as_ref());
        let envelope =
            envelope.ok_or_else(|| refusal::unseen("the form of the answer to this query"))?;
        Ok(Found {
            response: self.fill(envelope, items, page.matches.len()),
            places: page.listed().iter().map(place).collect(),
            is_whole: !is_filtered && page.listed().len() == page.matches.len(),
        })
    }

    /// The page that a request gets, and whether it may leave entities out other than by paging.
    fn select(
        &self,
        request: &Request,
        members: &Members,
        entities: &Entities,
    ) -> Result<(Page, bool), Refusal> {
        match members {
            Members::All => Ok((Page::unpaged((0..entities.len()).collect()), false)),
            Members::Recorded(keys) => {
                let rows = keys.iter().filter_map(|key| entities.get_index_of(key));
                Ok((Page::unpaged(rows.collect()), true))
            }
            Members::Selected => {
                let selection = self.query.roles.selection(request)?;
                if self.view.projection.matches(request) {
                    return Err(refusal::unseen(
                        "how this query changes the form of each entity",
                    ));
                }
                let page = selection
                    .select(entities)
                    .ok_or_else(|| refusal::unseen("how this query pages or sorts"))?;
                Ok((page, selection.has_conditions()))
            }
        }
    }

    /// A recorded response with other items, and its counts to match.
    fn fill(&self, envelope: &Response, items: Vec<Json>, total: usize) -> Response {
        let mut body = envelope.body.as_json().cloned().unwrap_or_default();
        for (paths, count) in [(&self.counters, items.len()), (&self.query.totals, total)] {
            for path in paths {
                if let Some(recorded) = path.get(&body) {
                    body = path.put(&body, Some(recorded.retyped(&count.to_string())));
                }
            }
        }
        envelope.with_body(self.view.pointer.put(&body, Some(items.into())))
    }
}
