//! `environment-build`: a capture goes in, and out comes a folder from which its stand-in can be
//! served anywhere, with a report of what that will answer.
//!
//! Invariant: the folder is not begun until all the work is done, so a build that is killed
//! before then leaves nothing behind.

mod folder;

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use afterwire_analysis::secrets::{Finding, Findings};
use afterwire_analysis::wording::place;
use afterwire_base::error::{Error, Result};
use afterwire_base::wording;
use afterwire_base::world::{GIVEN, misunderstood};
use afterwire_core::boundary::operations::{ExportEvidence, Request, ViewRequest};
use afterwire_core::boundary::views::{View, ViewSource};
use afterwire_standin::standin::{Coverage, Estimates, Message, Opening};
pub use folder::EVIDENCE_FILE;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::files::OutputTarget;
use crate::job::Job;
use crate::settings::Settings;
use crate::standin::RecoveringStandIn;
use crate::watch::Watch;
use crate::world::{Access, Products, UnnamedInput};

/// The arguments of `export_environment_bundle`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Build {
    /// A capture, or Evidence of one.
    pub source: ViewSource,
    /// A folder that does not exist yet, or is empty. Required unless `dry_run`.
    #[serde(default)]
    pub output_path: Option<String>,
    /// The origin or host, if not the one with the most JSON-like answers.
    #[serde(default)]
    pub origin: Option<String>,
    /// Whether to report only, and write nothing.
    #[serde(default)]
    pub dry_run: bool,
}

/// What a bundle serves. It is the result of a build, and also the bundle's `report.json`.
#[derive(Serialize, Deserialize)]
pub struct Report {
    /// The recorded origin that the stand-in stands in for.
    pub origin: String,
    /// The folder that was written. `None` for a dry run, and in `report.json`.
    pub output_path: Option<String>,
    /// How many reads and writes the stand-in offers as tools.
    pub tools: usize,
    /// How many entities its initial state has.
    pub entities: usize,
    /// `None` if only recordings would be served.
    pub coverage: Option<Coverage>,
    /// What could not be read or is not served, and each secret in the bundle.
    pub warnings: Vec<String>,
}

/// Builds a bundle, in several runs of the engine.
pub struct Builder<'b> {
    /// Gives access to the build's source. Each run uses up one [`Access`].
    pub source_access: &'b dyn Fn() -> Access,
    pub settings: &'b Settings,
    /// Stops whichever run is under way.
    pub watch: &'b Arc<Watch>,
}

impl Builder<'_> {
    /// Writes the bundle, unless this is a dry run, and reports what it serves.
    pub fn build(&self, build: Build) -> Result<Report> {
        if build.dry_run {
            return self.report_on(build.source, build.origin, (self.source_access)());
        }
        let Some(output_path) = build.output_path else {
            return Err(Error::argument(
                "output_path",
                "is required",
                "Name a new folder, or ask for a dry run.",
            ));
        };
        let folder = Path::new(&output_path);
        folder::check(folder, &(self.source_access)().roots)?;

        // The report and the manifest are made from the very Evidence that goes into the bundle.
        // Its file has no path yet, so the engine reads it under the name `GIVEN`.
        let evidence = self.export_evidence(build.source)?;
        let source = ViewSource::file(GIVEN.to_owned());
        let access = || Access {
            unnamed_input: Some(UnnamedInput::File(Arc::clone(&evidence))),
            ..Access::default()
        };
        let mut report = self.report_on(source.clone(), build.origin.clone(), access())?;
        let manifest = self.manifest(source, build.origin.as_deref(), access())?;

        folder::write(folder, &evidence, &manifest, &report)?;
        report.output_path = Some(output_path);
        Ok(report)
    }

    /// The complete Evidence of `source`, in a temporary file that has no name.
    fn export_evidence(&self, source: ViewSource) -> Result<Arc<File>> {
        let request = Request::ExportEvidence(ExportEvidence {
            source,
            output_path: String::new(),
        });
        let access = Access {
            output_file: Some(OutputTarget::Retained { limit: u64::MAX }),
            ..(self.source_access)()
        };
        let products = self.run(request, access)?;
        let files = products.retained.ok_or_else(misunderstood)?;
        Ok(files.evidence)
    }

    /// Opens the stand-in, to ask what it serves and which secrets it has.
    fn report_on(
        &self,
        source: ViewSource,
        origin: Option<String>,
        access: Access,
    ) -> Result<Report> {
        let opening = Opening {
            source,
            later_visits: Vec::new(),
            manifest_path: None,
            origin,
            replay_only: false,
            estimates: Estimates::Given,
        };
        let watch = Arc::clone(self.watch);
        let mut stand_in =
            RecoveringStandIn::open_or_replay(opening, access, self.settings.clone(), watch)?;
        let description = stand_in.describe()?;
        let secrets: Findings = stand_in.query_json(Message::Secrets)?;

        let mut warnings = description.warnings;
        for finding in &secrets.items {
            // A credential that Evidence has excluded is found too, but has no value to leak.
            if finding.values > 0 {
                warnings.push(secret_warning(finding));
            }
        }
        Ok(Report {
            origin: description.origin,
            output_path: None,
            tools: description.tools.len(),
            entities: description.entities,
            coverage: description.coverage,
            warnings,
        })
    }

    /// The text of `manifest.json`.
    fn manifest(
        &self,
        source: ViewSource,
        origin: Option<&str>,
        access: Access,
    ) -> Result<Vec<u8>> {
        let view = json!({
            "kind": "environment-manifest",
            "rules": "extended",
            "origin": origin,
            "include_query_parameter_names": true,
        });
        let view = View::from_json(&view.to_string())?;
        let products = self.run(Request::View(ViewRequest { source, view }), access)?;
        Ok(products.output)
    }

    fn run(&self, request: Request, access: Access) -> Result<Products> {
        let job = Job {
            request,
            access,
            settings: self.settings.clone(),
        };
        match job.run(self.watch, |_| {}) {
            Ok(finished) => Ok(finished.products),
            Err(failed) => Err(failed.error),
        }
    }
}

fn secret_warning(finding: &Finding) -> String {
    let kind = wording::name(&finding.kind);
    let place = place(
        finding.side,
        finding.place,
        finding.name.as_deref(),
        &finding.pointer,
        &finding.encodings,
    );
    let records = wording::ordinals(&finding.record_ordinals, finding.records);
    format!(
        "The bundle holds a secret ({kind}): {place}, in records {records}. \
         Build from a copy that `sanitize` made to leave it out."
    )
}
