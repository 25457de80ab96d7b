//! The table of keys. The `status` and the `5xx` of `status:5xx` go in, and a [`Term`] comes out.
//!
//! # Adding a key
//!
//! 1. Write a function in `fields.rs` that reads the value from a record.
//! 2. Add a row to [`KEYS`] that names it: `(&["path"], Text(Substring, fields::path))`.
//!
//! The viewer's list of keys and the "Did you mean" hint follow from the row. Users look keys up
//! in the table of `docs/triage.md`, so add it there too. If a live request has it, add it to
//! `subject.rs`.
//!
//! A key that compares neither one text nor one number needs a new variant of [`Term`] and a
//! [`Custom`] row. The compiler then names each `match` that must decide about the variant.

use afterwire_base::prelude::*;
use afterwire_capture::exchange::Side;

use self::Key::{Body, Cookie, Custom, Header, Number, RecordText, Text};
use super::pattern::Matching::{self, AnySubstring, Substring, Whole};
use super::pattern::{Operand, Pattern};
use super::ranges::{Ranges, Unit};
use super::route::Route;
use super::state::State;
use super::term::{CookiePart, Term};
use super::{Remedy, fields};

/// Each key with its names: ours first, then those of Chrome's and Firefox's developer tools.
const KEYS: &[(&[&str], Key)] = &[
    (&["method"], Text(Whole, fields::method)),
    (
        &["status", "status-code"],
        Number(Unit::Status, fields::status),
    ),
    (&["domain", "host"], Custom(domain)),
    (&["scheme"], Text(Whole, fields::scheme)),
    (&["url", "name"], URL),
    (&["regexp"], Custom(regexp)),
    (&["path"], Text(Substring, fields::path)),
    (&["route"], Custom(route)),
    (&["operation"], Custom(operation)),
    (
        &["mime", "mime-type"],
        Text(AnySubstring, fields::media_type),
    ),
    (
        &["larger-than", "transferred-larger-than"],
        Custom(larger_than),
    ),
    (&["smaller-than"], Custom(smaller_than)),
    (&["size", "transferred"], SIZE),
    (
        &["time", "duration"],
        Number(Unit::Milliseconds, fields::time),
    ),
    (&["started"], Number(Unit::Timestamp, fields::started)),
    (&["ordinal"], Custom(ordinal)),
    (&["is"], Custom(state)),
    (&["header"], Header(BOTH_SIDES)),
    (&["request-header", "has-request-header"], Header(REQUEST)),
    (
        &["response-header", "has-response-header"],
        Header(RESPONSE),
    ),
    (&["body"], Body(BOTH_SIDES)),
    (&["request-body"], Body(REQUEST)),
    (&["response-body"], Body(RESPONSE)),
    (
        &["resource-type", "type", "cause"],
        RecordText(Whole, fields::resource_type),
    ),
    (&["priority"], RecordText(Whole, fields::priority)),
    (&["protocol"], RecordText(Substring, fields::protocol)),
    (&["remote-ip"], RecordText(Whole, fields::remote_ip)),
    (&["mixed-content"], Custom(mixed_content)),
    (&["has-overrides"], RecordText(Whole, fields::has_overrides)),
    (&["cookie-name"], Cookie(BOTH_SIDES, CookiePart::Name)),
    (&["cookie-domain"], Cookie(BOTH_SIDES, CookiePart::Domain)),
    (&["cookie-path"], Cookie(BOTH_SIDES, CookiePart::Path)),
    (&["set-cookie-name"], Cookie(RESPONSE, CookiePart::Name)),
    (&["set-cookie-domain"], Cookie(RESPONSE, CookiePart::Domain)),
    (
        &[
            "cookie-value",
            "set-cookie-value",
            "response-header-set-cookie",
        ],
        Custom(cookie_value),
    ),
];

/// The key `url:`, which is also that of a word with no key.
pub(super) const URL: Key = Text(Substring, fields::url);
const SIZE: Key = Number(Unit::Bytes, fields::size);

const REQUEST: &[Side] = &[Side::Request];
const RESPONSE: &[Side] = &[Side::Response];
const BOTH_SIDES: &[Side] = &[Side::Request, Side::Response];

