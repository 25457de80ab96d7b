//! The world of one operation: the inputs that its request names, scratch space, and its outputs.
//!
//! Every private file is unnamed from the start, so nothing is left behind however the process ends.

mod access;
mod digest;
mod failure;
pub mod folder;
mod helper;
mod input;
mod output;
mod roots;

use std::cell::{Cell, RefCell};
use std::fs;
use std::io::{self, Seek, SeekFrom, Write};
use std::sync::Arc;
use std::thread::JoinHandle;

pub use access::{Access, Given, Kept, Made, Stream};
use afterwire_base::error::{Error, Result};
use afterwire_base::plugins::{Call, Identity, Kind, Reply};
use afterwire_base::world::{Destination, File, GIVEN, Handle, Retained, World};
use afterwire_core::boundary::operations::Request;
pub use failure::{is_closed_pipe, printing, reading, scratch, writing};
use helper::Helper;
pub use input::{Input, Links, STANDARD_INPUT, absolute, read_text};
use output::Output;
pub use output::Target;
pub use roots::Roots;

use crate::mitmdump::Decoded;
use crate::plugins::Instance;
use crate::settings::Settings;
use crate::watch::Watch;

pub struct Files {
    pub watch: Arc<Watch>,
    /// Set if something private could not be removed. The work goes on, and the failure is reported after it.
    pub leftover: RefCell<Option<Error>>,
    access: Access,
    settings: Settings,
    /// One for each plugin.
    instances: Vec<RefCell<Instance>>,
    stream: Option<RefCell<Stream>>,
    slots: RefCell<Vec<Slot>>,
    has_delegated: Cell<bool>,
    draft: RefCell<Draft>,
    /// The latest draft that is whole Evidence, with its id.
    sealed: RefCell<Option<(String, Draft)>>,
}

/// What the operation has written.
#[derive(Default)]
struct Draft {
    held: Vec<u8>,
    file: Option<Output>,
    index: Option<fs::File>,
    memo: Option<fs::File>,
}

/// What a handle stands for.
enum Slot {
    Free,
    Input(Input),
    /// A private copy of an input, whose digest another thread is computing.
    Snapshot(Arc<fs::File>, Option<JoinHandle<io::Result<[u8; 32]>>>),
    Spool(fs::File, u64),
    Digest(digest::Running),
    Retained(Arc<fs::File>),
    Memory(Arc<Vec<u8>>),
    Helper(Helper),
    /// A part of the draft.
    Draft(Destination),
}

impl Files {
    /// Fails at once if the file to be made cannot be, rather than after the work.
    pub fn new(mut access: Access, settings: &Settings, watch: Arc<Watch>) -> Result<Self> {
        let stream = access.stream.take().map(RefCell::new);
        let (leftover, slots, has_delegated, draft, sealed) = Default::default();
        let (instances, settings) = (
            settings
                .plugins
                .iter()
                .map(|_| RefCell::default())
                .collect(),
            settings.clone(),
        );
        let files = Self {
            watch,
            leftover,
            access,
            settings,
            instances,
            stream,
            slots,
            has_delegated,
            draft,
            sealed,
        };
        files.start_file().map(|()| files)
    }

    /// Fails if an input that was read in place has changed since it was opened.
    pub fn check_inputs(&self) -> Result<()> {
        self.slots.borrow().iter().try_for_each(|slot| {
            if let Slot::Input(input) = slot {
                input.check()
            } else {
                Ok(())
            }
        })
    }

    /// The id of the Evidence that would outlast a failure.
    pub fn sealed_id(&self) -> Option<String> {
        self.sealed.borrow().as_ref().map(|(id, _)| id.clone())
    }

    /// Puts the file in place, whole, and gives all else that was made.
    pub fn commit(&self) -> Result<Made> {
        let (sealed_id, sealed) = self.sealed.take().unzip();
        let Draft {
            held,
            file,
            index,
            memo,
        } = sealed.unwrap_or_else(|| self.draft.take());
        let evidence = file.map(Output::commit).transpose()?.flatten();
        let kept = evidence.map(|evidence| Kept {
            evidence: evidence.into(),
            index: index.map(Arc::new),
            memo: None,
        });
        Ok(Made {
            output: held,
            kept,
            sealed_id,
            memo: memo.map(Arc::new),
        })
    }

    fn start_file(&self) -> Result<()> {
        let (
            Access {
                inputs,
                schema,
                roots,
                file,
                ..
            },
            mut draft,
        ) = (&self.access, self.draft.borrow_mut());
        if let Some(Target::Named { path, .. }) = file {
            roots.check(path)?;
        }
        if let (Some(target), None) = (file, &draft.file) {
            draft.file = Some(target.start(inputs.iter().chain(schema))?);
        }
        Ok(())
    }

