//! The tree that every format is read into.
//!
//! Values are `Copy`. They borrow from the input and from an arena that is emptied after each
//! record, so reading allocates next to nothing. An edit copies only the containers on the way to
//! the change.

mod marks;
mod named;
mod number;
pub mod pointer;
mod text;

pub use bumpalo::Bump as Arena;
pub use marks::{Credential, Encoded, MARKER, Reason, Redacted, Remainder, Representation, Scope};
pub use number::{Number, NumberType};
pub use text::{Form, Piece, Text, read_escape};

use crate::prelude::*;

/// A JSON value, raw bytes, or one of two marks: [`Encoded`] and [`Redacted`].
///
/// JSON cannot express the marks, so Evidence lists them beside the record.
#[derive(Debug, Clone, Copy, Default)]
pub enum Value<'a> {
    /// `null`. Lookups also give it for what is absent.
    #[default]
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// A number as it was spelled.
    Number(Number<'a>),
    /// A string.
    Text(Text<'a>),
    /// Bytes that the producer stored as such.
    Bytes(&'a [u8]),
    /// A list.
    Array(&'a [Value<'a>]),
    /// Members with distinct names, in the producer's order.
    Object(&'a [Member<'a>]),
    /// A string that stands for bytes.
    Encoded(&'a Encoded<'a>),
    /// A place where the gate took something out.
    Redacted(&'a Redacted<'a>),
}

/// One member of an object.
#[derive(Debug, Clone, Copy)]
pub struct Member<'a> {
    /// The name, with its escapes resolved unless it holds a lone surrogate.
    pub name: Text<'a>,
    /// The value.
    pub value: Value<'a>,
}

impl<'a> Member<'a> {
    /// A member whose name has no escapes to resolve.
    pub fn new(name: &'a str, value: impl Into<Value<'a>>) -> Self {
        Self {
            name: Text::plain(name),
            value: value.into(),
        }
    }

    /// Whether the member has this name.
    #[inline(always)]
    pub fn is(&self, name: &str) -> bool {
        /// Compares the first `N` bytes and the last `N`, which cover any length from `N` to
        /// `2 * N`.
        #[inline(always)]
        fn ends_match<const N: usize>(left: &[u8], right: &[u8]) -> bool {
            left.first_chunk::<N>() == right.first_chunk()
                && left.last_chunk::<N>() == right.last_chunk()
        }

        let actual = self.name.raw().as_bytes();
        let wanted = name.as_bytes();
        // Names are short, and wasm's `memcmp` goes byte by byte where these compare whole words.
        actual.len() == wanted.len()
            && match wanted.len() {
                2..4 => ends_match::<2>(actual, wanted),
                4..8 => ends_match::<4>(actual, wanted),
                8..=16 => ends_match::<8>(actual, wanted),
                _ => actual == wanted,
            }
    }
}

/// Builds an object in an arena: `object!(arena, { "name": value, .. })`.
#[macro_export]
macro_rules! object {
    ($arena:expr, { $($name:literal: $value:expr),* $(,)? }) => {
        $crate::tree::Value::Object($arena.alloc([$($crate::tree::Member::new($name, $value)),*]))
    };
}
pub use object;

impl<'a> Value<'a> {
    /// An array of `items`, stored in the arena.
    pub fn array(arena: &'a Arena, items: impl IntoIterator<Item = impl Into<Self>>) -> Self {
        let items = items.into_iter().map(Into::into);
        Self::Array(bumpalo::collections::Vec::from_iter_in(items, arena).into_bump_slice())
    }

    /// An object of `members`, stored in the arena. Their names must be distinct.
    pub fn object(arena: &'a Arena, members: impl IntoIterator<Item = Member<'a>>) -> Self {
        Self::Object(bumpalo::collections::Vec::from_iter_in(members, arena).into_bump_slice())
    }

    /// A copy of `text`, stored in the arena.
    pub fn string(arena: &'a Arena, text: &str) -> Self {
        Self::from(&*arena.alloc_str(text))
    }

    /// `bytes` as a string of base64, stored in the arena.
    pub fn base64(arena: &'a Arena, bytes: &[u8]) -> Self {
        let length = base64_simd::STANDARD.encoded_length(bytes.len());
        let buffer = base64_simd::Out::from_slice(arena.alloc_slice_fill_copy(length, 0));
        let text: &str = base64_simd::STANDARD.encode_as_str(bytes, buffer);
        Self::from(text)
    }

    /// `value` as a JSON number, whose digits are stored in the arena.
    pub fn integer(arena: &'a Arena, value: u64) -> Self {
        let digits = arena.alloc_str(itoa::Buffer::new().format(value));
        Self::Number(Number::json(digits))
    }

    /// The member of that name, if this is an object that has one.
    #[inline(always)]
    pub fn member(self, name: &str) -> Option<Self> {
        self.members()
            .iter()
            .find(|member| member.is(name))
            .map(|member| member.value)
    }

    /// The member of that name, or null.
    #[inline(always)]
    pub fn get(self, name: &str) -> Self {
        self.member(name).unwrap_or(Self::Null)
    }

