//! Random visits to small applications of random conventions, which are the oracle.
//!
//! Some have a field or an effect that no rule can explain. The first visit always gives a sign of that, and the
//! stand-in must then say that it is not sure.

mod application;

use afterwire_core::serving::Provenance;
use application::{Action, Application};
use fastrand::Rng;

use super::{parsed, served};

const SEEDS: u64 = 60;
const CALLS: usize = 40;

/// Each write twice, with every list before and after it.
fn signs(application: &mut Application, random: &mut Rng) -> Vec<String> {
    let mut calls = Vec::new();
    for write in [Action::Create, Action::Update, Action::Delete].repeat(2) {
        for action in [
            Action::ListAll,
            Action::ListShelves,
            write,
            Action::ListAll,
            Action::ListShelves,
        ] {
            calls.push(application.call(action, random));
        }
    }
    calls
}

/// Reads, and from some call on writes too.
fn visit(application: &mut Application, random: &mut Rng) -> Vec<String> {
    let first_write = random.usize(..CALLS / 2);
    let mut calls = Vec::new();
    for step in 0..CALLS {
        let action = Action::random(random, step >= first_write);
        calls.push(application.call(action, random));
    }
    calls
}

#[test]
fn no_sure_answer_differs_from_that_of_the_application() {
    let mut failures = Vec::new();
    let mut sure_count = 0;
    for seed in 0..SEEDS {
        let random = &mut Rng::with_seed(seed);
        let mut application = Application::random(random);
        let mut recorded = application.clone();
        let mut first_visit = visit(&mut recorded, random);
        first_visit.extend(signs(&mut recorded, random));

        let mut app = served(&first_visit.join("\n"));
        for call in visit(&mut application, random) {
            let (answer, is_right) = app.compare(&call);
            if !matches!(answer.source, Some(Provenance::State | Provenance::Replay)) {
                continue;
            }
            sure_count += 1;
            if !is_right {
                let (conventions, body) = (&application.conventions, parsed(&answer));
                failures.push(format!(
                    "seed {seed}, {conventions:?}\n  {call}\n  got {} {body}",
                    answer.status
                ));
                break;
            }
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
    // A stand-in that is never sure would pass too.
    let call_count = SEEDS as usize * CALLS;
    assert!(sure_count * 3 > call_count, "{sure_count} of {call_count}");
}
