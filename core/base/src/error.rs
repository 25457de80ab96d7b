//! The one error type: a code for programs, a message and a remedy for people, and the place.
//!
//! Invariant: an error never quotes a captured value. It names positions only.

use alloc::borrow::{Cow, ToOwned};
use alloc::boxed::Box;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt;

use serde::{Deserialize, Serialize};

/// The result of anything in Afterwire that can fail.
pub type Result<T, E = Error> = core::result::Result<T, E>;

/// What went wrong, for a program to act on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    /// An argument or an input file is malformed.
    InvalidRequest,
    /// A setting is out of range.
    ConfigurationInvalid,
    /// The system refused access to a file.
    AccessDenied,
    /// An engine or a program that the work needs cannot be started.
    ProviderUnavailable,
    /// The input changed while it was being read.
    ArtifactChanged,
    /// Evidence does not match its id.
    EvidenceIntegrityMismatch,
    /// The deadline passed.
    ProviderTimeout,
    /// The work failed for a reason outside the input.
    ExecutionFailure,
    /// An engine or a program answered with something unreadable.
    UnreadableOutput,
    /// A private file or process could not be removed.
    CleanupIncomplete,
    /// The input is sound, but the operation does not apply to it.
    UnsupportedTarget,
    /// A memory or size budget ran out.
    ResourceConstraint,
    /// The caller stopped the work.
    Cancelled,
}

impl Code {
    /// The family of the code, for callers that need not tell all codes apart.
    fn category(self) -> &'static str {
        match self {
            Self::InvalidRequest | Self::ConfigurationInvalid => "invalid_input",
            Self::AccessDenied | Self::ProviderUnavailable => "unavailable",
            Self::ArtifactChanged | Self::EvidenceIntegrityMismatch => "integrity_mismatch",
            Self::ProviderTimeout => "timeout",
            Self::ExecutionFailure | Self::UnreadableOutput | Self::CleanupIncomplete => {
                "execution_failure"
            }
            Self::UnsupportedTarget => "unsupported_target",
            Self::ResourceConstraint => "resource_constraint",
            Self::Cancelled => "cancelled",
        }
    }

    /// Whether the same request may succeed when repeated.
    fn is_retryable(self) -> bool {
        match self {
            Self::ProviderUnavailable
            | Self::ArtifactChanged
            | Self::ProviderTimeout
            | Self::Cancelled => true,
            Self::InvalidRequest
            | Self::ConfigurationInvalid
            | Self::AccessDenied
            | Self::EvidenceIntegrityMismatch
            | Self::ExecutionFailure
            | Self::UnreadableOutput
            | Self::CleanupIncomplete
            | Self::UnsupportedTarget
            | Self::ResourceConstraint => false,
        }
    }
}

/// A failure. It serializes as the `error` member that callers receive.
///
/// It dereferences to its [`Report`], which is boxed so that a `Result` stays small.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Error(Box<Report>);

/// The members of an [`Error`].
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// What went wrong.
    pub code: Code,
    /// The family of the code.
    pub category: Cow<'static, str>,
    /// What went wrong, in a sentence.
    pub message: String,
    /// Whether the same request may succeed when repeated.
    pub retryable: bool,
    /// What to do next.
    pub remediation: Remediation,
    /// Places and figures.
    pub details: Details,
}

/// The way forward from an error.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Remediation {
    /// What to do, in a sentence.
    pub action: String,
}

/// The machine-readable part of an error.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Details {
    /// Each faulty place in the input.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub issues: Vec<Issue>,
    /// Members that depend on the code, such as `byte_offset` or a limit.
    #[serde(flatten)]
    pub facts: serde_json::Map<String, serde_json::Value>,
}

/// One faulty place.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Issue {
    /// An argument's name, a JSON pointer into the input, or an archive member.
    pub path: String,
    /// What is wrong there.
    pub reason: String,
}

