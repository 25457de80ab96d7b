//! The mitmdump subprocess: the real one against our reader, and stand-ins that misbehave.

use std::path::Path;

use serde_json::Value;

use crate::support::*;

pub fn assert_readers_agree(capture: &Path) -> Value {
    let (mitmdump, folder) = (python_tool("mitmdump"), Folder::new());
    let mut theirs = afterwire("inspect", capture, "--lenient");
    let theirs = theirs
        .env("AFTERWIRE_MITMDUMP", mitmdump)
        .env("TMPDIR", folder.root())
        .json()["normalized_result"]
        .take();
    let ours = afterwire("inspect", capture, "--lenient").json()["normalized_result"].take();
    assert_eq!(
        [&theirs["decoder"]["name"], &ours["decoder"]["name"]],
        ["mitmdump", "afterwire-flows"]
    );
    assert_eq!(theirs["records"], ours["records"], "{capture:?}");
    assert_eq!(folder.names(), [""; 0]);
    theirs
}

#[test]
#[ignore = "needs the tools that ./x test installs"]
fn both_readers_give_the_same_records() {
    let result = assert_readers_agree(&fixture("varied.mitm"));
    assert_eq!(result["total_records"], 39);
    assert!(!result.to_string().contains("CANARY"));
}

#[test]
#[ignore = "needs the tools that ./x test installs"]
fn both_readers_keep_the_same_records_of_a_damaged_file() {
    let folder = Folder::new();
    let odd = "42:1:a;1:1#1:a;3:nan^1:b;3:1.5^1:7#0:]1:c;0:~}";
    let damaged = folder.file("a.mitm", format!("{odd}8:1:a;1:x#}}1:7#{odd}999:1:a;"));
    let result = assert_readers_agree(&damaged);
    assert_eq!(
        (
            &result["total_records"],
            result["warnings"].as_array().unwrap().len()
        ),
        (&2.into(), 3)
    );
}

mod stand_ins {
    use std::process::{Command, Stdio};
    use std::time::Duration;

    use rustix::process::{Pid, Signal, kill_process};

    use super::*;

    /// An inspection whose mitmdump is of that version, and then does what `script` says in the test's folder.
    fn with_stand_in(folder: &Folder, version: &str, script: &str) -> Command {
        let root = folder.root().display();
        let text = format!(
            "#!/bin/bash\n[ \"$1\" = --version ] && echo 'Mitmproxy: {version}' && exit\nprivate=$PWD\ncd {root}\n{script}\n"
        );
        // Installed by another process: a descriptor open for writing here could leak into a parallel test's fork.
        let install = Command::new("install")
            .arg(folder.file("script", text))
            .arg(folder.path("mitmdump"))
            .status();
        assert!(install.unwrap().success());
        let mut command = afterwire("inspect", fixture("varied.mitm"), "");
        command
            .env("REA_MITMDUMP_COMMAND", folder.path("mitmdump"))
            .env("TMPDIR", folder.root());
        command
    }

    const WITH_A_CHILD: &str = "sleep 60 & echo $! > child.tmp; mv child.tmp child; wait";

    fn assert_child_ends(folder: &Folder) {
        let status = format!(
            "/proc/{}/stat",
            std::fs::read_to_string(folder.path("child"))
                .unwrap()
                .trim()
        );
        wait_until(|| {
            std::fs::read_to_string(&status).map_or(true, |status| status.contains(") Z "))
        });
        assert_eq!(folder.names(), ["child", "mitmdump", "script"]);
    }

    fn wait_until(condition: impl Fn() -> bool) {
        let is_met = (0..3000).any(|_| {
            std::thread::sleep(Duration::from_millis(10));
            condition()
        });
        assert!(is_met);
    }

    #[test]
    fn another_version_is_an_unsupported_profile() {
        let error = with_stand_in(&Folder::new(), "12.2.30", "").error();
        assert_eq!(
            [&error["code"], &error["details"]["version"]],
            ["unsupported_target", "12.2.30"]
        );
    }

    #[test]
    fn it_must_be_named_by_an_absolute_path_that_exists() {
        let code = |path| {
            afterwire("list", fixture("varied.mitm"), "")
                .env("AFTERWIRE_MITMDUMP", path)
                .error()["code"]
                .take()
        };
        assert_eq!(
            [code("mitmdump"), code("/no/such/mitmdump")],
            ["configuration_invalid", "provider_unavailable"]
        );
    }

    #[test]
    fn it_runs_privately_under_limits_and_a_failure_keeps_its_status_and_streams() {
        let script = "echo $(ulimit -v) $(ulimit -t) $(ulimit -f); [[ $* = *\"--no-server\"*\"confdir=$private\"* ]] && echo private >&2; exit 7";
        let error = with_stand_in(&Folder::new(), "12.2.3", script).error();
        assert_eq!(
            [&error["details"]["stdout"], &error["details"]["stderr"]],
            ["786432 30 98304\n", "private\n"]
        );
        assert_eq!(
            (&error["code"], &error["details"]["exit_status"]),
            (&"execution_failure".into(), &7.into())
        );
    }

    #[test]
    fn a_flood_of_diagnostics_or_of_reply_ends_it() {
        for script in ["yes >&2", "yes > $AFTERWIRE_REPLY"] {
            assert_eq!(
                with_stand_in(&Folder::new(), "12.2.3", script).error()["code"],
                "resource_constraint"
            );
        }
    }

    #[test]
    fn a_reply_that_is_malformed_or_incomplete_is_not_believed() {
        for reply in ["", "nonsense", r#"{"offset":0,"bytes":3,"flow":["}"]}"#] {
            let folder = Folder::new();
            let mut command = with_stand_in(
                &folder,
                "12.2.3",
                &format!("echo '{reply}' > $AFTERWIRE_REPLY"),
            );
            assert_eq!(
                command.arg("--lenient").error()["code"],
                "unreadable_output"
            );
        }
    }

    #[test]
    fn a_folder_that_cannot_be_removed_is_reported_with_the_finished_evidence() {
        let script = r#"echo '{"offset":0,"error":"end"}' > $AFTERWIRE_REPLY; rm -r $private; touch $private"#;
        let error = with_stand_in(&Folder::new(), "12.2.3", script).error();
        assert_eq!(error["code"], "cleanup_incomplete");
        assert_eq!(
            error["details"]["partial_evidence"]["normalized_result"]["total_records"],
            0
        );
    }

    #[test]
    fn the_deadline_ends_its_whole_group() {
        let folder = Folder::new();
        assert_eq!(
            with_stand_in(&folder, "12.2.3", WITH_A_CHILD)
                .args(["--timeout-ms", "3000"])
                .error()["code"],
            "provider_timeout"
        );
        assert_child_ends(&folder);
    }

    #[test]
    fn an_interrupt_ends_its_whole_group() {
        let folder = Folder::new();
        let child = with_stand_in(&folder, "12.2.3", WITH_A_CHILD)
            .arg("--json")
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        wait_until(|| folder.path("child").exists());
        kill_process(Pid::from_child(&child), Signal::INT).unwrap();
        assert_eq!(
            error_of(&child.wait_with_output().unwrap())["code"],
            "cancelled"
        );
        assert_child_ends(&folder);
    }
}
