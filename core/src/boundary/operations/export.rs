//! `export` and `sanitize`: a HAR in the file that the host keeps, and a report of it.

use afterwire_analysis::export::{Har, Sanitizing};
use afterwire_analysis::filter::Filter;
use afterwire_analysis::passes;
use afterwire_analysis::secrets::{self, Survey};
use afterwire_api::Calls;
use afterwire_base::prelude::*;
use afterwire_base::tree::Arena;
use afterwire_base::world::World;
use afterwire_capture::redaction::{Declared, Gate, Policy, Role};
use afterwire_capture::source::Source;
use serde::{Deserialize, Serialize};

use super::respond;

/// The arguments of `export`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Export {
    /// A capture or an Evidence file.
    pub capture_path: String,
    /// Only the calls that this admits.
    #[serde(default)]
    pub filter: String,
    /// Keep credentials. This needs the capture itself.
    #[serde(default)]
    pub reveal: bool,
}

/// The arguments of `sanitize`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sanitize {
    /// The capture itself, since Evidence no longer knows which values its credentials had.
    pub capture_path: String,
    /// Only the calls that this admits. Secrets are learnt from all.
    #[serde(default)]
    pub filter: String,
    /// What counts as a secret.
    #[serde(default)]
    pub options: secrets::Options,
    /// Further values to replace wherever they are.
    #[serde(default)]
    pub sensitive_values: Vec<String>,
    /// Drop each body whose media type has one of these in it. `*` stands for any.
    #[serde(default)]
    pub drop_bodies: Vec<String>,
}

impl Export {
    pub(super) fn run(&self, world: &dyn World) -> Result<Vec<String>> {
        let (filter, mut chosen) = (Filter::parse("filter", &self.filter)?, Vec::new());
        let mut source = Source::open(
            world,
            &self.capture_path,
            Gate::excluding(world),
            Some(&mut |record| {
                chosen.extend(filter.admits(record).then_some(record.ordinal));
                Ok(())
            }),
        )?;
        source.allow_decoding()?;
        // Only now, so that the filter has seen no credential.
        if self.reveal {
            source.regate(Gate::new(world, Policy::Reveal, Declared::default()))?;
        }
        write(&mut source, &chosen, None)?;
        Ok(source
            .warnings()
            .into_iter()
            .chain(filter.warning())
            .collect())
    }
}

impl Sanitize {
    pub(super) fn run(&self, world: &dyn World) -> Result<Vec<String>> {
        Declared(&self.sensitive_values).validate()?;
        let (filter, mut chosen) = (Filter::parse("filter", &self.filter)?, Vec::new());
        let survey = Survey::new(&self.options, &self.sensitive_values);
        let substitute = |secret: &str, role: Role<'_>| survey.substitute(secret, role);
        let mut source = Source::open(
            world,
            &self.capture_path,
            Gate::new(world, Policy::Substitute(&substitute), Declared::default()),
            Some(&mut |record| {
                Calls::admit(record.format())?;
                chosen.extend(filter.admits(record).then_some(record.ordinal));
                survey.learn(record)
            }),
        )?;
        passes::finish_learning(&source, &survey)?;
        let types: Vec<_> = self
            .drop_bodies
            .iter()
            .map(|own| own.replace("*/*", "").replace('*', "").to_ascii_lowercase())
            .collect();
        write(
            &mut source,
            &chosen,
            Some(Sanitizing {
                survey: &survey,
                dropped_types: &types,
            }),
        )?;
        Ok(source
            .warnings()
            .into_iter()
            .chain(filter.warning())
            .collect())
    }
}

fn write(
    source: &mut Source<'_>,
    chosen: &[u64],
    sanitizing: Option<Sanitizing<'_>>,
) -> Result<()> {
    Calls::admit(source.format())?;
    let (world, arena) = (source.world, Arena::new());
    let mut har = Har::new(world, source.container(&arena)?, &arena, sanitizing)?;
    chosen
        .iter()
        .try_for_each(|&ordinal| source.read(ordinal, &mut |record| har.add(record)))?;
    respond(world, &har.finish()?)
}
