//! Knows the shapes of what differs between any two runs: clocks and random ids.
//!
//! Two unequal texts go in. They are compared word by word, and are noise only if each pair of words
//! that differs has such a shape on *both* sides. A name never decides anything here.

use super::randomness::{are_random, is_random};
use super::{Both, Reason};

/// How far from its own call a number may lie and still pass for a time, in seconds: about a year.
const NEAR_SECONDS: f64 = 400.0 * 24.0 * 3600.0;

/// How far from its own call a time on the full minute may lie and still pass for a clock's, in seconds.
const PRESENT_SECONDS: f64 = 120.0;

/// By how many seconds two times may differ, beyond the time between their calls: a month.
const USUAL_GAP_SECONDS: f64 = 31.0 * 24.0 * 3600.0;

/// The fewest characters of a random text that has base64's punctuation in it.
const SHORTEST_RUN: usize = 20;

/// Where the time starts in a date of ISO 8601.
const TIME_START: usize = "2026-01-05T".len();

/// The length of `Mon, 05 Jan 2026 09:00:00 GMT`.
const HTTP_DATE_LENGTH: usize = 29;

/// Judges the differences of one pair of calls.
#[derive(Clone, Copy)]
pub(super) struct Noise<'n> {
    /// When each call began, in seconds since 1970.
    pub times: Both<Option<f64>>,
    /// Whether two words are the ids that the two runs were issued for one thing.
    pub are_issued: &'n dyn Fn(Both<&str>) -> bool,
}

impl Noise<'_> {
    /// Why two unequal texts say the same, if they do.
    pub fn between(self, texts: Both<&str>) -> Option<Reason> {
        // Base64 has `/` and `+` at random places, so it is first tried in one piece.
        alike(texts, runs, |runs, _| {
            let is_address =
                |run: &&str| run.contains("://") || run.starts_with('/') && !run.ends_with('=');
            let may_be_base64 = runs[0].len() >= SHORTEST_RUN && !runs.iter().any(is_address);
            self.between_words(runs)
                .or_else(|| (may_be_base64 && are_random(runs)).then_some(Reason::RandomId))
        })
    }

    fn between_words(self, texts: Both<&str>) -> Option<Reason> {
        alike(texts, words, |words, previous| {
            if self.are_clocks(words) {
                Some(Reason::Clock)
            } else if are_random(words) {
                Some(Reason::RandomId)
            } else {
                (matches!(previous, "/" | "=") && (self.are_issued)(words))
                    .then_some(Reason::IssuedId)
            }
        })
    }

    fn are_clocks(self, words: Both<&str>) -> bool {
        let [Some(first), Some(second)] =
            [0, 1].map(|run| Reading::new(words[run], self.times[run]))
        else {
            return false;
        };
        // Two readings of one clock are about as far apart as their calls. Two of one event are close.
        let gap = second.seconds - first.seconds;
        let gap_of_calls = self.times[1]
            .zip(self.times[0])
            .map_or(gap, |(second, first)| second - first);
        let is_gap_usual = gap.abs().min((gap - gap_of_calls).abs()) < USUAL_GAP_SECONDS;
        // A clock seldom stands on the full minute twice. A deadline does.
        first.notation == second.notation && is_gap_usual && !(first.is_chosen && second.is_chosen)
    }
}

