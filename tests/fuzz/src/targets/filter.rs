//! The target for the filter language.

use serde_json::json;

use crate::checks::check_operation;
use crate::support::har;

/// A filter that uses each part of the syntax.
pub fn seeds() -> Vec<Vec<u8>> {
    let filter = "method:GET,POST (status:2xx or -domain:*.example) larger-than:1k time:>5ms is:failed \
        header:a=\"b c\" /it.ms/ body:x mime:json operation:a* route:\"GET a.example/b({id})/* c\"";
    vec![filter.into()]
}

/// Lists a HAR of one entry, with the input as the filter.
pub fn run(input: &[u8]) {
    let capture = har(json!({}));
    let arguments = json!({"filter": String::from_utf8_lossy(input)});
    // The filter may well be refused.
    let _ = check_operation(capture.as_bytes(), "list", arguments);
}
