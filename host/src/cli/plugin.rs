//! `afterwire plugin`: installs, lists and runs plugins. The doc comments in [`Command`] are the help text.
//!
//! Only `run` reads a capture, and it leaves that to its caller, as an operation like any other.

use std::path::{Path, PathBuf};

use afterwire_base::error::{Error, Result};
use afterwire_base::limits;
use afterwire_base::plugins::Kind;
use clap::Subcommand;
use serde_json::{Value, json};

use super::operation::Operation;
use super::plan;
use crate::plugins::{self, Plugin, Plugins, installed, scaffold};
use crate::render::Layout;
use crate::terminal;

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

impl Command {
    /// Carries the command out and prints its result. For `run` it prints nothing, and gives the
    /// operation that the caller must run, with the plugins for it.
    ///
    /// `plugin_files` are those that `--plugin` names.
    pub fn run(self, plugin_files: &[PathBuf], json: bool) -> Result<Option<(Operation, Plugins)>> {
        let print = |layout: Layout, result: Value| {
            let line = format!("{result}\n");
            layout.print(line.as_bytes(), json)
        };
        match self {
            Self::List => {
                let plugins = plugins::load(plugin_files, terminal::print_warning)?;
                print(Layout::Plugins, json!({"plugins": plugins}))?;
            }
            Self::Add { file } => {
                let plugin = installed::add(&file)?;
                print(Layout::Plugin, json!(plugin))?;
            }
            Self::Info { plugin } => {
                let plugin = load_by_name_or_path(&plugin)?;
                print(Layout::Plugin, json!(plugin))?;
            }
            Self::Remove { name } => {
                installed::remove(&name)?;
                let message = format!("Removed {name}.");
                print(Layout::Message, json!({"message": message}))?;
            }
            Self::New { name } => {
                scaffold::write(&name)?;
                let message = format!("Wrote {}. Its README says how to build it.", name.display());
                print(Layout::Message, json!({"message": message}))?;
            }
            Self::Run { plugin, capture } => {
                let plugins = plugins_for_analysis(&plugin, plugin_files)?;
                let view = json!({"kind": "findings", "limit": limits::FINDINGS});
                let operation = plan::view(capture, Some(&view.to_string()))?;
                return Ok(Some((operation, plugins)));
            }
        }
        Ok(None)
    }
}

/// `lint` is the name of an installed plugin, and is never looked for in the working folder.
/// `lint.wasm` and `./lint` are files.
fn load_by_name_or_path(argument: &Path) -> Result<Plugin> {
    match argument.to_str() {
        Some(name) if !name.contains(['.', '/', '\\']) => Plugin::load(&installed::find(name)?),
        _ => Plugin::load(argument),
    }
}

/// The chosen plugin as the only analyzer, followed by the usual plugins, which may be needed to read the capture.
fn plugins_for_analysis(chosen: &Path, plugin_files: &[PathBuf]) -> Result<Plugins> {
    let mut analyzer = load_by_name_or_path(chosen)?;
    // If it is an importer too, it would be offered the file with its credentials.
    analyzer.kinds.retain(|&kind| kind == Kind::Analyzer);
    if analyzer.kinds.is_empty() {
        return Err(Error::argument(
            "plugin",
            format!("`{}` is no analyzer", analyzer.identity.name),
            "Give it to `show` or `list`, with --plugin.",
        ));
    }

    let mut plugins = vec![analyzer];
    for mut other in plugins::load(plugin_files, terminal::print_warning)? {
        other.kinds.retain(|&kind| kind != Kind::Analyzer);
        plugins.push(other);
    }
    Ok(plugins.into())
}
