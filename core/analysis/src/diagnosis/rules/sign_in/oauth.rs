//! The places where OAuth and OpenID Connect put an error.

use afterwire_base::prelude::*;
use afterwire_base::{json, limits};

use super::{Failure, codes, form_field, parameter};
use crate::diagnosis::observed::Observed;

const AUTHORIZATION: &str = "the authorization request";
const CALLBACK: &str = "the return to the application";
const TOKEN: &str = "the token request";

/// How a device is told to keep asking, which is no failure.
const WAITING: &[&str] = &["authorization_pending", "slow_down"];

pub(super) fn failure(call: &Observed<'_>) -> Option<Failure> {
    in_redirect(call)
        .or_else(|| in_parameters(CALLBACK, |name| parameter(call.url.query, name)))
        .or_else(|| in_parameters(CALLBACK, |name| form_field(call, name)))
        .or_else(|| in_token_response(call))
        .or_else(|| in_status(call))
}

/// `Location: https://app.test/callback?error=access_denied`, or the same after a `#`.
fn in_redirect(call: &Observed<'_>) -> Option<Failure> {
    let location = call
        .response
        .get("location")
        .filter(|_| call.row.is_redirect())?;
    let step = if is_callback(call) {
        CALLBACK
    } else {
        AUTHORIZATION
    };
    let mut parts = location.split(['?', '#']).skip(1);
    parts.find_map(|pairs| in_parameters(step, |name| parameter(pairs, name)))
}

fn in_parameters(step: &'static str, field: impl Fn(&str) -> Option<String>) -> Option<Failure> {
    let code = field("error").filter(|code| !code.is_empty())?;
    let description = field("error_description");
    // Any page may have a parameter `error`, as in `/login?error=1`.
    let is_oauth =
        description.is_some() || field("state").is_some() || codes::find(&code).is_some();
    is_oauth.then_some(Failure {
        protocol: "OAuth",
        step,
        code: Some(code),
        description,
    })
}

fn in_token_response(call: &Observed<'_>) -> Option<Failure> {
    // GitHub answers with an error under 200, so the path is a sign too.
    let may_have_error = call.row.failed || call.url.path.ends_with("token");
    if call.method != "POST" || !may_have_error {
        return None;
    }
    let text = call.response_text()?;
    let arena = call.record.arena;
    let answer = json::parse(arena.alloc_str(&text), arena, limits::NESTING).ok();
    let field = |name: &str| match answer {
        Some(answer) => answer.get(name).text().map(Cow::into_owned),
        None => parameter(&text, name),
    };
    let code = field("error").filter(|code| !code.is_empty() && !WAITING.contains(&&**code))?;

    let request = call
        .request_body()
        .and_then(|body| body.whole_text())
        .unwrap_or_default();
    let asks_for_grant = request.contains("grant_type") || form_field(call, "grant_type").is_some();
    let has_token_path = call.url.path.trim_end_matches('/').ends_with("token");
    let is_oauth = asks_for_grant
        || has_token_path && (codes::find(&code).is_some() || request.contains("client_id"));
    is_oauth.then(|| Failure {
        protocol: "OAuth",
        step: TOKEN,
        code: Some(code),
        description: field("error_description"),
    })
}

/// A provider shows an error page if it does not trust the address to return to.
fn in_status(call: &Observed<'_>) -> Option<Failure> {
    if call.status() < Some(400) {
        return None;
    }
    let has = |name| parameter(call.url.query, name).is_some();
    let step = if has("client_id") && has("response_type") {
        AUTHORIZATION
    } else if is_callback(call) {
        CALLBACK
    } else {
        return None;
    };
    let page = call.response_text().unwrap_or_default();
    Some(Failure {
        protocol: "OAuth",
        step,
        code: codes::named_in(&page)
            .map(str::to_owned)
            .filter(|_| page.len() < LONGEST_ERROR_PAGE),
        description: None,
    })
}

/// A longer page has scripts, which name every error that there is.
const LONGEST_ERROR_PAGE: usize = 20_000;

fn is_callback(call: &Observed<'_>) -> bool {
    let has = |name| {
        parameter(call.url.query, name)
            .or_else(|| form_field(call, name))
            .is_some()
    };
    let is_from_provider = call.is_navigation || call.url.path.contains("callback");
    is_from_provider && has("state") && (has("code") || has("id_token") || has("error"))
}
