//! Opens an input for reading only, and notices if it changes.

use std::fs::{File, Metadata, OpenOptions};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use afterwire_base::error::{Code, Error, Result};
use afterwire_base::limits;

use super::{failure, reading, scratch_file};
use crate::watch::Watch;

pub const STANDARD_INPUT: &str = "-";

/// Whether a path must itself be a regular file.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Links {
    /// Symbolic links are followed, and pipes are read.
    #[default]
    Follow,
    Refuse,
}

pub struct Input {
    pub path: PathBuf,
    pub file: File,
    pub bytes: u64,
    /// What the file was like when opened. A drained pipe has none, and cannot change.
    opened: Option<(Stamp, Links)>,
}

impl Input {
    pub fn open(path: &Path, links: Links, watch: &Watch) -> Result<Self> {
        if path == Path::new(STANDARD_INPUT) {
            return Self::drain(path, io::stdin().lock(), watch);
        }
        let failed = |error| reading(path, &error);
        let metadata = links.metadata(path).map_err(failed)?;
        if !metadata.is_file() {
            let refuse = |reason, remedy| {
                Err(Error::argument("capture_path", reason, remedy)
                    .fact("path", path.to_string_lossy()))
            };
            return match links {
                _ if metadata.is_dir() => refuse("is a directory", "Name a capture file in it."),
                _ if metadata.is_symlink() => {
                    refuse("is a symbolic link", "Name the file that it points to.")
                }
                Links::Refuse => refuse("is not a regular file", "Save it to a file first."),
                Links::Follow => Self::drain(
                    path,
                    watch.waiting(|| File::open(path)).map_err(failed)?,
                    watch,
                ),
            };
        }
        let file = links.options().open(path).map_err(failed)?;
        let input = Self {
            path: path.to_owned(),
            file,
            bytes: metadata.len(),
            opened: Some((Stamp::of(&metadata), links)),
        };
        input.check().map(|()| input)
    }

    /// Readers need random access, so a pipe goes to a scratch file. One byte past the limit shows it is passed.
    fn drain(path: &Path, pipe: impl Read, watch: &Watch) -> Result<Self> {
        let (file, bytes) = watch.waiting(|| copy(pipe, limits::CAPTURE_BYTES + 1, watch))?;
        Ok(Self {
            path: path.to_owned(),
            file,
            bytes,
            opened: None,
        })
    }

    /// Fails if the file was written to since it was opened, or if its path now leads to another.
    pub fn check(&self) -> Result<()> {
        let Some((opened, links)) = &self.opened else {
            return Ok(());
        };
        let at_path = links
            .metadata(&self.path)
            .map(|metadata| Stamp::of(&metadata));
        let reason = match at_path {
            Ok(now) if now.identity == opened.identity => {
                let held = self.file.metadata().map(|metadata| Stamp::of(&metadata));
                if now == *opened && held.is_ok_and(|held| held == now) {
                    return Ok(());
                }
                "changed"
            }
            Ok(_) => "was replaced",
            Err(_) => "was removed",
        };
        let remedy = "Wait until nothing writes to the file, then try again.";
        Err(Error::new(
            Code::ArtifactChanged,
            format!("{} {reason} while it was being read", self.path.display()),
            remedy,
        )
        .fact("path", self.path.to_string_lossy())
        .fact("reason", reason))
    }

    /// A private copy, made while the file stood still.
    pub fn copy(&self, watch: &Watch) -> Result<File> {
        if self.opened.is_none() {
            return self
                .file
                .try_clone()
                .map_err(|error| failure::scratch(&error));
        }
        (&self.file)
            .rewind()
            .map_err(|error| reading(&self.path, &error))?;
        let (file, _) = copy(&self.file, self.bytes, watch)?;
        self.check().map(|()| file)
    }
}

/// Copies at most `limit` bytes to a scratch file, in steps between which the work can be stopped.
fn copy(mut from: impl Read, limit: u64, watch: &Watch) -> Result<(File, u64)> {
    const STEP: u64 = 16 << 20;
    let (mut file, mut copied) = (scratch_file()?, 0);
    loop {
        watch.check()?;
        watch.note_progress(copied, limit);
        let mut step = from.by_ref().take(STEP.min(limit - copied));
        match io::copy(&mut step, &mut file).map_err(|error| failure::scratch(&error))? {
            0 => return Ok((file, copied)),
            count => copied += count,
        }
    }
}

impl Links {
    fn metadata(self, path: &Path) -> io::Result<Metadata> {
        if self == Self::Follow {
            path.metadata()
        } else {
            path.symlink_metadata()
        }
    }

    /// Between the look at the path and the opening, a link or a pipe could take the file's place.
    fn options(self) -> OpenOptions {
        let mut options = OpenOptions::new();
        options.read(true);
        #[cfg(unix)]
        {
            use rustix::fs::OFlags;
            let no_follow = if self == Self::Refuse {
                OFlags::NOFOLLOW
            } else {
                OFlags::empty()
            };
            std::os::unix::fs::OpenOptionsExt::custom_flags(
                &mut options,
                (OFlags::NONBLOCK | no_follow).bits() as i32,
            );
        }
        options
    }
}

/// What tells one state of one file from any other.
#[derive(PartialEq)]
struct Stamp {
    identity: (u64, u64),
    bytes: u64,
    modified: Option<std::time::SystemTime>,
    /// Unlike the modification time, a writer cannot set this back.
    changed: (i64, i64),
}

impl Stamp {
    fn of(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        let (identity, changed) = {
            use std::os::unix::fs::MetadataExt;
            (
                (metadata.dev(), metadata.ino()),
                (metadata.ctime(), metadata.ctime_nsec()),
            )
        };
        #[cfg(not(unix))]
        let (identity, changed) = Default::default();
        Self {
            identity,
            bytes: metadata.len(),
            modified: metadata.modified().ok(),
            changed,
        }
    }
}

/// Evidence names its file so that it still makes sense from another folder.
pub fn absolute(path: &Path) -> PathBuf {
    let absolute = (path != Path::new(STANDARD_INPUT)).then(|| std::path::absolute(path).ok());
    absolute.flatten().unwrap_or_else(|| path.to_owned())
}

/// The text of the argument `name`, from a file or from standard input.
pub fn read_text(path: &Path, name: &str, limit: u64, remedy: &str) -> Result<String> {
    let failed = |error| reading(path, &error);
    let source: Box<dyn Read> = match path.to_str() {
        Some(STANDARD_INPUT) => Box::new(io::stdin()),
        _ => Box::new(File::open(path).map_err(failed)?),
    };
    let mut bytes = Vec::new();
    source
        .take(limit + 1)
        .read_to_end(&mut bytes)
        .map_err(failed)?;
    match encoding_rs::UTF_8.decode(&bytes) {
        _ if bytes.len() as u64 > limit => Err(Error::argument(
            name,
            format!("is larger than {limit} bytes"),
            remedy,
        )),
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(Error::argument(
            name,
            "is not UTF-8, nor UTF-16 with a byte order mark",
            remedy,
        )),
    }
}
