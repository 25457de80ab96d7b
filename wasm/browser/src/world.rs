//! The core's `World`, on values that JavaScript holds.
//!
//! A map from names to bytes goes in, and the operation's output and file come out. Nothing else is
//! ever read, and there are no plugins and no retained Evidence.

use std::cell::{Cell, RefCell};

use afterwire_base::error::{Code, Error, Result};
use afterwire_base::world::{Destination, File, Handle, KEY_LOG, World};
use js_sys::{Function, Map};
use sha2::{Digest, Sha256};
use wasm_bindgen::prelude::*;

use crate::bytes::Bytes;
use crate::store::Store;

/// How much of a store is read at a time to hash it.
const HASH_CHUNK_BYTES: u32 = 1 << 20;

/// Progress is reported in steps of this many thousandths.
const PROGRESS_STEP: u64 = 5;

/// All that an operation, or a session, has open.
pub struct Browser {
    /// The bytes of each path that may be opened.
    inputs: Map,
    /// Is called with a number from 0 to 1.
    on_progress: Option<Function>,
    /// The latest progress, in thousandths.
    last_thousandths: Cell<u64>,
    /// A handle is an index into this.
    slots: RefCell<Vec<Slot>>,
    /// The store with the result for the caller.
    output: Cell<Option<Handle>>,
    /// The store with the file that the operation makes.
    file: Cell<Option<Handle>>,
}

/// What a handle stands for.
#[derive(Default)]
enum Slot {
    /// Nothing any more. The handle will be given out again.
    #[default]
    Free,
    Store(Store),
    /// A SHA-256 of what is written to the handle.
    Digest(Sha256),
}

/// What an operation wrote.
pub struct Written {
    /// A `Uint8Array` with the result, which may be empty.
    pub output: JsValue,
    /// A `Blob` with the file that it made, or else `undefined`.
    pub file: JsValue,
}

impl Browser {
    /// It shares `inputs` with the caller, who can add to the map later.
    pub fn new(inputs: &Map, on_progress: Option<Function>) -> Self {
        Self {
            inputs: inputs.clone(),
            on_progress,
            last_thousandths: Cell::new(0),
            slots: RefCell::default(),
            output: Cell::new(None),
            file: Cell::new(None),
        }
    }

    /// Takes the output and the file, so that the next query of a session starts without them.
    pub fn take_written(&self) -> Result<Written> {
        let output_store = self.take_store(&self.output).unwrap_or_default();
        let output = output_store.into_array().map_err(unreadable)?;
        let file = match self.take_store(&self.file) {
            Some(store) => store.into_blob().map_err(unreadable)?.into(),
            None => JsValue::UNDEFINED,
        };
        Ok(Written {
            output: output.into(),
            file,
        })
    }

    /// Empties `handle`, and takes the store that it named, if it named any.
    fn take_store(&self, handle: &Cell<Option<Handle>>) -> Option<Store> {
        match self.remove_slot(handle.take()?) {
            Slot::Store(store) => Some(store),
            Slot::Free | Slot::Digest(_) => None,
        }
    }

    /// Puts `slot` in the first free place, or else at the end.
    fn insert_slot(&self, slot: Slot) -> Handle {
        let mut slots = self.slots.borrow_mut();
        let first_free = slots.iter().position(|slot| matches!(slot, Slot::Free));
        let index = first_free.unwrap_or(slots.len());
        match slots.get_mut(index) {
            Some(free_slot) => *free_slot = slot,
            None => slots.push(slot),
        }
        Handle(index as u32)
    }

    /// Frees `handle`, and gives what it stood for.
    fn remove_slot(&self, handle: Handle) -> Slot {
        std::mem::take(&mut self.slots.borrow_mut()[handle.0 as usize])
    }

    /// The input that the caller gave under exactly this name.
    fn input(&self, name: &str) -> Option<Bytes> {
        Bytes::from_js(self.inputs.get(&name.into()))
    }
}

