//! How Evidence identifies the file that was inspected: by its path, its digest and its length.
//!
//! A path or a digest that contains a value declared sensitive is left out.

use afterwire_base::prelude::*;
use afterwire_base::world::{File, World};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::redaction::Declared;

/// The file that was inspected. A visit in a browser has none: that is the default, which JSON has as `{}`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
// `remote` turns the derived code into inherent functions, which the trait implementations below can call.
#[serde(default, remote = "Self")]
pub struct Artifact {
    /// Its path, as the caller gave it. Empty if that contains a value declared sensitive.
    pub path: String,
    /// Its SHA-256 in hexadecimal. `None` if that contains a value declared sensitive.
    pub sha256: Option<String>,
    /// Its length as it is stored, before any decompression.
    pub bytes: u64,
}

impl Artifact {
    /// Hashes `file`, which the caller named `path`.
    pub fn from_file(
        world: &dyn World,
        path: &str,
        file: File,
        declared: Declared<'_>,
    ) -> Result<Self> {
        let sha256 = hex::encode(world.sha256(file.handle)?);
        Ok(Self {
            path: declared.if_safe(path).unwrap_or_default().to_owned(),
            sha256: declared.if_safe(sha256),
            bytes: file.bytes,
        })
    }
}

impl Serialize for Artifact {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // A binary format has no member names, so there every field must be written.
        if *self == Self::default() && serializer.is_human_readable() {
            return serde_json::Map::new().serialize(serializer);
        }
        // This is the derived function, not this one.
        Self::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for Artifact {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // This is the derived function, not this one.
        Self::deserialize(deserializer)
    }
}
