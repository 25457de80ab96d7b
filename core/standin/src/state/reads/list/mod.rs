//! The plan for a read of a collection.

mod learn;

use afterwire_api::Rules;
use afterwire_base::prelude::*;
use serde::Serialize;

use crate::state::data::call::{Ask, Refusal, Reply};
use crate::state::data::path::Path;
use crate::state::data::store::{Place, Store};
use crate::state::data::value::{Json, Map, Name, Set};
use crate::state::query::{Demand, Dialect, Page, Rows, Test};
use crate::state::reads::Shown;
use crate::state::reads::frame::{Frame, Paging};
use crate::state::reads::look::Look;

#[derive(Serialize)]
pub struct List {
    #[serde(flatten)]
    pub look: Look,
    membership: &'static str,
    all_record_ordinals: Vec<u64>,
    /// The members that equal the number listed.
    counters: Vec<Path>,
    #[serde(skip_serializing_if = "Query::is_empty")]
    pub query: Query,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frame: Option<Frame>,
    #[serde(skip)]
    lines: Map<Name, Line>,
    /// The recorded lines that the state does not give.
    #[serde(skip)]
    odd: Set<Name>,
    /// The envelope for lines that were not recorded, if the answered ones share one.
    #[serde(skip)]
    base: Option<Reply>,
    /// By collection: the tests whose every match the state is known to hold.
    #[serde(skip)]
    pub known: Map<Name, Vec<Vec<Test>>>,
}

#[derive(Default, Serialize)]
pub struct Query {
    #[serde(rename = "parameters")]
    pub dialect: Dialect,
    record_ordinals: Vec<u64>,
    /// The members that count every match.
    totals: Vec<Path>,
}

impl Query {
    fn is_empty(&self) -> bool {
        self.record_ordinals.is_empty()
    }
}

struct Line {
    base: Reply,
    members: Members,
}

enum Members {
    All,
    /// With the number of matches that no recording lists.
    Queried(usize),
    Recorded(Vec<Name>),
}

impl List {
    pub fn show(&self, ask: &Ask, store: &Store) -> Result<Shown, Refusal> {
        let (collection, rows) =
            rows(&self.look, ask, store).ok_or_else(|| Refusal::unseen("this collection"))?;
        let (line, dialect) = (self.lines.get(&ask.line), &self.query.dialect);
        let is_extended = self.look.rules == Rules::Extended;
        let (demand, page) = match line.map(|line| &line.members) {
            Some(Members::All) => (
                Demand::default(),
                Page {
                    matches: (0..rows.keys.len()).collect(),
                    ..Page::default()
                },
            ),
            Some(Members::Recorded(_))
                if is_extended && (store.is_complete || store.written.contains(&collection)) =>
            {
                return Err(Refusal::new(
                    "stale",
                    "the collection has changed, and what this query selects is not understood",
                ));
            }
            Some(Members::Recorded(keys)) => {
                let indexes: Map<_, _> = rows.keys.iter().copied().zip(0..).collect();
                (
                    Demand::default(),
                    Page {
                        matches: keys
                            .iter()
                            .filter_map(|key| indexes.get(key).copied())
                            .collect(),
                        ..Page::default()
                    },
                )
            }
            _ => self.queried(ask, &rows, store)?,
        };
        let place = |&at: &usize| Place {
            collection: collection.clone(),
            key: rows.keys[at].clone(),
        };
        if store.unsettled.contains(&collection)
            || store.unlistable.contains(&collection)
            || (!store.unsettled.is_empty()
                && page.matches.iter().any(|at| store.is_unsettled(&place(at))))
        {
            return Err(Refusal::unsettled());
        }
        let places: Vec<_> = page.listed().iter().map(place).collect();
        let items = places
            .iter()
            .filter_map(|own| store.get(own))
            .map(|entity| self.look.render(entity).map(|own| demand.selected(own)));
        let items: Vec<_> = items.collect::<Result<_, _>>()?;
        let reply = match (line, &self.frame) {
            (
                Some(Line {
                    members: Members::Queried(_),
                    ..
                })
                | None,
                Some(frame),
            ) => {
                let paging = Paging {
                    ask,
                    dialect,
                    demand: &demand,
                    page: &page,
                    last: places.last().map(|own| &own.key),
                };
                frame.around(items.into(), &self.look.pointer, &paging)?
            }
            _ => {
                let base = line.map(|line| &line.base).or(self.base.as_ref());
                self.counted(
                    base.ok_or_else(|| Refusal::unseen("the form of the answer to this query"))?,
                    items,
                    page.total(),
                )
            }
        };
        let is_recorded = matches!(
            line,
            Some(Line {
                members: Members::Recorded(_),
                ..
            })
        );
        let is_whole = !is_recorded
            && demand.tests.is_empty()
            && places.len() == page.total()
            && self.look.address.keys.is_empty();
        Ok(Shown {
            reply,
            places,
            whole: is_whole.then_some(collection),
        })
    }

