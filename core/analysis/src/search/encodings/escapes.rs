//! Undoes percent escapes, backslash escapes and HTML's character references.
//!
//! Text goes in, and comes out decoded with a map back to its offsets. Decoding never fails: what
//! is no valid escape stays as it is.

use afterwire_base::prelude::*;
use afterwire_base::tree::{Piece, read_escape};

use super::Encoding;

/// One way of escaping characters.
pub(super) struct Escaping {
    pub encoding: Encoding,
    /// The byte that each escape starts with.
    pub introducer: u8,
    /// If the text starts with a valid escape, appends what that stands for and gives its length.
    pub read: fn(text: &[u8], output: &mut Vec<u8>) -> Option<usize>,
    /// Bytes that cannot stand unescaped in such text, and so mark where it starts and ends.
    pub delimiters: &'static [u8],
}

pub(super) static ESCAPINGS: [Escaping; 3] = [
    Escaping {
        encoding: Encoding::Url,
        introducer: b'%',
        read: read_percent_escape,
        delimiters: b" \t\r\n\"<>",
    },
    Escaping {
        encoding: Encoding::Json,
        introducer: b'\\',
        read: read_backslash_escape,
        delimiters: b"\"\n",
    },
    Escaping {
        encoding: Encoding::Html,
        introducer: b'&',
        read: read_character_reference,
        delimiters: b"<>\n",
    },
];

/// Whether `text` has the introducer of any of [`ESCAPINGS`], found in one fast pass.
#[inline]
pub(super) fn may_have_escapes(text: &[u8]) -> bool {
    memchr::memchr3(b'%', b'\\', b'&', text).is_some()
}

/// `text` with its escapes of that `encoding` undone. Base64 is no escape, and is left as it is.
pub(crate) fn unescape(encoding: Encoding, text: &[u8]) -> Cow<'_, [u8]> {
    for escaping in &ESCAPINGS {
        if escaping.encoding == encoding && text.contains(&escaping.introducer) {
            return escaping.decode_until(text, |_| false).bytes.into();
        }
    }
    text.into()
}

impl Escaping {
    /// Decodes `source` up to its end, or up to the first unescaped byte that passes `is_end`.
    pub fn decode_until(&self, source: &[u8], is_end: impl Fn(u8) -> bool) -> Unescaped {
        let mut bytes = Vec::new();
        let mut escape_ends = Vec::new();
        let mut position = 0;
        loop {
            let is_literal = |&&byte: &&u8| byte != self.introducer && !is_end(byte);
            let literal_length = source[position..].iter().take_while(is_literal).count();
            bytes.extend_from_slice(&source[position..position + literal_length]);
            position += literal_length;
            if source.get(position) != Some(&self.introducer) {
                break;
            }
            if let Some(escape_length) = (self.read)(&source[position..], &mut bytes) {
                position += escape_length;
                escape_ends.push(EscapeEnd {
                    decoded: bytes.len(),
                    source: position,
                });
            } else {
                bytes.push(self.introducer);
                position += 1;
            }
        }
        Unescaped {
            bytes,
            source_length: position,
            escape_ends,
        }
    }
}

/// Decoded text that remembers where its bytes came from.
pub(super) struct Unescaped {
    pub bytes: Vec<u8>,
    /// How many bytes of the source were decoded.
    pub source_length: usize,
    escape_ends: Vec<EscapeEnd>,
}

/// The offset just after an escape, in the decoded text and in its source.
struct EscapeEnd {
    decoded: usize,
    source: usize,
}

impl Unescaped {
    /// Maps an offset in `bytes` to the source. The `b` at 2 in `a@b` was at 4 in `a%40b`.
    pub fn source_offset(&self, offset: usize) -> usize {
        let escapes_before = self
            .escape_ends
            .partition_point(|end| end.decoded <= offset);
        match self.escape_ends[..escapes_before].last() {
            Some(end) => end.source + (offset - end.decoded),
            None => offset,
        }
    }
}

