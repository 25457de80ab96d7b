//! The table of keys. The `status` and the `5xx` of `status:5xx` go in, and a [`Term`] comes out.
//!
//! # Adding a key
//!
//! 1. Write a function in `fields.rs` that reads the value from a record.
//! 2. Add a row to [`KEYS`] with a key that names it, such as `Text(Substring, fields::path)`.
//!
//! The commands' help, the viewer's list of keys and the "Did you mean" hint follow from the row.
//! A test asks for it in the table of `docs/triage.md` too. If a live request has it, add it to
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

/// One key.
struct Entry {
    /// Ours first, then those of Chrome's and Firefox's developer tools.
    names: &'static [&'static str],
    key: Key,
    /// An operand, for help.
    example: &'static str,
    /// What it is compared with, in at most 60 characters.
    meaning: &'static str,
}

/// Every key, in the order in which help lists them.
const KEYS: &[Entry] = &[
    Entry {
        names: &["method"],
        key: Text(Whole, fields::method),
        example: "POST,PUT",
        meaning: "The method",
    },
    Entry {
        names: &["status", "status-code"],
        key: Number(Unit::Status, fields::status),
        example: "5xx",
        meaning: "The status: also 404, >=400 or none",
    },
    Entry {
        names: &["domain", "host"],
        key: Custom(domain),
        example: "*.example.com",
        meaning: "The host, with or without its port",
    },
    Entry {
        names: &["scheme"],
        key: Text(Whole, fields::scheme),
        example: "http",
        meaning: "The scheme",
    },
    Entry {
        names: &["url", "name"],
        key: URL,
        example: "checkout",
        meaning: "A part of the URL, or of a qlog event's name",
    },
    Entry {
        names: &["regexp"],
        key: Custom(regexp),
        example: "v[12]/books",
        meaning: "A regular expression for the URL",
    },
    Entry {
        names: &["path"],
        key: Text(Substring, fields::path),
        example: "books",
        meaning: "A part of the path",
    },
    Entry {
        names: &["route"],
        key: Custom(route),
        example: "/books/{id}",
        meaning: "The whole path, or a line of `api` or `stats`",
    },
    Entry {
        names: &["operation"],
        key: Custom(operation),
        example: "GetBook",
        meaning: "The operation of GraphQL or an RPC",
    },
    Entry {
        names: &["page"],
        key: Custom(page),
        example: "page_1",
        meaning: "The id of the page, as `stats` gives it",
    },
    Entry {
        names: &["initiator"],
        key: Custom(initiator),
        example: "app.js",
        meaning: "What started it: a part of a URL, or parser or script",
    },
    Entry {
        names: &["mime", "mime-type"],
        key: Text(AnySubstring, fields::media_type),
        example: "json,css",
        meaning: "A part of the response's media type",
    },
    Entry {
        names: &["larger-than"],
        key: Custom(larger_than),
        example: "10k",
        meaning: "The least size of the response body",
    },
    Entry {
        names: &["smaller-than"],
        key: Custom(smaller_than),
        example: "1KiB",
        meaning: "A size that the response body is below",
    },
    Entry {
        names: &["size"],
        key: SIZE,
        example: "1k..2M",
        meaning: "The size of the response body",
    },
    Entry {
        names: &["transferred"],
        key: Custom(transferred),
        example: ">100k",
        meaning: "The response's bytes on the wire",
    },
    Entry {
        names: &["transferred-larger-than"],
        key: Custom(transferred_larger_than),
        example: "1M",
        meaning: "The least of those",
    },
    Entry {
        names: &["time", "duration"],
        key: Number(Unit::Milliseconds, fields::time),
        example: ">500ms",
        meaning: "The duration",
    },
    Entry {
        names: &["started"],
        key: Number(Unit::Timestamp, fields::started),
        example: ">2026-01-05T09:00:00Z",
        meaning: "The start",
    },
    Entry {
        names: &["ordinal"],
        key: Custom(ordinal),
        example: "7..9",
        meaning: "The record's number",
    },
    Entry {
        names: &["is"],
        key: Custom(state),
        example: "failed",
        meaning: "Also redirect, running, from-cache or websocket",
    },
    Entry {
        names: &["header"],
        key: Header(BOTH_SIDES),
        example: "accept=json",
        meaning: "A header's name, and after = a part of its value",
    },
    Entry {
        names: &["request-header", "has-request-header"],
        key: Header(REQUEST),
        example: "authorization",
        meaning: "The same, in the request",
    },
    Entry {
        names: &["response-header", "has-response-header"],
        key: Header(RESPONSE),
        example: "etag",
        meaning: "The same, in the response",
    },
    Entry {
        names: &["body"],
        key: Body(BOTH_SIDES),
        example: "\"out of stock\"",
        meaning: "A part of a decoded body or of a message",
    },
    Entry {
        names: &["request-body"],
        key: Body(REQUEST),
        example: "isbn",
        meaning: "The same, in what was sent",
    },
    Entry {
        names: &["response-body"],
        key: Body(RESPONSE),
        example: "/errors?/",
        meaning: "The same, in what came back",
    },
    Entry {
        names: &["resource-type", "type", "cause"],
        key: RecordText(Whole, fields::resource_type),
        example: "script",
        meaning: "What a browser calls it",
    },
    Entry {
        names: &["priority"],
        key: RecordText(Whole, fields::priority),
        example: "high",
        meaning: "Chrome's priority",
    },
    Entry {
        names: &["protocol"],
        key: RecordText(Substring, fields::protocol),
        example: "1.1",
        meaning: "A part of the response's HTTP version",
    },
    Entry {
        names: &["remote-ip"],
        key: RecordText(Whole, fields::remote_ip),
        example: "192.0.2.*",
        meaning: "The server's address",
    },
    Entry {
        names: &["mixed-content"],
        key: Custom(mixed_content),
        example: "all",
        meaning: "http under an https page: also displayed or blocked",
    },
    Entry {
        names: &["has-overrides"],
        key: RecordText(Whole, fields::has_overrides),
        example: "no",
        meaning: "Always no, since no capture says",
    },
    Entry {
        names: &["cookie-name"],
        key: Cookie(BOTH_SIDES, CookiePart::Name),
        example: "sid",
        meaning: "A cookie that was sent or set",
    },
    Entry {
        names: &["cookie-domain"],
        key: Cookie(BOTH_SIDES, CookiePart::Domain),
        example: "example.com",
        meaning: "The domain of one",
    },
    Entry {
        names: &["cookie-path"],
        key: Cookie(BOTH_SIDES, CookiePart::Path),
        example: "/api",
        meaning: "The path of one",
    },
    Entry {
        names: &["set-cookie-name"],
        key: Cookie(RESPONSE, CookiePart::Name),
        example: "sid",
        meaning: "A cookie that was set",
    },
    Entry {
        names: &["set-cookie-domain"],
        key: Cookie(RESPONSE, CookiePart::Domain),
        example: "example.com",
        meaning: "The domain of one",
    },
    Entry {
        names: &[
            "cookie-value",
            "set-cookie-value",
            "response-header-set-cookie",
        ],
        key: Custom(cookie_value),
        example: "abc",
        meaning: "Nothing, since a filter cannot see a credential",
    },
];

