//! The kinds of view. A new one is a row here, and arguments that implement [`Derive`].

use alloc::collections::BTreeMap;

use afterwire_base::{arguments, json};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use super::*;

macro_rules! views {
    ($($kind:literal => $variant:ident($arguments:ident),)*) => {
        /// A view, with its arguments.
        #[derive(Debug, Clone, Serialize, JsonSchema)]
        #[serde(tag = "kind")]
        #[allow(missing_docs, reason = "a variant's own would hide that of its arguments from the schema")]
        pub enum View {
            $(#[serde(rename = $kind)] $variant($arguments),)*
        }

        #[derive(Deserialize)]
        enum Kind {
            $(#[serde(rename = $kind)] $variant,)*
        }

        impl View {
            fn of(kind: &Kind, members: &str) -> Result<Self> {
                match kind {
                    $(Kind::$variant => arguments::parse("view", members).map(Self::$variant),)*
                }
            }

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
}

impl View {
    /// Reads a view from JSON text.
    // In two steps, since serde's own tagged enums lose the place of a fault, and cannot hold inline Evidence.
    pub fn from_json(text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Tagged {
            kind: Kind,
        }

        let mut members: BTreeMap<String, &RawValue> = arguments::parse("view", text)?;
        let Tagged { kind } = arguments::parse("view", text)?;
        members.remove("kind");
        Self::of(&kind, &json::serialize(&members))
    }

    pub(crate) fn validate(&self) -> Result<()> {
        self.arguments().validate()
    }

    /// Writes the view of `source`, as Evidence of its own.
    pub(crate) fn write(&self, source: &mut Source<'_>) -> Result<()> {
        self.arguments().prepare(source)?;
        let parent = source.parent()?;
        self.arguments().write(
            Derivation::new(source.world, &parent, serde_json::json!(self)),
            source,
        )
    }
}

impl<'de> Deserialize<'de> for View {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_json(Box::<RawValue>::deserialize(deserializer)?.get())
            .map_err(serde::de::Error::custom)
    }
}
