//! Links from one page of a list to another, as an application spells them.

use afterwire_base::prelude::*;
use serde::Serialize;

use super::Sources;
use super::frame::Paging;
use crate::state::data::call::{Ask, Reply, encoded};
use crate::state::data::path::Path;
use crate::state::data::value::{Name, Set};
use crate::state::query::{Role, names};

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Relation {
    Next,
    Previous,
    First,
    Last,
    Current,
}

/// Where the paging parameters stand among the others.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Arrangement {
    AsSent,
    Sorted,
    PagingFirst,
    PagingLast,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Style {
    arrangement: Arrangement,
    /// Whether a link to the first page leaves its number out.
    drops_first: bool,
    /// Whether it states the limit that the request left to the default.
    adds_limit: bool,
    /// Whether it has the page, and none of the other parameters.
    drops_others: bool,
    /// Whether the other parameters are encoded anew.
    encodes: bool,
}

impl Style {
    /// Every style, the likeliest first: what one list's links show is taken to hold for all.
    pub fn ranked(sources: &Sources<'_>) -> Vec<Self> {
        let (mut drops_first, mut is_sorted) = (false, true);
        let lists = sources
            .types
            .readers()
            .filter(|(_, reader)| !reader.is_item && sources.is_extended());
        for call in lists.flat_map(|(tool, _)| sources.latest(tool).into_iter().take(50)) {
            let leaves = call
                .answer()
                .map(|own| Path::leaves(own, 3))
                .unwrap_or_default();
            let texts = leaves
                .iter()
                .filter_map(|(_, own)| own.str())
                .chain(header_links(&call.reply).map(|(_, url)| url));
            for link in texts.filter(|text| {
                text.split('?')
                    .next()
                    .is_some_and(|own| own.ends_with(&*call.ask.path))
            }) {
                let query = link.split_once('?').map_or("", |(_, query)| query);
                let linked: Vec<_> = form_urlencoded::parse(query.as_bytes())
                    .map(|(name, _)| name)
                    .collect();
                let counts = |name: &str| {
                    names::pages(name, sources.timeline.rules)
                        || names::offsets(name, sources.timeline.rules)
                };
                drops_first |= call.ask.query.iter().any(|own| counts(&own.name))
                    && !linked.iter().any(|name| counts(name));
                is_sorted &= linked.is_sorted();
            }
        }
        let mut arrangements = [
            Arrangement::AsSent,
            Arrangement::Sorted,
            Arrangement::PagingFirst,
            Arrangement::PagingLast,
        ];
        arrangements.swap(0, usize::from(is_sorted));
        let styles = arrangements.into_iter().flat_map(|arrangement| {
            (0..16).map(move |bits| Self {
                arrangement,
                drops_first: drops_first != (bits & 1 > 0),
                adds_limit: bits & 2 > 0,
                drops_others: bits & 8 > 0,
                // To sort a query is to have taken it apart.
                encodes: (arrangement == Arrangement::Sorted) != (bits & 4 > 0),
            })
        });
        styles.collect()
    }

    /// The query of a link, with its `?`.
    pub fn query(self, relation: Relation, paging: &Paging<'_>) -> Option<String> {
        let (page, dialect, ask): (_, _, &Ask) = (paging.page, paging.dialect, paging.ask);
        let spelled = |own: &crate::state::data::call::Pair| {
            if self.encodes {
                encoded(&own.name, &own.value)
            } else {
                own.raw.to_string()
            }
        };
        let mut pairs: Vec<(Name, String)> = ask
            .query
            .iter()
            .map(|own| (own.name.clone(), spelled(own)))
            .collect();
        if relation != Relation::Current {
            let limit = page.limit?;
            let start = match relation {
                Relation::Next => page.start.saturating_add(limit),
                Relation::Previous => page.start.saturating_sub(limit),
                Relation::Last => page.page_count().saturating_sub(1) * limit,
                Relation::First | Relation::Current => 0,
            };
            let counts = |role: &Role| matches!(role, Role::Page { .. } | Role::Offset);
            let sent = dialect
                .roles
                .iter()
                .find(|&(name, role)| counts(role) && pairs.iter().any(|(own, _)| own == name));
            let (counter, role) = sent.or_else(|| dialect.named(counts))?;
            let count = if let Role::Page { first } = role {
                start.checked_div(limit)? + *first as usize
            } else {
                start
            };
            let limiter = dialect
                .named(|role| *role == Role::Limit)
                .filter(|_| self.adds_limit);
            for (name, value) in limiter
                .map(|(name, _)| (name, limit))
                .into_iter()
                .chain([(counter, count)])
            {
                let pair = (name.clone(), encoded(name, &value.to_string()));
                match pairs.iter_mut().find(|(own, _)| own == name) {
                    Some(own) if own.0.contains('[') && !self.encodes => {
                        own.1 = format!("{}={value}", own.1.split('=').next()?)
                    }
                    Some(own) => *own = pair,
                    None => pairs.push(pair),
                }
            }
            pairs.retain(|(name, _)| {
                if name == counter {
                    start > 0 || !self.drops_first
                } else {
                    !self.drops_others
                }
            });
        }
        let pages = |name: &Name| dialect.roles.get(name).is_some_and(Role::pages);
        match self.arrangement {
            Arrangement::AsSent => {}
            Arrangement::Sorted => pairs.sort_by(|own, other| own.0.cmp(&other.0)),
            Arrangement::PagingFirst => pairs.sort_by_key(|(name, _)| !pages(name)),
            Arrangement::PagingLast => pairs.sort_by_key(|(name, _)| pages(name)),
        }
        let marks = core::iter::once('?').chain(core::iter::repeat('&'));
        Some(
            marks
                .zip(&pairs)
                .map(|(mark, (_, pair))| format!("{mark}{pair}"))
                .collect(),
        )
    }
}

/// The relations and URLs of a `Link` header.
pub fn header_links(reply: &Reply) -> impl Iterator<Item = (&str, &str)> {
    reply
        .header("link")
        .into_iter()
        .flat_map(|own| own.split('<').skip(1))
        .filter_map(|link| {
            let (url, rest) = link.split_once('>')?;
            let relation = rest.split_once("rel=")?.1.trim_start_matches('"');
            Some((relation.split(['"', ',', ';']).next()?, url))
        })
}

impl Relation {
    /// The relations, with those that `words` name first.
    pub fn named(words: &Set<String>) -> Vec<Self> {
        let all = [
            (Self::Next, "next"),
            (Self::Previous, "prev previous"),
            (Self::First, "first"),
            (Self::Last, "last"),
            (Self::Current, "self current href url"),
        ];
        let mut all = all.to_vec();
        all.sort_by_key(|(_, names)| !names.split(' ').any(|name| words.contains(name)));
        all.into_iter().map(|(relation, _)| relation).collect()
    }
}
