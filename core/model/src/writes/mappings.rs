//! Which object of a call's body stands for which object of the entity.
//!
//! Assignments go in, and the prefixes that they share come out. Those place the members that no recording has.

use core::cmp::Reverse;

use afterwire_api::conventions::BODY;

use super::assignments::Assignment;
use super::conversion::Part;
use crate::names::{self, Likeness};
use crate::prelude::*;
use crate::store::UNSHOWN;

/// The members under `sent` go under `stored`. If `/body/book/title` goes to `/title`, these are `/body/book` and the root.
#[derive(Debug, Clone, PartialEq)]
pub struct Mapping {
    pub sent: Path,
    pub stored: Path,
}

impl Mapping {
    /// The shortest prefixes after which the objects that hold an assignment's argument and field have the same path.
    fn from_assignment(assignment: &Assignment) -> Self {
        let mut sent = assignment.argument.parent();
        let mut stored = assignment.field.parent();
        while sent.0.len() > 1 && !stored.is_root() && sent.last() == stored.last() {
            sent = sent.parent();
            stored = stored.parent();
        }
        Self { sent, stored }
    }

    /// Where an argument under `sent` goes.
    pub fn field_for(&self, argument: &Path) -> Path {
        self.stored.join(&argument.0[self.sent.0.len()..])
    }

    /// Where a field under `stored` is sent.
    pub fn argument_for(&self, field: &Path) -> Path {
        self.sent.join(&field.0[self.stored.0.len()..])
    }
}

/// The mappings that assignments follow: the longest first, and of those the commonest.
pub fn learn(assignments: &[Assignment]) -> Vec<Mapping> {
    let all: Vec<Mapping> = assignments
        .iter()
        .filter(|assignment| is_member_of_same_name(assignment))
        .map(Mapping::from_assignment)
        .collect();
    let mut mappings = distinct(all.iter().cloned());
    mappings.sort_by_key(|mapping| {
        let count = all.iter().filter(|other| *other == mapping).count();
        Reverse((mapping.sent.0.len(), count))
    });
    mappings
}

/// The first mapping that an argument is under.
pub fn for_argument<'m>(mappings: &'m [Mapping], argument: &Path) -> Option<&'m Mapping> {
    mappings
        .iter()
        .find(|mapping| argument.starts_with(&mapping.sent))
}

/// Whether a member of the body goes whole to a shown field of its name.
fn is_member_of_same_name(assignment: &Assignment) -> bool {
    let Assignment {
        argument, field, ..
    } = assignment;
    let is_member = argument.first() == BODY && argument.0.len() > 1;
    is_member
        && field.first() != UNSHOWN
        && assignment.part == Part::Whole
        && names::likeness(argument.last(), field.last()) >= Likeness::SameNoun
}
