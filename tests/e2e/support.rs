//! Runs the binary, makes files for it to read, and takes its answers apart.
//!
//! Nothing here returns an error: whatever is unexpected fails the test.

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

/// The path of the binary under test.
pub const BINARY: &str = env!("CARGO_BIN_EXE_afterwire");

/// A mebibyte, in bytes.
pub const MIB: usize = 1 << 20;

/// Makes a path from the root of the repository absolute.
pub fn repository(path: &str) -> PathBuf {
    let host_crate = Path::new(env!("CARGO_MANIFEST_DIR"));
    host_crate.parent().unwrap().join(path)
}

/// The path of a file in `fixtures/`.
pub fn fixture(name: &str) -> PathBuf {
    repository("fixtures").join(name)
}

/// `afterwire COMMAND PATH ARGUMENT…`, with `arguments` split at spaces and nothing on standard input.
pub fn afterwire(command: &str, path: impl AsRef<OsStr>, arguments: &str) -> Command {
    let mut afterwire = Command::new(BINARY);
    afterwire
        .arg(command)
        .arg(path)
        .args(arguments.split_whitespace())
        .stdin(Stdio::null());
    afterwire
}

/// Ways to run a command to its end.
pub trait Run {
    /// Runs it, whatever its exit status.
    fn run(&mut self) -> Output;

    /// Runs it with `input` on standard input, whatever its exit status.
    fn run_with_input(&mut self, input: &[u8]) -> Output;

    /// Runs it, asserts that it succeeds, and returns its standard output.
    fn expect_success(&mut self) -> String;

    /// Runs it with `--json`, asserts that it succeeds, and returns the one document that it prints.
    fn expect_json(&mut self) -> Value;

    /// Runs it with `--json`, asserts that it succeeds, and returns the document on each line.
    fn expect_json_lines(&mut self) -> Vec<Value>;

    /// Runs it with `--json`, asserts that it fails and prints only an error, and returns that error.
    fn expect_error(&mut self) -> Value;
}

impl Run for Command {
    fn run(&mut self) -> Output {
        match self.output() {
            Ok(output) => output,
            Err(error) => panic!("cannot run {self:?}: {error}"),
        }
    }

    fn run_with_input(&mut self, input: &[u8]) -> Output {
        self.stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = match self.spawn() {
            Ok(child) => child,
            Err(error) => panic!("cannot run {self:?}: {error}"),
        };
        let mut stdin = child.stdin.take().unwrap();
        // Another thread writes, since the child may fill its output pipe before it has read all of its input.
        std::thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input));
            child.wait_with_output().unwrap()
        })
    }

    #[track_caller]
    fn expect_success(&mut self) -> String {
        let output = self.run();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    fn expect_json(&mut self) -> Value {
        let stdout = self.arg("--json").expect_success();
        serde_json::from_str(&stdout).unwrap()
    }

    #[track_caller]
    fn expect_json_lines(&mut self) -> Vec<Value> {
        let stdout = self.arg("--json").expect_success();
        stdout
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    #[track_caller]
    fn expect_error(&mut self) -> Value {
        let output = self.arg("--json").run();
        printed_error(&output)
    }
}

/// The error that a failed run with `--json` printed. Asserts that its exit status is 1.
#[track_caller]
pub fn printed_error(output: &Output) -> Value {
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    let mut document: Value = serde_json::from_slice(&output.stdout).unwrap();
    document["error"].take()
}

/// What an error says went wrong.
#[track_caller]
pub fn error_message(error: &Value) -> &str {
    error["message"].as_str().unwrap()
}

/// What an error tells the user to do.
#[track_caller]
pub fn error_remedy(error: &Value) -> &str {
    error["remediation"]["action"].as_str().unwrap()
}

/// The first argument, setting or place in a file that an error blames.
#[track_caller]
pub fn first_issue_path(error: &Value) -> &str {
    match error["details"]["issues"][0]["path"].as_str() {
        Some(path) => path,
        None => panic!("no issue in {error}"),
    }
}

/// Standard output followed by standard error.
pub fn stdout_and_stderr(output: Output) -> String {
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

/// Asserts that `part` is in `text`.
#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

/// Asserts that `part` is not in `text`.
#[track_caller]
pub fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "{part:?} is in:\n{text}");
}

