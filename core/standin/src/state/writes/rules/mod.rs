//! Where the value of a written field comes from. Each rule can explain a recorded value and make a new one.

mod changes;
mod composed;
mod generated;
mod members;
mod reference;
mod wrapped;

use alloc::rc::Rc;

use afterwire_api::Rules;
use afterwire_base::prelude::*;
pub use changes::{Constant, Derived, Increment, Set, Shared, Stamp, Toggle};
use composed::{Composed, Template};
pub use generated::{Clock, Identity, NestedClock, Sequence, Unique};
use jiff::Timestamp;
pub use members::{Copy, Echo, Merge, Path, Slug};
pub use reference::{Reference, Take};
use serde::Serialize;
use wrapped::Wrapped;

use crate::state::data::call::Refusal;
use crate::state::data::store::{Store, TypeId};
use crate::state::data::value::{Json, Name, Object};
use crate::state::types::Types;

/// One write to one entity or document.
#[derive(Clone, Copy)]
pub struct Scene<'s> {
    pub rules: Rules,
    pub types: &'s Types,
    pub store: &'s Store,
    /// `None` for a document.
    pub kind: Option<TypeId>,
    pub collection: &'s Name,
    pub segments: &'s [Name],
    pub is_action: bool,
    pub now: Option<Timestamp>,
    pub sent: &'s Object,
    /// `None` for a create.
    pub before: Option<&'s Object>,
    /// As far as the rules have made them, or as they were recorded.
    pub fields: &'s Object,
}

impl<'s> Scene<'s> {
    /// The fields of each entity of the type.
    pub fn held(&self) -> impl Iterator<Item = &'s Rc<Object>> + use<'s> {
        let store = self.store;
        self.kind
            .into_iter()
            .flat_map(move |kind| store.fields_of(kind))
    }

    fn is_extended(&self) -> bool {
        self.rules == Rules::Extended
    }
}

/// A field's recorded value after a write.
pub struct Sight<'s> {
    pub scene: Scene<'s>,
    pub field: &'s Name,
    pub value: &'s Json,
    /// The other fields that a rule explains, for the rules that read those.
    pub sources: &'s [(&'s Name, &'s Rule)],
}

impl Sight<'_> {
    fn old(&self) -> Option<&Json> {
        self.scene.before?.get(self.field)
    }
}

type Made = Result<Json, Refusal>;

trait Unit: Sized {
    /// The rules of this kind that may have made the value, the likeliest first.
    fn explain(sight: &Sight<'_>) -> Vec<Self>;

    fn make(&self, field: &Name, scene: &Scene<'_>) -> Made;

    /// The member that a call must send for the rule to act.
    fn member(&self) -> Option<&Name> {
        None
    }

    /// Whether the rule could have made the value. One that makes values up must say so itself.
    fn admits(&self, sight: &Sight<'_>) -> bool {
        self.make(sight.field, &sight.scene)
            .is_ok_and(|made| made == *sight.value)
    }
}

macro_rules! rules {
    ($($unit:ident),*) => {
        #[derive(Debug, Clone, PartialEq, Serialize)]
        #[serde(tag = "rule", rename_all = "kebab-case")]
        pub enum Rule {
            $($unit($unit),)*
        }

        $(impl From<$unit> for Rule {
            fn from(unit: $unit) -> Self {
                Self::$unit(unit)
            }
        })*

        impl Rule {
            pub fn make(&self, field: &Name, scene: &Scene<'_>) -> Made {
                match self { $(Self::$unit(unit) => unit.make(field, scene),)* }
            }

            pub fn member(&self) -> Option<&Name> {
                match self { $(Self::$unit(unit) => unit.member(),)* }
            }

            pub fn admits(&self, sight: &Sight<'_>) -> bool {
                match self { $(Self::$unit(unit) => unit.admits(sight),)* }
            }
        }
    };
}

rules!(
    Identity,
    Echo,
    Copy,
    Path,
    Slug,
    Clock,
    Sequence,
    Unique,
    NestedClock,
    Template,
    Reference,
    Composed,
    Increment,
    Stamp,
    Derived,
    Set,
    Constant,
    Merge,
    Shared,
    Toggle,
    Wrapped
);

type Explainer = fn(&Sight<'_>) -> Vec<Rule>;

fn by<U: Unit + Into<Rule>>(sight: &Sight<'_>) -> Vec<Rule> {
    U::explain(sight).into_iter().map(Into::into).collect()
}

/// In the order of preference.
const CREATING: &[Explainer] = &[
    by::<Identity>,
    by::<Echo>,
    by::<Copy>,
    by::<Path>,
    by::<Slug>,
    by::<Clock>,
    by::<Sequence>,
    by::<Unique>,
    by::<NestedClock>,
    by::<Template>,
    by::<Reference>,
    by::<Composed>,
    by::<Wrapped>,
    by::<Shared>,
];

const UPDATING: &[Explainer] = &[
    by::<Echo>,
    by::<Merge>,
    Derived::by_name,
    by::<Clock>,
    by::<NestedClock>,
    by::<Sequence>,
    by::<Increment>,
    by::<Slug>,
    by::<Unique>,
    by::<Reference>,
    by::<Composed>,
    by::<Wrapped>,
    by::<Stamp>,
    by::<Set>,
    by::<Toggle>,
    by::<Derived>,
];

impl Rule {
    /// Every rule that may have made a value, the likeliest first.
    pub fn explain(sight: &Sight<'_>) -> Vec<Self> {
        let explainers = if sight.scene.before.is_some() {
            UPDATING
        } else {
            CREATING
        };
        explainers
            .iter()
            .flat_map(|explain| explain(sight))
            .filter(|rule| rule.admits(sight))
            .collect()
    }

    pub fn acts_on(&self, sent: &Object) -> bool {
        self.member().is_none_or(|member| sent.contains_key(member))
    }

    /// Whether the application makes the value up, so that only its form can be the recorded one.
    pub fn is_generated(&self) -> bool {
        match self {
            Self::Derived(derived) => derived.cases.iter().any(|(_, rule)| rule.is_generated()),
            Self::Identity(_)
            | Self::Clock(_)
            | Self::Sequence(_)
            | Self::Unique(_)
            | Self::NestedClock(_) => true,
            _ => false,
        }
    }

    /// Whether it reads what the other rules write, and so runs after them.
    pub fn reads_fields(&self) -> bool {
        matches!(
            self,
            Self::Template(_) | Self::Composed(_) | Self::Wrapped(_)
        )
    }

    /// The rule that covers both, where each knows some of the cases.
    pub fn widened(self, other: &Self) -> Self {
        match (self, other) {
            (Self::Derived(own), Self::Derived(other)) => own.widened(other).into(),
            (own, _) => own,
        }
    }
}
