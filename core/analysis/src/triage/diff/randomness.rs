//! Tells ids that were drawn at random from names that somebody chose.

use afterwire_api::words::Format;

use super::Both;

/// The fewest characters of a random word.
const SHORTEST: usize = 8;

/// So many digits in a row are no amount, and so many after `0.` are no price.
const LONG_NUMBER: usize = 17;
const LONG_FRACTION: usize = 10;

const SEPARATORS: [char; 5] = ['_', '-', '/', '.', ':'];

/// Whether two unequal texts are two draws of one kind of id, as `req_Xk27PqLm40` and `req_8vWb3Ny6aT`
/// are. `pk_live_3fa9c1b2` and `pk_test_3fa9c1b2` are not, since what differs in them is a word.
pub(super) fn are_random(texts: Both<&str>) -> bool {
    if texts.into_iter().any(is_uuid) {
        return texts.into_iter().all(is_uuid);
    }
    let texts = without_common_parts(texts);
    let [first, second] = texts.map(str::len);
    let has_word_at = |end: fn(&str) -> Option<&str>| {
        texts
            .into_iter()
            .all(|text| text.contains(SEPARATORS) && end(text).is_some_and(is_plain_word))
    };
    let has_other_word = has_word_at(|text| text.split(SEPARATORS).next())
        || has_word_at(|text| text.rsplit(SEPARATORS).next());
    if has_other_word
        || first.min(second) < SHORTEST
        || first.abs_diff(second) > first.max(second) / 4
    {
        return false;
    }
    // A hash may count up, as MongoDB's ids do. Anything else that is drawn anew differs in much of its length.
    let is_redrawn = differing_length(texts) * 2 >= first;
    texts.into_iter().all(is_hash)
        || is_redrawn && (texts.into_iter().all(is_long_number) || is_jumbled(&texts))
}

/// Whether one word by itself looks random. That is less sure than a pair, and only serves to pair calls.
pub(super) fn is_random(word: &str) -> bool {
    let is_long = word.len() >= SHORTEST;
    is_uuid(word)
        || is_long_number(word)
        || word.split(SEPARATORS).any(is_hash)
        || is_long && is_jumbled(&[word])
}

fn is_uuid(text: &str) -> bool {
    let is_nil = text.bytes().all(|byte| matches!(byte, b'0' | b'-'));
    Format::detect(text) == Some(Format::Uuid) && !is_nil
}

/// Hexadecimal digits, with a letter past the first two, which in an IBAN are its country.
fn is_hash(text: &str) -> bool {
    text.len() >= SHORTEST
        && text.bytes().all(|byte| byte.is_ascii_hexdigit())
        && text.bytes().any(|byte| byte.is_ascii_digit())
        && text.bytes().enumerate().any(|(index, byte)| {
            byte.is_ascii_lowercase() || index >= 2 && byte.is_ascii_uppercase()
        })
}

/// The digits of an id such as Twitter's, or of `Math.random()`. Those of a third are all the same.
fn is_long_number(digits: &str) -> bool {
    let distinct = (b'0'..=b'9')
        .filter(|digit| digits.as_bytes().contains(digit))
        .count();
    let shortest = if digits.starts_with("0.") {
        LONG_FRACTION
    } else {
        LONG_NUMBER
    };
    let is_number = digits
        .trim_start_matches("0.")
        .bytes()
        .all(|byte| byte.is_ascii_digit());
    is_number && digits.len() >= shortest && distinct >= 5
}

/// Whether lower case, upper case and digits take turns more often than in a name, or take turns at all
/// among letters with too few vowels to be spoken. A capital that starts a word is no turn.
fn is_jumbled(texts: &[&str]) -> bool {
    let is_turn = |pair: &&[u8]| match [pair[0], pair[1]] {
        [b'a'..=b'z', b'A'..=b'Z' | b'0'..=b'9'] | [b'A'..=b'Z', b'0'..=b'9'] => true,
        [b'0'..=b'9', next] => next.is_ascii_alphabetic(),
        _ => false,
    };
    let turns_in = |text: &&str| text.as_bytes().windows(2).filter(is_turn).count();
    let count = |test: fn(&u8) -> bool| {
        texts
            .iter()
            .flat_map(|text| text.bytes())
            .filter(test)
            .count()
    };
    let turns: usize = texts.iter().map(turns_in).sum();
    let length = count(|_| true);
    let letters = count(u8::is_ascii_alphabetic);
    // A fifth of random letters are vowels, and two fifths of those in words.
    let is_unspeakable = count(|byte| b"aeiouAEIOU".contains(byte)) * 10 <= letters * 3;
    let has_turn_in_each = texts.iter().all(|text| turns_in(text) > 0);
    let is_lively = turns >= 4 * texts.len() && turns * 3 >= length;
    is_lively || is_unspeakable && has_turn_in_each && letters * 3 >= length && turns * 7 >= length
}

fn is_plain_word(part: &str) -> bool {
    part.len() >= 3
        && (part.bytes().all(|byte| byte.is_ascii_lowercase())
            || part.bytes().all(|byte| byte.is_ascii_uppercase()))
}

/// `req_Xk27.js` and `req_8vWb.js` give `Xk27` and `8vWb`. The `0.` of a fraction stays.
fn without_common_parts(texts: Both<&str>) -> Both<&str> {
    let [mut first, mut second] = texts;
    while let (Some((start, rest)), Some((other_start, other_rest))) =
        (first.split_once(SEPARATORS), second.split_once(SEPARATORS))
        && start == other_start
        && start != "0"
    {
        [first, second] = [rest, other_rest];
    }
    while let (Some((rest, end)), Some((other_rest, other_end))) = (
        first.rsplit_once(SEPARATORS),
        second.rsplit_once(SEPARATORS),
    ) && end == other_end
    {
        [first, second] = [rest, other_rest];
    }
    [first, second]
}

/// How many bytes of the first text lie between the first and the last that differ.
fn differing_length(texts: Both<&str>) -> usize {
    let [first, second] = texts.map(str::as_bytes);
    let start = super::shown::common_length([first, second]);
    let ends = first[start..]
        .iter()
        .rev()
        .zip(second[start..].iter().rev());
    first.len() - start - ends.take_while(|(first, second)| first == second).count()
}
