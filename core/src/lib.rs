//! Every rule of Afterwire: how captures are read, what is kept out of results, and what is derived.
//!
//! A host implements [`World`] and calls [`run`] with a [`Request`]. The core itself has no files,
//! sockets, clock, randomness or threads.
//!
//! This crate is the facade. It holds the operations and the views, and gives the types of the crates
//! under it their public paths. Each crate stands on those above it in this table.
//!
//! | Crate | Holds |
//! | --- | --- |
//! | `afterwire-base` | errors, limits, the world, the tree and the JSON reader |
//! | `afterwire-capture` | formats, the gate, exchanges, bodies, protobuf and Evidence |
//! | `afterwire-api` | calls, routes, schemas and OpenAPI |
//! | `afterwire-analysis` | search, filters, figures, differences, secrets and export |
//! | `afterwire-model` | what is learned of an application's data and behaviour |
//! | `afterwire-standin` | the machine that serves that, and the plans of the standard rules |

#![no_std]
#![forbid(unsafe_code)]
#![warn(missing_docs)]

#[macro_use]
extern crate alloc;
#[cfg(feature = "cli")]
extern crate std;

#[doc(hidden)]
pub mod boundary;
mod released;

pub use error::{Code, Error, Result};
pub use operations::{Outcome, Request, run};
pub use released::paths::*;
pub use world::World;
