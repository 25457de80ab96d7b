//! Writes records in the forms that other tools take.
//!
//! Records go into a [`HarWriter`], which writes a HAR 1.2 that any reader accepts. One exchange goes
//! into [`curl()`], which gives a shell command. Neither can bring back what redaction has removed.

mod body;
mod convert;
mod curl;
mod entry;
mod form;
mod har;
mod messages;
pub mod table;

use afterwire_base::prelude::*;

pub use self::curl::{CurlCommand, curl};
pub use self::har::{Dropped, HarWriter, Report};
use crate::secrets::Survey;

/// How to make a copy safe to share.
#[derive(Clone, Copy)]
pub struct Sanitizing<'s> {
    /// Replaces the secrets. It must have finished its first pass, in which it learns them.
    pub survey: &'s Survey,
    /// A body is dropped if its media type contains one of these, which are in lower case.
    pub dropped_types: &'s [String],
}
