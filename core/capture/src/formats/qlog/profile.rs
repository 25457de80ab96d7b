//! Decides whether a qlog is of the *profile*: one JSON document of version 0.3, as aioquic 1.5
//! writes it.
//!
//! Only the top of the file counts, never its events. Strict validation refuses any other qlog as
//! unsupported, not as malformed.

use afterwire_base::prelude::*;
use afterwire_base::tree::Value;

use super::container::Serialization;
use crate::scanning::Validation;
use crate::scanning::deviation::{Deviations, FixedRule};

const OTHER_PROFILE: FixedRule = FixedRule::without_reason("qlog:other-profile");

/// One way in which a qlog is not of the profile.
pub(super) struct Mismatch {
    pointer: &'static str,
    reason: &'static str,
}

/// Found as soon as the first record is read, before the header is looked at.
pub(super) const IS_SEQUENCE: Mismatch = Mismatch {
    pointer: "/qlog_format",
    reason: "the file is a JSON sequence",
};

const OTHER_VERSION: Mismatch = Mismatch {
    pointer: "/qlog_version",
    reason: "the version is not 0.3",
};

const OTHER_FORMAT: Mismatch = Mismatch {
    pointer: "/qlog_format",
    reason: "the format is not JSON",
};

/// The first way in which a qlog with these top-level members is not of the profile.
pub(super) fn find_mismatch(header: Value<'_>, serialization: Serialization) -> Option<Mismatch> {
    let is_sequence = serialization == Serialization::Sequence;
    if !header.get("qlog_version").is_text("0.3") {
        Some(OTHER_VERSION)
    } else if is_sequence || !header.get("qlog_format").is_text("JSON") {
        Some(OTHER_FORMAT)
    } else {
        None
    }
}

impl Mismatch {
    pub fn refuse_if_strict(&self, validation: Validation) -> Result<()> {
        match validation {
            Validation::Strict => Err(self.refusal()),
            Validation::Lenient => Ok(()),
        }
    }

    /// Lists the mismatch as a deviation, for a file that is read all the same.
    pub fn note_in(&self, deviations: &mut Deviations<FixedRule>) {
        deviations.note(OTHER_PROFILE, || self.pointer.to_owned());
    }

    fn refusal(&self) -> Error {
        let reason = self.reason;
        let message =
            format!("unsupported qlog profile: {reason}; strict validation reads JSON qlog 0.3");
        let remedy = "Use lenient validation (--lenient), which reads other qlogs too.";
        Error::new(Code::UnsupportedTarget, message, remedy).issue(self.pointer, reason)
    }
}
