//! The core's `World`, on real files. These are all the calls that an engine can make to the host.
//!
//! Paths and handles go in, and bytes and new handles come out. The engine is not trusted: a path
//! that was not granted, or a handle of the wrong kind, is an error and never a panic.

use std::fs;
use std::sync::Arc;

use afterwire_base::error::Result;
use afterwire_base::plugins::{Call, Identity, Kind, Reply};
use afterwire_base::world::{self, Decryption, Destination, File, GIVEN, Handle, Retained, World};
use afterwire_core::boundary::operations::Request;

use super::access::UnnamedInput;
use super::draft::{Part, Sealed};
use super::helper::Helper;
use super::slots::{Slot, Snapshot, Spool};
use super::{Files, ciphers};
use crate::errors;
use crate::files::{self, Input, Links, OutputTarget, RunningDigest, scratch_file};
use crate::mitmdump::Decoded;

impl World for Files {
    fn open(&self, path: &str) -> Result<File> {
        if path == GIVEN
            && let Some(unnamed_input) = &self.access.unnamed_input
        {
            return self.open_unnamed_input(unnamed_input);
        }
        let (path, links) = self.access.grant(path).ok_or_else(errors::misuse)?;
        self.access.roots.check_contains(path)?;
        // Standard input can be read only once, and a stand-in that is started again needs the very
        // same file. So a path is opened once, and keeps its handle.
        for (handle, input) in self.slots.borrow().inputs() {
            if input.path == path {
                let bytes = input.bytes;
                return Ok(File { handle, bytes });
            }
        }
        let input = Input::open(path, links, &self.watch)?;
        let bytes = input.bytes;
        Ok(self.add_input(Slot::Input(input), bytes))
    }

    /// The copy takes the input's place under the same handle.
    fn snapshot(&self, handle: Handle) -> Result<Handle> {
        self.with_slot(handle, |slot| {
            let Slot::Input(input) = slot else {
                return Err(errors::misuse());
            };
            let copy = input.private_copy(&self.watch)?;
            *slot = Slot::Snapshot(Snapshot::start_hashing(copy, &self.watch));
            Ok(handle)
        })
    }

    fn read(&self, from: Handle, offset: u64, length: u32) -> Result<Vec<u8>> {
        self.with_slot(from, |slot| slot.read(offset, length))
    }

    fn create(&self, destination: Destination) -> Result<Handle> {
        let slot = match destination {
            Destination::Spool => Slot::Spool(Spool {
                file: scratch_file()?,
                bytes: 0,
            }),
            Destination::Digest => Slot::Digest(RunningDigest::new()),
            Destination::Output => Slot::Draft(Part::Output),
            Destination::File => {
                self.start_output_file()?;
                Slot::Draft(Part::File)
            }
            Destination::Index => {
                // Only retained Evidence has a use for an index. Any other's is discarded.
                if matches!(self.access.output_file, Some(OutputTarget::Retained { .. })) {
                    self.draft.borrow_mut().index = Some(scratch_file()?);
                }
                Slot::Draft(Part::Index)
            }
            Destination::Memo => {
                self.draft.borrow_mut().memo = Some(scratch_file()?);
                Slot::Draft(Part::Memo)
            }
        };
        Ok(self.slots.borrow_mut().insert(slot))
    }

    fn write(&self, to: Handle, bytes: &[u8]) -> Result<()> {
        self.with_slot(to, |slot| match slot {
            Slot::Digest(digest) => {
                digest.update(bytes);
                Ok(())
            }
            Slot::Spool(spool) => spool.append(bytes, &self.watch),
            Slot::Draft(part) => self.write_draft(*part, bytes),
            Slot::Free
            | Slot::Input(_)
            | Slot::Snapshot(_)
            | Slot::Shared(_)
            | Slot::Memory(_)
            | Slot::Helper(_) => Err(errors::misuse()),
        })
    }

    fn sha256(&self, handle: Handle) -> Result<[u8; 32]> {
        let digest = self.with_slot(handle, |slot| slot.sha256(&self.watch));
        // Hashing ends half way if the operation is stopped, and that digest must not get out.
        self.watch.check_not_stopped()?;
        digest
    }

    fn seal(&self, evidence_id: &str) {
        self.sealed.replace(Some(Sealed {
            evidence_id: evidence_id.to_owned(),
            draft: self.draft.take(),
        }));
    }

    fn retained(&self, evidence_id: &str) -> Option<Retained> {
        let mut granted = self.access.retained.iter();
        let (_, files) = granted.find(|(id, _)| id == evidence_id)?;
        let open = |file: &Arc<fs::File>| self.open_shared(file).ok();
        let index = files.index.as_ref().and_then(open);
        let memo = files.memo.as_ref().and_then(open);
        let evidence = open(&files.evidence)?;
        Some(Retained {
            evidence,
            index,
            memo,
        })
    }

    fn mitmdump(&self, flows: Handle) -> Result<Option<File>> {
        let Some(mitmdump) = &self.access.mitmdump else {
            return Ok(None);
        };
        let Decoded { reply, cleanup } = self.with_slot(flows, |slot| {
            let flow_file: &fs::File = match slot {
                Slot::Input(input) => &input.file,
                Slot::Spool(spool) => &spool.file,
                Slot::Snapshot(snapshot) => &snapshot.file,
                _ => return Err(errors::misuse()),
            };
            Ok(mitmdump.decode(flow_file, &self.watch))
        })?;
        self.cleanup_error.replace(cleanup.err());
        self.add_spool(reply?).map(Some)
    }

