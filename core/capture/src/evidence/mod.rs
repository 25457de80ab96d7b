//! Evidence: a JSON document that says what was observed in which file, and whose id shows any later change.
//!
//! [`Inspection`] writes it from a capture in one pass. [`EvidenceReader`] checks it against its
//! id, and reads it back. Neither holds more than one record in memory. `docs/evidence.md`
//! describes the format.
//!
//! | Step | Writing | Reading |
//! | --- | --- | --- |
//! | The whole | `inspection` | `stored` |
//! | The members around the result, and the id | `envelope`, `document` | `authenticate` |
//! | One record | `report`, `decoding` | `restore` |
//!
//! Evidence is a stored format. The names and the order of its members are part of its bytes.

mod artifact;
mod authenticate;
mod blame;
mod decoding;
mod document;
mod envelope;
mod facts;
mod index;
mod inspection;
mod qlog;
mod report;
mod restore;
mod scenario;
mod stored;

pub use artifact::Artifact;
pub use authenticate::authenticate;
pub use blame::blame_evidence_file;
pub use decoding::Decoding;
pub use document::Document;
pub use envelope::{Confidence, Envelope};
pub use facts::{CaptureFacts, Parent};
pub use inspection::{Inspection, Origin};
pub(crate) use report::record_to_evidence;
pub use scenario::{Blocked, NetworkContent, Visit};
pub use stored::EvidenceReader;

/// Rises when Evidence changes in a way that an older reader would misread.
const FORMAT_VERSION: u64 = 1;

/// The `predicate_type` of a capture's complete Evidence, as opposed to that of a summary or a view.
const INSPECTION_PREDICATE_TYPE: &str = "afterwire.web-network-capture";

/// The remedy for Evidence that was changed or damaged.
const INSPECT_AGAIN: &str = "Inspect the capture again, and keep the Evidence as it is written.";
