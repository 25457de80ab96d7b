//! HAR: against other readers, at gibibytes, and from a standing start.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

use crate::inputs;
use crate::measure::{Target, afterwire, on_engine, once, race, report, report_memory};

const JQ_LISTING: &str =
    ".log.entries[] | [.request.method, .request.url, .response.status, .time]";
const NODE_LISTING: &str = "const { entries } = JSON.parse(fs.readFileSync(process.argv[1], 'utf8')).log;
    console.log(entries.map((e) => `${e.request.method} ${e.request.url} ${e.response.status} ${e.time}`).join('\\n'))";
const HARLITE_LISTING: &str = r#"rm -f "$1" && harlite import "$2" -o "$1" &&
    harlite query --format csv 'select method, url, status, time_ms from entries' "$1""#;
const DIGEST: &str = "import hashlib, sys; hashlib.file_digest(open(sys.argv[1], 'rb'), 'sha256')";

pub fn run() {
    ["browser", "api"].into_iter().for_each(against_peers);
    report_memory("1 GiB of HAR", &inputs::har("browser", 1024), 64.0);
    let [small] = race(
        21,
        [afterwire(
            &["list"],
            &inputs::repository("fixtures/bookshop.har"),
        )],
    );
    report(
        "list, 85 kB of HAR: time",
        small * 1e3,
        " ms",
        &Target::AtMost(25.0),
        "",
    );
}

fn peer(words: &[&dyn AsRef<OsStr>], input: &Path) -> Command {
    let mut command = Command::new(words[0]);
    command.args(&words[1..]).arg(input);
    command
}

fn against_peers(mix: &str) {
    let (input, script) = (
        &inputs::har(mix, 100),
        inputs::repository("tests/bench/list_with.py"),
    );
    let lines = |mut command: Command| {
        command
            .output()
            .unwrap()
            .stdout
            .iter()
            .filter(|&&own| own == b'\n')
            .count()
    };
    assert_eq!(
        lines(afterwire(&["list"], input)),
        lines(peer(&[&"jq", &"-c", &JQ_LISTING], input))
    );
    let mut table = Command::new(env!("CARGO_BIN_EXE_afterwire"));
    table.arg("list").arg(input);
    let [ours, table, one_core, native, summary, digest, quick @ ..] = race(
        7,
        [
            afterwire(&["list"], input),
            table,
            // With a limit, one engine reads it all.
            afterwire(&["list", "--limit", "1000000"], input),
            on_engine("native", &["list"], input),
            afterwire(&["inspect", "--detail", "summary"], input),
            peer(&[&"python3", &"-c", &DIGEST], input),
            peer(&[&"jq", &"-c", &JQ_LISTING], input),
            peer(&[&"jaq", &"-c", &JQ_LISTING], input),
            peer(&[&"node", &"-e", &NODE_LISTING], input),
            peer(&[&"python3", &script, &"orjson"], input),
            peer(&[&"python3", &script, &"simdjson"], input),
        ],
    );
    // These take too long to be run again, and are too far behind for that to matter.
    let database = tempfile::tempdir().unwrap();
    let slow = [
        peer(
            &[
                &"sh",
                &"-c",
                &HARLITE_LISTING,
                &"sh",
                &database.path().join("har.db"),
            ],
            input,
        ),
        peer(
            &[
                &"mitmdump",
                &"--set",
                &format!("confdir={}", database.path().display()),
                &"-nr",
            ],
            input,
        ),
    ];
    let names = [
        "jq",
        "jaq",
        "Node's JSON.parse",
        "orjson",
        "pysimdjson",
        "harlite",
        "mitmdump",
    ];
    for (name, theirs) in names.into_iter().zip(
        quick
            .into_iter()
            .chain(slow.map(|mut own| once(&mut own).seconds)),
    ) {
        let what = format!("list, {mix} mix: speed against {name}");
        report(
            &what,
            theirs / ours,
            "x",
            &Target::AtLeast(1.0),
            &format!("{ours:.3} s, {theirs:.3} s"),
        );
    }
    let note = format!(
        "{ours:.3} s, {native:.3} s; as a table {table:.3} s; on one core {one_core:.3} s; SHA-256 alone {digest:.3} s"
    );
    report(
        &format!("list, {mix} mix: time against the native engine"),
        ours / native,
        "x",
        &Target::AtMost(1.5),
        &note,
    );
    let what = format!("inspect, {mix} mix: speed against jq's listing");
    report(
        &what,
        quick[0] / summary,
        "x",
        &Target::AtLeast(1.0),
        &format!("{summary:.3} s, {:.3} s", quick[0]),
    );
}
