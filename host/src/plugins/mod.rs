//! Plugins: components that users bring, each in a sandbox of its own.
//!
//! Invariant: one is loaded only because `--plugin` names it or `plugin add` installed it.

#[cfg(feature = "sandbox")]
mod cache;
#[cfg(feature = "sandbox")]
mod component;
#[cfg(feature = "sandbox")]
mod contract;
pub mod installed;
#[cfg(feature = "sandbox")]
mod instance;
pub mod scaffold;

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use afterwire_base::error::{Code, Error, Result};
use afterwire_base::plugins::{Identity, Kind};
#[cfg(feature = "sandbox")]
use component::Component;
#[cfg(feature = "sandbox")]
pub use instance::Instance;
use serde::Serialize;
use sha2::{Digest, Sha256};
#[cfg(not(feature = "sandbox"))]
use without_sandbox::Component;
#[cfg(not(feature = "sandbox"))]
pub use without_sandbox::Instance;

const FILE_BYTES: u64 = 32 << 20;

#[derive(Serialize)]
pub struct Plugin {
    #[serde(flatten)]
    pub identity: Identity,
    pub summary: String,
    pub kinds: Vec<Kind>,
    pub path: String,
    #[serde(skip)]
    component: Component,
}

pub type Plugins = Arc<[Plugin]>;

impl Plugin {
    pub fn load(path: &Path) -> Result<Self> {
        Self::of(path, &read(path)?)
    }

    fn of(path: &Path, bytes: &[u8]) -> Result<Self> {
        let sha256 = format!("{:x}", Sha256::digest(bytes));
        let (component, [name, version, summary]) =
            Component::load(bytes, &sha256).map_err(|reason| refuse(path, &reason))?;
        if !is_name(&name) || version.len() > 64 || summary.len() > 1024 {
            return Err(refuse(
                path,
                "has a name, a version or a summary that the contract does not allow",
            ));
        }
        let path = path.to_string_lossy().into_owned();
        Ok(Self {
            identity: Identity {
                name,
                version,
                sha256,
            },
            summary,
            kinds: component.kinds(),
            path,
            component,
        })
    }
}

/// Those at `paths`, then the installed ones: the first of each name. An installed one that does not load is left out.
pub fn load(paths: &[PathBuf], warn: impl Fn(&str)) -> Result<Vec<Plugin>> {
    let mut plugins: Vec<_> = paths
        .iter()
        .map(|path| Plugin::load(path))
        .collect::<Result<_>>()?;
    let mut names = std::collections::BTreeSet::new();
    plugins.extend(installed::all(warn));
    plugins.retain(|own| names.insert(own.identity.name.clone()));
    Ok(plugins)
}

/// Such a name is also safe as a file's.
fn is_name(name: &str) -> bool {
    (1..=64).contains(&name.len())
        && name
            .bytes()
            .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-_".contains(&byte))
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = std::fs::File::open(path)
        .and_then(|file| file.take(FILE_BYTES + 1).read_to_end(&mut bytes));
    match read.map_err(|error| refuse(path, &format!("cannot be read: {error}")))? as u64 {
        ..=FILE_BYTES => Ok(bytes),
        _ => Err(refuse(path, &format!("is larger than {FILE_BYTES} bytes"))),
    }
}

fn refuse(path: &Path, reason: &str) -> Error {
    let remedy = "Give a component that exports afterwire:plugin 1. `afterwire plugin new` writes a project that builds one.";
    Error::new(
        Code::InvalidRequest,
        format!("the plugin {} {reason}", path.display()),
        remedy,
    )
    .issue("plugin", reason)
    .fact("path", path.to_string_lossy())
}

#[cfg(not(feature = "sandbox"))]
mod without_sandbox {
    use afterwire_base::plugins::{Call, Reply};

    use super::*;

    pub enum Component {}

    #[derive(Default)]
    pub struct Instance {}

    impl Component {
        pub fn load(_: &[u8], _: &str) -> Result<(Self, [String; 3]), String> {
            Err("needs a build with the `sandbox` feature".to_owned())
        }

        pub fn kinds(&self) -> Vec<Kind> {
            match *self {}
        }
    }

    impl Instance {
        pub fn call(&mut self, plugin: &Plugin, _: Call, _: &Arc<crate::watch::Watch>) -> Reply {
            match plugin.component {}
        }
    }
}
