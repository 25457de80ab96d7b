//! The plain HTTP routes: the application's recorded paths, and the stand-in's own under
//! `/_afterwire/`.
//!
//! Each request becomes a command, in the session that it names.

use std::sync::Arc;

use afterwire_standin::service::{ClientRequest, Command};
use afterwire_standin::standin::{Answer, Connection};
use axum::Router;
use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use axum::response::Response;
use axum::routing::{MethodRouter, delete, get, post};
use serde_json::{Map, Value, json};
use url::form_urlencoded;

use super::request::{CONTROL_PREFIX, RecordedOrigin, header_text, stand_in_origin};
use super::server::Server;
use super::streams::Stream;
use super::{delivery, response};

/// Where the state document is read and replaced.
pub(super) const STATE_PATH: &str = "/_afterwire/state";

/// Every path that no route has, here or elsewhere, belongs to the application.
pub(super) fn routes() -> Router<Arc<Server>> {
    Router::new()
        .route("/_afterwire/reset", post(reset))
        .route("/_afterwire/session", delete(end_session))
        .route(STATE_PATH, get(get_state).put(put_state))
        .route("/_afterwire/requests", get(get_journal))
        .route("/_afterwire/overrides", override_routes())
        .route("/_afterwire/overrides/{id}", delete(delete_override))
        .route("/_afterwire/report", get(get_report))
        .route("/_afterwire/coverage", get(get_coverage))
        .fallback(call_unless_control)
}

fn override_routes() -> MethodRouter<Arc<Server>> {
    get(get_overrides)
        .post(post_overrides)
        .delete(delete_overrides)
}

/// Carries out a command that controls the stand-in.
async fn control(server: &Server, headers: &HeaderMap, command: Command) -> Response {
    let reply = server.run(headers, command).await;
    response::for_terminal(reply.map(|reply| reply.answer))
}

async fn reset(State(server): State<Arc<Server>>, headers: HeaderMap) -> Response {
    control(&server, &headers, Command::Reset).await
}

async fn end_session(State(server): State<Arc<Server>>, headers: HeaderMap) -> Response {
    control(&server, &headers, Command::EndSession).await
}

/// The document is not escaped for a terminal, which could take it past the size that loads back.
async fn get_state(State(server): State<Arc<Server>>, headers: HeaderMap) -> Response {
    let reply = server.run(&headers, Command::ExportState).await;
    response::from_result(reply.map(|reply| reply.answer))
}

async fn put_state(
    State(server): State<Arc<Server>>,
    headers: HeaderMap,
    document: Bytes,
) -> Response {
    control(&server, &headers, Command::LoadState(document.into())).await
}

/// Each `filter` must hold. Another parameter is ignored with a warning, since it may be a misspelled filter.
async fn get_journal(State(server): State<Arc<Server>>, head: Parts) -> Response {
    let (filters, others): (Vec<_>, Vec<_>) = parameters(&head)
        .into_iter()
        .partition(|(name, _)| name == "filter");
    let filters = Vec::from_iter(filters.into_iter().map(|(_, filter)| filter));
    let filter = match &filters[..] {
        [] | [_] => filters.concat(),
        several => format!("({})", several.join(") (")),
    };
    let reply = server.run(&head.headers, Command::Journal(filter)).await;
    let mut answer = reply.map(|reply| reply.answer);
    if let Ok(answer) = &mut answer
        && !others.is_empty()
    {
        add_warning(answer, "The journal ignores any parameter but filter.");
    }
    response::for_terminal(answer)
}

/// Appends to the `warnings` of an answer that is a JSON object.
fn add_warning(answer: &mut Answer, warning: &str) {
    let Ok(mut members) = serde_json::from_slice::<Map<String, Value>>(&answer.body) else {
        return;
    };
    if let Value::Array(warnings) = members.entry("warnings").or_insert(json!([])) {
        warnings.push(warning.into());
    }
    answer.body = json!(members).to_string().into();
}

