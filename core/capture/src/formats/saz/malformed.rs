//! The error of the parsers for a session's messages and metadata. It never quotes their bytes.

/// Where and how a member of the archive is malformed.
pub(super) struct Malformed {
    /// The byte in the member.
    pub offset: usize,
    /// The words before `at byte N` in the message, as in `a malformed status line`.
    pub reason: &'static str,
}

impl Malformed {
    pub fn at(offset: usize, reason: &'static str) -> Self {
        Self { offset, reason }
    }
}
