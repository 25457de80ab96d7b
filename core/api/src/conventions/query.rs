//! Reads a query or a form as a tree, as PHP, Rails and `qs` do.

use afterwire_base::prelude::*;

use crate::value::{Json, Name, Object, Path};

/// A name with more brackets than this stays one name.
const MOST_STEPS: usize = 12;

/// One parameter of a query.
#[derive(Debug, Clone, PartialEq)]
pub struct Pair {
    /// Decoded.
    pub name: Name,
    /// Decoded.
    pub value: Name,
    /// Both, as they were sent.
    pub raw: Name,
}

pub(super) fn pairs(query: &str) -> Vec<Pair> {
    let parse = |raw: &str| {
        let (name, value) = form_urlencoded::parse(raw.as_bytes()).next()?;
        Some(Pair {
            name: name.into(),
            value: value.into(),
            raw: raw.into(),
        })
    };
    query.split('&').filter_map(parse).collect()
}

/// The pairs as one object.
///
/// | Query | Tree |
/// | --- | --- |
/// | `a=1&a=2`, `a[]=1&a[]=2`, `a[0]=1&a[1]=2` | `{"a": ["1", "2"]}` |
/// | `a[b][c]=1` | `{"a": {"b": {"c": "1"}}}` |
/// | `a={"b":1}` | `{"a": {"b": 1}}` |
pub(super) fn tree(pairs: &[Pair]) -> Json {
    let mut root = Json::from(Object::default());
    for pair in pairs {
        let is_structured = pair.value.starts_with(['{', '[']);
        let structure = is_structured.then(|| Json::parse(&pair.value)).flatten();
        let value = structure.unwrap_or_else(|| pair.value.clone().into());

        let (name, is_item) = match pair.name.strip_suffix("[]") {
            Some(name) => (name, true),
            None => (&*pair.name, false),
        };
        let path = bracketed_path(name, &root);
        let value = match path.get(&root) {
            Some(earlier) => earlier.items().iter().cloned().chain([value]).collect(),
            None if is_item => vec![value].into(),
            None => value,
        };
        root = path.put(&root, Some(value));
    }
    let members = root
        .members()
        .map(|(name, value)| (name.clone(), with_lists(value)));
    Object::from_iter(members).into()
}

/// `a[b][c]` as three steps. It stays one where it would replace a value that `root` has, as after `a=1`.
fn bracketed_path(name: &str, root: &Json) -> Path {
    let flat = Path::new([name]);
    let Some((first, rest)) = name.strip_suffix(']').and_then(|name| name.split_once('[')) else {
        return flat;
    };
    let path = Path::new([first].into_iter().chain(rest.split("][")));
    if path.0.len() > MOST_STEPS {
        return flat;
    }
    let mut prefixes = (1..path.0.len()).map(|length| Path(path.0[..length].to_vec()));
    let is_blocked = prefixes.any(|prefix| {
        prefix
            .get(root)
            .is_some_and(|value| value.as_object().is_none())
    });
    if is_blocked { flat } else { path }
}

/// Makes an array of each object whose members are all named by numbers.
fn with_lists(value: &Json) -> Json {
    let Some(members) = value.as_object().filter(|members| !members.is_empty()) else {
        return value.clone();
    };
    if members.keys().all(|name| name.parse::<u16>().is_ok()) {
        return members.values().map(with_lists).collect();
    }
    let members = members
        .iter()
        .map(|(name, member)| (name.clone(), with_lists(member)));
    Object::from_iter(members).into()
}
