//! `secrets --fail-on-found`, and the end of what `sanitize` prints.

use std::path::Path;

use crate::support::{
    Run, TempFolder, afterwire, assert_contains, assert_lacks, at_least_one, entry_with_body,
    fixture, paths_in, stdout_and_stderr,
};

/// Asserts that each kind of sanitized copy of `capture` passes `secrets --fail-on-found`.
pub fn assert_copies_pass_check(capture: &Path, folder: &TempFolder) {
    let copy = folder.path("checked.har");
    for (made_with, checked_with) in [
        ("", ""),
        ("--keep-claims", ""),
        ("--keep-claims --personal", "--personal"),
    ] {
        let mut sanitize = afterwire("sanitize", capture, &format!("{made_with} -o"));
        sanitize.arg(&copy).expect_success();
        let output = afterwire("secrets", &copy, &format!("--fail-on-found {checked_with}")).run();
        let has_passed = output.status.success();
        assert!(
            has_passed,
            "{capture:?} {made_with}: {}",
            stdout_and_stderr(output)
        );
    }
}

#[test]
fn the_check_fails_on_a_secret_and_still_says_where_it_is() {
    let capture = fixture("bookshop.har");
    afterwire("secrets", &capture, "").expect_success();
    for form in ["", "--json"] {
        let output = afterwire("secrets", &capture, &format!("--fail-on-found {form}")).run();
        assert_eq!(output.status.code(), Some(1));
        assert_contains(&stdout_and_stderr(output), "X-Api-Key");
    }
}

#[test]
fn a_sanitized_copy_passes_the_check() {
    let is_capture = |path: &Path| {
        let extension = path.extension().unwrap_or_default();
        ["har", "mitm", "saz"]
            .iter()
            .any(|known| extension == *known)
    };
    let mut captures = paths_in(&fixture(""), is_capture);
    captures.extend(paths_in(&fixture("cases/diagnosis"), is_capture));
    let folder = TempFolder::new();
    for capture in at_least_one("captures", captures) {
        assert_copies_pass_check(&capture, &folder);
    }
}

#[test]
fn the_report_ends_with_a_short_list_of_what_was_kept() {
    const RANDOM: &str = "q7Xk29fLm3Zp81vTc4Rw";

    let members = Vec::from_iter((10..35).map(|index| format!(r#""m{index}":"{RANDOM}""#)));
    let folder = TempFolder::new();
    let entry = entry_with_body(&format!("{{{}}}", members.join(",")));
    let capture = folder.write_har("a.har", &entry, 1);
    let mut sanitize = afterwire("sanitize", capture, "-o");
    let printed = sanitize.arg(folder.path("copy.har")).expect_success();
    assert_contains(&printed, "response body m10  --secret-name m10");
    assert!(printed.ends_with("And 5 more places. --json has a longer list.\n"));
    assert_lacks(&printed, RANDOM);
}
