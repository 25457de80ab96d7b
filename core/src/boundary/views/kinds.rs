//! The kinds of view.
//!
//! A JSON object with a `kind` goes in, and a [`View`] comes out, which passes each call on to its arguments. No view's
//! own rules are here: a new view is one row of the table below, and arguments that implement [`Derive`].

use alloc::collections::BTreeMap;

use afterwire_base::prelude::*;
use afterwire_base::{arguments, json};
use afterwire_capture::source::Source;
use afterwire_standin::state::StateView;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use super::api::{GraphQlView, ManifestView, OpenApiView, SurfaceView};
use super::capture::CaptureView;
use super::derivation::{Derivation, Derive};
use super::findings::FindingsView;
use super::list::ListView;
use super::protobuf::ProtobufView;
use super::qlog::QlogView;
use super::record::RecordView;
use super::state::CoverageView;
use super::triage::{DiffView, SecretsView, StatsView, TraceView};

/// Makes the enum [`View`] and all that matches on it, from rows of `"kind in JSON" => Variant(ItsArguments)`.
macro_rules! views {
    ($($kind:literal => $variant:ident($arguments:ident),)*) => {
        /// A view, with its arguments.
        #[derive(Debug, Clone, Serialize, JsonSchema)]
        #[serde(tag = "kind")]
        #[allow(missing_docs, reason = "a variant's own would hide that of its arguments from the schema")]
        pub enum View {
            $(#[serde(rename = $kind)] $variant($arguments),)*
        }

        /// The `kind` of a view, without its arguments.
        #[derive(Deserialize)]
        enum Kind {
            $(#[serde(rename = $kind)] $variant,)*
        }

        impl View {
            /// Reads the arguments for that `kind` of view from a JSON object that has no other `members`.
            fn parse_arguments(kind: &Kind, members: &str) -> Result<Self> {
                match kind {
                    $(Kind::$variant => arguments::parse("view", members).map(Self::$variant),)*
                }
            }

            /// The view's arguments, which do its work.
            fn arguments(&self) -> &dyn Derive {
                match self {
                    $(Self::$variant(arguments) => arguments,)*
                }
            }
        }
    };
}

views! {
    "stats" => Stats(StatsView),
    "list" => List(ListView),
    "record" => Record(RecordView),
    "trace" => Trace(TraceView),
    "diff" => Diff(DiffView),
    "secrets" => Secrets(SecretsView),
    "findings" => Findings(FindingsView),
    "capture" => Capture(CaptureView),
    "qlog" => Qlog(QlogView),
    "protobuf" => Protobuf(ProtobufView),
    "api-surface" => ApiSurface(SurfaceView),
    "environment-manifest" => EnvironmentManifest(ManifestView),
    "environment-state" => EnvironmentState(StateView),
    "environment-coverage" => EnvironmentCoverage(CoverageView),
    "openapi" => Openapi(OpenApiView),
    "graphql" => GraphQl(GraphQlView),
}

impl View {
    /// Reads a view from JSON text, such as `{"kind": "list", "filter": "status:5xx"}`.
    pub fn from_json(text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Tagged {
            kind: Kind,
        }

        // The kind is read first and the rest after it, since serde's own tagged enums lose the place of a fault, and
        // cannot hold inline Evidence.
        let mut members: BTreeMap<String, &RawValue> = arguments::parse("view", text)?;
        let Tagged { kind } = arguments::parse("view", text)?;
        members.remove("kind");
        Self::parse_arguments(&kind, &json::serialize(&members))
    }

    /// Checks what can be checked of the arguments without the source.
    pub(crate) fn validate(&self) -> Result<()> {
        self.arguments().validate()
    }

    /// Writes the view of `source`, as Evidence of its own.
    pub(crate) fn write(&self, source: &mut Source<'_>) -> Result<()> {
        self.arguments().prepare(source)?;
        let parent = source.parent()?;
        let derivation = Derivation::new(source.world, &parent, self);
        self.arguments().write(derivation, source)
    }
}

impl<'de> Deserialize<'de> for View {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = Box::<RawValue>::deserialize(deserializer)?;
        Self::from_json(text.get()).map_err(serde::de::Error::custom)
    }
}
