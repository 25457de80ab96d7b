//! Follows one value through a capture: who issued it, and who sent it afterwards.
//!
//! A [`Needle`] and records go into a [`Trail`], and each [`Occurrence`] comes out. An occurrence
//! says where the value is, and has no field for the value itself.

use afterwire_base::limits::Budget;
use afterwire_base::prelude::*;
use afterwire_capture::exchange::Side;
use afterwire_capture::redaction::Record;
use afterwire_capture::rows::Row;
use memchr::memmem;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::IncompleteCalls;
use crate::search::encodings::{self, Finder, Hit};
use crate::search::places::{self, TextLocation};
use crate::search::{Encoding, Place, key_of_value};
use crate::secrets::is_placeholder;

/// A shorter value occurs by chance. It counts only as a whole word, and not in a producer's notes.
const DISTINCTIVE_BYTES: usize = 8;

/// Words that are no base64 would decode to anything shorter by chance.
const MIN_DECODED_BYTES: usize = 5;

/// About how much memory an occurrence takes, besides its URL.
const OCCURRENCE_BYTES: usize = 512;

/// One place that has the value.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Occurrence {
    /// The record that has it.
    #[serde(flatten)]
    pub row: Row<'static>,
    /// Whether the value was issued, used or repeated here.
    pub role: Role,
    /// Who sent it.
    pub side: Option<Side>,
    /// The part of the exchange that has it.
    pub place: Place,
    /// The header, parameter or member that it is the value of.
    pub key: Option<String>,
    /// The encodings around it, outermost first.
    pub encodings: Vec<Encoding>,
    /// The JSON pointer to the text that has it, within the record.
    pub pointer: String,
}

/// What happened to a value at one of its occurrences.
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

/// The value to look for.
pub struct Needle {
    /// The value as it is and, if it has spaces, with a form's `+` for them. Both are equally long.
    spellings: Vec<memmem::Finder<'static>>,
}

impl Needle {
    /// Fails for an empty `value`. The error names `argument`, the argument that held it.
    pub fn new(argument: &str, value: &str) -> Result<Self> {
        if value.is_empty() {
            return Err(Error::argument(
                argument,
                "is empty",
                "Give the text to look for.",
            ));
        }
        let mut spellings = vec![memmem::Finder::new(value).into_owned()];
        if value.contains(' ') {
            spellings.push(memmem::Finder::new(&value.replace(' ', "+")).into_owned());
        }
        Ok(Self { spellings })
    }

    /// Whether `text` has the value, in any encoding.
    pub fn is_in(&self, text: &[u8]) -> bool {
        !self.scan(text).is_empty()
    }

    fn scan(mut self: &Self, text: &[u8]) -> Vec<Hit<Option<String>>> {
        encodings::scan(&mut self, text)
    }

    fn value(&self) -> &[u8] {
        self.spellings[0].needle()
    }

    fn is_distinctive(&self) -> bool {
        self.value().len() >= DISTINCTIVE_BYTES
    }

    /// Whether a match is only a part of a longer word or number. `edge` is the value's first or
    /// last byte, and `neighbour` is the byte beside that in the text.
    fn continues_into(&self, edge: u8, neighbour: Option<&u8>) -> bool {
        let Some(neighbour) = neighbour else {
            return false;
        };
        if !self.is_distinctive() {
            return edge.is_ascii_alphanumeric() && neighbour.is_ascii_alphanumeric();
        }
        // A long value may be inside a word, but `REDACTED-1` is not in `REDACTED-12`.
        edge.is_ascii_digit() && neighbour.is_ascii_digit() && is_numbered(self.value())
    }

    /// The first occurrence in `text`, which is at `location`.
    fn find_first(&self, text: &[u8], location: &TextLocation<'_>) -> Option<Sighting> {
        if location.place == Place::Other && !self.is_distinctive() {
            return None;
        }
        let hits = self.scan(text);
        let hit = hits.first()?;
        let (inner_key, encodings) = hit.first_match()?;
        // A header goes by its own name, and so does a cookie, of whose value no part may show.
        // Anywhere else the nearest name is best: that in the decoded text, then that before the
        // encoded text, then that of the whole text.
        let key = if matches!(location.place, Place::Header | Place::Cookie) {
            location.name.map(str::to_owned)
        } else if inner_key.is_some() {
            inner_key
        } else {
            let outer_key = key_of_value(text, hit.span.start);
            outer_key.or(location.name).map(str::to_owned)
        };
        Some(Sighting { key, encodings })
    }
}

/// Whether `value` is a number, or a placeholder such as `REDACTED-1`.
fn is_numbered(value: &[u8]) -> bool {
    value.iter().all(u8::is_ascii_digit) || is_placeholder(value)
}

