//! What one parameter may do, and what all those of a request ask for together.

use afterwire_api::Rules;
use afterwire_base::prelude::*;
use serde::Serialize;

use super::fields::Fields;
use super::order::Key;
use super::test::{Comparison, Test};
use super::{Parameter, expression, names};
use crate::state::data::path::Path;
use crate::state::data::value::{Json, Name, Object};

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "role", rename_all = "kebab-case")]
pub enum Role {
    Filter {
        #[serde(serialize_with = "Path::serialize_dotted")]
        field: Path,
        #[serde(flatten)]
        comparison: Comparison,
    },
    /// A filter whose value starts with its operator.
    PrefixedFilter {
        #[serde(serialize_with = "Path::serialize_dotted")]
        field: Path,
    },
    Expression,
    Search {
        #[serde(serialize_with = "Path::serialize_all_dotted")]
        fields: Vec<Path>,
    },
    Sort,
    /// The name has the field, and the value the direction.
    SortBy {
        #[serde(serialize_with = "Path::serialize_dotted")]
        field: Path,
    },
    Direction,
    Limit,
    Offset,
    /// Where the page ends or, with two values, where it starts and its last item.
    End,
    /// The identity of the item before the page.
    After,
    Page {
        first: i64,
    },
    /// Names the fields to show, beside those that are `always` shown.
    Select {
        always: Vec<Name>,
    },
    Inert,
    /// Switches the default filter off.
    Unfiltered,
}

#[derive(Debug, Clone, Default)]
pub struct Demand {
    pub tests: Vec<Test>,
    pub is_unfiltered: bool,
    pub keys: Vec<Key>,
    pub directions: Vec<bool>,
    /// `usize::MAX` for every match.
    pub limit: Option<usize>,
    pub offset: Option<usize>,
    pub end: Option<usize>,
    pub after: Option<Name>,
    /// Counted from 0.
    pub page: Option<usize>,
    pub selection: Option<Vec<Path>>,
}

impl Role {
    /// Adds what the parameter asks for. It fails on a value that does not suit the role, or a role that is taken.
    pub fn apply(&self, parameter: &Parameter, demand: &mut Demand, fields: &Fields) -> Option<()> {
        fn once<T>(slot: &mut Option<T>, value: T) -> Option<()> {
            slot.replace(value).is_none().then_some(())
        }
        let (value, rules) = (parameter.joined(), fields.rules);
        let count = |from: i64| usize::try_from(parameter.integer()? - from).ok();
        match self {
            Self::Filter { field, comparison } => {
                demand
                    .tests
                    .push(comparison.test(field, &parameter.values, rules))
            }
            Self::PrefixedFilter { field } => {
                for value in &parameter.values {
                    let (comparison, operand) = expression::prefixed(value)?;
                    demand.tests.push(comparison.test(field, &[operand], rules));
                }
            }
            Self::Expression => {
                for value in &parameter.values {
                    demand.tests.push(expression::parse(value, fields)?);
                }
            }
            Self::Search { fields } => demand.tests.push(Test::search(fields, &value)),
            Self::Sort if demand.keys.is_empty() || rules == Rules::Extended => {
                demand.keys.extend(Key::parse(&value, fields)?)
            }
            Self::SortBy { field } => {
                let is_descending =
                    names::direction(&value).or_else(|| Some(parameter.integer()? < 0));
                demand.keys.push(Key {
                    field: field.clone(),
                    is_descending: Some(is_descending?),
                });
            }
            Self::Direction if demand.directions.is_empty() => {
                demand.directions = value
                    .split(',')
                    .map(names::direction)
                    .collect::<Option<_>>()?;
            }
            Self::Sort | Self::Direction => return None,
            Self::Limit => {
                let limit = usize::try_from(parameter.integer()?)
                    .ok()
                    .filter(|&limit| limit > 0);
                once(&mut demand.limit, limit.unwrap_or(usize::MAX))?;
            }
            Self::Offset => once(&mut demand.offset, count(0)?)?,
            Self::End => match value.split_once([',', '-']) {
                Some((start, last)) => {
                    once(&mut demand.offset, start.parse().ok()?)?;
                    once(&mut demand.end, last.parse::<usize>().ok()?.checked_add(1)?)?;
                }
                None => once(&mut demand.end, count(0)?)?,
            },
            Self::After => once(&mut demand.after, value)?,
            Self::Page { first } => once(&mut demand.page, count(*first)?)?,
            Self::Select { always } => {
                let named: Vec<_> = value
                    .split(',')
                    .map(|name| fields.named(name.trim()).cloned())
                    .collect::<Option<_>>()?;
                once(
                    &mut demand.selection,
                    named
                        .into_iter()
                        .chain(always.iter().map(Path::of))
                        .collect(),
                )?;
            }
            Self::Inert => {}
            Self::Unfiltered => demand.is_unfiltered = true,
        }
        Some(())
    }

    pub fn pages(&self) -> bool {
        matches!(
            self,
            Self::Limit | Self::Offset | Self::End | Self::After | Self::Page { .. }
        )
    }

    /// Whether it holds only for the values that were recorded.
    pub fn is_by_value(&self) -> bool {
        matches!(self, Self::Inert | Self::Unfiltered)
    }

    /// The field of a filter.
    pub fn field_mut(&mut self) -> Option<&mut Path> {
        if let Self::Filter { field, .. } | Self::PrefixedFilter { field } = self {
            Some(field)
        } else {
            None
        }
    }

    /// The role that covers both, if they agree.
    pub fn merged(&self, other: &Self) -> Option<Self> {
        match (self, other) {
            (Self::Search { fields }, Self::Search { fields: others }) => {
                let added = others.iter().filter(|own| !fields.contains(own));
                Some(Self::Search {
                    fields: fields.iter().chain(added).cloned().collect(),
                })
            }
            (Self::Select { always }, Self::Select { always: others }) => {
                let added = others.iter().filter(|own| !always.contains(own));
                Some(Self::Select {
                    always: always.iter().chain(added).cloned().collect(),
                })
            }
            _ => (self == other).then(|| self.clone()),
        }
    }
}

impl Demand {
    pub fn is_paged(&self) -> bool {
        self.limit.or(self.end).or(self.page).is_some()
    }

    /// An entity with the fields that are asked for.
    pub fn selected(&self, shown: Json) -> Json {
        let Some(selection) = &self.selection else {
            return shown;
        };
        let members = shown
            .members()
            .flat_map(|(name, _)| selection.iter().filter(move |path| path.0[0] == *name));
        members.fold(Object::default().into(), |selected, path| {
            path.put(&selected, path.get(&shown).cloned())
        })
    }
}
