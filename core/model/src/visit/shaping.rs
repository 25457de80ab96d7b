//! The arguments that choose which members an answer shows, such as `fields=title` and `$expand=author`.
//!
//! Takes the calls of an operation, and gives the paths of such arguments. A [`Variant`] has their values in one call.

use afterwire_api::conventions::{BODY, Call, PATH, Protocol, QUERY};

use super::verbs::Verb;
use super::{MOST_POSITIONS, Operation, OperationId, Visit};
use crate::names::Words;
use crate::prelude::*;
use crate::query::order::SORTING;
use crate::values::{is_same_key, placed_scalars, text};

/// Words in the names of shaping arguments.
const SHAPING: Words = Words(&[
    "select",
    "fields",
    "expand",
    "include",
    "includes",
    "embed",
    "populate",
    "depth",
    "with",
    "projection",
    "props",
    "columns",
    "retrieve",
    "attrs",
    "append",
    "relations",
    "preload",
    "full",
    "detail",
    "details",
    "verbose",
    "exclude",
    "omit",
    "keys",
    "view",
]);
/// Those that are seldom the name of a field, and so can be told inside a filter.
const NESTED_SHAPING: Words = Words(&[
    "select",
    "fields",
    "expand",
    "include",
    "populate",
    "projection",
]);
/// How many calls are looked at.
const SAMPLES: usize = 60;
/// From how many items of a list the names of its members are taken.
const SAMPLED_ITEMS: usize = 8;
/// An answer with no more members than this may be only the envelope of an empty list.
const ENVELOPE_MEMBERS: usize = 2;

/// A successful call.
struct Sample<'s> {
    call: &'s Call,
    result: Option<&'s Json>,
    /// The names of the members of its answer, at any depth.
    shown: Set<Name>,
}

/// The shaping arguments of an operation, by their names or by what they do.
pub(super) fn find(visit: &Visit, id: OperationId) -> Vec<Path> {
    let operation = &visit.operations[id];
    if operation.protocol == Protocol::GraphQl {
        return Vec::new();
    }
    let steps = spread(visit.successes_of(id).collect(), SAMPLES);
    let samples: Vec<Sample<'_>> = steps
        .into_iter()
        .map(|(_, step)| Sample {
            call: &step.call,
            result: step.result(),
            shown: step.result().map(member_names).unwrap_or_default(),
        })
        .collect();
    let arguments: Set<Path> = samples
        .iter()
        .flat_map(|sample| candidates(operation, sample.call))
        .collect();
    let is_shaping = |argument: &Path| {
        let name = argument.last();
        SHAPING.are_in(name)
            || (!SORTING.are_in(name) && narrows(argument, &samples))
            || (operation.verb == Verb::Read && is_about_member(operation, argument, &samples))
    };
    arguments.into_iter().filter(is_shaping).collect()
}

