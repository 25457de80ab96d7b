//! What a list's answer has beside its items, in body and headers, as a function of the page.

mod fill;

use alloc::collections::BTreeSet;

use afterwire_base::prelude::*;
use fill::{ALWAYS, Fill, UNFILTERED, When};
use serde::Serialize;

use crate::state::data::call::{Ask, Body, Refusal, Reply};
use crate::state::data::path::Path;
use crate::state::data::text::{is_among, plain_link, words};
use crate::state::data::value::{Json, Map, Name, Set};
use crate::state::query::{Demand, Dialect, Page};
use crate::state::reads::envelope::{beside, count, counts_items, counts_page};
use crate::state::reads::links::{Relation, Style, header_links};

/// How many sets of parameters are tried one by one, where no frame suits them all.
const MOST_GROUPS: usize = 40;

/// A request, and the page that it selects.
pub struct Paging<'p> {
    pub ask: &'p Ask,
    pub dialect: &'p Dialect,
    pub demand: &'p Demand,
    pub page: &'p Page,
    /// The identity of its last item.
    pub last: Option<&'p Name>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Spot {
    Body(Path),
    Header(Name),
    /// One relation of the `Link` header.
    Link(Name),
    Status,
}

#[derive(Debug, Clone, Serialize)]
struct Slot {
    at: Spot,
    when: [When; 2],
    fill: Fill,
    otherwise: Option<Json>,
}

#[derive(Clone, Serialize)]
pub struct Frame {
    slots: Vec<Slot>,
    #[serde(skip)]
    base: Reply,
    /// What no recording was, though some member looks as if it would then change.
    #[serde(skip)]
    unseen: Vec<When>,
    /// The parameters that change the answer in a way that no slot gives.
    #[serde(skip)]
    unframed: Set<Name>,
}

impl Spot {
    fn words(&self) -> Set<String> {
        match self {
            // The last step says the most, unless it only says that this is a link.
            Self::Body(path) if path.0.len() > 1 && !is_among(path.last(), "href url") => {
                words(path.last())
            }
            Self::Body(path) => words(&path.dotted()),
            Self::Header(name) | Self::Link(name) => words(name),
            Self::Status => Vec::new(),
        }
        .into_iter()
        .collect()
    }
}

fn spots(reply: &Reply, pointer: &Path) -> Map<Spot, Json> {
    let body = reply
        .body
        .json()
        .map(|body| beside(body, pointer, 4))
        .unwrap_or_default();
    let headers = reply
        .headers
        .iter()
        .filter(|(name, _)| !["link", "content-location"].contains(&&**name));
    let body = body
        .into_iter()
        .map(|(path, value)| (Spot::Body(path), value.clone()));
    let links =
        header_links(reply).map(|(relation, url)| (Spot::Link(relation.into()), url.into()));
    body.chain(headers.map(|(name, value)| (Spot::Header(name.clone()), Json::Text(value.clone()))))
        .chain(links)
        .chain([(Spot::Status, i64::from(reply.status).into())])
        .collect()
}

/// How many matches an answer says that there are.
pub fn stated_total(reply: &Reply, pointer: &Path) -> Option<usize> {
    let totals = spots(reply, pointer)
        .into_iter()
        .filter_map(|(spot, value)| match &spot {
            Spot::Header(name) if name.ends_with("range") => {
                value.str()?.rsplit_once('/')?.1.parse().ok()
            }
            Spot::Header(name) => count(&value).filter(|_| counts_items(name)),
            Spot::Body(path) => {
                count(&value).filter(|_| counts_items(path.last()) && !counts_page(path.last()))
            }
            Spot::Link(_) | Spot::Status => None,
        });
    totals.max()
}

