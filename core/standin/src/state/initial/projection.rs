//! Tells apart the queries that show a tool's entities in another form, as `?expand=author` and `?fields=title` do.
//!
//! Such a query is projected. It is replayed, and no plan has to reproduce it.

use alloc::rc::Rc;

use afterwire_api::value::{Json, Map, Name, Object, Set};
use afterwire_base::prelude::*;
use serde::Serialize;

use crate::state::data::call::{Call, QueryPair, Request};
use crate::state::query::names;
use crate::state::types::Reader;

/// The marks of one tool's projected queries.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Projection(Vec<Mark>);

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
enum Mark {
    /// The query has this parameter with this value.
    Given { name: Name, value: Name },
    /// It lacks a parameter that all the usual queries have. The view spells that out as `"absent": true`.
    Absent { name: Name, absent: bool },
}

/// Queries that show their entities alike.
#[derive(Default)]
struct Form<'c> {
    /// One for each query.
    requests: Vec<&'c Request>,
    /// By the request's path and the entity's identity.
    entities: Map<(&'c str, Name), &'c Rc<Object>>,
    lacks_identity: bool,
}

impl Projection {
    pub fn learn(calls: &[&Call], reader: &Reader) -> Self {
        let queries = form_of_each_query(calls, reader);
        let is_always_selecting = queries.iter().all(Form::selects_fields);
        let (selecting, others): (Vec<_>, Vec<_>) = queries
            .into_iter()
            .partition(|query| query.selects_fields() && !is_always_selecting);
        let mut forms = join_alike(others);
        // The first of equals wins.
        let Some(usual) = (0..forms.len())
            .rev()
            .max_by_key(|&index| forms[index].weight())
        else {
            return Self::default();
        };
        let usual = forms.remove(usual);

        let mut marks = Vec::new();
        for request in forms
            .iter()
            .chain(&selecting)
            .flat_map(|form| &form.requests)
        {
            if let Some(mark) = usual
                .novel_pair(request)
                .or_else(|| usual.lacking_parameter(request))
                && !marks.contains(&mark)
            {
                marks.push(mark);
            }
        }
        Self(marks)
    }

    /// Whether a request is projected.
    pub fn matches(&self, request: &Request) -> bool {
        self.0.iter().any(|mark| match mark {
            Mark::Given { name, value } => request
                .query
                .iter()
                .any(|pair| pair.name == *name && pair.value == *value),
            Mark::Absent { name, .. } => !request.has_parameter(name),
        })
    }
}

fn form_of_each_query<'c>(calls: &[&'c Call], reader: &Reader) -> Vec<Form<'c>> {
    let mut forms = Map::<&str, Form<'c>>::default();
    for call in calls {
        let form = forms.entry(call.request.sorted_query()).or_default();
        form.requests = vec![&call.request];
        form.lacks_identity = reader
            .shown(call)
            .any(|fields| reader.key(fields).is_none());
        for fields in reader.shown(call) {
            if let Some(key) = reader.key(fields) {
                form.entities.insert((call.request.location(), key), fields);
            }
        }
    }
    forms.into_values().collect()
}

fn join_alike(queries: Vec<Form<'_>>) -> Vec<Form<'_>> {
    let mut forms = Vec::<Form<'_>>::new();
    for query in queries {
        match forms.iter_mut().find(|form| form.agrees_with(&query)) {
            Some(form) => {
                form.requests.extend(query.requests);
                form.entities.extend(query.entities);
            }
            None => forms.push(query),
        }
    }
    forms
}

impl Form<'_> {
    fn selects_fields(&self) -> bool {
        self.lacks_identity || self.requests[0].query_names().any(names::selects)
    }

    /// Whether each entity that both show has the same shape in both.
    fn agrees_with(&self, other: &Self) -> bool {
        other.entities.iter().all(|(key, fields)| {
            self.entities
                .get(key)
                .is_none_or(|known| has_same_shape(known, fields))
        })
    }

    /// The usual form has the most queries, then the empty query, then the most fields.
    fn weight(&self) -> (usize, bool, Option<usize>) {
        let has_empty_query = self.requests.iter().any(|request| request.query.is_empty());
        let most_fields = self.entities.values().map(|fields| fields.len()).max();
        (self.requests.len(), has_empty_query, most_fields)
    }

    /// A pair that `request` has, and these never do: by choice one that is named for a form, then one with a new name.
    fn novel_pair(&self, request: &Request) -> Option<Mark> {
        let usual: Set<&QueryPair> = self
            .requests
            .iter()
            .flat_map(|request| &request.query)
            .collect();
        let novel = request.query.iter().filter(|pair| !usual.contains(pair));
        let pair = novel.min_by_key(|pair| {
            let names_form = names::selects(&pair.name) || names::expands(&pair.name);
            let has_usual_name = usual.iter().any(|usual| usual.name == pair.name);
            (!names_form, has_usual_name)
        })?;
        Some(Mark::Given {
            name: pair.name.clone(),
            value: pair.value.clone(),
        })
    }

    /// A parameter that these always have, and `request` does not.
    fn lacking_parameter(&self, request: &Request) -> Option<Mark> {
        let is_always_given =
            |name: &str| self.requests.iter().all(|usual| usual.has_parameter(name));
        let name = self.requests[0]
            .query_names()
            .find(|name| !request.has_parameter(name) && is_always_given(name))?;
        Some(Mark::Absent {
            name: name.into(),
            absent: true,
        })
    }
}

/// Whether two have the same fields, and none is an object in one and plain in the other, as an expanded `author` is.
fn has_same_shape(left: &Rc<Object>, right: &Rc<Object>) -> bool {
    let is_alike = |(name, value): (&Name, &Json)| {
        let Some(other) = right.get(name) else {
            return false;
        };
        match (holds_objects(value), holds_objects(other)) {
            (Some(left), Some(right)) => left == right,
            _ => true,
        }
    };
    Rc::ptr_eq(left, right) || (left.len() == right.len() && left.iter().all(is_alike))
}

/// Whether a value is an object or a list of them. Null and an empty list do not say.
fn holds_objects(value: &Json) -> Option<bool> {
    let first = value.items().first().filter(|first| !first.is_null())?;
    Some(first.as_object().is_some())
}
