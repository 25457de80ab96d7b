//! Finds things in text through URL escapes, backslash escapes, character references and base64,
//! also one inside another.
//!
//! A text and a [`Finder`] go into [`scan`], and [`Hit`]s come out whose spans are in the original
//! text. [`replace`] rewrites those spans.
//!
//! It is always the text that is decoded, never the sought value that is encoded: encoders disagree
//! on what to escape, and decoders do not.

mod base64;
mod escapes;
mod hit;
mod scan;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use self::escapes::unescape;
pub(crate) use self::hit::{Hit, replace};
pub(crate) use self::scan::{Finder, scan};

/// One layer of encoding around a text.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Encoding {
    /// Percent escapes, such as `%40`.
    Url,
    /// Backslash escapes, such as `\u0040`.
    Json,
    /// Character references, such as `&#64;`.
    Html,
    /// Base64, in the standard or the URL-safe alphabet.
    Base64,
}
