//! `stats`, `trace`, `diff` and `secrets`.

use afterwire_analysis::filter::Filter;
use afterwire_analysis::passes;
use afterwire_analysis::secrets::{self, Survey};
use afterwire_analysis::triage::{Needle, Tally, Trail};
use afterwire_base::prelude::*;
use afterwire_base::world::World;
use afterwire_capture::redaction::{Gate, Record, Role};
use afterwire_capture::source::Source;
use serde::{Deserialize, Serialize};

use super::respond;
use crate::boundary::views;

/// The arguments of `stats`.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Stats {
    /// A capture or an Evidence file.
    pub capture_path: String,
    /// Only the calls that this admits.
    #[serde(default)]
    pub filter: String,
    /// The most items in each list.
    #[serde(default = "views::default_limit::<10>")]
    pub limit: u64,
}

/// The arguments of `trace`.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Trace {
    /// A capture or an Evidence file.
    pub capture_path: String,
    /// The exact text.
    pub value: String,
    /// Also look in a capture's credentials. A placeholder is always looked for there.
    #[serde(default)]
    pub reveal: bool,
}

/// The arguments of `diff`.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Diff {
    /// The first run and the second.
    pub capture_paths: [String; 2],
    /// Only the calls that this admits.
    #[serde(default)]
    pub filter: String,
    /// Further names of headers and members to set aside.
    #[serde(default)]
    pub ignore: Vec<String>,
}

/// The arguments of `secrets`.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Secrets {
    /// A capture or an Evidence file.
    pub capture_path: String,
    /// What counts as one.
    #[serde(default)]
    pub options: secrets::Options,
}

impl Stats {
    pub(super) fn run(&self, world: &dyn World) -> Result<Vec<String>> {
        let (filter, mut tally) = (
            Filter::parse("filter", &self.filter)?,
            Tally::new(self.limit),
        );
        let count = &mut |record: &Record<'_>| passes::count(&mut tally, &filter, record);
        let mut source = Source::open(
            world,
            &self.capture_path,
            Gate::excluding(world),
            Some(count),
        )?;
        source.allow_decoding()?;
        respond(
            world,
            &passes::stats(&mut source, &filter, self.limit, Some(tally))?,
        )?;
        Ok(source
            .warnings()
            .into_iter()
            .chain(filter.warning())
            .collect())
    }
}

impl Trace {
    pub(super) fn run(&self, world: &dyn World) -> Result<Vec<String>> {
        let needle = Needle::new("value", &self.value)?;
        // Only places are reported, so what stays of a credential here goes no further.
        let keep = |secret: &str, _: Role<'_>| {
            if needle.is_in(secret.as_bytes()) {
                secret
            } else {
                ""
            }
            .to_owned()
        };
        let sees_credentials = self.reveal || secrets::is_placeholder(self.value.as_bytes());
        let mut trail = Trail::new(&needle);
        let visit = &mut |record: &Record<'_>| trail.add(record);
        let source = match sees_credentials {
            true => Source::open_substituting(world, &self.capture_path, &keep, visit),
            false => Source::open(
                world,
                &self.capture_path,
                Gate::excluding(world),
                Some(visit),
            ),
        }?;
        source.allow_decoding()?;
        let items = trail.finish();
        respond(
            world,
            &serde_json::json!({"items": items, "credentials_searched": sees_credentials && source.is_capture()}),
        )?;
        Ok(source.warnings())
    }
}

impl Diff {
    pub(super) fn run(&self, world: &dyn World) -> Result<Vec<String>> {
        let filter = Filter::parse("filter", &self.filter)?;
        let open = |path| Source::open(world, path, Gate::excluding(world), None);
        let (mut a, mut b) = (open(&self.capture_paths[0])?, open(&self.capture_paths[1])?);
        respond(world, &passes::diff(&mut a, &mut b, &filter, &self.ignore)?)?;
        Ok(a.warnings()
            .into_iter()
            .chain(b.warnings())
            .chain(filter.warning())
            .collect())
    }
}

impl Secrets {
    pub(super) fn run(&self, world: &dyn World) -> Result<Vec<String>> {
        let survey = Survey::new(&self.options, &[]);
        let substitute = |secret: &str, role: Role<'_>| survey.substitute(secret, role);
        let mut source =
            Source::open_substituting(world, &self.capture_path, &substitute, &mut |record| {
                survey.learn(record)
            })?;
        source.allow_decoding()?;
        respond(world, &passes::secrets(&mut source, &survey)?)?;
        Ok(source.warnings())
    }
}
