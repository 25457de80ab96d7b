//! Finds things in text through URL escapes, backslash escapes, character references and base64, one inside another.
//!
//! The text is decoded, not the thing encoded: encoders disagree on what they escape, and decoders do not.

use core::ops::Range;

use afterwire_base::prelude::*;
use afterwire_base::tree::{Piece, read_escape};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// As many as base64 of JSON in a URL in JSON has.
const LAYERS: usize = 4;

/// Up to this length, base64 is also tried from its second, third and fourth digit, in case a word runs into it.
const MISALIGNED_BYTES: usize = 2048;

/// One layer over a text.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Encoding {
    /// `%40`
    Url,
    /// `\u0040`
    Json,
    /// `&#64;`
    Html,
    /// In either alphabet.
    Base64,
}

pub(crate) trait Finder {
    type Found: Clone;

    /// The length of the shortest thing that it finds.
    fn shortest(&self) -> usize;

    /// Adds what is in `text` as it stands. `depth` is how many layers have been taken off that.
    fn find(&mut self, text: &[u8], depth: usize, hits: &mut Vec<Hit<Self::Found>>);
}

pub(crate) struct Hit<T> {
    pub span: Range<usize>,
    /// The layers between the span and what is there, outermost first.
    encodings: Vec<Encoding>,
    what: What<T>,
}

enum What<T> {
    Found(T),
    /// Its digits are not its bytes, so to change any of them all are encoded again.
    Base64 {
        bytes: Vec<u8>,
        hits: Vec<Hit<T>>,
        dialect: &'static base64_simd::Base64,
    },
}

impl<T: Clone> Hit<T> {
    pub fn new(span: Range<usize>, found: T) -> Self {
        Self {
            span,
            encodings: Vec::new(),
            what: What::Found(found),
        }
    }

    /// Gives each thing in the span to `visit`, with the layers over it.
    pub fn each(&self, visit: &mut dyn FnMut(&T, &[Encoding])) {
        match &self.what {
            What::Found(found) => visit(found, &self.encodings),
            What::Base64 { hits, .. } => hits.iter().for_each(|hit| {
                hit.each(&mut |found, inner| {
                    visit(
                        found,
                        &[&self.encodings, &[Encoding::Base64][..], inner].concat(),
                    )
                });
            }),
        }
    }

    /// The first of those.
    pub fn first(&self) -> Option<(T, Vec<Encoding>)> {
        let mut first = None;
        self.each(&mut |found, encodings| {
            first.get_or_insert_with(|| (found.clone(), encodings.to_vec()));
        });
        first
    }

    /// Makes the whole span stand for the first thing in it, where encoding it again could keep another.
    fn flatten(&mut self) {
        if let Some((found, encodings)) = self.first() {
            (self.what, self.encodings) = (What::Found(found), encodings);
        }
    }
}

/// What `finder` finds in `text`, in order and without overlaps. Of two with one span, the first found stands.
pub(crate) fn scan<F: Finder>(finder: &mut F, text: &[u8]) -> Vec<Hit<F::Found>> {
    scan_at(finder, text, 0)
}

fn scan_at<F: Finder>(finder: &mut F, text: &[u8], depth: usize) -> Vec<Hit<F::Found>> {
    let mut hits = Vec::new();
    finder.find(text, depth, &mut hits);
    if depth < LAYERS && text.len() > finder.shortest() {
        if memchr::memchr3(b'%', b'\\', b'&', text).is_some() {
            ESCAPINGS
                .iter()
                .for_each(|escaping| escaping.scan(finder, text, depth, &mut hits));
        }
        scan_base64(finder, text, depth, &mut hits);
    }
    hits.sort_by_key(|hit| (hit.span.start, core::cmp::Reverse(hit.span.end)));
    hits.dedup_by(|next, kept| {
        let is_inside = next.span.end <= kept.span.end;
        if next.span.start < kept.span.end
            && !(is_inside && matches!(next.what, What::Base64 { .. }))
        {
            kept.flatten();
            next.flatten();
            next.span.start = kept.span.end;
        }
        is_inside
    });
    hits
}

