//! The ways to write to standard output: raw bytes, JSON, and styled text.
//!
//! Invariant: styles are stripped unless colour is wanted.

use std::io::{self, BufWriter, Write};

use afterwire_base::wording;

/// The byte that starts an ANSI escape code.
const ESCAPE: u8 = 0x1b;

/// Whether colour is wanted, going by the terminal and by variables such as `NO_COLOR`.
pub fn is_coloured() -> bool {
    anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never
}

/// Prints bytes as they are.
pub fn print_raw(bytes: &[u8]) -> io::Result<()> {
    let mut stdout = io::stdout();
    stdout.write_all(bytes)?;
    stdout.flush()
}

/// Prints JSON text, with the controls that a terminal may obey as `\u` escapes.
pub fn print_json(json: &[u8]) -> io::Result<()> {
    print_raw(&wording::json(json))
}

/// Prints what `write` writes, with its styles where colour is wanted. If `write` fails, nothing is printed.
pub fn print_styled(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut styled = Vec::new();
    write(&mut styled)?;
    if is_coloured() {
        return anstream::stdout().write_all(&styled);
    }
    if memchr::memchr(ESCAPE, &styled).is_none() {
        return print_raw(&styled);
    }
    // `anstream::stdout` would strip the styles too, but would flush at every line.
    let mut stdout = BufWriter::new(io::stdout());
    for piece in anstream::adapter::strip_bytes(&styled) {
        stdout.write_all(piece)?;
    }
    stdout.flush()
}
