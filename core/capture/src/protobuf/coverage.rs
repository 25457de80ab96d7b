//! The `protobuf_coverage` member of Evidence, which tells a reader whether a missing fact means anything.

use serde::{Deserialize, Serialize};

/// How far the protobuf bodies of the selected records were decoded.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Coverage {
    /// Whether all of them were decoded in full.
    pub status: CoverageStatus,
    /// How many records were selected.
    pub selected_records: u64,
    /// How many of those were searched for protobuf bodies.
    pub inspected_records: u64,
    /// How many body facts there are.
    pub bodies: usize,
    /// How many frame facts there are.
    pub frames: usize,
    /// How many field facts there are.
    pub fields: usize,
}

/// Whether any protobuf facts are missing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CoverageStatus {
    /// Every protobuf body was decoded in full.
    Complete,
    /// Something was not decoded, so a field that has no fact may still have been sent.
    #[default]
    Partial,
}
