//! HTTP/1.1's chunked transfer coding.
//!
//! A body as it was on the wire goes in, and its chunks come out joined. A malformed chunk ends the
//! reading with a problem, and never costs the bytes before it.

use super::{Partial, Problem};

const ENDS_INSIDE_CHUNK: &str = "the body ends inside the chunk that starts";

/// A chunked body, taken apart.
pub(super) struct Dechunked<'b> {
    /// The data of all the chunks.
    pub joined: Partial,
    /// The trailer section or, after a problem, everything from the chunk that has it.
    pub rest: &'b [u8],
}

/// Joins the chunks: `2\r\nab\r\n1\r\nc\r\n0\r\n\r\n` gives `abc`.
pub(super) fn decode(body: &[u8]) -> Dechunked<'_> {
    let mut joined = Partial::default();
    let mut rest = body;
    let reason = loop {
        if rest.is_empty() {
            break "the last chunk is missing";
        }
        let Some((size, after_size)) = split_size_line(rest) else {
            break "a malformed chunk size";
        };
        if size == 0 {
            let rest = after_size;
            return Dechunked { joined, rest };
        }

        let (data, after_data) = after_size.split_at(size.min(after_size.len()));
        joined.bytes.extend_from_slice(data);
        match after_data {
            [b'\r', b'\n', next_chunk @ ..] | [b'\n', next_chunk @ ..] => rest = next_chunk,
            [] | [b'\r'] => break ENDS_INSIDE_CHUNK,
            _ => break "a chunk that is longer than its size",
        }
    };
    joined.problem = Some(Problem::new(reason, body.len() - rest.len()));
    Dechunked { joined, rest }
}

/// Whether `body` has sound chunks, and ends before the last of them.
pub(super) fn is_cut(body: &[u8]) -> bool {
    let Dechunked { joined, rest } = decode(body);
    let ends_inside_size_line = !rest.contains(&b'\n');
    let ends_early =
        |problem: Problem| ends_inside_size_line || problem.reason == ENDS_INSIDE_CHUNK;
    !joined.bytes.is_empty() && joined.problem.is_some_and(ends_early)
}

/// Reads a line such as `1f;extension`, and returns the size that it gives and the bytes after it.
fn split_size_line(bytes: &[u8]) -> Option<(usize, &[u8])> {
    let line_end = memchr::memchr(b'\n', bytes)?;
    let before_extensions = bytes[..line_end].split(|&byte| byte == b';').next()?;
    let digits = str::from_utf8(before_extensions.trim_ascii()).ok()?;
    let size = usize::from_str_radix(digits, 16).ok()?;
    Some((size, &bytes[line_end + 1..]))
}
