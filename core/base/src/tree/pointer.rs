//! JSON pointers (RFC 6901).

use crate::prelude::*;

/// The pointer to where a walk over a tree currently is.
#[derive(Default)]
pub struct Pointer(String);

/// A place to return to with [`Pointer::leave`].
#[must_use]
#[derive(Clone, Copy)]
pub struct Parent(usize);

impl Pointer {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn push(&mut self, name: &str) {
        self.0.push('/');
        if name.contains(['~', '/']) {
            self.0.push_str(&name.replace('~', "~0").replace('/', "~1"));
        } else {
            self.0.push_str(name);
        }
    }

    pub fn enter(&mut self, name: &str) -> Parent {
        let parent = Parent(self.0.len());
        self.push(name);
        parent
    }

    pub fn enter_item(&mut self, index: usize) -> Parent {
        self.enter(itoa::Buffer::new().format(index))
    }

    pub fn leave(&mut self, parent: Parent) {
        self.0.truncate(parent.0);
    }
}

/// The pointer one level up. The root is its own parent.
pub fn parent(pointer: &str) -> &str {
    pointer.rsplit_once('/').map_or("", |(parent, _)| parent)
}

/// A place that costs nothing to descend from, for walks that rarely need its pointer.
#[derive(Clone, Copy)]
pub enum Place<'p> {
    Root(&'p str),
    Member(&'p Place<'p>, &'p str),
    Item(&'p Place<'p>, usize),
}

impl Place<'_> {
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
