//! Every budget in one place. None of them has a runtime override.

const MIB: u64 = 1 << 20;

/// The largest capture, before and after inflation.
pub const CAPTURE_BYTES: u64 = 8 * 1024 * MIB;

/// The largest capture whose complete Evidence is returned inline.
pub const INLINE_CAPTURE_BYTES: u64 = 32 * MIB;

/// The largest inline Evidence, whether of an inspection or of a view.
pub const INLINE_EVIDENCE_BYTES: u64 = 96 * MIB;

/// How many arrays and objects may be open at once in a capture.
pub const NESTING: usize = 64;

/// The nesting of an Evidence file: a capture's, and the levels that wrap a record.
pub const EVIDENCE_NESTING: usize = NESTING + 8;

/// The largest container that a summary repeats, as JSON text.
pub const SUMMARY_CONTAINER_BYTES: usize = 16 * 1024;

/// How many places are listed for one deviation.
pub const DEVIATION_POINTERS: usize = 5;
