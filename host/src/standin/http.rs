//! The plain HTTP routes: the application's recorded paths, and the stand-in's own under
//! `/_afterwire/`.
//!
//! A request goes in, and the stand-in's answer comes out. The values of a client's `Authorization`
//! and `Cookie` headers never reach the stand-in.

use std::sync::Arc;

use afterwire_standin::standin::{DUMMY_COOKIE, Incoming, Message, TELLING_HEADERS};
use axum::Router;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue, header};
use axum::response::Response;
use axum::routing::{get, post};
use serde_json::json;

use super::journal::Entry;
use super::request::{RecordedOrigin, stand_in_origin};
use super::response;
use super::server::Server;

/// Where the state document is read and replaced.
pub(super) const STATE_PATH: &str = "/_afterwire/state";

/// Every path that no route has, here or elsewhere, belongs to the application.
pub(super) fn routes() -> Router<Arc<Server>> {
    Router::new()
        .route("/_afterwire/reset", post(reset))
        .route(STATE_PATH, get(get_state).put(put_state))
        .route("/_afterwire/requests", get(get_journal))
        .route("/_afterwire/coverage", get(get_coverage))
        .fallback(call_application)
}

async fn reset(State(server): State<Arc<Server>>) -> Response {
    response::from_result(server.reset().await)
}

async fn get_state(State(server): State<Arc<Server>>) -> Response {
    response::from_result(server.export_state().await)
}

async fn put_state(State(server): State<Arc<Server>>, document: Bytes) -> Response {
    response::from_result(server.load_state(document.into()).await)
}

async fn get_journal(State(server): State<Arc<Server>>) -> Response {
    response::json(&server.journal.to_json())
}

/// It is `null` for a stand-in that only replays.
async fn get_coverage(State(server): State<Arc<Server>>) -> Response {
    response::json(&json!(server.description.coverage))
}

/// Has the stand-in answer a request in the recorded application's place, and journals it.
pub(super) async fn call_application(
    State(server): State<Arc<Server>>,
    head: Parts,
    body: Bytes,
) -> Response {
    let incoming = to_incoming(&head, body.into());
    let entry = Entry::new(&incoming.method, &incoming.target, &incoming.body);
    let message = Message::Http(incoming);
    response::from_result(server.call_application(entry, message).await)
}

/// Picks out the little that the stand-in is told of a request.
fn to_incoming(head: &Parts, body: Vec<u8>) -> Incoming {
    let path_and_query = head.uri.path_and_query();
    let target = path_and_query.map_or("/", |target| target.as_str());
    let content_type = head.headers.get(header::CONTENT_TYPE);
    let content_type = content_type.and_then(|value| value.to_str().ok());
    let recorded_origin = head.extensions.get::<RecordedOrigin>();
    Incoming {
        method: head.method.to_string(),
        target: target.to_owned(),
        origin: match recorded_origin {
            Some(RecordedOrigin(origin)) => origin.clone(),
            None => stand_in_origin(&head.headers),
        },
        keeps_urls: recorded_origin.is_some(),
        content_type: content_type.map(str::to_owned),
        headers: TELLING_HEADERS
            .iter()
            .filter_map(|&name| {
                Some((
                    name.to_owned(),
                    head.headers.get(name)?.to_str().ok()?.to_owned(),
                ))
            })
            .collect(),
        has_credentials: has_credentials(&head.headers),
        body,
        ..Incoming::default()
    }
}

/// Whether the client counts as logged in: by any `Authorization`, or by a cookie that the stand-in
/// set.
fn has_credentials(headers: &HeaderMap) -> bool {
    let mut cookie_headers = headers.get_all(header::COOKIE).iter();
    headers.contains_key(header::AUTHORIZATION) || cookie_headers.any(has_dummy_cookie)
}

/// The stand-in gives all its cookies one value, as `session` has in `theme=dark; session=afterwire`.
fn has_dummy_cookie(cookie_header: &HeaderValue) -> bool {
    let Ok(cookies) = cookie_header.to_str() else {
        return false;
    };
    cookies.split(';').any(|cookie| {
        let value = cookie.rsplit('=').next();
        value == Some(DUMMY_COOKIE)
    })
}