impl Frame {
    /// Leaves out the parameters with which something in the answers is no function of the page.
    pub fn learn(
        lines: &[(Paging<'_>, &Reply)],
        pointer: &Path,
        minted: &Set<Name>,
        styles: &[Style],
    ) -> Option<Self> {
        let of = |lines: &[&(Paging<'_>, &Reply)]| Self::of(lines, pointer, minted, styles);
        of(&Vec::from_iter(lines)).or_else(|| {
            let mut groups = Map::<BTreeSet<&Name>, Vec<_>>::default();
            lines.iter().for_each(|line| {
                groups
                    .entry(line.0.ask.query.iter().map(|pair| &pair.name).collect())
                    .or_default()
                    .push(line)
            });
            groups.sort_by_cached_key(|names, _| names.len());
            let (mut kept, mut frame, mut unframed) = (Vec::new(), None, Set::default());
            for (names, group) in groups.into_iter().take(MOST_GROUPS) {
                match of(&[&kept[..], &group].concat()) {
                    Some(wider) => (frame, _) = (Some(wider), kept.extend(group)),
                    None => unframed.extend(names.into_iter().cloned()),
                }
            }
            unframed.retain(|name| {
                !kept
                    .iter()
                    .flat_map(|(paging, _)| &paging.ask.query)
                    .any(|pair| pair.name == *name)
            });
            frame.map(|frame| Self { unframed, ..frame })
        })
    }

    fn of(
        lines: &[&(Paging<'_>, &Reply)],
        pointer: &Path,
        minted: &Set<Name>,
        styles: &[Style],
    ) -> Option<Self> {
        let values: Vec<_> = lines
            .iter()
            .map(|(_, reply)| spots(reply, pointer))
            .collect();
        let mut slots = Vec::<Slot>::new();
        let mut all: Set<_> = values.iter().flat_map(Map::keys).collect();
        all.sort_by_key(|spot| !matches!(spot, Spot::Link(name) if &**name == "first"));
        for spot in all
            .into_iter()
            .filter(|spot| !matches!(spot, Spot::Body(path) if minted.contains(&path.0[0])))
        {
            let cases: Vec<_> = lines
                .iter()
                .zip(&values)
                .map(|((paging, _), own)| (paging, own.get(spot)))
                .collect();
            let mut words = spot.words();
            let is_filtered = |own: &Spot| {
                own.words()
                    .iter()
                    .any(|word| is_among(word, "filter filtered"))
            };
            if words.contains("total")
                && !is_filtered(spot)
                && values.iter().flat_map(Map::keys).any(is_filtered)
            {
                words.insert(UNFILTERED.to_owned());
            }
            // An application that has no link to the first page on that page has none to the last on the last.
            let mirrors = slots.iter().any(|own| {
                matches!(own.fill, Fill::Link(Relation::First, ..))
                    && own.when[1] == When::HasPrevious
            });
            let likeliest = match () {
                () if words.iter().any(|word| is_among(word, "next more"))
                    || (words.contains("last") && mirrors) =>
                {
                    When::HasNext
                }
                () if words.iter().any(|word| is_among(word, "prev previous")) => When::HasPrevious,
                () if matches!(spot, Spot::Link(_)) => When::Several,
                () if matches!(spot, Spot::Status) => When::Partial,
                () if words.contains("from") || words.contains("to") => When::HasItems,
                () => When::Always,
            };
            slots.push(Slot::learn(spot, &words, &cases, likeliest, styles)?);
        }
        let is_steady = |slot: &Slot, hints: &str| {
            matches!(slot.fill, Fill::Fixed(_))
                && slot.at.words().iter().any(|own| is_among(own, hints))
        };
        let unseen = [
            (When::HasNext, "next more last cursor token"),
            (When::HasPrevious, "prev previous first"),
        ]
        .into_iter()
        .filter(|(when, hints)| {
            !lines.iter().any(|(paging, _)| when.holds(paging))
                && slots.iter().any(|slot| is_steady(slot, hints))
        });
        let unseen = unseen.map(|(when, _)| when).collect();
        Some(Self {
            base: lines.first()?.1.clone(),
            unseen,
            unframed: Set::default(),
            slots,
        })
    }

    pub fn around(
        &self,
        items: Json,
        pointer: &Path,
        paging: &Paging<'_>,
    ) -> Result<Reply, Refusal> {
        let unseen = || Refusal::unseen("how the application describes such a page");
        if self.unseen.iter().any(|when| when.holds(paging))
            || paging
                .ask
                .query
                .iter()
                .any(|pair| self.unframed.contains(&pair.name))
        {
            return Err(unseen());
        }
        let mut body = pointer.put(self.base.body.json().unwrap_or(&Json::Null), Some(items));
        let (mut headers, mut links, mut filled) = (Vec::new(), Vec::new(), Vec::new());
        let mut status = self.base.status;
        for slot in &self.slots {
            let value = slot.value(paging).ok_or_else(unseen)?;
            match (&slot.at, value) {
                (Spot::Status, Some(own)) => {
                    status = own.integer().map_or(status, |own| own as u16)
                }
                (Spot::Body(path), None) => body = path.pruned(&body),
                (Spot::Body(path), value) => filled.push((path, value)),
                (Spot::Header(name), Some(Json::Text(value))) => {
                    headers.push((name.clone(), value))
                }
                (Spot::Link(relation), Some(Json::Text(url))) => {
                    links.push(format!("<{url}>; rel=\"{relation}\""))
                }
                _ => {}
            }
        }
        // After the removals, since one page may have an object where another has null.
        body = filled
            .into_iter()
            .fold(body, |body, (path, value)| path.put(&body, value));
        headers.extend((!links.is_empty()).then(|| ("link".into(), links.join(", ").into())));
        Ok(Reply {
            status,
            headers,
            body: Body::Json(body),
            ..self.base.clone()
        })
    }

    /// Whether it gives a recording's body and headers.
    pub fn reproduces(&self, paging: &Paging<'_>, reply: &Reply, pointer: &Path) -> bool {
        let recorded = spots(reply, pointer);
        let is_given = |slot: &Slot| {
            slot.is_dropped()
                || slot.value(paging).is_some_and(|value| {
                    value.as_ref().map(plain_link) == recorded.get(&slot.at).map(plain_link)
                })
        };
        self.slots.iter().all(is_given)
            && self.base.body.json().map(Json::type_name) == reply.body.json().map(Json::type_name)
    }
}

impl Slot {
    fn learn(
        spot: &Spot,
        words: &Set<String>,
        cases: &[(&Paging<'_>, Option<&Json>)],
        likeliest: When,
        styles: &[Style],
    ) -> Option<Self> {
        let conditions = [
            likeliest,
            When::Always,
            When::HasNext,
            When::HasPrevious,
            When::Several,
            When::HasItems,
        ];
        let whens = conditions.into_iter().flat_map(|own| {
            [When::Always, When::Paged, When::Numbered].map(|gate| [gate, own.clone()])
        });
        let asked = cases
            .iter()
            .find(|(_, value)| value.is_some())
            .into_iter()
            .flat_map(|(paging, _)| &paging.ask.query);
        let whens = whens.chain(asked.map(|pair| [When::Asked(pair.name.clone()), When::Always]));
        let slot = |when: [When; 2], is_known: bool| {
            let (inside, outside): (Vec<_>, Vec<_>) = cases
                .iter()
                .partition(|(paging, _)| when.iter().all(|own| own.holds(paging)));
            let otherwise = outside.first().and_then(|&&(_, value)| value);
            let &&(paging, value) = inside
                .first()
                .filter(|_| outside.iter().all(|(_, value)| *value == otherwise))?;
            let value = value?;
            let fits = |fill: &Fill, read: fn(&Json) -> Json| {
                inside.iter().all(|(paging, value)| {
                    value.is_some() && fill.of(paging).as_ref().map(read) == value.map(read)
                })
            };
            let fill = match is_known {
                true => {
                    // Spelled as recorded if that can be, and else with the same meaning.
                    let fills = Fill::candidates(words, value, paging, styles);
                    [Json::clone, plain_link]
                        .into_iter()
                        .find_map(|read| fills.iter().find(|fill| fits(fill, read)))?
                        .clone()
                }
                false => Some(Fill::Unknown).filter(|_| !outside.is_empty())?,
            };
            // Where every recording met the condition, a flag is still known to have an opposite.
            let opposite = if let (Json::Bool(own), true) = (value, outside.is_empty()) {
                Some(Json::Bool(!own))
            } else {
                None
            };
            let is_guess = outside.is_empty() && matches!(spot, Spot::Body(_)) && when != ALWAYS;
            let otherwise = otherwise
                .cloned()
                .or(opposite)
                .or(is_guess.then_some(Json::Null));
            Some(Self {
                at: spot.clone(),
                when,
                fill,
                otherwise,
            })
        };
        // A header that cannot be made is left out, as a client can do without it.
        let dropped = || {
            (!words.contains("total")).then(|| Self {
                at: spot.clone(),
                when: ALWAYS,
                fill: Fill::Fixed(Json::Null),
                otherwise: None,
            })
        };
        let known = whens.clone().find_map(|when| slot(when, true));
        known
            .or_else(|| dropped().filter(|_| matches!(spot, Spot::Header(_))))
            .or_else(|| whens.clone().find_map(|when| slot(when, false)))
    }

    fn is_dropped(&self) -> bool {
        matches!(
            (&self.at, &self.fill),
            (Spot::Header(_), Fill::Fixed(Json::Null))
        )
    }

    /// The outer `None` is for a value that cannot be made, and the inner for one that is absent.
    fn value(&self, paging: &Paging<'_>) -> Option<Option<Json>> {
        if self.when.iter().all(|own| own.holds(paging)) {
            self.fill.of(paging).map(Some)
        } else {
            Some(self.otherwise.clone())
        }
    }
}
