//! Checks a template against the recordings that it was learned from.
//!
//! A template and its samples go in. Out come the places that it gets wrong, which are served as guesses.

use fastrand::Rng;

use super::Sources;
use crate::prelude::*;
use crate::query::cursors::Cursors;
use crate::template::learn::Sample;
use crate::template::{Node, Rendered, Renderer, link, reply};
use crate::visit::OperationId;
use crate::visit::shaping::Variant;

/// The places at which a template gives something else than was recorded, without saying that it is a guess.
pub(super) fn blame(
    sources: Sources<'_>,
    cursors: &Cursors,
    id: OperationId,
    template: &Node,
    samples: &[Sample<'_>],
) -> Set<(Variant, Path)> {
    let operation = &sources.visit.operations[id];
    let mut blamed = Set::default();
    for sample in samples.iter().filter(|sample| !sample.is_foreign) {
        let mut renderer = Renderer {
            schema: sources.schema,
            operation,
            subject: sources.schema.subjects.get(&id),
            cursors,
            random: Rng::with_seed(0),
            rendered: Rendered::default(),
        };
        let made = renderer.render(template, &sample.context);
        let mut places = Vec::new();
        compare(
            sample.value.as_ref(),
            Some(&made),
            &Path::default(),
            &mut places,
        );
        let Rendered {
            doubts, made_up, ..
        } = &renderer.rendered;
        places.retain(|place| {
            let mut excused = doubts.iter().chain(made_up);
            !excused.any(|prefix| place.starts_with(prefix))
        });
        let variant = if sample.context.call.selection.is_some() {
            Variant::default()
        } else {
            Variant::of(operation, sample.context.call)
        };
        for place in places {
            blamed.insert((variant.clone(), in_any_item(place)));
        }
    }
    blamed
}

/// A place with [`EACH`] for each index, so that a fault in one item of a list is held against all.
fn in_any_item(mut place: Path) -> Path {
    for step in &mut place.0 {
        if step.parse::<u16>().is_ok() {
            *step = EACH.into();
        }
    }
    place
}

/// Adds the places under `at` where two values differ. Two spellings of the same link do not.
fn compare(recorded: Option<&Json>, made: Option<&Json>, at: &Path, places: &mut Vec<Path>) {
    match (recorded, made) {
        _ if recorded == made => {}
        (Some(Json::Text(recorded)), Some(Json::Text(made)))
            if link::canonical(recorded) == link::canonical(made) => {}
        (Some(Json::Object(recorded)), Some(Json::Object(made))) => {
            for name in Set::from_iter(recorded.keys().chain(made.keys())) {
                compare(
                    recorded.get(name),
                    made.get(name),
                    &at.then(name.clone()),
                    places,
                );
            }
        }
        (Some(Json::List(recorded)), Some(Json::List(made))) if recorded.len() == made.len() => {
            for (index, (recorded, made)) in recorded.iter().zip(made.iter()).enumerate() {
                compare(
                    Some(recorded),
                    Some(made),
                    &at.then(index.to_string()),
                    places,
                );
            }
        }
        // A `Link` header without links is none.
        (None, Some(made)) if at.first() == reply::HEADERS && made.is_blank() => {}
        _ => places.push(at.clone()),
    }
}
