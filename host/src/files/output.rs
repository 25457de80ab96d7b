//! The file that an operation makes.
//!
//! An [`OutputTarget`] says where it goes. Bytes go in, and a commit puts it there. Nothing appears
//! at its path until it is whole, and it never takes the place of an input.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use afterwire_base::error::{Code, Error, Result};
use atomic_write_file::AtomicWriteFile;
use tempfile::TempPath;

use super::failure;
use super::input::STANDARD_INPUT;
use super::unnamed::scratch_file;

/// Where the file goes.
#[derive(Clone)]
pub enum OutputTarget {
    /// To a path.
    Named {
        /// The file to make.
        path: PathBuf,
        /// The name of the argument that gave the path, for errors to blame.
        argument: &'static str,
        /// Whether a file that is there already may be replaced.
        may_replace: bool,
    },
    /// To an unnamed file that the process keeps open.
    Retained {
        /// The most bytes that the file and its index may have together.
        limit: u64,
    },
}

impl OutputTarget {
    /// Fails if the file could not be made, or is one of `inputs`. It leaves nothing behind.
    pub fn check_can_create<'i>(&self, inputs: impl Iterator<Item = &'i PathBuf>) -> Result<()> {
        self.start(inputs)?;
        Ok(())
    }

    /// Opens the file for writing, unless it is one of `inputs`.
    pub fn start<'i>(&self, inputs: impl Iterator<Item = &'i PathBuf>) -> Result<OutputFile> {
        match self {
            Self::Named {
                path,
                argument,
                may_replace,
            } => {
                if !may_replace && path.symlink_metadata().is_ok() {
                    return Err(already_exists(argument));
                }
                check_replaceable(path, argument, inputs)?;
                let staging_path = (!may_replace).then(|| random_name_beside(path));
                let file = open_private(staging_path.as_ref().unwrap_or(path))
                    .map_err(|error| failure::write_error(path, argument, &error))?;
                Ok(OutputFile::Named(NamedFile {
                    file,
                    path: path.clone(),
                    staging_path,
                    argument,
                }))
            }
            Self::Retained { limit } => Ok(OutputFile::Retained {
                file: scratch_file()?,
                retained_bytes: 0,
                limit: *limit,
            }),
        }
    }
}

/// Fails if `path` is `-`, something other than a regular file, or one of `inputs` under any name.
fn check_replaceable<'i>(
    path: &Path,
    argument: &str,
    mut inputs: impl Iterator<Item = &'i PathBuf>,
) -> Result<()> {
    let refuse = |reason| Err(Error::argument(argument, reason, "Name another file."));
    if path == Path::new(STANDARD_INPUT)
        || path.metadata().is_ok_and(|metadata| !metadata.is_file())
    {
        return refuse("is not a regular file");
    }
    if let Ok(existing) = same_file::Handle::from_path(path)
        && inputs.any(|input| is_same_file(&existing, input))
    {
        return refuse("is an input, which is never changed");
    }
    Ok(())
}

/// Whether `input` leads to `file`. Standard input does if it was redirected from that file.
fn is_same_file(file: &same_file::Handle, input: &Path) -> bool {
    let input_file = if input == Path::new(STANDARD_INPUT) {
        same_file::Handle::stdin()
    } else {
        same_file::Handle::from_path(input)
    };
    input_file.is_ok_and(|input_file| input_file == *file)
}

fn random_name_beside(path: &Path) -> PathBuf {
    path.with_file_name(format!(".afterwire-{:x}", fastrand::u128(..)))
}

/// Opens a file that appears at `path` when it is committed.
///
/// On Unix only its owner can read it, since it may hold any secret that is not a transport
/// credential.
fn open_private(path: &Path) -> io::Result<AtomicWriteFile> {
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut options = AtomicWriteFile::options();
    #[cfg(unix)]
    {
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        atomic_write_file::unix::OpenOptionsExt::preserve_mode(&mut options, false);
    }
    options.open(path)
}

/// The file of an [`OutputTarget`], while it is being written.
pub enum OutputFile {
    Named(NamedFile),
    Retained {
        file: File,
        /// The length of the file and its index together, which may not pass `limit`.
        retained_bytes: u64,
        limit: u64,
    },
}

impl OutputFile {
    /// Appends `chunk`.
    pub fn write(&mut self, chunk: &[u8]) -> Result<()> {
        match self {
            Self::Named(named) => named
                .file
                .write_all(chunk)
                .map_err(|error| failure::write_error(&named.path, named.argument, &error)),
            Self::Retained { file, .. } => {
                file.write_all(chunk)
                    .map_err(|error| failure::scratch_error(&error))?;
                self.count_retained(chunk.len())
            }
        }
    }

    /// The file itself, for a writer of its own. A retained file's limit is then not held.
    pub fn as_writer(&mut self) -> &mut (dyn Write + Send) {
        match self {
            Self::Named(named) => &mut named.file,
            Self::Retained { file, .. } => file,
        }
    }

    /// Counts `more_bytes` against the limit of a retained file. A named file has no limit.
    pub fn count_retained(&mut self, more_bytes: usize) -> Result<()> {
        let Self::Retained {
            retained_bytes,
            limit,
            ..
        } = self
        else {
            return Ok(());
        };
        *retained_bytes += more_bytes as u64;
        if retained_bytes <= limit {
            return Ok(());
        }
        let message = format!("the Evidence is larger than the {limit} bytes that may be retained");
        let remedy =
            "Raise mcp.retained_bytes with update_analysis_settings, or select some records.";
        Err(Error::new(Code::ResourceConstraint, message, remedy).fact("limit_bytes", *limit))
    }

    /// Puts a named file in place, or gives the one to retain.
    pub fn commit(self) -> Result<Option<File>> {
        match self {
            Self::Named(named) => {
                named.commit()?;
                Ok(None)
            }
            Self::Retained { file, .. } => Ok(Some(file)),
        }
    }
}

/// A file that is to appear at `path`.
pub struct NamedFile {
    file: AtomicWriteFile,
    path: PathBuf,
    /// Where `file` appears first, if it must not replace one at `path`.
    staging_path: Option<PathBuf>,
    /// The name of the argument that gave `path`.
    argument: &'static str,
}

impl NamedFile {
    fn commit(self) -> Result<()> {
        let failed = |error: io::Error| match error.kind() {
            ErrorKind::AlreadyExists => already_exists(self.argument),
            _ => failure::write_error(&self.path, self.argument, &error),
        };
        self.file.commit().map_err(failed)?;
        // That commit replaces whatever is in its way. This second move does not, so a file that
        // has appeared at `path` during the work is safe.
        if let Some(staging_path) = self.staging_path {
            let staged = TempPath::try_from_path(staging_path).map_err(failed)?;
            let moved = staged.persist_noclobber(&self.path);
            moved.map_err(|error| failed(error.into()))?;
        }
        Ok(())
    }
}

fn already_exists(argument: &str) -> Error {
    Error::argument(
        argument,
        "exists already, and is never overwritten",
        "Name a new file.",
    )
}
