//! A [`World`] whose files are in memory. It never touches the disk.

use std::cell::{Cell, RefCell};

use afterwire_core::boundary::operations;
use afterwire_core::world::{Destination, File, GIVEN, Handle, Retained};
use afterwire_core::{Code, Error, Request, Result, World};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

/// Where [`Memory::with_input`] puts its input.
pub const PATH: &str = "/captures/input";

/// Where a test puts the secrets for a packet capture.
pub const KEY_LOG_PATH: &str = "/captures/keys";

/// The files that a test provides, and those that the core writes.
#[derive(Default)]
pub struct Memory {
    /// The path of each input. The inputs are the first of `files`, in the same order.
    input_paths: Vec<String>,
    /// A [`Handle`] is an index into these.
    files: RefCell<Vec<StoredFile>>,
    /// The id of the latest Evidence that was whole.
    pub sealed: RefCell<Option<String>>,
    /// Whether creating a file fails as cancelled once some Evidence is sealed.
    pub cancels_once_sealed: bool,
    /// How many bytes the core has read, from all files together.
    pub bytes_read: Cell<usize>,
    /// Whether the core has taken the output of a request that it delegated.
    pub has_collected: Cell<bool>,
}

struct StoredFile {
    /// What the core created the file for. An input has none.
    destination: Option<Destination>,
    bytes: Vec<u8>,
}

impl Memory {
    /// A world with one input, at [`PATH`].
    pub fn with_input(input: impl AsRef<[u8]>) -> Self {
        Self::default().with_file(PATH, input)
    }

    /// Adds an input at `path`. Call it before any operation runs.
    pub fn with_file(mut self, path: &str, bytes: impl AsRef<[u8]>) -> Self {
        self.input_paths.push(path.to_owned());
        self.files.get_mut().push(StoredFile {
            destination: None,
            bytes: bytes.as_ref().to_vec(),
        });
        self
    }

    /// The bytes of the latest file for that destination. They are empty if there is none.
    pub fn written(&self, destination: Destination) -> Vec<u8> {
        match self.latest_file(destination) {
            Some(file) => self.files.borrow()[file.handle.0 as usize].bytes.clone(),
            None => Vec::new(),
        }
    }

    /// The last result, also of an operation that failed after writing it.
    pub fn output(&self) -> Value {
        serde_json::from_slice(&self.written(Destination::Output)).unwrap()
    }

    /// Runs an operation, and gives what it writes, or its error as JSON.
    pub fn run(&self, operation: &str, arguments: &Value) -> Result<Vec<u8>, Value> {
        let request_text = json!({operation: arguments}).to_string();
        let outcome = match serde_json::from_str::<Request>(&request_text) {
            Ok(request) => afterwire_core::run(self, &request),
            // What was added since the release is only in the front ends' own requests.
            Err(_) => {
                let request = serde_json::from_str(&request_text).unwrap();
                operations::run((self as &dyn World).as_inner(), &request).map(Into::into)
            }
        };
        match outcome {
            Ok(_) => Ok(self.written(Destination::Output)),
            Err(error) => Err(json!(error)),
        }
    }

    /// Runs an operation on the input at [`PATH`], and gives its one JSON document, or its error.
    pub fn call(&self, operation: &str, mut arguments: Value) -> Result<Value, Value> {
        arguments["capture_path"] = PATH.into();
        let output = self.run(operation, &arguments)?;
        Ok(serde_json::from_slice(&output).unwrap())
    }

    fn file_at(&self, index: usize) -> File {
        File {
            handle: Handle(index as u32),
            bytes: self.files.borrow()[index].bytes.len() as u64,
        }
    }

    fn latest_file(&self, destination: Destination) -> Option<File> {
        let files = self.files.borrow();
        let index = files
            .iter()
            .rposition(|file| file.destination == Some(destination))?;
        Some(self.file_at(index))
    }
}

impl World for Memory {
    fn open(&self, path: &str) -> Result<File> {
        match self.input_paths.iter().position(|input| input == path) {
            Some(index) => Ok(self.file_at(index)),
            None => Err(Error::argument("capture_path", "is missing", "")),
        }
    }

    fn key_log(&self) -> Result<Option<File>> {
        Ok(self.open(KEY_LOG_PATH).ok())
    }

    /// An input never changes, so it is its own snapshot.
    fn snapshot(&self, input: Handle) -> Result<Handle> {
        Ok(input)
    }

    fn read(&self, handle: Handle, offset: u64, length: u32) -> Result<Vec<u8>> {
        let files = self.files.borrow();
        let file = &files[handle.0 as usize];
        let rest = file.bytes.get(offset as usize..).unwrap_or_default();
        let bytes = &rest[..rest.len().min(length as usize)];
        self.bytes_read.update(|before| before + bytes.len());
        Ok(bytes.to_vec())
    }

    fn create(&self, destination: Destination) -> Result<Handle> {
        if self.cancels_once_sealed && self.sealed.borrow().is_some() {
            return Err(Error::new(Code::Cancelled, "", ""));
        }
        let mut files = self.files.borrow_mut();
        files.push(StoredFile {
            destination: Some(destination),
            bytes: Vec::new(),
        });
        Ok(Handle(files.len() as u32 - 1))
    }

    fn write(&self, handle: Handle, bytes: &[u8]) -> Result<()> {
        let mut files = self.files.borrow_mut();
        files[handle.0 as usize].bytes.extend_from_slice(bytes);
        Ok(())
    }

    fn sha256(&self, handle: Handle) -> Result<[u8; 32]> {
        let files = self.files.borrow();
        Ok(Sha256::digest(&files[handle.0 as usize].bytes).into())
    }

    fn seal(&self, evidence_id: &str) {
        self.sealed.replace(Some(evidence_id.to_owned()));
    }

    /// Only the latest Evidence is retained.
    fn retained(&self, evidence_id: &str) -> Option<Retained> {
        if self.sealed.borrow().as_deref() != Some(evidence_id) {
            return None;
        }
        Some(Retained {
            evidence: self.latest_file(Destination::File)?,
            index: self.latest_file(Destination::Index),
            memo: self.latest_file(Destination::Memo),
        })
    }

    /// Runs the request at once, in a second world that has only a copy of the input.
    fn delegate(&self, input: Handle, request: &Request) -> Option<Handle> {
        let helper = Self::default().with_file(GIVEN, &self.files.borrow()[input.0 as usize].bytes);
        afterwire_core::run(&helper, request).ok()?;
        let output = self.create(Destination::Spool).ok()?;
        self.write(output, &helper.written(Destination::Output))
            .ok()?;
        Some(output)
    }

    fn collect(&self, handle: Handle) -> Result<Option<File>> {
        self.has_collected.set(true);
        Ok(Some(self.file_at(handle.0 as usize)))
    }

    fn progress(&self, _: u64, _: u64) {}
}
