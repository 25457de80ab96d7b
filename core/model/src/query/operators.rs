//! How operators are spelled.

use super::filter::Operator::{
    self, AtLeast, AtMost, Between, Contains, EndsWith, Equal, Greater, HasAll, IsEmpty, Less,
    Like, Matches, Prefixes, StartsWith, Words as AllWords,
};
use crate::names::Words;
use crate::prelude::*;

/// Each spelling, with the operators that it may mean. The likeliest is first.
const SPELLINGS: &[(Words, &[Operator])] = &[
    (
        Words(&[
            "=", "==", "eq", "equal", "equals", "equalto", "exact", "is", "exactly", "value",
            "match", "text",
        ]),
        &[Equal, Contains, AllWords],
    ),
    (
        Words(&[
            "in", "any", "anyof", "oneof", "values", "hassome", "overlap", "overlaps", "ov",
        ]),
        &[Equal],
    ),
    (
        Words(&["all", "allof", "hasall", "hasevery", "cs", "@>"]),
        &[HasAll],
    ),
    (
        Words(&["<", "lt", "lessthan", "less", "below", "under"]),
        &[Less],
    ),
    (
        Words(&[
            "<=",
            "lte",
            "le",
            "lteq",
            "lessthanorequal",
            "lessthanorequalto",
            "lessorequal",
            "max",
            "maximum",
            "atmost",
        ]),
        &[AtMost],
    ),
    (
        Words(&[">", "gt", "greaterthan", "greater", "above", "over"]),
        &[Greater],
    ),
    (
        Words(&[
            ">=",
            "gte",
            "ge",
            "gteq",
            "greaterthanorequal",
            "greaterthanorequalto",
            "greaterorequal",
            "min",
            "minimum",
            "atleast",
        ]),
        &[AtLeast],
    ),
    (
        Words(&["from", "since", "start", "begin"]),
        &[AtLeast, Greater],
    ),
    (Words(&["to", "until", "end", "till"]), &[AtMost, Less]),
    (Words(&["after", "newer"]), &[Greater, AtLeast]),
    (Words(&["before", "older"]), &[Less, AtMost]),
    (Words(&["between", "range", "><"]), &[Between]),
    (
        Words(&[
            "~",
            ":",
            "contains",
            "contain",
            "cont",
            "includes",
            "has",
            "co",
            "ct",
            "substring",
        ]),
        &[Contains, Equal, Like],
    ),
    (
        Words(&["like", "pattern", "glob"]),
        &[Contains, Like, Matches],
    ),
    (Words(&["matches", "regex", "regexp"]), &[Matches]),
    (
        Words(&["search", "fts", "plfts", "term"]),
        &[Contains, AllWords, Prefixes],
    ),
    (
        Words(&["^", "startswith", "starts", "sw", "prefix", "beginswith"]),
        &[StartsWith],
    ),
    (
        Words(&["$", "endswith", "ends", "ew", "suffix"]),
        &[EndsWith],
    ),
    (
        Words(&["null", "isnull", "empty", "isempty", "blank", "missing"]),
        &[IsEmpty],
    ),
];

/// Spellings that are another with a negation.
const NEGATED: &[(Words, &str)] = &[
    (
        Words(&[
            "!=", "<>", "!", "ne", "neq", "not", "exclude", "except", "without",
        ]),
        "eq",
    ),
    (Words(&["nin", "out"]), "in"),
    (Words(&["!~"]), "~"),
    (Words(&["exists", "present", "nnull", "notnull"]), "null"),
];

/// What some words of a parameter's name say of its test.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Hint {
    pub operators: &'static [Operator],
    pub is_negated: bool,
    /// Whether it says that case does not matter, as `icontains` does.
    pub ignores_case: bool,
    /// Whether it takes a list.
    pub splits: bool,
}

/// What `words` spell together: `["not", "in"]`, `["icontains"]`, `["greater", "than"]` or `[">="]`.
pub fn hint(words: &[&str]) -> Option<Hint> {
    let spelled: String = words.concat();
    if let Some((_, plain)) = NEGATED
        .iter()
        .find(|(spellings, _)| spellings.has(&spelled))
    {
        return hint(&[plain]).map(|hint| Hint {
            is_negated: true,
            ..hint
        });
    }
    if let Some((_, operators)) = SPELLINGS
        .iter()
        .find(|(spellings, _)| spellings.has(&spelled))
    {
        let splits = Words(&[
            "in", "any", "anyof", "oneof", "all", "allof", "cs", "ov", "between", "range", "><",
        ])
        .has(&spelled);
        return Some(Hint {
            operators,
            is_negated: false,
            ignores_case: false,
            splits,
        });
    }
    let negated = || {
        ["not", "doesnot", "n"]
            .iter()
            .find_map(|prefix| {
                hint(&[spelled.strip_prefix(prefix).filter(|rest| rest.len() > 1)?])
            })
            .map(|hint| Hint {
                is_negated: !hint.is_negated,
                ..hint
            })
    };
    let without_case = [
        spelled.strip_prefix('i'),
        spelled.strip_suffix('i'),
        spelled.strip_suffix("insensitive"),
        spelled.strip_suffix("ci"),
        spelled.strip_suffix("nocase"),
    ];
    let blind = || {
        without_case
            .into_iter()
            .flatten()
            .filter(|rest| rest.len() > 1)
            .find_map(|rest| hint(&[rest]))
            .map(|hint| Hint {
                ignores_case: true,
                ..hint
            })
    };
    // Only short words are taken apart, since each try is a search of its own.
    (spelled.len() <= 32).then(|| negated().or_else(blind))?
}
