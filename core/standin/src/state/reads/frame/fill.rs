//! What one member or header of a page may be made of, and when.

use afterwire_base::prelude::*;
use serde::Serialize;

use super::Paging;
use crate::state::data::text::is_among;
use crate::state::data::value::{Json, Name, Set};
use crate::state::query::Role;
use crate::state::reads::envelope::count;
use crate::state::reads::links::{Relation, Style};

/// Something that is true of some pages.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum When {
    Always,
    /// The request has a limit or a page.
    Paged,
    /// The request has a page's number.
    Numbered,
    HasNext,
    HasPrevious,
    /// There is more than one page.
    Several,
    HasItems,
    /// Not every match is on the page.
    Partial,
    /// The request has this parameter.
    Asked(Name),
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Figure {
    Total,
    /// The whole collection, whatever the filters.
    Held,
    Listed,
    Pages,
    /// The same, but 1 for an empty list.
    PagesOrOne,
    Page,
    NextPage,
    PreviousPage,
    Limit,
    Offset,
    NextOffset,
    /// The first item's number, from 1.
    From,
    To,
}

pub(super) const ALWAYS: [When; 2] = [When::Always, When::Always];

/// Hints at a total that stands beside a count of what the filters admit.
pub(super) const UNFILTERED: &str = "unfiltered";