    fn insert(&self, slot: Slot) -> Handle {
        let mut slots = self.slots.borrow_mut();
        let index = slots
            .iter()
            .position(|slot| matches!(slot, Slot::Free))
            .unwrap_or_else(|| {
                slots.push(Slot::Free);
                slots.len() - 1
            });
        slots[index] = slot;
        Handle(index as u32)
    }

    fn with<T>(&self, handle: Handle, act: impl FnOnce(&mut Slot) -> Result<T>) -> Result<T> {
        self.watch.check()?;
        act(self
            .slots
            .borrow_mut()
            .get_mut(handle.0 as usize)
            .ok_or_else(misuse)?)
    }

    fn write_draft(&self, part: Destination, bytes: &[u8]) -> Result<()> {
        let Draft {
            held,
            file,
            index,
            memo,
        } = &mut *self.draft.borrow_mut();
        let append = |file: &mut Option<fs::File>| {
            file.iter_mut()
                .try_for_each(|file| file.write_all(bytes))
                .map_err(|error| scratch(&error))
        };
        match (part, &self.stream) {
            (Destination::File, _) => file.as_mut().ok_or_else(misuse)?.write(bytes),
            (Destination::Index, _) => {
                append(index).and(file.as_mut().ok_or_else(misuse)?.charge(bytes.len()))
            }
            (Destination::Memo, _) => append(memo),
            (_, Some(stream)) => self
                .watch
                .waiting(|| stream.borrow_mut()(bytes))
                .map_err(|error| printing(&error)),
            (_, None) => held.write_all(bytes).map_err(|error| printing(&error)),
        }
    }
}

impl World for Files {
    fn open(&self, path: &str) -> Result<File> {
        if let Some(given) = self.access.given.clone().filter(|_| path == GIVEN) {
            let (bytes, slot) = match given {
                Given::Bytes(bytes) => (bytes.len() as u64, Slot::Memory(bytes)),
                Given::File(file) => (
                    file.metadata().map_err(|error| scratch(&error))?.len(),
                    Slot::Retained(file),
                ),
            };
            self.watch.note_input(bytes);
            return Ok(File {
                handle: self.insert(slot),
                bytes,
            });
        }
        let (path, links) = self.access.grant(path).ok_or_else(misuse)?;
        self.access.roots.check(path)?;
        // Standard input can be read only once, and a stand-in that is started again needs the very same file.
        for (index, slot) in self.slots.borrow().iter().enumerate() {
            if let Slot::Input(input) = slot
                && input.path == path
            {
                return Ok(File {
                    handle: Handle(index as u32),
                    bytes: input.bytes,
                });
            }
        }
        let input = Input::open(path, links, &self.watch)?;
        let bytes = input.bytes;
        self.watch.note_input(bytes);
        Ok(File {
            handle: self.insert(Slot::Input(input)),
            bytes,
        })
    }

    fn snapshot(&self, handle: Handle) -> Result<Handle> {
        self.with(handle, |slot| {
            let Slot::Input(input) = slot else {
                return Err(misuse());
            };
            let copy = Arc::new(input.copy(&self.watch)?);
            let (file, watch) = (Arc::clone(&copy), Arc::clone(&self.watch));
            *slot = Slot::Snapshot(
                copy,
                Some(std::thread::spawn(move || digest::of_file(&file, &watch))),
            );
            Ok(handle)
        })
    }

    fn read(&self, from: Handle, offset: u64, length: u32) -> Result<Vec<u8>> {
        self.with(from, |slot| match slot {
            Slot::Input(input) => {
                read_at(&input.file, offset, length).map_err(|error| reading(&input.path, &error))
            }
            Slot::Snapshot(file, _) | Slot::Retained(file) => {
                read_at(file, offset, length).map_err(|error| scratch(&error))
            }
            Slot::Spool(file, _) => read_at(file, offset, length).map_err(|error| scratch(&error)),
            Slot::Memory(bytes) => {
                let rest = bytes.get(offset as usize..).unwrap_or_default();
                Ok(rest[..rest.len().min(length as usize)].to_vec())
            }
            _ => Err(misuse()),
        })
    }

