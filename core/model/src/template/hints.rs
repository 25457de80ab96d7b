//! What the name of a place in an answer suggests that it holds.
//!
//! A path such as `meta.next_page` goes in. The figures and conditions that are worth testing for it come out.

use super::context::{Aggregate, Condition, Figure};
use crate::names::{self, Words};
use crate::prelude::*;

/// Whole names for the length of a page.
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
/// In the names of counts.
const TOTAL: Words = Words(&[
    "total", "count", "hits", "matched", "matches", "found", "num", "number", "length", "size",
    "rows", "affected",
]);
/// In the names of positions to go on from.
const CURSOR: Words = Words(&[
    "cursor",
    "token",
    "after",
    "marker",
    "continue",
    "continuation",
    "bookmark",
]);
/// In the names of members that say whether another page follows.
const MORE: Words = Words(&["more", "truncated", "continue", "remaining", "evaluated"]);
/// In the names of objects that point at an entity.
const KEY: Words = Words(&["key", "cursor"]);
/// Members that tell how long the server took.
pub const TIMING: Words = Words(&[
    "took", "elapsed", "duration", "latency", "ms", "time", "qtime", "millis",
]);

/// In longer names for the length of a page, such as `rows_per_page`.
const SIZE_PART: Words = Words(&["limit", "per"]);
/// These make a count one of something else than the matches, as in `page_count`.
const OTHER_COUNT: Words = Words(&[
    "page",
    "pages",
    "per",
    "limit",
    "size",
    "remaining",
    "scanned",
]);
/// In the names of cursors that mark the start of a page.
const START: Words = Words(&["start", "before"]);
/// In the names of page numbers.
const PAGE: Words = Words(&["page", "p"]);
/// Names of page numbers, where they are the only word.
const BARE_PAGE: Words = Words(&["number", "current"]);
/// In the names of counts of pages.
const PAGES: Words = Words(&["pages", "totalpages"]);
/// These make a name with `page` a count of pages.
const COUNT: Words = Words(&["count", "total"]);
/// In the names of counts that go beyond the page.
const GRAND_TOTAL: Words = Words(&["total", "totalitems"]);
/// In the names of counts that ignore the filter.
const UNFILTERED: Words = Words(&["unfiltered", "scanned"]);
/// In the names of the offset at which a page starts.
const OFFSET: Words = Words(&["offset", "start", "skip", "from"]);
/// In the names of the offset at which a page ends.
const END: Words = Words(&["end", "to"]);
/// Steps that say nothing, so that the name is the step before: `total` in `{"total": {"value": 7}}`.
const NAMELESS: Words = Words(&["value", "*", "0"]);

const DIRECTIONS: &[(Words, Direction)] = &[
    (Words(&["first"]), Direction::First),
    (Words(&["prev", "previous"]), Direction::Previous),
    (Words(&["next"]), Direction::Next),
    (Words(&["last"]), Direction::Last),
];
const AGGREGATES: &[(Words, Aggregate)] = &[
    (Words(&["sum"]), Aggregate::Sum),
    (Words(&["avg", "average", "mean"]), Aggregate::Average),
    (Words(&["min", "minimum"]), Aggregate::Least),
    (Words(&["max", "maximum"]), Aggregate::Greatest),
];

/// Which other page a place is about.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Direction {
    First,
    Previous,
    Next,
    Last,
}

/// What the path of a place suggests.
pub struct Hints {
    /// The words of `name`, in lower case.
    words: Vec<String>,
    /// The last step that says something.
    name: String,
    pub direction: Option<Direction>,
    pub aggregate: Option<Aggregate>,
}

impl Hints {
    pub fn of(path: &Path) -> Self {
        let steps = path.0.iter().rev();
        let path_words: Vec<String> = steps.clone().flat_map(|step| names::words(step)).collect();
        let name = steps
            .clone()
            .find(|step| !NAMELESS.has(step))
            .map_or("", |step| step);
        Self {
            words: names::words(name),
            name: name.to_owned(),
            direction: first_meaning(&path_words, DIRECTIONS),
            aggregate: first_meaning(&path_words, AGGREGATES),
        }
    }

    fn has_word(&self, wanted: &str) -> bool {
        self.words.iter().any(|word| word == wanted)
    }

    fn has(&self, words: Words) -> bool {
        self.words.iter().any(|word| words.has(word))
    }

    pub fn is_size(&self) -> bool {
        SIZE.spell(&self.name) || self.has(SIZE_PART)
    }

    pub fn is_total(&self) -> bool {
        self.has(TOTAL) && !self.has(OTHER_COUNT) && !self.has(TIMING)
    }

    /// Whether it is a count that ignores the filter.
    pub fn is_unfiltered(&self) -> bool {
        self.has(UNFILTERED)
    }

