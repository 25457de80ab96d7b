//! Lists that come as one array for each field: `{"ids": [1, 2], "titles": ["a", "b"]}`.
//!
//! They are read as `{"records": [{"id": 1, "title": "a"}, {"id": 2, "title": "b"}]}`, in answers and in writes.

use afterwire_api::conventions::{Answered, BODY, Call};
use afterwire_api::words::{is_plural, singular};

use super::rewrite_body;
use crate::names;
use crate::prelude::*;
use crate::visit::shaping::Variant;
use crate::visit::verbs::{self, Verb};
use crate::visit::{Operation, OperationId, Target, Visit};

/// The member that takes the place of the columns.
const ROWS: &str = "records";
/// How many answers of an operation are looked at.
const SAMPLES: usize = 60;

#[derive(Default)]
pub struct Columns {
    answers: Map<OperationId, Table>,
    /// The columns that the body of each write has.
    bodies: Map<OperationId, Table>,
}

/// The columns of one operation.
struct Table {
    /// The object that has them.
    place: Path,
    /// That of the identities is first.
    names: Vec<Name>,
    /// Whether a column that was not asked for is null, and not left out.
    has_nulls: bool,
}

impl Columns {
    pub(super) fn find(visit: &Visit) -> Self {
        let mut columns = Self::default();
        let steps = |id| {
            spread(
                visit.successes_of(id).map(|(_, step)| step).collect(),
                SAMPLES,
            )
        };
        for (id, operation) in visit.operations.iter().enumerate() {
            if operation.verb == Verb::Read {
                let answers: Vec<&Json> =
                    steps(id).iter().filter_map(|step| step.result()).collect();
                columns
                    .answers
                    .extend(Table::in_answers(&answers).map(|table| (id, table)));
            }
        }
        for (id, operation) in visit.operations.iter().enumerate() {
            let mut reads = columns.answers.keys();
            if operation.verb != Verb::Read
                && reads.any(|&read| writes_rows_of(operation, &visit.operations[read]))
            {
                let bodies: Vec<&Json> = steps(id)
                    .iter()
                    .filter_map(|step| step.call.arguments.get(BODY))
                    .collect();
                columns
                    .bodies
                    .extend(Table::at(Path::default(), &bodies).map(|table| (id, table)));
            }
        }
        columns
    }

    /// Says that `/tables/7/get`, `/tables/7/add` and `/tables/7/count` are about rows, and not about the table.
    pub(super) fn name_rows(&self, operations: &mut [Operation]) {
        for id in 0..operations.len() {
            let mut reads = self.answers.keys();
            if ends_in_verb(&operations[id])
                && reads.any(|&read| are_siblings(&operations[read], &operations[id]))
            {
                operations[id].nouns.insert(0, singular(ROWS));
            }
        }
    }

    pub(super) fn to_rows(&self, id: OperationId, answer: Json) -> Json {
        let rows = self
            .answers
            .get(&id)
            .and_then(|table| table.to_rows(&answer));
        rows.unwrap_or(answer)
    }

    pub(super) fn read(&self, id: OperationId, call: &mut Call) {
        if let Some(table) = self.bodies.get(&id)
            && let Some(rows) = call
                .arguments
                .get(BODY)
                .and_then(|body| table.to_rows(body))
        {
            call.arguments = Path::new([BODY]).put(&call.arguments, Some(rows));
        }
    }

    pub(super) fn spell(
        &self,
        id: OperationId,
        operation: &Operation,
        call: &Call,
        answered: &mut Answered,
    ) {
        let Some(table) = self.answers.get(&id) else {
            return;
        };
        let named = Variant::of(operation, call).named;
        rewrite_body(&mut answered.response, |body| {
            table.to_columns(&body, &named).unwrap_or(body)
        });
        for doubt in &mut answered.doubts {
            *doubt = table.place_in_columns(doubt);
        }
    }
}

/// Whether a write is about the rows that a read shows. Beside `/games/7/scores`, `/games/7/add` is and `/games/7/invite` is not.
fn writes_rows_of(write: &Operation, read: &Operation) -> bool {
    are_siblings(read, write) && (ends_in_verb(write) || write.nouns.first() == read.nouns.first())
}

/// Whether the last word of an operation's path only says what is done, and not to what.
fn ends_in_verb(operation: &Operation) -> bool {
    let last = operation
        .route()
        .and_then(|route| route.literals().next_back());
    last.is_some_and(|last| verbs::noun_in(last).is_none())
}

/// Whether two operations differ in no more than the last segment of their paths, or are procedures of one endpoint.
fn are_siblings(left: &Operation, right: &Operation) -> bool {
    match (&left.target, &right.target) {
        (Target::Route(left), Target::Route(right)) => {
            let [left, right] =
                [left, right].map(|route| route.segments.split_last().map(|(_, before)| before));
            left == right
        }
        (
            Target::Procedure { endpoint: left, .. },
            Target::Procedure {
                endpoint: right, ..
            },
        ) => left == right,
        _ => false,
    }
}

