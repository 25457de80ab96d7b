//! Works out the API behind a capture: its surface, its tools, and its schemas.
//!
//! [`Calls`] keeps a few facts of each record. Calls are grouped into routes, template rules merge
//! the routes, and each route that remains is a tool. Nothing here knows any application.
//!
//! Each module imports only from those above it in this table.
//!
//! | Module | Holds |
//! | --- | --- |
//! | `path`, `plurals`, [`words`] | the segments of a path, and what their spelling says |
//! | [`body`] | a body's media type and JSON |
//! | [`conventions`] | an exchange as calls, whatever its protocol |
//! | `interner` | texts that many calls share |
//! | `endpoint` | a rough name for one call's endpoint, from that call alone |
//! | `clues` | the identities that a response shows |
//! | [`calls`] | the facts of each record |
//! | `routes` | calls that fit one template |
//! | `templates` | the rules that make parameters of segments |
//! | `surface`, `manifest` | all routes as groups, and one origin's routes as tools |
//! | [`openapi`] | the tools with the schemas of their bodies |
//! | `sdl` | a GraphQL schema for the recorded operations |

#![no_std]
#![forbid(unsafe_code)]
#![warn(missing_docs)]

#[macro_use]
extern crate alloc;

pub mod body;
pub mod calls;
mod clues;
pub mod conventions;
mod endpoint;
mod interner;
mod manifest;
pub mod openapi;
mod path;
mod plurals;
mod routes;
mod sdl;
mod surface;
mod templates;
pub mod words;

pub use afterwire_capture::value;
pub use calls::Calls;
pub use endpoint::{endpoint_name, is_generated};
pub use manifest::{Excluded, Manifest, Origin, Parameter, Tool};
pub use openapi::OpenApi;
use schemars::JsonSchema;
pub use sdl::{Sdl, SdlBuilder};
use serde::{Deserialize, Serialize};
pub use surface::Surface;
pub use templates::TemplateRule;

/// Which rules decide what is a parameter and what is an API call.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Rules {
    /// The four segment formats, and the template rules that are asked for.
    #[default]
    Standard,
    /// What the bodies prove, and what sibling paths have in common.
    Extended,
}
