//! Every rule of Afterwire: how captures are read, what is kept out of results, and what is derived.
//!
//! A host implements [`World`] and calls [`run`] with a [`Request`]. The crate itself has no files,
//! sockets, clock, randomness or threads.
//!
//! Data flows through the modules in this order, and each imports only from those before it.
//! [`world`], [`plugins`] and [`wording`] stand beside the flow, and any may use them.
//!
//! | Module | Takes | Gives |
//! | --- | --- | --- |
//! | [`json`] | bytes | a [`tree`] that borrows from them |
//! | [`formats`] | a file | validated raw records, and an index of them |
//! | [`layers`] | a body's bytes | what is inside its chunks, compression and frames |
//! | [`redaction`] | a raw record | a [`Record`](redaction::Record), which nothing else can make |
//! | [`capture`] | a file and a gate | an open capture, from which any record can be read |
//! | [`exchange`] | a record | one HTTP model for every format |
//! | [`rows`] | a record | its headline |
//! | [`bodies`] | a decoded body | a layout for reading |
//! | [`protobuf`] | a protobuf body | its wire facts, and its messages |
//! | [`search`] | a record | each text in it, through every coding |
//! | [`filter`] | a query and a record | whether they match |
//! | [`quic`] | a qlog's records | the facts of its streams |
//! | [`api`] | exchanges | routes, tools and an OpenAPI document |
//! | [`state`] | exchanges, and their tools | an application's data, and checked plans to read and write it |
//! | [`secrets`] | records, twice | where their secrets are, and their texts without them |
//! | [`triage`] | records | figures, the trail of a value, differences |
//! | [`export`] | records | a HAR, or a curl command |
//! | [`evidence`] | records | a self-authenticating document, and the records again |
//! | [`views`] | records | what a person or an agent asked to see |
//! | [`standin`] | a capture, then HTTP requests | answers from the state or from recordings |
//! | [`operations`] | a request | its result, written to the world |
//! | [`session`] | a file | its table, and answers to a viewer's queries |
//! | [`wording`] | a result's figures, places and texts | what a person reads of them |

#![no_std]
#![forbid(unsafe_code)]
#![warn(missing_docs)]

#[macro_use]
extern crate alloc;
#[cfg(any(feature = "std", test))]
extern crate std;

pub mod arguments;
pub mod error;
pub mod limits;
pub mod plugins;
pub mod world;

pub mod tree;

pub mod json;

pub mod formats;

pub mod layers;

pub mod redaction;

pub mod capture;

pub mod exchange;

pub mod rows;

pub mod bodies;

pub mod protobuf;

pub mod search;

pub mod filter;

pub mod quic;

pub mod api;

pub mod state;

pub mod secrets;

pub mod triage;

pub mod export;

pub mod evidence;

pub mod views;

pub mod standin;

pub mod operations;

pub mod session;

pub mod wording;

pub use error::{Code, Error, Result};
pub use operations::{Outcome, Request, run};
pub use world::World;

/// What `std`'s prelude would bring.
mod prelude {
    pub(crate) use alloc::borrow::{Cow, ToOwned};
    pub(crate) use alloc::boxed::Box;
    pub(crate) use alloc::string::{String, ToString};
    pub(crate) use alloc::vec::Vec;

    pub(crate) use crate::error::{Code, Error, Result};
}
