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

pub use authenticate::authenticate;
pub use decoding::Decoding;
pub use document::Document;
pub use envelope::{Artifact, CaptureFacts, Confidence, Envelope, Parent};
pub use inspection::{Inspection, Origin};
pub use report::report;
pub use scenario::{Blocked, NetworkContent, Visit};
pub use stored::Stored;
