//! Stand-ins for secrets, for copies of a capture in which values must stay traceable.

use alloc::collections::BTreeMap;
use core::cell::RefCell;

use crate::prelude::*;

/// Numbers each distinct secret by its first appearance.
#[derive(Default)]
pub struct Placeholders(RefCell<BTreeMap<String, usize>>);

impl Placeholders {
    /// The placeholder for `secret`. It needs no escaping in a URL, a header, JSON or XML.
    pub fn of(&self, secret: &str) -> String {
        let mut numbers = self.0.borrow_mut();
        let next = numbers.len() + 1;
        format!("REDACTED-{}", numbers.entry(secret.to_owned()).or_insert(next))
    }
}
