//! Takes JSON values, and gives their shape: which members they have, at every depth.

use crate::prelude::*;

/// An array has the shape of its items.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Shape {
    pub members: Map<Name, Shape>,
    pub is_list: bool,
    /// Whether it was ever a string, a number or a flag.
    pub is_scalar: bool,
}

/// An object with more members than this is a table of data, whose names mean nothing.
const MOST_MEMBERS: usize = 300;

impl Shape {
    pub fn add(&mut self, value: &Json) {
        match value {
            Json::Null => {}
            Json::List(items) => {
                self.is_list = true;
                for item in items.iter() {
                    self.add(item);
                }
            }
            Json::Object(members) => {
                for (name, member) in members.iter() {
                    let has_room = self.members.len() < MOST_MEMBERS;
                    match self.members.get_mut(name) {
                        Some(inner) => inner.add(member),
                        None if has_room => {
                            self.members.entry(name.clone()).or_default().add(member)
                        }
                        None => {}
                    }
                }
            }
            _ => self.is_scalar = true,
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.is_list |= other.is_list;
        self.is_scalar |= other.is_scalar;
        for (name, inner) in &other.members {
            self.members.entry(name.clone()).or_default().merge(inner);
        }
    }

    pub fn at(&self, path: &Path) -> Option<&Self> {
        path.0
            .iter()
            .try_fold(self, |shape, step| shape.members.get(step))
    }

    pub fn has(&self, path: &Path) -> bool {
        self.at(path).is_some()
    }

    /// The paths that end in a scalar or an array.
    pub fn leaves(&self) -> Vec<Path> {
        let mut leaves = Vec::new();
        for (name, inner) in &self.members {
            let path = Path::member(name);
            if inner.is_list || inner.is_scalar || inner.members.is_empty() {
                leaves.push(path);
            } else {
                leaves.extend(inner.leaves().iter().map(|rest| path.join(&rest.0)));
            }
        }
        leaves
    }

    /// What is known after `new` was seen through a view of this shape.
    ///
    /// A member that the view can show and does not is gone. One that it never shows stays.
    pub fn overlay(&self, old: &Json, new: &Json) -> Json {
        if old == new {
            return old.clone();
        }
        match (old, new) {
            (Json::Object(old_members), Json::Object(new_members)) => {
                let mut members = Object::default();
                for (name, old_member) in old_members.iter() {
                    let member = match (new_members.get(name), self.members.get(name)) {
                        (Some(new_member), Some(inner)) => inner.overlay(old_member, new_member),
                        (Some(new_member), None) => new_member.clone(),
                        (None, Some(_)) => continue,
                        (None, None) => old_member.clone(),
                    };
                    members.insert(name.clone(), member);
                }
                for (name, new_member) in new_members.iter() {
                    members
                        .entry(name.clone())
                        .or_insert_with(|| new_member.clone());
                }
                members.into()
            }
            (Json::List(old_items), Json::List(new_items)) if conflicts(old, new).is_empty() => {
                old_items
                    .iter()
                    .zip(new_items.iter())
                    .map(|(old, new)| self.overlay(old, new))
                    .collect()
            }
            _ => new.clone(),
        }
    }
}

/// The places at which both values have something, and not the same. An array conflicts as a whole.
pub fn conflicts(left: &Json, right: &Json) -> Vec<Path> {
    if left == right {
        return Vec::new();
    }
    match (left, right) {
        (Json::Object(_), Json::Object(_)) => {
            let mut found = Vec::new();
            for (name, member) in left.members() {
                let Some(other) = right.get(name) else {
                    continue;
                };
                for rest in conflicts(member, other) {
                    found.push(Path::member(name).join(&rest.0));
                }
            }
            found
        }
        (Json::List(left), Json::List(right)) if items_agree(left, right) => Vec::new(),
        _ => vec![Path::default()],
    }
}

fn items_agree(left: &[Json], right: &[Json]) -> bool {
    let mut pairs = left.iter().zip(right);
    left.len() == right.len() && pairs.all(|(left, right)| conflicts(left, right).is_empty())
}
