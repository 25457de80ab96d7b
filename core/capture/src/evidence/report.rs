//! Turns a record into its form in Evidence: plain JSON, and sidecars for what JSON cannot say.

use afterwire_base::json;
use afterwire_base::prelude::*;
use afterwire_base::tree::pointer::Pointer;
use afterwire_base::tree::{
    Arena, Credential, Form, Member, Redacted, Representation, Scope, Text, Value, object,
};
use afterwire_base::world::{self, World};

use crate::redaction::{Declared, Record};

/// The record as Evidence has it.
pub fn report<'a>(
    world: &dyn World,
    declared: Declared<'_>,
    record: &Record<'a>,
) -> Result<Value<'a>> {
    let arena = record.arena;
    let mut sidecars = Sidecars::new(world, declared, arena);
    let mut members = vec![
        Member::new("ordinal", Value::integer(arena, record.ordinal)),
        Member::new("location", json::to_tree(arena, &record.location)?),
        Member::new("reported", sidecars.plain(record.reported)?),
        Member::new("binary_fields", Value::array(arena, sidecars.binary_fields)),
        Member::new(
            "numeric_literals",
            Value::array(arena, sidecars.numeric_literals),
        ),
        Member::new("redactions", Value::array(arena, sidecars.redactions)),
        Member::new(
            "limitations",
            Value::array(
                arena,
                record
                    .limitations
                    .iter()
                    .map(|text| Value::string(arena, text)),
            ),
        ),
    ];
    if !record.event_fields.is_null() {
        members.push(Member::new("event_fields", record.event_fields));
    }
    if !sidecars.credential_kinds.is_empty() {
        members.push(Member::new(
            "credential_kinds",
            Value::array(arena, sidecars.credential_kinds),
        ));
    }
    Ok(Value::object(arena, members))
}

/// A capture's container as Evidence has it.
pub(super) fn report_container<'a>(
    world: &dyn World,
    declared: Declared<'_>,
    (container, records_pointer): (Value<'a>, Option<&'a str>),
    arena: &'a Arena,
) -> Result<Value<'a>> {
    let mut sidecars = Sidecars::new(world, declared, arena);
    let mut members = vec![
        Member::new("reported", sidecars.plain(container)?),
        Member::new(
            "numeric_literals",
            Value::array(arena, sidecars.numeric_literals),
        ),
        Member::new("redactions", Value::array(arena, sidecars.redactions)),
        Member::new("records_pointer", records_pointer),
    ];
    if !sidecars.binary_fields.is_empty() {
        members.push(Member::new(
            "binary_fields",
            Value::array(arena, sidecars.binary_fields),
        ));
    }
    Ok(Value::object(arena, members))
}

struct Sidecars<'s, 'a> {
    world: &'s dyn World,
    declared: Declared<'s>,
    arena: &'a Arena,
    pointer: Pointer,
    binary_fields: Vec<Value<'a>>,
    numeric_literals: Vec<Value<'a>>,
    redactions: Vec<Value<'a>>,
    credential_kinds: Vec<Value<'a>>,
}

impl<'s, 'a> Sidecars<'s, 'a> {
    fn new(world: &'s dyn World, declared: Declared<'s>, arena: &'a Arena) -> Self {
        let (pointer, binary_fields, numeric_literals, redactions, credential_kinds) =
            Default::default();
        Self {
            world,
            declared,
            arena,
            pointer,
            binary_fields,
            numeric_literals,
            redactions,
            credential_kinds,
        }
    }

