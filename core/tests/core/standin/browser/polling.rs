//! Calls that go through phases.

use afterwire_core::serving::{Message, Provenance};
use serde_json::json;

use super::case;
use crate::standin::{App, parsed, served};

fn phases<const COUNT: usize>(app: &mut App, call: &str) -> [String; COUNT] {
    [(); COUNT].map(|()| {
        parsed(&app.fetch(call))["phase"]
            .as_str()
            .unwrap()
            .to_owned()
    })
}

#[test]
fn a_polled_call_goes_through_its_phases_and_stays_at_the_last() {
    let mut app = case("polling");
    app.check_replay("GET /api/tide-report -> {phase:'queued'}");
    let checkpoint = app.handle(Message::Checkpoint).body;
    assert_eq!(
        phases(&mut app, "GET /api/tide-report"),
        ["running", "done", "done"]
    );
    assert!(!app.fetch("GET /api/tide-report").has_changed);
    app.handle(Message::Restore(checkpoint));
    assert_eq!(phases(&mut app, "GET /api/tide-report"), ["running"]);
    app.handle(Message::Reset);
    assert_eq!(phases(&mut app, "GET /api/tide-report"), ["queued"]);
}

#[test]
fn each_new_job_goes_through_the_recorded_phases() {
    let mut app = case("polling");
    let mut identities = Vec::new();
    for kind in ["csv", "pdf", "csv"] {
        let id = parsed(&app.fetch(&format!("POST /api/exports {{kind:'{kind}'}}")))["id"].take();
        let poll = format!("GET /api/exports/{id}");
        assert_eq!(
            phases(&mut app, &poll),
            ["queued", "running", "done"],
            "{kind}"
        );
        assert_eq!(
            parsed(&app.fetch(&poll)),
            json!({"id": id, "phase": "done"})
        );
        identities.push(id);
    }
    assert_ne!(identities[0], identities[1]);
    let poll = format!("GET /api/exports/{}", identities[1]);
    assert_eq!(app.fetch(&poll).source, Some(Provenance::Estimate));
}

#[test]
fn a_phase_may_have_another_status_and_counts_once_however_often_it_was_seen() {
    let mut app = served(
        "POST /search/report {q:'a'} -> 202 {phase:'queued'}
         POST /search/report {q:'a'} -> 202 {phase:'queued'}
         POST /search/report {q:'a'} -> {phase:'done'}",
    );
    assert_eq!(
        [(); 3].map(|()| app.fetch("POST /search/report {q:'a'}").status),
        [202, 200, 200]
    );
}

#[test]
fn a_phase_that_came_after_a_write_is_no_sure_answer() {
    let mut app =
        served("GET /state -> a\nGET /state -> b\nPOST /other {n:1} -> {}\nGET /state -> c");
    let sources = [(); 3].map(|()| app.fetch("GET /state").source.unwrap());
    assert_eq!(
        sources,
        [Provenance::Replay, Provenance::Replay, Provenance::Estimate]
    );
}
