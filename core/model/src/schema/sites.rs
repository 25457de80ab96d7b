//! The places in an operation's answers that hold objects with an identity.

use afterwire_api::conventions::PATH;

use super::keys::{self, Rank};
use crate::names::{self, WRAPPER};
use crate::prelude::*;
use crate::values::{is_same_key, scalars};
use crate::visit::verbs::{self, Verb};
use crate::visit::{OperationId, StepId, Visit, argument_leaves};

pub type SiteId = usize;

const DEEPEST: usize = 12;
/// How many members of an object are looked into.
const WIDEST: usize = 150;
/// How many objects of a spot give it its members.
const SAMPLES: usize = 200;

pub struct Site {
    pub operation: OperationId,
    /// With [`EACH`] for each array on the way.
    pub path: Path,
    /// The spot of the entity that holds these.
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

/// The spots of all operations, each after its parent.
pub fn find(visit: &Visit) -> Vec<Site> {
    // A list shows which member is the identity, and so teaches the answers that have only one object.
    let mut lists = explore_all(visit, &[]);
    lists.retain(|site| site.is_list() && site.parent.is_none() && !site.objects.is_empty());
    explore_all(visit, &lists)
}

fn explore_all(visit: &Visit, lists: &[Site]) -> Vec<Site> {
    let mut asked: Map<Name, Vec<Path>> = Map::default();
    let reads = visit
        .steps
        .iter()
        .filter(|step| visit.operations[step.operation].verb == Verb::Read);
    for (argument, value) in reads
        .take(SAMPLES * 10)
        .flat_map(|step| argument_leaves(&step.call.arguments))
    {
        let is_filter = argument.0.iter().any(|step| {
            names::Words(&["where", "filter", "selector", "query", "q"]).spell(step)
                && &**step != "query"
        });
        value
            .to_key()
            .filter(|_| !is_filter)
            .into_iter()
            .for_each(|key| asked.entry(key).or_default().push(argument.clone()));
    }
    let mut sites = Vec::new();
    for operation in 0..visit.operations.len() {
        if visit.operations[operation].verb == Verb::Session {
            continue;
        }
        let results = visit
            .successes_of(operation)
            .filter_map(|(id, step)| Some((id, step.result()?)));
        let mut explorer = Explorer {
            visit,
            operation,
            lists,
            asked: &asked,
            sites: &mut sites,
        };
        explorer.explore(&Path::default(), &Vec::from_iter(results), None);
    }
    sites
}

struct Explorer<'e> {
    visit: &'e Visit,
    operation: OperationId,
    lists: &'e [Site],
    /// Each value that a read sent, with the arguments that had it.
    asked: &'e Map<Name, Vec<Path>>,
    sites: &'e mut Vec<Site>,
}

type Values<'v> = [(StepId, &'v Json)];

/// Where objects have their identity.
struct Identified {
    identity: Path,
    rank: Rank,
    section: Path,
}