/// Whether the members that an argument names are shown, and others that calls without it show are not.
fn narrows(argument: &Path, samples: &[Sample<'_>]) -> bool {
    let mut with = Vec::new();
    let mut most_shown_without = 0;
    for sample in samples {
        match argument.get(&sample.call.arguments) {
            Some(value) => with.push((value, &sample.shown)),
            None => most_shown_without = most_shown_without.max(sample.shown.len()),
        }
    }
    let shows_entities = |(value, shown): &(&Json, &Set<Name>)| {
        shown.len() > ENVELOPE_MEMBERS
            || named_members(value).iter().any(|name| shown.contains(name))
    };
    if !with.iter().any(shows_entities) {
        return false;
    }
    with.iter().all(|(value, shown)| {
        let named = named_members(value);
        if named.is_empty() {
            return false;
        }
        let shown_count = named.iter().filter(|name| shown.contains(*name)).count();
        let are_most_shown = shown_count * 4 >= named.len() * 3;
        let is_narrower = most_shown_without > shown.len() + 1;
        // An empty list shows none of the members. That is excused if there are other calls to judge by.
        let is_excused =
            shown.len() <= ENVELOPE_MEMBERS && with.len() > 2 && value.as_list().is_some();
        (are_most_shown && is_narrower) || is_excused
    })
}

/// Whether a read of one entity has an argument that is named after one of its members, as `content=0` and `format=text` are.
///
/// It cannot be a filter, so it says whether or how that member is shown.
fn is_about_member(operation: &Operation, argument: &Path, samples: &[Sample<'_>]) -> bool {
    let Some(slot) = operation.route().and_then(|route| route.last_slot()) else {
        return false;
    };
    let named = Path::new([PATH, slot]);
    let mut with = samples
        .iter()
        .filter(|sample| argument.get(&sample.call.arguments).is_some());
    with.all(|sample| {
        let members = sample.result.into_iter().flat_map(Json::members);
        let name = named.get(&sample.call.arguments);
        members
            .clone()
            .any(|(member, _)| **member == *argument.last())
            && members
                .map(|(_, value)| value)
                .any(|value| name.is_some_and(|name| is_same_key(name, value)))
    })
}

/// The arguments of a call that may be shaping: those of its query, and of its body if it reads.
fn candidates(operation: &Operation, call: &Call) -> Vec<Path> {
    let is_read = operation.verb == Verb::Read;
    let parts: &[&str] = if is_read { &[QUERY, BODY] } else { &[QUERY] };
    let mut candidates = Vec::new();
    for &part in parts {
        for (name, value) in call.arguments.get(part).into_iter().flat_map(Json::members) {
            let argument = Path::new([part, name]);
            // The `include` of `filter={"include": "author", "limit": 5}`.
            for (inner, _) in value.members() {
                if NESTED_SHAPING.spell(inner) && !SHAPING.are_in(name) {
                    candidates.push(argument.then(inner.clone()));
                }
            }
            candidates.push(argument);
        }
    }
    if is_read && let Some(parameters) = call.arguments.get(BODY).and_then(Json::as_list) {
        let positions = 0..parameters.len().min(MOST_POSITIONS);
        candidates.extend(positions.map(|index| Path::new([BODY, &index.to_string()])));
    }
    candidates
}

/// The names of the members of a value, at any depth.
fn member_names(value: &Json) -> Set<Name> {
    if let Json::List(items) = value {
        return items
            .iter()
            .take(SAMPLED_ITEMS)
            .flat_map(member_names)
            .collect();
    }
    let mut names = Set::default();
    for (name, member) in value.members() {
        names.extend(member_names(member));
        names.insert(name.clone());
    }
    names
}

/// The names in the value of a shaping argument: `a,b`, `["a", "b"]` and `{"a": true, "b": true}` all have `a` and `b`.
pub fn named_members(value: &Json) -> Vec<Name> {
    let mut names = Vec::new();
    for (path, scalar) in placed_scalars(value) {
        match scalar.to_text().as_deref() {
            Some("true" | "1" | "*") if !path.is_root() => names.push(path.last_name().into()),
            Some("false" | "0") | None => {}
            Some(listed) => names.extend(text::tokens(listed).map(Name::from)),
        }
    }
    names
}

/// The shaping arguments that a call has.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Variant {
    /// Each with its value as JSON.
    pub arguments: Vec<(Path, String)>,
    /// The members that they name.
    pub named: Vec<Name>,
}

impl Variant {
    /// For a protocol that has selections, the variant is the selection.
    pub fn of(operation: &Operation, call: &Call) -> Self {
        let mut variant = Self::default();
        if let Some(selection) = &call.selection {
            variant.arguments.push((Path::default(), spell(selection)));
        }
        for argument in &operation.shaping {
            if let Some(value) = argument.get(&call.arguments) {
                variant
                    .arguments
                    .push((argument.clone(), value.serialize()));
                variant.named.extend(named_members(value));
            }
        }
        variant
    }

    /// How many arguments only one of the two has. One with two values counts twice.
    pub fn distance(&self, other: &Self) -> usize {
        let shared = self
            .arguments
            .iter()
            .filter(|argument| other.arguments.contains(argument));
        self.arguments.len() + other.arguments.len() - 2 * shared.count()
    }

    /// Whether the two have the same arguments, whatever their values.
    pub fn is_like(&self, other: &Self) -> bool {
        let paths = self.arguments.iter().map(|(path, _)| path);
        paths.eq(other.arguments.iter().map(|(path, _)| path))
    }
}

/// A selection as text: `{ author { name } }` is `author(name())`.
fn spell(selection: &Selection) -> String {
    selection
        .named
        .iter()
        .map(|(name, inner)| format!("{name}({})", spell(inner)))
        .collect()
}
