//! Takes the place of the wasmtime code in a build without the `sandbox` feature.
//!
//! Compiling a plugin always fails, so nothing else here can ever be called.

use std::sync::Arc;

use afterwire_base::plugins::{Call, Kind, Reply};

use super::Plugin;
use crate::watch::Watch;

/// It has no variants, since none can be compiled.
pub enum Component {}

impl Component {
    /// Always fails.
    pub fn compile(_bytes: &[u8], _sha256: &str) -> Result<Self, String> {
        Err("needs a build with the `sandbox` feature".to_owned())
    }

    /// Cannot be called.
    pub fn kinds(&self) -> Vec<Kind> {
        match *self {}
    }
}

/// The contract's `description` record.
pub(super) struct Description {
    pub name: String,
    pub version: String,
    pub summary: String,
}

/// Cannot be called.
pub(super) fn describe(component: &Component) -> Result<Description, String> {
    match *component {}
}

/// It never has a plugin to run.
#[derive(Default)]
pub struct PluginRunner {}

impl PluginRunner {
    /// Cannot be called.
    pub fn call(&mut self, plugin: &Plugin, _: Call, _: &Arc<Watch>) -> Reply {
        match plugin.component {}
    }
}
