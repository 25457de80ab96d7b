//! What people and agents ask to see. Each view reads records, from a capture or from its Evidence alike.

mod api;
mod body;
mod capture;
mod findings;
mod kinds;
mod list;
mod page;
mod protobuf;
mod qlog;
mod record;
mod state;
mod summary;
mod triage;

use afterwire_base::plugins::Identity;
use afterwire_base::prelude::*;
use afterwire_base::world::{Destination, World};
use afterwire_capture::evidence::{Confidence, Document, Envelope, Parent};
pub use afterwire_capture::rows::{Call, Event, Row};
use afterwire_capture::source::Source;
pub use afterwire_capture::source::{SourceKind, ViewSource};
pub use afterwire_standin::state::StateView;
pub use api::{ManifestView, OpenApiView, SurfaceView};
pub use body::{BodyState, ShownBody};
pub use capture::{CaptureView, PageDetail};
pub use findings::FindingsView;
pub use kinds::View;
pub(crate) use list::Rank;
pub use list::{ListView, Sort};
pub(crate) use page::default_limit;
pub use protobuf::{Collection, ProtobufView};
pub use qlog::{Facet, QlogView};
pub use record::{RecordView, Shown, ShownDatagram, ShownField, ShownMessage};
pub use state::CoverageView;
pub use summary::Summary;
pub(crate) use summary::summarize;
pub use triage::{DiffView, SecretsView, StatsView, TraceView};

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
    links: Vec<String>,
    plugins: Vec<Identity>,
}

impl<'d> Derivation<'d> {
    fn new(world: &'d dyn World, parent: &'d Parent, view: serde_json::Value) -> Self {
        Self {
            world,
            parent,
            view,
            confidence: Confidence::Derived,
            limitations: parent.facts.limitations.clone(),
            links: vec![parent.id.clone()],
            plugins: Vec::new(),
        }
    }

    /// A page of the JSON texts that `find` gives, under `name`, with the other members that it gives. The view's arguments but for
    /// those of the page must decide both.
    fn page(
        &self,
        source: &mut Source<'_>,
        name: &str,
        find: impl FnOnce(&mut Source<'_>) -> Result<(Vec<String>, serde_json::Value)>,
    ) -> Result<serde_json::Value> {
        let mut key = self.view.clone();
        let [offset, limit] =
            ["offset", "limit"].map(|name| key[name].take().as_u64().unwrap_or_default());
        let (rows, others): (Vec<String>, String) = source.search(&key, |source| {
            find(source).map(|(rows, others)| (rows, others.to_string()))
        })?;
        let parse =
            |text: &String| serde_json::from_str::<serde_json::Value>(text).unwrap_or_default();
        let (coverage, mut page) = (
            page::Coverage::new(offset, limit, rows.len() as u64),
            parse(&others),
        );
        (page[name], page["coverage"]) = (
            coverage.of(rows.iter()).map(parse).collect(),
            serde_json::json!(coverage),
        );
        Ok(page)
    }

    /// Writes a result that is small enough to have been made whole.
    fn report(self, kind: &str, mut report: serde_json::Value) -> Result<()> {
        report["artifact"] = serde_json::json!(self.parent.facts.artifact);
        (report["kind"], report["parent_evidence_id"]) =
            (kind.into(), self.parent.id.clone().into());
        self.write(|result| {
            report
                .as_object()
                .map_or(Ok(()), |members| result.all(members))
        })
    }

    fn write(self, result: impl FnOnce(&mut Document<'d>) -> Result<()>) -> Result<()> {
        let Self {
            world,
            parent,
            view,
            confidence,
            limitations,
            links,
            plugins,
        } = self;
        let envelope = Envelope {
            operation: "inspect_analysis_view",
            predicate_type: "afterwire.analysis-view",
            parameters: serde_json::json!({"parent_evidence_id": parent.id, "view": view}),
            confidence,
            limitations,
            evidence_links: links,
            plugins,
            clock: parent.clock.clone(),
        };
        envelope
            .write(world, &[Destination::Output], &parent.facts, result)
            .map(drop)
    }
}
