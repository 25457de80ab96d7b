//! `list`: the headline of each record, written during the pass that validates them.

use serde::{Deserialize, Serialize};

use crate::json;
use crate::prelude::*;
use crate::redaction::Gate;
use crate::views::{Row, Source};
use crate::world::{Destination, Push, Sink, World};

/// The arguments of `list`.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct List {
    /// A capture or an Evidence file.
    pub capture_path: String,
}

impl List {
    pub(super) fn run(&self, world: &dyn World) -> Result<Vec<String>> {
        let mut output = Sink::new(world, Destination::Output)?;
        let source = Source::open(
            world,
            &self.capture_path,
            Gate::excluding(world),
            Some(&mut |record| {
                json::serialize_into(&mut output, &Row::of(record));
                output.push_bytes(b"\n");
                output.check()
            }),
        )?;
        output.finish()?;
        Ok(source.warnings())
    }
}
