//! The making of a view's Evidence from its parent's.
//!
//! A view's arguments and its result go in. They come out as one document of Evidence, which also says how sure the
//! result is and what it was derived from. It is written to the operation's output, never to a file.

use afterwire_base::plugins::Identity;
use afterwire_base::prelude::*;
use afterwire_base::world::{Destination, World};
use afterwire_capture::evidence::{Confidence, Document, Envelope, Parent};
use afterwire_capture::source::Source;
use serde::Serialize;

use super::report::{Report, sorted_json};

/// What the arguments of each kind of view can do. The methods are called in this order.
pub(super) trait Derive {
    /// Checks what can be checked without the source.
    fn validate(&self) -> Result<()> {
        Ok(())
    }

    /// Gets the source ready. For a capture, this decides what its Evidence, the view's parent, will hold.
    fn prepare(&self, _source: &mut Source<'_>) -> Result<()> {
        Ok(())
    }

    /// Works out the view's result from `source`, and writes it through `derivation`.
    fn write(&self, derivation: Derivation<'_>, source: &mut Source<'_>) -> Result<()>;
}

/// The Evidence of a view, short of its result. The view adjusts the fields, and then writes.
pub(super) struct Derivation<'d> {
    pub world: &'d dyn World,
    /// The Evidence that the view is derived from.
    pub parent: &'d Parent,
    /// The view's kind and arguments, as the Evidence will state them.
    pub arguments: serde_json::Value,
    /// How sure the result is.
    pub confidence: Confidence,
    /// What the result does not establish.
    pub limitations: Vec<String>,
    /// The ids of all the Evidence that the result comes from.
    pub evidence_links: Vec<String>,
    /// The plugins that had a part in the result.
    pub plugins: Vec<Identity>,
}

/// What decided a view's result.
#[derive(Serialize)]
struct Parameters<'p> {
    parent_evidence_id: &'p str,
    view: &'p serde_json::Value,
}

impl<'d> Derivation<'d> {
    /// A derivation that involves no guess and no plugin, and has only the limitations of its parent.
    pub fn new(world: &'d dyn World, parent: &'d Parent, arguments: &impl Serialize) -> Self {
        Self {
            world,
            parent,
            arguments: sorted_json(arguments),
            confidence: Confidence::Derived,
            limitations: parent.facts.limitations.clone(),
            evidence_links: vec![parent.id.clone()],
            plugins: Vec::new(),
        }
    }

    /// Writes the Evidence with `report` as its result, after adding the members that every result has.
    pub fn write_report(self, kind: &str, mut report: Report) -> Result<()> {
        report.set("artifact", &self.parent.facts.artifact);
        report.set("kind", &kind);
        report.set("parent_evidence_id", &self.parent.id);
        self.write(|result| result.members(report.members()))
    }

    /// Writes the Evidence as a stream. `write_result` must add the result's members in the order of their names.
    pub fn write(self, write_result: impl FnOnce(&mut Document<'d>) -> Result<()>) -> Result<()> {
        let parent = self.parent;
        let parameters = Parameters {
            parent_evidence_id: &parent.id,
            view: &self.arguments,
        };
        let envelope = Envelope {
            operation: "inspect_analysis_view",
            predicate_type: "afterwire.analysis-view",
            parameters: sorted_json(&parameters),
            confidence: self.confidence,
            limitations: self.limitations,
            evidence_links: self.evidence_links,
            plugins: self.plugins,
            clock: parent.clock.clone(),
        };
        envelope.write(
            self.world,
            &[Destination::Output],
            &parent.facts,
            write_result,
        )?;
        Ok(())
    }
}
