//! Results and errors as a tool's answer.

use afterwire_base::error::{Code, Error};
use afterwire_capture::redaction::Declared;
use rmcp::model::{CallToolResult, ContentBlock};
use serde::Deserialize;
use serde_json::{Value, json};

const MEMORY: &str = "capture.decoder_old_generation_mib";

/// Remedies name the command line's flags. This is what an agent has in their place.
const FLAGS: &[(&str, &str)] = &[
    ("--lenient", r#"validation: "lenient""#),
    ("--detail summary", r#"detail: "summary""#),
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

/// JSON as structured content, and as text for a client that takes only that.
pub fn success(mut output: Vec<u8>) -> CallToolResult {
    output.truncate(output.trim_ascii_end().len());
    let mut json = serde_json::Deserializer::from_slice(&output);
    // Evidence nests a little deeper than serde_json expects, and the core has bounded it.
    json.disable_recursion_limit();
    let structured = Value::deserialize(&mut json);
    let mut answer =
        CallToolResult::success(vec![ContentBlock::text(String::from_utf8_lossy(&output))]);
    answer.structured_content = structured.ok();
    answer
}

pub fn failure(mut error: Error, declared: &[String]) -> CallToolResult {
    let action = &mut error.remediation.action;
    FLAGS
        .iter()
        .for_each(|(flag, argument)| *action = action.replace(flag, argument));
    if let Some(setting) = error.details.facts.get_mut("setting") {
        *setting = MEMORY.into();
    }
    CallToolResult::structured_error(json!({"error": Declared(declared).error(error)}))
}

pub const FOR_AN_INSPECTION: &str =
    r#"Ask for detail "summary", then for views a smaller page at a time"#;
pub const FOR_A_SUMMARY: &str = "Ask for views of it";
pub const FOR_A_VIEW: &str =
    "Ask for a smaller page (limit), or for the view of a summary with fewer record_ordinals";

/// The refusal of a result, with the id under which its Evidence is `retained`.
pub fn too_large(bytes: usize, limit: u64, advice: &str, retained: Option<&String>) -> Error {
    let message = format!("the result has {bytes} bytes, more than the response budget of {limit}");
    let remedy = format!("{advice}, or raise mcp.response_bytes with update_analysis_settings.");
    let error = Error::new(Code::ResourceConstraint, message, &remedy)
        .fact("bytes", bytes)
        .fact("limit_bytes", limit);
    let Some(id) = retained else { return error };
    error
        .remedy(format!(
            "{remedy} The Evidence is retained as {id}, which export_evidence writes to a file."
        ))
        .after_evidence(id)
}

/// Says it beside the result, since a further member would not match the Evidence's id.
pub fn with_evictions(mut answer: CallToolResult, evicted: &[String]) -> CallToolResult {
    if !evicted.is_empty() {
        let note = "These captures are no longer retained. Inspect one again to view it.";
        answer.content.push(ContentBlock::text(
            json!({"evicted": evicted, "note": note}).to_string(),
        ));
    }
    answer
}
