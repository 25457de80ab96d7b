//! The plan for a read of a collection.

use alloc::rc::Rc;

use serde::Serialize;

use super::envelope::{beside, count, counts_items, counts_page, promises_more};
use super::frame::{Frame, Paging, stated_total};
use super::links::{Style, header_links};
use super::look::Look;
use super::{Shown, Sources};
use crate::api::Rules;
use crate::prelude::*;
use crate::state::data::call::{Ask, Call, Refusal, Reply, ToolId};
use crate::state::data::path::Path;
use crate::state::data::store::{Place, Store};
use crate::state::data::value::{Json, Map, Name, Set};
use crate::state::query::{self, Demand, Dialect, Effort, Fields, Listing, Page, Rows, Test, catalog, names};
use crate::state::types::{Reader, Replayed};

/// How many lines a frame is learned from. It is checked on all.
const FRAMING_LINES: usize = 200;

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
        let is_enough =
            |count: usize| count == checked.len() || (sources.is_extended() && count * 2 > checked.len());
        let faults = [
            (checked.is_empty(), Replayed::NoInitRecording),
            (!is_enough(listed), Replayed::ListDiffers),
            (!is_enough(listings.len()), Replayed::FieldsDiffer),
        ];
        if let Some((_, reason)) = faults.into_iter().find(|(applies, _)| *applies) {
            return Ok(Err(reason));
        }
        let (whole, partial): (Vec<_>, Vec<_>) =
            listings.iter().partition(|own| lists_all(own, &look.pointer));
        let line = |listing: &Listing<'_>, members| {
            (listing.call.ask.line.clone(), Line { base: listing.call.reply.clone(), members })
        };
        let recorded = |own: &Listing<'_>| {
            Members::Recorded(own.listed.iter().map(|&at| own.rows.keys[at].clone()).collect())
        };
        let mut list = Self {
            membership: if partial.is_empty() { "all" } else { "recorded" },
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
        let fields =
            Fields::new(catalog(sources.initial.store.fields_of(reader.address.kind)), list.look.rules);
        if sources.is_extended() {
            let selects = |call: &&Call| {
                list.look.projection.matches(&call.ask)
                    && !call.ask.query.iter().any(|pair| names::expands(&pair.name))
            };
            let selecting: Vec<_> = sources.latest(tool).into_iter().filter(selects).collect();
            let selecting = self::listings(sources, &list.look, &selecting);
            let all: Vec<_> = listings.iter().chain(&selecting).collect();
            list.query.dialect = query::learn(&all, fields, stated_limit(&all, &list.look.pointer), effort)?;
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
            selected.iter().map(|(own, _, page)| (own.call, page.total())),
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
            (Paging { ask: &listing.call.ask, dialect, demand, page, last }, &listing.call.reply)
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
                beside(body, pointer, 3).iter().any(|(path, own)| promises_more(path, own))
            }) || reply.header("link").is_some_and(|links| links.contains("next"));
            let is_last = !promises && page.limit.is_none_or(|limit| listing.listed.len() < limit);
            if page.hidden == 0
                && (is_last
                    || stated_total(reply, pointer)
                        .is_some_and(|total| total > listing.listed.len() || !promises))
            {
                let known = self.known.entry(self.look.address.scope(&ask.segments)).or_default();
                if !is_covered(known, demand) {
                    known.push(demand.tests.clone());
                }
            }
            if self.frame.as_ref().is_some_and(|frame| frame.reproduces(paging, reply, pointer)) {
                self.query.record_ordinals.push(listing.call.ordinal);
                self.lines.insert(
                    ask.line.clone(),
                    Line { base: listing.call.reply.clone(), members: Members::Queried(page.hidden) },
                );
            }
        }
    }

    /// Whether another list's roles and frame give what this one recorded.
    pub fn suits(&self, dialect: &Dialect, frame: &Frame, sources: &Sources<'_>, tool: ToolId) -> bool {
        let calls: Vec<_> = sources
            .latest(tool)
            .into_iter()
            .filter(|call| self.query.record_ordinals.contains(&call.ordinal))
            .take(FRAMING_LINES)
            .collect();
        listings(sources, &self.look, &calls).iter().all(|listing| {
            let (ask, last) = (&listing.call.ask, listing.listed.last().map(|&at| listing.rows.keys[at]));
            let selected = dialect
                .demand(ask)
                .ok()
                .and_then(|demand| Some((dialect.select(&demand, &listing.rows)?, demand)));
            selected.is_some_and(|(page, demand)| {
                frame.reproduces(
                    &Paging { ask, dialect, demand: &demand, page: &page, last },
                    &listing.call.reply,
                    &self.look.pointer,
                )
            })
        })
    }

    pub fn show(&self, ask: &Ask, store: &Store) -> Result<Shown, Refusal> {
        let (collection, rows) =
            rows(&self.look, ask, store).ok_or_else(|| Refusal::unseen("this collection"))?;
        let (line, dialect) = (self.lines.get(&ask.line), &self.query.dialect);
        let is_extended = self.look.rules == Rules::Extended;
        let (demand, page) = match line.map(|line| &line.members) {
            Some(Members::All) => {
                (Demand::default(), Page { matches: (0..rows.keys.len()).collect(), ..Page::default() })
            }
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
                        matches: keys.iter().filter_map(|key| indexes.get(key).copied()).collect(),
                        ..Page::default()
                    },
                )
            }
            _ => self.queried(ask, &rows, store)?,
        };
        let place = |&at: &usize| Place { collection: collection.clone(), key: rows.keys[at].clone() };
        if store.unsettled.contains(&collection)
            || store.unlistable.contains(&collection)
            || (!store.unsettled.is_empty() && page.matches.iter().any(|at| store.is_unsettled(&place(at))))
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
            (Some(Line { members: Members::Queried(_), .. }) | None, Some(frame)) => {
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
        let is_recorded = matches!(line, Some(Line { members: Members::Recorded(_), .. }));
        let is_whole = !is_recorded
            && demand.tests.is_empty()
            && places.len() == page.total()
            && self.look.address.keys.is_empty();
        Ok(Shown { reply, places, whole: is_whole.then_some(collection) })
    }

    fn queried(&self, ask: &Ask, rows: &Rows<'_>, store: &Store) -> Result<(Demand, Page), Refusal> {
        let dialect = &self.query.dialect;
        let demand = dialect.demand(ask)?;
        if self.odd.contains(&ask.line) || (self.look.projection.matches(ask) && demand.selection.is_none()) {
            return Err(Refusal::unseen("how this query changes the form of each entity"));
        }
        let mut page =
            dialect.select(&demand, rows).ok_or_else(|| Refusal::unseen("how this query pages or sorts"))?;
        if self.look.rules == Rules::Standard {
            return Ok((demand, page));
        }
        dialect.check_search(ask, &demand, rows)?;
        if let Some(field) =
            rows.fields.first().and_then(|row| demand.tests.iter().find_map(|test| test.misfit(row)))
        {
            return Err(Refusal::new(
                "unknown-query",
                format!("`{}` is compared with something that is no number", field.dotted()),
            ));
        }
        if demand.page.is_some_and(|index| index > 0)
            && page.listed().is_empty()
            && !self.lines.contains_key(&ask.line)
        {
            return Err(Refusal::unseen("the answer for a page past the last"));
        }
        let address = &self.look.address;
        let scopes = [Some(address.scope(&ask.segments)), address.collection(&ask.segments)];
        let is_known = scopes.iter().flatten().any(|own| {
            store.is_own(own) || self.known.get(own).is_some_and(|known| is_covered(known, &demand))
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
        let body =
            counts.fold(base.body.json().cloned().unwrap_or_default(), |body, (path, count)| {
                match path.get(&body) {
                    Some(like) => path.put(&body, Some(like.alike(&count.to_string()))),
                    None => body,
                }
            });
        let is_same = base
            .body
            .json()
            .and_then(|own| self.look.pointer.get(own)?.list())
            .is_some_and(|own| own.len() == items.len());
        Reply {
            headers: if is_same { base.headers.clone() } else { Vec::new() },
            ..base.with(self.look.pointer.put(&body, Some(items.into())))
        }
    }
}

fn is_covered(known: &[Vec<Test>], demand: &Demand) -> bool {
    known.iter().any(|tests| tests.iter().all(|test| demand.tests.contains(test)))
}

/// The collection that a path names, and those of its entities that the path admits.
fn rows<'s>(look: &Look, ask: &Ask, store: &'s Store) -> Option<(Name, Rows<'s>)> {
    let collection = look
        .address
        .collection(&ask.segments)
        .filter(|own| store.collections.contains_key(own) || store.is_own(own))?;
    let admitted =
        store.entities(&collection).filter(|(_, entity)| look.address.admits(&ask.segments, &entity.fields));
    let (keys, fields) = admitted.map(|(key, entity)| (key, &*entity.fields)).unzip();
    Some((collection, Rows { keys, fields }))
}