/// `text` with what `with` gives in the place of each hit. That must need no escape in any encoding.
pub fn replace<T>(text: &[u8], hits: &[Hit<T>], with: &mut dyn FnMut(&T) -> String) -> Vec<u8> {
    let (mut replaced, mut kept) = (Vec::with_capacity(text.len()), 0);
    for hit in hits {
        let new = match &hit.what {
            What::Found(found) => with(found),
            What::Base64 {
                bytes,
                hits,
                dialect,
            } => match dialect.encode_to_string(replace(bytes, hits, with)) {
                digits if hit.encodings.contains(&Encoding::Url) => {
                    form_urlencoded::byte_serialize(digits.as_bytes()).collect()
                }
                digits => digits,
            },
        };
        replaced.extend_from_slice(&text[kept..hit.span.start]);
        replaced.extend_from_slice(new.as_bytes());
        kept = hit.span.end;
    }
    replaced.extend_from_slice(&text[kept..]);
    replaced
}

/// `text` without its escapes of that kind.
pub(crate) fn unescape(encoding: Encoding, text: &[u8]) -> Cow<'_, [u8]> {
    let escaping = ESCAPINGS
        .iter()
        .find(|own| own.encoding == encoding && text.contains(&own.mark));
    escaping.map_or(text.into(), |escaping| {
        escaping.decode(text, |_| false).bytes.into()
    })
}

struct Escaping {
    encoding: Encoding,
    /// What each escape starts with.
    mark: u8,
    /// The bytes that the escape at the start stands for, and its length.
    read: fn(&[u8], &mut Vec<u8>) -> Option<usize>,
    /// What cannot stand unescaped in such text. Only the stretches between these that have an escape are decoded.
    ends: &'static [u8],
}

static ESCAPINGS: [Escaping; 3] = [
    Escaping {
        encoding: Encoding::Url,
        mark: b'%',
        read: percent,
        ends: b" \t\r\n\"<>",
    },
    Escaping {
        encoding: Encoding::Json,
        mark: b'\\',
        read: backslash,
        ends: b"\"\n",
    },
    Escaping {
        encoding: Encoding::Html,
        mark: b'&',
        read: reference,
        ends: b"<>\n",
    },
];

struct Unescaped {
    bytes: Vec<u8>,
    /// For the end of each escape, its offset in `bytes` and in the source.
    escapes: Vec<(usize, usize)>,
    source_bytes: usize,
}

impl Escaping {
    fn scan<F: Finder>(
        &self,
        finder: &mut F,
        text: &[u8],
        depth: usize,
        hits: &mut Vec<Hit<F::Found>>,
    ) {
        let (mut decoded, mut searched, mut scratch) = (0, 0, Vec::new());
        while let Some(mark) = memchr::memchr(self.mark, &text[searched..]).map(|at| searched + at)
        {
            searched = mark + 1;
            if (self.read)(&text[mark..], &mut scratch).is_none() {
                continue;
            }
            let start = text[decoded..mark]
                .iter()
                .rposition(|byte| self.ends.contains(byte))
                .map_or(decoded, |end| decoded + end + 1);
            let Unescaped {
                bytes,
                escapes,
                source_bytes,
            } = self.decode(&text[start..], |byte| self.ends.contains(&byte));
            let in_source = |offset: usize| {
                let before = escapes[..escapes.partition_point(|&(own, _)| own <= offset)].last();
                start + before.map_or(offset, |&(own, source)| source + offset - own)
            };
            for mut hit in scan_at(finder, &bytes, depth + 1) {
                hit.span = in_source(hit.span.start)..in_source(hit.span.end);
                hit.encodings.insert(0, self.encoding);
                hits.push(hit);
            }
            (decoded, searched) = (start + source_bytes, start + source_bytes);
        }
    }

