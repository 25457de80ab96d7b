//! What people and agents ask to see. Each view reads records, from a capture or from its Evidence alike.

mod api;
mod body;
mod capture;
mod list;
mod page;
mod protobuf;
mod qlog;
mod record;
mod source;
mod summary;

use serde::{Deserialize, Serialize};

pub use api::{ManifestView, OpenApiView, SurfaceView};
pub use body::{BodyState, ShownBody};
pub use capture::PageDetail;
pub use list::{Call, Event, Row};
pub use protobuf::{Collection, ProtobufView};
pub use qlog::{Facet, QlogView};
pub use record::{Shown, ShownDatagram, ShownField, ShownMessage};
pub(crate) use source::Source;
pub use summary::Summary;
pub(crate) use summary::summarize;

use crate::evidence::{Confidence, Document, Envelope, Parent};
use crate::prelude::*;
use crate::world::{Destination, World};

/// A view, with its arguments. Its result is Evidence of its own.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case", deny_unknown_fields)]
pub enum View {
    /// A page of records.
    Capture {
        /// How much of each.
        #[serde(default)]
        detail: PageDetail,
        /// How many to skip, in the order in which they were selected.
        #[serde(default)]
        offset: u64,
        /// The most to give.
        #[serde(default = "page::default_limit::<20>")]
        limit: u64,
    },
    /// A page of a qlog's facts.
    Qlog(QlogView),
    /// A page of protobuf facts.
    Protobuf(ProtobufView),
    /// A page of request lines, grouped by path template.
    ApiSurface(SurfaceView),
    /// The endpoints of one origin, as tools.
    EnvironmentManifest(ManifestView),
    /// An OpenAPI document for those.
    Openapi(OpenApiView),
}

impl View {
    /// Checks what can be checked without the source.
    pub(crate) fn validate(&self) -> Result<()> {
        match self {
            Self::Capture { limit, .. } => page::check_limit(*limit),
            Self::Qlog(view) => view.validate(),
            Self::Protobuf(view) => view.validate(),
            Self::ApiSurface(view) => page::check_limit(view.limit),
            Self::EnvironmentManifest(view) => view.validate(),
            Self::Openapi(_) => Ok(()),
        }
    }

    pub(crate) fn write(&self, source: &mut Source<'_>) -> Result<()> {
        if let Self::Protobuf(view) = self {
            source.decode_protobuf(view.record_ordinals.as_ref())?;
        }
        let parent = source.parent()?;
        let derivation = Derivation::new(source.world, &parent, serde_json::json!(self));
        match self {
            Self::Qlog(view) => view.write(derivation),
            Self::Protobuf(view) => view.write(derivation, source),
            Self::ApiSurface(view) => view.write(derivation, source),
            Self::EnvironmentManifest(view) => view.write(derivation, source),
            Self::Openapi(view) => view.write(derivation, source),
            &Self::Capture { detail, offset, limit } => {
                capture::write(derivation, source, detail, offset, limit)
            }
        }
    }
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
            clock: parent.qlog.as_ref().map(|qlog| qlog.clock.clone()),
        };
        envelope.write(world, &[Destination::Output], &parent.facts, result).map(drop)
    }
}
