//! Reads an operation's arguments from JSON, for every front end that takes them in that form.
//!
//! Invariant: a refusal names the argument and what it must be. It never repeats the value, which serde's would.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_path_to_error::{Path, Segment};

use crate::prelude::*;

/// serde's names for types, and what JSON calls them.
const TYPES: &[(&str, &str)] = &[
    ("u64", "a whole number, 0 or more"),
    ("a sequence", "an array"),
    ("a map", "an object"),
    ("struct ", "an object"),
];

/// Reads `text` as the argument `name` or, if that is empty, as all the arguments.
pub fn parse<'t, T: Deserialize<'t>>(name: &str, text: &'t str) -> Result<T> {
    let json = &mut serde_json::Deserializer::from_str(text);
    let parsed = serde_path_to_error::deserialize(&mut *json);
    match (parsed, json.end()) {
        (Ok(arguments), Ok(())) => Ok(arguments),
        // serde_json also calls it a syntax error when an enum is given a number.
        (parsed, _) => Err(match (serde_json::from_str::<IgnoredAny>(text), parsed) {
            (Ok(_), Err(error)) => refuse(name, error.path(), &error.inner().to_string()),
            (syntax, _) => {
                let fault = syntax
                    .err()
                    .map(|error| error.to_string())
                    .unwrap_or_default();
                Error::argument(
                    &place(name, []),
                    format!("is not JSON: {fault}"),
                    "Correct it there.",
                )
            }
        }),
    }
}

fn refuse(name: &str, path: &Path, message: &str) -> Error {
    let message = message
        .rsplit_once(" at line ")
        .map_or(message, |(message, _)| message);
    let missing = message
        .strip_prefix("missing field `")
        .map(|rest| rest.trim_end_matches('`'));
    let missing = missing.map(|key| Segment::Map {
        key: key.to_owned(),
    });
    let expected = message.rsplit_once(", expected ").map(|(_, expected)| {
        TYPES
            .iter()
            .find(|(own, _)| expected.starts_with(own))
            .map_or(expected, |&(_, name)| name)
    });
    let (reason, remedy) = match expected {
        _ if missing.is_some() => ("is required".to_owned(), "Give it.".to_owned()),
        _ if message.starts_with("duplicate field") => {
            ("has a member twice".to_owned(), "Keep one.".to_owned())
        }
        _ if message.starts_with("unknown field") => (
            "is not a known argument".to_owned(),
            expected.map_or("Leave it out.".to_owned(), |known| {
                format!("Leave it out, or use {known}.")
            }),
        ),
        Some(expected) => (
            format!("must be {expected}"),
            "Correct its value.".to_owned(),
        ),
        None => (
            "has the wrong type".to_owned(),
            "Correct its value.".to_owned(),
        ),
    };
    Error::argument(&place(name, path.iter().chain(&missing)), reason, remedy)
}

/// As in `view.record_ordinals[2]`.
fn place<'s>(name: &str, steps: impl IntoIterator<Item = &'s Segment>) -> String {
    let place = steps
        .into_iter()
        .fold(name.to_owned(), |place, step| match step {
            Segment::Seq { index } => format!("{place}[{index}]"),
            _ if place.is_empty() => step.to_string(),
            _ => format!("{place}.{step}"),
        });
    if place.is_empty() {
        "request".to_owned()
    } else {
        place
    }
}