/// Splits both texts, and gives the reason of the first pair of pieces that differs, if each such pair has
/// one. `judge` also gets the piece before the pair.
fn alike<'t, I: Iterator<Item = &'t str>>(
    texts: Both<&'t str>,
    split: fn(&'t str) -> I,
    judge: impl Fn(Both<&str>, &str) -> Option<Reason>,
) -> Option<Reason> {
    let [mut first, mut second] = texts.map(split);
    let mut reason = None;
    let mut previous = "";
    loop {
        let pieces = match (first.next(), second.next()) {
            (Some(first), Some(second)) => [first, second],
            (None, None) => return reason,
            _ => return None,
        };
        if pieces[0] != pieces[1] {
            reason = reason.or(Some(judge(pieces, previous)?));
        }
        previous = pieces[0];
    }
}

/// A word that reads as a time.
#[derive(Clone, Copy)]
struct Reading {
    /// Since 1970.
    seconds: f64,
    notation: Notation,
    /// Whether it looks like somebody's choice.
    is_chosen: bool,
}

/// How a time is written. A change of that breaks programs, and so is no noise.
#[derive(Clone, Copy, PartialEq)]
enum Notation {
    Number { per_second: f64 },
    Date { has_zone: bool },
}

impl Reading {
    /// `now` is when the word's call began.
    fn new(word: &str, now: Option<f64>) -> Option<Self> {
        let (seconds, notation) = if let Ok(number) = word.parse::<f64>() {
            // Any amount has the shape of a time since 1970, so only its nearness tells.
            let now = now?;
            let is_near = |per_second: &f64| (number / per_second - now).abs() < NEAR_SECONDS;
            let per_second = [1.0, 1e3, 1e6, 1e9].into_iter().find(is_near)?;
            (number / per_second, Notation::Number { per_second })
        } else {
            date_length(word).filter(|&length| length == word.len())?;
            let has_zone = word.get(TIME_START..)?.contains(['Z', '+', '-', 'G']);
            (seconds_of(word)?, Notation::Date { has_zone })
        };
        let is_present = now.is_some_and(|now| (seconds - now).abs() < PRESENT_SECONDS);
        let is_chosen = seconds % 60.0 == 0.0 && !is_present;
        Some(Self {
            seconds,
            notation,
            is_chosen,
        })
    }
}

/// A time without a zone is taken for UTC, which is enough to see whether it is on the full minute.
fn seconds_of(date: &str) -> Option<f64> {
    let date = date.replace("%3A", ":");
    let timestamp = date.parse::<jiff::Timestamp>().ok();
    let timestamp = timestamp.or_else(|| format!("{date}Z").parse().ok());
    let parser = jiff::fmt::rfc2822::DateTimeParser::new().relaxed_weekday(true);
    let timestamp = timestamp.or_else(|| parser.parse_timestamp(&date).ok())?;
    Some(timestamp.as_microsecond() as f64 / 1e6)
}

/// The words of `text` with nothing in the place of a clock's or a random one, for pairing calls.
pub(super) fn steady_words(text: &str, now: Option<f64>) -> impl Iterator<Item = &str> {
    words(text).map(move |word| {
        let is_clock = Reading::new(word, now).is_some_and(|reading| !reading.is_chosen);
        if is_clock || is_random(word) {
            ""
        } else {
            word
        }
    })
}

/// Whether two texts are equal but for words with a digit in them, as `web-1` and `web-12` are.
pub(super) fn differ_only_in_numbers(texts: Both<&str>) -> bool {
    let has_digit = |word: &&str| word.contains(|digit: char| digit.is_ascii_digit());
    let judge = |words: Both<&str>, _: &str| words.iter().all(has_digit).then_some(Reason::Varies);
    alike(texts, words, judge).is_some()
}

/// Dates, numbers, words of letters, digits, `-` and `_`, and each other character.
fn words(text: &str) -> impl Iterator<Item = &str> {
    pieces(text, |rest| {
        let length = ascii_length(rest, "-_");
        let is_number = rest[..length].bytes().all(|byte| byte.is_ascii_digit());
        let fraction = rest[length..]
            .strip_prefix('.')
            .filter(|_| is_number && length > 0);
        match fraction.map(|fraction| fraction.bytes().take_while(u8::is_ascii_digit).count()) {
            Some(digits @ 1..) => length + ".".len() + digits,
            _ => length,
        }
    })
}

/// The same, but a word may also have the punctuation of base64 and of a URL.
fn runs(text: &str) -> impl Iterator<Item = &str> {
    pieces(text, |rest| ascii_length(rest, "-_+/=%.:~"))
}

/// Splits `text` into dates, the words whose length `word_length` gives, and single characters.
fn pieces(text: &str, word_length: fn(&str) -> usize) -> impl Iterator<Item = &str> {
    let mut rest = text;
    core::iter::from_fn(move || {
        let character = rest.chars().next()?;
        let length = date_length(rest).unwrap_or_else(|| word_length(rest));
        let (piece, after) = rest.split_at(length.max(character.len_utf8()));
        rest = after;
        Some(piece)
    })
}

/// The length of the date with a time that `text` starts with, in ISO 8601 or as HTTP writes it. A date
/// without a time, such as a birthday, is data.
fn date_length(text: &str) -> Option<usize> {
    match text.as_bytes() {
        [
            b'1' | b'2',
            _,
            _,
            _,
            b'-',
            _,
            _,
            b'-',
            _,
            _,
            b'T' | b' ',
            _,
            _,
            b':' | b'%',
            ..,
        ] => {
            let time = text.get(TIME_START..)?;
            Some(
                TIME_START
                    + time[..ascii_length(time, ":.+-%")]
                        .trim_end_matches('.')
                        .len(),
            )
        }
        [b'A'..=b'Z', _, _, b',', b' ', ..] => text
            .get(..HTTP_DATE_LENGTH)?
            .ends_with(" GMT")
            .then_some(HTTP_DATE_LENGTH),
        _ => None,
    }
}

/// How many bytes at the start of `text` are ASCII letters, digits or one of `punctuation`.
fn ascii_length(text: &str, punctuation: &str) -> usize {
    let ends_word = |c: char| !c.is_ascii_alphanumeric() && !punctuation.contains(c);
    text.find(ends_word).unwrap_or(text.len())
}
