//! What people and agents ask to see.
//!
//! A [`View`] and a source go in. The source is a capture or its Evidence, and the view reads records from both alike.
//! What comes out is Evidence of its own, which cites the source's Evidence as its *parent*. A view never changes that.
//!
//! | Module | Holds |
//! | --- | --- |
//! | `kinds` | The list of all views |
//! | `api`, `capture`, `findings`, `list`, `protobuf`, `qlog`, `record`, `state`, `summary`, `triage` | The views |
//! | `derivation`, `page`, `report` | What they share: the Evidence around a result, paging, and small results |
//! | `shown`, `message`, `datagram`, `body`, `sort` | A decoded record and the orders of records, which commands use too |

pub(crate) mod analyzers;
mod api;
mod body;
mod capture;
mod connection;
mod datagram;
mod derivation;
mod findings;
mod kinds;
mod list;
mod message;
mod page;
mod protobuf;
mod qlog;
mod record;
mod report;
mod shown;
mod sort;
mod state;
mod summary;
mod triage;

pub use afterwire_capture::rows::{Call, Event, Row};
pub use afterwire_capture::source::{SourceKind, ViewSource};
pub use afterwire_standin::state::StateView;

pub use self::api::{GraphQlView, ManifestView, OpenApiView, SurfaceView};
pub use self::body::{BodyAccount, BodyState, ShownBody};
pub use self::capture::{CaptureView, PageDetail};
pub use self::connection::{ShownConnection, ShownFrames, ShownTls};
pub use self::datagram::ShownDatagram;
pub use self::findings::FindingsView;
pub use self::kinds::View;
pub use self::list::ListView;
pub use self::message::{ShownField, ShownMessage};
pub(crate) use self::page::default_limit;
pub use self::protobuf::{Collection, ProtobufView};
pub use self::qlog::{Facet, QlogView};
pub use self::record::RecordView;
pub use self::shown::Shown;
pub use self::sort::Rank;
pub use self::sort::Sort;
pub use self::state::CoverageView;
pub use self::summary::Summary;
pub(crate) use self::summary::write_summary;
pub use self::triage::{DiffView, SecretsView, StatsView, TraceView};
