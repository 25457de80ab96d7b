//! Turns a record into its form in Evidence: plain JSON, and sidecars for what JSON cannot say.
//!
//! The JSON is the member `reported`. A *sidecar* is an object in a list beside it, with a `pointer` into it. For
//! example, `{"id": 9007199254740993}` is reported as `{"id": null}`, since readers would round that number, and
//! `numeric_literals` gets `{"pointer": "/id", "producer_type": …, "literal": "9007199254740993"}`.
//!
//! No pointer is written that contains a value declared sensitive.

use alloc::collections::BTreeSet;

use afterwire_base::json;
use afterwire_base::prelude::*;
use afterwire_base::tree::pointer::Pointer;
use afterwire_base::tree::{
    Arena, Credential, Form, Member, Number, Redacted, Representation, Scope, Text, Value, object,
};
use afterwire_base::world::{self, World};

use crate::redaction::{Declared, Record};

/// The record as Evidence has it.
pub(crate) fn record_to_evidence<'a>(
    world: &dyn World,
    declared: Declared<'_>,
    record: &Record<'a>,
) -> Result<Value<'a>> {
    let arena = record.arena;
    let location = json::to_tree(arena, &record.location)?;
    let mut sidecars = SidecarCollector::new(world, declared, arena);
    let reported = sidecars.collect(record.reported)?;
    let limitations = record
        .limitations
        .iter()
        .map(|text| Value::string(arena, text));

    let mut members = vec![
        Member::new("ordinal", Value::integer(arena, record.ordinal)),
        Member::new("location", location),
        Member::new("reported", reported),
        array_member("binary_fields", sidecars.binary_fields, arena),
        array_member("numeric_literals", sidecars.numeric_literals, arena),
        array_member("redactions", sidecars.redactions, arena),
        Member::new("limitations", Value::array(arena, limitations)),
    ];
    if !record.event_fields.is_null() {
        members.push(Member::new("event_fields", record.event_fields));
    }
    if !sidecars.credential_kinds.is_empty() {
        members.push(array_member(
            "credential_kinds",
            sidecars.credential_kinds,
            arena,
        ));
    }
    Ok(Value::object(arena, members))
}

/// The container, which is all that a capture has around its records, as Evidence has it.
///
/// `records_pointer` says where in it the records were.
pub(super) fn report_container<'a>(
    world: &dyn World,
    declared: Declared<'_>,
    container: Value<'a>,
    records_pointer: Option<&'a str>,
    arena: &'a Arena,
) -> Result<Value<'a>> {
    let mut sidecars = SidecarCollector::new(world, declared, arena);
    let reported = sidecars.collect(container)?;

    let mut members = vec![
        Member::new("reported", reported),
        array_member("numeric_literals", sidecars.numeric_literals, arena),
        array_member("redactions", sidecars.redactions, arena),
        Member::new("records_pointer", records_pointer),
    ];
    if !sidecars.binary_fields.is_empty() {
        members.push(array_member("binary_fields", sidecars.binary_fields, arena));
    }
    Ok(Value::object(arena, members))
}

fn array_member<'a>(name: &'a str, items: Vec<Value<'a>>, arena: &'a Arena) -> Member<'a> {
    Member::new(name, Value::array(arena, items))
}

/// Walks a tree, and makes a sidecar for each thing in it that JSON cannot say.
struct SidecarCollector<'s, 'a> {
    world: &'s dyn World,
    declared: Declared<'s>,
    arena: &'a Arena,
    /// Where the walk is.
    pointer: Pointer,
    /// The exact bytes of each value that is not plain text.
    binary_fields: Vec<Value<'a>>,
    /// The spelling of each number.
    numeric_literals: Vec<Value<'a>>,
    /// Each place where the gate took something out, and why.
    redactions: Vec<Value<'a>>,
    /// The scheme or the cookie names of each credential that was taken out.
    credential_kinds: Vec<Value<'a>>,
}

impl<'s, 'a> SidecarCollector<'s, 'a> {
    fn new(world: &'s dyn World, declared: Declared<'s>, arena: &'a Arena) -> Self {
        Self {
            world,
            declared,
            arena,
            pointer: Pointer::default(),
            binary_fields: Vec::new(),
            numeric_literals: Vec::new(),
            redactions: Vec::new(),
            credential_kinds: Vec::new(),
        }
    }

