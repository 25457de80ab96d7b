//! Finds the files that a command names, and those in the folders that it names.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use afterwire_base::error::{Error, Result};

use crate::files::{self, absolute};

/// A file with such a name is meant to be a capture, also if it is then compressed. Some of these cannot
/// be read, as Charles's `.chls` or a `.zst`, and the user must hear of that.
const CAPTURE_EXTENSIONS: &[&str] = &[
    "har", "zhar", "saz", "mitm", "flow", "flows", "pcap", "pcapng", "netlog", "qlog", "sqlog",
    "chls", "chlsj", "chlz",
];
const WRAPPER_EXTENSIONS: &[&str] = &["gz", "zip", "zst", "xz", "bz2", "7z", "br", "rar"];

/// One file to read.
pub struct Input {
    pub path: PathBuf,
    /// Its path as it was typed, or as it was found from there.
    pub name: String,
    pub bytes: u64,
    /// Whether it is passed over, without a fault, if it is no capture.
    pub is_optional: bool,
}

/// The files of one command, in their order. Each is there once.
#[derive(Default)]
pub struct Inputs {
    pub files: Vec<Input>,
    /// The folders that could not be listed, by name.
    pub unlisted: Vec<(String, Error)>,
    seen: HashSet<PathBuf>,
}

impl Inputs {
    /// The files at `paths`. A folder stands for all that is in it, by name and at any depth.
    pub fn find(paths: &[PathBuf], skips_others: bool) -> Self {
        let mut inputs = Self::default();
        for path in paths {
            match path.is_dir() {
                true => inputs.add_folder(path),
                false => inputs.add_file(path, skips_others),
            }
        }
        inputs
    }

    /// Leaves out the file that the command will write, which an earlier run may have left in a folder.
    pub fn leave_out_if_found(&mut self, output: &Path, named: &[PathBuf]) {
        let Ok(output) = output.canonicalize() else {
            return;
        };
        let is_output = |path: &Path| path.canonicalize().is_ok_and(|path| path == output);
        if !named.iter().any(|path| is_output(path)) {
            self.files.retain(|input| {
                input.path.file_name() != output.file_name() || !is_output(&input.path)
            });
        }
    }

    fn add_file(&mut self, path: &Path, may_be_other: bool) {
        if !self
            .seen
            .insert(path.canonicalize().unwrap_or_else(|_| path.to_owned()))
        {
            return;
        }
        self.files.push(Input {
            path: absolute(path),
            name: path.to_string_lossy().into_owned(),
            bytes: path.metadata().map_or(0, |metadata| metadata.len()),
            is_optional: may_be_other && !has_capture_name(path),
        });
    }

    fn add_folder(&mut self, folder: &Path) {
        // A link may lead back to a folder that is being listed.
        if !self
            .seen
            .insert(folder.canonicalize().unwrap_or_else(|_| folder.to_owned()))
        {
            return;
        }
        let listing = fs::read_dir(folder)
            .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut paths: Vec<PathBuf> = listing.unwrap_or_else(|error| {
            self.unlisted.push((
                folder.to_string_lossy().into_owned(),
                files::read_error(folder, &error),
            ));
            Vec::new()
        });
        paths.sort();
        for path in paths.iter().filter(|path| !is_hidden(path)) {
            if path.is_dir() {
                self.add_folder(path);
            } else if path.is_file() || (has_capture_name(path) && !path.exists()) {
                // Not a pipe, which would be waited for. A link that leads nowhere is reported.
                self.add_file(path, true);
            }
        }
    }
}

/// The captures in a folder. `is_capture` looks into a file whose name does not tell.
pub fn captures_in(
    folder: &Path,
    is_capture: impl Fn(&Path) -> bool,
) -> Result<impl Iterator<Item = PathBuf>> {
    let inputs = Inputs::find(&[folder.to_owned()], false);
    if let Some((_, error)) = inputs.unlisted.into_iter().next() {
        return Err(error);
    }
    let files = inputs.files.into_iter();
    let captures = files.filter(move |input| !input.is_optional || is_capture(&input.path));
    Ok(captures.map(|input| input.path))
}

/// Whether a file is named like a capture, as `run.har` and `run.pcap.gz` are.
pub fn has_capture_name(path: &Path) -> bool {
    let name = path
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .to_ascii_lowercase();
    let mut extensions = Vec::from_iter(name.split('.').skip(1)).into_iter().rev();
    let extension = extensions.find(|extension| !WRAPPER_EXTENSIONS.contains(extension));
    extension.is_some_and(|extension| CAPTURE_EXTENSIONS.contains(&extension))
}

/// Such as `.git`, and the `._run.har` in which macOS keeps a file's attributes.
fn is_hidden(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}
