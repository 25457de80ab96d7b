//! The budgets that users meet, and those that several modules share. None of them has a runtime override.

use crate::prelude::*;

const MIB: u64 = 1 << 20;

/// The largest capture, before and after inflation.
pub const CAPTURE_BYTES: u64 = 8 * 1024 * MIB;

/// The largest capture whose complete Evidence is returned inline.
pub const INLINE_CAPTURE_BYTES: u64 = 32 * MIB;

/// The largest inline Evidence, whether of an inspection or of a view.
pub const INLINE_EVIDENCE_BYTES: u64 = 96 * MIB;

/// How many arrays and objects may be open at once in a capture.
pub const NESTING: usize = 64;

/// The nesting of an Evidence file, in which a level of XML takes two and a few more wrap each record.
pub const EVIDENCE_NESTING: usize = 2 * NESTING + 8;

/// The largest container that a summary repeats, as JSON text.
pub const SUMMARY_CONTAINER_BYTES: usize = 16 * 1024;

/// The most that one body, or one WebSocket's messages together, may inflate to.
pub const INFLATED_BYTES: usize = 32 << 20;

/// How many codings one body may have on top of each other.
pub const CODINGS: usize = 8;

/// The largest text or protobuf body that is laid out for reading. A larger one is given as it is.
pub const RENDERED_BYTES: usize = 4 << 20;

/// Past this size a layout goes on without indentation.
pub const INDENTED_BYTES: usize = 12 << 20;

/// How many messages of one body or one WebSocket are shown, and how many values of one protobuf body are named.
pub const SHOWN_MESSAGES: usize = 100_000;

/// How many fields of a body's trailers are shown. All are searched for credentials.
pub const TRAILER_FIELDS: usize = 1000;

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

/// The largest state of a stand-in, as a document.
pub const STATE_DOCUMENT_BYTES: usize = 32 << 20;

/// A stand-in whose tools take more than this to list serves only recordings.
pub const CATALOG_BYTES: usize = 1 << 20;

/// A request line with more query parameters than this is left unexplained.
pub const QUERY_PARAMETERS: usize = 12;

/// How many combinations of roles are tried for one request line.
pub const QUERY_COMBINATIONS: usize = 64;

/// How many entities may be looked at, in all, to learn what queries do.
pub const QUERY_EFFORT: usize = 50_000_000;

/// The longest filter.
pub const FILTER_BYTES: usize = 16 * 1024;

/// The most that one of its regular expressions may compile to.
pub const REGEX_BYTES: usize = 2 << 20;

/// Refuses a capture that has reached this size, as stored or inflated, if that is past [`CAPTURE_BYTES`].
pub fn check_capture(bytes: u64) -> Result<()> {
    check(
        bytes,
        CAPTURE_BYTES,
        "any capture",
        "The limit of 8 GiB is fixed. Export the capture in parts.",
    )
}

/// The same for [`INLINE_CAPTURE_BYTES`].
pub fn check_inline_capture(bytes: u64) -> Result<()> {
    let remedy = "Ask for a summary (--detail summary), which takes up to 8 GiB. Then page the records with views, or \
                  write the Evidence to a file (--evidence-output).";
    check(
        bytes,
        INLINE_CAPTURE_BYTES,
        "complete inline Evidence",
        remedy,
    )
}

fn check(bytes: u64, limit: u64, what: &str, remedy: &str) -> Result<()> {
    if bytes <= limit {
        return Ok(());
    }
    let reason =
        format!("is larger, as stored or inflated, than the limit of {limit} bytes for {what}");
    Err(Error::argument("capture_path", reason, remedy).fact("limit_bytes", limit))
}

/// What is left of the room for what one result keeps in memory. It is an estimate; the sandbox is the hard limit.
pub struct Budget {
    left: u64,
    what: &'static str,
    remedy: &'static str,
}

impl Budget {
    pub fn new(what: &'static str, remedy: &'static str) -> Self {
        Self {
            left: INLINE_EVIDENCE_BYTES,
            what,
            remedy,
        }
    }

    pub fn charge(&mut self, bytes: usize) -> Result<()> {
        self.left = self.left.checked_sub(bytes as u64).ok_or_else(|| {
            let message = format!(
                "{} would take more than the fixed budget of {INLINE_EVIDENCE_BYTES} bytes",
                self.what
            );
            Error::new(Code::ResourceConstraint, message, self.remedy)
                .fact("limit_bytes", INLINE_EVIDENCE_BYTES)
        })?;
        Ok(())
    }
}

/// The most that a request may have as text: inline Evidence, and what is around it.
pub const REQUEST_BYTES: u64 = INLINE_EVIDENCE_BYTES + (1 << 20);
