//! HTTP/1.1's chunked transfer coding.

use super::{Partial, Problem};

/// Joins the chunks, and gives the bytes after the last one: the trailer section, or where things went wrong.
pub fn decode(body: &[u8]) -> (Partial, &[u8]) {
    let (mut joined, mut rest) = (Partial::default(), body);
    let reason = loop {
        let Some((size, after)) = size_line(rest) else {
            break if rest.is_empty() {
                "the last chunk is missing"
            } else {
                "a malformed chunk size"
            };
        };
        if size == 0 {
            return (joined, after);
        }
        let (chunk, after) = after.split_at(size.min(after.len()));
        joined.bytes.extend_from_slice(chunk);
        match after
            .strip_prefix(b"\r\n")
            .or_else(|| after.strip_prefix(b"\n"))
        {
            Some(next) => rest = next,
            None if after.is_empty() => break "the body ends inside the chunk that starts",
            None => break "a chunk that is longer than its size",
        }
    };
    joined.problem = Some(Problem::new(reason, body.len() - rest.len()));
    (joined, rest)
}

fn size_line(bytes: &[u8]) -> Option<(usize, &[u8])> {
    let end = memchr::memchr(b'\n', bytes)?;
    let digits = bytes[..end]
        .split(|&byte| byte == b';')
        .next()?
        .trim_ascii();
    Some((
        usize::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()?,
        &bytes[end + 1..],
    ))
}