/// Collects the cases that a test loops over. Panics if there are none, since the test would then check nothing.
#[track_caller]
pub fn at_least_one<T>(what: &str, cases: impl IntoIterator<Item = T>) -> Vec<T> {
    let cases = Vec::from_iter(cases);
    assert!(!cases.is_empty(), "found no {what}");
    cases
}

/// The paths in `folder` that pass `is_wanted`. Panics if there are none.
#[track_caller]
pub fn paths_in(folder: &Path, is_wanted: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
    let entries = match folder.read_dir() {
        Ok(entries) => entries,
        Err(error) => panic!("cannot read {folder:?}: {error}"),
    };
    let paths = entries.map(|entry| entry.unwrap().path());
    let wanted = paths.filter(|path| is_wanted(path));
    at_least_one(&format!("input in {folder:?}"), wanted)
}

/// Reads a file that holds one JSON document.
pub fn read_json(path: &Path) -> Value {
    let bytes = std::fs::read(path).unwrap();
    serde_json::from_slice(&bytes).unwrap()
}

/// The items of a JSON array. Any other value, such as the null of a missing member, has none.
pub fn array_items(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        _ => &[],
    }
}

/// A folder that is removed when it is dropped.
pub struct TempFolder(TempDir);

impl TempFolder {
    /// Makes an empty one.
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// The path of the folder itself.
    pub fn root(&self) -> &Path {
        self.0.path()
    }

    /// The path of `name` in the folder, whether it exists or not.
    pub fn path(&self, name: &str) -> PathBuf {
        self.root().join(name)
    }

    /// Writes a file, and returns its path.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::write(&path, content).unwrap();
        path
    }

    /// Writes a HAR that has `entry` as many times as `copies` says, and returns its path.
    pub fn write_har(&self, name: &str, entry: &Value, copies: usize) -> PathBuf {
        self.write(name, har_with_copies(entry, copies))
    }

    /// The names of all that is in the folder, sorted.
    pub fn file_names(&self) -> Vec<String> {
        let mut names = Vec::new();
        for entry in self.root().read_dir().unwrap() {
            let name = entry.unwrap().file_name();
            names.push(name.into_string().unwrap());
        }
        names.sort();
        names
    }

    /// Asserts that nothing is in the folder.
    #[track_caller]
    pub fn assert_empty(&self) {
        let names = self.file_names();
        assert!(names.is_empty(), "left behind: {names:?}");
    }
}

/// A valid HAR entry for `GET https://shop.example/`, whose response has `body` as plain text.
pub fn entry_with_body(body: &str) -> Value {
    json!({
        "startedDateTime": "2026-01-05T09:00:00.000Z", "time": 3, "cache": {},
        "timings": {"send": 1, "wait": 1, "receive": 1},
        "request": {
            "method": "GET", "url": "https://shop.example/", "httpVersion": "HTTP/1.1", "cookies": [],
            "headers": [], "queryString": [], "headersSize": -1, "bodySize": 0,
        },
        "response": {
            "status": 200, "statusText": "OK", "httpVersion": "HTTP/1.1", "cookies": [], "headers": [],
            "content": {"size": 0, "mimeType": "text/plain", "text": body},
            "redirectURL": "", "headersSize": -1, "bodySize": 0,
        },
    })
}

/// The text of a HAR that has `entry` as many times as `copies` says.
pub fn har_with_copies(entry: &Value, copies: usize) -> String {
    let entries = vec![entry.to_string(); copies].join(",");
    format!(
        r#"{{"log":{{"version":"1.2","creator":{{"name":"test","version":"1"}},"entries":[{entries}]}}}}"#
    )
}