    fn decode(&self, text: &[u8], ends: impl Fn(u8) -> bool) -> Unescaped {
        let (mut bytes, mut escapes, mut at) = (Vec::new(), Vec::new(), 0);
        loop {
            let run = text[at..]
                .iter()
                .take_while(|&&byte| byte != self.mark && !ends(byte))
                .count();
            bytes.extend_from_slice(&text[at..at + run]);
            at += run;
            if text.get(at) != Some(&self.mark) {
                return Unescaped {
                    bytes,
                    escapes,
                    source_bytes: at,
                };
            }
            let length = (self.read)(&text[at..], &mut bytes);
            at += length.unwrap_or(1);
            match length {
                Some(_) => escapes.push((bytes.len(), at)),
                None => bytes.push(self.mark),
            }
        }
    }
}

fn hexadecimal(digits: &[u8]) -> Option<u32> {
    digits.iter().try_fold(0, |sum: u32, &digit| {
        Some(sum.checked_mul(16)? + char::from(digit).to_digit(16)?)
    })
}

fn push(out: &mut Vec<u8>, character: char) {
    out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
}

fn percent(text: &[u8], out: &mut Vec<u8>) -> Option<usize> {
    out.push(hexadecimal(text.get(1..3)?)? as u8);
    Some(3)
}

/// JSON's, and the two more that scripts have.
fn backslash(text: &[u8], out: &mut Vec<u8>) -> Option<usize> {
    let (character, length) = match (text.get(1)?, read_escape(text)) {
        (_, Some((Piece::Escape(character), length))) => (character, length),
        (b'\'', _) => ('\'', 2),
        (b'x', _) => (char::from_u32(hexadecimal(text.get(2..4)?)?)?, 4),
        _ => return None,
    };
    push(out, character);
    Some(length)
}

fn reference(text: &[u8], out: &mut Vec<u8>) -> Option<usize> {
    let end = text.iter().take(10).position(|&byte| byte == b';')?;
    let character = match &text[1..end] {
        b"amp" => '&',
        b"lt" => '<',
        b"gt" => '>',
        b"quot" => '"',
        b"apos" => '\'',
        [b'#', b'x' | b'X', digits @ ..] => char::from_u32(hexadecimal(digits)?)?,
        [b'#', digits @ ..] => char::from_u32(str::from_utf8(digits).ok()?.parse().ok()?)?,
        b"euro" => '€',
        name => char::from_u32(
            0xa0 + LATIN_1.split(' ').position(|own| own.as_bytes() == name)? as u32,
        )?,
    };
    push(out, character);
    Some(end + 1)
}

/// HTML's names for the characters from U+00A0 to U+00FF.
const LATIN_1: &str = "nbsp iexcl cent pound curren yen brvbar sect uml copy ordf laquo not shy reg macr deg plusmn sup2 \
    sup3 acute micro para middot cedil sup1 ordm raquo frac14 frac12 frac34 iquest Agrave Aacute Acirc \
    Atilde Auml Aring AElig Ccedil Egrave Eacute Ecirc Euml Igrave Iacute Icirc Iuml ETH Ntilde Ograve \
    Oacute Ocirc Otilde Ouml times Oslash Ugrave Uacute Ucirc Uuml Yacute THORN szlig agrave aacute \
    acirc atilde auml aring aelig ccedil egrave eacute ecirc euml igrave iacute icirc iuml eth ntilde \
    ograve oacute ocirc otilde ouml divide oslash ugrave uacute ucirc uuml yacute thorn yuml";

const NO_DIGIT: u8 = 0xff;

