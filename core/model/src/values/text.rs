//! Small facts about text.

use afterwire_api::words::{Format, has_digit};
use base64_simd::{Base64, STANDARD, STANDARD_NO_PAD, URL_SAFE, URL_SAFE_NO_PAD};

use crate::prelude::*;

/// A way to write base64.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Base64Variant {
    is_url_safe: bool,
    is_padded: bool,
}

impl Base64Variant {
    pub const URL_SAFE: Self = Self {
        is_url_safe: true,
        is_padded: false,
    };

    /// The way in which all of `texts` hold readable text, if they do.
    pub fn of<'t>(texts: impl Iterator<Item = &'t str> + Clone) -> Option<Self> {
        let ways = [(false, true), (true, true), (false, false), (true, false)];
        let mut ways = ways.into_iter().map(|(is_url_safe, is_padded)| Self {
            is_url_safe,
            is_padded,
        });
        texts.clone().next()?;
        ways.find(|way| texts.clone().all(|text| way.decode(text).is_some()))
    }

    pub fn encode(self, text: &str) -> String {
        self.engine().encode_to_string(text)
    }

    /// `None` unless it gives printable ASCII, which other text hardly ever does.
    pub fn decode(self, text: &str) -> Option<String> {
        let bytes = self.engine().decode_to_vec(text).ok()?;
        let is_readable = bytes.len() > 1
            && bytes
                .iter()
                .all(|byte| byte.is_ascii_graphic() || b" \n".contains(byte));
        is_readable.then(|| String::from_utf8(bytes).ok())?
    }

    fn engine(self) -> Base64 {
        match (self.is_url_safe, self.is_padded) {
            (false, true) => STANDARD,
            (false, false) => STANDARD_NO_PAD,
            (true, true) => URL_SAFE,
            (true, false) => URL_SAFE_NO_PAD,
        }
    }
}

/// The readable text inside base64.
pub fn from_base64(text: &str) -> Option<String> {
    Base64Variant::of([text].into_iter())?.decode(text)
}

/// `War & Peace` gives `war-peace`.
pub fn slug(text: &str) -> String {
    let lower = text.to_lowercase().replace(['\'', '’'], "");
    let parts = lower.split(|character: char| !character.is_alphanumeric());
    Vec::from_iter(parts.filter(|part| !part.is_empty())).join("-")
}

/// Whether a machine drew this text at random: a UUID, or a run of mixed letters and digits.
pub fn is_random(text: &str) -> bool {
    const SHORTEST: usize = 8;
    if matches!(Format::detect(text), Some(Format::Uuid | Format::Hex)) {
        return true;
    }
    let is_token = text
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"-_=+/.".contains(&byte));
    let class = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
    let letters = Vec::from_iter(text.bytes().filter(u8::is_ascii_alphanumeric));
    let changes = letters
        .windows(2)
        .filter(|pair| class(&pair[0]) != class(&pair[1]))
        .count();
    let least_changes = if has_digit(text) {
        3
    } else {
        letters.len() * 2 / 5
    };
    is_token && letters.len() >= SHORTEST && changes >= least_changes
}

/// The runs of letters, digits, `_` and `-` in a text.
pub fn tokens(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    let parts =
        text.split(|character: char| !character.is_alphanumeric() && !"_-".contains(character));
    parts.filter(|part| !part.is_empty())
}