impl Finder for &Needle {
    /// The key before the match, such as the `id` of `id=7`.
    type Found = Option<String>;

    fn min_match_length(&self) -> usize {
        self.value().len().max(MIN_DECODED_BYTES)
    }

    fn find(&mut self, text: &[u8], _depth: usize, hits: &mut Vec<Hit<Self::Found>>) {
        let value = self.value();
        for spelling in &self.spellings {
            for start in spelling.find_iter(text) {
                let end = start + value.len();
                let is_fragment = self.continues_into(value[0], text[..start].last())
                    || self.continues_into(value[value.len() - 1], text.get(end));
                if !is_fragment {
                    let key = key_of_value(text, start).map(str::to_owned);
                    hits.push(Hit::new(start..end, key));
                }
            }
        }
    }
}

/// How the value stands in one text.
struct Sighting {
    key: Option<String>,
    encodings: Vec<Encoding>,
}

impl Sighting {
    /// Whether this sighting, at `location`, only duplicates one of the `earlier` occurrences in its
    /// record. Producers write a URL, a form or a cookie twice, and copy them into their notes.
    fn is_duplicate(&self, location: &TextLocation<'_>, earlier: &[Occurrence]) -> bool {
        let is_in_same_part =
            |other: &Occurrence| other.side == location.side && other.place == location.place;
        match location.place {
            Place::Message => false,
            Place::Other => !earlier.is_empty(),
            Place::Url | Place::Cookie | Place::Body => earlier.iter().any(is_in_same_part),
            // Headers with different names are different occurrences. One with no name is a copy
            // such as a HAR's `redirectURL`.
            Place::Header => earlier.iter().any(|other| {
                let is_either_unnamed = self.key.is_none() || other.key.is_none();
                is_in_same_part(other) && (is_either_unnamed || other.key == self.key)
            }),
        }
    }
}

/// The occurrences of a value in the records so far.
pub struct Trail<'n> {
    needle: &'n Needle,
    budget: Budget,
    occurrences: Vec<Occurrence>,
    unsearched: IncompleteCalls,
}

impl<'n> Trail<'n> {
    /// An empty trail of `needle`.
    pub fn new(needle: &'n Needle) -> Self {
        Self {
            needle,
            budget: Budget::new(
                "the places that have this value",
                "Trace a longer or rarer value.",
            ),
            occurrences: Vec::new(),
            unsearched: IncompleteCalls::default(),
        }
    }

    /// Looks for the value in `record`. Fails once the occurrences would take too much memory.
    pub fn add(&mut self, record: &Record<'_>) -> Result<()> {
        let first_of_record = self.occurrences.len();
        let is_all_searched = places::visit_texts(record, &mut |text, location| {
            let Some(sighting) = self.needle.find_first(text, location) else {
                return;
            };
            if sighting.is_duplicate(location, &self.occurrences[first_of_record..]) {
                return;
            }
            self.occurrences.push(Occurrence {
                row: Row::of(record).into_static(),
                // `finish` gives the real roles, once the order is known.
                role: Role::Noted,
                side: location.side,
                place: location.place,
                key: sighting.key,
                encodings: sighting.encodings,
                pointer: location.pointer.pointer(),
            });
        });
        if !is_all_searched {
            self.unsearched.add(record.ordinal);
        }
        let added = &self.occurrences[first_of_record..];
        self.budget.charge(added.iter().map(memory_cost).sum())
    }

    /// The occurrences with their roles. They are in the order in which their calls began or, if
    /// any start is unknown, in the capture's order. Beside them are the calls that may have had more.
    pub fn finish(self) -> (Vec<Occurrence>, IncompleteCalls) {
        let mut occurrences = self.occurrences;
        let has_start = |occurrence| started_microseconds(occurrence).is_some();
        if occurrences.iter().all(has_start) {
            occurrences.sort_by_cached_key(started_microseconds);
        }

        let mut was_sent_before = false;
        for occurrence in &mut occurrences {
            if occurrence.place == Place::Other {
                continue;
            }
            occurrence.role = if occurrence.side == Some(Side::Request) {
                Role::Used
            } else if was_sent_before {
                Role::Repeated
            } else {
                Role::Issued
            };
            was_sent_before = true;
        }
        (occurrences, self.unsearched)
    }
}

fn memory_cost(occurrence: &Occurrence) -> usize {
    let url = occurrence.row.call().and_then(|call| call.url.as_deref());
    url.map_or(0, str::len) + OCCURRENCE_BYTES
}

/// When the occurrence's call began, as an integer that can be a sort key.
fn started_microseconds(occurrence: &Occurrence) -> Option<i64> {
    let milliseconds = occurrence.row.call()?.started_ms()?;
    Some((milliseconds * 1e3) as i64)
}
