//! The values that have been found to be secret, and a search for all of them at once.
//!
//! Values go in, and each gets an [`Id`]. Then texts go in, and the spans of those values in them come out. A value
//! itself comes out only for `claims`.
//!
//! A large capture has hundreds of thousands of them, which would make an automaton larger than the sandbox. So a
//! [`Prefilter`] rules out nearly every offset, and a sorted map settles the rest.

use alloc::collections::BTreeMap;
use core::ops::{Bound, Range};

use afterwire_base::prelude::*;
use memchr::memmem;

use super::Kind;
use super::prefilter::{ANCHOR_BYTES, Prefilter, STRIDE};
use super::values::is_distinctive;
use crate::search::Encoding;
use crate::search::encodings::unescape;

/// How many values too short for the prefilter are searched for, declared ones aside. Each costs a pass over each text.
const MOST_SHORT_VALUES: usize = 16;

/// A secret, however it is spelled. Ids count from 0.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Id(pub u32);

/// Where a value counts as a secret.
#[derive(Clone, Copy, PartialEq)]
enum Scope {
    /// Wherever it turns up.
    Global,
    /// Only where it was found.
    Local,
}

/// All the secrets so far.
#[derive(Default)]
pub(super) struct Ledger {
    /// The spellings that are searched for in every text.
    global: BTreeMap<Box<[u8]>, Id>,
    /// A search for each of those that is too short for the prefilter.
    short_finders: Vec<(memmem::Finder<'static>, Id)>,
    /// The spellings that are secret only where they were found.
    local: BTreeMap<Box<[u8]>, Id>,
    /// For each id, the kind that it was first entered as.
    kinds: Vec<Kind>,
    prefilter: Prefilter,
}

impl Ledger {
    /// Enters a secret, unless it is known already, and returns its id. It will be searched for if it is rare enough.
    pub fn enter(&mut self, value: &[u8], kind: Kind) -> Id {
        self.enter_within(Scope::Global, value, kind)
    }

    /// Enters a secret that will not be searched for, however rare it is.
    pub fn enter_locally(&mut self, value: &[u8], kind: Kind) -> Id {
        self.enter_within(Scope::Local, value, kind)
    }

    /// Enters each spelling of `value` under one id, with a scope no wider than `widest_scope`.
    fn enter_within(&mut self, widest_scope: Scope, value: &[u8], kind: Kind) -> Id {
        // Whether a cookie or a producer's copy of a parameter is still escaped, or a plus is a space, is not known.
        let decoded = unescape(Encoding::Url, value);
        let with_pluses = replace_byte(&decoded, b' ', b'+');
        let with_spaces = replace_byte(&decoded, b'+', b' ');
        let spellings = [
            Some(&*decoded),
            Some(value),
            with_pluses.as_deref(),
            with_spaces.as_deref(),
        ];
        let spellings = spellings.into_iter().flatten();

        let known_id = spellings.clone().find_map(|spelling| self.id_of(spelling));
        let id = known_id.unwrap_or_else(|| self.new_id(kind));
        let is_global = widest_scope == Scope::Global
            && self.can_afford_search(&decoded, kind)
            && is_distinctive(&decoded, kind);
        for spelling in spellings {
            if is_global {
                self.add_global(spelling, id);
            } else if !self.local.contains_key(spelling) {
                self.local.insert(spelling.into(), id);
            }
        }
        id
    }

    /// The id of a secret that has been entered, whether `value` still has a URL's escapes or not.
    pub fn find(&self, value: &[u8]) -> Option<Id> {
        self.id_of(value)
            .or_else(|| self.id_of(&unescape(Encoding::Url, value)))
    }

    fn id_of(&self, spelling: &[u8]) -> Option<Id> {
        let global_id = self.global.get(spelling).copied();
        global_id.or_else(|| self.local_id(spelling))
    }

    fn new_id(&mut self, kind: Kind) -> Id {
        let id = Id(self.kinds.len() as u32);
        self.kinds.push(kind);
        id
    }

    /// Whether `value` can be searched for without passing [`MOST_SHORT_VALUES`], or must be regardless.
    fn can_afford_search(&self, value: &[u8], kind: Kind) -> bool {
        value.len() >= ANCHOR_BYTES
            || kind == Kind::Declared
            || self.short_finders.len() < MOST_SHORT_VALUES
    }

