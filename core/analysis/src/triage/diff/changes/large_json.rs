//! Steps through JSON that is too large to be made a tree, which takes several times its text.
//!
//! The text of an array or an object goes in, and the texts of its items or members come out,
//! borrowed from it. The text must be valid.

use afterwire_base::prelude::*;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

/// Whether `text` is one JSON value.
pub(super) fn is_valid(text: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(text).is_ok()
}

/// The values between the brackets of `container`. Those of an object are names and values in turn.
pub(super) fn values(container: &str) -> impl Iterator<Item = &str> {
    let mut rest = &container["[".len()..];
    core::iter::from_fn(move || {
        rest = rest.trim_start_matches([',', ':', ' ', '\t', '\r', '\n']);
        // The closing bracket is no value, and so ends the iteration.
        let value = <&RawValue>::deserialize(&mut serde_json::Deserializer::from_str(rest)).ok()?;
        rest = &rest[value.get().len()..];
        Some(value.get())
    })
}

/// The name and the text of each member of `object`.
pub(super) fn members(object: &str) -> impl Iterator<Item = (String, &str)> {
    let mut values = values(object);
    core::iter::from_fn(move || {
        let name = values.next()?;
        // A name with a lone surrogate keeps its spelling.
        let name = serde_json::from_str(name).unwrap_or_else(|_| name.to_owned());
        Some((name, values.next()?))
    })
}