/// The operands of `initiator:` that are a browser's word for a kind, and not a part of a URL.
const INITIATOR_KINDS: &[&str] = &["parser", "script", "preload", "preflight", "other"];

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

fn page(operand: Operand) -> Result<Term, Remedy> {
    Pattern::new(operand, Whole).map(Term::Page)
}

/// `initiator:script` is about the kind, and `initiator:app.js` about the URL.
fn initiator(operand: Operand) -> Result<Term, Remedy> {
    const NO_REDIRECT: &str = "A filter sees one record at a time. Use is:redirect for the redirects \
                               themselves, or initiator:/redirect/ for a URL with that word.";
    if let Operand::Text(text) = &operand {
        let text = text.to_ascii_lowercase();
        if text.split(',').any(|word| word == "redirect") {
            return Err(NO_REDIRECT.into());
        }
        if text.split(',').all(|word| INITIATOR_KINDS.contains(&word)) {
            return RecordText(Whole, fields::initiator_kind).term(operand);
        }
    }
    Pattern::new(operand, AnySubstring).map(Term::Initiator)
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

fn transferred(operand: Operand) -> Result<Term, Remedy> {
    Ranges::parse(&operand.into_text(), Unit::Bytes).map(Term::Transferred)
}

fn transferred_larger_than(operand: Operand) -> Result<Term, Remedy> {
    transferred(Operand::Text(format!(">={}", operand.into_text())))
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
    KEYS.iter().map(|entry| entry.names[0])
}

/// The first name of each key, with an example of an operand and what the key means.
pub(super) fn documented() -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
    KEYS.iter()
        .map(|entry| (entry.names[0], entry.example, entry.meaning))
}

/// The first name of the key that `name` is a name of: `status` for `Status-Code`.
pub(super) fn first_name(name: &str) -> &str {
    let is_name = |known: &&str| known.eq_ignore_ascii_case(name);
    let row = KEYS.iter().find(|entry| entry.names.iter().any(is_name));
    row.map_or(name, |entry| entry.names[0])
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
    for &Entry { names, key, .. } in KEYS {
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
