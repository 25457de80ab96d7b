//! `api`: the endpoints behind one or more captures, as a manifest, an OpenAPI document or a
//! GraphQL schema.
//!
//! The captures count as one: the ordinals of each go on where those of the one before it end.

use afterwire_api::{Calls, Manifest, OpenApi, Rules, SdlBuilder};
use afterwire_base::prelude::*;
use afterwire_base::world::{Destination, Push, Sink, World};
use afterwire_capture::redaction::{Declared, Gate, Record};
use afterwire_capture::source::Source;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::operation::{Answer, FileUse, Operation, respond};

/// Work out the API behind one or more captures.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(deny_unknown_fields)]
pub struct Api {
    /// Captures or Evidence files, which are merged.
    #[cfg_attr(
        feature = "cli",
        arg(id = "paths", value_name = "PATH", required = true)
    )]
    pub capture_paths: Vec<String>,
    /// The origin or host [default: the one with the most JSON answers].
    #[serde(default)]
    #[cfg_attr(feature = "cli", arg(long))]
    pub origin: Option<String>,
    /// Print an OpenAPI 3.1 document.
    // The result is then of another type, so in npm this is a function of its own.
    #[serde(default)]
    #[schemars(skip)]
    #[cfg_attr(feature = "cli", arg(long))]
    pub openapi: bool,
    /// Put captured values into it as examples. They may be secrets.
    #[serde(default)]
    #[schemars(skip)]
    #[cfg_attr(feature = "cli", arg(long, requires = "openapi"))]
    pub examples: bool,
    /// Its title [default: the host].
    #[serde(default)]
    #[schemars(skip)]
    #[cfg_attr(feature = "cli", arg(long, requires = "openapi"))]
    pub title: Option<String>,
    /// Print a GraphQL schema that the recorded operations validate against.
    #[serde(default)]
    #[schemars(skip)]
    #[cfg_attr(feature = "cli", arg(long, conflicts_with = "openapi"))]
    pub graphql: bool,
}

impl Operation for Api {
    type Output = Manifest<'static>;

    fn files(&mut self) -> Vec<FileUse<'_>> {
        self.capture_paths.iter_mut().map(FileUse::Reads).collect()
    }

    fn declared(&self) -> Declared<'_> {
        Declared::default()
    }

    fn run(&self, world: &dyn World) -> Result<Answer<Self::Output>> {
        if self.graphql {
            return self.write_sdl(world).map(Answer::written);
        }
        let mut calls = Calls::new(Rules::Extended);
        calls.splits_entity_sets = true;
        let mut sources = Vec::new();
        let mut warnings = Vec::new();
        for path in &self.capture_paths {
            let mut add_call = |record: &Record<'_>| calls.add(record);
            let gate = Gate::excluding(world).needing_messages(0);
            let source = Source::open(world, path, gate, Some(&mut add_call))?;
            source.check_decodable()?;
            warnings.extend(source.warnings());
            calls.first_ordinal += source.total();
            sources.push(source);
        }
        calls.finish(&mut sources)?;

        let manifest = Manifest::new(&calls, self.origin.as_deref(), &[], true)?;
        if self.openapi {
            self.write_openapi(world, &manifest, &mut sources)?;
            if manifest.tools.is_empty() {
                warnings.push("No API calls were found, so the document has no paths.".to_owned());
            }
        } else {
            // Written here, since it borrows from the calls.
            respond(world, &manifest)?;
        }
        Ok(Answer::written(warnings))
    }
}

impl Api {
    /// Writes the schema as plain text, and gives the warnings.
    fn write_sdl(&self, world: &dyn World) -> Result<Vec<String>> {
        let mut builder = SdlBuilder::default();
        let mut warnings = Vec::new();
        for path in &self.capture_paths {
            let mut add_record = |record: &Record<'_>| builder.add(record);
            let gate = Gate::excluding(world).needing_messages(0);
            let source = Source::open(world, path, gate, Some(&mut add_record))?;
            source.check_decodable()?;
            warnings.extend(source.warnings());
        }
        let sdl = builder.finish(self.origin.as_deref())?;
        let mut output = Sink::new(world, Destination::Output)?;
        output.push_bytes(sdl.text.as_bytes());
        output.finish()?;
        warnings.extend(sdl.limitations);
        Ok(warnings)
    }

    /// Reads the captures again, for the schemas of the bodies of the manifest's endpoints.
    fn write_openapi(
        &self,
        world: &dyn World,
        manifest: &Manifest<'_>,
        sources: &mut [Source<'_>],
    ) -> Result<()> {
        let mut document = OpenApi::new(manifest, self.examples);
        let mut first_ordinal = 0;
        for source in sources {
            source.each(&mut |record| {
                document.add(first_ordinal + record.ordinal, record);
                Ok(())
            })?;
            first_ordinal += source.total();
        }
        respond(world, &document.finish(self.title.as_deref()))
    }
}
