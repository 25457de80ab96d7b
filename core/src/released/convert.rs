//! Converts between a released type and the growing one that has the same JSON.

use afterwire_base::prelude::*;
use afterwire_base::{arguments, json};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Fails only from growing to released, where the value has something that the release lacks.
pub(super) fn convert<T: DeserializeOwned>(value: &impl Serialize) -> Result<T> {
    arguments::parse("", &json::serialize(value))
}
