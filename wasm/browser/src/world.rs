//! The core's outside, in JavaScript.

use std::cell::{Cell, RefCell};

use afterwire_base::error::{Code, Error, Result};
use afterwire_base::world::{Destination, File, Handle, World};
use js_sys::{Function, Map};
use sha2::{Digest, Sha256};
use wasm_bindgen::prelude::*;

use crate::bytes::{Bytes, Store};

pub struct Browser {
    inputs: Map,
    progress: Option<Function>,
    /// In thousandths.
    reported: Cell<u64>,
    slots: RefCell<Vec<Slot>>,
    output: Cell<Option<Handle>>,
    file: Cell<Option<Handle>>,
}

#[derive(Default)]
enum Slot {
    #[default]
    Free,
    Store(Store),
    Digest(Sha256),
}

impl Browser {
    pub fn new(inputs: &Map, progress: Option<Function>) -> Self {
        let (reported, slots, output, file) = Default::default();
        Self {
            inputs: inputs.clone(),
            progress,
            reported,
            slots,
            output,
            file,
        }
    }

    /// The output as a `Uint8Array`, and the file as a `Blob` or else undefined.
    pub fn take_made(&self) -> Result<(JsValue, JsValue)> {
        let take = |handle: &Cell<Option<Handle>>| match self.take(handle.take()?) {
            Slot::Store(store) => Some(store),
            _ => None,
        };
        let output = take(&self.output)
            .unwrap_or_default()
            .into_array()
            .map_err(failure)?;
        let file = take(&self.file)
            .map(Store::into_blob)
            .transpose()
            .map_err(failure)?;
        Ok((output.into(), file.into()))
    }

    fn put(&self, slot: Slot) -> Handle {
        let mut slots = self.slots.borrow_mut();
        let index = slots
            .iter()
            .position(|own| matches!(own, Slot::Free))
            .unwrap_or(slots.len());
        match slots.get_mut(index) {
            Some(free) => *free = slot,
            None => slots.push(slot),
        }
        Handle(index as u32)
    }

    fn take(&self, handle: Handle) -> Slot {
        std::mem::take(&mut self.slots.borrow_mut()[handle.0 as usize])
    }
}

impl World for Browser {
    /// A dropped file has no folder, so a schema's import is also looked for by its name alone.
    fn open(&self, path: &str) -> Result<File> {
        let names = [path, path.rsplit('/').next().unwrap_or(path)];
        let bytes = names
            .into_iter()
            .find_map(|name| Bytes::of(self.inputs.get(&name.into())));
        let missing = || {
            Error::argument(
                path,
                "was not given",
                "Give a Uint8Array, a Blob or {size, read}.",
            )
        };
        let store = Store::of(bytes.ok_or_else(missing)?);
        Ok(File {
            bytes: store.len(),
            handle: self.put(Slot::Store(store)),
        })
    }

    /// Nothing else runs during an operation, and a browser refuses to read a file that has changed.
    fn snapshot(&self, input: Handle) -> Result<Handle> {
        Ok(input)
    }

    fn read(&self, from: Handle, offset: u64, length: u32) -> Result<Vec<u8>> {
        match &mut self.slots.borrow_mut()[from.0 as usize] {
            Slot::Store(store) => store.read(offset, length).map_err(failure),
            _ => Ok(Vec::new()),
        }
    }

    fn create(&self, destination: Destination) -> Result<Handle> {
        let handle = self.put(match destination {
            Destination::Digest => Slot::Digest(Sha256::new()),
            _ => Slot::Store(Store::default()),
        });
        let replaced = match destination {
            Destination::Output => self.output.replace(Some(handle)),
            Destination::File => self.file.replace(Some(handle)),
            _ => None,
        };
        drop(replaced.map(|replaced| self.take(replaced)));
        Ok(handle)
    }

    fn write(&self, to: Handle, bytes: &[u8]) -> Result<()> {
        match &mut self.slots.borrow_mut()[to.0 as usize] {
            Slot::Store(store) => store.write(bytes).map_err(failure)?,
            Slot::Digest(digest) => digest.update(bytes),
            Slot::Free => {}
        }
        Ok(())
    }

    fn sha256(&self, of: Handle) -> Result<[u8; 32]> {
        const STEP: u32 = 1 << 20;
        let mut digest = Sha256::new();
        match &mut self.slots.borrow_mut()[of.0 as usize] {
            Slot::Store(store) => {
                for offset in (0..store.len()).step_by(STEP as usize) {
                    digest.update(store.read(offset, STEP).map_err(failure)?);
                }
            }
            slot => {
                if let Slot::Digest(own) = std::mem::take(slot) {
                    digest = own;
                }
            }
        }
        Ok(digest.finalize().into())
    }

    fn progress(&self, done: u64, total: u64) {
        let thousandths = done.saturating_mul(1000) / total.max(1);
        if let Some(progress) = &self.progress
            && self.reported.replace(thousandths) / 5 != thousandths / 5
        {
            // A listener that throws is no reason to stop.
            let _ = progress.call1(&JsValue::NULL, &(thousandths as f64 / 1e3).into());
        }
    }
}

#[expect(clippy::needless_pass_by_value, reason = "it is given to map_err")]
fn failure(thrown: JsValue) -> Error {
    let reason = thrown
        .dyn_ref::<js_sys::Error>()
        .map(|error| error.message().into())
        .or_else(|| thrown.as_string());
    Error::new(
        Code::ExecutionFailure,
        format!("the file cannot be read: {}", reason.unwrap_or_default()),
        "If it has changed or moved, open it again.",
    )
}
