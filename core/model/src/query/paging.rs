//! Takes the name of a parameter, and gives the roles in paging that it suggests.

use super::dialect::Role;
use crate::names::{self, Words};
use crate::prelude::*;
use crate::values::numbering::Numbering;

/// Whole names for the size of a page.
const LIMIT: Words = Words(&[
    "limit",
    "size",
    "pagesize",
    "perpage",
    "per",
    "first",
    "top",
    "take",
    "count",
    "max",
    "maxresults",
    "maxitems",
    "maxkeys",
    "maxcount",
    "n",
    "num",
    "rows",
    "length",
    "results",
    "hitsperpage",
    "itemsperpage",
    "pagelimit",
]);
/// Whole names for the number of entities to skip.
const OFFSET: Words = Words(&[
    "offset",
    "skip",
    "start",
    "from",
    "startindex",
    "startat",
    "skiptoken",
    "pageoffset",
]);
/// Whole names for the number of a page.
const PAGE: Words = Words(&[
    "page",
    "p",
    "pagenumber",
    "pagenum",
    "pageno",
    "pageindex",
    "number",
    "currentpage",
]);
/// Whole names for a cursor that a page starts at or after.
const CURSOR: Words = Words(&[
    "cursor",
    "token",
    "after",
    "marker",
    "continue",
    "continuation",
    "bookmark",
    "next",
    "nexttoken",
    "pagetoken",
    "startkey",
    "startafter",
    "startingafter",
    "exclusivestartkey",
    "since",
    "from",
    "offset",
]);
/// Last words that make any name a limit, as in `batch_size`.
const LIMIT_ENDINGS: Words = Words(&["limit", "size"]);
/// Last words that make any name a cursor, as in `continuation_token`.
const CURSOR_ENDINGS: Words = Words(&["cursor", "token", "marker"]);
/// Whole names for where a page ends, each with a role that it may have.
const PAGE_ENDS: [(Words, Role); 4] = [
    (Words(&["last"]), Role::Last),
    (Words(&["end"]), Role::End(0)),
    (Words(&["end", "to"]), Role::End(1)),
    (Words(&["before", "endingbefore"]), Role::Before),
];

/// The paging roles that a name suggests, the likeliest first.
pub fn paging_roles(name: &str) -> Vec<Role> {
    let last_word = names::words(name).pop().unwrap_or_default();
    let mut roles = Vec::new();
    if LIMIT.spell(name) || LIMIT_ENDINGS.has(&last_word) {
        roles.push(Role::Limit);
    }
    if PAGE.spell(name) {
        roles.extend([Role::Page(1), Role::Page(0)]);
    }
    if OFFSET.spell(name) || last_word == "offset" {
        // The first entity may be number 0 or number 1.
        roles.extend([0, -1].map(|shift| Role::Offset(Numbering::default(), shift)));
    }
    if CURSOR.spell(name) || CURSOR_ENDINGS.has(&last_word) {
        roles.extend([Role::After, Role::From]);
    }
    for (words, role) in PAGE_ENDS {
        if words.spell(name) {
            roles.push(role);
        }
    }
    roles
}