    fn create(&self, destination: Destination) -> Result<Handle> {
        match destination {
            Destination::Spool => return Ok(self.insert(Slot::Spool(scratch_file()?, 0))),
            Destination::Digest => return Ok(self.insert(Slot::Digest(digest::Running::new()))),
            Destination::File => self.start_file()?,
            Destination::Index if matches!(self.access.file, Some(Target::Retained { .. })) => {
                self.draft.borrow_mut().index = Some(scratch_file()?);
            }
            Destination::Memo => self.draft.borrow_mut().memo = Some(scratch_file()?),
            Destination::Output | Destination::Index => {}
        }
        Ok(self.insert(Slot::Draft(destination)))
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
            &mut Slot::Draft(part) => self.write_draft(part, bytes),
            _ => Err(misuse()),
        })
    }

    fn sha256(&self, of: Handle) -> Result<[u8; 32]> {
        let digest = self.with(of, |slot| match slot {
            Slot::Digest(running) => {
                let digest = std::mem::replace(running, digest::Running::new()).finish();
                *slot = Slot::Free;
                digest.ok_or_else(misuse)
            }
            Slot::Input(input) => digest::of_file(&input.file, &self.watch)
                .map_err(|error| reading(&input.path, &error)),
            Slot::Spool(file, _) => {
                digest::of_file(file, &self.watch).map_err(|error| scratch(&error))
            }
            Slot::Snapshot(_, hashing) => {
                let digest = hashing
                    .take()
                    .and_then(|thread| thread.join().ok())
                    .ok_or_else(misuse)?;
                digest.map_err(|error| scratch(&error))
            }
            _ => Err(misuse()),
        });
        // A digest that was stopped half way is of no use.
        self.watch.check().and(digest)
    }

    fn seal(&self, evidence_id: &str) {
        self.sealed
            .replace(Some((evidence_id.to_owned(), self.draft.take())));
    }

    fn retained(&self, evidence_id: &str) -> Option<Retained> {
        let (
            _,
            Kept {
                evidence,
                index,
                memo,
            },
        ) = self
            .access
            .retained
            .iter()
            .find(|(id, _)| id == evidence_id)?;
        let lend = |file: &Arc<fs::File>| {
            let bytes = file.metadata().ok()?.len();
            self.watch.note_input(bytes);
            Some(File {
                handle: self.insert(Slot::Retained(Arc::clone(file))),
                bytes,
            })
        };
        let (index, memo) = (index.as_ref().and_then(lend), memo.as_ref().and_then(lend));
        Some(Retained {
            evidence: lend(evidence)?,
            index,
            memo,
        })
    }

    fn mitmdump(&self, flows: Handle) -> Result<Option<File>> {
        let Some(mitmdump) = &self.access.mitmdump else {
            return Ok(None);
        };
        let Decoded { reply, cleanup } = self.with(flows, |slot| match slot {
            Slot::Input(Input { file, .. }) | Slot::Spool(file, _) => {
                Ok(mitmdump.decode(file, &self.watch))
            }
            Slot::Snapshot(file, _) => Ok(mitmdump.decode(file, &self.watch)),
            _ => Err(misuse()),
        })?;
        self.leftover.replace(cleanup.err());
        let reply = reply?;
        let bytes = reply.metadata().map_err(|error| scratch(&error))?.len();
        Ok(Some(File {
            handle: self.insert(Slot::Spool(reply, bytes)),
            bytes,
        }))
    }

    fn plugins(&self) -> Vec<(Identity, Vec<Kind>)> {
        self.settings
            .plugins
            .iter()
            .map(|own| (own.identity.clone(), own.kinds.clone()))
            .collect()
    }

    fn call_plugin(&self, index: u32, call: Call) -> Result<Reply> {
        let (plugin, instance) = self
            .settings
            .plugins
            .iter()
            .zip(&self.instances)
            .nth(index as usize)
            .ok_or_else(misuse)?;
        // It has a deadline of its own, so that it cannot use up the operation's.
        let reply = self
            .watch
            .waiting(|| instance.borrow_mut().call(plugin, call, &self.watch));
        self.watch.check().map(|()| reply)
    }

    fn delegate(&self, input: Handle, request: &str) -> Option<Handle> {
        let request: Request = serde_json::from_str(request).ok()?;
        // The engine is not trusted with more than one, nor is a helper with any.
        let is_first = self.access.given.is_none() && !self.has_delegated.replace(true);
        let file = self.with(input, |slot| match slot {
            Slot::Input(Input { file, .. }) | Slot::Spool(file, _) if is_first => {
                Ok(file.try_clone().ok())
            }
            _ => Ok(None),
        });
        let helper = Helper::start(request, file.ok()??, self.settings.clone())?;
        Some(self.insert(Slot::Helper(helper)))
    }

    fn collect(&self, delegated: Handle) -> Result<Option<File>> {
        let output = self.with(delegated, |slot| {
            match std::mem::replace(slot, Slot::Free) {
                Slot::Helper(helper) => helper.wait(&self.watch),
                _ => Err(misuse()),
            }
        })?;
        let sized = output.and_then(|file| Some((file.metadata().ok()?.len(), file)));
        Ok(sized.map(|(bytes, file)| File {
            handle: self.insert(Slot::Spool(file, bytes)),
            bytes,
        }))
    }

    fn progress(&self, done: u64, total: u64) {
        self.watch.note_progress(done, total);
    }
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

fn misuse() -> Error {
    crate::engine::crashed("a request for a file that it was not given")
}
