//! The errors for work that is cut short by a bug or by its deadline.

use std::fmt::Display;
use std::time::Duration;

use afterwire_base::error::{Code, Error};

/// The error for a bug in Afterwire. `cause` completes "the engine stopped with".
pub fn crashed(cause: impl Display) -> Error {
    let message = format!("the engine stopped with {cause}");
    let remedy = "This is a fault in Afterwire. Please report it, with the command that you ran.";
    Error::new(Code::ExecutionFailure, message, remedy)
}

/// The error for work that has passed `deadline`.
pub fn timed_out(deadline: Duration) -> Error {
    let milliseconds = u64::try_from(deadline.as_millis()).unwrap_or(u64::MAX);
    let message = format!("the work did not finish within {milliseconds} ms");
    Error::new(Code::ProviderTimeout, message, "Raise --timeout-ms.")
        .fact("timeout_ms", milliseconds)
}

/// The error for an engine that asks for a path or a handle that it has no right to. That is a bug.
pub fn misuse() -> Error {
    crashed("a request for a file that it was not given")
}
