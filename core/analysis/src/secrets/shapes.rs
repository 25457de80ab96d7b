//! Finds secrets by how they are spelled, whatever they are called.

use core::ops::Range;

use afterwire_base::prelude::*;
use memchr::memmem;

use super::Kind::{self, *};
use super::names::looks_random;
use crate::search::long_runs;

/// No key or token is shorter. Text has few words that long, and only those are looked at.
const TOKEN_BYTES: usize = 16;

/// The prefixes that issuers give their keys so that a leak can be found.
const API_KEYS: &[&str] = &[
    "AKIA",
    "ASIA",
    "AIza",
    "GOCSPX-",
    "ghp_",
    "gho_",
    "ghs_",
    "ghu_",
    "ghr_",
    "github_pat_",
    "glpat-",
    "glsa_",
    "xoxa-",
    "xoxb-",
    "xoxp-",
    "xoxr-",
    "xoxs-",
    "xapp-",
    "sk_live_",
    "sk_test_",
    "rk_live_",
    "rk_test_",
    "whsec_",
    "sk-",
    "npm_",
    "pypi-",
    "hf_",
    "shpat_",
    "shpss_",
    "dop_v1_",
    "SG.",
    "hvs.",
    "ya29.",
];

/// Addresses whose last long word is all that it takes to post there.
const WEBHOOKS: &[&str] = &["hooks.slack.com/services/", "discord.com/api/webhooks/"];

pub(super) struct Shapes {
    armour: memmem::Finder<'static>,
    is_personal: bool,
}

impl Shapes {
    pub fn new(is_personal: bool) -> Self {
        Self {
            armour: memmem::Finder::new("PRIVATE KEY"),
            is_personal,
        }
    }

    pub fn search(&self, text: &[u8], found: &mut dyn FnMut(Range<usize>, Kind)) {
        let mut done = 0;
        for word in long_runs(text, TOKEN_BYTES, |byte| is_word(&byte) || byte == b'.') {
            if let Some((span, kind)) = (word.start >= done).then(|| token(text, word)).flatten() {
                done = span.end;
                found(span, kind);
            }
        }
        done = 0;
        for at in self.armour.find_iter(text) {
            if let Some(span) = (at >= done).then(|| armoured(text, at)).flatten() {
                done = span.end;
                found(span, PrivateKey);
            }
        }
        for at in memchr::memchr_iter(b'@', text) {
            let address = || {
                self.is_personal
                    .then(|| email(text, at))?
                    .map(|span| (span, Email))
            };
            let secret = password_in_url(text, at)
                .map(|span| (span, Userinfo))
                .or_else(address);
            secret
                .into_iter()
                .for_each(|(span, kind)| found(span, kind));
        }
        if self.is_personal {
            card_numbers(text, &mut |span| found(span, CardNumber));
        }
    }
}

/// The secret that a long word is, or starts.
fn token(text: &[u8], word: Range<usize>) -> Option<(Range<usize>, Kind)> {
    let (before, own) = (
        &text[word.start.saturating_sub(64)..word.start],
        &text[word.clone()],
    );
    // A cookie or an id may have one after a prefix of its own.
    let jwts = memchr::memchr_iter(b'J', own)
        .filter(|&at| own[..at].ends_with(b"ey"))
        .map(|at| word.start + at - 2);
    if let Some(span) = jwts
        .filter(|&at| !text[..at].last().is_some_and(u8::is_ascii_alphanumeric))
        .take(4)
        .find_map(|at| jwt(&text[..word.end], at))
    {
        return Some((span, Jwt));
    }
    if let Some(prefix) = API_KEYS
        .iter()
        .find(|prefix| prefix.as_bytes()[0] == own[0] && own.starts_with(prefix.as_bytes()))
    {
        return prefixed(text, word.start..word.start + prefix.len()).map(|span| (span, ApiKey));
    }
    let is_hook = before.ends_with(b"/")
        && WEBHOOKS
            .iter()
            .any(|hook| memmem::find(before, hook.as_bytes()).is_some());
    if is_hook && !own.iter().all(u8::is_ascii_digit) {
        return Some((word, ApiKey));
    }
    let is_borne = before.ends_with(b"earer ") && looks_random(own);
    is_borne.then(|| {
        (
            word.start..run_from(text, word.end, |byte| {
                is_word(byte) || b".~+/=".contains(byte)
            }),
            Token,
        )
    })
}

fn is_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-".contains(byte)
}

fn run_from(text: &[u8], start: usize, is: impl Fn(&u8) -> bool) -> usize {
    start + text[start..].iter().take_while(|byte| is(byte)).count()
}

fn prefixed(text: &[u8], prefix: Range<usize>) -> Option<Range<usize>> {
    let has_dots = text[prefix.end - 1] == b'.';
    let end = run_from(text, prefix.end, |byte| {
        is_word(byte) || (has_dots && *byte == b'.')
    });
    let mut runs = text[prefix.end..end].split(|byte| !byte.is_ascii_alphanumeric());
    // `sk-fading-circle` is a class in a style sheet, and `npm_package_version` a variable.
    let is_generated = |run: &[u8]| run.len() >= 12 && !run[1..].iter().all(u8::is_ascii_lowercase);
    (end - prefix.end >= 16 && runs.any(is_generated)).then_some(prefix.start..end)
}

