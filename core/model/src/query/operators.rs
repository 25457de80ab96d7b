//! Takes some words of a parameter's name, such as `not in` or `>=`, and gives the operators that they may spell.

use super::filter::Operator::{
    self, AtLeast, AtMost, Between, Contains, EndsWith, Equal, Greater, HasAll, IsEmpty, Less,
    Like, Matches, Prefixes, StartsWith, Words as AllWords,
};
use crate::names::Words;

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

/// Spellings whose operand is a list.
const TAKING_LISTS: Words = Words(&[
    "in", "any", "anyof", "oneof", "all", "allof", "cs", "ov", "between", "range", "><",
]);
/// What negates any spelling, as in `notlike` and `ncontains`.
const NEGATING_PREFIXES: [&str; 3] = ["not", "doesnot", "n"];
/// What makes any spelling ignore case, as in `containsi`. So does an `i` before it.
const CASELESS_SUFFIXES: [&str; 4] = ["i", "insensitive", "ci", "nocase"];
/// Longer spellings are not taken apart, since each try is a search of its own.
const LONGEST_COMPOUND: usize = 32;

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
    let spelled = words.concat();
    if let Some((_, plain)) = NEGATED
        .iter()
        .find(|(spellings, _)| spellings.has(&spelled))
    {
        return Some(Hint {
            is_negated: true,
            ..hint(&[plain])?
        });
    }
    if let Some((_, operators)) = SPELLINGS
        .iter()
        .find(|(spellings, _)| spellings.has(&spelled))
    {
        return Some(Hint {
            operators,
            is_negated: false,
            ignores_case: false,
            splits: TAKING_LISTS.has(&spelled),
        });
    }
    if spelled.len() > LONGEST_COMPOUND {
        return None;
    }
    negated_hint(&spelled).or_else(|| caseless_hint(&spelled))
}

/// Reads a spelling such as `notlike`.
fn negated_hint(spelled: &str) -> Option<Hint> {
    let stems = NEGATING_PREFIXES
        .iter()
        .filter_map(|prefix| spelled.strip_prefix(prefix));
    let plain = first_hint(stems)?;
    Some(Hint {
        is_negated: !plain.is_negated,
        ..plain
    })
}

/// Reads a spelling such as `ilike` or `containsi`.
fn caseless_hint(spelled: &str) -> Option<Hint> {
    let without_prefix = spelled.strip_prefix('i');
    let without_suffix = CASELESS_SUFFIXES
        .iter()
        .filter_map(|suffix| spelled.strip_suffix(suffix));
    let plain = first_hint(without_prefix.into_iter().chain(without_suffix))?;
    Some(Hint {
        ignores_case: true,
        ..plain
    })
}

/// What the first of some stems spells that spells anything. One character is too little.
fn first_hint<'s>(stems: impl Iterator<Item = &'s str>) -> Option<Hint> {
    stems
        .filter(|stem| stem.len() > 1)
        .find_map(|stem| hint(&[stem]))
}
