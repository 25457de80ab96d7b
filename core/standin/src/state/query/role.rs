//! What one parameter may do.

use afterwire_api::value::Name;
use afterwire_base::prelude::*;
use serde::Serialize;

use super::condition::Condition;
use super::order::{Direction, SortKey};
use super::{Parameter, Selection};

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "role", rename_all = "kebab-case")]
pub enum Role {
    Filter {
        field: Name,
    },
    Search {
        fields: Vec<Name>,
    },
    Sort,
    Direction,
    /// The size of a page. Zero or less lists every match.
    Limit,
    Offset,
    /// The number of a page, counted from `first`.
    Page {
        first: i64,
    },
    /// It changes nothing, at least with the recorded values.
    Inert,
}

impl Role {
    /// Adds what the parameter asks for to `selection`. `fields` are those of the listed type.
    ///
    /// `None` if the value does not suit the role, or another parameter has taken it.
    pub(super) fn apply(
        &self,
        parameter: &Parameter,
        fields: &[Name],
        selection: &mut Selection,
    ) -> Option<()> {
        let counted_from = |first: i64| usize::try_from(parameter.integer()? - first).ok();
        match self {
            Self::Filter { field } => {
                let condition = Condition::Equals {
                    field: field.clone(),
                    values: parameter.values.clone(),
                };
                selection.conditions.push(condition);
            }
            Self::Search { fields } => {
                let condition = Condition::search(fields.clone(), &parameter.text());
                selection.conditions.push(condition);
            }
            Self::Sort => set_once(
                &mut selection.sort,
                SortKey::parse(&parameter.text(), fields)?,
            )?,
            Self::Direction => {
                // There is only one sort key, so of `asc,desc` only the first counts.
                let directions: Option<Vec<_>> =
                    parameter.text().split(',').map(Direction::parse).collect();
                set_once(&mut selection.direction, *directions?.first()?)?;
            }
            Self::Limit => {
                let limit = usize::try_from(parameter.integer()?)
                    .ok()
                    .filter(|&limit| limit > 0);
                set_once(&mut selection.limit, limit.unwrap_or(usize::MAX))?;
            }
            Self::Offset => set_once(&mut selection.offset, counted_from(0)?)?,
            Self::Page { first } => set_once(&mut selection.page, counted_from(*first)?)?,
            Self::Inert => {}
        }
        Some(())
    }

    pub(super) fn is_filter(&self) -> bool {
        matches!(self, Self::Filter { .. })
    }

    /// Whether it sorts or pages, and so does more than decide which entities match.
    pub(super) fn arranges(&self) -> bool {
        match self {
            Self::Sort | Self::Direction | Self::Limit | Self::Offset | Self::Page { .. } => true,
            Self::Filter { .. } | Self::Search { .. } | Self::Inert => false,
        }
    }

    /// The role that covers both, if they agree. Two searches do, and look in the fields of both.
    pub(super) fn merged(self, other: &Self) -> Option<Self> {
        match (self, other) {
            (Self::Search { mut fields }, Self::Search { fields: others }) => {
                for field in others {
                    if !fields.contains(field) {
                        fields.push(field.clone());
                    }
                }
                Some(Self::Search { fields })
            }
            (role, _) => (role == *other).then_some(role),
        }
    }
}

/// `None` if the slot was taken.
fn set_once<T>(slot: &mut Option<T>, value: T) -> Option<()> {
    slot.replace(value).is_none().then_some(())
}
