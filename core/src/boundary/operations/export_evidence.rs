//! `export_evidence`: any Evidence, whole, in a new file. A capture is inspected first.

use afterwire_base::prelude::*;
use afterwire_base::tree::Arena;
use afterwire_base::world::{self, Destination, File, World};
use afterwire_base::{arguments, limits};
use afterwire_capture::evidence::{self, Decoding};
use afterwire_capture::formats::{self, Kind};
use afterwire_capture::redaction::{Declared, Gate};
use afterwire_capture::source::{Located, Source, ViewSource, blame_evidence_file};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::operation::{Answer, FileUse, Operation};
#[cfg(feature = "cli")]
use super::surfaces::{About, AsTool, Effect};

/// The arguments of `export_evidence`.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExportEvidence {
    /// The Evidence of an inspection or of a view.
    pub source: ViewSource,
    /// A file that does not exist yet.
    pub output_path: String,
}

/// What was written, and where.
#[derive(Serialize)]
pub struct Exported {
    evidence_id: String,
    output_path: String,
}

impl ExportEvidence {
    /// Reads the arguments from JSON text.
    pub fn from_json(text: &str) -> Result<Self> {
        let request: Self = arguments::parse("", text)?;
        request.source.validate("source")?;
        Ok(request)
    }
}

#[cfg(feature = "cli")]
impl AsTool for ExportEvidence {
    const ABOUT: About = About {
        name: "export_evidence",
        title: "Export Evidence",
        description: "Writes whole Evidence to a new file, which outlasts this server and can be an \
            evidence-file source. Use it for a result that is too large to return. It never \
            overwrites.",
        effect: Effect::Adds,
    };

    fn from_tool_arguments(text: &str) -> Result<Self> {
        Self::from_json(text)
    }
}

impl Operation for ExportEvidence {
    type Output = Exported;

    fn files(&mut self) -> Vec<FileUse<'_>> {
        let output = FileUse::Writes {
            path: &mut self.output_path,
            argument: "output_path",
            may_replace: false,
        };
        vec![FileUse::Views(&mut self.source), output]
    }

    fn declared(&self) -> Declared<'_> {
        Declared::default()
    }

    fn run(&self, world: &dyn World) -> Result<Answer<Exported>> {
        let evidence_id = match self.source.locate(world, "source")? {
            Located::Retained(id, retained) => {
                world::copy(world, retained.evidence, Destination::File)?;
                id.to_owned()
            }
            Located::File(path, file) => export_file(world, path, file)?,
        };
        let exported = Exported {
            evidence_id,
            output_path: self.output_path.clone(),
        };
        Ok(Answer::new(exported, Vec::new()))
    }
}

/// Copies a file that is authentic Evidence, or writes Evidence of one that is a capture. Gives the id.
fn export_file(world: &dyn World, path: &str, file: File) -> Result<String> {
    let content = formats::identify(world, file, None, &limits::check_capture)
        .map_err(|error| blame_evidence_file(error, path))?;
    match content.kind {
        Kind::Evidence => {
            let arena = Arena::new();
            let authentic = evidence::authenticate(world, content.file, &arena)
                .map_err(|error| blame_evidence_file(error, path))?;
            world::copy(world, content.file, Destination::File)?;
            Ok(authentic.id)
        }
        Kind::Capture(_) => {
            let gate = Gate::excluding(world);
            let mut source = Source::from_content(world, (path, file), content, gate, None)?;
            let written = source.inspect(None, Decoding::default(), &[Destination::File])?;
            Ok(written.id)
        }
    }
}
