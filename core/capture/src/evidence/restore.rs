//! The inverse of [`report`](super::report): folds a stored record's sidecars back into its tree.

use alloc::collections::BTreeMap;

use afterwire_base::json;
use afterwire_base::prelude::*;
use afterwire_base::tree::pointer::Pointer;
use afterwire_base::tree::{
    Arena, Credential, Encoded, Member, Number, NumberType, Reason, Redacted, Representation, Value,
};

use crate::scanning::{Location, Raw};

/// The record that `stored` was made from, or `None` if it is not shaped like one.
pub(super) fn restore<'a>(stored: Value<'a>, arena: &'a Arena) -> Option<Raw<'a>> {
    let by_pointer = |name| {
        // A property-name redaction points at the parent, which is still there.
        let sidecars = stored
            .get(name)
            .items()
            .iter()
            .filter(|sidecar| sidecar.member("scope").is_none());
        sidecars
            .filter_map(|&sidecar| Some((sidecar.get("pointer").text()?, sidecar)))
            .collect()
    };
    let mut sidecars = Sidecars {
        arena,
        pointer: Pointer::default(),
        binary_fields: by_pointer("binary_fields"),
        numeric_literals: by_pointer("numeric_literals"),
        redactions: by_pointer("redactions"),
        credential_kinds: by_pointer("credential_kinds"),
    };
    let reported = stored.member("reported")?;
    Some(Raw {
        ordinal: stored.get("ordinal").as_u64()?,
        location: json::from_tree::<Location>(stored.get("location"))?,
        value: sidecars.fold(reported).unwrap_or(reported),
        event_fields: stored.get("event_fields"),
        limitations: stored
            .get("limitations")
            .items()
            .iter()
            .filter_map(|text| text.text())
            .collect(),
        arena,
    })
}

type ByPointer<'a> = BTreeMap<Cow<'a, str>, Value<'a>>;

struct Sidecars<'a> {
    arena: &'a Arena,
    pointer: Pointer,
    binary_fields: ByPointer<'a>,
    numeric_literals: ByPointer<'a>,
    redactions: ByPointer<'a>,
    credential_kinds: ByPointer<'a>,
}

impl<'a> Sidecars<'a> {
    fn fold(&mut self, value: Value<'a>) -> Option<Value<'a>> {
        match value {
            Value::Array(_) => {
                let mut indexes = 0..;
                value.edit_items(self.arena, |item| {
                    let parent = self.pointer.enter_item(indexes.next()?);
                    let item = self.fold(item);
                    self.pointer.leave(parent);
                    item
                })
            }
            Value::Object(_) => value.edit_members(self.arena, |member| {
                let parent = self.pointer.enter(member.name.raw());
                let value = self.fold(member.value);
                self.pointer.leave(parent);
                Some(Member {
                    value: value?,
                    ..member
                })
            }),
            _ => self
                .redaction(value)
                .or_else(|| self.number())
                .or_else(|| self.binary(value)),
        }
    }

    fn redaction(&self, value: Value<'a>) -> Option<Value<'a>> {
        let reason = Reason::named(self.here(&self.redactions)?.get("reason"))?;
        let credential = self.here(&self.credential_kinds).and_then(|kind| {
            let names = || {
                self.keep(kind.get("cookie_names"))
                    .map(Credential::CookieNames)
            };
            self.keep(kind.get("scheme"))
                .map(Credential::Scheme)
                .or_else(names)
        });
        let representation = self
            .here(&self.binary_fields)
            .and_then(|field| Representation::named(field.get("representation")));
        let remains = self.keep(value);
        Some(
            Redacted {
                remains,
                is_cut: remains.is_some(),
                representation,
                credential,
                ..Redacted::whole(value, reason)
            }
            .value(self.arena),
        )
    }

    fn number(&self) -> Option<Value<'a>> {
        let sidecar = self.here(&self.numeric_literals)?;
        let producer_type = NumberType::named(sidecar.get("producer_type"))?;
        Some(Value::Number(Number {
            literal: self.keep(sidecar.get("literal"))?,
            producer_type,
        }))
    }

    fn binary(&self, value: Value<'a>) -> Option<Value<'a>> {
        let sidecar = self.here(&self.binary_fields)?;
        let bytes = || {
            let bytes = base64_simd::STANDARD
                .decode_to_vec(&*sidecar.get("content_base64").text()?)
                .ok()?;
            Some(&*self.arena.alloc_slice_copy(&bytes))
        };
        match (Representation::named(sidecar.get("representation"))?, value) {
            (Representation::ProducerBytes, _) => bytes().map(Value::Bytes),
            (Representation::ArchiveMember, Value::Text(name)) => {
                Some(Encoded::attached(self.arena, name, bytes()?))
            }
            (Representation::HarBase64, Value::Text(text)) => {
                Some(Encoded::base64(self.arena, text))
            }
            _ => None,
        }
    }

    fn here(&self, sidecars: &ByPointer<'a>) -> Option<Value<'a>> {
        sidecars.get(self.pointer.as_str()).copied()
    }

    fn keep(&self, text: Value<'a>) -> Option<&'a str> {
        Some(self.arena.alloc_str(&text.text()?))
    }
}
