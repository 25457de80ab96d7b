//! `plugin new`: a project for a decoder, with its own copy of the SDK and the contract.

use std::fs;
use std::path::Path;

use afterwire_base::error::{Error, Result};

use crate::files;

const FILES: [(&str, &str); 8] = [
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

/// The folder's name is the plugin's.
pub fn write(folder: &Path) -> Result<()> {
    let name = folder
        .file_name()
        .and_then(|own| own.to_str())
        .filter(|own| super::is_name(own) && own.starts_with(char::is_alphabetic))
        .filter(|own| own.replace('_', "-") != "afterwire-plugin");
    let name = name.ok_or_else(|| {
        Error::argument(
            "name",
            "is not a plugin's",
            "Start with a letter, and use lower-case letters, digits and hyphens. afterwire-plugin is the SDK.",
        )
    })?;
    if folder.symlink_metadata().is_ok() {
        return Err(Error::argument(
            "name",
            "is that of something that exists already",
            "Choose another, or work in another folder.",
        ));
    }
    let fill = |staging: &Path| {
        FILES.into_iter().try_for_each(|(path, text)| {
            let path = staging.join(path);
            fs::create_dir_all(path.parent().unwrap_or(staging))?;
            fs::write(
                path,
                text.replace("%NAME%", name)
                    .replace("%CRATE%", &name.replace('-', "_")),
            )
        })
    };
    fs::create_dir_all(folder.parent().unwrap_or(folder))
        .and_then(|()| files::folder::make(folder, fill))
        .map_err(|error| files::writing(folder, "name", &error))
}
