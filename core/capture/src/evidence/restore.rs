//! Turns a record's form in Evidence back into a record: the inverse of `report`.
//!
//! Evidence has a record as plain JSON in `reported`. Beside that are lists of *sidecars*, each with a pointer into
//! the JSON and what JSON could not say there: a number's spelling, bytes, or a redaction. This puts them back
//! into the tree. A sidecar that is malformed or points nowhere is ignored, and is never an error.

use alloc::collections::BTreeMap;

use afterwire_base::json;
use afterwire_base::prelude::*;
use afterwire_base::tree::pointer::Pointer;
use afterwire_base::tree::{
    Arena, Credential, Encoded, Member, Number, NumberType, Reason, Redacted, Representation, Value,
};

use crate::scanning::{Location, RawRecord};

/// The record that `stored` was made from, or `None` if `stored` is not shaped like a record in Evidence.
pub(super) fn restore<'a>(stored: Value<'a>, arena: &'a Arena) -> Option<RawRecord<'a>> {
    let reported = stored.member("reported")?;
    let ordinal = stored.get("ordinal").as_u64()?;
    let location = json::from_tree::<Location>(stored.get("location"))?;
    let mut restorer = Restorer::new(stored, arena);
    let limitations = stored.get("limitations").items();
    Some(RawRecord {
        ordinal,
        location,
        value: restorer.restore_value(reported).unwrap_or(reported),
        event_fields: stored.get("event_fields"),
        limitations: limitations.iter().filter_map(|text| text.text()).collect(),
        arena,
    })
}

type SidecarsByPointer<'a> = BTreeMap<Cow<'a, str>, Value<'a>>;

/// The sidecars in `list`, by their pointers.
fn sidecars_by_pointer(list: Value<'_>) -> SidecarsByPointer<'_> {
    list.items()
        .iter()
        // A redaction with a `scope` is that of a member's name. It points at the object, which is still there.
        .filter(|sidecar| sidecar.member("scope").is_none())
        .filter_map(|&sidecar| Some((sidecar.get("pointer").text()?, sidecar)))
        .collect()
}

/// Walks the `reported` tree of one record, and replaces each value that a sidecar points at.
struct Restorer<'a> {
    arena: &'a Arena,
    /// Where the walk is.
    pointer: Pointer,
    binary_fields: SidecarsByPointer<'a>,
    numeric_literals: SidecarsByPointer<'a>,
    redactions: SidecarsByPointer<'a>,
    credential_kinds: SidecarsByPointer<'a>,
}

impl<'a> Restorer<'a> {
    fn new(stored: Value<'a>, arena: &'a Arena) -> Self {
        Self {
            arena,
            pointer: Pointer::default(),
            binary_fields: sidecars_by_pointer(stored.get("binary_fields")),
            numeric_literals: sidecars_by_pointer(stored.get("numeric_literals")),
            redactions: sidecars_by_pointer(stored.get("redactions")),
            credential_kinds: sidecars_by_pointer(stored.get("credential_kinds")),
        }
    }

