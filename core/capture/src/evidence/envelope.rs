//! Writes what every Evidence says around its result: about which file, by whom, from what, and how surely.
//!
//! Nothing in it comes from a clock or from chance, so the same input always gives the same id.

use afterwire_base::json;
use afterwire_base::plugins::Identity;
use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Member, Value};
use afterwire_base::world::{Destination, World};
use serde::{Deserialize, Serialize};

use super::FORMAT_VERSION;
use super::artifact::Artifact;
use super::document::{Document, Written};
use super::facts::CaptureFacts;
use crate::quic;
use crate::scanning::Decoder;

/// Where the core runs. Evidence says so, but not in its id, which is the same on every engine.
const ENGINE: &str = if cfg!(target_family = "wasm") {
    "wasm"
} else {
    "native"
};

/// How a result relates to what was recorded.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Confidence {
    /// It is what the file says.
    Observed,
    /// It follows from what the file says.
    Derived,
    /// It is a reasoned guess from what the file says.
    Inferred,
}

/// The members of an Evidence that differ from one to the next, apart from its result and its file.
#[derive(Debug, Clone)]
pub struct Envelope {
    /// The operation that made it.
    pub operation: &'static str,
    /// The kind of result, such as `afterwire.web-network-capture`.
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

impl Envelope {
    /// Writes Evidence about the capture in `facts` to each destination, and gives its id.
    ///
    /// `write_result` adds the members of its `normalized_result`, in sorted order.
    pub fn write<'w>(
        &self,
        world: &'w dyn World,
        destinations: &[Destination],
        facts: &CaptureFacts,
        write_result: impl FnOnce(&mut Document<'w>) -> Result<()>,
    ) -> Result<Written> {
        let arena = Arena::new();
        let hashed_profile = self.analysis_profile(&facts.decoder, &arena)?;
        let mut written_profile = vec![Member::new("engine", ENGINE)];
        written_profile.extend_from_slice(&hashed_profile);
        let provider = serde_json::json!({
            "id": "afterwire",
            "name": "Afterwire",
            "version": env!("CARGO_PKG_VERSION"),
        });

        let mut document = Document::new(world, destinations)?;
        document.partly_hashed(
            "analysis_profile",
            Value::Object(&written_profile),
            Value::Object(&hashed_profile),
        )?;
        document.member("authority", &"historical-reference")?;
        document.member("confidence", &self.confidence)?;
        document.member("evidence_links", &self.evidence_links)?;
        document.member("limitations", &self.limitations)?;
        document.member("locations", &location(&facts.artifact).as_slice())?;
        document.object("normalized_result", write_result)?;
        document.member("operation", &self.operation)?;
        document.member("parameters", &self.parameters)?;
        document.member("predicate_type", &self.predicate_type)?;
        document.member("provider", &provider)?;
        document.member("subject", &subject(&facts.artifact))?;
        document.finish()
    }

    /// The members of `analysis_profile` that count for the id, which is all of them but `engine`.
    fn analysis_profile<'a>(&self, decoder: &Decoder, arena: &'a Arena) -> Result<Vec<Member<'a>>> {
        let mut members = vec![
            Member::new("evidence_format", Value::integer(arena, FORMAT_VERSION)),
            Member::new("decoder", json::to_tree(arena, decoder)?),
        ];
        if let Some(clock) = &self.clock {
            members.push(Member::new("clock", json::to_tree(arena, clock)?));
        }
        let plugins: Vec<_> = decoder.importer.iter().chain(&self.plugins).collect();
        if !plugins.is_empty() {
            members.push(Member::new("plugins", json::to_tree(arena, &plugins)?));
        }
        Ok(members)
    }
}

/// The one item of `locations`: the file's path, if Evidence has it.
fn location(artifact: &Artifact) -> Option<serde_json::Value> {
    if artifact.path.is_empty() {
        return None;
    }
    Some(serde_json::json!({"kind": "artifact-path", "path": artifact.path}))
}

/// The `subject`: the file by its name and digest. Without a digest there is none.
fn subject(artifact: &Artifact) -> Option<serde_json::Value> {
    let sha256 = artifact.sha256.as_ref()?;
    let file_name = artifact.path.rsplit(['/', '\\']).next();
    Some(serde_json::json!({
        "name": file_name,
        "digest": {"sha256": sha256},
        "local_path": artifact.path,
    }))
}
