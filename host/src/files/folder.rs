//! Makes folders: private ones, and ones that appear whole or not at all.
//!
//! A folder that already has something in it is never replaced.

use std::path::Path;
use std::{fs, io};

use tempfile::TempDir;

/// The Unix permissions of a folder that only its owner can use.
#[cfg(unix)]
const OWNER_ONLY: u32 = 0o700;

/// A new temporary folder for this user alone, for another program to work in.
pub fn private_temporary() -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(OWNER_ONLY));
    builder.prefix("afterwire-").tempdir()
}

/// Creates whichever of `folder` and its parents are missing, for this user alone.
pub fn create_owner_only(folder: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, OWNER_ONLY);
    builder.recursive(true).create(folder)
}

/// Fails if [`make`] could not even begin on `folder`. It leaves nothing behind.
pub fn check_can_make(folder: &Path) -> io::Result<()> {
    create_staging_beside(folder)?;
    Ok(())
}

/// Has `fill` write into a staging folder, which is then renamed to `folder`.
///
/// It may replace an empty folder. After a failure the staging folder is removed.
pub fn make(folder: &Path, fill: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<()> {
    let mut staging = create_staging_beside(folder)?;
    fill(staging.path())?;
    fs::rename(staging.path(), folder)?;
    staging.disable_cleanup(true);
    Ok(())
}

/// A hidden folder in the same parent, so that a rename can put it in place.
///
/// If `folder` exists, the new one gets its permissions.
fn create_staging_beside(folder: &Path) -> io::Result<TempDir> {
    let parent = folder.parent().unwrap_or(folder);
    let staging = TempDir::with_prefix_in(".afterwire-", parent)?;
    if let Ok(existing) = folder.metadata() {
        fs::set_permissions(&staging, existing.permissions())?;
    }
    Ok(staging)
}
