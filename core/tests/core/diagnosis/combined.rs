//! One cause in several captures.

use afterwire_analysis::diagnosis::CombinedDiagnosis;

use super::*;

/// How many captures have each cause. A capture has one call, to that path, which gets a 500 with that message.
fn files_by_cause(failures: &[(&str, &str)]) -> Vec<usize> {
    let mut combined = CombinedDiagnosis::default();
    for (number, (path, message)) in failures.iter().enumerate() {
        let failed = call(&format!("GET https://api.test{path}")).status(500);
        let capture = recorded_by(
            "mitmproxy",
            &[failed.answers_json(json!({"error": message}))],
        );
        let diagnosis = Memory::with_input(capture).call("diagnosis_part", json!({}));
        let diagnosis = serde_json::from_value(diagnosis.unwrap()).unwrap();
        combined.add(&format!("{number}.har"), diagnosis);
    }
    let findings = combined.findings.iter();
    findings.map(|finding| finding.files.len()).collect()
}

#[test]
fn a_telling_message_is_one_cause_whichever_route_meets_it() {
    let failures = [
        ("/orders", "Database is down"),
        ("/users", "Database is down"),
        ("/users", "Disk is full"),
    ];
    assert_eq!(files_by_cause(&failures), [2, 1]);
}

#[test]
fn a_stock_message_is_one_cause_for_each_route() {
    let failures = [
        ("/orders/1", "Internal error"),
        ("/orders/2", "Internal error"),
        ("/users", "Internal error"),
    ];
    assert_eq!(files_by_cause(&failures), [2, 1]);
}

#[test]
fn ids_in_a_message_do_not_split_a_cause() {
    let failures = [
        ("/jobs", "Job ab3f-beef crashed at step 7"),
        ("/jobs", "Job 9c2e-41d7 crashed at step 12"),
    ];
    assert_eq!(files_by_cause(&failures), [2]);
}
