//! `plugin new`: writes a project for a decoder, with its own copy of the SDK and the contract.
//!
//! The project appears whole or not at all, and never in place of something that exists.

use std::path::Path;
use std::{fs, io};

use afterwire_base::error::{Error, Result};

use crate::files;

/// The SDK's package. The project depends on it, and so cannot have the same name.
const SDK_NAME: &str = "afterwire-plugin";

/// Each file's path in the project, and its text.
///
/// In the text, `%NAME%` stands for the plugin's name (`my-pairs`), and `%CRATE%` for its crate's
/// (`my_pairs`).
const TEMPLATES: &[(&str, &str)] = &[
    ("Cargo.toml", include_str!("template/Cargo.toml.in")),
    ("README.md", include_str!("template/README.md.in")),
    (".gitignore", "/target\n"),
    (
        ".cargo/config.toml",
        include_str!("template/config.toml.in"),
    ),
    ("src/lib.rs", include_str!("template/lib.rs.in")),
    (
        "sdk/Cargo.toml",
        include_str!("../../../wasm/plugin-sdk/Cargo.toml"),
    ),
    (
        "sdk/src/lib.rs",
        include_str!("../../../wasm/plugin-sdk/src/lib.rs"),
    ),
    (
        "wit/plugin.wit",
        include_str!("../../../wasm/wit/plugin.wit"),
    ),
];

/// Writes a new project to `folder`, whose name becomes the plugin's.
pub fn write(folder: &Path) -> Result<()> {
    let Some(name) = plugin_name(folder) else {
        let remedy = "Start with a letter, and use lower-case letters, digits and hyphens. afterwire-plugin is the SDK.";
        return Err(Error::argument("name", "is not a plugin's", remedy));
    };
    if folder.symlink_metadata().is_ok() {
        let reason = "is that of something that exists already";
        let remedy = "Choose another, or work in another folder.";
        return Err(Error::argument("name", reason, remedy));
    }
    let failed = |error| files::write_error(folder, "name", &error);
    fs::create_dir_all(folder.parent().unwrap_or(folder)).map_err(failed)?;
    files::folder::make(folder, |staging| write_templates(staging, name)).map_err(failed)
}

/// The last part of `folder`, if that can name both a plugin and a Cargo package.
fn plugin_name(folder: &Path) -> Option<&str> {
    let name = folder.file_name()?.to_str()?;
    let is_usable = super::is_valid_name(name)
        && name.starts_with(char::is_alphabetic)
        && name.replace('_', "-") != SDK_NAME;
    is_usable.then_some(name)
}

fn write_templates(folder: &Path, name: &str) -> io::Result<()> {
    let crate_name = name.replace('-', "_");
    for (relative_path, template) in TEMPLATES {
        let path = folder.join(relative_path);
        let text = template
            .replace("%NAME%", name)
            .replace("%CRATE%", &crate_name);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(path, text)?;
    }
    Ok(())
}