/// Each figure, and the words that hint at it. The first that a name has all the words of is tried first.
const FIGURES: [(Figure, &[&str]); 14] = [
    (Figure::Held, &[UNFILTERED]),
    (Figure::NextOffset, &["next", "offset start skip"]),
    (Figure::NextPage, &["next"]),
    (Figure::PreviousPage, &["prev previous"]),
    (Figure::Pages, &["pages totalpages pagecount"]),
    (Figure::Pages, &["page", "count"]),
    (Figure::PagesOrOne, &["last total count", "page pages"]),
    (Figure::Limit, &["limit per perpage size take max"]),
    (
        Figure::Total,
        &["total count totalcount items found hits matched"],
    ),
    (Figure::Page, &["page number current"]),
    (Figure::Offset, &["offset skip start"]),
    (Figure::From, &["from"]),
    (Figure::To, &["to end"]),
    (
        Figure::Listed,
        &["count size length returned number results"],
    ),
];

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Fill {
    Fixed(Json),
    /// As a string if so marked.
    Figure(Figure, bool),
    /// What stands before the request's path, and how much of that path it replaces.
    Link(Relation, Name, usize, #[serde(skip)] Style),
    /// The same, without a query.
    Path(Name, usize),
    /// `0-4/12` after a unit, as in `Content-Range`, with the total or with `*`.
    Range(Name, bool),
    LastIdentity,
    /// The value of a query parameter.
    Asked(Name),
    Segment(usize),
    /// Such as an opaque cursor.
    Unknown,
}

impl When {
    pub(super) fn holds(&self, paging: &Paging<'_>) -> bool {
        match self {
            Self::Always => true,
            Self::Paged => paging.demand.is_paged(),
            Self::Numbered => paging.demand.page.is_some(),
            Self::HasNext => paging.page.has_next(),
            Self::HasPrevious => paging.page.start > 0,
            Self::Several => paging.page.page_count() > 1,
            Self::Asked(name) => paging.ask.query.iter().any(|pair| pair.name == *name),
            Self::Partial => paging.page.listed().len() < paging.page.total(),
            Self::HasItems => !paging.page.listed().is_empty(),
        }
    }
}

impl Figure {
    fn of(self, paging: &Paging<'_>) -> Option<usize> {
        let page = paging.page;
        let numbering = paging.dialect.roles.values().find_map(|own| {
            if let Role::Page { first } = own {
                Some(*first)
            } else {
                None
            }
        });
        let (number, end) = (
            page.index().saturating_add(numbering.unwrap_or(1) as usize),
            page.start.saturating_add(page.listed().len()),
        );
        Some(match self {
            Self::Total => page.total(),
            Self::Held => page.drawn_from + page.hidden,
            Self::Listed => page.listed().len(),
            Self::Pages => page.page_count(),
            Self::PagesOrOne => page.page_count().max(1),
            Self::Page => number,
            Self::NextPage => number.checked_add(1)?,
            Self::PreviousPage => number.checked_sub(1)?,
            Self::Limit => page.limit?,
            Self::Offset => page.start,
            Self::NextOffset | Self::To => end,
            Self::From => page.start.checked_add(1)?,
        })
    }
}

impl Fill {
    pub(super) fn of(&self, paging: &Paging<'_>) -> Option<Json> {
        let (ask, page) = (paging.ask, paging.page);
        Some(match self {
            Self::Fixed(value) => value.clone(),
            Self::Figure(figure, true) => figure.of(paging)?.to_string().into(),
            Self::Figure(figure, false) => (figure.of(paging)? as i64).into(),
            Self::Link(relation, base, cut, style) => format!(
                "{base}{}{}",
                ask.path.get(*cut..)?,
                style.query(*relation, paging)?
            )
            .into(),
            Self::Path(base, cut) => format!("{base}{}", ask.path.get(*cut..)?).into(),
            Self::Range(unit, has_total) => {
                let last = page
                    .listed()
                    .len()
                    .checked_sub(1)
                    .map(|last| page.start + last);
                let span = last.map_or("*".into(), |last| format!("{}-{last}", page.start));
                format!(
                    "{unit}{span}/{}",
                    if *has_total {
                        page.total().to_string()
                    } else {
                        "*".into()
                    }
                )
                .into()
            }
            Self::LastIdentity => Json::Text(paging.last?.clone()),
            Self::Asked(name) => Json::Text(
                ask.query
                    .iter()
                    .find(|pair| pair.name == *name)?
                    .value
                    .clone(),
            ),
            Self::Segment(at) => Json::Text(ask.segments.get(*at)?.clone()),
            Self::Unknown => return None,
        })
    }

    /// What may have made `value`, the likeliest first.
    pub(super) fn candidates(
        words: &Set<String>,
        value: &Json,
        paging: &Paging<'_>,
        styles: &[Style],
    ) -> Vec<Self> {
        let is_hinted = |hints: &[&str]| {
            hints
                .iter()
                .all(|hint| words.iter().any(|word| is_among(word, hint)))
        };
        let (hinted, others): (Vec<_>, Vec<_>) = FIGURES
            .into_iter()
            .filter(|_| count(value).is_some())
            .partition(|(_, own)| is_hinted(own));
        let figure = |(figure, _)| Self::Figure(figure, value.str().is_some());
        let mut fills: Vec<_> = hinted.into_iter().map(figure).collect();
        let (text, ask) = (value.str().unwrap_or_default(), paging.ask);
        let target = text.split('?').next().unwrap_or_default();
        let cuts = ask
            .path
            .match_indices('/')
            .flat_map(|(at, _)| [at, at + 1])
            .filter(|&cut| cut < ask.path.len());
        let mut bases = cuts.filter_map(|cut| Some((target.strip_suffix(&ask.path[cut..])?, cut)));
        if let Some((base, cut)) = bases
            .next()
            .filter(|_| text.contains(['/', '?']) || is_hinted(&["href url"]))
            .or(text.starts_with('?').then_some(("", ask.path.len())))
        {
            let links = Relation::named(words).into_iter().flat_map(|relation| {
                styles
                    .iter()
                    .map(move |&style| Self::Link(relation, base.into(), cut, style))
            });
            fills.extend(links.chain([Self::Path(base.into(), cut)]));
        }
        if words.contains("range") {
            let unit: Name = text[..text
                .find(|c: char| c.is_ascii_digit() || c == '*')
                .unwrap_or(0)]
                .into();
            fills.extend([true, false].map(|has_total| Self::Range(unit.clone(), has_total)));
        }
        fills.extend(is_hinted(&["cursor after next last marker"]).then_some(Self::LastIdentity));
        fills.extend(
            (0..ask.segments.len())
                .map(Self::Segment)
                .chain([Self::Fixed(value.clone())]),
        );
        fills.extend(ask.query.iter().map(|pair| Self::Asked(pair.name.clone())));
        fills.extend(others.into_iter().map(figure));
        fills
    }
}
