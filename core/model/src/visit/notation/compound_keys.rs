//! Rows that only two of their members tell apart, as `book_id` and `tag_id` do in a table that joins books and tags.
//!
//! Each such row gets the member [`KEY`] with both, in answers and in arguments. No answer that is served shows it.

use afterwire_api::conventions::{Answered, BODY, Call, Nature, QUERY};

use super::rewrite_body;
use crate::names;
use crate::prelude::*;
use crate::selector::operands;
use crate::values::leaves;
use crate::visit::verbs::Verb;
use crate::visit::{Visit, argument_leaves};

pub const KEY: &str = "@key";
/// How many answers of an operation are looked at.
const SAMPLES: usize = 20;
/// How many calls are searched for one that names a row.
const SEARCHED_CALLS: usize = 2000;
/// A part is a member of a row, or is wrapped once, as in `{"step": {"N": "1"}}`.
const DEEPEST_PART: usize = 2;

#[derive(Default)]
pub struct CompoundKeys(Vec<CompoundKey>);

#[derive(PartialEq)]
struct CompoundKey {
    parts: [Path; 2],
    /// All members of such rows. An object with another is something else.
    members: Set<Name>,
}

impl CompoundKeys {
    pub(super) fn find(visit: &Visit) -> Self {
        let mut keys = Vec::new();
        for (id, operation) in visit.operations.iter().enumerate() {
            if operation.verb == Verb::Read {
                let answers = spread(visit.successes_of(id).collect(), SAMPLES);
                let lists: Vec<&[Json]> = answers
                    .iter()
                    .filter_map(|(_, step)| rows_in(step.result()?))
                    .collect();
                keys.extend(CompoundKey::find(visit, &lists));
            }
        }
        Self(distinct(keys))
    }

    pub(super) fn add_to_answer(&self, answer: Json) -> Json {
        // An object with only the parts is a cursor, unless rows have no more.
        self.add(answer, &|key, object| {
            object.len() > key.parts.len() || object.len() == key.members.len()
        })
    }

    pub(super) fn read(&self, call: &mut Call) {
        // The query of a read filters by each part.
        if self.0.is_empty() || call.nature == Nature::Read {
            return;
        }
        for part in [QUERY, BODY].map(|part| Path::new([part])) {
            if let Some(sent) = part.get(&call.arguments).cloned() {
                call.arguments = part.put(&call.arguments, Some(self.add(sent, &|_, _| true)));
            }
        }
    }

    fn add(&self, value: Json, is_row: &dyn Fn(&CompoundKey, &Object) -> bool) -> Json {
        if self.0.is_empty() {
            return value;
        }
        map_objects(&value, &|object| {
            let mut keys = self.0.iter().filter(|key| is_row(key, object));
            if let Some(key) = keys.find_map(|key| key.value_in(object)) {
                object.insert(KEY.into(), key);
            }
        })
    }

    pub(super) fn spell(&self, answered: &mut Answered) {
        if self.0.is_empty() {
            return;
        }
        rewrite_body(&mut answered.response, |body| {
            map_objects(&body, &|object| {
                object.shift_remove(KEY);
            })
        });
        for doubt in answered
            .doubts
            .iter_mut()
            .filter(|doubt| doubt.last() == KEY)
        {
            *doubt = doubt.parent();
        }
    }
}

impl CompoundKey {
    /// An identity that rows share, and another member with which it tells them apart.
    fn find(visit: &Visit, lists: &[&[Json]]) -> Option<Self> {
        let first_row = lists.iter().find(|rows| rows.len() > 1)?.first()?;
        let mut places = leaves(first_row);
        places.retain(|(path, value)| path.0.len() <= DEEPEST_PART && value.to_key().is_some());
        let places: Vec<Path> = places.into_iter().map(|(path, _)| path).collect();
        let tell_apart = |parts: &[&Path]| {
            lists.iter().all(|rows| {
                let keys = rows.iter().map(|row| {
                    parts
                        .iter()
                        .map(|part| part.get(row)?.to_key())
                        .collect::<Option<Vec<_>>>()
                });
                keys.flatten().collect::<Set<_>>().len() == rows.len()
            })
        };
        let is_address = |place: &Path| place.0.iter().any(|step| names::is_address(step));
        if places
            .iter()
            .any(|place| is_address(place) && tell_apart(&[place]))
        {
            return None;
        }
        let first = places
            .iter()
            .find(|place| names::is_identity(place.first()))?;
        let second = places.iter().find(|second| {
            *second != first
                && tell_apart(&[first, second])
                && (names::is_identity(second.first()) || are_sent_alone(visit, [first, second]))
        })?;
        let rows = lists.iter().flat_map(|rows| rows.iter());
        Some(Self {
            parts: [first.clone(), second.clone()],
            members: rows
                .flat_map(Json::members)
                .map(|(name, _)| name.clone())
                .collect(),
        })
    }

    /// Both parts as one text, such as `7/2`, if the object is such a row.
    fn value_in(&self, object: &Object) -> Option<Json> {
        if !object.keys().all(|name| self.members.contains(name)) {
            return None;
        }
        let part = |path: &Path| sole(operands(path.get_in(object)?))?.to_key();
        Some(format!("{}/{}", part(&self.parts[0])?, part(&self.parts[1])?).into())
    }
}

/// Whether some call has an object with just these two members, which then names a row.
fn are_sent_alone(visit: &Visit, parts: [&Path; 2]) -> bool {
    visit.steps.iter().take(SEARCHED_CALLS).any(|step| {
        let arguments = &step.call.arguments;
        argument_leaves(arguments).iter().any(|(argument, _)| {
            let holder = argument.0.strip_suffix(&parts[0].0[..]);
            let holder = holder.and_then(|steps| Path(steps.to_vec()).get(arguments));
            holder.is_some_and(|holder| {
                holder.members().count() == parts.len() && parts[1].get(holder).is_some()
            })
        })
    })
}

/// The answer if it is a list of objects, or else its first member that is one.
fn rows_in(answer: &Json) -> Option<&[Json]> {
    let values = [answer]
        .into_iter()
        .chain(answer.members().map(|(_, member)| member));
    values
        .filter_map(Json::as_list)
        .find(|items| items.first().is_some_and(|item| item.as_object().is_some()))
}

/// A value with each object in it changed.
fn map_objects(value: &Json, change: &dyn Fn(&mut Object)) -> Json {
    match value {
        Json::List(items) => items.iter().map(|item| map_objects(item, change)).collect(),
        Json::Object(members) => {
            let mapped = members
                .iter()
                .map(|(name, member)| (name.clone(), map_objects(member, change)));
            let mut object: Object = mapped.collect();
            change(&mut object);
            object.into()
        }
        _ => value.clone(),
    }
}