    fn queried(
        &self,
        ask: &Ask,
        rows: &Rows<'_>,
        store: &Store,
    ) -> Result<(Demand, Page), Refusal> {
        let dialect = &self.query.dialect;
        let demand = dialect.demand(ask)?;
        if self.odd.contains(&ask.line)
            || (self.look.projection.matches(ask) && demand.selection.is_none())
        {
            return Err(Refusal::unseen(
                "how this query changes the form of each entity",
            ));
        }
        let mut page = dialect
            .select(&demand, rows)
            .ok_or_else(|| Refusal::unseen("how this query pages or sorts"))?;
        if self.look.rules == Rules::Standard {
            return Ok((demand, page));
        }
        dialect.check_search(ask, &demand, rows)?;
        if let Some(field) = rows
            .fields
            .first()
            .and_then(|row| demand.tests.iter().find_map(|test| test.misfit(row)))
        {
            return Err(Refusal::new(
                "unknown-query",
                format!(
                    "`{}` is compared with something that is no number",
                    field.dotted()
                ),
            ));
        }
        if demand.page.is_some_and(|index| index > 0)
            && page.listed().is_empty()
            && !self.lines.contains_key(&ask.line)
        {
            return Err(Refusal::unseen("the answer for a page past the last"));
        }
        let address = &self.look.address;
        let scopes = [
            Some(address.scope(&ask.segments)),
            address.collection(&ask.segments),
        ];
        let is_known = scopes.iter().flatten().any(|own| {
            store.is_own(own)
                || self
                    .known
                    .get(own)
                    .is_some_and(|known| is_covered(known, &demand))
        });
        match self.lines.get(&ask.line).map(|line| &line.members) {
            _ if is_known => Ok((demand, page)),
            // A full page is right whatever follows it.
            Some(&Members::Queried(hidden))
                if Some(page.listed().len()) == page.limit || store.written.is_empty() =>
            {
                page.hidden = hidden;
                Ok((demand, page))
            }
            _ => Err(Refusal::unseen("every entity that this query may select")),
        }
    }

    /// A recorded envelope with other items, and its counts to match.
    fn counted(&self, base: &Reply, items: Vec<Json>, total: usize) -> Reply {
        let counts = self
            .counters
            .iter()
            .map(|path| (path, items.len()))
            .chain(self.query.totals.iter().map(|path| (path, total)));
        let body = counts.fold(
            base.body.json().cloned().unwrap_or_default(),
            |body, (path, count)| match path.get(&body) {
                Some(like) => path.put(&body, Some(like.alike(&count.to_string()))),
                None => body,
            },
        );
        let is_same = base
            .body
            .json()
            .and_then(|own| self.look.pointer.get(own)?.list())
            .is_some_and(|own| own.len() == items.len());
        Reply {
            headers: if is_same {
                base.headers.clone()
            } else {
                Vec::new()
            },
            ..base.with(self.look.pointer.put(&body, Some(items.into())))
        }
    }
}

fn is_covered(known: &[Vec<Test>], demand: &Demand) -> bool {
    known
        .iter()
        .any(|tests| tests.iter().all(|test| demand.tests.contains(test)))
}

/// The collection that a path names, and those of its entities that the path admits.
fn rows<'s>(look: &Look, ask: &Ask, store: &'s Store) -> Option<(Name, Rows<'s>)> {
    let collection = look
        .address
        .collection(&ask.segments)
        .filter(|own| store.collections.contains_key(own) || store.is_own(own))?;
    let admitted = store
        .entities(&collection)
        .filter(|(_, entity)| look.address.admits(&ask.segments, &entity.fields));
    let (keys, fields) = admitted.map(|(key, entity)| (key, &*entity.fields)).unzip();
    Some((collection, Rows { keys, fields }))
}
