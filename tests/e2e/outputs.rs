//! Output files: each is whole or absent, is private, and leaves no temporary file, however the command ends.

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use crate::support::{
    BINARY, MIB, Run, TempFolder, afterwire, assert_contains, entry_with_body, error_message,
    first_issue_path, fixture, har_with_copies, printed_error,
};

/// The name under which the commands below write their output.
const OUTPUT_NAME: &str = "made";

/// Adds the output path to a command whose next argument it is, and keeps its temporary files in `folder` too.
fn writing_into(folder: &TempFolder, mut command: Command) -> Command {
    command
        .arg(folder.path(OUTPUT_NAME))
        .env("TMPDIR", folder.root());
    command
}

/// Each command that writes one file into `folder`.
fn file_writers(folder: &TempFolder, capture: &Path) -> Vec<Command> {
    let inspect = afterwire("inspect", capture, "--detail summary --evidence-output");
    vec![
        writing_into(folder, inspect),
        writing_into(folder, afterwire("sanitize", capture, "-o")),
        writing_into(folder, afterwire("export", capture, "-o")),
    ]
}

/// The command that writes a stand-in's bundle, which is a folder of files, into `folder`.
fn bundle_writer(folder: &TempFolder, capture: &Path) -> Command {
    writing_into(folder, afterwire("environment-build", capture, ""))
}

/// Returns once `child` has begun to read its standard input, by writing more than a pipe holds.
fn wait_until_reading(child: &mut Child) {
    let stdin = child.stdin.as_mut().unwrap();
    stdin.write_all(&vec![b' '; MIB]).unwrap();
}

fn permission_bits(path: &Path) -> u32 {
    path.metadata().unwrap().permissions().mode() & 0o777
}

#[test]
fn the_evidence_file_never_replaces_the_capture() {
    let folder = TempFolder::new();
    let content = har_with_copies(&entry_with_body("x"), 1);
    let capture = folder.write("a.har", &content);
    symlink(&capture, folder.path("soft")).unwrap();
    fs::hard_link(&capture, folder.path("hard")).unwrap();

    for name in ["a.har", "soft", "hard"] {
        let error = afterwire("inspect", &capture, "--evidence-output")
            .arg(folder.path(name))
            .expect_error();
        assert_eq!(first_issue_path(&error), "evidence_output");
    }
    assert_eq!(fs::read_to_string(capture).unwrap(), content);
}

#[test]
fn a_failed_inspection_leaves_the_earlier_evidence_file_and_nothing_else() {
    let folder = TempFolder::new();
    let capture = folder.write_har("a.har", &entry_with_body("x"), 1);
    let evidence_path = folder.write("evidence.json", "earlier");

    // The capture has only record 0.
    afterwire("inspect", &capture, "--record 1 --evidence-output")
        .arg(&evidence_path)
        .env("TMPDIR", folder.root())
        .expect_error();
    assert_eq!(fs::read_to_string(evidence_path).unwrap(), "earlier");
    assert_eq!(folder.file_names(), ["a.har", "evidence.json"]);
}

#[test]
fn an_interrupt_is_a_typed_error_and_leaves_nothing_behind() {
    let folder = TempFolder::new();
    let mut child = afterwire("inspect", "-", "--json --evidence-output")
        .arg(folder.path("evidence.json"))
        .env("TMPDIR", folder.root())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    wait_until_reading(&mut child);
    // `wait_with_output` would close standard input, and the child would see its end.
    let _open_stdin = child.stdin.take();
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();

    let output = child.wait_with_output().unwrap();
    assert_eq!(printed_error(&output)["code"], "cancelled");
    folder.assert_empty();
}

#[test]
fn a_missing_temporary_folder_is_named() {
    let error = afterwire("inspect", fixture("proxy.har"), "")
        .env("TMPDIR", "/no/such/folder")
        .expect_error();
    assert_contains(error_message(&error), "/no/such/folder");
}

