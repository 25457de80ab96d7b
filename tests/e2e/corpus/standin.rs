//! `serve` on real applications, scored on a second visit to each.

use super::applications;
use crate::server::Server;
use crate::support::*;

#[test]
#[ignore = "needs the corpus of real captures"]
fn real_applications_meet_the_targets_of_an_independent_scorer() {
    for application in applications() {
        let server = Server::start(&mut afterwire("serve", application.join("train.har"), ""));
        let score = python(&application.join("../../tools/fidelity"))
            .arg(application.join("probe.har"))
            .arg(format!("http://{}", server.address))
            .json();
        let share = |name: &str| score[name].as_f64().unwrap() / score["calls"].as_f64().unwrap();
        assert!(
            share("right") >= 0.85 && share("wrong") <= 0.05,
            "{application:?}: {score}"
        );
    }
}