impl Explorer<'_> {
    fn explore(&mut self, path: &Path, values: &Values<'_>, parent: Option<SiteId>) {
        if path.0.len() > DEEPEST {
            return;
        }
        let lists = values
            .iter()
            .filter_map(|&(step, value)| Some((step, value.as_list()?)));
        let items = Vec::from_iter(
            lists
                .clone()
                .flat_map(|(step, items)| items.iter().map(move |item| (step, item))),
        );
        if !items.is_empty() {
            self.explore(&path.then(EACH), &items, parent);
        } else if lists.count() > 0 && parent.is_none() {
            self.add_empty_list(path);
        }

        let mut by_type: Map<Option<Name>, Vec<(StepId, &Json)>> = Map::default();
        for &(step, object) in values
            .iter()
            .filter(|(_, value)| value.as_object().is_some())
        {
            by_type
                .entry(type_name(object))
                .or_default()
                .push((step, object));
        }
        // A selection may leave the type out.
        if by_type.len() == 2 && by_type.contains_key(&None) {
            let type_name = by_type.keys().flatten().next().cloned();
            by_type = Map::from_iter([(
                type_name,
                values
                    .iter()
                    .copied()
                    .filter(|(_, value)| value.as_object().is_some())
                    .collect(),
            )]);
        }
        for (type_name, objects) in by_type {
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
        let nouns = self.nouns(path, type_name.as_ref(), parent.is_some());
        let mut own_section = None;
        if let Some(found) = self.identify(path, objects, &nouns, parent.is_some()) {
            own_section = (found.identity.0.len() > found.section.0.len() + 1)
                .then(|| found.identity.0[0].clone());
            let wrapped = objects.iter().map(|&(step, object)| {
                (step, found.section.put(&Json::Null, Some(object.clone())))
            });
            let objects = Vec::from_iter(wrapped);
            self.sites.push(Site {
                is_singled: parent.is_none() && self.is_named_by_path(&objects, &found.identity),
                operation: self.operation,
                path: path.clone(),
                parent,
                type_name,
                nouns,
                identity: found.identity,
                rank: found.rank,
                section: found.section,
                members: members(objects.iter().map(|(_, object)| object)),
                objects,
                is_read: self.visit.operations[self.operation].verb == Verb::Read,
            });
            parent = Some(self.sites.len() - 1);
        }
        for (name, values) in by_member(objects) {
            if own_section.as_ref() == Some(name) {
                // It has the entity's identity, and is no entity of its own.
                for (inner_name, inner) in by_member(&values) {
                    self.explore(
                        &path.then(name.clone()).then(inner_name.clone()),
                        &inner,
                        parent,
                    );
                }
            } else {
                self.explore(&path.then(name.clone()), &values, parent);
            }
        }
    }

    fn is_named_by_path(&self, objects: &[(StepId, Json)], identity: &Path) -> bool {
        let Some(slot) = self.visit.operations[self.operation]
            .route()
            .and_then(|route| route.last_slot())
        else {
            return false;
        };
        let sent = |step: StepId| self.visit.steps[step].call.arguments.get(PATH)?.get(slot);
        objects.iter().all(|(step, object)| {
            identity
                .get(object)
                .zip(sent(*step))
                .is_some_and(|(key, sent)| is_same_key(key, sent))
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
        let items = path.then(EACH);
        self.sites.push(Site {
            operation: self.operation,
            nouns: self.nouns(path, None, false),
            path: if path.last() == "edges" {
                items.then("node")
            } else {
                items
            },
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

    fn nouns(&self, path: &Path, type_name: Option<&Name>, is_nested: bool) -> Vec<String> {
        let named = path
            .0
            .iter()
            .rev()
            .find(|step| &***step != EACH && !WRAPPER.spell(step));
        let of_operation = self.visit.operations[self.operation]
            .nouns
            .iter()
            .take(if is_nested { 0 } else { 2 });
        let own = type_name
            .map(|name| verbs::type_noun(name))
            .into_iter()
            .chain(named.map(|name| names::noun(name)));
        distinct(own.chain(of_operation.cloned()))
    }

    fn identify(
        &self,
        path: &Path,
        objects: &Values<'_>,
        nouns: &[String],
        is_nested: bool,
    ) -> Option<Identified> {
        // `{"count": {"id": 27}}` says how many have an `id`.
        if names::Words(&["count", "countdistinct", "sum", "avg", "min", "max"]).spell(path.last())
        {
            return None;
        }
        let is_row = path.is_repeated() && !is_nested;
        let candidates = keys::candidates(objects, nouns, is_row);
        let direct = |(rank, name): &(Rank, Name)| Identified {
            identity: Path::member(name),
            rank: *rank,
            section: Path::default(),
        };
        let certain = candidates.first().filter(|(rank, _)| rank.is_certain());
        if certain.is_some_and(|(_, name)| wraps_itself(objects, name)) && !is_row {
            return None;
        }
        if !is_row && let Some(found) = self.like_a_list(objects, certain.is_some(), is_nested) {
            return Some(found);
        }
        if certain.is_some() || is_nested {
            return certain.map(direct);
        }
        if !is_row {
            let asked = candidates
                .iter()
                .find(|(_, name)| self.is_asked_for(objects, name));
            return asked
                .filter(|_| !holds_rows(objects))
                .map(direct)
                .or_else(|| self.in_asked_section(objects, nouns));
        }
        let sections = Vec::from_iter(
            by_member(objects)
                .into_iter()
                .filter(|(_, values)| values.iter().any(|(_, value)| !value.is_scalar())),
        );
        let keyed_section = sections
            .iter()
            .filter(|_| sections.len() > 1 && path.last_name() != "edges")
            .find_map(|(name, values)| {
                let (rank, key) = keys::candidates(values, nouns, true)
                    .into_iter()
                    .next()
                    .filter(|(rank, _)| *rank <= Rank::Label)?;
                Some(Identified {
                    identity: Path::member(name).then(key),
                    rank,
                    section: Path::default(),
                })
            });
        let is_wrapper = sections.len() == 1
            && !keys::candidates(&sections[0].1, nouns, true).is_empty()
            && candidates.is_empty();
        let label = candidates
            .first()
            .filter(|(rank, _)| *rank == Rank::Label || keyed_section.is_none());
        let used = || self.named_by_calls(objects).filter(|_| !is_wrapper);
        let has_label = candidates
            .first()
            .is_some_and(|(rank, _)| *rank == Rank::Label);
        let named = label.map(direct).or(keyed_section).filter(|_| !is_wrapper);
        if has_label { named } else { used().or(named) }
    }

    /// A value that tells the objects of a list apart, and by which some call asks for one of them.
    fn named_by_calls(&self, objects: &Values<'_>) -> Option<Identified> {
        let (_, first) = objects.first()?;
        let objects = &objects[..objects.len().min(SAMPLES)];
        crate::values::leaves(first)
            .into_iter()
            .filter(|(path, _)| path.0.len() <= 2)
            .find_map(|(identity, _)| {
                let keys: Set<(StepId, Name)> = objects
                    .iter()
                    .filter_map(|&(step, object)| Some((step, identity.get(object)?.to_key()?)))
                    .collect();
                let is_asked = keys.iter().any(|(_, key)| {
                    self.asked.get(key).is_some_and(|arguments| {
                        arguments.iter().any(|argument| {
                            argument.0.ends_with(&identity.0)
                                || (argument.first() == PATH && key.parse::<i64>().is_err())
                        })
                    })
                });
                (keys.len() == objects.len() && objects.len() > 1 && is_asked).then(|| Identified {
                    identity,
                    rank: Rank::Label,
                    section: Path::default(),
                })
            })
    }

    /// Objects like those of a list have their identity where those do. They may also be the section that has it.
    fn like_a_list(
        &self,
        objects: &Values<'_>,
        has_own_identity: bool,
        is_nested: bool,
    ) -> Option<Identified> {
        let own = members(objects.iter().map(|&(_, object)| object));
        let has = |identity: &Path| {
            objects
                .iter()
                .any(|(_, object)| identity.get(object).and_then(Json::to_key).is_some())
        };
        let mut best: Option<(usize, Identified)> = None;
        for list in self.lists {
            let in_section = Path::new([list.identity.last()]);
            let (section, members) = if has(&list.identity) {
                (Path::default(), Cow::Borrowed(&own))
            } else if list.identity.0.len() == 2 && has(&in_section) && !is_nested {
                let section = list.identity.parent();
                let members = own.iter().map(|member| section.join(&member.0)).collect();
                (section, Cow::Owned(members))
            } else {
                continue;
            };
            let shared = members.intersection(&list.members).count();
            let least_shared = if has_own_identity || is_nested { 3 } else { 2 };
            let is_alike = shared >= least_shared && containment(&members, &list.members) >= 0.7;
            if is_alike && best.as_ref().is_none_or(|(most, _)| shared > *most) {
                best = Some((
                    shared,
                    Identified {
                        identity: list.identity.clone(),
                        rank: list.rank,
                        section,
                    },
                ));
            }
        }
        best.map(|(_, found)| found)
    }

    /// Whether each call sent the value that its answer has in that member, as `GET /users/ann` does of `name`.
    fn is_asked_for(&self, objects: &Values<'_>, name: &str) -> bool {
        objects.iter().all(|&(step, object)| {
            let sent = scalars(&self.visit.steps[step].call.arguments);
            object
                .get(name)
                .is_some_and(|key| sent.iter().any(|value| is_same_key(value, key)))
        })
    }

    /// The identity of an object such as `{"metadata": {"name": …}, "spec": …}`, where no list shows one.
    fn in_asked_section(&self, objects: &Values<'_>, nouns: &[String]) -> Option<Identified> {
        let (name, values) = by_member(objects)
            .into_iter()
            .find(|(name, _)| names::Words(&["metadata", "info"]).spell(name))?;
        let candidates = keys::candidates(&values, nouns, false);
        let is_asked = candidates
            .iter()
            .any(|(_, key)| self.is_asked_for(&values, key));
        let (rank, key) = candidates.into_iter().next().filter(|_| is_asked)?;
        Some(Identified {
            identity: Path::member(name).then(key),
            rank,
            section: Path::default(),
        })
    }
}

/// The values of each member that holds objects or arrays.
fn by_member<'v>(objects: &Values<'v>) -> Map<&'v Name, Vec<(StepId, &'v Json)>> {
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
    let is_resource = object.get("id").is_some()
        && (object.get("attributes").is_some() || object.members().count() == 2);
    object
        .get("__typename")
        .or(object.get("type").filter(|_| is_resource))?
        .to_key()
}

/// Whether objects only repeat the identity of one inside them, as `{"id": 7, "message": "Added", "source": {"id": 7}}` does.
fn wraps_itself(objects: &Values<'_>, identity: &str) -> bool {
    objects.iter().all(|(_, object)| {
        let is_fuller = |name: &str, inner: &Json| {
            inner.members().count() > object.members().count() || name == "result"
        };
        object.members().any(|(name, inner)| {
            inner.get(identity) == object.get(identity) && is_fuller(name, inner)
        })
    })
}

/// Whether objects are envelopes of a list, whose other members repeat what was asked.
fn holds_rows(objects: &Values<'_>) -> bool {
    let is_rows = |(name, member): (&Name, &Json)| {
        WRAPPER.spell(name)
            && member
                .as_list()
                .is_some_and(|items| items.iter().any(|item| !item.is_scalar()))
    };
    objects
        .iter()
        .any(|(_, object)| object.members().any(is_rows))
}

fn members<'j>(objects: impl Iterator<Item = &'j Json>) -> Set<Path> {
    let mut members = Set::default();
    for (name, member) in objects.take(SAMPLES).flat_map(Json::members) {
        members.insert(Path::member(name));
        if member.get("id").is_none() {
            members.extend(
                member
                    .members()
                    .map(|(inner, _)| Path::member(name).then(inner.clone())),
            );
        }
    }
    members
}
