//! How a value that is sent becomes the value that is stored.
//!
//! A [`Part`] is taken of the argument, a [`Conversion`] respells that, and a [`Merge`] joins it to the old value.

use crate::names::Words;
use crate::prelude::*;
use crate::schema::Schema;
use crate::selector::addresses;
use crate::store::{KindId, Store};
use crate::values::clock::{Clock, Format};
use crate::values::text::{from_base64, slug};
use crate::values::{compare, is_distinctive, scalars};

/// So many texts are not all valid base64 by chance.
const CONVINCING_TEXTS: usize = 3;
/// In the name of a field that measures a text.
const LENGTH: Words = Words(&["size", "length", "bytes"]);

#[derive(Debug, Clone, PartialEq)]
pub enum Conversion {
    Same,
    Text,
    Number,
    /// Text with that many digits after the point.
    Decimal(usize),
    Flag,
    Lower,
    Upper,
    Slug,
    /// Without a first character, such as the `#` of a colour.
    Without(char),
    Time(Format),
    /// The JSON in a text.
    Parsed,
    /// From base64.
    Decoded,
    /// To base64.
    Encoded,
    /// What follows the last such mark in a path or a URL, up to the next parameter: the name of a file after `/`.
    After(String),
    /// The number of bytes in a text.
    Length,
    /// The identity of the entity whose field `by` has the value.
    Lookup {
        kind: KindId,
        by: Path,
        identity: Path,
    },
}

impl Conversion {
    /// The conversions to try for a field, the likeliest first. `stored` are some of its values, and `link` its kind.
    pub fn candidates(stored: &[&Json], link: Option<KindId>, schema: &Schema) -> Vec<Self> {
        let stored: Vec<&Json> = stored
            .iter()
            .flat_map(|value| scalars(value))
            .filter(|value| !value.is_blank())
            .collect();
        let mut candidates = Vec::new();
        if let Some(Some(digits)) = sole(stored.iter().copied().map(decimal_places)) {
            candidates.push(Self::Decimal(digits));
        }
        candidates.extend([
            Self::Same,
            Self::Text,
            Self::Number,
            Self::Flag,
            Self::Lower,
            Self::Upper,
            Self::Without('#'),
            Self::Without('/'),
        ]);
        candidates.extend(Format::of(stored.iter().copied()).map(Self::Time));
        candidates.extend([Self::Slug, Self::Parsed, Self::Decoded, Self::Encoded]);
        if let Some(kind) = link
            && let Some(identity) = &schema.kinds[kind].identity
        {
            for by in addresses(&schema.kinds[kind]) {
                let identity = identity.clone();
                candidates.push(Self::Lookup { kind, by, identity });
            }
        }
        candidates
    }

    /// The conversion that takes what is stored in a field out of a text that was sent, if one does.
    pub fn extracting(sent: &Json, stored: &Json, field: &Path) -> Option<Self> {
        let text = sent.as_str()?;
        if LENGTH.are_in(field.last()) && stored.as_i64() == Some(text.len() as i64) {
            return Some(Self::Length);
        }
        let part = stored.as_str().filter(|_| is_distinctive(stored))?;
        let before = &text[..text.rfind(part)?];
        if before.ends_with('/') {
            return Some(Self::After("/".to_owned()));
        }
        // The mark is a whole word, as in `name=` and `sha1:`.
        let word = before.strip_suffix(['=', ':'])?;
        let start = word.trim_end_matches(char::is_alphanumeric).len();
        Some(Self::After(before[start..].to_owned()))
    }

    /// Whether applications agree on what it makes of a value.
    ///
    /// Some count the characters of `é` and some its bytes, and some read `%20` as a space.
    pub fn is_plain_for(&self, sent: &Json) -> bool {
        let Some(text) = sent.as_str() else {
            return true;
        };
        if let Self::After(mark) = self {
            return after(text, mark).is_some_and(|part| !part.is_empty() && !part.contains('%'));
        }
        *self != Self::Length || text.is_ascii()
    }

    /// The conversion that gives a value of the type which a field has.
    pub fn likely(sent: &Json, stored: &[&Json], schema: &Schema) -> Self {
        if are_base64(stored) && !sent.as_str().is_some_and(is_base64) {
            return Self::Encoded;
        }
        let likeliest = Self::candidates(stored, None, schema).swap_remove(0);
        if matches!(likeliest, Self::Decimal(_)) {
            return likeliest;
        }
        let typical = stored
            .iter()
            .flat_map(|value| scalars(value))
            .find(|value| !value.is_null());
        match (sent, typical) {
            (Json::Text(_), Some(Json::Number(_))) => Self::Number,
            (Json::Text(_), Some(Json::Bool(_))) => Self::Flag,
            (Json::Number(_) | Json::Bool(_), Some(Json::Text(_))) => Self::Text,
            _ => Self::Same,
        }
    }

