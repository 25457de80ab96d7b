//! What must hold for any capture at all, however malformed. An operation may refuse it, but only with a useful error.

use afterwire_core::world::Destination;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::support::{Memory, PATH};

/// What an operation wrote when it succeeded.
pub struct Written {
    /// Its result, as one or more JSON documents.
    pub output: Vec<u8>,
    /// The file that it made, or nothing.
    pub file: Vec<u8>,
}

/// Runs one operation on `capture`, and returns what it wrote or its error.
///
/// Asserts that a result is JSON, and that an error is not an internal failure and has a remedy.
pub fn check_operation(
    capture: &[u8],
    operation: &str,
    mut arguments: Value,
) -> Result<Written, Value> {
    let world = Memory::with_input(capture);
    arguments["capture_path"] = PATH.into();
    match world.run(operation, &arguments) {
        Ok(output) => {
            for document in serde_json::Deserializer::from_slice(&output).into_iter::<IgnoredAny>()
            {
                document.unwrap();
            }
            let file = world.written(Destination::File);
            Ok(Written { output, file })
        }
        Err(error) => {
            assert_ne!(error["code"], "execution_failure", "{error}");
            assert_ne!(error["remediation"]["action"], "", "{error}");
            Err(error)
        }
    }
}

/// Puts a capture through the operations that read its records, and returns all that they wrote, errors included.
///
/// Beside the checks on each operation, asserts that its Evidence and its copies can be read back.
pub fn check_capture(capture: &[u8]) -> Vec<u8> {
    let mut transcript = Vec::new();
    let mut attempt = |operation: &str, arguments: Value| {
        let outcome = check_operation(capture, operation, arguments);
        match &outcome {
            Ok(written) => {
                transcript.extend(&written.output);
                transcript.extend(&written.file);
            }
            Err(error) => transcript.extend(error.to_string().bytes()),
        }
        outcome.ok()
    };

    let Some(listing) = attempt("list", json!({})) else {
        return transcript;
    };
    attempt("show", json!({"ordinal": 0}));
    attempt(
        "inspect",
        json!({"validation": "lenient", "record_ordinals": [0], "decompress": true}),
    );
    if let Some(evidence) = attempt("inspect", json!({"validation": "lenient"})) {
        assert_evidence_lists_as(&evidence.output, &listing.output);
    }
    for operation in ["export", "sanitize"] {
        if let Some(copy) = attempt(operation, json!({})) {
            let strict_summary = json!({"detail": "summary"});
            check_operation(&copy.file, "inspect", strict_summary).expect("a copy is a valid HAR");
        }
    }
    attempt("stats", json!({"limit": 3}));
    transcript
}

fn assert_evidence_lists_as(evidence: &[u8], capture_listing: &[u8]) {
    let listing = check_operation(evidence, "list", json!({})).expect("Evidence opens again");
    assert_eq!(
        String::from_utf8_lossy(&listing.output),
        String::from_utf8_lossy(capture_listing),
        "Evidence lists as its capture does"
    );
}
