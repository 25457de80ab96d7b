//! Knows the shapes of what differs between any two runs: clocks and random ids.
//!
//! Two unequal texts go in. They are compared word by word, and are noise only if each pair of words
//! that differs has such a shape on *both* sides. A name never decides anything here.

use afterwire_api::words::Format;

use super::{Both, Reason};

/// How far from its own call a number may lie and still pass for a time, in seconds: about a year.
const NEAR_SECONDS: f64 = 400.0 * 24.0 * 3600.0;

/// How far from its own call a time on the full minute may lie and still pass for a clock's, in seconds.
const PRESENT_SECONDS: f64 = 120.0;

/// The fewest characters of a random word, and of one that may have base64's punctuation in it.
const SHORTEST_WORD: usize = 8;
const SHORTEST_RUN: usize = 20;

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
            self.between_words(runs)
                .or_else(|| are_random(runs, is_random_run))
        })
    }

    fn between_words(self, texts: Both<&str>) -> Option<Reason> {
        alike(texts, words, |words, previous| {
            let is_issued = matches!(previous, "/" | "=") && (self.are_issued)(words);
            self.clock(words)
                .or_else(|| are_random(words, is_random))
                .or(is_issued.then_some(Reason::IssuedId))
        })
    }

    fn clock(self, words: Both<&str>) -> Option<Reason> {
        let [first, second] = [0, 1].map(|run| Reading::new(words[run], self.times[run]));
        // A clock seldom stands on the full minute twice. A deadline does.
        let is_chosen = [first?, second?].iter().all(|reading| reading.is_chosen);
        (!is_chosen).then_some(Reason::Clock)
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
    /// Whether it looks like somebody's choice.
    is_chosen: bool,
}

impl Reading {
    /// `now` is when the word's call began.
    fn new(word: &str, now: Option<f64>) -> Option<Self> {
        let seconds = if let Ok(number) = word.parse::<f64>() {
            // Any amount has the shape of a time since 1970, so only its nearness tells.
            let mut readings = [1.0, 1e3, 1e6, 1e9]
                .into_iter()
                .map(|per_second| number / per_second);
            let now = now?;
            readings.find(|seconds| (seconds - now).abs() < NEAR_SECONDS)?
        } else {
            date_length(word).filter(|&length| length == word.len())?;
            seconds_of(word)?
        };
        let is_present = now.is_some_and(|now| (seconds - now).abs() < PRESENT_SECONDS);
        let is_chosen = seconds % 60.0 == 0.0 && !is_present;
        Some(Self { is_chosen })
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

fn are_random(words: Both<&str>, is_random: fn(&str) -> bool) -> Option<Reason> {
    let [first, second] = words.map(str::len);
    let have_one_length = first.abs_diff(second) <= first.max(second) / 4;
    (have_one_length && words.into_iter().all(is_random)).then_some(Reason::RandomId)
}

/// Whether a word is like `0b6f6a52-6c1d-4f4e-9a57-0c1f6f3f8a11`, `3fa9c1b2`, `req_Xk27PqLm40` or
/// `0.7231904417562`, and not like `shop-staging`, `iPhone15Pro` or `ORD-20260105`.
fn is_random(word: &str) -> bool {
    /// So many digits in a row are no amount.
    const LONG_NUMBER: usize = 17;
    const LONG_FRACTION: usize = 10;

    if let Some(fraction) = word.strip_prefix("0.") {
        return fraction.len() >= LONG_FRACTION;
    }
    if Format::detect(word) == Some(Format::Uuid) {
        return true;
    }
    if word.bytes().all(|byte| byte.is_ascii_digit()) {
        return word.len() >= LONG_NUMBER;
    }
    let is_hash = |part: &str| {
        part.len() >= SHORTEST_WORD
            && part.bytes().all(|byte| byte.is_ascii_hexdigit())
            && part.contains(|digit: char| digit.is_ascii_digit())
            && part.contains(|letter: char| letter.is_ascii_alphabetic())
    };
    let mut parts = word.split(['-', '_']);
    parts.any(is_hash) || word.len() >= SHORTEST_WORD && is_jumbled(word)
}

/// Whether a run is base64, or a token in several parts of it. A URL or a path is not.
fn is_random_run(run: &str) -> bool {
    let is_address = run.contains("://") || run.starts_with('/') && !run.ends_with('=');
    run.len() >= SHORTEST_RUN && !is_address && is_jumbled(run)
}

/// Whether lower case, upper case and digits take turns more often than in a name. A capital that
/// starts a word is no turn.
fn is_jumbled(text: &str) -> bool {
    let is_turn = |pair: &&[u8]| match [pair[0], pair[1]] {
        [b'a'..=b'z', b'A'..=b'Z' | b'0'..=b'9'] | [b'A'..=b'Z', b'0'..=b'9'] => true,
        [b'0'..=b'9', next] => next.is_ascii_alphabetic(),
        _ => false,
    };
    let turns = text.as_bytes().windows(2).filter(is_turn).count();
    // The longer a random text is, the surer it is to come near its mean of one turn in two or three.
    let characters_per_turn = if text.len() >= SHORTEST_RUN { 5 } else { 4 };
    let has_digit = text.contains(|digit: char| digit.is_ascii_digit());
    turns >= 4
        && turns * characters_per_turn >= text.len()
        && (has_digit || turns * 4 >= text.len())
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
    const TIME_START: usize = "2026-01-05T".len();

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
