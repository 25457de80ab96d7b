//! `environment-build`: a folder from which a stand-in can be served anywhere. It appears whole or not at all.

use std::fs;
use std::io::Seek;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use afterwire_analysis::secrets::Findings;
use afterwire_base::error::{Error, Result};
use afterwire_base::wording;
use afterwire_base::world::{GIVEN, misunderstood};
use afterwire_core::boundary::operations::{ExportEvidence, Request, ViewRequest};
use afterwire_core::boundary::views::{View, ViewSource};
use afterwire_standin::standin::{Description, Message, Opening};
use afterwire_standin::state::Coverage;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::files::{self, Access, Given, Made, Target};
use crate::job::Job;
use crate::settings::Settings;
use crate::standin::Keeper;
use crate::watch::Watch;

pub const EVIDENCE: &str = "evidence.json";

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

#[derive(Serialize, Deserialize)]
pub struct Report {
    pub origin: String,
    /// `None` for a dry run.
    pub output_path: Option<String>,
    pub tools: usize,
    pub entities: usize,
    /// `None` if only recordings would be served.
    pub coverage: Option<Coverage>,
    pub warnings: Vec<String>,
}

/// What a build runs under. `access` must allow its source.
pub struct Builder<'b> {
    pub access: &'b dyn Fn() -> Access,
    pub settings: &'b Settings,
    pub watch: &'b Arc<Watch>,
}

impl Builder<'_> {
    pub fn build(
        &self,
        Build {
            source,
            output_path,
            origin,
            dry_run,
        }: Build,
    ) -> Result<Report> {
        let folder = match output_path.map(PathBuf::from) {
            _ if dry_run => None,
            Some(folder) => check(&folder, &(self.access)()).map(|()| Some(folder))?,
            None => {
                return Err(Error::argument(
                    "output_path",
                    "is required",
                    "Name a new folder, or ask for a dry run.",
                ));
            }
        };
        // Without a name until all the work is done, so that a kill leaves nothing behind.
        let evidence = folder
            .as_ref()
            .map(|_| self.export(source.clone()))
            .transpose()?;
        let source = if evidence.is_some() {
            ViewSource::file(GIVEN.to_owned())
        } else {
            source
        };
        let given = |file| Access {
            given: Some(Given::File(file)),
            ..Access::default()
        };
        let access = || evidence.clone().map_or_else(self.access, given);
        let opening = Opening {
            source: source.clone(),
            manifest_path: None,
            origin: origin.clone(),
            replay_only: false,
        };
        let mut keeper = Keeper::open(
            opening,
            access(),
            self.settings.clone(),
            Arc::clone(self.watch),
        )?;
        let (description, Findings { items, .. }): (Description, _) = (
            keeper.read(Message::Describe)?,
            keeper.read(Message::Secrets)?,
        );
        drop(keeper);

        let mut warnings = description.warnings;
        // A credential that is excluded has a place, and no value.
        warnings.extend(items.iter().filter(|own| own.values > 0).map(|own| {
            let place = afterwire_analysis::wording::place(own.side, own.place, own.name.as_deref(), &own.pointer, &own.encodings);
            let records = wording::ordinals(&own.record_ordinals, own.records);
            format!("The bundle holds a secret ({}): {place}, in records {records}. Build from a copy that `sanitize` made to leave it out.", wording::name(&own.kind))
        }));
        let Description {
            entities,
            coverage,
            tools,
            ..
        } = description;
        let mut report = Report {
            origin: description.origin,
            output_path: None,
            tools: tools.len(),
            entities,
            coverage,
            warnings,
        };
        if let Some((folder, evidence)) = folder.zip(evidence.as_deref()) {
            let view = json!({"kind": "environment-manifest", "rules": "extended", "origin": origin, "include_query_parameter_names": true});
            let manifest = self.run(
                Request::View(ViewRequest {
                    source,
                    view: View::from_json(&view.to_string())?,
                }),
                access(),
            )?;
            write(&folder, evidence, &manifest.output, &report)
                .map_err(|error| files::writing(&folder, "output_path", &error))?;
            report.output_path = Some(folder.to_string_lossy().into_owned());
        }
        Ok(report)
    }

    fn export(&self, source: ViewSource) -> Result<Arc<fs::File>> {
        let request = Request::ExportEvidence(ExportEvidence {
            source,
            output_path: String::new(),
        });
        let made = self.run(
            request,
            Access {
                file: Some(Target::Retained { limit: u64::MAX }),
                ..(self.access)()
            },
        )?;
        made.kept
            .map(|kept| kept.evidence)
            .ok_or_else(misunderstood)
    }

    fn run(&self, request: Request, access: Access) -> Result<Made> {
        let finished = Job {
            request,
            access,
            settings: self.settings.clone(),
        }
        .run(self.watch, |_| {});
        finished.map(|own| own.made).map_err(|failed| failed.error)
    }
}

/// Fails if the folder could not be made.
fn check(folder: &Path, access: &Access) -> Result<()> {
    access.roots.check(folder)?;
    if folder.symlink_metadata().is_ok_and(|own| {
        !own.is_dir() || !folder.read_dir().is_ok_and(|mut own| own.next().is_none())
    }) {
        return Err(Error::argument(
            "output_path",
            "exists already, and is never overwritten",
            "Name a new folder, or an empty one.",
        ));
    }
    // The bundle takes the folder's place, which would leave a shell in one that is gone.
    if same_file::is_same_file(folder, ".").unwrap_or(false) {
        return Err(Error::argument(
            "output_path",
            "is the working folder",
            "Name a new folder in it.",
        ));
    }
    files::folder::check(folder).map_err(|error| files::writing(folder, "output_path", &error))
}

fn write(
    folder: &Path,
    mut evidence: &fs::File,
    manifest: &[u8],
    report: &Report,
) -> std::io::Result<()> {
    let report = serde_json::to_string_pretty(report)? + "\n";
    let files = [
        ("manifest.json", manifest),
        ("report.json", report.as_bytes()),
        ("README.md", include_bytes!("README.md.in")),
        ("Dockerfile", include_bytes!("Dockerfile.in")),
    ];
    files::folder::make(folder, |staging| {
        evidence.rewind()?;
        // Such a file can be read only by its owner.
        let mut copy = tempfile::NamedTempFile::new_in(staging)?;
        std::io::copy(&mut evidence, copy.as_file_mut())?;
        copy.persist(staging.join(EVIDENCE))?;
        files
            .into_iter()
            .try_for_each(|(name, bytes)| fs::write(staging.join(name), bytes))
    })
}
