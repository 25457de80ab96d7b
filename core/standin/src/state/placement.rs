//! The order that a type's lists have when none is asked for, and so where a new entity goes.

use core::cmp::Ordering;

use afterwire_api::Rules;
use afterwire_base::prelude::*;
use serde::Serialize;

use super::data::clock::Clock;
use super::data::store::{Entity, Store, TypeId};
use super::data::value::{Json, Map, Name, Object, Set, decimal};
use super::query::{Collation, Rank, names};
use super::timeline::Timeline;
use super::types::Types;

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "position", rename_all = "kebab-case")]
pub enum Placement {
    Last,
    First,
    Sorted {
        field: Name,
        descending: bool,
        #[serde(skip)]
        collation: Collation,
    },
}

impl Placement {
    /// Goes by every list of the type, before writes and after them.
    pub fn of(timeline: &Timeline, types: &Types, kind: TypeId, initial: &Store) -> Self {
        let (own, rules) = (&types.all[kind], timeline.rules);
        let (mut lists, mut seen) = (Vec::<Vec<&Object>>::new(), Set::default());
        for (tool, reader) in types.readers_of(kind).filter(|(_, reader)| !reader.is_item) {
            let searches = |name: &str| names::searches(name, rules);
            for (_, call) in timeline
                .calls_of(tool)
                .filter(|(_, call)| !call.ask.query.iter().any(|pair| searches(&pair.name)))
            {
                let list = call
                    .answer()
                    .and_then(|answer| reader.pointer.get(answer)?.list())
                    .unwrap_or_default();
                if list.len() > 1 && seen.insert(list.as_ptr()) && !names::orders(&call.ask, rules)
                {
                    lists.push(reader.shown(call).map(|fields| &**fields).collect());
                }
            }
        }
        let Some(longest) = lists
            .iter()
            .max_by_key(|list| list.len())
            .filter(|list| !list.is_empty())
        else {
            return Self::Last;
        };
        let preference = |name: &Name, value: &Json| match Clock::of(value, rules) {
            _ if *name == own.id_field && value.float().is_some() => 0,
            Some(_) => 1,
            None => 2,
        };
        let mut fields: Vec<_> = longest[0]
            .iter()
            .map(|(name, value)| (preference(name, value), name))
            .collect();
        // Two of anything are in some order.
        fields.retain(|&(preference, name)| {
            let values: Set<_> = longest
                .iter()
                .filter_map(|own| own.get(name)?.spelled())
                .collect();
            let kinds: Set<_> = values.iter().map(|own| decimal(own).is_some()).collect();
            kinds.len() == 1
                && values.len()
                    >= if preference < 2 {
                        2
                    } else {
                        3.max(longest.len() / 2)
                    }
        });
        fields.sort_by_key(|&(preference, _)| preference);
        let ways = [(false, false), (true, false), (false, true), (true, true)];
        let mut orders = fields.into_iter().flat_map(|(_, field)| {
            ways.map(|(descending, by_code_point)| {
                let collation = Collation {
                    by_code_point,
                    ..Collation::default()
                };
                Self::Sorted {
                    field: field.clone(),
                    descending,
                    collation,
                }
            })
        });
        let is_kept = |order: &Self| {
            lists
                .iter()
                .all(|list| list.is_sorted_by(|a, b| order.compare(a, b, rules).is_le()))
        };
        let is_held = |fields: &Object| {
            own.key(fields)
                .is_some_and(|key| initial.only(kind, &key).is_some())
        };
        let leads = || {
            lists.iter().any(|list| {
                list.first().is_some_and(|own| !is_held(own))
                    && list.last().is_some_and(|own| is_held(own))
            })
        };
        orders.find(is_kept).unwrap_or_else(|| {
            if rules == Rules::Extended && leads() {
                Self::First
            } else {
                Self::Last
            }
        })
    }

    fn compare(&self, own: &Object, other: &Object, rules: Rules) -> Ordering {
        let Self::Sorted {
            field,
            descending,
            collation,
        } = self
        else {
            return Ordering::Equal;
        };
        let (Some(own), Some(other)) = (own.get(field), other.get(field)) else {
            return Ordering::Equal;
        };
        let ordering =
            collation.compare(&Rank::of(Some(own), rules), &Rank::of(Some(other), rules));
        if *descending {
            ordering.reverse()
        } else {
            ordering
        }
    }

    /// Puts a collection in order that no one list showed whole.
    pub fn arrange(&self, entities: &mut Map<Name, Entity>, rules: Rules) {
        if let Self::Sorted { field, .. } = self
            && entities.values().all(|own| own.fields.contains_key(field))
        {
            entities.sort_by(|_, own, _, other| self.compare(&own.fields, &other.fields, rules));
        }
    }

    pub fn insert(
        &self,
        entities: &mut Map<Name, Entity>,
        key: Name,
        entity: Entity,
        rules: Rules,
    ) {
        // Among equals the newest goes where the highest does.
        let is_before = |own: &Entity| match self.compare(&own.fields, &entity.fields, rules) {
            Ordering::Equal => !matches!(
                self,
                Self::First
                    | Self::Sorted {
                        descending: true,
                        ..
                    }
            ),
            ordering => ordering.is_lt(),
        };
        let at = entities.partition_point(|_, own| is_before(own));
        entities.shift_insert(at, key, entity);
    }

    /// Whether a change of an entity moves it.
    pub fn moves(&self, old: &Object, new: &Object) -> bool {
        matches!(self, Self::Sorted { field, .. } if old.get(field) != new.get(field))
    }
}
