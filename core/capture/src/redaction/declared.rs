//! Values that the caller declares sensitive, and their exclusion from everything that is written.
//!
//! A field that holds one becomes null as a whole. No marker takes its place, since a marker could spell
//! another declared value.

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Member, Reason, Redacted, Scope, Text, Value, pointer};
use afterwire_base::world::{self, World};

use crate::formats::{Assembled, Format};
use crate::scanning::{Deviation, Location};

/// The declared values. Empty ones are ignored.
#[derive(Clone, Copy, Default)]
pub struct Declared<'d>(pub &'d [String]);

impl Declared<'_> {
    /// Whether any declared value is in `text`.
    #[inline]
    pub fn is_in(self, text: impl AsRef<[u8]>) -> bool {
        self.0.iter().any(|value| {
            !value.is_empty() && memchr::memmem::find(text.as_ref(), value.as_bytes()).is_some()
        })
    }

    pub fn validate(self) -> Result<()> {
        match self.0.iter().any(String::is_empty) {
            true => Err(Error::argument(
                "sensitive_values",
                "has an empty value",
                "Leave the empty value out.",
            )),
            false => Ok(()),
        }
    }

    /// `text`, unless a declared value is in it.
    pub fn clear<T: AsRef<str>>(self, text: T) -> Option<T> {
        (!self.is_in(text.as_ref())).then_some(text)
    }

    /// The nearest of `pointer` and its ancestors that holds no declared value.
    pub(crate) fn ancestor(self, mut pointer: &str) -> &str {
        while self.is_in_pointer(pointer) {
            pointer = pointer::parent(pointer);
        }
        pointer
    }

    fn is_in_pointer(self, pointer: &str) -> bool {
        self.is_in(pointer)
            || (pointer.contains('~') && self.is_in(pointer.replace("~1", "/").replace("~0", "~")))
    }

    pub(super) fn location(self, location: Location) -> Location {
        let is_hidden = match &location {
            Location::JsonPointer { pointer } => self.is_in(pointer),
            Location::ArchiveMembers { members } => members.iter().any(|member| self.is_in(member)),
            Location::ByteRange { .. } | Location::Unknown { .. } => false,
        };
        let reason = || Reason::ExplicitSensitiveValue.name().to_owned();
        if is_hidden {
            Location::Unknown { reason: reason() }
        } else {
            location
        }
    }

    pub fn deviation(
        self,
        Deviation {
            rule,
            count,
            pointers,
        }: &Deviation,
    ) -> Deviation {
        Deviation {
            rule: self.clear(rule).cloned().unwrap_or_default(),
            count: *count,
            pointers: pointers
                .iter()
                .map(|pointer| self.ancestor(pointer).to_owned())
                .collect(),
        }
    }

    /// The same error, with the same code, less every text that holds a declared value.
    pub fn error(self, mut error: Error) -> Error {
        let report = &mut *error;
        for issue in &mut report.details.issues {
            if self.is_in_pointer(&issue.path) {
                let ancestor = self.ancestor(&issue.path).to_owned();
                let is_argument = !issue.path.starts_with('/') && ancestor.is_empty();
                let place = if is_argument {
                    "a withheld name".to_owned()
                } else {
                    format!("a place under {ancestor}/")
                };
                report.message = report.message.replace(&issue.path, &place);
                issue.path = ancestor;
            }
            self.withhold(&mut issue.reason);
        }
        self.withhold(&mut report.message);
        self.withhold(&mut report.remediation.action);
        for fact in report.details.facts.values_mut() {
            if self.is_in_pointer(
                &fact
                    .as_str()
                    .map_or_else(|| fact.to_string(), str::to_owned),
            ) {
                *fact = serde_json::Value::Null;
            }
        }
        error
    }

    fn withhold(self, text: &mut String) {
        if self.is_in(&*text) {
            *text = self
                .clear("(withheld: it holds a declared value)")
                .unwrap_or_default()
                .to_owned();
        }
    }

    /// A copy of `value` without the fields and members that hold a declared value, if any do.
    pub(super) fn exclude<'a>(
        self,
        world: &dyn World,
        value: Value<'a>,
        arena: &'a Arena,
    ) -> Option<Value<'a>> {
        if self.0.is_empty() {
            return None;
        }
        let excluded = Redacted::whole(value, Reason::ExplicitSensitiveValue);
        let is_held = match value {
            Value::Null | Value::Bool(_) => false,
            Value::Number(number) => {
                self.is_in(number.literal) || self.is_in(afterwire_base::json::to_string(value))
            }
            Value::Text(text) => self.is_in_text(world, text),
            Value::Bytes(bytes) => self.is_in_binary(world, bytes),
            Value::Encoded(encoded) => {
                self.is_in(&*encoded.text.get()) || self.is_in_binary(world, &encoded.bytes())
            }
            Value::Redacted(mark)
                if mark
                    .credential
                    .is_some_and(|credential| self.is_in(credential.text())) =>
            {
                return Some(
                    Redacted {
                        credential: None,
                        remains: None,
                        ..*mark
                    }
                    .value(arena),
                );
            }
            Value::Redacted(mark) => mark.remains.is_some_and(|remains| self.is_in(remains)),
            Value::Array(_) => {
                return value.edit_items(arena, |item| self.exclude(world, item, arena));
            }
            Value::Object(_) => {
                return value.edit_members(arena, |member| self.member(world, member, arena));
            }
        };
        is_held.then(|| excluded.value(arena))
    }

    /// `value`, which is of our own making, with null for each string or number that holds a declared value.
    pub(crate) fn values_of<'a>(self, value: Value<'a>, arena: &'a Arena) -> Value<'a> {
        match value {
            _ if self.0.is_empty() => value,
            Value::Array(items) => {
                Value::array(arena, items.iter().map(|&item| self.values_of(item, arena)))
            }
            Value::Object(members) => Value::object(
                arena,
                members.iter().map(|&member| Member {
                    value: self.values_of(member.value, arena),
                    ..member
                }),
            ),
            Value::Text(text) if self.is_in(&*text.get()) => Value::Null,
            Value::Number(_) if self.is_in(afterwire_base::json::to_string(value)) => Value::Null,
            _ => value,
        }
    }

    /// A copy of `record` without the parts from which a view would assemble a declared value, if it has any.
    pub(super) fn exclude_assembled<'a>(
        self,
        format: Format,
        record: Value<'a>,
        arena: &'a Arena,
    ) -> Option<Value<'a>> {
        self.0.first()?;
        format
            .definition()
            .assembled_texts(record)
            .into_iter()
            .filter(|assembled| self.is_in(&assembled.text))
            .fold(None, |edit, Assembled { path, .. }| {
                let part = record.under(path);
                edit.unwrap_or(record).replace(
                    arena,
                    path,
                    Redacted::whole(part, Reason::ExplicitSensitiveValue).value(arena),
                )
            })
    }

    fn member<'a>(
        self,
        world: &dyn World,
        member: Member<'a>,
        arena: &'a Arena,
    ) -> Option<Member<'a>> {
        if self.is_in_text(world, member.name) {
            let excluded = Redacted::whole(Value::Null, Reason::ExplicitSensitiveValue);
            return Some(Member::new(
                "",
                Redacted {
                    scope: Scope::PropertyName,
                    ..excluded
                }
                .value(arena),
            ));
        }
        Some(Member {
            value: self.exclude(world, member.value, arena)?,
            ..member
        })
    }

    fn is_in_text(self, world: &dyn World, text: Text<'_>) -> bool {
        self.is_in(&*text.get())
            || text
                .exact_bytes()
                .is_some_and(|bytes| self.is_in_binary(world, &bytes))
    }

    /// Whether the bytes hold a declared value, or either spelling of them that a sidecar would show.
    pub(super) fn is_in_binary(self, world: &dyn World, bytes: &[u8]) -> bool {
        let any_spelled_with =
            |is_digit: fn(u8) -> bool| self.0.iter().any(|value| value.bytes().all(is_digit));
        self.is_in(bytes)
            || (any_spelled_with(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte))
                && self.is_in(base64_simd::STANDARD.encode_to_string(bytes)))
            || (any_spelled_with(|byte| byte.is_ascii_hexdigit())
                && world::sha256(world, bytes).map_or(true, |digest| self.is_in(digest)))
    }
}
