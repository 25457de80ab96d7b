//! `diagnose` on real captures.

use std::path::Path;

use super::samples::{
    application_folders, public_samples, recorded_samples, reported_samples, without_qlogs,
};
use super::sanitized::known_secrets;
use crate::support::{Run, afterwire, array_items, assert_lacks, stdout_and_stderr};

fn assert_only_failed_calls_get_errors(capture: &Path) {
    let failed_rows = afterwire("list", capture, "is:failed").expect_json_lines();
    let diagnosis = afterwire("diagnose", capture, "").expect_json();
    let findings = array_items(&diagnosis["findings"]).iter();
    for error in findings.filter(|finding| finding["severity"] == "error") {
        for ordinal in array_items(&error["record_ordinals"]) {
            let has_failed = failed_rows.iter().any(|row| row["ordinal"] == *ordinal);
            assert!(has_failed, "{capture:?}: {error}");
        }
    }
}

#[test]
#[ignore = "needs the corpus of real captures"]
fn a_sound_visit_gets_no_error_but_for_calls_that_failed() {
    for application in application_folders() {
        assert_only_failed_calls_get_errors(&application.join("train.har"));
        assert_only_failed_calls_get_errors(&application.join("probe.har"));
    }
    for sample in without_qlogs(recorded_samples()) {
        assert_only_failed_calls_get_errors(&sample.path);
    }
}

#[test]
#[ignore = "needs the corpus of real captures"]
fn no_diagnosis_has_a_known_secret() {
    let samples = [recorded_samples(), reported_samples(), public_samples()];
    for sample in samples.into_iter().flat_map(without_qlogs) {
        for form in ["--json", "--markdown"] {
            let printed = stdout_and_stderr(afterwire("diagnose", &sample.path, form).run());
            assert_lacks(&printed, "afterwire: internal error");
            for secret in known_secrets(&sample) {
                assert_lacks(&printed, secret);
            }
        }
    }
}
