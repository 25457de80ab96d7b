//! Recognizes tRPC: `GET /trpc/book.list?input=…`, or with `?batch=1` several names between commas.

use afterwire_base::prelude::*;
use percent_encoding::percent_decode_str;

use super::Request;
use crate::value::Json;

/// Whether a request is tRPC by its own looks.
pub fn is_trpc(request: &Request) -> bool {
    let (endpoint, names) = split_path(request);
    let input = request.parameter("input");
    let has_input = input.is_some_and(|input| Json::parse(input).is_some());
    let body = request.body.json();
    let has_batched_body = body.is_some_and(|body| body.get("0").is_some());
    let is_marked = endpoint.ends_with("/trpc")
        || is_batch(request) && (has_input || has_batched_body)
        || has_input && names.contains('.');
    is_marked && could_be_call(request)
}

/// Whether a request would be a call, if its path were under an endpoint of tRPC.
pub fn could_be_call(request: &Request) -> bool {
    matches!(&*request.method, "GET" | "POST") && !request.path.ends_with('/')
}

/// The endpoint, and the names of the procedures.
pub fn split_path(request: &Request) -> (&str, Cow<'_, str>) {
    let (endpoint, names) = request.path.rsplit_once('/').unwrap_or_default();
    (endpoint, percent_decode_str(names).decode_utf8_lossy())
}

/// Whether the input and the response are those of a batch, which may be of one call.
pub fn is_batch(request: &Request) -> bool {
    request.parameter("batch") == Some("1")
}