    /// Like [`Value::get`], for a reader that would draw a conclusion from an absent member.
    ///
    /// If there is no such member but the gate took one out, name and all, it may have been this
    /// one. The result is then that redaction mark, rather than null.
    #[inline]
    pub fn get_or_hidden(self, name: &str) -> Self {
        if let Some(value) = self.member(name) {
            return value;
        }
        let mut values = self.members().iter().map(|member| member.value);
        values
            .find(|value| value.hides_its_name())
            .unwrap_or(Self::Null)
    }

    /// Whether this marks a member that the gate took out together with its name.
    #[inline]
    pub(crate) fn hides_its_name(self) -> bool {
        matches!(self, Self::Redacted(mark) if mark.scope == Scope::PropertyName)
    }

    /// The value that the names of `path` lead to, or null.
    pub fn under(self, path: &[&str]) -> Self {
        path.iter().fold(self, |value, name| value.get(name))
    }

    /// The item at that index, or null.
    pub fn at(self, index: usize) -> Self {
        self.items().get(index).copied().unwrap_or(Self::Null)
    }

    /// The members of an object; none for any other value.
    #[inline]
    pub fn members(self) -> &'a [Member<'a>] {
        if let Self::Object(members) = self {
            members
        } else {
            &[]
        }
    }

    /// The items of an array; none for any other value.
    pub fn items(self) -> &'a [Self] {
        if let Self::Array(items) = self {
            items
        } else {
            &[]
        }
    }

    /// The value as text: a string, bytes read as UTF-8, or what a redaction left.
    #[inline]
    pub fn text(self) -> Option<Cow<'a, str>> {
        match self {
            Self::Text(text) | Self::Encoded(&Encoded { text, .. }) => Some(text.get()),
            Self::Bytes(bytes) => Some(String::from_utf8_lossy(bytes)),
            Self::Redacted(redacted) => redacted.remains.map(Cow::Borrowed),
            Self::Null | Self::Bool(_) | Self::Number(_) | Self::Array(_) | Self::Object(_) => None,
        }
    }

    /// Whether [`Value::text`] is exactly `text`.
    pub fn is_text(self, text: &str) -> bool {
        self.text().is_some_and(|actual| actual == text)
    }

    /// Whether the value is null or absent.
    pub fn is_null(self) -> bool {
        matches!(self, Self::Null)
    }

    /// Whether the gate took out all or part of the value.
    pub fn is_redacted(self) -> bool {
        matches!(self, Self::Redacted(_))
    }

    /// The value of a boolean.
    pub fn as_bool(self) -> Option<bool> {
        if let Self::Bool(value) = self {
            Some(value)
        } else {
            None
        }
    }

    /// The nearest finite `f64` to a number.
    pub fn as_f64(self) -> Option<f64> {
        if let Self::Number(number) = self {
            number.to_f64()
        } else {
            None
        }
    }

    /// The exact value of a number that is a whole one and fits.
    pub fn as_u64(self) -> Option<u64> {
        if let Self::Number(number) = self {
            number.to_u64()
        } else {
            None
        }
    }

    /// A copy of an object in which `edit` has replaced some members. `None` if it replaced none.
    #[inline]
    pub fn edit_members(
        self,
        arena: &'a Arena,
        edit: impl FnMut(Member<'a>) -> Option<Member<'a>>,
    ) -> Option<Self> {
        edit_slice(self.members(), arena, edit).map(Self::Object)
    }

    /// A copy of an array in which `edit` has replaced some items. `None` if it replaced none.
    #[inline]
    pub fn edit_items(
        self,
        arena: &'a Arena,
        edit: impl FnMut(Self) -> Option<Self>,
    ) -> Option<Self> {
        edit_slice(self.items(), arena, edit).map(Self::Array)
    }

    /// A copy with `replacement` at the place that the names of `path` lead to. `None` if there is
    /// no such place.
    pub fn replace(self, arena: &'a Arena, path: &[&str], replacement: Self) -> Option<Self> {
        let Some((name, rest)) = path.split_first() else {
            return Some(replacement);
        };
        self.edit_members(arena, |member| {
            if !member.is(name) {
                return None;
            }
            let value = member.value.replace(arena, rest, replacement)?;
            Some(Member { value, ..member })
        })
    }
}

/// Copy on write: `original` is copied into the arena only once `edit` replaces an element.
#[inline]
fn edit_slice<'a, T: Copy>(
    original: &[T],
    arena: &'a Arena,
    mut edit: impl FnMut(T) -> Option<T>,
) -> Option<&'a [T]> {
    let mut copy = None;
    for (index, &item) in original.iter().enumerate() {
        if let Some(edited) = edit(item) {
            let copy = copy.get_or_insert_with(|| arena.alloc_slice_copy(original));
            copy[index] = edited;
        }
    }
    copy.map(|copy| &*copy)
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(Text::plain(text))
    }
}

impl From<bool> for Value<'_> {
    fn from(value: bool) -> Self {
        Self::Bool(value)
    }
}

impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}
