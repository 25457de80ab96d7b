//! Searches each operation's answers for *sites*: places that hold objects with an identity.
//!
//! `{"data": [{"id": 1, "author": {"id": 7}}]}` has two: the items of `data`, and the `author` of each.

use afterwire_api::conventions::PATH;

use super::identity::{Identified, Identifier, arguments_by_value};
use super::keys::Rank;
use crate::names::{self, WRAPPER};
use crate::prelude::*;
use crate::values::is_same_key;
use crate::visit::verbs::{self, Verb};
use crate::visit::{OperationId, StepId, Visit};

pub type SiteId = usize;
/// The values at one place, each with the step that answered with it.
pub type Values<'v> = [(StepId, &'v Json)];

/// How many levels of an answer are looked into.
const DEEPEST: usize = 12;
/// How many members of an object are looked into.
const WIDEST: usize = 150;
/// How many objects of a site stand for all of them.
pub const SAMPLES: usize = 200;
/// How many of an operation's nouns may name its outermost objects.
const OPERATION_NOUNS: usize = 2;

/// A place in an operation's answers, and the objects that were there.
pub struct Site {
    pub operation: OperationId,
    /// With [`EACH`] for each array on the way.
    pub path: Path,
    /// The site of the entity that holds these.
    pub parent: Option<SiteId>,
    /// The type that the objects say they have.
    pub type_name: Option<Name>,
    /// What its path and its operation call them, the likeliest first.
    pub nouns: Vec<String>,
    /// Where the objects have their identity.
    pub identity: Path,
    pub rank: Rank,
    /// The member of the whole entity that these objects are, if they are only that. They are wrapped in it.
    pub section: Path,
    pub objects: Vec<(StepId, Json)>,
    /// The names of their members, and of those of the objects in them that are no entities.
    pub members: Set<Path>,
    pub is_read: bool,
    /// Whether it is the one entity that a path names, though it comes in a list.
    pub is_singled: bool,
}

impl Site {
    pub fn is_list(&self) -> bool {
        self.path.is_repeated() && !self.is_singled
    }
}

/// How much of the smaller set the other has.
pub fn containment(left: &Set<Path>, right: &Set<Path>) -> f64 {
    left.intersection(right).count() as f64 / left.len().min(right.len()).max(1) as f64
}

/// The sites of all operations, each after its parent.
pub fn find(visit: &Visit) -> Vec<Site> {
    // A list shows which member is the identity, and so teaches the answers that have only one object.
    let mut lists = explore_all(visit, &[]);
    lists.retain(|site| site.is_list() && site.parent.is_none() && !site.objects.is_empty());
    explore_all(visit, &lists)
}

fn explore_all(visit: &Visit, lists: &[Site]) -> Vec<Site> {
    let identifier = Identifier {
        visit,
        lists,
        arguments_by_value: arguments_by_value(visit),
    };
    let mut sites = Vec::new();
    for operation in 0..visit.operations.len() {
        let definition = &visit.operations[operation];
        if definition.verb == Verb::Session || definition.is_introspection() {
            continue;
        }
        let results: Vec<_> = visit
            .successes_of(operation)
            .filter_map(|(id, step)| Some((id, step.result()?)))
            .collect();
        let mut explorer = Explorer {
            visit,
            operation,
            identifier: &identifier,
            sites: &mut sites,
        };
        explorer.explore(&Path::default(), &results, None);
    }
    sites
}

/// Walks all answers of one operation together.
struct Explorer<'e> {
    visit: &'e Visit,
    operation: OperationId,
    identifier: &'e Identifier<'e>,
    sites: &'e mut Vec<Site>,
}

