//! What the core and a plugin say to each other. The host runs the plugin; see `wasm/wit/plugin.wit`.
//!
//! Invariant: nothing that a plugin gives is trusted. Where it is used, it is checked, bounded and taken for text.

mod har;

pub use har::har_frame;
use serde::{Deserialize, Serialize};

use crate::prelude::*;

/// How much of a body or a file a plugin is shown, to say whether it suits.
pub const HEAD_BYTES: usize = 4096;

/// A plugin, as Evidence names it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    /// What it calls itself.
    pub name: String,
    /// The same for its version.
    pub version: String,
    /// The digest of its file, which alone proves anything.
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
#[allow(missing_docs, reason = "the contract has them")]
pub struct Message {
    pub version: Option<String>,
    pub headers: Vec<(String, String)>,
    pub body: Option<Vec<u8>>,
}

/// A request and its answer.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the contract has them")]
pub struct Exchange {
    pub started: Option<String>,
    pub time_ms: Option<f64>,
    pub method: String,
    pub url: String,
    pub request: Message,
    pub status: Option<u16>,
    pub response: Option<Message>,
}

/// How much a finding matters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the names say it")]
pub enum Severity {
    Error,
    Warning,
    Info,
}

/// What an analyzer found.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the contract has them")]
pub struct Finding {
    pub rule: String,
    pub severity: Severity,
    pub message: String,
    pub record_ordinals: Vec<u64>,
}

/// A function of the contract, with its arguments.
#[derive(Debug, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the contract has them")]
pub enum Call {
    Fits { content_type: String, head: Vec<u8> },
    Decode { content_type: String, body: Vec<u8> },
    Recognizes(Vec<u8>),
    Feed(Vec<u8>),
    FinishImport,
    Observe(u64, Box<Exchange>),
    FinishAnalysis,
}

/// What came of a call.
#[derive(Debug, Serialize, Deserialize)]
pub enum Reply {
    /// Nothing, or no.
    None,
    /// Yes, and whether the content type says so.
    Suits(bool),
    /// Lines of text.
    Text(String),
    /// What is claimed to be JSON.
    Json(String),
    /// What an importer has read.
    Exchanges(Vec<Exchange>),
    /// What an analyzer has found.
    Findings(Vec<Finding>),
    /// The plugin's own error.
    Declined(String),
    /// What it did instead of answering, such as `ran out of time`.
    Failed(String),
}
