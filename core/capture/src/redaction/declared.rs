//! Values that the caller declares sensitive, and their exclusion from everything that is written.
//!
//! A tree, a location or an error goes in, and comes out without the parts that hold a declared
//! value. A field that holds one is excluded as a whole, and is written as null. No marker text
//! takes its place, since a marker could spell another declared value.

use afterwire_base::json;
use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Member, Reason, Redacted, Scope, Text, Value, pointer};
use afterwire_base::world::{self, World};

use crate::formats::{AssembledText, Format};
use crate::scanning::{Deviation, Location};

/// What an error says in place of a text that holds a declared value.
const WITHHELD: &str = "(withheld: it holds a declared value)";

/// The exact texts that the caller declared sensitive. Empty ones are ignored.
#[derive(Clone, Copy, Default)]
pub struct Declared<'d>(pub &'d [String]);

// Searching.
impl Declared<'_> {
    /// Fails if a value is empty, since every text would hold it.
    pub fn validate(self) -> Result<()> {
        if self.0.iter().any(String::is_empty) {
            return Err(Error::argument(
                "sensitive_values",
                "has an empty value",
                "Leave the empty value out.",
            ));
        }
        Ok(())
    }

    /// Whether nothing is declared, which is the usual case.
    #[inline]
    pub(super) fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    /// Whether any declared value is in `text`.
    #[inline]
    pub fn is_in(self, text: impl AsRef<[u8]>) -> bool {
        self.0.iter().any(|value| {
            !value.is_empty() && memchr::memmem::find(text.as_ref(), value.as_bytes()).is_some()
        })
    }

    /// `text`, or `None` if a declared value is in it.
    pub(crate) fn if_safe<T: AsRef<str>>(self, text: T) -> Option<T> {
        if self.is_in(text.as_ref()) {
            None
        } else {
            Some(text)
        }
    }

    /// Whether a declared value is in a JSON pointer, as written or with its escapes undone: `a/b`
    /// is in `/a~1b`.
    fn is_in_pointer(self, pointer: &str) -> bool {
        if self.is_in(pointer) {
            return true;
        }
        pointer.contains('~') && self.is_in(pointer.replace("~1", "/").replace("~0", "~"))
    }

    /// Whether a declared value is in a string. One with a lone surrogate is also written as its
    /// UTF-16 bytes, so those are searched too.
    fn is_in_text(self, world: &dyn World, text: Text<'_>) -> bool {
        if self.is_in(&*text.get()) {
            return true;
        }
        let utf16_bytes = text.exact_bytes();
        utf16_bytes.is_some_and(|bytes| self.is_in_binary(world, &bytes))
    }

    /// Whether a declared value is in `bytes`, or in their base64 or SHA-256, which Evidence shows.
    pub(super) fn is_in_binary(self, world: &dyn World, bytes: &[u8]) -> bool {
        if self.is_in(bytes) {
            return true;
        }

        // Encoding and hashing are slow, so each is done only if a value could be in its result.
        let is_base64_byte = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte);
        if self.any_consists_of(is_base64_byte)
            && self.is_in(base64_simd::STANDARD.encode_to_string(bytes))
        {
            return true;
        }
        if !self.any_consists_of(|byte| byte.is_ascii_hexdigit()) {
            return false;
        }
        match world::sha256(world, bytes) {
            Ok(digest) => self.is_in(digest),
            // A digest that cannot be searched counts as holding one.
            Err(_) => true,
        }
    }

    /// Whether some declared value has only bytes of that alphabet.
    fn any_consists_of(self, is_in_alphabet: fn(u8) -> bool) -> bool {
        self.0.iter().any(|value| value.bytes().all(is_in_alphabet))
    }
}

