//! Inputs that misbehave, outputs that must be whole, and clean-up.

#![cfg(unix)]

use std::fs::{self, Permissions};
use std::io::{Read, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::support::*;

#[test]
fn only_inspect_refuses_a_symbolic_link() {
    let folder = Folder::new();
    symlink(fixture("proxy.har"), folder.path("link.har")).unwrap();
    assert!(
        afterwire("inspect", folder.path("link.har"), "").error()["message"]
            .as_str()
            .unwrap()
            .contains("symbolic link")
    );
    assert_eq!(
        afterwire("list", folder.path("link.har"), "").rows().len(),
        7
    );
}

#[test]
fn a_missing_file_a_folder_and_a_pipe_are_input_errors() {
    let folder = Folder::new();
    assert!(
        Command::new("mkfifo")
            .arg(folder.path("pipe"))
            .status()
            .unwrap()
            .success()
    );
    for name in ["missing.har", ".", "pipe"] {
        let error = afterwire("inspect", folder.path(name), "").error();
        assert_eq!(
            [&error["code"], &error["details"]["issues"][0]["path"]],
            ["invalid_request", "capture_path"]
        );
    }
}

#[test]
fn the_hosts_own_errors_hide_declared_values() {
    let error = afterwire("inspect", "/no/SECRET/a.har", "--sensitive-value SECRET").error();
    assert_eq!(error["code"], "invalid_request");
    assert!(!error.to_string().contains("SECRET"));
}

#[test]
fn a_file_that_may_not_be_read_is_access_denied() {
    let folder = Folder::new();
    let capture = folder.file("a.har", "{}");
    fs::set_permissions(&capture, Permissions::from_mode(0o000)).unwrap();
    let mut command = Command::new(BINARY);
    if rustix::process::geteuid().is_root() {
        // Root reads anything, so the child is nobody, with a binary that nobody can reach.
        fs::set_permissions(folder.root(), Permissions::from_mode(0o755)).unwrap();
        assert!(
            Command::new("cp")
                .arg(BINARY)
                .arg(folder.root())
                .status()
                .unwrap()
                .success()
        );
        command = Command::new(folder.path("afterwire"));
        command.uid(65534).gid(65534);
    }
    let error = command.arg("inspect").arg(&capture).error();
    assert_eq!(
        [
            &error["code"],
            &error["category"],
            &error["details"]["system_code"]
        ],
        ["access_denied", "unavailable", "EACCES"]
    );
}

#[test]
fn standard_input_and_pipes_read_like_files() {
    let bytes = fs::read(fixture("proxy.har")).unwrap();
    let expected = afterwire("list", fixture("proxy.har"), "").run().stdout;
    for path in ["-", "/dev/stdin"] {
        assert_eq!(
            afterwire("list", path, "").run_with_input(&bytes).stdout,
            expected
        );
    }
    let piped: Value = serde_json::from_slice(
        &afterwire("inspect", "-", "--json")
            .run_with_input(&bytes)
            .stdout,
    )
    .unwrap();
    assert_eq!(
        piped["subject"]["digest"],
        afterwire("inspect", fixture("proxy.har"), "").json()["subject"]["digest"]
    );
}

/// The error of a `list` whose file is tampered with while it waits for its output to be read.
fn list_during(tamper: impl FnOnce(&Path)) -> Value {
    let folder = Folder::new();
    let capture = folder.file("a.har", har(&entry("x"), 10_000));
    let mut child = afterwire("list", &capture, "--json")
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    child
        .stdout
        .as_mut()
        .unwrap()
        .read_exact(&mut [0; 1])
        .unwrap();
    tamper(&capture);
    let output = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    let error = &output[output.rfind("{\"error\"").expect("an error")..];
    serde_json::from_str::<Value>(error).unwrap()["error"].take()
}

#[test]
fn a_file_that_changes_or_is_replaced_while_it_is_listed_is_reported() {
    let changed = list_during(|path| {
        fs::OpenOptions::new()
            .append(true)
            .open(path)
            .unwrap()
            .write_all(b" ")
            .unwrap()
    });
    assert_eq!(
        [&changed["code"], &changed["details"]["reason"]],
        ["artifact_changed", "changed"]
    );
    assert_eq!(changed["retryable"], true);
    let replaced = list_during(|path| {
        fs::copy(path, path.with_extension("new")).unwrap();
        fs::rename(path.with_extension("new"), path).unwrap();
    });
    assert_eq!(replaced["details"]["reason"], "was replaced");
}

#[test]
fn no_snapshot_is_taken_of_a_file_that_is_being_written() {
    let folder = Folder::new();
    let capture = folder.file("a.har", har(&entry(&"x".repeat(1 << 20)), 60));
    let is_done = AtomicBool::new(false);
    let outputs: Vec<_> = std::thread::scope(|scope| {
        scope.spawn(|| {
            let mut file = fs::OpenOptions::new().append(true).open(&capture).unwrap();
            while !is_done.load(Ordering::Relaxed) {
                file.write_all(b" ").unwrap();
            }
        });
        // On a busy machine the writer may sleep through one copy, which is then sound.
        let outputs = (0..3)
            .map(|_| afterwire("inspect", &capture, "--detail summary --json").run())
            .collect();
        is_done.store(true, Ordering::Relaxed);
        outputs
    });
    let refused = outputs
        .iter()
        .find(|output| !output.status.success())
        .expect("a refusal");
    assert_eq!(error_of(refused)["code"], "artifact_changed");
}

#[test]
fn the_evidence_file_never_replaces_the_capture() {
    let (folder, content) = (Folder::new(), har(&entry("x"), 1));
    let capture = folder.file("a.har", &content);
    symlink(&capture, folder.path("soft")).unwrap();
    fs::hard_link(&capture, folder.path("hard")).unwrap();
    for name in ["a.har", "soft", "hard"] {
        let error = afterwire("inspect", &capture, "--evidence-output")
            .arg(folder.path(name))
            .error();
        assert_eq!(error["details"]["issues"][0]["path"], "evidence_output");
    }
    assert_eq!(fs::read_to_string(capture).unwrap(), content);
}

#[test]
fn a_failed_inspection_leaves_the_earlier_evidence_file_and_nothing_else() {
    let folder = Folder::new();
    let (capture, earlier) = (
        folder.file("a.har", har(&entry("x"), 1)),
        folder.file("evidence.json", "earlier"),
    );
    afterwire("inspect", &capture, "--record 1 --evidence-output")
        .arg(&earlier)
        .env("TMPDIR", folder.root())
        .error();
    assert_eq!(fs::read_to_string(earlier).unwrap(), "earlier");
    assert_eq!(folder.names(), ["a.har", "evidence.json"]);
}

#[test]
fn an_interrupt_is_a_typed_error_and_leaves_nothing_behind() {
    let folder = Folder::new();
    let mut command = afterwire("inspect", "-", "--json --evidence-output");
    command
        .arg(folder.path("evidence.json"))
        .env("TMPDIR", folder.root());
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    // More than a pipe holds, so this returns only once the work has begun.
    let mut stdin = child.stdin.take().unwrap();
    stdin.write_all(&vec![b' '; 1 << 20]).unwrap();
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    assert_eq!(
        error_of(&child.wait_with_output().unwrap())["code"],
        "cancelled"
    );
    assert_eq!(folder.names(), [""; 0]);
}

#[test]
fn a_missing_temporary_folder_is_named() {
    let error = afterwire("inspect", fixture("proxy.har"), "")
        .env("TMPDIR", "/no/such/folder")
        .error();
    assert!(
        error["message"]
            .as_str()
            .unwrap()
            .contains("/no/such/folder")
    );
}

/// Each command that writes something into `folder`, under the name `made`.
fn writers(folder: &Folder, capture: &Path) -> [Command; 4] {
    [
        ("inspect", "--detail summary --evidence-output"),
        ("sanitize", "-o"),
        ("export", "-o"),
        ("environment-build", ""),
    ]
    .map(|(name, arguments)| {
        let mut command = afterwire(name, capture, arguments);
        command
            .arg(folder.path("made"))
            .env("TMPDIR", folder.root());
        command
    })
}

#[test]
fn a_full_disk_is_an_error_and_leaves_nothing_behind() {
    let folder = Folder::new();
    let mut scaffold = afterwire("plugin", "new", "");
    scaffold.arg(folder.path("made"));
    for writer in writers(&folder, &fixture("library/train.har"))
        .into_iter()
        .chain([scaffold])
    {
        // A limit on the size of files fails a write as a full disk does. It would also fail wasmtime's start.
        let mut limited = Command::new("sh");
        limited
            .args([
                "-c",
                r#"trap '' XFSZ; ulimit -f 2; exec "$@""#,
                "sh",
                BINARY,
                "--engine",
                "native",
            ])
            .args(writer.get_args());
        let error = limited.env("TMPDIR", folder.root()).error();
        assert!(
            error["message"]
                .as_str()
                .unwrap()
                .contains("File too large"),
            "{error}"
        );
        assert_eq!(folder.names(), [""; 0], "{writer:?}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_standard_output_is_reported_on_standard_error() {
    let full = fs::File::options().write(true).open("/dev/full").unwrap();
    let output = afterwire("list", fixture("proxy.har"), "--json")
        .stdout(full)
        .run();
    assert!(
        !output.status.success()
            && String::from_utf8_lossy(&output.stderr).contains("No space left")
    );
}

#[test]
fn an_output_is_private_whatever_it_replaces() {
    let folder = Folder::new();
    let [mut of_files @ .., _] = writers(&folder, &fixture("proxy.har"));
    for writer in &mut of_files {
        fs::set_permissions(folder.file("made", ""), Permissions::from_mode(0o666)).unwrap();
        writer.text();
        assert_eq!(
            folder.path("made").metadata().unwrap().permissions().mode() & 0o777,
            0o600
        );
    }
}

#[test]
fn a_bundle_keeps_the_mode_of_an_empty_folder_and_never_replaces_the_working_one() {
    let folder = Folder::new();
    let ([.., mut bundler], made) = (
        writers(&folder, &fixture("library/train.har")),
        folder.path("made"),
    );
    fs::create_dir(&made)
        .and_then(|()| fs::set_permissions(&made, Permissions::from_mode(0o710)))
        .unwrap();
    assert_eq!(
        bundler.current_dir(&made).error()["code"],
        "invalid_request"
    );
    bundler.current_dir(folder.root()).text();
    assert_eq!(made.metadata().unwrap().permissions().mode() & 0o777, 0o710);
}

#[test]
#[cfg(target_os = "linux")]
fn a_temporary_folder_that_cannot_be_written_to_costs_only_what_needs_it() {
    let folder = Folder::new();
    let capture = folder.file("a.har", har(&entry(&"x".repeat(1 << 20)), 6));
    assert_eq!(
        afterwire("list", &capture, "")
            .env("TMPDIR", "/proc")
            .rows()
            .len(),
        6
    );
    let mut inspect = afterwire("inspect", &capture, "--evidence-output");
    let error = inspect
        .arg(folder.path("made"))
        .env("TMPDIR", "/proc")
        .error();
    assert!(error["message"].as_str().unwrap().contains("/proc") && folder.names() == ["a.har"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_kill_at_any_moment_leaves_a_whole_output_or_none() {
    let (folder, capture) = (Folder::new(), fixture("library/train.har"));
    // A file that is whole has a name of its own for an instant, before it takes the one that was asked for.
    let take = || {
        let lengths = folder.names().into_iter().map(|name| folder.path(&name));
        Vec::from_iter(lengths.map(|path| {
            (
                path.metadata().unwrap().len(),
                fs::remove_file(path).unwrap(),
            )
                .0
        }))
    };
    let [of_files @ .., _] = writers(&folder, &capture);
    for mut writer in of_files {
        let start = std::time::Instant::now();
        writer.text();
        let (time, whole) = (start.elapsed(), take());
        for tenths in 1..=10 {
            let mut child = writer
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap();
            std::thread::sleep(time * tenths / 10);
            child.kill().and_then(|()| child.wait()).unwrap();
            assert!([vec![], whole.clone()].contains(&take()), "{writer:?}");
        }
    }
    let [.., mut bundler] = writers(&folder, Path::new("-"));
    let mut child = bundler.stdin(Stdio::piped()).spawn().unwrap();
    // More than a pipe holds, so this returns only once the work has begun.
    child
        .stdin
        .as_mut()
        .unwrap()
        .write_all(&vec![b' '; 1 << 20])
        .unwrap();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(folder.names(), [""; 0]);
}
