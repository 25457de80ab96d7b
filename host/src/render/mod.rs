//! Prints results and errors: as JSON for a program, or laid out for a person.
//!
//! A result comes in as the bytes that the core wrote. Its [`Layout`] picks the module that lays it out.
//!
//! Invariant: a control character in captured text never reaches the terminal. [`text::line`] and
//! [`text::block`] escape those in a layout, and [`stdout::print_json`] those in JSON.

mod api;
mod diagnosis;
mod diff;
mod errors;
mod evidence;
mod layout;
mod listing;
mod pages;
mod plugins;
mod progress;
mod record;
mod secrets;
pub mod standin;
mod stats;
mod stdout;
mod table;
mod text;
mod trail;

pub use diagnosis::write_diagnosis;
pub use errors::print_error;
pub use layout::Layout;
pub use listing::{FileRows, row_printer};
pub use progress::Progress;
pub use secrets::{write_findings_by_file, write_joined_report, write_table_report};
pub use stats::write_combined_stats;
pub use stdout::{print_json, print_styled};
