//! The released views. Users match on [`View`], so no variant is added here.

use afterwire_base::prelude::*;
use afterwire_capture::source::ViewSource;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use crate::boundary::operations;
use crate::boundary::views::{
    self, CaptureView, CoverageView, DiffView, FindingsView, ListView, ManifestView, ProtobufView,
    QlogView, RecordView, SecretsView, StateView, StatsView, SurfaceView, TraceView,
};

/// A view, with its arguments.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[allow(
    missing_docs,
    reason = "a variant's own would hide that of its arguments from the schema"
)]
pub enum View {
    Stats(StatsView),
    List(ListView),
    Record(RecordView),
    Trace(TraceView),
    Diff(DiffView),
    Secrets(SecretsView),
    Findings(FindingsView),
    Capture(CaptureView),
    Qlog(QlogView),
    Protobuf(ProtobufView),
    ApiSurface(SurfaceView),
    EnvironmentManifest(ManifestView),
    EnvironmentState(StateView),
    EnvironmentCoverage(CoverageView),
    Openapi(OpenApiView),
}

/// An OpenAPI document for the endpoints of one origin, by the extended rules.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OpenApiView {
    /// The origin or host, if not the one with the most JSON-like answers.
    #[serde(default)]
    pub origin: Option<String>,
    /// Whether schemas have a captured value as an example.
    #[serde(default)]
    pub examples: bool,
}

/// The arguments of `inspect_analysis_view`.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ViewRequest {
    /// What to look at.
    pub source: ViewSource,
    /// What to make of it.
    pub view: View,
}

impl View {
    /// Reads a view from JSON text, such as `{"kind": "list", "filter": "status:5xx"}`.
    pub fn from_json(text: &str) -> Result<Self> {
        Self::from_growing(views::View::from_json(text)?)
    }

    fn from_growing(view: views::View) -> Result<Self> {
        Ok(match view {
            views::View::Stats(view) => Self::Stats(view),
            views::View::List(view) => Self::List(view),
            views::View::Record(view) => Self::Record(view),
            views::View::Trace(view) => Self::Trace(view),
            views::View::Diff(view) => Self::Diff(view),
            views::View::Secrets(view) => Self::Secrets(view),
            views::View::Findings(view) => Self::Findings(view),
            views::View::Capture(view) => Self::Capture(view),
            views::View::Qlog(view) => Self::Qlog(view),
            views::View::Protobuf(view) => Self::Protobuf(view),
            views::View::ApiSurface(view) => Self::ApiSurface(view),
            views::View::EnvironmentManifest(view) => Self::EnvironmentManifest(view),
            views::View::EnvironmentState(view) => Self::EnvironmentState(view),
            views::View::EnvironmentCoverage(view) => Self::EnvironmentCoverage(view),
            views::View::Openapi(views::OpenApiView {
                origin,
                examples,
                title: None,
            }) => Self::Openapi(OpenApiView { origin, examples }),
            _ => {
                return Err(Error::argument(
                    "view",
                    "has a kind or a member that the type `View` lacks",
                    "Ask for it on the command line, over MCP or with the npm package.",
                ));
            }
        })
    }
}

impl<'de> Deserialize<'de> for View {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_growing(views::View::deserialize(deserializer)?)
            .map_err(serde::de::Error::custom)
    }
}

impl ViewRequest {
    /// Reads the arguments from JSON text.
    pub fn from_json(text: &str) -> Result<Self> {
        Self::from_growing(operations::ViewRequest::from_json(text)?)
    }

    /// A request for a view of a file. `view` is the name of a kind, as `stats`, or a view as JSON text.
    pub fn of_file(path: String, view: &str) -> Result<Self> {
        Self::from_growing(operations::ViewRequest::of_file(path, view)?)
    }

    fn from_growing(request: operations::ViewRequest) -> Result<Self> {
        Ok(Self {
            source: request.source,
            view: View::from_growing(request.view)?,
        })
    }
}
