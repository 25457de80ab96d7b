//! Reads and spells text: base64, slugs, words, and whether it looks random.

use afterwire_api::words::{Format, has_digit};
use base64_simd::{Base64, STANDARD, STANDARD_NO_PAD, URL_SAFE, URL_SAFE_NO_PAD};

use crate::prelude::*;

/// Fewer letters and digits than this are too few to tell whether they are random.
const SHORTEST_RANDOM: usize = 8;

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

    /// In the order in which they are tried.
    const ALL: [Self; 4] = [
        Self {
            is_url_safe: false,
            is_padded: true,
        },
        Self {
            is_url_safe: true,
            is_padded: true,
        },
        Self {
            is_url_safe: false,
            is_padded: false,
        },
        Self::URL_SAFE,
    ];

    /// The variant in which all of `texts` hold readable text, if there are any and they do.
    pub fn detect<'t>(texts: impl IntoIterator<Item = &'t str, IntoIter: Clone>) -> Option<Self> {
        let texts = texts.into_iter();
        texts.clone().next()?;
        let decodes_all = |variant: &Self| texts.clone().all(|text| variant.decode(text).is_some());
        Self::ALL.into_iter().find(decodes_all)
    }

    pub fn encode(self, text: &str) -> String {
        self.engine().encode_to_string(text)
    }

    /// `None` unless it gives printable ASCII, which other text hardly ever does.
    pub fn decode(self, text: &str) -> Option<String> {
        let bytes = self.engine().decode_to_vec(text).ok()?;
        let is_printable = |byte: &u8| byte.is_ascii_graphic() || b" \n".contains(byte);
        if bytes.len() < 2 || !bytes.iter().all(is_printable) {
            return None;
        }
        String::from_utf8(bytes).ok()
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
    Base64Variant::detect([text])?.decode(text)
}

/// The text inside a value that is known to be base64, however short it is.
pub fn from_base64_of_any_length(text: &str) -> Option<String> {
    String::from_utf8(STANDARD.decode_to_vec(text).ok()?).ok()
}

/// `War & Peace` gives `war-peace`.
pub fn slug(text: &str) -> String {
    let lower = text.to_lowercase().replace(['\'', '’'], "");
    let parts = lower.split(|character: char| !character.is_alphanumeric());
    let words: Vec<&str> = parts.filter(|part| !part.is_empty()).collect();
    words.join("-")
}

/// Whether a machine drew this text at random: a UUID, or a run of mixed letters and digits.
pub fn is_random(text: &str) -> bool {
    if matches!(Format::detect(text), Some(Format::Uuid | Format::Hex)) {
        return true;
    }
    let is_token = text
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"-_=+/.".contains(&byte));
    // Random text often switches between digits, capitals and small letters. `camelCase` does so once a word.
    let class = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
    let letters: Vec<u8> = text.bytes().filter(u8::is_ascii_alphanumeric).collect();
    let changes = letters
        .windows(2)
        .filter(|pair| class(&pair[0]) != class(&pair[1]))
        .count();
    let least_changes = if has_digit(text) {
        3
    } else {
        letters.len() * 2 / 5
    };
    is_token && letters.len() >= SHORTEST_RANDOM && changes >= least_changes
}

/// The runs of letters, digits, `_` and `-` in a text.
pub fn tokens(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    let parts =
        text.split(|character: char| !character.is_alphanumeric() && !"_-".contains(character));
    parts.filter(|part| !part.is_empty())
}
