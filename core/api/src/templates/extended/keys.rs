//! Makes a branch of each entity set of OData that is called with a key.
//!
//! The syntax shows the parameter, so it needs no proof: `/Books(7)` and `/Books(8)` are
//! `/Books({ID})`, and `/Authors(7)` is another route.

use alloc::collections::BTreeMap;
use alloc::rc::Rc;

use afterwire_base::prelude::*;

use super::sibling::Cursor;
use crate::path::KeyedSegment;
use crate::routes::{Named, Part};

/// The calls that have a key at one place, by what stands before and after it in the segment.
#[derive(Default)]
pub(super) struct EntitySets<'c>(BTreeMap<(&'c str, &'c str), Vec<Cursor<'c>>>);

impl<'c> EntitySets<'c> {
    /// `cursor` is already past the segment.
    pub fn add(&mut self, segment: KeyedSegment<'c>, cursor: Cursor<'c>) {
        let calls = self.0.entry((segment.prefix, segment.suffix)).or_default();
        calls.push(cursor);
    }

    /// Each parameter with its calls. It is named after the key's property, if a response shows that.
    pub fn into_branches(self) -> impl Iterator<Item = (Part<'c>, Vec<Cursor<'c>>)> {
        self.0.into_iter().map(|((prefix, suffix), cursors)| {
            let mut ended = cursors.iter().filter(|cursor| cursor.rest.is_none());
            let property = ended.find_map(|cursor| cursor.call.facts.clues.key_property.as_deref());
            let named = Named {
                name: property.unwrap_or("key").to_owned(),
                rule: "odata-key",
                prefix,
                suffix,
            };
            (Part::Named(Rc::new(named)), cursors)
        })
    }
}
