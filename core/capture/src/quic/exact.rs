//! Integers that pass through JSON without being rounded.

use core::fmt::Display;
use core::str::FromStr;

use afterwire_base::prelude::*;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::{self, Unexpected};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// An integer that is written to JSON as a decimal string: `Exact(7)` is `"7"`.
///
/// QUIC's integers have 62 bits, and many JSON readers round a number of more than 53. Both `"7"` and `7` are
/// read. A binary format such as postcard holds the integer itself.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Exact<T>(pub T);

impl<T> JsonSchema for Exact<T> {
    fn schema_name() -> Cow<'static, str> {
        "DecimalInteger".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        schemars::json_schema!({"type": "string"})
    }
}

impl<T: Display + Serialize> Serialize for Exact<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(&self.0)
        } else {
            self.0.serialize(serializer)
        }
    }
}

impl<'de, T: FromStr + Deserialize<'de>> Deserialize<'de> for Exact<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if !deserializer.is_human_readable() {
            return T::deserialize(deserializer).map(Self);
        }
        let digits = match serde_json::Value::deserialize(deserializer)? {
            serde_json::Value::String(digits) => digits,
            other => other.to_string(),
        };
        match digits.parse() {
            Ok(integer) => Ok(Self(integer)),
            Err(_) => Err(de::Error::invalid_value(
                Unexpected::Str(&digits),
                &"an integer, as a decimal string",
            )),
        }
    }
}
