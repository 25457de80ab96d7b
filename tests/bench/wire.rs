//! A packet capture against tshark, and the memory that it and a NetLog take.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::inputs::{cached, repository};
use crate::measure::{afterwire, median_seconds, report_peak_memory, run_once};
use crate::report::{Row, Target};

const MEMORY_TARGET_MIB: f64 = 128.0;

/// Measures this group, and prints its rows.
pub fn run() {
    let key_log_of = |capture: &Path| PathBuf::from(format!("{}.keys", capture.display()));
    let capture = cached("tls-200.pcap", |partial| {
        generate("make-pcap.mjs", partial, 200);
        fs::rename(
            key_log_of(partial),
            key_log_of(&partial.with_extension("pcap")),
        )
        .unwrap();
    });
    let key_log = key_log_of(&capture);
    let list = || {
        let mut list = afterwire(&["list"], &capture);
        list.arg("--keylog").arg(&key_log);
        list
    };
    report_peak_memory("list, 200 MiB of TLS in a pcap", list(), MEMORY_TARGET_MIB);

    let netlog = cached("netlog-500.json", |path| {
        generate("make-netlog.mjs", path, 500)
    });
    report_peak_memory(
        "list, 500 MiB of NetLog",
        afterwire(&["list"], &netlog),
        MEMORY_TARGET_MIB,
    );

    let [our_seconds, their_seconds] = median_seconds(3, [list(), tshark(&capture, &key_log)]);
    Row {
        label: "list, 200 MiB of TLS in a pcap: speed against tshark",
        measured: their_seconds / our_seconds,
        unit: "x",
        target: Target::AtLeast(5.0),
        note: &format!("{our_seconds:.2} s, {their_seconds:.2} s"),
    }
    .print();
}

fn generate(script: &str, path: &Path, mebibytes: u32) {
    let mut node = Command::new("node");
    run_once(
        node.arg(repository("tests/wire").join(script))
            .arg(path)
            .arg(mebibytes.to_string()),
    );
}

/// Lists the method and the path of each request, and looks up no names.
fn tshark(capture: &Path, key_log: &Path) -> Command {
    let mut tshark = Command::new("tshark");
    tshark
        .arg("-nr")
        .arg(capture)
        .arg("-o")
        .arg(format!("tls.keylog_file:{}", key_log.display()));
    tshark.args(["-Y", "http.request or http2.headers.method", "-T", "fields"]);
    for field in [
        "http.request.method",
        "http.request.uri",
        "http2.headers.method",
        "http2.headers.path",
    ] {
        tshark.args(["-e", field]);
    }
    tshark
}
