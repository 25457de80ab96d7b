//! `trace`: every place in a capture that has a value, in the order of the records.

use afterwire_analysis::secrets;
use afterwire_analysis::triage::{self, IncompleteCalls, Needle, Occurrence};
use afterwire_base::prelude::*;
use afterwire_base::world::World;
use afterwire_capture::redaction::{Declared, Gate, Record, Role};
use afterwire_capture::source::Source;
use schemars::JsonSchema;
use serde::ser::Error as _;
use serde::{Deserialize, Serialize, Serializer};

use super::operation::{Answer, FileUse, Operation};

/// Follow a value from where it was issued to where it was used.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(deny_unknown_fields)]
pub struct Trace {
    /// A capture, an Evidence file, or -.
    #[cfg_attr(feature = "cli", arg(id = "path", value_name = "PATH"))]
    pub capture_path: String,
    /// The exact text.
    #[cfg_attr(feature = "cli", arg(allow_hyphen_values = true))]
    pub value: String,
    /// Also search cookies and authorization headers.
    #[serde(default)]
    #[cfg_attr(feature = "cli", arg(long))]
    pub reveal: bool,
}

/// Where a value was found.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Trail {
    /// Whether cookies and authorization headers were searched too.
    pub credentials_searched: bool,
    /// Each place that has it.
    #[serde(serialize_with = "with_sorted_members")]
    pub items: Vec<Occurrence>,
    /// The calls with a body that is cut, unknown or unreadable, which may have had it too.
    #[serde(default, skip_serializing_if = "IncompleteCalls::is_empty")]
    pub unsearched: IncompleteCalls,
}

/// The `trace` view is Evidence, whose members are sorted by name, and the command prints the same items.
fn with_sorted_members<S: Serializer>(
    items: &[Occurrence],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let sorted = serde_json::to_value(items).map_err(S::Error::custom)?;
    sorted.serialize(serializer)
}

impl Operation for Trace {
    type Output = Trail;

    fn files(&mut self) -> Vec<FileUse<'_>> {
        vec![FileUse::Reads(&mut self.capture_path)]
    }

    fn declared(&self) -> Declared<'_> {
        Declared::default()
    }

    fn run(&self, world: &dyn World) -> Result<Answer<Trail>> {
        let needle = Needle::new("value", &self.value)?;
        let mut trail = triage::Trail::new(&needle);
        let mut search = |record: &Record<'_>| trail.add(record);

        // A placeholder of `sanitize` is no secret, and mostly stands where a credential stood.
        let searches_credentials = self.reveal || secrets::is_placeholder(self.value.as_bytes());
        // Only places are reported, so a credential that is kept here goes no further.
        let keep_if_it_matches = |credential: &str, _: Role<'_>| {
            if needle.is_in(credential.as_bytes()) {
                credential.to_owned()
            } else {
                String::new()
            }
        };
        let path = &self.capture_path;
        let source = if searches_credentials {
            Source::open_substituting(world, path, &keep_if_it_matches, &mut search)?
        } else {
            Source::open(world, path, Gate::excluding(world), Some(&mut search))?
        };
        source.check_decodable()?;

        let (items, unsearched) = trail.finish();
        let result = Trail {
            // Evidence no longer has them.
            credentials_searched: searches_credentials && source.is_capture(),
            items,
            unsearched,
        };
        Ok(Answer::new(result, source.warnings()))
    }
}
