//! Which members of a value a caller asks for.

use alloc::rc::Rc;

use super::{Map, Name};

/// The members that are asked for, at every depth.
///
/// GraphQL's `{ title author { name } }` names all that it wants. `?expand=author` wants the usual members and one more.
#[derive(Debug, Clone, PartialEq)]
pub struct Selection {
    /// The members that are named, each with what is asked of it.
    pub named: Map<Name, Rc<Selection>>,
    /// Whether the members that are given when none is named are wanted too.
    pub has_usual: bool,
}

impl Selection {
    /// What a caller gets who names nothing.
    pub fn usual() -> Self {
        Self {
            named: Map::default(),
            has_usual: true,
        }
    }

    /// No member at all, until some are named.
    pub fn nothing() -> Self {
        Self {
            named: Map::default(),
            has_usual: false,
        }
    }

    /// Whether it is the same as naming nothing.
    pub fn is_usual(&self) -> bool {
        self.has_usual && self.named.is_empty()
    }

    /// Whether an answer has that member, if the value has it at all.
    pub fn wants(&self, name: &str) -> bool {
        self.has_usual || self.named.contains_key(name)
    }

    /// Also asks for `inner` of the member `name`.
    pub fn add(&mut self, name: Name, inner: Self) {
        let Some(known) = self.named.get_mut(&name) else {
            self.named.insert(name, Rc::new(inner));
            return;
        };
        Rc::make_mut(known).merge(inner);
    }

    /// Also asks for all that `other` does.
    pub fn merge(&mut self, other: Self) {
        self.has_usual |= other.has_usual;
        for (name, inner) in other.named {
            self.add(name, Rc::unwrap_or_clone(inner));
        }
    }
}
