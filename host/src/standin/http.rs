//! The recorded paths, and the stand-in's own under `/_afterwire/`.

use std::sync::Arc;
use std::time::Duration;

use afterwire_base::error::Result;
use afterwire_base::{limits, wording};
use afterwire_standin::standin::{Answer, DUMMY_COOKIE, Incoming, Message};
use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use serde_json::{Value, json};

use super::Server;
use super::journal::Entry;

const SOURCE: HeaderName = HeaderName::from_static("x-afterwire-source");

/// The largest body of a request to the application.
pub const REQUEST_BYTES: usize = 8 << 20;

/// How long a client may take to send a body.
const PATIENCE: Duration = Duration::from_secs(60);

type Shared = State<Arc<Server>>;

pub fn routes() -> Router<Arc<Server>> {
    Router::new()
        .route(
            "/_afterwire/reset",
            post(async |State(server): Shared| respond(server.reset().await)),
        )
        .route(
            "/_afterwire/state",
            get(async |State(server): Shared| respond(server.worker.ask(Message::Export).await))
                .put(load),
        )
        .route(
            "/_afterwire/requests",
            get(async |State(server): Shared| json(StatusCode::OK, &server.journal.json())),
        )
        .route(
            "/_afterwire/coverage",
            get(async |State(server): Shared| {
                json(StatusCode::OK, &json!(server.description.coverage))
            }),
        )
        .fallback(application)
}

async fn load(State(server): Shared, body: Body) -> Response {
    match read(body, limits::STATE_DOCUMENT_BYTES).await {
        Ok(document) => respond(server.worker.ask(Message::Load(document)).await),
        Err(refusal) => *refusal,
    }
}

async fn application(State(server): Shared, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let body = match read(body, REQUEST_BYTES).await {
        Ok(body) => body,
        Err(refusal) => return *refusal,
    };
    let has_dummy = |own: &HeaderValue| {
        own.to_str().is_ok_and(|own| {
            own.split(';')
                .any(|cookie| cookie.rsplit('=').next() == Some(DUMMY_COOKIE))
        })
    };
    let incoming = Incoming {
        method: head.method.to_string(),
        target: head
            .uri
            .path_and_query()
            .map_or("/", |own| own.as_str())
            .to_owned(),
        origin: origin(&head.headers),
        content_type: head
            .headers
            .get(header::CONTENT_TYPE)
            .and_then(|own| own.to_str().ok())
            .map(str::to_owned),
        has_credentials: head.headers.contains_key(header::AUTHORIZATION)
            || head.headers.get_all(header::COOKIE).iter().any(has_dummy),
        body,
    };
    let entry = Entry::of(&incoming.method, &incoming.target, &incoming.body);
    respond(server.call(entry, Message::Http(incoming)).await)
}

/// The origin that a client knows the stand-in by. The guard has checked it.
pub fn origin(headers: &HeaderMap) -> String {
    headers
        .get(header::HOST)
        .and_then(|own| Some(format!("http://{}", own.to_str().ok()?)))
        .unwrap_or_default()
}

/// A whole body, or the answer that turns it down.
pub async fn read(body: Body, limit: usize) -> Result<Vec<u8>, Box<Response>> {
    let too_large = || {
        failure(
            StatusCode::PAYLOAD_TOO_LARGE,
            "too-large",
            &format!("the body is cut short, or larger than {limit} bytes"),
            "Send a smaller one.",
        )
    };
    if axum::body::HttpBody::size_hint(&body).lower() > limit as u64 {
        return Err(too_large().into());
    }
    match tokio::time::timeout(PATIENCE, axum::body::to_bytes(body, limit)).await {
        Ok(bytes) => bytes.map(Vec::from).map_err(|_| too_large().into()),
        Err(_) => Err(failure(
            StatusCode::REQUEST_TIMEOUT,
            "too-slow",
            "the body did not arrive in time",
            "Send it again.",
        )
        .into()),
    }
}

fn respond(answer: Result<Answer>) -> Response {
    let Answer {
        status,
        headers,
        body,
        source,
        ..
    } = match answer {
        Ok(answer) => answer,
        Err(error) => {
            return failure(
                StatusCode::SERVICE_UNAVAILABLE,
                &wording::name(&error.code),
                &error.message,
                &error.remediation.action,
            );
        }
    };
    let mut response = Response::new(Body::from(body));
    *response.status_mut() = StatusCode::from_u16(status).unwrap_or(StatusCode::BAD_GATEWAY);
    let own = [
        (SOURCE, source.map(|own| wording::name(&own))),
        (header::CACHE_CONTROL, Some("no-store".to_owned())),
    ];
    let recorded = headers
        .into_iter()
        .filter_map(|(name, value)| Some((HeaderName::try_from(name).ok()?, Some(value))));
    // Captured text that is no valid header is left out.
    for (name, value) in recorded
        .chain(own)
        .filter_map(|(name, value)| Some((name, HeaderValue::try_from(value?).ok()?)))
    {
        response.headers_mut().append(name, value);
    }
    response
}

pub fn json(status: StatusCode, body: &Value) -> Response {
    (
        status,
        [(header::CONTENT_TYPE, "application/json")],
        body.to_string(),
    )
        .into_response()
}

pub fn failure(status: StatusCode, reason: &str, message: &str, hint: &str) -> Response {
    let body = json!({"error": {"reason": reason, "message": message, "hint": hint}});
    ([(SOURCE, "refused")], json(status, &body)).into_response()
}
