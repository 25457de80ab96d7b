//! Reads JSON into a [tree](crate::tree), and writes a tree as JSON.
//!
//! Captures need what serde_json does not give: byte offsets, number spellings, duplicate names and
//! lone surrogates. This reader serves every JSON capture format and Evidence. All else uses serde.
//!
//! | To | Use |
//! | --- | --- |
//! | Read text that is in memory | [`parse()`] |
//! | Read a file one value at a time | [`Stream`] |
//! | Read a file's records, and keep what is around them | [`outline()`] |
//! | Write a tree | [`write()`], [`to_string`] |
//! | Go between our serde types and text or trees | [`serialize`], [`to_tree`], [`from_tree`] |

mod fault;
mod long_list;
mod outline;
mod parse;
mod scan;
mod stream;
mod typed;
mod write;

pub use long_list::LongLists;
pub use outline::{Outline, Skip, Step, outline, outline_skipping};
pub use parse::parse;
pub use scan::string_length;
pub use stream::{Item, Stream};
pub use typed::{from_tree, serialize, serialize_into, to_tree};
pub use write::{Style, to_exact_string, to_string, write};
