//! Tells the routes of an API from pages, assets and the calls to other origins.

use afterwire_base::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Rules;
use crate::body::{is_json, is_json_like};
use crate::calls::Call;
use crate::routes::Route;

/// Parts of the media types that the extended rules also take for an API's.
const DATA_TYPE_MARKS: &[&str] = &["json", "grpc", "protobuf", "event-stream", "/xml", "soap"];

/// Parts of the media types of pages and assets.
const ASSET_TYPE_MARKS: &[&str] = &[
    "html",
    "css",
    "javascript",
    "ecmascript",
    "image/",
    "font",
    "audio/",
    "video/",
    "wasm",
    "manifest+json",
];

/// How the paths of pages and assets end.
const ASSET_PATH_ENDINGS: &[&str] = &[
    ".js",
    ".mjs",
    ".css",
    ".map",
    ".html",
    ".ico",
    ".png",
    ".jpg",
    ".gif",
    ".svg",
    ".webp",
    ".woff",
    ".woff2",
    ".ttf",
    "/robots.txt",
];

/// Calls that are no tool.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Excluded<'c> {
    /// The method.
    pub method: Cow<'c, str>,
    /// The origin.
    pub origin: Cow<'c, str>,
    /// The template, with a placeholder for each number, UUID, hash or date.
    pub path_template: String,
    /// `other-origin`, `ui-page-or-asset`, `non-json` or, under the extended rules, `preflight`.
    pub reason: Cow<'c, str>,
    /// Its records.
    pub record_ordinals: Vec<u64>,
}

impl<'c> Excluded<'c> {
    pub(super) fn from_route(route: &Route<'c>, reason: &'static str) -> Self {
        Self {
            method: route.method().into(),
            origin: route.origin().into(),
            path_template: route.template(),
            reason: reason.into(),
            record_ordinals: route.ordinals(),
        }
    }
}

/// Why a route is no tool of the API at `origin`. `None` if it is one.
pub(super) fn reason(
    route: &Route<'_>,
    origin: Option<&str>,
    rules: Rules,
) -> Option<&'static str> {
    let calls = || route.calls.iter().copied();
    if Some(route.origin()) != origin {
        return Some("other-origin");
    }
    if calls().all(|call| call.facts.clues.is_preflight) {
        return Some("preflight");
    }
    // An asset can look like an API's answer, as a source map in JSON does.
    let is_only_assets = rules == Rules::Extended && !calls().any(could_be_api_call);
    if looks_like_api(route, rules) && !is_only_assets {
        return None;
    }
    if calls().any(is_page_or_asset) {
        Some("ui-page-or-asset")
    } else {
        Some("non-json")
    }
}

/// Whether the route's path, or any of its calls, shows a sign of an API.
fn looks_like_api(route: &Route<'_>, rules: Rules) -> bool {
    let is_write = matches!(route.method(), "POST" | "PUT" | "PATCH" | "DELETE");
    let shows_sign = |call: &&Call| {
        let content_type = call.facts.content_type.as_deref();
        content_type.is_some_and(|essence| is_api_media_type(essence, rules))
            || (is_write && call.facts.is_bodiless)
            || call.facts.clues.sends_json
    };
    is_under_api(route.earliest_call()) || route.calls.iter().any(shows_sign)
}

/// Whether a call is not plainly for a page or an asset. One under `/api/` never is.
pub(super) fn could_be_api_call(call: &Call) -> bool {
    is_under_api(call) || !is_page_or_asset(call)
}

fn is_under_api(call: &Call) -> bool {
    call.path.starts_with("/api/") || call.path.starts_with("/apis/")
}

/// Whether responses of this media type are a sign of an API. `essence` is the type without its
/// parameters, as `application/json`.
///
/// JSON always is. Other data, such as XML, is under the extended rules, which `api` and `serve` use.
pub(super) fn is_api_media_type(essence: &str, rules: Rules) -> bool {
    if is_json_like(essence) {
        return true;
    }
    rules == Rules::Extended && DATA_TYPE_MARKS.iter().any(|mark| essence.contains(mark))
}

fn is_page_or_asset(call: &Call) -> bool {
    has_asset_type(call) || has_asset_path(call)
}

fn has_asset_type(call: &Call) -> bool {
    let Some(content_type) = &call.facts.content_type else {
        return false;
    };
    // A server's page about an error, or about a redirect, says nothing of what the route is for.
    let is_redirect_or_error = call.facts.status.is_some_and(|status| status >= 300);
    if content_type.contains("html") && (is_redirect_or_error || call.facts.is_bodiless) {
        return false;
    }
    ASSET_TYPE_MARKS
        .iter()
        .any(|mark| content_type.contains(mark))
}

fn has_asset_path(call: &Call) -> bool {
    if !matches!(&*call.facts.method, "GET" | "HEAD") {
        return false;
    }
    // JSON from `/packages/chart.js` is about a package of that name. But a source map is JSON, and
    // still a file.
    if call.facts.content_type.as_deref().is_some_and(is_json) {
        return call.path.ends_with(".map");
    }
    ASSET_PATH_ENDINGS
        .iter()
        .any(|ending| call.path.ends_with(ending))
}
