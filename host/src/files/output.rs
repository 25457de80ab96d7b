//! The file that an operation makes. It has no name until it is whole.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use afterwire_base::error::{Code, Error, Result};
use atomic_write_file::AtomicWriteFile;
use tempfile::TempPath;

use super::{STANDARD_INPUT, scratch, scratch_file, writing};

/// Where the file goes.
#[derive(Clone)]
pub enum Target {
    /// To `path`, which the caller gave as `argument`.
    Named {
        path: PathBuf,
        argument: &'static str,
        may_replace: bool,
    },
    /// Nowhere: the process keeps it open, if it is no larger than this.
    Retained { limit: u64 },
}

pub(super) enum Output {
    /// `staged` is where the file first gets a name, if it must not replace one at `path`.
    Named {
        file: AtomicWriteFile,
        path: PathBuf,
        staged: Option<PathBuf>,
        argument: &'static str,
    },
    Retained {
        file: fs::File,
        bytes: u64,
        limit: u64,
    },
}

impl Target {
    /// Fails if the file could not be made.
    pub fn check<'i>(&self, inputs: impl Iterator<Item = &'i PathBuf>) -> Result<()> {
        self.start(inputs).map(drop)
    }

    pub(super) fn start<'i>(
        &self,
        mut inputs: impl Iterator<Item = &'i PathBuf>,
    ) -> Result<Output> {
        let (path, argument, may_replace) = match *self {
            Self::Named {
                ref path,
                argument,
                may_replace,
            } => (path, argument, may_replace),
            Self::Retained { limit } => {
                return Ok(Output::Retained {
                    file: scratch_file()?,
                    bytes: 0,
                    limit,
                });
            }
        };
        let refuse = |reason| Err(Error::argument(argument, reason, "Name another file."));
        if !may_replace && path.symlink_metadata().is_ok() {
            return Err(exists(argument));
        }
        if path == Path::new(STANDARD_INPUT)
            || path.metadata().is_ok_and(|metadata| !metadata.is_file())
        {
            return refuse("is not a regular file");
        }
        if same_file::Handle::from_path(path)
            .is_ok_and(|own| inputs.any(|input| is_same(&own, input)))
        {
            return refuse("is an input, which is never changed");
        }
        #[cfg_attr(not(unix), expect(unused_mut))]
        let mut options = AtomicWriteFile::options();
        // It may hold any secret that is not a transport credential.
        #[cfg(unix)]
        {
            std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
            atomic_write_file::unix::OpenOptionsExt::preserve_mode(&mut options, false);
        }
        let staged = (!may_replace)
            .then(|| path.with_file_name(format!(".afterwire-{:x}", fastrand::u128(..))));
        let file = options
            .open(staged.as_ref().unwrap_or(path))
            .map_err(|error| writing(path, argument, &error))?;
        Ok(Output::Named {
            file,
            path: path.clone(),
            staged,
            argument,
        })
    }
}

impl Output {
    pub fn write(&mut self, chunk: &[u8]) -> Result<()> {
        match self {
            Self::Named {
                file,
                path,
                argument,
                ..
            } => file
                .write_all(chunk)
                .map_err(|error| writing(path, argument, &error)),
            Self::Retained { file, .. } => {
                file.write_all(chunk).map_err(|error| scratch(&error))?;
                self.charge(chunk.len())
            }
        }
    }

    /// Counts bytes that would be retained with it.
    pub fn charge(&mut self, more: usize) -> Result<()> {
        let Self::Retained { bytes, limit, .. } = self else {
            return Ok(());
        };
        *bytes += more as u64;
        if bytes <= limit {
            return Ok(());
        }
        let message = format!("the Evidence is larger than the {limit} bytes that may be retained");
        let remedy =
            "Raise mcp.retained_bytes with update_analysis_settings, or select some records.";
        Err(Error::new(Code::ResourceConstraint, message, remedy).fact("limit_bytes", *limit))
    }

    /// Puts a named file in place, or gives the one to retain.
    pub fn commit(self) -> Result<Option<fs::File>> {
        let (file, path, staged, argument) = match self {
            Self::Named {
                file,
                path,
                staged,
                argument,
            } => (file, path, staged, argument),
            Self::Retained { file, .. } => return Ok(Some(file)),
        };
        let place = |staged| Ok(TempPath::try_from_path(staged)?.persist_noclobber(&path)?);
        match file.commit().and_then(|()| staged.map_or(Ok(()), place)) {
            Ok(()) => Ok(None),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Err(exists(argument)),
            Err(error) => Err(writing(&path, argument, &error)),
        }
    }
}

fn is_same(file: &same_file::Handle, input: &Path) -> bool {
    let input = match input == Path::new(STANDARD_INPUT) {
        true => same_file::Handle::stdin(),
        false => same_file::Handle::from_path(input),
    };
    input.is_ok_and(|input| input == *file)
}

fn exists(argument: &str) -> Error {
    Error::argument(
        argument,
        "exists already, and is never overwritten",
        "Name a new file.",
    )
}
