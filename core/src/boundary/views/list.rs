//! The records that a filter admits, in some order.

use core::cmp::Ordering;

use afterwire_analysis::filter::Filter;
use afterwire_analysis::passes;
use afterwire_base::json;
use afterwire_base::prelude::*;
use afterwire_capture::rows::Row;
use afterwire_capture::source::Source;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::page::{self, Coverage};
use super::{Derivation, Derive};

/// A page of the headlines of the records that match.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListView {
    /// As in DevTools: `method:POST status:5xx domain:*.example.com mime:json larger-than:10k time:>500ms is:failed
    /// header:name=value body:text`, `/regex/` or a word of the URL. `-` negates; `or` and parentheses combine.
    #[serde(default)]
    pub filter: String,
    /// `time` and `size` put the greatest first.
    #[serde(default)]
    pub sort: Option<Sort>,
    /// The other way round.
    #[serde(default)]
    pub reverse: bool,
    /// How many to skip.
    #[serde(default)]
    pub offset: u64,
    /// The most to give.
    #[serde(default = "page::default_limit::<50>")]
    pub limit: u64,
}

/// What to put records in order by. Those of which it is unknown come last, and equal ones keep their order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Sort {
    /// The slowest first.
    Time,
    /// The largest response first.
    Size,
    /// The earliest first.
    Started,
    /// The lowest first.
    Status,
    /// Alphabetically, like those below.
    Method,
    /// Or an event's name.
    Url,
    /// The response's media type.
    Type,
}

/// A record's place in an order.
#[derive(PartialEq, PartialOrd)]
pub(crate) enum Rank {
    Figure(f64),
    Text(Box<str>),
}

impl Sort {
    pub(crate) fn rank(sort: Option<Self>, row: &Row<'_>) -> Option<Rank> {
        let text = |text: Option<&str>| text.map(|text| Rank::Text(text.into()));
        let figure = match (sort, row) {
            (Some(Self::Url), Row::Event(event)) => return text(event.name.as_deref()),
            (Some(Self::Started | Self::Time), Row::Event(event)) => event.time,
            (None, _) | (_, Row::Event(_)) => Some(row.ordinal() as f64),
            (Some(Self::Time), Row::Call(call)) => call.time_ms.map(|own| -own),
            (Some(Self::Size), Row::Call(call)) => call.size().map(|own| -(own as f64)),
            (Some(Self::Started), Row::Call(call)) => call.started_ms(),
            (Some(Self::Status), Row::Call(call)) => call.status.map(|own| own as f64),
            (Some(Self::Method), Row::Call(call)) => return text(call.method.as_deref()),
            (Some(Self::Url), Row::Call(call)) => return text(call.url.as_deref()),
            (Some(Self::Type), Row::Call(call)) => return text(call.mime_type.as_deref()),
        };
        figure.map(Rank::Figure)
    }

    pub(crate) fn arrange<T>(ranked: &mut [(Option<Rank>, T)], reverse: bool) {
        ranked.sort_by(|(a, _), (b, _)| match (a, b) {
            (Some(a), Some(b)) => if reverse {
                b.partial_cmp(a)
            } else {
                a.partial_cmp(b)
            }
            .unwrap_or(Ordering::Equal),
            _ => a.is_none().cmp(&b.is_none()),
        });
    }
}

impl Derive for ListView {
    fn validate(&self) -> Result<()> {
        Filter::parse("view.filter", &self.filter)?;
        page::check_limit(self.limit)
    }

    fn write(&self, mut derivation: Derivation<'_>, source: &mut Source<'_>) -> Result<()> {
        let filter = passes::parse_filter(source, "view.filter", &self.filter)?;
        derivation.limitations.extend(filter.warning());
        let (parent, is_all) = (
            derivation.parent,
            self.filter.is_empty() && self.sort.is_none() && !self.reverse,
        );
        let key = Self {
            offset: 0,
            limit: 0,
            ..self.clone()
        };
        let found = (!is_all)
            .then(|| source.search(&key, |source| self.positions(&filter, source)))
            .transpose()?;
        let total = found
            .as_ref()
            .map_or(parent.retained_records, |found| found.len() as u64);
        let coverage = Coverage::new(self.offset, self.limit, total);
        derivation.write(|result| {
            result.member("artifact", &parent.facts.artifact)?;
            result.member("coverage", &coverage)?;
            result.array("items", |emit| {
                coverage.positions().try_for_each(|row| {
                    let position = found.as_ref().map_or(row, |found| found[row as usize]);
                    source.read_at(position, &mut |record| {
                        emit(json::to_tree(record.arena, &Row::of(record))?)
                    })
                })
            })?;
            result.member("kind", &"list")?;
            result.member("parent_evidence_id", &parent.id)
        })
    }
}

impl ListView {
    fn positions(&self, filter: &Filter, source: &mut Source<'_>) -> Result<Vec<u64>> {
        let (mut ranked, mut positions) = (Vec::new(), 0..);
        source.each(&mut |record| {
            let (row, position) = (Row::of(record), positions.next().unwrap_or_default());
            let rank = || {
                self.sort
                    .map_or(Some(Rank::Figure(position as f64)), |sort| {
                        Sort::rank(Some(sort), &row)
                    })
            };
            ranked.extend(
                filter
                    .admits_row(&row, Some(record))
                    .then(|| (rank(), position)),
            );
            Ok(())
        })?;
        Sort::arrange(&mut ranked, self.reverse);
        Ok(ranked.into_iter().map(|(_, position)| position).collect())
    }
}
