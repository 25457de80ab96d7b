//! Reads the words of a command line into the types that the same arguments have in JSON.

use clap::builder::{PathBufValueParser, PossibleValuesParser, TypedValueParser};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::prelude::*;

/// Reads a path. One that is not UTF-8 gets replacement characters, and the host finds the file by
/// that text.
pub fn path() -> impl TypedValueParser<Value = String> {
    PathBufValueParser::new().map(|path| path.to_string_lossy().into_owned())
}

/// Reads an enum by the names that its variants have in JSON, as `grpc-web`.
pub fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: JsonSchema + DeserializeOwned + Clone + Send + Sync + 'static,
{
    let schema = T::json_schema(&mut Default::default()).to_value();
    let variants = schema["oneOf"].as_array().into_iter().flatten();
    let names = variants.filter_map(|variant| variant["const"].as_str().map(str::to_owned));
    PossibleValuesParser::new(names).try_map(|name| serde_json::from_value(name.into()))
}
