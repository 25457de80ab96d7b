//! Takes the objects at one place of an answer, and says whether they are entities and where their identity is.
//!
//! `keys` ranks members by their names. This adds what the calls and the lists of the visit show.

use afterwire_api::conventions::PATH;

use super::keys::{self, Rank};
use super::sites::{SAMPLES, Site, Values, by_member, containment, member_paths};
use crate::names::{WRAPPER, Words};
use crate::prelude::*;
use crate::template::hints::is_next_key;
use crate::values::{is_same_key, leaves, scalars};
use crate::visit::verbs::Verb;
use crate::visit::{StepId, Visit, argument_leaves};

/// How many reads are searched for the values that callers ask by.
const SEARCHED_READS: usize = 2000;
/// What is sent under these arguments narrows a list, and names no entity.
const FILTERS: Words = Words(&["where", "filter", "selector", "query", "q"]);
/// Objects under these names are figures: `{"count": {"id": 27}}` says how many have an `id`.
const AGGREGATES: Words = Words(&["count", "countdistinct", "sum", "avg", "min", "max"]);

/// In the name of an entity as a write found it.
const FORMER: Words = Words(&["prev", "previous", "old", "before"]);
/// Members that hold the identity of the object that they are in.
const HEADER_SECTIONS: Words = Words(&["metadata", "info"]);
/// An identity is at the top of an object, or in one of its sections.
const DEEPEST_IDENTITY: usize = 2;
/// The [`containment`] of members from which an object is like the items of a list.
const LEAST_CONTAINMENT: f64 = 0.7;
/// How many members it must also share with them.
const LEAST_SHARED: usize = 2;
/// The same for an object that is nested or has a clear identity, and so is more likely something else.
const LEAST_SHARED_IF_DOUBTFUL: usize = 3;

/// Where objects have their identity. The fields are those of [`Site`].
pub struct Identified {
    pub identity: Path,
    pub rank: Rank,
    pub section: Path,
}

impl Identified {
    /// For objects that are whole entities.
    fn at(identity: Path, rank: Rank) -> Self {
        Self {
            identity,
            rank,
            section: Path::default(),
        }
    }

    fn from_candidate((rank, name): &(Rank, Name)) -> Self {
        Self::at(Path::member(name), *rank)
    }
}

/// Each value that a read sent outside a filter, with the arguments that had it.
pub fn arguments_by_value(visit: &Visit) -> Map<Name, Vec<Path>> {
    let mut by_value: Map<Name, Vec<Path>> = Map::default();
    let reads = visit
        .steps
        .iter()
        .filter(|step| visit.operations[step.operation].verb == Verb::Read);
    for read in reads.take(SEARCHED_READS) {
        for (argument, value) in argument_leaves(&read.call.arguments) {
            // Spelled just so, `query` is the query string of the URL.
            let is_filter = argument
                .0
                .iter()
                .any(|step| FILTERS.spell(step) && &**step != "query");
            if !is_filter && let Some(key) = value.to_key() {
                by_value.entry(key).or_default().push(argument);
            }
        }
    }
    by_value
}

pub struct Identifier<'i> {
    pub visit: &'i Visit,
    /// The outermost lists whose identities are already known.
    pub lists: &'i [Site],
    pub arguments_by_value: Map<Name, Vec<Path>>,
}