/// Reads an escape such as `%40`.
fn read_percent_escape(text: &[u8], output: &mut Vec<u8>) -> Option<usize> {
    let byte = parse_hex(text.get(1..3)?)? as u8;
    output.push(byte);
    Some(3)
}

/// Reads one of JSON's escapes, or JavaScript's `\'` or `\x40`. Appends its character, and gives its length.
///
/// Half of a surrogate pair, such as `\ud800` alone, is no character and gives `None`.
fn read_backslash_escape(text: &[u8], output: &mut Vec<u8>) -> Option<usize> {
    let letter = text.get(1)?;
    let (character, length) = match read_escape(text) {
        Some((Piece::Escape(character), length)) => (character, length),
        _ if *letter == b'\'' => ('\'', 2),
        _ if *letter == b'x' => (char::from_u32(parse_hex(text.get(2..4)?)?)?, 4),
        _ => return None,
    };
    push_utf_8(output, character);
    Some(length)
}

/// Reads a reference such as `&amp;`, `&#64;` or `&#x40;`.
fn read_character_reference(text: &[u8], output: &mut Vec<u8>) -> Option<usize> {
    const LONGEST: usize = "&#x10ffff;".len();
    let semicolon = text.iter().take(LONGEST).position(|&byte| byte == b';')?;
    let character = match &text[1..semicolon] {
        [b'#', b'x' | b'X', digits @ ..] => char::from_u32(parse_hex(digits)?)?,
        [b'#', digits @ ..] => char::from_u32(parse_decimal(digits)?)?,
        name => named_character(name)?,
    };
    push_utf_8(output, character);
    Some(semicolon + 1)
}

fn named_character(name: &[u8]) -> Option<char> {
    match name {
        b"amp" => Some('&'),
        b"lt" => Some('<'),
        b"gt" => Some('>'),
        b"quot" => Some('"'),
        b"apos" => Some('\''),
        b"euro" => Some('€'),
        _ => {
            let index = LATIN_1_NAMES
                .iter()
                .position(|known| known.as_bytes() == name)?;
            char::from_u32(FIRST_NAMED_LATIN_1 + index as u32)
        }
    }
}

const FIRST_NAMED_LATIN_1: u32 = 0xa0;

/// HTML's names for the characters from U+00A0 to U+00FF, in order.
const LATIN_1_NAMES: &[&str] = &[
    "nbsp", "iexcl", "cent", "pound", "curren", "yen", "brvbar", "sect", "uml", "copy", "ordf",
    "laquo", "not", "shy", "reg", "macr", "deg", "plusmn", "sup2", "sup3", "acute", "micro",
    "para", "middot", "cedil", "sup1", "ordm", "raquo", "frac14", "frac12", "frac34", "iquest",
    "Agrave", "Aacute", "Acirc", "Atilde", "Auml", "Aring", "AElig", "Ccedil", "Egrave", "Eacute",
    "Ecirc", "Euml", "Igrave", "Iacute", "Icirc", "Iuml", "ETH", "Ntilde", "Ograve", "Oacute",
    "Ocirc", "Otilde", "Ouml", "times", "Oslash", "Ugrave", "Uacute", "Ucirc", "Uuml", "Yacute",
    "THORN", "szlig", "agrave", "aacute", "acirc", "atilde", "auml", "aring", "aelig", "ccedil",
    "egrave", "eacute", "ecirc", "euml", "igrave", "iacute", "icirc", "iuml", "eth", "ntilde",
    "ograve", "oacute", "ocirc", "otilde", "ouml", "divide", "oslash", "ugrave", "uacute", "ucirc",
    "uuml", "yacute", "thorn", "yuml",
];

fn parse_hex(digits: &[u8]) -> Option<u32> {
    let mut number = 0u32;
    for &digit in digits {
        number = number.checked_mul(16)? + char::from(digit).to_digit(16)?;
    }
    Some(number)
}

fn parse_decimal(digits: &[u8]) -> Option<u32> {
    str::from_utf8(digits).ok()?.parse().ok()
}

fn push_utf_8(output: &mut Vec<u8>, character: char) {
    output.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
}
