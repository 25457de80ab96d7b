//! `export_evidence`: any Evidence, whole, for the host to put in a file.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::evidence::{self, Decoding};
use crate::formats::{self, Kind};
use crate::prelude::*;
use crate::redaction::Gate;
use crate::tree::Arena;
use crate::views::{Located, Source, ViewSource, in_evidence};
use crate::world::{self, Destination, World};
use crate::{arguments, limits};

/// The arguments of `export_evidence`.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExportEvidence {
    /// The Evidence of an inspection or of a view.
    pub source: ViewSource,
    /// A file that does not exist yet.
    pub output_path: String,
}

impl ExportEvidence {
    /// Reads the arguments from JSON text.
    pub fn from_json(text: &str) -> Result<Self> {
        let request: Self = arguments::parse("", text)?;
        request.source.validate("source").map(|()| request)
    }

    pub(super) fn run(&self, world: &dyn World) -> Result<Vec<String>> {
        let copy = |file, id| world::copy(world, file, Destination::File).map(|()| id);
        let id = match self.source.locate(world, "source")? {
            Located::Retained(id, retained) => copy(retained.evidence, id.to_owned())?,
            Located::File(path, file) => {
                match formats::identify(world, file, None, &limits::check_capture)? {
                    content if content.kind == Kind::Evidence => {
                        let arena = Arena::new();
                        let authentic = evidence::authenticate(world, content.file, &arena);
                        copy(
                            content.file,
                            authentic.map_err(|error| in_evidence(error, path))?.id,
                        )?
                    }
                    content => {
                        let mut source = Source::of_content(
                            world,
                            (path, file),
                            content,
                            Gate::excluding(world),
                            None,
                        )?;
                        source
                            .inspect(None, Decoding::default(), &[Destination::File])?
                            .id
                    }
                }
            }
        };
        super::respond(
            world,
            &serde_json::json!({"evidence_id": id, "output_path": self.output_path}),
        )?;
        Ok(Vec::new())
    }
}
