//! The folder of a bundle: where it may be, and the files in it.
//!
//! Invariant: it appears whole or not at all, and never replaces anything but an empty folder.

use std::fs::{self, File};
use std::io::{self, Seek};
use std::path::Path;

use afterwire_base::error::{Error, Result};
use serde::Serialize;

use crate::files::{self, Roots};

/// The name of the Evidence in a bundle.
pub const EVIDENCE_FILE: &str = "evidence.json";

/// The argument that names the folder, for errors.
const ARGUMENT: &str = "output_path";

/// Fails if the folder could not be made, so that a build fails before its work and not after.
pub fn check(folder: &Path, roots: &Roots) -> Result<()> {
    roots.check_contains(folder)?;
    if is_taken(folder) {
        return Err(Error::argument(
            ARGUMENT,
            "exists already, and is never overwritten",
            "Name a new folder, or an empty one.",
        ));
    }
    // The bundle replaces the empty folder, which would leave the user's shell in one that is gone.
    if same_file::is_same_file(folder, ".").unwrap_or(false) {
        return Err(Error::argument(
            ARGUMENT,
            "is the working folder",
            "Name a new folder in it.",
        ));
    }
    files::folder::check_can_make(folder)
        .map_err(|error| files::write_error(folder, ARGUMENT, &error))
}

/// Whether something other than an empty folder is at `path`. A symbolic link counts, wherever it leads.
fn is_taken(path: &Path) -> bool {
    let Ok(metadata) = path.symlink_metadata() else {
        return false;
    };
    if !metadata.is_dir() {
        return true;
    }
    match path.read_dir() {
        Ok(mut entries) => entries.next().is_some(),
        Err(_) => true,
    }
}

/// Makes the folder, with the Evidence, the manifest, the report, a README and a Dockerfile.
pub fn write(
    folder: &Path,
    evidence: &File,
    manifest: &[u8],
    report: &impl Serialize,
) -> Result<()> {
    let fill = |staging: &Path| {
        let report = serde_json::to_string_pretty(report)? + "\n";
        copy_privately(evidence, staging, EVIDENCE_FILE)?;
        fs::write(staging.join("manifest.json"), manifest)?;
        fs::write(staging.join("report.json"), report)?;
        fs::write(staging.join("README.md"), include_bytes!("README.md.in"))?;
        fs::write(staging.join("Dockerfile"), include_bytes!("Dockerfile.in"))
    };
    files::folder::make(folder, fill).map_err(|error| files::write_error(folder, ARGUMENT, &error))
}

/// Copies `source` into `folder`, as a file that only its owner can read.
fn copy_privately(mut source: &File, folder: &Path, name: &str) -> io::Result<()> {
    source.rewind()?;
    // A temporary file is created with just those permissions.
    let mut copy = tempfile::NamedTempFile::new_in(folder)?;
    io::copy(&mut source, copy.as_file_mut())?;
    copy.persist(folder.join(name))?;
    Ok(())
}
