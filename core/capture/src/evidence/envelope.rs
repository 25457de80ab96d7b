//! What every Evidence says around its result: about which file, by whom, from what, and how surely.

use alloc::rc::Rc;

use afterwire_base::limits;
use afterwire_base::plugins::Identity;
use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Member, Value};
use afterwire_base::world::{Destination, File, World};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::json;

use super::document::Written;
use super::{Document, Visit};
use crate::formats::Format;
use crate::scanning::{Decoder, Deviation};
use crate::{protobuf, quic};

/// Rises when Evidence changes in a way that an older reader would misread.
pub(super) const FORMAT_VERSION: u64 = 1;

/// The file that was inspected. A scenario has none: that is the default, which JSON has as `{}`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, remote = "Self")]
pub struct Artifact {
    /// Its path; empty if that holds a declared value.
    pub path: String,
    /// Its digest; `None` if that holds a declared value.
    pub sha256: Option<String>,
    /// Its length.
    pub bytes: u64,
}

impl Serialize for Artifact {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self == Self::default() && serializer.is_human_readable() {
            true => serde_json::Map::new().serialize(serializer),
            false => Self::serialize(self, serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Artifact {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::deserialize(deserializer)
    }
}

/// What an inspection found, short of the container and the records.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CaptureFacts {
    /// The file.
    pub artifact: Artifact,
    /// Its format.
    pub format: Format,
    /// What read it.
    pub decoder: Decoder,
    /// How many records the file has, selected or not.
    pub total_records: u64,
    /// How it departs from its format.
    pub deviations: Vec<Deviation>,
    /// What it does not establish.
    pub limitations: Vec<String>,
    /// Those of the limitations that say what could not be read.
    pub warnings: Vec<String>,
    /// How far protobuf bodies were decoded, if records were selected.
    #[serde(default)]
    pub protobuf_coverage: Option<protobuf::Coverage>,
    /// How the visit went, if the records are of a scenario and not of a file.
    #[serde(default)]
    pub scenario: Option<Visit>,
}

/// How a result relates to what was recorded.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Confidence {
    /// It is what the file says.
    Observed,
    /// It follows from that.
    Derived,
    /// It is a reasoned guess from that.
    Inferred,
}

/// The members of an Evidence that differ from one to the next, but for its result.
#[derive(Debug, Clone)]
pub struct Envelope {
    /// The operation that made it.
    pub operation: &'static str,
    /// The kind of result.
    pub predicate_type: &'static str,
    /// The arguments that decided the result.
    pub parameters: serde_json::Value,
    /// How sure the result is.
    pub confidence: Confidence,
    /// What the result does not establish.
    pub limitations: Vec<String>,
    /// The ids of the Evidence that it was made from.
    pub evidence_links: Vec<String>,
    /// The decoders and analyzers that had a part in the result.
    pub plugins: Vec<Identity>,
    /// What the times in a qlog are taken to mean.
    pub clock: Option<quic::Clock>,
}

/// The complete Evidence of a capture, as far as a summary or a view needs to know it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Parent {
    pub id: String,
    pub facts: CaptureFacts,
    pub retained_records: u64,
    /// The `container` member as JSON text, if a summary has room for it.
    pub container: Option<String>,
    /// How many values were declared sensitive, if the Evidence says.
    pub sensitive_value_count: Option<u64>,
    pub clock: Option<quic::Clock>,
    #[serde(skip)]
    pub qlog: Option<Rc<quic::Facts>>,
    /// The Evidence itself, if it was written to a spool.
    #[serde(skip)]
    pub spool: Option<File>,
}

impl Parent {
    pub(super) fn brief(container: Value<'_>) -> Option<String> {
        Some(afterwire_base::json::to_string(container))
            .filter(|text| text.len() <= limits::SUMMARY_CONTAINER_BYTES)
    }
}

impl Envelope {
    /// Writes Evidence whose `normalized_result` has the members that `result` adds, and gives its id.
    pub fn write<'w>(
        &self,
        world: &'w dyn World,
        destinations: &[Destination],
        facts: &CaptureFacts,
        result: impl FnOnce(&mut Document<'w>) -> Result<()>,
    ) -> Result<Written> {
        let arena = Arena::new();
        let mut profile = vec![
            Member::new(
                "engine",
                if cfg!(target_family = "wasm") {
                    "wasm"
                } else {
                    "native"
                },
            ),
            Member::new("evidence_format", Value::integer(&arena, FORMAT_VERSION)),
            Member::new(
                "decoder",
                afterwire_base::json::to_tree(&arena, &facts.decoder)?,
            ),
        ];
        if let Some(clock) = &self.clock {
            profile.push(Member::new(
                "clock",
                afterwire_base::json::to_tree(&arena, clock)?,
            ));
        }
        let plugins = Vec::from_iter(facts.decoder.importer.iter().chain(&self.plugins));
        if !plugins.is_empty() {
            profile.push(Member::new(
                "plugins",
                afterwire_base::json::to_tree(&arena, &plugins)?,
            ));
        }
        let Artifact { path, sha256, .. } = &facts.artifact;
        let location = (!path.is_empty()).then(|| json!({"kind": "artifact-path", "path": path}));
        let name = path.rsplit(['/', '\\']).next();
        let subject = sha256
            .as_ref()
            .map(|sha256| json!({"name": name, "digest": {"sha256": sha256}, "local_path": path}));
        let provider =
            json!({"id": "afterwire", "name": "Afterwire", "version": env!("CARGO_PKG_VERSION")});

        let mut document = Document::new(world, destinations)?;
        document.partly_hashed(
            "analysis_profile",
            Value::Object(&profile),
            Value::Object(&profile[1..]),
        )?;
        document.member("authority", &"historical-reference")?;
        document.member("confidence", &self.confidence)?;
        document.member("evidence_links", &self.evidence_links)?;
        document.member("limitations", &self.limitations)?;
        document.member("locations", &location.as_slice())?;
        document.object("normalized_result", result)?;
        document.member("operation", &self.operation)?;
        document.member("parameters", &self.parameters)?;
        document.member("predicate_type", &self.predicate_type)?;
        document.member("provider", &provider)?;
        document.member("subject", &subject)?;
        document.finish()
    }
}