    /// The user named it on the command line, so the roots of an MCP server do not apply.
    fn key_log(&self) -> Result<Option<File>> {
        let Some(path) = &self.settings.key_log else {
            return Ok(None);
        };
        // It may be a pipe, which can be read only once. And a browser may still be adding to it, so
        // unlike a capture it is not held to staying the same.
        if self.key_log.get().is_none() {
            let input = Input::open(path, Links::Follow, &self.watch);
            let input = input.map_err(|error| error.for_argument("keylog"))?;
            self.key_log
                .set(Some(self.open_shared(&Arc::new(input.file))?));
        }
        Ok(self.key_log.get())
    }

    fn decrypt(&self, sealed: &world::Sealed<'_>) -> Decryption {
        ciphers::decrypt(sealed)
    }

    fn plugins(&self) -> Vec<(Identity, Vec<Kind>)> {
        let plugins = self.settings.plugins.iter();
        plugins
            .map(|plugin| (plugin.identity.clone(), plugin.kinds.clone()))
            .collect()
    }

    fn call_plugin(&self, index: u32, call: Call) -> Result<Reply> {
        let index = index as usize;
        let Some(plugin) = self.settings.plugins.get(index) else {
            return Err(errors::misuse());
        };
        let mut runner = self.plugin_runners[index].borrow_mut();
        // A plugin has a deadline of its own, so its time does not count against the operation's.
        let reply = self
            .watch
            .without_deadline(|| runner.call(plugin, call, &self.watch));
        self.watch.check_not_stopped()?;
        Ok(reply)
    }

    /// An operation gets one helper at most. One with a given input, as every helper is, gets none.
    fn delegate(&self, input: Handle, request: &str) -> Option<Handle> {
        let request: Request = serde_json::from_str(request).ok()?;
        if self.access.unnamed_input.is_some() || self.has_delegated.replace(true) {
            return None;
        }
        let duplicate = self.with_slot(input, |slot| match slot {
            Slot::Input(input) => Ok(input.file.try_clone()),
            Slot::Spool(spool) => Ok(spool.file.try_clone()),
            _ => Err(errors::misuse()),
        });
        let Ok(Ok(file)) = duplicate else {
            return None;
        };
        let helper = Helper::start(request, file, self.settings.clone(), self.run_request)?;
        Some(self.slots.borrow_mut().insert(Slot::Helper(helper)))
    }

    fn collect(&self, delegated: Handle) -> Result<Option<File>> {
        let output = self.with_slot(delegated, |slot| {
            let Slot::Helper(helper) = std::mem::replace(slot, Slot::Free) else {
                return Err(errors::misuse());
            };
            helper.wait(&self.watch)
        })?;
        Ok(output.and_then(|file| self.add_spool(file).ok()))
    }

    fn progress(&self, done: u64, total: u64) {
        self.watch.note_progress(done, total);
    }
}

impl Files {
    /// Runs `action` on what `handle` stands for, unless the operation has been stopped.
    ///
    /// This check is how the native engine notices a deadline or Ctrl-C.
    fn with_slot<T>(
        &self,
        handle: Handle,
        action: impl FnOnce(&mut Slot) -> Result<T>,
    ) -> Result<T> {
        self.watch.check_not_stopped()?;
        let mut slots = self.slots.borrow_mut();
        let slot = slots.get_mut(handle).ok_or_else(errors::misuse)?;
        action(slot)
    }

    /// Opens the input that has no path.
    fn open_unnamed_input(&self, unnamed_input: &UnnamedInput) -> Result<File> {
        match unnamed_input {
            UnnamedInput::Bytes(content) => {
                let slot = Slot::Memory(Arc::clone(content));
                Ok(self.add_input(slot, content.len() as u64))
            }
            UnnamedInput::File(file) => self.open_shared(file),
        }
    }

    /// Opens an unnamed file that the operation may only read, such as retained Evidence.
    fn open_shared(&self, file: &Arc<fs::File>) -> Result<File> {
        let bytes = files::length(file)?;
        Ok(self.add_input(Slot::Shared(Arc::clone(file)), bytes))
    }

    /// Gives an input its handle, and notes its length, with which the deadline grows.
    fn add_input(&self, slot: Slot, bytes: u64) -> File {
        self.watch.note_input(bytes);
        let handle = self.slots.borrow_mut().insert(slot);
        File { handle, bytes }
    }

    /// Gives a handle to a scratch file that mitmdump or a helper has filled.
    fn add_spool(&self, file: fs::File) -> Result<File> {
        let bytes = files::length(&file)?;
        let slot = Slot::Spool(Spool { file, bytes });
        let handle = self.slots.borrow_mut().insert(slot);
        Ok(File { handle, bytes })
    }

    /// Appends to a part of the draft, or passes the result on if it is streamed.
    fn write_draft(&self, part: Part, bytes: &[u8]) -> Result<()> {
        if let (Part::Output, Some(stream)) = (part, &self.stream) {
            // A slow reader, such as a pager, does not count against the deadline.
            let written = self.watch.without_deadline(|| stream.borrow_mut()(bytes));
            return written.map_err(|error| files::print_error(&error));
        }
        self.draft.borrow_mut().write(part, bytes)
    }
}
