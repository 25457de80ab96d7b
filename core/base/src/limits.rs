//! The limits that users meet, and those that several modules share.
//!
//! None of them can be changed at run time.

use crate::prelude::*;

const MIB: u64 = 1 << 20;

/// The largest capture, before and after inflation.
pub const CAPTURE_BYTES: u64 = 8 * 1024 * MIB;

/// The largest capture whose complete Evidence is returned inline.
pub const INLINE_CAPTURE_BYTES: u64 = 32 * MIB;

/// The largest inline Evidence, whether of an inspection or of a view.
pub const INLINE_EVIDENCE_BYTES: u64 = 96 * MIB;

/// The largest request, as text: inline Evidence, and the arguments around it.
pub const REQUEST_BYTES: u64 = INLINE_EVIDENCE_BYTES + MIB;

/// How many arrays and objects may be open at once in a capture.
pub const NESTING: usize = 64;

/// How many arrays and objects may be open at once in Evidence.
///
/// One level of XML becomes two of JSON, and a few more levels wrap each record.
pub const EVIDENCE_NESTING: usize = 2 * NESTING + 8;

/// The largest container that a summary repeats, as JSON text.
pub const SUMMARY_CONTAINER_BYTES: usize = 16 * 1024;

/// All that a 32-bit wasm engine can address. A higher memory limit gives it no more.
pub const WASM_MEMORY_MIB: u64 = 4096;

/// The most that one body, or one WebSocket's messages together, may inflate to.
pub const INFLATED_BYTES: usize = 32 << 20;

/// How many codings one body may have on top of each other.
pub const CODINGS: usize = 8;

/// The largest text or protobuf body that is laid out for reading. A larger one is shown as it is.
pub const RENDERED_BYTES: usize = 4 << 20;

/// Once a laid-out body has reached this size, the rest of it is not indented.
pub const INDENTED_BYTES: usize = 12 << 20;

/// How many messages of one body or one WebSocket are shown, and how many values of one protobuf
/// body are named.
pub const SHOWN_MESSAGES: usize = 100_000;

/// How many fields of a body's trailers are shown. All are searched for credentials.
pub const TRAILER_FIELDS: usize = 1000;

/// How much memory the open connections of a packet capture, or the open requests of a NetLog, may take.
pub const OPEN_CONNECTIONS_BYTES: usize = 48 << 20;

/// How many calls may be under way on one connection of a packet capture.
pub const OPEN_CALLS: usize = 1024;

/// The most that the headers of one exchange in a packet capture may have.
pub const HEAD_BYTES: usize = 1 << 20;

/// The largest WebSocket message in a packet capture or a NetLog.
pub const MESSAGE_BYTES: usize = 16 << 20;

/// The largest key log, together with the secrets in a pcapng.
pub const KEY_LOG_BYTES: u64 = 32 * MIB;

/// The largest descriptor set or `.proto` file.
pub const SCHEMA_BYTES: u64 = 32 * MIB;

/// How many places are listed for one deviation.
pub const DEVIATION_POINTERS: usize = 5;

/// How many records are named for one finding or one group of calls.
pub const CITED_RECORDS: usize = 100;

/// Past this many findings of secrets, further ones are grouped without their names.
pub const FINDINGS: usize = 10_000;

/// The largest body that an application's state is learned from, and the largest document in it.
pub const STATE_BODY_BYTES: usize = 256 * 1024;

/// The largest body that a stand-in's model is learned from.
pub const MODEL_BODY_BYTES: usize = 4 << 20;

/// How much memory the recorded calls that a model is learned from may take as values.
pub const MODEL_BYTES: usize = 56 << 20;

/// The largest state of a stand-in, as a document.
pub const STATE_DOCUMENT_BYTES: usize = 32 << 20;

/// A stand-in whose tools take more than this to list serves only recordings.
pub const CATALOG_BYTES: usize = 1 << 20;

/// A request line with more query parameters than this is left unexplained.
pub const QUERY_PARAMETERS: usize = 12;

/// How many combinations of roles for its query parameters are tried for one request line: enough for
/// each of the most parameters to have two roles that differ in effect.
pub const QUERY_COMBINATIONS: usize = 1 << QUERY_PARAMETERS;

/// How many entities may be looked at, in all, to learn what queries do.
pub const QUERY_EFFORT: usize = 50_000_000;

/// The longest filter.
pub const FILTER_BYTES: usize = 16 * 1024;

/// The most that one regular expression of a filter may compile to.
pub const REGEX_BYTES: usize = 2 << 20;

/// Refuses a capture whose size, as stored or inflated, is past [`CAPTURE_BYTES`].
pub fn check_capture(bytes: u64) -> Result<()> {
    let remedy = "The limit of 8 GiB is fixed. Export the capture in parts.";
    check_size(bytes, CAPTURE_BYTES, "any capture", remedy)
}

/// Refuses a capture whose size, as stored or inflated, is past [`INLINE_CAPTURE_BYTES`].
pub fn check_inline_capture(bytes: u64) -> Result<()> {
    let purpose = "complete inline Evidence";
    let remedy = "Ask for a summary (--detail summary), which takes up to 8 GiB. Then page the \
                  records with views, or write the Evidence to a file (--evidence-output).";
    check_size(bytes, INLINE_CAPTURE_BYTES, purpose, remedy)
}

fn check_size(bytes: u64, limit: u64, purpose: &str, remedy: &str) -> Result<()> {
    if bytes <= limit {
        return Ok(());
    }
    let reason =
        format!("is larger, as stored or inflated, than the limit of {limit} bytes for {purpose}");
    Err(Error::argument("capture_path", reason, remedy).fact("limit_bytes", limit))
}

/// Counts the memory that one result takes, up to [`INLINE_EVIDENCE_BYTES`].
///
/// Callers charge estimates, so that a result that grows too large fails with a useful error. The
/// hard limit is the sandbox's.
pub struct Budget {
    remaining_bytes: u64,
    subject: &'static str,
    remedy: &'static str,
}

impl Budget {
    /// A full budget. `subject` starts the message of its error, as in `the facts of these calls`.
    pub fn new(subject: &'static str, remedy: &'static str) -> Self {
        Self {
            remaining_bytes: INLINE_EVIDENCE_BYTES,
            subject,
            remedy,
        }
    }

    /// Takes `bytes` from the budget, or fails and takes nothing if fewer remain.
    pub fn charge(&mut self, bytes: usize) -> Result<()> {
        let Some(remaining) = self.remaining_bytes.checked_sub(bytes as u64) else {
            return Err(self.exhausted());
        };
        self.remaining_bytes = remaining;
        Ok(())
    }

    fn exhausted(&self) -> Error {
        let message = format!(
            "{} would take more than the fixed budget of {INLINE_EVIDENCE_BYTES} bytes",
            self.subject
        );
        Error::new(Code::ResourceConstraint, message, self.remedy)
            .fact("limit_bytes", INLINE_EVIDENCE_BYTES)
    }
}
