//! Where the value of a written field comes from.
//!
//! Each kind of rule has an `explain`, which proposes the rules that may have made a recorded value, and a [`Source`],
//! which makes a new one.

mod changes;
mod clocks;
mod composed;
mod derived;
mod members;
mod numbers;
mod reference;
mod unique;

use afterwire_api::value::{Json, Map, Name, Object};
use afterwire_base::prelude::*;
pub use changes::Constant;
use changes::{ActingUser, Increment, SetTo};
use clocks::{NestedStamp, Stamp};
use composed::Composition;
use derived::Derived;
use jiff::Timestamp;
pub use members::Echo;
use members::{CopyOf, PathSegment, SlugOf};
use numbers::{Identity, Sequence};
use reference::Reference;
use serde::Serialize;
use unique::Unique;

use crate::state::data::refusal::{self, Refusal};
use crate::state::data::store::{Entities, Store, TypeId};
use crate::state::types::Types;

/// The variants are named as the view names the rules.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "rule", rename_all = "kebab-case")]
pub enum Rule {
    Identity(Identity),
    Echo(Echo),
    Copy(CopyOf),
    Path(PathSegment),
    Slug(SlugOf),
    Clock(Stamp),
    Sequence(Sequence),
    Unique(Unique),
    NestedClock(NestedStamp),
    /// Text around a generated value, such as a URL with the identity in it.
    Template(Composition),
    Reference(Reference),
    /// Text that is made of other fields, as the other entities have it.
    Composed(Composition),
    Increment(Increment),
    Stamp(ActingUser),
    Derived(Derived),
    Set(SetTo),
    Constant(Constant),
}

/// One write to one entity or document.
#[derive(Clone, Copy)]
pub struct Write<'w> {
    pub types: &'w Types,
    pub store: &'w Store,
    /// `None` for a document.
    pub type_id: Option<TypeId>,
    pub collection: &'w Name,
    /// Those of the request's path.
    pub segments: &'w [Name],
    pub is_action: bool,
    pub now: Option<Timestamp>,
    pub sent: &'w Object,
    /// `None` for a create.
    pub before: Option<&'w Object>,
    /// The fields after it, as they were recorded or as far as the rules have made them.
    pub fields: &'w Object,
}

/// The value that a recorded write left in one field.
pub struct Stored<'w> {
    pub write: Write<'w>,
    pub field: &'w Name,
    pub value: &'w Json,
}

/// What makes a field's value.
trait Source {
    fn make(&self, field: &Name, write: &Write<'_>) -> Result<Json, Refusal>;

    /// The member that a call must send for the rule to act.
    fn member(&self) -> Option<&Name> {
        None
    }

    /// Whether the rule could have made the value. One that makes values up has to go by their form.
    fn admits(&self, stored: &Stored<'_>) -> bool {
        self.remakes(stored)
    }

    /// Whether the rule makes just that value.
    fn remakes(&self, stored: &Stored<'_>) -> bool {
        self.make(stored.field, &stored.write)
            .is_ok_and(|made| made == *stored.value)
    }
}

impl Rule {
    /// Every rule that may have made a value, the likeliest first. `explained` has the rules of the other fields.
    pub fn explain(stored: &Stored<'_>, explained: &Map<Name, Self>) -> Vec<Self> {
        let mut rules = match stored.write.before {
            None => Self::propose_for_create(stored, explained),
            Some(before) => Self::propose_for_update(stored, before),
        };
        rules.retain(|rule| rule.admits(stored));
        rules
    }

    fn propose_for_create(stored: &Stored<'_>, explained: &Map<Name, Self>) -> Vec<Self> {
        let mut rules = Vec::new();
        rules.extend(Identity::explain(stored).map(Self::Identity));
        rules.extend(Echo::explain(stored).map(Self::Echo));
        rules.extend(CopyOf::explain(stored).map(Self::Copy));
        rules.extend(PathSegment::explain(stored).map(Self::Path));
        rules.extend(SlugOf::explain(stored).map(Self::Slug));
        rules.extend(Stamp::explain(stored).map(Self::Clock));
        rules.extend(Sequence::explain(stored).map(Self::Sequence));
        rules.extend(Unique::explain(stored).map(Self::Unique));
        rules.extend(NestedStamp::explain(stored).map(Self::NestedClock));
        rules.extend(Composition::explain_template(stored, explained).map(Self::Template));
        rules.extend(Reference::explain(stored).map(Self::Reference));
        rules.extend(Composition::explain_created(stored, explained).map(Self::Composed));
        rules
    }

