//! Finds the programs and files that `./x test` installs or builds.
//!
//! Each function panics with the name of what is missing, so a test never passes for want of a tool.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::repository;

/// Returns `path`, which must exist.
#[track_caller]
pub fn require_path(path: PathBuf) -> PathBuf {
    assert!(
        path.exists(),
        "{path:?} is missing: run this test with `./x test`"
    );
    path
}

/// The file or folder that `./x test` names in the environment `variable`.
#[track_caller]
pub fn require_path_from_env(variable: &str) -> PathBuf {
    let Some(path) = std::env::var_os(variable) else {
        panic!("{variable} is not set: run this test with `./x test`");
    };
    require_path(path.into())
}

/// A program in the virtual environment that holds the packages of `tests/tools/requirements.txt`.
#[track_caller]
pub fn python_tool(name: &str) -> PathBuf {
    let programs = require_path_from_env("AFTERWIRE_TEST_TOOLS");
    require_path(programs.join(name))
}

/// `python SCRIPT`, in that virtual environment.
#[track_caller]
pub fn python(script: &Path) -> Command {
    let mut command = Command::new(python_tool("python"));
    command.arg(script);
    command
}

/// `node`, for a script that uses the packages of `tests/package.json`.
#[track_caller]
pub fn node() -> Command {
    require_path(repository("tests/node_modules"));
    Command::new("node")
}