#[test]
fn a_full_disk_is_an_error_and_leaves_nothing_behind() {
    let folder = TempFolder::new();
    let capture = fixture("library/train.har");
    let mut writers = file_writers(&folder, &capture);
    writers.push(bundle_writer(&folder, &capture));
    writers.push(writing_into(&folder, afterwire("plugin", "new", "")));

    // With its signal ignored, a limit on the size of files fails a write as a full disk does.
    let with_size_limit = r#"trap '' XFSZ; ulimit -f 2; exec "$@""#;
    for writer in writers {
        // The limit would also fail wasmtime's start.
        let error = Command::new("sh")
            .args(["-c", with_size_limit, "sh", BINARY, "--engine", "native"])
            .args(writer.get_args())
            .env("TMPDIR", folder.root())
            .expect_error();
        assert_contains(error_message(&error), "File too large");
        assert_eq!(folder.file_names(), Vec::<String>::new(), "{writer:?}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_standard_output_is_reported_on_standard_error() {
    let full_device = fs::File::options().write(true).open("/dev/full").unwrap();
    let output = afterwire("list", fixture("proxy.har"), "--json")
        .stdout(full_device)
        .run();
    assert!(!output.status.success());
    assert_contains(&String::from_utf8_lossy(&output.stderr), "No space left");
}

#[test]
fn an_output_is_private_whatever_it_replaces() {
    let folder = TempFolder::new();
    for mut writer in file_writers(&folder, &fixture("proxy.har")) {
        let output_path = folder.write(OUTPUT_NAME, "");
        fs::set_permissions(&output_path, Permissions::from_mode(0o666)).unwrap();
        writer.expect_success();
        assert_eq!(permission_bits(&output_path), 0o600);
    }
}

#[test]
fn a_bundle_keeps_the_mode_of_an_empty_folder_and_never_replaces_the_working_one() {
    let folder = TempFolder::new();
    let bundle_path = folder.path(OUTPUT_NAME);
    fs::create_dir(&bundle_path).unwrap();
    fs::set_permissions(&bundle_path, Permissions::from_mode(0o710)).unwrap();
    let mut writer = bundle_writer(&folder, &fixture("library/train.har"));

    let error = writer.current_dir(&bundle_path).expect_error();
    assert_eq!(error["code"], "invalid_request");

    writer.current_dir(folder.root()).expect_success();
    assert_eq!(permission_bits(&bundle_path), 0o710);
}

#[test]
#[cfg(target_os = "linux")]
fn a_temporary_folder_that_cannot_be_written_to_costs_only_what_needs_it() {
    let folder = TempFolder::new();
    let capture = folder.write_har("a.har", &entry_with_body(&"x".repeat(MIB)), 6);

    // Not even root can make a file in `/proc`.
    let rows = afterwire("list", &capture, "")
        .env("TMPDIR", "/proc")
        .expect_json_lines();
    assert_eq!(rows.len(), 6);

    let error = afterwire("inspect", &capture, "--evidence-output")
        .arg(folder.path(OUTPUT_NAME))
        .env("TMPDIR", "/proc")
        .expect_error();
    assert_contains(error_message(&error), "/proc");
    assert_eq!(folder.file_names(), ["a.har"]);
}

/// Removes each file in `folder`, and returns the sizes that they had.
#[cfg(target_os = "linux")]
fn remove_files(folder: &TempFolder) -> Vec<u64> {
    let mut sizes = Vec::new();
    for name in folder.file_names() {
        let path = folder.path(&name);
        sizes.push(path.metadata().unwrap().len());
        fs::remove_file(path).unwrap();
    }
    sizes
}

#[test]
#[cfg(target_os = "linux")]
fn a_kill_at_any_moment_leaves_a_whole_output_or_none() {
    let folder = TempFolder::new();
    for mut writer in file_writers(&folder, &fixture("library/train.har")) {
        let start = std::time::Instant::now();
        writer.expect_success();
        let duration = start.elapsed();
        let whole_sizes = remove_files(&folder);

        writer.stdout(Stdio::null()).stderr(Stdio::null());
        for tenths in 1..=10 {
            let mut child = writer.spawn().unwrap();
            std::thread::sleep(duration * tenths / 10);
            child.kill().unwrap();
            child.wait().unwrap();
            // Names are not compared: a whole file has a temporary one for an instant, before it is renamed.
            let sizes = remove_files(&folder);
            assert!(sizes.is_empty() || sizes == whole_sizes, "{writer:?}");
        }
    }

    let mut child = bundle_writer(&folder, Path::new("-"))
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    wait_until_reading(&mut child);
    child.kill().unwrap();
    child.wait().unwrap();
    folder.assert_empty();
}
