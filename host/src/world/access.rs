//! What an operation may touch ([`Access`]), and what it has made when it ends ([`Products`]).
//!
//! The command line or the MCP server fills in the access from the request. The engine can never
//! add to it.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::files::{Links, OutputTarget, Roots};
use crate::mitmdump::Mitmdump;

/// Takes a result piece by piece, as it is made.
pub type Stream = Box<dyn FnMut(&[u8]) -> io::Result<()> + Send>;

/// What an operation may touch. The default is nothing.
#[derive(Default)]
pub struct Access {
    /// The files that it may read. A request is text, so it names each by `to_string_lossy`.
    pub inputs: Vec<PathBuf>,
    /// Whether an input may be a symbolic link or a pipe.
    pub links: Links,
    /// The protobuf schema that it may read.
    pub schema: Option<PathBuf>,
    /// Whether the schema, or a file that it imports, may be a symbolic link or a pipe.
    pub schema_links: Links,
    /// The folders in which all its files must lie.
    pub roots: Roots,
    /// The retained Evidence that it may view, each with its id.
    pub retained: Vec<(String, RetainedEvidence)>,
    /// The input that it gets by opening the name `GIVEN`.
    pub unnamed_input: Option<UnnamedInput>,
    /// The program that decodes flow files in place of the built-in reader.
    pub mitmdump: Option<Mitmdump>,
    /// Where the file that it makes goes.
    pub output_file: Option<OutputTarget>,
    /// Where its result goes. Without a stream, the result is held until the operation has ended.
    pub stream: Option<Stream>,
}

/// An input that has no path.
#[derive(Clone)]
pub enum UnnamedInput {
    /// Bytes that must not reach the disk, such as a recording that still has its credentials.
    Bytes(Arc<Vec<u8>>),
    /// A file that is open already.
    File(Arc<File>),
}

impl Access {
    /// Allows reading `inputs`, and nothing else.
    pub fn for_inputs(inputs: Vec<PathBuf>) -> Self {
        Self {
            inputs,
            ..Self::default()
        }
    }

    /// The file that the engine may open under `name`, and how. `None` if it may not.
    pub(super) fn grant<'a>(&'a self, name: &'a str) -> Option<(&'a Path, Links)> {
        for input in &self.inputs {
            if input.to_string_lossy() == name {
                return Some((input, self.links));
            }
        }
        let path = Path::new(name);
        if self.is_schema_or_import(path) {
            return Some((path, self.schema_links));
        }
        None
    }

    /// Whether `path` is the schema, or a file that a `.proto` schema could import.
    ///
    /// Only the engine parses the schema, so any existing `.proto` file counts as an import.
    fn is_schema_or_import(&self, path: &Path) -> bool {
        let Some(schema) = &self.schema else {
            return false;
        };
        schema == path || (is_proto_source(schema) && is_proto_source(path) && path.is_file())
    }
}

fn is_proto_source(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("proto"))
}

/// Retained Evidence. Its files have no names, so they go when the last holder or the process does.
#[derive(Clone)]
pub struct RetainedEvidence {
    /// The Evidence document.
    pub evidence: Arc<File>,
    /// Where each record is in the document. A summary or a view has no index.
    pub index: Option<Arc<File>>,
    /// The latest note that a view left for later ones.
    pub memo: Option<Arc<File>>,
}

/// What an operation made.
pub struct Products {
    /// The result, unless it was streamed.
    pub output: Vec<u8>,
    /// The file that it made, if that was to be retained.
    pub retained: Option<RetainedEvidence>,
    /// The id of the Evidence, if the operation sealed any.
    pub sealed_id: Option<String>,
    /// A new note on the retained Evidence that was viewed.
    pub memo: Option<Arc<File>>,
}