/// Those of the calls that list only held entities, each once.
fn listings<'s>(sources: &'s Sources<'_>, look: &Look, calls: &[&'s Call]) -> Vec<Listing<'s>> {
    let (kind, mut shared) = (&sources.types.all[look.address.kind], Map::default());
    let listing = |&call: &&'s Call| {
        let (rows, indexes): &(Rc<Rows<'s>>, Map<&Name, usize>) =
            shared.entry(call.ask.location()).or_insert_with(|| {
                let rows =
                    rows(look, &call.ask, &sources.initial.store).map(|(_, rows)| rows).unwrap_or_default();
                let indexes = rows.keys.iter().copied().zip(0..).collect();
                (rows.into(), indexes)
            });
        let shown = look.pointer.get(call.answer()?)?.list()?;
        let mut listed = Set::default();
        for item in shown {
            // A selection of fields may leave the identity out.
            let is_like = |at: &usize| {
                !listed.contains(at)
                    && item.members().all(|(name, own)| rows.fields[*at].get(name) == Some(own))
            };
            let at = match kind.key(item.object()?) {
                Some(key) => *indexes.get(&key)?,
                None => (0..rows.keys.len()).find(is_like)?,
            };
            listed.insert(at).then_some(())?;
        }
        Some(Listing { call, shown, rows: Rc::clone(rows), listed: listed.into_iter().collect() })
    };
    calls.iter().filter_map(listing).collect()
}

