//! Input files that are missing, are no plain files, may not be read, or change while they are read.

use std::fs::{self, File, Permissions};
use std::io::{Read, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::Value;

use crate::support::{
    BINARY, MIB, Run, TempFolder, afterwire, assert_contains, assert_lacks, entry_with_body,
    error_message, first_issue_path, fixture, printed_error,
};

/// The id of the user `nobody`, and of its group.
const NOBODY: u32 = 65534;

#[test]
fn only_inspect_refuses_a_symbolic_link() {
    let folder = TempFolder::new();
    let link = folder.path("link.har");
    symlink(fixture("proxy.har"), &link).unwrap();

    let error = afterwire("inspect", &link, "").expect_error();
    assert_contains(error_message(&error), "symbolic link");
    let rows = afterwire("list", &link, "").expect_json_lines();
    assert_eq!(rows.len(), 7);
}

#[test]
fn a_missing_file_a_folder_and_a_pipe_are_input_errors() {
    let folder = TempFolder::new();
    Command::new("mkfifo")
        .arg(folder.path("pipe"))
        .expect_success();
    for name in ["missing.har", ".", "pipe"] {
        let error = afterwire("inspect", folder.path(name), "").expect_error();
        assert_eq!(error["code"], "invalid_request");
        assert_eq!(first_issue_path(&error), "capture_path");
    }
}

#[test]
fn the_hosts_own_errors_hide_declared_values() {
    let error = afterwire("inspect", "/no/SECRET/a.har", "--sensitive-value SECRET").expect_error();
    assert_eq!(error["code"], "invalid_request");
    assert_lacks(&error.to_string(), "SECRET");
}

/// The binary, to be run by a user to whom permissions apply.
///
/// Root may read anything, so under root it runs as `nobody`, from a copy in `folder` that this user can reach.
fn unprivileged_afterwire(folder: &TempFolder) -> Command {
    if !rustix::process::geteuid().is_root() {
        return Command::new(BINARY);
    }
    fs::set_permissions(folder.root(), Permissions::from_mode(0o755)).unwrap();
    Command::new("cp")
        .arg(BINARY)
        .arg(folder.root())
        .expect_success();
    let mut command = Command::new(folder.path("afterwire"));
    command.uid(NOBODY).gid(NOBODY);
    command
}

#[test]
fn a_file_that_may_not_be_read_is_access_denied() {
    let folder = TempFolder::new();
    let capture = folder.write("a.har", "{}");
    fs::set_permissions(&capture, Permissions::from_mode(0o000)).unwrap();

    let error = unprivileged_afterwire(&folder)
        .arg("inspect")
        .arg(&capture)
        .expect_error();
    assert_eq!(error["code"], "access_denied");
    assert_eq!(error["category"], "unavailable");
    assert_eq!(error["details"]["system_code"], "EACCES");
}

#[test]
fn standard_input_and_pipes_read_like_files() {
    let capture = fixture("proxy.har");
    let bytes = fs::read(&capture).unwrap();

    let listed_from_file = afterwire("list", &capture, "").run();
    for path in ["-", "/dev/stdin"] {
        let listed_from_pipe = afterwire("list", path, "").run_with_input(&bytes);
        assert_eq!(listed_from_pipe.stdout, listed_from_file.stdout);
    }

    let from_file = afterwire("inspect", &capture, "").expect_json();
    let output = afterwire("inspect", "-", "--json").run_with_input(&bytes);
    let from_pipe: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(
        from_pipe["subject"]["digest"],
        from_file["subject"]["digest"]
    );
}

/// Calls `tamper` on a capture while `list` is reading it, and returns the error that the listing ends with.
fn error_of_tampered_listing(tamper: impl FnOnce(&Path)) -> Value {
    let folder = TempFolder::new();
    let capture = folder.write_har("a.har", &entry_with_body("x"), 10_000);
    let mut child = afterwire("list", &capture, "--json")
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();

    // The first byte shows that it has begun. It cannot end yet, since the listing is more than a pipe holds.
    let stdout = child.stdout.as_mut().unwrap();
    stdout.read_exact(&mut [0; 1]).unwrap();
    tamper(&capture);

    let output = child.wait_with_output().unwrap();
    let listing = String::from_utf8(output.stdout).unwrap();
    let error_start = listing.rfind("{\"error\"").expect("an error");
    let mut last_document: Value = serde_json::from_str(&listing[error_start..]).unwrap();
    last_document["error"].take()
}

fn open_for_appending(path: &Path) -> File {
    File::options().append(true).open(path).unwrap()
}

#[test]
fn a_file_that_changes_or_is_replaced_while_it_is_listed_is_reported() {
    let error = error_of_tampered_listing(|capture| {
        open_for_appending(capture).write_all(b" ").unwrap();
    });
    assert_eq!(error["code"], "artifact_changed");
    assert_eq!(error["details"]["reason"], "changed");
    assert_eq!(error["retryable"], true);

    let error = error_of_tampered_listing(|capture| {
        let replacement = capture.with_extension("new");
        fs::copy(capture, &replacement).unwrap();
        fs::rename(&replacement, capture).unwrap();
    });
    assert_eq!(error["details"]["reason"], "was replaced");
}

#[test]
fn no_snapshot_is_taken_of_a_file_that_is_being_written() {
    let folder = TempFolder::new();
    let capture = folder.write_har("a.har", &entry_with_body(&"x".repeat(MIB)), 60);
    let is_done = AtomicBool::new(false);
    let mut outputs = Vec::new();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let mut file = open_for_appending(&capture);
            while !is_done.load(Ordering::Relaxed) {
                file.write_all(b" ").unwrap();
            }
        });
        // On a busy machine the writer may sleep through one snapshot, which is then sound. So try three times.
        for _ in 0..3 {
            outputs.push(afterwire("inspect", &capture, "--detail summary --json").run());
        }
        is_done.store(true, Ordering::Relaxed);
    });

    let refusal = outputs
        .iter()
        .find(|output| !output.status.success())
        .expect("a refusal");
    assert_eq!(printed_error(refusal)["code"], "artifact_changed");
}
