//! Reads a schema's files, never one past the size limit, and words the error for a file that is of no use.

use core::fmt::Display;

use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_base::world::World;

use super::PATH_ARGUMENT;

/// The whole content of a `.proto` file or a descriptor set.
pub(super) fn read_schema_file(world: &dyn World, path: &str) -> Result<Vec<u8>> {
    let file = world
        .open(path)
        .map_err(|error| error.for_argument(PATH_ARGUMENT))?;
    let limit = limits::SCHEMA_BYTES;
    if file.bytes > limit {
        return Err(unusable_schema(format!(
            "is larger than the limit of {limit} bytes"
        )));
    }
    world.read(file.handle, 0, file.bytes as u32)
}

/// The error for a schema that cannot be used. `reason` follows the argument's name, as in "has no file in it".
pub(super) fn unusable_schema(reason: impl Display) -> Error {
    Error::argument(
        PATH_ARGUMENT,
        reason,
        "Give a .proto file, or what `protoc --include_imports --descriptor_set_out` writes.",
    )
}
