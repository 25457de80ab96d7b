//! From a file to records without credentials, and from records to Evidence and back.
//!
//! Nothing here opens a file itself: all input and output goes through the host's `World`.
//!
//! Data flows through the modules in this order, and each imports only from those above it.
//!
//! | Module | Takes | Gives |
//! | --- | --- | --- |
//! | [`layers`] | a body's bytes | what is inside its chunks, compression and frames |
//! | [`exchange`] | what a format reads from a record | one HTTP model for every format |
//! | [`value`] | JSON text | values that outlive their record |
//! | [`protocols`] | an exchange | the operation that it names, and an error under a 2xx |
//! | `positions` | nothing | the types with which a format says where its credentials are |
//! | [`scanning`] | a file | its content without gzip or ZIP, and the parts that all readers share |
//! | [`formats`] | that content | validated raw records, and an index of them |
//! | [`redaction`] | a raw record | a [`Record`](redaction::Record), which nothing else can make |
//! | [`capture`] | a file and a gate | an open capture, from which any record can be read |
//! | [`skim`] | a HAR | its records in one quick pass, with no index |
//! | [`initiator`] | a record | its page, and what started its request |
//! | [`rows`] | a record | its headline |
//! | [`served_by`] | a HAR entry | whether the cache or a service worker answered |
//! | [`transfer`] | a record | the bytes of its response on the wire |
//! | [`decoded_size`] | a response | the length of its body without compression |
//! | [`bodies`] | a decoded body | a layout for reading |
//! | [`protobuf`] | a protobuf body | its wire facts, and its messages |
//! | [`quic`] | a qlog's records | the facts of its streams, which its Evidence holds |
//! | [`evidence`] | records | a self-authenticating document, and the records again |
//! | [`source`] | a capture or its Evidence | records, alike from both |

#![no_std]
#![forbid(unsafe_code)]
#![warn(missing_docs)]

#[macro_use]
extern crate alloc;
#[cfg(any(feature = "std", test))]
extern crate std;

pub mod bodies;
pub mod capture;
pub mod decoded_size;
pub mod evidence;
pub mod exchange;
pub mod formats;
pub mod initiator;
pub mod layers;
mod positions;
pub mod protobuf;
pub mod protocols;
pub mod quic;
pub mod redaction;
pub mod rows;
pub mod scanning;
pub mod served_by;
pub mod skim;
pub mod source;
pub mod transfer;
pub mod value;
