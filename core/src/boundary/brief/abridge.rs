//! What every brief answer does to be short.
//!
//! JSON goes in, and comes out without its empty members and with its long texts cut.

use core::ops::Range;

use afterwire_base::prelude::*;
use serde_json::{Value, json};

/// An answer that is being put together.
pub(super) struct Answer {
    /// An object.
    pub members: Value,
    /// What was cut and how to get it, and what could not be read.
    pub notes: Vec<String>,
}

impl Answer {
    /// The members and the notes as one object.
    pub fn into_json(mut self) -> String {
        if !self.notes.is_empty() {
            self.members["notes"] = self.notes.into();
        }
        self.members.to_string()
    }
}

/// Which of `total` items are on the page. An `offset` past the end gives an empty one.
pub(super) fn page_range(offset: u64, limit: u64, total: usize) -> Range<usize> {
    let start = offset.min(total as u64);
    let end = start.saturating_add(limit).min(total as u64);
    start as usize..end as usize
}

/// Removes each member, at any depth, that is null, an empty list or an empty object.
pub(super) fn drop_empty_members(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_empty_members),
        Value::Object(members) => members.retain(|_, member| {
            drop_empty_members(member);
            !is_empty(member)
        }),
        _ => {}
    }
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.is_empty(),
        Value::Bool(_) | Value::Number(_) | Value::String(_) => false,
    }
}

/// Cuts each text in `value` to `max_bytes`, and ends it with `…`. Says whether any was that long.
pub(super) fn cut_texts(value: &mut Value, max_bytes: usize) -> bool {
    let cut_next = |was_cut: bool, inner: &mut Value| cut_texts(inner, max_bytes) || was_cut;
    match value {
        Value::Array(items) => items.iter_mut().fold(false, cut_next),
        Value::Object(members) => members.values_mut().fold(false, cut_next),
        Value::String(text) if text.len() > max_bytes => {
            text.truncate(text.floor_char_boundary(max_bytes));
            text.push('…');
            true
        }
        _ => false,
    }
}

/// A duration to a tenth of a millisecond. Browsers write 12.300000000046566.
pub(super) fn rounded_ms(milliseconds: f64) -> Value {
    // The core has no `f64::round`.
    let rounded: Option<f64> = format!("{milliseconds:.1}").parse().ok();
    json!(rounded)
}