// Excluding from trees.
impl Declared<'_> {
    /// A copy of `value` with a mark in place of each field that holds a declared value, or `None`
    /// if no field does.
    pub(super) fn exclude<'a>(
        self,
        world: &dyn World,
        value: Value<'a>,
        arena: &'a Arena,
    ) -> Option<Value<'a>> {
        if self.is_empty() {
            return None;
        }
        let holds_declared_value = match value {
            Value::Array(_) => {
                return value.edit_items(arena, |item| self.exclude(world, item, arena));
            }
            Value::Object(_) => {
                return value.edit_members(arena, |member| {
                    self.exclude_from_member(world, member, arena)
                });
            }
            Value::Redacted(mark) => return self.exclude_from_mark(mark, arena),
            Value::Null | Value::Bool(_) => false,
            // A number may be written in another spelling than it was read in.
            Value::Number(number) => {
                self.is_in(number.literal) || self.is_in(json::to_string(value))
            }
            Value::Text(text) => self.is_in_text(world, text),
            Value::Bytes(bytes) => self.is_in_binary(world, bytes),
            Value::Encoded(encoded) => {
                self.is_in(&*encoded.text.get()) || self.is_in_binary(world, &encoded.bytes())
            }
        };
        holds_declared_value.then(|| exclusion_mark(value).into_value(arena))
    }

    /// A copy of `member` without the declared values in it, or `None` if it has none. If one is in
    /// its name, both the name and the value go.
    fn exclude_from_member<'a>(
        self,
        world: &dyn World,
        member: Member<'a>,
        arena: &'a Arena,
    ) -> Option<Member<'a>> {
        if self.is_in_text(world, member.name) {
            let mark = Redacted {
                scope: Scope::PropertyName,
                ..exclusion_mark(Value::Null)
            };
            return Some(Member::new("", mark.into_value(arena)));
        }
        let value = self.exclude(world, member.value, arena)?;
        Some(Member { value, ..member })
    }

    /// Searches what the mark of a credential has kept: a scheme or cookie names, and the text that
    /// remains. Returns a mark without those if they hold a declared value.
    fn exclude_from_mark<'a>(self, mark: &'a Redacted<'a>, arena: &'a Arena) -> Option<Value<'a>> {
        if let Some(credential) = mark.credential
            && self.is_in(credential.text())
        {
            let bare_mark = Redacted {
                credential: None,
                remains: None,
                ..*mark
            };
            return Some(bare_mark.into_value(arena));
        }
        if self.is_in(mark.remains?) {
            return Some(exclusion_mark(Value::Redacted(mark)).into_value(arena));
        }
        None
    }

    /// A copy of `record` from which no view can assemble a declared value, or `None` if none can
    /// from the original.
    ///
    /// A flow has its host and its path apart, so `example.com/admin` is in neither of them, and
    /// yet is in the URL. The format says which part to exclude.
    pub(super) fn exclude_assembled<'a>(
        self,
        format: Format,
        record: Value<'a>,
        arena: &'a Arena,
    ) -> Option<Value<'a>> {
        if self.is_empty() {
            return None;
        }
        let mut edited = None;
        for AssembledText { text, path } in format.definition().assembled_texts(record) {
            if self.is_in(&text) {
                let mark = exclusion_mark(record.under(path)).into_value(arena);
                edited = edited.unwrap_or(record).replace(arena, path, mark);
            }
        }
        edited
    }

    /// A copy of `value` with a plain null for each string or number that holds a declared value.
    ///
    /// This is for trees of our own making, whose member names are fixed and so are not searched.
    pub(crate) fn null_matching_values<'a>(self, value: Value<'a>, arena: &'a Arena) -> Value<'a> {
        if self.is_empty() {
            return value;
        }
        match value {
            Value::Array(items) => {
                let items = items
                    .iter()
                    .map(|&item| self.null_matching_values(item, arena));
                Value::array(arena, items)
            }
            Value::Object(members) => {
                let members = members.iter().map(|&member| Member {
                    value: self.null_matching_values(member.value, arena),
                    ..member
                });
                Value::object(arena, members)
            }
            Value::Text(text) if self.is_in(&*text.get()) => Value::Null,
            Value::Number(_) if self.is_in(json::to_string(value)) => Value::Null,
            Value::Null
            | Value::Bool(_)
            | Value::Number(_)
            | Value::Text(_)
            | Value::Bytes(_)
            | Value::Encoded(_)
            | Value::Redacted(_) => value,
        }
    }
}