    fn propose_for_update(stored: &Stored<'_>, before: &Object) -> Vec<Self> {
        let mut rules = Vec::new();
        rules.extend(Echo::explain(stored).map(Self::Echo));
        rules.extend(Stamp::explain(stored).map(Self::Clock));
        rules.extend(NestedStamp::explain(stored).map(Self::NestedClock));
        rules.extend(Increment::explain(stored).map(Self::Increment));
        rules.extend(SlugOf::explain(stored).map(Self::Slug));
        rules.extend(Unique::explain(stored).map(Self::Unique));
        rules.extend(Reference::explain(stored).map(Self::Reference));
        rules.extend(Composition::explain_updated(stored, before).map(Self::Composed));
        rules.extend(ActingUser::explain(stored).map(Self::Stamp));
        rules.extend(SetTo::explain(stored).map(Self::Set));
        rules.extend(Derived::explain(stored).map(Self::Derived));
        rules
    }

    fn source(&self) -> &dyn Source {
        match self {
            Self::Identity(source) => source,
            Self::Echo(source) => source,
            Self::Copy(source) => source,
            Self::Path(source) => source,
            Self::Slug(source) => source,
            Self::Clock(source) => source,
            Self::Sequence(source) => source,
            Self::Unique(source) => source,
            Self::NestedClock(source) => source,
            Self::Template(source) | Self::Composed(source) => source,
            Self::Reference(source) => source,
            Self::Increment(source) => source,
            Self::Stamp(source) => source,
            Self::Derived(source) => source,
            Self::Set(source) => source,
            Self::Constant(source) => source,
        }
    }

    pub fn make(&self, field: &Name, write: &Write<'_>) -> Result<Json, Refusal> {
        self.source().make(field, write)
    }

    /// Whether it could have made the value.
    pub fn admits(&self, stored: &Stored<'_>) -> bool {
        self.source().admits(stored)
    }

    /// The member that a call must send for it to act.
    pub fn member(&self) -> Option<&Name> {
        self.source().member()
    }

    pub fn acts_on(&self, sent: &Object) -> bool {
        self.member().is_none_or(|member| sent.contains_key(member))
    }

    /// Whether the application makes the value up, so that only its form can be the recorded one.
    pub fn is_generated(&self) -> bool {
        match self {
            Self::Identity(_)
            | Self::Sequence(_)
            | Self::Unique(_)
            | Self::Clock(_)
            | Self::NestedClock(_) => true,
            Self::Derived(derived) => derived.is_generated(),
            Self::Echo(_)
            | Self::Copy(_)
            | Self::Path(_)
            | Self::Slug(_)
            | Self::Template(_)
            | Self::Reference(_)
            | Self::Composed(_)
            | Self::Increment(_)
            | Self::Stamp(_)
            | Self::Set(_)
            | Self::Constant(_) => false,
        }
    }

    /// Whether it reads what the other rules write, and so runs after them.
    pub fn reads_fields(&self) -> bool {
        matches!(self, Self::Template(_) | Self::Composed(_))
    }

    /// The sequence that it takes its numbers from.
    pub fn as_sequence(&self) -> Option<&Sequence> {
        match self {
            Self::Sequence(sequence) | Self::Identity(Identity::Counted { sequence, .. }) => {
                Some(sequence)
            }
            _ => None,
        }
    }

    /// The rule that covers both, where each knows some of the cases.
    pub fn widened(mut self, other: &Self) -> Self {
        if let (Self::Derived(derived), Self::Derived(other)) = (&mut self, other) {
            derived.widen(other);
        }
        self
    }
}

impl<'w> Write<'w> {
    /// The location and the entities of each collection of the written type.
    fn collections(&self) -> impl Iterator<Item = (&'w Name, &'w Entities)> + use<'w> {
        let store = self.store;
        self.type_id
            .into_iter()
            .flat_map(move |type_id| store.collections_of(type_id))
    }

    /// The fields of each entity of the written type.
    fn held(&self) -> impl Iterator<Item = &'w Object> + use<'w> {
        self.collections()
            .flat_map(|(_, entities)| entities.values())
            .map(|entity| &*entity.fields)
    }

    fn old_value(&self, field: &str) -> Option<&'w Json> {
        self.before?.get(field)
    }

    fn require_old_value(&self, field: &str) -> Result<&'w Json, Refusal> {
        self.old_value(field)
            .ok_or_else(|| refusal::unseen_field(field))
    }

    fn require_member(&self, member: &Name) -> Result<&'w Json, Refusal> {
        self.sent
            .get(member)
            .ok_or_else(|| refusal::bad_member(member, "is missing"))
    }
}

impl Stored<'_> {
    pub fn old_value(&self) -> Option<&Json> {
        self.write.old_value(self.field)
    }

    /// The member that is named like the field.
    fn sent_value(&self) -> Option<&Json> {
        self.write.sent.get(self.field)
    }
}
