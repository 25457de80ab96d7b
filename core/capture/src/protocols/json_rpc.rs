//! Recognizes JSON-RPC: `{"id": 1, "method": "book.get", "params": {…}}`, alone or in a batch.
//!
//! Envelopes that only spell the members otherwise count too: `{"tag": 1, "method": "…", "arguments": {…}}`.

use super::Request;
use crate::value::Json;

/// The members that may hold a call's input.
pub const INPUT_MEMBERS: &[&str] = &["params", "arguments"];
/// The members that may number a call. The response repeats it.
pub const NUMBER_MEMBERS: &[&str] = &["id", "tag"];

/// Whether a request is JSON-RPC by its own looks.
pub fn is_json_rpc(request: &Request) -> bool {
    let envelopes = request.items();
    &*request.method == "POST" && !envelopes.is_empty() && envelopes.iter().all(is_envelope)
}

/// The method that one call names.
pub fn method(envelope: &Json) -> Option<&str> {
    envelope.get("method")?.as_str()
}

/// Whether a value is a call, and not some thing that has a `method`, as a payment does.
fn is_envelope(value: &Json) -> bool {
    let has = |name: &str| value.get(name).is_some();
    let is_of_envelope = |name: &str| {
        name == "method" || INPUT_MEMBERS.contains(&name) || NUMBER_MEMBERS.contains(&name)
    };
    let has_input = INPUT_MEMBERS.iter().any(|name| has(name));
    let is_bare = has_input && value.members().all(|(name, _)| is_of_envelope(name));
    // Version 1.0 has no `jsonrpc` member.
    let is_version_one = has("id") && has("params");
    method(value).is_some() && (has("jsonrpc") || is_version_one || is_bare)
}
