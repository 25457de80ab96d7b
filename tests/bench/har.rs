//! HAR: the speed of `list` against other readers, its memory on a gibibyte, and its time on a small file.

use std::path::Path;
use std::process::Command;

use crate::inputs::{self, Mix, repository};
use crate::measure::{
    BINARY, afterwire, afterwire_on_engine, median_seconds, report_streaming_memory, run_once,
};
use crate::report::{Row, Target};

// Each of these has another reader print the method, URL, status and time of every entry.
const JQ_LISTING: &str =
    ".log.entries[] | [.request.method, .request.url, .response.status, .time]";
const NODE_LISTING: &str = "const { entries } = JSON.parse(fs.readFileSync(process.argv[1], 'utf8')).log;
    console.log(entries.map((e) => `${e.request.method} ${e.request.url} ${e.response.status} ${e.time}`).join('\\n'))";
/// Its first argument is the database to make, and its second the HAR.
const HARLITE_LISTING: &str = r#"rm -f "$1" && harlite import "$2" -o "$1" &&
    harlite query --format csv 'select method, url, status, time_ms from entries' "$1""#;

/// Only hashes the file, which `inspect` must do too.
const PYTHON_DIGEST: &str =
    "import hashlib, sys; hashlib.file_digest(open(sys.argv[1], 'rb'), 'sha256')";

/// Measures this group, and prints its rows.
pub fn run() {
    for mix in Mix::ALL {
        report_against_other_readers(mix);
    }
    report_streaming_memory(
        "1 GiB of HAR",
        &inputs::synthetic_har(Mix::Browser, 1024),
        64.0,
    );
    report_small_file();
}

/// On a small file, nearly all of the time is start-up.
fn report_small_file() {
    let list = afterwire(&["list"], &repository("fixtures/bookshop.har"));
    let [seconds] = median_seconds(21, [list]);
    Row {
        label: "list, 85 kB of HAR: time",
        measured: seconds * 1e3,
        unit: " ms",
        target: Target::AtMost(25.0),
        note: "",
    }
    .print();
}

/// `PROGRAM ARGUMENT… INPUT`.
fn command_on(program: &str, arguments: &[&str], input: &Path) -> Command {
    let mut command = Command::new(program);
    command.args(arguments).arg(input);
    command
}

fn printed_line_count(mut command: Command) -> usize {
    let stdout = command.output().unwrap().stdout;
    stdout.iter().filter(|&&byte| byte == b'\n').count()
}

fn report_against_other_readers(mix: Mix) {
    let input = &inputs::synthetic_har(mix, 100);
    let python_listing = repository("tests/bench/list_with.py");
    let python_listing = python_listing.to_str().unwrap();

    // The times say nothing unless both list every entry.
    assert_eq!(
        printed_line_count(afterwire(&["list"], input)),
        printed_line_count(command_on("jq", &["-c", JQ_LISTING], input))
    );

    let commands = [
        afterwire(&["list"], input),
        command_on(BINARY, &["list"], input),
        // With a limit, one engine reads it all.
        afterwire(&["list", "--limit", "1000000"], input),
        afterwire_on_engine("native", &["list"], input),
        afterwire(&["inspect", "--detail", "summary"], input),
        command_on("python3", &["-c", PYTHON_DIGEST], input),
        command_on("jq", &["-c", JQ_LISTING], input),
        command_on("jaq", &["-c", JQ_LISTING], input),
        command_on("node", &["-e", NODE_LISTING], input),
        command_on("python3", &[python_listing, "orjson"], input),
        command_on("python3", &[python_listing, "simdjson"], input),
    ];
    let [
        list,
        list_as_table,
        list_on_one_core,
        list_native,
        summary,
        digest,
        jq,
        jaq,
        node,
        orjson,
        simdjson,
    ] = median_seconds(7, commands);

    // These two are run only once: they take long, and are too far behind for noise to matter.
    let harlite = harlite_seconds(input);
    let mitmdump = mitmdump_seconds(input);

    for (reader, their_seconds) in [
        ("jq", jq),
        ("jaq", jaq),
        ("Node's JSON.parse", node),
        ("orjson", orjson),
        ("pysimdjson", simdjson),
        ("harlite", harlite),
        ("mitmdump", mitmdump),
    ] {
        report_speed(
            &format!("list, {mix} mix: speed against {reader}"),
            list,
            their_seconds,
        );
    }
    Row {
        label: &format!("list, {mix} mix: time against the native engine"),
        measured: list / list_native,
        unit: "x",
        target: Target::AtMost(1.5),
        note: &format!(
            "{list:.3} s, {list_native:.3} s; as a table {list_as_table:.3} s; \
             on one core {list_on_one_core:.3} s; SHA-256 alone {digest:.3} s"
        ),
    }
    .print();
    report_speed(
        &format!("inspect, {mix} mix: speed against jq's listing"),
        summary,
        jq,
    );
}

fn harlite_seconds(input: &Path) -> f64 {
    let folder = tempfile::tempdir().unwrap();
    let database = folder.path().join("har.db");
    let arguments = ["-c", HARLITE_LISTING, "sh", database.to_str().unwrap()];
    run_once(&mut command_on("sh", &arguments, input)).seconds
}

fn mitmdump_seconds(input: &Path) -> f64 {
    let configuration = tempfile::tempdir().unwrap();
    let setting = format!("confdir={}", configuration.path().display());
    run_once(&mut command_on(
        "mitmdump",
        &["--set", &setting, "-nr"],
        input,
    ))
    .seconds
}

/// Prints how many times as fast we are as another reader. The target is to be no slower.
fn report_speed(label: &str, our_seconds: f64, their_seconds: f64) {
    Row {
        label,
        measured: their_seconds / our_seconds,
        unit: "x",
        target: Target::AtLeast(1.0),
        note: &format!("{our_seconds:.3} s, {their_seconds:.3} s"),
    }
    .print();
}