impl Error {
    /// An error with no details yet.
    pub fn new(code: Code, message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self(Box::new(Report {
            code,
            category: code.category().into(),
            message: message.into(),
            retryable: code.is_retryable(),
            remediation: Remediation {
                action: remedy.into(),
            },
            details: Details::default(),
        }))
    }

    /// An argument that cannot be used. The message is its name and then `reason`, as in
    /// `origin names no origin that the capture called`.
    pub fn argument(name: &str, reason: impl fmt::Display, remedy: impl Into<String>) -> Self {
        let message = format!("{name} {reason}");
        Self::new(Code::InvalidRequest, message, remedy).issue(name, reason)
    }

    /// A setting that cannot be used. The message is its name and then `reason`.
    pub fn setting(name: &str, reason: impl fmt::Display, remedy: impl Into<String>) -> Self {
        let message = format!("{name} {reason}");
        Self::new(Code::ConfigurationInvalid, message, remedy).issue(name, reason)
    }

    /// Input that is malformed at byte `offset`, as in
    /// `invalid UTF-8 at byte 7, in /log/entries/0`.
    ///
    /// `path` is the JSON pointer or archive member that holds the byte. If it is empty, the issue
    /// names the capture as a whole.
    pub fn malformed(path: &str, offset: u64, reason: impl fmt::Display, remedy: &str) -> Self {
        let reason = format!("{reason} at byte {offset}");
        let (message, issue_path) = if path.is_empty() {
            (reason.clone(), "capture_path")
        } else {
            (format!("{reason}, in {path}"), path)
        };
        Self::new(Code::InvalidRequest, message, remedy)
            .issue(issue_path, reason)
            .fact("byte_offset", offset)
    }

    /// A file that ends at `offset`, before its last record does.
    pub fn truncated(path: &str, offset: u64) -> Self {
        let remedy = "Export or copy the capture again. Lenient validation (--lenient) reads the \
                      records that are complete.";
        Self::malformed(path, offset, "the file is cut short: it ends", remedy)
            .fact("truncated", true)
    }

    /// The same error, for a file that is damaged before its first complete record.
    ///
    /// Lenient validation would read nothing from such a file, so the remedy does not suggest it.
    pub fn before_any_record(self) -> Self {
        if self.code == Code::InvalidRequest {
            self.remedy("Export or copy the capture again.")
        } else {
            self
        }
    }

    /// Whether [`Error::truncated`] made this error.
    pub fn is_truncation(&self) -> bool {
        self.details.facts.contains_key("truncated")
    }

    /// Adds a faulty place.
    pub fn issue(mut self, path: impl Into<String>, reason: impl fmt::Display) -> Self {
        self.details.issues.push(Issue {
            path: path.into(),
            reason: reason.to_string(),
        });
        self
    }

    /// Adds a member to the details.
    pub fn fact(mut self, name: &str, value: impl Into<serde_json::Value>) -> Self {
        self.details.facts.insert(name.to_owned(), value.into());
        self
    }

    /// The same error, with `argument` as the path of every issue.
    pub fn for_argument(mut self, argument: &str) -> Self {
        for issue in &mut self.details.issues {
            argument.clone_into(&mut issue.path);
        }
        self
    }

    /// The same error, from an operation that failed after it had
    /// [sealed](crate::world::World::seal) the Evidence with this id.
    pub fn after_evidence(self, id: &str) -> Self {
        self.fact("partial_evidence_id", id)
    }

    /// Replaces the remedy, for a caller that knows a better one.
    pub fn remedy(mut self, action: impl Into<String>) -> Self {
        self.remediation.action = action.into();
        self
    }
}

impl core::ops::Deref for Error {
    type Target = Report;

    fn deref(&self) -> &Report {
        &self.0
    }
}

impl core::ops::DerefMut for Error {
    fn deref_mut(&mut self) -> &mut Report {
        &mut self.0
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl core::error::Error for Error {}
