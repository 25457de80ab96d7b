//! The AgentEnv protocol: a card that describes the stand-in, and JSON-RPC to control its state.
//!
//! | Method | Does |
//! | --- | --- |
//! | `data/reset` | Goes back to the initial state |
//! | `data/get` | Gives the state document |
//! | `data/add` | Replaces the state with that of a document |
//!
//! The document stays text all the way, since it would take many times its size as a tree. A file
//! that is given by its URL is never fetched.

use std::sync::Arc;

use afterwire_base::error::Result;
use afterwire_base::limits;
use afterwire_standin::service::{Command, Reply};
use afterwire_standin::standin::Offer;
use axum::Router;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::Response;
use axum::routing::{get, post};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::response;
use super::server::Server;

/// Where the JSON-RPC calls go.
pub(super) const CALL_PATH: &str = "/agentenv";

/// The largest state document in base64, and a MiB for the call around it.
pub(super) const MAX_CALL_BYTES: usize = limits::STATE_DOCUMENT_BYTES / 3 * 4 + (1 << 20);

// JSON-RPC's error codes.
const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const METHOD_NOT_FOUND: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;
const SERVER_ERROR: i32 = -32000;

/// The card and the JSON-RPC endpoint.
pub(super) fn routes() -> Router<Arc<Server>> {
    Router::new()
        .route("/.well-known/agent-env.json", get(get_card))
        .route(CALL_PATH, post(post_call))
}

/// The card says where the endpoints are, and lists the methods and the tools.
async fn get_card(State(server): State<Arc<Server>>) -> Response {
    let mut operations = vec!["data/reset", "data/get"];
    let mut extensions = Vec::new();
    // A stand-in that only replays has no coverage, and no state that a document could replace.
    if server.description.coverage.is_some() {
        operations.push("data/add");
        extensions.push(intake_extension());
    }
    let tools: Vec<Value> = server.description.tools.iter().map(card_tool).collect();
    response::json(&json!({
        "name": server.name,
        "protocolVersion": "1.0",
        "url": CALL_PATH,
        "preferredTransport": "JSONRPC",
        "additionalInterfaces": [{"url": "/mcp", "transport": "mcp"}],
        "capabilities": {
            "operations": operations,
            "extensions": extensions,
            "tools": tools,
        },
    }))
}

/// Says which kinds of part `data/add` takes and `data/get` gives.
fn intake_extension() -> Value {
    let json_part = |kind| {
        json!({
            "part": kind,
            "format": "json",
            "mimeTypes": ["application/json"],
            "load": "replace",
        })
    };
    json!({
        "uri": "urn:agentenv:intake/v1",
        "params": {
            "add": [json_part("data"), json_part("file")],
            "get": [json_part("data")],
        },
    })
}

fn card_tool(offer: &Offer) -> Value {
    json!({
        "name": offer.name,
        "description": offer.description,
        "inputSchema": offer.input_schema,
    })
}

/// A JSON-RPC request.
#[derive(Deserialize)]
struct Call<'c> {
    #[serde(default)]
    id: Value,
    method: String,
    #[serde(borrow)]
    params: Option<&'c RawValue>,
}

/// The `params` of `data/add`.
#[derive(Deserialize)]
struct AddParams<'p> {
    #[serde(borrow)]
    parts: Vec<Part<'p>>,
}

/// `{"kind": "data", "data": DOCUMENT}` or `{"kind": "file", "file": {"bytes": BASE64}}`.
#[derive(Deserialize)]
struct Part<'p> {
    kind: String,
    #[serde(borrow)]
    data: Option<&'p RawValue>,
    file: Option<FileContent>,
}

#[derive(Deserialize)]
struct FileContent {
    /// In base64. `None` for a file that is given by its URL.
    bytes: Option<String>,
}

/// The `error` member of a JSON-RPC response.
struct RpcError(Value);

impl RpcError {
    /// `pointer` says where the fault is, in the call or in its document. It may be empty.
    fn new(code: i32, message: &str, pointer: &str) -> Self {
        Self(json!({"code": code, "message": message, "data": {"pointer": pointer}}))
    }

