//! The plugins that every command loads: copies in the user's data folder, each as `NAME.wasm`.
//!
//! A file is never installed unless it loads, and a name never leads out of that folder.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use afterwire_base::error::{Code, Error, Result};
use atomic_write_file::AtomicWriteFile;

use super::{Plugin, is_valid_name, read_plugin_file};
use crate::files;

/// Loads every installed plugin. One that does not load is left out, and `warn` is told why.
pub(super) fn load_all(warn: impl Fn(&str)) -> Vec<Plugin> {
    let mut plugins = Vec::new();
    for path in installed_files() {
        match Plugin::load(&path) {
            Ok(plugin) => plugins.push(plugin),
            Err(error) => warn(&format!("Left out: {}.", error.message)),
        }
    }
    plugins
}

/// The path of the installed plugin called `name`.
pub fn find(name: &str) -> Result<PathBuf> {
    let path = plugin_folder()?.join(format!("{name}.wasm"));
    if is_valid_name(name) && path.is_file() {
        return Ok(path);
    }
    let reason = "names no installed plugin";
    let remedy = "See `afterwire plugin list`.";
    Err(Error::argument("plugin", reason, remedy))
}

/// Installs a copy of the plugin at `source`, in place of any with the same name.
pub fn add(source: &Path) -> Result<Plugin> {
    let bytes = read_plugin_file(source)?;
    let folder = plugin_folder()?;
    let mut plugin = Plugin::from_bytes(source, &bytes)?;
    let path = folder.join(format!("{}.wasm", plugin.identity.name));
    let failed = |error| files::write_error(&path, "plugin", &error);
    // Every command runs what is in this folder, so nobody else may put code there.
    files::folder::create_owner_only(&folder).map_err(failed)?;
    write_atomically(&path, &bytes).map_err(failed)?;
    plugin.path = path.to_string_lossy().into_owned();
    Ok(plugin)
}

/// Deletes the installed plugin called `name`.
pub fn remove(name: &str) -> Result<()> {
    let path = find(name)?;
    fs::remove_file(&path).map_err(|error| files::write_error(&path, "plugin", &error))
}

/// On Linux, `~/.local/share/afterwire/plugins`. It need not exist.
fn plugin_folder() -> Result<PathBuf> {
    // A relative one would load plugins from whichever folder a command is run in.
    if let Some(data_folder) = dirs::data_dir()
        && data_folder.is_absolute()
    {
        return Ok(data_folder.join("afterwire/plugins"));
    }
    let message = "there is no folder for the user's data";
    let remedy = "Set HOME, or use --plugin FILE.";
    Err(Error::new(Code::ConfigurationInvalid, message, remedy))
}

/// The `.wasm` files in the plugin folder, sorted by name. None if the folder cannot be listed.
fn installed_files() -> Vec<PathBuf> {
    let Ok(folder) = plugin_folder() else {
        return Vec::new();
    };
    let Ok(entries) = folder.read_dir() else {
        return Vec::new();
    };
    let mut paths = Vec::new();
    for entry in entries.flatten() {
        let path = entry.path();
        if path.extension() == Some("wasm".as_ref()) {
            paths.push(path);
        }
    }
    paths.sort();
    paths
}

/// A command that starts meanwhile finds the old file or the new one, and never half of one.
fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = AtomicWriteFile::open(path)?;
    file.write_all(bytes)?;
    file.commit()
}