/// The value of each digit of both alphabets.
static DIGITS: [u8; 256] = {
    let (mut values, mut value) = ([NO_DIGIT; 256], 0);
    while value < 64 {
        values
            [b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"[value] as usize] =
            value as u8;
        value += 1;
    }
    (values[b'-' as usize], values[b'_' as usize]) = (62, 63);
    values
};

fn is_digit(byte: &u8) -> bool {
    DIGITS[usize::from(*byte)] != NO_DIGIT
}

fn scan_base64<F: Finder>(
    finder: &mut F,
    text: &[u8],
    depth: usize,
    hits: &mut Vec<Hit<F::Found>>,
) {
    let (shortest, mut end, mut bytes) = ((finder.shortest() * 4).div_ceil(3), 0, Vec::new());
    for Range { start, .. } in super::long_runs(text, shortest, |byte| is_digit(&byte)) {
        if start < end {
            continue;
        }
        end = start + run_length(&text[start..]);
        // What starts inside an escape is looked at once that is undone.
        let is_escape = |own: &Escaping| {
            text[..start].ends_with(&[own.mark])
                && (own.read)(&text[start - 1..], &mut bytes).is_some()
        };
        if ESCAPINGS.iter().any(is_escape) {
            continue;
        }
        let padding = text[end..]
            .iter()
            .take(2)
            .take_while(|&&byte| byte == b'=')
            .count();
        let mut found: Option<Hit<F::Found>> = None;
        for first in (start..=end - shortest).take(if end - start <= MISALIGNED_BYTES {
            4
        } else {
            1
        }) {
            let digits = &text[first..end];
            decode_base64(digits, &mut bytes);
            if !has_text(&bytes, finder.shortest()) {
                continue;
            }
            let hits = scan_at(finder, &bytes, depth + 1);
            match &mut found {
                _ if hits.is_empty() => {}
                Some(earlier) => earlier.flatten(),
                None => {
                    let what = What::Base64 {
                        bytes: core::mem::take(&mut bytes),
                        hits,
                        dialect: dialect(digits, padding),
                    };
                    found = Some(Hit {
                        span: first..end + padding,
                        encodings: Vec::new(),
                        what,
                    });
                }
            }
        }
        hits.extend(found);
    }
}

/// With the line breaks that MIME and PEM put in.
fn run_length(text: &[u8]) -> usize {
    let mut end = 0;
    loop {
        let line = text[end..].iter().take_while(|byte| is_digit(byte)).count();
        end += line;
        end += match &text[end..] {
            _ if !matches!(line, 60 | 64 | 72 | 76) => return end,
            [b'\n', next, ..] if is_digit(next) => 1,
            [b'\r', b'\n', next, ..] if is_digit(next) => 2,
            _ => return end,
        };
    }
}

/// Takes a mix of the alphabets, and any last bits, which no library would.
fn decode_base64(digits: &[u8], bytes: &mut Vec<u8>) {
    bytes.clear();
    let (mut bits, mut count) = (0u32, 0);
    for value in digits
        .iter()
        .map(|&digit| DIGITS[usize::from(digit)])
        .filter(|&value| value != NO_DIGIT)
    {
        (bits, count) = (bits << 6 | u32::from(value), count + 6);
        if count >= 8 {
            count -= 8;
            bytes.push((bits >> count) as u8);
        }
    }
}

/// Whether `length` bytes in a row are text. A word that was no base64 seldom decodes to any.
fn has_text(bytes: &[u8], length: usize) -> bool {
    bytes
        .utf8_chunks()
        .any(|chunk| chunk.valid().len() >= length)
}

fn dialect(digits: &[u8], padding: usize) -> &'static base64_simd::Base64 {
    let has = |first, second| memchr::memchr2(first, second, digits).is_some();
    // Without a sign of either, the form that needs no escape anywhere, unless a strict decoder would expect padding.
    match (
        has(b'-', b'_'),
        padding > 0 || digits.len().is_multiple_of(4),
    ) {
        (true, _) if padding > 0 => &base64_simd::URL_SAFE,
        (false, true) => &base64_simd::STANDARD,
        (false, false) if has(b'+', b'/') => &base64_simd::STANDARD_NO_PAD,
        _ => &base64_simd::URL_SAFE_NO_PAD,
    }
}