    /// Collects the sidecars of `value`, and gives it with null for each number that JSON would distort.
    fn plain(&mut self, value: Value<'a>) -> Result<Value<'a>> {
        match value {
            Value::Null | Value::Bool(_) => {}
            Value::Number(number) => {
                self.numeric_literals.extend(self.here().map(|pointer| {
                    object!(self.arena, {
                        "pointer": pointer,
                        "producer_type": number.producer_type.name(),
                        "literal": number.literal,
                    })
                }));
                return Ok(if number.is_safe() { value } else { Value::Null });
            }
            Value::Text(text) => self.exact_text(text, Representation::Utf16)?,
            Value::Bytes(bytes) => self.binary(Representation::ProducerBytes, Some(bytes))?,
            Value::Encoded(encoded) => {
                self.binary(encoded.representation(), Some(&encoded.bytes()))?
            }
            Value::Redacted(mark) => self.redaction(mark)?,
            Value::Array(items) => {
                let items = self.arena.alloc_slice_copy(items);
                for (index, item) in items.iter_mut().enumerate() {
                    let parent = self.pointer.enter_item(index);
                    *item = self.plain(*item)?;
                    self.pointer.leave(parent);
                }
                return Ok(Value::Array(items));
            }
            Value::Object(members) => return self.members(members),
        }
        Ok(value)
    }

    fn members(&mut self, original: &[Member<'a>]) -> Result<Value<'a>> {
        let members = self.arena.alloc_slice_copy(original);
        let mut taken = None;
        for member in members.iter_mut() {
            if let Value::Redacted(
                mark @ Redacted {
                    scope: Scope::PropertyName,
                    ..
                },
            ) = member.value
            {
                self.redaction(mark)?;
                continue;
            }
            let exact = member.name;
            if exact.form() == Form::Unpaired {
                // Names that differ only in lone surrogates must stay apart once those are U+FFFD.
                let taken = taken.get_or_insert_with(|| {
                    let plain = original
                        .iter()
                        .filter(|other| other.name.form() == Form::Plain);
                    plain
                        .map(|other| other.name.raw().to_owned())
                        .collect::<alloc::collections::BTreeSet<_>>()
                });
                let mut name = exact.get().into_owned();
                while !taken.insert(name.clone()) {
                    name = format!("{}\u{fffd}{}", exact.get(), taken.len() + name.len());
                }
                member.name = Text::plain(self.arena.alloc_str(&name));
            }
            let parent = self.pointer.enter(member.name.raw());
            self.exact_text(exact, Representation::Utf16Name)?;
            member.value = self.plain(member.value)?;
            self.pointer.leave(parent);
        }
        Ok(Value::Object(members))
    }

    fn exact_text(&mut self, text: Text<'a>, representation: Representation) -> Result<()> {
        text.exact_bytes()
            .map_or(Ok(()), |bytes| self.binary(representation, Some(&bytes)))
    }

    fn binary(&mut self, representation: Representation, bytes: Option<&[u8]>) -> Result<()> {
        let (arena, Some(pointer)) = (self.arena, self.here()) else {
            return Ok(());
        };
        let sha256 = bytes
            .map(|bytes| world::sha256(self.world, bytes))
            .transpose()?;
        self.binary_fields.push(object!(arena, {
            "pointer": pointer,
            "representation": representation.name(),
            "state": if bytes.is_some() { "retained" } else { "redacted" },
            "content_base64": bytes.map(|bytes| Value::base64(arena, bytes)),
            "bytes": bytes.map(|bytes| Value::integer(arena, bytes.len() as u64)),
            "sha256": sha256.map(|sha256| Value::string(arena, &sha256)),
        }));
        Ok(())
    }

    fn redaction(&mut self, mark: &Redacted<'a>) -> Result<()> {
        let arena = self.arena;
        let pointer = Value::string(arena, self.declared.ancestor(self.pointer.as_str()));
        self.redactions.push(match mark.scope {
            Scope::Value => object!(arena, { "pointer": pointer, "reason": mark.reason.name() }),
            Scope::PropertyName => {
                object!(arena, { "pointer": pointer, "reason": mark.reason.name(), "scope": "property-name" })
            }
        });
        if let Some((credential, pointer)) = mark.credential.zip(self.here()) {
            self.credential_kinds.push(match credential {
                Credential::Scheme(scheme) => {
                    object!(arena, { "pointer": pointer, "scheme": scheme })
                }
                Credential::CookieNames(names) => {
                    object!(arena, { "pointer": pointer, "cookie_names": names })
                }
            });
        }
        mark.representation
            .map_or(Ok(()), |representation| self.binary(representation, None))
    }

    /// The current pointer, unless it spells a declared value. No sidecar is then written.
    fn here(&self) -> Option<Value<'a>> {
        self.declared
            .clear(self.pointer.as_str())
            .map(|pointer| Value::string(self.arena, pointer))
    }
}
