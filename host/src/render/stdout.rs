//! The ways to write to standard output: raw bytes, JSON, and styled text.
//!
//! Invariant: styles are stripped unless colour is wanted.

use std::io::{self, BufWriter, Write};

/// The byte that starts an ANSI escape code.
const ESCAPE: u8 = 0x1b;

const DELETE: u8 = 0x7f;

/// The first byte in UTF-8 of U+0080 to U+00BF. The second byte is the code point itself.
const C1_LEAD_BYTE: u8 = 0xc2;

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

/// Prints JSON text, with DEL and the C1 controls (U+0080 to U+009F) as `\u` escapes.
///
/// JSON allows those unescaped in a string, and a terminal may obey them.
pub fn print_json(json: &[u8]) -> io::Result<()> {
    let mut stdout = io::stdout();
    let mut printed_up_to = 0;
    for position in memchr::memchr2_iter(DELETE, C1_LEAD_BYTE, json) {
        let (code_point, length) = match json[position..] {
            [DELETE, ..] => (DELETE, 1),
            [C1_LEAD_BYTE, control @ 0x80..0xa0, ..] => (control, 2),
            _ => continue,
        };
        stdout.write_all(&json[printed_up_to..position])?;
        write!(stdout, "\\u{code_point:04x}")?;
        printed_up_to = position + length;
    }
    print_raw(&json[printed_up_to..])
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
