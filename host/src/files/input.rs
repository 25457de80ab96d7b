//! Opens an input for reading, and notices if it changes.
//!
//! A path goes in, and a file that can be read at any offset comes out, even for a pipe. An input
//! is never written to.

use std::fs::{File, Metadata, OpenOptions};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use afterwire_base::error::{Code, Error, Result};
use afterwire_base::limits;

use super::failure;
use super::unnamed::scratch_file;
use crate::watch::Watch;

/// The path that stands for standard input.
pub const STANDARD_INPUT: &str = "-";

/// How much is copied between two checks of whether the operation has been stopped.
const COPY_STEP_BYTES: u64 = 16 << 20;

/// Whether a path must itself be a regular file.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Links {
    /// Symbolic links are followed, and pipes are read.
    #[default]
    Follow,
    /// A symbolic link or a pipe at the path is an error.
    Refuse,
}

/// An input that is open for reading.
pub struct Input {
    /// The path that it was opened by.
    pub path: PathBuf,
    /// The file itself or, for a pipe, a scratch file with all that came out of it.
    pub file: File,
    /// Its length when it was opened.
    pub bytes: u64,
    /// What the file was like when opened, and how its path was followed. A drained pipe has none,
    /// since it cannot change.
    when_opened: Option<(Stamp, Links)>,
}

impl Input {
    /// Opens a regular file in place, or reads a pipe to its end.
    pub fn open(path: &Path, links: Links, watch: &Watch) -> Result<Self> {
        if path == Path::new(STANDARD_INPUT) {
            return Self::drain_pipe(path, io::stdin().lock(), watch);
        }
        let failed = |error| failure::read_error(path, &error);
        let metadata = links.metadata(path).map_err(failed)?;
        if !metadata.is_file() {
            check_usable_as_pipe(path, &metadata, links)?;
            // Opening a named pipe waits for its writer, which does not count against the deadline.
            let pipe = watch
                .without_deadline(|| File::open(path))
                .map_err(failed)?;
            return Self::drain_pipe(path, pipe, watch);
        }
        let input = Self {
            path: path.to_owned(),
            file: links.open_options().open(path).map_err(failed)?,
            bytes: metadata.len(),
            when_opened: Some((Stamp::from_metadata(&metadata), links)),
        };
        // Another file may have taken the path since its metadata was read.
        input.check_unchanged()?;
        Ok(input)
    }

    /// Copies a pipe to a scratch file, since readers need random access.
    ///
    /// It stops one byte past the limit on captures, which is enough for the core to refuse it.
    fn drain_pipe(path: &Path, pipe: impl Read, watch: &Watch) -> Result<Self> {
        let limit = limits::CAPTURE_BYTES + 1;
        let (file, bytes) = watch.without_deadline(|| copy_to_scratch(pipe, limit, watch))?;
        Ok(Self {
            path: path.to_owned(),
            file,
            bytes,
            when_opened: None,
        })
    }

    /// Lets the file grow while it is open, as the key log of a running browser does.
    pub fn allow_changes(&mut self) {
        self.when_opened = None;
    }

    /// Fails if the file was written to since it was opened, or if its path now leads elsewhere.
    pub fn check_unchanged(&self) -> Result<()> {
        let Some(reason) = self.change_since_opening() else {
            return Ok(());
        };
        let message = format!("{} {reason} while it was being read", self.path.display());
        let remedy = "Wait until nothing writes to the file, then try again.";
        Err(Error::new(Code::ArtifactChanged, message, remedy)
            .fact("path", self.path.to_string_lossy())
            .fact("reason", reason))
    }

    /// What has happened to the file, in the words of the error. `None` if nothing has.
    fn change_since_opening(&self) -> Option<&'static str> {
        let (original, links) = self.when_opened.as_ref()?;
        let Ok(metadata_at_path) = links.metadata(&self.path) else {
            return Some("was removed");
        };
        let at_path = Stamp::from_metadata(&metadata_at_path);
        if at_path.device_and_inode != original.device_and_inode {
            return Some("was replaced");
        }
        let open_file_metadata = self.file.metadata();
        let is_open_file_unchanged =
            open_file_metadata.is_ok_and(|metadata| Stamp::from_metadata(&metadata) == *original);
        if at_path == *original && is_open_file_unchanged {
            None
        } else {
            Some("changed")
        }
    }

    /// A copy that nothing else can write to. Fails if the file changes while it is copied.
    pub fn private_copy(&self, watch: &Watch) -> Result<File> {
        let is_drained_pipe = self.when_opened.is_none();
        if is_drained_pipe {
            // Its scratch file is private already.
            let duplicate = self.file.try_clone();
            return duplicate.map_err(|error| failure::scratch_error(&error));
        }
        let mut source = &self.file;
        source
            .rewind()
            .map_err(|error| failure::read_error(&self.path, &error))?;
        let (copy, _) = copy_to_scratch(source, self.bytes, watch)?;
        self.check_unchanged()?;
        Ok(copy)
    }
}

