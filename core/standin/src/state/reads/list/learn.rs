//! Makes the plan of a list from its recordings.

use alloc::rc::Rc;

use afterwire_api::Rules;
use afterwire_base::prelude::*;

use super::{Line, List, Members, Query, is_covered, rows};
use crate::state::data::call::{Call, Reply, ToolId};
use crate::state::data::path::Path;
use crate::state::data::store::Store;
use crate::state::data::value::{Json, Map, Name, Set};
use crate::state::query::{
    self, Demand, Dialect, Effort, Fields, Listing, Page, Rows, catalog, names,
};
use crate::state::reads::Sources;
use crate::state::reads::envelope::{beside, count, counts_items, counts_page, promises_more};
use crate::state::reads::frame::{Frame, Paging, stated_total};
use crate::state::reads::links::{Style, header_links};
use crate::state::reads::look::Look;
use crate::state::types::{Reader, Replayed};

/// How many lines a frame is learned from. It is checked on all.
const FRAMING_LINES: usize = 200;

impl List {
    pub fn plan(
        sources: &Sources<'_>,
        tool: ToolId,
        reader: &Reader,
        minted: Set<Name>,
        styles: &[Style],
        effort: &mut Effort,
    ) -> Result<Result<Self, Replayed>> {
        let (look, checked) = Look::of(sources, tool, reader, minted);
        let (mut listings, store) = (listings(sources, &look, &checked), &sources.initial.store);
        let listed = listings.len();
        listings.retain(|listing| is_rendered(&look, listing, store));
        // Under the extended rules an odd line costs only itself: its parameters get no role.
        let is_enough = |count: usize| {
            count == checked.len() || (sources.is_extended() && count * 2 > checked.len())
        };
        let faults = [
            (checked.is_empty(), Replayed::NoInitRecording),
            (!is_enough(listed), Replayed::ListDiffers),
            (!is_enough(listings.len()), Replayed::FieldsDiffer),
        ];
        if let Some((_, reason)) = faults.into_iter().find(|(applies, _)| *applies) {
            return Ok(Err(reason));
        }
        let (whole, partial): (Vec<_>, Vec<_>) = listings
            .iter()
            .partition(|own| lists_all(own, &look.pointer));
        let line = |listing: &Listing<'_>, members| {
            (
                listing.call.ask.line.clone(),
                Line {
                    base: listing.call.reply.clone(),
                    members,
                },
            )
        };
        let recorded = |own: &Listing<'_>| {
            Members::Recorded(
                own.listed
                    .iter()
                    .map(|&at| own.rows.keys[at].clone())
                    .collect(),
            )
        };
        let mut list = Self {
            membership: if partial.is_empty() {
                "all"
            } else {
                "recorded"
            },
            all_record_ordinals: whole.iter().map(|own| own.call.ordinal).collect(),
            counters: members_equal_to(
                listings.iter().map(|own| (own.call, own.listed.len())),
                &look.pointer,
                counts_items,
            ),
            query: Query::default(),
            frame: None,
            lines: partial
                .iter()
                .map(|own| line(own, recorded(own)))
                .chain(whole.iter().map(|own| line(own, Members::All)))
                .collect(),
            odd: Set::default(),
            base: None,
            known: Map::default(),
            look,
        };
        let fields = Fields::new(
            catalog(sources.initial.store.fields_of(reader.address.kind)),
            list.look.rules,
        );
        if sources.is_extended() {
            let selects = |call: &&Call| {
                list.look.projection.matches(&call.ask)
                    && !call.ask.query.iter().any(|pair| names::expands(&pair.name))
            };
            let selecting: Vec<_> = sources.latest(tool).into_iter().filter(selects).collect();
            let selecting = self::listings(sources, &list.look, &selecting);
            let all: Vec<_> = listings.iter().chain(&selecting).collect();
            list.query.dialect =
                query::learn(&all, fields, stated_limit(&all, &list.look.pointer), effort)?;
            list.learn_frame(&all, styles, store);
            list.odd = checked
                .iter()
                .map(|call| call.ask.line.clone())
                .filter(|own| !list.lines.contains_key(own))
                .collect();
        } else {
            list.query.dialect = query::learn(&partial, fields, None, effort)?;
            list.learn_totals(&partial);
        }
        Ok(Ok(list))
    }

    /// The lines that the roles list rightly.
    fn selected<'l>(&self, listings: &[&'l Listing<'l>]) -> Vec<(&'l Listing<'l>, Demand, Page)> {
        let selected = listings.iter().filter_map(|&listing| {
            let demand = self.query.dialect.demand(&listing.call.ask).ok()?;
            let page = self
                .query
                .dialect
                .select(&demand, &listing.rows)
                .filter(|page| page.listed() == listing.listed)?;
            Some((listing, demand, page))
        });
        selected.collect()
    }

    fn learn_totals(&mut self, listings: &[&Listing<'_>]) {
        let (selected, pointer) = (self.selected(listings), self.look.pointer.clone());
        let is_total = |name: &str| counts_items(name) && !counts_page(name);
        self.query.totals = members_equal_to(
            selected
                .iter()
                .map(|(own, _, page)| (own.call, page.total())),
            &pointer,
            is_total,
        );
        self.counters.retain(|own| !self.query.totals.contains(own));
        let mut envelopes = Vec::new();
        for (listing, _, page) in &selected {
            // A total that the state does not reach says that there are entities which no read showed.
            if stated_total(&listing.call.reply, &pointer)
                .is_none_or(|total| total == page.total() || total == listing.listed.len())
            {
                self.query.record_ordinals.push(listing.call.ordinal);
                self.lines[&listing.call.ask.line].members = Members::Queried(0);
                envelopes.push(self.counted(&listing.call.reply, Vec::new(), 0));
            }
        }
        let steady = |reply: &Reply| reply.body.json().map(|body| self.look.steady(body));
        self.base = envelopes
            .first()
            .filter(|first| envelopes.iter().all(|own| steady(own) == steady(first)))
            .cloned();
    }

    fn learn_frame(&mut self, listings: &[&Listing<'_>], styles: &[Style], store: &Store) {
        let (mut selected, pointer) = (self.selected(listings), &self.look.pointer);
        selected.retain(|(listing, demand, _)| is_rendered_as(&self.look, listing, store, demand));
        for (listing, _, page) in &mut selected {
            page.hidden = stated_total(&listing.call.reply, pointer)
                .map_or(0, |total| total.saturating_sub(page.matches.len()));
        }
        let dialect = &self.query.dialect;
        let paged = selected.iter().map(|(listing, demand, page)| {
            let last = listing.listed.last().map(|&at| listing.rows.keys[at]);
            (
                Paging {
                    ask: &listing.call.ask,
                    dialect,
                    demand,
                    page,
                    last,
                },
                &listing.call.reply,
            )
        });
        let paged: Vec<_> = paged.collect();
        self.frame = Frame::learn(
            &paged[..paged.len().min(FRAMING_LINES)],
            pointer,
            &self.look.per_response_members,
            styles,
        );
        for ((listing, demand, page), (paging, reply)) in selected.iter().zip(&paged) {
            let ask = &listing.call.ask;
            let promises = reply.body.json().is_some_and(|body| {
                beside(body, pointer, 3)
                    .iter()
                    .any(|(path, own)| promises_more(path, own))
            }) || reply
                .header("link")
                .is_some_and(|links| links.contains("next"));
            let is_last = !promises && page.limit.is_none_or(|limit| listing.listed.len() < limit);
            if page.hidden == 0
                && (is_last
                    || stated_total(reply, pointer)
                        .is_some_and(|total| total > listing.listed.len() || !promises))
            {
                let known = self
                    .known
                    .entry(self.look.address.scope(&ask.segments))
                    .or_default();
                if !is_covered(known, demand) {
                    known.push(demand.tests.clone());
                }
            }
            if self
                .frame
                .as_ref()
                .is_some_and(|frame| frame.reproduces(paging, reply, pointer))
            {
                self.query.record_ordinals.push(listing.call.ordinal);
                self.lines.insert(
                    ask.line.clone(),
                    Line {
                        base: listing.call.reply.clone(),
                        members: Members::Queried(page.hidden),
                    },
                );
            }
        }
    }

    /// Whether another list's roles and frame give what this one recorded.
    pub fn suits(
        &self,
        dialect: &Dialect,
        frame: &Frame,
        sources: &Sources<'_>,
        tool: ToolId,
    ) -> bool {
        let calls: Vec<_> = sources
            .latest(tool)
            .into_iter()
            .filter(|call| self.query.record_ordinals.contains(&call.ordinal))
            .take(FRAMING_LINES)
            .collect();
        listings(sources, &self.look, &calls).iter().all(|listing| {
            let (ask, last) = (
                &listing.call.ask,
                listing.listed.last().map(|&at| listing.rows.keys[at]),
            );
            let selected = dialect
                .demand(ask)
                .ok()
                .and_then(|demand| Some((dialect.select(&demand, &listing.rows)?, demand)));
            selected.is_some_and(|(page, demand)| {
                frame.reproduces(
                    &Paging {
                        ask,
                        dialect,
                        demand: &demand,
                        page: &page,
                        last,
                    },
                    &listing.call.reply,
                    &self.look.pointer,
                )
            })
        })
    }
}

/// Those of the calls that list only held entities, each once.
fn listings<'s>(sources: &'s Sources<'_>, look: &Look, calls: &[&'s Call]) -> Vec<Listing<'s>> {
    let (kind, mut shared) = (&sources.types.all[look.address.kind], Map::default());
    let listing = |&call: &&'s Call| {
        let (rows, indexes): &(Rc<Rows<'s>>, Map<&Name, usize>) =
            shared.entry(call.ask.location()).or_insert_with(|| {
                let rows = rows(look, &call.ask, &sources.initial.store)
                    .map(|(_, rows)| rows)
                    .unwrap_or_default();
                let indexes = rows.keys.iter().copied().zip(0..).collect();
                (rows.into(), indexes)
            });
        let shown = look.pointer.get(call.answer()?)?.list()?;
        let mut listed = Set::default();
        for item in shown {
            // A selection of fields may leave the identity out.
            let is_like = |at: &usize| {
                !listed.contains(at)
                    && item
                        .members()
                        .all(|(name, own)| rows.fields[*at].get(name) == Some(own))
            };
            let at = match kind.key(item.object()?) {
                Some(key) => *indexes.get(&key)?,
                None => (0..rows.keys.len()).find(is_like)?,
            };
            listed.insert(at).then_some(())?;
        }
        Some(Listing {
            call,
            shown,
            rows: Rc::clone(rows),
            listed: listed.into_iter().collect(),
        })
    };
    calls.iter().filter_map(listing).collect()
}

