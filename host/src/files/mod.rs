//! Plain file handling: opening inputs, writing outputs whole, scratch space, and hashing.
//!
//! Paths go in, and open files come out, or errors that have a remedy. Nothing here knows of
//! requests or engines.
//!
//! Invariant: every scratch file is unnamed from the start, so none is left behind however the
//! process ends.

mod digest;
mod failure;
pub mod folder;
mod input;
mod output;
mod roots;
#[cfg(unix)]
mod size_limit;
mod unnamed;

pub use self::digest::{RunningDigest, hash_file};
pub use self::failure::{is_closed_pipe, print_error, read_error, scratch_error, write_error};
pub use self::input::{Input, Links, STANDARD_INPUT, absolute, read_text};
pub use self::output::{OutputFile, OutputTarget};
pub use self::roots::Roots;
#[cfg(unix)]
pub use self::size_limit::survive_size_limit;
pub use self::unnamed::{length, read_at, scratch_file};
