//! `diff` on the command line. The core's tests have its rules.

use std::process::Command;

use crate::support::*;

fn diff(name: &str, second_run: &str, arguments: &str) -> Command {
    let capture = |run: &str| fixture(&format!("cases/compare/{name}-{run}.har"));
    let mut command = afterwire("diff", capture("good"), arguments);
    command.arg(capture(second_run));
    command
}

#[test]
fn the_first_failure_leads() {
    let printed = diff("bodies", "bad", "").expect_success();
    let (lead, _) = printed.split_once("\n\n").unwrap();
    assert_contains(lead, "fails only in the second capture");
    assert_contains(lead, "/qty");
}

#[test]
fn calls_with_a_common_change_and_paired_hosts_are_named() {
    let printed = diff("cors", "bad", "").expect_success();
    assert_contains(&printed, "#4 → #4  GET https://api.example.test/tags");
    assert_contains(&printed, "5 changed, 0 missing, 0 new, 2 the same");
    let printed = diff("env", "bad", "").expect_success();
    assert_contains(
        &printed,
        "https://api.example.test → http://api-staging.example.test",
    );
}

#[test]
fn the_exit_status_tells_of_a_difference_only_on_request() {
    let status = |second_run, arguments| {
        diff("ids", second_run, arguments)
            .run()
            .status
            .code()
            .unwrap()
    };
    assert_eq!(
        [
            status("bad", ""),
            status("bad", "--exit-code"),
            status("good", "--exit-code")
        ],
        [0, 1, 0]
    );
}