fn is_rendered(look: &Look, listing: &Listing<'_>, store: &Store) -> bool {
    is_rendered_as(look, listing, store, &Demand::default())
}

fn is_rendered_as(look: &Look, listing: &Listing<'_>, store: &Store, demand: &Demand) -> bool {
    let entities = look
        .address
        .collection(&listing.call.ask.segments)
        .and_then(|own| store.collections.get(&own));
    listing
        .listed
        .iter()
        .zip(listing.shown)
        .all(|(&at, recorded)| {
            let entity = entities.and_then(|own| own.entities.get(listing.rows.keys[at]));
            entity
                .and_then(|own| look.render(own).ok())
                .is_some_and(|own| look.is_alike(&demand.selected(own), recorded))
        })
}

/// Whether a line lists the whole collection, and nothing in it says otherwise.
fn lists_all(listing: &Listing<'_>, pointer: &Path) -> bool {
    let says_more = |(path, value): &(Path, &Json)| {
        promises_more(path, value)
            || (counts_items(path.last())
                && count(value).is_some_and(|own| own != listing.listed.len()))
    };
    listing
        .listed
        .iter()
        .copied()
        .eq(0..listing.rows.keys.len())
        && listing
            .call
            .ask
            .query
            .iter()
            .all(|pair| names::only_pages(&pair.name))
        && listing
            .call
            .answer()
            .is_some_and(|answer| !beside(answer, pointer, 2).iter().any(says_more))
        && stated_total(&listing.call.reply, pointer)
            .is_none_or(|total| total == listing.listed.len())
}

