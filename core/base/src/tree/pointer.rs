//! Builds JSON pointers (RFC 6901), such as `/log/entries/0`, during a walk over a tree.
//!
//! [`Pointer`] keeps the text up to date at each step. [`Place`] spells it only when asked.

use crate::prelude::*;

/// The pointer to where a walk over a tree currently is.
#[derive(Default)]
pub struct Pointer(String);

/// The length that a [`Pointer`] had before a step, to return to with [`Pointer::leave`].
#[must_use]
#[derive(Clone, Copy)]
pub struct Parent(usize);

impl Pointer {
    /// The pointer as text. It is empty at the root.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Appends a step for good, with `~` and `/` escaped.
    pub fn push(&mut self, name: &str) {
        self.0.push('/');
        if name.contains(['~', '/']) {
            self.0.push_str(&name.replace('~', "~0").replace('/', "~1"));
        } else {
            self.0.push_str(name);
        }
    }

    /// Steps into the member of that name.
    pub fn enter(&mut self, name: &str) -> Parent {
        let parent = Parent(self.0.len());
        self.push(name);
        parent
    }

    /// Steps into the item at that index.
    pub fn enter_item(&mut self, index: usize) -> Parent {
        self.enter(itoa::Buffer::new().format(index))
    }

    /// Steps back out to `parent`.
    pub fn leave(&mut self, parent: Parent) {
        self.0.truncate(parent.0);
    }
}

/// The pointer one level up. The root is its own parent.
pub fn parent(pointer: &str) -> &str {
    pointer.rsplit_once('/').map_or("", |(parent, _)| parent)
}

/// A place in a tree, as a list of steps that is linked through the walk's stack frames.
///
/// Descending allocates nothing, which suits a walk that rarely needs the pointer.
#[derive(Clone, Copy)]
pub enum Place<'p> {
    /// Where the walk began, given as a pointer.
    Root(&'p str),
    /// The member of that name, in the object at that place.
    Member(&'p Place<'p>, &'p str),
    /// The item at that index, in the array at that place.
    Item(&'p Place<'p>, usize),
}

impl Place<'_> {
    /// Spells the place as a JSON pointer.
    pub fn pointer(&self) -> String {
        let (parent, step) = match *self {
            Self::Root(pointer) => return pointer.to_owned(),
            Self::Member(parent, name) => (parent, name.to_owned()),
            Self::Item(parent, index) => (parent, index.to_string()),
        };
        let mut pointer = Pointer(parent.pointer());
        pointer.push(&step);
        pointer.0
    }
}
