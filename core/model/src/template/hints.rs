//! What the name of a place in an answer suggests that it holds.

use super::context::{Aggregate, Condition, Figure};
use crate::names::{self, Words};
use crate::prelude::*;

const SIZE: Words = Words(&[
    "limit",
    "pagesize",
    "perpage",
    "size",
    "take",
    "top",
    "maxresults",
    "itemsperpage",
    "hitsperpage",
    "pagelimit",
]);
const TOTAL: Words = Words(&[
    "total", "count", "hits", "matched", "matches", "found", "num", "number", "length", "size",
    "rows", "affected",
]);
const CURSOR: Words = Words(&[
    "cursor",
    "token",
    "after",
    "marker",
    "continue",
    "continuation",
    "bookmark",
]);
const MORE: Words = Words(&["more", "truncated"]);
/// Members that tell how long the server took.
const TIMING: Words = Words(&[
    "took", "elapsed", "duration", "latency", "ms", "time", "qtime", "millis",
]);

/// Which other page a place is about.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Direction {
    First,
    Previous,
    Next,
    Last,
}

pub struct Hints {
    /// Of the last step, in lower case.
    words: Vec<String>,
    name: String,
    pub direction: Option<Direction>,
    pub aggregate: Option<Aggregate>,
}

impl Hints {
    pub fn of(path: &Path) -> Self {
        let all = Vec::from_iter(path.0.iter().rev().flat_map(|step| names::words(step)));
        let directions = [
            (Words(&["first"]), Direction::First),
            (Words(&["prev", "previous"]), Direction::Previous),
            (Words(&["next"]), Direction::Next),
            (Words(&["last"]), Direction::Last),
        ];
        let aggregates = [
            (Words(&["sum"]), Aggregate::Sum),
            (Words(&["avg", "average", "mean"]), Aggregate::Average),
            (Words(&["min", "minimum"]), Aggregate::Least),
            (Words(&["max", "maximum"]), Aggregate::Greatest),
        ];
        // `{"total": {"value": 7}}`.
        let name = path
            .0
            .iter()
            .rev()
            .find(|step| !Words(&["value", "*", "0"]).has(step))
            .map_or("", |step| step);
        Self {
            words: names::words(name),
            name: name.to_owned(),
            direction: all
                .iter()
                .find_map(|word| directions.iter().find(|(words, _)| words.has(word)))
                .map(|&(_, direction)| direction),
            aggregate: all
                .iter()
                .find_map(|word| aggregates.iter().find(|(words, _)| words.has(word)))
                .map(|&(_, aggregate)| aggregate),
        }
    }

    fn has(&self, words: Words) -> bool {
        self.words.iter().any(|word| words.has(word))
    }

    pub fn is_size(&self) -> bool {
        SIZE.spell(&self.name) || self.has(Words(&["limit", "per"]))
    }

    pub fn is_total(&self) -> bool {
        self.has(TOTAL)
            && !self.has(Words(&[
                "page",
                "pages",
                "per",
                "limit",
                "size",
                "remaining",
                "scanned",
            ]))
            && !self.has(TIMING)
    }

    pub fn is_bare_total(&self) -> bool {
        self.words == ["total"]
    }

    /// Whether it cannot be the length of the page.
    pub fn is_surely_total(&self) -> bool {
        self.is_total() && self.has(Words(&["total"]))
    }

    pub fn is_cursor(&self) -> bool {
        self.has(CURSOR) || self.direction == Some(Direction::Next)
    }

    pub fn is_start(&self) -> bool {
        self.has(Words(&["start", "before"])) || self.direction == Some(Direction::Previous)
    }

    pub fn is_range(&self) -> bool {
        self.has(Words(&["range"]))
    }

    pub fn is_timing(&self) -> bool {
        self.has(TIMING)
    }

    /// Whether it says that another page follows.
    pub fn is_more(&self) -> bool {
        self.has(MORE)
            || self.direction == Some(Direction::Next)
            || self.has(Words(&["continue", "remaining", "evaluated"]))
    }

    /// The figures that it may be, each with what is added to it.
    pub fn figures(&self) -> &'static [(Figure, i64)] {
        use Figure::{
            All, Count, End, LastOffset, LastPage, Limit, NextOffset, Offset, Page, Pages,
            PreviousOffset, Remaining, Total,
        };
        let is_page = self.has(Words(&["page", "p"]))
            || (self.words.len() == 1 && self.has(Words(&["number", "current"])));
        match self.direction {
            _ if self.name == "size" => &[(Limit, 0), (Total, 0), (Count, 0)],
            _ if self.is_size() => &[(Limit, 0)],
            _ if self.has(Words(&["remaining"])) => &[(Remaining, 0)],
            Some(Direction::First) => &[],
            Some(Direction::Next)
                if is_page && !self.has(CURSOR) && !self.has(Words(&["offset"])) =>
            {
                &[(Page, 1), (Page, 0)]
            }
            Some(Direction::Next) => &[(End, 0), (NextOffset, 0), (End, -1), (End, 1), (Page, 1)],
            Some(Direction::Previous) if is_page => &[(Page, -1), (Page, -2)],
            Some(Direction::Previous) => &[(PreviousOffset, 0), (Offset, 0), (Page, -1)],
            Some(Direction::Last) if is_page => &[(LastPage, 0), (Pages, 0), (LastPage, -1)],
            Some(Direction::Last) => &[(LastOffset, 0), (LastPage, 0)],
            None if self.has(Words(&["pages", "totalpages"]))
                || (is_page && self.has(Words(&["count", "total"]))) =>
            {
                &[(Pages, 0), (LastPage, 0)]
            }
            None if is_page => &[(Page, 0), (Page, -1)],
            None if self.has(Words(&["total", "totalitems"])) => &[(Total, 0)],
            None if self.has(Words(&["unfiltered", "scanned"])) => {
                &[(All, 0), (Count, 0), (Total, 0)]
            }
            None if self.has(TOTAL) => &[(Total, 0), (Count, 0)],
            None if self.has(Words(&["offset", "start", "skip", "from"])) => {
                &[(Offset, 0), (Offset, 1)]
            }
            None if self.has(Words(&["end", "to"])) => &[(End, 0), (End, -1)],
            None => &[],
        }
    }

    /// The conditions under which it may be true, or be there at all.
    pub fn conditions(&self) -> Vec<Condition> {
        match self.direction {
            _ if self.is_more() => vec![Condition::HasNext, Condition::IsFull],
            Some(Direction::Previous) => vec![Condition::HasPrevious],
            Some(Direction::First) => vec![Condition::HasPrevious, Condition::IsPartial],
            Some(Direction::Last) => vec![Condition::HasNext, Condition::IsPartial],
            _ if self.has(CURSOR) => vec![
                Condition::IsEmpty.not(),
                Condition::HasNext,
                Condition::IsFull,
            ],
            _ if self.has(Words(&["status"])) => vec![Condition::IsNew, Condition::IsPartial],
            _ => Vec::new(),
        }
    }
}
