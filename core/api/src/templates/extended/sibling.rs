//! The calls at one place in the tree of paths, grouped by the segment that they have there.
//!
//! Under `/books`, the paths `/books/7`, `/books/7.json` and `/books/search` make two *siblings*:
//! `7` and `search`.

use alloc::collections::BTreeMap;

use afterwire_base::prelude::*;

use crate::calls::Call;

/// The siblings at a place, by their segment without its suffix.
pub(super) type Siblings<'c> = BTreeMap<&'c str, Sibling<'c>>;

/// A call, and how far along its path the walk has come.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'c> {
    pub call: &'c Call,
    /// The segments that are still ahead. After a trailing slash, one empty segment is.
    pub rest: Option<&'c str>,
}

impl<'c> Cursor<'c> {
    pub fn at_root(call: &'c Call) -> Self {
        Self {
            call,
            rest: Some(&call.path[1..]),
        }
    }

    /// The next segment, and the cursor past it. `None` at the end of the path.
    pub fn step(self) -> Option<(&'c str, Self)> {
        let ahead = self.rest?;
        let (segment, rest) = match ahead.split_once('/') {
            Some((segment, rest)) => (segment, Some(rest)),
            None => (ahead, None),
        };
        Some((segment, Self { rest, ..self }))
    }
}

/// The calls that have one value at a place.
#[derive(Default)]
pub(super) struct Sibling<'c> {
    pub passages: Vec<Passage<'c>>,
    /// Set once the value is known to be an identity.
    pub proof: Option<Proof<'c>>,
}

/// One call that passes through a [`Sibling`].
pub(super) struct Passage<'c> {
    /// What follows the value in this call's segment, such as `.json`.
    pub suffix: &'c str,
    /// The call, already past the segment.
    pub cursor: Cursor<'c>,
}

/// Why a value is an identity.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Proof<'c> {
    /// The name of the rule, as the manifest reports it.
    pub rule: &'static str,
    /// What to name the parameter after: mostly the member of a response that had the value.
    pub field: Option<&'c str>,
}

impl<'c> Sibling<'c> {
    pub fn add(&mut self, suffix: &'c str, cursor: Cursor<'c>) {
        // Most identities are called once, and a first push would make room for four.
        if self.passages.is_empty() {
            self.passages.reserve_exact(1);
        }
        self.passages.push(Passage { suffix, cursor });
    }

    /// Whether it is the name of a procedure in each of its calls.
    pub fn is_procedure(&self) -> bool {
        self.cursors()
            .all(|cursor| cursor.rest.is_none() && cursor.call.facts.clues.ends_with_procedure)
    }

    /// Each of its calls, already past the segment.
    pub fn cursors(&self) -> impl Iterator<Item = Cursor<'c>> {
        self.passages.iter().map(|passage| passage.cursor)
    }
}
