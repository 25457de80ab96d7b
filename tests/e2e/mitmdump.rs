//! The mitmdump subprocess: the real one against our own reader of flows, and scripts that misbehave in its place.

use std::path::Path;

use serde_json::Value;

use crate::support::{Run, TempFolder, afterwire, array_items, assert_lacks, fixture};
use crate::tools::python_tool;

/// Asserts that mitmdump and our own reader give the same records for a flow file. Returns the result with mitmdump.
pub fn assert_readers_agree(capture: &Path) -> Value {
    let temporary_folder = TempFolder::new();
    let mut their_evidence = afterwire("inspect", capture, "--lenient")
        .env("AFTERWIRE_MITMDUMP", python_tool("mitmdump"))
        .env("TMPDIR", temporary_folder.root())
        .expect_json();
    let our_evidence = afterwire("inspect", capture, "--lenient").expect_json();

    let theirs = their_evidence["normalized_result"].take();
    let ours = &our_evidence["normalized_result"];
    assert_eq!(theirs["decoder"]["name"], "mitmdump");
    assert_eq!(ours["decoder"]["name"], "afterwire-flows");
    assert_eq!(theirs["records"], ours["records"], "{capture:?}");
    temporary_folder.assert_empty();
    theirs
}

#[test]
#[ignore = "needs the tools that ./x test installs"]
fn both_readers_give_the_same_records() {
    let result = assert_readers_agree(&fixture("varied.mitm"));
    assert_eq!(result["total_records"], 39);
    // The credentials in the fixture start with this word.
    assert_lacks(&result.to_string(), "CANARY");
}

#[test]
#[ignore = "needs the tools that ./x test installs"]
fn both_readers_keep_the_same_records_of_a_damaged_file() {
    // Each is a tnetstring. The first is a dictionary with a repeated key, a NaN and a key that is a number.
    let odd_flow = "42:1:a;1:1#1:a;3:nan^1:b;3:1.5^1:7#0:]1:c;0:~}";
    let flow_with_bad_integer = "8:1:a;1:x#}";
    let not_a_dictionary = "1:7#";
    let cut_short = "999:1:a;";
    let content = [
        odd_flow,
        flow_with_bad_integer,
        not_a_dictionary,
        odd_flow,
        cut_short,
    ]
    .concat();

    let folder = TempFolder::new();
    let result = assert_readers_agree(&folder.write("a.mitm", content));
    assert_eq!(result["total_records"], 2);
    assert_eq!(array_items(&result["warnings"]).len(), 3);
}

/// Tests in which a bash script takes the place of mitmdump.
mod fakes {
    use std::fs;
    use std::process::{Command, Stdio};
    use std::time::Duration;

    use rustix::process::{Pid, Signal, kill_process};

    use crate::support::{Run, TempFolder, afterwire, fixture, printed_error};

    const SUPPORTED_VERSION: &str = "12.2.3";

    /// Starts a process that outlasts the test, writes its id to the file `child` in one step, and waits for it.
    const START_CHILD: &str = "sleep 60 & echo $! > child.tmp; mv child.tmp child; wait";

    /// An `inspect` of a flow file, whose mitmdump is a script that claims to be of `version`.
    ///
    /// Asked to read the file, it runs `script` in `folder`. There `$private` is the folder that it was started in, and
    /// `$AFTERWIRE_REPLY` the file in which Afterwire expects the flows.
    fn inspect_with_fake(folder: &TempFolder, version: &str, script: &str) -> Command {
        let root = folder.root().display();
        let program = format!(
            "#!/bin/bash\n\
             [ \"$1\" = --version ] && echo 'Mitmproxy: {version}' && exit\n\
             private=$PWD\n\
             cd {root}\n\
             {script}\n"
        );
        // Another process installs it. A descriptor that is open for writing here could leak into a parallel test's
        // fork, and a file that is open for writing cannot be run.
        let fake_path = folder.path("mitmdump");
        Command::new("install")
            .arg(folder.write("script", program))
            .arg(&fake_path)
            .expect_success();

        let mut command = afterwire("inspect", fixture("varied.mitm"), "");
        command
            .env("REA_MITMDUMP_COMMAND", fake_path)
            .env("TMPDIR", folder.root());
        command
    }

    /// Asserts that the process which [`START_CHILD`] started ends, and that no temporary file is left.
    fn assert_child_ends(folder: &TempFolder) {
        let child_id = fs::read_to_string(folder.path("child")).unwrap();
        let status_path = format!("/proc/{}/stat", child_id.trim());
        wait_until(|| match fs::read_to_string(&status_path) {
            // A zombie has ended, but nobody has waited for it yet.
            Ok(status) => status.contains(") Z "),
            Err(_) => true,
        });
        assert_eq!(folder.file_names(), ["child", "mitmdump", "script"]);
    }

