//! `diagnose` on the command line. The core's tests have its rules.

use serde_json::json;

use crate::support::*;

fn diagnose(arguments: &str) -> std::process::Command {
    afterwire(
        "diagnose",
        fixture("cases/diagnosis/login-loop.har"),
        arguments,
    )
}

#[test]
fn a_healthy_capture_gets_one_line() {
    let printed = diagnose("ordinal:0").expect_success();
    assert_eq!(
        printed,
        "1 call, none failed. Nothing is wrong that the rules can see.\n"
    );
}

#[test]
fn fail_on_sets_the_exit_status_and_the_result_is_printed_all_the_same() {
    for form in ["", "--json", "--markdown"] {
        let output = diagnose(&format!("--fail-on warning {form}")).run();
        assert_eq!(output.status.code(), Some(1));
        assert_contains(&stdout_and_stderr(output), "cookie-rejected");
    }
    let only_a_warning = |severity: &str| {
        let arguments = format!("path:missing.gif --fail-on {severity}");
        afterwire("diagnose", fixture("bookshop.har"), &arguments)
            .run()
            .status
            .code()
    };
    assert_eq!(
        [only_a_warning("error"), only_a_warning("warning")],
        [Some(0), Some(1)]
    );
}

#[test]
fn show_gives_a_cookies_attributes_and_a_tokens_times_but_neither_value() {
    let show = |ordinal| {
        afterwire("show", fixture("cases/diagnosis/login-loop.har"), ordinal).expect_success()
    };
    let printed = show("8") + &show("4");
    assert_contains(
        &printed,
        "set   cookie sid  Path=/; SameSite=None; HttpOnly",
    );
    assert_contains(&printed, "expires 2020-09-13T12:26:40Z");
    assert_lacks(&printed, "9f8e7d6c5b4a");
    assert_lacks(&printed, "eyJ");
}

#[test]
fn a_servers_message_cannot_control_the_terminal() {
    let mut entry = entry_with_body("{\"message\": \"a\\u001b[2Jb\"}");
    entry["response"]["status"] = json!(500);
    let folder = TempFolder::new();
    let capture = folder.write_har("a.har", &entry, 1);
    for form in ["", "--markdown"] {
        let printed = afterwire("diagnose", &capture, form).expect_success();
        assert_contains(&printed, "2Jb");
        assert_lacks(&printed, "\u{1b}");
    }
}
