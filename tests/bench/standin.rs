//! The stand-in: the time to learn an application's state, the rate at which it serves on loopback, and its start-up.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use crate::inputs::{self, repository};
use crate::measure::{Cost, LINEAR_GROWTH, afterwire, median, median_seconds, report_cost};
use crate::report::{Row, Target};
use crate::server::{Connection, Server};

/// The number of reads in one round, over all connections.
const READ_COUNT: usize = 20_000;
const CONNECTION_COUNT: usize = 4;

/// The reads go round the books with the ids from 1 to this.
const LAST_BOOK_ID: usize = 12;

/// The number of creates in one round. It is enough for the host's checkpoints to count.
const CREATE_COUNT: usize = 2000;

/// Measures this group, and prints its rows.
pub fn run() {
    report_learning_time();
    report_many_entities();
    report_sessions();

    let library = repository("fixtures/library/train.har");
    let server = Server::start(&mut afterwire(&["serve"], &library));
    let rates = (0..3).map(|_| reads_per_second(&server)).collect();
    Row {
        label: "serve, item reads a second on four connections",
        measured: median(rates),
        unit: "",
        target: Target::AtLeast(5000.0),
        note: "",
    }
    .print();

    report_reads_against_baseline(&server, &library);

    report_large_posts(&library);

    let applications = real_applications();
    if applications.is_empty() {
        println!(
            "serve, ready on real applications: not measured, since the corpus is not here (AFTERWIRE_CORPUS)"
        );
    }
    for (name, capture) in applications {
        report_start_up(&name, &capture);
    }
    report_start_up("library", &library);
}

fn report_learning_time() {
    let learn_state = [
        "view",
        r#"{"kind": "environment-state", "rules": "extended"}"#,
    ];
    let commands =
        [10_000, 100_000].map(|calls| afterwire(&learn_state, &inputs::bookshop_visit(calls)));
    let [seconds, many_seconds] = median_seconds(3, commands);
    Row {
        label: "state, 10,000 calls over 2,000 entities",
        measured: seconds,
        unit: " s",
        target: Target::AtMost(5.0),
        note: "",
    }
    .print();
    Row {
        label: "state, 100,000 calls: time against 10,000",
        measured: many_seconds / seconds,
        unit: "x",
        target: LINEAR_GROWTH,
        note: &format!("{many_seconds:.2} s"),
    }
    .print();
}

/// Prints how soon 50,000 entities are served, and what a create costs among them.
fn report_many_entities() {
    let [few, many] = [500, 50_000].map(inputs::paged_visit);
    let serve = |capture: &Path| Server::start(&mut afterwire(&["serve"], capture));
    let seconds_until_ready = |_| {
        let start = Instant::now();
        let server = serve(&many);
        let seconds = start.elapsed().as_secs_f64();
        // One that ran out of memory is ready too, and only replays.
        let last_book = server.send("GET /books/50000", &[], "");
        assert_eq!(last_book.header("x-afterwire-source"), Some("state"));
        seconds
    };
    Row {
        label: "serve, ready with 50,000 entities",
        measured: median((0..3).map(seconds_until_ready).collect()),
        unit: " s",
        target: Target::AtMost(3.0),
        note: "",
    }
    .print();

    let [among_few, among_many] = [few, many].map(|capture| {
        let server = serve(&capture);
        median((0..3).map(|_| microseconds_per_create(&server)).collect())
    });
    Row {
        label: "serve, a create among 50,000: time against one among 500",
        measured: among_many / among_few,
        unit: "x",
        target: Target::AtMost(2.0),
        note: &format!("{among_many:.0} µs, {among_few:.0} µs"),
    }
    .print();
}

