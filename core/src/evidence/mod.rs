//! Evidence: a JSON document that says what was observed in which file, and whose id authenticates it.
//!
//! It is written in one pass and read back one record at a time, so its size is no obstacle.

mod authenticate;
mod decoding;
mod document;
mod envelope;
mod index;
mod inspection;
mod qlog;
mod report;
mod restore;
mod scenario;
mod stored;

pub(crate) use authenticate::authenticate;
pub(crate) use decoding::Decoding;
pub(crate) use document::Document;
pub(crate) use envelope::Parent;
pub use envelope::{Artifact, CaptureFacts, Confidence, Envelope};
pub(crate) use inspection::{Inspection, Origin};
pub(crate) use report::report;
pub use scenario::{Blocked, NetworkContent, Visit};
pub(crate) use stored::Stored;
