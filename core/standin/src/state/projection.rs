//! Tells apart the queries that show a tool's entities in another form: expanded, reduced, or in part.

use alloc::rc::Rc;

use afterwire_base::prelude::*;
use serde::Serialize;

use super::data::call::{Ask, Call};
use super::data::value::{Json, Map, Name, Object, Set};
use super::query::names;
use super::types::{Reader, Type};

/// What marks a query as projected.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Key {
    name: Name,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<Name>,
    #[serde(skip_serializing_if = "core::ops::Not::not")]
    absent: bool,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Projection(pub Vec<Key>);

/// Reads that show their entities alike.
#[derive(Default)]
struct Form<'c> {
    /// One for each query.
    asks: Vec<&'c Ask>,
    entities: Map<(&'c str, Name), &'c Rc<Object>>,
    /// Whether they leave the identity out.
    is_anonymous: bool,
}

impl Projection {
    pub fn of(calls: &[&Call], reader: &Reader, kind: &Type) -> Self {
        let mut queries = Map::<&str, Form<'_>>::default();
        for call in calls {
            let form = queries.entry(call.ask.query_key()).or_default();
            form.asks = vec![&call.ask];
            form.is_anonymous = reader.shown(call).any(|own| kind.key(own).is_none());
            form.entities.extend(
                reader
                    .shown(call)
                    .filter_map(|own| Some(((call.ask.location(), kind.key(own)?), own))),
            );
        }
        let (mut forms, mut selecting) = (Vec::<Form<'_>>::new(), Vec::new());
        let is_all_selecting = queries.values().all(Form::selects);
        for query in queries.into_values() {
            if query.selects() && !is_all_selecting {
                selecting.push(query);
            } else if let Some(form) = forms.iter_mut().find(|form| form.admits(&query)) {
                form.asks.extend(query.asks);
                form.entities.extend(query.entities);
            } else {
                forms.push(query);
            }
        }
        let weight = |form: &Form<'_>| {
            let fields = form.entities.values().map(|own| own.len()).max();
            (
                form.asks.len(),
                form.asks.iter().any(|ask| ask.query.is_empty()),
                fields,
            )
        };
        let Some(usual) = (0..forms.len()).rev().max_by_key(|&at| weight(&forms[at])) else {
            return Self::default();
        };
        let usual = forms.remove(usual);
        let mut keys = Vec::new();
        for key in forms
            .iter()
            .chain(&selecting)
            .flat_map(|form| &form.asks)
            .filter_map(|ask| usual.telling(ask))
        {
            keys.extend(Some(key).filter(|key| !keys.contains(key)));
        }
        Self(keys)
    }

    pub fn matches(&self, ask: &Ask) -> bool {
        self.0.iter().any(|key| {
            let mut values = ask
                .query
                .iter()
                .filter(|pair| pair.name == key.name)
                .map(|pair| &pair.value);
            key.value
                .as_ref()
                .map_or(values.clone().next().is_none(), |value| {
                    values.any(|own| own == value)
                })
        })
    }
}

impl Form<'_> {
    fn selects(&self) -> bool {
        self.is_anonymous
            || self.asks[0]
                .query
                .iter()
                .any(|pair| names::selects(&pair.name))
    }

    fn admits(&self, other: &Self) -> bool {
        other.entities.iter().all(|(key, fields)| {
            self.entities
                .get(key)
                .is_none_or(|own| is_shaped_like(own, fields))
        })
    }

    /// A parameter that `ask` has and these never do, or the other way round.
    fn telling(&self, ask: &Ask) -> Option<Key> {
        let usual: Set<_> = self
            .asks
            .iter()
            .flat_map(|own| &own.query)
            .map(|pair| (&pair.name, &pair.value))
            .collect();
        let novel = ask
            .query
            .iter()
            .filter(|pair| !usual.contains(&(&pair.name, &pair.value)));
        let is_familiar = |name: &Name| usual.iter().any(|(own, _)| *own == name);
        let given = novel.min_by_key(|pair| {
            (
                !names::selects(&pair.name) && !names::expands(&pair.name),
                is_familiar(&pair.name),
            )
        });
        let has = |ask: &Ask, name: &Name| ask.query.iter().any(|pair| pair.name == *name);
        let lacked = || {
            let mut names = self.asks[0].query.iter().map(|pair| &pair.name);
            names.find(|name| !has(ask, name) && self.asks.iter().all(|own| has(own, name)))
        };
        let key = given.map(|pair| Key {
            name: pair.name.clone(),
            value: Some(pair.value.clone()),
            absent: false,
        });
        key.or_else(|| {
            Some(Key {
                name: lacked()?.clone(),
                value: None,
                absent: true,
            })
        })
    }
}

fn is_shaped_like(own: &Rc<Object>, other: &Rc<Object>) -> bool {
    let nests = |value: &Json| {
        value
            .each()
            .first()
            .filter(|own| !own.is_null())
            .map(|own| own.object().is_some())
    };
    let is_alike = |(name, value): (&Name, &Json)| {
        other.get(name).is_some_and(|other| {
            nests(value)
                .zip(nests(other))
                .is_none_or(|(own, other)| own == other)
        })
    };
    Rc::ptr_eq(own, other) || (own.len() == other.len() && own.iter().all(is_alike))
}