/// The members so named that have each call's number.
fn members_equal_to<'c>(
    mut counts: impl Iterator<Item = (&'c Call, usize)> + Clone,
    pointer: &Path,
    is_named: fn(&str) -> bool,
) -> Vec<Path> {
    let all = counts.clone();
    let first = counts.next().and_then(|(call, _)| call.answer());
    let paths = first
        .map(|own| beside(own, pointer, 2))
        .unwrap_or_default()
        .into_iter()
        .map(|(path, _)| path);
    let has = |path: &Path| {
        all.clone().all(|(call, wanted)| {
            call.answer().and_then(|own| count(path.get(own)?)) == Some(wanted)
        })
    };
    paths
        .filter(|path| is_named(path.last()) && has(path))
        .collect()
}

/// The page size that the answers state where their requests have none.
fn stated_limit(listings: &[&Listing<'_>], pointer: &Path) -> Option<usize> {
    let limits = |name: &str| names::limits(name, Rules::Extended);
    let unlimited = listings
        .iter()
        .filter(|own| !own.call.ask.query.iter().any(|pair| limits(&pair.name)));
    let mut stated = unlimited.filter_map(|own| {
        let members = beside(own.call.answer()?, pointer, 3);
        let is_limit = |path: &Path| limits(path.last()) && !counts_items(path.last());
        let stated = members
            .iter()
            .filter(|(path, _)| is_limit(path))
            .find_map(|(_, value)| count(value));
        let links = members
            .iter()
            .filter_map(|(_, value)| value.str())
            .chain(header_links(&own.call.reply).map(|(_, url)| url));
        let mut pairs = links
            .filter_map(|own| own.split_once('?'))
            .flat_map(|(_, query)| form_urlencoded::parse(query.as_bytes()));
        let linked = || pairs.find(|(name, _)| limits(name))?.1.parse().ok();
        stated
            .or_else(linked)
            .filter(|&limit| limit >= own.listed.len().max(1))
    });
    let first = stated.next()?;
    stated.all(|own| own == first).then_some(first)
}
