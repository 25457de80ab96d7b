//! The boundary that every front end calls: one typed request for each operation.
//!
//! An operation writes its result to [`Destination::Output`](crate::world::Destination). If it fails, what it
//! wrote is void, unless the error has partial Evidence. So a host holds results back until the end.
//! Only `list` is meant to be shown as it comes.

mod api;
mod inspect;
mod list;
mod show;
mod view;

use serde::{Deserialize, Serialize};

pub use api::Api;
pub use inspect::{Detail, Inspect};
pub use list::List;
pub use show::Show;
pub use view::{SourceKind, ViewRequest, ViewSource};

use crate::limits;
use crate::prelude::*;
use crate::redaction::Declared;
use crate::world::{File, World};

/// An operation with its arguments.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    /// Writes Evidence of a capture, or a summary of that.
    Inspect(Inspect),
    /// Writes a view of Evidence or of a capture, which is Evidence too.
    View(ViewRequest),
    /// Writes a [`Row`](crate::views::Row) for each record, as JSON Lines.
    List(List),
    /// Writes one record as [`Shown`](crate::views::Shown), or the bytes of one of its bodies.
    Show(Show),
    /// Writes the [`Manifest`](crate::api::Manifest) of some captures, or an OpenAPI document.
    Api(Api),
}

/// What there is to say beside a result.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Outcome {
    /// What could not be read.
    pub warnings: Vec<String>,
}

impl Request {
    /// The captures and Evidence files that the operation reads.
    pub fn inputs(&self) -> Vec<&str> {
        match self {
            Self::Inspect(Inspect { capture_path, .. })
            | Self::List(List { capture_path })
            | Self::Show(Show { capture_path, .. }) => vec![capture_path],
            Self::Api(request) => request.capture_paths.iter().map(String::as_str).collect(),
            Self::View(request) => request.source.path.as_deref().into_iter().collect(),
        }
    }

    /// The protobuf schema that it reads. If that is a `.proto` file, it also reads the ones that it imports.
    pub fn schema(&self) -> Option<&str> {
        let (Self::Inspect(Inspect { protobuf, .. }) | Self::Show(Show { protobuf, .. })) = self else {
            return None;
        };
        protobuf.schema.as_ref().map(|schema| schema.descriptor_set_path.as_str())
    }

    /// The values that no result and no error may show. A host applies them to its own errors.
    pub fn declared(&self) -> Declared<'_> {
        match self {
            Self::Inspect(request) => Declared(&request.sensitive_values),
            _ => Declared::default(),
        }
    }
}

/// Carries out a request.
pub fn run(world: &dyn World, request: &Request) -> Result<Outcome> {
    let warnings = match request {
        Request::Inspect(request) => request.run(world),
        Request::View(request) => request.run(world),
        Request::List(request) => request.run(world),
        Request::Show(request) => request.run(world),
        Request::Api(request) => request.run(world),
    };
    warnings.map(|warnings| Outcome { warnings }).map_err(|error| request.declared().error(error))
}

/// Opens the capture or the Evidence that an operation works on.
fn open<'p>(world: &dyn World, path: &'p str) -> Result<(&'p str, File)> {
    let file = world.open(path)?;
    limits::check_capture(file.bytes).map(|()| (path, file))
}
