//! `serve` on real applications, scored on a second visit to each.

use super::samples::application_folders;
use crate::server::Server;
use crate::support::{Run, afterwire};
use crate::tools::python;

#[test]
#[ignore = "needs the corpus of real captures"]
fn real_applications_meet_the_targets_of_an_independent_scorer() {
    for application in application_folders() {
        let server = Server::start(&mut afterwire("serve", application.join("train.har"), ""));
        // The scorer makes each call of `probe.har`, and compares the answer with the recorded one.
        let score = python(&application.join("../../tools/fidelity"))
            .arg(application.join("probe.har"))
            .arg(format!("http://{}", server.address))
            .expect_json();

        let call_count = score["calls"].as_f64().unwrap();
        let right_share = score["right"].as_f64().unwrap() / call_count;
        assert!(right_share >= 0.9, "{application:?}: {score}");
        assert_eq!(score["wrong"], 0, "{application:?}: {score}");
    }
}
