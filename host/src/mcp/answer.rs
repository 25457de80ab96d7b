//! Turns a result or an error into a tool's answer.
//!
//! The core words its errors for the command line. Here they are reworded for an agent, which has no flags.

use afterwire_base::error::{Code, Error};
use afterwire_base::wording;
use afterwire_capture::redaction::Declared;
use rmcp::model::{CallToolResult, ContentBlock};
use serde::Deserialize;
use serde_json::{Value, json};

use super::limits::MEMORY_SETTING;

/// Each flag that a remedy may name, with what an agent has in its place.
const FLAG_REPLACEMENTS: &[(&str, &str)] = &[
    ("--lenient", r#"validation: "lenient""#),
    ("--detail summary", r#"detail: "summary""#),
    ("--engine native", "a server that runs the native engine"),
    ("--decompress", "decompress"),
    ("--record", "record_ordinals"),
    ("--evidence-output", "export_evidence"),
    (
        "--memory-mib",
        "capture.decoder_old_generation_mib with update_analysis_settings",
    ),
    (
        "--timeout-ms",
        "capture.timeout_ms with update_analysis_settings",
    ),
];

/// The answer with a JSON result: as structured content, and as text for a client that takes only that.
pub fn success(output: &[u8]) -> CallToolResult {
    let json = output.trim_ascii_end();
    let mut parser = serde_json::Deserializer::from_slice(json);
    // Evidence nests a little deeper than serde_json allows, and the core has bounded its depth.
    parser.disable_recursion_limit();
    let structured = Value::deserialize(&mut parser).ok();

    let text = ContentBlock::text(String::from_utf8_lossy(json));
    let mut answer = CallToolResult::success(vec![text]);
    answer.structured_content = structured;
    answer
}

/// The answer of an everyday tool: JSON as text only, since structured content would double it.
///
/// One that is past the response `budget` is refused, with `advice` on how to ask for less.
pub fn brief(json: &str, budget: u64, advice: &str) -> CallToolResult {
    let escaped = wording::json(json.as_bytes());
    if escaped.len() as u64 > budget {
        return failure(past_budget(escaped.len(), budget, advice), &[]);
    }
    CallToolResult::success(vec![ContentBlock::text(String::from_utf8_lossy(&escaped))])
}

/// The answer with an error, which names no flag and repeats none of the `sensitive_values`.
pub fn failure(mut error: Error, sensitive_values: &[String]) -> CallToolResult {
    let remedy = &mut error.remediation.action;
    for (flag, replacement) in FLAG_REPLACEMENTS {
        *remedy = remedy.replace(flag, replacement);
    }
    // Only the error for exhausted memory has this fact, where it is `--memory-mib`.
    if let Some(setting) = error.details.facts.get_mut("setting") {
        *setting = MEMORY_SETTING.into();
    }
    let error = Declared(sensitive_values).error(error);
    CallToolResult::structured_error(json!({"error": error}))
}

/// What Evidence a call returns, which decides how to ask for less of it.
#[derive(Clone, Copy)]
pub enum EvidenceKind {
    /// The complete Evidence of a capture.
    Inspection,
    Summary,
    View,
}

/// The error for a result of `bytes` that is past the response budget.
/// `retained_id` is the Evidence from which the agent can still get what it wanted.
pub fn too_large(
    kind: EvidenceKind,
    bytes: usize,
    budget: u64,
    retained_id: Option<&str>,
) -> Error {
    let advice = match kind {
        EvidenceKind::Inspection => {
            r#"Ask for detail "summary", then for views a smaller page at a time"#
        }
        EvidenceKind::Summary => "Ask for views of it",
        EvidenceKind::View => {
            "Ask for a smaller page (limit), or for the view of a summary with fewer record_ordinals"
        }
    };
    let error = past_budget(bytes, budget, advice);
    let Some(id) = retained_id else {
        return error;
    };
    let remedy = format!(
        "{} The Evidence is retained as {id}, which export_evidence writes to a file.",
        error.remediation.action
    );
    error.remedy(remedy).after_evidence(id)
}

fn past_budget(bytes: usize, budget: u64, advice: &str) -> Error {
    let message =
        format!("the result has {bytes} bytes, more than the response budget of {budget}");
    let remedy = format!("{advice}, or raise mcp.response_bytes with update_analysis_settings.");
    Error::new(Code::ResourceConstraint, message, remedy)
        .fact("bytes", bytes)
        .fact("limit_bytes", budget)
}

/// Adds a second text that names the captures which the call evicted, if there are any.
///
/// It cannot be a member of the result: the id of Evidence is a hash of its content.
pub fn with_evictions(mut answer: CallToolResult, evicted_ids: &[String]) -> CallToolResult {
    if !evicted_ids.is_empty() {
        let note = "These captures are no longer retained. Inspect one again to view it.";
        let notice = json!({"evicted": evicted_ids, "note": note});
        answer.content.push(ContentBlock::text(notice.to_string()));
    }
    answer
}
