//! Makes HTTP responses, from the stand-in's answers and for the server's own refusals.
//!
//! Captured text that is no valid header never reaches a client.

use afterwire_base::error::Result;
use afterwire_base::wording;
use afterwire_standin::standin::{Answer, Provenance};
use axum::body::Body;
use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

/// Says where an answer comes from: `state`, `replay`, `estimate`, `override` or `refused`.
const SOURCE_HEADER: HeaderName = HeaderName::from_static("x-afterwire-source");

/// The stand-in's answer, or a 503 if its engine failed, as when it ran out of time or memory.
pub(super) fn from_result(result: Result<Answer>) -> Response {
    match result {
        Ok(answer) => from_answer(answer),
        Err(error) => refusal(
            StatusCode::SERVICE_UNAVAILABLE,
            &wording::name(&error.code),
            &error.message,
            &error.remediation.action,
        ),
    }
}

/// The same for an answer in JSON that is often read in a terminal, and so has its controls escaped.
pub(super) fn for_terminal(result: Result<Answer>) -> Response {
    from_result(result.map(|answer| Answer {
        body: wording::json(&answer.body).into_owned(),
        ..answer
    }))
}

pub(super) fn from_answer(answer: Answer) -> Response {
    let mut response = Response::new(Body::from(answer.body));
    *response.status_mut() = StatusCode::from_u16(answer.status).unwrap_or(StatusCode::BAD_GATEWAY);

    let headers = response.headers_mut();
    for (name, value) in answer.headers {
        // These are captured text, and one that is no valid header is left out.
        if let Ok(name) = HeaderName::try_from(name)
            && let Ok(value) = HeaderValue::try_from(value)
        {
            headers.append(name, value);
        }
    }
    if let Some(source) = answer.source
        && let Ok(source) = HeaderValue::try_from(wording::name(&source))
    {
        headers.append(SOURCE_HEADER, source);
    }
    // Any write or reset may change the answer. Only a test may say otherwise.
    if answer.source != Some(Provenance::Override) || !headers.contains_key(header::CACHE_CONTROL) {
        headers.append(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    }
    response
}

/// A 200 whose body is `json_text`.
pub(super) fn json_text(json_text: String) -> Response {
    ([(header::CONTENT_TYPE, "application/json")], json_text).into_response()
}

/// A 200 whose body is `value`, with its controls escaped, since it is often read in a terminal.
pub(super) fn json(value: &Value) -> Response {
    let text = value.to_string();
    json_text(String::from_utf8_lossy(&wording::json(text.as_bytes())).into_owned())
}

/// A refusal by the server, in the same form as those of the stand-in.
///
/// `reason` is a short name for programs, such as `too-large`. `message` and `hint` are for people.
pub(super) fn refusal(status: StatusCode, reason: &str, message: &str, hint: &str) -> Response {
    let body = json!({"error": {"reason": reason, "message": message, "hint": hint}});
    (status, [(SOURCE_HEADER, "refused")], json(&body)).into_response()
}
