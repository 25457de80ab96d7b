//! What a parameter's name suggests that it does. A recording then has to bear that out.

use afterwire_api::Rules;
use afterwire_base::prelude::*;

use crate::state::data::call::Ask;
use crate::state::data::text::{is_among, mentions, words};

/// A name's words, without those that only group parameters, as in `page[size]` and `filter[limit]`.
fn core(name: &str) -> String {
    let mut words = words(name);
    words.retain(|word| word.parse::<u8>().is_err());
    let is_grouped = name.contains(['[', '.']) && words.len() > 1;
    words[usize::from(
        is_grouped && is_among(&words[0], "page pagination paging filter query options"),
    )..]
        .concat()
}

fn is_one_of(name: &str, standard: &str, extended: &str, rules: Rules) -> bool {
    is_among(&name.to_ascii_lowercase(), standard)
        || (rules == Rules::Extended && is_among(&core(name), extended))
}

pub fn limits(name: &str, rules: Rules) -> bool {
    let standard =
        "limit per_page perpage page_size pagesize size count take itemsperpage items_per_page";
    let extended = "limit perpage pagesize size count take itemsperpage top first max maxresults maxitems rows per \
                    pagelimit pagelength length resultsperpage n";
    is_one_of(name, standard, extended, rules)
}

pub fn offsets(name: &str, rules: Rules) -> bool {
    is_one_of(
        name,
        "offset start _start skip",
        "offset start skip startindex startat from pageoffset",
        rules,
    )
}

pub fn pages(name: &str, rules: Rules) -> bool {
    is_one_of(
        name,
        "page",
        "page p number pagenumber pagenum pageno pageindex currentpage",
        rules,
    )
}

pub fn ends(name: &str) -> bool {
    is_among(&core(name), "end range")
}

pub fn searches(name: &str, rules: Rules) -> bool {
    let standard = "q query search searchterm search_term term keyword keywords";
    is_one_of(
        name,
        standard,
        "q query search searchterm term keyword keywords s text searchtext searchquery filter",
        rules,
    )
}

/// Whether a line with no other parameters may list a whole collection.
pub fn only_pages(name: &str) -> bool {
    is_among(
        &name.to_ascii_lowercase(),
        "limit offset page per_page perpage page_size pagesize size start _start _end",
    )
}

/// Whether a word asks for an order.
pub fn is_sort_word(word: &str) -> bool {
    is_among(
        word,
        "sort sorts sorter sorters sorting sortby order ordering orderby",
    )
}

pub fn sorts(name: &str, rules: Rules) -> bool {
    let mut words = words(name);
    words.retain(|word| {
        word.parse::<u8>().is_err() && !(rules == Rules::Extended && word == "filter")
    });
    let is_detail = |word: &String| {
        is_among(
            word,
            "by on field fields column col key property prop attribute",
        )
    };
    (name != "_order" || rules == Rules::Extended)
        && words
            .split_first()
            .is_some_and(|(first, rest)| is_sort_word(first) && rest.iter().all(is_detail))
}

pub fn directs(name: &str) -> bool {
    match words(name).as_slice() {
        [only] => is_among(only, "dir direction order sortdir sortorder sortdirection"),
        [first, .., last] => is_sort_word(first) && is_among(last, "dir direction order"),
        [] => false,
    }
}

/// Whether a value names a direction, and if so whether that is downward.
pub fn direction(value: &str) -> Option<bool> {
    let value = value.to_ascii_lowercase();
    is_among(&value, "asc ascending desc descending").then(|| value.starts_with('d'))
}

pub fn selects(name: &str) -> bool {
    let words = words(name);
    let words = words.strip_prefix(&["filter".to_owned()]).unwrap_or(&words);
    words
        .first()
        .is_some_and(|first| is_among(first, "fields select projection only columns attributes"))
        && (words.len() == 1 || name.contains('['))
}

pub fn expands(name: &str) -> bool {
    mentions(
        name,
        "expand embed embedded include includes populate extend with",
    )
}

/// Whether a request asks for an order other than the usual one.
pub fn orders(ask: &Ask, rules: Rules) -> bool {
    super::parameters(ask, rules).iter().any(|own| {
        let has_field = own
            .name
            .split_once('[')
            .is_some_and(|(first, _)| sorts(first, rules));
        sorts(&own.name, rules)
            || directs(&own.name)
            || has_field
            || mentions(&own.name, "random rand shuffle seed")
    })
}
