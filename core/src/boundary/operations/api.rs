//! `api`: the endpoints of one or more captures, by the extended rules.

use afterwire_api::{Calls, Manifest, OpenApi, Rules};
use afterwire_base::prelude::*;
use afterwire_base::world::World;
use afterwire_capture::redaction::Gate;
use afterwire_capture::source::Source;
use serde::{Deserialize, Serialize};

/// The arguments of `api`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Api {
    /// Captures or Evidence files. The ordinals of each go on where those of the one before it end.
    pub capture_paths: Vec<String>,
    /// The origin or host, if not the one with the most JSON-like answers.
    #[serde(default)]
    pub origin: Option<String>,
    /// Write an OpenAPI document instead of the manifest.
    #[serde(default)]
    pub openapi: bool,
    /// Give its schemas a captured value as an example.
    #[serde(default)]
    pub examples: bool,
}

impl Api {
    pub(super) fn run(&self, world: &dyn World) -> Result<Vec<String>> {
        let (mut calls, mut sources, mut warnings) =
            (Calls::new(Rules::Extended), Vec::new(), Vec::new());
        for path in &self.capture_paths {
            let source = Source::open(
                world,
                path,
                Gate::excluding(world),
                Some(&mut |record| calls.add(record)),
            )?;
            source.allow_decoding()?;
            warnings.extend(source.warnings());
            let first_ordinal = calls.first_ordinal;
            calls.first_ordinal += source.total();
            sources.push((first_ordinal, source));
        }
        let manifest = Manifest::of(&calls, self.origin.as_deref(), &[], true)?;
        if self.openapi {
            let mut document = OpenApi::new(&manifest, self.examples);
            for (first_ordinal, source) in &mut sources {
                source.each(&mut |record| document.add(*first_ordinal + record.ordinal, record))?;
            }
            warnings.extend(
                manifest
                    .tools
                    .is_empty()
                    .then(|| "No API calls were found, so the document has no paths.".to_owned()),
            );
            super::respond(world, &document.finish()?)?;
        } else {
            super::respond(world, &manifest)?;
        }
        Ok(warnings)
    }
}