/// What a key compares its operand with.
#[derive(Clone, Copy)]
pub(super) enum Key {
    /// A text in the record's row.
    Text(Matching, fields::RowText),
    /// A text that only the whole record has.
    RecordText(Matching, fields::RecordText),
    /// A number in the record's row.
    Number(Unit, fields::RowNumber),
    /// The headers and trailers of these sides.
    Header(&'static [Side]),
    /// One attribute of the cookies of these sides.
    Cookie(&'static [Side], CookiePart),
    /// The decoded bodies and messages of these sides.
    Body(&'static [Side]),
    /// Anything else: the function makes the term.
    Custom(fn(Operand) -> Result<Term, Remedy>),
}

impl Key {
    /// The term for this key and `operand`, which stood after the colon.
    pub fn term(self, operand: Operand) -> Result<Term, Remedy> {
        Ok(match self {
            Text(matching, field) => Term::Text(field, Pattern::new(operand, matching)?),
            RecordText(matching, field) => {
                Term::RecordText(field, Pattern::new(operand, matching)?)
            }
            Number(unit, field) => Term::Number(field, Ranges::parse(operand.text(), unit)?),
            Header(sides) => header(sides, operand)?,
            Cookie(sides, part) => Term::Cookie(sides, part, Pattern::new(operand, Whole)?),
            Body(sides) => Term::Body(sides, Pattern::new(operand, Substring)?),
            Custom(make_term) => make_term(operand)?,
        })
    }
}

/// `header:accept`, `header:accept=json`, or `header:/^x-/`, in which the regex is for the name.
fn header(sides: &'static [Side], operand: Operand) -> Result<Term, Remedy> {
    if let Operand::Text(text) = &operand
        && let Some((name, value)) = text.split_once('=')
    {
        let name = Pattern::new(Operand::Text(name.to_owned()), Whole)?;
        let value = Pattern::new(Operand::Text(value.to_owned()), Substring)?;
        return Ok(Term::Header {
            sides,
            name,
            value: Some(value),
        });
    }
    Ok(Term::Header {
        sides,
        name: Pattern::new(operand, Whole)?,
        value: None,
    })
}

fn domain(operand: Operand) -> Result<Term, Remedy> {
    Pattern::new(operand, Whole).map(Term::Host)
}

fn route(operand: Operand) -> Result<Term, Remedy> {
    Route::new(operand).map(Term::Route)
}

fn operation(operand: Operand) -> Result<Term, Remedy> {
    Pattern::new(operand, Whole).map(Term::Operation)
}

/// A regex for the URL, with or without slashes around it.
fn regexp(operand: Operand) -> Result<Term, Remedy> {
    URL.term(Operand::Regex(operand.into_text()))
}

/// `larger-than:10k` is `size:>=10k`: the limit itself matches.
fn larger_than(operand: Operand) -> Result<Term, Remedy> {
    SIZE.term(Operand::Text(format!(">={}", operand.into_text())))
}

/// `smaller-than:10k` is `size:<10k`.
fn smaller_than(operand: Operand) -> Result<Term, Remedy> {
    SIZE.term(Operand::Text(format!("<{}", operand.into_text())))
}

fn ordinal(operand: Operand) -> Result<Term, Remedy> {
    Ranges::parse(&operand.into_text(), Unit::Count).map(Term::Ordinal)
}

fn state(operand: Operand) -> Result<Term, Remedy> {
    State::parse(&operand.into_text()).map(Term::State)
}

fn mixed_content(operand: Operand) -> Result<Term, Remedy> {
    State::parse_mixed_content(&operand.into_text()).map(Term::State)
}

/// The operand is ignored, since redaction has removed what it would be compared with.
fn cookie_value(_: Operand) -> Result<Term, Remedy> {
    Ok(Term::CookieValue)
}

/// The first name of each key.
pub fn key_names() -> impl Iterator<Item = &'static str> {
    KEYS.iter().map(|(names, _)| names[0])
}

/// The first name of the key that `name` is a name of: `status` for `Status-Code`.
pub(super) fn first_name(name: &str) -> &str {
    let is_name = |known: &&str| known.eq_ignore_ascii_case(name);
    let row = KEYS.iter().find(|(names, _)| names.iter().any(is_name));
    row.map_or(name, |(names, _)| names[0])
}

/// The key of the word `name:value`.
///
/// Gives `None` if the word is rather a piece of a URL, such as `https://example.com` or
/// `localhost:8080`. Fails if it looks like a misspelled key, such as `stauts:404`.
pub(super) fn find(name: &str, value: &str) -> Result<Option<Key>, Remedy> {
    let name = name.to_ascii_lowercase();
    let nearest = nearest_key(&name);
    if nearest.distance == 0 {
        return Ok(Some(nearest.key));
    }

    let is_name_byte = |byte: u8| byte.is_ascii_alphabetic() || matches!(byte, b'-' | b'_');
    let could_be_key = !name.is_empty() && name.bytes().all(is_name_byte);
    let is_scheme = value.starts_with("//");
    // A status reads as a port too, so a host must differ from every key in over a third of its
    // letters.
    let is_host = starts_with_port(value) && nearest.distance * 3 > name.len();
    if !could_be_key || is_scheme || is_host {
        return Ok(None);
    }
    Err(format!(
        "Did you mean `{}:`? To look for such text in the URL, put it in quotes.",
        nearest.name
    ))
}

/// Whether `value` is like `8080` or `8080/api`.
fn starts_with_port(value: &str) -> bool {
    let before_path = value.split('/').next().unwrap_or_default();
    before_path.parse::<u16>().is_ok()
}

struct NearestKey {
    name: &'static str,
    key: Key,
    /// The edit distance from `name` to what was typed.
    distance: usize,
}

/// The key that is spelled most like `typed`. Of equally near ones, the first in the table.
fn nearest_key(typed: &str) -> NearestKey {
    let mut nearest = NearestKey {
        name: "url",
        key: URL,
        distance: usize::MAX,
    };
    for &(names, key) in KEYS {
        for &name in names {
            let distance = edit_distance(name, typed);
            if distance < nearest.distance {
                nearest = NearestKey {
                    name,
                    key,
                    distance,
                };
            }
        }
    }
    nearest
}

/// The Levenshtein distance: how many bytes must be inserted, deleted or replaced.
fn edit_distance(from: &str, to: &str) -> usize {
    // `row[n]` is the distance from the bytes of `from` read so far to the first `n` of `to`.
    let mut row: Vec<usize> = (0..=to.len()).collect();
    for (from_index, from_byte) in from.bytes().enumerate() {
        let mut diagonal = row[0];
        row[0] = from_index + 1;
        for (to_index, to_byte) in to.bytes().enumerate() {
            let by_replacing = diagonal + usize::from(from_byte != to_byte);
            let by_inserting = row[to_index] + 1;
            let by_deleting = row[to_index + 1] + 1;
            diagonal = row[to_index + 1];
            row[to_index + 1] = by_replacing.min(by_inserting).min(by_deleting);
        }
    }
    row[to.len()]
}
