//! What a parameter's name suggests that it does.

use afterwire_base::prelude::*;

use crate::state::data::call::Request;
use crate::state::data::spelling::{is_among, mentions, words};

const LIMITS: &[&str] = &[
    "limit",
    "per_page",
    "perpage",
    "page_size",
    "pagesize",
    "size",
    "count",
    "take",
    "itemsperpage",
    "items_per_page",
];
const OFFSETS: &[&str] = &["offset", "start", "_start", "skip"];
const SEARCHES: &[&str] = &[
    "q",
    "query",
    "search",
    "searchterm",
    "search_term",
    "term",
    "keyword",
    "keywords",
];

/// A line with no other parameters than these may list a whole collection.
const PLAIN_PAGING: &[&str] = &[
    "limit",
    "offset",
    "page",
    "per_page",
    "perpage",
    "page_size",
    "pagesize",
    "size",
    "start",
    "_start",
    "_end",
];

const SORT_WORDS: &[&str] = &[
    "sort", "sorts", "sorter", "sorters", "sorting", "sortby", "order", "ordering", "orderby",
];

/// What may follow a sort word in the name of a sort, as in `sortBy` and `sort[0][field]`.
const SORT_DETAILS: &[&str] = &[
    "by",
    "on",
    "field",
    "fields",
    "column",
    "col",
    "key",
    "property",
    "prop",
    "attribute",
];

const DIRECTION_WORDS: &[&str] = &["dir", "direction", "order"];
const JOINED_DIRECTIONS: &[&str] = &["sortdir", "sortorder", "sortdirection"];
const SHUFFLE_WORDS: &[&str] = &["random", "rand", "shuffle", "seed"];
const SELECTION_WORDS: &[&str] = &[
    "fields",
    "select",
    "projection",
    "only",
    "columns",
    "attributes",
];
const EXPANSION_WORDS: &[&str] = &[
    "expand", "embed", "embedded", "include", "includes", "populate", "extend", "with",
];

fn is_one_of(name: &str, list: &[&str]) -> bool {
    list.iter().any(|known| known.eq_ignore_ascii_case(name))
}

pub fn limits(name: &str) -> bool {
    is_one_of(name, LIMITS)
}

pub fn offsets(name: &str) -> bool {
    is_one_of(name, OFFSETS)
}

pub fn numbers_page(name: &str) -> bool {
    name.eq_ignore_ascii_case("page")
}

pub fn only_pages(name: &str) -> bool {
    is_one_of(name, PLAIN_PAGING)
}

pub fn searches(name: &str) -> bool {
    is_one_of(name, SEARCHES)
}

/// Whether it may name the field to sort by. `order` may, but `_order` is only ever a direction.
pub fn sorts(name: &str) -> bool {
    let is_index = |word: &String| word.parse::<u8>().is_ok();
    let mut words = words(name).into_iter().filter(|word| !is_index(word));
    name != "_order"
        && words
            .next()
            .is_some_and(|first| is_among(&first, SORT_WORDS))
        && words.all(|word| is_among(&word, SORT_DETAILS))
}

/// Whether it may give the direction of a sort, as `dir` and `sort_order` do.
pub fn directs(name: &str) -> bool {
    match words(name).as_slice() {
        [] => false,
        [only] => is_among(only, DIRECTION_WORDS) || is_among(only, JOINED_DIRECTIONS),
        [first, .., last] => is_among(first, SORT_WORDS) && is_among(last, DIRECTION_WORDS),
    }
}

/// Whether it asks for some fields only, as `fields`, `fields[books]` and `filter[fields]` do.
pub fn selects(name: &str) -> bool {
    let mut words = words(name);
    if words.first().is_some_and(|first| first == "filter") {
        words.remove(0);
    }
    let is_selection = words
        .first()
        .is_some_and(|first| is_among(first, SELECTION_WORDS));
    is_selection && (words.len() == 1 || name.contains('['))
}

/// Whether it asks for related entities too.
pub fn expands(name: &str) -> bool {
    mentions(name, EXPANSION_WORDS)
}

/// Whether a request asks for another order than the usual one.
pub fn asks_for_order(request: &Request) -> bool {
    request.query_names().any(|name| {
        // As in `sort[title]=asc`.
        let has_field_in_name = name.split_once('[').is_some_and(|(first, _)| sorts(first));
        sorts(name) || directs(name) || has_field_in_name || mentions(name, SHUFFLE_WORDS)
    })
}
