//! Tells the calls that write from those that only read.

use alloc::rc::Rc;

use afterwire_api::value::{Json, Object, Set};

use crate::state::data::call::{Call, Purpose, Request};
use crate::state::data::spelling::is_among;
use crate::state::data::tool::{Tool, ToolId};
use crate::state::types::is_entity;

/// A `POST` with one of these segments asks, and changes nothing.
pub const QUERY_SEGMENTS: &[&str] = &[
    "search",
    "query",
    "list",
    "find",
    "fuzzy",
    "count",
    "stats",
    "filter",
    "lookup",
    "autocomplete",
];

/// Gives each of the calls, which are in order, its purpose.
pub fn assign(tools: &[Tool], calls: &mut [Call]) {
    for call in calls.iter_mut() {
        call.purpose = by_appearance(call);
    }
    let listing_tools = tools_that_only_list(tools, calls);
    for call in calls {
        if call.tool.is_some_and(|tool| listing_tools.contains(&tool)) {
            call.purpose = Purpose::Query;
        }
    }
}

/// Whether a request looks as if it changes the state, should it succeed.
pub fn may_write(request: &Request) -> bool {
    is_among(&request.method, &["POST", "PUT", "PATCH", "DELETE"]) && !is_query(request)
}

/// Whether a request is a `POST` that says that it only reads, as `POST /books/_search` does.
pub fn is_query(request: &Request) -> bool {
    let names_query = |segment: &str| {
        is_among(
            &segment.trim_start_matches('_').to_lowercase(),
            QUERY_SEGMENTS,
        )
    };
    &*request.method == "POST"
        && (request.segments.iter().any(|segment| names_query(segment))
            || is_graphql_query(request))
}

fn is_graphql_query(request: &Request) -> bool {
    let query = request.body.as_json().and_then(|body| body.get("query"));
    let document = query
        .and_then(Json::as_str)
        .unwrap_or_default()
        .trim_start();
    document.ends_with(['}', '\n']) && (document.starts_with('{') || document.starts_with("query"))
}

fn by_appearance(call: &Call) -> Purpose {
    // A call without an answer may have arrived all the same.
    let may_have_worked = matches!(call.response.status, 0 | 200..400);
    if &*call.request.method == "GET" {
        Purpose::Read
    } else if is_query(&call.request) {
        Purpose::Query
    } else if may_write(&call.request) && may_have_worked {
        Purpose::Write
    } else {
        Purpose::Idle
    }
}

/// The tools that look like writes, but only ever answer with a list of things just as a `GET` had shown them.
fn tools_that_only_list(tools: &[Tool], calls: &[Call]) -> Set<ToolId> {
    // Equal objects are pooled, so an address stands for a value.
    let mut shown = Set::default();
    let mut listing = Set::default();
    let mut writing = Set::default();
    for call in calls {
        let Some(tool) = call.tool else {
            continue;
        };
        let mut objects = call
            .answer()
            .into_iter()
            .flat_map(listed_objects)
            .map(Rc::as_ptr)
            .peekable();
        match call.purpose {
            Purpose::Read => shown.extend(objects),
            Purpose::Write => {
                let lists = may_be_listing(call, &tools[tool]) && objects.peek().is_some();
                if lists && objects.all(|object| shown.contains(&object)) {
                    listing.insert(tool);
                } else {
                    writing.insert(tool);
                }
            }
            Purpose::Query | Purpose::Idle => {}
        }
    }
    listing.difference(&writing).copied().collect()
}

/// A created entity may hold a list of others, and a write to one entity may answer with all that are left.
fn may_be_listing(call: &Call, tool: &Tool) -> bool {
    &*call.request.method == "POST"
        && call.response.status == 200
        && !call.answer().is_some_and(is_entity)
        && tool
            .segments
            .iter()
            .all(|segment| segment.as_literal().is_some())
}

/// The objects in an answer that is a list, or in its members that are.
fn listed_objects(answer: &Json) -> impl Iterator<Item = &Rc<Object>> {
    let members = answer.members().map(|(_, member)| member);
    let lists = core::iter::once(answer)
        .chain(members)
        .filter_map(Json::as_list);
    lists.flatten().filter_map(Json::as_object)
}