    /// `value` with its sidecars put back, or `None` if none changes it. So what is unchanged is not copied.
    fn restore_value(&mut self, value: Value<'a>) -> Option<Value<'a>> {
        match value {
            Value::Array(_) => self.restore_items(value),
            Value::Object(_) => self.restore_members(value),
            leaf => self
                .restore_redaction(leaf)
                .or_else(|| self.restore_number())
                .or_else(|| self.restore_bytes(leaf)),
        }
    }

    fn restore_items(&mut self, array: Value<'a>) -> Option<Value<'a>> {
        let mut index = 0;
        array.edit_items(self.arena, |item| {
            let parent = self.pointer.enter_item(index);
            let restored = self.restore_value(item);
            self.pointer.leave(parent);
            index += 1;
            restored
        })
    }

    fn restore_members(&mut self, object: Value<'a>) -> Option<Value<'a>> {
        object.edit_members(self.arena, |member| {
            let parent = self.pointer.enter(member.name.raw());
            let restored = self.restore_value(member.value);
            self.pointer.leave(parent);
            restored.map(|value| Member { value, ..member })
        })
    }

    /// The gate's mark, if a redaction points here. `value` is what the gate left: null, or some text.
    fn restore_redaction(&self, value: Value<'a>) -> Option<Value<'a>> {
        let redaction = self.current_sidecar(&self.redactions)?;
        let reason = Reason::from_name(redaction.get("reason"))?;
        let binary_field = self.current_sidecar(&self.binary_fields);
        let representation = binary_field
            .and_then(|sidecar| Representation::from_name(sidecar.get("representation")));
        let remains = self.text_in_arena(value);
        let mark = Redacted {
            remains,
            // In Evidence, text remains only where a URL has lost its userinfo.
            is_cut: remains.is_some(),
            representation,
            credential: self.restore_credential_kind(),
            ..Redacted::whole(value, reason)
        };
        Some(mark.into_value(self.arena))
    }

    /// The scheme or the cookie names of the credential that was taken out here, if a sidecar has them.
    fn restore_credential_kind(&self) -> Option<Credential<&'a str>> {
        let sidecar = self.current_sidecar(&self.credential_kinds)?;
        if let Some(scheme) = self.text_in_arena(sidecar.get("scheme")) {
            return Some(Credential::Scheme(scheme));
        }
        let names = self.text_in_arena(sidecar.get("cookie_names"))?;
        Some(Credential::CookieNames(names))
    }

    /// The number as its producer spelled it, if a numeric literal points here.
    fn restore_number(&self) -> Option<Value<'a>> {
        let sidecar = self.current_sidecar(&self.numeric_literals)?;
        let producer_type = NumberType::from_name(sidecar.get("producer_type"))?;
        let literal = self.text_in_arena(sidecar.get("literal"))?;
        Some(Value::Number(Number {
            literal,
            producer_type,
        }))
    }

    /// `value` with the bytes that it stands for, if a binary field points here.
    fn restore_bytes(&self, value: Value<'a>) -> Option<Value<'a>> {
        let sidecar = self.current_sidecar(&self.binary_fields)?;
        let representation = Representation::from_name(sidecar.get("representation"))?;
        match (representation, value) {
            (Representation::ProducerBytes, _) => Some(Value::Bytes(self.decode_content(sidecar)?)),
            (Representation::ArchiveMember, Value::Text(member_name)) => {
                let bytes = self.decode_content(sidecar)?;
                Some(Encoded::attached(self.arena, member_name, bytes))
            }
            // The text is the base64 itself, and is decoded only when it is read.
            (Representation::HarBase64, Value::Text(base64)) => {
                Some(Encoded::base64(self.arena, base64))
            }
            (Representation::ArchiveMember | Representation::HarBase64, _) => None,
            // A string keeps the U+FFFD that stands for its lone surrogate.
            (Representation::Utf16 | Representation::Utf16Name, _) => None,
        }
    }

    /// The bytes in the `content_base64` of a binary field.
    fn decode_content(&self, binary_field: Value<'a>) -> Option<&'a [u8]> {
        let base64 = binary_field.get("content_base64").text()?;
        let bytes = base64_simd::STANDARD.decode_to_vec(&*base64).ok()?;
        Some(self.arena.alloc_slice_copy(&bytes))
    }

    /// The one of `sidecars` that points at the current value.
    fn current_sidecar(&self, sidecars: &SidecarsByPointer<'a>) -> Option<Value<'a>> {
        sidecars.get(self.pointer.as_str()).copied()
    }

    /// The text of `value` with its escapes resolved, in a copy that lives as long as the record.
    fn text_in_arena(&self, value: Value<'a>) -> Option<&'a str> {
        Some(self.arena.alloc_str(&value.text()?))
    }
}
