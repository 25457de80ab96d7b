//! Where a value came from, and where it went.

use afterwire_base::limits::Budget;
use afterwire_base::prelude::*;
use afterwire_capture::exchange::Side;
use afterwire_capture::redaction::Record;
use afterwire_capture::rows::Row;
use memchr::memmem;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::search::encodings::{self, Finder, Hit};
use crate::search::{Encoding, Place, key_of_value, places};

/// A shorter value counts only as a word of its own, and only in the traffic itself.
const DISTINCT_BYTES: usize = 8;

/// One place that has the value.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Occurrence {
    /// The record.
    #[serde(flatten)]
    pub row: Row<'static>,
    /// What this is in the value's story.
    pub role: Role,
    /// Who sent it.
    pub side: Option<Side>,
    /// In which part.
    pub place: Place,
    /// Under which name.
    pub key: Option<String>,
    /// Inside which layers, outermost first.
    pub encodings: Vec<Encoding>,
    /// Where that part is in the record.
    pub pointer: String,
}

/// What an occurrence is in a value's story.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// A server gave it, and nobody had sent it before.
    Issued,
    /// The client sent it.
    Used,
    /// A server gave it again, or gave it back.
    Repeated,
    /// It is in the producer's own notes.
    Noted,
}

/// A value as it is, and as a form spells its spaces.
pub struct Needle(Vec<memmem::Finder<'static>>);

impl Needle {
    pub fn new(argument: &str, value: &str) -> Result<Self> {
        if value.is_empty() {
            return Err(Error::argument(
                argument,
                "is empty",
                "Give the text to look for.",
            ));
        }
        let spellings = [
            Some(value.to_owned()),
            value.contains(' ').then(|| value.replace(' ', "+")),
        ];
        Ok(Self(
            spellings
                .iter()
                .flatten()
                .map(|own| memmem::Finder::new(own).into_owned())
                .collect(),
        ))
    }

    pub fn is_in(&self, text: &[u8]) -> bool {
        !encodings::scan(&mut &*self, text).is_empty()
    }

    fn value(&self) -> &[u8] {
        self.0[0].needle()
    }
}

/// What it finds is the key before the value.
impl Finder for &Needle {
    type Found = Option<String>;

    fn shortest(&self) -> usize {
        // Below this, a word that is no base64 would decode to it by chance.
        self.value().len().max(5)
    }

    fn find(&mut self, text: &[u8], _: usize, hits: &mut Vec<Hit<Self::Found>>) {
        let value = self.value();
        for start in self.0.iter().flat_map(|finder| finder.find_iter(text)) {
            let end = start + value.len();
            // `REDACTED-1` is not in `REDACTED-12`.
            let joins = |own: u8, other: Option<&u8>| match value.len() {
                ..DISTINCT_BYTES => {
                    own.is_ascii_alphanumeric() && other.is_some_and(u8::is_ascii_alphanumeric)
                }
                _ => {
                    own.is_ascii_digit()
                        && other.is_some_and(u8::is_ascii_digit)
                        && is_numbered(value)
                }
            };
            if !joins(value[0], text[..start].last())
                && !joins(value[value.len() - 1], text.get(end))
            {
                hits.push(Hit::new(
                    start..end,
                    key_of_value(text, start).map(str::to_owned),
                ));
            }
        }
    }
}

fn is_numbered(value: &[u8]) -> bool {
    value.iter().all(u8::is_ascii_digit) || crate::secrets::is_placeholder(value)
}

pub struct Trail<'n> {
    needle: &'n Needle,
    budget: Budget,
    occurrences: Vec<Occurrence>,
}

impl<'n> Trail<'n> {
    pub fn new(needle: &'n Needle) -> Self {
        let budget = Budget::new(
            "the places that have this value",
            "Trace a longer or rarer value.",
        );
        Self {
            needle,
            budget,
            occurrences: Vec::new(),
        }
    }

    pub fn add(&mut self, record: &Record<'_>) -> Result<()> {
        let (needle, first, occurrences) =
            (self.needle, self.occurrences.len(), &mut self.occurrences);
        places::visit(record, &mut |text, spot| {
            let is_noise = spot.place == Place::Other && needle.value().len() < DISTINCT_BYTES;
            let hits = if is_noise {
                Vec::new()
            } else {
                encodings::scan(&mut &*needle, text)
            };
            let Some((key, encodings)) = hits.first().and_then(Hit::first) else {
                return;
            };
            let name = spot.name.map(str::to_owned);
            let key = if spot.place == Place::Header {
                name
            } else {
                key.or_else(|| key_of_value(text, hits[0].span.start).map(str::to_owned))
                    .or(name)
            };
            // Producers write a URL, a form or a cookie twice, and copy them into their notes.
            let is_copy = |own: &Occurrence| match spot.place {
                Place::Other => true,
                Place::Message => false,
                Place::Header
                    if own.place == Place::Header && key.is_some() && own.key.is_some() =>
                {
                    own.side == spot.side && own.key == key
                }
                _ => (own.side, own.place) == (spot.side, spot.place),
            };
            if spot.place == Place::Message || !occurrences[first..].iter().any(is_copy) {
                let (row, side, place, pointer) = (
                    Row::of(record).into_static(),
                    spot.side,
                    spot.place,
                    spot.pointer.pointer(),
                );
                occurrences.push(Occurrence {
                    row,
                    role: Role::Noted,
                    side,
                    place,
                    key,
                    encodings,
                    pointer,
                });
            }
        });
        let url = |own: &Occurrence| {
            own.row
                .call()
                .and_then(|call| call.url.as_ref())
                .map_or(0, |url| url.len())
        };
        self.budget.charge(
            self.occurrences[first..]
                .iter()
                .map(|own| url(own) + 512)
                .sum(),
        )
    }

    /// In the order in which their calls began, if the capture says.
    pub fn finish(mut self) -> Vec<Occurrence> {
        let start = |own: &Occurrence| {
            own.row
                .call()?
                .started_ms()
                .map(|milliseconds| (milliseconds * 1e3) as i64)
        };
        if self.occurrences.iter().all(|own| start(own).is_some()) {
            self.occurrences.sort_by_cached_key(start);
        }
        let mut is_known = false;
        for own in self
            .occurrences
            .iter_mut()
            .filter(|own| own.place != Place::Other)
        {
            own.role = match (own.side, core::mem::replace(&mut is_known, true)) {
                (Some(Side::Request), _) => Role::Used,
                (_, false) => Role::Issued,
                (_, true) => Role::Repeated,
            };
        }
        self.occurrences
    }
}
