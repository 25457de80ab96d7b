//! What the members around a list say of its length, as in `{"total": 40, "has_more": true, "data": [...]}`.

use afterwire_api::value::{Json, Path};
use afterwire_api::words::is_plural;
use afterwire_base::prelude::*;

use crate::state::data::call::Call;
use crate::state::data::spelling::{is_among, mentions, words};

/// How deep a count is kept up to date: at the top, or in an object such as `pageInfo`.
const COUNTER_DEPTH: usize = 2;

/// How deep a total is looked for, which may show that there is more than was listed.
const TOTAL_DEPTH: usize = 4;

const COUNT_WORDS: &[&str] = &[
    "total",
    "count",
    "totalcount",
    "itemcount",
    "totalitems",
    "totalrows",
    "totalresults",
];

/// What may stand beside such a word, as may any plural. `unread_count` and `total_amount` are of something else.
const ITEM_WORDS: &[&str] = &[
    "item", "row", "record", "result", "element", "filter", "filtered", "all",
];

const PAGE_WORDS: &[&str] = &["page", "pages", "per", "size", "limit"];

/// Whether a name says that it counts items, be they those of the page or all that match.
pub fn counts_items(name: &str) -> bool {
    counts_matches(name) || counts_listed(name)
}

/// Whether a name may count all that match, and is not about pages or their size.
pub fn counts_matches(name: &str) -> bool {
    let words = words(name);
    let counts = |word: &String| is_among(word, COUNT_WORDS);
    let is_about_items =
        |word: &String| counts(word) || is_plural(word) || is_among(word, ITEM_WORDS);
    let is_like_header = name.contains('-');
    words.iter().any(counts)
        && (is_like_header || words.iter().all(is_about_items))
        && !mentions(name, PAGE_WORDS)
        && !counts_listed(name)
}

/// Whether a name counts the items of one page, as `numberOfElements` does.
fn counts_listed(name: &str) -> bool {
    match words(name).as_slice() {
        [first, .., last] => first == "number" && is_among(last, &["elements", "items", "results"]),
        _ => false,
    }
}

/// How many matches a call's answer says that there are. `list` is where it has its items.
pub fn stated_total(call: &Call, list: &Path) -> Option<usize> {
    let members = beside(call, list, TOTAL_DEPTH).into_iter();
    members
        .filter(|(path, _)| counts_matches(path.last()))
        .filter_map(|(_, value)| as_count(value))
        .max()
}

/// Whether a call's answer says that there are other items than the `listed` ones.
pub fn says_there_is_more(call: &Call, list: &Path, listed: usize) -> bool {
    let says_more = |(path, value): &(Path, &Json)| {
        let counts_otherwise =
            counts_items(path.last()) && as_count(value).is_some_and(|count| count != listed);
        counts_otherwise || promises_next_page(path.last(), value)
    };
    beside(call, list, COUNTER_DEPTH).iter().any(says_more)
        || stated_total(call, list).is_some_and(|total| total != listed)
}

/// The members with a name that `is_named` takes, and that have in each call the number that goes with it.
pub fn members_that_count(
    counts: &[(&Call, usize)],
    list: &Path,
    is_named: fn(&str) -> bool,
) -> Vec<Path> {
    let Some((first, _)) = counts.first() else {
        return Vec::new();
    };
    let count_in = |call: &Call, path: &Path| as_count(path.get(call.answer()?)?);
    let mut paths = Vec::from_iter(
        beside(first, list, COUNTER_DEPTH)
            .into_iter()
            .map(|(path, _)| path),
    );
    paths.retain(|path| {
        is_named(path.last())
            && counts
                .iter()
                .all(|&(call, count)| count_in(call, path) == Some(count))
    });
    paths
}

/// `has_more` and `next` do, unless they are blank. `read_more` is a link to something else.
fn promises_next_page(name: &str, value: &Json) -> bool {
    mentions(name, &["more", "next", "nextpage", "hasmore"])
        && !mentions(name, &["learn", "read"])
        && !value.is_blank()
}

/// The members of a call's answer beside its list, down to `depth`.
fn beside<'c>(call: &'c Call, list: &Path, depth: usize) -> Vec<(Path, &'c Json)> {
    let mut members = call
        .answer()
        .map(|answer| Path::leaves(answer, depth))
        .unwrap_or_default();
    members.retain(|(path, _)| !path.overlaps(list));
    members
}

/// A number, or a string of digits.
fn as_count(value: &Json) -> Option<usize> {
    value.to_key()?.parse().ok()
}
