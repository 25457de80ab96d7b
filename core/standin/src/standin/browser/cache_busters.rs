//! Finds the query parameters that are only there to defeat caches, so that they decide no match.
//!
//! A name is one if all its values are times or random numbers, it does not say that it filters, and something bears that
//! out: the value is the time of the call, a fraction as `Math.random()` gives it, or makes no difference to the answer.

use afterwire_api::value::{Json, Map, Name, Set};
use afterwire_api::words;
use afterwire_base::prelude::*;

use crate::standin::recordings::Recording;
use crate::standin::request_line::{Pair, RequestLine};
use crate::standin::spelling::{Clock, is_drawn};

/// These are taken for cache busters on sight, in lower case and without separators. The empty one is `_`.
const USUAL_NAMES: &[&str] = &[
    "",
    "cb",
    "dc",
    "rnd",
    "rand",
    "random",
    "nocache",
    "cachebust",
    "cachebuster",
    "bust",
    "preventcache",
];

/// A name with one of these words selects something, though its value is a time or looks random.
const SELECTING_WORDS: &[&str] = &[
    "id",
    "ids",
    "uuid",
    "key",
    "token",
    "code",
    "state",
    "cursor",
    "since",
    "until",
    "from",
    "to",
    "start",
    "end",
    "before",
    "after",
    "min",
    "max",
    "gt",
    "gte",
    "lt",
    "lte",
    "at",
    "date",
    "day",
    "q",
    "query",
    "search",
    "filter",
    "name",
    "lat",
    "lng",
    "lon",
    "latitude",
    "longitude",
    "offset",
    "page",
    "seed",
    "sha",
    "ref",
    "xsrf",
    "csrf",
];

/// How far a client's clock may be from the recorder's, in seconds, for a value to count as the time of its call.
const CLOCK_SLACK: i64 = 300;

#[derive(Default, Clone)]
pub struct CacheBusters {
    names: Set<Name>,
}

/// What the recordings show of one name.
#[derive(Default)]
struct Evidence {
    is_borne_out: bool,
    is_ruled_out: bool,
    /// By the rest of a request: the first value that it had, and a digest of the answer.
    first_calls: Map<String, (Name, u64)>,
    values: Set<Name>,
}

impl CacheBusters {
    pub fn learn(recordings: &Map<u64, Box<Recording>>) -> Self {
        let mut by_name = Map::<Name, Evidence>::default();
        for recording in recordings.values() {
            for pair in recording
                .line
                .query
                .iter()
                .filter(|pair| !selects(&pair.name))
            {
                by_name
                    .entry(pair.name.clone())
                    .or_default()
                    .add(recording, pair);
            }
        }
        by_name.retain(|_, evidence| evidence.is_borne_out && !evidence.is_ruled_out);
        Self {
            names: by_name.into_keys().collect(),
        }
    }

    pub fn is_known(&self, name: &str, value: &str) -> bool {
        // All its recorded values were drawn, and the next may look like anything.
        self.names.contains(name)
            || (is_usual(name) && is_time_or_number(value))
            || is_bare(name, value)
    }

    /// A target without its cache busters.
    pub fn strip(&self, target: &str) -> String {
        let Some((path, query)) = target.split_once('?') else {
            return target.to_owned();
        };
        let is_buster = |part: &&str| {
            form_urlencoded::parse(part.as_bytes())
                .any(|(name, value)| self.is_known(&name, &value))
        };
        if !query.split('&').any(|part| is_buster(&part)) {
            return target.to_owned();
        }
        let kept = Vec::from_iter(query.split('&').filter(|part| !is_buster(part)));
        format!("{path}?{}", kept.join("&"))
    }
}

impl Evidence {
    fn add(&mut self, recording: &Recording, pair: &Pair) {
        let value = &pair.value;
        self.is_ruled_out |= !is_time_or_number(value) && !is_random_word(value);
        if self.is_ruled_out {
            return;
        }
        let is_now = time(value)
            .zip(recording.started)
            .is_some_and(|(time, started)| {
                (time.as_second() - started.as_second()).abs() <= CLOCK_SLACK
            });
        // A random word is drawn for one call, and a version or an identity is used again.
        let is_repeat = !self.values.insert(value.clone());
        self.is_ruled_out |= is_repeat && time(value).is_none();

        let mut rest = recording.line.clone();
        rest.retain_query(|other| other.name != pair.name);
        let call = (value.clone(), recording.digest);
        let (first_value, first_digest) = self
            .first_calls
            .entry(rest.canonical.to_string())
            .or_insert(call);
        let is_other_value = first_value != value && recording.is_success();
        let has_same_answer = *first_digest == recording.digest;
        let is_drawn_for_call = is_now || is_fraction(value) || is_usual(&pair.name);
        self.is_borne_out |= is_drawn_for_call || (is_other_value && has_same_answer);
        self.is_ruled_out |= !is_drawn_for_call && is_other_value && !has_same_answer;
    }
}

/// Whether a recording at a request's path differs from it only in what may be a cache buster, though nothing shows that.
pub fn may_be_same(recording: &Recording, line: &RequestLine) -> bool {
    let settled = |line: &RequestLine| {
        let mut line = line.clone();
        line.retain_query(|pair| {
            selects(&pair.name) || !(is_time_or_number(&pair.value) || is_random_word(&pair.value))
        });
        line.canonical
    };
    settled(&recording.line) == settled(line)
}

/// `?1700000000000` and `?0.8273645` are a name without a value.
fn is_bare(name: &str, value: &str) -> bool {
    value.is_empty() && (time(name).is_some() || is_fraction(name))
}

fn is_usual(name: &str) -> bool {
    USUAL_NAMES.contains(
        &name
            .replace(['_', '-', '.'], "")
            .to_ascii_lowercase()
            .as_str(),
    )
}

fn selects(name: &str) -> bool {
    words::snake_case(name)
        .split('_')
        .any(|word| SELECTING_WORDS.contains(&word))
}

fn time(value: &str) -> Option<jiff::Timestamp> {
    let whole_seconds = value.split_once('.').filter(|(whole, _)| is_digits(whole));
    let value = whole_seconds.map_or(value, |(whole, _)| whole);
    Some(Clock::parse(&Json::from(value))?.time)
}

fn is_time_or_number(value: &str) -> bool {
    time(value).is_some() || is_fraction(value) || (value.len() >= 5 && is_digits(value))
}

/// `0.8273645`.
fn is_fraction(value: &str) -> bool {
    value
        .strip_prefix("0.")
        .is_some_and(|digits| digits.len() >= 6 && is_digits(digits))
}

/// `k3x9q2`, as `Math.random().toString(36)` gives it, or a UUID.
fn is_random_word(value: &str) -> bool {
    let value = value.strip_prefix("0.").unwrap_or(value);
    let is_plain = value.bytes().all(|byte| byte.is_ascii_alphanumeric());
    is_drawn(value) || (is_plain && value.len() >= 5 && words::has_digit(value))
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
