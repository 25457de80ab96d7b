//! Decides what to retain of a job. What the job made goes in, and entries for the store come out.
//!
//! An inspection leaves the complete Evidence of its capture, even if it returns only a summary.
//! A summary or a view is Evidence too, and is retained under its own id. Any other result is not retained.

use std::io::Write;

use afterwire_base::error::Result;
use afterwire_core::boundary::operations::{Keep, Request};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::answer::EvidenceKind;
use super::store::{Entry, EntryKind};
use crate::files;
use crate::world::{Products, RetainedEvidence};

/// The Evidence that one job made.
pub struct NewEvidence {
    /// What to retain: a capture, a view, or a capture and then its summary.
    pub entries: Vec<Entry>,
    /// `None` if the job's result is no Evidence.
    pub result: Option<EvidenceResult>,
}

/// A result that is Evidence.
pub struct EvidenceResult {
    pub kind: EvidenceKind,
    /// The Evidence to point the agent to if the result is too large: for a summary its parent,
    /// and otherwise the result itself.
    pub fallback_id: String,
}

impl NewEvidence {
    /// `description` goes with the capture, if the job inspected one.
    pub fn from_job(products: &Products, description: Value) -> Self {
        let mut entries = Vec::new();
        let mut capture_id = None;
        if let Some(id) = &products.sealed_id
            && let Some(files) = &products.retained
        {
            let kind = EntryKind::Capture { description };
            entries.push(Entry::new(id.clone(), files.clone(), kind));
            capture_id = Some(id.clone());
        }

        let Some(result_id) = evidence_id(&products.output) else {
            return Self {
                entries,
                result: None,
            };
        };
        let is_the_capture = capture_id.as_ref() == Some(&result_id);
        // A view that cannot be written to a file is not retained, but can still be returned.
        if !is_the_capture && let Ok(files) = write_to_scratch_file(&products.output) {
            entries.push(Entry::new(result_id.clone(), files, EntryKind::View));
        }

        let kind = match capture_id {
            Some(_) if is_the_capture => EvidenceKind::Inspection,
            Some(_) => EvidenceKind::Summary,
            None => EvidenceKind::View,
        };
        let fallback_id = capture_id.unwrap_or(result_id);
        Self {
            entries,
            result: Some(EvidenceResult { kind, fallback_id }),
        }
    }
}

/// What an inspection was asked for, by which an agent can recognize its capture later.
/// Any other request gives an empty object.
pub fn describe_inspection(request: &Request) -> Value {
    let Request::Keep(Keep(inspect)) = request else {
        return json!({});
    };
    let has_sensitive_value = request.declared().is_in(&inspect.capture_path);
    let capture_path = (!has_sensitive_value).then_some(&inspect.capture_path);
    let selected_records = inspect.record_ordinals.as_ref().map(Vec::len);
    json!({"capture_path": capture_path, "selected_records": selected_records})
}

/// The id of a result that is Evidence.
fn evidence_id(output: &[u8]) -> Option<String> {
    #[derive(Deserialize)]
    struct Envelope {
        evidence_id: String,
        /// Required, since the result of `export_evidence` has an `evidence_id` too.
        #[serde(rename = "normalized_result")]
        _result: IgnoredAny,
    }

    let envelope: Envelope = serde_json::from_slice(output).ok()?;
    Some(envelope.evidence_id)
}

fn write_to_scratch_file(evidence: &[u8]) -> Result<RetainedEvidence> {
    let mut file = files::scratch_file()?;
    file.write_all(evidence)
        .map_err(|error| files::scratch_error(&error))?;
    Ok(RetainedEvidence {
        evidence: file.into(),
        index: None,
        memo: None,
    })
}
