//! Reads a query or a form as a tree, as PHP, Rails and `qs` do.

use afterwire_base::prelude::*;

use crate::value::{Json, Map, Name, Object};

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
    let mut root = Node::default();
    for pair in pairs {
        let is_structured = pair.value.starts_with(['{', '[']);
        let structure = is_structured.then(|| Json::parse(&pair.value)).flatten();
        let value = structure.unwrap_or_else(|| pair.value.clone().into());

        let (name, is_item) = match pair.name.strip_suffix("[]") {
            Some(name) => (name, true),
            None => (&*pair.name, false),
        };
        let mut node = &mut root;
        for step in steps(name, node) {
            node = node.members.entry(step.into()).or_default();
        }
        node.values.push(value);
        node.is_list |= is_item;
    }
    let members = root.members.into_iter();
    let members = members.map(|(name, node)| (name, with_lists(&node.into_json())));
    Object::from_iter(members).into()
}

/// A place in the tree while it is built.
#[derive(Default)]
struct Node {
    members: Map<Name, Node>,
    /// Those of the pairs whose name ends here.
    values: Vec<Json>,
    /// Whether one of those names ended in `[]`.
    is_list: bool,
}

impl Node {
    fn into_json(self) -> Json {
        let mut values = self.values;
        if !self.members.is_empty() {
            let members = self
                .members
                .into_iter()
                .map(|(name, node)| (name, node.into_json()));
            values.insert(0, Object::from_iter(members).into());
        }
        if values.len() == 1 && !self.is_list {
            return values.remove(0);
        }
        values.into()
    }
}

/// `a[b][c]` as three steps. It stays one where it would lead through a value, as after `a=1`.
fn steps<'n>(name: &'n str, root: &Node) -> Vec<&'n str> {
    let Some((first, rest)) = name.strip_suffix(']').and_then(|name| name.split_once('[')) else {
        return vec![name];
    };
    let steps = Vec::from_iter([first].into_iter().chain(rest.split("][")));
    let mut on_the_way = steps[..steps.len() - 1].iter().scan(root, |node, &step| {
        *node = node.members.get(step)?;
        Some(*node)
    });
    if steps.len() > MOST_STEPS || on_the_way.any(|node| !node.values.is_empty()) {
        return vec![name];
    }
    steps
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