/// Prints what a session costs among 50,000 entities, against the start-up and the memory of the server.
fn report_sessions() {
    const IDLE_COUNT: usize = 100;
    const WRITING_COUNT: usize = 9;
    const CREATE: (&str, &str) = ("POST /books", r#"{"title": "New", "shelf": "s1"}"#);

    let capture = inputs::paged_visit(50_000);
    let start = Instant::now();
    let server = Server::start(&mut afterwire(&["serve"], &capture));
    let start_up_seconds = start.elapsed().as_secs_f64();
    let mut connection = server.connect();
    // The median time of one request in each of the first sessions.
    let mut seconds_in_sessions = |count: usize, (request, body): (&str, &str)| {
        let seconds = (0..count).map(|session| {
            let session = format!("x-afterwire-session: {session}");
            let start = Instant::now();
            let response = connection.send(request, &["Host: localhost", &session], body);
            assert!(response.status < 300, "{request}: {}", response.json());
            start.elapsed().as_secs_f64()
        });
        median(seconds.collect())
    };

    let before_mib = server.resident_mib();
    let new_session = seconds_in_sessions(IDLE_COUNT, ("GET /books/7", ""));
    let idle_mib = server.resident_mib();
    let first_write = seconds_in_sessions(WRITING_COUNT, CREATE);
    let reset = seconds_in_sessions(WRITING_COUNT, ("POST /_afterwire/reset", ""));

    for (what, seconds, target) in [
        ("a new session and its first read", new_session, 1.0),
        ("a reset after a write", reset, 1.0),
        ("a session's first write", first_write, 2.0),
    ] {
        Row {
            label: &format!("serve, {what}: time against the start-up"),
            measured: 100.0 * seconds / start_up_seconds,
            unit: "%",
            target: Target::AtMost(target),
            note: &format!("{:.2} ms, on 50,000 entities", seconds * 1e3),
        }
        .print();
    }
    Row {
        label: "serve, memory that 100 idle sessions add",
        measured: 100.0 * (idle_mib / before_mib - 1.0),
        unit: "%",
        target: Target::AtMost(20.0),
        note: &format!("from {before_mib:.1} to {idle_mib:.1} MiB"),
    }
    .print();
}

/// Runs one round of creates, from the initial state.
fn microseconds_per_create(server: &Server) -> f64 {
    server.send("POST /_afterwire/reset", &[], "");
    let mut connection = server.connect();
    let start = Instant::now();
    for index in 0..CREATE_COUNT {
        let body = format!(r#"{{"title": "New {index}", "shelf": "s1"}}"#);
        let response = connection.send("POST /books", &["Host: localhost"], &body);
        assert_eq!(response.status, 201);
    }
    start.elapsed().as_secs_f64() * 1e6 / CREATE_COUNT as f64
}

/// Prints the time of item reads against that of the binary in `AFTERWIRE_BASELINE`.
fn report_reads_against_baseline(server: &Server, library: &Path) {
    let Some(baseline) = std::env::var_os("AFTERWIRE_BASELINE") else {
        println!(
            "Set AFTERWIRE_BASELINE to an earlier binary, to see that reads have not got slower."
        );
        return;
    };
    let earlier =
        Server::start(Command::new(baseline).args(afterwire(&["serve"], library).get_args()));
    let ratios = (0..3).map(|_| reads_per_second(&earlier) / reads_per_second(server));
    Row {
        label: "serve, item reads: time against the baseline",
        measured: median(ratios.collect()),
        unit: "x",
        target: Target::AtMost(1.0),
        note: "",
    }
    .print();
}

/// Prints the time and the server's peak memory for many large requests at once.
fn report_large_posts(capture: &Path) {
    const POST_COUNT: usize = 64;
    const TARGET_MIB: f64 = 128.0;

    let server = Server::start(&mut afterwire(&["serve"], capture));
    // JSON may start with any amount of white space.
    let body = " ".repeat(8_000_000) + "{}";
    let start = Instant::now();
    std::thread::scope(|scope| {
        for _ in 0..POST_COUNT {
            let mut connection = server.connect();
            let body = &body;
            scope.spawn(move || connection.send("POST /api/books/", &["Host: localhost"], body));
        }
    });
    let cost = Cost {
        seconds: start.elapsed().as_secs_f64(),
        peak_mib: server.peak_mib(),
    };
    report_cost("serve, 64 posts of 8 MB at once", &cost, TARGET_MIB);
}

/// Runs one round of reads on the library's stand-in, with a thread for each connection.
fn reads_per_second(server: &Server) -> f64 {
    let start = Instant::now();
    let connections: [Connection; CONNECTION_COUNT] = std::array::from_fn(|_| server.connect());
    std::thread::scope(|scope| {
        for connection in connections {
            scope.spawn(move || read_books(connection));
        }
    });
    READ_COUNT as f64 / start.elapsed().as_secs_f64()
}

/// Makes one connection's share of the reads, one after another.
fn read_books(mut connection: Connection) {
    for index in 0..READ_COUNT / CONNECTION_COUNT {
        let book_id = index % LAST_BOOK_ID + 1;
        let response = connection.send(
            &format!("GET /api/books/{book_id}/"),
            &["Host: localhost"],
            "",
        );
        assert_eq!(response.status, 200);
    }
}

/// Prints the time from the start of `serve` on `capture` until it listens.
fn report_start_up(name: &str, capture: &Path) {
    let mut milliseconds = Vec::new();
    for _ in 0..7 {
        let start = Instant::now();
        let _server = Server::start(&mut afterwire(&["serve"], capture));
        milliseconds.push(start.elapsed().as_secs_f64() * 1e3);
    }
    Row {
        label: &format!("serve, ready on {name}"),
        measured: median(milliseconds),
        unit: " ms",
        target: Target::AtMost(200.0),
        note: "",
    }
    .print();
}

/// The name and the capture of each application in `apps`, beside the corpus. There are none if that is not there.
fn real_applications() -> Vec<(String, PathBuf)> {
    let corpus = match std::env::var_os("AFTERWIRE_CORPUS") {
        Some(folder) => PathBuf::from(folder),
        None => repository("../shared/captures"),
    };
    let Ok(entries) = corpus.with_file_name("apps").read_dir() else {
        return Vec::new();
    };
    let mut applications = Vec::new();
    for entry in entries.flatten() {
        let capture = entry.path().join("train.har");
        if capture.is_file() {
            applications.push((entry.file_name().display().to_string(), capture));
        }
    }
    applications
}