    /// Polls `condition`, and panics if it does not hold within 30 seconds.
    fn wait_until(condition: impl Fn() -> bool) {
        for _ in 0..3000 {
            std::thread::sleep(Duration::from_millis(10));
            if condition() {
                return;
            }
        }
        panic!("the condition was not met in time");
    }

    #[test]
    fn another_version_is_an_unsupported_profile() {
        let folder = TempFolder::new();
        let error = inspect_with_fake(&folder, "12.2.30", "").expect_error();
        assert_eq!(error["code"], "unsupported_target");
        assert_eq!(error["details"]["version"], "12.2.30");
    }

    #[test]
    fn it_must_be_named_by_an_absolute_path_that_exists() {
        for (path, code) in [
            ("mitmdump", "configuration_invalid"),
            ("/no/such/mitmdump", "provider_unavailable"),
        ] {
            let error = afterwire("list", fixture("varied.mitm"), "")
                .env("AFTERWIRE_MITMDUMP", path)
                .expect_error();
            assert_eq!(error["code"], code);
        }
    }

    #[test]
    fn it_runs_privately_under_limits_and_a_failure_keeps_its_status_and_streams() {
        // Prints its limits on memory (KiB), processor time (seconds) and file size (KiB), and checks its arguments.
        let script = "echo $(ulimit -v) $(ulimit -t) $(ulimit -f); \
            [[ $* = *\"--no-server\"*\"confdir=$private\"* ]] && echo private >&2; \
            exit 7";
        let folder = TempFolder::new();
        let error = inspect_with_fake(&folder, SUPPORTED_VERSION, script).expect_error();
        assert_eq!(error["code"], "execution_failure");
        assert_eq!(error["details"]["stdout"], "786432 30 98304\n");
        assert_eq!(error["details"]["stderr"], "private\n");
        assert_eq!(error["details"]["exit_status"], 7);
    }

    #[test]
    fn a_flood_of_diagnostics_or_of_reply_ends_it() {
        for script in ["yes >&2", "yes > $AFTERWIRE_REPLY"] {
            let folder = TempFolder::new();
            let error = inspect_with_fake(&folder, SUPPORTED_VERSION, script).expect_error();
            assert_eq!(error["code"], "resource_constraint");
        }
    }

    #[test]
    fn a_reply_that_is_malformed_or_incomplete_is_not_believed() {
        for reply in ["", "nonsense", r#"{"offset":0,"bytes":3,"flow":["}"]}"#] {
            let folder = TempFolder::new();
            let script = format!("echo '{reply}' > $AFTERWIRE_REPLY");
            let error = inspect_with_fake(&folder, SUPPORTED_VERSION, &script)
                .arg("--lenient")
                .expect_error();
            assert_eq!(error["code"], "unreadable_output");
        }
    }

    #[test]
    fn a_folder_that_cannot_be_removed_is_reported_with_the_finished_evidence() {
        // Replies that there are no flows, and puts a file where its private folder was.
        let script = r#"echo '{"offset":0,"error":"end"}' > $AFTERWIRE_REPLY; rm -r $private; touch $private"#;
        let folder = TempFolder::new();
        let error = inspect_with_fake(&folder, SUPPORTED_VERSION, script).expect_error();
        assert_eq!(error["code"], "cleanup_incomplete");
        let partial_result = &error["details"]["partial_evidence"]["normalized_result"];
        assert_eq!(partial_result["total_records"], 0);
    }

    #[test]
    fn the_deadline_ends_its_whole_group() {
        let folder = TempFolder::new();
        let error = inspect_with_fake(&folder, SUPPORTED_VERSION, START_CHILD)
            .args(["--timeout-ms", "3000"])
            .expect_error();
        assert_eq!(error["code"], "provider_timeout");
        assert_child_ends(&folder);
    }

    #[test]
    fn an_interrupt_ends_its_whole_group() {
        let folder = TempFolder::new();
        let inspection = inspect_with_fake(&folder, SUPPORTED_VERSION, START_CHILD)
            .arg("--json")
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        wait_until(|| folder.path("child").exists());
        kill_process(Pid::from_child(&inspection), Signal::INT).unwrap();

        let output = inspection.wait_with_output().unwrap();
        assert_eq!(printed_error(&output)["code"], "cancelled");
        assert_child_ends(&folder);
    }
}