impl World for Browser {
    /// A file that is dropped on the page has no folder. So if there is no `google/api/http.proto`,
    /// as a schema may import, `http.proto` will do.
    fn open(&self, path: &str) -> Result<File> {
        let file_name = path.rsplit('/').next().unwrap_or(path);
        let Some(bytes) = self.input(path).or_else(|| self.input(file_name)) else {
            let remedy = "Give a Uint8Array, a Blob or {size, read}.";
            return Err(Error::argument(path, "was not given", remedy));
        };
        let store = Store::from_bytes(bytes);
        Ok(File {
            bytes: store.len(),
            handle: self.insert_slot(Slot::Store(store)),
        })
    }

    /// No copy is needed: nothing else runs during an operation, and a browser refuses to read a
    /// file that has changed.
    fn snapshot(&self, input: Handle) -> Result<Handle> {
        Ok(input)
    }

    fn read(&self, from: Handle, offset: u64, length: u32) -> Result<Vec<u8>> {
        match &mut self.slots.borrow_mut()[from.0 as usize] {
            Slot::Store(store) => store.read(offset, length).map_err(unreadable),
            Slot::Free | Slot::Digest(_) => Ok(Vec::new()),
        }
    }

    fn create(&self, destination: Destination) -> Result<Handle> {
        let slot = match destination {
            Destination::Digest => Slot::Digest(Sha256::new()),
            Destination::Output
            | Destination::File
            | Destination::Index
            | Destination::Memo
            | Destination::Spool => Slot::Store(Store::default()),
        };
        let handle = self.insert_slot(slot);
        // There is one output and one file, so a new one takes the place of the last.
        let replaced = match destination {
            Destination::Output => self.output.replace(Some(handle)),
            Destination::File => self.file.replace(Some(handle)),
            Destination::Index | Destination::Memo | Destination::Spool | Destination::Digest => {
                None
            }
        };
        if let Some(replaced) = replaced {
            self.remove_slot(replaced);
        }
        Ok(handle)
    }

    fn write(&self, to: Handle, bytes: &[u8]) -> Result<()> {
        match &mut self.slots.borrow_mut()[to.0 as usize] {
            Slot::Store(store) => store.write(bytes).map_err(unreadable)?,
            Slot::Digest(hasher) => hasher.update(bytes),
            Slot::Free => {}
        }
        Ok(())
    }

    /// A store is hashed now, and stays open. A digest was hashed as it was written, and ends here.
    fn sha256(&self, handle: Handle) -> Result<[u8; 32]> {
        let mut hasher = Sha256::new();
        let slot = &mut self.slots.borrow_mut()[handle.0 as usize];
        if let Slot::Store(store) = slot {
            for offset in (0..store.len()).step_by(HASH_CHUNK_BYTES as usize) {
                let chunk = store.read(offset, HASH_CHUNK_BYTES).map_err(unreadable)?;
                hasher.update(chunk);
            }
        } else if let Slot::Digest(running_hasher) = std::mem::take(slot) {
            hasher = running_hasher;
        }
        Ok(hasher.finalize().into())
    }

    fn key_log(&self) -> Result<Option<File>> {
        self.input(KEY_LOG).map(|_| self.open(KEY_LOG)).transpose()
    }

    fn progress(&self, done: u64, total: u64) {
        let Some(on_progress) = &self.on_progress else {
            return;
        };
        let thousandths = done.saturating_mul(1000) / total.max(1);
        let previous = self.last_thousandths.replace(thousandths);
        if previous / PROGRESS_STEP != thousandths / PROGRESS_STEP {
            let fraction = thousandths as f64 / 1000.0;
            // A listener that throws is no reason to stop.
            let _ = on_progress.call1(&JsValue::NULL, &fraction.into());
        }
    }
}

/// The core's error for what JavaScript threw, which may be an `Error` or a string.
#[expect(clippy::needless_pass_by_value, reason = "it is given to map_err")]
fn unreadable(thrown: JsValue) -> Error {
    let reason: String = match thrown.dyn_ref::<js_sys::Error>() {
        Some(error) => error.message().into(),
        None => thrown.as_string().unwrap_or_default(),
    };
    let message = format!("the file cannot be read: {reason}");
    let remedy = "If it has changed or moved, open it again.";
    Error::new(Code::ExecutionFailure, message, remedy)
}
