//! The rule for values that an application draws at random. Ours are a function of the state, so a reset repeats them.

use afterwire_api::value::{Json, Name, Set};
use afterwire_base::prelude::*;
use fastrand::Rng;
use serde::Serialize;

use super::{Source, Stored, Write};
use crate::state::data::refusal::{self, Refusal};
use crate::state::data::spelling::{is_token, is_uuid};

/// An integer this large is taken for a time or a random number, and not for a count.
pub const SMALLEST_UNIQUE_INTEGER: i64 = 1_000_000_000;

/// How many drawn values may turn out to be taken.
const ATTEMPTS: usize = 1000;

/// How long a token's prefix may be, with its `_`.
const LONGEST_PREFIX: usize = 8;

/// A value that no entity of the type has.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "shape", rename_all = "kebab-case")]
pub enum Unique {
    Uuid,
    /// `cus_9s6xkzkn` has the prefix `cus_`, and eight characters after it.
    Token {
        prefix: Name,
        length: usize,
        #[serde(skip)]
        alphabet: Vec<u8>,
    },
    /// It grows, as one that is made of the time does.
    Integer {
        digits: u32,
        quoted: bool,
    },
}

impl Unique {
    pub(super) fn explain(stored: &Stored<'_>) -> Option<Self> {
        let unique = Self::resembling(stored.value)?;
        let looks_drawn = match unique {
            Self::Uuid => true,
            Self::Token { .. } => stored.value.as_str().is_some_and(is_token),
            Self::Integer { .. } => unique.tells_held_entities_apart(stored),
        };
        let was_sent = stored.write.sent.values().any(|sent| sent == stored.value);
        (looks_drawn && !was_sent).then_some(unique)
    }

    /// The shape that a value has.
    pub(super) fn resembling(value: &Json) -> Option<Self> {
        if let Some(number) = as_integer(value).filter(|&number| number >= SMALLEST_UNIQUE_INTEGER)
        {
            return Some(Self::Integer {
                digits: number.ilog10() + 1,
                quoted: value.as_str().is_some(),
            });
        }
        let text = value.as_str().filter(|text| !text.is_empty())?;
        if is_uuid(text) {
            return Some(Self::Uuid);
        }
        let (prefix, rest) = split_prefix(text);
        Some(Self::Token {
            prefix: prefix.into(),
            length: rest.len(),
            alphabet: alphabet_of(rest),
        })
    }

    pub(super) fn resembles(&self, value: &Json) -> bool {
        match self {
            Self::Token { prefix, .. } => value
                .as_str()
                .is_some_and(|text| !text.is_empty() && text.starts_with(&**prefix)),
            Self::Uuid | Self::Integer { .. } => Self::resembling(value).as_ref() == Some(self),
        }
    }

    /// Whether every entity of the type has another value of this shape in the field.
    fn tells_held_entities_apart(&self, stored: &Stored<'_>) -> bool {
        let mut seen = Set::default();
        let mut values = stored.write.held().map(|entity| entity.get(stored.field));
        values.all(|value| {
            value.is_some_and(|value| self.resembles(value) && seen.insert(value.to_key()))
        })
    }

    /// `held` are the values that the entities of the type have.
    fn draw(&self, random: &mut Rng, held: &[&Json]) -> Json {
        match self {
            Self::Uuid => {
                let hex = format!("{:032x}", random.u128(..));
                format!(
                    "{}-{}-4{}-a{}-{}",
                    &hex[..8],
                    &hex[8..12],
                    &hex[12..15],
                    &hex[15..18],
                    &hex[18..30]
                )
                .into()
            }
            Self::Token {
                prefix,
                length,
                alphabet,
            } => {
                let mut token = prefix.to_string();
                for _ in 0..*length {
                    let index = random.u8(..alphabet.len() as u8);
                    token.push(alphabet[usize::from(index)].into());
                }
                token.into()
            }
            Self::Integer { digits, quoted } => {
                let largest = held.iter().copied().filter_map(as_integer).max();
                let number = largest
                    .unwrap_or(10i64.pow(digits - 1))
                    .saturating_add(random.i64(1..1000));
                if *quoted {
                    number.to_string().into()
                } else {
                    number.into()
                }
            }
        }
    }
}

impl Source for Unique {
    fn make(&self, field: &Name, write: &Write<'_>) -> Result<Json, Refusal> {
        let held = Vec::from_iter(write.held().filter_map(|entity| entity.get(field)));
        let mut random = Rng::with_seed(seed(field, write));
        let free = (0..ATTEMPTS)
            .map(|_| self.draw(&mut random, &held))
            .find(|drawn| !held.contains(&drawn));
        free.ok_or_else(|| {
            refusal::unseen(&format!(
                "a form of `{field}` that leaves room for more values"
            ))
        })
    }

    fn admits(&self, stored: &Stored<'_>) -> bool {
        let is_held = || {
            stored
                .write
                .held()
                .any(|entity| entity.get(stored.field) == Some(stored.value))
        };
        self.resembles(stored.value) && stored.old_value() != Some(stored.value) && !is_held()
    }
}

/// It differs from one write to the next, and from one field to another.
fn seed(field: &Name, write: &Write<'_>) -> u64 {
    let old = write
        .old_value(field)
        .and_then(Json::as_str)
        .unwrap_or_default();
    let bytes = field.bytes().chain(old.bytes());
    bytes.fold(write.store.write_count as u64, |seed, byte| {
        seed.wrapping_mul(257) ^ u64::from(byte)
    })
}

fn as_integer(value: &Json) -> Option<i64> {
    value.to_key()?.parse().ok()
}

/// A token's prefix, which is a short word in lower case and its `_`, and the rest.
fn split_prefix(token: &str) -> (&str, &str) {
    let word_length = token.bytes().take_while(u8::is_ascii_lowercase).count();
    let length = word_length + 1;
    let has_prefix =
        token[word_length..].starts_with('_') && length <= LONGEST_PREFIX && length < token.len();
    token.split_at(if has_prefix { length } else { 0 })
}

/// The digits, and the letters in each case that a token uses. Those end at `f` if it may be hexadecimal.
fn alphabet_of(token: &str) -> Vec<u8> {
    let is_hex = token.bytes().all(|byte| byte.is_ascii_hexdigit());
    let cases = if is_hex {
        [b'a'..=b'f', b'A'..=b'F']
    } else {
        [b'a'..=b'z', b'A'..=b'Z']
    };
    let used_cases = cases
        .into_iter()
        .filter(|case| token.bytes().any(|byte| case.contains(&byte)));
    used_cases.flatten().chain(b'0'..=b'9').collect()
}