    /// Converts a value, or each item of a list. `None` if it is not of the sort that this takes.
    pub fn apply(&self, value: &Json, store: &Store) -> Option<Json> {
        if *self == Self::Same || value.is_null() {
            return Some(value.clone());
        }
        if let Some(items) = value.as_list() {
            return items.iter().map(|item| self.apply(item, store)).collect();
        }
        let text = value.to_text()?;
        Some(match self {
            Self::Same => value.clone(),
            Self::Text => value
                .as_bool()
                .map_or(text.into_owned(), |flag| u8::from(flag).to_string())
                .into(),
            Self::Number => value
                .to_number()
                .or(value.as_bool().map(|flag| u8::from(flag).into()))?
                .into(),
            Self::Decimal(digits) => format!("{:.*}", *digits, value.to_number()?).into(),
            Self::Flag => flag(&text)?.into(),
            Self::Lower => value.as_str()?.to_lowercase().into(),
            Self::Upper => value.as_str()?.to_uppercase().into(),
            Self::Slug => slug(value.as_str()?).into(),
            Self::Without(mark) => value.as_str()?.trim_start_matches(*mark).into(),
            Self::Time(format) => format.spell(Clock::of(value)?.time),
            Self::Parsed => Json::parse(value.as_str()?)?,
            Self::Decoded => from_base64(value.as_str()?)?.into(),
            Self::Encoded => base64_simd::STANDARD.encode_to_string(&*text).into(),
            Self::After(mark) => after(value.as_str()?, mark)?.into(),
            Self::Length => (value.as_str()?.len() as i64).into(),
            Self::Lookup { kind, by, identity } => {
                let found = store.table(*kind).find(by, value);
                let (_, entity) = found.first()?;
                entity.get(identity)?.clone()
            }
        })
    }
}

/// A path without a slash is its own last part.
fn after<'t>(text: &'t str, mark: &str) -> Option<&'t str> {
    let rest = match text.rsplit_once(mark) {
        Some((_, rest)) => rest,
        None if mark == "/" => text,
        None => return None,
    };
    // A file may be called `Q&A`, but a parameter's value ends at an `&`.
    let ends: &[char] = if mark == "/" {
        &['?', '#']
    } else {
        &['&', '?', '#']
    };
    rest.split(ends).next()
}

/// How many digits follow the point of a number that is text: 2 for `"9.50"`.
fn decimal_places(value: &Json) -> Option<usize> {
    let (_, digits) = value.as_str()?.split_once('.')?;
    value.to_number().is_some().then_some(digits.len())
}

/// Whether the texts among a field's values show that it is kept in base64.
fn are_base64(stored: &[&Json]) -> bool {
    let texts: Vec<&str> = stored
        .iter()
        .filter_map(|value| value.as_str())
        .filter(|text| !text.is_empty())
        .collect();
    texts.len() >= CONVINCING_TEXTS && texts.into_iter().all(is_base64)
}

fn is_base64(text: &str) -> bool {
    text.len().is_multiple_of(4) && (text.ends_with('=') || from_base64(text).is_some())
}

/// The truth that a word stands for.
pub fn flag(text: &str) -> Option<bool> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "1" | "yes" | "on" => Some(true),
        "false" | "0" | "no" | "off" => Some(false),
        _ => None,
    }
}

/// What is taken of an argument before it is converted.
#[derive(Debug, Clone, PartialEq)]
pub enum Part {
    Whole,
    /// That member of each item: the ids of `[{"id": 1}, {"id": 2}]`.
    Member(Name),
    /// Those members of an object, as one: the entry in `{"run_id": …, "key": "a", "value": 1}`.
    Members(Vec<Name>),
}

impl Part {
    pub fn take_from(&self, value: &Json) -> Option<Json> {
        match self {
            Self::Whole => Some(value.clone()),
            Self::Member(name) => value
                .as_list()?
                .iter()
                .map(|item| item.get(name).cloned())
                .collect(),
            Self::Members(names) => {
                let members = value.members().filter(|(name, _)| names.contains(name));
                let members: Object = members
                    .map(|(name, member)| (name.clone(), member.clone()))
                    .collect();
                (!members.is_empty()).then(|| members.into())
            }
        }
    }
}

/// How a converted value meets the one that is stored.
#[derive(Debug, Clone, PartialEq)]
pub enum Merge {
    Replace,
    /// It replaces a list, even if it is one item.
    ReplaceList,
    Append,
    Prepend,
    Remove,
    /// Each item replaces the one that has the same value in that member, or is appended.
    Entries(Name),
    /// It is added to a number.
    Add,
}

impl Merge {
    /// Whether the old value plays no part.
    pub fn replaces(&self) -> bool {
        matches!(self, Self::Replace | Self::ReplaceList)
    }

    pub fn apply(&self, old: Option<&Json>, new: &Json) -> Option<Json> {
        let mut items = old.and_then(Json::as_list).unwrap_or_default().to_vec();
        let fresh: Vec<Json> = new
            .items()
            .iter()
            .filter(|item| !items.contains(item))
            .cloned()
            .collect();
        match self {
            Self::Replace => return Some(new.clone()),
            Self::Add => return Some((old?.as_f64()? + new.as_f64()?).into()),
            Self::ReplaceList => items = new.items().to_vec(),
            Self::Append => items.extend(fresh),
            Self::Prepend => items = [fresh, items].concat(),
            Self::Remove => items.retain(|item| !new.items().contains(item)),
            Self::Entries(key) => {
                for entry in new.items() {
                    match items
                        .iter_mut()
                        .find(|item| item.get(key) == entry.get(key))
                    {
                        Some(item) => item.clone_from(entry),
                        None => items.push(entry.clone()),
                    }
                }
            }
        }
        Some(items.into())
    }
}

/// A list in ascending order: of its scalars, or of the first member of its objects.
pub fn sorted(list: &Json) -> Json {
    let Some(items) = list.as_list() else {
        return list.clone();
    };
    let key = |item: &Json| {
        item.members()
            .next()
            .map_or(item, |(_, first)| first)
            .clone()
    };
    let mut items = items.to_vec();
    items.sort_by(|left, right| compare(&key(left), &key(right)));
    items.into()
}
