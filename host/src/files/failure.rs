//! Turns the system's errors into ours.

use std::io::{self, ErrorKind};
use std::path::Path;

use afterwire_base::error::{Code, Error};

pub fn reading(path: &Path, error: &io::Error) -> Error {
    let message = format!("cannot read {}: {error}", path.display());
    let failure = match error.kind() {
        ErrorKind::PermissionDenied => denied(
            message,
            "Get read access to the file and the folders above it, or use a copy that you can read.",
            error,
        ),
        ErrorKind::NotFound
        | ErrorKind::NotADirectory
        | ErrorKind::InvalidFilename
        | ErrorKind::InvalidInput
        | ErrorKind::IsADirectory => Error::new(Code::InvalidRequest, message, "Check the path.")
            .issue("capture_path", error.kind()),
        _ => Error::new(
            Code::ExecutionFailure,
            message,
            "Check the file and its disk, or copy it elsewhere.",
        ),
    };
    failure.fact("path", path.to_string_lossy())
}

pub fn printing(error: &io::Error) -> Error {
    writing(Path::new("standard output"), "", error)
}

pub fn writing(path: &Path, argument: &str, error: &io::Error) -> Error {
    let message = format!("cannot write {}: {error}", path.display());
    let failure = match error.kind() {
        ErrorKind::BrokenPipe => Error::new(Code::Cancelled, message, "").fact(CLOSED_PIPE, true),
        ErrorKind::PermissionDenied => {
            denied(message, "Choose a folder that you can write to.", error)
        }
        ErrorKind::NotFound
        | ErrorKind::NotADirectory
        | ErrorKind::InvalidFilename
        | ErrorKind::InvalidInput => Error::new(
            Code::InvalidRequest,
            message,
            "Check the path, and create its folder first.",
        )
        .issue(argument, error.kind()),
        _ => Error::new(
            Code::ExecutionFailure,
            message,
            "Make room on that disk, or choose another.",
        ),
    };
    failure.fact("path", path.to_string_lossy())
}

pub fn scratch(error: &io::Error) -> Error {
    let message = format!(
        "cannot use a temporary file in {}: {error}",
        std::env::temp_dir().display()
    );
    Error::new(
        Code::ExecutionFailure,
        message,
        "Set TMPDIR to a writable folder with room for the capture.",
    )
}

const CLOSED_PIPE: &str = "closed_pipe";

/// Whether the reader of the output went away, as `head` does. That is no failure.
pub fn is_closed_pipe(error: &Error) -> bool {
    error.details.facts.contains_key(CLOSED_PIPE)
}

fn denied(message: String, remedy: &str, error: &io::Error) -> Error {
    const EPERM: i32 = 1;
    let name = if cfg!(unix) && error.raw_os_error() == Some(EPERM) {
        "EPERM"
    } else {
        "EACCES"
    };
    Error::new(Code::AccessDenied, message, remedy).fact("system_code", name)
}