/// Fails unless `path`, which is no regular file, may be read as a pipe.
fn check_usable_as_pipe(path: &Path, metadata: &Metadata, links: Links) -> Result<()> {
    let refuse = |reason, remedy| {
        Err(Error::argument("capture_path", reason, remedy).fact("path", path.to_string_lossy()))
    };
    if metadata.is_dir() {
        return refuse("is a directory", "Name a capture file in it.");
    }
    if metadata.is_symlink() {
        return refuse("is a symbolic link", "Name the file that it points to.");
    }
    match links {
        Links::Follow => Ok(()),
        Links::Refuse => refuse("is not a regular file", "Save it to a file first."),
    }
}

/// Copies at most `limit` bytes to a scratch file, and gives that with its length.
fn copy_to_scratch(mut source: impl Read, limit: u64, watch: &Watch) -> Result<(File, u64)> {
    let mut file = scratch_file()?;
    let mut copied = 0;
    loop {
        watch.check_not_stopped()?;
        watch.note_progress(copied, limit);
        let mut step = source.by_ref().take(COPY_STEP_BYTES.min(limit - copied));
        let count =
            io::copy(&mut step, &mut file).map_err(|error| failure::scratch_error(&error))?;
        if count == 0 {
            return Ok((file, copied));
        }
        copied += count;
    }
}

impl Links {
    /// The metadata of what a link at `path` leads to or, if links are refused, of the link itself.
    fn metadata(self, path: &Path) -> io::Result<Metadata> {
        match self {
            Self::Follow => path.metadata(),
            Self::Refuse => path.symlink_metadata(),
        }
    }

    /// How to open a path that was a regular file a moment ago.
    ///
    /// A pipe or a link may have taken its place since. `NONBLOCK` keeps a pipe from hanging the
    /// call, and `NOFOLLOW` makes it fail on a link.
    fn open_options(self) -> OpenOptions {
        let mut options = OpenOptions::new();
        options.read(true);
        #[cfg(unix)]
        {
            use std::os::unix::fs::OpenOptionsExt;

            use rustix::fs::OFlags;

            let flags = match self {
                Self::Follow => OFlags::NONBLOCK,
                Self::Refuse => OFlags::NONBLOCK | OFlags::NOFOLLOW,
            };
            options.custom_flags(flags.bits() as i32);
        }
        options
    }
}

/// What tells one state of one file from any other.
#[derive(PartialEq)]
struct Stamp {
    /// Which file it is. Only Unix says.
    device_and_inode: Option<(u64, u64)>,
    bytes: u64,
    modified: Option<SystemTime>,
    /// Unix's `ctime`, in seconds and nanoseconds. Unlike `modified`, a writer cannot set it back.
    status_changed: Option<(i64, i64)>,
}

impl Stamp {
    #[cfg(unix)]
    fn from_metadata(metadata: &Metadata) -> Self {
        use std::os::unix::fs::MetadataExt;

        Self {
            device_and_inode: Some((metadata.dev(), metadata.ino())),
            bytes: metadata.len(),
            modified: metadata.modified().ok(),
            status_changed: Some((metadata.ctime(), metadata.ctime_nsec())),
        }
    }

    #[cfg(not(unix))]
    fn from_metadata(metadata: &Metadata) -> Self {
        Self {
            device_and_inode: None,
            bytes: metadata.len(),
            modified: metadata.modified().ok(),
            status_changed: None,
        }
    }
}

/// Makes `path` absolute, so that the name in Evidence still makes sense from another folder.
///
/// `-` stays as it is, and so does a path that cannot be made absolute.
pub fn absolute(path: &Path) -> PathBuf {
    if path == Path::new(STANDARD_INPUT) {
        return path.to_owned();
    }
    std::path::absolute(path).unwrap_or_else(|_| path.to_owned())
}

/// Reads the text of `argument` from the file at `path`, or from standard input.
///
/// Text that has more than `limit` bytes or is not Unicode is refused, with `remedy` as the advice.
pub fn read_text(path: &Path, argument: &str, limit: u64, remedy: &str) -> Result<String> {
    let failed = |error| failure::read_error(path, &error);
    let source: Box<dyn Read> = if path.to_str() == Some(STANDARD_INPUT) {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path).map_err(failed)?)
    };
    let mut bytes = Vec::new();
    source
        .take(limit + 1)
        .read_to_end(&mut bytes)
        .map_err(failed)?;
    if bytes.len() as u64 > limit {
        let reason = format!("is larger than {limit} bytes");
        return Err(Error::argument(argument, reason, remedy));
    }
    // A byte order mark overrides UTF-8, and is taken off.
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed {
        let reason = "is not UTF-8, nor UTF-16 with a byte order mark";
        return Err(Error::argument(argument, reason, remedy));
    }
    Ok(text.into_owned())
}