    fn add_global(&mut self, spelling: &[u8], id: Id) {
        if self.global.contains_key(spelling) {
            return;
        }
        self.global.insert(spelling.into(), id);
        if spelling.len() < ANCHOR_BYTES {
            let finder = memmem::Finder::new(spelling).into_owned();
            self.short_finders.push((finder, id));
        }
    }

    /// The id of a value that is secret only where it was found.
    pub fn local_id(&self, value: &[u8]) -> Option<Id> {
        self.local.get(value).copied()
    }

    /// What the secret was first entered as. `None` if no secret has that id.
    pub fn kind(&self, id: Id) -> Option<Kind> {
        self.kinds.get(id.0 as usize).copied()
    }

    /// Each spelling of each secret, for the one use that must read them: to keep a token's claims.
    pub fn spellings(&self) -> impl Iterator<Item = (&[u8], Id)> {
        let all = self.global.iter().chain(&self.local);
        all.map(|(spelling, &id)| (&**spelling, id))
    }

    /// How many different secrets there are.
    pub fn secret_count(&self) -> usize {
        self.kinds.len()
    }

    /// A length that no value that is searched for falls short of.
    pub fn shortest_length(&self) -> usize {
        let finders = self.short_finders.iter();
        let short_lengths = finders.map(|(finder, _)| finder.needle().len());
        short_lengths.min().unwrap_or(ANCHOR_BYTES)
    }

    /// Builds the prefilter from all that has been entered. This must come before [`Ledger::search`].
    pub fn build_prefilter(&mut self) {
        self.prefilter = Prefilter::with_capacity(self.global.len());
        for spelling in self.global.keys() {
            self.prefilter.insert(spelling);
        }
    }

    /// Passes the span and the id of each known secret in `text` to `on_secret`. Spans may overlap.
    pub fn search(&self, text: &[u8], on_secret: &mut dyn FnMut(Range<usize>, Id)) {
        let mut report = |span: Range<usize>, id| {
            if !is_inside_longer_number(text, span.clone()) {
                on_secret(span, id);
            }
        };
        for (finder, id) in &self.short_finders {
            for start in finder.find_iter(text) {
                report(start..start + finder.needle().len(), *id);
            }
        }
        if self.global.is_empty() {
            return;
        }
        // Each probe answers for the `STRIDE` offsets that end with its own.
        let mut probe = STRIDE - 1;
        while probe < text.len() {
            if self.prefilter.may_start_near(text, probe) {
                for start in probe + 1 - STRIDE..probe + 1 {
                    if self.prefilter.may_start_at(text, start)
                        && let Some((length, id)) = self.longest_secret_starting(&text[start..])
                    {
                        report(start..start + length, id);
                    }
                }
            }
            probe += STRIDE;
        }
    }

    /// The length and the id of the longest secret that `text` starts with.
    ///
    /// That is the last one that sorts no later than `text`, or else a prefix of what those two have in common.
    #[cold]
    fn longest_secret_starting(&self, mut text: &[u8]) -> Option<(usize, Id)> {
        while text.len() >= ANCHOR_BYTES {
            let up_to_text = (Bound::Unbounded, Bound::Included(text));
            let (secret, &id) = self.global.range::<[u8], _>(up_to_text).next_back()?;
            let common_length = secret.iter().zip(text).take_while(|(a, b)| a == b).count();
            if common_length == secret.len() {
                return Some((common_length, id));
            }
            text = &text[..common_length];
        }
        None
    }
}

/// `text` with `to` in the place of each `from`. `None` if it has no `from`.
fn replace_byte(text: &[u8], from: u8, to: u8) -> Option<Vec<u8>> {
    if !text.contains(&from) {
        return None;
    }
    let replace = |&byte: &u8| if byte == from { to } else { byte };
    Some(text.iter().map(replace).collect())
}

/// Whether `span` is digits with a further digit next to it. The PIN `1234` is not repeated in `912345`.
fn is_inside_longer_number(text: &[u8], span: Range<usize>) -> bool {
    let follows_digit = text[..span.start].last().is_some_and(u8::is_ascii_digit);
    let precedes_digit = text.get(span.end).is_some_and(u8::is_ascii_digit);
    (follows_digit || precedes_digit) && text[span].iter().all(u8::is_ascii_digit)
}
