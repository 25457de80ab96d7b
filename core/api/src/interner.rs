//! Shares the texts that many calls have in common, such as a method or a media type.

use alloc::collections::BTreeSet;
use alloc::rc::Rc;

use afterwire_base::limits::Budget;
use afterwire_base::prelude::*;

/// The estimated memory that one text takes in the set, besides its own bytes.
const TEXT_OVERHEAD_BYTES: usize = 48;

/// Keeps each distinct text once.
pub(crate) struct Interner {
    texts: BTreeSet<Rc<str>>,
    /// Pays for the texts, and for all else that is kept of the calls. Without one, only the
    /// engine's memory limits them.
    budget: Option<Budget>,
}

impl Interner {
    pub fn new(budget: Option<Budget>) -> Self {
        Self {
            texts: BTreeSet::new(),
            budget,
        }
    }

    /// Takes `bytes` from the budget, if there is one.
    pub fn charge(&mut self, bytes: usize) -> Result<()> {
        match &mut self.budget {
            Some(budget) => budget.charge(bytes),
            None => Ok(()),
        }
    }

    /// The shared copy of `text`. Fails if it is new and the budget has no room for it.
    pub fn intern(&mut self, text: &str) -> Result<Rc<str>> {
        if let Some(shared) = self.texts.get(text) {
            return Ok(Rc::clone(shared));
        }
        self.charge(text.len() + TEXT_OVERHEAD_BYTES)?;
        let shared: Rc<str> = text.into();
        self.texts.insert(Rc::clone(&shared));
        Ok(shared)
    }
}
