//! Runs the binary, and makes files for it to read.

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_afterwire");

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .unwrap()
        .join(path)
}

pub fn fixture(name: &str) -> PathBuf {
    repository("fixtures").join(name)
}

/// `afterwire COMMAND PATH ARGUMENT…`, with the arguments split at spaces.
pub fn afterwire(command: &str, path: impl AsRef<OsStr>, arguments: &str) -> Command {
    let mut afterwire = Command::new(BINARY);
    afterwire
        .arg(command)
        .arg(path)
        .args(arguments.split_whitespace())
        .stdin(Stdio::null());
    afterwire
}

pub trait Run {
    fn run(&mut self) -> Output;
    fn run_with_input(&mut self, input: &[u8]) -> Output;

    /// Standard output of a run that must succeed.
    #[track_caller]
    fn text(&mut self) -> String {
        let output = self.run();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    fn json(&mut self) -> Value;
    fn rows(&mut self) -> Vec<Value>;
    fn error(&mut self) -> Value;
}

impl Run for Command {
    fn run(&mut self) -> Output {
        self.output()
            .unwrap_or_else(|error| panic!("cannot run {self:?}: {error}"))
    }

    fn run_with_input(&mut self, input: &[u8]) -> Output {
        let mut child = self
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap_or_else(|error| panic!("cannot run {self:?}: {error}"));
        let mut stdin = child.stdin.take().unwrap();
        std::thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input));
            child.wait_with_output().unwrap()
        })
    }

    #[track_caller]
    fn json(&mut self) -> Value {
        serde_json::from_str(&self.arg("--json").text()).unwrap()
    }

    #[track_caller]
    fn rows(&mut self) -> Vec<Value> {
        self.arg("--json")
            .text()
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    /// The error of a run that must fail, and print nothing else.
    #[track_caller]
    fn error(&mut self) -> Value {
        error_of(&self.arg("--json").run())
    }
}

#[track_caller]
pub fn error_of(output: &Output) -> Value {
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    serde_json::from_slice::<Value>(&output.stdout).unwrap()["error"].take()
}

/// A folder that is removed when the test ends.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root().join(name)
    }

    pub fn file(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        std::fs::write(self.path(name), content).unwrap();
        self.path(name)
    }

    pub fn names(&self) -> Vec<String> {
        let entries = self.root().read_dir().unwrap();
        let mut names: Vec<_> = entries
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }
}

/// A valid entry whose response has that text.
pub fn entry(text: &str) -> Value {
    json!({
        "startedDateTime": "2026-01-05T09:00:00.000Z", "time": 3, "cache": {},
        "timings": {"send": 1, "wait": 1, "receive": 1},
        "request": {
            "method": "GET", "url": "https://shop.example/", "httpVersion": "HTTP/1.1", "cookies": [],
            "headers": [], "queryString": [], "headersSize": -1, "bodySize": 0,
        },
        "response": {
            "status": 200, "statusText": "OK", "httpVersion": "HTTP/1.1", "cookies": [], "headers": [],
            "content": {"size": 0, "mimeType": "text/plain", "text": text},
            "redirectURL": "", "headersSize": -1, "bodySize": 0,
        },
    })
}

pub fn har(entry: &Value, copies: usize) -> String {
    let entries = vec![entry.to_string(); copies].join(",");
    format!(
        r#"{{"log":{{"version":"1.2","creator":{{"name":"test","version":"1"}},"entries":[{entries}]}}}}"#
    )
}

/// The file or folder that `./x test` names in the environment `variable`. Panics if there is none.
#[track_caller]
pub fn path_from_env(variable: &str) -> PathBuf {
    let Some(path) = std::env::var_os(variable) else {
        panic!("{variable} is not set: run this test with `./x test`");
    };
    required(path.into())
}

/// Returns `path`, which `./x test` installs or builds. Panics if it is missing.
#[track_caller]
pub fn required(path: PathBuf) -> PathBuf {
    assert!(
        path.exists(),
        "{path:?} is missing: run this test with `./x test`"
    );
    path
}

/// A program in the virtual environment that `./x test` installs.
#[track_caller]
pub fn python_tool(name: &str) -> PathBuf {
    required(path_from_env("AFTERWIRE_TEST_TOOLS").join(name))
}

/// `python SCRIPT`, with the packages of `tests/tools/requirements.txt`.
#[track_caller]
pub fn python(script: &Path) -> Command {
    let mut command = Command::new(python_tool("python"));
    command.arg(script);
    command
}

/// `node`, for a script that uses the packages of `tests/package.json`.
#[track_caller]
pub fn node() -> Command {
    required(repository("tests/node_modules"));
    Command::new("node")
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
