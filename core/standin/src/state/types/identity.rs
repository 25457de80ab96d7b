//! Where an answer has its entities, and which field tells them apart.

use afterwire_api::Rules;
use afterwire_base::prelude::*;

use crate::state::data::call::Call;
use crate::state::data::path::Path;
use crate::state::data::value::{Json, Name, Set};
use crate::state::query::names;

/// In the order of preference.
const NAMES: [&str; 11] = [
    "id", "uid", "uuid", "_id", "ID", "UID", "Id", "guid", "key", "slug", "name",
];

/// Whether a value has an identity of its own.
pub fn is_entity(value: &Json) -> bool {
    NAMES
        .iter()
        .any(|name| value.get(name).and_then(Json::key).is_some())
}

/// The object, and its field, in which every answer repeats the last segment of its path.
pub fn of_item(calls: &[&Call], known: Option<&Name>, rules: Rules) -> Option<(Path, Name)> {
    let calls = whole(calls);
    let first = calls.first()?.answer()?;
    let members = || first.members().map(|(name, _)| Path::of(name));
    let mut objects: Vec<_> = [Path::default()].into_iter().chain(members()).collect();
    let elements: Vec<_> = objects.iter().map(|list| list.then("0")).collect();
    if rules == Rules::Extended {
        objects.extend(
            Path::leaves(first, 2)
                .into_iter()
                .map(|(path, _)| path)
                .filter(|path| path.0.len() == 2),
        );
    }
    let candidates = objects
        .into_iter()
        .map(|own| (own, false))
        .chain(elements.into_iter().map(|own| (own, true)));
    candidates.into_iter().find_map(|(pointer, is_element)| {
        let repeats = |field: &&str| {
            calls.iter().all(|call| {
                let list = Path(pointer.0[..pointer.0.len().saturating_sub(1)].to_vec());
                let is_alone = || {
                    call.answer()
                        .and_then(|own| list.get(own)?.list())
                        .is_some_and(|own| own.len() == 1)
                };
                let key = call
                    .object_at(&pointer)
                    .and_then(|object| object.get(*field)?.key());
                key.as_ref() == call.ask.segments.last() && (!is_element || is_alone())
            })
        };
        // A filtered list of one may repeat its parent's value, but not as its identity.
        let others = pointer
            .get(first)?
            .members()
            .map(|(name, _)| &**name)
            .filter(|_| !is_element);
        let mut fields = NAMES
            .into_iter()
            .chain(others)
            .filter(|field| known.is_none_or(|known| **known == **field));
        let field = fields.find(repeats)?.into();
        Some((pointer, field))
    })
}

/// The list in the answers, and the field that identifies its items.
pub fn of_list(calls: &[&Call], known: Option<&Name>, rules: Rules) -> Option<(Path, Name)> {
    let answers: Vec<_> = whole(calls)
        .iter()
        .filter_map(|call| call.answer())
        .collect();
    let mut pointers = Set::default();
    for answer in answers.iter().filter(|answer| !is_entity(answer)) {
        let leaves = Path::leaves(answer, if rules == Rules::Extended { 3 } else { 1 });
        let is_inside_entity = |path: &Path| {
            (1..path.0.len()).any(|depth| {
                Path(path.0[..depth].to_vec())
                    .get(answer)
                    .is_some_and(is_entity)
            })
        };
        pointers.extend(
            leaves
                .into_iter()
                .filter(|(path, own)| own.list().is_some() && !is_inside_entity(path))
                .map(|own| own.0),
        );
    }
    let (mut found, mut has_objects) = (Vec::new(), false);
    for pointer in pointers {
        let lists: Vec<_> = answers
            .iter()
            .filter_map(|answer| pointer.get(answer)?.list())
            .collect();
        if lists
            .iter()
            .copied()
            .flatten()
            .all(|item| item.object().is_some())
        {
            let is_empty = lists.iter().all(|list| list.is_empty());
            has_objects |= !is_empty;
            found.extend(
                field(&lists, known)
                    .map(|(rank, field)| (if is_empty { 2 } else { rank }, pointer, field)),
            );
        }
    }
    // An array that is always empty is no rival to one with objects in it.
    found.retain(|own| own.0 < 2 || !has_objects);
    let best = found.iter().map(|own| own.0).min()?;
    found.retain(|own| own.0 == best);
    found
        .pop()
        .filter(|_| found.is_empty())
        .map(|(_, pointer, field)| (pointer, field))
}

/// The calls that do not ask for some fields only, if there are any.
fn whole<'c>(calls: &[&'c Call]) -> Vec<&'c Call> {
    let is_whole = |call: &&Call| !call.ask.query.iter().any(|pair| names::selects(&pair.name));
    let whole: Vec<_> = calls.iter().copied().filter(is_whole).collect();
    if whole.is_empty() {
        calls.to_vec()
    } else {
        whole
    }
}

/// The identifying field, after its rank: 0 for an identity name, and 1 for one that only ends like one.
fn field(lists: &[&[Json]], known: Option<&Name>) -> Option<(u8, Name)> {
    let identifies = |field: &str, list: &[Json]| {
        let keys: Option<Set<Name>> = list.iter().map(|item| item.get(field)?.key()).collect();
        keys.is_some_and(|keys| keys.len() == list.len())
    };
    if let Some(known) = known {
        let mut filled = lists.iter().filter(|list| !list.is_empty()).peekable();
        return (filled.peek().is_none() || filled.any(|list| identifies(known, list)))
            .then(|| (0, known.clone()));
    }
    let identifies_all = |field: &&str| lists.iter().all(|list| identifies(field, list));
    let suffixed = || {
        // One item is distinct from nothing, and such a field of it is often another entity's identity.
        let first = lists
            .iter()
            .copied()
            .flatten()
            .next()
            .filter(|_| lists.iter().any(|list| list.len() > 1))?;
        let mut fields = first
            .members()
            .map(|(name, _)| &**name)
            .filter(|own| own.ends_with("Id") || own.ends_with("_id"));
        Some((1, fields.find(identifies_all)?.into()))
    };
    NAMES
        .into_iter()
        .find(identifies_all)
        .map(|field| (0, field.into()))
        .or_else(suffixed)
}
