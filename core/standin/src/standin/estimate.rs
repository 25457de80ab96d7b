//! Marks an answer as an estimate.

use afterwire_api::value::{Json, Path, Set};
use afterwire_base::prelude::*;
use afterwire_model::relative_times;
use memchr::memmem;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::message::{Answer, ESTIMATED_HEADER, Provenance};

/// How many places the header of an estimate names. Past that it names what holds them.
const NAMED_PLACES: usize = 40;

/// What a member's name may have and the header may not.
const UNSAFE: &AsciiSet = &CONTROLS.add(b' ').add(b',').add(b'%');

/// Marks an answer as a guess from end to end.
pub fn wholly_estimated(answer: Answer) -> Answer {
    estimated(answer, &[Path::default()])
}

/// Marks the texts such as `5 minutes ago` in a recorded answer, since the application would now give others.
pub fn with_relative_times_estimated(answer: Answer) -> Answer {
    // Most bodies need not be parsed.
    if memmem::find(&answer.body, b" ago\"").is_none() {
        return answer;
    }
    let body: Json = serde_json::from_slice(&answer.body).unwrap_or_default();
    let places = relative_times(&body);
    match places.is_empty() {
        true => answer,
        false => estimated(answer, &places),
    }
}

/// Marks an answer with the places in its body that are guesses, instead of any that it had.
pub fn estimated(mut answer: Answer, doubts: &[Path]) -> Answer {
    let mut places: Set<Path> = doubts.iter().cloned().collect();
    while places.len() > NAMED_PLACES {
        let deepest = places.iter().map(|place| place.0.len()).max().unwrap_or(0);
        let shorten = |place: Path| {
            if place.0.len() == deepest {
                place.parent()
            } else {
                place
            }
        };
        places = places.into_iter().map(shorten).collect();
    }
    let is_inside_another = |place: &Path| {
        places
            .iter()
            .any(|other| other != place && place.starts_with(other))
    };
    let outermost = places.iter().filter(|place| !is_inside_another(place));
    answer.set_header(
        ESTIMATED_HEADER,
        Vec::from_iter(outermost.map(spell)).join(", "),
    );
    answer.source = Some(Provenance::Estimate);
    answer
}

/// The pointer to the whole is empty, which a header cannot show.
fn spell(place: &Path) -> String {
    match place.is_root() {
        true => "/".to_owned(),
        false => utf8_percent_encode(&place.pointer(), UNSAFE).to_string(),
    }
}
