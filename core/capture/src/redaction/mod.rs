//! The one gate between a capture and everything that is made from it.
//!
//! A raw record goes in, and a [`Record`] comes out, with a mark wherever something was taken out.
//! Only [`Gate`] can make a [`Record`], and every view, file and error is made from records. So the
//! types, not care, keep credentials out of results.
//!
//! Two kinds of thing are taken out:
//!
//! - *Transport credentials*, such as cookies. Each format lists the positions where it has them,
//!   and a [`Policy`] says what becomes of them.
//! - *Declared values*: exact texts that the caller calls sensitive. See [`Declared`].
//!
//! On request, the gate also gives a record the [`facts`] of its credentials, such as when a token expires.
//!
//! Invariant: a credential is known by its position, never by its value.

mod bodies;
mod declared;
pub mod facts;
mod headers;
mod policy;
mod readings;
mod record;
mod redactor;
mod secrets;
mod trailers;
mod userinfo;
mod walk;

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Value};
use afterwire_base::world::World;

pub use self::declared::Declared;
use self::facts::{Collector, CredentialFacts, FirstUses};
pub use self::policy::{Policy, Role, Substitute};
use self::record::Passed;
pub use self::record::{MARKED_POINTERS_MEMBER, REQUEST_URL_POINTER, Record};
use self::redactor::Redactor;
pub use self::secrets::cookie_name;
use crate::formats::{Format, ReleasedFormat};
use crate::layers::{ChosenFraming, Framing};
use crate::positions::Position;
use crate::scanning::{Location, RawRecord};

/// Applies a policy to transport credentials, and excludes the values that the caller declared
/// sensitive.
#[derive(Clone, Copy)]
pub struct Gate<'g> {
    /// Hashes binary fields, since a declared value may be in a digest.
    world: &'g dyn World,
    policy: Policy<'g>,
    declared: Declared<'g>,
    /// A framing in which every body is searched, besides those that its media types name.
    framing: Option<Framing>,
    needed_messages: usize,
    derives_facts: bool,
    first_uses: Option<&'g FirstUses>,
}

impl<'g> Gate<'g> {
    /// A gate with that policy for credentials. Declared values are excluded under every policy.
    pub fn new(world: &'g dyn World, policy: Policy<'g>, declared: Declared<'g>) -> Self {
        Self {
            world,
            policy,
            declared,
            framing: None,
            needed_messages: usize::MAX,
            derives_facts: false,
            first_uses: None,
        }
    }

    /// The same gate, for a caller that will read bodies in this framing whatever their media type
    /// says.
    pub fn with_framing(self, framing: Option<ChosenFraming>) -> Self {
        let framing = framing.map(Framing::from);
        Self { framing, ..self }
    }

    /// The same gate, for a caller that looks at no more than `count` of a record's WebSocket
    /// messages or server-sent events. A very long record may then come without the others.
    pub fn needing_messages(self, count: usize) -> Self {
        Self {
            needed_messages: count,
            ..self
        }
    }

    /// The same gate, which also gives each record its [`Record::credentials`]. With `first_uses`
    /// they say in which record each value first stood.
    pub fn with_facts(self, first_uses: Option<&'g FirstUses>) -> Self {
        Self {
            derives_facts: true,
            first_uses,
            ..self
        }
    }

    /// How many of a record's messages the caller looks at.
    pub(crate) fn needed_messages(&self) -> usize {
        self.needed_messages
    }

    /// A gate that excludes credentials, and nothing else.
    pub fn excluding(world: &'g dyn World) -> Self {
        Self::new(world, Policy::Exclude, Declared::default())
    }

    /// Whether credentials are left out, rather than shown or substituted.
    pub(crate) fn excludes_credentials(&self) -> bool {
        matches!(self.policy, Policy::Exclude)
    }

    /// Whether credentials are shown, so that only declared values are looked for.
    fn reveals_credentials(&self) -> bool {
        matches!(self.policy, Policy::Reveal)
    }

    /// The values that the caller declared sensitive.
    pub(crate) fn declared(&self) -> Declared<'g> {
        self.declared
    }

    /// Redacts a HAR entry that is in no file, such as one made of a request to a stand-in.
    pub fn admit_live<'a>(&self, entry: Value<'a>, arena: &'a Arena) -> Record<'a> {
        let reason = "it is in no file".into();
        let raw = RawRecord::new(0, Location::Unknown { reason }, entry, arena);
        self.admit(Format::Har, raw)
    }

    /// Redacts every part of a raw record. This is the only place where a [`Record`] is made.
    pub(crate) fn admit<'a>(&self, format: Format, raw: RawRecord<'a>) -> Record<'a> {
        let RawRecord {
            ordinal,
            location,
            value,
            mut limitations,
            event_fields,
            arena,
        } = raw;
        let declared = self.declared;

        let definition = format.definition();
        let positions = definition.credentials_in_record(value, event_fields);
        let redactor = Redactor::new(self, arena);
        let reported = self.redact(positions, value, &redactor);
        if !redactor.unchecked_bodies.borrow().is_empty()
            && let Some(traffic) = definition.traffic()
        {
            limitations.extend(redactor.explain_unchecked(&traffic.exchange(reported)));
        }
        let reported = declared
            .exclude_assembled(format, reported, arena)
            .unwrap_or(reported);

        // What the reader says about the record may hold a declared value too.
        limitations.retain(|limitation| !declared.is_in(&**limitation));
        let location = declared.redact_location(location);
        let event_fields = declared
            .exclude(self.world, event_fields, arena)
            .unwrap_or(event_fields);

        Record {
            ordinal,
            format: format.released().unwrap_or(ReleasedFormat::Har),
            location,
            reported,
            event_fields,
            limitations,
            arena,
            passed: Passed {
                format,
                is_decodable: true,
                credentials: self.derive_facts(format, ordinal, value, arena),
            },
        }
    }

    /// The facts of the credentials in a `raw` record. There are none beside declared values, since
    /// an attribute could be one.
    fn derive_facts<'a>(
        &self,
        format: Format,
        ordinal: u64,
        raw: Value<'a>,
        arena: &'a Arena,
    ) -> Vec<CredentialFacts<'a>> {
        match format.definition().traffic() {
            Some(traffic) if self.derives_facts && self.declared.is_empty() => {
                Collector::new(ordinal, self.first_uses, arena).collect(&traffic.exchange(raw))
            }
            _ => Vec::new(),
        }
    }

    /// Redacts what a capture holds around its records, such as a HAR's list of pages.
    pub(crate) fn admit_container<'a>(
        &self,
        format: Format,
        container: Value<'a>,
        arena: &'a Arena,
    ) -> Value<'a> {
        let positions = format.definition().credentials_in_container();
        self.redact(positions, container, &Redactor::new(self, arena))
    }

    /// Applies the policy to the credentials at `positions`, and then excludes the declared values
    /// from what is left.
    fn redact<'a>(
        &self,
        positions: &Position,
        value: Value<'a>,
        redactor: &Redactor<'_, 'a>,
    ) -> Value<'a> {
        if self.reveals_credentials() && self.declared.is_empty() {
            return value;
        }
        // The positions also lead to the layers in which a declared value can hide.
        let value = redactor.redact_at(positions, value).unwrap_or(value);
        self.declared
            .exclude(self.world, value, redactor.arena)
            .unwrap_or(value)
    }
}
