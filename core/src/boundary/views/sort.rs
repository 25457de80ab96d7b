//! The orders that records can be listed in.
//!
//! A record's line in a listing goes in, and its [`Rank`] comes out. Sorting needs only the ranks, so no record is ever
//! read twice for it.

use core::cmp::Ordering;

use afterwire_base::prelude::*;
use afterwire_capture::rows::{Call, Event, Row};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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

/// What a record is sorted by. The lowest comes first.
#[derive(PartialEq, PartialOrd)]
pub enum Rank {
    /// A time, a size or a status.
    Figure(f64),
    /// Anything else.
    Text(Box<str>),
}

impl Rank {
    fn from_text(text: &str) -> Self {
        Self::Text(text.into())
    }

    /// A rank by which the greatest figure comes first.
    fn descending(figure: f64) -> Self {
        Self::Figure(-figure)
    }
}

impl Sort {
    /// The rank of `row` in that `sort`, or by its ordinal if there is none. `None` if the row lacks what is sorted by.
    pub fn rank(sort: Option<Self>, row: &Row<'_>) -> Option<Rank> {
        match (sort, row) {
            (None, _) => Some(Rank::Figure(row.ordinal() as f64)),
            (Some(sort), Row::Call(call)) => sort.rank_call(call),
            (Some(sort), Row::Event(event)) => sort.rank_event(event, row.ordinal()),
        }
    }

    fn rank_call(self, call: &Call<'_>) -> Option<Rank> {
        match self {
            Self::Time => call.time_ms.map(Rank::descending),
            Self::Size => call.size().map(|size| Rank::descending(size as f64)),
            Self::Started => call.started_ms().map(Rank::Figure),
            Self::Status => call.status.map(|status| Rank::Figure(status as f64)),
            Self::Method => call.method.as_deref().map(Rank::from_text),
            Self::Url => call.url.as_deref().map(Rank::from_text),
            Self::Type => call.mime_type.as_deref().map(Rank::from_text),
        }
    }

    /// A qlog's event has only a name and a time. In the other sorts, events are ranked by their `ordinal`.
    fn rank_event(self, event: &Event<'_>, ordinal: u64) -> Option<Rank> {
        match self {
            Self::Url => event.name.as_deref().map(Rank::from_text),
            Self::Started | Self::Time => event.time.map(Rank::Figure),
            Self::Size | Self::Status | Self::Method | Self::Type => {
                Some(Rank::Figure(ordinal as f64))
            }
        }
    }

    /// Sorts items by their ranks. Even in `reverse`, those without one come last and equal ones keep their order.
    pub fn sort_by_rank<T>(ranked: &mut [(Option<Rank>, T)], reverse: bool) {
        ranked.sort_by(|(a, _), (b, _)| match (a, b) {
            (Some(a), Some(b)) => {
                let ordering = a.partial_cmp(b).unwrap_or(Ordering::Equal);
                if reverse {
                    ordering.reverse()
                } else {
                    ordering
                }
            }
            (Some(_), None) => Ordering::Less,
            (None, Some(_)) => Ordering::Greater,
            (None, None) => Ordering::Equal,
        });
    }
}
