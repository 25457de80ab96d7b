//! The public API, which programs outside this repository are written against.
//!
//! Most of it is the inner crates' own types under a stable path. Where an inner type has to grow and
//! its released form cannot, as an enum that users match on, the released form is kept here with a
//! conversion. `tests/released` fails to compile if a path or a signature changes.
//!
//! Invariant: nothing else in the core imports from here.

mod arguments;
mod conversation;
mod convert;
pub mod paths;
mod reading;
mod request;
mod results;
mod rows;
mod secrets;
mod serving;
mod session;
mod shown;
mod standin;
mod views;
mod with_rows;
mod world;