fn is_rendered(look: &Look, listing: &Listing<'_>, store: &Store) -> bool {
    is_rendered_as(look, listing, store, &Demand::default())
}

fn is_rendered_as(look: &Look, listing: &Listing<'_>, store: &Store, demand: &Demand) -> bool {
    let entities =
        look.address.collection(&listing.call.ask.segments).and_then(|own| store.collections.get(&own));
    listing.listed.iter().zip(listing.shown).all(|(&at, recorded)| {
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
            || (counts_items(path.last()) && count(value).is_some_and(|own| own != listing.listed.len()))
    };
    listing.listed.iter().copied().eq(0..listing.rows.keys.len())
        && listing.call.ask.query.iter().all(|pair| names::only_pages(&pair.name))
        && listing.call.answer().is_some_and(|answer| !beside(answer, pointer, 2).iter().any(says_more))
        && stated_total(&listing.call.reply, pointer).is_none_or(|total| total == listing.listed.len())
}

/// The members so named that have each call's number.
fn members_equal_to<'c>(
    mut counts: impl Iterator<Item = (&'c Call, usize)> + Clone,
    pointer: &Path,
    is_named: fn(&str) -> bool,
) -> Vec<Path> {
    let all = counts.clone();
    let first = counts.next().and_then(|(call, _)| call.answer());
    let paths =
        first.map(|own| beside(own, pointer, 2)).unwrap_or_default().into_iter().map(|(path, _)| path);
    let has = |path: &Path| {
        all.clone().all(|(call, wanted)| call.answer().and_then(|own| count(path.get(own)?)) == Some(wanted))
    };
    paths.filter(|path| is_named(path.last()) && has(path)).collect()
}

/// The page size that the answers state where their requests have none.
fn stated_limit(listings: &[&Listing<'_>], pointer: &Path) -> Option<usize> {
    let limits = |name: &str| names::limits(name, Rules::Extended);
    let unlimited = listings.iter().filter(|own| !own.call.ask.query.iter().any(|pair| limits(&pair.name)));
    let mut stated = unlimited.filter_map(|own| {
        let members = beside(own.call.answer()?, pointer, 3);
        let is_limit = |path: &Path| limits(path.last()) && !counts_items(path.last());
        let stated = members.iter().filter(|(path, _)| is_limit(path)).find_map(|(_, value)| count(value));
        let links = members
            .iter()
            .filter_map(|(_, value)| value.str())
            .chain(header_links(&own.call.reply).map(|(_, url)| url));
        let mut pairs = links
            .filter_map(|own| own.split_once('?'))
            .flat_map(|(_, query)| form_urlencoded::parse(query.as_bytes()));
        let linked = || pairs.find(|(name, _)| limits(name))?.1.parse().ok();
        stated.or_else(linked).filter(|&limit| limit >= own.listed.len().max(1))
    });
    let first = stated.next()?;
    stated.all(|own| own == first).then_some(first)
}
