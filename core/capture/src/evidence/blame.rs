//! Says of an error that its fault is inside an Evidence file, and not in the request that named it.

use afterwire_base::prelude::*;
use serde_json::json;

/// Adds the file's `path` to an error about its content, and `content_issues`, whose paths are JSON
/// pointers from the file's root. Any other error stays as it is.
pub fn blame_evidence_file(error: Error, path: &str) -> Error {
    let mut issues = Vec::new();
    if error.code == Code::EvidenceIntegrityMismatch {
        issues.push(json!({"path": "/evidence_id", "reason": "does not match the content"}));
    } else if error.code != Code::InvalidRequest {
        return error;
    }
    for issue in &error.details.issues {
        // An issue with the file as a whole names the argument. In the file, that is the root.
        let is_whole_file = issue.path == "capture_path";
        let pointer = if is_whole_file { "" } else { &issue.path };
        issues.push(json!({"path": pointer, "reason": issue.reason}));
    }
    error.fact("path", path).fact("content_issues", issues)
}
