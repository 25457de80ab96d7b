//! The world of one operation: the inputs that its request names, scratch space, and its outputs.
//!
//! Every private file is unnamed from the start, so nothing is left behind however the process ends.

mod failure;
mod input;

use std::cell::RefCell;
use std::fs;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::JoinHandle;

use afterwire_core::world::{Destination, File, Handle};
use afterwire_core::{Error, Result, World};
use atomic_write_file::AtomicWriteFile;
pub use failure::{is_closed_pipe, reading, scratch, writing};
use input::Input;
pub use input::{Links, STANDARD_INPUT};
use sha2::{Digest, Sha256};

use crate::mitmdump::{Decoded, Mitmdump};
use crate::watch::Watch;

/// Takes a result piece by piece, as it is made.
pub type Stream = Box<dyn FnMut(&[u8]) -> io::Result<()> + Send>;

/// What an operation may touch.
pub struct Access {
    /// A request names each by its lossy text.
    pub inputs: Vec<PathBuf>,
    pub schema: Option<PathBuf>,
    pub links: Links,
    pub mitmdump: Option<Mitmdump>,
    pub evidence_output: Option<PathBuf>,
    /// Without one, the result is held until the operation has succeeded.
    pub stream: Option<Stream>,
}

pub struct Files {
    pub watch: Arc<Watch>,
    inputs: Vec<PathBuf>,
    schema: Option<PathBuf>,
    links: Links,
    mitmdump: Option<Mitmdump>,
    /// Set if something private could not be removed. The work goes on, and the failure is reported after it.
    pub leftover: RefCell<Option<Error>>,
    slots: RefCell<Vec<Slot>>,
    held: RefCell<Vec<u8>>,
    stream: Option<RefCell<Stream>>,
    evidence: RefCell<Option<(PathBuf, AtomicWriteFile)>>,
}

/// What a handle stands for.
enum Slot {
    Free,
    Input(Input),
    /// A private copy of an input, whose digest another thread is computing.
    Snapshot(Arc<fs::File>, Option<JoinHandle<io::Result<[u8; 32]>>>),
    Spool(fs::File, u64),
    Digest(Sha256),
    Output,
    Evidence,
}

impl Files {
    /// Fails at once if the Evidence file cannot be written, rather than after the work.
    pub fn new(
        Access { inputs, schema, links, mitmdump, evidence_output, stream }: Access,
        watch: Arc<Watch>,
    ) -> Result<Self> {
        let evidence = evidence_output
            .map(|path| start_output(&path, inputs.iter().chain(&schema)).map(|file| (path, file)))
            .transpose()?;
        let (slots, held, leftover) = Default::default();
        Ok(Self {
            watch,
            inputs,
            schema,
            links,
            mitmdump,
            leftover,
            slots,
            held,
            stream: stream.map(RefCell::new),
            evidence: evidence.into(),
        })
    }

    /// Fails if an input that was read in place has changed since it was opened.
    pub fn check_inputs(&self) -> Result<()> {
        self.slots
            .borrow()
            .iter()
            .try_for_each(|slot| if let Slot::Input(input) = slot { input.check() } else { Ok(()) })
    }

    /// Puts the Evidence file in place, whole, and gives the held result.
    pub fn commit(&self) -> Result<Vec<u8>> {
        if let Some((path, file)) = self.evidence.take() {
            file.commit().map_err(|error| writing(&path, &error))?;
        }
        Ok(self.held.take())
    }

    /// Whether `path` is the schema, or a file that a `.proto` schema could import.
    fn is_of_schema(&self, path: &Path) -> bool {
        let is_source =
            |path: &Path| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("proto"));
        self.schema
            .as_deref()
            .is_some_and(|schema| schema == path || (is_source(schema) && is_source(path) && path.is_file()))
    }

    fn insert(&self, slot: Slot) -> Handle {
        let mut slots = self.slots.borrow_mut();
        let index = slots.iter().position(|slot| matches!(slot, Slot::Free)).unwrap_or_else(|| {
            slots.push(Slot::Free);
            slots.len() - 1
        });
        slots[index] = slot;
        Handle(index as u32)
    }

    fn with<T>(&self, handle: Handle, act: impl FnOnce(&mut Slot) -> Result<T>) -> Result<T> {
        self.watch.check()?;
        act(self.slots.borrow_mut().get_mut(handle.0 as usize).ok_or_else(misuse)?)
    }

    fn write_output(&self, bytes: &[u8]) -> io::Result<()> {
        match &self.stream {
            Some(stream) => self.watch.waiting(|| stream.borrow_mut()(bytes)),
            None => self.held.borrow_mut().write_all(bytes),
        }
    }
}

impl World for Files {
    fn open(&self, path: &str) -> Result<File> {
        let input = match self.inputs.iter().find(|input| input.to_string_lossy() == path) {
            Some(path) => Input::open(path, self.links, &self.watch)?,
            None if self.is_of_schema(Path::new(path)) => {
                Input::open(Path::new(path), Links::Follow, &self.watch)?
            }
            None => return Err(misuse()),
        };
        let bytes = input.bytes;
        self.watch.note_input(bytes);
        Ok(File { handle: self.insert(Slot::Input(input)), bytes })
    }

    fn snapshot(&self, handle: Handle) -> Result<Handle> {
        self.with(handle, |slot| {
            let Slot::Input(input) = slot else { return Err(misuse()) };
            let copy = Arc::new(input.copy(&self.watch)?);
            let (file, watch) = (Arc::clone(&copy), Arc::clone(&self.watch));
            *slot = Slot::Snapshot(copy, Some(std::thread::spawn(move || digest(&file, &watch))));
            Ok(handle)
        })
    }

