//! The order of a list.

use core::cmp::Ordering;

use crate::field::{Catalog, Field};
use crate::names::{self, Words};
use crate::prelude::*;
use crate::store::{KindId, Store};
use crate::values::clock::Clock;

/// A parameter with one of these words sorts.
pub const SORTING: Words = Words(&[
    "sort", "sorts", "sorting", "sortby", "order", "orderby", "ordering",
]);
const DESCENDING: Words = Words(&[
    "desc",
    "descending",
    "-1",
    "d",
    "b",
    "newest",
    "reverse",
    "reversed",
]);
const ASCENDING: Words = Words(&["asc", "ascending", "1", "a", "f", "oldest"]);

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Order {
    /// Entities that they do not tell apart stay in the order of their table.
    pub keys: Vec<SortKey>,
    pub collation: Collation,
    pub nulls: Nulls,
}

#[derive(Debug, Clone, PartialEq)]
pub struct SortKey {
    pub basis: Basis,
    pub is_descending: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Basis {
    Field(Field),
    /// The order in which they were made.
    Age,
    /// Those that writes made come after all others.
    Born,
    /// Those that writes changed come after all others, as in a table that keeps its rows where it wrote them.
    Touched,
    /// As a recorded list had them, which no field explains.
    Recorded(Rc<Set<Name>>),
}

/// How texts are compared.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Collation {
    #[default]
    Bytes,
    IgnoreCase,
    /// By letters and digits alone, as most locales do.
    Letters,
}

/// Where entities without a value go.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Nulls {
    #[default]
    Least,
    Greatest,
    Last,
}

impl SortKey {
    pub fn new(basis: Basis, is_descending: bool) -> Self {
        Self {
            basis,
            is_descending,
        }
    }
}

#[derive(PartialEq, PartialOrd)]
enum Rank {
    Null,
    Number(f64),
    Text(String),
}

impl Order {
    pub fn is_by_age(&self) -> bool {
        self.keys.first().is_none_or(|key| key.basis == Basis::Age)
    }

    pub fn sort(&self, positions: &mut Vec<usize>, kind: KindId, store: &Store) {
        if let None
        | Some(SortKey {
            basis: Basis::Age, ..
        }) = self.keys.first()
        {
            if self.keys.first().is_some_and(|key| key.is_descending) {
                positions.reverse();
            }
            return;
        }
        let ranks = |position: usize| {
            Vec::from_iter(
                self.keys
                    .iter()
                    .map(|key| self.rank(&key.basis, position, kind, store)),
            )
        };
        let mut ranked = Vec::from_iter(
            positions
                .iter()
                .map(|&position| (ranks(position), position)),
        );
        ranked.sort_by(|(left, _), (right, _)| {
            let mut orders = self
                .keys
                .iter()
                .zip(left.iter().zip(right))
                .map(|(key, (left, right))| self.compare(left, right, key.is_descending));
            orders
                .find(|order| order.is_ne())
                .unwrap_or(Ordering::Equal)
        });
        *positions = ranked.into_iter().map(|(_, position)| position).collect();
    }

    fn compare(&self, left: &Rank, right: &Rank, is_descending: bool) -> Ordering {
        let order = left.partial_cmp(right).unwrap_or(Ordering::Equal);
        let has_null = *left == Rank::Null || *right == Rank::Null;
        let is_reversed = match self.nulls {
            Nulls::Greatest if has_null => !is_descending,
            Nulls::Last if has_null => true,
            _ => is_descending,
        };
        if is_reversed { order.reverse() } else { order }
    }

    fn rank(&self, basis: &Basis, position: usize, kind: KindId, store: &Store) -> Rank {
        let Some((key, entity)) = store.entities(kind).get_index(position) else {
            return Rank::Null;
        };
        let value = match basis {
            Basis::Field(field) => field.get(&entity.fields, store).unwrap_or_default(),
            Basis::Age => return Rank::Number(position as f64),
            Basis::Born => return Rank::Number(entity.born.into()),
            Basis::Touched => return Rank::Number(entity.touched.into()),
            Basis::Recorded(keys) => {
                return Rank::Number(keys.get_index_of(key).unwrap_or(keys.len()) as f64);
            }
        };
        match value.items().first().unwrap_or(&Json::Null) {
            Json::Bool(is_true) => Rank::Number(u8::from(*is_true).into()),
            text @ Json::Text(spelled) => {
                let time = || Clock::of(text).map(|clock| clock.time.as_microsecond() as f64);
                text.to_number()
                    .or_else(time)
                    .map_or_else(|| Rank::Text(self.collate(spelled)), Rank::Number)
            }
            other => other.as_f64().map_or(Rank::Null, Rank::Number),
        }
    }

