//! GraphQL requests.
//!
//! A request in JSON, or a batch of them, goes in. Each query comes out with its real line breaks,
//! followed by its variables. The query itself is never parsed.

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Member, Value};
use afterwire_base::{json, limits};

use super::decoder::{Fit, Payload, Rendering};
use super::json::indent;
use crate::layers::Problem;
use crate::protocols::envelope;

/// The media type of a body that is a bare query, with no JSON around it.
const BARE_QUERY_TYPE: &str = "application/graphql";

/// What a request may have besides `query`, in the order in which they are shown.
const OPTIONAL_MEMBERS: &[&str] = &["operationName", "variables", "extensions"];

/// JSON that mentions `"query"` is tried here before it is tried as plain JSON.
pub(super) fn fit(payload: Payload<'_>) -> Fit {
    let looks_like_request = payload.starts_with_any(&['{', '['])
        && payload.text.is_some_and(|text| text.contains("\"query\""));
    if looks_like_request {
        Fit::Specific
    } else {
        Fit::declared_if(payload.media_type.essence == BARE_QUERY_TYPE)
    }
}

/// Each request in turn. A batch fails as a whole if any item is no GraphQL request.
pub(super) fn render(payload: Payload<'_>) -> Result<Rendering, Problem> {
    let not_graphql = || Problem::new("no GraphQL request", 0);
    let text = payload.require_text()?;
    let arena = Arena::new();
    let document = match json::parse(text, &arena, limits::NESTING) {
        Ok(document) => document,
        Err(_) if payload.media_type.essence == BARE_QUERY_TYPE => {
            return Ok(Rendering::Text(text.to_owned()));
        }
        Err(_) => return Err(not_graphql()),
    };

    let requests = match document {
        Value::Array(batch) => batch,
        _ => core::slice::from_ref(&document),
    };
    let mut rendered = Vec::new();
    for &request in requests {
        rendered.push(render_request(request).ok_or_else(not_graphql)?);
    }
    Ok(Rendering::Text(rendered.join("\n\n")))
}

/// The query, and each other member under a heading such as `# variables`.
///
/// `None` for what is no GraphQL request, such as the search `{"query": "shoes"}`, and for a request
/// with a member that this would not show.
fn render_request(request: Value<'_>) -> Option<String> {
    let query = request.get("query").text()?;
    let query = query.trim();
    if !envelope::is_document(query) || !request.members().iter().all(is_request_member) {
        return None;
    }

    let mut rendered = query.to_owned();
    for name in OPTIONAL_MEMBERS {
        let value = request.get(name);
        if !value.is_null() {
            let indented = indent(&json::to_exact_string(value));
            rendered.push_str(&format!("\n\n# {name}\n{indented}"));
        }
    }
    Some(rendered)
}

fn is_request_member(member: &Member<'_>) -> bool {
    member.is("query") || OPTIONAL_MEMBERS.iter().any(|name| member.is(name))
}