impl Table {
    /// The columns at the top of some answers, or in one of their members. Several must be seen with several rows.
    fn in_answers(answers: &[&Json]) -> Option<Self> {
        let inner = answers
            .first()?
            .members()
            .map(|(name, _)| Path::member(name));
        let mut tables = [Path::default()]
            .into_iter()
            .chain(inner)
            .filter_map(|place| Self::at(place, answers));
        tables.find(|table| {
            let identities = table.place.then(table.names[0].clone());
            let is_long = |answer: &&Json| {
                identities
                    .get(answer)
                    .is_some_and(|list| list.items().len() > 1)
            };
            table.names.len() > 1 && answers.iter().any(is_long)
        })
    }

    /// The arrays with plural names that are always as long as one of identities.
    fn at(place: Path, values: &[&Json]) -> Option<Self> {
        let objects: Vec<&Json> = values
            .iter()
            .map(|value| place.get(value))
            .collect::<Option<_>>()?;
        let members = || objects.iter().flat_map(|object| object.members());
        // An object with an identity is one entity, whose lists are of one length by chance.
        if members().any(|(name, value)| names::is_identity(name) && value.to_key().is_some()) {
            return None;
        }
        let lists = members().filter(|(name, value)| is_plural(name) && value.as_list().is_some());
        let lists = distinct(lists.map(|(name, _)| name));
        let identity = *lists.iter().find(|name| names::IDENTITY.spell(name))?;
        let is_column = |name: &&Name| {
            objects.iter().all(|object| {
                let length = |name: &str| object.get(name).and_then(Json::as_list).map(<[_]>::len);
                length(identity).is_some()
                    && length(name).is_none_or(|own| Some(own) == length(identity))
            })
        };
        // Objects with their own identities are the entities already, and `ids` only repeats those.
        let items = members().flat_map(|(_, value)| value.as_list().unwrap_or_default());
        if !is_column(&identity)
            || items
                .into_iter()
                .any(|item| item.get(&singular(identity)).is_some())
        {
            return None;
        }
        let others = lists
            .iter()
            .copied()
            .filter(|name| *name != identity)
            .filter(is_column);
        Some(Self {
            names: [identity].into_iter().chain(others).cloned().collect(),
            has_nulls: members().any(|(_, value)| value.is_null()),
            place,
        })
    }

    /// `None` if the columns are not of one length.
    fn to_rows(&self, value: &Json) -> Option<Json> {
        let mut members = Object::clone(self.place.get(value)?.as_object()?);
        let mut rows = vec![Object::default(); members.get(&self.names[0])?.as_list()?.len()];
        for name in &self.names {
            let Some(Json::List(cells)) = members.shift_remove(name) else {
                continue;
            };
            if cells.len() != rows.len() {
                return None;
            }
            let member = Name::from(singular(name));
            for (row, cell) in rows.iter_mut().zip(cells.iter()) {
                row.insert(member.clone(), cell.clone());
            }
        }
        members.insert(ROWS.into(), rows.into_iter().map(Json::from).collect());
        Some(self.place.put(value, Some(members.into())))
    }

    /// `named` are the members that the call asked for. With no rows, only they tell which columns there are.
    fn to_columns(&self, value: &Json, named: &[Name]) -> Option<Json> {
        let mut others = Object::clone(self.place.get(value)?.as_object()?);
        let rows = others.shift_remove(ROWS)?;
        let rows = rows.as_list()?;
        let mut members = Object::default();
        for (index, name) in self.names.iter().enumerate() {
            let member = singular(name);
            let is_asked = index == 0 || named.is_empty() || named.contains(name);
            if rows.iter().any(|row| row.get(&member).is_some()) || (rows.is_empty() && is_asked) {
                let cells = rows
                    .iter()
                    .map(|row| row.get(&member).cloned().unwrap_or_default());
                members.insert(name.clone(), cells.collect());
            } else if self.has_nulls {
                members.insert(name.clone(), Json::Null);
            }
        }
        members.extend(others);
        Some(self.place.put(value, Some(members.into())))
    }

    /// `/records/2/title` is `/titles/2`. A whole row is in all columns.
    fn place_in_columns(&self, place: &Path) -> Path {
        let rows = self.place.then(ROWS);
        if !place.starts_with(&rows) {
            return place.clone();
        }
        if let [index, member, rest @ ..] = &place.0[rows.0.len()..]
            && let Some(name) = self.names.iter().find(|name| singular(name) == **member)
        {
            return self.place.then(name.clone()).then(index.clone()).join(rest);
        }
        self.place.clone()
    }
}
