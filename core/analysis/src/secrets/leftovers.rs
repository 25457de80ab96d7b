//! The report of what looks random and is still in a copy.
//!
//! The stretches of a text that were not replaced go into a [`Lookout`], and [`Leftovers`] come out: places, each with
//! the option that would replace what is there. A value is known here only by its hash.
//!
//! Invariant: `--secret-name` is named only where the search by names would reach the value.

use alloc::collections::{BTreeMap, BTreeSet};
use core::hash::BuildHasher;
use core::ops::Range;

use afterwire_base::prelude::*;
use afterwire_capture::exchange::Side;
use memchr::memmem;
use percent_encoding::percent_decode_str;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Suspect;
use super::assignments::Assignments;
use super::findings::Records;
use super::names::Names;
use super::runs::{is_word_byte, run_end, run_start};
use crate::search::encodings::unescape;
use crate::search::places::TextLocation;
use crate::search::{Encoding, Place, Syntax, key_of_value, long_runs};

/// A shorter value is too often a word, and too easily guessed to be a key.
const SHORTEST: usize = 16;

/// How many places are told apart by name, and how many of them are reported.
const MOST_GROUPS: usize = 2000;
const MOST_REPORTED: usize = 200;

/// How many different values are counted in one place.
const MOST_VALUES: usize = 1000;

/// How far before a value its name is looked for.
const NAME_REACH: usize = 160;

/// What a browser or a recorder makes up, and no server takes for proof of anything.
const MADE_UP_NAMES: &[&str] = &[
    "boundary",
    "sec-websocket-key",
    "sec-websocket-accept",
    "_frameref",
    "_requestId",
    "_sha1",
    "_file",
];

/// How names end whose values are random as a rule, and seldom secret. Those are listed last.
const ROUTINE_ENDINGS: &[&str] = &[
    "id",
    "ids",
    "etag",
    "match",
    "hash",
    "sha",
    "digest",
    "integrity",
    "nonce",
    "cursor",
    "trace",
    "traceparent",
    "ray",
    "class",
];

/// What looks random, and was not replaced.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Leftovers {
    /// The places, with the likeliest to hold a secret first.
    pub items: Vec<Leftover>,
    /// How many further places there are.
    pub omitted: usize,
}

/// Random values in one sort of place.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Leftover {
    /// Whether they are in requests or in responses. A producer's own notes have no side.
    pub side: Option<Side>,
    /// The part of the exchange that they are in.
    pub place: Place,
    /// The header, cookie, parameter or member that they are in.
    pub name: Option<String>,
    /// Where the first is in its record, as a JSON Pointer.
    pub pointer: String,
    /// How many different values there are, up to 1000.
    pub values: usize,
    /// How many records have one.
    pub records: u64,
    /// The ordinals of the first few of those records.
    pub record_ordinals: Vec<u64>,
    /// What would replace them.
    pub remedy: Remedy,
    /// The same as an option of the command, such as `--secret-name state`.
    pub option: String,
}

/// What would replace a value that was kept.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Remedy {
    /// Its name among the `secret_names`, and no longer among the `keep_names`.
    StopKeeping,
    /// Its name among the `secret_names`.
    SecretName,
    /// The value itself among the `sensitive_values`, since it has no name of its own.
    SensitiveValue,
}