/// Those of a control route, without a time or a random number that a client adds to defeat caches.
fn parameters(head: &Parts) -> Vec<(String, String)> {
    const SHORTEST_DRAWN: usize = 10;
    let is_drawn = |text: &str| {
        text.len() >= SHORTEST_DRAWN
            && text
                .bytes()
                .all(|byte| byte.is_ascii_digit() || byte == b'.')
    };
    let query = head.uri.query().unwrap_or_default();
    let pairs = form_urlencoded::parse(query.as_bytes()).into_owned();
    pairs
        .filter(|(name, value)| name == "filter" || !(is_drawn(name) || is_drawn(value)))
        .collect()
}

async fn get_overrides(State(server): State<Arc<Server>>, headers: HeaderMap) -> Response {
    control(&server, &headers, Command::ListOverrides).await
}

async fn post_overrides(
    State(server): State<Arc<Server>>,
    headers: HeaderMap,
    json: Bytes,
) -> Response {
    control(&server, &headers, Command::AddOverrides(json.into())).await
}

/// `?id=3` is refused, since its author does not mean to remove all.
async fn delete_overrides(State(server): State<Arc<Server>>, head: Parts) -> Response {
    if !parameters(&head).is_empty() {
        return response::refusal(
            StatusCode::BAD_REQUEST,
            "invalid-arguments",
            "this route removes all overrides, and takes no parameter",
            "To remove one, use DELETE /_afterwire/overrides/ID.",
        );
    }
    control(&server, &head.headers, Command::RemoveOverrides(None)).await
}

async fn delete_override(
    State(server): State<Arc<Server>>,
    Path(id): Path<String>,
    headers: HeaderMap,
) -> Response {
    control(&server, &headers, Command::RemoveOverrides(Some(id))).await
}

async fn get_report(State(server): State<Arc<Server>>, headers: HeaderMap) -> Response {
    control(&server, &headers, Command::Report).await
}

/// It is `null` for a stand-in that only replays.
async fn get_coverage(State(server): State<Arc<Server>>) -> Response {
    response::json(&json!(server.description.coverage))
}

/// A misspelled control route is nothing to record, so it is kept out of the journal and the report.
async fn call_unless_control(server: State<Arc<Server>>, head: Parts, body: Bytes) -> Response {
    if !head.uri.path().starts_with(CONTROL_PREFIX) {
        return call_application(server, head, body).await;
    }
    response::refusal(
        StatusCode::NOT_IMPLEMENTED,
        "unknown-route",
        "there is no such control route",
        "Use reset, state, requests, overrides, report, session, coverage or ca.pem.",
    )
}

/// Has the stand-in answer a request in the recorded application's place.
pub(super) async fn call_application(
    State(server): State<Arc<Server>>,
    mut head: Parts,
    body: Bytes,
) -> Response {
    let stream = Stream::requested_by(&mut head, &server).await;
    let connection = stream.as_ref().map(Stream::connection).unwrap_or_default();
    let request = to_client_request(&head, body.into(), connection);
    let reply = server.run(&head.headers, Command::Request(request)).await;
    delivery::to_response(&head, reply, stream)
}

fn to_client_request(head: &Parts, body: Vec<u8>, connection: Connection) -> ClientRequest {
    let path_and_query = head.uri.path_and_query();
    let target = path_and_query.map_or("/", |target| target.as_str());
    let recorded_origin = head.extensions.get::<RecordedOrigin>();
    let headers = head.headers.iter();
    ClientRequest {
        method: head.method.to_string(),
        target: target.to_owned(),
        origin: match recorded_origin {
            Some(RecordedOrigin(origin)) => origin.clone(),
            None => stand_in_origin(&head.headers),
        },
        keeps_urls: recorded_origin.is_some(),
        headers: headers
            .map(|(name, value)| (name.to_string(), header_text(value)))
            .collect(),
        body,
        connection,
    }
}
