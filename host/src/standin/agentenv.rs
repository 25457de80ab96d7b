//! The AgentEnv protocol: a card that describes the stand-in, and JSON-RPC to reset, get and replace its state.

use std::sync::Arc;

use afterwire_base::limits;
use afterwire_standin::standin::{Answer, Message};
use axum::Router;
use axum::body::Body;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::{Server, http};

/// A state document in base64, and room for what is around it.
const REQUEST_BYTES: usize = limits::STATE_DOCUMENT_BYTES / 3 * 4 + (1 << 20);

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const METHOD_NOT_FOUND: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;
const SERVER_ERROR: i32 = -32000;

pub fn routes() -> Router<Arc<Server>> {
    Router::new()
        .route("/.well-known/agent-env.json", get(card))
        .route("/agentenv", post(call))
}

async fn card(State(server): State<Arc<Server>>) -> Response {
    let format = |part| json!({"part": part, "format": "json", "mimeTypes": ["application/json"], "load": "replace"});
    let has_state = server.description.coverage.is_some();
    let intake = json!({"uri": "urn:agentenv:intake/v1", "params": {"add": [format("data"), format("file")], "get": [format("data")]}});
    let tools = server.description.tools.iter().map(
        |own| json!({"name": own.name, "description": own.description, "inputSchema": own.input_schema}),
    );
    let card = json!({
        "name": server.name,
        "protocolVersion": "1.0",
        "url": "/agentenv",
        "preferredTransport": "JSONRPC",
        "additionalInterfaces": [{"url": "/mcp", "transport": "mcp"}],
        "capabilities": {
            "operations": &["data/reset", "data/get", "data/add"][..if has_state { 3 } else { 2 }],
            "extensions": Vec::from_iter(has_state.then_some(intake)),
            "tools": Vec::from_iter(tools),
        },
    });
    http::json(StatusCode::OK, &card)
}

/// The state stays text all the way, since it would take many times its size as a tree.
#[derive(Deserialize)]
struct Call<'c> {
    #[serde(default)]
    id: Value,
    method: String,
    #[serde(borrow)]
    params: Option<&'c RawValue>,
}

#[derive(Deserialize)]
struct Parts<'p> {
    #[serde(borrow)]
    parts: Vec<Part<'p>>,
}

#[derive(Deserialize)]
struct Part<'p> {
    kind: String,
    #[serde(borrow)]
    data: Option<&'p RawValue>,
    file: Option<File>,
}

#[derive(Deserialize)]
struct File {
    bytes: Option<String>,
}

fn error(code: i32, message: &str, pointer: &str) -> Value {
    json!({"code": code, "message": message, "data": {"pointer": pointer}})
}

async fn call(State(server): State<Arc<Server>>, body: Body) -> Response {
    let body = match http::read(body, REQUEST_BYTES).await {
        Ok(body) => body,
        Err(refusal) => return *refusal,
    };
    let (id, result) = match serde_json::from_slice::<Call<'_>>(&body) {
        Ok(call) => (call.id.clone(), carry_out(&server, &call).await),
        Err(fault) if fault.is_data() => (
            Value::Null,
            Err(error(
                INVALID_REQUEST,
                "this is no JSON-RPC request with a method",
                "",
            )),
        ),
        Err(fault) => (
            Value::Null,
            Err(error(
                PARSE_ERROR,
                &format!("the body is not JSON: {fault}"),
                "",
            )),
        ),
    };
    let member = result.map_or_else(
        |error| format!("\"error\":{error}"),
        |result| format!("\"result\":{result}"),
    );
    (
        [(header::CONTENT_TYPE, "application/json")],
        format!("{{\"jsonrpc\":\"2.0\",\"id\":{id},{member}}}"),
    )
        .into_response()
}

async fn carry_out(server: &Server, call: &Call<'_>) -> Result<String, Value> {
    let answer = match call.method.as_str() {
        "data/reset" => server.reset().await,
        "data/get" => server.worker.ask(Message::Export).await,
        "data/add" => {
            server
                .worker
                .ask(Message::Load(document(call.params)?))
                .await
        }
        _ => {
            return Err(error(
                METHOD_NOT_FOUND,
                "the methods are data/reset, data/get and data/add",
                "/method",
            ));
        }
    };
    let Answer { status, body, .. } =
        answer.map_err(|failure| error(SERVER_ERROR, &failure.message, ""))?;
    let body = String::from_utf8_lossy(&body);
    match (status, call.method.as_str()) {
        (200, "data/get") => Ok(format!(
            "{{\"parts\":[{{\"kind\":\"data\",\"data\":{body}}}]}}"
        )),
        (200, _) => Ok(body.into_owned()),
        _ => {
            let fault = &serde_json::from_str::<Value>(&body).unwrap_or_default()["error"];
            Err(error(
                INVALID_PARAMS,
                fault["message"].as_str().unwrap_or_default(),
                fault["pointer"].as_str().unwrap_or_default(),
            ))
        }
    }
}

/// The state document in the one part of `data/add`.
fn document(params: Option<&RawValue>) -> Result<Vec<u8>, Value> {
    let parts = params
        .and_then(|own| serde_json::from_str::<Parts<'_>>(own.get()).ok())
        .map(|own| own.parts);
    match parts.as_deref() {
        Some(
            [
                Part {
                    kind,
                    data: Some(data),
                    ..
                },
            ],
        ) if kind == "data" => Ok(data.get().into()),
        Some(
            [
                Part {
                    kind,
                    file: Some(File { bytes: Some(bytes) }),
                    ..
                },
            ],
        ) if kind == "file" => {
            base64_simd::forgiving_decode_to_vec(bytes.as_bytes()).map_err(|_| {
                error(
                    INVALID_PARAMS,
                    "the bytes are not base64",
                    "/params/parts/0/file/bytes",
                )
            })
        }
        Some([_]) => Err(error(
            INVALID_PARAMS,
            "the part must be data, or a file with its bytes: no URL is ever fetched",
            "/params/parts/0",
        )),
        _ => Err(error(
            INVALID_PARAMS,
            "there must be exactly one part, with the whole state",
            "/params/parts",
        )),
    }
}
