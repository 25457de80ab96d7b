//! MCP: how long a client waits for a page of a retained gibibyte.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::Instant;

use serde_json::{Value, json};

use crate::inputs::{self, Mix};
use crate::measure::{BINARY, median};
use crate::report::{Row, Target};

/// The number of records on a page of the `capture` view, unless a limit is given.
const PAGE_LENGTH: u64 = 20;

/// A client of an `afterwire mcp` of its own.
struct Client {
    server: Child,
    requests: ChildStdin,
    responses: Lines<BufReader<ChildStdout>>,
}

/// What the server answered, and how long that took.
struct Reply {
    normalized_result: Value,
    seconds: f64,
}

impl Client {
    fn connect() -> Self {
        let mut server = Command::new(BINARY)
            .args(["--engine", "wasm", "mcp"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let requests = server.stdin.take().unwrap();
        let responses = BufReader::new(server.stdout.take().unwrap()).lines();
        let mut client = Self {
            server,
            requests,
            responses,
        };

        let client_info = json!({"name": "bench", "version": "1"});
        let params =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client_info});
        client.request("initialize", &params);
        client
    }

    /// Sends a JSON-RPC request, and waits for its response. Parsing the response is not timed.
    fn request(&mut self, method: &str, params: &Value) -> Reply {
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        let start = Instant::now();
        self.requests
            .write_all(format!("{request}\n").as_bytes())
            .unwrap();
        let line = self.responses.next().unwrap().unwrap();
        let seconds = start.elapsed().as_secs_f64();

        let mut response: Value = serde_json::from_str(&line).unwrap();
        assert_ne!(response["result"]["isError"], true, "{response}");
        let normalized_result = response["result"]["structuredContent"]["normalized_result"].take();
        Reply {
            normalized_result,
            seconds,
        }
    }

    fn call_tool(&mut self, name: &str, arguments: &Value) -> Reply {
        self.request("tools/call", &json!({"name": name, "arguments": arguments}))
    }

    /// Closes the server's input, which ends it, and waits for that.
    fn disconnect(mut self) {
        drop(self.requests);
        drop(self.responses);
        self.server.wait().unwrap();
    }
}

/// Measures this group, and prints its rows.
pub fn run() {
    let mut client = Client::connect();
    let capture = inputs::synthetic_har(Mix::Browser, 1024);
    let arguments = json!({"capture_path": capture, "detail": "summary"});
    let inspection = client.call_tool("inspect_web_network_capture", &arguments);

    let summary = &inspection.normalized_result;
    let source = json!({"kind": "retained-evidence", "evidence_id": summary["parent_evidence_id"]});
    let last_page_offset = summary["total_records"].as_u64().unwrap() - PAGE_LENGTH;
    for (page_name, offset) in [("first", 0), ("last", last_page_offset)] {
        let arguments = json!({"source": source, "view": {"kind": "capture", "offset": offset}});
        let mut milliseconds = Vec::new();
        for _ in 0..21 {
            let reply = client.call_tool("inspect_analysis_view", &arguments);
            milliseconds.push(reply.seconds * 1e3);
        }
        let note = format!(
            "{:.1} ms the first time; retained in {:.1} s",
            milliseconds[0], inspection.seconds
        );
        Row {
            label: &format!("mcp, 1 GiB retained: time of the {page_name} page"),
            measured: median(milliseconds),
            unit: " ms",
            target: Target::AtMost(20.0),
            note: &note,
        }
        .print();
    }
    client.disconnect();
}
