//! What goes into an operation's world, and what comes out of it.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Links, Roots, Target};
use crate::mitmdump::Mitmdump;

/// Takes a result piece by piece, as it is made.
pub type Stream = Box<dyn FnMut(&[u8]) -> io::Result<()> + Send>;

/// What an operation may touch.
#[derive(Default)]
pub struct Access {
    /// A request names each by its lossy text.
    pub inputs: Vec<PathBuf>,
    pub links: Links,
    pub schema: Option<PathBuf>,
    pub schema_links: Links,
    pub roots: Roots,
    /// By id.
    pub retained: Vec<(String, Kept)>,
    pub given: Option<Given>,
    pub mitmdump: Option<Mitmdump>,
    pub file: Option<Target>,
    /// Without one, the result is held until the operation has succeeded.
    pub stream: Option<Stream>,
}

/// An input that has no path.
#[derive(Clone)]
pub enum Given {
    /// A browser's transactions, which must not reach the disk as they are.
    Bytes(Arc<Vec<u8>>),
    File(Arc<File>),
}

impl Access {
    /// Reading `inputs`, and nothing else.
    pub fn of(inputs: Vec<PathBuf>) -> Self {
        Self {
            inputs,
            ..Self::default()
        }
    }

    /// The file that the engine may have under that name, and how it must be opened.
    pub(super) fn grant<'a>(&'a self, name: &'a str) -> Option<(&'a Path, Links)> {
        let input = self
            .inputs
            .iter()
            .find(|input| input.to_string_lossy() == name);
        let input = input.map(|input| (input.as_path(), self.links));
        input.or_else(|| {
            self.is_of_schema(Path::new(name))
                .then_some((Path::new(name), self.schema_links))
        })
    }

    /// Whether `path` is the schema, or a file that a `.proto` schema could import.
    fn is_of_schema(&self, path: &Path) -> bool {
        let is_source = |path: &Path| {
            path.extension()
                .is_some_and(|extension| extension.eq_ignore_ascii_case("proto"))
        };
        self.schema.as_deref().is_some_and(|schema| {
            schema == path || (is_source(schema) && is_source(path) && path.is_file())
        })
    }
}

/// Retained Evidence. Its files have no names, so they go when the last holder or the process does.
#[derive(Clone)]
pub struct Kept {
    pub evidence: Arc<File>,
    pub index: Option<Arc<File>>,
    pub memo: Option<Arc<File>>,
}

/// What an operation made.
pub struct Made {
    /// The result, unless it was streamed.
    pub output: Vec<u8>,
    /// Its file, if that was to be retained.
    pub kept: Option<Kept>,
    /// That of an inspection's Evidence.
    pub sealed_id: Option<String>,
    /// A note on the Evidence that was viewed.
    pub memo: Option<Arc<File>>,
}
