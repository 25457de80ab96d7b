//! What the core and a plugin say to each other.
//!
//! The core sends a [`Call`], the host runs the plugin, and a [`Reply`] comes back. The types
//! mirror the contract in `wasm/wit/plugin.wit`.
//!
//! Invariant: no reply is trusted. The code that uses one checks it, bounds its size, and treats
//! what it says as plain text.

mod har;

pub use har::har_frame;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::prelude::*;

/// How much of the start of a body or a file a plugin is shown, to say whether it can read it.
pub const HEAD_BYTES: usize = 4096;

/// A plugin, as Evidence names it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    /// What it calls itself.
    pub name: String,
    /// The version that it claims.
    pub version: String,
    /// The digest of its file. Unlike the name and the version, this is not the plugin's own claim.
    pub sha256: String,
}

/// What a plugin can be.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// It makes bodies readable.
    Decoder,
    /// It reads another capture format.
    Importer,
    /// It finds things in a capture.
    Analyzer,
}

/// A request or a response.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Message {
    /// The protocol version, such as `HTTP/1.1`.
    pub version: Option<String>,
    /// Each header's name and value, in order and with any repeats.
    pub headers: Vec<(String, String)>,
    /// The body, without chunking. `None` means that it is not known, rather than empty.
    pub body: Option<Vec<u8>>,
}

/// A request and its response.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Exchange {
    /// When it began, as in `2026-01-05T09:00:00Z`.
    pub started: Option<String>,
    /// How long it took, in milliseconds.
    pub time_ms: Option<f64>,
    /// The request's method.
    pub method: String,
    /// The request's URL, with its scheme and host.
    pub url: String,
    /// The request.
    pub request: Message,
    /// The response's status, if a response came.
    pub status: Option<u16>,
    /// The response, if one came.
    pub response: Option<Message>,
}

/// How much a finding matters. The most severe sorts first.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// Something is wrong.
    Error,
    /// Something may be wrong.
    Warning,
    /// Something is worth knowing.
    Info,
}

/// What an analyzer found.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Finding {
    /// A short name for this kind of finding, such as `missing-compression`.
    pub rule: String,
    /// How much it matters.
    pub severity: Severity,
    /// What was found, for a person to read.
    pub message: String,
    /// The records that show it.
    pub record_ordinals: Vec<u64>,
}

/// A function of the plugin contract, with its arguments.
#[derive(Debug, Serialize, Deserialize)]
pub enum Call {
    /// Asks a decoder whether a body is of its format.
    Fits {
        /// `type/subtype` in lower case, or empty.
        content_type: String,
        /// The start of the body: at most 4 KiB.
        head: Vec<u8>,
    },
    /// Asks a decoder to make a body readable.
    Decode {
        /// `type/subtype` in lower case, or empty.
        content_type: String,
        /// The whole body.
        body: Vec<u8>,
    },
    /// Asks an importer whether a file that starts with these bytes is of its format.
    Recognizes(Vec<u8>),
    /// Gives an importer the next slice of the file, and asks for the exchanges that are now whole.
    Feed(Vec<u8>),
    /// Tells an importer that the file has ended, and asks for the remaining exchanges.
    FinishImport,
    /// Shows an analyzer the exchange of the record with this ordinal.
    Observe(u64, Box<Exchange>),
    /// Tells an analyzer that it has seen every exchange, and asks for its findings.
    FinishAnalysis,
}

/// What came of a [`Call`].
#[derive(Debug, Serialize, Deserialize)]
pub enum Reply {
    /// The call has no result, or the plugin cannot read the body or the file that it was offered.
    None,
    /// The plugin can read it. A decoder gives `true` if it knows that from the content type, and
    /// `false` if it guesses from the bytes.
    Suits(bool),
    /// A decoded body, as lines of text.
    Text(String),
    /// A decoded body, as text that the plugin claims is JSON.
    Json(String),
    /// What an importer has read.
    Exchanges(Vec<Exchange>),
    /// What an analyzer has found.
    Findings(Vec<Finding>),
    /// The plugin returned an error, in these words.
    Declined(String),
    /// The plugin did not return. The host says what it did instead, such as `ran out of time`.
    Failed(String),
}
