//! A place inside a value.

use alloc::rc::Rc;

use afterwire_base::prelude::*;
use afterwire_base::tree::pointer::Pointer;
use serde::{Serialize, Serializer};

use super::value::{Json, Name, Object};

/// Member names, and indexes where they lead through a list. It serializes as a JSON pointer.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Path(pub Vec<Name>);

impl Path {
    pub fn of(name: &Name) -> Self {
        Self(vec![name.clone()])
    }

    pub fn then(&self, step: impl Into<Name>) -> Self {
        Self(self.0.iter().cloned().chain([step.into()]).collect())
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    pub fn last(&self) -> &str {
        self.0.last().map_or("", |last| last)
    }

    pub fn dotted(&self) -> String {
        self.0.join(".")
    }

    pub fn get<'j>(&self, value: &'j Json) -> Option<&'j Json> {
        descend(value, &self.0)
    }

    /// The value in an entity's fields.
    pub fn field<'j>(&self, fields: &'j Object) -> Option<&'j Json> {
        let (first, rest) = self.0.split_first()?;
        descend(fields.get(first)?, rest)
    }

    /// Whether `holds` for a value here in an entity's fields. A list on the way counts for each of its items.
    pub fn any(&self, fields: &Object, holds: &dyn Fn(&Json) -> bool) -> bool {
        fn any(fields: &Object, steps: &[Name], holds: &dyn Fn(&Json) -> bool) -> bool {
            let Some((value, rest)) = steps
                .split_first()
                .and_then(|(first, rest)| fields.get(first).zip(Some(rest)))
            else {
                return false;
            };
            match rest {
                [] => holds(value),
                _ => value
                    .each()
                    .iter()
                    .filter_map(Json::object)
                    .any(|inner| any(inner, rest, holds)),
            }
        }
        any(fields, &self.0, holds)
    }

    /// `whole` with `new` here, or with nothing. Objects are made where the way has none.
    pub fn put(&self, whole: &Json, new: Option<Json>) -> Json {
        put(Some(whole), &self.0, new).unwrap_or_default()
    }

    /// `whole` with nothing here, and without the objects on the way that this empties.
    pub fn pruned(&self, whole: &Json) -> Json {
        let above = (1..self.0.len())
            .rev()
            .map(|depth| Self(self.0[..depth].to_vec()));
        above.fold(self.put(whole, None), |whole, path| {
            match path.get(&whole) {
                Some(own) if own.is_blank() && own.object().is_some() => path.put(&whole, None),
                _ => whole,
            }
        })
    }

    pub fn serialize_dotted<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.dotted())
    }

    pub fn serialize_all_dotted<S: Serializer>(
        paths: &[Self],
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(paths.iter().map(Self::dotted))
    }

    /// What is in `value` down to `depth` objects, but for the objects on the way.
    pub fn leaves(value: &Json, depth: usize) -> Vec<(Self, &Json)> {
        if depth == 0 || value.members().next().is_none() {
            return vec![(Self::default(), value)];
        }
        let mut leaves = Vec::new();
        for (name, inner) in value.members() {
            for (mut path, leaf) in Self::leaves(inner, depth - 1) {
                path.0.insert(0, name.clone());
                leaves.push((path, leaf));
            }
        }
        leaves
    }
}

fn descend<'j>(value: &'j Json, steps: &[Name]) -> Option<&'j Json> {
    steps.iter().try_fold(value, |value, step| match value {
        Json::List(items) => items.get(step.parse::<usize>().ok()?),
        _ => value.get(step),
    })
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
        (Some(Json::Object(members)), _) => Rc::unwrap_or_clone(Rc::clone(members)),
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
        let mut pointer = Pointer::default();
        self.0.iter().for_each(|step| pointer.push(step));
        serializer.serialize_str(pointer.as_str())
    }
}
