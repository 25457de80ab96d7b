//! The paths under which a state document has each entity and each document.

use afterwire_api::conventions::{path_segments, split_odata_key};

use crate::prelude::*;
use crate::store::{KindId, scope_path};
use crate::visit::verbs::Verb;
use crate::visit::{Operation, OperationId, Route, Segment, Target};
use crate::{Knowledge, names};

/// The collections of each kind, such as `/books` and `/authors/{author}/books`.
pub struct Homes {
    /// By kind, the likeliest first. The last is `/` and the kind's name, for entities that no route has.
    collections: Vec<Vec<Route>>,
}

impl Homes {
    pub fn new(knowledge: &Knowledge) -> Self {
        let kinds = &knowledge.schema.kinds;
        let mut collections = vec![Vec::new(); kinds.len()];
        for (&id, subject) in &knowledge.schema.subjects {
            let found = collection_of(&knowledge.operations[id], subject.is_list);
            collections[subject.kind].extend(found);
        }
        for (kind, routes) in kinds.iter().zip(&mut collections) {
            routes.sort_by_key(|route| {
                let is_namesake = route.literals().next_back() == Some(&kind.name);
                (!is_namesake, route.slots().count(), route.segments.len())
            });
            routes.push(route_of(vec![Segment::Literal(kind.name.clone())]));
            *routes = distinct(routes.drain(..));
        }
        Self { collections }
    }

    pub fn routes(&self, kind: KindId) -> &[Route] {
        &self.collections[kind]
    }

    /// The first collection of a kind whose every slot an entity has a value for.
    pub fn route_for(&self, kind: KindId, fields: &Json) -> &Route {
        let routes = self.routes(kind);
        let has_value = |slot: &Name| scope(fields, slot).is_some();
        let found = routes.iter().find(|route| route.slots().all(has_value));
        found.expect("the last collection has no slots")
    }

    /// The kinds that have a collection at `path`, each with the route and the values of its slots.
    /// Those with their literals earliest are first.
    pub fn at(&self, path: &str) -> Vec<(KindId, &Route, Object)> {
        let segments = segments_of(path);
        let mut found = Vec::new();
        for (kind, routes) in self.collections.iter().enumerate() {
            for route in routes {
                found.extend(route.values(&segments).map(|values| (kind, route, values)));
            }
        }
        found.sort_by_cached_key(|(_, route, _)| openness(route));
        found
    }
}

/// `GET /books` and `GET /books/{book}` both give `/books`. `POST /books/{book}/archive` gives none.
fn collection_of(operation: &Operation, is_list: bool) -> Option<Route> {
    let route = operation.route()?;
    let mut segments = route.segments.clone();
    if !is_list && route.last_slot().is_some() {
        segments.pop();
    } else if !is_list && operation.verb != Verb::Create {
        return None;
    }
    Some(route_of(segments))
}

/// The segments of a path, where OData's `Products(7)` is two.
fn segments_of(path: &str) -> Vec<Name> {
    let split = |segment: Name| match split_odata_key(&segment) {
        Some((entity_set, keys)) => [entity_set.into()].into_iter().chain(keys).collect(),
        None => vec![segment.clone()],
    };
    path_segments(path).into_iter().flat_map(split).collect()
}

fn route_of(segments: Vec<Segment>) -> Route {
    let method = "GET".into();
    Route {
        method,
        segments,
        switch: Name::default(),
    }
}

fn openness(route: &Route) -> Vec<bool> {
    let is_open = |segment: &Segment| !matches!(segment, Segment::Literal(_));
    route.segments.iter().map(is_open).collect()
}

fn scope(fields: &Json, slot: &Name) -> Option<Name> {
    let value = scope_path(slot).get(fields)?.to_key()?;
    (!value.is_empty()).then_some(value)
}

/// A route's path, with the values that an entity has for its slots.
pub fn path_of(route: &Route, fields: &Json) -> String {
    route.path(&|slot| {
        let value = scope(fields, slot).unwrap_or_default();
        let escaped = value.replace('%', "%25").replace('/', "%2F");
        escaped.replace('?', "%3F")
    })
}

/// Whether `name` is one that a type in this collection had in the first release: a literal of its
/// path, maybe with a number, as in `comments_2`.
pub fn is_named_after(name: &str, route: &Route) -> bool {
    let stem = match name.rsplit_once('_') {
        Some((stem, number)) if number.parse::<u32>().is_ok() => stem,
        _ => name,
    };
    let is_it = |literal: &Name| names::squash(literal) == names::squash(stem);
    stem == "root" || route.literals().any(is_it)
}

/// Where a document is: `/settings`, `/usage?project=7`, or `/rpc#server.version` for a procedure.
///
/// Where several reads share a path, all but the first have their names after it, as in `/keys/a#get_keys_2`.
pub fn document_path(knowledge: &Knowledge, id: OperationId, fields: &Json) -> String {
    let operation = &knowledge.operations[id];
    let path = shared_path(operation, fields);
    match read_at(knowledge, &path) {
        Some((found, _)) if found == id => path,
        _ => format!("{path}#{}", operation.name),
    }
}

fn shared_path(operation: &Operation, fields: &Json) -> String {
    let mut path = match &operation.target {
        Target::Route(route) => path_of(route, fields),
        Target::Procedure { endpoint, name } => format!("{endpoint}#{name}"),
    };
    let is_in_path = |slot: &Name| {
        let route = operation.route();
        route.is_some_and(|route| route.slots().any(|own| own == slot))
    };
    let mut query = form_urlencoded::Serializer::new(String::new());
    for (slot, _) in operation.slots.iter().filter(|(slot, _)| !is_in_path(slot)) {
        query.append_pair(slot, &scope(fields, slot).unwrap_or_default());
    }
    let query = query.finish();
    if !query.is_empty() {
        path = format!("{path}?{query}");
    }
    path
}

/// The read that a [`document_path`] names, with the values of its slots.
pub fn read_at(knowledge: &Knowledge, path: &str) -> Option<(OperationId, Object)> {
    let is_name = |name: &str| {
        knowledge
            .operations
            .iter()
            .any(|operation| *operation.name == *name)
    };
    // The name of a procedure may also be that of its tool.
    let is_procedure = |path: &str| {
        knowledge.operations.iter().any(|operation| {
            operation.route().is_none() && shared_path(operation, &Json::Null) == path
        })
    };
    let named = path
        .rsplit_once('#')
        .filter(|(_, name)| is_name(name) && !is_procedure(path));
    let (path, name) = named.map_or((path, None), |(path, name)| (path, Some(name)));
    let (place, query) = path.split_once('?').unwrap_or((path, ""));
    let segments = segments_of(place);
    let values_in = |operation: &Operation| match &operation.target {
        Target::Route(route) => route.values(&segments),
        Target::Procedure { endpoint, name } => {
            (place == format!("{endpoint}#{name}")).then(Object::default)
        }
    };
    let operations = knowledge.operations.iter().enumerate();
    let reads = operations.filter(|(_, operation)| match name {
        Some(name) => *operation.name == *name,
        None => operation.verb == Verb::Read,
    });
    let found = reads.filter_map(|(id, operation)| Some((id, values_in(operation)?)));
    let (id, mut values) = found.min_by_key(|&(id, _)| {
        let route = knowledge.operations[id].route();
        route.map(|route| (openness(route), &*route.method != "GET"))
    })?;
    for (slot, value) in form_urlencoded::parse(query.as_bytes()) {
        values.insert(slot.into(), value.into_owned().into());
    }
    Some((id, values))
}
