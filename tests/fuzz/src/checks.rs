//! What must hold for any capture at all.

use afterwire_core::world::Destination;
use serde_json::{Value, json};

use crate::support::{Memory, PATH};

/// What an operation wrote: its result and its file, or its error.
pub fn run(
    capture: &[u8],
    operation: &str,
    mut arguments: Value,
) -> Result<(Vec<u8>, Vec<u8>), Value> {
    let world = Memory::with(capture);
    arguments["capture_path"] = PATH.into();
    let output = world.run(operation, &arguments).inspect_err(|error| {
        assert!(
            error["code"] != "execution_failure" && error["remediation"]["action"] != "",
            "{error}"
        );
    })?;
    serde_json::Deserializer::from_slice(&output)
        .into_iter::<serde::de::IgnoredAny>()
        .for_each(|own| _ = own.unwrap());
    Ok((output, world.written(Destination::File)))
}

/// Puts a capture through every command, and gives all that they wrote.
pub fn everything(capture: &[u8]) -> Vec<u8> {
    let mut written = Vec::new();
    let mut attempt = |operation: &str, arguments: Value| {
        let outcome = run(capture, operation, arguments);
        match &outcome {
            Ok((output, file)) => written.extend([&output[..], file].concat()),
            Err(error) => written.extend(error.to_string().bytes()),
        }
        outcome.ok()
    };
    let Some((rows, _)) = attempt("list", json!({})) else {
        return written;
    };
    attempt("show", json!({"ordinal": 0}));
    attempt(
        "inspect",
        json!({"validation": "lenient", "record_ordinals": [0], "decompress": true}),
    );
    if let Some((evidence, _)) = attempt("inspect", json!({"validation": "lenient"})) {
        let (again, _) = run(&evidence, "list", json!({})).expect("Evidence opens again");
        assert_eq!(
            String::from_utf8_lossy(&again),
            String::from_utf8_lossy(&rows),
            "Evidence lists as its capture does"
        );
    }
    for operation in ["export", "sanitize"] {
        if let Some((_, copy)) = attempt(operation, json!({})) {
            run(&copy, "inspect", json!({"detail": "summary"})).expect("a copy is a valid HAR");
        }
    }
    attempt("stats", json!({"limit": 3}));
    written
}
