//! The plugins that every command loads: copies in the user's data folder, each under its own name.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{fs, result};

use afterwire_base::error::{Code, Error, Result};

use super::{Plugin, is_name, read};
use crate::files::writing;

fn folder() -> Result<PathBuf> {
    let homeless = || {
        Error::new(
            Code::ConfigurationInvalid,
            "there is no folder for the user's data",
            "Set HOME, or use --plugin FILE.",
        )
    };
    dirs::data_dir()
        .filter(|own| own.is_absolute())
        .map(|own| own.join("afterwire/plugins"))
        .ok_or_else(homeless)
}

pub fn all(warn: impl Fn(&str)) -> Vec<Plugin> {
    let entries = folder()
        .ok()
        .and_then(|own| own.read_dir().ok())
        .into_iter()
        .flatten()
        .filter_map(result::Result::ok);
    let mut paths: Vec<_> = entries
        .map(|own| own.path())
        .filter(|own| own.extension().is_some_and(|own| own == "wasm"))
        .collect();
    paths.sort();
    let loaded = paths.iter().map(|path| {
        Plugin::load(path).inspect_err(|error| warn(&format!("Left out: {}.", error.message)))
    });
    loaded.filter_map(result::Result::ok).collect()
}

/// Where the one of that name is.
pub fn find(name: &str) -> Result<PathBuf> {
    let path =
        Some(folder()?.join(format!("{name}.wasm"))).filter(|own| is_name(name) && own.is_file());
    path.ok_or_else(|| {
        Error::argument(
            "plugin",
            "names no installed plugin",
            "See `afterwire plugin list`.",
        )
    })
}

/// Replaces any of the same name.
pub fn add(source: &Path) -> Result<Plugin> {
    let (bytes, folder) = (read(source)?, folder()?);
    let plugin = Plugin::of(source, &bytes)?;
    let path = folder.join(format!("{}.wasm", plugin.identity.name));
    let mut file = create_private(&folder)
        .and_then(|()| atomic_write_file::AtomicWriteFile::open(&path))
        .map_err(|error| writing(&path, "plugin", &error))?;
    file.write_all(&bytes)
        .and_then(|()| file.commit())
        .map_err(|error| writing(&path, "plugin", &error))?;
    Ok(Plugin {
        path: path.to_string_lossy().into_owned(),
        ..plugin
    })
}

pub fn remove(name: &str) -> Result<()> {
    let path = find(name)?;
    fs::remove_file(&path).map_err(|error| writing(&path, "plugin", &error))
}

/// Makes a folder that nobody else can put code in.
pub(super) fn create_private(folder: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}
