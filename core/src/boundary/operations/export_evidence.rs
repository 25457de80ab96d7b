//! `export_evidence`: any Evidence, whole, for the host to put in a file.

use afterwire_base::prelude::*;
use afterwire_base::tree::Arena;
use afterwire_base::world::{self, Destination, World};
use afterwire_base::{arguments, limits};
use afterwire_capture::evidence::{self, Decoding};
use afterwire_capture::formats::{self, Kind};
use afterwire_capture::redaction::Gate;
use afterwire_capture::source::{Located, Source, ViewSource, in_evidence};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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
