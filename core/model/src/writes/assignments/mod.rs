//! Which field each argument of a write goes to.
//!
//! An [`Assignment`] takes a call's input and a field's old value, and gives its new one.

mod learn;

pub use learn::Learner;

use super::conversion::{Conversion, Merge, Part, sorted};
use crate::field::Field;
use crate::names::{self, Likeness, telling_step};
use crate::prelude::*;
use crate::schema::Kind;
use crate::store::{Store, UNSHOWN, slot_of};
use crate::values::pattern::Pattern;

/// The steps of `/body/book/id`. An identity that is any deeper is that of another entity.
const DEEPEST_IDENTITY: usize = 3;

#[derive(Debug, Clone)]
pub struct Assignment {
    pub argument: Path,
    pub field: Path,
    pub part: Part,
    pub conversion: Conversion,
    pub merge: Merge,
    /// Whether a list is kept sorted. `None` if every list that was seen leaves both open.
    pub is_sorted: Option<bool>,
    /// The items that the application adds to a list which it is sent, from the call's arguments.
    pub extra: Option<Extra>,
    pub is_proved: bool,
}

#[derive(Debug, Clone)]
pub enum Extra {
    Constant(Json),
    Text(Pattern<Path>),
}

impl Assignment {
    pub fn plain(argument: Path, field: Path, conversion: Conversion, is_proved: bool) -> Self {
        Self {
            argument,
            field,
            part: Part::Whole,
            conversion,
            merge: Merge::Replace,
            is_sorted: Some(false),
            extra: None,
            is_proved,
        }
    }

    /// Whether a call has the argument.
    pub(super) fn is_in(&self, input: &Json) -> bool {
        self.argument.get(input).is_some()
    }

    /// What a call sends for the field, converted. The inner `None` means that it cannot be converted.
    pub fn sent(&self, input: &Json, store: &Store) -> Option<Option<Json>> {
        let value = self.argument.get(input)?;
        match self.part.take_from(value) {
            Some(part) => Some(self.conversion.apply(&part, store)),
            None if matches!(self.part, Part::Members(_)) => None,
            None => Some(None),
        }
    }

    /// The field's new value, for a call that sent `sent`.
    pub fn result(&self, old: Option<&Json>, sent: &Json, input: &Json) -> Option<Json> {
        let mut value = self.merge.apply(old, sent)?;
        if let Some(extra) = &self.extra {
            let items = match extra {
                Extra::Constant(items) => items.clone(),
                Extra::Text(pattern) => pattern.fill(&|argument| argument.get(input).cloned())?,
            };
            value = Merge::Append.apply(Some(&value), &items)?;
        }
        Some(if self.is_sorted == Some(true) {
            sorted(&value)
        } else {
            value
        })
    }

    /// Whether a call that sends this argument has the one at `path` accounted for.
    pub fn covers(&self, path: &Path) -> bool {
        if !path.starts_with(&self.argument) {
            return false;
        }
        match &self.part {
            Part::Whole | Part::Member(_) => true,
            Part::Members(names) => {
                let member = path.0.get(self.argument.0.len());
                member.is_some_and(|name| names.contains(name))
            }
        }
    }
}

/// How alike the names of an argument and a field are.
pub fn likeness(argument: &Path, field: &Path) -> Likeness {
    let of_last_steps = names::likeness(argument.last_name(), field.last());
    let of_telling_steps = names::likeness(telling_step(argument), telling_step(field));
    // `/body/book/author/id` is not the book's `id`.
    let is_foreign_identity = names::IDENTITY.spell(argument.last_name())
        && telling_step(argument) != argument.last_name()
        && field.0.len() == 1
        && argument.0.len() > DEEPEST_IDENTITY;
    // Every member of `{"a": {"S": …}}` ends alike.
    let ends_in_wrapper =
        argument.last() == field.last() && field.0.len() > 1 && telling_step(field) != field.last();
    let best = if is_foreign_identity || ends_in_wrapper {
        of_telling_steps
    } else {
        of_last_steps.max(of_telling_steps)
    };
    if field.first() == UNSHOWN && slot_of(field).is_some() {
        best.min(Likeness::SameNoun)
    } else {
        best
    }
}

/// The field of that name which a kind's entities show themselves, and not through a reference.
pub fn field_named(kind: &Kind, name: &str) -> Option<Path> {
    let mut named = kind.catalog.named(&names::stems(name));
    named
        .find(|field| field.is_direct() && !field.is_unshown())
        .map(Field::own_path)
}
