//! What every other crate of the core stands on. It knows nothing of captures.
//!
//! Each module imports only from those above it in this table.
//!
//! | Module | Holds |
//! | --- | --- |
//! | [`error`] | the one error type |
//! | [`prelude`] | what `std`'s prelude would bring, and the error type |
//! | [`limits`] | the budgets that users meet |
//! | [`wording`] | captured text made safe to show, and figures made short |
//! | [`arguments`] | a reader of JSON arguments whose refusals quote no value |
//! | `cli` | readers of the same arguments from a command line |
//! | [`plugins`] | what the core and a plugin say to each other |
//! | [`world`] | the trait through which the core reaches files, hashes and plugins |
//! | [`tree`] | the value that every format is parsed into |
//! | [`json`] | a JSON reader and writer that keep offsets and spellings |

#![no_std]
#![forbid(unsafe_code)]
#![warn(missing_docs)]

#[macro_use]
extern crate alloc;
#[cfg(any(feature = "std", test))]
extern crate std;

pub mod arguments;
#[cfg(feature = "cli")]
pub mod cli;
pub mod error;
pub mod json;
pub mod limits;
pub mod plugins;
pub mod prelude;
pub mod tree;
pub mod wording;
pub mod world;