impl Explorer<'_> {
    fn explore(&mut self, path: &Path, values: &Values<'_>, parent: Option<SiteId>) {
        if path.0.len() > DEEPEST {
            return;
        }
        let mut has_lists = false;
        let mut items = Vec::new();
        for &(step, value) in values {
            if let Some(list) = value.as_list() {
                has_lists = true;
                items.extend(list.iter().map(|item| (step, item)));
            }
        }
        if !items.is_empty() {
            self.explore(&path.then(EACH), &items, parent);
        } else if has_lists && parent.is_none() {
            self.add_empty_list(path);
        }
        for (type_name, objects) in objects_by_type(values) {
            self.explore_objects(path, type_name, &objects, parent);
        }
    }

    fn explore_objects(
        &mut self,
        path: &Path,
        type_name: Option<Name>,
        objects: &Values<'_>,
        mut parent: Option<SiteId>,
    ) {
        let is_nested = parent.is_some();
        let nouns = self.nouns(path, type_name.as_ref(), is_nested);
        // The member that holds the identity, such as `metadata`. It is no entity itself.
        let mut identity_holder = None;
        if let Some(found) = self.identifier.identify(path, objects, &nouns, is_nested) {
            let Identified {
                identity,
                rank,
                section,
            } = found;
            if identity.0.len() > section.0.len() + 1 {
                identity_holder = Some(identity.0[0].clone());
            }
            let objects: Vec<_> = objects
                .iter()
                .map(|&(step, object)| (step, section.put(&Json::Null, Some(object.clone()))))
                .collect();
            self.sites.push(Site {
                is_singled: !is_nested && self.is_named_by_path(&objects, &identity),
                operation: self.operation,
                path: path.clone(),
                parent,
                type_name,
                nouns,
                identity,
                rank,
                section,
                members: member_paths(objects.iter().map(|(_, object)| object)),
                objects,
                is_read: self.visit.operations[self.operation].verb == Verb::Read,
            });
            parent = Some(self.sites.len() - 1);
        }
        for (name, values) in by_member(objects) {
            let member = path.then(name.clone());
            if identity_holder.as_ref() == Some(name) {
                for (inner_name, inner) in by_member(&values) {
                    self.explore(&member.then(inner_name.clone()), &inner, parent);
                }
            } else {
                self.explore(&member, &values, parent);
            }
        }
    }

    /// Whether each object's identity is the last parameter in the path of its call, as for `GET /books/7`.
    fn is_named_by_path(&self, objects: &[(StepId, Json)], identity: &Path) -> bool {
        let route = self.visit.operations[self.operation].route();
        let Some(slot) = route.and_then(|route| route.last_slot()) else {
            return false;
        };
        let sent = |step: StepId| self.visit.steps[step].call.arguments.get(PATH)?.get(slot);
        objects
            .iter()
            .all(|(step, object)| match (identity.get(object), sent(*step)) {
                (Some(key), Some(sent)) => is_same_key(key, sent),
                _ => false,
            })
    }

    /// A list that was always empty may be of things that the visit then created.
    fn add_empty_list(&mut self, path: &Path) {
        let operation = &self.visit.operations[self.operation];
        let is_named = path.is_root()
            || WRAPPER.spell(path.last())
            || operation.nouns.contains(&names::noun(path.last()));
        if operation.verb != Verb::Read || !is_named {
            return;
        }
        let mut items = path.then(EACH);
        if path.last() == "edges" {
            items = items.then("node");
        }
        self.sites.push(Site {
            operation: self.operation,
            nouns: self.nouns(path, None, false),
            path: items,
            parent: None,
            type_name: None,
            identity: Path::new(["id"]),
            rank: Rank::Foreign,
            section: Path::default(),
            objects: Vec::new(),
            members: Set::default(),
            is_read: true,
            is_singled: false,
        });
    }

    /// What objects are called: by their type, by the member that holds them, and by their operation.
    fn nouns(&self, path: &Path, type_name: Option<&Name>, is_nested: bool) -> Vec<String> {
        let holder = path
            .0
            .iter()
            .rfind(|step| &***step != EACH && !WRAPPER.spell(step));
        let mut nouns = Vec::new();
        nouns.extend(type_name.map(|name| verbs::type_noun(name)));
        nouns.extend(holder.map(|name| names::noun(name)));
        if !is_nested {
            let operation = &self.visit.operations[self.operation];
            nouns.extend(operation.nouns.iter().take(OPERATION_NOUNS).cloned());
        }
        distinct(nouns)
    }
}

/// The objects among some values, by the type that they say they have.
fn objects_by_type<'v>(values: &Values<'v>) -> Map<Option<Name>, Vec<(StepId, &'v Json)>> {
    let objects = values
        .iter()
        .copied()
        .filter(|(_, value)| value.as_object().is_some());
    let mut by_type: Map<Option<Name>, Vec<(StepId, &Json)>> = Map::default();
    for (step, object) in objects.clone() {
        by_type
            .entry(type_name(object))
            .or_default()
            .push((step, object));
    }
    // A selection may leave the type out. Where only one type is named, all have it.
    if by_type.len() == 2 && by_type.contains_key(&None) {
        let only_type = by_type.keys().flatten().next().cloned();
        return Map::from_iter([(only_type, objects.collect())]);
    }
    by_type
}

/// The values of each member that holds objects or arrays.
pub fn by_member<'v>(objects: &Values<'v>) -> Map<&'v Name, Vec<(StepId, &'v Json)>> {
    let mut members: Map<&Name, Vec<(StepId, &Json)>> = Map::default();
    for &(step, object) in objects {
        for (name, member) in object.members().filter(|(_, member)| !member.is_scalar()) {
            if members.len() < WIDEST || members.contains_key(name) {
                members.entry(name).or_default().push((step, member));
            }
        }
    }
    members
}

/// GraphQL's `__typename`, or the `type` of a JSON:API resource.
fn type_name(object: &Json) -> Option<Name> {
    if let Some(name) = object.get("__typename") {
        return name.to_key();
    }
    // A resource has attributes, and a reference to one has only `id` and `type`.
    let is_resource = object.get("id").is_some()
        && (object.get("attributes").is_some() || object.members().count() == 2);
    if is_resource {
        object.get("type")?.to_key()
    } else {
        None
    }
}

/// The members of some objects, and those of the objects directly in them that have no `id`.
pub fn member_paths<'j>(objects: impl Iterator<Item = &'j Json>) -> Set<Path> {
    let mut paths = Set::default();
    for (name, member) in objects.take(SAMPLES).flat_map(Json::members) {
        paths.insert(Path::member(name));
        if member.get("id").is_none() {
            for (inner, _) in member.members() {
                paths.insert(Path::member(name).then(inner.clone()));
            }
        }
    }
    paths
}
