//! Each command at ten times the size, and the largest files.

use std::path::PathBuf;

use crate::inputs;
use crate::measure::{Target, afterwire, race, report, report_memory};

pub fn run() {
    let (folder, inputs) = (
        tempfile::tempdir().unwrap(),
        [10, 100].map(|size| inputs::har("api", size)),
    );
    let copy = folder.path().join("copy.har");
    let copy = copy.to_str().unwrap();
    for command in [
        &["list"][..],
        &["list", "--sort", "time"],
        &["view", r#"{"kind": "environment-manifest"}"#],
        &["show", "0"],
        &["inspect", "--detail", "summary"],
        &["stats"],
        &["trace", "naïve-and-absent"],
        &["diff", "ITSELF"],
        &["secrets"],
        &["sanitize", "-o", copy],
        &["export", "-o", copy],
        &["api"],
    ] {
        tenfold(command, &inputs, "100 against 10 MiB");
    }
    let visits = [1_000, 10_000].map(inputs::visit);
    for command in [
        ["environment-build", "--dry-run"].as_slice(),
        &["environment-compare", "--probe", "ITSELF"],
    ] {
        tenfold(command, &visits, "10,000 against 1,000 calls");
    }
    report_memory("5 GiB of HAR", &inputs::repeated(5120), 64.0);
    one_body();
}

/// Each command works with the default memory, or names the setting and works with more.
fn one_body() {
    let input = inputs::one_body(100);
    for command in [
        &["list"][..],
        &["show", "0"],
        &["inspect", "--detail", "summary"],
    ] {
        let works = |mebibytes: &u32| {
            let output = afterwire(command, &input)
                .env("AFTERWIRE_MEMORY_MIB", mebibytes.to_string())
                .output()
                .unwrap();
            assert!(
                output.status.success()
                    || String::from_utf8_lossy(&output.stdout).contains("--memory-mib")
            );
            output.status.success()
        };
        let needed = [192, 512, 1024, 2048]
            .into_iter()
            .find(works)
            .map_or(f64::INFINITY, f64::from);
        report(
            &format!("{}, one body of 100 MiB: --memory-mib", command[0]),
            needed,
            "",
            &Target::AtMost(2048.0),
            "192 is the default",
        );
    }
}

fn tenfold(command: &[&str], inputs: &[PathBuf; 2], sizes: &str) {
    let runs = inputs.each_ref().map(|input| {
        let words = command.iter().map(|&word| {
            if word == "ITSELF" {
                input.to_str().unwrap()
            } else {
                word
            }
        });
        afterwire(&Vec::from_iter(words), input)
    });
    let [small, large] = race(3, runs);
    let name = if command[0] == "list" {
        command.join(" ")
    } else {
        command[0].to_owned()
    };
    let note = format!("{large:.2} s, {small:.2} s");
    report(
        &format!("{name}, {sizes}: time"),
        large / small,
        "x",
        &Target::AtMost(12.0),
        &note,
    );
}