impl Identifier<'_> {
    /// `None` if the objects are no entities. `is_nested` says that they are inside one.
    pub fn identify(
        &self,
        path: &Path,
        objects: &Values<'_>,
        nouns: &[String],
        is_nested: bool,
    ) -> Option<Identified> {
        if AGGREGATES.spell(path.last()) || (!is_nested && self.is_no_present_entity(path, objects))
        {
            return None;
        }
        let are_rows = path.is_repeated() && !is_nested;
        let candidates = keys::candidates(objects, nouns, are_rows);
        let certain = candidates.first().filter(|(rank, _)| rank.is_certain());
        if !are_rows {
            if certain.is_some_and(|(_, name)| wraps_itself(objects, name)) {
                return None;
            }
            if let Some(found) =
                self.like_a_list(objects, certain.is_some() || is_nested, is_nested)
            {
                return Some(found);
            }
        }
        if certain.is_some() || is_nested {
            return certain.map(Identified::from_candidate);
        }
        if are_rows {
            return self.identify_rows(path, objects, nouns, candidates.first());
        }
        let asked = candidates
            .iter()
            .find(|(_, name)| self.is_asked_for(objects, name));
        match asked {
            Some(asked) if !holds_rows(objects) => Some(Identified::from_candidate(asked)),
            _ => self.in_asked_section(objects, nouns),
        }
    }

    /// Whether objects are the key to go on from, or show what an entity was before a write.
    fn is_no_present_entity(&self, path: &Path, objects: &Values<'_>) -> bool {
        let name = path.last();
        let is_write = objects
            .first()
            .is_some_and(|(step, _)| self.visit.operation_of(*step).verb != Verb::Read);
        is_next_key(name) || (is_write && FORMER.are_in(name))
    }

    /// The identity of the items of a list whose `best` candidate is not certain.
    ///
    /// A label comes first, then a value that calls ask by, then a key in a section, and last a foreign id.
    fn identify_rows(
        &self,
        path: &Path,
        objects: &Values<'_>,
        nouns: &[String],
        best: Option<&(Rank, Name)>,
    ) -> Option<Identified> {
        if let Some(label @ (Rank::Label, _)) = best {
            return Some(Identified::from_candidate(label));
        }
        let sections = by_member(objects);
        // `{"book": {"id": 7}}` only wraps the entity, which is found one level down.
        let is_wrapper = best.is_none()
            && sections.len() == 1
            && !keys::candidates(&sections[0], nouns, true).is_empty();
        if is_wrapper {
            return None;
        }
        if let Some(found) = self.named_by_calls(objects) {
            return Some(found);
        }
        if sections.len() > 1 && path.last_name() != "edges" {
            for (&name, values) in &sections {
                if let Some((rank, key)) = keys::candidates(values, nouns, true).into_iter().next()
                    && rank <= Rank::Label
                {
                    return Some(Identified::at(Path::member(name).then(key), rank));
                }
            }
        }
        best.map(Identified::from_candidate)
    }

    /// A value that tells the objects of a list apart, and by which some call asks for one of them.
    fn named_by_calls(&self, objects: &Values<'_>) -> Option<Identified> {
        let (_, first) = objects.first()?;
        let objects = &objects[..objects.len().min(SAMPLES)];
        for (identity, _) in leaves(first) {
            if identity.0.len() > DEEPEST_IDENTITY {
                continue;
            }
            let keys: Set<(StepId, Name)> = objects
                .iter()
                .filter_map(|&(step, object)| Some((step, identity.get(object)?.to_key()?)))
                .collect();
            let tells_apart = keys.len() == objects.len() && objects.len() > 1;
            if tells_apart && keys.iter().any(|(_, key)| self.is_sent_as(&identity, key)) {
                return Some(Identified::at(identity, Rank::Label));
            }
        }
        None
    }

    /// Whether a read sent `key` under the name of `field`, or in its path. A number in a path may be anything's.
    fn is_sent_as(&self, field: &Path, key: &Name) -> bool {
        let mut arguments = self.arguments_by_value.get(key).into_iter().flatten();
        arguments.any(|argument| {
            argument.0.ends_with(&field.0)
                || (argument.first() == PATH && key.parse::<i64>().is_err())
        })
    }

    /// Objects like those of a list have their identity where those do. They may also be the section that has it.
    fn like_a_list(
        &self,
        objects: &Values<'_>,
        is_doubtful: bool,
        is_nested: bool,
    ) -> Option<Identified> {
        let object_members = member_paths(objects.iter().map(|&(_, object)| object));
        let has_key_at = |path: &Path| {
            let mut values = objects
                .iter()
                .filter_map(|(_, object)| path.get(object)?.to_key());
            values.any(|key| !keys::is_caption(&key, path.last()))
        };
        let least_shared = if is_doubtful {
            LEAST_SHARED_IF_DOUBTFUL
        } else {
            LEAST_SHARED
        };
        let mut best = None;
        let mut most_shared = 0;
        for list in self.lists {
            let in_section = Path::new([list.identity.last()]);
            let (section, members) = if has_key_at(&list.identity) {
                (Path::default(), Cow::Borrowed(&object_members))
            } else if list.identity.0.len() == 2 && has_key_at(&in_section) && !is_nested {
                let section = list.identity.parent();
                let members = object_members
                    .iter()
                    .map(|member| section.join(&member.0))
                    .collect();
                (section, Cow::Owned(members))
            } else {
                continue;
            };
            let shared = members.intersection(&list.members).count();
            let is_alike =
                shared >= least_shared && containment(&members, &list.members) >= LEAST_CONTAINMENT;
            if is_alike && shared > most_shared {
                most_shared = shared;
                best = Some(Identified {
                    identity: list.identity.clone(),
                    rank: list.rank,
                    section,
                });
            }
        }
        best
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
            .find(|(name, _)| HEADER_SECTIONS.spell(name))?;
        let candidates = keys::candidates(&values, nouns, false);
        if !candidates
            .iter()
            .any(|(_, key)| self.is_asked_for(&values, key))
        {
            return None;
        }
        let (rank, key) = candidates.into_iter().next()?;
        Some(Identified::at(Path::member(name).then(key), rank))
    }
}

/// Whether objects only repeat the identity of one inside them, as `{"id": 7, "message": "Added", "result": {"id": 7}}` does.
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
