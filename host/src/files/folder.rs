//! Folders that are made whole or not at all, and private ones for other programs to work in.

use std::path::Path;
use std::{fs, io};

use tempfile::TempDir;

/// In the temporary folder, for this user alone.
pub fn private() -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix("afterwire-").tempdir()
}

/// Fails if `folder` could not be made.
pub fn check(folder: &Path) -> io::Result<()> {
    stage(folder).map(drop)
}

/// Has `fill` write into a folder beside `folder`, which then takes its name. It may replace an empty one.
pub fn make(folder: &Path, fill: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<()> {
    let mut staging = stage(folder)?;
    fill(staging.path())?;
    fs::rename(staging.path(), folder).map(|()| staging.disable_cleanup(true))
}

fn stage(folder: &Path) -> io::Result<TempDir> {
    let staging = TempDir::with_prefix_in(".afterwire-", folder.parent().unwrap_or(folder))?;
    if let Ok(empty) = folder.metadata() {
        fs::set_permissions(&staging, empty.permissions())?;
    }
    Ok(staging)
}
