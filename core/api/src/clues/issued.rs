//! The identities that responses have issued, for paths to be looked up in.
//!
//! Lists can issue millions of identities, of which paths use a few. So all are kept only while
//! that takes little memory. Past that, the records must be read again once the paths are known.

use alloc::collections::btree_map::Entry;
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::rc::Rc;

use afterwire_base::prelude::*;

use crate::interner::Interner;
use crate::path::{MAX_SEGMENTS, percent_decoded, segments, split_suffix};
use crate::words::{self, Format};

/// A longer text is not taken for an identity.
const LONGEST_IDENTITY: usize = 128;

/// The estimated memory for one identity, besides its text.
const IDENTITY_BYTES: usize = 64;

/// The most memory for identities that no path is known to have.
const SPECULATIVE_BYTES: usize = 32 << 20;

/// The identities of each kind of thing.
#[derive(Default)]
pub(crate) struct IssuedIdentities {
    /// The field in which each was first seen: `("book", "dune")` gives `slug`.
    fields: BTreeMap<(Rc<str>, Box<str>), Rc<str>>,
    /// The estimated memory of `fields`.
    bytes: usize,
    keeps: Keeps,
}

/// Which identities are kept.
#[derive(Default)]
enum Keeps {
    #[default]
    All,
    /// There were too many.
    None,
    Only(BTreeSet<Box<str>>),
}

impl IssuedIdentities {
    /// No identities yet. Only those will be kept that could tell something about one of `paths`.
    pub fn only_in_paths<'p>(paths: impl Iterator<Item = &'p str>) -> Self {
        let mut wanted = BTreeSet::new();
        for segment in paths.flat_map(|path| segments(path).take(MAX_SEGMENTS)) {
            let (stem, _suffix) = split_suffix(segment);
            // What looks generated is a parameter anyway.
            if !words::looks_generated(stem) {
                wanted.insert(percent_decoded(stem).into());
            }
        }
        Self {
            keeps: Keeps::Only(wanted),
            ..Self::default()
        }
    }

    /// Whether there were too many, so that none is kept.
    pub fn has_overflowed(&self) -> bool {
        matches!(self.keeps, Keeps::None)
    }

    /// Notes that `field` gave `identity` for a thing of `kind`, unless that identity is known.
    pub(super) fn add(
        &mut self,
        kind: &str,
        identity: &str,
        field: &str,
        interner: &mut Interner,
    ) -> Result<()> {
        let is_wanted = match &self.keeps {
            Keeps::All => true,
            Keeps::None => false,
            Keeps::Only(wanted) => wanted.contains(identity),
        };
        let has_plausible_length = (1..=LONGEST_IDENTITY).contains(&identity.len());
        // What has a format is a parameter anyway.
        if !is_wanted || !has_plausible_length || Format::detect(identity).is_some() {
            return Ok(());
        }

        let key = (interner.intern(kind)?, identity.into());
        let Entry::Vacant(entry) = self.fields.entry(key) else {
            return Ok(());
        };
        entry.insert(interner.intern(field)?);
        let bytes = identity.len() + IDENTITY_BYTES;
        self.bytes += bytes;
        if matches!(self.keeps, Keeps::All) && self.bytes > SPECULATIVE_BYTES {
            *self = Self {
                keeps: Keeps::None,
                ..Self::default()
            };
        }
        interner.charge(bytes)
    }

    /// The field in which any response gave a path's `stem` as an identity for `kind`.
    pub fn field(&self, kind: &Rc<str>, stem: &str) -> Option<&str> {
        let key = (Rc::clone(kind), percent_decoded(stem).into());
        self.fields.get(&key).map(|field| &**field)
    }
}
