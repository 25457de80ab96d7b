//! A place inside a value.

use alloc::rc::Rc;

use afterwire_base::prelude::*;
use afterwire_base::tree::pointer::Pointer;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Json, Name, Object};

/// The step that stands for every item of an array, as in `/edges/*/node`.
pub const EACH: &str = "*";

/// Member names, and indexes where it leads through an array. It is serialized as a JSON pointer.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Path(pub Vec<Name>);

impl Path {
    /// The path with these steps.
    pub fn new<'s>(steps: impl IntoIterator<Item = &'s str>) -> Self {
        Self(steps.into_iter().map(Name::from).collect())
    }

    /// The path of one member of the root.
    pub fn member(name: &Name) -> Self {
        Self(vec![name.clone()])
    }

    /// This path, and one more step.
    pub fn then(&self, step: impl Into<Name>) -> Self {
        let mut longer = self.clone();
        longer.0.push(step.into());
        longer
    }

    /// This path, and more steps.
    pub fn join(&self, steps: &[Name]) -> Self {
        Self([&self.0, steps].concat())
    }

    /// This path without its last step. The root is its own parent.
    pub fn parent(&self) -> Self {
        Self(self.0[..self.0.len().saturating_sub(1)].to_vec())
    }

    /// Whether it has no steps.
    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    /// The first step, or `""` for the root.
    pub fn first(&self) -> &str {
        self.0.first().map_or("", |step| step)
    }

    /// The last step, or `""` for the root.
    pub fn last(&self) -> &str {
        self.0.last().map_or("", |step| step)
    }

    /// The last step that is a member's name: `tags` for `/tags/*` and for `/tags/0`.
    pub fn last_name(&self) -> &str {
        let mut steps = self.0.iter().rev();
        let name = steps.find(|step| &***step != EACH && step.parse::<usize>().is_err());
        name.map_or("", |name| name)
    }

    /// Whether it is `prefix`, or leads through it.
    pub fn starts_with(&self, prefix: &Self) -> bool {
        self.0.starts_with(&prefix.0)
    }

    /// Whether one of the two leads through the other, so that a change at one is a change at both.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.starts_with(other) || other.starts_with(self)
    }

    /// Whether a step is [`EACH`].
    pub fn is_repeated(&self) -> bool {
        self.0.iter().any(|step| &**step == EACH)
    }

    /// Its steps with dots between them.
    pub fn dotted(&self) -> String {
        self.0.join(".")
    }

    /// The JSON pointer.
    pub fn pointer(&self) -> String {
        let mut pointer = Pointer::default();
        for step in &self.0 {
            pointer.push(step);
        }
        pointer.as_str().to_owned()
    }

    /// The value here.
    pub fn get<'j>(&self, whole: &'j Json) -> Option<&'j Json> {
        descend(whole, &self.0)
    }

    /// The value here, in an object. The root has none.
    pub fn get_in<'j>(&self, members: &'j Object) -> Option<&'j Json> {
        let (first, rest) = self.0.split_first()?;
        descend(members.get(first)?, rest)
    }

    /// Every value here, where [`EACH`] leads to each item of an array.
    pub fn get_all<'j>(&self, whole: &'j Json) -> Vec<&'j Json> {
        let mut values = vec![whole];
        for step in &self.0 {
            values = if &**step == EACH {
                values
                    .into_iter()
                    .filter_map(Json::as_list)
                    .flatten()
                    .collect()
            } else {
                values
                    .into_iter()
                    .filter_map(|value| child(value, step))
                    .collect()
            };
        }
        values
    }

    /// `whole` with `new` here, or with nothing here. Objects are made where the way has none.
    pub fn put(&self, whole: &Json, new: Option<Json>) -> Json {
        put(Some(whole), &self.0, new).unwrap_or_default()
    }

    /// The same, in place and in an object.
    pub fn put_in(&self, members: &mut Rc<Object>, new: Option<Json>) {
        let Some((first, rest)) = self.0.split_first() else {
            return;
        };
        if self.get_in(members) == new.as_ref() {
            return;
        }
        let members = Rc::make_mut(members);
        match put(members.get(first), rest, new) {
            Some(value) => members.insert(first.clone(), value),
            None => members.shift_remove(first),
        };
    }

    /// The values in `whole` down to `depth` objects, without the objects on the way.
    ///
    /// `{"a": {"b": 1}, "c": []}` has the leaves `/a/b` and `/c`.
    pub fn leaves(whole: &Json, depth: usize) -> Vec<(Self, &Json)> {
        if depth == 0 || whole.members().next().is_none() {
            return vec![(Self::default(), whole)];
        }
        let mut leaves = Vec::new();
        for (name, member) in whole.members() {
            for (mut path, leaf) in Self::leaves(member, depth - 1) {
                path.0.insert(0, name.clone());
                leaves.push((path, leaf));
            }
        }
        leaves
    }

    /// The same for an object's members. An empty object has none.
    pub fn leaves_in(members: &Object, depth: usize) -> Vec<(Self, &Json)> {
        let mut leaves = Vec::new();
        for (name, member) in members {
            for (path, leaf) in Self::leaves(member, depth.saturating_sub(1)) {
                leaves.push((Self::member(name).join(&path.0), leaf));
            }
        }
        leaves
    }
}

fn child<'j>(value: &'j Json, step: &str) -> Option<&'j Json> {
    match value {
        Json::List(items) => items.get(step.parse::<usize>().ok()?),
        _ => value.get(step),
    }
}

fn descend<'j>(value: &'j Json, steps: &[Name]) -> Option<&'j Json> {
    steps
        .iter()
        .try_fold(value, |value, step| child(value, step))
}

fn put(whole: Option<&Json>, steps: &[Name], new: Option<Json>) -> Option<Json> {
    let Some((step, rest)) = steps.split_first() else {
        return new;
    };
    let mut members = match (whole, step.parse::<usize>()) {
        (Some(Json::List(items)), Ok(index)) if index < items.len() => {
            let mut items = Vec::clone(items);
            items[index] = put(Some(&items[index]), rest, new).unwrap_or_default();
            return Some(items.into());
        }
        (Some(Json::Object(members)), _) => Object::clone(members),
        _ if new.is_none() => return whole.cloned(),
        _ => Object::default(),
    };
    match put(members.get(step), rest, new) {
        Some(inner) => members.insert(step.clone(), inner),
        None => members.shift_remove(step),
    };
    Some(members.into())
}

impl Serialize for Path {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.pointer())
    }
}

impl<'de> Deserialize<'de> for Path {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let pointer = String::deserialize(deserializer)?;
        let steps = pointer.split('/').skip(1);
        let unescaped = steps.map(|step| step.replace("~1", "/").replace("~0", "~").into());
        Ok(Self(unescaped.collect()))
    }
}
