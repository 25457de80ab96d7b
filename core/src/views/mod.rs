//! What people and agents ask to see. Each view reads records, from a capture or from its Evidence alike.

mod api;
mod body;
mod capture;
mod kinds;
mod list;
mod locate;
mod page;
mod protobuf;
mod qlog;
mod record;
mod source;
mod summary;

pub use api::{ManifestView, OpenApiView, SurfaceView};
pub use body::{BodyState, ShownBody};
pub use capture::{CaptureView, PageDetail};
pub use kinds::View;
pub use list::{Call, Event, Row};
pub(crate) use locate::Located;
pub use locate::{SourceKind, ViewSource};
pub use protobuf::{Collection, ProtobufView};
pub use qlog::{Facet, QlogView};
pub use record::{RecordView, Shown, ShownDatagram, ShownField, ShownMessage};
pub(crate) use source::{Source, in_evidence, open_file};
pub use summary::Summary;
pub(crate) use summary::summarize;

use crate::evidence::{Confidence, Document, Envelope, Parent};
use crate::prelude::*;
use crate::world::{Destination, World};

/// What the arguments of each kind of view can do.
trait Derive {
    /// Checks what can be checked without the source.
    fn validate(&self) -> Result<()> {
        Ok(())
    }

    /// Gets the source ready, before its parent is asked for.
    fn prepare(&self, _: &mut Source<'_>) -> Result<()> {
        Ok(())
    }

    fn write(&self, derivation: Derivation<'_>, source: &mut Source<'_>) -> Result<()>;
}

/// The making of Evidence from other Evidence.
struct Derivation<'d> {
    world: &'d dyn World,
    parent: &'d Parent,
    view: serde_json::Value,
    confidence: Confidence,
    limitations: Vec<String>,
}

impl<'d> Derivation<'d> {
    fn new(world: &'d dyn World, parent: &'d Parent, view: serde_json::Value) -> Self {
        Self {
            world,
            parent,
            view,
            confidence: Confidence::Derived,
            limitations: parent.facts.limitations.clone(),
        }
    }

    fn write(self, result: impl FnOnce(&mut Document<'d>) -> Result<()>) -> Result<()> {
        let Self { world, parent, view, confidence, limitations } = self;
        let envelope = Envelope {
            operation: "inspect_analysis_view",
            predicate_type: "afterwire.analysis-view",
            parameters: serde_json::json!({"parent_evidence_id": parent.id, "view": view}),
            confidence,
            limitations,
            evidence_links: vec![parent.id.clone()],
            clock: parent.clock.clone(),
        };
        envelope.write(world, &[Destination::Output], &parent.facts, result).map(drop)
    }
}
