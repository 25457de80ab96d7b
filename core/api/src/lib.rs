//! Works out the API behind a capture: its surface, its tools, and an OpenAPI document.
//!
//! [`Calls`] keeps a few facts of each record. Calls are grouped into routes, template rules merge the routes,
//! and each route that remains is a tool. Nothing here knows any application.

#![no_std]
#![forbid(unsafe_code)]
#![warn(missing_docs)]

#[macro_use]
extern crate alloc;

pub mod calls;
mod clues;
mod endpoint;
mod manifest;
pub mod openapi;
mod path;
mod routes;
mod surface;
mod templates;
pub mod words;

pub use calls::Calls;
pub use endpoint::{is_generated, route};
pub use manifest::{Excluded, Manifest, Origin, Parameter, Tool};
pub use openapi::OpenApi;
use schemars::JsonSchema;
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
