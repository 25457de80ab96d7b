//! `afterwire plugin`. These doc comments are the help text.

use std::path::{Path, PathBuf};

use afterwire_base::error::{Error, Result};
use afterwire_base::plugins::Kind;
use clap::Subcommand;
use serde_json::json;

use super::operation::Operation;
use super::plan;
use crate::plugins::{self, Plugin, Plugins, installed, scaffold};
use crate::render::{self, Layout};

#[derive(Subcommand)]
pub enum Command {
    /// List the installed plugins, and those that --plugin names
    List,
    /// Install a copy of a plugin, which every command then loads
    Add { file: PathBuf },
    /// Remove an installed plugin
    Remove { name: String },
    /// Say what a plugin is
    Info {
        /// A file, or the name of an installed plugin
        plugin: PathBuf,
    },
    /// Run one analyzer on a capture
    Run {
        /// A file, or the name of an installed plugin
        plugin: PathBuf,
        /// A capture, an Evidence file, or -
        capture: PathBuf,
    },
    /// Write a project for a new plugin, in a new folder of that name
    New { name: PathBuf },
}

/// A bare name is never looked for in the working folder.
fn load(plugin: &Path) -> Result<Plugin> {
    let name = plugin
        .to_str()
        .filter(|own| !own.contains(['.', '/', '\\']));
    Plugin::load(&name.map_or(Ok(plugin.to_owned()), installed::find)?)
}

impl Command {
    /// Gives the operation that is still to be run, if there is one, and its plugins.
    pub fn run(self, named: &[PathBuf], json: bool) -> Result<Option<(Operation, Plugins)>> {
        let (layout, result) = match self {
            Self::List => (
                Layout::Plugins,
                json!({"plugins": plugins::load(named, render::warning)?}),
            ),
            Self::Add { file } => (Layout::Plugin, json!(installed::add(&file)?)),
            Self::Info { plugin } => (Layout::Plugin, json!(load(&plugin)?)),
            Self::Remove { name } => installed::remove(&name).map(|()| {
                (
                    Layout::Message,
                    json!({"message": format!("Removed {name}.")}),
                )
            })?,
            Self::New { name } => {
                scaffold::write(&name)?;
                (
                    Layout::Message,
                    json!({"message": format!("Wrote {}. Its README says how to build it.", name.display())}),
                )
            }
            Self::Run { plugin, capture } => {
                let mut analyzer = load(&plugin)?;
                // As an importer it would be offered the file with its credentials.
                analyzer.kinds.retain(|&kind| kind == Kind::Analyzer);
                if analyzer.kinds.is_empty() {
                    let reason = format!("`{}` is no analyzer", analyzer.identity.name);
                    return Err(Error::argument(
                        "plugin",
                        reason,
                        "Give it to `show` or `list`, with --plugin.",
                    ));
                }
                // The others may be needed to read the capture.
                let mut others = plugins::load(named, render::warning)?;
                others
                    .iter_mut()
                    .for_each(|own| own.kinds.retain(|&kind| kind != Kind::Analyzer));
                let view = json!({"kind": "findings", "limit": afterwire_base::limits::FINDINGS})
                    .to_string();
                return Ok(Some((
                    plan::view(capture, Some(&view))?,
                    [analyzer].into_iter().chain(others).collect(),
                )));
            }
        };
        layout
            .print(format!("{result}\n").as_bytes(), json)
            .map(|()| None)
    }
}
