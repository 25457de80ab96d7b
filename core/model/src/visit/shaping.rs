//! The arguments that choose which members an answer shows, such as `fields=title` and `$expand=author`.

use afterwire_api::conventions::{BODY, Call, Protocol, QUERY};

use super::verbs::Verb;
use super::{Operation, OperationId, Visit};
use crate::names::Words;
use crate::prelude::*;
use crate::query::order::SORTING;
use crate::values::{placed_scalars, text};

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

/// The shaping arguments of an operation, by their names or by what they do.
pub(super) fn find(visit: &Visit, id: OperationId) -> Vec<Path> {
    let operation = &visit.operations[id];
    if operation.protocol == Protocol::GraphQl {
        return Vec::new();
    }
    let steps = spread(
        visit.successes_of(id).map(|(_, step)| step).collect(),
        SAMPLES,
    );
    let shown = Vec::from_iter(
        steps
            .iter()
            .map(|step| step.result().map(member_names).unwrap_or_default()),
    );
    let arguments: Set<Path> = steps
        .iter()
        .flat_map(|step| candidates(operation, &step.call))
        .collect();

    // The members that it names are shown, and others that calls without it show are not.
    let narrows = |argument: &Path| {
        let values = steps.iter().map(|step| argument.get(&step.call.arguments));
        let (with, without): (Vec<_>, Vec<_>) =
            values.zip(&shown).partition(|(value, _)| value.is_some());
        with.iter().any(|(value, members)| {
            members.len() > 2
                || value.is_some_and(|value| {
                    named_members(value)
                        .iter()
                        .any(|name| members.contains(name))
                })
        }) && with.iter().all(|(value, members)| {
            let named = value.map(named_members).unwrap_or_default();
            let is_narrower = without
                .iter()
                .any(|(_, usual)| usual.len() > members.len() + 1);
            // A list that is empty shows none of them.
            let are_shown = !named.is_empty()
                && named.iter().filter(|name| members.contains(*name)).count() * 4
                    >= named.len() * 3;
            (are_shown && is_narrower)
                || members.len() <= 2
                    && !named.is_empty()
                    && with.len() > 2
                    && value.is_some_and(|value| value.as_list().is_some())
        })
    };
    let is_shaping = |argument: &Path| {
        SHAPING.are_in(argument.last()) || (!SORTING.are_in(argument.last()) && narrows(argument))
    };
    arguments.into_iter().filter(is_shaping).collect()
}

fn candidates(operation: &Operation, call: &Call) -> Vec<Path> {
    let parts: &[&str] = if operation.verb == Verb::Read {
        &[QUERY, BODY]
    } else {
        &[QUERY]
    };
    let members = |part: &&str| {
        Vec::from_iter(
            call.arguments
                .get(part)
                .into_iter()
                .flat_map(Json::members)
                .map(|(name, _)| Path::new([*part, name])),
        )
    };
    let positions = call
        .arguments
        .get(BODY)
        .and_then(Json::as_list)
        .filter(|_| operation.verb == Verb::Read)
        .unwrap_or_default();
    // `filter={"include": "author", "limit": 5}`.
    let nested = |argument: Path| {
        let inner = argument
            .get(&call.arguments)
            .into_iter()
            .flat_map(Json::members)
            .filter(|(name, _)| NESTED_SHAPING.spell(name) && !SHAPING.are_in(argument.last()));
        Vec::from_iter(
            inner
                .map(|(name, _)| argument.then(name.clone()))
                .chain([argument.clone()]),
        )
    };
    parts
        .iter()
        .flat_map(members)
        .flat_map(nested)
        .chain((0..positions.len().min(8)).map(|index| Path::new([BODY, &index.to_string()])))
        .collect()
}

fn member_names(value: &Json) -> Set<Name> {
    match value {
        Json::List(items) => items.iter().take(8).flat_map(member_names).collect(),
        _ => value
            .members()
            .flat_map(|(name, member)| member_names(member).into_iter().chain([name.clone()]))
            .collect(),
    }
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

    /// Whether the two have the same arguments, whatever their values.
    pub fn is_like(&self, other: &Self) -> bool {
        self.arguments
            .iter()
            .map(|(path, _)| path)
            .eq(other.arguments.iter().map(|(path, _)| path))
    }
}

fn spell(selection: &Selection) -> String {
    selection
        .named
        .iter()
        .map(|(name, inner)| format!("{name}({})", spell(inner)))
        .collect()
}