    pub fn is_bare_total(&self) -> bool {
        self.words == ["total"]
    }

    /// Whether it cannot be the length of the page.
    pub fn is_surely_total(&self) -> bool {
        self.is_total() && self.has_word("total")
    }

    pub fn is_cursor(&self) -> bool {
        self.has(CURSOR) || self.direction == Some(Direction::Next)
    }

    pub fn is_start(&self) -> bool {
        self.has(START) || self.direction == Some(Direction::Previous)
    }

    pub fn is_range(&self) -> bool {
        self.has_word("range")
    }

    pub fn is_timing(&self) -> bool {
        self.has(TIMING)
    }

    /// Whether it says that another page follows.
    pub fn is_more(&self) -> bool {
        self.has(MORE) || self.direction == Some(Direction::Next)
    }

    fn is_page(&self) -> bool {
        self.has(PAGE) || (self.words.len() == 1 && self.has(BARE_PAGE))
    }

    /// The figures that it may be, each with what is added to it.
    pub fn figures(&self) -> &'static [(Figure, i64)] {
        use Figure::{Count, Limit, Remaining, Total};
        if self.name == "size" {
            &[(Limit, 0), (Total, 0), (Count, 0)]
        } else if self.is_size() {
            &[(Limit, 0)]
        } else if self.has_word("remaining") {
            &[(Remaining, 0)]
        } else if let Some(direction) = self.direction {
            self.figures_of_other_page(direction)
        } else {
            self.figures_of_this_page()
        }
    }

    /// Pages may be numbered from 0, so that the next is `(Page, 0)` and the previous `(Page, -2)`.
    fn figures_of_other_page(&self, direction: Direction) -> &'static [(Figure, i64)] {
        use Figure::{End, LastOffset, LastPage, NextOffset, Offset, Page, Pages, PreviousOffset};
        let is_page = self.is_page();
        let is_position = self.has(CURSOR) || self.has_word("offset");
        match direction {
            Direction::First => &[],
            Direction::Next if is_page && !is_position => &[(Page, 1), (Page, 0)],
            Direction::Next => &[(End, 0), (NextOffset, 0), (End, -1), (End, 1), (Page, 1)],
            Direction::Previous if is_page => &[(Page, -1), (Page, -2)],
            Direction::Previous => &[(PreviousOffset, 0), (Offset, 0), (Page, -1)],
            Direction::Last if is_page => &[(LastPage, 0), (Pages, 0), (LastPage, -1)],
            Direction::Last => &[(LastOffset, 0), (LastPage, 0)],
        }
    }

    fn figures_of_this_page(&self) -> &'static [(Figure, i64)] {
        use Figure::{All, Count, End, LastPage, Offset, Page, Pages, Total};
        if self.has(PAGES) || (self.is_page() && self.has(COUNT)) {
            &[(Pages, 0), (LastPage, 0)]
        } else if self.is_page() {
            &[(Page, 0), (Page, -1)]
        } else if self.has(GRAND_TOTAL) {
            &[(Total, 0)]
        } else if self.has(UNFILTERED) {
            &[(All, 0), (Count, 0), (Total, 0)]
        } else if self.has(TOTAL) {
            &[(Total, 0), (Count, 0)]
        } else if self.has(OFFSET) {
            &[(Offset, 0), (Offset, 1)]
        } else if self.has(END) {
            &[(End, 0), (End, -1)]
        } else {
            &[]
        }
    }

    /// The conditions under which it may be true, or be there at all.
    pub fn conditions(&self) -> Vec<Condition> {
        use Condition::{HasNext, HasPrevious, IsEmpty, IsFull, IsNew, IsPartial};
        if self.is_more() {
            return vec![HasNext, IsFull];
        }
        match self.direction {
            Some(Direction::Previous) => vec![HasPrevious],
            Some(Direction::First) => vec![HasPrevious, IsPartial],
            Some(Direction::Last) => vec![HasNext, IsPartial],
            None if self.has(CURSOR) => vec![IsEmpty.not(), HasNext, IsFull],
            None if self.has_word("status") => vec![IsNew, IsPartial],
            Some(Direction::Next) | None => Vec::new(),
        }
    }
}

/// What the table says of the first of the words that it has.
fn first_meaning<T: Copy>(words: &[String], table: &[(Words, T)]) -> Option<T> {
    words.iter().find_map(|word| {
        let (_, meaning) = table.iter().find(|(spellings, _)| spellings.has(word))?;
        Some(*meaning)
    })
}

/// Whether a name is that of the key at which the next page starts, such as `next_cursor` or `LastEvaluatedKey`.
pub fn is_next_key(name: &str) -> bool {
    KEY.are_in(name) && Hints::of(&Path::new([name])).is_more()
}
