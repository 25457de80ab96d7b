//! Things that turn out to be one thing, as two fields do that are of the same type.

use afterwire_base::prelude::*;

/// A union-find structure. Each id leads to the one value of all the ids that it was joined with.
pub(super) struct Sets<T> {
    parents: Vec<usize>,
    sizes: Vec<usize>,
    values: Vec<T>,
}

impl<T> Default for Sets<T> {
    fn default() -> Self {
        Self {
            parents: Vec::new(),
            sizes: Vec::new(),
            values: Vec::new(),
        }
    }
}

impl<T: Default> Sets<T> {
    pub fn add(&mut self, value: T) -> usize {
        let id = self.values.len();
        self.parents.push(id);
        self.sizes.push(1);
        self.values.push(value);
        id
    }

    /// The id that stands for all those that `id` was joined with.
    pub fn root(&self, mut id: usize) -> usize {
        while self.parents[id] != id {
            id = self.parents[id];
        }
        id
    }

    /// One id of each set.
    pub fn roots(&self) -> Vec<usize> {
        (0..self.parents.len())
            .filter(|&id| self.parents[id] == id)
            .collect()
    }

    /// Makes one set of two, which has the value of `kept`. Gives the other value, for the caller
    /// to merge into that, or `None` if they were one already.
    pub fn join(&mut self, kept: usize, other: usize) -> Option<T> {
        let (kept, other) = (self.root(kept), self.root(other));
        if kept == other {
            return None;
        }
        let absorbed = core::mem::take(&mut self.values[other]);
        // The larger set's root stays, which keeps the ways to a root short.
        let (root, child) = if self.sizes[kept] < self.sizes[other] {
            (other, kept)
        } else {
            (kept, other)
        };
        self.values.swap(kept, root);
        self.parents[child] = root;
        self.sizes[root] += self.sizes[child];
        Some(absorbed)
    }
}

impl<T: Default> core::ops::Index<usize> for Sets<T> {
    type Output = T;

    fn index(&self, id: usize) -> &T {
        &self.values[self.root(id)]
    }
}

impl<T: Default> core::ops::IndexMut<usize> for Sets<T> {
    fn index_mut(&mut self, id: usize) -> &mut T {
        let root = self.root(id);
        &mut self.values[root]
    }
}
