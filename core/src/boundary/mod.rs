//! What the front ends in this repository call: the binary, the engine, the npm package and the viewer.
//!
//! They are built together with it, so it may change with them. Other programs use the paths at the
//! crate's root, which keep their signatures.
//!
//! | Module | Takes | Gives |
//! | --- | --- | --- |
//! | [`views`] | records | what a person or an agent asked to see |
//! | [`operations`] | a request | its result, written to the world |
//! | [`session`] | a file | its table, and answers to a viewer's queries |
//! | [`brief`] | a file | short answers to an agent's questions |

pub mod brief;
pub mod operations;
pub mod session;
pub mod views;
