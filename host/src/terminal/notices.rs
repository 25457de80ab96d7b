//! One-line messages beside a result: notes, warnings, and the address of a server.
//!
//! A notice that cannot be printed never fails the command.

use std::io::{self, Write};

use afterwire_base::wording::line;

use super::style::{CYAN, DIM, Paint, YELLOW};

/// Says on standard output where the viewer is served.
pub fn announce_viewer(url: &str, json: bool) {
    if json {
        print_url_as_json(url);
    } else {
        let url = Paint(CYAN, url);
        let _ = writeln!(
            anstream::stdout(),
            "Open {url} in a browser. Ctrl-C ends this."
        );
    }
}

/// Prints `{"url": …}` on standard output, for a program that has started a server.
pub fn print_url_as_json(url: &str) {
    let _ = writeln!(io::stdout(), "{}", serde_json::json!({"url": url}));
}

/// Prints a note on standard error. It is not escaped, so it must have no captured text.
pub fn print_note(note: &str) {
    let _ = writeln!(anstream::stderr(), "{}", Paint(DIM, note));
}

/// Prints a warning on standard error. It may quote captured text.
pub fn print_warning(warning: &str) {
    let label = Paint(YELLOW.bold(), "warning:");
    let _ = writeln!(anstream::stderr(), "{label} {}", line(warning));
}
