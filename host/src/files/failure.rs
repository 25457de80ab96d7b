//! Turns the system's errors into ours, each with a code and a remedy.
//!
//! An error names the path, and never quotes the file's content.

use std::io::{self, ErrorKind};
use std::path::Path;

use afterwire_base::error::{Code, Error};

/// The fact that marks an error as a write to a pipe whose reader has gone.
const CLOSED_PIPE: &str = "closed_pipe";

const RAISE_SIZE_LIMIT: &str =
    "Raise the limit on the size of a file (`ulimit -f`), or use a disk that takes larger files.";

/// The error for an input at `path` that cannot be read.
pub fn read_error(path: &Path, error: &io::Error) -> Error {
    let message = format!("cannot read {}: {error}", path.display());
    let failure = match error.kind() {
        ErrorKind::PermissionDenied => {
            let remedy = "Get read access to the file and the folders above it, or use a copy that you can read.";
            access_denied(message, remedy, error)
        }
        kind if is_bad_path(kind) || kind == ErrorKind::IsADirectory => {
            Error::new(Code::InvalidRequest, message, "Check the path.").issue("capture_path", kind)
        }
        _ => {
            let remedy = "Check the file and its disk, or copy it elsewhere.";
            Error::new(Code::ExecutionFailure, message, remedy)
        }
    };
    failure.fact("path", path.to_string_lossy())
}

/// The error for a result that cannot be written to standard output.
pub fn print_error(error: &io::Error) -> Error {
    write_error(Path::new("standard output"), "", error)
}

/// The error for a `path` that cannot be written. `argument` is the one that named it.
pub fn write_error(path: &Path, argument: &str, error: &io::Error) -> Error {
    let message = format!("cannot write {}: {error}", path.display());
    let failure = match error.kind() {
        ErrorKind::BrokenPipe => Error::new(Code::Cancelled, message, "").fact(CLOSED_PIPE, true),
        ErrorKind::PermissionDenied => {
            access_denied(message, "Choose a folder that you can write to.", error)
        }
        kind if is_bad_path(kind) => {
            let remedy = "Check the path, and create its folder first.";
            Error::new(Code::InvalidRequest, message, remedy).issue(argument, kind)
        }
        ErrorKind::FileTooLarge => Error::new(Code::ExecutionFailure, message, RAISE_SIZE_LIMIT),
        _ => {
            let remedy = "Make room on that disk, or choose another.";
            Error::new(Code::ExecutionFailure, message, remedy)
        }
    };
    failure.fact("path", path.to_string_lossy())
}

/// The error for a temporary file or folder that cannot be made, written or read.
pub fn scratch_error(error: &io::Error) -> Error {
    let message = format!(
        "cannot use a temporary file in {}: {error}",
        std::env::temp_dir().display()
    );
    let remedy = match error.kind() {
        ErrorKind::FileTooLarge => RAISE_SIZE_LIMIT,
        _ => "Set TMPDIR to a writable folder with room for the capture.",
    };
    Error::new(Code::ExecutionFailure, message, remedy)
}

/// Whether the reader of the output went away, as `head` does. That is no failure.
pub fn is_closed_pipe(error: &Error) -> bool {
    error.details.facts.contains_key(CLOSED_PIPE)
}

/// Whether the fault is in the path that the caller gave, rather than in the disk.
fn is_bad_path(kind: ErrorKind) -> bool {
    matches!(
        kind,
        ErrorKind::NotFound
            | ErrorKind::NotADirectory
            | ErrorKind::InvalidFilename
            | ErrorKind::InvalidInput
    )
}

/// `PermissionDenied` stands for two of the system's codes, so the error says which it was.
fn access_denied(message: String, remedy: &str, error: &io::Error) -> Error {
    const EPERM: i32 = 1;
    let system_code = if cfg!(unix) && error.raw_os_error() == Some(EPERM) {
        "EPERM"
    } else {
        "EACCES"
    };
    Error::new(Code::AccessDenied, message, remedy).fact("system_code", system_code)
}
