//! Answers questions about a capture: what matches, what was slow, what differs, what is secret.
//!
//! Records that have passed redaction go in. Plain data comes out, or a copy for another tool.
//! Nothing here parses a capture's file, and nothing reaches the outside but through a `World`.
//!
//! Each module imports only from those above it in this table.
//!
//! | Module | Takes | Gives |
//! | --- | --- | --- |
//! | [`search`] | a record | each text in it, through every encoding |
//! | [`wording`] | a call or a place | the words that a person reads for it |
//! | [`filter`] | a filter and a record | whether the record matches |
//! | [`secrets`] | records, twice | where their secrets are, and their texts without them |
//! | [`triage`] | records | figures, the trail of a value, differences |
//! | [`diagnosis`] | records | why calls failed or were slow |
//! | [`export`] | records | a HAR, or a curl command |
//! | [`passes`] | a capture or Evidence | figures, differences or secrets of all its records |

#![no_std]
#![forbid(unsafe_code)]
#![warn(missing_docs)]

#[macro_use]
extern crate alloc;
#[cfg(feature = "cli")]
extern crate std;

pub mod diagnosis;
pub mod export;
pub mod filter;
pub mod passes;
pub mod search;
pub mod secrets;
pub mod triage;
pub mod wording;