impl Remedy {
    fn option(self, name: &str) -> String {
        let is_plain = name.bytes().all(|byte| is_word_byte(byte) || byte == b'.');
        // Names are compared by their letters and digits, so the rest needs no quotes: it can go.
        let name = if is_plain && !name.starts_with('-') {
            name.to_owned()
        } else {
            let words = name.split(|c: char| !c.is_alphanumeric());
            Vec::from_iter(words.filter(|word| !word.is_empty())).join("_")
        };
        match self {
            Self::StopKeeping => format!("--secret-name {name}, without --keep {name}"),
            Self::SecretName => format!("--secret-name {name}"),
            Self::SensitiveValue => "--sensitive-value TEXT".to_owned(),
        }
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct GroupKey {
    remedy: Remedy,
    side: Option<Side>,
    place: Place,
    name: Option<String>,
}

#[derive(Default)]
struct Group {
    first_pointer: String,
    value_hashes: BTreeSet<u64>,
    records: Records,
}

/// Collects the random values that stay in a copy.
#[derive(Default)]
pub(super) struct Lookout {
    groups: BTreeMap<GroupKey, Group>,
}

impl Lookout {
    /// Notes the random words in the stretch `kept` of `text`.
    pub fn search(
        &mut self,
        text: &[u8],
        kept: Range<usize>,
        ordinal: Option<u64>,
        location: &TextLocation<'_>,
        names: &Names,
    ) {
        if location.syntax == Syntax::Binary {
            return;
        }
        let is_value_byte = |byte| is_word_byte(byte) || matches!(byte, b'+' | b'/' | b'%');
        for run in long_runs(&text[kept.clone()], SHORTEST, is_value_byte) {
            let span = kept.start + run.start..kept.start + run.end;
            let word = &text[span.clone()];
            if !has_random_part(word) || is_page_id(location) {
                continue;
            }
            let own_name = reaching_name(text, &span, location);
            let header_name = location.name.filter(|_| location.place == Place::Header);
            let is_made_up = |name: &str| {
                let mut made_up = MADE_UP_NAMES.iter();
                made_up.any(|other| other.eq_ignore_ascii_case(name))
            };
            if own_name.or(location.name).is_some_and(is_made_up) || is_boundary(text, &span) {
                continue;
            }
            let remedy = match own_name {
                Some(name) if names.is_exempt(name) => Remedy::StopKeeping,
                // Of a cookie's header, only attributes are left, which are not searched by name.
                Some(_) if location.redaction.is_none_or(|mark| mark.is_cut) => Remedy::SecretName,
                _ => Remedy::SensitiveValue,
            };
            let name = own_name.or(header_name);
            let key = GroupKey {
                remedy,
                side: location.side,
                place: location.place,
                name: name.map(|name| percent_decode_str(name).decode_utf8_lossy().into_owned()),
            };
            self.add(key, word, ordinal, location);
        }
    }

    fn add(
        &mut self,
        mut key: GroupKey,
        word: &[u8],
        ordinal: Option<u64>,
        location: &TextLocation<'_>,
    ) {
        if self.groups.len() >= MOST_GROUPS && !self.groups.contains_key(&key) {
            key.name = None;
            key.remedy = Remedy::SensitiveValue;
        }
        let group = self.groups.entry(key).or_insert_with(|| Group {
            first_pointer: without_random_names(&location.pointer.pointer()),
            ..Group::default()
        });
        if group.value_hashes.len() < MOST_VALUES {
            let value = unescape(Encoding::Url, word);
            let hash = foldhash::quality::FixedState::default().hash_one(&*value);
            group.value_hashes.insert(hash);
        }
        group.records.count(ordinal);
    }

    /// The report. Names and pointers can have secrets in them, which `redact` must take out.
    pub fn finish(self, mut redact: impl FnMut(&str) -> String) -> Leftovers {
        let mut groups = Vec::from_iter(self.groups);
        // What a client sends is likelier to let it in than what it is only shown.
        groups.sort_by_cached_key(|(key, _)| (is_routine(key), key.side != Some(Side::Request)));
        let omitted = groups.len().saturating_sub(MOST_REPORTED);
        groups.truncate(MOST_REPORTED);

        let mut items = Vec::new();
        for (key, group) in groups {
            let name = key.name.as_deref().map(&mut redact);
            let remedy = if name == key.name {
                key.remedy
            } else {
                Remedy::SensitiveValue
            };
            items.push(Leftover {
                side: key.side,
                place: key.place,
                option: remedy.option(name.as_deref().unwrap_or_default()),
                name,
                pointer: redact(&group.first_pointer),
                values: group.value_hashes.len(),
                records: group.records.total,
                record_ordinals: group.records.cited_ordinals,
                remedy,
            });
        }
        Leftovers { items, omitted }
    }
}

fn is_routine(key: &GroupKey) -> bool {
    let name = key.name.as_deref().unwrap_or_default().to_ascii_lowercase();
    key.place == Place::Other || ROUTINE_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

/// Whether the text is the id by which a HAR ties its entries to its pages.
fn is_page_id(location: &TextLocation<'_>) -> bool {
    if location.place != Place::Other {
        return false;
    }
    let pointer = location.pointer.pointer();
    pointer == "/pageref" || (pointer.starts_with("/log/pages/") && pointer.ends_with("/id"))
}

/// Whether the word at `span` is a line between the parts of a multipart body.
fn is_boundary(text: &[u8], span: &Range<usize>) -> bool {
    text[span.clone()].starts_with(b"--") && matches!(text[..span.start].last(), None | Some(b'\n'))
}

fn without_random_names(pointer: &str) -> String {
    let names = pointer.split('/');
    let shown = names.map(|name| {
        if has_random_part(name.as_bytes()) {
            "…"
        } else {
            name
        }
    });
    Vec::from_iter(shown).join("/")
}

/// Whether `word` is random as a whole, as base64 is, or in one of its segments, as a path may be.
fn has_random_part(word: &[u8]) -> bool {
    let word = unescape(Encoding::Url, word);
    is_random(&word) || word.split(|&byte| byte == b'/').any(is_random)
}

/// Whether `word` often changes between digits and letters, or from small letters to capitals.
///
/// `base64Encoder2` and `getElementsByTagName` change too seldom, or have too few capitals.
fn is_random(word: &[u8]) -> bool {
    const FEWEST_CHANGES: usize = 3;
    const MOST_BYTES_PER_CHANGE: usize = 7;

    if word.len() < SHORTEST {
        return false;
    }
    let mut digit_changes = 0;
    let mut case_changes = 0;
    for pair in word.windows(2) {
        match (pair[0], pair[1]) {
            (b'0'..=b'9', b'a'..=b'z' | b'A'..=b'Z') | (b'a'..=b'z' | b'A'..=b'Z', b'0'..=b'9') => {
                digit_changes += 1;
            }
            (b'a'..=b'z', b'A'..=b'Z') => case_changes += 1,
            _ => {}
        }
    }
    let capitals = word.iter().filter(|byte| byte.is_ascii_uppercase()).count();
    let is_jumbled = capitals * 3 >= word.len();
    let changes = digit_changes + if is_jumbled { case_changes } else { 0 };
    changes >= FEWEST_CHANGES && changes * MOST_BYTES_PER_CHANGE >= word.len()
}

/// The name with which `--secret-name` would replace the word at `span`, and little else.
fn reaching_name<'t>(
    text: &'t [u8],
    span: &Range<usize>,
    location: &TextLocation<'t>,
) -> Option<&'t str> {
    let is_usable =
        |name: &&str| name.contains(char::is_alphabetic) && !has_random_part(name.as_bytes());
    let window_start = span.start.saturating_sub(NAME_REACH);
    let before = &text[window_start..span.start];
    // The word may be the second part of a value, as in `v1.k3x9…`.
    let value_start = run_start(text, span.start, NAME_REACH, |byte| {
        is_word_byte(byte) || byte == b'.'
    });
    let follows_scheme = text[value_start..].starts_with(b"//");
    let key = key_of_value(text, value_start).filter(|key| is_usable(key) && !follows_scheme);

    let is_cookie = location.place == Place::Cookie && location.redaction.is_some();
    let is_json_member = location.syntax == Syntax::Json && before.ends_with(b"\":\"");
    if key.is_some() && (is_cookie || (is_json_member && key != Some("value"))) {
        return key;
    }
    let reaches = |name: &&str| {
        let window_end = text.len().min(span.end + NAME_REACH);
        let word = span.start - window_start..span.end - window_start;
        is_replaced_by_name(
            name,
            &text[window_start..window_end],
            &word,
            location.syntax,
        )
    };
    let is_in_field = matches!(key, None | Some("value" | "content"));
    let field = field_name(before).filter(|_| is_in_field);
    let enclosing = enclosing_name(before).filter(|_| key.is_none());
    let mut candidates = [field, key, enclosing].into_iter().flatten();
    let is_most_of_text = span.len() * 2 >= text.len();
    let outer_name = location.name.filter(|_| is_most_of_text);
    candidates
        .find(|name| is_usable(name) && reaches(name))
        .or(outer_name.filter(is_usable))
}

/// The `state` of a last `name="state"` or `"name":"state"` in `before`.
fn field_name(before: &[u8]) -> Option<&str> {
    let after_key = memmem::rfind(before, b"name")? + "name".len();
    let start = run_end(before, after_key, |byte| b"\"'=: ".contains(&byte));
    let end = run_end(before, start, |byte| !b"\"' >".contains(&byte));
    str::from_utf8(&before[start..end]).ok()
}

/// The `keys` of `"keys":["…` or of `<keys>…`, if `before` ends in one of those.
fn enclosing_name(before: &[u8]) -> Option<&str> {
    if let Some(tag) = before.strip_suffix(b">") {
        let start = run_start(tag, tag.len(), NAME_REACH, is_word_byte);
        return str::from_utf8(&tag[start..]).ok();
    }
    key_of_value(before, memchr::memrchr(b'[', before)?)
}

/// Whether a search of `text` for the values of `name` finds all of `word`.
fn is_replaced_by_name(name: &str, text: &[u8], word: &Range<usize>, syntax: Syntax) -> bool {
    let name = percent_decode_str(name).decode_utf8_lossy();
    let names = Names::new(&[], &[name.into_owned()]);
    let mut is_replaced = false;
    let mut on_secret = |suspect: Suspect<'_>| {
        is_replaced |= suspect.span.start <= word.start && word.end <= suspect.span.end;
    };
    Assignments::new(&names, text, syntax, false, &mut on_secret).search();
    is_replaced
}
