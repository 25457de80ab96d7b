//! `export` and `sanitize`: a HAR in the file that the caller named, and a report of it as the result.

use afterwire_analysis::export::{HarWriter, Report, Sanitizing};
use afterwire_analysis::filter::Filter;
use afterwire_analysis::passes;
use afterwire_analysis::secrets::{self, Survey};
use afterwire_analysis::triage::IncompleteCalls;
use afterwire_api::Calls;
use afterwire_base::prelude::*;
use afterwire_base::tree::Arena;
use afterwire_base::world::World;
use afterwire_capture::redaction::{Declared, Gate, Policy, Record, Role};
use afterwire_capture::source::Source;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::operation::{Answer, FileUse, Operation};

/// Write some or all of the calls as a clean HAR, or as a table.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(deny_unknown_fields)]
pub struct Export {
    /// A capture, an Evidence file, or -.
    #[cfg_attr(feature = "cli", arg(id = "path", value_name = "PATH"))]
    pub capture_path: String,
    /// Only the records that match.
    #[serde(default)]
    pub filter: String,
    /// The HAR to write, or a table: a .csv, .jsonl or .parquet file.
    // Only a host with files needs the path. In JavaScript the HAR is a Blob.
    #[serde(skip)]
    #[cfg_attr(feature = "cli", arg(short, long, value_name = "FILE"))]
    pub output: String,
    /// Keep credentials.
    #[serde(default)]
    #[cfg_attr(feature = "cli", arg(long))]
    pub reveal: bool,
}

impl Operation for Export {
    type Output = Report;

    fn files(&mut self) -> Vec<FileUse<'_>> {
        vec![
            FileUse::Reads(&mut self.capture_path),
            writes_har(&mut self.output),
        ]
    }

    fn declared(&self) -> Declared<'_> {
        Declared::default()
    }

    fn run(&self, world: &dyn World) -> Result<Answer<Report>> {
        self.run_on(world, &Filter::parse("filter", &self.filter)?)
    }
}

impl Export {
    /// Writes the records that `filter` admits, whatever the arguments' own filter is.
    pub(crate) fn run_on(&self, world: &dyn World, filter: &Filter) -> Result<Answer<Report>> {
        let mut ordinals = Vec::new();
        let mut undecided = IncompleteCalls::default();
        let mut choose = |record: &Record<'_>| {
            if filter.sift(record, &mut undecided) {
                ordinals.push(record.ordinal);
            }
            Ok(())
        };
        let gate = Gate::excluding(world);
        let mut source = Source::open(world, &self.capture_path, gate, Some(&mut choose))?;
        source.check_decodable()?;
        // Only now, so that the filter has seen no credential.
        if self.reveal {
            source.set_gate(Gate::new(world, Policy::Reveal, Declared::default()))?;
        }

        let report = write_har(&mut source, &ordinals, None)?;
        let mut warnings = source.warnings();
        warnings.extend(filter.warnings(&undecided));
        Ok(Answer::new(report, warnings))
    }
}

/// Write a HAR to share, with a placeholder for each secret.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(deny_unknown_fields)]
pub struct Sanitize {
    /// A capture, an Evidence file, or -.
    #[cfg_attr(feature = "cli", arg(id = "path", value_name = "PATH"))]
    pub capture_path: String,
    /// Only the records that match.
    #[serde(default)]
    pub filter: String,
    /// The HAR to write.
    #[serde(skip)]
    #[cfg_attr(feature = "cli", arg(short, long, value_name = "FILE"))]
    pub output: String,
    /// What counts as a secret.
    #[serde(default)]
    #[cfg_attr(feature = "cli", command(flatten))]
    pub options: secrets::Options,
    /// Keep what says why a sign-in failed: a JWT's header, issuer, audience, scope and times, and a SAML status.
    #[serde(default)]
    #[cfg_attr(feature = "cli", arg(long))]
    pub keep_claims: bool,
    /// Also replace this text, wherever it is.
    #[serde(default)]
    #[cfg_attr(
        feature = "cli",
        arg(
            long = "sensitive-value",
            value_name = "TEXT",
            allow_hyphen_values = true
        )
    )]
    pub sensitive_values: Vec<String>,
    /// Drop the bodies of this media type, such as image/*, javascript or *.
    #[serde(default)]
    #[cfg_attr(feature = "cli", arg(long, value_name = "TYPE"))]
    pub drop_bodies: Vec<String>,
}

impl Operation for Sanitize {
    type Output = Report;

    fn files(&mut self) -> Vec<FileUse<'_>> {
        vec![
            FileUse::Reads(&mut self.capture_path),
            writes_har(&mut self.output),
        ]
    }

    fn declared(&self) -> Declared<'_> {
        Declared(&self.sensitive_values)
    }

    fn run(&self, world: &dyn World) -> Result<Answer<Report>> {
        self.run_on(world, &Filter::parse("filter", &self.filter)?)
    }
}

impl Sanitize {
    /// Writes the records that `filter` admits, whatever the arguments' own filter is.
    pub(crate) fn run_on(&self, world: &dyn World, filter: &Filter) -> Result<Answer<Report>> {
        self.declared().validate()?;

        // Secrets are learnt from every record, since one that is left out may show what a value in
        // another is.
        let survey = Survey::new(&self.options, &self.sensitive_values).for_copy(self.keep_claims);
        let substitute = |credential: &str, role: Role<'_>| survey.substitute(credential, role);
        let gate = Gate::new(world, Policy::Substitute(&substitute), Declared::default());
        let mut ordinals = Vec::new();
        let mut undecided = IncompleteCalls::default();
        let mut choose_and_learn = |record: &Record<'_>| {
            Calls::require_http(record.format())?;
            if filter.sift(record, &mut undecided) {
                ordinals.push(record.ordinal);
            }
            survey.learn_record(record)
        };
        let mut source =
            Source::open(world, &self.capture_path, gate, Some(&mut choose_and_learn))?;
        passes::finish_learning(&source, &survey)?;

        let sanitizing = Sanitizing {
            survey: &survey,
            dropped_types: &self.dropped_types(),
        };
        let report = write_har(&mut source, &ordinals, Some(sanitizing))?;
        let mut warnings = source.warnings();
        warnings.extend(filter.warnings(&undecided));
        Ok(Answer::new(report, warnings))
    }

    /// The texts to look for in a media type: `image/*` becomes `image/`. `*` and `*/*` become the
    /// empty text, which every type has.
    fn dropped_types(&self) -> Vec<String> {
        let without_stars = |pattern: &String| pattern.replace("*/*", "").replace('*', "");
        self.drop_bodies
            .iter()
            .map(|pattern| without_stars(pattern).to_ascii_lowercase())
            .collect()
    }
}

fn writes_har(path: &mut String) -> FileUse<'_> {
    FileUse::Writes {
        path,
        argument: "output",
        may_replace: true,
    }
}

/// Writes the records with these ordinals to the world's file.
fn write_har(
    source: &mut Source<'_>,
    ordinals: &[u64],
    sanitizing: Option<Sanitizing<'_>>,
) -> Result<Report> {
    Calls::require_http(source.format())?;
    let arena = Arena::new();
    let container = source.container(&arena)?;
    let mut har = HarWriter::new(source.world, source.format(), container, &arena, sanitizing)?;
    for &ordinal in ordinals {
        source.read(ordinal, &mut |record| har.add(record))?;
    }
    har.finish()
}