// Excluding from what is said about a capture: pointers, locations, deviations and errors.
impl Declared<'_> {
    /// The nearest of a JSON pointer and its ancestors that holds no declared value. With `secret`
    /// declared, `/a/secret/b` becomes `/a`.
    pub(crate) fn safe_ancestor(self, mut pointer: &str) -> &str {
        while self.is_in_pointer(pointer) {
            pointer = pointer::parent(pointer);
        }
        pointer
    }

    /// `location`, or an unknown location if it holds a declared value.
    pub(super) fn redact_location(self, location: Location) -> Location {
        let holds_declared_value = match &location {
            Location::JsonPointer { pointer } => self.is_in(pointer),
            Location::ArchiveMembers { members } => members.iter().any(|name| self.is_in(name)),
            Location::ByteRange { .. } | Location::Unknown { .. } => false,
        };
        if holds_declared_value {
            let reason = Reason::ExplicitSensitiveValue.name().to_owned();
            return Location::Unknown { reason };
        }
        location
    }

    /// A copy of `deviation` without declared values. A rule that holds one is left empty, and a
    /// pointer that does is cut back to an ancestor.
    pub(crate) fn redact_deviation(self, deviation: &Deviation) -> Deviation {
        let pointers = deviation.pointers.iter();
        let safe_pointers = pointers.map(|pointer| self.safe_ancestor(pointer).to_owned());
        Deviation {
            rule: self.if_safe(&deviation.rule).cloned().unwrap_or_default(),
            count: deviation.count,
            pointers: safe_pointers.collect(),
        }
    }

    /// The same error, with the same code, but without any text that holds a declared value.
    pub fn error(self, mut error: Error) -> Error {
        let report = &mut *error;
        for issue in &mut report.details.issues {
            self.redact_issue_path(&mut issue.path, &mut report.message);
            self.withhold(&mut issue.reason);
        }
        self.withhold(&mut report.message);
        self.withhold(&mut report.remediation.action);

        for fact in report.details.facts.values_mut() {
            let holds_declared_value = match fact.as_str() {
                Some(text) => self.is_in_pointer(text),
                None => self.is_in_pointer(&fact.to_string()),
            };
            if holds_declared_value {
                *fact = serde_json::Value::Null;
            }
        }
        error
    }

    /// Cuts an issue's path back to an ancestor if it holds a declared value, and rewords the
    /// `message` that quotes it. The path is a JSON pointer or the name of an argument.
    fn redact_issue_path(self, path: &mut String, message: &mut String) {
        if !self.is_in_pointer(path) {
            return;
        }
        let ancestor = self.safe_ancestor(path).to_owned();
        let is_argument_name = !path.starts_with('/') && ancestor.is_empty();
        let description = if is_argument_name {
            "a withheld name".to_owned()
        } else {
            format!("a place under {ancestor}/")
        };
        *message = message.replace(path.as_str(), &description);
        *path = ancestor;
    }

    /// Replaces a text that holds a declared value with a notice, or with nothing if the notice
    /// holds one too.
    fn withhold(self, text: &mut String) {
        if self.is_in(&*text) {
            *text = self.if_safe(WITHHELD).unwrap_or_default().to_owned();
        }
    }
}

/// The mark that takes the place of `value`, which holds a declared value.
pub(super) fn exclusion_mark(value: Value<'_>) -> Redacted<'_> {
    Redacted::whole(value, Reason::ExplicitSensitiveValue)
}
