//! MCP: pages of a retained gibibyte, as a client waits for them.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::time::Instant;

use serde_json::{Value, json};

use crate::inputs;
use crate::measure::{Target, median, report};

pub fn run() {
    let mut server = Command::new(env!("CARGO_BIN_EXE_afterwire"));
    server
        .args(["--engine", "wasm", "mcp"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut server = server.spawn().unwrap();
    let (mut input, mut lines) = (
        server.stdin.take().unwrap(),
        BufReader::new(server.stdout.take().unwrap()).lines(),
    );
    let mut ask = move |method: &str, params: Value| {
        let (request, start) = (
            json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}),
            Instant::now(),
        );
        input.write_all(format!("{request}\n").as_bytes()).unwrap();
        let (line, seconds) = (
            lines.next().unwrap().unwrap(),
            start.elapsed().as_secs_f64(),
        );
        let mut answer: Value = serde_json::from_str(&line).unwrap();
        assert_ne!(answer["result"]["isError"], true, "{answer}");
        (
            answer["result"]["structuredContent"]["normalized_result"].take(),
            seconds,
        )
    };
    let client = json!({"name": "bench", "version": "1"});
    ask(
        "initialize",
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}),
    );
    let mut call = move |name: &str, arguments: Value| {
        ask("tools/call", json!({"name": name, "arguments": arguments}))
    };

    let inspect = json!({"capture_path": inputs::har("browser", 1024), "detail": "summary"});
    let (summary, retaining) = call("inspect_web_network_capture", inspect);
    let source = json!({"kind": "retained-evidence", "evidence_id": summary["parent_evidence_id"]});
    for (which, offset) in [
        ("first", 0),
        ("last", summary["total_records"].as_u64().unwrap() - 20),
    ] {
        let page = json!({"source": source, "view": {"kind": "capture", "offset": offset}});
        let times: Vec<_> = (0..21)
            .map(|_| call("inspect_analysis_view", page.clone()).1 * 1e3)
            .collect();
        let note = format!(
            "{:.1} ms the first time; retained in {retaining:.1} s",
            times[0]
        );
        report(
            &format!("mcp, 1 GiB retained: time of the {which} page"),
            median(times),
            " ms",
            &Target::AtMost(20.0),
            &note,
        );
    }
    drop(call);
    server.wait().unwrap();
}
