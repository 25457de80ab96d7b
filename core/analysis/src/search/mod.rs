//! Looks for text wherever a record can hold it, and however it is encoded there.
//!
//! | Module | Goes through | Gives |
//! | --- | --- | --- |
//! | `places` | a record | each text, with where it is |
//! | `opened` | a body | each piece of it that can be read |
//! | `encodings` | one text | each match, through escapes and base64 |
//!
//! Each of them can also put other text in the place of what it gives, so what is searched and what
//! is rewritten cannot drift apart. The original is never changed: an edit makes a copy.

pub(crate) mod encodings;
mod keys;
mod opened;
mod pieces;
pub(crate) mod places;
mod runs;

pub use encodings::Encoding;
pub(crate) use keys::{Key, key_before, key_of_value};
pub(crate) use opened::{Edited, Finding, OpenedBody};
pub(crate) use pieces::Syntax;
pub use places::Place;
pub(crate) use runs::long_runs;