    fn collate(&self, text: &str) -> String {
        match self.collation {
            Collation::Bytes => text.to_owned(),
            Collation::IgnoreCase => text.to_lowercase(),
            Collation::Letters => text
                .to_lowercase()
                .chars()
                .filter(|character| character.is_alphanumeric())
                .collect(),
        }
    }
}

/// Whether a value says that an order descends. `None` if it is no direction.
pub fn direction(value: &Json) -> Option<bool> {
    let text = value.to_text()?.to_ascii_lowercase();
    let first_word = text.split(['_', ' ']).next()?;
    (DESCENDING.has(first_word) || ASCENDING.has(first_word)).then(|| DESCENDING.has(first_word))
}

/// The fields that the value of a sorting parameter names, each with whether it says that they descend.
///
/// It reads `-a,b`, `a desc`, `a:desc`, `a.desc`, `A_DESC`, `{"a": -1}`, `{"field": "a", "direction": "desc"}`, and lists of these.
pub fn parse(value: &Json, catalog: &Catalog) -> Option<Vec<(Field, Option<bool>)>> {
    let mut keys = Vec::new();
    match value {
        Json::Text(text) => {
            for item in text
                .split([',', ';'])
                .map(str::trim)
                .filter(|item| !item.is_empty())
            {
                keys.push(parse_item(item, catalog)?);
            }
        }
        Json::List(items) => match &items[..] {
            [Json::Text(name), second]
                if direction(second).is_some() && catalog.resolve(&second.to_text()?).is_none() =>
            {
                keys.push((catalog.resolve(name)?.clone(), direction(second)))
            }
            _ => {
                for item in items.iter() {
                    keys.extend(parse(item, catalog)?);
                }
            }
        },
        Json::Object(_) => {
            let leaves = crate::values::leaves(value);
            let is_naming = |(path, name): &&(Path, &Json)| {
                Words(&[
                    "field",
                    "key",
                    "name",
                    "column",
                    "property",
                    "attribute",
                    "by",
                    "col",
                ])
                .are_in(path.last())
                    && direction(name).is_none()
            };
            if let Some((_, name)) = leaves.iter().find(is_naming) {
                let is_descending = leaves.iter().find_map(|(path, value)| {
                    direction(value).or(value
                        .as_bool()
                        .map(|flag| flag == DESCENDING.are_in(path.last())))
                });
                return Some(vec![(
                    catalog.resolve(name.as_str()?)?.clone(),
                    is_descending,
                )]);
            }
            for (path, value) in leaves {
                let field = catalog
                    .resolve(&path.dotted())
                    .or_else(|| catalog.resolve(&path.parent().dotted()))?;
                keys.push((field.clone(), Some(direction(value)?)));
            }
        }
        _ => return None,
    }
    Some(keys)
}

fn parse_item(item: &str, catalog: &Catalog) -> Option<(Field, Option<bool>)> {
    if let Some(name) = item.strip_prefix('-') {
        return Some((catalog.resolve(name)?.clone(), Some(true)));
    }
    let item = item.trim_start_matches('+').replace('`', "");
    let words = names::words(&item);
    let marked = words
        .iter()
        .position(|word| Words(&["asc", "desc", "ascending", "descending"]).has(word));
    let Some(index) = marked else {
        return Some((catalog.resolve(&item)?.clone(), None));
    };
    let start = item.to_ascii_lowercase().rfind(&words[index])?;
    let name = if index == 0 {
        &item[start + words[0].len()..]
    } else {
        &item[..start]
    };
    let field =
        catalog.resolve(name.trim_matches(|character: char| !character.is_alphanumeric()))?;
    Some((field.clone(), Some(words[index].starts_with('d'))))
}