    /// Collects the sidecars of `value`, and gives it with null for each number that a JSON reader would distort.
    fn collect(&mut self, value: Value<'a>) -> Result<Value<'a>> {
        match value {
            Value::Array(items) => return self.collect_items(items),
            Value::Object(members) => return self.collect_members(members),
            Value::Null | Value::Bool(_) => {}
            Value::Number(number) => {
                self.add_numeric_literal(number);
                if !number.is_safe() {
                    return Ok(Value::Null);
                }
            }
            Value::Text(text) => self.add_code_units(text, Representation::Utf16)?,
            Value::Bytes(bytes) => {
                self.add_binary_field(Representation::ProducerBytes, Some(bytes))?
            }
            Value::Encoded(encoded) => {
                self.add_binary_field(encoded.representation(), Some(&encoded.bytes()))?;
            }
            Value::Redacted(mark) => self.add_redaction(mark)?,
        }
        Ok(value)
    }

    /// Collects the sidecars of an array's items, and gives the array to report.
    fn collect_items(&mut self, original: &[Value<'a>]) -> Result<Value<'a>> {
        let items = self.arena.alloc_slice_copy(original);
        for (index, item) in items.iter_mut().enumerate() {
            let parent = self.pointer.enter_item(index);
            *item = self.collect(*item)?;
            self.pointer.leave(parent);
        }
        Ok(Value::Array(items))
    }

    /// Collects the sidecars of an object's members, and gives the object to report.
    fn collect_members(&mut self, original: &[Member<'a>]) -> Result<Value<'a>> {
        let members = self.arena.alloc_slice_copy(original);
        // Made only for the rare object in which a name has a lone surrogate.
        let mut names_in_use = None;
        for member in members.iter_mut() {
            // A member whose name was excluded is never written, so its redaction points at the object.
            if let Value::Redacted(mark) = member.value
                && mark.scope == Scope::PropertyName
            {
                self.add_redaction(mark)?;
                continue;
            }

            let original_name = member.name;
            if original_name.form() == Form::Unpaired {
                let names_in_use = names_in_use.get_or_insert_with(|| plain_names(original));
                let name = claim_unique_name(&original_name.get(), names_in_use);
                member.name = Text::plain(self.arena.alloc_str(&name));
            }
            let parent = self.pointer.enter(member.name.raw());
            self.add_code_units(original_name, Representation::Utf16Name)?;
            member.value = self.collect(member.value)?;
            self.pointer.leave(parent);
        }
        Ok(Value::Object(members))
    }

    /// Adds how the producer spelled the number at the current pointer.
    fn add_numeric_literal(&mut self, number: Number<'a>) {
        let Some(pointer) = self.current_pointer() else {
            return;
        };
        self.numeric_literals.push(object!(self.arena, {
            "pointer": pointer,
            "producer_type": number.producer_type.name(),
            "literal": number.literal,
        }));
    }

    /// Adds the UTF-16 code units of `text` if it has a lone surrogate, which is reported as U+FFFD.
    fn add_code_units(&mut self, text: Text<'a>, representation: Representation) -> Result<()> {
        match text.exact_bytes() {
            Some(code_units) => self.add_binary_field(representation, Some(&code_units)),
            None => Ok(()),
        }
    }

    /// Adds the bytes at the current pointer, with their digest. `None` says that the gate took them out.
    fn add_binary_field(
        &mut self,
        representation: Representation,
        bytes: Option<&[u8]>,
    ) -> Result<()> {
        let Some(pointer) = self.current_pointer() else {
            return Ok(());
        };
        let arena = self.arena;
        let state = if bytes.is_some() {
            "retained"
        } else {
            "redacted"
        };
        let sha256 = bytes
            .map(|bytes| world::sha256(self.world, bytes))
            .transpose()?;
        self.binary_fields.push(object!(arena, {
            "pointer": pointer,
            "representation": representation.name(),
            "state": state,
            "content_base64": bytes.map(|bytes| Value::base64(arena, bytes)),
            "bytes": bytes.map(|bytes| Value::integer(arena, bytes.len() as u64)),
            "sha256": sha256.map(|sha256| Value::string(arena, &sha256)),
        }));
        Ok(())
    }

    /// Adds that the gate took something out here and, if the mark says so, which kind of credential or of bytes.
    fn add_redaction(&mut self, mark: &Redacted<'a>) -> Result<()> {
        // A redaction is always listed. If its pointer contains a declared value, it gets that of an ancestor.
        let safe_pointer = self.declared.safe_ancestor(self.pointer.as_str());
        let pointer = Value::string(self.arena, safe_pointer);
        let reason = mark.reason.name();
        let redaction = match mark.scope {
            Scope::Value => object!(self.arena, { "pointer": pointer, "reason": reason }),
            Scope::PropertyName => object!(self.arena, {
                "pointer": pointer,
                "reason": reason,
                "scope": "property-name",
            }),
        };
        self.redactions.push(redaction);

        if let Some(credential) = mark.credential {
            self.add_credential_kind(credential);
        }
        if let Some(representation) = mark.representation {
            self.add_binary_field(representation, None)?;
        }
        Ok(())
    }

    /// Adds the part of an excluded credential that is no secret, such as the scheme `Bearer`.
    fn add_credential_kind(&mut self, credential: Credential<&'a str>) {
        let Some(pointer) = self.current_pointer() else {
            return;
        };
        let kind = match credential {
            Credential::Scheme(scheme) => Member::new("scheme", scheme),
            Credential::CookieNames(names) => Member::new("cookie_names", names),
        };
        let members = [Member::new("pointer", pointer), kind];
        self.credential_kinds
            .push(Value::object(self.arena, members));
    }

    /// The pointer for a sidecar of the current value, or `None` if it contains a value declared sensitive.
    fn current_pointer(&self) -> Option<Value<'a>> {
        let pointer = self.declared.if_safe(self.pointer.as_str())?;
        Some(Value::string(self.arena, pointer))
    }
}

/// The names among `members` that are reported just as they are.
fn plain_names(members: &[Member<'_>]) -> BTreeSet<String> {
    members
        .iter()
        .filter(|member| member.name.form() == Form::Plain)
        .map(|member| member.name.raw().to_owned())
        .collect()
}

/// Adds `name` to `names_in_use` and gives it back, with a suffix of U+FFFD and a number if it was in use.
///
/// Names that differ only in their lone surrogates are equal once those are U+FFFD, and must stay apart.
fn claim_unique_name(name: &str, names_in_use: &mut BTreeSet<String>) -> String {
    let mut candidate = name.to_owned();
    while !names_in_use.insert(candidate.clone()) {
        let number = names_in_use.len() + candidate.len();
        candidate = format!("{name}\u{fffd}{number}");
    }
    candidate
}
