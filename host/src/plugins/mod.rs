//! Plugins: WebAssembly components that users bring, each run in a sandbox of its own.
//!
//! A file goes in, and comes out as a [`Plugin`] that is compiled and checked against the contract
//! in `wasm/wit/plugin.wit`. An operation calls it through a [`PluginRunner`].
//!
//! Invariant: a plugin is loaded only because the command names it or `plugin add` installed it.

#[cfg(feature = "sandbox")]
mod cache;
#[cfg(feature = "sandbox")]
mod component;
#[cfg(feature = "sandbox")]
mod contract;
pub mod installed;
#[cfg(feature = "sandbox")]
mod instance;
#[cfg(feature = "sandbox")]
mod limits;
#[cfg(feature = "sandbox")]
mod runner;
pub mod scaffold;
#[cfg(not(feature = "sandbox"))]
mod without_sandbox;

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use afterwire_base::error::{Code, Error, Result};
use afterwire_base::plugins::{Identity, Kind};
use serde::Serialize;
use sha2::{Digest, Sha256};

#[cfg(feature = "sandbox")]
pub use self::runner::PluginRunner;
#[cfg(not(feature = "sandbox"))]
pub use self::without_sandbox::PluginRunner;
#[cfg(not(feature = "sandbox"))]
use self::without_sandbox::{Component, describe};
#[cfg(feature = "sandbox")]
use self::{component::Component, instance::describe};

const MAX_FILE_BYTES: u64 = 32 << 20;
const MAX_NAME_BYTES: usize = 64;
const MAX_VERSION_BYTES: usize = 64;
const MAX_SUMMARY_BYTES: usize = 1024;

/// A plugin that is ready to run. It serializes as what `plugin info --json` prints.
#[derive(Serialize)]
pub struct Plugin {
    /// Its name and version, and the digest of its file.
    #[serde(flatten)]
    pub identity: Identity,
    /// What it says that it does.
    pub summary: String,
    /// What the core may use it as.
    pub kinds: Vec<Kind>,
    /// Where its file is.
    pub path: String,
    #[serde(skip)]
    component: Component,
}

/// The plugins of a command, which all its operations share.
pub type Plugins = Arc<[Plugin]>;

impl Plugin {
    /// Reads, compiles and checks the plugin at `path`.
    pub fn load(path: &Path) -> Result<Self> {
        Self::from_bytes(path, &read_plugin_file(path)?)
    }

    /// Compiles the content of the file at `path`, and runs it once to have it describe itself.
    fn from_bytes(path: &Path, bytes: &[u8]) -> Result<Self> {
        let refuse = |reason: String| unusable_plugin(path, &reason);
        let sha256 = hex::encode(Sha256::digest(bytes));
        let component = Component::compile(bytes, &sha256).map_err(refuse)?;
        let description = describe(&component).map_err(refuse)?;
        if !is_valid_name(&description.name)
            || description.version.len() > MAX_VERSION_BYTES
            || description.summary.len() > MAX_SUMMARY_BYTES
        {
            let reason = "has a name, a version or a summary that the contract does not allow";
            return Err(unusable_plugin(path, reason));
        }
        Ok(Self {
            identity: Identity {
                name: description.name,
                version: description.version,
                sha256,
            },
            summary: description.summary,
            kinds: component.kinds(),
            path: path.to_string_lossy().into_owned(),
            component,
        })
    }
}

/// Loads the plugins at `paths`, then the installed ones, and keeps the first of each name.
///
/// One at `paths` that does not load is an error. An installed one is only left out, with a warning.
pub fn load(paths: &[PathBuf], warn: impl Fn(&str)) -> Result<Vec<Plugin>> {
    let mut plugins = Vec::new();
    for path in paths {
        plugins.push(Plugin::load(path)?);
    }
    plugins.extend(installed::load_all(warn));
    let mut seen_names = BTreeSet::new();
    plugins.retain(|plugin| seen_names.insert(plugin.identity.name.clone()));
    Ok(plugins)
}

/// Whether the contract allows `name`. Such a name has no dot or slash, so it is safe in a path.
fn is_valid_name(name: &str) -> bool {
    let is_allowed = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_');
    (1..=MAX_NAME_BYTES).contains(&name.len()) && name.bytes().all(is_allowed)
}

/// Reads at most one byte past the limit, which is enough to refuse a larger file.
fn read_plugin_file(path: &Path) -> Result<Vec<u8>> {
    let unreadable = |error| unusable_plugin(path, &format!("cannot be read: {error}"));
    let file = File::open(path).map_err(unreadable)?;
    let mut bytes = Vec::new();
    file.take(MAX_FILE_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(unreadable)?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        let reason = format!("is larger than {MAX_FILE_BYTES} bytes");
        return Err(unusable_plugin(path, &reason));
    }
    Ok(bytes)
}

/// `reason` completes a sentence about the plugin, as "is not WebAssembly" does.
fn unusable_plugin(path: &Path, reason: &str) -> Error {
    let message = format!("the plugin {} {reason}", path.display());
    let remedy = "Give a component that exports afterwire:plugin 1. `afterwire plugin new` writes a project that builds one.";
    Error::new(Code::InvalidRequest, message, remedy)
        .issue("plugin", reason)
        .fact("path", path.to_string_lossy())
}
