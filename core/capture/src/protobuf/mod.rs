//! Protobuf and gRPC bodies: exact wire facts for Evidence, and messages for people.
//!
//! | Module | Takes | Gives |
//! | --- | --- | --- |
//! | [`wire`] | the bytes of a message | its fields |
//! | `content_type` | a body's media types | whether it is protobuf, and how it is framed |
//! | `schema` | a `.proto` file or a descriptor set | the names and types of fields |
//! | `facts` | a record | a fact for each of its bodies, frames and fields |
//! | `guess` | a message without a schema | JSON that is keyed by field number |
//! | `messages` | a body | its messages as JSON |
//!
//! Wire facts never depend on a schema. A schema only adds to them, and is no proof of which one the sender used.

mod content_type;
mod coverage;
mod facts;
mod guess;
mod messages;
mod options;
mod reading;
mod schema;
pub mod wire;

pub use content_type::framing;
pub use coverage::{Coverage, CoverageStatus};
pub(crate) use facts::Facts;
pub use messages::{Messages, read_messages, recover_bytes};
pub use options::{Options, SchemaChoice};
pub use reading::LoadedOptions;
pub use schema::{Schema, load as load_schema};
