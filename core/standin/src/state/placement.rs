//! The order that a type's lists have when none is asked for, and so where a new entity goes.

use core::cmp::Ordering;

use afterwire_api::value::{Json, Name, Object, Set, parse_decimal};
use afterwire_base::prelude::*;
use serde::Serialize;

use super::data::clock::Clock;
use super::data::store::{Entities, Entity, TypeId};
use super::query::{Collation, names};
use super::timeline::Timeline;
use super::types::Types;

#[derive(Debug, Clone, Serialize)]
#[serde(tag = "position", rename_all = "kebab-case")]
pub enum Placement {
    Last,
    Sorted(Order),
}

#[derive(Debug, Clone, Serialize)]
pub struct Order {
    field: Name,
    descending: bool,
    #[serde(skip)]
    collation: Collation,
}

/// What a field is to an order, the likeliest to be sorted by first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likelihood {
    NumericIdentity,
    Time,
    Other,
}

impl Placement {
    /// Goes by every list of the type, before writes and after them.
    pub fn learn(timeline: &Timeline, types: &Types, type_id: TypeId) -> Self {
        let lists = unsorted_lists(timeline, types, type_id);
        let Some(longest) = lists.iter().max_by_key(|list| list.len()) else {
            return Self::Last;
        };
        for field in candidate_fields(longest, &types.all[type_id].id_field) {
            for collation in [Collation::IgnoringCase, Collation::ByCodePoint] {
                for descending in [false, true] {
                    let order = Order {
                        field: field.clone(),
                        descending,
                        collation,
                    };
                    if lists.iter().all(|list| order.is_kept_by(list)) {
                        return Self::Sorted(order);
                    }
                }
            }
        }
        Self::Last
    }

    pub fn insert(&self, entities: &mut Entities, key: Name, new: Entity) {
        let index = match self {
            Self::Last => entities.len(),
            Self::Sorted(order) => {
                entities.partition_point(|_, held| match order.compare(&held.fields, &new.fields) {
                    // Among equals, the newest goes where the highest does.
                    Ordering::Equal => !order.descending,
                    ordering => ordering.is_lt(),
                })
            }
        };
        entities.shift_insert(index, key, new);
    }
}

impl Order {
    fn compare(&self, left: &Object, right: &Object) -> Ordering {
        let (Some(left), Some(right)) = (left.get(&self.field), right.get(&self.field)) else {
            return Ordering::Equal;
        };
        let ordering = self.collation.compare(left, right);
        if self.descending {
            ordering.reverse()
        } else {
            ordering
        }
    }

    fn is_kept_by(&self, list: &[&Object]) -> bool {
        list.is_sorted_by(|left, right| self.compare(left, right).is_le())
    }
}

/// Each distinct list of several items that neither asked for an order nor searched, which may rank by relevance.
fn unsorted_lists<'t>(
    timeline: &'t Timeline,
    types: &Types,
    type_id: TypeId,
) -> Vec<Vec<&'t Object>> {
    let mut lists = Vec::new();
    // Equal lists are pooled, so an address stands for a value.
    let mut seen = Set::default();
    for (tool, reader) in types
        .readers_of(type_id)
        .filter(|(_, reader)| !reader.is_item)
    {
        for call in timeline.calls_of(tool) {
            if call.request.query_names().any(names::searches) {
                continue;
            }
            let items = call
                .answer()
                .and_then(|answer| reader.pointer.get(answer)?.as_list())
                .unwrap_or_default();
            if items.len() > 1
                && seen.insert(items.as_ptr())
                && !names::asks_for_order(&call.request)
            {
                lists.push(reader.shown(call).map(|fields| &**fields).collect());
            }
        }
    }
    lists
}

/// The fields that `list` may be sorted by, the likeliest first.
fn candidate_fields<'l>(list: &[&'l Object], id_field: &Name) -> Vec<&'l Name> {
    let mut candidates = Vec::new();
    for (name, value) in list.first().copied().into_iter().flatten() {
        let likelihood = if name == id_field && value.as_f64().is_some() {
            Likelihood::NumericIdentity
        } else if Clock::parse(value).is_some() {
            Likelihood::Time
        } else {
            Likelihood::Other
        };
        // Two of anything are in some order, so an unlikely field needs more values.
        let fewest_values = match likelihood {
            Likelihood::NumericIdentity | Likelihood::Time => 2,
            Likelihood::Other => 3.max(list.len() / 2),
        };
        let values = Set::from_iter(
            list.iter()
                .filter_map(|fields| fields.get(name))
                .filter_map(Json::to_text),
        );
        let number_count = values.iter().filter_map(|text| parse_decimal(text)).count();
        let is_uniform = number_count == 0 || number_count == values.len();
        if is_uniform && values.len() >= fewest_values {
            candidates.push((likelihood, name));
        }
    }
    candidates.sort_by_key(|&(likelihood, _)| likelihood);
    candidates.into_iter().map(|(_, name)| name).collect()
}