fn jwt(text: &[u8], start: usize) -> Option<Range<usize>> {
    // A signed token has three parts, and an encrypted one five. A further dot ends a sentence.
    let parts: Vec<_> = text[start..]
        .split(|&byte| byte == b'.')
        .take(5)
        .map(<[u8]>::len)
        .collect();
    let parts = parts
        .get(..if parts.get(4) > Some(&0) { 5 } else { 3 })
        .filter(|parts| parts[0] >= 10)?;
    Some(start..start + parts.iter().sum::<usize>() + parts.len() - 1)
}

/// What lies between the two lines of dashes, which stay to say what was there.
fn armoured(text: &[u8], label: usize) -> Option<Range<usize>> {
    memmem::find(&text[label.saturating_sub(24)..label], b"BEGIN ")?;
    let start = label + memmem::find(&text[label..text.len().min(label + 24)], b"-----")? + 5;
    let ends = |&at: &usize| b"\"'<`".contains(&text[at]) || text[at..].starts_with(b"-----");
    Some(start..(start..text.len()).find(ends).unwrap_or(text.len()))
        .filter(|span| span.len() >= 32)
}

/// Of the userinfo that ends at `at`.
fn password_in_url(text: &[u8], at: usize) -> Option<Range<usize>> {
    let is_part = |byte: &&u8| **byte > b' ' && !b"/?#\"<>\\`{".contains(byte);
    let start = at
        - text[..at]
            .iter()
            .rev()
            .take(256)
            .take_while(is_part)
            .count();
    let span = start + memchr::memchr(b':', &text[start..at])? + 1..at;
    // mitmproxy puts the port that it listens on after an `@`.
    let is_port = text[span.clone()].iter().all(u8::is_ascii_digit)
        && text.get(at + 1).is_some_and(u8::is_ascii_digit);
    (text[..start].ends_with(b"://") && !span.is_empty() && text[span.start] != b'$' && !is_port)
        .then_some(span)
}

fn email(text: &[u8], at: usize) -> Option<Range<usize>> {
    const FILES: &[&[u8]] = &[
        b"png", b"jpg", b"jpeg", b"gif", b"svg", b"webp", b"avif", b"js", b"css", b"json",
    ];
    let user = text[..at]
        .iter()
        .rev()
        .take(64)
        .take_while(|byte| is_word(byte) || b".+".contains(byte))
        .count();
    let mut host = &text[at + 1..run_from(text, at + 1, |byte| is_word(byte) || *byte == b'.')];
    host = host.strip_suffix(b".").unwrap_or(host);
    let ending = &host[memchr::memrchr(b'.', host)? + 1..];
    // Not `logo@2x.png`, `react@18.2.0`, or the rest of an escape before it.
    let is_address =
        ending.len() >= 2 && ending.iter().all(u8::is_ascii_alphabetic) && !FILES.contains(&ending);
    let follows_escape = text[..at - user]
        .last()
        .is_some_and(|byte| b"%\\".contains(byte));
    (user > 0 && is_address && !follows_escape).then_some(at - user..at + 1 + host.len())
}

fn card_numbers(text: &[u8], found: &mut dyn FnMut(Range<usize>)) {
    let mut done = 0;
    while let Some(start) = text[done..]
        .iter()
        .position(u8::is_ascii_digit)
        .map(|at| done + at)
    {
        done = run_from(text, start, u8::is_ascii_digit);
        let is_grouped = done - start == 4;
        while is_grouped
            && done - start < 17
            && matches!(text[done..], [b' ' | b'-', b'0'..=b'9', ..])
        {
            done = run_from(text, done + 1, u8::is_ascii_digit);
        }
        let stands_alone = ![text[..start].last(), text.get(done)]
            .into_iter()
            .flatten()
            .any(is_word)
            && !text[..start].ends_with(b".");
        if done - start >= 13 && stands_alone && is_card_number(&text[start..done]) {
            found(start..done);
        }
    }
}

/// By its issuer's prefix and length, and by Luhn's check digit.
fn is_card_number(spelled: &[u8]) -> bool {
    let digits: Vec<_> = spelled
        .iter()
        .filter(|byte| byte.is_ascii_digit())
        .map(|digit| u32::from(digit - b'0'))
        .collect();
    let is_issued = matches!(
        (&digits[..], digits.len()),
        ([4, ..], 13 | 16 | 19)
            | ([5, 1..=5, ..] | [2, 2..=7, ..] | [3, 5, ..] | [6, ..], 16)
            | ([3, 4 | 7, ..], 15)
            | ([3, 0 | 6 | 8, ..], 14)
    );
    let weighted = digits
        .iter()
        .rev()
        .zip([1, 2].into_iter().cycle())
        .map(|(digit, weight)| digit * weight);
    is_issued
        && weighted
            .map(|product| product / 10 + product % 10)
            .sum::<u32>()
            .is_multiple_of(10)
}
