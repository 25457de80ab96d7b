//! What is worked out from records for a person: matches, figures, differences, secrets and copies.
//!
//! Each module imports only from those above it in this table.
//!
//! | Module | Takes | Gives |
//! | --- | --- | --- |
//! | [`search`] | a record | each text in it, through every coding |
//! | [`wording`] | a call or a place | what a person reads of it |
//! | [`filter`] | a query and a record | whether they match |
//! | [`secrets`] | records, twice | where their secrets are, and their texts without them |
//! | [`triage`] | records | figures, the trail of a value, differences |
//! | [`export`] | records | a HAR, or a curl command |
//! | [`passes`] | a source | each of these for all of its records |

#![no_std]
#![forbid(unsafe_code)]
#![warn(missing_docs)]

#[macro_use]
extern crate alloc;
#[cfg(feature = "cli")]
extern crate std;

pub mod export;
pub mod filter;
pub mod passes;
pub mod search;
pub mod secrets;
pub mod triage;
pub mod wording;
