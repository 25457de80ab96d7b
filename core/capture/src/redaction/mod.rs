//! The one gate between a capture and everything that is made from it.
//!
//! Only [`Gate`] can make a [`Record`], and every view, file and error is made from records. So the types,
//! not care, keep credentials out of results.
//!
//! Invariant: a credential is known by its position, never by its value.

mod bodies;
mod credentials;
mod declared;
mod record;
mod secrets;
mod url;

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Value};
use afterwire_base::world::World;
pub use declared::Declared;
use record::Passed;
pub use record::{MARKED, MARKED_URL, Record};

use crate::formats::{Format, ReleasedFormat};
use crate::layers::Framing;
use crate::positions::Position;
use crate::scanning::Raw;

/// What becomes of a transport credential.
#[derive(Clone, Copy, Default)]
pub enum Policy<'p> {
    /// It is left out, and its place is marked.
    #[default]
    Exclude,
    /// It is shown.
    Reveal,
    /// What this gives for it takes its place. Userinfo is shown to it too, and then cut out all the same.
    Substitute(Substitute<'p>),
}

/// Gives what is to stand for a credential.
pub type Substitute<'s> = &'s dyn Fn(&str, Role<'_>) -> String;

/// What a credential is.
#[derive(Clone, Copy)]
pub enum Role<'r> {
    /// What follows the scheme in an authorization header.
    Authorization,
    /// The value of the cookie of that name.
    Cookie(&'r str),
    /// The password in a URL.
    Userinfo,
    /// Any other.
    Other,
}

/// Applies a policy to transport credentials, and excludes the values that the caller declared sensitive.
#[derive(Clone, Copy)]
pub struct Gate<'g> {
    world: &'g dyn World,
    policy: Policy<'g>,
    declared: Declared<'g>,
    framing: Option<Framing>,
}

impl<'g> Gate<'g> {
    /// A gate. Declared values are excluded under every policy.
    pub fn new(world: &'g dyn World, policy: Policy<'g>, declared: Declared<'g>) -> Self {
        Self {
            world,
            policy,
            declared,
            framing: None,
        }
    }

    /// The same gate, for a caller that will read bodies in this framing whatever their media type says.
    pub fn with_framing(self, framing: Option<Framing>) -> Self {
        Self { framing, ..self }
    }

    /// A gate that excludes credentials, and nothing else.
    pub fn excluding(world: &'g dyn World) -> Self {
        Self::new(world, Policy::Exclude, Declared::default())
    }

    pub(crate) fn excludes(&self) -> bool {
        matches!(self.policy, Policy::Exclude)
    }

    pub fn declared(&self) -> Declared<'g> {
        self.declared
    }

    pub(crate) fn admit<'a>(&self, format: Format, raw: Raw<'a>) -> Record<'a> {
        let Raw {
            ordinal,
            location,
            value,
            mut limitations,
            event_fields,
            arena,
        } = raw;
        let reported = self.pass(
            format
                .definition()
                .credentials_in_record(value, event_fields),
            value,
            arena,
        );
        limitations.retain(|limitation| !self.declared.is_in(&**limitation));
        Record {
            ordinal,
            format: format.released().unwrap_or(ReleasedFormat::Har),
            location: self.declared.location(location),
            reported: self
                .declared
                .exclude_assembled(format, reported, arena)
                .unwrap_or(reported),
            event_fields: self
                .declared
                .exclude(self.world, event_fields, arena)
                .unwrap_or(event_fields),
            limitations,
            arena,
            passed: Passed { format },
        }
    }

    /// Passes what a capture holds around its records.
    pub(crate) fn admit_container<'a>(
        &self,
        format: Format,
        value: Value<'a>,
        arena: &'a Arena,
    ) -> Value<'a> {
        self.pass(format.definition().credentials_in_container(), value, arena)
    }

    fn pass<'a>(&self, positions: &Position, value: Value<'a>, arena: &'a Arena) -> Value<'a> {
        let value = match self.policy {
            Policy::Reveal => value,
            _ => credentials::Walk { gate: self, arena }
                .at(positions, value)
                .unwrap_or(value),
        };
        self.declared
            .exclude(self.world, value, arena)
            .unwrap_or(value)
    }
}
