//! The places where OAuth and OpenID Connect put an error.

use afterwire_base::prelude::*;
use afterwire_base::{json, limits};

use super::{Failure, codes, form_field, parameter};
use crate::diagnosis::observed::Observed;

const AUTHORIZATION: &str = "the authorization request";
const CALLBACK: &str = "the return to the application";
const TOKEN: &str = "the token request";

/// How a client is told to keep asking, which is no failure.
const WAITING: &[&str] = &["authorization_pending", "slow_down", "use_dpop_nonce"];

/// Whether an answer with a status from 400 up only tells the client to ask again.
pub fn is_handshake(call: &Observed<'_>) -> bool {
    let text = (call.method == "POST")
        .then(|| call.response_text())
        .flatten();
    text.is_some_and(|text| WAITING.iter().any(|code| text.contains(code)))
}

pub(super) fn failure(call: &Observed<'_>) -> Option<Failure> {
    // Any search may have the parameters `error` and `state`, so they count only where a browser lands.
    let may_be_callback = call.is_navigation || call.url.path.contains("callback");
    let in_query = || in_parameters(CALLBACK, |name| parameter(call.url.query, name));
    in_redirect(call)
        .or_else(|| in_query().filter(|_| may_be_callback))
        .or_else(|| in_parameters(CALLBACK, |name| form_field(call, name)))
        .or_else(|| in_token_response(call))
        .or_else(|| in_status(call))
        .or_else(|| in_way_to_error_page(call))
        .or_else(|| in_entra_page(call))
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
    let has_state = field("state").is_some() && code.contains('_');
    let is_oauth = description.is_some() || has_state || codes::find(&code).is_some();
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
    let step = step_of(call)?;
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

/// Many providers and frameworks redirect to an error page of their own, such as `/login?error` or
/// `/auth/failure?message=csrf_detected`.
fn in_way_to_error_page(call: &Observed<'_>) -> Option<Failure> {
    let location = call
        .response
        .get("location")
        .filter(|_| call.row.is_redirect())?;
    let (path, query) = location.split_once('?').unwrap_or((location, ""));
    let last_segment = path.trim_end_matches('/').rsplit('/').next()?;
    let is_error_page =
        matches!(last_segment, "error" | "failure") || parameter(query, "error").is_some();
    let step = is_error_page.then(|| step_of(call))??;

    // Google has the code in base64.
    let packed = parameter(query, "authError")
        .and_then(|text| base64_simd::URL_SAFE_NO_PAD.decode_to_vec(text).ok());
    let packed = packed.and_then(|bytes| codes::named_in(&String::from_utf8_lossy(&bytes)));
    let mut plain = ["error", "message"]
        .into_iter()
        .filter_map(|name| parameter(query, name));
    Some(Failure {
        protocol: "OAuth",
        step,
        code: plain
            .find(|code| !code.is_empty())
            .or(packed.map(str::to_owned)),
        description: None,
    })
}

/// Microsoft Entra shows its error under 200, as in `AADSTS50011: The redirect URI …`.
fn in_entra_page(call: &Observed<'_>) -> Option<Failure> {
    const PREFIX: &str = "AADSTS";

    let page = is_authorization(call).then(|| call.response_text())??;
    let mut mentions = page.match_indices(PREFIX).map(|(start, _)| &page[start..]);
    mentions.find_map(|mention| {
        let after_number =
            mention[PREFIX.len()..].trim_start_matches(|digit: char| digit.is_ascii_digit());
        let description = after_number.strip_prefix(": ")?.split(['"', '<']).next()?;
        Some(Failure {
            protocol: "OAuth",
            step: AUTHORIZATION,
            code: Some(mention[..mention.len() - after_number.len()].to_owned()),
            description: Some(description.to_owned()),
        })
    })
}

fn step_of(call: &Observed<'_>) -> Option<&'static str> {
    if is_authorization(call) {
        return Some(AUTHORIZATION);
    }
    is_callback(call).then_some(CALLBACK)
}

fn is_authorization(call: &Observed<'_>) -> bool {
    let has = |name| parameter(call.url.query, name).is_some();
    has("client_id") && has("response_type")
}

/// A longer page has scripts, which name every error that there is.
const LONGEST_ERROR_PAGE: usize = 20_000;

/// Whether it is the browser's return from the provider.
pub(super) fn is_callback(call: &Observed<'_>) -> bool {
    let has = |name| {
        parameter(call.url.query, name)
            .or_else(|| form_field(call, name))
            .is_some()
    };
    let is_from_provider = call.is_navigation || call.url.path.contains("callback");
    is_from_provider && has("state") && (has("code") || has("id_token") || has("error"))
}