    /// The error for a body that does not parse as a [`Call`].
    fn from_parse_error(error: &serde_json::Error) -> Self {
        let is_json_of_another_shape = error.is_data();
        if is_json_of_another_shape {
            let message = "this is no JSON-RPC request with a method";
            Self::new(INVALID_REQUEST, message, "")
        } else {
            Self::new(PARSE_ERROR, &format!("the body is not JSON: {error}"), "")
        }
    }
}

/// Answers one JSON-RPC request. Once its body is read, even a failure has the status 200.
async fn post_call(State(server): State<Arc<Server>>, headers: HeaderMap, body: Bytes) -> Response {
    match serde_json::from_slice::<Call<'_>>(&body) {
        Ok(call) => rpc_response(&call.id, run_method(&server, &headers, &call).await),
        Err(error) => rpc_response(&Value::Null, Err(RpcError::from_parse_error(&error))),
    }
}

/// It is put together as text, since the result is JSON text already.
fn rpc_response(id: &Value, outcome: Result<String, RpcError>) -> Response {
    response::json_text(match outcome {
        Ok(result) => format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{result}}}"#),
        Err(RpcError(error)) => format!(r#"{{"jsonrpc":"2.0","id":{id},"error":{error}}}"#),
    })
}

/// Carries out `call` in the session that `headers` name, and gives its result as JSON text.
async fn run_method(
    server: &Server,
    headers: &HeaderMap,
    call: &Call<'_>,
) -> Result<String, RpcError> {
    match call.method.as_str() {
        "data/reset" => body_if_accepted(server.run(headers, Command::Reset).await),
        "data/get" => {
            let document = body_if_accepted(server.run(headers, Command::ExportState).await)?;
            Ok(format!(
                r#"{{"parts":[{{"kind":"data","data":{document}}}]}}"#
            ))
        }
        "data/add" => {
            let document = document_to_add(call.params)?;
            body_if_accepted(server.run(headers, Command::LoadState(document)).await)
        }
        _ => {
            let message = "the methods are data/reset, data/get and data/add";
            Err(RpcError::new(METHOD_NOT_FOUND, message, "/method"))
        }
    }
}

/// The JSON text of the stand-in's answer. A refusal, or a failure of its engine, is an error.
fn body_if_accepted(reply: Result<Reply>) -> Result<String, RpcError> {
    let Reply { answer, .. } =
        reply.map_err(|error| RpcError::new(SERVER_ERROR, &error.message, ""))?;
    // Valid UTF-8, as the core's JSON is, needs no copy.
    let body = String::from_utf8(answer.body)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
    if answer.status == StatusCode::OK {
        return Ok(body);
    }
    let refusal: Value = serde_json::from_str(&body).unwrap_or_default();
    let message = refusal["error"]["message"].as_str().unwrap_or_default();
    let pointer = refusal["error"]["pointer"].as_str().unwrap_or_default();
    // An expired session, or one too many, is no fault of the call.
    let is_of_session =
        answer.status == StatusCode::GONE || answer.status == StatusCode::SERVICE_UNAVAILABLE;
    let code = if is_of_session {
        SERVER_ERROR
    } else {
        INVALID_PARAMS
    };
    Err(RpcError::new(code, message, pointer))
}

/// The state document in the one part of `data/add`.
fn document_to_add(params: Option<&RawValue>) -> Result<Vec<u8>, RpcError> {
    let Some(part) = only_part(params) else {
        let message = "there must be exactly one part, with the whole state";
        return Err(RpcError::new(INVALID_PARAMS, message, "/params/parts"));
    };
    if part.kind == "data"
        && let Some(document) = part.data
    {
        return Ok(Vec::from(document.get()));
    }
    if part.kind == "file"
        && let Some(file) = part.file
        && let Some(base64) = file.bytes
    {
        return base64_simd::forgiving_decode_to_vec(base64.as_bytes()).map_err(|_| {
            let pointer = "/params/parts/0/file/bytes";
            RpcError::new(INVALID_PARAMS, "the bytes are not base64", pointer)
        });
    }
    let message = "the part must be data, or a file with its bytes: no URL is ever fetched";
    Err(RpcError::new(INVALID_PARAMS, message, "/params/parts/0"))
}

/// `None` unless `params` is well formed and has exactly one part.
fn only_part(params: Option<&RawValue>) -> Option<Part<'_>> {
    let AddParams { mut parts } = serde_json::from_str(params?.get()).ok()?;
    if parts.len() == 1 { parts.pop() } else { None }
}
