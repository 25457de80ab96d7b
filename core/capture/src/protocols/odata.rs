//! Recognizes the keys in a path of OData, as in `Products(7)`.

use afterwire_base::prelude::*;

use crate::value::Name;

/// The entity set of a decoded segment, and the values of its key in the order of their names.
///
/// `People('O''Neil')` gives `People` and `O'Neil`. `Items(order=3,line=1)` gives `Items`, `1` and `3`.
pub fn split_key(segment: &str) -> Option<(&str, Vec<Name>)> {
    let (entity_set, key) = segment.strip_suffix(')')?.split_once('(')?;
    // Wikipedia's `Heat_(1995)` is a title.
    if !is_identifier(entity_set) || entity_set.ends_with('_') {
        return None;
    }
    let mut is_quoted = false;
    let parts = key.split(|character| {
        is_quoted ^= character == '\'';
        character == ',' && !is_quoted
    });
    let mut named = Vec::new();
    for part in parts {
        let (name, literal) = part
            .split_once('=')
            .filter(|(name, _)| is_identifier(name))
            .unwrap_or(("", part));
        named.push((name, key_value(literal)?));
    }
    named.sort_by_key(|&(name, _)| name);
    Some((
        entity_set,
        named.into_iter().map(|(_, value)| value).collect(),
    ))
}

fn is_identifier(text: &str) -> bool {
    text.starts_with(char::is_alphabetic)
        && text
            .chars()
            .all(|character| character.is_alphanumeric() || "_.".contains(character))
}

/// The value of a literal such as `7`, `'a'` or `guid'…'`. A bare word is none, as in Wikipedia's `Mercury_(planet)`.
fn key_value(literal: &str) -> Option<Name> {
    if let Some((_type_prefix, text)) = literal
        .strip_suffix('\'')
        .and_then(|rest| rest.split_once('\''))
    {
        return Some(text.replace("''", "'").into());
    }
    let is_number_or_guid =
        literal.contains(|character: char| character.is_ascii_digit()) && !literal.contains(' ');
    (is_number_or_guid || matches!(literal, "true" | "false")).then(|| literal.into())
}