    fn read(&self, from: Handle, offset: u64, length: u32) -> Result<Vec<u8>> {
        self.with(from, |slot| match slot {
            Slot::Input(input) => {
                read_at(&input.file, offset, length).map_err(|error| reading(&input.path, &error))
            }
            Slot::Snapshot(file, _) => read_at(file, offset, length).map_err(|error| scratch(&error)),
            Slot::Spool(file, _) => read_at(file, offset, length).map_err(|error| scratch(&error)),
            _ => Err(misuse()),
        })
    }

    fn create(&self, destination: Destination) -> Result<Handle> {
        Ok(self.insert(match destination {
            Destination::Output => Slot::Output,
            Destination::Evidence => Slot::Evidence,
            Destination::Spool => Slot::Spool(scratch_file()?, 0),
            Destination::Digest => Slot::Digest(Sha256::new()),
        }))
    }

    fn write(&self, to: Handle, bytes: &[u8]) -> Result<()> {
        self.with(to, |slot| match slot {
            Slot::Digest(digest) => {
                digest.update(bytes);
                Ok(())
            }
            Slot::Spool(file, length) => {
                *length += bytes.len() as u64;
                self.watch.note_input(*length);
                file.seek(SeekFrom::End(0))
                    .and_then(|_| file.write_all(bytes))
                    .map_err(|error| scratch(&error))
            }
            Slot::Output => {
                self.write_output(bytes).map_err(|error| writing(Path::new("standard output"), &error))
            }
            Slot::Evidence => match &mut *self.evidence.borrow_mut() {
                Some((path, file)) => file.write_all(bytes).map_err(|error| writing(path, &error)),
                None => Err(misuse()),
            },
            _ => Err(misuse()),
        })
    }

    fn sha256(&self, of: Handle) -> Result<[u8; 32]> {
        let digest = self.with(of, |slot| match slot {
            Slot::Digest(running) => {
                let digest = running.finalize_reset().into();
                *slot = Slot::Free;
                Ok(digest)
            }
            Slot::Input(input) => {
                digest(&input.file, &self.watch).map_err(|error| reading(&input.path, &error))
            }
            Slot::Spool(file, _) => digest(file, &self.watch).map_err(|error| scratch(&error)),
            Slot::Snapshot(_, hashing) => {
                let digest = hashing.take().and_then(|thread| thread.join().ok()).ok_or_else(misuse)?;
                digest.map_err(|error| scratch(&error))
            }
            _ => Err(misuse()),
        });
        // A digest that was stopped half way is of no use.
        self.watch.check().and(digest)
    }

    fn mitmdump(&self, flows: Handle) -> Result<Option<File>> {
        let Some(mitmdump) = &self.mitmdump else { return Ok(None) };
        let Decoded { reply, cleanup } = self.with(flows, |slot| match slot {
            Slot::Input(Input { file, .. }) | Slot::Spool(file, _) => Ok(mitmdump.decode(file, &self.watch)),
            Slot::Snapshot(file, _) => Ok(mitmdump.decode(file, &self.watch)),
            _ => Err(misuse()),
        })?;
        self.leftover.replace(cleanup.err());
        let reply = reply?;
        let bytes = reply.metadata().map_err(|error| scratch(&error))?.len();
        Ok(Some(File { handle: self.insert(Slot::Spool(reply, bytes)), bytes }))
    }

    fn progress(&self, done: u64, total: u64) {
        self.watch.note_progress(done, total);
    }
}

fn start_output<'i>(path: &Path, mut inputs: impl Iterator<Item = &'i PathBuf>) -> Result<AtomicWriteFile> {
    let refuse = |reason| Err(Error::argument("evidence_output", reason, "Name another file."));
    if path == Path::new(STANDARD_INPUT) || path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return refuse("is not a regular file");
    }
    let target = same_file::Handle::from_path(path);
    let is_input = |input: &PathBuf| {
        let input = if input == Path::new(STANDARD_INPUT) {
            same_file::Handle::stdin()
        } else {
            same_file::Handle::from_path(input)
        };
        matches!((&target, input), (Ok(target), Ok(input)) if *target == input)
    };
    if target.is_ok() && inputs.any(is_input) {
        return refuse("is an input, which is never changed");
    }
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut options = AtomicWriteFile::options();
    // Evidence keeps every secret that is not a transport credential.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.open(path).map_err(|error| writing(path, &error))
}

pub fn scratch_file() -> Result<fs::File> {
    tempfile::tempfile().map_err(|error| scratch(&error))
}

/// Reads by position, since two threads may share the file.
fn read_at(file: &fs::File, offset: u64, length: u32) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length as usize];
    let mut filled = 0;
    while filled < bytes.len() {
        #[cfg(unix)]
        let read = std::os::unix::fs::FileExt::read_at;
        #[cfg(windows)]
        let read = std::os::windows::fs::FileExt::seek_read;
        match read(file, &mut bytes[filled..], offset + filled as u64)? {
            0 => break,
            count => filled += count,
        }
    }
    bytes.truncate(filled);
    Ok(bytes)
}

fn digest(file: &fs::File, watch: &Watch) -> io::Result<[u8; 32]> {
    let (mut digest, mut offset) = (Sha256::new(), 0);
    loop {
        let chunk = read_at(file, offset, 256 * 1024)?;
        if chunk.is_empty() || watch.check().is_err() {
            return Ok(digest.finalize().into());
        }
        digest.update(&chunk);
        offset += chunk.len() as u64;
    }
}

fn misuse() -> Error {
    crate::engine::crashed("a request for a file that it was not given")
}
