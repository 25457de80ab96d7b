//! Keeps the proxy's authority in one file of the user's, so that a client is told of it only once.
//!
//! Invariant: the file is never open to others, never seen half written, and never replaced.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;

use tempfile::NamedTempFile;

use crate::files;

const FILE_NAME: &str = "authority.pem";

/// No more of the file is read. A key and a certificate have about 1 KiB.
const MAX_FILE_BYTES: u64 = 64 << 10;

/// Has `parse` read the file. If there is none, it first writes what `generate` gives.
///
/// The error is for the user, and says what to do.
pub(super) fn read_or_create<T>(
    generate: impl FnOnce() -> io::Result<String>,
    parse: impl FnOnce(&str) -> io::Result<T>,
) -> Result<T, String> {
    // Unlike the roaming data folder of Windows, the local one stays on this machine.
    let Some(data_folder) = dirs::data_local_dir().filter(|folder| folder.is_absolute()) else {
        return Err("There is no home folder to keep a certificate authority in.".to_owned());
    };
    let folder = data_folder.join("afterwire");
    let path = folder.join(FILE_NAME);
    let shown_path = path.display();
    if !path.exists() {
        let created = generate().and_then(|pem| create(&folder, &pem));
        created.map_err(|error| format!("{shown_path} cannot be written: {}.", error.kind()))?;
    }
    let parsed = read(&path).and_then(|pem| parse(&pem));
    parsed
        .map_err(|error| format!("{shown_path} is not used: {error}. Delete it to get a new one."))
}

/// If several stand-ins do this at once, the first file stays, and they all go on to read that.
fn create(folder: &Path, pem: &str) -> io::Result<()> {
    files::folder::create_owner_only(folder)?;
    // A temporary file is its owner's alone from the start.
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(pem.as_bytes())?;
    file.as_file().sync_all()?;
    match file.persist_noclobber(folder.join(FILE_NAME)) {
        Err(failure) if failure.error.kind() != ErrorKind::AlreadyExists => Err(failure.error),
        Ok(_) | Err(_) => Ok(()),
    }
}

fn read(path: &Path) -> io::Result<String> {
    // Opening a pipe would block the server.
    if !path.is_file() {
        return Err(io::Error::other("it is not a file"));
    }
    let file = File::open(path)?;
    #[cfg(unix)]
    check_private(&file)?;
    io::read_to_string(file.take(MAX_FILE_BYTES))
}

/// Whoever else can read the key, or has put it there, can pose as any site to the user's clients.
#[cfg(unix)]
fn check_private(file: &File) -> io::Result<()> {
    use std::os::unix::fs::MetadataExt;

    const GROUP_AND_OTHERS: u32 = 0o077;

    let metadata = file.metadata()?;
    if metadata.uid() != rustix::process::geteuid().as_raw() {
        return Err(io::Error::other("it belongs to another user"));
    }
    if metadata.mode() & GROUP_AND_OTHERS != 0 {
        return Err(io::Error::other("other users have access to it"));
    }
    Ok(())
}
