//! Where a tool's answers have their entities, and which field tells those apart.

use afterwire_api::value::{Json, Name, Path, Set};
use afterwire_base::prelude::*;

use crate::state::data::call::Call;
use crate::state::query::names;

/// In the order of preference.
const IDENTITY_NAMES: [&str; 11] = [
    "id", "uid", "uuid", "_id", "ID", "UID", "Id", "guid", "key", "slug", "name",
];

pub struct Identified {
    /// Where the answers have the entity, or the list.
    pub pointer: Path,
    pub id_field: Name,
}

/// What speaks for an array being the list of entities, the strongest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    /// A field such as `id` tells its items apart.
    IdentityName,
    /// A field such as `orgId` does.
    Suffix,
    AlwaysEmpty,
}

/// Whether a value has an identity.
pub fn is_entity(value: &Json) -> bool {
    IDENTITY_NAMES
        .iter()
        .any(|name| key_in(value, name).is_some())
}

/// The object, and its field, in which every answer repeats the last segment of its path. If another tool has proved a
/// `known` field, only that will do.
pub fn in_items(calls: &[&Call], known: Option<&Name>) -> Option<Identified> {
    let calls = without_selections(calls);
    let first = calls.first()?.answer()?;
    let mut wrappers = vec![Path::default()];
    wrappers.extend(first.members().map(|(name, _)| Path::member(name)));

    let is_proved = |pointer: &Path, field: &str| {
        known.is_none_or(|known| **known == *field)
            && calls.iter().all(|call| repeats_path(call, pointer, field))
    };
    let in_object = |pointer: &Path| {
        let other_names = pointer.get(first)?.members().map(|(name, _)| &**name);
        let mut fields = IDENTITY_NAMES.into_iter().chain(other_names);
        let field = fields.find(|field| is_proved(pointer, field))?;
        Some(Identified {
            pointer: pointer.clone(),
            id_field: field.into(),
        })
    };
    // As in `{"posts": [{"id": 7}]}`. A filtered list of one may repeat its parent's value too, but not as its
    // identity.
    let in_only_item = |list: &Path| {
        if !calls
            .iter()
            .all(|call| list_at(call, list).is_some_and(|items| items.len() == 1))
        {
            return None;
        }
        let pointer = list.then("0");
        let field = IDENTITY_NAMES
            .into_iter()
            .find(|field| is_proved(&pointer, field))?;
        Some(Identified {
            pointer,
            id_field: field.into(),
        })
    };
    wrappers
        .iter()
        .find_map(in_object)
        .or_else(|| wrappers.iter().find_map(in_only_item))
}

/// The list in the answers, and the field that identifies its items. `None` if two arrays have equal claims.
pub fn in_lists(calls: &[&Call], known: Option<&Name>) -> Option<Identified> {
    let calls = without_selections(calls);
    let mut candidates = Vec::new();
    let mut has_seen_objects = false;
    for pointer in array_pointers(&calls) {
        let lists = Vec::from_iter(calls.iter().filter_map(|call| list_at(call, &pointer)));
        if lists
            .iter()
            .copied()
            .flatten()
            .any(|item| item.as_object().is_none())
        {
            continue;
        }
        let is_always_empty = lists.iter().all(|list| list.is_empty());
        has_seen_objects |= !is_always_empty;
        if let Some((strength, id_field)) = identifying_field(&lists, known) {
            let strength = if is_always_empty {
                Strength::AlwaysEmpty
            } else {
                strength
            };
            candidates.push((strength, Identified { pointer, id_field }));
        }
    }
    let best = candidates.iter().map(|&(strength, _)| strength).min()?;
    candidates.retain(|&(strength, _)| strength == best);
    if candidates.len() > 1 || (best == Strength::AlwaysEmpty && has_seen_objects) {
        return None;
    }
    candidates.pop().map(|(_, identified)| identified)
}

/// The calls that do not ask for some fields only, or all of them if each does.
fn without_selections<'c>(calls: &[&'c Call]) -> Vec<&'c Call> {
    let mut whole = calls.to_vec();
    whole.retain(|call| !call.request.query_names().any(names::selects));
    if whole.is_empty() {
        calls.to_vec()
    } else {
        whole
    }
}

/// Where the answers are arrays, or have them as members. The arrays in an entity are its fields, and do not count.
fn array_pointers(calls: &[&Call]) -> Set<Path> {
    let answers = calls.iter().filter_map(|call| call.answer());
    answers
        .filter(|answer| !is_entity(answer))
        .flat_map(|answer| Path::leaves(answer, 1))
        .filter(|(_, value)| value.as_list().is_some())
        .map(|(pointer, _)| pointer)
        .collect()
}

fn identifying_field(lists: &[&[Json]], known: Option<&Name>) -> Option<(Strength, Name)> {
    if let Some(known) = known {
        let mut filled = lists.iter().filter(|list| !list.is_empty()).peekable();
        let suits = filled.peek().is_none() || filled.any(|list| tells_apart(known, list));
        return suits.then(|| (Strength::IdentityName, known.clone()));
    }
    let tells_all_apart = |field: &str| lists.iter().all(|list| tells_apart(field, list));
    if let Some(field) = IDENTITY_NAMES
        .into_iter()
        .find(|field| tells_all_apart(field))
    {
        return Some((Strength::IdentityName, field.into()));
    }
    // A single item is distinct from nothing, and its `user_id` is often another entity's identity.
    if lists.iter().all(|list| list.len() < 2) {
        return None;
    }
    let first_item = lists.iter().copied().flatten().next()?;
    let (field, _) = first_item
        .members()
        .filter(|(name, _)| name.ends_with("Id") || name.ends_with("_id"))
        .find(|(name, _)| tells_all_apart(name))?;
    Some((Strength::Suffix, field.clone()))
}

/// Whether each item has another string or number in `field`.
fn tells_apart(field: &str, items: &[Json]) -> bool {
    let mut seen = Set::default();
    items
        .iter()
        .all(|item| key_in(item, field).is_some_and(|key| seen.insert(key)))
}

fn repeats_path(call: &Call, pointer: &Path, field: &str) -> bool {
    let key = call
        .answer()
        .and_then(|answer| key_in(pointer.get(answer)?, field));
    key.as_ref() == call.request.segments.last()
}

fn key_in(object: &Json, field: &str) -> Option<Name> {
    object.get(field)?.to_key()
}

fn list_at<'c>(call: &'c Call, pointer: &Path) -> Option<&'c [Json]> {
    pointer.get(call.answer()?)?.as_list()
}
