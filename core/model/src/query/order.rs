//! The order of a list: reads sort keys from the value of a parameter, and sorts entities by them.

use core::cmp::Ordering;

use crate::field::{Catalog, Field};
use crate::names::{self, Words};
use crate::prelude::*;
use crate::store::{KindId, Store};
use crate::values::clock::Clock;
use crate::values::leaves;
use crate::values::text::from_base64;

/// A parameter with one of these words sorts.
pub const SORTING: Words = Words(&[
    "sort", "sorts", "sorting", "sortby", "order", "orderby", "ordering",
]);
/// Values that ask for a descending order. `b` is for backwards.
const DESCENDING: Words = Words(&[
    "desc",
    "descend",
    "descending",
    "-1",
    "d",
    "b",
    "newest",
    "reverse",
    "reversed",
]);
/// Values that ask for an ascending order. `f` is for forwards.
const ASCENDING: Words = Words(&["asc", "ascend", "ascending", "1", "a", "f", "oldest"]);
/// The directions that are plain enough to be told from a field in one text, as in `title_desc`.
const DIRECTION_WORDS: Words = Words(&["asc", "desc", "ascending", "descending"]);
/// The member that names the field, as in `{"field": "title", "direction": "desc"}`.
const FIELD_MEMBERS: Words = Words(&[
    "field",
    "key",
    "name",
    "column",
    "property",
    "attribute",
    "by",
    "col",
]);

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
    /// By the bytes that base64 stands for.
    Decoded,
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

/// A sort key as a call asks for it.
pub struct AskedKey {
    pub basis: Basis,
    /// `None` if the call does not say so along with the key.
    pub is_descending: Option<bool>,
}

impl AskedKey {
    fn new(field: &Field, is_descending: Option<bool>) -> Self {
        Self {
            basis: Basis::Field(field.clone()),
            is_descending,
        }
    }
}

/// What an entity is sorted by under one key.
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

    /// Sorts positions in a table, which must be given in ascending order.
    pub fn sort(&self, positions: &mut Vec<usize>, kind: KindId, store: &Store) {
        if self.is_by_age() {
            if self.keys.first().is_some_and(|key| key.is_descending) {
                positions.reverse();
            }
            return;
        }
        let mut ranked: Vec<(Vec<Rank>, usize)> = Vec::with_capacity(positions.len());
        for &position in positions.iter() {
            let ranks = self
                .keys
                .iter()
                .map(|key| self.rank(&key.basis, position, kind, store));
            ranked.push((ranks.collect(), position));
        }
        ranked.sort_by(|(left, _), (right, _)| self.compare_all(left, right));
        *positions = ranked.into_iter().map(|(_, position)| position).collect();
    }

    /// The first key that tells two entities apart decides.
    fn compare_all(&self, left: &[Rank], right: &[Rank]) -> Ordering {
        for (key, (left, right)) in self.keys.iter().zip(left.iter().zip(right)) {
            let order = self.compare(left, right, key.is_descending);
            if order.is_ne() {
                return order;
            }
        }
        Ordering::Equal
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
            Collation::Decoded => from_base64(text).unwrap_or_else(|| text.to_owned()),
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

/// The keys that the value of a sorting parameter asks for. `None` if some part of it is not understood.
///
/// It reads `-a,b`, `a desc`, `a:desc`, `a.desc`, `A_DESC`, `{"a": -1}`, `{"field": "a", "direction": "desc"}`, and lists of these.
pub fn parse(value: &Json, catalog: &Catalog) -> Option<Vec<AskedKey>> {
    match value {
        Json::Text(text) => {
            let items = text
                .split([',', ';'])
                .map(str::trim)
                .filter(|item| !item.is_empty());
            items.map(|item| parse_item(item, catalog)).collect()
        }
        Json::List(items) => parse_list(items, catalog),
        Json::Object(_) => parse_object(value, catalog),
        _ => None,
    }
}

/// `["a", "desc"]`, or a list of anything that [`parse`] reads.
fn parse_list(items: &[Json], catalog: &Catalog) -> Option<Vec<AskedKey>> {
    if let [Json::Text(name), second] = items
        && let Some(is_descending) = direction(second)
        && catalog.resolve(&second.to_text()?).is_none()
    {
        return Some(vec![AskedKey::new(
            catalog.resolve(name)?,
            Some(is_descending),
        )]);
    }
    let mut keys = Vec::new();
    for item in items {
        keys.extend(parse(item, catalog)?);
    }
    Some(keys)
}

/// `{"field": "a", "direction": "desc"}`, or `{"a": -1, "b": {"order": "asc"}}`.
fn parse_object(object: &Json, catalog: &Catalog) -> Option<Vec<AskedKey>> {
    let leaves = leaves(object);
    let named = leaves
        .iter()
        .find(|(path, value)| FIELD_MEMBERS.are_in(path.last()) && direction(value).is_none());
    if let Some((_, name)) = named {
        let field = catalog.resolve(name.as_str()?)?;
        let is_descending = leaves
            .iter()
            .find_map(|(path, value)| member_direction(path.last(), value));
        return Some(vec![AskedKey::new(field, is_descending)]);
    }
    let mut keys = Vec::new();
    for (path, value) in leaves {
        let field = catalog
            .resolve(&path.dotted())
            .or_else(|| catalog.resolve(&path.parent().dotted()))?;
        keys.push(AskedKey::new(field, Some(direction(value)?)));
    }
    Some(keys)
}

/// Whether a member says that an order descends, as `"order": "desc"`, `"desc": true` and `"asc": false` do.
fn member_direction(name: &str, value: &Json) -> Option<bool> {
    direction(value).or_else(|| Some(value.as_bool()? == DESCENDING.are_in(name)))
}

/// `a`, `+a`, `-a`, `a desc`, `A_DESC` or `desc(a)`.
fn parse_item(item: &str, catalog: &Catalog) -> Option<AskedKey> {
    if let Some(name) = item.strip_prefix('-') {
        return Some(AskedKey::new(catalog.resolve(name)?, Some(true)));
    }
    let item = item.trim_start_matches('+').replace('`', "");
    let words = names::words(&item);
    let Some(index) = words.iter().position(|word| DIRECTION_WORDS.has(word)) else {
        let field = catalog
            .resolve(&item)
            .or_else(|| catalog.abbreviated(&item))?;
        return Some(AskedKey::new(field, None));
    };
    let direction = &words[index];
    let start = item.to_ascii_lowercase().rfind(direction)?;
    let name = if index == 0 {
        &item[start + direction.len()..]
    } else {
        &item[..start]
    };
    let name = name.trim_matches(|character: char| !character.is_alphanumeric());
    let is_descending = direction.starts_with('d');
    Some(AskedKey::new(catalog.resolve(name)?, Some(is_descending)))
}
