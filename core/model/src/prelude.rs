//! What nearly every file of this crate uses.

pub use alloc::rc::Rc;

pub use afterwire_api::value::{EACH, Json, Map, Name, Object, Path, Selection, Set};
pub use afterwire_base::prelude::*;

/// The item that occurs most often. Of several, the first.
pub fn commonest<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Option<T> {
    let mut counts: Vec<(T, usize)> = Vec::new();
    for item in items {
        match counts.iter_mut().find(|(known, _)| *known == item) {
            Some((_, count)) => *count += 1,
            None => counts.push((item, 1)),
        }
    }
    let (item, _) = counts.into_iter().rev().max_by_key(|&(_, count)| count)?;
    Some(item)
}

/// The items without their repeats, for those that have no hash.
pub fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut kept = Vec::new();
    for item in items {
        if !kept.contains(&item) {
            kept.push(item);
        }
    }
    kept
}

/// The item that all are equal to. `None` if they differ, or there are none.
pub fn sole<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Option<T> {
    let mut items = items.into_iter();
    let first = items.next()?;
    items.all(|item| item == first).then_some(first)
}

/// At most `most` of the items, evenly spread, with the first and the last.
pub fn spread<T>(items: Vec<T>, most: usize) -> Vec<T> {
    let count = items.len();
    if count <= most {
        return items;
    }
    let wanted: Set<usize> = (0..most)
        .map(|index| index * (count - 1) / (most - 1).max(1))
        .collect();
    let kept = items
        .into_iter()
        .enumerate()
        .filter(|(index, _)| wanted.contains(index));
    kept.map(|(_, item)| item).collect()
}
