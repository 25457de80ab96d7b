//! What any module may print beside a result, and the colours of all output.

mod notices;
pub mod style;

pub use notices::{announce_viewer, print_note, print_url_as_json, print_warning};
